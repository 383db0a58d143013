/* Running a traced function (ops/map/trace.h) on runs of any length up to RV_BLOCK, down to one element, with no
 * allocation. A fold of a vector needs this, since each call waits for the one before. */
#pragma once

#include "loop/reader.h"

/* Results are converted to `dtype` as by rv_cast. rv_reader_close reports a fault. */
rv_reader *rv_stepper_open(rv_ctx *cx, rv_array *graph, rv_dtype dtype, int workers);

/* out[i] = f(arguments[0][i], ...), in the dtypes that it was traced with. `out` must not overlap an argument. Returns
 * false once this worker has met a fault. Safe inside an rv_task. */
bool rv_stepper_run(rv_reader *stepper, int worker, void *out, const void *const *arguments, int64_t count);
