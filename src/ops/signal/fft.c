/* The Fourier transforms. A real signal of even length is transformed as half as many complex numbers, and one of odd
 * length as if it were complex. */
#include <ravel/arrange.h>
#include <ravel/complex_numbers.h>
#include <ravel/signal.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/signal/along.h"
#include "ops/signal/roots.h"
#include "ops/signal/transform.h"

/* Cut, or padded with zeros. */
static rv_array *with_length(rv_ctx *cx, rv_array *x, int64_t length) {
    int64_t widths[RV_MAX_RANK][2] = {0}, own = rv_signal_length(x);
    if (length <= own) return length == own ? x : rv_sliced(cx, x, x->rank - 1, 0, length, 1);
    widths[x->rank - 1][1] = length - own;
    return rv_pad(cx, x, rv_from(cx, widths, RV_I64, RV_DIMS(x->rank, 2)), NULL, RV_PAD_CONSTANT);
}

/* A matrix whose rows are runs, as windows are, is read where it is. */
static rv_rows rows_of(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    int64_t width = rv_width(rv_part_type(dtype));
    if (x && rv_is_dense(x) && x->dtype == dtype && x->rank == 2 && x->strides[1] == rv_width(dtype) &&
        ((uintptr_t)x->data | (uintptr_t)x->strides[0]) % (uintptr_t)width == 0)
        return (rv_rows){x->data, x->strides[0] / width};
    x = rv_as(cx, x, dtype);
    return x ? (rv_rows){x->data, rv_signal_length(x) * rv_width(dtype) / width} : (rv_rows){0};
}

static rv_dtype precision_of(const rv_array *x) { return rv_real_type(rv_part_type(x->dtype)); }

static rv_array *complex_transform(rv_ctx *cx, rv_array *x, int64_t n, bool is_inverse) {
    if (!x) return NULL;
    rv_dtype dtype = precision_of(x);
    rv_array *result = rv_new_signals(cx, x, rv_complex_type(dtype), n);
    if (!result || !result->size) return result;
    int64_t rows = result->size / n;
    rv_rows in = rows_of(cx, with_length(cx, x, n), result->dtype), out = {result->data, 2 * n};
    const rv_transform *transform = rv_prepare_transform(cx, dtype, n, rows);
    for (int64_t first = 0; transform && first < rows && rv_proceed(cx); first += rv_rows_per_run(transform))
        rv_run_transform(cx, transform, rv_rows_from(out, first, dtype), rv_rows_from(in, first, dtype),
                         rv_lesser(rv_rows_per_run(transform), rows - first), is_inverse);
    return rv_failed(cx) ? NULL : result;
}

static void untangle(rv_ctx *cx, rv_dtype dtype, rv_rows out, rv_rows in, int64_t rows, int64_t half, const void *turns,
                     bool is_inverse) {
    const rv_signal_routines *kernels = rv_signal_routines_for(cx->isa, dtype);
    for (int64_t i = 0; i < rows && !rv_failed(cx); i++)
        kernels->untangle(rv_rows_from(out, i, dtype).data, rv_rows_from(in, i, dtype).data, half, turns, is_inverse);
}

static rv_array *even_transform(rv_ctx *cx, rv_array *x, int64_t n, bool is_inverse) {
    rv_dtype dtype = precision_of(x), spectral = rv_complex_type(dtype);
    int64_t half = n / 2;
    rv_array *result = is_inverse ? rv_new_signals(cx, x, dtype, n) : rv_new_signals(cx, x, spectral, half + 1);
    if (!result || !result->size) return result;
    int64_t rows = result->size / rv_signal_length(result);
    rv_rows in = rows_of(cx, with_length(cx, x, is_inverse ? half + 1 : n), is_inverse ? spectral : dtype);
    rv_rows out = {result->data, is_inverse ? n : n + 2};
    const void *turns = rv_cached_table(cx, rv_turns_table, dtype, half, 0);
    const rv_transform *transform = rv_prepare_transform(cx, dtype, half, rows);
    if (!transform) return NULL;
    int64_t run = rv_rows_per_run(transform);
    rv_rows spare = {is_inverse ? rv_scratch(cx, run * n, rv_width(dtype)) : NULL, n};
    for (int64_t first = 0; first < rows && rv_proceed(cx); first += run) {
        int64_t count = rv_lesser(run, rows - first);
        rv_rows from = rv_rows_from(in, first, dtype), to = rv_rows_from(out, first, dtype);
        if (is_inverse) untangle(cx, dtype, spare, from, count, half, turns, true);
        rv_run_transform(cx, transform, to, is_inverse ? spare : from, count, is_inverse);
        if (!is_inverse) untangle(cx, dtype, to, to, count, half, turns, false);
    }
    return rv_failed(cx) ? NULL : result;
}

static rv_array *real_transform(rv_ctx *cx, rv_array *x, int64_t n, bool is_inverse) {
    if (!is_inverse && !rv_check_real(cx, x)) return NULL;
    if (n % 2 == 0) return even_transform(cx, x, n, is_inverse);
    int last = x->rank - 1;
    if (!is_inverse) return rv_sliced(cx, complex_transform(cx, x, n, false), last, 0, n / 2 + 1, 1);
    x = rv_computed(cx, with_length(cx, x, n / 2 + 1));
    rv_array *halves[] = {x, rv_conj(cx, rv_sliced(cx, x, last, n / 2, n / 2, -1))};
    return rv_parts_of(cx, complex_transform(cx, rv_concat(cx, halves, 2, last), n, true)).real;
}

static rv_array *fourier(rv_ctx *cx, const char *name, rv_array *x, int64_t n, int axis, bool is_real,
                         bool is_inverse) {
    rv_frame frame = rv_enter_recording_with_complex(cx, name);
    if (!(x = rv_signals_along(cx, x, &axis))) return rv_leave(cx, frame, NULL);
    if (n == 0) n = is_real && is_inverse ? 2 * (rv_signal_length(x) - 1) : rv_signal_length(x);
    if (n < 1)
        return rv_leave(
            cx, frame, rv_fail(cx, RV_ERROR_VALUE, "the signal's length must be 1 or more, but is %lld", (long long)n));
    rv_array *result = (is_real ? real_transform : complex_transform)(cx, x, n, is_inverse);
    return rv_leave(cx, frame, rv_with_axis_restored(cx, result, axis));
}

rv_array *rv_fft(rv_ctx *cx, rv_array *x, int64_t n, int axis) { return fourier(cx, "fft", x, n, axis, false, false); }
rv_array *rv_ifft(rv_ctx *cx, rv_array *x, int64_t n, int axis) { return fourier(cx, "ifft", x, n, axis, false, true); }
rv_array *rv_rfft(rv_ctx *cx, rv_array *x, int64_t n, int axis) { return fourier(cx, "rfft", x, n, axis, true, false); }
rv_array *rv_irfft(rv_ctx *cx, rv_array *x, int64_t n, int axis) {
    return fourier(cx, "irfft", x, n, axis, true, true);
}
