/* Running a chain's steps in lanes of T. For integers, UNSIGNED is its partner, which the same code serves. */

#ifdef UNSIGNED
#define WRAPPING VU
#else
#define WRAPPING V
#endif

#define LIFT_AS(rule, type, x, a) LIFT(rule, type, ((lanes){x, a, a, faults}))
#define APPLY(rule, type, x, a) LIFT_AS(JOIN(rule##_, type), type, x, a)

/* The elements are `apart` bytes apart. */
INLINE vu8 TYPED(fetch)(const char *at, source from, int apart) {
    const u8 *bytes = (const u8 *)at;
    const bool is_float = (T)0.5 != 0;
    if (from == WHOLE) return *(const vu8 *)at;
    if (from == TRUTHS) return (vu8)(((VU)load_u8_as(bytes, sizeof(T)) != 0) & 1);
    if (sizeof(T) == 8) return is_float ? (vu8)load_f32_as_f64((const f32 *)at) : (vu8)load_i32_as_i64(at);
    if (sizeof(T) == 2) return (vu8)(from == SPACED ? load_spaced_u8_as_i16(bytes, apart) : load_u8_as_i16(bytes));
    if (from == SPACED && apart < 3) __builtin_unreachable();
    const vi32 whole = from == SPACED   ? load_spaced_u8_as_i32(bytes, apart)
                       : from == NARROW ? load_u8_as_i32(bytes)
                                        : load_16_as_i32(at, from == FROM_I16);
    return is_float ? (vu8) __builtin_convertvector(whole, vf32) : (vu8)whole;
}

/* C's own operators serve where they are the whole rule. */
INLINE vu8 TYPED(operate)(int code, vu8 x, vu8 a, vu8 b, UNUSED int shift, vu8 *faults) {
    const WRAPPING running = (WRAPPING)x, first = (WRAPPING)a, second = (WRAPPING)b;
    switch (code) {
    case RV_LINK_ADD: return (vu8)(running + first);
    case RV_LINK_SUB: return (vu8)(running - first);
    case RV_LINK_SUB_FROM: return (vu8)(first - running);
    case RV_LINK_MUL: return (vu8)(running * first);
    case RV_LINK_ADD_PRODUCT: return (vu8)(running + first * second);
    case RV_LINK_SUB_PRODUCT: return (vu8)(running - first * second);
    case MUL_ADD: return (vu8)(running * first + second);
    case RV_LINK_SQUARE: return (vu8)(running * running);
    case RV_LINK_NEG: return (vu8)-running;
    case RV_LINK_EQ: return (vu8)(((V)x == (V)a) & 1);
    case RV_LINK_NE: return (vu8)(((V)x != (V)a) & 1);
    case RV_LINK_LT: return (vu8)(((V)x < (V)a) & 1);
    case RV_LINK_LE: return (vu8)(((V)x <= (V)a) & 1);
    case RV_LINK_GT: return (vu8)(((V)x > (V)a) & 1);
    case RV_LINK_GE: return (vu8)(((V)x >= (V)a) & 1);
    case RV_LINK_CHOOSE: return SELECT((VU)x == 0, b, a);
    case RV_LINK_AND: return x & a;
    case RV_LINK_OR: return x | a;
    case RV_LINK_XOR: return x ^ a;
#if defined(HAS_EXTREMES) && !defined(UNSIGNED)
    case RV_LINK_MIN: return (vu8)TYPED(least)((V)x, (V)a);
    case RV_LINK_MAX: return (vu8)TYPED(greatest)((V)x, (V)a);
#else
    case RV_LINK_MIN: return APPLY(rule_min, T, x, a);
    case RV_LINK_MAX: return APPLY(rule_max, T, x, a);
#endif
#ifndef UNSIGNED
    case RV_LINK_ABS: return APPLY(rule_abs, T, x, x);
    case RV_LINK_DIV: return (vu8)(running / first);
    case RV_LINK_DIV_INTO: return (vu8)(first / running);
    case RV_LINK_SQRT: return APPLY(rule_sqrt, T, x, x);
#else
    case RV_LINK_ABS: return sizeof(T) == 2 ? (vu8)magnitudes_i16((vi16)x) : APPLY(rule_unchecked_abs, T, x, x);
    case RV_LINK_SHIFT_LEFT: return (vu8)(running << shift);
    case RV_LINK_SHIFT_RIGHT: return (vu8)((V)x >> shift);
    case RV_LINK_MUL_HIGH: return sizeof(T) == 2 ? APPLY(rule_mul_high, u16, x, a) : APPLY(rule_mul_high, u32, x, a);
    case UNSIGNED_SHIFT_RIGHT: return (vu8)(running >> shift);
    case UNSIGNED_MIN: return APPLY(rule_min, UNSIGNED, x, a);
    case UNSIGNED_MAX: return APPLY(rule_max, UNSIGNED, x, a);
    case UNSIGNED_LT: return (vu8)((running < first) & 1);
    case UNSIGNED_LE: return (vu8)((running <= first) & 1);
    case UNSIGNED_GT: return (vu8)((running > first) & 1);
    case UNSIGNED_GE: return (vu8)((running >= first) & 1);
#endif
#ifdef HAS_CHECKS
    case RV_LINK_CHECKED_ADD: return APPLY(rule_add, T, x, a);
    case RV_LINK_CHECKED_SUB: return APPLY(rule_sub, T, x, a);
    case RV_LINK_CHECKED_SUB_FROM: return APPLY(rule_sub, T, a, x);
    case RV_LINK_CHECKED_MUL: return APPLY(rule_mul, T, x, a);
    case RV_LINK_CHECKED_NEG: return APPLY(rule_neg, T, x, x);
    case RV_LINK_CHECKED_ABS: return APPLY(rule_abs, T, x, x);
#endif
    default: return (void)faults, a;
    }
}

/* What a step works with. */
typedef struct TYPED(machine) {
    vu8 x[GROUP], faults;
    const step *next;
    int64_t row, column;
} TYPED(machine);

INLINE void TYPED(advance)(TYPED(machine) * m, int code, source first, source second, bool straight) {
    const step *s = m->next, *other = s + (second != ABSENT);
    const int known = !straight ? 0 : first == WHOLE ? VECTOR_BYTES : LANES(T);
    const places a = locate(s, m->row, m->column, known), b = locate(other, m->row, m->column, 0);
    const int apart = m->next->column_step;
    vu8 one = first == SINGLE ? *(const vu8 *)s->data : m->x[0],
        two = second == SINGLE ? *(const vu8 *)other->data : m->x[0];
    FULLY_UNROLLED
    for (int k = 0; k < GROUP; k++) {
        if (first != ABSENT && first != SINGLE) one = TYPED(fetch)(place_of(a, k), first, apart);
        if (second == WHOLE) two = *(const vu8 *)place_of(b, k);
        m->x[k] = TYPED(operate)(code, m->x[k], one, two, apart % T_BITS, &m->faults);
        if (code >= RV_LINK_CHECKED_ADD && code <= RV_LINK_CHECKED_ABS) settle(&m->faults);
    }
    m->next = other;
}

INLINE void TYPED(stage)(TYPED(machine) * m, source from) {
    const places a = locate(m->next, m->row, m->column, 0);
    const int apart = m->next->column_step;
    vu8 *stage = (vu8 *)(++m->next)->data;
    FULLY_UNROLLED
    for (int k = 0; k < GROUP; k++) stage[k] = TYPED(fetch)(place_of(a, k), from, apart);
}

INLINE void TYPED(call)(TYPED(machine) * m) {
    vu8 *stage = (vu8 *)m->next->data;
    FULLY_UNROLLED
    for (int k = 0; k < GROUP; k++) stage[k] = m->x[k];
    m->next->kernel(stage, (const void *[]){stage}, GROUP * LANES(T));
    FULLY_UNROLLED
    for (int k = 0; k < GROUP; k++) m->x[k] = stage[k];
}

/* Lanes that saturate to the bytes that a cast would give. */
INLINE vu8 TYPED(toward_bytes)(vu8 x, int code) {
    if (code == STORE_TRUTHS) return x;
#ifdef UNSIGNED
    return code == STORE_NARROW ? x : TYPED(operate)(UNSIGNED_MIN, x, (vu8)TYPED(splat)(255), x, 0, NULL);
#else
    const vf32 positive = (vf32)((vi32)x & ((vf32)x > 0));
    return (vu8) __builtin_convertvector(quick_min_f32(positive, splat_f32(255)), vi32);
#endif
}

INLINE void TYPED(store)(TYPED(machine) * m, int code, bool straight) {
    const bool to_bytes = code == STORE_TRUTHS || (code != RV_LINK_STORE && code != STREAM && sizeof(T) < 8);
    const places to = locate(m->next, m->row, m->column, !straight ? 0 : to_bytes ? LANES(T) : VECTOR_BYTES);
    vu8 ready[GROUP];
    if (code == STREAM && (uintptr_t)to.pairs[0] % LINE) code = RV_LINK_STORE;
    FULLY_UNROLLED
    for (int k = 0; k < GROUP; k++) {
        if (to_bytes)
            ready[k] = TYPED(toward_bytes)(m->x[k], code);
        else if (code == STORE_NARROW)
            store_f64_as_f32((f32 *)place_of(to, k), (vf64)m->x[k]);
        else if (code == STREAM)
            stream_vector(place_of(to, k), m->x[k]);
        else
            *(vu8 *)place_of(to, k) = m->x[k];
    }
    if (to_bytes) store_bytes(to, ready, sizeof(T), straight);
}

INLINE void TYPED(prefetch)(const TYPED(machine) * m) {
    const char *at = place_of(locate(m->next, m->row, m->column, 0), 0);
    const int64_t bytes = (int64_t)m->next->strides;
    look_ahead(at, GROUP * VECTOR_BYTES / 4);
    if (bytes > GROUP * VECTOR_BYTES / 4) look_ahead(at + GROUP * VECTOR_BYTES / 4, GROUP * VECTOR_BYTES / 4);
    if (bytes > GROUP * VECTOR_BYTES / 2) look_ahead(at + GROUP * VECTOR_BYTES / 2, GROUP * VECTOR_BYTES / 2);
    if (sizeof(T) == 2 && bytes > GROUP * VECTOR_BYTES) look_ahead(at + GROUP * VECTOR_BYTES, GROUP * VECTOR_BYTES);
}

/* Each step jumps straight to the next one's label, which takes a third of the jumps of a switch in a loop. The last
 * group in each direction overlaps the one before it. */
__attribute__((noinline)) static bool TYPED(execute)(program *p) {
#define HANDLE(name, code, statement) [code] = &&on_##name,
    static const void *const labels[] = {
#include "kernels/chain/codes.inc"
        [END] = &&group_done};
    for (step *s = p->steps; !p->has_labels && s < p->steps + p->step_count; s++) {
        const void *straight = STRAIGHT + s->code < RV_COUNT(labels) ? labels[STRAIGHT + s->code] : NULL;
        s->label = straight && is_straight(s, LANES(T)) ? straight : labels[s->code];
    }
    p->has_labels = true;

    const int64_t last_row = p->rows - p->group.rows, last_column = p->count - p->group.columns;
    TYPED(machine) m = {.next = p->steps};
    spread_constants(p, sizeof(T));
    spread_singles(p, 0, sizeof(T));
    goto *m.next->label;

#define HANDLE(name, code, statement)                                                                                  \
    on_##name : statement;                                                                                             \
    goto *(++m.next)->label;
#include "kernels/chain/codes.inc"

group_done:
    m.next = p->steps;
    if (m.column < last_column) {
        m.column = rv_lesser(m.column + p->group.columns, last_column);
    } else {
        if (m.row == last_row) return any_top_bit(m.faults, sizeof(T));
        m.column = 0;
        m.row = rv_lesser(m.row + p->group.rows, last_row);
        spread_singles(p, m.row, sizeof(T));
    }
    goto *m.next->label;
}

#undef LIFT_AS
#undef APPLY
#undef WRAPPING
#undef HAS_CHECKS
#undef HAS_STRAIGHT
#undef UNSIGNED
#undef T
