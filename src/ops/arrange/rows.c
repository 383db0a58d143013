/* The table's functions that describe and rearrange arrays. */
#include "array/scope.h"
#include "coerce/convert.h"
#include "ops/arrange/append.h"
#include "ops/row.h"

#include <math.h>

static rv_array *dtype(rv_match *call) {
    return rv_string(call->cx, rv_dtype_name(rv_dtype_of(rv_as_array(call->cx, call->args[0]))));
}

static rv_array *keys(rv_match *call) { return rv_keys(call->cx, call->args[0]); }

static rv_array *equals_deep(rv_match *call) { return rv_equals_deep(call->cx, call->rest, call->rest_count); }

static rv_array *view(rv_match *call) {
    return rv_view(call->cx, call->args[0], rv_shape_from(call->cx, call->args[1]));
}

/* Whether reshape's arguments read better in NumPy's order: the second is a shape that fits the first, and the first is
 * more like data than the second, by being longer, or by being neither written out nor made from shapes. After a pair,
 * a single number is a filler. */
static bool is_in_numpy_order(rv_ctx *cx, const rv_array *first, const rv_array *second) {
    if (!rv_is_numeric(first) || first->size < 2 || !rv_is_integer(second->dtype)) return false;
    if (second->rank > 1 || second->size == 0 || second->size > RV_MAX_RANK || !rv_given(cx, second)) return false;
    bool is_data = first->size > rv_greater(second->size, 2) || (!first->weak && second->size > 1);
    double known = 1;
    int unknown = 0;
    for (int64_t i = 0; i < second->size; i++) {
        double length =
            rv_number_to_float(rv_load_number(second->data + (i ? i * second->strides[0] : 0), second->dtype));
        if (length == -1)
            unknown++;
        else
            known *= fmax(length, 0);
    }
    return is_data && (unknown ? unknown == 1 && fmod((double)first->size, known) == 0 : known == (double)first->size);
}

static rv_array *reshape(rv_match *call) {
    rv_ctx *cx = call->cx;
    if (!call->has_names && is_in_numpy_order(cx, call->args[0], call->args[1]))
        return rv_fail(cx, RV_ERROR_VALUE,
                       "the shape comes first, but the second argument fits the first as its shape: write view(data, "
                       "shape), or full(shape, value), or reshape(shape, a=data) to repeat the data");
    rv_dims shape = rv_shape_from(cx, call->args[0]);
    if (rv_failed(cx)) rv_elaborate(cx, "; the shape comes first here, and second in view(data, shape)");
    return rv_reshape(cx, shape, call->args[1]);
}

static rv_array *vectorize(rv_match *call) { return rv_vectorize(call->cx, call->args[0], rv_arg_depth(call, 1)); }

static rv_array *windows(rv_match *call) {
    return rv_windows(call->cx, call->args[0], rv_arg_int(call, 1), rv_arg_int(call, 2), rv_arg_axis(call, 3));
}

static rv_array *transpose(rv_match *call) {
    rv_axes order = rv_axes_from(call->cx, rv_rest_list(call));
    return rv_transpose(call->cx, call->args[0], order.axes, order.count);
}

static rv_array *move_axis(rv_match *call) {
    rv_axes from = rv_axes_from(call->cx, call->args[1]), to = rv_axes_from(call->cx, call->args[2]);
    if (!rv_failed(call->cx) && from.count != to.count)
        return rv_fail(call->cx, RV_ERROR_SHAPE, "got %d source axes, but %d destinations", from.count, to.count);
    return rv_move_axis(call->cx, call->args[0], from.axes, to.axes, from.count);
}

static rv_array *diagonal(rv_match *call) {
    return rv_diagonal(call->cx, call->args[0], rv_arg_int(call, 1), rv_arg_axis(call, 2), rv_arg_axis(call, 3));
}

static rv_array *broadcast_to(rv_match *call) {
    return rv_broadcast_to(call->cx, call->args[0], rv_shape_from(call->cx, call->args[1]));
}

static rv_array *tile(rv_match *call) {
    return rv_tile(call->cx, call->args[0], rv_shape_from(call->cx, call->args[1]));
}

static rv_array *reverse_axis(rv_match *call) {
    rv_axes chosen = rv_axes_from(call->cx, rv_rest_list(call));
    return rv_reverse_axis(call->cx, call->args[0], chosen.axes, chosen.count);
}

static rv_array *reverse_deep(rv_match *call) {
    return rv_reverse_deep(call->cx, call->args[0], rv_arg_depth(call, 1));
}

static rv_array *rotate_axis(rv_match *call) {
    return rv_rotate_axis(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2));
}

static rv_array *shift_axis(rv_match *call) {
    return rv_shift_axis(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), call->args[3]);
}

static rv_array *concat_axis(rv_match *call) {
    return rv_concat_axis(call->cx, rv_arg_real(call, 0), call->rest, call->rest_count);
}

static rv_array *concat(rv_match *call) {
    return (call->may_change ? rv_concat_in_place : rv_concat)(call->cx, call->rest, call->rest_count,
                                                               rv_arg_axis(call, 1));
}

static rv_array *stack(rv_match *call) {
    return rv_stack(call->cx, call->rest, call->rest_count, rv_arg_axis(call, 1));
}

static rv_array *take(rv_match *call) { return rv_take(call->cx, call->args[0], call->args[1], call->args[2]); }

static rv_array *pad(rv_match *call) {
    rv_pad_mode mode = rv_arg_choice(call, 3, (const char *[]){"constant", "edge", "reflect", NULL});
    return rv_pad(call->cx, call->args[0], call->args[1], call->args[2], mode);
}

#define DESCRIBE "Describing"
#define GROUP "Rearranging"

static const rv_row rows[] = {
    {{"shape", DESCRIBE, "x", "The length of each axis.", "shape([[1, 2, 3], [4, 5, 6]])", "[2, 3]"},
     .of_one = rv_shape},
    {{"size", DESCRIBE, "x", "The number of elements.", "size([[1, 2, 3], [4, 5, 6]])", "6"}, .of_one = rv_size},
    {{"dtype", DESCRIBE, "x", "The name of the element type, or \"any\" for a value that is not numeric.",
      "dtype([1, 2.5])", "\"f64\""},
     .adapter = dtype},
    {{"keys", DESCRIBE, "record", "The names of a record's fields, in order.", "keys({b: 1, a: 2})", "[\"b\", \"a\"]"},
     .adapter = keys},
    {{"rank", DESCRIBE, "a", "The shape, or null if a is ragged anywhere.", "[rank([[1, 2]]), rank([1, [2]])]",
      "[[1, 2], null]"},
     .of_one = rv_rank},
    {{"isEmpty", DESCRIBE, "a", "Whether there is no atom at any depth.", "isEmpty([[], [[]]])", "true"},
     .of_one = rv_is_empty},
    {{"first", DESCRIBE, "a", "The first atom. It is an error if there is none.", "first([[], [8, 9]])", "8"},
     .of_one = rv_first},
    {{"equalsDeep", DESCRIBE, "...values",
      "Whether all have the same structure and equal atoms, whatever their dtypes.", "equalsDeep([1, [2]], [1.0, [2]])",
      "true"},
     .adapter = equals_deep},

    {{"view", GROUP, "x, shape",
      "The same elements in a shape of the same size, where one length may be -1. Also written x.reshape(shape).",
      "view([1, 2, 3, 4], [2, -1])", "[[1, 2], [3, 4]]"},
     .adapter = view},
    {{"reshape", GROUP, "shape, a", "The atoms of a, cut short or repeated to fill the shape. NumPy's reshape is view.",
      "reshape([2, 2], [1, 2, 3])", "[[1, 2], [3, 1]]"},
     .adapter = reshape,
     .method = RV_RECEIVER_VIEWED},
    {{"squeeze", GROUP, "x, axis=null", "x without its axes of length 1, or without the one given.",
      "squeeze([[[1], [2]]])", "[1, 2]"},
     .along_axis = rv_squeeze},
    {{"vectorize", GROUP, "a, depth=null", "One list of the items at depth; by default of the atoms.",
      "vectorize([[1, [2]], 3])", "[1, 2, 3]"},
     .adapter = vectorize},
    {{"windows", GROUP, "x, size, step=1, axis=-1",
      "Sliding windows on a new last axis, with no copy. A shorter axis has none.", "windows([1, 2, 3], 2)",
      "[[1, 2], [2, 3]]"},
     .adapter = windows},
    {{"T", GROUP, "a", "All axes reversed.", "T([[1, 2], [3, 4]])", "[[1, 3], [2, 4]]"}, .of_one = rv_t},
    {{"transpose", GROUP, "a, ...axes",
      "For a permutation, result axis i is source axis axes[i]. With repeats, source axis i goes to result axis "
      "axes[i], and axes that meet give their diagonal.",
      "transpose([[1, 2], [3, 4]], 0, 0)", "[1, 4]"},
     .adapter = transpose},
    {{"moveAxis", GROUP, "x, source, destination",
      "x with an axis, or a list of them, in new places. The others keep their order.",
      "shape(moveAxis(zeros([4, 5, 3]), -1, 0))", "[3, 4, 5]"},
     .adapter = move_axis},
    {{"diagonal", GROUP, "x, offset=0, axis1=-2, axis2=-1",
      "The diagonal of each matrix, as the last axis. A positive offset is above the main one.",
      "diagonal([[1, 2], [3, 4]])", "[1, 4]"},
     .adapter = diagonal},
    {{"broadcastTo", GROUP, "x, shape", "x repeated to a shape as broadcasting does, with no copy.",
      "broadcastTo([1, 2], [2, 2])", "[[1, 2], [1, 2]]"},
     .adapter = broadcast_to},
    {{"tile", GROUP, "x, reps", "x repeated whole, that many times along each of the last axes.",
      "tile([1, 2], [2, 2])", "[[1, 2, 1, 2], [1, 2, 1, 2]]"},
     .adapter = tile},
    {{"reverseAxis", GROUP, "a, ...axes", "Reversed along those axes.", "reverseAxis([[1, 2], [3, 4]], 1)",
      "[[2, 1], [4, 3]]"},
     .adapter = reverse_axis},
    {{"reverseDeep", GROUP, "a, depth=null",
      "Reverses each list at depth, where 0 is a itself; by default each innermost list.", "reverseDeep([[1, 2], [3]])",
      "[[2, 1], [3]]"},
     .adapter = reverse_deep},
    {{"rotateAxis", GROUP, "a, by, axis=0",
      "Rotated to the left, by one integer or by an array shaped like a without that axis.",
      "rotateAxis([1, 2, 3, 4], 1)", "[2, 3, 4, 1]"},
     .adapter = rotate_axis},
    {{"shiftAxis", GROUP, "a, by, axis=0, pad=null", "As rotateAxis, with pad in place of wrapping round.",
      "shiftAxis([1, 2, 3, 4], -1)", "[0, 1, 2, 3]"},
     .adapter = shift_axis},
    {{"concat", GROUP, "...xs, axis=0",
      "Joins two or more arrays along an axis. An atom counts as one item of a vector. Tables give a table, "
      "with their columns matched by name.",
      "concat([1, 2], 3, [4])", "[1, 2, 3, 4]"},
     .adapter = concat},
    {{"stack", GROUP, "...xs, axis=0", "Joins two or more arrays of one shape along a new axis.",
      "stack([1, 2], [3, 4], axis=1)", "[[1, 3], [2, 4]]"},
     .adapter = stack},
    {{"concatAxis", GROUP, "axis, ...arrays",
      "Joins along a whole axis, ragged if need be. A fraction stacks on a new axis at ceil(axis), and any negative "
      "axis stacks in front.",
      "concatAxis(0, [[1, 2]], [[3]])", "[[1, 2], [3]]"},
     .adapter = concat_axis,
     .method = RV_RECEIVER_IN_REST},
    {{"sliceDeep", GROUP, "a, starts", "Per axis, a start or a [start, end], clamped like JavaScript's slice.",
      "sliceDeep([[1, 2, 3], [4, 5, 6]], [1, [0, -1]])", "[[4, 5]]"},
     .of_two = rv_slice_deep},
    {{"take", GROUP, "a, counts, pad=null",
      "Per axis, keeps that many from the front, or from the back if negative. Taking too many pads.",
      "take([1, 2], [-3])", "[0, 1, 2]"},
     .adapter = take},
    {{"drop", GROUP, "a, counts", "Per axis, removes that many from the front, or from the back if negative.",
      "drop([1, 2, 3], [-1])", "[1, 2]"},
     .of_two = rv_drop},
    {{"pad", GROUP, "x, widths, value=0, mode=\"constant\"",
      "x with a [before, after] added on each axis. The mode is \"constant\", \"edge\" or \"reflect\". value may be a "
      "vector along the last axis, such as a colour.",
      "pad([1, 2], [[1, 2]], mode='edge')", "[1, 1, 2, 2, 2]"},
     .adapter = pad},
    {{"split", GROUP, "text, sep",
      "The pieces of a string between separators. An empty separator gives its characters.", "split('a,b', ',')",
      "[\"a\", \"b\"]"},
     .of_two = rv_split},
    {{"join", GROUP, "list, sep", "One string from a list of them, with the separator between.",
      "join(['a', 'b'], '-')", "\"a-b\""},
     .of_two = rv_join},
};

const rv_row_group rv_arrange_rows = {rows, RV_COUNT(rows)};
