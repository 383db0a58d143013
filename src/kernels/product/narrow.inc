/* The thin forms of the ordinary f32 product, for a b of narrow numbers such as a model's weights. They are widened in
 * registers, since memory would stand idle while a buffer was read. Like the other thin forms they read distant rows of
 * b together, and end a row with a vector that overlaps the one before. */

INLINE int64_t narrow_width(rv_dtype dtype) { return dtype == RV_I8 ? 1 : 2; }

INLINE vf32 narrow_vector(rv_dtype dtype, const rv_product_block *block, int64_t row, int64_t start) {
    const char *elements = (const char *)block->b + (row * block->b_pitch + start) * narrow_width(dtype);
    __builtin_prefetch(elements + FETCH_AHEAD);
    if (dtype != RV_I8) return load_halves_as_f32(elements, dtype == RV_BF16);
    return __builtin_convertvector((load_u8_as_i32((const u8 *)elements) ^ 0x80) - 0x80, vf32);
}

/* `count` rows from `row` on, `gap` apart. */
INLINE void narrow_dots(rv_dtype dtype, int count, const rv_product_block *block, int64_t row, int64_t gap, f32 *out,
                        const f32 *x) {
    vf32 sums[STREAMS] = {0};
    int64_t p = 0, last = block->depth - LANES(f32);
    for (; p <= last; p += LANES(f32)) {
        UNROLLED for (int s = 0; s < count; s++) {
            sums[s] = fma_f32(*(const vf32 *)(x + p), narrow_vector(dtype, block, row + s * gap, p), sums[s]);
        }
    }
    UNROLLED for (int s = 0; s < count; s++) {
        vf32 rest = *(const vf32 *)(x + last) * narrow_vector(dtype, block, row + s * gap, last);
        sums[s] += SELECT(lanes_from_f32(p - last), rest, (vf32){0});
        out[row + s * gap] += fold_lanes_f32((pair){RV_TERMS_ADD, RV_TERM_MUL, true, true}, sums[s])[0];
    }
}

INLINE void narrow_sweep(rv_dtype dtype, int count, const rv_product_block *block, int64_t row, int64_t gap, f32 *out,
                         const f32 *x) {
    vf32 factors[STREAMS];
    UNROLLED for (int s = 0; s < count; s++) factors[s] = splat_f32(x[row + s * gap]);
    for (int64_t j = 0, last = block->columns - LANES(f32); j < block->columns; j += LANES(f32)) {
        int64_t start = j < last ? j : last;
        vf32 sum = {0};
        UNROLLED for (int s = 0; s < count; s++) {
            sum = fma_f32(narrow_vector(dtype, block, row + s * gap, start), factors[s], sum);
        }
        *(vf32 *)(out + start) += SELECT(lanes_from_f32(j - start), sum, (vf32){0});
    }
}

INLINE void narrow_form(rv_dtype dtype, bool dots, const rv_product_block *given) {
    const rv_product_block block = *given;
    const int64_t rows_of_b = dots ? block.columns : block.depth, gap = rows_of_b / STREAMS;
    for (int64_t row = 0; row < block.rows; row++) {
        f32 *out = start_row_f32(given, row, 0);
        const f32 *x = (const f32 *)block.a + row * block.a_pitch;
        for (int64_t i = 0; i < gap; i++)
            dots ? narrow_dots(dtype, STREAMS, &block, i, gap, out, x)
                 : narrow_sweep(dtype, STREAMS, &block, i, gap, out, x);
        for (int64_t i = gap * STREAMS; i < rows_of_b; i++)
            dots ? narrow_dots(dtype, 1, &block, i, 0, out, x) : narrow_sweep(dtype, 1, &block, i, 0, out, x);
    }
}

#define DEFINE_NARROW(dtype)                                                                                           \
    static void sweep_##dtype(const rv_product_block *block) { narrow_form(RV_##dtype, false, block); }                \
    static void dots_##dtype(const rv_product_block *block) { narrow_form(RV_##dtype, true, block); }
#define NARROW_FORMS(dtype) [RV_##dtype] = {.sweep = sweep_##dtype, .dots = dots_##dtype},
#define NARROW_DTYPES(X) X(I8) X(F16) X(BF16)

NARROW_DTYPES(DEFINE_NARROW)
