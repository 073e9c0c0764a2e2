set(STOCK_BOARD ESP32_GENERIC_C3)
set(PARTITIONS partitions-4MiB-romfs.csv)
include(${CMAKE_CURRENT_LIST_DIR}/../esp32.cmake)

# RISC-V code is larger, so Bluetooth makes way for the library and the ROMFS.
list(REMOVE_ITEM SDKCONFIG_DEFAULTS boards/sdkconfig.ble)
