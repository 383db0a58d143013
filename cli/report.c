#include "report.h"

#include <stdio.h>
#include <string.h>

enum {
    CELL_BYTES = 40, /* of a string or a nested value */
    FLOAT_BYTES = 10 /* a longer float is rounded */
};

const char *json_text(rv_ctx *cx, rv_array *value) {
    const char *text = rv_to_string(cx, rv_to_json(cx, value));
    return text ? text : "";
}

typedef struct clipping {
    char text[CELL_BYTES + 1];
    size_t used;
    bool cut;
} clipping;

static bool clip(void *user, const char *text, size_t bytes) {
    clipping *kept = user;
    kept->cut = bytes > CELL_BYTES - kept->used;
    if (kept->cut)
        for (bytes = CELL_BYTES - kept->used; bytes > 0 && (text[bytes] & 0xc0) == 0x80;) bytes--;
    memcpy(kept->text + kept->used, text, bytes);
    kept->used += bytes;
    return !kept->cut;
}

const char *brief_text(rv_ctx *cx, rv_array *value) {
    if (rv_kind_of(value) == RV_FUNCTION) return "function";
    rv_dtype dtype = rv_dims_of(value).rank == 0 ? rv_dtype_of(value) : RV_ANY;
    if (dtype == RV_BOOL) return rv_to_bool(cx, value) ? "1" : "0";
    if (is_complex(value) && dtype != RV_ANY) {
        const char *real = brief_text(cx, rv_real(cx, value)), *imag = brief_text(cx, rv_imag(cx, value));
        return formatted(cx, "%s%s%sj", real, *imag == '-' ? "" : "+", imag);
    }
    clipping kept = {0};
    rv_write_json(cx, value, clip, &kept);
    if (kept.cut) rv_clear(cx);
    if (dtype >= RV_F16 && dtype <= RV_F64 && kept.used > FLOAT_BYTES)
        return formatted(cx, "%#.7g", rv_to_float(cx, value));
    return formatted(cx, "%s%s", kept.text, kept.cut ? "..." : "");
}

const char *type_text(rv_ctx *cx, rv_array *value) {
    static const char *const kinds[] = {
        [RV_STRING] = "string", [RV_NULL] = "null", [RV_RECORD] = "record", [RV_FUNCTION] = "function"};
    if (kinds[rv_kind_of(value)]) return kinds[rv_kind_of(value)];
    rv_dims shape = rv_dims_of(value);
    const char *sizes = json_text(cx, rv_from(cx, shape.sizes, RV_I64, RV_DIMS(shape.rank)));
    return formatted(cx, "%s %s", rv_dtype_name(rv_dtype_of(value)), sizes);
}

const char *printable(rv_ctx *cx, const char *name) {
    const char *quoted = json_text(cx, rv_string(cx, name));
    return *quoted ? formatted(cx, "%.*s", (int)strlen(quoted) - 2, quoted + 1) : "";
}

const char *counted(rv_ctx *cx, int64_t count, const char *noun) {
    return formatted(cx, "%lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}

const char *member_name(rv_ctx *cx, const char *outer, rv_array *key) {
    const char *name = rv_to_string(cx, key);
    return outer ? formatted(cx, "%s.%s", outer, name) : name;
}

rv_array *find_field(rv_ctx *cx, rv_array *record, rv_array *key) {
    return rv_to_bool(cx, rv_has(cx, record, key)) ? rv_field(cx, record, rv_to_string(cx, key)) : NULL;
}

void add_field(fields *record, const char *name, rv_array *value) {
    record->names[record->count] = name;
    record->values[record->count++] = value;
}

void print_json_row(rv_ctx *cx, rv_array *row, int index) { printf("%s%s", index ? ",\n " : "[", json_text(cx, row)); }

void end_json_rows(int count) { puts(count ? "]" : "[]"); }
