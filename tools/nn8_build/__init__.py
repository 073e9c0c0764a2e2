"""Build scripts for a checkout: sources, toolchains, native modules and firmware. Not in the wheel."""
