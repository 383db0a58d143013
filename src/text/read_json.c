/* Reading JSON by recursive descent. Numbers go straight onto one stack of elements, sized by counting commas, and a
 * rectangular list is just a stretch of it, so a large array is built in place with no value made per number. A list
 * that turns out to be ragged or mixed reads its earlier items once more, as values of their own. */
#include "array/scope.h"
#include "coerce/list.h"
#include "coerce/packing.h"
#include "text/scan.h"

#include <math.h>
#include <ravel/text.h>
#include <string.h>

enum { REPORT_BYTES = 1 << 20 };

typedef struct reader {
    rv_ctx *cx;
    const char *text, *at, *end;
    const char *next_report;
    void (*reached)(void *user, size_t offset);
    void *user;
    int nesting;
    rv_array *elements; /* the stack of numbers and bools */
    int64_t top;        /* in bytes */
    rv_array **items;   /* the stack of the open lists' items, and the open records' names and values */
    int64_t item_count, item_capacity;
    int64_t *offsets; /* of the innermost open list, if that is ragged */
    int64_t offset_capacity;
} reader;

/* What was read: a value, or else rectangular elements from `start` to the top of the stack. */
typedef struct piece {
    rv_array *value;
    rv_dtype dtype;
    bool has_negative;
    int64_t start;
    int rank;
    int64_t sizes[RV_MAX_RANK]; /* the last axis first */
} piece;

static bool read_piece(reader *json, piece *out);

static void add_place(const reader *json) {
    int64_t line = 1, column = 1;
    for (const char *at = json->text; at < json->at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    rv_elaborate(json->cx, " at line %lld, column %lld", (long long)line, (long long)column);
}

static bool expected(reader *json, const char *what) {
    if (json->at == json->end) return rv_fail(json->cx, RV_ERROR_SYNTAX, "expected %s, but the text ends", what);
    unsigned char found = (unsigned char)*json->at;
    if (found < ' ' || found > '~')
        return rv_fail(json->cx, RV_ERROR_SYNTAX, "expected %s, got the byte 0x%02x", what, found);
    return rv_fail(json->cx, RV_ERROR_SYNTAX, "expected %s, got '%c'", what, found);
}

static bool report(reader *json, const char *at) {
    if (json->reached) {
        json->reached(json->user, (size_t)(at - json->text));
        rv_call_returned(json->cx);
    }
    json->next_report = at + rv_lesser(REPORT_BYTES, json->end - at);
    return rv_proceed(json->cx);
}

/* The next character that is not white space, or NUL at the end. */
static inline char peek(reader *json) {
    for (; json->at < json->end; json->at++) {
        char c = *json->at;
        if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) return c;
    }
    return '\0';
}

static inline bool accept(reader *json, char c) {
    if (peek(json) != c) return false;
    json->at++;
    return true;
}

static bool accept_word(reader *json, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(json->end - json->at) < length || memcmp(json->at, word, length) != 0) return false;
    json->at += length;
    return true;
}

static bool push_item(reader *json, rv_array *item) {
    if (!item) return false;
    if (json->item_count == json->item_capacity) {
        json->item_capacity = 2 * json->item_capacity + 64;
        rv_array **larger = rv_scratch(json->cx, json->item_capacity, sizeof *larger);
        if (!larger) return false;
        if (json->items) memcpy(larger, json->items, (size_t)json->item_count * sizeof *larger);
        json->items = larger;
    }
    json->items[json->item_count++] = item;
    return true;
}

/* No list around a piece that needs a value can be rectangular, so this empties the stack of elements. */
static rv_array *value_of(reader *json, const piece *read) {
    int64_t bytes = json->top - read->start, shape[RV_MAX_RANK];
    json->top = 0;
    if (read->value) return read->value;
    for (int axis = 0; axis < read->rank; axis++) shape[axis] = read->sizes[read->rank - 1 - axis];
    rv_array *stack = json->elements;
    if (read->dtype != RV_BOOL && read->start == 0 && bytes > REPORT_BYTES && bytes / 8 > stack->size / 2) {
        stack->dtype = read->dtype;
        json->elements = rv_new_vector(json->cx, RV_I64, stack->size - bytes / 8);
        return json->elements ? rv_new_view(json->cx, stack, stack->data, read->rank, shape, NULL) : NULL;
    }
    rv_array *copy = rv_new(json->cx, read->dtype, read->rank, shape);
    if (copy) memcpy(copy->data, stack->data + read->start, (size_t)bytes);
    return copy;
}

static rv_array *read_value(reader *json) {
    piece read;
    json->top = 0;
    return read_piece(json, &read) ? value_of(json, &read) : NULL;
}

static rv_array *read_string(reader *json) {
    const char *start = json->at;
    rv_quoted quoted = rv_scan_string(start, json->end, NULL);
    json->at = quoted.end;
    if (quoted.fault) return rv_fail(json->cx, RV_ERROR_SYNTAX, "%s", quoted.fault);
    rv_array *string = rv_new_string(json->cx, (int64_t)quoted.bytes);
    if (string) rv_scan_string(start, json->end, string->data);
    return string;
}

static inline bool push_element(reader *json, piece *out, rv_dtype dtype, const void *element) {
    /* There is room for one more than the commas, and this can only fail if the text changes while it is read. */
    if (json->top + 8 > json->elements->size * 8) return expected(json, "a comma");
    memcpy(json->elements->data + json->top, element, dtype == RV_BOOL ? 1 : 8);
    json->top += dtype == RV_BOOL ? 1 : 8;
    out->dtype = dtype;
    return true;
}

static bool read_word(reader *json, piece *out) {
    if (accept_word(json, "true")) return push_element(json, out, RV_BOOL, &(bool){true});
    if (accept_word(json, "false")) return push_element(json, out, RV_BOOL, &(bool){false});
    if (accept_word(json, "NaN")) return push_element(json, out, RV_F64, &(double){NAN});
    if (accept_word(json, "Infinity")) return push_element(json, out, RV_F64, &(double){INFINITY});
    if (accept_word(json, "-Infinity")) return push_element(json, out, RV_F64, &(double){-INFINITY});
    if (accept_word(json, "null")) return (out->value = rv_null(json->cx)) != NULL;
    return expected(json, "a value");
}

static inline bool read_number(reader *json, piece *out) {
    rv_numeral numeral;
    const char *after = rv_scan_number(json->at, json->end, &numeral);
    if (!after) return read_word(json, out);
    int shown = (int)rv_lesser(after - json->at, 40);
    if (numeral.loose | numeral.leading_zero)
        return rv_fail(json->cx, RV_ERROR_SYNTAX, "%.*s is not a JSON number", shown, json->at);
    if (numeral.too_large)
        return rv_fail(json->cx, RV_ERROR_OVERFLOW, "the integer %.*s does not fit in 64 bits", shown, json->at);
    json->at = after;
    out->has_negative = (numeral.number.type == RV_I64) & (numeral.number.i < 0);
    return push_element(json, out, numeral.number.type, &numeral.number.u);
}

/* Turns the integers in a stretch of the stack into floats, unless one would be rounded. */
static bool make_floats(reader *json, int64_t start, int64_t stop, rv_dtype dtype) {
    char *elements = json->elements->data;
    for (int64_t at = start; at < stop; at += 8) {
        rv_number number = rv_load_number(elements + at, dtype);
        if (rv_compare_numbers(number, (rv_number){RV_F64, .f = rv_number_to_float(number)}) != 0) return false;
    }
    for (int64_t at = start; at < stop; at += 8)
        memcpy(elements + at, &(double){rv_number_to_float(rv_load_number(elements + at, dtype))}, 8);
    return true;
}

/* Whether `item` can be one more of the rectangular `items`, in a dtype that holds both exactly. */
static inline bool merge(reader *json, piece *items, const piece *item) {
    if (item->value || item->rank != items->rank) return false;
    for (int axis = 0; axis < item->rank; axis++)
        if (item->sizes[axis] != items->sizes[axis]) return false;
    items->has_negative |= item->has_negative;
    if (item->dtype == items->dtype) return true;
    if (item->dtype == RV_BOOL || items->dtype == RV_BOOL) return false;
    if (items->dtype == RV_F64) return make_floats(json, item->start, json->top, item->dtype);
    rv_dtype earlier = items->dtype;
    items->dtype = item->dtype == RV_F64 ? RV_F64 : RV_U64;
    return item->dtype == RV_F64 ? make_floats(json, items->start, item->start, earlier) : !items->has_negative;
}

/* Finishes a list as separate values. `earlier` items, which start at `first`, came before `odd_one`. */
static rv_array *read_mixed_list(reader *json, const char *first, int64_t earlier, const piece *odd_one) {
    const char *resume = json->at;
    int64_t base = json->item_count;
    rv_array *odd_value = value_of(json, odd_one);
    if (!odd_value) return NULL;
    json->at = first;
    for (int64_t i = 0; i < earlier; i++, accept(json, ','))
        if (!push_item(json, read_value(json))) return NULL;
    json->at = resume;
    bool ok = push_item(json, odd_value);
    while (ok && accept(json, ',')) ok = push_item(json, read_value(json));
    if (!ok || !(accept(json, ']') || expected(json, "',' or ']'"))) return NULL;

    rv_array *list = rv_new_list(json->cx, json->item_count - base);
    for (int64_t i = 0; list && i < list->size; i++)
        if (!rv_put(json->cx, list, i, json->items[base + i])) return NULL;
    json->item_count = base;
    return list ? rv_pack(json->cx, list) : NULL;
}

static inline void start_piece(const reader *json, piece *out) {
    out->value = NULL;
    out->dtype = RV_I64;
    out->has_negative = false;
    out->start = json->top;
    out->rank = 0;
}

static inline int64_t length_of(const piece *row) { return row->sizes[row->rank - 1]; }

/* Whether both are rows of numbers that differ at most in length. */
static bool are_rows(const piece *a, const piece *b) {
    if (a->value || b->value || !a->rank || !b->rank) return false;
    if (!length_of(a) || !length_of(b)) return true;
    return a->dtype == b->dtype && a->rank == b->rank && !memcmp(a->sizes, b->sizes, (size_t)(a->rank - 1) * 8);
}

static bool reserve_offsets(reader *json, int64_t count) {
    if (count <= json->offset_capacity) return true;
    int64_t *larger = rv_scratch(json->cx, 2 * count, sizeof *larger);
    if (!larger) return false;
    if (json->offsets) memcpy(larger, json->offsets, (size_t)json->offset_capacity * sizeof *larger);
    json->offsets = larger;
    json->offset_capacity = 2 * count;
    return true;
}

/* Finishes a list of `count` rows like `rows`, and then `item` of another length, by leaving their numbers on the stack
 * as the values of a packed list. */
static rv_array *read_rows(reader *json, const char *first, int64_t count, piece *rows, piece *item) {
    if (!reserve_offsets(json, count + 1)) return NULL;
    for (int64_t i = 0; i <= count; i++) json->offsets[i] = i * length_of(rows);
    for (int64_t start = rows->start;; count++) {
        if (!are_rows(rows, item)) return read_mixed_list(json, first, count, item);
        if (!reserve_offsets(json, count + 2)) return NULL;
        if (!length_of(rows)) *rows = *item, rows->start = start;
        json->offsets[count + 1] = json->offsets[count] + length_of(item);
        if (!accept(json, ',')) break;
        if (!read_piece(json, item)) return NULL;
    }
    if (count + 1 < RV_FEWEST_PACKED_ROWS || !accept(json, ']')) return read_mixed_list(json, first, count, item);
    rv_array *offsets = rv_new_vector(json->cx, RV_I64, count + 2);
    if (!offsets) return NULL;
    memcpy(offsets->data, json->offsets, (size_t)offsets->size * sizeof *json->offsets);
    rows->sizes[rows->rank - 1] = json->offsets[count + 1];
    return rv_cut(json->cx, offsets, value_of(json, rows), false);
}

/* list: '[' [value (',' value)*] ']' */
static bool read_list(reader *json, piece *out) {
    const char *first = json->at;
    int64_t count = 0;
    if (!accept(json, ']')) {
        if (!read_piece(json, out)) return false;
        if (out->value || out->rank == RV_MAX_RANK) return (out->value = read_mixed_list(json, first, 0, out)) != NULL;
        bool is_uniform = true;
        for (count = 1; accept(json, ','); count++) {
            piece item;
            if (!read_piece(json, &item)) return false;
            if (item.rank && is_uniform && are_rows(out, &item) && length_of(out) != length_of(&item))
                return (out->value = read_rows(json, first, count, out, &item)) != NULL;
            is_uniform &= item.dtype == out->dtype;
            if (!merge(json, out, &item)) return (out->value = read_mixed_list(json, first, count, &item)) != NULL;
        }
        if (!accept(json, ']')) return expected(json, "',' or ']'");
    }
    out->sizes[out->rank++] = count;
    return true;
}

/* record: '{' [string ':' value (',' string ':' value)*] '}' */
static rv_array *read_record(reader *json) {
    int64_t base = json->item_count, count = 0;
    for (; !accept(json, '}'); count++) {
        bool ok = (count == 0 || accept(json, ',') || expected(json, "',' or '}'")) &&
                  (peek(json) == '"' || expected(json, "a name in double quotes")) &&
                  push_item(json, read_string(json)) && (accept(json, ':') || expected(json, "':'")) &&
                  push_item(json, read_value(json));
        if (!ok) return NULL;
    }
    rv_frame frame = rv_enter(json->cx, NULL);
    rv_array **fields = rv_scratch(json->cx, 2 * count, sizeof *fields);
    for (int64_t i = 0; fields && i < 2 * count; i++) fields[i % 2 * count + i / 2] = json->items[base + i];
    json->item_count = base;
    for (int64_t i = 0; fields && i < count; i++) fields[count + i] = rv_compacted_if_long(json->cx, fields[count + i]);
    return rv_adopt(json->cx, rv_leave_holding(
                                  json->cx, frame,
                                  rv_failed(json->cx) ? NULL : rv_new_record(json->cx, fields, fields + count, count)));
}

static __attribute__((noinline)) bool read_nested(reader *json, piece *out) {
    if (++json->nesting > RV_MAX_NESTING)
        return rv_fail(json->cx, RV_ERROR_LIMIT, "the nesting is deeper than %d", RV_MAX_NESTING);
    bool ok = *json->at++ == '[' ? read_list(json, out) : (out->value = read_record(json)) != NULL;
    json->nesting--;
    return ok;
}

static bool read_piece(reader *json, piece *out) {
    if (json->at > json->next_report && !report(json, json->at)) return false;
    start_piece(json, out);
    char next = peek(json);
    if (next == '[' || next == '{') return read_nested(json, out);
    return next == '"' ? (out->value = read_string(json)) != NULL : read_number(json, out);
}

static int64_t count_commas(reader *json) {
    enum { GROUP = 128 }; /* a fixed length and a byte-wide count let the loop vectorise */
    int64_t count = 0;
    const char *at = json->text;
    for (; json->end - at >= GROUP && (at < json->next_report || report(json, at)); at += GROUP) {
        uint8_t in_group = 0;
        for (int i = 0; i < GROUP; i++) in_group += at[i] == ',';
        count += in_group;
    }
    for (; at < json->end; at++) count += *at == ',';
    return count;
}

static rv_array *read_all(reader *json) {
    json->elements = rv_new_vector(json->cx, RV_I64, count_commas(json) + 1);
    if (!json->elements || !report(json, json->text)) return NULL;
    accept_word(json, "\xef\xbb\xbf");
    rv_array *value = read_value(json);
    if (value && (peek(json), json->at < json->end)) expected(json, "the end of the text");
    if (rv_failed(json->cx)) add_place(json);
    return rv_compacted_if_long(json->cx, value);
}

rv_array *rv_from_json_with(rv_ctx *cx, const char *text, size_t bytes, void (*reached)(void *user, size_t offset),
                            void *user) {
    rv_frame frame = rv_enter(cx, "fromJson");
    if (!rv_given(cx, text)) return rv_leave(cx, frame, NULL);
    reader json = {
        .cx = cx, .text = text, .at = text, .end = text + bytes, .next_report = text, .reached = reached, .user = user};
    return rv_leave(cx, frame, read_all(&json));
}

rv_array *rv_from_json(rv_ctx *cx, const char *text, size_t bytes) {
    return rv_from_json_with(cx, text, bytes, NULL, NULL);
}
