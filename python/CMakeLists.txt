# The Python package, laid out in build/python/ravel so that it imports from there.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/ravel)

file(GLOB sources CONFIGURE_DEPENDS *.c)
Python_add_library(ravel_python MODULE ${sources})
set_target_properties(ravel_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(ravel_python PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(ravel_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ravel_python PRIVATE ravel_emit)
# The module's copy of the library must not meet another in the same process.
target_link_options(ravel_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

file(GLOB python_files CONFIGURE_DEPENDS ravel/*.py ravel/*.pyi ravel/py.typed)
foreach(file IN LISTS python_files)
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${package}/${name} COPYONLY)
endforeach()

add_custom_command(
  OUTPUT ${package}/__init__.pyi
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} ${Python_EXECUTABLE} -B -P
          ${CMAKE_CURRENT_SOURCE_DIR}/make_stubs.py ${package}/__init__.pyi
  DEPENDS ravel_python make_stubs.py ${python_files})
add_custom_target(ravel_python_stubs ALL DEPENDS ${package}/__init__.pyi)

if(SKBUILD)
  install(TARGETS ravel_python DESTINATION ravel COMPONENT python)
  install(FILES ${python_files} ${package}/__init__.pyi DESTINATION ravel COMPONENT python)
endif()
