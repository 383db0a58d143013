/* The table's functions that select and update by mask, index and count. */
#include "array/describe.h"
#include "coerce/list.h"
#include "ops/row.h"
#include "ops/select/update.h"

static rv_array *boolean_mask(rv_match *call) {
    return rv_boolean_mask(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2));
}

static rv_array *boolean_mask_update(rv_match *call) {
    return rv_boolean_mask_update(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_axis(call, 3),
                                  rv_arg_flag(call, 4));
}

static rv_array *replicate_axis(rv_match *call) {
    return rv_replicate_axis(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), call->args[3]);
}

static rv_array *gather(rv_match *call) {
    return rv_gather(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2));
}

static rv_array *gather_along(rv_match *call) {
    if (rv_is_absent(call->args[2])) return rv_fail(call->cx, RV_ERROR_TYPE, "the argument axis is missing");
    return rv_gather_along(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2));
}

/* Both subarray and set: it assigns if there is a value. */
static rv_array *select_or_set(rv_match *call) {
    rv_ctx *cx = call->cx;
    rv_array *a = call->args[0], *list = call->args[1], *value = call->args[2];
    if (rv_is_atom(list) || list->shape[0] > RV_MAX_NESTING + RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_TYPE, "selectors must be a list with one for each leading axis, but is %s",
                       rv_describe(list).text);
    int count = (int)list->shape[0];
    rv_array **selectors = rv_scratch(cx, count, sizeof(rv_array *));
    for (int i = 0; selectors && i < count; i++) selectors[i] = rv_item_or_node(cx, list, i);
    if (value)
        return (call->may_change ? rv_set_in_place : rv_set)(cx, a, selectors, count, value, rv_arg_depth(call, 3));
    if (call->args[3]) return rv_fail(cx, RV_ERROR_TYPE, "a depth is given, but no value to assign");
    return rv_subarray(cx, a, selectors, count);
}

#define GROUP "Selecting and updating"

static const rv_row rows[] = {
    {{"booleanMask", GROUP, "tensor, mask, axis=0",
      "The cells where a bool mask is true. The mask covers the axes from axis on, which become one.",
      "booleanMask([[1, 2], [3, 4]], [false, true], axis=1)", "[[2], [4]]"},
     .adapter = boolean_mask},
    {{"booleanMaskUpdate", GROUP, "tensor, mask, updates, axis=0, broadcast=true",
      "The tensor with its masked cells replaced, in row-major order, like NumPy's t[mask] = updates on a copy.",
      "booleanMaskUpdate([1, 2, 3], [true, false, true], [8, 9])", "[8, 2, 9]"},
     .adapter = boolean_mask_update},
    {{"nonzero", GROUP, "x", "The indices of true elements: [n] for a vector, else [n, rank].", "nonzero([0, 5, 0, 2])",
      "[1, 3]"},
     .of_one = rv_nonzero},
    {{"replicateAxis", GROUP, "a, counts, axis=0, pad=null",
      "Repeats item i counts[i] times; one count serves all. A count of -k gives k pads.",
      "replicateAxis([7, 8, 9], [2, 0, 1])", "[7, 7, 9]"},
     .adapter = replicate_axis},
    {{"atArray", GROUP, "v, indices", "The item of v at each index. Bools count as 0 and 1.",
      "atArray(['no', 'yes'], [true, false])", "[\"yes\", \"no\"]"},
     .of_two = rv_at_array},
    {{"gather", GROUP, "x, indices, axis=0", "The slices of x at those indices along an axis, like NumPy's take.",
      "gather([[1, 2], [3, 4]], [1, 1], axis=1)", "[[2, 2], [4, 4]]"},
     .adapter = gather},
    {{"gatherAlong", GROUP, "x, indices, axis",
      "One element for each index, lane by lane along an axis, like NumPy's take_along_axis.",
      "gatherAlong([[1, 2], [3, 4]], [[0], [1]], 1)", "[[1], [4]]"},
     .adapter = gather_along},
    {{"subarray", GROUP, "a, selectors, value=null, depth=null",
      "One selector per leading axis, each on its own: null, an integer, a list of integers, a bool mask, or a "
      "function (item, index). With a value, it is set.",
      "subarray([[1, 2], [3, 4]], [null, 1])", "[2, 4]"},
     .adapter = select_or_set,
     .updates = true},
    {{"set", GROUP, "a, selectors, value, depth=null",
      "a with the selection of subarray assigned, in the common type. As a whole statement on a variable, it assigns "
      "that variable.",
      "set([[1, 2], [3, 4]], [null, 0], 9)", "[[9, 2], [9, 4]]"},
     .adapter = select_or_set,
     .updates = true},
};

const rv_row_group rv_select_rows = {rows, RV_COUNT(rows)};
