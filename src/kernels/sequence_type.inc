/* Sequences on T, whose unsigned vector is VU. */

#define APPLY_AS(rule, type) (V) LIFT(rule, type, ((lanes){(vu8)a, (vu8)b, (vu8)b, (vu8 *)faults}))
#define APPLY(rule) APPLY_AS(TYPED(rule), T)

INLINE V TYPED(combine)(rv_op op, V a, V b, VU *faults) {
    if (op == RV_MIN) return APPLY(rule_min);
    if (op == RV_MAX) return APPLY(rule_max);
    if (op == RV_ADD) return APPLY(rule_add);
    if (op == RV_SUB) return APPLY(rule_sub);
    if (op == RV_MUL) return APPLY(rule_mul);
    return a / b;
}

INLINE void TYPED(apply)(V *running, rv_op op, bool swapped, const V *operand, VU *faults) {
    if (swapped) {
#pragma GCC unroll 8
        for (int k = 0; k < VECTORS; k++) running[k] = TYPED(combine)(op, operand[k], running[k], faults);
    } else {
#pragma GCC unroll 8
        for (int k = 0; k < VECTORS; k++) running[k] = TYPED(combine)(op, running[k], operand[k], faults);
    }
}

INLINE void TYPED(begin)(V *running, const void *first, int pixel_step, int64_t at) {
#pragma GCC unroll 8
    for (int k = 0; k < VECTORS; k++) {
        const u8 *pixels = (const u8 *)first + (at + k * LANES(T)) * pixel_step;
        if (pixel_step) {
            vi32 wide = load_spaced_u8_as_i32(pixels, pixel_step);
            running[k] = IS_FLOAT ? (V) __builtin_convertvector(wide, vf32) : (V)wide;
        } else {
            running[k] = ((const V *)((const T *)first + at))[k];
        }
    }
}

static bool TYPED(run)(void *out, const rv_sequence *sequence, int64_t count, bool streams) {
    const int64_t group = VECTORS * LANES(T);
    VU faults = {0};
    streams &= (uintptr_t)out % 64 == 0 && count % group == 0;
    for (int64_t done = 0; done < count; done += group) {
        int64_t at = done + group <= count ? done : count - group; /* the last group overlaps the one before */
        V running[VECTORS];
        switch (sizeof(T) == 4 ? sequence->pixel_step : 0) {
        case 1: TYPED(begin)(running, sequence->first, 1, at); break;
        case 3: TYPED(begin)(running, sequence->first, 3, at); break;
        case 4: TYPED(begin)(running, sequence->first, 4, at); break;
        default:
            if (sequence->far) look_ahead((const T *)sequence->first + at, VECTORS * VECTOR_BYTES);
            TYPED(begin)(running, sequence->first, 0, at);
        }
        for (const rv_link *link = sequence->links; link < sequence->links + sequence->length; link++) {
            const V *operand = (const V *)((const T *)link->operand + (link->uniform ? 0 : at));
            /* These loads serve several runs in turn, which a CPU's own prefetcher cannot follow. */
            if (link->far) look_ahead(operand, VECTORS * VECTOR_BYTES);
            /* A few well-predicted tests cost less than a jump through a table. */
            if (link->op <= RV_SUB) {
                link->op == RV_ADD ? TYPED(apply)(running, RV_ADD, false, operand, &faults)
                                   : TYPED(apply)(running, RV_SUB, link->swapped, operand, &faults);
            } else if (link->op <= RV_DIV) {
                link->op == RV_MUL || !IS_FLOAT ? TYPED(apply)(running, RV_MUL, false, operand, &faults)
                                                : TYPED(apply)(running, RV_DIV, link->swapped, operand, &faults);
            } else {
                link->op == RV_MIN ? TYPED(apply)(running, RV_MIN, link->swapped, operand, &faults)
                                   : TYPED(apply)(running, RV_MAX, link->swapped, operand, &faults);
            }
        }
        V *to = (V *)((T *)out + at);
        if (streams) {
#pragma GCC unroll 8
            for (int k = 0; k < VECTORS; k++) stream_vector(to + k, (vu8)running[k]);
        } else {
#pragma GCC unroll 8
            for (int k = 0; k < VECTORS; k++) to[k] = running[k];
        }
    }
    return any_bit((vu8)(faults >> (8 * sizeof(T) - 1)));
}

#undef T
#undef IS_FLOAT
