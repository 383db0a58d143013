/* Running the product kernel on whole matrices. */
#pragma once

#include "array/value.h"
#include "kernels/move.h"
#include "kernels/product.h"

typedef struct rv_matrix {
    rv_plane plane;
    rv_dtype dtype;
} rv_matrix;

/* `pitch` is the elements from one row to the next. */
static inline rv_matrix rv_row_major(void *data, rv_dtype dtype, int64_t pitch) {
    return (rv_matrix){{data, pitch * rv_width(dtype), rv_width(dtype)}, dtype};
}

/* The part of a matrix that starts at one element. */
static inline rv_matrix rv_matrix_at(rv_matrix matrix, int64_t row, int64_t column) {
    matrix.plane.data += row * matrix.plane.row_step + column * matrix.plane.column_step;
    return matrix;
}

static inline rv_matrix rv_matrix_transposed(rv_matrix matrix) {
    return (rv_matrix){{matrix.plane.data, matrix.plane.column_step, matrix.plane.row_step}, matrix.dtype};
}

/* out[rows, columns] from a[rows, depth] and b[depth, columns]. No size is 0. */
typedef struct rv_multiplication {
    rv_term_fold fold;
    rv_term term;
    rv_dtype working;          /* f32, f64 or i32. The matrices may have any dtype, and convert as by rv_cast. */
    rv_dtype a_bytes, b_bytes; /* for i32, which needs rv_multiplies_bytes: i8 or u8, whichever holds the elements */
    rv_matrix out, a, b;
    int64_t rows, depth, columns;
    bool accumulate;   /* fold the result into what `out` holds */
    bool may_lose_nan; /* a minimum or maximum may meet one, which rules the tiles out */

    /* Optional: a product for each position of these axes, with the results `out_batch_step` bytes apart. */
    int batch_rank;
    int64_t out_batch_step;
    const int64_t *batch_shape, *a_batch_strides, *b_batch_strides;
} rv_multiplication;

/* Whether an ordinary product of such sizes, of elements that fit bytes, is quickest in i32. */
bool rv_multiplies_bytes(const rv_ctx *cx, const rv_multiplication *product);
bool rv_multiply(rv_ctx *cx, const rv_multiplication *product);
/* The ordinary product of aligned matrices of one arithmetic type. False with no error if a term or a partial sum
 * overflows. */
bool rv_multiply_scalar(rv_ctx *cx, const rv_multiplication *product);

/* Whether x has f32 or f64 elements that are aligned, whatever its strides. */
static inline bool rv_has_plain_floats(const rv_array *x) {
    if (!rv_is_dense(x) || (x->dtype != RV_F32 && x->dtype != RV_F64)) return false;
    intptr_t offsets = (intptr_t)x->data;
    for (int axis = 0; axis < x->rank && !x->contiguous; axis++) offsets |= x->strides[axis];
    return (offsets & (rv_width(x->dtype) - 1)) == 0;
}

bool rv_is_small_product(int64_t rows, int64_t depth, int64_t columns);
/* The ordinary product of such matrices, of one float type and aligned, into row-major results. */
bool rv_multiply_small(rv_ctx *cx, const rv_multiplication *product);
/* matmul of one such pair of matrices or vectors. NULL with no error for any other values. */
rv_array *rv_small_matmul(rv_ctx *cx, const rv_array *a, const rv_array *b);

/* Swaps rows with columns, and so a with b. The result is the same. */
void rv_transpose_product(rv_multiplication *product);

/* Takes the lowest digit, in base `count`, off `*index`. */
static inline int64_t rv_take_digit(int64_t *index, int64_t count) {
    if (count == 1) return 0;
    int64_t digit = *index % count;
    *index /= count;
    return digit;
}

/* Moves three matrices from the first product of a batch to the one at a row-major `index`. */
static inline void rv_move_to_batch(const rv_multiplication *product, int64_t index, rv_matrix *out, rv_matrix *a,
                                    rv_matrix *b) {
    out->plane.data += index * product->out_batch_step;
    for (int axis = product->batch_rank - 1; axis >= 0; axis--) {
        int64_t position = axis ? rv_take_digit(&index, product->batch_shape[axis]) : index;
        a->plane.data += position * product->a_batch_strides[axis];
        b->plane.data += position * product->b_batch_strides[axis];
    }
}

/* Whether a product reads each element so few times that another pass over it would show. */
static inline bool rv_is_thin_product(int64_t rows, int64_t columns) { return rows == 1 || columns == 1; }

/* Broadcasts the axes before the last two of both arrays to one shape, `batch`, or fails naming both. */
bool rv_stretch_batches(rv_ctx *cx, rv_array *matrices[2], rv_dims *batch);
