/* Complex numbers, in the dtypes RV_C64 and RV_C128. Arithmetic, equality, sums, products and all that only moves
 * elements take them too. Any other function refuses them. */
#ifndef RAVEL_COMPLEX_NUMBERS_H
#define RAVEL_COMPLEX_NUMBERS_H

#include <ravel/array.h>

/* The parts are real, and broadcast. Floats of 32 bits or fewer give c64, and the rest c128. */
RV_API rv_array *rv_complex(rv_ctx *cx, rv_array *real, rv_array *imag);

/* These take real numbers too. */
RV_API rv_array *rv_real(rv_ctx *cx, rv_array *z);
RV_API rv_array *rv_imag(rv_ctx *cx, rv_array *z);
RV_API rv_array *rv_conj(rv_ctx *cx, rv_array *z);
/* In radians, from -pi to pi. */
RV_API rv_array *rv_angle(rv_ctx *cx, rv_array *z);

#endif
