# The JavaScript module, in javascript/ of the build folder. Its ravel.wasm has the core, the writer of C, and those of
# libravel-io's readers that need no library but libcsv.
set(io ${PROJECT_SOURCE_DIR}/src/io)
find_path(RAVEL_LIBCSV_SOURCE libcsv.c NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED DOC "libcsv's source folder")
file(GLOB readers CONFIGURE_DEPENDS ${io}/table_*.c)
list(FILTER readers EXCLUDE REGEX "table_(write|plan).c$")
foreach(name cell common header input layout npy_header npy_read rows sample separator)
  list(APPEND readers ${io}/${name}.c)
endforeach()
set_source_files_properties(${RAVEL_LIBCSV_SOURCE}/libcsv.c PROPERTIES COMPILE_OPTIONS -w)

add_executable(ravel_wasm bridge.c ${readers} ${RAVEL_LIBCSV_SOURCE}/libcsv.c)
target_include_directories(ravel_wasm SYSTEM PRIVATE ${RAVEL_LIBCSV_SOURCE})
target_link_libraries(ravel_wasm PRIVATE ravel_emit)
set_target_properties(ravel_wasm PROPERTIES OUTPUT_NAME ravel SUFFIX .wasm
                                            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The exports are the functions that exports.d.ts declares.
file(STRINGS exports.d.ts exports REGEX "^ +(rv|js)_")
list(TRANSFORM exports REPLACE "^ +([a-z_]+).*" "_\\1")
list(JOIN exports "," exports)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.d.ts)
# Linking at -O0 takes the C library that Emscripten comes with, and does not build another.
target_link_options(ravel_wasm PRIVATE -O0 --no-entry -sEXPORTED_FUNCTIONS=${exports})

foreach(file engine.js ravel.js tensor.js values.js exports.d.ts)
  configure_file(${file} ${file} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT package.json CONTENT [[
{"name": "ravel-array", "version": "@PROJECT_VERSION@", "type": "module", "exports": "./ravel.js",
 "files": ["*.js", "*.d.ts", "ravel.wasm"]}
]])
