/* Kernels that search: among keys (see sort.h) by table or by bisection, and for patterns of elements. */
#pragma once

#include "kernels/dispatch.h"

enum { RV_BUCKET_KEYS = 8 };

typedef enum rv_table_kind {
    RV_TABLE_LIST,   /* a few keys, each compared with every query */
    RV_TABLE_DIRECT, /* an answer for each key from `low` on, then one for all the others */
    RV_TABLE_HASHED  /* buckets of keys, which overflow into the next */
} rv_table_kind;

/* A set of keys. The caller chooses its kind and size, and gives it memory. */
typedef struct rv_key_table {
    rv_table_kind kind;
    bool has_positions; /* it answers with an i64 position or -1, and not with a bool */
    int64_t slots;      /* hashed: a power of two, two buckets or more, with some to spare */
    int64_t low;        /* direct */
    uint64_t seed;      /* hashed */
    void *keys;         /* list and hashed: one per slot and one more */
    void *answers;      /* one per slot and one more; list and hashed tables need none for bools */
} rv_key_table;

typedef struct rv_lookup_kernels {
    /* Fills a table from one key or more. Of equal keys the first counts, or the `last`. */
    void (*build)(const rv_key_table *table, const void *keys, int64_t count, bool last);
    void (*look_up)(void *answers, const rv_key_table *table, const void *queries, int64_t count);
    /* How many of the sorted keys are below each query, or not above it where `inclusive`. */
    void (*bisect)(int64_t *out, const void *keys, int64_t length, const void *queries, const uint8_t *inclusive,
                   int64_t count);
} rv_lookup_kernels;

/* One element or more, and how many elements each lies past the start of a match. */
typedef struct rv_pattern {
    const void *elements;
    const int64_t *offsets;
    int64_t count;
} rv_pattern;

typedef struct rv_match_kernels {
    /* Whether the pattern's bits are at each of the first `count` places of the text. */
    void (*match)(uint8_t *out, const void *text, int64_t count, rv_pattern pattern);
    /* For `length` adjacent elements, of which `marks` shows where a prefix matches: clears the marks where the whole
     * does not, in linear time. `borders` has room for length + 1. */
    void (*confirm)(uint8_t *marks, const void *text, int64_t count, const void *elements, int64_t length,
                    int64_t *borders);
} rv_match_kernels;

typedef struct rv_search_kernels {
    rv_lookup_kernels narrow, wide; /* for i32 and i64 keys */
    rv_match_kernels by_width[4];   /* by rv_width_index */
} rv_search_kernels;
RV_DECLARE_KERNELS(search)
