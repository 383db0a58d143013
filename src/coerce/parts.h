/* Splitting complex numbers into their parts, and joining those. Both take NULL after an error, and may give nodes. */
#pragma once

#include "graph/pairs.h"

typedef struct rv_parts {
    rv_array *real, *imag;
} rv_parts;

/* Views, as weak as a numeric z. A real z is its own real part, and its `imag` is NULL. */
rv_parts rv_parts_of(rv_ctx *cx, rv_array *z);
/* A strong value, from parts of one dtype, f32 or f64, which broadcast. */
rv_array *rv_from_parts(rv_ctx *cx, rv_parts parts);
