/* Arrow's layouts, built by hand as its specification draws them. The `arrow` suite has real libraries instead. */
#include "ledger.h"
#include "support.h"

#include "array/value.h"
#include "ops/arrow/arrow.h"

#include <errno.h>
#include <string.h>

/* An array with its schema. */
typedef struct column {
    rv_arrow_schema schema;
    rv_arrow_array array;
    const void *buffers[5];
    rv_arrow_schema *schemas[2];
    rv_arrow_array *arrays[2];
} column;

static void keep_schema(UNUSED rv_arrow_schema *schema) {}
static void forget_array(rv_arrow_array *array) { array->release = NULL; }

static column *new_column(const char *format, int64_t length, const void *const *buffers, size_t bytes) {
    column *made = guarded(sizeof *made);
    memcpy(made->buffers, buffers, bytes);
    made->schema = (rv_arrow_schema){format, .children = made->schemas, .release = keep_schema};
    made->array = (rv_arrow_array){length,
                                   .null_count = -1,
                                   .n_buffers = (int64_t)(bytes / sizeof *buffers),
                                   .buffers = made->buffers,
                                   .children = made->arrays,
                                   .release = forget_array};
    return made;
}

#define COLUMN(format, length, ...)                                                                                    \
    new_column(format, length, (const void *[]){__VA_ARGS__}, sizeof((const void *[]){__VA_ARGS__}))
#define BITS(bits) ((const uint8_t[]){bits})
#define I32(...) ((const int32_t[]){__VA_ARGS__})
#define I64(...) ((const int64_t[]){__VA_ARGS__})

static column *with_child(column *parent, const char *name, column *child) {
    child->schema.name = name;
    parent->schemas[parent->schema.n_children++] = &child->schema;
    parent->arrays[parent->array.n_children++] = &child->array;
    return parent;
}

static column *with_dictionary(column *codes, column *entries) {
    codes->schema.dictionary = &entries->schema;
    codes->array.dictionary = &entries->array;
    return codes;
}

static column *sliced(column *whole, int64_t offset, int64_t length) {
    whole->array.offset = offset;
    whole->array.length = length;
    return whole;
}

static column *one_to_six(void) {
    static const int32_t numbers[] = {1, 2, 3, 4, 5, 6};
    return COLUMN("i", 6, NULL, numbers);
}

static column *three_words(void) {
    static const int32_t offsets[] = {0, 1, 1, 4};
    return COLUMN("u", 3, NULL, offsets, "abcd");
}

static column *table_of(column *a, column *b) { return with_child(with_child(COLUMN("+s", 3, NULL), "a", a), "b", b); }

static rv_array *imported_by(rv_ctx *context, const column *source) {
    rv_arrow_array moved = source->array;
    rv_array *value = rv_from_arrow(context, &source->schema, &moved);
    assert_null(moved.release);
    return value;
}

static rv_array *imported(const column *source) { return imported_by(cx, source); }

/* A stream of columns, which fails after them if `failure` is not 0. */
typedef struct chunk_list {
    column *const *chunks;
    int count, failure, next;
    const char *reason;
} chunk_list;

static int schema_of_chunks(rv_arrow_stream *stream, rv_arrow_schema *out) {
    const chunk_list *list = stream->private_data;
    if (list->count) *out = list->chunks[0]->schema;
    return list->count ? 0 : list->failure;
}

static int next_chunk(rv_arrow_stream *stream, rv_arrow_array *out) {
    chunk_list *list = stream->private_data;
    *out = list->next < list->count ? list->chunks[list->next++]->array : (rv_arrow_array){0};
    return out->release ? 0 : list->failure;
}

static const char *reason_of(rv_arrow_stream *stream) { return ((const chunk_list *)stream->private_data)->reason; }
static void forget_stream(rv_arrow_stream *stream) { stream->release = NULL; }

static rv_array *streamed_by(rv_ctx *context, chunk_list list) {
    rv_arrow_stream stream = {schema_of_chunks, next_chunk, reason_of, forget_stream, &list};
    rv_array *value = rv_from_arrow_stream(context, &stream);
    assert_null(stream.release);
    return value;
}

typedef struct expectation {
    const char *text;
    column *chunks[4];
} expectation;

static void import_chunks(rv_ctx *context, const void *user) {
    const expectation *expected = user;
    int count = 0;
    while (count < 4 && expected->chunks[count]) count++;
    rv_array *value = count == 1 ? imported_by(context, expected->chunks[0])
                                 : streamed_by(context, (chunk_list){expected->chunks, .count = count});
    const char *text = rv_to_string(context, rv_to_json(context, value));
    if (context == cx || rv_error(context) == RV_OK) assert_string_equal(text ? text : rv_message(cx), expected->text);
}

/* Also with each allocation failing in turn. Several columns are the chunks of a stream. */
#define assert_imports(text, ...) check_import(&(expectation){text, {__VA_ARGS__}})
static void check_import(const expectation *expected) {
    import_chunks(cx, expected);
    fail_each_allocation(expected->text, import_chunks, expected, 1);
}

static void numbers_and_bits_start_at_their_offset(UNUSED void **state) {
    assert_imports("[3, 4, 5]", sliced(one_to_six(), 2, 3));
    assert_imports("[false, true, true]", sliced(COLUMN("b", 9, NULL, "\x80\x01"), 6, 3));
    assert_imports("[null, 3]", sliced(COLUMN("l", 3, BITS(5), I64(1, 2, 3)), 1, 2));
    assert_imports("[1, 2]", COLUMN("l", 2, BITS(3), I64(1, 2, 3)));
    assert_imports("[0.5, NaN]", COLUMN("f", 2, BITS(1), (const float[]){0.5F, 7}));
    assert_imports("[null, null]", COLUMN("n", 2, NULL));
    assert_imports("[]", COLUMN("g", 0, NULL, NULL));
    assert_int_equal(rv_dtype_of(imported(COLUMN("S", 0, NULL, NULL))), RV_U16);
}

typedef struct string_view {
    int32_t bytes;
    char prefix[4];
    int32_t buffer, offset;
} string_view;

static column *viewed(const string_view *views, int64_t count) {
    static const int64_t sizes[] = {1, 16};
    return COLUMN("vu", count, NULL, views, "-", "..a longer word.", sizes);
}

static void strings_come_in_three_layouts(UNUSED void **state) {
    assert_imports("[\"\", \"bcd\"]", sliced(three_words(), 1, 2));
    assert_imports("[\"é\", null]", COLUMN("U", 2, BITS(1), I64(1, 3, 3), ".é"));
    assert_imports("[\"\", \"\"]", COLUMN("u", 2, NULL, I32(0, 0, 0), NULL));
    assert_imports("[]", COLUMN("u", 0, NULL, NULL, NULL));
    column *views = viewed((string_view[]){{2, "hi", 0, 0}, {13, "a lo", 1, 2}, {.bytes = -1}}, 3);
    views->buffers[0] = BITS(3);
    assert_imports("[\"hi\", \"a longer word\", null]", views);
}

static void lists_become_rows_or_one_more_axis(UNUSED void **state) {
    assert_imports("[[2, 3], [], [4]]", with_child(COLUMN("+l", 3, NULL, I32(1, 3, 3, 4)), "", one_to_six()));
    assert_imports("[null, [4, 5]]",
                   with_child(COLUMN("+L", 2, BITS(2), I64(0, 2, 4)), "", sliced(one_to_six(), 1, 5)));
    assert_imports("[]", with_child(COLUMN("+l", 0, NULL, NULL), "", one_to_six()));
    assert_imports("[[3, 4], [5, 6]]", sliced(with_child(COLUMN("+w:2", 3, NULL), "", one_to_six()), 1, 2));
    assert_imports("[[\"a\"], [\"\"], [\"bcd\"]]", with_child(COLUMN("+w:1", 3, NULL), "", three_words()));
    assert_imports("[null, [2.0]]",
                   with_child(COLUMN("+w:1", 2, BITS(2)), "", COLUMN("g", 2, NULL, (const double[]){1, 2})));
    assert_json(rv_shape(cx, imported(with_child(COLUMN("+w:3", 2, NULL), "", one_to_six()))), "[2, 3]");
    assert_json(rv_shape(cx, imported(with_child(COLUMN("+l", 2, NULL, I32(0, 3, 6)), "", one_to_six()))), "[2]");
}

static void structs_become_tables(UNUSED void **state) {
    column *table = table_of(one_to_six(), three_words());
    assert_imports("{\"a\": [[1], [2, 3]], \"b\": [[\"a\"], [\"\", \"bcd\"]]}",
                   with_child(COLUMN("+l", 2, NULL, I32(0, 1, 3)), "", table));
    table->buffers[0] = BITS(5);
    assert_imports("{\"a\": [null, 3], \"b\": [null, \"bcd\"]}", sliced(table, 1, 2));
    assert_imports("{\"\": [1]}", with_child(COLUMN("+s", 1, NULL), NULL, one_to_six()));
}

static void dictionaries_give_their_values(UNUSED void **state) {
    assert_imports("[\"bcd\", null, \"a\"]", with_dictionary(COLUMN("i", 3, BITS(5), I32(2, -9, 0)), three_words()));
    assert_imports("[6, 1]", with_dictionary(COLUMN("C", 2, NULL, "\5"), one_to_six()));
    assert_imports("{\"a\": [3], \"b\": [\"bcd\"]}",
                   with_dictionary(COLUMN("l", 1, NULL, I64(2)), table_of(one_to_six(), three_words())));
    assert_imports("[]", with_dictionary(COLUMN("i", 0, NULL, NULL), three_words()));
    assert_imports("[null]", with_dictionary(COLUMN("i", 1, BITS(0), I32(0)), sliced(three_words(), 0, 0)));
    assert_imports("[NaN]", with_dictionary(COLUMN("i", 1, BITS(0), I32(0)), COLUMN("f", 0, NULL, NULL)));
}

static void chunks_are_joined(UNUSED void **state) {
    column *none = sliced(one_to_six(), 0, 0), *last = sliced(one_to_six(), 5, 1);
    assert_imports("[6, 1, 2, 6]", last, none, sliced(one_to_six(), 0, 2), last);
    assert_imports("[]", none, none);
    assert_imports("[6, null]", last, COLUMN("i", 1, BITS(0), I32(0)));
    column *row = sliced(table_of(one_to_six(), three_words()), 2, 1), *rows = table_of(one_to_six(), three_words());
    assert_imports("{\"a\": [3, 1, 2, 3], \"b\": [\"bcd\", \"a\", \"\", \"bcd\"]}", row, rows);
    rows->array.length = 0;
    assert_imports("{\"a\": [], \"b\": []}", rows, rows);
    column *pairs = with_child(COLUMN("+w:2", 1, NULL), "", one_to_six());
    assert_imports("[[1, 2], [1, 2]]", pairs, pairs);
    assert_imports("[[1, 2], null, [3, 4]]", pairs, with_child(COLUMN("+w:2", 2, BITS(2)), "", one_to_six()));
}

static void a_stream_that_fails_gives_its_reason(UNUSED void **state) {
    column *chunk = one_to_six();
    assert_fails(streamed_by(cx, (chunk_list){&chunk, 1, EIO, .reason = "unplugged"}), RV_ERROR_VALUE,
                 "stream unplugged");
    assert_fails(streamed_by(cx, (chunk_list){.failure = EIO}), RV_ERROR_VALUE, "stream failed");
    assert_fails(rv_from_arrow_stream(cx, &(rv_arrow_stream){0}), RV_ERROR_VALUE, "stream released");
    assert_fails(rv_from_arrow_stream(cx, NULL), RV_ERROR_VALUE, "NULL");
}

#define assert_malformed(source, words) assert_fails(imported(source), RV_ERROR_VALUE, words)

static void nothing_is_read_out_of_range(UNUSED void **state) {
    assert_malformed(COLUMN("i", 1, NULL, NULL), "buffer missing");
    assert_malformed(COLUMN("b", 1, NULL), "buffer missing");
    assert_malformed(COLUMN("u", 1, NULL, I32(0, 1), NULL), "buffer missing");
    assert_malformed(COLUMN("u", 2, NULL, I32(0, 2, 1), "ab"), "offsets decrease");
    assert_malformed(COLUMN("U", 1, NULL, I64(-1, 1), "ab"), "offsets negative");
    assert_malformed(sliced(one_to_six(), -1, 1), "out of range");
    assert_malformed(sliced(one_to_six(), 0, -1), "out of range");
    assert_malformed(sliced(one_to_six(), INT64_MAX, 1), "out of range");
    assert_malformed(with_child(COLUMN("+l", 1, NULL, I32(2, 7)), "", one_to_six()), "pass the end");
    assert_malformed(with_child(COLUMN("+w:4", 2, NULL), "", one_to_six()), "pass the end");
    assert_malformed(with_child(COLUMN("+w:-1", 2, NULL), "", one_to_six()), "size of a list");
    assert_malformed(with_child(COLUMN("+w:9223372036854775807", 2, NULL), "", one_to_six()), "size of a list");
    assert_malformed(table_of(one_to_six(), sliced(three_words(), 1, 2)), "pass the end column \"b\"");
    assert_malformed(with_dictionary(COLUMN("i", 1, NULL, I32(3)), three_words()), "end of the dictionary");
    assert_malformed(with_dictionary(COLUMN("i", 1, NULL, I32(-1)), three_words()), "end of the dictionary");
    assert_malformed(with_dictionary(three_words(), three_words()), "indices not integers");

    const string_view wrong[] = {{-1, "", 0, 0},  {13, "", -1, 0}, {13, "", 2, 0},
                                 {13, "", 1, -1}, {13, "", 1, 4},  {13, "", 0, 0}};
    for (int i = 0; i < RV_COUNT(wrong); i++) assert_malformed(viewed(wrong + i, 1), i < 3 ? "view range" : "end");
    for (int buffer = 3; buffer <= 4; buffer++) {
        column *views = viewed(&(string_view){13, "a lo", 1, 2}, 1);
        views->buffers[buffer] = NULL;
        assert_malformed(views, "Arrow");
    }
}

static void text_that_is_not_utf8_is_refused(UNUSED void **state) {
    assert_malformed(COLUMN("u", 1, NULL, I32(0, 2), "a\xff"), "string not UTF-8");
    assert_malformed(COLUMN("U", 2, NULL, I64(0, 1, 2), "é"), "string not UTF-8");
    assert_malformed(viewed(&(string_view){3, "\xed\xa0\x80", 0, 0}, 1), "string not UTF-8");
    assert_malformed(with_child(COLUMN("+s", 1, NULL), "a", COLUMN("u", 1, NULL, I32(0, 1), "\x80")), "UTF-8 \"a\"");
    assert_malformed(with_child(COLUMN("+s", 1, NULL), "\xe9", one_to_six()), "name not UTF-8");
    assert_imports("[\"a\", null]", COLUMN("u", 2, BITS(1), I32(0, 1, 2), "a\xff"));
}

static void structs_that_disagree_are_refused(UNUSED void **state) {
    assert_malformed(COLUMN("+l", 1, NULL, I32(0, 1)), "child missing");
    for (int flaw = 0; flaw < 7; flaw++) {
        column *table = table_of(one_to_six(), three_words());
        if (flaw == 0) table->schemas[1] = NULL;
        if (flaw == 1) table->schemas[1]->format = NULL;
        if (flaw == 2) table->arrays[1] = NULL;
        if (flaw == 3) table->schema.children = NULL;
        if (flaw == 4) table->array.children = NULL;
        if (flaw == 5) table->array.n_children = 1;
        if (flaw == 6) table->array.buffers = NULL;
        assert_malformed(table, flaw < 5 ? "child missing" : "not those of the schema");
    }
    column *circle = COLUMN("+s", 1, NULL);
    assert_fails(imported(with_child(circle, "", circle)), RV_ERROR_LIMIT, "nesting");

    column *spent = one_to_six();
    assert_fails(rv_from_arrow(cx, &spent->schema, &(rv_arrow_array){0}), RV_ERROR_VALUE, "array released");
    assert_fails(rv_from_arrow(cx, &spent->schema, NULL), RV_ERROR_VALUE, "NULL");
    spent->schema.release = NULL;
    assert_malformed(spent, "schema released");
    assert_fails(rv_from_arrow(cx, NULL, &spent->array), RV_ERROR_VALUE, "NULL");
    assert_null(spent->array.release);
}

static void types_that_ravel_lacks_are_named(UNUSED void **state) {
    const char *kinds[][2] = {{"tsu:", "times"}, {"d:9,2", "decimals"}, {"+m", "maps"},    {"+us:0", "unions"},
                              {"+r", "run-end"}, {"+vl", "list views"}, {"w:4", "binary"}, {"?", "type"}};
    for (int i = 0; i < RV_COUNT(kinds); i++)
        assert_fails(imported(COLUMN(kinds[i][0], 0, NULL)), RV_ERROR_TYPE, kinds[i][1]);
}

static void values_leave_in_their_formats(UNUSED void **state) {
    static const struct {
        const char *program, *format;
        int64_t length, nulls;
        const char *back;
    } cases[] = {
        {"cast([1.5, 2], 'bf16')", "f", 2, 0, "[1.5, 2.0]"},
        {"T([[1, 2], [3, 4], [5, 6]])", "+w:3", 2, 0, "[[1, 3, 5], [2, 4, 6]]"},
        {"[null, null]", "n", 2, 2, "[null, null]"},
        {"[null, 7]", "l", 2, 1, "[null, 7]"},
        {"[true, null]", "b", 2, 1, "[true, null]"},
        {"['a'][:0]", "U", 0, 0, "[]"},
        {"[['a', 'b']][:0]", "+L", 0, 0, "[]"},
        {"[['a'], ['b', null]]", "+L", 2, 0, "[[\"a\"], [\"b\", null]]"},
    };
    for (int i = 0; i < RV_COUNT(cases); i++) {
        rv_arrow_schema schema;
        rv_arrow_array array;
        assert_true(rv_to_arrow(cx, rv_eval(cx, cases[i].program, NULL, NULL), &schema, &array));
        assert_string_equal(schema.format, cases[i].format);
        assert_int_equal(array.length, cases[i].length);
        assert_int_equal(array.null_count, cases[i].nulls);
        assert_json(rv_from_arrow(cx, &schema, &array), cases[i].back);
        schema.release(&schema);
    }
}

static void what_arrow_cannot_hold_leaves_nothing_to_release(UNUSED void **state) {
    static const struct {
        const char *program, *words;
        rv_status status;
    } cases[] = {
        {"5", "array or a table", RV_ERROR_TYPE},
        {"complex([1], 2)", "c128", RV_ERROR_TYPE},
        {"[{a: 1}]", "record of columns", RV_ERROR_TYPE},
        {"[add]", "cannot hold", RV_ERROR_TYPE},
        {"[1, [2]]", "one type", RV_ERROR_TYPE},
        {"[9007199254740993, 0.5]", "no one dtype", RV_ERROR_TYPE},
        {"partition([1, 'a'], [2])", "one type", RV_ERROR_TYPE},
        {"{a: [1], b: [1, 2]}", "2 rows after 1 \"b\"", RV_ERROR_SHAPE},
        {"{'a\\u0000': [1]}", "NUL", RV_ERROR_VALUE},
        {"zeros([0, 2 ** 31], 'u8')", "too long", RV_ERROR_LIMIT},
    };
    rv_arrow_schema schema;
    rv_arrow_array array;
    for (int i = 0; i < RV_COUNT(cases); i++) {
        assert_fails(rv_to_arrow(cx, rv_eval(cx, cases[i].program, NULL, NULL), &schema, &array), cases[i].status,
                     cases[i].words);
        assert_true(!schema.release && !array.release);
    }
    assert_fails(rv_to_arrow(cx, json("[1]"), NULL, &array), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_to_arrow(cx, json("[1]"), &schema, NULL), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_to_arrow_stream(cx, json("[1]"), NULL), RV_ERROR_VALUE, "NULL");
}

static void a_consumer_may_keep_one_column_or_read_none(UNUSED void **state) {
    rv_arrow_schema schema;
    rv_arrow_array array;
    rv_arrow_stream stream;
    rv_begin(cx);
    assert_true(rv_to_arrow_stream(cx, json("{\"a\": [1]}"), &stream));
    assert_true(rv_to_arrow(cx, json("{\"a\": [1], \"b\": [\"x\"]}"), &schema, &array));
    rv_end(cx);
    stream.release(&stream);
    column kept = {.schema = *schema.children[1], .array = *array.children[1]};
    schema.children[1]->release = NULL;
    array.children[1]->release = NULL;
    schema.release(&schema);
    array.release(&array);
    assert_json(imported(&kept), "[\"x\"]");
    kept.schema.release(&kept.schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(numbers_and_bits_start_at_their_offset),
        TEST(strings_come_in_three_layouts),
        TEST(text_that_is_not_utf8_is_refused),
        TEST(lists_become_rows_or_one_more_axis),
        TEST(structs_become_tables),
        TEST(dictionaries_give_their_values),
        TEST(chunks_are_joined),
        TEST(a_stream_that_fails_gives_its_reason),
        TEST(nothing_is_read_out_of_range),
        TEST(structs_that_disagree_are_refused),
        TEST(types_that_ravel_lacks_are_named),
        TEST(values_leave_in_their_formats),
        TEST(what_arrow_cannot_hold_leaves_nothing_to_release),
        TEST(a_consumer_may_keep_one_column_or_read_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
