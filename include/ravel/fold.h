/* Folds, scans and summaries. f(accum, x) runs left to right, from `init` or else from the first item. The result has
 * the dtype that the accumulator settles on. A fold of nothing gives `init`, else the identity of add, mul, a logical
 * or a bit operation, else an error. An atom is returned as it is by the three reductions.
 *
 * Along an axis, an f that applies only element-wise functions to its arguments works on whole items, so `init` and any
 * array that it reads broadcast against them. Any other f takes one lane at a time, and each lane starts from the whole
 * of `init`, as each list does in rv_reduce_deep. */
#ifndef RAVEL_FOLD_H
#define RAVEL_FOLD_H

#include <ravel/function.h>

/* With `pad`, ragged lists are accepted and filled with it. */
RV_API rv_array *rv_reduce_axis(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, rv_array *pad);
/* The same over the axes above `depth`, whose elements f gets whole. */
RV_API rv_array *rv_reduce_axis_at(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, rv_array *pad,
                                   int depth);
/* Folds each list whose items are at `depth`; with RV_ATOMS, each innermost list. */
RV_API rv_array *rv_reduce_deep(rv_ctx *cx, rv_array *a, rv_fn *f, int depth, rv_array *init);
RV_API rv_array *rv_reduce_all(rv_ctx *cx, rv_array *a, rv_fn *f, rv_array *init);

/* Running folds. rv_scan_axis_last starts from the last item and runs backward. */
RV_API rv_array *rv_scan_axis(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth);
RV_API rv_array *rv_scan_axis_last(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth);

/* Summaries along one axis, or RV_ALL_AXES, which also takes ragged data. Integer sums and products fail only if the
 * true result does not fit; f32 ones accumulate in f64. rv_std and rv_var divide by the count, as NumPy's do. */
RV_API rv_array *rv_sum(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_prod(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_mean(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_std(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_var(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_any(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_all(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_min_of(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_max_of(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_argmin(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_argmax(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_cumsum(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_cumprod(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_median(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_count_nonzero(rv_ctx *cx, rv_array *x, int axis);
/* log(sum(exp(x))), which does not overflow. */
RV_API rv_array *rv_log_sum_exp(rv_ctx *cx, rv_array *x, int axis);

/* Each element less the one before it along an axis, n times over. For bools, whether the two differ. */
RV_API rv_array *rv_diff(rv_ctx *cx, rv_array *x, int64_t n, int axis);
/* Covariances and correlations, in f64, between the rows of x and of y, or else their columns. y may be NULL. */
RV_API rv_array *rv_cov(rv_ctx *cx, rv_array *x, rv_array *y, bool rowvar, double ddof);
RV_API rv_array *rv_corrcoef(rv_ctx *cx, rv_array *x, rv_array *y, bool rowvar);
/* The record {counts, edges}. `bins` is the edges, or a number of equal bins over `range`, which is [low, high] or NULL
 * for that of x. */
RV_API rv_array *rv_histogram(rv_ctx *cx, rv_array *x, rv_array *bins, rv_array *range);

typedef enum rv_summary {
    RV_SUM,
    RV_PROD,
    RV_MEAN,
    RV_STD,
    RV_ANY_OF,
    RV_ALL_OF,
    RV_MIN_OF,
    RV_MAX_OF,
    RV_ARGMIN,
    RV_ARGMAX,
    RV_VAR
} rv_summary;

typedef struct rv_summary_options {
    const int *axes; /* NULL is all of them */
    int axis_count;
    bool keepdims;
    bool skipnan; /* with only NaN, a mean, deviation or extreme is NaN, and a position is an error */
    double ddof;  /* RV_STD and RV_VAR divide by the count less this, which must leave more than 0 */
} rv_summary_options;

/* Any summary, with its rarer options. */
RV_API rv_array *rv_summarise(rv_ctx *cx, rv_summary summary, rv_array *x, const rv_summary_options *options);

typedef enum rv_norm_kind {
    RV_NORM_EUCLIDEAN, /* over any axes */
    RV_NORM_ORDER,     /* NumPy's norm of order `ord`: of vectors along one axis, or of matrices along two */
    RV_NORM_NUCLEAR    /* the sum of the singular values, along two */
} rv_norm_kind;

typedef struct rv_norm_options {
    rv_norm_kind kind;
    double ord;
    const int *axes; /* NULL is all of them */
    int axis_count;
    bool keepdims;
} rv_norm_options;

/* With no options, the root of the sum of all squares. It overflows only if the norm itself does. */
RV_API rv_array *rv_norm(rv_ctx *cx, rv_array *x, const rv_norm_options *options);

#endif
