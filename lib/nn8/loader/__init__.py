"""Turns a .nn8 file into steps and ports that are known to be safe."""
