enable_language(CXX)
pkg_check_modules(BENCHMARK REQUIRED IMPORTED_TARGET benchmark>=1.7)

file(GLOB bench_sources CONFIGURE_DEPENDS *.c *.cc peers/*.c)
list(FILTER bench_sources EXCLUDE REGEX "/main\\.c$")
add_library(ropetune_bench STATIC ${bench_sources})
target_compile_features(ropetune_bench PRIVATE cxx_std_17)
target_include_directories(ropetune_bench PUBLIC .)
target_compile_definitions(ropetune_bench PUBLIC BENCH_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  BENCH_PYTHON="${Python3_EXECUTABLE}" ROPETUNE_PROGRAM="$<TARGET_FILE:ropetune>")
target_link_libraries(ropetune_bench PUBLIC ropetune_runtime PkgConfig::BENCHMARK)

add_executable(ropetune-bench main.c)
target_link_libraries(ropetune-bench PRIVATE ropetune_bench)
add_dependencies(ropetune-bench ropetune)

# Builds peers/NAME.c against the user's prefix, or else against what scripts/peer.sh installed.
function(add_peer name header)
  string(TOUPPER ${name} upper)
  set(prefix "$ENV{${upper}_PREFIX}")
  if(NOT prefix AND EXISTS "$ENV{ROPETUNE_PEERS}/${name}/installed")
    set(prefix "$ENV{ROPETUNE_PEERS}/${name}")
  endif()
  if(NOT prefix OR ROPETUNE_SANITIZE) # a peer's own leaks are not ours to report
    return()
  endif()
  get_filename_component(prefix "${prefix}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
  find_path(peer_headers ${header} PATHS "${prefix}/include" NO_DEFAULT_PATH
    PATH_SUFFIXES onnxruntime onnxruntime/core/session)
  set(found "${peer_headers}")
  unset(peer_headers CACHE)
  foreach(each IN LISTS ARGN)
    find_library(peer_library ${each} PATHS "${prefix}" PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
    list(APPEND found "${peer_library}")
    unset(peer_library CACHE)
  endforeach()
  if(found MATCHES "-NOTFOUND")
    list(JOIN ARGN ", " wanted)
    message(WARNING "${prefix} lacks ${header} or a library (${wanted}), so ${name} is left out")
    return()
  endif()
  list(POP_FRONT found headers)
  set_property(SOURCE peers/${name}.c PROPERTY COMPILE_OPTIONS -DHAVE_${upper} "-isystem${headers}")
  file(GLOB cxx_library "${prefix}/lib/libstdc++.so.6") # conda's may be newer than the compiler's
  target_link_libraries(ropetune_bench PUBLIC ${found} ${cxx_library})
endfunction()

add_peer(ggml ggml-cpu.h ggml-cpu ggml-base)
add_peer(onnxruntime onnxruntime_c_api.h onnxruntime)
