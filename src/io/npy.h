/* The parts of the .npy format that .npz archives share. */
#pragma once

#include "array/dtype.h"
#include "io/formats.h"

typedef struct rv_npy_header {
    char kind; /* NumPy's letter: b, i, u, f or c, or U or S for strings */
    rv_dtype dtype;
    int64_t item_bytes;
    bool swapped, fortran_order;
    rv_dims shape;
    size_t data_offset;
} rv_npy_header;

/* Reads the header of a file of `total` bytes, of which `input` may be only the start, and checks that the sizes agree.
 */
bool rv_read_npy_header(const rv_input *input, uint64_t total, rv_npy_header *header);

/* NumPy's letter for a dtype, or NUL if it has none. */
static inline char rv_npy_kind(rv_dtype dtype) {
    static const char letters[] = {[RV_TRUTH] = 'b',    [RV_SIGNED] = 'i',  [RV_UNSIGNED] = 'u',
                                   [RV_FLOATING] = 'f', [RV_COMPLEX] = 'c', [RV_NO_NUMBER] = 0};
    return letters[dtype == RV_BF16 ? RV_NO_NUMBER : rv_encoding_of(dtype)];
}

/* A whole file, in two parts. */
typedef struct rv_npy_parts {
    const char *header, *data;
    size_t header_bytes, data_bytes;
} rv_npy_parts;
bool rv_encode_npy(rv_ctx *cx, rv_array *value, rv_npy_parts *parts);

enum { RV_NPY_NATIVE = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>' };
