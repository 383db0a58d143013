/* Converting a call's matched arguments for its C function. */
#include "ops/row.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "ops/map/elementwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

rv_array *rv_call_builtin(rv_ctx *cx, rv_op op, rv_array *const *args) {
    return rv_elementwise(cx, op, args, rv_op_arity(op));
}

/* The default's text if the argument is left out, unless that is null. */
static const char *fallback_of(const rv_match *call, int index) {
    rv_parameter wanted = call->parameters[index];
    if (call->args[index] || !wanted.default_bytes) return NULL;
    const char *fallback = wanted.name + wanted.name_bytes + strlen("=");
    return *fallback == 'n' ? NULL : fallback;
}

static bool refuse(const rv_match *call, int index, rv_status status, const char *wanted) {
    rv_parameter refused = call->parameters[index];
    return rv_fail(call->cx, status, "%.*s must be %s, but is %s", refused.name_bytes, refused.name, wanted,
                   rv_describe(call->args[index]).text);
}

static rv_array *value_or_default(rv_match *call, int index) {
    const char *fallback = fallback_of(call, index);
    if (!fallback) return call->args[index];
    return rv_from_json(call->cx, fallback, call->parameters[index].default_bytes);
}

rv_array *rv_rest_list(rv_match *call) {
    return call->rest_count == 1 ? call->rest[0] : rv_list(call->cx, call->rest, call->rest_count);
}

static bool is_number(const rv_array *value) {
    return value && rv_is_numeric(value) && rv_is_atom(value) && value->dtype != RV_BOOL;
}

double rv_arg_real(rv_match *call, int index) {
    if (is_number(call->args[index])) return rv_to_float(call->cx, call->args[index]);
    return refuse(call, index, RV_ERROR_TYPE, "one number");
}

int64_t rv_arg_int(rv_match *call, int index) {
    const char *fallback = fallback_of(call, index);
    if (fallback) return strtoll(fallback, NULL, 10);
    double value = rv_arg_real(call, index);
    if (value != floor(value)) return refuse(call, index, RV_ERROR_VALUE, "a whole number");
    return rv_to_int(call->cx, call->args[index]);
}

bool rv_arg_flag(rv_match *call, int index) {
    const char *fallback = fallback_of(call, index);
    if (fallback) return *fallback == 't';
    rv_array *flag = call->args[index];
    if (!rv_is_numeric(flag) || !rv_is_atom(flag)) return refuse(call, index, RV_ERROR_TYPE, "true or false");
    return rv_to_float(call->cx, flag) != 0;
}

static int narrow_axis(rv_ctx *cx, int64_t axis) {
    if (axis > INT32_MIN && axis <= INT32_MAX) return (int)axis;
    rv_fail(cx, RV_ERROR_SHAPE, "axis %lld is out of range", (long long)axis);
    return 0;
}

int rv_arg_axis(rv_match *call, int index) {
    if (rv_is_absent(call->args[index]) && !fallback_of(call, index)) return RV_ALL_AXES;
    return narrow_axis(call->cx, rv_arg_int(call, index));
}

int rv_arg_depth(rv_match *call, int index) {
    if (rv_is_absent(call->args[index]) || rv_arg_real(call, index) >= RV_ATOMS) return RV_ATOMS;
    int64_t depth = rv_arg_int(call, index);
    return depth >= 0 ? (int)depth : refuse(call, index, RV_ERROR_VALUE, "0 or more");
}

rv_dtype rv_arg_dtype(rv_match *call, int index) {
    const rv_array *name = value_or_default(call, index);
    if (rv_kind_of(name) == RV_STRING && strlen(name->data) == (size_t)name->size)
        return rv_dtype_named(call->cx, name->data);
    refuse(call, index, RV_ERROR_TYPE, "a name such as \"f32\"");
    return RV_F64;
}

int rv_arg_choice(rv_match *call, int index, const char *const *choices) {
    const rv_array *name = value_or_default(call, index);
    if (rv_failed(call->cx)) return 0;
    for (int i = 0; name->kind == RV_STRING && choices[i]; i++)
        if (strlen(choices[i]) == (size_t)name->size && strcmp(choices[i], name->data) == 0) return i;
    refuse(call, index, RV_ERROR_VALUE, "one of its choices");
    for (int i = 0; choices[i]; i++) rv_elaborate(call->cx, "%s\"%s\"", i ? ", " : "; they are ", choices[i]);
    return 0;
}

/* Contiguous i64, one for each axis. */
static rv_array *whole_numbers(rv_ctx *cx, rv_array *value, const char *what) {
    if (!rv_given(cx, value)) return NULL;
    if (value->rank > 1 || value->dtype == RV_BOOL)
        return rv_fail(cx, RV_ERROR_TYPE, "the %s must be a list of whole numbers, not %s", what,
                       rv_describe(value).text);
    if (value->rank == 1 && value->size > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "rank %lld is past the limit of %d", (long long)value->size, RV_MAX_RANK);
    rv_array *numbers = rv_integers(cx, value, what);
    /* A table, or a list of unlike arrays, shows its other axes only as numbers. */
    return numbers && numbers->rank > value->rank ? whole_numbers(cx, numbers, what) : numbers;
}

rv_dims rv_shape_from(rv_ctx *cx, rv_array *sizes) {
    sizes = whole_numbers(cx, sizes, "shape");
    return sizes ? rv_dims_from((const int64_t *)sizes->data, (int)sizes->size) : (rv_dims){0};
}

rv_axes rv_axes_from(rv_ctx *cx, rv_array *axes) {
    rv_axes found = {0};
    axes = whole_numbers(cx, axes, "axes");
    for (; axes && found.count < axes->size; found.count++)
        found.axes[found.count] = narrow_axis(cx, ((const int64_t *)axes->data)[found.count]);
    return found;
}
