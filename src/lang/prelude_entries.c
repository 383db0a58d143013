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

static inline __attribute__((unused)) rv_array *of_axis(rv_ctx *cx, int axis) {
    return axis == RV_ALL_AXES ? NULL : rv_int(cx, axis);
}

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
    rv_frame frame = rv_enter(cx, #name);                                                                              \
    rv_array *args[] = {__VA_ARGS__};                                                                                  \
    return rv_leave(cx, frame, call(cx, rv_##name##_row, args, RV_COUNT(args)))

rv_array *rv_ones(rv_ctx *cx, rv_dims shape, rv_dtype dtype) { CALL(ones, of_shape(cx, &shape), of_dtype(cx, dtype)); }

rv_array *rv_full(rv_ctx *cx, rv_dims shape, rv_array *value, rv_dtype dtype) {
    CALL(full, of_shape(cx, &shape), value, of_dtype(cx, dtype));
}

rv_array *rv_eye(rv_ctx *cx, int64_t n, rv_dtype dtype) { CALL(eye, rv_int(cx, n), of_dtype(cx, dtype)); }
