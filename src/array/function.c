#include "array/function.h"
#include "array/describe.h"
#include "array/scope.h"

rv_fn *rv_new_function(rv_ctx *cx, const rv_fn_class *class_of, int64_t cell_count, int64_t data_bytes) {
    rv_fn *f = rv_new_value(cx, RV_FUNCTION, 0, cell_count, data_bytes);
    if (!f) return NULL;
    *(rv_fn_head *)f->data = (rv_fn_head){class_of, data_bytes};
    return f;
}

bool rv_check_function(rv_ctx *cx, const rv_array *f) {
    if (!rv_present(cx, f)) return false;
    return f->kind == RV_FUNCTION || rv_fail(cx, RV_ERROR_TYPE, "expected a function, but got %s", rv_describe(f).text);
}

rv_fn_traits rv_traits(rv_ctx *cx, rv_fn *f, int count) {
    if (!rv_check_function(cx, f) || !rv_class_of(f)->traits) return (rv_fn_traits){RV_OPAQUE, .op = RV_OP_COUNT};
    return rv_class_of(f)->traits(cx, f, count);
}

bool rv_may_call(rv_ctx *cx) {
    if (cx && cx->call_depth > RV_MAX_CALL_DEPTH)
        return rv_fail(cx, RV_ERROR_LIMIT, "calls are nested too deeply: the limit is %d", RV_MAX_CALL_DEPTH);
    return rv_proceed(cx);
}

/* `given` is NULL, or `args` again. */
static rv_array *call(rv_ctx *cx, rv_fn *f, rv_array *const *args, rv_array **given, int count, bool records) {
    if (!rv_check_function(cx, f) || !rv_all_present(cx, args, count) || !rv_may_call(cx)) return NULL;
    const rv_fn_class *class_of = rv_class_of(f);
    rv_frame frame = rv_enter(cx, NULL);
    cx->function = NULL; /* an error inside is the callee's own */
    cx->recording = records;
    cx->real_only = false;
    cx->call_depth++;
    rv_array *result = given && class_of->call_taking ? class_of->call_taking(cx, f, given, count)
                                                      : class_of->call(cx, f, args, count);
    cx->call_depth--;
    cx->function = frame.function;
    cx->real_only = frame.real_only;
    if (result && cx->real_only) rv_check_real(cx, result);
    if (!result) rv_fail(cx, RV_ERROR_CALLBACK, "the callback failed");
    if (!records) result = !given ? rv_computed(cx, result) : rv_known(cx, result) ? result : NULL;
    return records || given ? rv_adopt(cx, rv_leave_holding(cx, frame, result)) : rv_leave(cx, frame, result);
}

rv_array *rv_apply(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count) {
    return call(cx, f, args, NULL, count, false);
}

rv_array *rv_apply_recorded(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count) {
    return call(cx, f, args, NULL, count, true);
}

rv_array *rv_call_giving(rv_ctx *cx, rv_fn *f, rv_array **args, int count) {
    return call(cx, f, args, args, count, false);
}
