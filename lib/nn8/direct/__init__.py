"""What layers, fixed and readings share to call kernels directly, with no model file."""
