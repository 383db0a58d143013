/* A recurrence in T. For integers, UNSIGNED is its partner. Here a truth is the number 0 or 1. */

INLINE T TYPED(element)(const rv_link_operand *operand, const T *slots, int64_t index) {
    if (!operand->data) return slots[operand->slot];
    index *= operand->step;
    return operand->dtype == RV_BOOL ? ((const u8 *)operand->data)[index] != 0 : ((const T *)operand->data)[index];
}

INLINE T TYPED(follow)(rv_link_op op, T x, T a, u64 *faults) {
#ifdef UNSIGNED
    UNSIGNED fault = 0;
    const UNSIGNED running = (UNSIGNED)x, operand = (UNSIGNED)a;
#else
    const T running = x, operand = a;
#endif
    switch (op) {
    case RV_LINK_ADD: return (T)(running + operand);
    case RV_LINK_SUB: return (T)(running - operand);
    case RV_LINK_SUB_FROM: return (T)(operand - running);
    case RV_LINK_MUL: return (T)(running * operand);
    case RV_LINK_SQUARE: return (T)(running * running);
    case RV_LINK_NEG: return (T)-running;
    case RV_LINK_MIN: return TYPED(rule_min)(x, a);
    case RV_LINK_MAX: return TYPED(rule_max)(x, a);
    case RV_LINK_EQ: return x == a;
    case RV_LINK_NE: return x != a;
    case RV_LINK_LT: return x < a;
    case RV_LINK_LE: return x <= a;
    case RV_LINK_GT: return x > a;
    case RV_LINK_GE: return x >= a;
#ifdef UNSIGNED
    case RV_LINK_AND: return x & a;
    case RV_LINK_OR: return x | a;
    case RV_LINK_XOR: return x ^ a;
    case RV_LINK_ABS: return TYPED(rule_unchecked_abs)(x);
    case RV_LINK_SHIFT_LEFT: return (T)(running << operand % (8 * sizeof(T)));
    case RV_LINK_SHIFT_RIGHT: return x >> operand % (8 * sizeof(T));
    case RV_LINK_CHECKED_ADD: x = TYPED(rule_add)(x, a, &fault); break;
    case RV_LINK_CHECKED_SUB: x = TYPED(rule_sub)(x, a, &fault); break;
    case RV_LINK_CHECKED_SUB_FROM: x = TYPED(rule_sub)(a, x, &fault); break;
    case RV_LINK_CHECKED_MUL: *faults |= __builtin_mul_overflow(x, a, &x); return x;
    case RV_LINK_CHECKED_NEG: x = TYPED(rule_neg)(x, &fault); break;
    case RV_LINK_CHECKED_ABS: x = TYPED(rule_abs)(x, &fault); break;
    default: return a;
    }
    *faults |= fault >> (8 * sizeof(T) - 1);
    return x;
#else
    case RV_LINK_AND: return x != 0 && a != 0;
    case RV_LINK_OR: return x != 0 || a != 0;
    case RV_LINK_XOR: return x != a;
    case RV_LINK_ABS: return TYPED(rule_abs)(x);
    case RV_LINK_DIV: return x / a;
    case RV_LINK_DIV_INTO: return a / x;
    case RV_LINK_SQRT: return _Generic(x, f32 : sqrtf, default : sqrt)(x);
    default: return (void)faults, a;
    }
#endif
}

/* The commonest forms have no dispatch: perhaps a product, then one more step, then perhaps a store. */
INLINE bool TYPED(linear)(T *carry, rv_link_op scaling, const rv_chain_link *last, rv_link_op op, T *out,
                          int64_t count) {
    const rv_link_operand factors = last[-(scaling != RV_LINK_LOAD)].a, terms = last->a;
    u64 faults = 0;
    T x = *carry;
    for (int64_t i = 0; i < count; i++) {
        if (scaling != RV_LINK_LOAD)
            x = TYPED(follow)(scaling, x, ((const T *)factors.data)[i * factors.step], &faults);
        x = TYPED(follow)(op, x, ((const T *)terms.data)[i * terms.step], &faults);
        if (out) out[i] = x;
    }
    *carry = x;
    return faults;
}

static bool TYPED(recur)(void *carry, const rv_chain_link *links, int length, int64_t count) {
#ifdef UNSIGNED
    const rv_link_op add = RV_LINK_CHECKED_ADD, sub = RV_LINK_CHECKED_SUB, mul = RV_LINK_CHECKED_MUL;
#else
    const rv_link_op add = RV_LINK_ADD, sub = RV_LINK_SUB, mul = RV_LINK_MUL;
#endif
    T *out = length && links[length - 1].op == RV_LINK_STORE ? links[length - 1].a.data : NULL;
    const int steps = length - (out != NULL);
    if (steps == 1 && links->op == add) return TYPED(linear)(carry, RV_LINK_LOAD, links, add, out, count);
    if (steps == 1 && links->op == sub) return TYPED(linear)(carry, RV_LINK_LOAD, links, sub, out, count);
    if (steps == 2 && links->op == mul && links[1].op == add)
        return TYPED(linear)(carry, mul, links + 1, add, out, count);

    T x = *(T *)carry, slots[RV_CHAIN_SLOTS] = {0};
    u64 faults = 0;
    for (int64_t i = 0; i < count; i++) {
        for (const rv_chain_link *link = links; link < links + length; link++) {
            if (link->op == RV_LINK_STORE)
                *(link->a.data ? (T *)link->a.data + i : &slots[link->a.slot]) = x;
            else if (link->op == RV_LINK_CHOOSE)
                x = TYPED(element)(x != 0 ? &link->a : &link->b, slots, i);
            else
                x = TYPED(follow)(link->op, x, TYPED(element)(&link->a, slots, i), &faults);
        }
    }
    *(T *)carry = x;
    return faults;
}

#undef T
#undef UNSIGNED
