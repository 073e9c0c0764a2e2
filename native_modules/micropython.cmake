# Builds every module here into the firmware: USER_C_MODULES=.../native_modules/micropython.cmake

file(GLOB NN8_BINDINGS CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/binding.c)
file(GLOB_RECURSE NN8_CORE CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*.S)
list(REMOVE_ITEM NN8_CORE ${NN8_BINDINGS})

# The core is a library of its own so that it is optimised for speed and not scanned for qstrs.
enable_language(ASM)
add_library(nn8_core STATIC ${NN8_CORE})
target_compile_options(nn8_core PRIVATE -O2 -ffunction-sections)
if(IDF_TARGET)
    idf_build_get_property(NN8_IDF_OPTIONS COMPILE_OPTIONS)
    target_compile_options(nn8_core BEFORE PRIVATE ${NN8_IDF_OPTIONS})
endif()
if(CONFIG_SPIRAM_CACHE_WORKAROUND)
    # The compiler cannot apply its workaround for early ESP32s' PSRAM to assembly.
    target_compile_definitions(nn8_core PRIVATE NN8_PORTABLE)
elseif(IDF_TARGET STREQUAL "esp32" OR IDF_TARGET STREQUAL "esp32s3")
    target_compile_definitions(nn8_core PRIVATE NN8_MAC16)
endif()

add_library(usermod_nn8 INTERFACE)
target_sources(usermod_nn8 INTERFACE ${NN8_BINDINGS})
target_link_libraries(usermod_nn8 INTERFACE nn8_core)
target_link_libraries(usermod INTERFACE usermod_nn8)
