# The emitter, and the building and loading of native passes. Only the command and the two modules link it, so that
# libravel stays small, and never starts a program.
set(folder ${PROJECT_SOURCE_DIR}/src)
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${folder} support/* ${folder}/kernels/rules/* ${folder}/kernels/isa/*)
list(APPEND embedded array/half.h kernels/simd.h)
list(JOIN embedded "," files)
list(TRANSFORM embedded PREPEND ${folder}/)
add_custom_command(OUTPUT embedded.c DEPENDS ${embedded} embed.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DFILES=${files} -DOUTPUT=embedded.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
if(EMSCRIPTEN)
  list(FILTER sources EXCLUDE REGEX "/(build|native).c$")
endif()
add_library(ravel_emit STATIC ${sources} embedded.c)
target_include_directories(ravel_emit PUBLIC ${folder})
target_link_libraries(ravel_emit PUBLIC ravel_static PRIVATE ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:Threads::Threads> m)

# Native passes are built for the same instruction sets as the kernels.
list(JOIN avx2_flags " " avx2)
list(JOIN avx512_flags " " avx512)
set_source_files_properties(build.c PROPERTIES COMPILE_DEFINITIONS "RV_AVX2_FLAGS=\"${avx2}\";RV_AVX512_FLAGS=\"${avx512}\"")
