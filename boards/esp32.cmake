# Extends MicroPython's board STOCK_BOARD with the partition table PARTITIONS.
include(${CMAKE_CURRENT_SOURCE_DIR}/boards/${STOCK_BOARD}/mpconfigboard.cmake)
file(WRITE ${CMAKE_BINARY_DIR}/sdkconfig.nn8 "CONFIG_PARTITION_TABLE_CUSTOM_FILENAME=\"${PARTITIONS}\"\n")
list(APPEND SDKCONFIG_DEFAULTS ${CMAKE_BINARY_DIR}/sdkconfig.nn8)
