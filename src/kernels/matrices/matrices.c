/* Factorisations of a batch have a matrix in each lane, so they are scalar algorithms with selections in place of
 * branches. Products and a lone inverse have a row in each vector. */
#include "kernels/matrices.h"

#include "kernels/isa/matrices.h"
#include "kernels/rules/vectors.h"

#ifdef HAS_MASKS
enum { MASKED = true };
#else
enum { MASKED = false };
#endif

#define T f32
#include "kernels/matrices/multiply.inc"
#undef T
#define T f64
#include "kernels/matrices/multiply.inc"
#undef T

enum { WIDTH = LANES(f64) };

#include "kernels/matrices/invert.inc"
#include "kernels/matrices/lanes.inc"

#include "kernels/matrices/factor.inc"
#include "kernels/matrices/jacobi.inc"

static rv_matrix_fault across(const rv_matrix_batch *batch, int64_t begin, int64_t end, void *workspace, int64_t area) {
    static void (*const tasks[RV_TASK_COUNT])(group *) = {
        [RV_TASK_SOLVE] = solve,         [RV_TASK_DETERMINANT] = determinant,
        [RV_TASK_CHOLESKY] = cholesky,   [RV_TASK_QR] = qr,
        [RV_TASK_EIGEN] = eigen,         [RV_TASK_SVD] = singular_values,
        [RV_TASK_PINV] = singular_values};
    vf64 *areas = workspace;
    group g = {batch, batch->rows, batch->columns, .m = areas,
               .spare = {areas + area, areas + 2 * area, areas + 3 * area}};
    for (g.first = begin; g.first < end; g.first += WIDTH) {
        g.count = end - g.first < WIDTH ? end - g.first : WIDTH;
        load(&g, g.m, batch->m, batch->m_type, g.rows * g.columns);
        tasks[batch->task](&g);
        if (!any_bit((vu8)g.faults)) continue;
        int lane = __builtin_ctz(lane_bits_64(g.faults != 0));
        return (rv_matrix_fault){(rv_flaw)(g.faults[lane] & 0xff), g.first + lane, g.faults[lane] >> 8};
    }
    return (rv_matrix_fault){RV_NO_FLAW, 0, 0};
}

const rv_matrices_kernels RV_KERNELS(matrices) = {across, invert, {multiply_f32, multiply_f64}};
