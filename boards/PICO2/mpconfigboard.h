#include "boards/RPI_PICO2/mpconfigboard.h"

// Taken from spare code space, so the files of stock firmware stay where they are.
#define MICROPY_HW_ROMFS_BYTES (448 * 1024)
