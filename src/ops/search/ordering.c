/* Ordering values one pair at a time: the general path of every sort. */
#include "ops/search/ordering.h"

#include "array/describe.h"
#include "array/scope.h"

#include <math.h>

static int64_t item_count(const rv_array *value) { return rv_is_atom(value) ? 1 : value->shape[0]; }

static rv_number number_at(const rv_array *x, int64_t index) {
    return rv_load_number(x->data + (index ? index * x->strides[0] : 0), x->dtype);
}

static int order_items(rv_ctx *cx, rv_array *a, rv_array *b, int64_t index, bool descending) {
    if (rv_is_dense(a) && rv_is_dense(b) && a->rank <= 1 && b->rank <= 1)
        return rv_order_numbers(number_at(a, index), number_at(b, index), descending);
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *item_a = rv_is_atom(a) ? a : rv_item(cx, a, index), *item_b = rv_is_atom(b) ? b : rv_item(cx, b, index);
    int order = rv_proceed(cx) ? rv_order_values(cx, item_a, item_b, descending) : 0;
    rv_leave(cx, frame, NULL);
    return order;
}

int rv_order_values(rv_ctx *cx, rv_array *a, rv_array *b, bool descending) {
    int direction = descending ? -1 : 1;
    if (a->kind == RV_STRING && b->kind == RV_STRING) return direction * rv_compare_strings(a, b);
    if (rv_is_atom(a) && rv_is_atom(b) && !(rv_is_dense(a) && rv_is_dense(b))) {
        rv_fail(cx, RV_ERROR_TYPE, "cannot order %s and %s", rv_describe(a).text, rv_describe(b).text);
        return 0;
    }
    int64_t count_a = item_count(a), count_b = item_count(b), shared = rv_lesser(count_a, count_b);
    /* Empty arrays can have a vast number of items, all alike. */
    if (!rv_is_atom(a) && !rv_is_atom(b) && a->size == 0 && b->size == 0) shared = rv_lesser(shared, 1);
    for (int64_t i = 0; i < shared; i++) {
        int order = order_items(cx, a, b, i, descending);
        if (order || rv_failed(cx)) return order;
    }
    if (count_a != count_b) return count_a < count_b ? -direction : direction;
    return direction * (rv_is_atom(b) - rv_is_atom(a));
}
