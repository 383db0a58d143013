/* Number text against the C library's, string literals, and JSON. */
#include "support.h"

#include "array/number_text.h"
#include "text/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double random_double(void) {
    double value;
    do fill_random(&value, sizeof value);
    while (!isfinite(value));
    return value;
}

static void check_against_strtod(const char *text) {
    rv_numeral numeral;
    assert_ptr_equal(rv_scan_number(text, text + strlen(text), &numeral), text + strlen(text));
    double expected = strtod(text, NULL);
    if (numeral.number.type != RV_F64 || memcmp(&numeral.number.u, &(rv_number){.f = expected}.u, 8) != 0)
        fail_msg("%s read as %a, not %a", text, numeral.number.f, expected);
}

static void floats_are_correctly_rounded(UNUSED void **state) {
    static const char *const edges[] = {"0.0",
                                        "-0.0",
                                        "1e23",
                                        "9007199254740993.0",
                                        "9007199254740993.00000000000000000001",
                                        "2.2250738585072011e-308",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308",
                                        "1e-400",
                                        "1e99999999999999999999999",
                                        "0e999",
                                        "0.000000000000000000000000000001",
                                        "00000000000000000000000.0",
                                        "123456789012345678901234567890",
                                        "5.",
                                        ".5",
                                        "+5.e3"};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) check_against_strtod(edges[i]);
    char text[1024];
    for (int i = 0; i < 20000; i++) {
        double value = random_double();
        snprintf(text, sizeof text, "%.*e", i % 25, value);
        check_against_strtod(text);
        snprintf(text, sizeof text, "%.*f", 1 + i % 20, (double)(random_bits() >> i % 64) / 1024);
        check_against_strtod(text);
        if (i % 10) continue;
        snprintf(text, sizeof text, "%.*Le", i % 900, ((long double)value + nextafter(value, 0)) / 2);
        check_against_strtod(text);
    }
}

static void integers_are_exact(UNUSED void **state) {
    assert_json(json("[-9223372036854775808, 9223372036854775807]"), "[-9223372036854775808, 9223372036854775807]");
    assert_int_equal(rv_dtype_of(json("[1, 18446744073709551615]")), RV_U64);
    assert_fails(json("18446744073709551616"), RV_ERROR_OVERFLOW, "18446744073709551616");
    assert_fails(json("-9223372036854775809"), RV_ERROR_OVERFLOW, "64 bits");
}

static void a_number_ends_where_it_should(UNUSED void **state) {
    static const struct {
        const char *text;
        int length;
    } cases[] = {{"1.f(2)", 1},      {"1...", 1}, {"1e", 1}, {"1e+", 1}, {"1.)", 2}, {"1.5.5", 3},
                 {"0.12345678", 10}, {"-", 0},    {".", 0},  {".e1", 0}, {"", 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t bytes = strlen(cases[i].text);
        const char *text = memcpy(guarded(bytes), cases[i].text, bytes);
        assert_ptr_equal(rv_scan_number(text, text + bytes, &(rv_numeral){0}),
                         cases[i].length ? text + cases[i].length : NULL);
    }
}

static void floats_print_shortest(UNUSED void **state) {
    char text[RV_NUMBER_TEXT_BYTES], shorter[64];
    for (int i = 0; i < 20000; i++) {
        double value = random_double();
        rv_format_float(text, value, RV_F64);
        assert_true(strtod(text, NULL) == value);
        if (!strchr(text, 'e')) continue;
        int digits = (int)strcspn(text, "e") - (value < 0) - 1;
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
        assert_true(digits < 2 || strtod(shorter, NULL) != value);
    }
    const char *python = "[2.0, 0.0001, 1e-05, 1e+16, 1234567890123456.0, 5e-324, 1e+23, -0.0, NaN, -Infinity]";
    assert_json(json(python), python);
    assert_json(typed(RV_F32, "[0.1, 16777216, 3.4028235e38]"), "[0.1, 16777216.0, 3.4028235e+38]");
    assert_json(typed(RV_F16, "[0.1, 65504]"), "[0.1, 65504.0]");
}

static void every_bf16_reads_back(UNUSED void **state) {
    enum { FINITE = 0x7f80 };
    static uint16_t bits[FINITE];
    for (int i = 0; i < FINITE; i++) bits[i] = (uint16_t)i;
    const char *text = rv_to_string(cx, rv_to_json(cx, rv_wrap(cx, bits, RV_BF16, RV_DIMS(FINITE))));
    assert_memory_equal(rv_data(typed(RV_BF16, text)), bits, sizeof bits);
}

static void strings_unescape(UNUSED void **state) {
    assert_json(json("\"\\u00e9\\ud83d\\ude00\\/\\u0000\\b\\\"€\""), "\"é😀/\\u0000\\b\\\"€\"");
    const char *text = "'it\\'s \"so\"' rest";
    char value[16] = "";
    assert_string_equal(rv_scan_string(text, text + strlen(text), value).end, " rest");
    assert_string_equal(value, "it's \"so\"");
    static const char *const bad[] = {"\"\\x\"",          "\"\\ud83d\"",  "\"\\ude00\"", "\"\\u12\"", "\"\xc0\x80\"",
                                      "\"\xed\xa0\x80\"", "\"\xe2\x82\"", "\"a\nb\"",    "\"\1\""};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) assert_fails(json(bad[i]), RV_ERROR_SYNTAX, "string");
}

static void lists_are_dense_when_they_can_be(UNUSED void **state) {
    assert_json(json("[[1, 2], [3.5, 4]]"), "[[1.0, 2.0], [3.5, 4.0]]");
    assert_int_equal(rv_dtype_of(json("[[true], [false]]")), RV_BOOL);
    assert_json(rv_shape(cx, json(" [ [ ] , [ ] ] ")), "[2, 0]");
    assert_int_equal(rv_dtype_of(rv_mul(cx, typed(RV_F32, "1"), json("[0.5]"))), RV_F64);
    static const char *const mixed[] = {"[1, 2.5, \"a\"]",           "[1, true]",
                                        "[[true], [1], [2.5, 3.5]]", "[9007199254740993, 0.5]",
                                        "[0.5, 9007199254740993]",   "[-1, 18446744073709551615]",
                                        "[[1, 2], [3, [4]], 5]",     "[1, {\"a\": [2, null], \"b\": {}}]"};
    for (size_t i = 0; i < sizeof mixed / sizeof *mixed; i++) {
        assert_int_equal(rv_kind_of(json(mixed[i])), RV_LIST);
        assert_json(json(mixed[i]), mixed[i]);
    }
}

static void bad_json_names_the_place(UNUSED void **state) {
    assert_fails(json("[1,\n \"é\" 3]"), RV_ERROR_SYNTAX, "line 2, column 6 '3'");
    assert_fails(json("{\"a\": 1, \"a\": 2}"), RV_ERROR_VALUE, "repeated");
    static const char *const bad[] = {"", "[1,]", "{\"a\": 1,}", "{a: 1}", "01", "+1", ".5", "1.", "'a'", "1 2", "nul"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) assert_fails(json(bad[i]), RV_ERROR_SYNTAX, "line");
    const char *whole = "{\"a\": [[1.5e3, -Infinity], [true, \"\\ud83d\\ude00é\"]], \"b\": null}";
    for (size_t bytes = 0; bytes < strlen(whole); bytes++)
        assert_fails(rv_from_json(cx, memcpy(guarded(bytes), whole, bytes), bytes), RV_ERROR_SYNTAX, "line");
}

static rv_array *nested(int depth) {
    char text[1024];
    memset(text, '[', (size_t)depth);
    text[depth] = '1';
    memset(text + depth + 1, ']', (size_t)depth);
    return rv_from_json(cx, text, 2 * (size_t)depth + 1);
}

static void nesting_has_a_limit(UNUSED void **state) {
    assert_int_equal(rv_dims_of(nested(RV_MAX_RANK)).rank, RV_MAX_RANK);
    assert_fails(nested(RV_MAX_NESTING + 1), RV_ERROR_LIMIT, "256");
}

static bool refuse_text(UNUSED void *user, UNUSED const char *text, UNUSED size_t bytes) { return false; }

static void writing_follows_strides_and_can_fail(UNUSED void **state) {
    assert_json(rv_t(cx, json("[[1, 2], [3, 4]]")), "[[1, 3], [2, 4]]");
    rv_array *large = rv_t(cx, rv_random(cx, RV_DIMS(100, 1001), rv_int(cx, 1)));
    assert_json(rv_all(cx, rv_eq(cx, json(rv_to_string(cx, rv_to_json(cx, large))), large), RV_ALL_AXES), "true");
    assert_fails(rv_write_json(cx, large, refuse_text, NULL), RV_ERROR_FILE, "write");
    assert_fails(rv_to_json(cx, rv_builtin(cx, RV_ADD)), RV_ERROR_TYPE, "function");
}

static rv_array *make_pair(rv_ctx *context, void *fail) {
    void *elements;
    rv_array *pair = rv_blank(context, fail ? RV_ANY : RV_U8, RV_DIMS(2), &elements);
    if (pair) memcpy(elements, (uint8_t[]){1, 2}, 2);
    return pair;
}

static void other_libraries_can_make_values(UNUSED void **state) {
    assert_json(rv_hand_over(cx, rv_share(rv_framed(cx, "pair", make_pair, NULL))), "[1, 2]");
    assert_true(rv_may_continue(cx));
    assert_fails(rv_framed(cx, "pair", make_pair, cx), RV_ERROR_TYPE, "pair: numeric");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(floats_are_correctly_rounded),
        TEST(integers_are_exact),
        TEST(a_number_ends_where_it_should),
        TEST(floats_print_shortest),
        TEST(every_bf16_reads_back),
        TEST(strings_unescape),
        TEST(lists_are_dense_when_they_can_be),
        TEST(bad_json_names_the_place),
        TEST(nesting_has_a_limit),
        TEST(writing_follows_strides_and_can_fail),
        TEST(other_libraries_can_make_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
