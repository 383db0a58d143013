/* The table of powers of ten is worked out on first use, by multiplying or dividing one long integer by ten. */
#include "base/powers.h"
#include "base/os.h"

#include <stdbool.h>

/* Little-endian, and long enough that 2^1279 / 10^343 still has 128 bits. */
enum { LIMBS = 40 };

rv_u128 rv_powers[RV_GREATEST_POWER - RV_LEAST_POWER + 1];
atomic_bool rv_powers_ready;

static rv_u128 leading_bits(const uint32_t *limbs) {
    int top = LIMBS - 1;
    while (!limbs[top]) top--;
    int shift = __builtin_clz(limbs[top]);
    uint64_t words[4];
    for (int i = 0; i < 4; i++) words[i] = ((uint64_t)limbs[top - i] << 32 | limbs[top - i - 1]) << shift >> 32;
    return (rv_u128){.low = words[2] << 32 | words[3], .high = words[0] << 32 | words[1]};
}

static void fill_table(void) {
    uint32_t rising[LIMBS] = {[4] = 1}, falling[LIMBS] = {[LIMBS - 1] = 1U << 31};
    for (int exponent = 0; exponent <= RV_GREATEST_POWER; exponent++) {
        rv_powers[exponent - RV_LEAST_POWER] = leading_bits(rising);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32) rising[i] = (uint32_t)(carry += (uint64_t)rising[i] * 10);
    }
    for (int exponent = -1; exponent >= RV_LEAST_POWER; exponent--) {
        uint64_t remainder = 0;
        for (int i = LIMBS - 1; i >= 0; i--, remainder %= 10) {
            remainder = remainder << 32 | falling[i];
            falling[i] = (uint32_t)(remainder / 10);
        }
        rv_powers[exponent - RV_LEAST_POWER] = leading_bits(falling);
    }
    atomic_store_explicit(&rv_powers_ready, true, memory_order_release);
}

void rv_prepare_powers(void) {
#ifdef RV_NO_OS
    fill_table();
#else
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
#endif
}
