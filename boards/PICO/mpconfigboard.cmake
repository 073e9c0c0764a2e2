set(STOCK_BOARD RPI_PICO)
include(${CMAKE_CURRENT_LIST_DIR}/../rp2.cmake)
