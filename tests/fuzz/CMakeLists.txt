# Each fuzz_*.c is one libFuzzer program. The kernels are checked, but their branches do not guide the search.
target_compile_options(ravel_core PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(ravel_io_objects PRIVATE -fsanitize=fuzzer-no-link)
add_custom_target(fuzzers)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} properties.c)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ravel_io_static m)
  add_dependencies(fuzzers ${name})
endforeach()
