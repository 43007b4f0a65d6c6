# An installation can be moved, and outlives the checkout: it carries a copy of each library and
# Python package that is not the system's own.

set(system_folders "^/(usr/)?lib")
set(data share/ropetune)
set(package_folder lib/cmake/ropetune)

# One search path serves before and after installing. To make room for a second one, CMake would
# pad the first with empty entries, and those load libraries from the current folder.
set(library_folders ${JSON_C_LIBRARY_DIRS} ${HWLOC_LIBRARY_DIRS} ${PAPI_LIBRARY_DIRS})
list(FILTER library_folders EXCLUDE REGEX "${system_folders}")
set_target_properties(ropetune PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib/ropetune;${library_folders}")
install(TARGETS ropetune EXPORT ropetuneTargets DESTINATION bin)
install(DIRECTORY gen templates DESTINATION ${data} PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/ropetune OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/ropetune)

install(CODE "set(system_folders [[${system_folders}]])")
install(CODE [[
  cmake_policy(VERSION 3.18...4.3)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:ropetune>"
    RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX found_twice
    POST_EXCLUDE_REGEXES "${system_folders}")
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/ropetune" FOLLOW_SYMLINK_CHAIN)
]])

# Without their compiled parts, which are optional, these run on any Python.
foreach(module jinja2 markupsafe)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -c "import ${module}; print(end=${module}.__path__[0])"
    OUTPUT_VARIABLE folder RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python3_EXECUTABLE} lacks ${module}; `make` installs what is needed")
  elseif(NOT folder MATCHES "${system_folders}")
    install(DIRECTORY "${folder}" DESTINATION ${data}
      FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()

# Of Plotly, the report needs only the script. Tuning works without it.
execute_process(COMMAND "${Python3_EXECUTABLE}" -B -c "from gen.report import *; print(end=str(plotly_script()))"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE script ERROR_QUIET)
if(script)
  install(FILES "${script}" DESTINATION ${data}/plotly/package_data RENAME plotly.min.js)
endif()
install(FILES results/result.schema.json DESTINATION ${data})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ropetuneConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT ropetuneTargets NAMESPACE ropetune:: DESTINATION ${package_folder})
install(FILES cmake/ropetuneConfig.cmake cmake/AddHeader.cmake
  "${PROJECT_BINARY_DIR}/ropetuneConfigVersion.cmake" DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME "linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ropetune authors")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= 3.10), python3-jinja2, gcc | clang, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
