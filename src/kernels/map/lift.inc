/* Each form of rule for T, on whole vectors. The compiler turns each loop into one pass in registers. */

typedef union TYPED(spread) {
    vu8 whole;
    LANES_OF(T, V, lane);
    LANES_OF(U, VU, bits);
} TYPED(spread);

/* The narrowest instruction sets leave some loops scalar, and a CPU stalls if it reads their lanes as one. */
INLINE vu8 TYPED(joined)(const TYPED(spread) * x) {
#if VECTOR_BYTES == 16
    if (sizeof(T) == 8) return (vu8)(V){x->lane[0], x->lane[1]};
#endif
    return x->whole;
}

INLINE vu8 TYPED(lift_unary)(T (*rule)(T), lanes in) {
    TYPED(spread) a = {in.a}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) out.lane[i] = rule(a.lane[i]);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_binary)(T (*rule)(T, T), lanes in) {
    TYPED(spread) a = {in.a}, b = {in.b}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) out.lane[i] = rule(a.lane[i], b.lane[i]);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_ternary)(T (*rule)(T, T, T), lanes in) {
    TYPED(spread) a = {in.a}, b = {in.b}, c = {in.c}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) out.lane[i] = rule(a.lane[i], b.lane[i], c.lane[i]);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_test)(bool (*rule)(T), lanes in) {
    TYPED(spread) a = {in.a}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) out.bits[i] = rule(a.lane[i]);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_comparison)(bool (*rule)(T, T), lanes in) {
    TYPED(spread) a = {in.a}, b = {in.b}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) out.bits[i] = rule(a.lane[i], b.lane[i]);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_checked_unary)(T (*rule)(T, U *), lanes in) {
    TYPED(spread) a = {in.a}, faults = {*in.faults}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) {
        U fault = faults.bits[i];
        out.lane[i] = rule(a.lane[i], &fault);
        faults.bits[i] = fault;
    }
    *in.faults = TYPED(joined)(&faults);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(lift_checked_binary)(T (*rule)(T, T, U *), lanes in) {
    TYPED(spread) a = {in.a}, b = {in.b}, faults = {*in.faults}, out = a;
    AS_ONE_VECTOR
    for (int i = 0; i < LANES(T); i++) {
        U fault = faults.bits[i];
        out.lane[i] = rule(a.lane[i], b.lane[i], &fault);
        faults.bits[i] = fault;
    }
    *in.faults = TYPED(joined)(&faults);
    return TYPED(joined)(&out);
}

INLINE vu8 TYPED(call_unary)(V (*rule)(V), lanes in) { return (vu8)rule((V)in.a); }
INLINE vu8 TYPED(call_binary)(V (*rule)(V, V), lanes in) { return (vu8)rule((V)in.a, (V)in.b); }
INLINE vu8 TYPED(call_checked)(V (*rule)(V, V, VU *), lanes in) { return (vu8)rule((V)in.a, (V)in.b, (VU *)in.faults); }

#undef T
