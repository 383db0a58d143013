/* The table's functions that sort and search. */
#include "ops/row.h"

static rv_array *sort_index(rv_match *call) { return rv_sort_index(call->cx, call->args[0], call->args[1]); }

static rv_array *top_k(rv_match *call) {
    return rv_top_k(call->cx, call->args[0], rv_arg_int(call, 1), rv_arg_axis(call, 2));
}

static rv_array *quantile(rv_match *call) {
    return rv_quantile(call->cx, call->args[0], call->args[1], rv_arg_axis(call, 2), rv_arg_flag(call, 3));
}

static rv_array *find_array(rv_match *call) {
    return rv_find_array(call->cx, call->args[0], call->args[1], call->args[2]);
}

static rv_array *search_sorted(rv_match *call) {
    rv_side side = rv_arg_choice(call, 2, (const char *[]){"left", "right", NULL});
    return rv_search_sorted(call->cx, call->args[0], call->args[1], side, rv_arg_flag(call, 3));
}

static rv_array *interp(rv_match *call) {
    return rv_interp(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_flag(call, 3));
}

#define GROUP "Sorting and searching"

static const rv_row rows[] = {
    {{"sort", GROUP, "x, axis=-1", "Sorted along an axis, with NaN last.", "sort([3, 1, 2])", "[1, 2, 3]"},
     .along_axis = rv_sort},
    {{"argsort", GROUP, "x, axis=-1", "The indices that sort along an axis, stably.", "argsort([[3, 1], [1, 2]])",
      "[[1, 0], [0, 1]]"},
     .along_axis = rv_argsort},
    {{"sortIndex", GROUP, "v, cmp=null",
      "The indices that sort the items, stably. cmp(x, y) is negative, zero or positive.", "sortIndex(['pear', 'fig'])",
      "[1, 0]"},
     .adapter = sort_index},
    {{"sortIndexDesc", GROUP, "v", "The indices that sort the items from greatest to least, stably.",
      "sortIndexDesc([1, 7, 4])", "[1, 2, 0]"},
     .of_one = rv_sort_index_desc},
    {{"topK", GROUP, "x, k, axis=-1", "The record {values, indices} of the k largest, largest first, ties by index.",
      "topK([5, 9, 1], 2)", "{\"values\": [9, 5], \"indices\": [1, 0]}"},
     .adapter = top_k},
    {{"unique", GROUP, "x, axis=null",
      "The distinct elements, sorted; or the distinct slices of numbers along the named axis, such as rows.",
      "unique([4, 1, 4])", "[1, 4]"},
     .along_axis = rv_unique_along,
     .positional = 1},
    {{"bincount", GROUP, "x", "How often each integer from 0 to the greatest occurs.", "bincount([0, 2, 2])",
      "[1, 0, 2]"},
     .of_one = rv_bincount},
    {{"quantile", GROUP, "x, q, axis=null, skipnan=false",
      "The q-th quantiles, for q from 0 to 1, interpolated linearly.", "quantile([1, 2, 4, 9], 0.5)", "3.0"},
     .adapter = quantile},
    {{"indexOfArray", GROUP, "v, a", "For each atom of a, its first index in the vector v, or -1.",
      "indexOfArray([7, 8, 7], [7, 9])", "[0, -1]"},
     .of_two = rv_index_of_array},
    {{"lastIndexOfArray", GROUP, "v, a", "For each atom of a, its last index in the vector v, or -1.",
      "lastIndexOfArray([7, 8, 7], [7, 9])", "[2, -1]"},
     .of_two = rv_last_index_of_array},
    {{"member", GROUP, "a, b", "For each atom of a, whether it is anywhere in b.", "member([1, 2, 3], [3, 1])",
      "[true, false, true]"},
     .of_two = rv_member},
    {{"findArray", GROUP, "a, pattern, f=null",
      "True where the pattern starts, in any number of dimensions. f replaces equality.",
      "findArray([1, 2, 1], [2, 1])", "[false, true, false]"},
     .adapter = find_array},
    {{"searchSorted", GROUP, "v, x, side=\"left\", check=true",
      "Where each x would go in the sorted v, to the \"left\" or \"right\" of its equals. An unsorted v is an error.",
      "searchSorted([1, 3, 5], [3, 4])", "[1, 2]"},
     .adapter = search_sorted},
    {{"interp", GROUP, "x, xp, fp, check=true",
      "Linear interpolation at x between the points (xp, fp). An unsorted xp is an error.",
      "interp([1, 9], [0, 4], [0, 8])", "[2.0, 8.0]"},
     .adapter = interp},
};

const rv_row_group rv_search_rows = {rows, RV_COUNT(rows)};
