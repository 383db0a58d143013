/* What the functions that call a function for each item share. */
#pragma once

#include "array/function.h"
#include "coerce/list.h"

/* The shape of `back` inside that of `front`, or an error if that passes the limit on rank. */
bool rv_join_shapes(rv_ctx *cx, rv_dims *shape, const int64_t *front, int front_rank, const int64_t *back,
                    int back_rank);

/* One call of f that stands for a call on each item. The arguments are numeric atoms, or start with axes that broadcast
 * to `lead`. The result starts with `lead` itself, and may be a node. NULL with no error if f needs single items. */
rv_array *rv_apply_whole(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, const rv_dims *lead);

/* rv_outer, with a depth for each side. */
rv_array *rv_outer_at(rv_ctx *cx, rv_array *a, int a_depth, rv_array *b, int b_depth, rv_fn *f);

/* rv_tabulate over the row-major positions of `shape`, with the results nested in that shape. */
rv_array *rv_tabulate_shape(rv_ctx *cx, const rv_dims *shape, rv_item_maker *item, void *state);
