/* Fourier transforms and resampling. Each lane of a vector holds a signal of its own, so the work is that of a scalar
 * loop, and has the same bits at any width. Complex numbers are pairs, and steps count real ones. */
#pragma once

#include "kernels/dispatch.h"

enum {
    RV_SIGNAL_LANES = 16,        /* how many signals a call takes, which fills the widest vector */
    RV_SIGNAL_VECTOR_BYTES = 64, /* work space is counted in these */
    RV_LARGEST_RADIX = 97        /* past this prime, Bluestein's convolution is quicker */
};

/* A transform in place, by decimation in frequency. */
typedef struct rv_fft_stages {
    int64_t length;
    uint8_t radices[40];   /* each is 2, 4 or an odd prime, and their product is the length */
    const void *roots;     /* exp(-2 pi i k / length) for each k */
    const int32_t *places; /* where each frequency ends up */
} rv_fft_stages;

/* Signals as the rows or the columns of a complex matrix. */
typedef struct rv_signals {
    char *data;
    int64_t row_step;
    bool are_columns;
} rv_signals;

typedef struct rv_fft_sweep {
    rv_fft_stages stages;
    rv_signals in, out;
    /* NULL, or term k of signal j is turned by coarse[j / 16][k] and by fine[k][j % 16]. A row of `fine` has its 16
     * real parts first. */
    const void *coarse, *fine;
    bool conjugates_in, conjugates_out;
    double scale; /* of a conjugated result */
} rv_fft_sweep;

/* Result i is the dot product of row (i * down + phase) % up of the bank and the input from (i * down + phase) / up. */
typedef struct rv_polyphase {
    const void *bank;
    int64_t taps, up, down, phase;
    int64_t inputs, outputs;
} rv_polyphase;

typedef struct rv_signal_routines {
    /* Transforms `count` signals from `first`, a multiple of 16. `work` has two vectors for each term. */
    void (*transform)(const rv_fft_sweep *sweep, int64_t first, int64_t count, void *work);
    /* From the transform of a real signal that is read as `half` complex numbers to its own half + 1 terms, or back.
     * `turns` has the real and then the imaginary parts of -i exp(-pi i k / half) / 2, up to k = half / 2. */
    void (*untangle)(void *out, const void *in, int64_t half, const void *turns, bool is_inverse);
    /* a * b, where the imaginary parts of a are first multiplied by `sign`, and the result's parts then by `scales`. */
    void (*multiply)(void *out, const void *a, const void *b, int64_t count, double sign, const double scales[2]);
    /* `work` has a vector for each input and each output. */
    void (*resample)(const rv_polyphase *filter, char *const *out, const char *const *in, int64_t count, void *work);
} rv_signal_routines;

typedef struct rv_signal_kernels {
    rv_signal_routines of_f32, of_f64;
} rv_signal_kernels;
RV_DECLARE_KERNELS(signal)

static inline const rv_signal_routines *rv_signal_routines_for(rv_isa isa, rv_dtype dtype) {
    return rv_part_type(dtype) == RV_F32 ? &rv_signal_for(isa)->of_f32 : &rv_signal_for(isa)->of_f64;
}
