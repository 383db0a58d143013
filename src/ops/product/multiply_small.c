/* Products of small matrices of floats, which are read where they lie, with no plan and no packing. */
#include "graph/view.h"
#include "kernels/matrices.h"
#include "ops/product/multiply.h"
#include "run/job.h"

enum {
    MOST_ROWS =
        2 * RV_SMALL_SIDE, /* more suit the product kernel, unless they are too wide for its loops over channels */
    TASK_ROWS = 256
};

typedef void small_kernel(const rv_small_products *products);

static small_kernel *kernel_for(const rv_ctx *cx, rv_dtype dtype) {
    return rv_matrices_for(cx->isa)->multiply[dtype == RV_F64];
}

bool rv_is_small_product(int64_t rows, int64_t depth, int64_t columns) {
    if (depth > RV_SMALL_SIDE || columns > RV_SMALL_SIDE) return false;
    return rows <= MOST_ROWS || rv_lesser(depth, columns) > RV_MOST_CHANNELS;
}

typedef struct small_job {
    const rv_multiplication *product;
    small_kernel *kernel;
    int64_t length, a_step, b_step; /* a run of products whose matrices are evenly spaced */
} small_job;

static void run_products(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const small_job *job = state;
    const rv_multiplication *product = job->product;
    for (int64_t count = 0; begin < end; begin += count) {
        rv_matrix out = product->out, a = product->a, b = product->b;
        rv_move_to_batch(product, begin, &out, &a, &b);
        count = rv_lesser(end - begin, job->length - begin % job->length);
        job->kernel(&(rv_small_products){out.plane.data, a.plane, b.plane, job->a_step, job->b_step, count,
                                         product->rows, product->depth, product->columns});
    }
}

static void run_tall(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const small_job *job = state;
    const rv_multiplication *product = job->product;
    for (int64_t task = begin; task < end; task++) {
        int64_t batch = task, top = rv_take_digit(&batch, rv_divide_up(product->rows, TASK_ROWS)) * TASK_ROWS;
        rv_matrix out = rv_matrix_at(product->out, top, 0), a = rv_matrix_at(product->a, top, 0), b = product->b;
        rv_move_to_batch(product, batch, &out, &a, &b);
        job->kernel(&(rv_small_products){out.plane.data, a.plane, b.plane, 0, 0, 1,
                                         rv_lesser(TASK_ROWS, product->rows - top), product->depth, product->columns});
    }
}

/* Finds the last axes of the batch that step as one. */
static void merge_axes(small_job *job) {
    const rv_multiplication *product = job->product;
    for (int axis = product->batch_rank - 1; axis >= 0; job->length *= product->batch_shape[axis--]) {
        const int64_t a_step = product->a_batch_strides[axis], b_step = product->b_batch_strides[axis];
        if (job->length == 1) job->a_step = a_step, job->b_step = b_step;
        if (product->batch_shape[axis] > 1 &&
            (a_step != job->a_step * job->length || b_step != job->b_step * job->length))
            return;
    }
}

bool rv_multiply_small(rv_ctx *cx, const rv_multiplication *product) {
    small_job job = {product, kernel_for(cx, product->out.dtype), 1, 0, 0};
    const int64_t count = rv_product(product->batch_shape, product->batch_rank),
                  row_cost = product->depth + product->columns;
    if (product->rows > TASK_ROWS)
        return rv_run_job(cx, rv_job_of(cx, count * rv_divide_up(product->rows, TASK_ROWS), TASK_ROWS * row_cost),
                          run_tall, &job);
    merge_axes(&job);
    return rv_run_job(cx, rv_job_of(cx, count, product->rows * row_cost), run_products, &job);
}

rv_array *rv_small_matmul(rv_ctx *cx, const rv_array *a, const rv_array *b) {
    if (a->dtype != b->dtype || (unsigned)(a->rank - 1) > 1 || (unsigned)(b->rank - 1) > 1 || !rv_has_plain_floats(a) ||
        !rv_has_plain_floats(b))
        return NULL;
    const int64_t depth = b->shape[0], rows = a->rank == 2 ? a->shape[0] : 1, columns = b->rank == 2 ? b->shape[1] : 1;
    if (depth != a->shape[a->rank - 1] || !a->size || !b->size || rows > TASK_ROWS ||
        !rv_is_small_product(rows, depth, columns))
        return NULL;
    const int64_t shape[] = {rows, columns};
    rv_array *result = rv_new(cx, a->dtype, a->rank + b->rank - 2, shape + (a->rank == 1));
    if (!result) return NULL;
    const rv_plane left = {a->data, a->strides[0], a->strides[a->rank - 1]},
                   right = {b->data, b->strides[0], b->strides[b->rank - 1]};
    kernel_for(cx, a->dtype)(&(rv_small_products){result->data, left, right, 0, 0, 1, rows, depth, columns});
    return result;
}
