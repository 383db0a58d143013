# ravel_compile(target script.rv [NAME function] [LINKED] name=DTYPE[SHAPE]... name=FILE...)
#
# Compiles the script to <function>.c and <function>.h when the target is built, and adds them to it. The function is
# named after the script. The command that does so runs on the building machine: it is RAVEL_COMMAND if that is set,
# or else the one in this build, or else an installed one.
function(ravel_compile target script)
  cmake_parse_arguments(PARSE_ARGV 2 given "LINKED" "NAME" "")
  get_filename_component(script "${script}" ABSOLUTE)
  if(NOT given_NAME)
    get_filename_component(given_NAME "${script}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${given_NAME}" given_NAME)
  endif()

  if(NOT RAVEL_COMMAND AND TARGET ravel_cli AND NOT CMAKE_CROSSCOMPILING)
    set(command ravel_cli)
  else()
    if(NOT CMAKE_CROSSCOMPILING)
      set(beside "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../../bin")
    endif()
    find_program(RAVEL_COMMAND ravel HINTS ${beside} NO_CMAKE_FIND_ROOT_PATH DOC "The ravel command, for this machine")
    if(NOT RAVEL_COMMAND)
      message(FATAL_ERROR "ravel_compile needs the ravel command: install it, or set RAVEL_COMMAND")
    endif()
    set(command "${RAVEL_COMMAND}")
  endif()

  set(files "")
  foreach(argument IN LISTS given_UNPARSED_ARGUMENTS)
    string(REGEX REPLACE "^[^=]*=" "" file "${argument}")
    get_filename_component(file "${file}" ABSOLUTE)
    if(EXISTS "${file}" OR argument MATCHES "\\.[A-Za-z][A-Za-z0-9]*$")
      list(APPEND files "${file}")
    endif()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_ravel")
  set(outputs "${folder}/${given_NAME}.c" "${folder}/${given_NAME}.h")
  if(given_LINKED)
    set(options --linked)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ravel::ravel)
  endif()
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT ${outputs} DEPENDS "${script}" ${files} ${command} VERBATIM
                     WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                     COMMAND ${command} compile -f "${script}" ${given_UNPARSED_ARGUMENTS} ${options}
                             -o "${folder}/${given_NAME}.c")
  target_sources(${target} PRIVATE ${outputs})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # The property, since target_link_libraries has two forms that a target cannot mix.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
  # The file's own pragma cannot undo clang's -ffp-contract=fast.
  set_property(SOURCE "${folder}/${given_NAME}.c" APPEND PROPERTY COMPILE_OPTIONS
               $<$<OR:$<C_COMPILER_ID:Clang,AppleClang>,$<CXX_COMPILER_ID:Clang,AppleClang>>:-ffp-contract=off>)
  # A project in C++ alone would pass over a C file.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT "C" IN_LIST languages)
    set_source_files_properties("${folder}/${given_NAME}.c" PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
