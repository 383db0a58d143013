/* Times the work before and after a model, from C on one thread. bench/pipelines.py runs it:
 *
 *     bench_pipelines DIRECTORY
 *
 * It reads the recipes and raw inputs from the directory, writes each result there for checking, and prints a JSON
 * line per timing. */
#include "timing.h"

#include <ravel/ravel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEIGHT = 1080, WIDTH = 1920, SIDE = 640, CLASSES = 80, ANCHORS = 8400, SCORES = 50000 };
enum { REPEATS = 301, FRAMES = 10000, WARM_FRAMES = 1000, MOST_PLANTED = 300 };

static rv_ctx *cx;
static size_t live_bytes, allocations;

static void *counted_allocate(void *user, size_t bytes) {
    (void)user;
    live_bytes += bytes;
    allocations++;
    return malloc(bytes);
}

static void counted_free(void *user, void *memory, size_t bytes) {
    (void)user;
    live_bytes -= bytes;
    free(memory);
}

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "bench_pipelines: %s\n", rv_error(cx) ? rv_message(cx) : what);
    exit(1);
}

static void load(const char *path, void *data, size_t bytes) {
    FILE *file = fopen(path, "rb");
    require(file && fread(data, 1, bytes, file) == bytes && fclose(file) == 0, path);
}

static rv_fn *recipe(const char *path) {
    char source[4096] = {0};
    FILE *file = fopen(path, "r");
    require(file && fread(source, 1, sizeof source - 1, file) > 0 && feof(file) && fclose(file) == 0, path);
    return rv_compile(cx, source);
}

static rv_array *named(const char *name, rv_array *input) { return rv_record(cx, &name, &input, 1); }

static void save(const char *path, const void *data, size_t bytes) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0, path);
}

static void save_json(const char *path, rv_array *value) {
    const char *text = rv_to_string(cx, rv_to_json(cx, value));
    require(!rv_error(cx), path);
    save(path, text, strlen(text));
}

static void report(const char *name, double *times, int count) {
    printf("{\"%s\": {\"median_ms\": %.4f, \"p99_ms\": %.4f}}\n", name, percentile(times, count, 50),
           percentile(times, count, 99));
}

/* One frame's work: into `out` if there is one. */
static double time_call(rv_fn *f, rv_array *input, rv_buffer *out) {
    double start = now_ms();
    rv_begin(cx);
    require(out ? rv_call_into(cx, f, &input, 1, out) == RV_OK : rv_call(cx, f, &input, 1) != NULL, "the call failed");
    rv_end(cx);
    return now_ms() - start;
}

static void time_calls(const char *name, rv_fn *f, rv_array *input, rv_buffer *out) {
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) times[i] = time_call(f, input, out);
    report(name, times, REPEATS);
}

/* The same decoding, as it would be written without a library. */

typedef struct detection {
    float left, top, right, bottom, score;
    int label;
} detection;

static int best_first(const void *a, const void *b) {
    float first = ((const detection *)a)->score, second = ((const detection *)b)->score;
    return (first < second) - (first > second);
}

static float area(const detection *box) { return (box->right - box->left) * (box->bottom - box->top); }

static bool suppresses(const detection *a, const detection *b) {
    if (a->label != b->label) return false;
    float width = fminf(a->right, b->right) - fmaxf(a->left, b->left);
    float height = fminf(a->bottom, b->bottom) - fmaxf(a->top, b->top);
    return width > 0 && height > 0 && width * height / (area(a) + area(b) - width * height) > 0.45F;
}

static int decode_by_hand(float (*out)[ANCHORS], detection *found) {
    static float best[ANCHORS];
    memcpy(best, out[4], sizeof best);
    for (int label = 1; label < CLASSES; label++)
        for (int i = 0; i < ANCHORS; i++) best[i] = out[4 + label][i] > best[i] ? out[4 + label][i] : best[i];
    int count = 0, kept = 0;
    for (int i = 0; i < ANCHORS; i++) {
        if (best[i] <= 0.25F) continue;
        int label = 0;
        while (out[4 + label][i] != best[i]) label++;
        float x = out[0][i], y = out[1][i], half_width = out[2][i] / 2, half_height = out[3][i] / 2;
        found[count++] = (detection){x - half_width, y - half_height, x + half_width, y + half_height, best[i], label};
    }
    qsort(found, count, sizeof *found, best_first);
    for (int i = 0; i < count; i++) {
        int other = 0;
        while (other < kept && !suppresses(&found[other], &found[i])) other++;
        if (other == kept) found[kept++] = found[i];
    }
    return kept;
}

static void time_decoding_by_hand(float (*out)[ANCHORS]) {
    static detection found[ANCHORS];
    double times[REPEATS];
    int kept = 0;
    for (int i = 0; i < REPEATS; i++) {
        double start = now_ms();
        kept = decode_by_hand(out, found);
        times[i] = now_ms() - start;
    }
    report("a C loop", times, REPEATS);
    save("by_hand.bin", found, kept * sizeof *found);
}

/* Each frame has its own number of confident anchors. */
static void time_changing_frames(rv_fn *decode, rv_array *input, float (*out)[ANCHORS]) {
    static double times[FRAMES];
    size_t warm_bytes = 0, warm_allocations = 0;
    memset(out[4], 0, CLASSES * sizeof out[4]);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == WARM_FRAMES) {
            warm_bytes = live_bytes;
            warm_allocations = allocations;
        }
        float *scores = out[4 + frame % CLASSES];
        for (long i = random() % (MOST_PLANTED + 1); i > 0; i--) scores[random() % ANCHORS] = 0.3F + (float)i / 1000;
        times[frame] = time_call(decode, input, NULL);
        memset(scores, 0, sizeof out[4]);
    }
    report("frames", times, FRAMES);
    printf("{\"memory\": {\"warm_bytes\": %zu, \"final_bytes\": %zu, \"allocations_since_warm\": %zu}}\n", warm_bytes,
           live_bytes, allocations - warm_allocations);
}

static void run_letterbox(void) {
    static uint8_t frame[HEIGHT][WIDTH][3];
    load("frame.bin", frame, sizeof frame);
    rv_buffer *input = rv_buffer_create_fixed(cx, RV_DIMS(3, SIDE, SIDE), RV_F32);
    rv_array *pixels = rv_wrap(cx, frame, RV_U8, RV_DIMS(HEIGHT, WIDTH, 3));
    time_calls("letterbox", recipe("letterbox.rv"), named("frame", pixels), input);
    save("letterbox.bin", rv_buffer_data(input), rv_buffer_flat_size(input) * sizeof(float));
    rv_buffer_free(input);
    rv_trim(cx);
}

static void run_top_k(void) {
    static float scores[SCORES];
    load("scores.bin", scores, sizeof scores);
    rv_fn *top = rv_compile(cx, "scores => topK(scores, 50)");
    rv_array *input = rv_wrap(cx, scores, RV_F32, RV_DIMS(SCORES));
    time_calls("topK", top, input, NULL);
    save_json("topK.json", rv_call(cx, top, &input, 1));
}

static void run_detector(void) {
    static float out[4 + CLASSES][ANCHORS];
    load("detector.bin", out, sizeof out);
    rv_fn *decode = recipe("yolo.rv");
    rv_array *input = named("out", rv_wrap(cx, out, RV_F32, RV_DIMS(1, 4 + CLASSES, ANCHORS)));
    time_calls("decode", decode, input, NULL);
    save_json("decode.json", rv_call(cx, decode, &input, 1));
    time_decoding_by_hand(out);
    time_changing_frames(decode, input, out);
}

int main(int argc, char **argv) {
    cx = rv_ctx_new(&(rv_options){.allocator = {counted_allocate, counted_free, NULL}});
    require(argc == 2 && chdir(argv[1]) == 0, "usage: bench_pipelines DIRECTORY");
    run_letterbox();
    run_top_k();
    run_detector();
    rv_ctx_free(cx);
    return 0;
}
