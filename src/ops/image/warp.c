/* Warps: each point of the result is taken back through the matrix, in f64, and the image is sampled there. */
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/image/formula.h"
#include "ops/image/sample.h"

#include <math.h>
#include <string.h>

/* Element (i, j) of the adjugate is a product of two elements less another. */
static void factors_of(int element, int factors[4]) {
    int i = element / 3, j = element % 3;
    for (int k = 0; k < 4; k++) factors[k] = (j + 1 + k % 2) % 3 * 3 + (i + 1 + (k % 2 != k / 2)) % 3;
}

/* A determinant this far below its own terms is nothing but rounding error. */
static const double CANCELLED = 0x1p-50;

static bool invert(rv_ctx *cx, double m[9]) {
    double adjugate[9], determinant = 0, terms = 0;
    for (int i = 0, f[4]; i < 9; i++) {
        factors_of(i, f);
        adjugate[i] = m[f[0]] * m[f[1]] - m[f[2]] * m[f[3]];
        if (i % 3) continue;
        determinant += m[i / 3] * adjugate[i];
        terms += fabs(m[i / 3]) * (fabs(m[f[0]] * m[f[1]]) + fabs(m[f[2]] * m[f[3]]));
    }
    bool is_regular = fabs(determinant) > terms * CANCELLED;
    for (int i = 0; i < 9; i++) is_regular &= isfinite(m[i] = adjugate[i] * (1 / determinant)) != 0;
    return is_regular || rv_fail(cx, RV_ERROR_VALUE, "the matrix is singular");
}

static bool read_matrix(rv_ctx *cx, rv_array *given, bool inverse, double m[9]) {
    if (!(given = rv_as(cx, given, RV_F64))) return false;
    memcpy(m, given->data, given->size * sizeof *m);
    for (int i = 0; i < 9; i++)
        if (!isfinite(m[i]))
            return rv_fail(cx, RV_ERROR_VALUE, "the matrix must be finite, but has %s",
                           rv_describe_element(m + i, RV_F64).text);
    return inverse || invert(cx, m);
}

/* The same steps as nodes, for a matrix that is not known until the program runs. */
static void invert_nodes(rv_ctx *cx, rv_array *m[9]) {
    rv_array *adjugate[9], *determinant = rv_real_constant(cx, 0, RV_F64), *terms = determinant;
    for (int i = 0, f[4]; i < 9; i++) {
        factors_of(i, f);
        rv_array *a = rv_combined(cx, &rv_mul_rule, m[f[0]], m[f[1]]),
                 *b = rv_combined(cx, &rv_mul_rule, m[f[2]], m[f[3]]);
        adjugate[i] = rv_combined(cx, &rv_sub_rule, a, b);
        if (i % 3) continue;
        determinant = rv_combined(cx, &rv_add_rule, determinant, rv_combined(cx, &rv_mul_rule, m[i / 3], adjugate[i]));
        rv_array *both =
            rv_combined(cx, &rv_add_rule, rv_applied(cx, &rv_abs_rule, a), rv_applied(cx, &rv_abs_rule, b));
        terms = rv_combined(cx, &rv_add_rule, terms,
                            rv_combined(cx, &rv_mul_rule, rv_applied(cx, &rv_abs_rule, m[i / 3]), both));
    }
    rv_require(cx,
               rv_combined(cx, &rv_gt_rule, rv_applied(cx, &rv_abs_rule, determinant),
                           rv_with_number(cx, &rv_mul_rule, terms, CANCELLED)),
               "warp: the matrix is singular");
    rv_array *reciprocal = rv_combined(cx, &rv_div_rule, rv_real_constant(cx, 1, RV_F64), determinant);
    for (int i = 0; i < 9; i++) m[i] = rv_combined(cx, &rv_mul_rule, adjugate[i], reciprocal);
}

/* One row of the matrix, on every point of the result. */
static rv_array *projected(rv_ctx *cx, rv_array *const row[3], const int64_t sizes[2]) {
    rv_array *down = rv_combined(cx, &rv_mul_rule, rv_cast_node(cx, rv_index_node(cx, sizes[0]), RV_F64), row[1]);
    rv_array *across = rv_combined(cx, &rv_mul_rule, rv_cast_node(cx, rv_index_node(cx, sizes[1]), RV_F64), row[0]);
    return rv_combined(cx, &rv_add_rule, across, rv_expanded(cx, rv_combined(cx, &rv_add_rule, down, row[2]), 1, 1));
}

static rv_array *warp_nodes(rv_ctx *cx, const rv_sampler *sampler, rv_array *const m[9], int rows,
                            const int64_t sizes[2]) {
    rv_array *depth = rows == 3 ? projected(cx, m + 6, sizes) : NULL, *point[2];
    for (int k = 0; k < 2; k++) {
        point[k] = projected(cx, m + 3 * k, sizes);
        if (depth) point[k] = rv_combined(cx, &rv_div_rule, point[k], depth);
        /* As in OpenCV, an affine warp's ties go up, and a perspective one's to even. */
        if (sampler->mode == RV_NEAREST)
            point[k] = depth ? rv_applied(cx, &rv_round_rule, point[k])
                             : rv_applied(cx, &rv_floor_rule, rv_with_number(cx, &rv_add_rule, point[k], 0.5));
        point[k] = rv_in_dtype(cx, point[k], rv_coordinate_type(sampler));
    }
    return rv_sample_nodes(cx, sampler, point[1], point[0]);
}

static rv_array *warp(rv_ctx *cx, rv_array *x, rv_array *given, rv_dims shape, const rv_sample_options *options) {
    rv_sampler sampler = rv_sampler_of(cx, x, options);
    if (!(x = sampler.image) || !rv_present(cx, given) || !(given = rv_numbers_or_node(cx, given))) return NULL;
    if (given->rank != 2 || given->shape[1] != 3 || (given->shape[0] != 2 && given->shape[0] != 3))
        return rv_fail(cx, RV_ERROR_SHAPE, "the matrix must have shape [2, 3] or [3, 3], not %s",
                       rv_describe_shape(given).text);
    if (shape.rank != 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "sizes must be [height, width], but has length %d", shape.rank);
    int rows = (int)given->shape[0];
    bool is_known = rv_is_computable(given);
    double m[9] = {[8] = 1};
    if (is_known && !read_matrix(cx, given, options->inverse, m)) return NULL;

    shape.sizes[2] = x->shape[x->rank - 1];
    int64_t size = rv_checked_size(cx, x->rank, shape.sizes);
    if (size <= 0) return size ? NULL : rv_new(cx, x->dtype, x->rank, shape.sizes);
    if (rv_is_computable(x) && !rv_check_room(cx, size, rv_width(x->dtype))) return NULL;
    if (is_known && rv_can_sample_stored(cx, &sampler, shape.sizes[0] * shape.sizes[1]))
        return rv_warp_stored(cx, &sampler, m, rows, shape.sizes);

    rv_array *elements[9];
    if (!is_known)
        rv_require(cx, rv_applied(cx, &rv_is_finite_rule, given = rv_cast_node(cx, given, RV_F64)),
                   "warp: the matrix is not finite");
    for (int i = 0; i < 9; i++)
        elements[i] = is_known || i / 3 == rows ? rv_real_constant(cx, m[i], RV_F64)
                                                : rv_picked(cx, rv_picked(cx, given, 0, i / 3), 0, i % 3);
    if (!is_known && !options->inverse) invert_nodes(cx, elements);
    return warp_nodes(cx, &sampler, elements, rows, shape.sizes);
}

rv_array *rv_warp(rv_ctx *cx, rv_array *x, rv_array *m, rv_dims sizes, const rv_sample_options *options) {
    rv_frame frame = rv_enter(cx, "warp");
    return rv_leave_strong(cx, frame, warp(cx, x, m, sizes, options ? options : &(rv_sample_options){0}));
}
