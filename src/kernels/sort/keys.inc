/* Making, undoing and scanning keys of type T. A float's key is its magnitude bits, negated if it is negative. */

#define KEY_MIN (-KEY_MAX - 1)
#define KEY_LANES ((int)(sizeof(T) / sizeof(i32)))

static bool TYPED(encode)(void *out, const void *values, rv_dtype dtype, i64 count, bool descending) {
    T *keys = out;
    const T *bits = values;
    T reverse = descending ? -1 : 0, lossy = 0;
    if (!rv_is_float(dtype)) {
        T flip = reverse ^ (rv_is_signed(dtype) ? 0 : KEY_MIN);
#pragma omp simd
        for (i64 i = 0; i < count; i++) keys[i] = bits[i] ^ flip;
        return false;
    }
#pragma omp simd reduction(| : lossy)
    for (i64 i = 0; i < count; i++) {
        T value = bits[i], magnitude = value & KEY_MAX;
        T negate = -(T)(value < 0) ^ reverse, is_nan = -(T)(magnitude > INFINITY_BITS);
        lossy |= -(T)(value == KEY_MIN) | (is_nan & (value ^ NAN_BITS));
        keys[i] = (((magnitude ^ negate) - negate) & ~is_nan) | (KEY_MAX & is_nan);
    }
    return lossy != 0;
}

static void TYPED(decode)(void *data, rv_dtype dtype, i64 count) {
    T *keys = data;
    if (rv_is_unsigned(dtype)) TYPED(encode)(keys, keys, dtype, count, false);
    if (!rv_is_float(dtype)) return;
#pragma omp simd
    for (i64 i = 0; i < count; i++) {
        T key = keys[i], negative = -(T)(key < 0);
        keys[i] = key == KEY_MAX ? NAN_BITS : ((key ^ negative) - negative) | (negative & KEY_MIN);
    }
}

static i64 TYPED(count_below)(const void *data, i64 count, i64 bound) {
    const T *keys = data;
    i64 below = 0;
#pragma omp simd reduction(+ : below)
    for (i64 i = 0; i < count; i++) below += keys[i] < (T)bound;
    return below;
}

/* Where the bits of sorted floats reach `bound`, which is not negative. */
static i64 TYPED(place_of)(const T *sorted, i64 count, T bound) {
    i64 low = 0;
    while (low < count) {
        i64 middle = low + (count - low) / 2;
        if (sorted[middle] < bound)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Fills [out, end) with the floats whose magnitude bits lie in [low, high], of which there are just that many. */
static void TYPED(copy_within)(T *out, const T *end, const T *bits, T low, T high) {
    for (; end - out >= LANES(T); bits += LANES(T)) {
        V x = *(const V *)bits, magnitude = x & KEY_MAX;
        i64 outside;
        *(V *)out = TYPED(split)(x, (V)((magnitude < low) | (magnitude > high)), &outside);
        out += LANES(T) - outside / (i64)sizeof(T);
    }
    for (; out < end; bits++) {
        *out = *bits;
        out += (UNSIGNED)((*bits & KEY_MAX) - low) <= (UNSIGNED)(high - low);
    }
}

static void TYPED(restore)(void *data, const void *source, i64 count) {
    T *sorted = data;
    T *zeros = sorted + TYPED(place_of)(sorted, count, 0), *zeros_end = sorted + TYPED(place_of)(sorted, count, 1);
    T *nans = sorted + TYPED(place_of)(sorted, count, INFINITY_BITS + 1);
    TYPED(copy_within)(zeros, zeros_end, source, 0, 0);
    TYPED(copy_within)(nans, sorted + count, source, INFINITY_BITS + 1, KEY_MAX);
}

static rv_key_range TYPED(range)(const void *data, i64 count) {
    const T *keys = data;
    V lows = TYPED(splat)(keys[0]), highs = lows;
    i64 i = 0;
    for (; i + 2 * LANES(T) <= count; i += 2 * LANES(T)) {
        V first = *(const V *)(keys + i), second = *(const V *)(keys + i + LANES(T));
        lows = TYPED(lesser)(lows, TYPED(lesser)(first, second));
        highs = TYPED(greater)(highs, TYPED(greater)(first, second));
    }
    rv_key_range range = {keys[0], keys[0]};
    for (int lane = 0; i > 0 && lane < LANES(T); lane++)
        range = (rv_key_range){rv_lesser(range.low, lows[lane]), rv_greater(range.high, highs[lane])};
    for (; i < count; i++) range = (rv_key_range){rv_lesser(range.low, keys[i]), rv_greater(range.high, keys[i])};
    return range;
}

/* The length of the longest prefix that never descends once its bits are flipped by `flip`. */
INLINE i64 TYPED(monotone_prefix)(const T *keys, i64 count, T flip) {
    i64 i = count > 0;
    for (; i + LANES(T) <= count; i += LANES(T))
        if (any_bit((vu8)((*(const V *)(keys + i - 1) ^ flip) > (*(const V *)(keys + i) ^ flip)))) break;
    while (i < count && (keys[i - 1] ^ flip) <= (keys[i] ^ flip)) i++;
    return i;
}

static i64 TYPED(sorted_prefix)(const void *keys, i64 count) { return TYPED(monotone_prefix)(keys, count, 0); }

/* Bit i says whether keys[i] > bound, for up to 64 keys. */
INLINE u64 TYPED(bits_above)(const T *keys, i64 count, T bound) {
    u64 bits = 0;
    i64 i = 0;
    for (; i + LANES(T) <= count; i += LANES(T)) bits |= (u64)LANE_BITS(*(const V *)(keys + i) > bound) << i;
    for (; i < count; i++) bits |= (u64)(keys[i] > bound) << i;
    return bits;
}

static void TYPED(collect)(void *out, i64 *positions, const void *data, i64 count, i64 bound, i64 ties) {
    const T *keys = data;
    T *kept = out;
    for (i64 start = 0; start < count && (ties > 0 || bound > KEY_MIN); start += 64) {
        i64 length = rv_lesser(64, count - start);
        u64 wanted = ~TYPED(bits_above)(keys + start, length, (T)(bound - (ties <= 0))) & UINT64_MAX >> (64 - length);
        for (; wanted; wanted &= wanted - 1) {
            i64 position = start + __builtin_ctzll(wanted);
            if (keys[position] == bound && ties-- <= 0) continue;
            *kept++ = keys[position];
            *positions++ = position;
        }
    }
}

#include "kernels/sort/network.inc"
#include "kernels/sort/quick.inc"

#include "kernels/sort/order.inc"

/* The keys are dealt to twice as many heaps as are wanted, and the least of each stands for it. */
static i64 TYPED(rough_bound)(const void *data, i64 count, i64 wanted) {
    const T *keys = data;
    T least[2 * RV_MOST_BOUNDED];
    i64 heaps = rv_round_up(2 * wanted, LANES(T));
    memcpy(least, keys, heaps * sizeof(T));
    for (i64 start = heaps; start + heaps <= count; start += 4 * heaps) {
        for (i64 i = 0; i < heaps; i += LANES(T)) {
            V lesser = *(V *)(least + i);
            FULLY_UNROLLED
            for (int round = 0; round < 4; round++) {
                i64 from = start + (round + 1) * heaps <= count ? start + round * heaps : start;
                lesser = TYPED(lesser)(*(const V *)(keys + from + i), lesser);
            }
            *(V *)(least + i) = lesser;
        }
    }
    TYPED(sort)(least, heaps, wanted - 1, wanted);
    return least[wanted - 1];
}

#undef T
#undef UNSIGNED
#undef KEY_MIN
#undef KEY_MAX
#undef INFINITY_BITS
#undef NAN_BITS
#undef LANE_BITS
