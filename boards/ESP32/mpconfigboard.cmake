set(STOCK_BOARD ESP32_GENERIC)
set(PARTITIONS partitions-4MiB-romfs.csv)
include(${CMAKE_CURRENT_LIST_DIR}/../esp32.cmake)
list(APPEND SDKCONFIG_DEFAULTS boards/sdkconfig.240mhz)
