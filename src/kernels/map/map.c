/* A kernel for each rule and dtype in the list. All are one loop, which makes a vector of results at a time. */
#include "kernels/map/lift.h"
#include "kernels/rule.h"
#include "kernels/rules/dtypes.h"

enum { MOST_OPERANDS = 3, WIDEST = 8 };

/* Widths are in bytes. The first operand may be bools, and so may the result. */
typedef struct layout {
    u8 arity, width, first_width, result_width;
} layout;

INLINE layout layout_of(rv_typing typing, int arity, int width) {
    return (layout){arity, width, typing == RV_SELECTION_TYPING ? 1 : width, rv_gives_bools(typing) ? 1 : width};
}

INLINE vu8 results_at(vu8 (*rule)(lanes), layout form, const u8 *const *in, int64_t at, vu8 *faults) {
    const int vectors = form.width / form.result_width;
    vu8 results[WIDEST];
#ifndef RV_SELDOM_RUN
#pragma GCC unroll 8
#endif
    for (int k = 0; k < WIDEST; k++) {
        if (k >= vectors) break;
        int64_t offset = at * form.width + k * VECTOR_BYTES;
        vu8 first = form.first_width < form.width ? load_u8_as(in[0] + at, form.width) : *(const vu8 *)(in[0] + offset);
        results[k] = rule((lanes){first, form.arity > 1 ? *(const vu8 *)(in[1] + offset) : first,
                                  form.arity > 2 ? *(const vu8 *)(in[2] + offset) : first, faults});
    }
    return vectors == 1 ? results[0] : narrow_to_u8(results, form.width);
}

/* Less than a vector of results goes through the same code, so that a value's bits do not depend on its place. The
 * padding repeats the first element, and so adds no fault. */
__attribute__((noinline)) static bool pad_and_run(void *out, const void *const *in, int64_t count,
                                                  rv_map_kernel *kernel, layout form) {
    if (count == 0) return false;
    const int64_t whole = VECTOR_BYTES >> __builtin_ctz(form.result_width);
    _Alignas(VECTOR_BYTES) vu8 padded[MOST_OPERANDS][WIDEST], results;
    for (int k = 0; k < form.arity; k++) {
        const int width = k ? form.width : form.first_width;
        const vu8 padding = splat_element(in[k], width);
        const int64_t bytes = count > 1 ? count * width : 0;
        for (int64_t at = 0; at < whole * width; at += VECTOR_BYTES)
            padded[k][(u64)at / VECTOR_BYTES] =
                at < bytes ? load_first((const u8 *)in[k] + at, bytes - at, padding) : padding;
    }
    bool faulted = kernel(&results, (const void *[]){padded[0], padded[1], padded[2]}, whole);
    store_first(out, count * form.result_width, results);
    return faulted;
}

/* The last vector overlaps the one before it. Since `out` may be an input, it is computed first and stored last. A
 * cheap rule gets a second copy for that, which keeps its loop tight. */
INLINE bool map(rv_map_kernel *self, vu8 (*rule)(lanes), bool cheap, layout form, u8 *out, const void *const *in,
                int64_t count) {
    const int64_t step = VECTOR_BYTES / form.result_width, last = count - step;
    if (last < 0) return pad_and_run(out, in, count, self, form);
    const u8 *const runs[MOST_OPERANDS] = {in[0], in[form.arity > 1], in[form.arity - 1]};
    vu8 faults = {0}, end, *to = &end;
    if (cheap && form.result_width == form.width) {
        end = results_at(rule, form, runs, last, &faults);
        for (int64_t at = 0; at < last; at += step)
            *(vu8 *)(out + at * form.width) = results_at(rule, form, runs, at, &faults);
    } else {
        for (int64_t at = last, next = 0;; at = next, next += step) {
            *to = results_at(rule, form, runs, at, &faults);
            if (next >= last) break;
            to = (vu8 *)(out + next * form.result_width);
        }
    }
    *(vu8 *)(out + last * form.result_width) = end;
    return any_top_bit(faults, form.width);
}

#ifdef RV_SELDOM_RUN
#define IS_CHEAP(cost) false
#else
#define IS_CHEAP(cost) ((cost) == 1)
#endif

/* `a > b` is `b < a`, which saves its code. */
extern rv_map_kernel *const RV_KERNELS(lt_kernels)[], *const RV_KERNELS(le_kernels)[];
INLINE bool swapped(rv_map_kernel *kernel, void *out, const void *const *in, int64_t count) {
    return kernel(out, (const void *[]){in[1], in[0]}, count);
}

#define DEFINE_KERNEL(dtype, type, name, op, typing, arity, cost)                                                      \
    INLINE vu8 lifted_##name##_##type(lanes in) { return LIFT(rule_##name##_##type, type, in); }                       \
    static bool map_##name##_##type(void *out, const void *const *in, int64_t count) {                                 \
        if ((int)op == RV_GT) return swapped(RV_KERNELS(lt_kernels)[dtype], out, in, count);                           \
        if ((int)op == RV_GE) return swapped(RV_KERNELS(le_kernels)[dtype], out, in, count);                           \
        return map(map_##name##_##type, lifted_##name##_##type, IS_CHEAP(cost),                                        \
                   layout_of(typing, arity, sizeof(type)), out, in, count);                                            \
    }
#define NO_KERNEL(...)
#define NAME_KERNEL(dtype, type, name) [dtype] = map_##name##_##type,

#define RULE(name, op, text, typing, arity, commutes, cost, dtypes)                                                    \
    dtypes(DEFINE_KERNEL, NO_KERNEL, name, op, RV_##typing##_TYPING, arity, cost)                                      \
        rv_map_kernel *const RV_KERNELS(name##_kernels)[] = {dtypes(NAME_KERNEL, NAME_KERNEL, name)[RV_ANY] = NULL};
#include "kernels/rules/list.h"
