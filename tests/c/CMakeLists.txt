# Each test_*.c is one cmocka program. Those named test_io* also need libravel-io.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_compile_options(-Wno-shadow) # the tests share a context called cx

add_library(test_support STATIC support.c ledger.c programs.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC ravel_static ${CMOCKA_LIBRARY} Threads::Threads m)

file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(name MATCHES "^test_io" AND NOT RAVEL_TOOLS)
    continue()
  endif()
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(name MATCHES "^test_io")
    target_link_libraries(${name} PRIVATE ravel_io_static)
  endif()
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
