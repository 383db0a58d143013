#pragma once

#include "graph/reduce.h"

/* rv_reduce_node, but the rows of a small array go straight to the kernel, with the same result. */
rv_array *rv_reduced(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold);
/* The same for rv_scan_node. */
rv_array *rv_scanned(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold);
