/* For generated loops over an integer T. */

/* gcc would turn a product with a constant into a run of shifts and additions, which in vectors is far slower. */
INLINE T TYPED(hidden)(T x) {
#if defined(__GNUC__) && !defined(__clang__)
    __asm__("" : "+r"(x));
#endif
    return x;
}

INLINE T TYPED(within)(T x, T low, T high) { return TYPED(rule_min)(TYPED(rule_max)(x, low), high); }
INLINE bool TYPED(is_new_max)(T x, T best) { return x > best; }
INLINE bool TYPED(is_new_min)(T x, T best) { return x < best; }

/* Moves `at` to the first of the greatest items, if that beats `best`. The items start at position `first`. */
INLINE void TYPED(find_greatest)(T *best, int64_t *at, const T *items, int count, int64_t first) {
    T top = *best;
    for (int k = 0; k < count; k++) top = TYPED(rule_max)(top, items[k]);
    if (top == *best) return;
    int place = count;
    for (int k = 0; k < count; k++) place = rule_min_i32(place, k | (items[k] == top ? 0 : INT32_MAX));
    *best = top, *at = first + place;
}

/* An exact sum is taken twice: of the items modulo 2^64, and of their top halves. This gives how many times 2^64 must
 * be added to the first. */
INLINE T TYPED(excess_of_sum)(T wrapped, T top_halves) {
    U bottom_halves = (U)wrapped - ((U)top_halves << 32);
    return ((top_halves + (T)(bottom_halves >> 32)) >> 32) + TYPED(rule_lt)(wrapped, 0);
}

/* Of 64 bits. One that wrapped is off by 2^64 or more. */
INLINE T TYPED(product_of_two)(T a, T b, U *fault) {
    T product = TYPED(rule_unchecked_mul)(a, b);
    *fault |= 0 - (U)(fabs((f64)a * (f64)b - (f64)product) > 0x1p62);
    return product;
}

/* The bits that any lane has. */
INLINE T TYPED(any_lane)(V x) {
    T each[LANES(T)], bits = 0;
    memcpy(each, &x, sizeof x);
    for (int k = 0; k < LANES(T); k++) bits |= each[k];
    return bits;
}

/* As an f64 that keeps, in one bit, whether any lower ones were set. */
INLINE f64 TYPED(sticky)(T x) { return fabs((f64)x) >= 0x1p53 && x & 0x7ff ? (f64)((x & ~(T)0x7ff) | 0x800) : (f64)x; }

#undef T
