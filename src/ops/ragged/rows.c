/* The table's functions for ragged data and groups. */
#include "ops/row.h"

static rv_array *scatter(rv_match *call) {
    return rv_scatter(call->cx, call->args[0], call->args[1], call->args[2], call->args[3]);
}

#define GROUP "Rows and groups"

static const rv_row rows[] = {
    {{"partition", GROUP, "values, lengths", "The values cut into marked rows of those lengths, with no copy.",
      "partition([3, 1, 2], [2, 0, 1])", "[[3, 1], [], [2]]"},
     .of_two = rv_partition},
    {{"ragged", GROUP, "x", "A list of lists, marked as rows even if their lengths are equal.",
      "r = ragged([[1, -2], [3, 4]]); r[r > 0]", "[[1], [3, 4]]"},
     .of_one = rv_ragged},
    {{"lengths", GROUP, "r", "The length of each row.", "lengths([[3, 1], [], [2]])", "[2, 0, 1]"},
     .of_one = rv_lengths},
    {{"scatter", GROUP, "base, indices, values, f=null",
      "base with f(old, value) put at each index of axis 0, in order. Without f the last value stays.",
      "scatter([0, 0, 0], [2, 0, 2], [5, 6, 7], add)", "[6, 0, 12]"},
     .adapter = scatter},
    {{"groups", GROUP, "keys",
      "The record {keys, inverse, counts} of numbers, strings or a record of columns. The keys are sorted.",
      "groups([7, 3, 7])", "{\"keys\": [3, 7], \"inverse\": [1, 0, 1], \"counts\": [1, 2]}"},
     .of_one = rv_groups},
    {{"groupBy", GROUP, "values, keys", "The record {keys, values}, with a marked row of values for each sorted key.",
      "groupBy([1, 2, 4], [7, 3, 7])", "{\"keys\": [3, 7], \"values\": [[2], [1, 4]]}"},
     .of_two = rv_group_by},
};

const rv_row_group rv_ragged_rows = {rows, RV_COUNT(rows)};
