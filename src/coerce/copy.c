#include "coerce/copy.h"

#include "array/packed.h"
#include "array/scope.h"
#include "run/engine.h"

#include <string.h>

rv_array *rv_copy(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    rv_array *copy = rv_present(cx, x) ? rv_new(cx, dtype, x->rank, x->shape) : NULL;
    return copy && cx->engine->fill(cx, copy, x) ? copy : NULL;
}

static rv_array *with_unborrowed_items(rv_ctx *cx, rv_array *list) {
    rv_array *copy = NULL;
    for (int64_t i = 0; i < list->size && rv_proceed(cx); i++) {
        rv_array *item = rv_unborrowed(cx, list->cells[i]);
        if (!copy && item != list->cells[i]) {
            copy = rv_new_list(cx, list->size);
            for (int64_t k = 0; k < i; k++) rv_put(cx, copy, k, list->cells[k]);
        }
        rv_put(cx, copy, i, item);
    }
    if (copy) copy->marked = list->marked;
    return rv_failed(cx) ? NULL : copy ? copy : list;
}

static rv_array *with_unborrowed_values(rv_ctx *cx, rv_array *list) {
    const rv_packing *old = rv_packing_of(list);
    rv_packing packing = {old->offsets, rv_unborrowed(cx, old->values), old->width, .row = old->row};
    return packing.values ? rv_new_packed(cx, &packing, list->marked) : NULL;
}

rv_array *rv_unborrowed(rv_ctx *cx, rv_array *value) {
    if (!value || !value->borrowed) return value;
    if (rv_is_packed(value)) return with_unborrowed_values(cx, value);
    if (value->kind == RV_LIST) return with_unborrowed_items(cx, value);
    if (!rv_is_dense(value)) return value;
    rv_array *copy = rv_copy(cx, value, value->dtype);
    if (copy) copy->weak = value->weak;
    return copy;
}

rv_array *rv_scalar(rv_ctx *cx, rv_dtype dtype, const void *element) {
    rv_array *x = rv_new(cx, dtype, 0, NULL);
    if (x) memcpy(x->data, element, (size_t)rv_width(dtype));
    return x;
}
