/* Products as nodes, which are planned with their neighbours. */
#pragma once

#include "ops/product/pair.h"

/* For fewer, one call of a kernel is quicker than a plan. */
enum { RV_MANY_ROWS = 4096 };

/* Whether an ordinary product is a sum of a few terms, written out. For floats that depends on the shapes alone, so
 * that planning changes no bits. Each result has `depth` terms, from a row of a and a column of b. */
bool rv_is_written_out(rv_ctx *cx, const rv_pairing *pairing, int64_t rows, int64_t depth, int64_t columns);

/* a and b have one rank and broadcast against each other, and the product takes away `axis`. These give nodes. */
rv_array *rv_written_out_product(rv_ctx *cx, const rv_pairing *pairing, int axis);
rv_array *rv_folded_product(rv_ctx *cx, const rv_pairing *pairing, int axis);

/* Folds give integer sums and products 64 bits. A product's have the operands' arithmetic type, unless the terms or a
 * strong `init` are wider. */
rv_array *rv_narrowed_totals(rv_ctx *cx, const rv_pairing *pairing, rv_array *totals, rv_dtype term_type);
