# Extends MicroPython's board STOCK_BOARD, keeping its pin names.
set(STOCK_BOARD_DIR ${MICROPY_PORT_DIR}/boards/${STOCK_BOARD})
include(${STOCK_BOARD_DIR}/mpconfigboard.cmake)
include(${STOCK_BOARD_DIR}/mpconfigvariant.cmake OPTIONAL)
set(GEN_PINS_BOARD_CSV ${STOCK_BOARD_DIR}/pins.csv)
set(GEN_PINS_CSV_ARG --board-csv ${GEN_PINS_BOARD_CSV})

# MicroPython freezes Thumb code at two-byte alignment, but a Cortex-M0+'s viper code holds
# constants that need four, and silently reads the wrong ones.
set_source_files_properties(${CMAKE_BINARY_DIR}/frozen_content.c
    PROPERTIES COMPILE_OPTIONS "-Daligned(n)=aligned((n)==2?4:(n))")
