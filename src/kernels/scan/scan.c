/* The scan kernels. Along a single column each step waits for the last, so only f32 sums, which have precision to
 * spare, are regrouped within a vector. Several columns advance side by side. */
#include "kernels/scan.h"

#include "kernels/isa/fold.h"
#include "kernels/rules/elements.h"

/* One step, which sets the top bit of `fault` on overflow. A step `alone` can use the CPU's flag, which lanes lack. */

INLINE i64 step_i64(rv_op op, bool alone, i64 total, i64 x, u64 *fault) {
    i64 next = (i64)((u64)total + (u64)x);
    switch (op) {
    case RV_ADD:
        *fault |= alone ? -(u64)__builtin_add_overflow(total, x, &next) : (u64)((next ^ total) & (next ^ x));
        return next;
    case RV_MUL: *fault |= -(u64)__builtin_mul_overflow(total, x, &next); return next;
    case RV_MIN: return x < total ? x : total;
    case RV_MAX: return x > total ? x : total;
    case RV_BIT_AND: return total & x;
    case RV_BIT_OR: return total | x;
    default: return total ^ x;
    }
}

INLINE u64 step_u64(rv_op op, UNUSED bool alone, u64 total, u64 x, u64 *fault) {
    u64 next = total + x;
    switch (op) {
    case RV_ADD: *fault |= -(u64)(next < x); return next;
    case RV_MUL: *fault |= -(u64)__builtin_mul_overflow(total, x, &next); return next;
    case RV_MIN: return x < total ? x : total;
    default: return x > total ? x : total;
    }
}

INLINE f64 step_f64(rv_op op, bool alone, f64 total, f64 x, UNUSED u64 *fault) {
    switch (op) {
    case RV_ADD: return total + x;
    case RV_MUL: return total * x;
    /* Alone, a step that mostly keeps the total is quicker as a branch. */
    case RV_MIN: return alone && __builtin_expect(x > total, true) ? total : rule_min_f64(total, x);
    default: return alone && __builtin_expect(x < total, true) ? total : rule_max_f64(total, x);
    }
}

#define T i64
#define TOTAL i64
#include "kernels/scan/scan.inc"
#define T u64
#define TOTAL u64
#include "kernels/scan/scan.inc"
#define T f64
#define TOTAL f64
#include "kernels/scan/scan.inc"
#define T f32
#define TOTAL f64
#include "kernels/scan/scan.inc"

#define DEFINE_SCAN(name, op, type)                                                                                    \
    static bool name##_##type(void *out, const void *in, void *totals, int64_t slabs, int64_t rows, int64_t columns) { \
        return scan_##type(op, out, in, totals, slabs, rows, columns);                                                 \
    }
#define DEFINE_SCANS(name, op) DEFINE_SCAN(name, op, i64) DEFINE_SCAN(name, op, u64) DEFINE_SCAN(name, op, f64)

/* clang-format off */
DEFINE_SCANS(add, RV_ADD)
DEFINE_SCANS(mul, RV_MUL)
DEFINE_SCANS(min, RV_MIN)
DEFINE_SCANS(max, RV_MAX)
DEFINE_SCAN(bit_and, RV_BIT_AND, i64)
DEFINE_SCAN(bit_or, RV_BIT_OR, i64)
DEFINE_SCAN(bit_xor, RV_BIT_XOR, i64)
/* clang-format on */

static f64 running_sum_f32(f32 *out, const f32 *in, int64_t length, f64 total) {
    vf64 carry = splat_f64(total);
    int64_t i = 0;
    for (; i + LANES(f64) <= length; i += LANES(f64)) {
        look_ahead(in + i, 1);
        look_ahead(out + i, 1);
        vf64 whole, sums = running_sums(load_f32_as_f64(in + i), &whole);
        store_f64_as_f32(out + i, carry + sums);
        carry += whole;
    }
    for (total = carry[0]; i < length; i++) out[i] = (f32)(total += in[i]);
    return total;
}

static bool add_f32(void *out, const void *in, void *totals, int64_t slabs, int64_t rows, int64_t columns) {
    if (columns > 1) return scan_f32(RV_ADD, out, in, totals, slabs, rows, columns);
    f64 *total = totals;
    for (int64_t slab = 0; slab < slabs; slab++)
        total[slab] = running_sum_f32((f32 *)out + slab * rows, (const f32 *)in + slab * rows, rows, total[slab]);
    return false;
}

#define BY_DTYPE(...) ((rv_scan_kernel *const[RV_DTYPES]){__VA_ARGS__})

const rv_scan_kernels RV_KERNELS(scan) = {{
    [RV_ADD] = BY_DTYPE([RV_I64] = add_i64, [RV_U64] = add_u64, [RV_F32] = add_f32, [RV_F64] = add_f64),
    [RV_MUL] = BY_DTYPE([RV_I64] = mul_i64, [RV_U64] = mul_u64, [RV_F64] = mul_f64),
    [RV_MIN] = BY_DTYPE([RV_I64] = min_i64, [RV_U64] = min_u64, [RV_F64] = min_f64),
    [RV_MAX] = BY_DTYPE([RV_I64] = max_i64, [RV_U64] = max_u64, [RV_F64] = max_f64),
    [RV_BIT_AND] = BY_DTYPE([RV_I64] = bit_and_i64, [RV_U64] = bit_and_i64),
    [RV_BIT_OR] = BY_DTYPE([RV_I64] = bit_or_i64, [RV_U64] = bit_or_i64),
    [RV_BIT_XOR] = BY_DTYPE([RV_I64] = bit_xor_i64, [RV_U64] = bit_xor_i64),
}};
