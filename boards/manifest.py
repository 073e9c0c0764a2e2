# What every board freezes. nn8_build.firmware sets STOCK and LIBRARY.
include("$(STOCK)")
freeze("$(LIBRARY)")
module("nn8_board.py", base_path="$(BOARD_DIR)")
