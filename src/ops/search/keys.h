/* Numbers as keys (see kernels/sort.h), for the functions that sort and search. */
#pragma once

#include "array/value.h"
#include "kernels/search.h"
#include "kernels/sort.h"

/* The 32- or 64-bit dtype that a dtype's values pass through on their way to being keys. */
rv_dtype rv_key_type(rv_dtype dtype);
/* The kernels for the keys of a key type. */
const rv_key_kernels *rv_key_kernels_for(const rv_ctx *cx, rv_dtype key_type);
/* The same for the rows of an array from rv_rows_of. */
const rv_key_kernels *rv_row_kernels_for(const rv_ctx *cx, const rv_array *rows);
const rv_lookup_kernels *rv_lookup_kernels_for(const rv_ctx *cx, rv_dtype key_type);

static inline int64_t rv_key_at(const void *keys, rv_dtype key_type, int64_t index) {
    return rv_width(key_type) == 4 ? ((const int32_t *)keys)[index] : ((const int64_t *)keys)[index];
}

/* The keys of x once it is cast to `key_type`, in row-major order. They live until the frame is left. */
const void *rv_keys_of(rv_ctx *cx, rv_array *x, rv_dtype key_type, bool descending);

/* rv_as_compared_with (coerce/convert.h), computed. Takes NULL. */
rv_array *rv_meeting(rv_ctx *cx, rv_array *x, const rv_array *other);

/* A numeric x with `axis` last, contiguous and in its key type. */
rv_array *rv_rows_of(rv_ctx *cx, rv_array *x, int axis);
/* The reverse: contiguous, in `dtype`, with the last axis back at `axis`. */
rv_array *rv_from_rows(rv_ctx *cx, rv_array *rows, int axis, rv_dtype dtype);

/* Short rows are encoded in batches of about this many keys. */
enum { RV_KEY_BATCH = 2048 };

typedef struct rv_row_work {
    /* Gets a row's keys, which it may change, and `spare_words` of scratch memory. */
    void (*task)(const void *job, int64_t row, void *keys, int64_t *spare);
    const void *job;
    int64_t spare_words;
    bool descending;
} rv_row_work;

/* Runs the task on each row from rv_rows_of, over threads. */
bool rv_each_row(rv_ctx *cx, const rv_array *rows, rv_row_work work);
