/* The parts of folds and scans that work on numeric or deferred arrays. */
#pragma once

#include "array/function.h"
#include "array/view.h"

/* Neighbouring axes that are folded as one. */
typedef struct rv_axis_run {
    int first, count;
} rv_axis_run;

rv_lanes rv_lanes_across(const rv_array *x, rv_axis_run axes);

/* The order in which to walk an array's axes: as they lie in memory, but with the folded ones together. */
typedef struct rv_route {
    int order[RV_MAX_RANK];
    bool permutes;
    rv_axis_run axes; /* after the permutation */
} rv_route;

/* Bit i of `folded` is axis i. With `ordered`, several folded axes are walked in row-major order. */
rv_route rv_plan_route(const rv_array *x, uint64_t folded, bool ordered);
/* Permutes x, or anything of its rank. Takes NULL. */
rv_array *rv_follow_route(rv_ctx *cx, const rv_route *route, rv_array *x);
/* Undoes that for a result, and drops its folded axes unless `keepdims`. Takes NULL. */
rv_array *rv_retrace_route(rv_ctx *cx, const rv_route *route, rv_array *result, bool keepdims);

/* A fold by an associative built-in. */
typedef struct rv_fold {
    rv_op op;
    rv_dtype dtype;  /* of the result */
    rv_array *start; /* NULL, or in that dtype and the shape of x, but with length 1 along the folded axes */
    bool mean;       /* divide a sum by its count */
    bool position;   /* give the index of a minimum or maximum */
    bool skipnan;    /* for the minimum or maximum of floats, which is then infinite if they are all NaN */
    bool in_order;   /* add floats one by one, in the result's dtype */
} rv_fold;

/* The dtype of a sum or product of `dtype`. */
rv_dtype rv_total_type(rv_dtype dtype);

/* The folded axes stay, with length 1. They may be empty only if there is a start or an identity. Takes NULL. */
rv_array *rv_reduce_dense(rv_ctx *cx, rv_array *x, rv_axis_run axes, const rv_fold *fold);
rv_array *rv_scan_dense(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold);

/* Folds or scans by any element-wise function, one step after another. x is read as `length` rows of `lanes`, and the
 * result is a vector of one such row, or of them all. `start` is NULL or a vector of `lanes`. */
rv_array *rv_fold_steps(rv_ctx *cx, rv_array *x, rv_fn *f, int64_t length, int64_t lanes, rv_array *start,
                        bool running);

/* Folds or scans along a valid axis by an element-wise function. `init` is NULL or numeric, and broadcasts. A fold from
 * an atom may take RV_ALL_AXES. */
rv_array *rv_fold_elementwise(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *init, bool running);

/* The errors for a fold of nothing that has neither an init nor an identity, and for a total that does not fit. */
void *rv_fail_empty_fold(rv_ctx *cx, const rv_array *x);
void *rv_fail_total_overflow(rv_ctx *cx, const rv_array *x, const rv_fold *fold);
