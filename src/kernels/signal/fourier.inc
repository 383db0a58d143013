/* Butterflies, and the passes around a transform. */

INLINE PAIR TYPED(plus)(PAIR a, PAIR b) { return (PAIR){a.re + b.re, a.im + b.im}; }
INLINE PAIR TYPED(minus)(PAIR a, PAIR b) { return (PAIR){a.re - b.re, a.im - b.im}; }
INLINE PAIR TYPED(times)(PAIR a, PAIR b) { return (PAIR){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
INLINE PAIR TYPED(times_minus_i)(PAIR a) { return (PAIR){a.im, -a.re}; }

INLINE PAIR TYPED(turned)(PAIR a, const T *roots, int64_t index) {
    return TYPED(times)(a, (PAIR){TYPED(splat)(roots[2 * index]), TYPED(splat)(roots[2 * index + 1])});
}

/* Output k is turned by root k * turn. */
INLINE void TYPED(put_term)(PAIR *x, int64_t gap, int k, PAIR term, const T *roots, int64_t turn) {
    x[k * gap] = turn ? TYPED(turned)(term, roots, k * turn) : term;
}

INLINE void TYPED(even_butterfly)(PAIR *x, int64_t gap, int radix, const T *roots, int64_t turn) {
    PAIR a = x[0], c = x[radix / 2 * gap], sum = TYPED(plus)(a, c), difference = TYPED(minus)(a, c);
    if (radix == 2) {
        x[0] = sum;
        TYPED(put_term)(x, gap, 1, difference, roots, turn);
        return;
    }
    PAIR odd_sum = TYPED(plus)(x[gap], x[3 * gap]),
         odd_difference = TYPED(times_minus_i)(TYPED(minus)(x[gap], x[3 * gap]));
    x[0] = TYPED(plus)(sum, odd_sum);
    TYPED(put_term)(x, gap, 1, TYPED(plus)(difference, odd_difference), roots, turn);
    TYPED(put_term)(x, gap, 2, TYPED(minus)(sum, odd_sum), roots, turn);
    TYPED(put_term)(x, gap, 3, TYPED(minus)(difference, odd_difference), roots, turn);
}

/* Terms k and radix - k share their products. Root `unit` is the radix's first. */
INLINE void TYPED(odd_butterfly)(PAIR *x, int64_t gap, int radix, const T *roots, int64_t turn, int64_t unit,
                                 PAIR *sums, PAIR *differences) {
    PAIR first = x[0], total = first;
#pragma GCC unroll 2
    for (int t = 1; t <= radix / 2; t++) {
        sums[t] = TYPED(plus)(x[t * gap], x[(radix - t) * gap]);
        differences[t] = TYPED(minus)(x[t * gap], x[(radix - t) * gap]);
        total = TYPED(plus)(total, sums[t]);
    }
    x[0] = total;
#pragma GCC unroll 2
    for (int k = 1; k <= radix / 2; k++) {
        T cosine = roots[2 * k * unit], sine = roots[2 * k * unit + 1];
        PAIR even = {first.re + sums[1].re * cosine, first.im + sums[1].im * cosine};
        PAIR odd = {differences[1].im * sine, differences[1].re * sine};
        for (int t = 2, power = k; t <= radix / 2; t++) {
            power += power + k < radix ? k : k - radix;
            cosine = roots[2 * power * unit], sine = roots[2 * power * unit + 1];
            even = (PAIR){even.re + sums[t].re * cosine, even.im + sums[t].im * cosine};
            odd = (PAIR){odd.re + differences[t].im * sine, odd.im + differences[t].re * sine};
        }
        TYPED(put_term)(x, gap, k, (PAIR){even.re - odd.re, even.im + odd.im}, roots, turn);
        TYPED(put_term)(x, gap, radix - k, (PAIR){even.re + odd.re, even.im - odd.im}, roots, turn);
    }
}

/* Splits each run of `span` among the `count` terms into `radix` shorter ones. */
INLINE void TYPED(stage)(const rv_fft_stages *stages, PAIR *x, int64_t count, int64_t span, int radix, PAIR *spare) {
    const T *roots = stages->roots;
    int64_t gap = span / radix, step = stages->length / span;
    for (PAIR *run = x; run < x + count; run += span) {
        for (int64_t j = 0; j < gap; j++) {
            if (radix % 2 == 0)
                TYPED(even_butterfly)(run + j, gap, radix, roots, j * step);
            else
                TYPED(odd_butterfly)(run + j, gap, radix, roots, j * step, gap * step, spare, spare + radix / 2);
        }
    }
}

__attribute__((noinline)) static void TYPED(any_stage)(const rv_fft_stages *stages, PAIR *x, int64_t count,
                                                       int64_t span, int radix) {
    PAIR few[5], many[RV_LARGEST_RADIX];
    switch (radix) {
    case 2: TYPED(stage)(stages, x, count, span, 2, NULL); break;
    case 3: TYPED(stage)(stages, x, count, span, 3, few); break;
    case 4: TYPED(stage)(stages, x, count, span, 4, NULL); break;
    case 5: TYPED(stage)(stages, x, count, span, 5, few); break;
    default: TYPED(stage)(stages, x, count, span, radix | 1, many);
    }
}

/* Each run is finished before the next, once it fits the nearest cache. */
static void TYPED(run_stages)(const rv_fft_stages *stages, PAIR *x, int64_t count, const uint8_t *radix) {
    enum { NEAR_BYTES = 32768 };
    if (count * (int64_t)sizeof(PAIR) <= NEAR_BYTES) {
        for (int64_t span = count; span > 1; span /= *radix++) TYPED(any_stage)(stages, x, count, span, *radix);
        return;
    }
    TYPED(any_stage)(stages, x, count, count, *radix);
    for (int k = 0; k < *radix; k++) TYPED(run_stages)(stages, x + k * (count / *radix), count / *radix, radix + 1);
}

static void TYPED(load_columns)(PAIR *to, const T *from, int64_t count, int64_t length, int64_t step) {
    int64_t bytes = 2 * count * (int64_t)sizeof(T);
    for (int64_t k = 0; count == L && k < length; k++) to[k] = TYPED(load_pairs)(from + k * step, false);
    for (int64_t k = 0; count < L && k < length; k++, from += step) {
        vu8 two[2] = {load_first(from, bytes, (vu8){0})};
        if (bytes > VECTOR_BYTES) two[1] = load_first(from + L, bytes - VECTOR_BYTES, (vu8){0});
        to[k] = TYPED(load_pairs)((const T *)two, false);
    }
}

static void TYPED(store_columns)(T *to, int64_t count, const PAIR *from, const rv_fft_stages *stages, int64_t step) {
    int64_t bytes = 2 * count * (int64_t)sizeof(T);
    for (int64_t k = 0; k < stages->length; k++, to += step) {
        vu8 two[2];
        TYPED(store_pairs)(count == L ? to : (T *)two, from[stages->places[k]], false);
        if (count < L) store_first(to, bytes, two[0]);
        if (count < L && bytes > VECTOR_BYTES) store_first(to + L, bytes - VECTOR_BYTES, two[1]);
    }
}

static void TYPED(conjugate)(PAIR *x, int64_t length, T scale) {
    for (int64_t k = 0; k < length; k++) x[k] = (PAIR){x[k].re * scale, (T)0 - x[k].im * scale};
}

static void TYPED(twiddle)(const rv_fft_sweep *sweep, PAIR *x, int64_t first) {
    const T *fine = (const T *)sweep->fine + first % RV_SIGNAL_LANES;
    for (int64_t k = 1, length = sweep->stages.length; k < length; k++) {
        const T *row = fine + 2 * RV_SIGNAL_LANES * k;
        PAIR root = {*(const V *)row, *(const V *)(row + RV_SIGNAL_LANES)}, *term = x + sweep->stages.places[k];
        *term = TYPED(times)(*term, TYPED(turned)(root, sweep->coarse, first / RV_SIGNAL_LANES * length + k));
    }
}

INLINE void TYPED(find_rows)(char **rows, rv_signals signals, int64_t first, int64_t count) {
    for (int64_t i = 0; i < count; i++) rows[i] = (char *)((T *)signals.data + (first + i) * signals.row_step);
}

static void TYPED(transform)(const rv_fft_sweep *sweep, int64_t first, int64_t total, void *work) {
    const rv_fft_stages *stages = &sweep->stages;
    int64_t length = stages->length;
    char *rows[L];
    for (; total > 0; first += L, total -= L) {
        int64_t count = total < L ? total : L;
        if (sweep->in.are_columns) {
            TYPED(load_columns)(work, (const T *)sweep->in.data + 2 * first, count, length, sweep->in.row_step);
        } else {
            TYPED(find_rows)(rows, sweep->in, first, count);
            TYPED(load_rows)(work, (const char *const *)rows, count, 2 * length);
        }
        if (sweep->conjugates_in) TYPED(conjugate)(work, length, 1);
        TYPED(run_stages)(stages, work, length, stages->radices);
        if (sweep->coarse) TYPED(twiddle)(sweep, work, first);
        if (sweep->conjugates_out) TYPED(conjugate)(work, length, (T)sweep->scale);
        if (sweep->out.are_columns) {
            TYPED(store_columns)((T *)sweep->out.data + 2 * first, count, work, stages, sweep->out.row_step);
        } else {
            TYPED(find_rows)(rows, sweep->out, first, count);
            TYPED(store_rows)(rows, count, work, 2 * length, stages->places);
        }
    }
}

/* Terms k and half - k, from those two. */
INLINE void TYPED(untangle_terms)(PAIR *low, PAIR *high, PAIR turn) {
    PAIR mirrored = {high->re, -high->im}, sum = TYPED(plus)(*low, mirrored);
    PAIR even = {sum.re * (T)0.5, sum.im * (T)0.5}, odd = TYPED(times)(TYPED(minus)(*low, mirrored), turn);
    *low = TYPED(plus)(even, odd);
    *high = (PAIR){even.re - odd.re, odd.im - even.im};
}

static void TYPED(untangle)(void *target, const void *source, int64_t half, const void *turns, bool is_inverse) {
    T *out = target, sign = is_inverse ? -1 : 1;
    const T *in = source, *cosines = turns, *sines = cosines + half / 2 + 1;
    T a = in[0], b = in[is_inverse ? 2 * half : 1];
    out[0] = is_inverse ? (a + b) / 2 : a + b;
    out[1] = is_inverse ? (a - b) / 2 : 0;
    if (!is_inverse) out[2 * half] = a - b, out[2 * half + 1] = 0;
    int64_t k = 1;
    for (; k + L - 1 <= half / 2; k += L) {
        int64_t back = 2 * (half - k - L + 1);
        PAIR low = TYPED(load_pairs)(in + 2 * k, false), high = TYPED(load_pairs)(in + back, true);
        TYPED(untangle_terms)(&low, &high, (PAIR){*(const V *)(cosines + k), *(const V *)(sines + k) * sign});
        TYPED(store_pairs)(out + 2 * k, low, false);
        TYPED(store_pairs)(out + back, high, true);
    }
    for (; k <= half / 2; k++) {
        int64_t back = 2 * (half - k);
        PAIR low = {TYPED(splat)(in[2 * k]), TYPED(splat)(in[2 * k + 1])};
        PAIR high = {TYPED(splat)(in[back]), TYPED(splat)(in[back + 1])};
        TYPED(untangle_terms)(&low, &high, (PAIR){TYPED(splat)(cosines[k]), TYPED(splat)(sines[k] * sign)});
        out[2 * k] = low.re[0], out[2 * k + 1] = low.im[0];
        out[back] = high.re[0], out[back + 1] = high.im[0];
    }
}

static void TYPED(multiply)(void *out, const void *a, const void *b, int64_t count, double sign,
                            const double scales[2]) {
    for (int64_t k = 0; k < count; k += L) {
        int64_t lanes = count - k < L ? count - k : L;
        PAIR x, y;
        TYPED(load_columns)(&x, (const T *)a + 2 * k, lanes, 1, 0);
        TYPED(load_columns)(&y, (const T *)b + 2 * k, lanes, 1, 0);
        PAIR z = TYPED(times)((PAIR){x.re, x.im * (T)sign}, y);
        T last[2 * L];
        TYPED(store_pairs)
        (lanes == L ? (T *)out + 2 * k : last, (PAIR){z.re * (T)scales[0], z.im * (T)scales[1]}, false);
        if (lanes < L) memcpy((T *)out + 2 * k, last, 2 * (size_t)lanes * sizeof(T));
    }
}
