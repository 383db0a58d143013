# Each fuzz_*.c is one libFuzzer program. The kernels parse nothing and take minutes to instrument, so they are left to
# the sanitized C tests.
target_compile_options(ravel_core PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(ravel_io_objects PRIVATE -fsanitize=fuzzer-no-link)
foreach(isa IN LISTS instruction_sets)
  target_compile_options(ravel_${isa} PRIVATE -fno-sanitize=all -g0)
endforeach()
add_custom_target(fuzzers)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} properties.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ravel_io_static m)
  add_dependencies(fuzzers ${name})
endforeach()
