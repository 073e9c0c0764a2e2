# The library `nn8`: the engine and every model in this folder. In your own CMakeLists.txt:
#
#     add_subdirectory(THIS_FOLDER)
#     target_link_libraries(YOUR_PROGRAM PRIVATE nn8)
#
# Link with -Wl,--gc-sections, which drops the kernels that your models do not use.

cmake_minimum_required(VERSION 3.13)
project(nn8 C ASM)

file(GLOB NN8_MODELS CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE NN8_ENGINE CONFIGURE_DEPENDS nn8/*.c nn8/*.S)
add_library(nn8 STATIC ${NN8_MODELS} ${NN8_ENGINE})
target_include_directories(nn8 INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(nn8 PUBLIC c_std_99)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(nn8 PRIVATE -O2 -ffreestanding -ffunction-sections -fdata-sections)
endif()
if(CONFIG_SPIRAM_CACHE_WORKAROUND)
    # The compiler cannot apply its workaround for early ESP32s' PSRAM to assembly.
    target_compile_definitions(nn8 PRIVATE NN8_PORTABLE)
elseif(IDF_TARGET STREQUAL "esp32" OR IDF_TARGET STREQUAL "esp32s3")
    target_compile_definitions(nn8 PRIVATE NN8_MAC16)
endif()
