/* Whether a result shows borrowed memory depends on the function, and never on sizes, dtypes or values. */
#include "programs.h"

#include "array/packed.h"
#include "array/value.h"

#include <stdio.h>
#include <string.h>

static rv_array *lent(rv_array *x, UNUSED const void *how) {
    return rv_is_dense(x) ? rv_wrap(cx, rv_data(rv_contiguous(cx, x)), x->dtype, rv_dims_of(x)) : x;
}

static bool is_view(const rv_array *value) {
    value = rv_leaves_of(value);
    for (int64_t i = 0; (value->kind == RV_LIST || value->kind == RV_RECORD) && i < value->size; i++)
        if (is_view(value->cells[i])) return true;
    return rv_is_dense(value) && value->borrowed;
}

static bool gives_views(const char *name) {
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(" T transpose reverseAxis reverseDeep sliceDeep drop squeeze windows view vectorize bitcast "
                  " moveAxis matrixTranspose unstack diagonal broadcastTo partition ",
                  word);
}

/* Tries every choice of `pool` for the arguments from `filled` on. */
static void try_arguments(const char *name, rv_fn *f, const rv_array *pool, rv_array **args, int filled, int most) {
    rv_begin(cx);
    rv_array *result = rv_call(cx, f, args, filled);
    if (result && is_view(result)) fail_msg("%s gives a view of %d arguments", name, filled);
    rv_end(cx);
    for (int64_t i = 0; filled < most && i < pool->size; i++) {
        args[filled] = pool->cells[i];
        try_arguments(name, f, pool, args, filled + 1, most);
    }
}

static void other_functions_never_give_a_view(UNUSED void **state) {
    static const char *const arguments =
        "{a: cast(1, 'f32'), b: [0], c: [1], d: cast([[1]], 'f32'), e: cast([[1, 0]], 'u8'), f: [[0, 0]], g: [true],"
        " h: true, i: 0, j: 1, k: [], l: null, m: add, n: x => x, o: (x, y) => y, p: 'f32', q: [1.0], r: [1, 1]}";
    rv_array *pool = map_fields(rv_eval(cx, arguments, NULL, NULL), lent, NULL), *args[4];
    for (int i = 0; rv_function_at(i); i++) {
        const rv_function_info *row = rv_function_at(i);
        int most = strstr(row->parameters, "...") ? 3 : 1;
        for (const char *at = row->parameters; (at = strchr(at + 1, ','));) most++;
        if (!gives_views(row->name))
            try_arguments(row->name, rv_function_named(cx, row->name), pool, args, 0, (int)rv_lesser(most, 4));
    }
}

static void assert_views(const char *const *programs, bool expected) {
    static const int64_t shapes[][2] = {{1, 1}, {1, 5}, {5, 1}, {3, 4}, {20, 300}};
    for (int i = 0; i < 2 * RV_COUNT(shapes); i++) {
        rv_begin(cx);
        const int64_t *shape = shapes[i / 2];
        rv_array *inputs = map_fields(workload_inputs(shape[0], shape[1], i % 2 ? RV_U8 : RV_F32), lent, NULL);
        for (const char *const *program = programs; *program; program++) {
            rv_array *result = rv_eval(cx, *program, inputs, NULL);
            if (!result || is_view(result) != expected)
                fail_msg("%s, on [%d, %d]: %s", *program, (int)shape[0], (int)shape[1], result ? "" : rv_message(cx));
        }
        rv_end(cx);
    }
}

static void the_listed_functions_always_do(UNUSED void **state) {
    assert_views((const char *[]){"T(x)",
                                  "transpose(image, 2, 0, 1)",
                                  "reverseAxis(x, 0)",
                                  "reverseDeep(x)",
                                  "sliceDeep(x, [0, 0])",
                                  "drop(x, [0, 1])",
                                  "squeeze(x[newaxis], 0)",
                                  "windows(x, 1)",
                                  "view(x, [-1])",
                                  "vectorize(x)",
                                  "bitcast(x, 'i8')",
                                  "x[0]",
                                  "x[:, 0]",
                                  "x[:1, ::2]",
                                  "x[...]",
                                  "moveAxis(image, 0, -1)",
                                  "matrixTranspose(x)",
                                  "unstack(x)",
                                  "diagonal(x)",
                                  "broadcastTo(row, shape(x))",
                                  NULL},
                 true);
}

static void selections_and_lists_never_do(UNUSED void **state) {
    assert_views((const char *[]){"x[[0]]",
                                  "x[col > 0]",
                                  "x[:, row > 0]",
                                  "x[x > 0]",
                                  "x[arange(size(col))]",
                                  "x[0, 0]",
                                  "[x, row]",
                                  "[x, y]",
                                  "[x, 'a']",
                                  "{a: v, b: u}[v > 0]",
                                  "resize(image, shape(x), [0, 1])",
                                  "take(x, shape(x))",
                                  "reshape([size(x)], v)",
                                  "pad(x, [[0, 0], [0, 0]])",
                                  "rotateAxis(x, 0)",
                                  "z = x; z[x < 0] = 1; z",
                                  "z = x; z[:0] = 1; z",
                                  "generate(() => x, 1)",
                                  "iterate(a => a, x, 1)",
                                  NULL},
                 false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(other_functions_never_give_a_view),
        TEST(the_listed_functions_always_do),
        TEST(selections_and_lists_never_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
