# Finds Python and the libraries. `make` has installed them by now; a parent project has not.

set(outer_pkg_config_path "$ENV{PKG_CONFIG_PATH}")
if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
else()
  execute_process(
    COMMAND bash -c [[found=$("$0" --no-root build) && eval "$found" &&
                      printf '%s;%s;%s' "$ROPETUNE_BUILD_PYTHON" "$PKG_CONFIG_PATH" "$(type -P pkg-config)"]]
      "${PROJECT_SOURCE_DIR}/scripts/setup.sh"
    OUTPUT_VARIABLE found RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "ropetune needs the packages named above")
  endif()
  list(POP_FRONT found Python3_EXECUTABLE pkg_config_path PKG_CONFIG_EXECUTABLE)
  set(ENV{PKG_CONFIG_PATH} "${pkg_config_path}")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c>=0.15)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.4)
pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)
set(ENV{PKG_CONFIG_PATH} "${outer_pkg_config_path}")

# A compiler that set-up took from conda is on the path only under `make`.
set(conda_compiler "")
get_filename_component(compiler_folder "${CMAKE_C_COMPILER}" DIRECTORY)
if(EXISTS "${compiler_folder}/../conda-meta")
  set(conda_compiler "${CMAKE_C_COMPILER}")
endif()
