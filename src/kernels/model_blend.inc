/* Linear resizing in the float type T. */

static void TYPED(blend_runs)(void *out, const void *b, f64 weight_out, f64 weight_b, i64 count) {
    T *x = out;
#pragma omp simd
    for (i64 i = 0; i < count; i++) x[i] = x[i] * (T)weight_out + ((const T *)b)[i] * (T)weight_b;
}

INLINE void TYPED(blend_channels)(T *restrict out, const T *restrict in, const rv_blend *blends, i64 count,
                                  i64 channels) {
    for (const rv_blend *pair = blends; pair < blends + count; pair++, out += channels) {
        const T *low = in + pair->low * channels, *high = in + pair->high * channels;
        T low_weight = (T)pair->low_weight, high_weight = (T)pair->high_weight;
#pragma GCC unroll 4
        for (i64 i = 0; i < channels; i++) out[i] = low[i] * low_weight + high[i] * high_weight;
    }
}

/* The usual channel counts get loops of their own. */
static void TYPED(blend_pixels)(void *out, const void *in, const rv_blend *blends, i64 count, i64 channels) {
    switch (channels) {
    case 1: TYPED(blend_channels)(out, in, blends, count, 1); break;
    case 3: TYPED(blend_channels)(out, in, blends, count, 3); break;
    case 4: TYPED(blend_channels)(out, in, blends, count, 4); break;
    default: TYPED(blend_channels)(out, in, blends, count, channels);
    }
}

#undef T
