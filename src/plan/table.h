/* A table of records in which equal ones share a number. Its room is fixed, so that adding never fails: a table that is
 * full says so, and whoever is filling it starts again with more room. */
#pragma once

#include "array/value.h"

typedef struct rv_table {
    char *records;
    int *slots; /* a hash table of record numbers, plus one */
    int record_bytes, key_bytes;
    int count, capacity; /* a power of two */
    bool *is_full;
} rv_table;

/* A record's key is its first `key_bytes`, a multiple of 4 with no padding in it. The frame owns the memory. */
bool rv_table_open(rv_ctx *cx, rv_table *table, int capacity, int record_bytes, int key_bytes, bool *is_full);
void rv_table_empty(rv_table *table);
/* The number of the record with this key, which is added if it is new. */
int rv_table_find(rv_table *table, const void *record);

static inline void *rv_table_at(const rv_table *table, int number) {
    return table->records + (size_t)number * (size_t)table->record_bytes;
}

uint64_t rv_hash_words(const void *words, int64_t bytes);
