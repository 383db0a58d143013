/* The engine that records work in the graph, and knows every kind of value. */
#include "coerce/matrix.h"
#include "engine/linked.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "ops/map/call.h"
#include "ops/ragged/ragged.h"
#include "run/cache.h"
#include "run/compute.h"
#include "run/conclude.h"
#include "run/small_fold.h"
#include "run/store.h"
#include "run/tables.h"

const char rv_planner_is_linked = true;

static rv_array *convert(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    return (checks ? rv_fit_node : rv_cast_node)(cx, x, dtype);
}

static void forget(rv_ctx *cx) {
    rv_forget_plans(cx);
    rv_forget_tables(cx);
}

const rv_engine *rv_linked_engine(void) {
    static const rv_engine planned = {
        .casts = rv_cast_for,
        .converts = rv_convert_for,
        .moves = rv_move_for,
        .operate = rv_record_call,
        .convert = convert,
        .fill = rv_store,
        .reduce = rv_reduced,
        .evaluator = {rv_compute, rv_conclude},
        .forget = forget,
        .compute_unless_faulty = rv_compute_unless_faulty,
        .pieces_node = rv_pieces_node,
        .numbers_of_cells = rv_numbers_of_cells,
        .call_on_lists = rv_call_on_lists,
        .row_by_row = rv_row_by_row,
        .summarise = rv_summarise,
    };
    return &planned;
}
