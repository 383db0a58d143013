/* A polyphase filter. Several sums run side by side, since each must wait for its own last term. */

static void TYPED(resample)(const rv_polyphase *filter, char *const *out, const char *const *in, int64_t total,
                            void *work) {
    enum { ABREAST = 4 };
    V *samples = work, *results = samples + filter->inputs;
    for (int64_t first = 0; first < total; first += L) {
        int64_t count = total - first < L ? total - first : L;
        TYPED(load_rows)(samples, in + first, count, filter->inputs);
        for (int64_t i = 0; i < filter->outputs; i += ABREAST) {
            const T *weights[ABREAST];
            const V *from[ABREAST];
            V sums[ABREAST], *to[ABREAST];
            FULLY_UNROLLED
            for (int k = 0; k < ABREAST; k++) {
                int64_t own = i + k < filter->outputs ? i + k : i, time = own * filter->down + filter->phase;
                weights[k] = (const T *)filter->bank + time % filter->up * filter->taps;
                from[k] = samples + time / filter->up;
                to[k] = results + own;
                sums[k] = (V){0};
            }
            for (int64_t tap = 0; tap < filter->taps; tap++) {
                FULLY_UNROLLED
                for (int k = 0; k < ABREAST; k++) sums[k] += from[k][tap] * weights[k][tap];
            }
            FULLY_UNROLLED
            for (int k = 0; k < ABREAST; k++) *to[k] = sums[k];
        }
        TYPED(store_rows)(out + first, count, results, filter->outputs, NULL);
    }
}
