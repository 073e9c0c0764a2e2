"""The host side of nn8: compiler, command line, trainer and emulator drivers."""
