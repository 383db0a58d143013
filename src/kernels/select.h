/* Kernels that select, replace and repeat elements. A packed mask has element i in bit i % 64 of word i / 64, and zeros
 * past its end. */
#pragma once

#include "kernels/move.h"

/* A run of i32 or i64. */
typedef struct rv_integer_run {
    const void *data;
    rv_dtype dtype;
    int64_t count;
} rv_integer_run;

/* The offsets positions[i] * step, or i * step if the positions have no data. */
typedef struct rv_offsets {
    rv_integer_run positions;
    int64_t step;
    uint64_t greatest; /* of the positions that are allowed, as unsigned numbers */
} rv_offsets;

/* Offsets from positions that need no check. */
static inline rv_offsets rv_known_offsets(const int64_t *positions, int64_t count, int64_t step) {
    return (rv_offsets){{positions, RV_I64, count}, step, UINT64_MAX};
}

/* Cells of `bytes` each and any alignment, at `base` plus a row's offset plus a column's, in row-major order. */
typedef struct rv_places {
    char *base;
    rv_offsets rows, columns;
    int64_t bytes;
} rv_places;

/* The elements that replace the masked ones: one for each, or with `repeated` the first for all. */
typedef struct rv_updates {
    const void *data;
    int64_t count; /* how many may be read, which can be more than are needed */
    bool repeated;
} rv_updates;

typedef struct rv_tally {
    uint64_t sum;        /* modulo 2^64 */
    int64_t least, most; /* of the counts and 0 */
} rv_tally;

/* The dtype of the runs in which to read integers of `dtype`. */
static inline rv_dtype rv_run_type(rv_dtype dtype) { return rv_is_narrow(dtype) || dtype == RV_I32 ? RV_I32 : RV_I64; }

/* The rv_width_index that moves a cell of this many bytes as one element, or -1. */
static inline int rv_cell_width_index(int64_t bytes) {
    return bytes <= 8 && (bytes & (bytes - 1)) == 0 ? __builtin_ctzll(bytes) : -1;
}

/* Whether a result of this many cells is to be written around the cache. */
static inline bool rv_streams(int64_t cells, int64_t bytes) {
    return (bytes == 4 || bytes == 8) && cells * bytes >= RV_STREAM_BYTES;
}

/* These serve every instruction set. They stop, and return false, at a position that is not allowed. */
bool rv_gather_places(void *out, const rv_places *from);
/* The last duplicate wins. `step` is the bytes between values. */
bool rv_scatter_places(const rv_places *to, const void *values, int64_t step);

typedef struct rv_select_kernels {
    /* Counts negative indices from the end. Returns false if any is out of range; those become 0. */
    bool (*resolve)(int64_t *positions, rv_integer_run indices, int64_t length);
    /* rv_gather_places around the cache, for one row of listed columns of 4 or 8 bytes that fill whole aligned cache
     * lines of `out`. The caller ends with a fence. */
    bool (*gather_streamed)(void *out, const rv_places *from);

    /* Packs bools, and returns how many are true. */
    int64_t (*pack)(uint64_t *bits, const uint8_t *mask, int64_t count);
    /* Writes first + i for each of the `trues` set bits i. */
    void (*locate)(int64_t *positions, int64_t trues, const uint64_t *bits, int64_t first);
    rv_tally (*tally)(rv_integer_run counts);

    /* The rest go by rv_width_index, and take any alignment. `room` is how many elements of `out` may be written: at
     * least the result's, and those past the result are left unspecified. */

    /* Keeps the elements whose bits are set. */
    void (*compress[4])(void *out, int64_t room, const void *in, const uint64_t *bits, int64_t count);
    /* Replaces them. `out` may be `in`. With `stream` it is 64-byte aligned, and the caller ends with a fence. */
    void (*expand[4])(void *out, const void *in, const uint64_t *bits, int64_t count, rv_updates updates, bool stream);
    /* Repeats each element by its count, which is from 0 to `most`. */
    void (*repeat[4])(void *out, int64_t room, const void *in, rv_integer_run counts, int64_t most);
} rv_select_kernels;
RV_DECLARE_KERNELS(select)
