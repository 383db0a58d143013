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

/* Most stretches of a running minimum or maximum only repeat it. Most others have no NaN or zero for the rule to mind.
 */
INLINE void TYPED(scan_extreme)(rv_op op, T *out, const T *in, TOTAL *total, int64_t rows, int64_t step) {
    enum { VECTORS = 128 / VECTOR_BYTES, STRETCH = VECTORS * LANES(T) };
    const bool are_floats = (T)0.5 != 0;
    T best = (T)*total;
    for (int64_t start = 0; start < rows; start += STRETCH) {
        const V same = TYPED(splat)(best);
        const bool is_whole = step == 1 && start + STRETCH <= rows;
        VU kept = ~(VU){0}, special = (VU)NAN_LANES(same);
        FULLY_UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            if (!is_whole) break;
            const V x = ((const V *)(in + start))[v];
            kept &= (VU)(op == RV_MIN ? x > same : x < same) | (VU)((VU)x == (VU)same);
            if (are_floats) special |= (VU)(NAN_LANES(x) | (x == 0));
        }
        if (is_whole && !any_bit((vu8)~kept)) {
            FULLY_UNROLLED
            for (int v = 0; v < VECTORS; v++) ((V *)(out + start))[v] = same;
        } else if (are_floats && is_whole && !any_bit((vu8)special)) {
            for (int64_t i = start; i < start + STRETCH; i++)
                out[i] = best = (op == RV_MIN ? in[i] < best : in[i] > best) ? in[i] : best;
        } else {
            const int64_t end = (start + STRETCH < rows ? start + STRETCH : rows) * step;
            for (int64_t i = start * step; i < end; i += step)
                out[i] = best = (T)STEP(op, true, best, in[i], &(u64){0});
        }
    }
    *total = best;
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
        if (columns < 8 && (op == RV_MIN || op == RV_MAX))
            for (int64_t i = 0; i < columns; i++) TYPED(scan_extreme)(op, out + i, in + i, totals + i, rows, columns);
        else if (columns == 1)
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
