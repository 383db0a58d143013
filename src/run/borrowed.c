#include "run/borrowed.h"

#include "array/packed.h"
#include "run/compute.h"

static void finish(rv_ctx *cx, rv_array *value) {
    if (!value->pending || !value->borrowed) return;
    if (rv_is_node(value) || rv_is_packed(value)) rv_compute_unless_faulty(cx, value);
    for (int64_t i = 0; value->kind == RV_RECORD && i < value->size; i++) finish(cx, value->cells[i]);
}

bool rv_finish_borrowing(rv_ctx *cx, rv_array *const *spared, int count) {
    for (const rv_running *run = cx->running; run; run = run->outer) {
        for (int slot = 0; slot < run->count; slot++) {
            rv_array *value = run->values[slot];
            for (int i = 0; value && i < count; i++)
                if (spared[i] == value) value = NULL;
            if (value) finish(cx, value);
        }
    }
    return !rv_failed(cx);
}
