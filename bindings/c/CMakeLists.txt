# The target stridekit::stridekit, for add_subdirectory. It needs Rust, from rustup.
cmake_minimum_required(VERSION 3.20)
project(stridekit NONE)

set(STRIDEKIT_TARGET "" CACHE STRING "Rust's name for the target, such as thumbv7em-none-eabihf")
set(STRIDEKIT_CPU "" CACHE STRING "Rust's name for the core, such as cortex-m55")
set(STRIDEKIT_OPT 3 CACHE STRING "3 for speed, or s for size")

find_program(STRIDEKIT_RUSTC rustc HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_program(STRIDEKIT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(triple "${STRIDEKIT_TARGET}")
if(NOT triple AND CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Set STRIDEKIT_TARGET to Rust's name for your board, such as thumbv7em-none-eabihf")
elseif(NOT triple)
  execute_process(COMMAND "${STRIDEKIT_RUSTC}" --print host-tuple
    OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()

set(out "${CMAKE_CURRENT_BINARY_DIR}/target")
set(tool "${CMAKE_CURRENT_BINARY_DIR}/archive")
if(CMAKE_HOST_WIN32)
  string(APPEND tool .exe)
endif()
set(archive "${out}/${triple}/libstridekit.a")

add_custom_command(OUTPUT "${tool}"
  COMMAND "${STRIDEKIT_RUSTC}" --edition 2024 -o "${tool}" "${CMAKE_CURRENT_SOURCE_DIR}/archive/src/main.rs"
  DEPENDS archive/src/main.rs VERBATIM)

# It always runs, since Cargo knows what is out of date. The archive keeps its date unless it changes.
add_custom_target(stridekit_archive
  COMMAND "${CMAKE_COMMAND}" -E env "RUSTC=${STRIDEKIT_RUSTC}" "CARGO=${STRIDEKIT_CARGO}" "${tool}"
    "${CMAKE_CURRENT_SOURCE_DIR}" "${out}" "TARGET=${triple}" "CPU=${STRIDEKIT_CPU}" "OPT=${STRIDEKIT_OPT}"
  DEPENDS "${tool}" BYPRODUCTS "${archive}" USES_TERMINAL VERBATIM)

add_library(stridekit::stridekit STATIC IMPORTED GLOBAL)
add_dependencies(stridekit::stridekit stridekit_archive)
set_target_properties(stridekit::stridekit PROPERTIES
  IMPORTED_LOCATION "${archive}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include"
  INTERFACE_LINK_OPTIONS "LINKER:--gc-sections")
