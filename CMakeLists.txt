cmake_minimum_required(VERSION 3.18)
project(ropetune VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)

option(ROPETUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(ROPETUNE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(ROPETUNE_SANITIZED)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.4)
pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*/*.c)
list(FILTER runtime_sources EXCLUDE REGEX "runtime/cli/main\\.c$")
add_library(runtime STATIC ${runtime_sources})
target_include_directories(runtime PUBLIC runtime templates)
target_compile_definitions(runtime PUBLIC _GNU_SOURCE ROPETUNE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE runtime/candidates/generator.c PROPERTY COMPILE_DEFINITIONS
  ROPETUNE_PYTHON="${Python3_EXECUTABLE}" ROPETUNE_DATA="${PROJECT_SOURCE_DIR}")
target_link_libraries(runtime PUBLIC
  PkgConfig::JSON_C PkgConfig::HWLOC PkgConfig::PAPI Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(ropetune runtime/cli/main.c)
target_link_libraries(ropetune PRIVATE runtime)

option(ROPETUNE_TESTS "Build the tests" OFF)
if(ROPETUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
