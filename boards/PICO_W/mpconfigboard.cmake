set(STOCK_BOARD RPI_PICO_W)
include(${CMAKE_CURRENT_LIST_DIR}/../rp2.cmake)
