// A Pico whose flash is mostly ROMFS, for models that outgrow the heap.
#define MICROPY_HW_BOARD_NAME          "Raspberry Pi Pico"
#define MICROPY_HW_FLASH_STORAGE_BYTES (640 * 1024)
#define MICROPY_HW_ROMFS_BYTES         (1024 * 1024)
