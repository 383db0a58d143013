/* Transforms and filters along one axis. Floats of 32 bits or fewer give f32 or c64, and other numbers f64 or c128. */
#ifndef RAVEL_SIGNAL_H
#define RAVEL_SIGNAL_H

#include <ravel/array.h>

/* As in scipy.fft: the signal is cut or padded with zeros to the length n, and the inverses divide by it. An n of 0 is
 * the length of the axis; for rv_irfft, twice that less 2. */
RV_API rv_array *rv_fft(rv_ctx *cx, rv_array *x, int64_t n, int axis);
RV_API rv_array *rv_ifft(rv_ctx *cx, rv_array *x, int64_t n, int axis);
/* Between a real signal and the first n / 2 + 1 terms of its transform. */
RV_API rv_array *rv_rfft(rv_ctx *cx, rv_array *x, int64_t n, int axis);
RV_API rv_array *rv_irfft(rv_ctx *cx, rv_array *x, int64_t n, int axis);
/* Type II, orthonormal. */
RV_API rv_array *rv_dct(rv_ctx *cx, rv_array *x, int axis);

/* These two give f32. */
RV_API rv_array *rv_hann(rv_ctx *cx, int64_t n, bool periodic);
typedef enum rv_mel_scale { RV_MEL_SLANEY, RV_MEL_HTK } rv_mel_scale;
/* [fft_size / 2 + 1, mels]. Frequencies are in hertz, and a `high` of 0 is half the rate. */
RV_API rv_array *rv_mel_filters(rv_ctx *cx, double rate, int64_t fft_size, int64_t mels, double low, double high,
                                rv_mel_scale scale);

/* The record {values, state}, as SciPy's sosfilt. `state` is NULL for silence, or that of the chunk before. */
RV_API rv_array *rv_sos_filter(rv_ctx *cx, rv_array *x, rv_array *sos, rv_array *state, int axis);
/* At up / down times the rate, as SciPy's resample_poly. */
RV_API rv_array *rv_resample(rv_ctx *cx, rv_array *x, int64_t up, int64_t down, int axis);

#endif
