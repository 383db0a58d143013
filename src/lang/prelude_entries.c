/* The C entry points of the functions in prelude/. */
#include "array/scope.h"
#include "lang/prelude.h"
#include "ops/map/elementwise.h"

#include <string.h>

static rv_array *of_shape(rv_ctx *cx, const rv_dims *shape) {
    if (rv_checked_size(cx, shape->rank, shape->sizes) < 0) return NULL;
    return rv_from(cx, shape->sizes, RV_I64, RV_DIMS(shape->rank));
}

/* RV_ANY leaves the argument out. */
static rv_array *of_dtype(rv_ctx *cx, rv_dtype dtype) {
    return dtype == RV_ANY ? NULL : rv_string(cx, rv_dtype_name(dtype));
}

static rv_array *of_axis(rv_ctx *cx, int axis) { return axis == RV_ALL_AXES ? NULL : rv_int(cx, axis); }

/* Arguments go by position, even those that a program must name. NULL leaves out one that has a default. */
static rv_array *call(rv_ctx *cx, const rv_row *row, rv_array **args, int count) {
    const char *parameter = row->info.parameters;
    for (int i = 0; i < count; i++, parameter += *parameter == ',') {
        size_t bytes = strcspn(parameter, ",=");
        if (!args[i] && parameter[bytes] == '=') args[i] = rv_null(cx);
        parameter += strcspn(parameter, ",");
    }
    if (!rv_all_present(cx, args, count)) return NULL;
    rv_match in_order = {.cx = cx, .row = row, .parameter_count = count};
    memcpy(in_order.args, args, (size_t)count * sizeof *args);
    return rv_call_prelude(&in_order);
}

/* The body of an entry point. Its arguments are made inside the function's frame. */
#define CALL(name, ...)                                                                                                \
    extern const rv_row *const rv_##name##_row;                                                                        \
    rv_frame frame = rv_enter_with_complex(cx, #name);                                                                 \
    rv_array *args[] = {__VA_ARGS__};                                                                                  \
    return rv_leave(cx, frame, call(cx, rv_##name##_row, args, RV_COUNT(args)))

rv_array *rv_ones(rv_ctx *cx, rv_dims shape, rv_dtype dtype) { CALL(ones, of_shape(cx, &shape), of_dtype(cx, dtype)); }

rv_array *rv_linspace(rv_ctx *cx, double start, double stop, int64_t count) {
    CALL(linspace, rv_float(cx, start), rv_float(cx, stop), rv_int(cx, count));
}

rv_array *rv_random_normal(rv_ctx *cx, rv_dims shape, rv_array *seed) {
    CALL(randomNormal, of_shape(cx, &shape), seed);
}

rv_array *rv_dtype_info(rv_ctx *cx, rv_dtype dtype) { CALL(dtypeInfo, of_dtype(cx, dtype)); }

rv_array *rv_promote_types(rv_ctx *cx, rv_dtype a, rv_dtype b) { CALL(promoteTypes, of_dtype(cx, a), of_dtype(cx, b)); }

rv_array *rv_unstack(rv_ctx *cx, rv_array *x, int axis) { CALL(unstack, x, rv_int(cx, axis)); }

rv_array *rv_matrix_transpose(rv_ctx *cx, rv_array *x) { CALL(matrixTranspose, x); }

rv_array *rv_roll(rv_ctx *cx, rv_array *x, int64_t by, int axis) { CALL(roll, x, rv_int(cx, by), of_axis(cx, axis)); }

rv_array *rv_tril(rv_ctx *cx, rv_array *x, int64_t offset) { CALL(tril, x, rv_int(cx, offset)); }

rv_array *rv_triu(rv_ctx *cx, rv_array *x, int64_t offset) { CALL(triu, x, rv_int(cx, offset)); }

rv_array *rv_median(rv_ctx *cx, rv_array *x, int axis) { CALL(median, x, of_axis(cx, axis)); }

rv_array *rv_cumprod(rv_ctx *cx, rv_array *x, int axis) { CALL(cumprod, x, of_axis(cx, axis)); }

rv_array *rv_log_sum_exp(rv_ctx *cx, rv_array *x, int axis) { CALL(logSumExp, x, of_axis(cx, axis)); }

rv_array *rv_log_softmax(rv_ctx *cx, rv_array *x, int axis) { CALL(logSoftmax, x, rv_int(cx, axis)); }

rv_array *rv_diff(rv_ctx *cx, rv_array *x, int64_t n, int axis) { CALL(diff, x, rv_int(cx, n), rv_int(cx, axis)); }

rv_array *rv_cov(rv_ctx *cx, rv_array *x, rv_array *y, bool rowvar, double ddof) {
    CALL(cov, x, y, rv_bool(cx, rowvar), rv_float(cx, ddof));
}

rv_array *rv_corrcoef(rv_ctx *cx, rv_array *x, rv_array *y, bool rowvar) { CALL(corrcoef, x, y, rv_bool(cx, rowvar)); }

rv_array *rv_histogram(rv_ctx *cx, rv_array *x, rv_array *bins, rv_array *range) { CALL(histogram, x, bins, range); }

rv_array *rv_is_close(rv_ctx *cx, rv_array *a, rv_array *b, double rtol, double atol) {
    CALL(isClose, a, b, rv_float(cx, rtol), rv_float(cx, atol));
}

rv_array *rv_unique_all(rv_ctx *cx, rv_array *x) { CALL(uniqueAll, x); }

rv_array *rv_cross(rv_ctx *cx, rv_array *a, rv_array *b, int axis) { CALL(cross, a, b, rv_int(cx, axis)); }

rv_array *rv_trace(rv_ctx *cx, rv_array *m, int64_t offset) { CALL(trace, m, rv_int(cx, offset)); }

rv_array *rv_matrix_power(rv_ctx *cx, rv_array *m, int64_t n) { CALL(matrixPower, m, rv_int(cx, n)); }

rv_array *rv_dct(rv_ctx *cx, rv_array *x, int axis) { CALL(dct, x, rv_int(cx, axis)); }

rv_array *rv_hann(rv_ctx *cx, int64_t n, bool periodic) { CALL(hann, rv_int(cx, n), rv_bool(cx, periodic)); }

rv_array *rv_mel_filters(rv_ctx *cx, double rate, int64_t fft_size, int64_t mels, double low, double high,
                         rv_mel_scale scale) {
    const char *name = scale == RV_MEL_SLANEY ? "slaney" : scale == RV_MEL_HTK ? "htk" : "unknown";
    CALL(melFilters, rv_float(cx, rate), rv_int(cx, fft_size), rv_int(cx, mels), rv_float(cx, low),
         high == 0 ? NULL : rv_float(cx, high), rv_string(cx, name));
}
