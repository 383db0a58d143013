#include "plan/table.h"

#include <string.h>

bool rv_table_open(rv_ctx *cx, rv_table *table, int capacity, int record_bytes, int key_bytes, bool *is_full) {
    *table = (rv_table){rv_scratch(cx, capacity, record_bytes),
                        rv_scratch(cx, 2 * (int64_t)capacity, sizeof(int)),
                        record_bytes,
                        key_bytes,
                        .capacity = capacity,
                        .is_full = is_full};
    if (rv_failed(cx)) return false;
    rv_table_empty(table);
    return true;
}

void rv_table_empty(rv_table *table) {
    table->count = 0;
    memset(table->slots, 0, 2 * (size_t)table->capacity * sizeof(int));
}

uint64_t rv_hash_words(const void *words, int64_t bytes) {
    uint64_t hash = 0;
    for (int64_t at = 0; at < bytes; at += 4) {
        uint32_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = (hash << 7 | hash >> 57) + word;
    }
    hash *= 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

int rv_table_find(rv_table *table, const void *record) {
    uint64_t last = 2 * (uint64_t)table->capacity - 1, slot = rv_hash_words(record, table->key_bytes) & last;
    for (; table->slots[slot]; slot = (slot + 1) & last)
        if (memcmp(rv_table_at(table, table->slots[slot] - 1), record, (size_t)table->key_bytes) == 0)
            return table->slots[slot] - 1;
    if (table->count == table->capacity) {
        *table->is_full = true;
        return 0;
    }
    memcpy(rv_table_at(table, table->count), record, (size_t)table->record_bytes);
    table->slots[slot] = ++table->count;
    return table->count - 1;
}
