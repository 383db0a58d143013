/* What only a caller in C can get wrong: a NULL, a negative count, or an enum's value that has no name. */
#include "support.h"

#include "array/value.h"

#include <ravel/extend.h>

#define assert_needs(call) assert_fails(call, RV_ERROR_VALUE, "NULL")

enum { NO_SUCH = 99 };

static void a_null_array_is_an_error(UNUSED void **state) {
    rv_array *(*const of_one[])(rv_ctx *, rv_array *) = {rv_rank, rv_is_empty, rv_first, rv_lengths, rv_ragged};
    for (int i = 0; i < RV_COUNT(of_one); i++) assert_needs(of_one[i](cx, NULL));

    rv_fn *add = rv_builtin(cx, RV_ADD);
    for (int missing = 0; missing < 2; missing++) {
        rv_array *pair[] = {json("[1]"), json("[1]")};
        pair[missing] = NULL;
        rv_array *a = pair[0], *b = pair[1];
        assert_needs(rv_add(cx, a, b));
        assert_needs(rv_matmul(cx, a, b));
        assert_needs(rv_inner(cx, a, b, add, add, NULL));
        assert_needs(rv_outer(cx, a, b, add, RV_ATOMS));
        assert_needs(rv_map(cx, add, pair, 2));
        assert_needs(rv_concat(cx, pair, 2, 0));
        assert_needs(rv_call(cx, add, pair, 2));
        assert_needs(rv_invoke(cx, add, NULL, pair, 2));
        assert_needs(rv_explain(cx, add, NULL, pair, 2));
        assert_needs(rv_partition(cx, a, b));
        assert_needs(rv_group_by(cx, a, b));
        assert_needs(rv_gather(cx, a, b, 0));
        assert_needs(rv_gather_along(cx, a, b, 0));
        assert_needs(rv_member(cx, a, b));
        assert_needs(rv_search_sorted(cx, a, b, RV_LEFT, true));
        assert_needs(rv_quantile(cx, a, b, 0, false));
        assert_needs(rv_pad(cx, a, b, NULL, RV_PAD_EDGE));
        assert_needs(rv_boolean_mask_update(cx, a, json("[true]"), b, 0, true));
        assert_needs(rv_set(cx, a, NULL, 0, b, RV_ATOMS));
        assert_needs(rv_index_update(cx, a, NULL, 0, b));
        assert_needs(rv_sample(cx, json("[[1]]"), a, b, NULL));
        assert_needs(rv_convolve(cx, a, b, NULL));
        assert_needs(rv_call_consuming(cx, add, a ? rv_share(a) : NULL, &b, 1));
    }
    assert_needs(rv_vectorize(cx, NULL, RV_ATOMS));
    assert_needs(rv_cumsum(cx, NULL, 0));
    assert_needs(rv_unique_along(cx, NULL, 0));
    assert_needs(rv_iterate(cx, add, NULL, RV_DIMS(1)));
    assert_needs(rv_take(cx, rv_ragged(cx, json("[[1]]")), NULL, NULL));
}

static void so_is_any_other_null_that_is_needed(UNUSED void **state) {
    rv_array *x = json("[[1]]");
    rv_fn *add = rv_builtin(cx, RV_ADD);
    assert_needs(rv_transpose(cx, x, NULL, 2));
    assert_needs(rv_reverse_axis(cx, x, NULL, 1));
    assert_needs(rv_move_axis(cx, x, NULL, (int[]){0}, 1));
    assert_needs(rv_move_axis(cx, x, (int[]){0}, NULL, 1));
    assert_needs(rv_index(cx, x, NULL, 1));
    assert_needs(rv_index(cx, x, &(rv_subscript){.kind = RV_AT}, 1));
    assert_needs(rv_index_update(cx, x, NULL, 1, x));
    assert_needs(rv_map(cx, add, NULL, 2));
    assert_needs(rv_elementwise(cx, RV_ADD, NULL, 2));
    assert_needs(rv_record(cx, NULL, &x, 1));
    assert_needs(rv_field(cx, json("{}"), NULL));
    assert_needs(rv_compile(cx, NULL));
    assert_needs(rv_eval(cx, NULL, NULL, NULL));
    assert_needs(rv_framed(cx, "work", NULL, NULL));
    assert_needs(rv_block_callback(cx, NULL));
    assert_needs(rv_write_json(cx, x, NULL, NULL));
    assert_fails(rv_dtype_named(cx, NULL), RV_ERROR_TYPE, "dtype");
    assert_fails(rv_raise(cx, RV_OK, NULL), RV_ERROR_CALLBACK, "callback failed");
    assert_json(rv_move_axis(cx, x, NULL, NULL, 0), "[[1]]");
    assert_json(rv_index_update(cx, x, NULL, 0, json("[[2]]")), "[[2]]");
    assert_json(rv_call_named(cx, rv_compile(cx, "1 + 2"), NULL, NULL, 0), "3");
    assert_needs(rv_blank(cx, RV_U8, RV_DIMS(0), NULL));
}

/* rv_ctx_new gives NULL when there is no memory, and a caller may go on until it checks. */
static void a_null_context_is_out_of_memory(UNUSED void **state) {
    rv_array *x = json("[1]");
    rv_fn *negate = rv_builtin(cx, RV_NEG);
    rv_clear(NULL);
    rv_discard(NULL, x);
    rv_restate(NULL, RV_ERROR_TYPE);
    rv_on_show(NULL, NULL, NULL);
    assert_null(rv_call(NULL, negate, &x, 1));
    assert_null(rv_invoke(NULL, negate, NULL, &x, 1));
    assert_null(rv_search_sorted(NULL, x, x, RV_LEFT, true));
    assert_null(rv_sort(NULL, x, 0));
    assert_null(rv_partition(NULL, x, x));
    assert_int_equal(rv_call_into(NULL, negate, &x, 1, NULL), RV_ERROR_MEMORY);
    assert_int_equal(rv_call_into_record(NULL, negate, &x, 1, NULL, 0), RV_ERROR_MEMORY);
    assert_string_equal(rv_instruction_set(NULL), "baseline");
}

static void counts_are_not_negative(UNUSED void **state) {
    rv_array *x = json("[[1]]");
    const int axes[] = {0};
    assert_fails(rv_list(cx, &x, -1), RV_ERROR_VALUE, "-1");
    assert_fails(rv_move_axis(cx, x, axes, axes, -1), RV_ERROR_VALUE, "-1");
    assert_fails(rv_summarise(cx, RV_SUM, x, &(rv_summary_options){.axes = axes, .axis_count = -1}), RV_ERROR_VALUE,
                 "-1");
    assert_fails(rv_tensordot(cx, x, x, axes, axes, -1), RV_ERROR_SHAPE, "-1");
    assert_fails(rv_resize(cx, x, (rv_dims){.rank = -1}, NULL), RV_ERROR_SHAPE, "-1");
    assert_fails(rv_reverse_deep(cx, x, -1), RV_ERROR_VALUE, "depth -1");
    assert_fails(rv_outer(cx, x, x, rv_builtin(cx, RV_ADD), -1), RV_ERROR_VALUE, "depth -1");
    assert_fails(rv_field_at(cx, json("{\"a\": 1}"), -2), RV_ERROR_INDEX, "-2");
    assert_fails(rv_elementwise(cx, RV_NEG, &x, 0), RV_ERROR_TYPE, "1 0");
}

static void enums_have_only_their_named_values(UNUSED void **state) {
    rv_array *x = typed(RV_U8, "[[1]]"), *v = json("[1]"), *one = json("1");
    assert_fails(rv_elementwise(cx, (rv_op)NO_SUCH, &x, 1), RV_ERROR_VALUE, "99");
    assert_fails(rv_pad(cx, x, one, NULL, (rv_pad_mode)NO_SUCH), RV_ERROR_VALUE, "99");
    assert_fails(rv_meshgrid(cx, &v, 1, (rv_indexing)NO_SUCH), RV_ERROR_VALUE, "99");
    assert_fails(rv_index(cx, x, &(rv_subscript){.kind = (rv_subscript_kind)NO_SUCH}, 1), RV_ERROR_VALUE, "99");
    assert_fails(rv_quantize(cx, x, one, one, RV_U8, RV_ALL_AXES, (rv_rounding)NO_SUCH), RV_ERROR_VALUE, "99");
    assert_fails(rv_yuv_to_rgb_with(cx, x, x, x, (rv_yuv_range)NO_SUCH, RV_BT601), RV_ERROR_VALUE, "99");
    assert_fails(rv_yuv_to_rgb_with(cx, x, x, x, RV_FULL_RANGE, (rv_yuv_matrix)NO_SUCH), RV_ERROR_VALUE, "99");
    assert_fails(rv_norm(cx, x, &(rv_norm_options){.kind = (rv_norm_kind)NO_SUCH}), RV_ERROR_VALUE, "norm");
    assert_fails(rv_correlate(cx, x, x, &(rv_correlate_options){.border = (rv_pad_mode)NO_SUCH}), RV_ERROR_VALUE,
                 "border");
    assert_fails(rv_sample(cx, x, one, one, &(rv_sample_options){.border = (rv_pad_mode)NO_SUCH}), RV_ERROR_VALUE,
                 "sample");
    assert_fails(rv_mel_filters(cx, 8000, 16, 2, 0, 4000, (rv_mel_scale)NO_SUCH), RV_ERROR_VALUE, "scale");
    const rv_resize_options resizes[] = {
        {.align = (rv_resize_align)NO_SUCH}, {.antialias = (rv_antialias)NO_SUCH}, {.like = (rv_resize_like)NO_SUCH}};
    for (int i = 0; i < RV_COUNT(resizes); i++)
        assert_fails(rv_resize(cx, x, RV_DIMS(2, 2), resizes + i), RV_ERROR_VALUE, "resize");
    assert_fails(rv_wrap(cx, "", (rv_dtype)NO_SUCH, RV_DIMS(1)), RV_ERROR_TYPE, "dtype");
    assert_fails(rv_blank(cx, RV_ANY, RV_DIMS(1), &(void *){NULL}), RV_ERROR_TYPE, "dtype");
    assert_string_equal(rv_dtype_name((rv_dtype)NO_SUCH), "unknown");
}

static void buffers_check_what_they_are_given(UNUSED void **state) {
    assert_null(rv_buffer_data(NULL));
    assert_int_equal(rv_buffer_dtype(NULL), RV_ANY);
    assert_int_equal(rv_buffer_flat_size(NULL) + rv_buffer_type_size(NULL), 0);

    rv_buffer *a = rv_buffer_create_dynamic(cx, RV_I64), *b = rv_buffer_create_dynamic(cx, RV_I64);
    rv_fn *f = rv_compile(cx, "() => ({a: [1], b: [2]})");
    assert_fails(rv_buffer_create_from(cx, a, RV_ANY), RV_ERROR_TYPE, "numeric");
    assert_fails(rv_buffer_load(cx, a, json("[\"text\"]")), RV_ERROR_TYPE, "numbers");
    assert_needs(rv_buffer_load(cx, a, NULL));
    assert_needs(rv_buffer_load(cx, NULL, json("[1]")));
    assert_needs(rv_call_into(cx, rv_compile(cx, "() => [1]"), NULL, 0, NULL));
    assert_needs(rv_call_into_record(cx, f, NULL, 0, NULL, 2));
    assert_needs(rv_call_into_record(cx, f, NULL, 0, (rv_field_buffer[]){{"a", a}, {NULL, b}}, 2));
    assert_needs(rv_call_into_record(cx, f, NULL, 0, (rv_field_buffer[]){{"a", a}, {"b", NULL}}, 2));
    assert_fails(rv_call_into_record(cx, f, NULL, 0, (rv_field_buffer[]){{"a", a}, {"a", b}}, 2), RV_ERROR_VALUE,
                 "\"a\"");
    assert_fails(rv_call_into_record(cx, f, NULL, 0, NULL, -1), RV_ERROR_VALUE, "-1");
    assert_int_equal(rv_call_into_record(cx, rv_compile(cx, "() => ({})"), NULL, 0, NULL, 0), RV_OK);
    rv_buffer_free(a);
    rv_buffer_free(b);
}

static void count_release(void *releases) { ++*(int *)releases; }

static const char *differ(void *out, const void *const *in, size_t count, UNUSED void *user) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)out)[i] = !((const uint8_t *)in[0])[i] != !((const uint8_t *)in[1])[i];
    return NULL;
}

static void a_callback_that_is_refused_is_released(UNUSED void **state) {
    int releases = 0;
    const rv_block_fn wrong[] = {{NULL, 2, RV_U8, RV_U8, &releases, count_release},
                                 {differ, 0, RV_U8, RV_U8, &releases, count_release},
                                 {differ, 2, RV_ANY, RV_U8, &releases, count_release},
                                 {differ, 2, RV_U8, RV_ANY, &releases, count_release}};
    for (int i = 0; i < RV_COUNT(wrong); i++)
        assert_fails(rv_block_callback(cx, wrong + i), RV_ERROR_VALUE, "block callback needs");
    assert_needs(rv_fused_callback(cx, NULL, &releases, count_release));
    assert_int_equal(releases, RV_COUNT(wrong) + 1);
}

static void a_block_callback_checks_its_arguments(UNUSED void **state) {
    rv_fn *f = rv_block_callback(cx, &(rv_block_fn){differ, 2, RV_BOOL, RV_BOOL, NULL, NULL});
    rv_array *args[] = {json("[true, true, false]"), json("[true, false]")};
    assert_json(rv_scan_axis(cx, args[0], f, 0, NULL, RV_ATOMS), "[true, false, false]");
    assert_fails(rv_call(cx, f, args, 2), RV_ERROR_SHAPE, "[3] [2]");
    assert_fails(rv_map(cx, f, args, 1), RV_ERROR_TYPE, "2 1");
}

static bool refuse(void *calls, UNUSED const char *text, UNUSED size_t bytes) {
    ++*(int *)calls;
    return false;
}

/* A longer prefix moves the point at which the writer's buffer is full through each token of what follows. */
static void a_sink_that_fails_is_not_called_again(UNUSED void **state) {
    rv_fn *items = rv_compile(cx, "(n, item) => [join(generate(() => ' ', n), ''), generate(() => item, 4000)]");
    const char *kinds[] = {"{key: 'text'}", "{z: complex([1, 2], 3)}", "{r: partition([1, 2, 3], [1, 2])}"};
    for (int kind = 0; kind < RV_COUNT(kinds); kind++) {
        for (int prefix = 1; prefix < 60; prefix++) {
            int calls = 0;
            rv_begin(cx);
            rv_array *value =
                rv_call(cx, items, (rv_array *[]){rv_int(cx, prefix), rv_eval(cx, kinds[kind], NULL, NULL)}, 2);
            assert_fails(rv_write_json(cx, value, refuse, &calls), RV_ERROR_FILE, "cannot write");
            assert_int_equal(calls, 1);
            rv_end(cx);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_null_array_is_an_error),
        TEST(so_is_any_other_null_that_is_needed),
        TEST(a_null_context_is_out_of_memory),
        TEST(counts_are_not_negative),
        TEST(enums_have_only_their_named_values),
        TEST(buffers_check_what_they_are_given),
        TEST(a_callback_that_is_refused_is_released),
        TEST(a_block_callback_checks_its_arguments),
        TEST(a_sink_that_fails_is_not_called_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
