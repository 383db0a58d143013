/* What a context does with work that is not small. The planned engine records it in the graph. The direct one does it
 * at once, for a static program that calls so few functions that it need not link the planner: see engine/linked.h.
 *
 * Only the code that such a program may run needs to ask here. All the rest names the graph itself. */
#pragma once

#include "graph/reduce.h"
#include "kernels/convert.h"
#include "kernels/move.h"

#include <ravel/fold.h>

struct rv_axis_work;
struct rv_call_site;
struct rv_types;

typedef struct rv_engine {
    const rv_cast_kernels *(*casts)(rv_isa isa);
    const rv_convert_kernels *(*converts)(rv_isa isa); /* for `fits` */
    const rv_move_kernels *(*moves)(rv_isa isa);       /* which may have only `copy` */
    /* An element-wise call on real numbers, whose types are settled. */
    rv_array *(*operate)(rv_ctx *cx, const struct rv_call_site *call, const struct rv_types *types,
                         rv_array *const *args);
    /* As rv_cast_node or, with `checks`, rv_fit_node. */
    rv_array *(*convert)(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks);
    /* As rv_store, into a fresh array of the source's shape. */
    bool (*fill)(rv_ctx *cx, rv_array *target, rv_array *source);

    /* The direct engine has none of these, since its programs can make only stored numbers. */
    rv_evaluator evaluator;
    void (*forget)(rv_ctx *cx); /* its plans and tables */
    bool (*compute_unless_faulty)(rv_ctx *cx, rv_array *value);
    rv_array *(*reduce)(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold); /* see direct_fold.h */
    rv_array *(*pieces_node)(rv_ctx *cx, rv_array *const *pieces, int count, int axis);
    rv_array *(*numbers_of_cells)(rv_ctx *cx, rv_array *value, rv_dtype dtype);
    rv_array *(*call_on_lists)(rv_ctx *cx, const struct rv_call_site *call, rv_array *const *args);
    rv_array *(*row_by_row)(rv_ctx *cx, rv_array *x, int axis, struct rv_axis_work work);
    rv_array *(*summarise)(rv_ctx *cx, rv_summary summary, rv_array *x, const rv_summary_options *options);
} rv_engine;
