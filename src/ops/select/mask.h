/* Masks packed to bits, and the passes over memory that they steer. */
#pragma once

#include "array/value.h"

typedef struct rv_bits {
    rv_array *source;
    int64_t length, trues;
    uint64_t *words;
    int64_t *before; /* the trues before each RV_BLOCK elements, and then all of them */
} rv_bits;

/* The non-zero elements of a numeric array, in row-major order. It lives until the frame is left. */
const rv_bits *rv_pack_mask(rv_ctx *cx, rv_array *mask);
/* Where they are, as an i64 vector. */
rv_array *rv_true_positions(rv_ctx *cx, const rv_bits *mask);

/* Whether visiting the trues is quicker than shuffling every cell. */
static inline bool rv_is_sparse(int64_t trues, int64_t length) { return trues < length / 16; }

/* Rows of adjacent cells, with a bit of the mask for each cell of a row. Steps and sizes are in bytes. */
typedef struct rv_masked {
    char *data;
    int64_t rows, row_step, cell;
    const rv_bits *mask;
} rv_masked;

static inline bool rv_rows_adjoin(const rv_masked *masked) {
    return masked->row_step == masked->mask->length * masked->cell;
}

/* Copies the masked cells to `out`. */
bool rv_compress(rv_ctx *cx, void *out, const rv_masked *from);
/* Writes a cell of `values` over each masked cell, or with `repeated` the first over all. The other cells are copied
 * from `source`, which is laid out like `to`, unless it is to->data. */
bool rv_expand(rv_ctx *cx, const rv_masked *to, const char *source, const char *values, bool repeated);
