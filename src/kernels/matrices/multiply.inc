/* Products of small matrices of T. The rows of b stay in registers, and each row of the result is a sum of them. Loops
 * over the depth are unrolled for the greatest, and left early. */

/* A vector's width of the columns, from `left` on. A store may run into rows that are written later, but not past
 * `end`. */
INLINE void TYPED(multiply_columns)(const rv_small_products *job, T *out, const T *end, const char *a, const char *b,
                                    int64_t left) {
    const int64_t count = job->columns - left < LANES(T) ? job->columns - left : LANES(T);
    V rows[RV_SMALL_SIDE] = {0};
    FULLY_UNROLLED
    for (int p = 0; p < RV_SMALL_SIDE; p++) {
        if (p == job->depth) break;
        rows[p] = TYPED(load_few)((const T *)(b + p * job->b.row_step) + left, count);
    }
    out += left;
    for (int64_t i = 0; i < job->rows; i++, a += job->a.row_step, out += job->columns) {
        V sum = {0};
        FULLY_UNROLLED
        for (int p = 0; p < RV_SMALL_SIDE; p++) {
            if (p > 0 && p == job->depth) break;
            sum = TYPED(fma)(TYPED(splat)(*(const T *)(a + p * job->a.column_step)), rows[p], sum);
        }
        if (count == LANES(T) || (!MASKED && end - out >= LANES(T)))
            *(V *)out = sum;
        else
            store_first(out, count * (int64_t)sizeof(T), (vu8)sum);
    }
}

INLINE void TYPED(multiply_each)(rv_small_products job) {
    const int64_t size = job.rows * job.columns, last = (job.columns - 1) & -LANES(T);
    T *out = job.out;
    const T *end = out + job.count * size;
    for (const char *a = job.a.data, *b = job.b.data; out < end; out += size, a += job.a_step, b += job.b_step)
        for (int64_t left = last; left >= 0; left -= LANES(T)) TYPED(multiply_columns)(&job, out, end, a, b, left);
}

#ifdef HAS_MASKS
/* Several rows of the result share a vector, and shuffles spread a's elements and b's rows over them. */
INLINE void TYPED(multiply_packed)(int side, rv_small_products job) {
    typedef __typeof__((V){0} < 0) indices;
    const int together = LANES(T) / side < side ? LANES(T) / side : side;
    const vi32 numbers = LANE_NUMBERS / (i32)(sizeof(T) / 4);
    const indices column = (indices)(numbers % side), start = (indices)(numbers / side * side);
    T *out = job.out;
    const char *a = job.a.data, *b = job.b.data;
    for (int64_t k = 0; k < job.count; k++, a += job.a_step, b += job.b_step, out += side * side) {
        V rows[RV_SMALL_SIDE];
        FULLY_UNROLLED
        for (int p = 0; p < side; p++) {
            const int first = p / together * together, height = side - first < together ? side - first : together;
            rows[p] = TYPED(permute)(TYPED(load_few)((const T *)b + first * side, height * side),
                                     column + (p - first) * side);
        }
        FULLY_UNROLLED
        for (int i = 0; i < side; i += together) {
            const int count = (side - i < together ? side - i : together) * side;
            const V elements = TYPED(load_few)((const T *)a + i * side, count);
            V sum = {0};
            FULLY_UNROLLED
            for (int p = 0; p < side; p++) sum = TYPED(fma)(TYPED(permute)(elements, start + p), rows[p], sum);
            store_first(out + i * side, count * (int64_t)sizeof(T), (vu8)sum);
        }
    }
}
#endif

/* With a constant side, the loops cost nothing. */
INLINE void TYPED(multiply_squares)(int side, rv_small_products job) {
    job.rows = job.depth = job.columns = side;
    job.a.column_step = sizeof(T);
    job.a.row_step = job.b.row_step = side * (int64_t)sizeof(T);
#ifdef HAS_MASKS
    if (2 * side <= LANES(T)) {
        TYPED(multiply_packed)(side, job);
        return;
    }
#endif
    TYPED(multiply_each)(job);
}

/* b's rows are runs. */
static void TYPED(multiply_runs)(const rv_small_products *job) {
#ifdef HAS_FMA
    const int64_t side = job->depth, pitch = side * (int64_t)sizeof(T);
    const bool squares = job->rows == side && job->columns == side && job->a.column_step == sizeof(T) &&
                         job->a.row_step == pitch && job->b.row_step == pitch;
    switch (squares ? side : 0) {
    case 2: TYPED(multiply_squares)(2, *job); return;
    case 3: TYPED(multiply_squares)(3, *job); return;
    case 4: TYPED(multiply_squares)(4, *job); return;
    case 5: TYPED(multiply_squares)(5, *job); return;
    case 6: TYPED(multiply_squares)(6, *job); return;
    case 7: TYPED(multiply_squares)(7, *job); return;
    case 8: TYPED(multiply_squares)(8, *job); return;
    default: break;
    }
#endif
    TYPED(multiply_each)(*job);
}

/* Any other b, such as a transpose, is first copied, a few matrices at a time. */
__attribute__((noinline)) static void TYPED(multiply_strided)(const rv_small_products *given) {
    enum { STAGED = 8 * RV_SMALL_SIDE * RV_SMALL_SIDE };
    T staged[STAGED];
    const rv_plane b = given->b;
    const int64_t depth = given->depth, columns = given->columns, size = depth * columns, width = sizeof(T);
    rv_small_products job = *given;
    job.b = (rv_plane){(char *)staged, columns * width, width};
    job.b_step = size * width;
    for (int64_t done = 0; done < given->count;) {
        T *to = staged;
        for (job.count = 0; done < given->count && to + size <= staged + STAGED; job.count++, done++) {
            for (int64_t p = 0; p < depth; p++, to += columns) {
                const char *from = b.data + done * given->b_step + p * b.row_step;
                FULLY_UNROLLED
                for (int j = 0; j < RV_SMALL_SIDE; j++) {
                    if (j == columns) break;
                    to[j] = *(const T *)(from + j * b.column_step);
                }
            }
        }
        TYPED(multiply_runs)(&job);
        job.out = (T *)job.out + job.count * job.rows * columns;
        job.a.data += job.count * job.a_step;
    }
}

static void TYPED(multiply)(const rv_small_products *job) {
    if (job->b.column_step == sizeof(T) || job->columns == 1)
        TYPED(multiply_runs)(job);
    else
        TYPED(multiply_strided)(job);
}
