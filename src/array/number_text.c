/* The shortest decimal that reads back as a given float, by Giulietti's Schubfach method: scale the float's rounding
 * interval by the power of ten that leaves it between 1 and 10 wide, and take the multiple of ten inside it if there
 * is one, or else the nearest integer. One routine serves all four float types, which differ only in that interval. */
#include "array/number_text.h"

#include "array/dtype.h"
#include "base/float_mode.h"
#include "base/powers.h"

#include <math.h>
#include <ravel/text.h>
#include <string.h>

typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

static const struct float_format {
    int precision, least_exponent;
} formats[] = {[RV_F16] = {11, -24}, [RV_BF16] = {8, -133}, [RV_F32] = {24, -149}, [RV_F64] = {53, -1074}};

/* The integer part of power * factor / 2^128, made odd if it is inexact so that comparisons with it stay right. */
static uint64_t scale(rv_u128 power, uint64_t factor) {
    rv_u128 product = rv_u128_scaled(power, factor);
    return product.high | (product.low > 1);
}

static decimal shortest(double magnitude, struct float_format format) {
    int exponent;
    frexp(magnitude, &exponent);
    exponent =
        exponent - format.precision < format.least_exponent ? format.least_exponent : exponent - format.precision;
    uint64_t significand = (uint64_t)ldexp(magnitude, -exponent), odd = significand & 1;
    bool nearer_below = significand == (uint64_t)1 << (format.precision - 1) && exponent > format.least_exponent;

    /* floor(log10(the interval's width)). From here on, values are in quarters. */
    int tens = (exponent * 1262611 - (nearer_below ? 524031 : 0)) >> 22;
    int shift = exponent + rv_log2_of_power(-tens) + 1;
    rv_u128 power = rv_u128_plus(rv_power_of_ten(-tens), 1);
    uint64_t low = scale(power, (4 * significand - 2 + nearer_below) << shift) + odd;
    uint64_t value = scale(power, 4 * significand << shift);
    uint64_t high = scale(power, (4 * significand + 2) << shift) - odd;

    uint64_t whole = value / 4, coarse = whole / 10;
    bool down = low <= 40 * coarse, up = 40 * (coarse + 1) <= high;
    if (coarse > 0 && down != up) return (decimal){coarse + up, tens + 1};
    down = low <= 4 * whole, up = 4 * (whole + 1) <= high;
    if (down == up) up = value + (whole & 1) > 4 * whole + 2;
    return (decimal){whole + up, tens};
}

static char *put_bytes(char *out, const char *bytes, size_t count) { return (char *)memcpy(out, bytes, count) + count; }
/* Returns the place of its NUL. */
static char *put_text(char *out, const char *text) { return put_bytes(out, text, strlen(text) + 1) - 1; }

static char *put_digits(char *out, uint64_t value) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    do *--first = (char)('0' + value % 10);
    while (value /= 10);
    return put_bytes(out, first, (size_t)(end - first));
}

static char *put_zeros(char *out, int count) { return (char *)memset(out, '0', (size_t)count) + count; }

static char *put_decimal(char *out, decimal number) {
    for (; number.digits % 10 == 0; number.digits /= 10) number.exponent++;
    char digits[20];
    int count = (int)(put_digits(digits, number.digits) - digits), point = count + number.exponent;
    if (point < -3 || point > 16) {
        *out++ = digits[0];
        if (count > 1) out = put_bytes(put_text(out, "."), digits + 1, (size_t)count - 1);
        int size = point > 0 ? point - 1 : 1 - point;
        return put_digits(put_zeros(put_text(out, point > 0 ? "e+" : "e-"), size < 10), (uint64_t)size);
    }
    if (point <= 0) return put_bytes(put_zeros(put_text(out, "0."), -point), digits, (size_t)count);
    if (point >= count) return put_text(put_zeros(put_bytes(out, digits, (size_t)count), point - count), ".0");
    return put_bytes(put_text(put_bytes(out, digits, (size_t)point), "."), digits + point, (size_t)(count - point));
}

int rv_format_float(char text[RV_NUMBER_TEXT_BYTES], double value, rv_dtype dtype) {
    char *out = text;
    if (signbit(value) && !isnan(value)) *out++ = '-';
    if (value == 0 || !isfinite(value))
        out = put_text(out, value == 0 ? "0.0" : isnan(value) ? "NaN" : "Infinity");
    else if (fabs(value) < 1e16 && value == trunc(value)) /* Its own digits are no longer than trailing zeros. */
        out = put_text(put_digits(out, (uint64_t)fabs(value)), ".0");
    else
        out = put_decimal(out, shortest(fabs(value), formats[rv_is_float(dtype) ? dtype : RV_F64]));
    *out = '\0';
    return (int)(out - text);
}

int rv_format_element(char text[RV_ELEMENT_TEXT_BYTES], const void *element, rv_dtype dtype) {
    *text = '\0';
    if (rv_is_complex(dtype)) return 0;
    if (rv_is_float(dtype)) {
        rv_float_mode callers = rv_use_default_float_mode(); /* there is no context, and so no frame */
        int length = rv_format_float(text, rv_load_number(element, dtype).f, dtype);
        rv_restore_float_mode(callers);
        return length;
    }
    rv_number number = rv_load_number(element, dtype);
    if (dtype == RV_BOOL) return (int)(put_text(text, number.i ? "true" : "false") - text);
    bool negative = number.type == RV_I64 && number.i < 0;
    *text = '-';
    char *end = put_digits(text + negative, negative ? -number.u : number.u);
    *end = '\0';
    return (int)(end - text);
}
