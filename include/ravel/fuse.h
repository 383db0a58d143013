/* Running several calls together, and seeing how a function is run. */
#ifndef RAVEL_FUSE_H
#define RAVEL_FUSE_H

#include <ravel/function.h>

/* Calls `call` once, with its rv_ calls planned together as a program's steps are. They give the same values and the
 * same first error as outside, but work is put off until its result is read, at the latest until rv_fuse returns.
 *
 * So borrowed memory in `args` must not be written until then, except by a call that writes a buffer. All other
 * borrowed memory is read at once, as usual, which may cost a copy. To hand a value to another thread or context from
 * inside `call`, keep or share it first. */
RV_API rv_array *rv_fuse(rv_ctx *cx, rv_value_callback *call, rv_array *const *args, int count, void *user);
/* The same as a function value, for rv_call_into, rv_explain or a program. `release` is as for rv_callback. */
RV_API rv_fn *rv_fused_callback(rv_ctx *cx, rv_value_callback *call, void *user, void (*release)(void *user));

/* Calls f as rv_invoke does, and returns a string for people to read: the passes and other steps that ran, with what
 * each stored, and why. `names` may be NULL. */
RV_API rv_array *rv_explain(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count);

#endif
