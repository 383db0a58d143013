# What keeps libravel small. tests/python/test_size.py holds the limits.
include(CheckCSourceCompiles)
include(CheckLinkerFlag)

# Beside other instruction sets, few CPUs ever run the baseline's copy. But AVX2 hands it the chains of short rows.
if(NOT instruction_sets STREQUAL "baseline")
  set(seldom_run ${kernels})
  list(FILTER seldom_run EXCLUDE REGEX "/chain.c$")
  set_property(SOURCE ${seldom_run} APPEND PROPERTY COMPILE_OPTIONS
               "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,ravel_baseline>:-Os;-falign-loops=1;-DRV_SELDOM_RUN>")
  # In these, gcc also decides for itself what to inline.
  list(FILTER seldom_run INCLUDE REGEX "/(convert|matrices|signal|sort).c$")
  set_property(SOURCE ${seldom_run} APPEND PROPERTY COMPILE_OPTIONS
               $<$<AND:$<C_COMPILER_ID:GNU>,$<STREQUAL:$<TARGET_PROPERTY:NAME>,ravel_baseline>>:-Dalways_inline=unused>)
endif()

# These run once for a program, a plan or a whole array, and never for each element.
file(GLOB cold src/ops/*/rows.c src/lang/parse*.c src/plan/*.c src/ops/complex/*.c)
foreach(name lang/blame lang/builder lang/last_use lang/names lang/numeral lang/prelude lang/prelude_entries lang/rows
             lang/spelling lang/table lang/token lang/traits run/explain run/translate run/chains run/registers
             ops/dlpack ops/fuse ops/arrange/diagonal ops/arrange/inspect ops/arrange/pad ops/arrange/reshape
             ops/arrange/stretch ops/arrange/transpose ops/fold/norm ops/fold/summary ops/image/correlate
             ops/image/quantize ops/image/resize ops/linalg/linalg ops/product/einsum ops/product/inner
             ops/product/recorded ops/select/assign_node ops/select/select_node ops/select/select ops/map/complex_forms
             ops/map/elementwise ops/buffer ops/fold/fold ops/arrange/slice ops/image/sample ops/image/warp
             ops/product/pair ops/signal/along ops/signal/long_filter graph/arrange graph/batch graph/reduce lang/language)
  list(APPEND cold src/${name}.c)
endforeach()
set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(ravel PRIVATE -Wl,--gc-sections)
  check_linker_flag(C -Wl,--fatal-warnings,-z,pack-relative-relocs RAVEL_LINKER_PACKS)
  check_c_source_compiles("#include <stdlib.h>\nint main(void) { return sizeof(char[__GLIBC_MINOR__ >= 36 ? 1 : -1]); }"
                          RAVEL_LOADER_UNPACKS)
  if(RAVEL_LINKER_PACKS AND RAVEL_LOADER_UNPACKS)
    target_link_options(ravel PRIVATE -Wl,-z,pack-relative-relocs)
  endif()
  set(no_unwinding -Wl,-T,${PROJECT_SOURCE_DIR}/cmake/no-unwind.ld)
  check_linker_flag(C ${no_unwinding} RAVEL_LINKER_DISCARDS)
  if(RAVEL_LINKER_DISCARDS AND NOT RAVEL_SANITIZE)
    target_link_options(ravel PRIVATE $<$<CONFIG:Release,MinSizeRel>:${no_unwinding}>)
  endif()
endif()
