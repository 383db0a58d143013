/* Frames. Every value is owned by the frame or scope that made it, so an operation frees nothing by hand:
 *
 *     rv_array *rv_thing(rv_ctx *cx, rv_array *x) {
 *         rv_frame frame = rv_enter(cx, "thing");
 *         return rv_leave(cx, frame, rv_given(cx, x) ? thing(cx, x) : NULL);
 *     }
 *
 * Inside, `return rv_fail(...)` is safe anywhere.
 *
 * Frames also keep nodes (graph/node.h) from code that does not expect them. rv_given computes an argument, and
 * rv_leave computes a result unless the caller is recording. So the function above sees only arrays, and so does its
 * caller. One that can do better takes its argument with rv_present, and may return a node.
 *
 * They keep complex numbers away too. In a named frame, and in all the frames inside it, rv_given and rv_present refuse
 * a value that holds any. A function that copes with them says so by rv_enter_with_complex. */
#pragma once

#include "array/value.h"

/* It fits two registers. */
typedef struct rv_frame {
    uint32_t mark : 29, recording : 1, guarded : 1, real_only : 1;
    rv_float_mode callers_mode; /* or RV_INNER_FRAME */
    const char *function;
} rv_frame;

#define RV_INNER_FRAME UINT32_MAX

/* The frame of an element-wise function, whose faults a condition may leave out. */
static inline rv_frame rv_enter_transparently(rv_ctx *cx, const char *function) {
    if (!cx) return (rv_frame){0};
    rv_frame frame = {
        (uint32_t)cx->owned_count, cx->recording, cx->guarded, cx->real_only, RV_INNER_FRAME, cx->function};
    if (!cx->computing) {
        frame.callers_mode = rv_use_default_float_mode();
        cx->computing = true;
    }
    if (!cx->function) cx->function = function;
    return frame;
}

/* As rv_enter, for a function that only moves elements, or knows of complex ones. */
static inline rv_frame rv_enter_with_complex(rv_ctx *cx, const char *function) {
    rv_frame frame = rv_enter_transparently(cx, function);
    if (cx && function) cx->recording = cx->guarded = false;
    return frame;
}

/* Errors start with the name of the outermost named frame, which is the function that the user called. In a named
 * frame, the functions that it calls give arrays. The outermost frame also sets the default floating-point mode, and
 * leaving it gives the caller's back. */
static inline rv_frame rv_enter(rv_ctx *cx, const char *function) {
    rv_frame frame = rv_enter_with_complex(cx, function);
    if (cx && function) cx->real_only = true;
    return frame;
}

/* For a function that is composed of others: they may give nodes. */
static inline rv_frame rv_enter_recording(rv_ctx *cx, const char *function) {
    rv_frame frame = rv_enter(cx, function);
    if (cx) cx->recording = true;
    return frame;
}

static inline rv_frame rv_enter_recording_with_complex(rv_ctx *cx, const char *function) {
    rv_frame frame = rv_enter_with_complex(cx, function);
    if (cx) cx->recording = true;
    return frame;
}

/* Leaves a frame and frees nothing: for one that holds just its result. `cx` is not NULL. */
static inline void rv_step_out(rv_ctx *cx, rv_frame frame) {
    cx->function = frame.function;
    cx->recording = frame.recording;
    cx->guarded = frame.guarded;
    cx->real_only = frame.real_only;
    if (frame.callers_mode == RV_INNER_FRAME) return;
    cx->computing = false;
    rv_restore_float_mode(frame.callers_mode);
}

/* Frees all that was made since rv_enter but `result`, which passes to the frame outside. NULL after any error. */
rv_array *rv_leave(rv_ctx *cx, rv_frame frame, rv_array *result);

/* The same, but `result` passes to the caller as it is, as a counted reference, even after an error. `cx` is not NULL.
 */
rv_array *rv_leave_holding(rv_ctx *cx, rv_frame frame, rv_array *result);

/* rv_share for code that may run outside any frame, and does not want a node computed. Takes NULL. */
static inline rv_array *rv_reference(rv_array *value) {
    if (value) atomic_fetch_add_explicit(&value->references, 1, memory_order_relaxed);
    return value;
}
/* Computes a pending value, if it is the user's code that asks, inside rv_fuse. False if that fails. */
bool rv_reveal(const rv_array *value);

/* Gives the current frame a reference of its own to `value`, and returns it. */
rv_array *rv_own(rv_ctx *cx, rv_array *value);
/* The same with the caller's own reference, which is dropped on failure. */
rv_array *rv_adopt(rv_ctx *cx, rv_array *value);

/* Drops all that the scopes hold. */
void rv_drop_owned(rv_ctx *cx);

/* Fails if there is a complex number in the value. */
bool rv_check_real(rv_ctx *cx, const rv_array *value);

/* Whether an operation can start: there is no error yet, and its argument is not NULL. */
static inline bool rv_pointer_present(rv_ctx *cx, const void *argument) {
    if (rv_failed(cx)) return false;
    return argument || rv_fail(cx, RV_ERROR_VALUE, "a required argument is NULL");
}
static inline bool rv_value_present(rv_ctx *cx, const rv_array *value) {
    return rv_pointer_present(cx, value) && (!value->holds_complex || !cx->real_only || rv_check_real(cx, value));
}
#define rv_present(cx, argument)                                                                                       \
    _Generic((argument), rv_array *: rv_value_present, const rv_array *: rv_value_present, default: rv_pointer_present)(cx, argument)
bool rv_all_present(rv_ctx *cx, rv_array *const *arguments, int64_t count);

/* The same, and if the argument is a value, any nodes in it are computed, and any packed lists have cells. */
static inline bool rv_value_given(rv_ctx *cx, const rv_array *value) {
    return rv_present(cx, value) && (!(value->pending | value->packed) || rv_unpack(cx, (rv_array *)value));
}
#define rv_given(cx, argument)                                                                                         \
    _Generic((argument), rv_array *: rv_value_given, const rv_array *: rv_value_given, default: rv_pointer_present)(cx, argument)
bool rv_all_given(rv_ctx *cx, rv_array *const *arguments, int64_t count);

/* `value`, once any nodes in it are computed. Takes NULL. */
static inline rv_array *rv_computed(rv_ctx *cx, rv_array *value) {
    return !value || !(value->pending | value->packed | value->holds_complex) || rv_given(cx, value) ? value : NULL;
}

/* As rv_given, for code that reads no list's cells: packed lists stay as they are. */
static inline bool rv_known(rv_ctx *cx, rv_array *value) {
    return rv_present(cx, value) && (!value->pending || cx->evaluator->compute(cx, value));
}
