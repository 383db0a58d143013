/* sortIndex and sortIndexDesc. Rows of numbers and strings are sorted by their first key (a column, or seven bytes),
 * and each run of ties again by the next, so no more of an item is read than tells it apart. Ragged or mixed items, and
 * a caller's own comparison, take a merge sort. */
#include <ravel/search.h>

#include "array/describe.h"
#include "coerce/operand.h"
#include "ops/map/elementwise.h"
#include "ops/search/keys.h"
#include "ops/search/ordering.h"

#include <math.h>
#include <string.h>

typedef struct sorting {
    rv_array *items;
    rv_fn *compare;
    bool descending;
    int64_t *order, *spare;
} sorting;

static int call_compare(rv_ctx *cx, rv_fn *compare, rv_array *a, rv_array *b) {
    rv_array *result = rv_apply2(cx, compare, a, b);
    if (!result) return 0;
    if (result->dtype == RV_BOOL || !rv_is_dense(result) || !rv_is_atom(result)) {
        rv_fail(cx, RV_ERROR_TYPE,
                "cmp must give a negative number, zero or a positive number, like x - y, but gave %s",
                rv_describe(result).text);
        return 0;
    }
    double sign = rv_number_to_float(rv_load_number(result->data, result->dtype));
    if (isnan(sign))
        rv_fail(cx, RV_ERROR_VALUE, "cmp gave NaN for %s and %s", rv_describe(a).text, rv_describe(b).text);
    return (sign > 0) - (sign < 0);
}

static bool out_of_order(rv_ctx *cx, const sorting *sort, int64_t first, int64_t second) {
    if (!sort->compare)
        return rv_order_values(cx, sort->items->cells[first], sort->items->cells[second], sort->descending) > 0;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *a = rv_item(cx, sort->items, first), *b = rv_item(cx, sort->items, second);
    int order = a && b ? call_compare(cx, sort->compare, a, b) : 0;
    rv_leave(cx, frame, NULL);
    return order > 0;
}

static void merge_sort(rv_ctx *cx, const sorting *sort, int64_t *order, int64_t count) {
    if (count < 2 || !rv_proceed(cx)) return;
    int64_t half = count / 2;
    merge_sort(cx, sort, order, half);
    merge_sort(cx, sort, order + half, count - half);
    /* One more comparison makes sorted input linear. */
    if (count > 8 && !out_of_order(cx, sort, order[half - 1], order[half])) return;
    const int64_t *left = memcpy(sort->spare, order, half * sizeof(int64_t)), *left_end = left + half;
    const int64_t *right = order + half, *right_end = order + count;
    while (left < left_end && !rv_failed(cx))
        *order++ = right < right_end && out_of_order(cx, sort, *left, *right) ? *right++ : *left++;
}

enum { KEY_TEXT_BYTES = 7 };

/* Seven bytes of text, then how many bytes are left, where 8 means more. UTF-8 sorts by code point as it is. */
static int64_t text_key(const rv_array *text, int64_t level) {
    int64_t start = level * KEY_TEXT_BYTES, left = text->size - start, key = 0;
    for (int i = 0; i < KEY_TEXT_BYTES; i++) key = key << 8 | (i < left ? (unsigned char)text->data[start + i] : 0);
    return key << 4 | rv_lesser(left, KEY_TEXT_BYTES + 1);
}

/* Items of the order that tie on every key before `level`. */
typedef struct tie {
    int64_t start, count, level;
} tie;

typedef struct keyed_sorting {
    const sorting *sort;
    const void *table; /* of rows: `columns` keys for each item */
    int64_t columns;
    int64_t *keys, *moves;
    tie *ties;
    int64_t tie_count;
} keyed_sorting;

static int64_t key_of(const keyed_sorting *keyed, int64_t item, int64_t level) {
    const rv_array *items = keyed->sort->items;
    if (keyed->table) return rv_key_at(keyed->table, rv_key_type(items->dtype), item * keyed->columns + level);
    return text_key(items->cells[item], level) ^ -(int64_t)keyed->sort->descending;
}

static bool has_next_key(const keyed_sorting *keyed, int64_t item, int64_t level) {
    if (keyed->table) return level + 1 < keyed->columns;
    return keyed->sort->items->cells[item]->size > (level + 1) * KEY_TEXT_BYTES;
}

/* Sorts a tie by its next key, and notes the ties that remain. */
static void break_tie(rv_ctx *cx, keyed_sorting *keyed, tie run) {
    int64_t *order = keyed->sort->order + run.start, *spare = keyed->sort->spare;
    int64_t *keys = keyed->keys, *moves = keyed->moves;
    for (int64_t i = 0; i < run.count; i++) keys[i] = key_of(keyed, order[i], run.level);
    rv_key_kernels_for(cx, RV_I64)->order(moves, keys, run.count, spare);
    memcpy(spare, order, run.count * sizeof(int64_t));
    for (int64_t i = 0; i < run.count; i++) order[i] = spare[moves[i]];
    for (int64_t start = 0, end = 1; start < run.count; start = end++) {
        while (end < run.count && keys[moves[end]] == keys[moves[start]]) end++;
        if (end - start > 1 && has_next_key(keyed, order[start], run.level))
            keyed->ties[keyed->tie_count++] = (tie){run.start + start, end - start, run.level + 1};
    }
}

static void sort_by_keys(rv_ctx *cx, const sorting *sort, int64_t count) {
    rv_array *items = sort->items;
    keyed_sorting keyed = {.sort = sort, .columns = items->size / count};
    if (rv_is_dense(items)) keyed.table = rv_keys_of(cx, items, rv_key_type(items->dtype), sort->descending);
    keyed.keys = rv_scratch(cx, count, sizeof(int64_t));
    keyed.moves = rv_scratch(cx, count, sizeof(int64_t));
    keyed.ties = rv_scratch(cx, count / 2, sizeof(tie));
    if (rv_failed(cx)) return;
    break_tie(cx, &keyed, (tie){0, count, 0});
    while (keyed.tie_count > 0 && rv_proceed(cx)) break_tie(cx, &keyed, keyed.ties[--keyed.tie_count]);
}

static bool has_keys(const rv_array *items) {
    for (int64_t i = 0; items->kind == RV_LIST && i < items->size; i++)
        if (items->cells[i]->kind != RV_STRING) return false;
    return true;
}

/* Subtraction is the usual way to ask for the natural order of numbers. */
static bool is_natural(rv_ctx *cx, rv_fn *compare) {
    if (!compare) return true;
    rv_fn_traits traits = rv_traits(cx, compare, 2);
    return traits.style == RV_BUILTIN && traits.op == RV_SUB;
}

static rv_array *sort_index(rv_ctx *cx, rv_array *v, rv_fn *compare, bool descending) {
    if (!v || (compare && !rv_check_function(cx, compare))) return NULL;
    if (rv_is_atom(v)) return rv_fail(cx, RV_ERROR_SHAPE, "expected a list of items, got %s", rv_describe(v).text);
    int64_t count = v->shape[0];
    rv_array *order = rv_new_vector(cx, RV_I64, count);
    sorting sort = {v, compare, descending, NULL, rv_scratch(cx, count, sizeof(int64_t))};
    if (rv_failed(cx)) return NULL;
    sort.order = (int64_t *)order->data;
    if (rv_is_dense(v) && v->rank == 1 && is_natural(cx, compare)) {
        rv_dtype key_type = rv_key_type(v->dtype);
        const void *keys = rv_keys_of(cx, v, key_type, descending);
        if (keys) rv_key_kernels_for(cx, key_type)->order(sort.order, keys, count, sort.spare);
        return order;
    }
    for (int64_t i = 0; i < count; i++) sort.order[i] = i;
    if (compare || !has_keys(v))
        merge_sort(cx, &sort, sort.order, count);
    else if (v->size > 0)
        sort_by_keys(cx, &sort, count);
    return order;
}

rv_array *rv_sort_index(rv_ctx *cx, rv_array *v, rv_fn *compare) {
    rv_frame frame = rv_enter(cx, "sortIndex");
    return rv_leave(cx, frame, sort_index(cx, rv_array_argument(cx, v), rv_is_absent(compare) ? NULL : compare, false));
}

rv_array *rv_sort_index_desc(rv_ctx *cx, rv_array *v) {
    rv_frame frame = rv_enter(cx, "sortIndexDesc");
    return rv_leave(cx, frame, sort_index(cx, rv_array_argument(cx, v), NULL, true));
}
