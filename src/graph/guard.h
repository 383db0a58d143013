/* Leaving out the faults of elements that a condition does not select. See graph/faults.h. */
#pragma once

#include "graph/node.h"

/* x, with its open faults counting only where the bools of `chosen` are true. Elsewhere its values mean nothing, and
 * its shape may have grown to cover the condition's. Takes NULL. */
rv_array *rv_guarded(rv_ctx *cx, rv_array *x, rv_array *chosen);
/* An item of x that has only its own faults, which stay open. */
rv_array *rv_open_item(rv_ctx *cx, rv_array *x, int64_t index);
/* Whether the open faults of x include those of `part`. */
bool rv_has_faults_of(rv_ctx *cx, const rv_array *x, const rv_array *part);
