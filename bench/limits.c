/* What one core can do at best: the time to read some bytes and write some others, or to do some f32 multiply-adds,
 * whichever is longer.
 *
 *     bench_limits READ_BYTES WRITTEN_BYTES MULTIPLY_ADDS
 *
 * It is compiled for this very CPU, and tries plain and streaming stores, one and four runs of memory at a time, and
 * prefetching. */
#if defined(__AVX512VBMI2__)
#define RV_ISA_avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define RV_ISA_avx2
#elif defined(__aarch64__)
#define RV_ISA_neon
#endif
#include "kernels/simd.h"
#include "timing.h"

#include <math.h>
#include <ravel/ravel.h>
#include <stdio.h>

enum { REPEATS = 21, SUMS = 12, PIECE_VECTORS = 512 / VECTOR_BYTES, RUNS = 4 };

typedef struct traffic {
    vf32 *from, *to;
    int64_t pieces, reads, writes; /* vectors in each piece */
} traffic;

static volatile f32 sink;

INLINE void move(const traffic *job, int runs, bool streams, bool prefetches) {
    const traffic t = *job;
    vu8 seen = {0};
    for (int64_t piece = 0; piece < t.pieces; piece++) {
        int64_t at = piece % runs * (t.pieces / runs) + piece / runs;
        if (prefetches) look_ahead(t.from + at * t.reads, t.reads * VECTOR_BYTES);
#pragma GCC unroll 4
        for (int64_t i = 0; i < t.reads; i++) seen |= (vu8)t.from[at * t.reads + i];
        for (vf32 *to = t.to + piece * t.writes; to < t.to + (piece + 1) * t.writes; to++) {
            if (streams) stream_vector(to, seen);
            if (!streams) *to = (vf32)seen;
        }
    }
    stream_fence();
    sink = ((vf32)seen)[0];
}

static double memory_ms(const traffic *job, int way) {
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        double start = now_ms();
        if (way & 1)
            move(job, way & 2 ? RUNS : 1, true, way & 4);
        else
            move(job, way & 2 ? RUNS : 1, false, way & 4);
        times[i] = now_ms() - start;
    }
    return percentile(times, REPEATS, 50);
}

static double arithmetic_ms(int64_t multiply_adds) {
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        vf32 sums[SUMS], half = splat_f32(sink * 0 + 0.5F);
        for (int k = 0; k < SUMS; k++) sums[k] = splat_f32((f32)k);
        double start = now_ms();
        for (int64_t done = 0; done < multiply_adds; done += SUMS * LANES(f32)) {
#pragma GCC unroll 12
            for (int k = 0; k < SUMS; k++) sums[k] = fma_f32(sums[k], half, half);
        }
#pragma GCC unroll 12
        for (int k = 0; k < SUMS; k++) sink = sums[k][0];
        times[i] = now_ms() - start;
    }
    return percentile(times, REPEATS, 50);
}

static vf32 *touched(rv_ctx *cx, int64_t bytes) {
    void *memory = rv_buffer_data(rv_buffer_create_fixed(cx, RV_DIMS(bytes), RV_U8));
    return memset(memory, 1, (size_t)bytes);
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: bench_limits READ_BYTES WRITTEN_BYTES MULTIPLY_ADDS\n", stderr), 2;
    int64_t read = atoll(argv[1]), written = atoll(argv[2]);
    int64_t vectors = (read > written ? read : written) / VECTOR_BYTES, scale = PIECE_VECTORS;
    rv_ctx *cx = rv_ctx_new(NULL);
    /* The smaller side is rounded down to whole cache lines in each piece. */
    traffic job = {touched(cx, read), touched(cx, written), vectors / scale / RUNS * RUNS,
                   read * scale / vectors / 64 * 64 / VECTOR_BYTES, written * scale / vectors / 64 * 64 / VECTOR_BYTES};
    double memory = INFINITY;
    for (int way = 0; way < 8; way++) memory = fmin(memory, memory_ms(&job, way));
    printf("{\"median_ms\": %f}\n", fmax(memory, arithmetic_ms(atoll(argv[3]))));
    return 0;
}
