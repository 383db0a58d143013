# Which files make a static program link the planner. src/engine/linked.h says how.

# The public functions that the direct engine serves, and the files that they call.
set(either_engine coerce/convert coerce/copy coerce/list coerce/parts coerce/types ops/fold/position ops/image/softmax
                  ops/map/complex_forms ops/map/complex_product ops/map/elementwise ops/map/numbers ops/map/small)
list(JOIN either_engine "|" either_engine)

set(planned ${sources})
list(FILTER planned INCLUDE REGEX "/src/(array/(extend|record|string).c|run/supplier.c|(coerce|ops|text|lang)/.*)$")
list(FILTER planned EXCLUDE REGEX "/src/(${either_engine}).c$")
set_property(SOURCE ${planned} APPEND PROPERTY COMPILE_OPTIONS "-include;${PROJECT_SOURCE_DIR}/src/engine/needs_planner.h")
