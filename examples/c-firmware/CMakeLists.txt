cmake_minimum_required(VERSION 3.20)

# What a toolchain file would say.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mfloat-abi=hard -Os -specs=nano.specs -specs=rdimon.specs")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

project(camera C)

set(STRIDEKIT "${CMAKE_CURRENT_SOURCE_DIR}/../.." CACHE PATH "A checkout of stridekit")
set(STRIDEKIT_TARGET thumbv7em-none-eabihf CACHE STRING "")
set(STRIDEKIT_OPT s CACHE STRING "")
add_subdirectory("${STRIDEKIT}/bindings/c" stridekit)

add_executable(camera.elf main.c devices.c startup.c)
target_link_libraries(camera.elf PRIVATE stridekit::stridekit)
target_link_options(camera.elf PRIVATE -nostartfiles -T "${CMAKE_CURRENT_SOURCE_DIR}/board.ld")
