# ropetune_add_header(TARGET [MODEL path-or-preset] [ARGS option...])
#
# Tunes on the building machine, with the project's compiler, before TARGET is compiled, and puts
# the header on TARGET's include path. ARGS go to `ropetune tune`.
function(ropetune_add_header target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" MODEL ARGS)
  if(DEFINED given_UNPARSED_ARGUMENTS OR "MODEL" IN_LIST given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: ropetune_add_header(TARGET [MODEL path-or-preset] [ARGS option...])")
  endif()
  if(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "ropetune_add_header measures the building machine, so it cannot "
      "cross-compile: run `ropetune tune` on the target machine and commit its header")
  endif()

  set(inputs "")
  if(DEFINED given_MODEL)
    get_filename_component(path "${given_MODEL}" ABSOLUTE)
    if(EXISTS "${path}") # otherwise it is a preset, or ropetune will say what is wrong
      set(given_MODEL "${path}")
      if(EXISTS "${path}/config.json")
        set(inputs "${path}/config.json")
      elseif(NOT IS_DIRECTORY "${path}")
        set(inputs "${path}")
      endif()
    endif()
  endif()
  set(compiler "")
  if(CMAKE_C_COMPILER) # a project in C++ alone has none
    set(compiler --cc "${CMAKE_C_COMPILER}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ropetune/${target}")
  add_custom_command(OUTPUT "${folder}/rope_tuned.h" "${folder}/result.json"
    COMMAND ropetune::ropetune tune ${given_MODEL} ${compiler} ${given_ARGS} --out "${folder}"
    DEPENDS ropetune::ropetune ${inputs}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Tuning kernels for ${target}"
    USES_TERMINAL VERBATIM)
  add_custom_target(${target}_rope_header DEPENDS "${folder}/rope_tuned.h")
  add_dependencies(${target} ${target}_rope_header)
  target_include_directories(${target} PRIVATE "${folder}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES m)
endfunction()
