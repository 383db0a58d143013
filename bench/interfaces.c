/* The same programs through rv_call, rv_call_into and rv_fuse. Prints JSON for interfaces.py, with the programs. */
#include "timing.h"

#include <ravel/ravel.h>
#include <stdio.h>

enum { ROUNDS = 200, MOST_ARGUMENTS = 3, WAYS = 3 };

static rv_array *row_mean(rv_ctx *cx, rv_array *x) {
    return rv_summarise(cx, RV_MEAN, x, &(rv_summary_options){(int[]){1}, 1, .keepdims = true});
}

static rv_array *layer_norm(rv_ctx *cx, rv_array *const *args, int count, void *user) {
    (void)count, (void)user;
    rv_array *d = rv_sub(cx, args[0], row_mean(cx, args[0]));
    rv_array *spread = rv_sqrt(cx, rv_add(cx, row_mean(cx, rv_mul(cx, d, d)), rv_float(cx, 1e-5)));
    return rv_add(cx, rv_mul(cx, rv_div(cx, d, spread), args[1]), args[2]);
}

static rv_array *blend(rv_ctx *cx, rv_array *const *args, int count, void *user) {
    (void)count, (void)user;
    rv_array *full = rv_int(cx, 255), *front = rv_mul(cx, args[0], args[2]);
    rv_array *sum = rv_add(cx, front, rv_mul(cx, args[1], rv_sub(cx, full, args[2])));
    return rv_cast(cx, rv_floor_div(cx, rv_add(cx, sum, rv_int(cx, 127)), full), RV_U8);
}

static rv_array *nearest_centre(rv_ctx *cx, rv_array *const *args, int count, void *user) {
    (void)count, (void)user;
    rv_array *points = rv_index(cx, args[0], (rv_subscript[]){{.kind = RV_SLICE}, {.kind = RV_NEW_AXIS}}, 2);
    return rv_argmin(cx, rv_sum(cx, rv_pow(cx, rv_sub(cx, points, args[1]), rv_int(cx, 2)), 2), 1);
}

static const struct {
    const char *name, *text, *arguments;
    rv_value_callback *calls;
} programs[] = {
    {"layer_norm",
     "(x, g, b) => { d = x - mean(x, axis=1, keepdims=true);"
     " return d / sqrt(mean(d * d, axis=1, keepdims=true) + 1e-5) * g + b }",
     "f = s => cast(random(s, 1), 'f32'); {x: f([512, 768]), g: f([768]), b: f([768])}", layer_norm},
    {"blend", "(a, b, m) => cast(floorDiv(a * m + b * (255 - m) + 127, 255), 'u8')",
     "f = (c, k) => cast(random([720, 1280, c], k) * 255, 'u8'); {a: f(3, 1), b: f(3, 2), m: f(1, 3)}", blend},
    {"nearest_centre", "(p, c) => argmin(sum((p[:, newaxis] - c) ** 2, axis=2), axis=1)",
     "f = n => cast(random([n, 3], n), 'f32'); {p: f(200000), c: f(16)}", nearest_centre},
};

static void time_program(rv_ctx *cx, int index) {
    rv_array *given = rv_eval(cx, programs[index].arguments, NULL, NULL), *args[MOST_ARGUMENTS];
    int count = (int)rv_length(given);
    for (int i = 0; i < count; i++) args[i] = rv_field_at(cx, given, i);
    rv_fn *f = rv_compile(cx, programs[index].text);
    rv_buffer *out = rv_buffer_create_dynamic(cx, rv_dtype_of(rv_call(cx, f, args, count)));
    double times[WAYS][ROUNDS];
    for (int run = 0; run < WAYS * ROUNDS; run++) {
        double start = now_ms();
        rv_begin(cx);
        if (run % WAYS == 0) rv_call(cx, f, args, count);
        if (run % WAYS == 1) rv_call_into(cx, f, args, count, out);
        if (run % WAYS == 2) rv_fuse(cx, programs[index].calls, args, count, NULL);
        if (rv_end(cx) != RV_OK) rv_raise(cx, RV_ERROR_VALUE, rv_message(cx));
        times[run % WAYS][run / WAYS] = now_ms() - start;
    }
    rv_buffer_free(out);
    printf("{\"name\": \"%s\", \"text\": \"%s\", \"arguments\": \"%s\", ", programs[index].name, programs[index].text,
           programs[index].arguments);
    printf("\"ms\": {\"rv_call\": %f, \"rv_call_into\": %f, \"rv_fuse\": %f}}\n", percentile(times[0], ROUNDS, 0),
           percentile(times[1], ROUNDS, 0), percentile(times[2], ROUNDS, 0));
}

int main(void) {
    rv_ctx *cx = rv_ctx_new(NULL);
    for (int i = 0; i < (int)(sizeof programs / sizeof *programs); i++) time_program(cx, i);
    bool has_failed = rv_error(cx) != RV_OK;
    if (has_failed) fprintf(stderr, "%s\n", rv_message(cx));
    rv_ctx_free(cx);
    return has_failed;
}
