/* The public face of frames and uninitialised arrays. */
#include "array/scope.h"

#include <ravel/extend.h>

rv_array *rv_blank(rv_ctx *cx, rv_dtype dtype, rv_dims shape, void **elements) {
    rv_frame frame = rv_enter_with_complex(cx, "blank");
    if (rv_given(cx, elements) && !rv_is_dtype(dtype)) rv_fail(cx, RV_ERROR_TYPE, "the dtype must be numeric");
    rv_array *array = rv_failed(cx) ? NULL : rv_new(cx, dtype, shape.rank, shape.sizes);
    if (elements) *elements = array ? array->data : NULL;
    return rv_leave(cx, frame, array);
}

rv_array *rv_framed(rv_ctx *cx, const char *name, rv_array *(*work)(rv_ctx *cx, void *user), void *user) {
    if (!rv_given(cx, work ? cx : NULL)) return NULL;
    rv_frame frame = rv_enter(cx, NULL);
    if (name) cx->function = name;
    cx->recording = cx->guarded = false;
    rv_call_out(cx);
    rv_array *result = work(cx, user);
    rv_call_returned(cx);
    return rv_leave(cx, frame, result);
}

bool rv_may_continue(rv_ctx *cx) { return rv_proceed(cx); }

rv_array *rv_hand_over(rv_ctx *cx, rv_array *value) {
    rv_present(cx, value);
    return rv_adopt(cx, value);
}

void rv_restate(rv_ctx *cx, rv_status status) {
    if (cx && cx->status != RV_OK && status != RV_OK) cx->status = status;
}
