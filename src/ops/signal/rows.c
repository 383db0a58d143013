/* The table's functions of signals. */
#include "ops/row.h"

/* In C, 0 stands for the default. */
static int64_t length(rv_match *call) {
    int64_t n = call->args[1] ? rv_arg_int(call, 1) : 0;
    if (call->args[1] && n < 1) rv_fail(call->cx, RV_ERROR_VALUE, "n must be 1 or more, but is %lld", (long long)n);
    return n;
}

static rv_array *fft(rv_match *call) { return rv_fft(call->cx, call->args[0], length(call), rv_arg_axis(call, 2)); }
static rv_array *ifft(rv_match *call) { return rv_ifft(call->cx, call->args[0], length(call), rv_arg_axis(call, 2)); }
static rv_array *rfft(rv_match *call) { return rv_rfft(call->cx, call->args[0], length(call), rv_arg_axis(call, 2)); }
static rv_array *irfft(rv_match *call) { return rv_irfft(call->cx, call->args[0], length(call), rv_arg_axis(call, 2)); }

static rv_array *sos_filter(rv_match *call) {
    return rv_sos_filter(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_axis(call, 3));
}

static rv_array *resample(rv_match *call) {
    return rv_resample(call->cx, call->args[0], rv_arg_int(call, 1), rv_arg_int(call, 2), rv_arg_axis(call, 3));
}

#define GROUP "Signals"

static const rv_row rows[] = {
    {{"fft", GROUP, "x, n=null, axis=-1",
      "The discrete Fourier transform of x, cut or padded with zeros to the length n.", "fft([1, 2], 4)",
      "{\"real\": [3.0, 1.0, -1.0, 1.0], \"imag\": [0.0, -2.0, 0.0, 2.0]}"},
     .adapter = fft},
    {{"ifft", GROUP, "x, n=null, axis=-1", "The inverse of fft, which divides by the length.", "real(ifft([3, -1]))",
      "[1.0, 2.0]"},
     .adapter = ifft},
    {{"rfft", GROUP, "x, n=null, axis=-1",
      "The first n / 2 + 1 terms of the fft of a real x. The rest are their conjugates.", "abs(rfft([1, 0, -1, 0]))",
      "[0.0, 2.0, 0.0]"},
     .adapter = rfft},
    {{"irfft", GROUP, "x, n=null, axis=-1",
      "The real signal of length n whose rfft is x. Without n, the length is taken to be even.", "irfft([6, -2, 2])",
      "[1.0, 1.0, 3.0, 1.0]"},
     .adapter = irfft},
    {{"sosFilter", GROUP, "x, sos, state=null, axis=-1",
      "{values, state}: x through second-order sections [b0, b1, b2, 1, a1, a2], as SciPy's sosfilt. Chunks that pass "
      "the state on give the bits of one call.",
      "sosFilter([1, 0, 0], [[1, 0, 0, 1, -0.5, 0]]).values", "[1.0, 0.5, 0.25]"},
     .adapter = sos_filter},
    {{"resample", GROUP, "x, up, down, axis=-1", "x at up / down times its rate, as SciPy's resample_poly.",
      "shape(resample(zeros([44100]), 16000, 44100))", "[16000]"},
     .adapter = resample},
};

const rv_row_group rv_signal_rows = {rows, RV_COUNT(rows)};
