/* Labels each handwritten digit like its nearest neighbour, and counts how many come out right.
 *
 *     cc digits.c $(pkg-config --cflags --libs ravel-io) -o digits
 *     ./digits data/digits.npy data/labels.npy */
#include <ravel/io.h>
#include <ravel/ravel.h>
#include <stdio.h>

static int64_t count_right(rv_ctx *cx, rv_array *digits, rv_array *labels) {
    rv_fn *gap = rv_compile(cx, "(x, y) => abs(x - y)");
    rv_array *distances = rv_inner(cx, digits, rv_t(cx, digits), rv_builtin(cx, RV_ADD), gap, NULL);

    /* A digit must not be its own neighbour. */
    rv_array *index = rv_arange(cx, NULL, rv_size(cx, labels), NULL);
    rv_array *diagonal = rv_outer(cx, index, index, rv_builtin(cx, RV_EQ), RV_ATOMS);
    rv_array *others = rv_boolean_mask_update(cx, distances, diagonal, rv_int(cx, 1000000), 0, true);

    rv_array *guesses = rv_at_array(cx, labels, rv_argmin(cx, others, 1));
    return rv_to_int(cx, rv_sum(cx, rv_eq(cx, guesses, labels), RV_ALL_AXES));
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: digits DIGITS.npy LABELS.npy\n", stderr);
        return 2;
    }
    rv_ctx *cx = rv_ctx_new(NULL);
    rv_begin(cx);
    rv_buffer *pixels = rv_buffer_create_dynamic(cx, RV_U8);
    rv_buffer_load(cx, pixels, rv_load(cx, argv[1], NULL));
    rv_array *labels = rv_load(cx, argv[2], NULL);
    int64_t right = count_right(cx, rv_buffer_array(cx, pixels), labels), total = rv_length(labels);

    /* One check sees the first error of all those calls. */
    rv_status status = rv_end(cx);
    if (status == RV_OK) {
        printf("%lld of %lld right\n", (long long)right, (long long)total);
    } else {
        fprintf(stderr, "%s\n", rv_message(cx));
    }
    rv_buffer_free(pixels);
    rv_ctx_free(cx);
    return status == RV_OK ? 0 : 2;
}
