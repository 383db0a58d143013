/* Resizing goes one axis at a time. "nearest" is a gather. Plain "linear" weighs integers by whole numbers and divides
 * once at the end, so that a tie is exact and goes to even. The other modes are filters of any width. */
#include <ravel/model.h>

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/bounds.h"
#include "graph/view.h"
#include "ops/image/formula.h"
#include "ops/image/frame.h"
#include "ops/image/resize_axis.h"
#include "ops/image/resize_kernels.h"

#include <math.h>

typedef struct axis_order {
    int count;
    int axes[RV_MAX_RANK];
} axis_order;

/* The axes that change. Shrinking ones go outermost first and growing ones innermost first, so that gathers along rows
 * see the least data. */
static axis_order cheapest_order(const rv_array *x, const rv_dims *shape) {
    axis_order order = {0};
    for (int axis = 0; axis < x->rank; axis++)
        if (shape->sizes[axis] < x->shape[axis]) order.axes[order.count++] = axis;
    for (int axis = x->rank - 1; axis >= 0; axis--)
        if (shape->sizes[axis] > x->shape[axis]) order.axes[order.count++] = axis;
    return order;
}

/* The libraries that round after each axis go across first. Pillow goes down first if that loses twice as many. */
static axis_order library_order(const rv_array *x, const rv_dims *shape, rv_resize_like like) {
    axis_order order = {0};
    for (int axis = x->rank - 1; axis >= 0; axis--)
        if (shape->sizes[axis] != x->shape[axis]) order.axes[order.count++] = axis;
    if (like != RV_LIKE_PILLOW || order.count != 2) return order;
    int across = order.axes[0], down = order.axes[1];
    int64_t lost_rows = x->shape[down] - shape->sizes[down], lost_columns = x->shape[across] - shape->sizes[across];
    return lost_rows > rv_greater(2 * lost_columns, 0) ? (axis_order){2, {down, across}} : order;
}

/* The cheapest dtype in which whole sums, and the ties of their quotients, are exact. Bounds narrow i32 to 16 bits. */
static rv_dtype blending_type(const rv_array *x, double divisor) {
    if (rv_is_float(x->dtype)) return x->dtype == RV_F64 ? RV_F64 : RV_F32;
    double greatest = (rv_magnitude_of(x) + 1) * divisor;
    if (greatest <= 0x1p16 && rv_bounds_of(x).low >= 0) return RV_I32;
    return greatest <= 0x1p24 ? RV_F32 : RV_F64;
}

/* To the nearest, with ties to even. */
static rv_array *whole_quotient(rv_ctx *cx, rv_array *sum, double divisor) {
    if (sum && rv_is_float(sum->dtype))
        return rv_applied(cx, &rv_round_rule, rv_with_number(cx, &rv_div_rule, sum, divisor));
    rv_array *raised = rv_with_number(cx, &rv_add_rule, sum, floor((divisor - 1) / 2));
    if (fmod(divisor, 2) == 0) {
        rv_array *below = rv_with_number(cx, &rv_floor_div_rule, sum, divisor);
        raised = rv_combined(cx, &rv_add_rule, raised, rv_with_number(cx, &rv_bit_and_rule, below, 1));
    }
    return rv_with_number(cx, &rv_floor_div_rule, raised, divisor);
}

static rv_array *blend_axes(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    axis_order order = cheapest_order(x, shape);
    rv_sampling samplings[RV_MAX_RANK];
    double divisor = 1;
    for (int i = 0; i < order.count; i++) {
        samplings[i] = rv_sampling_of(cx, x, order.axes[i], shape->sizes[order.axes[i]], options);
        divisor *= (double)samplings[i].parts;
    }
    if (rv_failed(cx)) return NULL;
    rv_dtype dtype = x->dtype, working = blending_type(x, divisor);
    bool whole = !rv_is_float(dtype);
    for (int i = 0; i < order.count; i++)
        x = samplings[i].parts == 1
                ? rv_pick_axis(cx, x, order.axes[i], &samplings[i])
                : rv_blend_axis(cx, rv_in_dtype(cx, x, working), order.axes[i], &samplings[i], whole);
    return rv_in_dtype(cx, whole && divisor > 1 ? whole_quotient(cx, x, divisor) : x, dtype);
}

/* The first axis such that only it and the next change, and they leave few channels. -1 if there is none. */
static int image_axis(const rv_array *x, const rv_dims *shape) {
    int last = x->rank - 1;
    while (last > 0 && shape->sizes[last] == x->shape[last]) last--;
    for (int axis = 0; axis + 1 < x->rank; axis++) {
        if (axis + 1 >= last && rv_around_axis(x, axis + 1).inner <= RV_MOST_KERNEL_CHANNELS) return axis;
        if (shape->sizes[axis] != x->shape[axis]) break;
    }
    return -1;
}

/* The axis for the kernels, or -1. They need all of x, so a node is left to the graph if most of it would never be
 * read. */
static int kernel_axis(const rv_ctx *cx, const rv_array *x, const rv_dims *shape) {
    bool is_worth_storing =
        !rv_is_node(x) || rv_is_frame_crop(x) || x->size / 8 <= rv_product(shape->sizes, shape->rank);
    int axis = rv_may_use_kernel(cx, x) && is_worth_storing ? image_axis(x, shape) : -1;
    return axis >= 0 && rv_greater(x->shape[axis + 1], shape->sizes[axis + 1]) < INT32_MAX / RV_MOST_KERNEL_CHANNELS
               ? axis
               : -1;
}

/* A plan is slow on interleaved channels, so those take the kernel at once. Planes wait for what may be fused after. */
static rv_array *through_floats(rv_ctx *cx, rv_array *graph, rv_array *x, int axis, rv_tap_table *down,
                                rv_tap_table *across) {
    rv_array *arguments[] = {x, down, across, rv_whole_constant(cx, axis, RV_I64)};
    if (rv_failed(cx)) return NULL;
    if (rv_around_axis(x, axis + 1).inner > 1) return rv_given(cx, x) ? rv_resize_floats(cx, arguments) : NULL;
    return rv_is_node(x) || !rv_is_node(graph)
               ? graph
               : rv_shortcut_node(cx, graph, rv_resize_floats, arguments, RV_COUNT(arguments));
}

static rv_array *blend(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    int axis = x->dtype == RV_U8 || x->dtype == RV_U16 || x->dtype == RV_F32 ? kernel_axis(cx, x, shape) : -1;
    if (axis < 0) return blend_axes(cx, x, shape, options);
    rv_sampling down = rv_sampling_of(cx, x, axis, shape->sizes[axis], options);
    rv_sampling across = rv_sampling_of(cx, x, axis + 1, shape->sizes[axis + 1], options);
    if (rv_failed(cx)) return NULL;
    if (x->dtype == RV_F32)
        return through_floats(cx, blend_axes(cx, x, shape, options), x, axis, rv_table_of_sampling(cx, &down),
                              rv_table_of_sampling(cx, &across));
    return rv_can_resize_bytes(x, axis, &down, &across) ? rv_resize_bytes(cx, x, axis, &down, &across)
                                                        : blend_axes(cx, x, shape, options);
}

/* Pillow rounds integers after each axis, and PyTorch bytes. That clips an overshoot, so it shows. */
static rv_array *filter_and_round(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, rv_resize_like like) {
    if (x->dtype != RV_U8) {
        rv_array *sum = rv_filter_axis(cx, rv_cast_node(cx, x, RV_F64), axis, filter);
        return rv_in_dtype(cx, rv_applied(cx, &rv_floor_rule, rv_with_number(cx, &rv_add_rule, sum, 0.5)), x->dtype);
    }
    const int32_t *weights = rv_whole_weights(cx, filter, like);
    if (!weights) return NULL;
    return rv_may_use_kernel(cx, x) && rv_can_filter_bytes(x, axis) ? rv_filter_bytes(cx, x, axis, filter, weights)
                                                                    : rv_filter_byte_axis(cx, x, axis, filter, weights);
}

static rv_array *filter_axes(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    rv_dtype dtype = x->dtype, working = rv_holds(RV_F32, dtype) ? RV_F32 : RV_F64;
    bool rounds_each = (options->like == RV_LIKE_PILLOW && rv_is_integer(dtype)) ||
                       (options->like == RV_LIKE_TORCH && dtype == RV_U8 && options->mode != RV_AREA);
    axis_order order = rounds_each ? library_order(x, shape, options->like) : cheapest_order(x, shape);
    bool enlarges = false;
    for (int axis = 0; axis < x->rank; axis++) enlarges |= shape->sizes[axis] > x->shape[axis];
    rv_array *result = x;
    rv_filter filters[RV_MAX_RANK] = {0};
    for (int i = 0; result && i < order.count; i++) {
        int axis = order.axes[i];
        filters[axis] = rv_filter_of(cx, x->shape[axis], shape->sizes[axis], options, enlarges);
        if (!filters[axis].spans) return NULL;
        result = rounds_each ? filter_and_round(cx, result, axis, &filters[axis], options->like)
                             : rv_filter_axis(cx, rv_in_dtype(cx, result, working), axis, &filters[axis]);
    }
    if (rounds_each || !(result = rv_as_pixels(cx, result, dtype))) return result;
    int axis = working == RV_F32 && order.count == 2 ? kernel_axis(cx, x, shape) : -1;
    if (axis < 0 || rv_greater(filters[axis].widest, filters[axis + 1].widest) > RV_MOST_KERNEL_TAPS) return result;
    /* Blocks of two by two are slices, which a plan sums faster. */
    if (options->mode == RV_AREA && x->shape[axis] == 2 * shape->sizes[axis] &&
        x->shape[axis + 1] == 2 * shape->sizes[axis + 1])
        return result;
    return through_floats(cx, result, x, axis, rv_table_of_filter(cx, &filters[axis]),
                          rv_table_of_filter(cx, &filters[axis + 1]));
}

static rv_array *resize_to(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    int64_t size = rv_checked_size(cx, shape->rank, shape->sizes);
    if (size <= 0) return size ? NULL : rv_new(cx, x->dtype, shape->rank, shape->sizes);
    if (cheapest_order(x, shape).count == 0) return x;
    if (x->size == 0)
        return rv_fail(cx, RV_ERROR_SHAPE, "cannot fill shape %s from the empty shape %s",
                       rv_describe_dims(shape->rank, shape->sizes).text, rv_describe_shape(x).text);
    /* A result that is too large is refused before any table is built for it. */
    if (rv_is_computable(x) && !rv_check_room(cx, size, rv_width(x->dtype))) return NULL;
    if (options->mode != RV_NEAREST && !rv_check_blendable(cx, x)) return NULL;
    bool has_two_taps = options->mode == RV_LINEAR && !rv_antialiases(options);
    return (has_two_taps || options->mode == RV_NEAREST ? blend : filter_axes)(cx, x, shape, options);
}

/* Whether the first two axes can only be an image's height and width. Any axis after them must be the likeliest to hold
 * channels: it is short, or the shortest, or the one that is left beside a square. */
static bool is_channels_last(const rv_array *x) {
    enum { USUAL_CHANNELS = 4 };
    if (x->rank != 3) return x->rank == 2;
    int64_t first = x->shape[0], middle = x->shape[1], last = x->shape[2];
    bool may_be_small_planes = first <= USUAL_CHANNELS && first != last && middle == last && last % 2 == 0;
    if (last <= USUAL_CHANNELS) return !may_be_small_planes;
    return first > USUAL_CHANNELS && last != middle && (first == middle || last < rv_lesser(first, middle));
}

static bool check_options(rv_ctx *cx, const rv_resize_options *options) {
    if ((unsigned)options->mode > RV_LANCZOS || (unsigned)options->align > RV_ASYMMETRIC ||
        (unsigned)options->antialias > RV_ANTIALIAS_OFF || (unsigned)options->like > RV_LIKE_TORCH)
        return rv_fail(cx, RV_ERROR_VALUE, "mode %d, align %d, antialias %d or like %d is unknown", (int)options->mode,
                       (int)options->align, (int)options->antialias, (int)options->like);
    if (options->align == RV_HALF_PIXEL) return true;
    if (options->mode == RV_AREA) return rv_fail(cx, RV_ERROR_VALUE, "mode \"area\" takes no align");
    bool torch_has_it = options->align == RV_CORNERS && options->mode != RV_NEAREST && !rv_antialiases(options);
    return !options->like || (options->like == RV_LIKE_TORCH && torch_has_it) ||
           rv_fail(
               cx, RV_ERROR_VALUE,
               "like sets the alignment; only \"torch\" takes \"corners\", with no antialias and not for \"nearest\"");
}

static rv_array *resize(rv_ctx *cx, rv_array *x, const rv_dims *sizes, const rv_resize_options *options) {
    if (!check_options(cx, options)) return NULL;
    if (sizes->rank < 0 || sizes->rank > x->rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "got %d sizes for shape %s", sizes->rank, rv_describe_shape(x).text);
    if (!options->axes && sizes->rank == 2 && !is_channels_last(x))
        return rv_fail(cx, RV_ERROR_SHAPE,
                       "shape %s may be a batch or have its channels first, so name the axes: axes=[-2, -1] if height "
                       "and width come last, or axes=[-3, -2] if channels do",
                       rv_describe_shape(x).text);
    rv_dims shape = rv_dims_of(x);
    uint64_t named = 0;
    for (int i = 0; i < sizes->rank; i++) {
        int axis = options->axes ? options->axes[i] : i;
        if (!rv_check_new_axis(cx, &axis, x->rank, &named)) return NULL;
        shape.sizes[axis] = sizes->sizes[i];
    }
    return resize_to(cx, x, &shape, options);
}

rv_array *rv_resize(rv_ctx *cx, rv_array *x, rv_dims sizes, const rv_resize_options *options) {
    rv_frame frame = rv_enter(cx, "resize");
    x = rv_present(cx, x) ? rv_numbers_or_node(cx, x) : NULL;
    return rv_leave_strong(cx, frame, x ? resize(cx, x, &sizes, options ? options : &(rv_resize_options){0}) : NULL);
}
