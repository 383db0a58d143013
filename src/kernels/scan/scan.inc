/* The loops of a scan of T, with totals in TOTAL. `op` is a constant wherever they are used. */

#define STEP RV_JOIN(step_, TOTAL)

INLINE u64 TYPED(scan_column)(rv_op op, T *out, const T *in, TOTAL *total, int64_t rows, int64_t step) {
    u64 fault = 0;
    TOTAL running = *total;
#pragma GCC unroll 4
    for (int64_t i = 0; i < rows * step; i += step) {
        running = STEP(op, true, running, in[i], &fault);
        if (__builtin_expect(fault != 0, false)) return fault;
        out[i] = (T)running;
    }
    *total = running;
    return fault;
}

INLINE u64 TYPED(scan_row)(rv_op op, T *out, const T *in, TOTAL *totals, int64_t columns) {
    u64 fault = 0;
#pragma omp simd reduction(| : fault)
    for (int64_t i = 0; i < columns; i++) {
        totals[i] = STEP(op, false, totals[i], in[i], &fault);
        out[i] = (T)totals[i];
    }
    return fault;
}

INLINE bool TYPED(scan)(rv_op op, T *out, const T *in, TOTAL *totals, int64_t slabs, int64_t rows, int64_t columns) {
    u64 fault = 0;
    for (int64_t slab = 0; slab < slabs; slab++, out += rows * columns, in += rows * columns, totals += columns) {
        if (columns == 1)
            fault |= TYPED(scan_column)(op, out, in, totals, rows, 1);
        else if (columns < 8)
            for (int64_t i = 0; i < columns; i++)
                fault |= TYPED(scan_column)(op, out + i, in + i, totals + i, rows, columns);
        else
            for (int64_t row = 0; row < rows; row++)
                fault |= TYPED(scan_row)(op, out + row * columns, in + row * columns, totals, columns);
    }
    return fault >> 63;
}

#undef STEP
#undef TOTAL
#undef T
