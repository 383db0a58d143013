# Compiles to WebAssembly with SIMD, by the Emscripten whose programs are on the PATH.
function(ravel_ask answer)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

ravel_ask(emscripten em-config EMSCRIPTEN_ROOT)
include(${emscripten}/cmake/Modules/Platform/Emscripten.cmake)
set(CMAKE_C_FLAGS_INIT -msimd128)

# emcc takes longer to start than most files take to compile, so it only links.
ravel_ask(llvm em-config LLVM_ROOT)
ravel_ask(flags ${CMAKE_C_COMPILER} --cflags)
set(CMAKE_C_COMPILE_OBJECT "\"${llvm}/clang\" ${flags} <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>")
