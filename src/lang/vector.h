/* A list that grows, in scratch memory: it lives until the frame in which it last grew is left. */
#pragma once

#include "array/value.h"

#include <string.h>

/* Its zero value is empty. */
typedef struct rv_vector {
    void *items;
    int count, capacity;
} rv_vector;

/* Adds a copy of `item`, and returns where it is until the next addition. NULL after any error. */
static inline void *rv_append(rv_ctx *cx, rv_vector *vector, const void *item, size_t item_bytes) {
    if (rv_failed(cx)) return NULL;
    if (vector->count == vector->capacity) {
        if (vector->capacity > INT32_MAX / 2) return rv_fail(cx, RV_ERROR_LIMIT, "the program is too large");
        int capacity = vector->capacity ? 2 * vector->capacity : 32;
        void *items = rv_scratch(cx, capacity, (int64_t)item_bytes);
        if (!items) return NULL;
        if (vector->count) memcpy(items, vector->items, (size_t)vector->count * item_bytes);
        *vector = (rv_vector){items, vector->count, capacity};
    }
    return memcpy((char *)vector->items + (size_t)vector->count++ * item_bytes, item, item_bytes);
}
