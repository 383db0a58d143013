/* Updates for a caller that is about to drop `x`, such as an assignment to a variable.
 *
 * Each takes the arguments of its public function and returns the same result. If rv_is_exclusive(x), and the result
 * has the dtype and shape of x, then x itself is overwritten and returned, so the cost is that of the selection alone.
 * A failure leaves x whole, and `value` may be a view of x. */
#pragma once

#include <ravel/select.h>

rv_array *rv_index_update_in_place(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count, rv_array *value);
rv_array *rv_set_in_place(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth);
