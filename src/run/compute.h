/* Computing what the graph has recorded. Operations seldom call this: rv_given computes an argument, and rv_leave a
 * result that its caller is not recording. */
#pragma once

#include "graph/node.h"

/* An array of so few elements is computed at once: recording it would cost more than it saves. */
enum { RV_SMALL = 256 };
static inline bool rv_is_small(const rv_ctx *cx, int64_t size) { return size <= RV_SMALL && size <= cx->eager_limit; }
/* So are some more, if one call of a kernel takes them all; the more so if there is nothing to fuse them with. */
static inline bool rv_is_small_run(const rv_ctx *cx, int64_t size) {
    return cx->eager_limit && size <= (cx->recording ? 4 * RV_SMALL : 64 * RV_SMALL);
}

/* Turns a node, or all those in a record, into arrays. Any other value is left as it is. False after an error. */
bool rv_compute(rv_ctx *cx, rv_array *value);
/* The same for a node, but a fault is no error: the node is left as it was, and that is the answer. Also false if it
 * cannot be computed at all. */
bool rv_compute_unless_faulty(rv_ctx *cx, rv_array *value);
