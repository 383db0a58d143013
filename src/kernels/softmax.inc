/* Softmax of T. A NaN need not win the maximum, since it reaches every element of its row through the sum. */

#define WIDTH LANES(T)
#define AT(pointer) (*(V *)(pointer))

INLINE T TYPED(greatest)(const T *in, int64_t length) {
    T best = in[0];
    for (int64_t i = 1; i < length; i++) best = in[i] > best ? in[i] : best;
    return best;
}

INLINE f64 TYPED(total)(const T *in, int64_t length) {
    f64 total = 0;
    for (int64_t i = 0; i < length; i++) total += in[i];
    return total;
}

INLINE T TYPED(greatest_of_vectors)(const T *in, int64_t length) {
    V best = AT(in), other = AT(in + length - WIDTH);
    int64_t i = 0;
    for (; i + 2 * WIDTH <= length; i += 2 * WIDTH) {
        best = TYPED(quick_max)(best, AT(in + i));
        other = TYPED(quick_max)(other, AT(in + i + WIDTH));
    }
    if (i + WIDTH < length) best = TYPED(quick_max)(best, AT(in + i));
    T lanes[WIDTH];
    AT(lanes) = TYPED(quick_max)(best, other);
    return TYPED(greatest)(lanes, WIDTH);
}

/* The row has at least one whole vector. Its last one may overlap the others, so it is read first and written last. */
INLINE void TYPED(long_row)(T *out, const T *in, int64_t length) {
    const T peak = TYPED(greatest_of_vectors)(in, length);
    const int64_t body = (length - 1) / WIDTH * WIDTH;
    T last[WIDTH], lanes[WIDTH];
    AT(last) = TYPED(rule_exp)(AT(in + length - WIDTH) - peak);
    f64 total = TYPED(total)(last + WIDTH - (length - body), length - body);
    for (int64_t i = 0; i < body;) {
        const int64_t end = body - i < VECTORS_PER_PARTIAL * WIDTH ? body : i + VECTORS_PER_PARTIAL * WIDTH;
        V partial = {0};
        for (; i < end; i += WIDTH) {
            V power = TYPED(rule_exp)(AT(in + i) - peak);
            AT(out + i) = power;
            partial += power;
        }
        AT(lanes) = partial;
        total += TYPED(total)(lanes, WIDTH);
    }
    const T scale = (T)(1 / total);
    for (int64_t i = 0; i < body; i += WIDTH) AT(out + i) *= scale;
    AT(out + length - WIDTH) = AT(last) * scale;
}

static void TYPED(short_rows)(T *out, const T *in, int64_t rows, int64_t length) {
    const int64_t size = rows * length, body = size / WIDTH * WIDTH;
    for (int64_t start = 0; start < size; start += length) {
        T peak = TYPED(greatest)(in + start, length);
        for (int64_t i = start; i < start + length; i++) out[i] = in[i] - peak;
    }
    for (int64_t i = 0; i < body; i += WIDTH) AT(out + i) = TYPED(rule_exp)(AT(out + i));
    V rest = {0};
    memcpy(&rest, out + body, (size_t)(size - body) * sizeof(T));
    rest = TYPED(rule_exp)(rest);
    memcpy(out + body, &rest, (size_t)(size - body) * sizeof(T));
    for (int64_t start = 0; start < size; start += length) {
        T scale = (T)(1 / TYPED(total)(out + start, length));
        for (int64_t i = start; i < start + length; i++) out[i] *= scale;
    }
}

static void TYPED(softmax)(void *out, const void *in, int64_t rows, int64_t length) {
    if (length < WIDTH)
        TYPED(short_rows)(out, in, rows, length);
    else
        for (int64_t row = 0; row < rows; row++)
            TYPED(long_row)((T *)out + row * length, (const T *)in + row * length, length);
}

#undef AT
#undef WIDTH
#undef T
