pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE ropetune_runtime PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

foreach(name print_model sweep)
  add_executable(${name} programs/${name}.c)
  target_link_libraries(${name} PRIVATE ropetune_runtime)
endforeach()

# `make test` names a Python that has the test tools as well.
set(test_python "$ENV{ROPETUNE_TOOLS_PYTHON}")
if(NOT test_python)
  set(test_python "${Python3_EXECUTABLE}")
endif()
set(pytest_options --quiet --numprocesses=auto --dist=loadfile)
if(ROPETUNE_SANITIZE)
  # These build programs of their own, which this build's sanitizers do not reach.
  list(APPEND pytest_options --ignore=tests/test_install.py --ignore=tests/fuzz
    --ignore-glob=tests/test_portability_*.py)
endif()
add_test(NAME pytest COMMAND "${test_python}" -m pytest ${pytest_options}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(pytest PROPERTIES TIMEOUT 3600
  ENVIRONMENT "ROPETUNE=$<TARGET_FILE:ropetune>;ROPETUNE_BUILD=${PROJECT_BINARY_DIR}")
