/* The table's folds, products and maps, and the functions that make arrays. */
#include "ops/row.h"

static rv_array *reduce_axis(rv_match *call) {
    return rv_reduce_axis_at(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), call->args[3], call->args[4],
                             rv_arg_depth(call, 5));
}

static rv_array *reduce_deep(rv_match *call) {
    return rv_reduce_deep(call->cx, call->args[0], call->args[1], rv_arg_depth(call, 2), call->args[3]);
}

static rv_array *reduce_all(rv_match *call) {
    return rv_reduce_all(call->cx, call->args[0], call->args[1], call->args[2]);
}

static rv_array *scan_axis(rv_match *call) {
    return rv_scan_axis(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), call->args[3],
                        rv_arg_depth(call, 4));
}

static rv_array *scan_axis_last(rv_match *call) {
    return rv_scan_axis_last(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), call->args[3],
                             rv_arg_depth(call, 4));
}

/* In rv_inner_options, 0 stands for the atoms. */
static int element_depth(rv_match *call, int index) {
    int depth = rv_arg_depth(call, index);
    if (depth == 0) rv_fail(call->cx, RV_ERROR_VALUE, "depthf and depthg must be 1 or more, not 0");
    return depth == RV_ATOMS ? 0 : depth;
}

static rv_array *inner(rv_match *call) {
    rv_inner_options options = {call->args[4], call->args[5], element_depth(call, 6), element_depth(call, 7)};
    return rv_inner(call->cx, call->args[0], call->args[1], call->args[2], call->args[3], &options);
}

static rv_array *einsum(rv_match *call) {
    return rv_einsum(call->cx, rv_to_string(call->cx, call->args[0]), call->rest, call->rest_count);
}

static rv_array *vecdot(rv_match *call) {
    return rv_vecdot(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2));
}

static rv_array *tensordot(rv_match *call) {
    rv_ctx *cx = call->cx;
    rv_array *a = call->args[0], *b = call->args[1], *axes = call->args[2];
    if (!axes || rv_is_atom(axes)) return rv_tensordot(cx, a, b, NULL, NULL, rv_arg_axis(call, 2));
    bool is_pair = rv_length(axes) == 2;
    rv_axes left = is_pair ? rv_axes_from(cx, rv_item(cx, axes, 0)) : (rv_axes){0};
    rv_axes right = is_pair ? rv_axes_from(cx, rv_item(cx, axes, 1)) : (rv_axes){0};
    if (!rv_failed(cx) && (!is_pair || left.count != right.count))
        return rv_fail(cx, RV_ERROR_VALUE, "axes must be a count, or two lists of one length");
    return rv_tensordot(cx, a, b, left.axes, right.axes, left.count);
}

static rv_array *outer(rv_match *call) {
    return rv_outer(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_depth(call, 3));
}

static rv_array *map(rv_match *call) { return rv_map(call->cx, call->args[0], call->rest, call->rest_count); }

static rv_array *map_deep(rv_match *call) {
    return rv_map_deep(call->cx, call->args[0], rv_arg_depth(call, 1), call->rest, call->rest_count);
}

static rv_array *map_scalar(rv_match *call) {
    return rv_map_scalar(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_depth(call, 3));
}

static rv_array *generate(rv_match *call) {
    return rv_generate(call->cx, call->args[0], rv_shape_from(call->cx, rv_rest_list(call)));
}

static rv_array *iterate(rv_match *call) {
    return rv_iterate(call->cx, call->args[0], call->args[1], rv_shape_from(call->cx, rv_rest_list(call)));
}

static rv_array *arange(rv_match *call) {
    rv_array *start = call->args[0], *stop = call->args[1];
    if (!start && !stop) return rv_fail(call->cx, RV_ERROR_TYPE, "the argument stop is missing");
    return rv_arange(call->cx, stop ? start : NULL, stop ? stop : start, call->args[2]);
}

static rv_array *zeros(rv_match *call) {
    return rv_zeros(call->cx, rv_shape_from(call->cx, call->args[0]), rv_arg_dtype(call, 1));
}

static rv_array *full(rv_match *call) {
    return rv_full(call->cx, rv_shape_from(call->cx, call->args[0]), call->args[1],
                   call->args[2] ? rv_arg_dtype(call, 2) : RV_ANY);
}

static rv_array *eye(rv_match *call) { return rv_eye(call->cx, rv_arg_int(call, 0), rv_arg_dtype(call, 1)); }

static rv_array *diag(rv_match *call) { return rv_diag(call->cx, call->args[0], rv_arg_int(call, 1)); }

static rv_array *uniform(rv_match *call) {
    return rv_random(call->cx, rv_shape_from(call->cx, call->args[0]), call->args[1]);
}

static rv_array *permutation(rv_match *call) { return rv_permutation(call->cx, rv_arg_int(call, 0), call->args[1]); }

static rv_array *meshgrid(rv_match *call) {
    rv_indexing indexing = rv_arg_choice(call, 1, (const char *[]){"xy", "ij", NULL});
    return rv_meshgrid(call->cx, call->rest, call->rest_count, indexing);
}

#define FOLDS "Folds and scans"
#define PRODUCTS "Products"
#define MAPS "Maps"
#define MAKE "Making arrays"

static const rv_row rows[] = {
    {{"reduceAxis", FOLDS, "a, f, axis=0, init=null, pad=null, depth=null",
      "Folds f(accum, x) along an axis, from init or else the first item. With pad, ragged lists are filled with it. "
      "With depth, f gets the sub-arrays at that depth whole.",
      "reduceAxis([[1, 2], [3, 4]], add, 1)", "[3, 7]"},
     .adapter = reduce_axis},
    {{"reduceDeep", FOLDS, "a, f, depth=null, init=null",
      "Folds each list whose items are at depth; by default each innermost list.", "reduceDeep([[1, 2, 3], [4]], add)",
      "[6, 4]"},
     .adapter = reduce_deep},
    {{"reduceAll", FOLDS, "a, f, init=null", "Folds all atoms, in order.",
      "reduceAll([1, [2, 3]], (n, x) => n * 10 + x)", "123"},
     .adapter = reduce_all},
    {{"scanAxis", FOLDS, "a, f, axis=0, init=null, depth=null", "Running folds along an axis.",
      "scanAxis([3, 1, 4, 1], max)", "[3, 3, 4, 4]"},
     .adapter = scan_axis},
    {{"scanAxisLast", FOLDS, "a, f, axis=-1, init=null, depth=null",
      "Running folds that start from the last item and run backward.", "scanAxisLast([1, 2, 3], add)", "[6, 5, 3]"},
     .adapter = scan_axis_last},

    {{"inner", PRODUCTS, "a, b, f, g, initf=null, initg=null, depthf=null, depthg=null",
      "Pairs the last axis of a with the first of b, combines each pair with g, and folds with f. initf starts the "
      "fold, and initg makes each pair g(g(initg, x), y). depthf and depthg are the depths of the elements of a and b.",
      "inner([[1, 2], [3, 4]], [10, 1], add, mul)", "[12, 34]"},
     .adapter = inner},
    {{"outer", PRODUCTS, "a, b, f, depth=null",
      "f(x, y) for every x of a and y of b: the structure of b inside that of a.", "outer([1, 2], [10, 20], mul)",
      "[[10, 20], [20, 40]]"},
     .adapter = outer},
    {{"matmul", PRODUCTS, "a, b", "The matrix product. Leading axes are a batch, and broadcast.",
      "matmul([[1, 2]], [[3], [4]])", "[[11]]"},
     .of_two = rv_matmul},
    {{"einsum", PRODUCTS, "subscripts, ...operands",
      "Sums of products in NumPy's notation: a letter names each axis, and those that are not after the arrow are "
      "summed "
      "over. Operands are multiplied two at a time, in an order that keeps the steps small.",
      "einsum('ij,kj->ik', [[1, 2]], [[3, 4], [5, 6]])", "[[11, 17]]"},
     .adapter = einsum,
     .method = RV_RECEIVER_IN_REST},
    {{"tensordot", PRODUCTS, "a, b, axes=2",
      "Sums products over that many last axes of a and first axes of b, or over the pairs in [axes of a, axes of b].",
      "tensordot([[1, 2], [3, 4]], [10, 1], [0, 0])", "[13, 24]"},
     .adapter = tensordot},
    {{"vecdot", PRODUCTS, "a, b, axis=-1", "The dot products of the vectors along an axis. The other axes broadcast.",
      "vecdot([[1, 2], [3, 4]], [10, 1])", "[12, 34]"},
     .adapter = vecdot},
    {{"decode", PRODUCTS, "radix, digits",
      "The value of mixed-radix digits: the last axis of radix against the first of digits.",
      "decode([24, 60, 60], [1, 2, 3])", "3723"},
     .of_two = rv_decode},
    {{"encode", PRODUCTS, "radix, values",
      "The mixed-radix digits of each value, along axis 0. Radix 0 takes all that is left.", "encode([0, 60], 125)",
      "[2, 5]"},
     .of_two = rv_encode},

    {{"map", MAPS, "f, ...arrays", "f over corresponding atoms. Axes of length 1 broadcast; ranks must agree.",
      "map((x, y) => x * 10 + y, [1, 2], [3, 4])", "[13, 24]"},
     .adapter = map,
     .method = RV_RECEIVER_IN_REST},
    {{"mapDeep", MAPS, "f, depth, ...arrays", "f over corresponding items at depth.",
      "mapDeep(row => sum(row), 1, [[1, 2], [5]])", "[3, 5]"},
     .adapter = map_deep,
     .method = RV_RECEIVER_IN_REST},
    {{"mapScalar", MAPS, "a, f, scalar, depth=null", "f(x, scalar) for each x of a.", "mapScalar([1, [2, 3]], sub, 1)",
      "[0, [1, 2]]"},
     .adapter = map_scalar},

    {{"arange", MAKE, "start=null, stop=null, step=1",
      "The numbers from start up to stop, by step. One argument is the stop, and the start is 0.", "arange(2, 11, 3)",
      "[2, 5, 8]"},
     .adapter = arange},
    {{"zeros", MAKE, "shape, dtype=\"f64\"", "An array of zeros.", "zeros([2, 1], 'i32')", "[[0], [0]]"},
     .adapter = zeros},
    {{"full", MAKE, "shape, value, dtype=null",
      "An array filled with a value, which broadcasts to the shape. The dtype is the value's, unless one that holds it "
      "is given.",
      "full([2, 2], [7, 8])", "[[7, 8], [7, 8]]"},
     .adapter = full},
    {{"eye", MAKE, "n, dtype=\"f64\"", "The identity matrix of n rows.", "eye(2, 'i32')", "[[1, 0], [0, 1]]"},
     .adapter = eye},
    {{"diag", MAKE, "v, offset=0",
      "The square matrix with the vector v on a diagonal, which is above the main one if offset is positive. diagonal "
      "reads one.",
      "diag([1, 2])", "[[1, 0], [0, 2]]"},
     .adapter = diag},
    {{"random", MAKE, "shape, seed=null",
      "Uniform f64 in [0, 1). Repeatable with a seed; without one each call differs.",
      "random([2], 7) == random([2], 7)", "[true, true]"},
     .adapter = uniform,
     .has_effect = true},
    {{"permutation", MAKE, "n, seed=null",
      "0 to n - 1 in a random order. Repeatable with a seed; without one each call differs.", "sort(permutation(3))",
      "[0, 1, 2]"},
     .adapter = permutation,
     .has_effect = true},
    {{"meshgrid", MAKE, "...vectors, indexing=\"xy\"",
      "A list with a grid for each vector, in their common type. With \"ij\", vector i runs along axis i; \"xy\" swaps "
      "the first two axes, "
      "as in a picture.",
      "meshgrid([1, 2], [7])", "[[[1, 2]], [[7, 7]]]"},
     .adapter = meshgrid,
     .method = RV_RECEIVER_IN_REST},
    {{"generate", MAKE, "g, ...sizes", "An array filled by calling g() once per element, in order.",
      "generate(() => 7, 2, 2)", "[[7, 7], [7, 7]]"},
     .adapter = generate},
    {{"iterate", MAKE, "f, seed, ...sizes", "An array filled with seed, f(seed), f(f(seed)) and so on.",
      "iterate(x => x * 3, 1, 4)", "[1, 3, 9, 27]"},
     .adapter = iterate},
};

const rv_row_group rv_fold_rows = {rows, RV_COUNT(rows)};
