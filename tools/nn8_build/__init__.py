"""Build scripts for a checkout: toolchains, native modules and firmware. Not in the wheel."""
