/* For code that makes values of its own, such as a reader of another file format. libravel-io is built on these. */
#ifndef RAVEL_EXTEND_H
#define RAVEL_EXTEND_H

#include <ravel/array.h>

/* A row-major array, 64-byte aligned and not yet touched. Fill in *elements before any other call sees it. */
RV_API rv_array *rv_blank(rv_ctx *cx, rv_dtype dtype, rv_dims shape, void **elements);

/* Runs `work` in the default floating-point mode, then frees all that it made but its result. If `name` is given,
 * errors raised inside start with it. */
RV_API rv_array *rv_framed(rv_ctx *cx, const char *name, rv_array *(*work)(rv_ctx *cx, void *user), void *user);

/* Gives the current error, if there is one, another status. Its message stays. */
RV_API void rv_restate(rv_ctx *cx, rv_status status);

/* False once there is an error or the user has interrupted. Long loops ask now and then. */
RV_API bool rv_may_continue(rv_ctx *cx);

/* Hands a kept or shared value over to the current scope, which will release it. */
RV_API rv_array *rv_hand_over(rv_ctx *cx, rv_array *value);

#endif
