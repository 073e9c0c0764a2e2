// MicroPython requires this file, and py/mphal.h relies on it for size_t.
#include <stddef.h>
