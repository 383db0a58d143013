/* The cost of small calls from C, each in a scope of its own, as a JSON object of nanoseconds. */
#include "timing.h"

#include <ravel/ravel.h>
#include <stdio.h>

enum { CALLS = 10000, REPEATS = 51 };

static rv_ctx *cx;
static rv_array *operands[2];
static rv_fn *blend;
static rv_buffer *output;

static void add(void) { rv_add(cx, operands[0], operands[1]); }
static void sum(void) { rv_sum(cx, operands[0], RV_ALL_AXES); }
static void call(void) { rv_call(cx, blend, operands, 2); }
static void call_into(void) { rv_call_into(cx, blend, operands, 2, output); }

static double nanoseconds(void (*work)(void)) {
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        double start = now_ms();
        for (int k = 0; k < CALLS; k++) {
            rv_begin(cx);
            work();
            if (rv_end(cx) != RV_OK) fprintf(stderr, "%s\n", rv_message(cx)), exit(1);
        }
        times[i] = (now_ms() - start) * 1e6 / CALLS;
    }
    return percentile(times, REPEATS, 50);
}

int main(void) {
    static const float x[16] = {1, 2, 3}, y[16] = {4, 5, 6};
    cx = rv_ctx_new(NULL);
    operands[0] = rv_wrap(cx, x, RV_F32, RV_DIMS(16));
    operands[1] = rv_wrap(cx, y, RV_F32, RV_DIMS(16));
    blend = rv_compile(cx, "(x, y) => x * 2 + y");
    output = rv_buffer_create_fixed(cx, RV_DIMS(16), RV_F32);
    printf("{\"rv_add\": %.0f, \"rv_sum\": %.0f, \"rv_call\": %.0f, \"rv_call_into\": %.0f}\n", nanoseconds(add),
           nanoseconds(sum), nanoseconds(call), nanoseconds(call_into));
    rv_buffer_free(output);
    rv_ctx_free(cx);
    return 0;
}
