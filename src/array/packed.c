#include "array/packed.h"

#include "array/scope.h"
#include "base/os.h"

enum { NO_CELLS, TAKING_CELLS, HAS_CELLS };

/* Threads that come together each make the rows, and the first to finish gives the list its own. */
static void give_cells(rv_ctx *cx, rv_array *list) {
    rv_packing *packing = rv_packing_of(list);
    if (atomic_load(&packing->stage) == HAS_CELLS) return;
    rv_array *rows = rv_new_list(cx, list->size);
    for (int64_t i = 0; rows && i < list->size && (i % 1024 ? !rv_failed(cx) : rv_proceed(cx)); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_put(cx, rows, i, packing->row(cx, list, i));
        rv_leave(cx, frame, NULL);
    }
    if (!rows || rv_failed(cx)) return;
    int stage = NO_CELLS;
    if (atomic_compare_exchange_strong(&packing->stage, &stage, TAKING_CELLS)) {
        list->data = (char *)rv_reference(rows);
        list->cells = rows->cells;
        list->cell_count = rows->size;
        atomic_store(&packing->stage, HAS_CELLS);
    }
    while (atomic_load(&packing->stage) != HAS_CELLS) rv_os_yield();
}

rv_array *rv_new_packed(rv_ctx *cx, const rv_packing *packing, bool marked) {
    rv_array *values = packing->values;
    if (values->nesting >= RV_MAX_NESTING)
        return rv_fail(cx, RV_ERROR_LIMIT, "nesting is past the limit of %d", RV_MAX_NESTING);
    rv_array *list = rv_new_value(cx, RV_LIST, 1, 0, sizeof(rv_packing));
    if (!list) return NULL;
    rv_packing *own = rv_packing_of(list);
    own->offsets = rv_reference(packing->offsets);
    own->values = rv_reference(values);
    own->width = packing->width;
    own->row = packing->row;
    own->give_cells = give_cells;
    atomic_init(&own->stage, NO_CELLS);
    list->size = list->shape[0] = packing->offsets->size - 1;
    list->strides[0] = sizeof(rv_array *);
    list->packed = list->holds_arrays = true;
    list->is_slice = true; /* of the list that will hold its cells */
    list->data = NULL;
    list->cells = NULL;
    list->marked = marked;
    list->nesting = values->nesting + 1;
    list->below = (uint32_t)rv_lesser(rv_nested_items(values), UINT32_MAX);
    list->holds_complex = values->holds_complex;
    list->pending = values->pending;
    if (list->pending) list->user = cx;
    list->borrowed = values->borrowed;
    return list;
}
