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
  list(FILTER seldom_run INCLUDE REGEX "/(convert|fold|matrices|scan|search|signal|sort).c$")
  set_property(SOURCE ${seldom_run} APPEND PROPERTY COMPILE_OPTIONS
               "$<$<AND:$<C_COMPILER_ID:GNU>,$<STREQUAL:$<TARGET_PROPERTY:NAME>,ravel_baseline>>:-Dalways_inline=unused;-Wno-maybe-uninitialized>")
endif()

# These run once for a program, a plan or a whole array, and never for each element.
file(GLOB cold src/ops/*/rows.c src/lang/parse*.c src/plan/*.c src/ops/complex/*.c)
foreach(name lang/blame lang/builder lang/last_use lang/names lang/numeral lang/prelude lang/prelude_entries lang/rows
             lang/spelling lang/table lang/token lang/traits run/explain run/translate run/chains run/registers
             ops/dlpack ops/fuse ops/arrange/diagonal ops/arrange/inspect ops/arrange/pad ops/arrange/reshape
             ops/arrange/stretch ops/arrange/transpose ops/fold/norm ops/image/correlate
             ops/image/quantize ops/image/resize ops/linalg/linalg ops/product/einsum ops/product/inner
             ops/product/recorded ops/select/assign_node ops/select/select_node ops/select/select ops/map/complex_forms
             ops/select/normal_form ops/select/update ops/product/contraction ops/fold/lists ops/product/multiply
             ops/fold/fold_elementwise ops/search/lookup_node ops/image/frame ops/image/sample_kernels graph/guard
             lang/cover array/describe
             ops/map/elementwise ops/buffer ops/fold/fold ops/arrange/slice ops/image/sample ops/image/warp
             ops/product/pair ops/signal/along ops/signal/long_filter graph/arrange graph/batch graph/reduce lang/language
             graph/map graph/bounds run/faults ops/product/radix ops/signal/fft ops/image/yuv ops/arrange/concat
             ops/linalg/batch ops/linalg/svd ops/linalg/qr ops/linalg/lu ops/linalg/reflections ops/select/select_list
             ops/map/map ops/map/lists ops/image/taps ops/image/hull ops/image/resize_axis ops/search/quantile
             coerce/matrix graph/blocks ops/arrange/split ops/arrow/export ops/map/planned run/compiled run/direct_fold
             ops/arrow/import ops/keep ops/ragged/select run/supplier run/tables run/blocks ops/arrange/fill
             ops/fold/count)
  list(APPEND cold src/${name}.c)
endforeach()
set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

# gcc pads before the targets of jumps, which loops hardly repay.
foreach(isa IN LISTS instruction_sets)
  target_compile_options(ravel_${isa} PRIVATE "$<$<C_COMPILER_ID:GNU>:-fno-align-jumps;-fno-align-functions>")
endforeach()
if(RAVEL_X86_64) # it would also pad every table to 32 bytes
  foreach(part core ${instruction_sets})
    target_compile_options(ravel_${part} PRIVATE $<$<C_COMPILER_ID:GNU>:-malign-data=abi>)
  endforeach()
endif()
# Off the path of a small call, it also inlines only what is tiny, called once or marked.
set(algorithms ${sources})
list(FILTER algorithms INCLUDE REGEX "/src/(ops|text|kernels)/")
list(FILTER algorithms EXCLUDE REGEX "/src/ops/(map/|fold/summary|callback|row)")
set_property(SOURCE ${algorithms} APPEND PROPERTY COMPILE_OPTIONS
             "$<$<C_COMPILER_ID:GNU>:-fno-align-jumps;-fno-align-functions;-fno-inline-functions;-fno-partial-inlining>"
             $<$<C_COMPILER_ID:GNU>:-freorder-blocks-algorithm=simple>) # nor does it copy blocks to save a jump
# Casts make whole blocks of their long tails, so gcc need not vectorise those again.
set_property(SOURCE src/kernels/convert/convert.c APPEND PROPERTY COMPILE_OPTIONS
             $<$<C_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)

# MinSizeRel gives up speed for size: it has no chains, and gcc decides what to inline.
foreach(part core ${instruction_sets})
  target_compile_definitions(ravel_${part} PRIVATE "$<$<CONFIG:MinSizeRel>:RV_FOR_SIZE;RV_SELDOM_RUN>")
endforeach()
set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:MinSizeRel>:-falign-loops=1>
             "$<$<AND:$<C_COMPILER_ID:GNU>,$<CONFIG:MinSizeRel>>:-Dalways_inline=unused;-Wno-maybe-uninitialized>")

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # No kernel calls a user's code, so nothing is thrown through one.
  foreach(isa IN LISTS instruction_sets)
    target_compile_options(ravel_${isa} PRIVATE $<$<CONFIG:Release,MinSizeRel>:-fno-asynchronous-unwind-tables>)
  endforeach()
  target_link_options(ravel PRIVATE -Wl,--gc-sections,--sort-section=alignment) # sorted, they need less padding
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
