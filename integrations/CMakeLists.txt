# The adapters, as a project of their own: see docs/engines.md. Each is built if its engine is named.
cmake_minimum_required(VERSION 3.18...3.31)
project(ropetune_integrations LANGUAGES C)

set(ROPETUNE_HEADER "" CACHE FILEPATH "The rope_tuned.h to build with")
set(GGML_PREFIX "" CACHE PATH "A folder with include/ggml.h")
set(ONNXRUNTIME_PREFIX "" CACHE PATH "A folder with ONNX Runtime's headers under include/")
set(TORCH_PYTHON "" CACHE FILEPATH "A Python that has PyTorch")

if(NOT EXISTS "${ROPETUNE_HEADER}" OR IS_DIRECTORY "${ROPETUNE_HEADER}")
  message(FATAL_ERROR "Pass -DROPETUNE_HEADER=FILE, the header that `ropetune tune` wrote")
endif()
configure_file("${ROPETUNE_HEADER}" tuned/rope_tuned.h COPYONLY)
include_directories(SYSTEM "${PROJECT_BINARY_DIR}/tuned")

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE) # -O2 is what the kernels were timed with
  add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra -Wshadow)
link_libraries(m)

add_executable(attention c/attention.c)

if(GGML_PREFIX)
  add_library(ropetune_ggml SHARED ggml/ropetune_ggml.c ggml/preload.c)
  target_include_directories(ropetune_ggml SYSTEM PRIVATE "${GGML_PREFIX}/include")
  target_compile_definitions(ropetune_ggml PRIVATE _GNU_SOURCE)
  target_link_libraries(ropetune_ggml PRIVATE ${CMAKE_DL_LIBS})

  add_library(ggml_clock MODULE EXCLUDE_FROM_ALL measure/ggml_clock.c)
  target_include_directories(ggml_clock SYSTEM PRIVATE "${GGML_PREFIX}/include")
  target_compile_options(ggml_clock PRIVATE -O3 -march=native)
  target_compile_definitions(ggml_clock PRIVATE _GNU_SOURCE)
endif()

if(ONNXRUNTIME_PREFIX)
  add_library(ropetune_onnxruntime MODULE onnxruntime/rotary_embedding.c)
  set(include "${ONNXRUNTIME_PREFIX}/include") # packagers choose among these
  target_include_directories(ropetune_onnxruntime SYSTEM PRIVATE
    "${include}" "${include}/onnxruntime" "${include}/onnxruntime/core/session")
endif()

if(TORCH_PYTHON)
  enable_language(CXX)
  execute_process(
    COMMAND "${TORCH_PYTHON}" -c "import torch; print(torch.__path__[0], end='')"
    OUTPUT_VARIABLE torch RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "TORCH_PYTHON is ${TORCH_PYTHON}, which cannot import torch")
  endif()
  add_library(ropetune_torch MODULE pytorch/rope_op.cpp)
  target_compile_features(ropetune_torch PRIVATE cxx_std_20)
  target_compile_definitions(ropetune_torch PRIVATE TORCH_TARGET_VERSION=0x020a000000000000) # 2.10
  # A wheel keeps its headers in the package, and conda in the environment's prefix.
  target_include_directories(ropetune_torch SYSTEM PRIVATE
    "${torch}/include" "${torch}/../../../../include")
  target_link_libraries(ropetune_torch PRIVATE "${torch}/lib/libtorch_cpu.so")
  file(GLOB modules CONFIGURE_DEPENDS pytorch/ropetune_torch/*.py)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/ropetune_torch")
  foreach(module IN LISTS modules)
    configure_file("${module}" ropetune_torch COPYONLY)
  endforeach()
endif()
