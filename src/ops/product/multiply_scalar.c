/* Matrix products in scalar registers, with a check on every integer step. This serves matrices too small to fill a
 * vector, and integers that floats would round or that are used too few times to repay converting them. */
#include "graph/view.h"
#include "ops/product/multiply.h"
#include "run/job.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    GROUP = 4, /* rows whose sums do not wait for each other */
    TASK_ROWS = 256
};

typedef struct scalar_job {
    rv_multiplication product;
    int64_t row_blocks;
    atomic_bool overflowed;
} scalar_job;

/* An element of an arithmetic type, of which only one field is used. The sum of i32 terms is an i64. */
typedef struct number {
    int32_t i32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
} number;

#define AT(type, address) (*(const type *)(address))

/* False on overflow, as are all that follow. `type` is a constant wherever they are inlined. */
INLINE bool add_term(rv_dtype type, number *sum, const char *x, const char *y) {
    number term;
    switch (type) {
    case RV_I32:
        return !__builtin_mul_overflow(AT(int32_t, x), AT(int32_t, y), &term.i32) &&
               !__builtin_add_overflow(sum->i64, term.i32, &sum->i64);
    case RV_I64:
        return !__builtin_mul_overflow(AT(int64_t, x), AT(int64_t, y), &term.i64) &&
               !__builtin_add_overflow(sum->i64, term.i64, &sum->i64);
    case RV_U64:
        return !__builtin_mul_overflow(AT(uint64_t, x), AT(uint64_t, y), &term.u64) &&
               !__builtin_add_overflow(sum->u64, term.u64, &sum->u64);
    case RV_F32: sum->f32 += AT(float, x) * AT(float, y); return true;
    default: sum->f64 += AT(double, x) * AT(double, y); return true;
    }
}

INLINE bool store_sum(rv_dtype type, void *out, number sum) {
    switch (type) {
    case RV_I32: return !__builtin_add_overflow(sum.i64, 0, (int32_t *)out);
    case RV_I64: *(int64_t *)out = sum.i64; return true;
    case RV_U64: *(uint64_t *)out = sum.u64; return true;
    case RV_F32: *(float *)out = sum.f32; return true;
    default: *(double *)out = sum.f64; return true;
    }
}

/* `count` rows of a against one column of b. */
INLINE bool multiply_group(rv_dtype type, int count, rv_plane out, rv_plane a, rv_plane b, int64_t depth) {
    number sums[GROUP] = {0};
    for (int64_t p = 0; p < depth; p++, a.data += a.column_step, b.data += b.row_step) {
#pragma GCC unroll 4
        for (int r = 0; r < count; r++)
            if (!add_term(type, &sums[r], a.data + r * a.row_step, b.data)) return false;
    }
#pragma GCC unroll 4
    for (int r = 0; r < count; r++)
        if (!store_sum(type, out.data + r * out.row_step, sums[r])) return false;
    return true;
}

INLINE bool multiply_rows(rv_dtype type, const rv_multiplication *product, rv_matrix out, rv_matrix a, rv_matrix b,
                          int64_t rows) {
    for (int64_t top = 0; top < rows; top += GROUP) {
        for (int64_t column = 0; column < product->columns; column++) {
            rv_plane to = rv_matrix_at(out, top, column).plane;
            rv_plane x = rv_matrix_at(a, top, 0).plane, y = rv_matrix_at(b, 0, column).plane;
            bool fits;
            switch (rows - top) {
            case 1: fits = multiply_group(type, 1, to, x, y, product->depth); break;
            case 2: fits = multiply_group(type, 2, to, x, y, product->depth); break;
            case 3: fits = multiply_group(type, 3, to, x, y, product->depth); break;
            default: fits = multiply_group(type, GROUP, to, x, y, product->depth);
            }
            if (!fits) return false;
        }
    }
    return true;
}

INLINE bool multiply_typed(const rv_multiplication *product, rv_matrix out, rv_matrix a, rv_matrix b, int64_t rows) {
    switch (out.dtype) {
    case RV_I32: return multiply_rows(RV_I32, product, out, a, b, rows);
    case RV_I64: return multiply_rows(RV_I64, product, out, a, b, rows);
    case RV_U64: return multiply_rows(RV_U64, product, out, a, b, rows);
    case RV_F32: return multiply_rows(RV_F32, product, out, a, b, rows);
    default: return multiply_rows(RV_F64, product, out, a, b, rows);
    }
}

static void run_rows(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    scalar_job *job = state;
    const rv_multiplication *product = &job->product;
    for (int64_t task = begin; task < end && !job->overflowed; task++) {
        int64_t batch = task, top = rv_take_digit(&batch, job->row_blocks) * TASK_ROWS;
        int64_t rows = rv_lesser(TASK_ROWS, product->rows - top);
        rv_matrix out = rv_matrix_at(product->out, top, 0), a = rv_matrix_at(product->a, top, 0), b = product->b;
        rv_move_to_batch(product, batch, &out, &a, &b);
        if (!multiply_typed(product, out, a, b, rows)) job->overflowed = true;
    }
}

bool rv_multiply_scalar(rv_ctx *cx, const rv_multiplication *product) {
    scalar_job job = {.product = *product};
    if (product->rows < product->columns) rv_transpose_product(&job.product);
    job.row_blocks = rv_divide_up(job.product.rows, TASK_ROWS);
    int64_t tasks = rv_product(product->batch_shape, product->batch_rank) * job.row_blocks;
    int64_t cost = rv_lesser(job.product.rows, TASK_ROWS) * job.product.columns * product->depth;
    return rv_run_job(cx, rv_job_of(cx, tasks, cost), run_rows, &job) && !job.overflowed;
}
