#include "run/tables.h"

#include "array/scope.h"

enum { MOST_TABLES = 32, MOST_BYTES = 32 << 20 };

typedef struct table_key {
    rv_table_maker *make;
    rv_dtype dtype;
    int64_t a, b;
} table_key;

/* cx->tables has a cell for each table, the latest first, and their keys as its data. */
static table_key *keys_of(const rv_ctx *cx) { return (table_key *)cx->tables->data; }

static int64_t bytes_of(const rv_array *table) { return table ? table->size * rv_width(table->dtype) : 0; }

static void move_to_front(rv_ctx *cx, int index) {
    rv_array **tables = cx->tables->cells, *table = tables[index];
    table_key *keys = keys_of(cx), key = keys[index];
    for (; index > 0; index--) tables[index] = tables[index - 1], keys[index] = keys[index - 1];
    tables[0] = table;
    keys[0] = key;
}

static void keep(rv_ctx *cx, table_key key, rv_array *table) {
    int64_t room = cx->pool.memory_limit && cx->pool.memory_limit / 8 < MOST_BYTES ? (int64_t)cx->pool.memory_limit / 8
                                                                                   : MOST_BYTES;
    if (bytes_of(table) > room) return;
    rv_put(cx, cx->tables, MOST_TABLES - 1, table);
    keys_of(cx)[MOST_TABLES - 1] = key;
    move_to_front(cx, MOST_TABLES - 1);
    for (rv_array **kept = cx->tables->cells; kept < cx->tables->cells + MOST_TABLES; kept++) {
        if ((room -= bytes_of(*kept)) >= 0) continue;
        rv_recycle(cx, *kept);
        *kept = NULL;
    }
}

const void *rv_cached_table(rv_ctx *cx, rv_table_maker *make, rv_dtype dtype, int64_t a, int64_t b) {
    if (!cx->tables) cx->tables = rv_share(rv_new_value(cx, RV_NULL, 0, MOST_TABLES, MOST_TABLES * sizeof(table_key)));
    if (rv_failed(cx)) return NULL;
    for (int i = 0; i < MOST_TABLES && cx->tables->cells[i]; i++) {
        const table_key *key = &keys_of(cx)[i];
        if (key->make != make || key->dtype != dtype || key->a != a || key->b != b) continue;
        move_to_front(cx, i);
        return rv_data(rv_own(cx, cx->tables->cells[0]));
    }
    rv_frame frame = rv_enter(cx, NULL);
    cx->recording = false;
    rv_array *table = rv_leave(cx, frame, make(cx, dtype, a, b));
    if (table) keep(cx, (table_key){make, dtype, a, b}, table);
    return rv_data(table);
}

void rv_forget_tables(rv_ctx *cx) {
    rv_recycle(cx, cx->tables);
    cx->tables = NULL;
}
