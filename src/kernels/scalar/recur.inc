/* A recurrence in T. For integers, UNSIGNED is its partner. Here a truth is the number 0 or 1. */

INLINE T TYPED(follow)(rv_link_op op, T x, T a, u64 *faults) {
#ifdef UNSIGNED
    UNSIGNED fault = 0;
    const UNSIGNED running = (UNSIGNED)x, operand = (UNSIGNED)a;
#else
    const T running = x, operand = a;
#endif
    switch (op) {
    case RV_LINK_STORE: return x;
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

/* So has a choice between the running value and a term, by truths that are known beforehand. */
INLINE T TYPED(hold)(T x, const move moves[3], int64_t count) {
    const bool holds_if = moves[2].from[0].data == moves[0].to.data;
    const place truths = moves[1].from[0], terms = moves[2].from[holds_if], out = moves[2].to;
    const T *latest = &x;
    for (int64_t i = 0; i < count; i++) {
        latest = (AT(u8, truths, i) != 0) == holds_if ? latest : &AT(T, terms, i);
        AT(T, out, i) = *latest;
    }
    return *latest;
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

    T x = *(T *)carry, slots[SLOTS] = {0};
    move moves[MOST_MOVES];
    const move *end = moves + make_moves(moves, links, length, (char *)slots, sizeof(T));
    if (only_holds(moves, end, (char *)&slots[NOWHERE])) return *(T *)carry = TYPED(hold)(x, moves, count), false;
    u64 faults = 0;
    for (int64_t i = 0; i < count; i++) {
        for (const move *m = moves; m < end; m++) {
            if (m->op == RV_LINK_CHOOSE) { /* by address, since the data would mislead a branch */
                x = AT(T, m->from[x == 0], i);
            } else if (m->op < LOAD_TRUTH) {
                x = TYPED(follow)((rv_link_op)m->op, x, AT(T, m->from[0], i), &faults);
            } else if (m->op == LOAD_TRUTH) {
                x = AT(u8, m->from[0], i) != 0;
            } else {
                AT(T, m->to, i) = AT(u8, m->from[0], i) != 0;
                continue;
            }
            AT(T, m->to, i) = x;
        }
    }
    *(T *)carry = x;
    return faults;
}

#undef T
#undef UNSIGNED
