/* What the commands that describe values share: texts, and reports made of records. Texts live until the scope ends. */
#pragma once

#include "terminal.h"

/* Whole JSON. */
const char *json_text(rv_ctx *cx, rv_array *value);
/* JSON cut short, with bools as 0 and 1 and long floats rounded. */
const char *brief_text(rv_ctx *cx, rv_array *value);
/* "f32 [2, 3]" */
const char *type_text(rv_ctx *cx, rv_array *value);
/* A name from a file, with any control characters escaped. */
const char *printable(rv_ctx *cx, const char *name);
/* "1 member", "2 members" */
const char *counted(rv_ctx *cx, int64_t count, const char *noun);
/* "outer.key", or "key" if `outer` is NULL. */
const char *member_name(rv_ctx *cx, const char *outer, rv_array *key);

/* NULL, with no error, if the record has no such field. */
rv_array *find_field(rv_ctx *cx, rv_array *record, rv_array *key);

/* A record being put together. */
enum { MOST_FIELDS = 16 };
typedef struct fields {
    const char *names[MOST_FIELDS];
    rv_array *values[MOST_FIELDS];
    int count;
} fields;
void add_field(fields *record, const char *name, rv_array *value);

/* One JSON list, printed an item to a line as the items come. */
void print_json_row(rv_ctx *cx, rv_array *row, int index);
void end_json_rows(int count);

static inline bool is_complex(const rv_array *value) {
    return rv_dtype_of(value) == RV_C64 || rv_dtype_of(value) == RV_C128;
}
