/* Making and reading single numbers, and asking what a value is. */
#include "array/describe.h"
#include "array/scope.h"

#include <math.h>
#include <string.h>

static rv_array *weak_scalar(rv_ctx *cx, rv_dtype dtype, const void *element) {
    rv_array *x = rv_new(cx, dtype, 0, NULL);
    if (!x) return NULL;
    memcpy(x->data, element, 8);
    x->weak = true;
    return x;
}

rv_array *rv_int(rv_ctx *cx, int64_t value) { return weak_scalar(cx, RV_I64, &value); }
rv_array *rv_uint(rv_ctx *cx, uint64_t value) { return weak_scalar(cx, value > INT64_MAX ? RV_U64 : RV_I64, &value); }
rv_array *rv_float(rv_ctx *cx, double value) { return weak_scalar(cx, RV_F64, &value); }

rv_array *rv_bool(rv_ctx *cx, bool value) {
    rv_array *x = rv_new(cx, RV_BOOL, 0, NULL);
    if (x) x->data[0] = (char)value;
    return x;
}

rv_dtype rv_dtype_of(const rv_array *value) { return value ? value->dtype : RV_ANY; }

static bool has_memory(const rv_array *value) {
    return value && (!rv_is_node(value) || rv_reveal(value)) && rv_is_dense(value);
}

const void *rv_data(const rv_array *value) { return has_memory(value) ? value->data : NULL; }
const int64_t *rv_strides(const rv_array *value) { return has_memory(value) ? value->strides : NULL; }

int64_t rv_length(const rv_array *value) {
    if (!value) return 0;
    if (value->rank) return value->shape[0];
    return value->kind == RV_STRING || value->kind == RV_RECORD ? value->size : 0;
}

static rv_number number_in(rv_ctx *cx, const rv_array *atom) {
    if (rv_given(cx, atom) && rv_is_dense(atom) && rv_is_atom(atom) && rv_check_real(cx, atom))
        return rv_load_number(atom->data, atom->dtype);
    if (atom) rv_fail(cx, RV_ERROR_TYPE, "expected a single number, but got %s", rv_describe(atom).text);
    return (rv_number){.type = RV_I64};
}

static int64_t whole_number_in(rv_ctx *cx, const rv_array *atom) {
    rv_number number = number_in(cx, atom);
    if (number.type == RV_I64) return number.i;
    double value = rv_number_to_float(number);
    if (value != trunc(value)) {
        rv_fail(cx, RV_ERROR_TYPE, "expected a whole number, but got %s", rv_describe(atom).text);
    } else if (value < -0x1p63 || value >= 0x1p63) {
        rv_fail(cx, RV_ERROR_OVERFLOW, "%s is too large for i64", rv_describe(atom).text);
    }
    return rv_failed(cx) ? 0 : (int64_t)value;
}

int64_t rv_to_int(rv_ctx *cx, rv_array *atom) {
    if (!atom || !rv_is_float(atom->dtype)) return whole_number_in(cx, atom);
    rv_frame frame = rv_enter(cx, NULL);
    int64_t value = whole_number_in(cx, atom);
    rv_leave(cx, frame, NULL);
    return value;
}

double rv_to_float(rv_ctx *cx, rv_array *atom) {
    rv_frame frame = rv_enter(cx, NULL);
    double value = rv_number_to_float(number_in(cx, atom));
    rv_leave(cx, frame, NULL);
    return value;
}

/* By its bits, since the caller's mode may compare a subnormal as zero. */
bool rv_to_bool(rv_ctx *cx, rv_array *atom) { return (rv_number){.f = rv_to_float(cx, atom)}.u << 1 != 0; }
