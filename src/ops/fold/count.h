#pragma once

#include <ravel/fold.h>

/* rv_count_nonzero along any axes. */
rv_array *rv_count_nonzero_with(rv_ctx *cx, rv_array *x, const rv_summary_options *options);
