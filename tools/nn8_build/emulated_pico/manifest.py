# The stock manifest without its sensor drivers, which come from a git submodule.
freeze("$(PORT_DIR)/modules")
include("$(MPY_DIR)/extmod/asyncio")
