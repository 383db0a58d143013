/* Integer matrix products in scalar registers, with a check on every step. This serves where floats would round, and
 * where each element is used too few times to repay finding the operands' ranges and converting them. */
#include "array/view.h"
#include "base/threads.h"
#include "ops/multiply.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    GROUP = 4, /* rows whose sums do not wait for each other */
    TASK_ROWS = 256
};

typedef struct checked_job {
    rv_multiplication product;
    int64_t row_blocks;
    atomic_bool overflowed;
} checked_job;

INLINE int64_t load(const char *element, bool wide) {
    return wide ? *(const int64_t *)element : *(const int32_t *)element;
}

/* `count` rows of a against one column of b. False on overflow. */
INLINE bool multiply_group(bool wide, int count, rv_plane out, rv_plane a, rv_plane b, int64_t depth) {
    int64_t sums[GROUP] = {0};
    for (int64_t p = 0; p < depth; p++, a.data += a.column_step, b.data += b.row_step) {
#pragma GCC unroll 4
        for (int r = 0; r < count; r++) {
            int64_t x = load(a.data + r * a.row_step, wide), y = load(b.data, wide), term;
            int32_t narrow_term;
            if (wide ? __builtin_mul_overflow(x, y, &term)
                     : __builtin_mul_overflow((int32_t)x, (int32_t)y, &narrow_term))
                return false;
            if (__builtin_add_overflow(sums[r], wide ? term : narrow_term, &sums[r])) return false;
        }
    }
#pragma GCC unroll 4
    for (int r = 0; r < count; r++) {
        void *total = out.data + r * out.row_step;
        if (wide)
            *(int64_t *)total = sums[r];
        else if (__builtin_add_overflow(sums[r], 0, (int32_t *)total))
            return false;
    }
    return true;
}

INLINE bool multiply_rows(bool wide, const rv_multiplication *product, rv_matrix out, rv_matrix a, rv_matrix b,
                          int64_t rows) {
    for (int64_t top = 0; top < rows; top += GROUP) {
        for (int64_t column = 0; column < product->columns; column++) {
            rv_plane to = rv_matrix_at(out, top, column).plane;
            rv_plane x = rv_matrix_at(a, top, 0).plane, y = rv_matrix_at(b, 0, column).plane;
            bool fits;
            switch (rows - top) {
            case 1: fits = multiply_group(wide, 1, to, x, y, product->depth); break;
            case 2: fits = multiply_group(wide, 2, to, x, y, product->depth); break;
            case 3: fits = multiply_group(wide, 3, to, x, y, product->depth); break;
            default: fits = multiply_group(wide, GROUP, to, x, y, product->depth);
            }
            if (!fits) return false;
        }
    }
    return true;
}

static void run_rows(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    checked_job *job = state;
    const rv_multiplication *product = &job->product;
    for (int64_t task = begin; task < end && !job->overflowed; task++) {
        int64_t batch = task, top = rv_take_digit(&batch, job->row_blocks) * TASK_ROWS;
        int64_t rows = rv_lesser(TASK_ROWS, product->rows - top);
        rv_matrix out = rv_matrix_at(product->out, top, 0), a = rv_matrix_at(product->a, top, 0), b = product->b;
        rv_move_to_batch(product, batch, &out, &a, &b);
        bool fits = out.dtype == RV_I64 ? multiply_rows(true, product, out, a, b, rows)
                                        : multiply_rows(false, product, out, a, b, rows);
        if (!fits) job->overflowed = true;
    }
}

bool rv_multiply_checked(rv_ctx *cx, const rv_multiplication *product) {
    checked_job job = {.product = *product};
    if (product->rows < product->columns) rv_transpose_product(&job.product);
    job.row_blocks = rv_divide_up(job.product.rows, TASK_ROWS);
    int64_t tasks = rv_product(product->batch_shape, product->batch_rank) * job.row_blocks;
    int64_t cost = rv_lesser(job.product.rows, TASK_ROWS) * job.product.columns * product->depth;
    return rv_parallel(cx, tasks, cost, run_rows, &job) && !job.overflowed;
}
