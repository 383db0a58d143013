/* Second-order sections in the transposed direct form II, on one signal of T. */

/* With a constant count, the delays stay in registers, and the sections' chains of dependence overlap. */
static inline __attribute__((always_inline)) void TYPED(run_sections)(T *out, const T *in, int64_t length, const T *sos,
                                                                      T *state, int count) {
    T k[SECTIONS_AT_ONCE][6], delays[SECTIONS_AT_ONCE][2];
    memcpy(k, sos, (size_t)count * sizeof *k);
    memcpy(delays, state, (size_t)count * sizeof *delays);
    for (int64_t i = 0; i < length; i++) {
        T x = in[i];
#pragma GCC unroll 4
        for (int s = 0; s < count; s++) {
            T y = k[s][0] * x + delays[s][0];
            delays[s][0] = (k[s][1] * x + delays[s][1]) - k[s][4] * y;
            delays[s][1] = k[s][2] * x - k[s][5] * y;
            x = y;
        }
        out[i] = x;
    }
    memcpy(state, delays, (size_t)count * sizeof *delays);
}

static void TYPED(filter)(void *out, const void *in, int64_t length, const void *sections, void *delays,
                          int64_t count) {
    const T *sos = sections;
    T *state = delays;
    for (; count > 0; count -= SECTIONS_AT_ONCE, in = out) {
        switch (count) {
        case 1: TYPED(run_sections)(out, in, length, sos, state, 1); return;
        case 2: TYPED(run_sections)(out, in, length, sos, state, 2); return;
        case 3: TYPED(run_sections)(out, in, length, sos, state, 3); return;
        default: TYPED(run_sections)(out, in, length, sos, state, SECTIONS_AT_ONCE);
        }
        sos += 6 * SECTIONS_AT_ONCE, state += 2 * SECTIONS_AT_ONCE;
    }
}

#undef T
