cmake_minimum_required(VERSION 3.18...3.31)
project(ropetune VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An autotuner for CPU kernels of rotary position embedding and attention")

option(ROPETUNE_TESTS "Build the tests" OFF)
option(ROPETUNE_BENCH "Build the benchmark, as the tests also do" OFF)
option(ROPETUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
# The gate must see NaNs and subnormals, whatever flags a packager or a parent project sets.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -fno-fast-math)
add_link_options(-fno-fast-math)
if(ROPETUNE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(ROPETUNE_SANITIZED)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*/*.c runtime/ops/*/*.c)
list(FILTER runtime_sources EXCLUDE REGEX "runtime/cli/main\\.c$")
add_library(ropetune_runtime STATIC ${runtime_sources})
target_include_directories(ropetune_runtime PUBLIC runtime templates)
target_compile_definitions(ropetune_runtime PUBLIC _GNU_SOURCE ROPETUNE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE runtime/candidates/installation.c PROPERTY COMPILE_DEFINITIONS
  ROPETUNE_CONDA_CC="${conda_compiler}"
  ROPETUNE_PYTHON="${Python3_EXECUTABLE}" ROPETUNE_DATA="${PROJECT_SOURCE_DIR}")
target_link_libraries(ropetune_runtime PUBLIC
  PkgConfig::JSON_C PkgConfig::HWLOC PkgConfig::PAPI Threads::Threads ${CMAKE_DL_LIBS} m)

# The program carries this file, as bytes that the sources include as NAME.inc.
function(ropetune_embed path name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT "generated/${name}.inc" CONTENT "${bytes}\n")
endfunction()
ropetune_embed(results/result.schema.json result_schema)
ropetune_embed(runtime/model/families.json families)
ropetune_embed(runtime/model/config_keys.json config_keys)
target_include_directories(ropetune_runtime PRIVATE "${PROJECT_BINARY_DIR}/generated")

add_executable(ropetune runtime/cli/main.c)
target_link_libraries(ropetune PRIVATE ropetune_runtime)
add_executable(ropetune::ropetune ALIAS ropetune)
include(cmake/AddHeader.cmake)

if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Install.cmake)
endif()
if(ROPETUNE_BENCH OR ROPETUNE_TESTS)
  add_subdirectory(bench)
endif()
if(ROPETUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
