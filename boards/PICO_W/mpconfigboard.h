#include "boards/RPI_PICO_W/mpconfigboard.h"

// Taken from spare code space, so the files of stock firmware stay where they are.
#define MICROPY_HW_ROMFS_BYTES (96 * 1024)
