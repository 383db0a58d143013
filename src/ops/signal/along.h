/* The signals along an axis, as rows. Each function takes NULL after an error. */
#pragma once

#include "array/value.h"

/* Numbers with that axis moved last. It is checked, and counted from 0. */
rv_array *rv_signals_along(rv_ctx *cx, rv_array *x, int *axis);
/* Uninitialised, in the shape of `like` but for the length of the last axis. */
rv_array *rv_new_signals(rv_ctx *cx, const rv_array *like, rv_dtype dtype, int64_t length);
/* A result with its last axis moved back, in row-major order. */
rv_array *rv_with_axis_restored(rv_ctx *cx, rv_array *signals, int axis);

static inline int64_t rv_signal_length(const rv_array *signals) { return signals->shape[signals->rank - 1]; }
