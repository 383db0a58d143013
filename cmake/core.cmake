# libravel, shared (ravel::ravel) and static (ravel::static), from one set of objects.

if(RAVEL_HAS_OS)
  find_package(Threads REQUIRED)
else()
  add_compile_definitions(RV_NO_OS)
endif()

function(ravel_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE include src)
  target_compile_options(${name} PRIVATE -fno-math-errno $<$<NOT:$<PLATFORM_ID:Darwin,iOS,Emscripten>>:-fno-semantic-interposition>)
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections) # a program links only what it names
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

set(objects)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/base/*.c src/array/*.c src/kernels/scalar/*.c src/graph/*.c src/plan/*.c
                                            src/run/*.c src/coerce/*.c src/ops/*.c src/engine/*.c src/registry/*.c
                                            src/text/*.c src/lang/*.c)
if(WIN32)
  set(other_systems "os_posix|.*_wasm|cgroup|.*_none")
elseif(RAVEL_HAS_OS)
  set(other_systems "os_windows|.*_wasm|.*_none")
elseif(EMSCRIPTEN)
  set(other_systems "os_windows|os_posix|os_none|cgroup|threads")
else()
  set(other_systems "os_windows|os_posix|.*_wasm|cgroup|threads")
endif()
list(FILTER sources EXCLUDE REGEX "/src/base/(${other_systems}).c$")
file(GLOB prelude CONFIGURE_DEPENDS prelude/*.rv)
add_custom_command(OUTPUT prelude_rows.c DEPENDS ${prelude} cmake/prelude.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/prelude -DOUTPUT=prelude_rows.c
                           -P ${PROJECT_SOURCE_DIR}/cmake/prelude.cmake)
ravel_objects(ravel_core ${sources} prelude_rows.c)
set_source_files_properties(src/base/context.c PROPERTIES COMPILE_DEFINITIONS RV_VERSION="${PROJECT_VERSION}")
include(cmake/engines.cmake)

# The kernels are compiled once per instruction set, and chosen at run time.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" RAVEL_X86_64)
check_symbol_exists(__aarch64__ "" RAVEL_AARCH64)
set(instruction_sets baseline)
if(RAVEL_X86_64)
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -mtune=haswell)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2
                   -mprefer-vector-width=512)
elseif(RAVEL_AARCH64)
  list(APPEND instruction_sets neon)
endif()
if(RAVEL_WIDEST_ISA AND NOT RAVEL_WIDEST_ISA IN_LIST instruction_sets)
  message(FATAL_ERROR "RAVEL_WIDEST_ISA must be one of: ${instruction_sets}")
elseif(RAVEL_WIDEST_ISA STREQUAL "baseline")
  set(instruction_sets baseline)
  add_compile_definitions(RV_ONLY_BASELINE)
elseif(RAVEL_WIDEST_ISA STREQUAL "avx2")
  list(REMOVE_ITEM instruction_sets avx512)
  add_compile_definitions(RV_WITHOUT_AVX512)
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU") # it spills wide vectors to a stack that it has not aligned
  list(APPEND avx2_flags -Wa,-muse-unaligned-vector-move)
  list(APPEND avx512_flags -Wa,-muse-unaligned-vector-move)
endif()

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/kernels/*.c)
list(FILTER kernels EXCLUDE REGEX "/src/kernels/scalar/")
# gcc would merge the jumps that end each step of a chain into one, as its manual warns.
set_source_files_properties(src/kernels/chain/chain.c PROPERTIES
                            COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fno-gcse;-fno-crossjumping>")
foreach(isa IN LISTS instruction_sets)
  ravel_objects(ravel_${isa} ${kernels})
  target_compile_definitions(ravel_${isa} PRIVATE RV_ISA=${isa} RV_ISA_${isa})
  target_compile_options(ravel_${isa} PRIVATE ${${isa}_flags} -fopenmp-simd -fno-trapping-math
                         $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed -Wno-ignored-optimization-argument>)
endforeach()

# Linux says at run time whether an Arm CPU has dot products. Elsewhere they are used if the target has them.
if(TARGET ravel_neon AND CMAKE_SYSTEM_NAME MATCHES "Linux|Android" AND NOT CMAKE_C_FLAGS MATCHES "-m(arch|cpu)=")
  set_property(SOURCE src/kernels/product/byte_product.c APPEND PROPERTY COMPILE_OPTIONS -march=armv8.2-a+dotprod)
endif()

# Inlined and instrumented, these would take minutes to compile.
if(RAVEL_SANITIZE)
  set_property(SOURCE src/kernels/chain/chain.c src/kernels/product/product.c src/kernels/map/map.c
               APPEND PROPERTY COMPILE_OPTIONS -Dalways_inline=unused $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()

# Their loops are a few instructions long, and are quickest inside one block of the CPU's fetch.
set_property(SOURCE src/kernels/convert/convert.c src/kernels/map/map.c src/kernels/sum/sum.c
             APPEND PROPERTY COMPILE_OPTIONS -falign-loops=32)
# Its many short loops would be more padding than code.
set_property(SOURCE src/kernels/matrices/matrices.c APPEND PROPERTY COMPILE_OPTIONS -falign-loops=1)

function(ravel_library name kind)
  add_library(${name} ${kind} ${objects})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE m)
  if(RAVEL_HAS_OS)
    target_link_libraries(${name} PRIVATE Threads::Threads)
  endif()
endfunction()

ravel_library(ravel_static STATIC)
set_target_properties(ravel_static PROPERTIES OUTPUT_NAME ravel EXPORT_NAME static)
add_library(ravel::static ALIAS ravel_static)
if(EMSCRIPTEN)
  target_link_options(ravel_static INTERFACE -sSTACK_SIZE=1MB -sALLOW_MEMORY_GROWTH)
endif()
if(NOT RAVEL_HAS_OS)
  include(cmake/size.cmake)
  return()
endif()

ravel_library(ravel SHARED)
set_target_properties(ravel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${ravel_abi})
if(WIN32)
  # The static library has the same objects, so the exports are listed here, not marked in the headers.
  file(GLOB headers CONFIGURE_DEPENDS include/ravel/*.h)
  list(FILTER headers EXCLUDE REGEX "/io.h$")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(exports "EXPORTS\n")
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "\nRV_API [^(;]*\\(" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *](rv_[a-z0-9_]+)\\($" "\\1\n")
    string(APPEND exports ${declarations})
  endforeach()
  file(CONFIGURE OUTPUT ravel.def CONTENT "${exports}")
  target_sources(ravel PRIVATE ${PROJECT_BINARY_DIR}/ravel.def)
  target_link_options(ravel PRIVATE -static) # it needs none of MinGW's DLLs
elseif(NOT APPLE)
  target_link_options(ravel PRIVATE -Wl,-Bsymbolic-functions) # its calls to its own exports skip the PLT
endif()
include(cmake/size.cmake)
add_library(ravel::ravel ALIAS ravel)
