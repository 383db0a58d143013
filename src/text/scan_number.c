/* Decimal text to numbers. The first 19 digits are multiplied by a 128-bit power of ten (Eisel and Lemire), which
 * settles the rounding of all but subnormals and near ties. Those go to strtod, rewritten without a decimal point so
 * that the locale has no say. */
#include "base/powers.h"
#include "text/scan.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAFE_DIGITS = 19,     /* that a u64 always holds */
    DECIDING_DIGITS = 770 /* no tie between two doubles has more */
};

/* The digits in [first, last), skipping any point, times 10^exponent. */
typedef struct digit_run {
    const char *first, *last;
    int64_t exponent;
} digit_run;

/* Appends digits to `value`, which may wrap. */
static inline const char *read_digits(const char *at, const char *end, uint64_t *value) {
    uint64_t sum = *value;
    for (; at < end && rv_is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

/* The same, up to eight at a time and with no branch on how many, which pays for fractions since they vary. */
static inline const char *read_many_digits(const char *at, const char *end, uint64_t *value) {
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t each = 0x0101010101010101;
    for (uint64_t word; end - at >= 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__; at += 8) {
        memcpy(&word, at, 8);
        uint64_t others = ((word + 0x46 * each) | (word - '0' * each)) & 0x80 * each;
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = (word - '0' * each) << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *value = *value * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        if (others) return at + count;
    }
    return read_digits(at, end, value);
}

/* Returns `at` if no exponent starts there. */
static inline const char *read_exponent(const char *at, const char *end, int64_t *exponent) {
    if (end - at < 2 || (*at | 0x20) != 'e') return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (digit == end || !rv_is_digit(*digit)) return at;
    int64_t size = 0;
    for (; digit < end && rv_is_digit(*digit); digit++)
        if (size < INT64_MAX / 100) size = size * 10 + (*digit - '0');
    *exponent += at[1] == '-' ? -size : size;
    return digit;
}

/* digits * 10^exponent, or NaN if 128 bits cannot tell. */
static inline double estimate(uint64_t digits, int64_t exponent) {
    static const double exact_powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10};
    /* A short decimal is the quotient of two exact doubles, which rounds correctly. */
    if (digits >> 53 == 0 && exponent <= 0 && exponent >= -10 && FLT_EVAL_METHOD == 0)
        return (double)(int64_t)digits / exact_powers[-exponent];
    if (digits == 0 || exponent < RV_LEAST_POWER) return 0;
    if (exponent > RV_GREATEST_POWER) return INFINITY;
    int shift = __builtin_clzll(digits);
    rv_u128 product = rv_u128_scaled(rv_power_of_ten((int)exponent), digits << shift);
    uint64_t high = product.high, low = product.low;
    int top = (int)(high >> 63), spare = 10 + top;
    uint64_t half = (uint64_t)1 << (spare - 1), rest = high & (2 * half - 1);
    /* The true product is less than 2 above this one. */
    if (low + 2 <= 2 && rest == half - (low != 0)) return NAN;
    int biased = rv_log2_of_power((int)exponent) + 63 - shift + top + 1023;
    if (biased <= 0) return NAN;
    if (biased >= 2047) return INFINITY;
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (high >> spare) + (rest >= half);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static __attribute__((noinline)) double convert_slowly(digit_run run) {
    char text[DECIDING_DIGITS + 32];
    int count = 0;
    bool inexact = false;
    for (const char *at = run.first; at < run.last; at++) {
        if (!rv_is_digit(*at) || (*at == '0' && count == 0)) continue;
        if (count < DECIDING_DIGITS) {
            text[count++] = *at;
        } else {
            inexact |= *at != '0';
            run.exponent++;
        }
    }
    uint64_t leading = 0;
    int used = count < SAFE_DIGITS ? count : SAFE_DIGITS;
    read_digits(text, text + used, &leading);
    double value = estimate(leading, run.exponent + count - used);
    if (!isnan(value) && (used == count || value == estimate(leading + 1, run.exponent + count - used))) return value;
    snprintf(text + count, sizeof text - (size_t)count, "%de%lld", inexact, (long long)run.exponent - 1);
    return strtod(text, NULL);
}

static bool fits_u64(const char *first, const char *last) {
    while (*first == '0' && last - first > 1) first++;
    return last - first <= SAFE_DIGITS || (last - first == 20 && memcmp(first, "18446744073709551615", 20) <= 0);
}

/* Whether a point with no digits after it ends a number, as in `5.` and `5.e3` but not `5.max(x)`. */
static bool point_belongs(const char *after, const char *end) {
    if (after == end || read_exponent(after, end, &(int64_t){0}) != after) return true;
    return *after != '.' && *after != '_' && (unsigned)((*after | 0x20) - 'a') >= 26;
}

const char *rv_scan_decimal(const char *text, const char *end, char mark, rv_numeral *numeral) {
    if (text == end) return NULL;
    bool negative = *text == '-';
    const char *first = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *point = read_digits(first, end, &digits), *last = point;
    int64_t fraction = 0;
    if (point < end && *point == mark) {
        last = read_many_digits(point + 1, end, &digits);
        fraction = last - point - 1;
        if (fraction == 0 && !point_belongs(last, end)) last = point;
    }
    int64_t count = point - first + fraction, exponent = -fraction;
    if (count == 0) return NULL;
    const char *after = read_exponent(last, end, &exponent);
    numeral->leading_zero = (point - first > 1) & (*first == '0');
    numeral->loose = (*text == '+') | (point == first) | (last == point + 1);
    numeral->too_large = numeral->like_code = false;

    if (after == point) {
        if (count < SAFE_DIGITS || (fits_u64(first, last) && (!negative || digits <= (uint64_t)INT64_MAX + 1))) {
            numeral->number.type = digits > INT64_MAX && !negative ? RV_U64 : RV_I64;
            numeral->number.u = negative ? -digits : digits;
            return after;
        }
        numeral->too_large = true;
    }
    double value = count <= SAFE_DIGITS ? estimate(digits, exponent) : NAN;
    if (isnan(value)) value = convert_slowly((digit_run){first, last, exponent});
    if (after != last)
        numeral->like_code = isinf(value) || (last == point && count > 1 && *last == 'E' && rv_is_digit(last[1]));
    numeral->number.type = RV_F64;
    numeral->number.f = value;
    numeral->number.u |= (uint64_t)negative << 63; /* a branch on the sign would be a coin toss */
    return after;
}
