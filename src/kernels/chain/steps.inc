/* Turning links into steps: a part of chain.c. */

static shape shape_of(int across, int64_t width, int64_t rows, int64_t count) {
    shape group = {.across = across, .rows = 1, .columns = width};
    for (int k = 0; k < DOUBLINGS; k++) {
        if (k < across)
            group.columns += group.column_strides[k] = rv_lesser(group.columns, count - group.columns);
        else
            group.rows += group.row_strides[k] = rv_lesser(group.rows, rows - group.rows);
    }
    return group;
}

static bool varies_by_row_alone(const rv_link_operand *operand) {
    return operand->data && operand->step == 0 && operand->row_step != 0;
}

/* The bytes from row to row, if they enter a step's strides. */
static int64_t row_distance(const rv_link_operand *operand) {
    return operand->data && operand->step ? llabs(operand->row_step) : 0;
}

/* The shape that covers the rectangle in the fewest groups. Wider ones read memory in better order, so a narrower one
 * must save an eighth. Its single values must have room, and its strides must fit a step. */
static int best_across(const rv_chain_link *links, int length, int lane_bits, int64_t rows, int64_t count) {
    const int64_t vectors = ((count - 1) >> lane_bits) + 1;
    if (rows == 1 || vectors % GROUP == 0 || vectors > 8 * GROUP) return DOUBLINGS;
    int operands = 0, singles = 0, best = DOUBLINGS;
    int64_t farthest = 0;
    for (int i = 0; i < length; i++)
        for (int k = rv_link_arity(links[i].op); k > 0; k--) {
            const rv_link_operand *operand = k == 1 ? &links[i].a : &links[i].b;
            operands++, singles += varies_by_row_alone(operand);
            if (operand->far && vectors > 2 * GROUP) return DOUBLINGS; /* only that shape can always prefetch */
            farthest = rv_greater(farthest, row_distance(operand));
        }
    int64_t fewest = INT64_MAX;
    for (int across = DOUBLINGS; across >= 0; across--) {
        const int down = DOUBLINGS - across;
        if (operands - singles + (singles << down) > SPREAD_VECTORS) break;
        if (down && farthest > INT16_MAX >> (down - 1)) break;
        const int64_t groups = (((vectors - 1) >> across) + 1) * (((rows - 1) >> down) + 1);
        if (groups < fewest - fewest / 8) best = across, fewest = groups;
    }
    return best;
}

/* A step on vectors of the program's own. */
INLINE void add_local_step(program *p, int code, vu8 *vectors, int first_stride) {
    int64_t strides[DOUBLINGS];
    FULLY_UNROLLED
    for (int k = 0; k < DOUBLINGS; k++) strides[k] = k < first_stride ? 0 : VECTOR_BYTES << (k - first_stride);
    p->steps[p->step_count++] = step_of(code, vectors, 0, 0, strides);
}

static single single_of(const program *p, const rv_link_operand *operand) {
    return (single){operand->moves ? operand->moves : (char *const *)&operand->data, operand->row_step,
                    p->work->spread + p->spread_count, operand->dtype == RV_BOOL};
}

static void add_step(program *p, int code, const rv_link_operand *operand) {
    if (!operand->data) {
        add_local_step(p, code, p->work->slots[operand->slot], 0);
    } else if (varies_by_row_alone(operand)) {
        p->singles[p->single_count++] = single_of(p, operand);
        add_local_step(p, code, p->work->spread + p->spread_count, p->group.across);
        p->spread_count += GROUP >> p->group.across;
    } else if (operand->step == 0) {
        p->constants[p->constant_count++] = single_of(p, operand);
        add_local_step(p, code, p->work->spread + p->spread_count++, DOUBLINGS);
    } else {
        const int64_t column_step = (int64_t)operand->step << rv_width_index(operand->dtype);
        int64_t strides[DOUBLINGS];
        FULLY_UNROLLED
        for (int k = 0; k < DOUBLINGS; k++)
            strides[k] = p->group.column_strides[k] * column_step + p->group.row_strides[k] * operand->row_step;
        if (operand->moves) p->movers[p->mover_count++] = (mover){operand->moves, &p->steps[p->step_count]};
        p->steps[p->step_count++] = step_of(code, operand->data, operand->row_step, column_step, strides);
    }
}

INLINE source source_of(const program *p, const rv_link_operand *operand) {
    if (!operand->data) return WHOLE;
    if (operand->step == 0) return operand->row_step == 0 || p->group.across == DOUBLINGS ? SINGLE : WHOLE;
    if (operand->dtype == p->dtype) return WHOLE;
    if (operand->step > 1) return SPACED;
    return operand->dtype == RV_BOOL  ? TRUTHS
           : operand->dtype == RV_I16 ? FROM_I16
           : operand->dtype == RV_U16 ? FROM_U16
                                      : NARROW;
}

/* Whether another operand starts in the same place, or a row or two further on, and so has brought this one near. */
static bool trails(const program *p, const rv_link_operand *operand) {
    for (int i = 0; i < 2 * p->link_count; i++) {
        const rv_link_operand *other = i % 2 ? &p->links[i / 2].b : &p->links[i / 2].a;
        if (i % 2 >= rv_link_arity(p->links[i / 2].op) || !other->far || other == operand) continue;
        const intptr_t lead = (intptr_t)((uintptr_t)other->data - (uintptr_t)operand->data);
        for (int rows = 0; rows <= 2 && (lead > 0 || (lead == 0 && other < operand)); rows++)
            if (llabs(lead - rows * operand->row_step) <= LINE) return true;
    }
    return false;
}

/* Rows that lie end to end are fetched in order, whatever the group's shape. The step's strides are its bytes. */
static void add_prefetch(program *p, const rv_link_operand *operand) {
    const int64_t column_step = (int64_t)operand->step << rv_width_index(operand->dtype);
    if ((p->group.rows > 1 && operand->row_step != p->count * column_step) || trails(p, operand)) return;
    add_step(p, PREFETCH, operand);
    step *made = &p->steps[p->step_count - 1];
    made->column_step *= (int32_t)p->group.rows;
    made->strides = (u64)(made->column_step * p->group.columns);
}

INLINE bool is_narrow(source from) { return from != WHOLE && from != SINGLE; }

/* Gives an operand to read in its place: itself, or a stage if it must be widened first. */
INLINE const rv_link_operand *make_ready(program *p, const rv_link_operand *operand, int stage, bool widens) {
    static const rv_link_operand stages[STAGES] = {{.slot = RV_CHAIN_SLOTS}, {.slot = RV_CHAIN_SLOTS + 1}};
    if (operand->far && operand->data && operand->step) add_prefetch(p, operand);
    if (widens || !is_narrow(source_of(p, operand))) return operand;
    add_step(p, STAGE_FROM + (int)source_of(p, operand), operand);
    add_step(p, END, &stages[stage]);
    return &stages[stage];
}

static int store_code(const program *p, const rv_link_operand *to) {
    if (!to->data) return RV_LINK_STORE;
    if (to->dtype == RV_BOOL) return STORE_TRUTHS;
    if (to->dtype != p->dtype) return rv_is_unsigned(p->dtype) ? UNSIGNED_STORE_NARROW : STORE_NARROW;
    const uint64_t ends = (uint64_t)(p->rows > 1 ? to->row_step : 0) | (uint64_t)(p->count * rv_width(p->dtype));
    return to->streams && ends % LINE == 0 && p->group.across == DOUBLINGS ? STREAM : RV_LINK_STORE;
}

static void add_store(program *p, const rv_link_operand *to) {
    const int code = store_code(p, to);
    add_step(p, code, code == STREAM ? to : make_ready(p, to, 0, true));
}

static void add_shift(program *p, const rv_chain_link *link) {
    static const u64 zero;
    static const rv_link_operand nothing = {(void *)&zero, .dtype = RV_U64};
    const int bits = 8 * (int)rv_width(p->dtype);
    const vu8 value = splat_element(link->a.data, bits / 8);
    const u64 by = bits == 16 ? ((vu16)value)[0] : bits == 32 ? ((vu32)value)[0] : ((vu64)value)[0];
    const bool keeps_sign = link->op == RV_LINK_SHIFT_RIGHT && rv_is_signed(p->dtype);
    if (by >= (u64)bits && !keeps_sign) {
        add_step(p, RV_LINK_LOAD, &nothing);
        return;
    }
    add_local_step(p, link->op == RV_LINK_SHIFT_LEFT || keeps_sign ? (int)link->op : UNSIGNED_SHIFT_RIGHT,
                   p->work->spread, DOUBLINGS);
    p->steps[p->step_count - 1].column_step = by < (u64)bits ? (int)by : bits - 1;
}

static void add_product(program *p, const rv_chain_link *link) {
    /* The quick forms have the narrow factor first, and the single one second. */
    const bool swaps = source_of(p, &link->a) == SINGLE || source_of(p, &link->b) == NARROW;
    const rv_link_operand *a = swaps ? &link->b : &link->a, *b = swaps ? &link->a : &link->b;
    const bool narrow = source_of(p, a) == NARROW, scaled = source_of(p, b) == SINGLE;
    const bool spaced = scaled && source_of(p, a) == SPACED && rv_width(p->dtype) == 2;
    a = make_ready(p, a, 0, narrow || spaced);
    b = make_ready(p, b, 1, false);
    add_step(p,
             narrow   ? (scaled ? ADD_NARROW_SCALED : ADD_NARROW_PRODUCT)
             : spaced ? ADD_SPACED_SCALED
             : scaled ? ADD_SCALED
                      : RV_LINK_ADD_PRODUCT,
             a);
    add_step(p, END, b);
}

/* The code that does `op` with an operand from there. If it is the op's own, the operand must be whole. */
INLINE int code_for(const program *p, rv_link_op op, source from) {
    static const u8 if_unsigned[RV_LINK_OPS] = {
        [RV_LINK_MIN] = UNSIGNED_MIN, [RV_LINK_MAX] = UNSIGNED_MAX, [RV_LINK_LT] = UNSIGNED_LT,
        [RV_LINK_LE] = UNSIGNED_LE,   [RV_LINK_GT] = UNSIGNED_GT,   [RV_LINK_GE] = UNSIGNED_GE};
    static const u8 if_narrow[RV_LINK_OPS] = {
        [RV_LINK_ADD] = ADD_NARROW, [RV_LINK_SUB] = SUB_NARROW, [RV_LINK_MUL] = MUL_NARROW};
    static const u8 if_single[RV_LINK_OPS] = {
        [RV_LINK_ADD] = ADD_SINGLE,          [RV_LINK_SUB] = SUB_SINGLE, [RV_LINK_SUB_FROM] = SUB_FROM_SINGLE,
        [RV_LINK_MUL] = MUL_SINGLE,          [RV_LINK_MIN] = MIN_SINGLE, [RV_LINK_MAX] = MAX_SINGLE,
        [RV_LINK_MUL_HIGH] = MUL_HIGH_SINGLE};
    if (if_unsigned[op] && rv_is_unsigned(p->dtype)) return if_unsigned[op];
    if (from == SINGLE && if_single[op]) return if_single[op];
    if (from == SPACED && op == RV_LINK_SUB && rv_width(p->dtype) == 2) return SUB_SPACED;
    if (from == NARROW && if_narrow[op]) return if_narrow[op];
    return op == RV_LINK_LOAD && is_narrow(from) ? LOAD_FROM + (int)from : (int)op;
}

static void add_operation(program *p, const rv_chain_link *link, bool has_two) {
    const source from = source_of(p, &link->a);
    const int code = code_for(p, link->op, from);
    const bool widens = link->op == RV_LINK_LOAD || code == ADD_NARROW || code == SUB_NARROW || code == MUL_NARROW ||
                        code == SUB_SPACED;
    const rv_link_operand *a = make_ready(p, &link->a, 0, widens),
                          *b = has_two ? make_ready(p, &link->b, 1, false) : NULL;
    int32_t *before = &p->steps[p->step_count - (p->step_count > 0)].code;
    if (code == ADD_SINGLE && (*before == RV_LINK_MUL || *before == MUL_SINGLE)) {
        *before = *before == MUL_SINGLE ? MUL_ADD_SINGLES : MUL_ADD;
        add_step(p, END, a);
        return;
    }
    add_step(p, code, a);
    if (b) add_step(p, END, b);
}

static void add_call(program *p, const rv_chain_link *link) {
    add_local_step(p, RV_LINK_CALL, p->work->slots[RV_CHAIN_SLOTS], 0);
    p->steps[p->step_count - 1].kernel = link->kernel;
}

static void add_link(program *p, const rv_chain_link *link) {
    const rv_link_op op = link->op;
    const int arity = rv_link_arity(op);
    if (op == RV_LINK_STORE)
        add_store(p, &link->a);
    else if (op == RV_LINK_SHIFT_LEFT || op == RV_LINK_SHIFT_RIGHT)
        add_shift(p, link);
    else if (op == RV_LINK_ADD_PRODUCT)
        add_product(p, link);
    else if (op == RV_LINK_CALL)
        add_call(p, link);
    else if (arity > 0)
        add_operation(p, link, arity > 1);
    else if (op != RV_LINK_ABS || !rv_is_unsigned(p->dtype))
        add_local_step(p, (int)op, p->work->spread, DOUBLINGS);
}

static bool prepare(void *prepared, void *work, rv_dtype dtype, const rv_chain_link *links, int length, int64_t rows,
                    int64_t count) {
    if (count * rv_width(dtype) < VECTOR_BYTES) return false;
    program *p = prepared;
    p->work = work;
    p->has_labels = false;
    p->singles = (single *)(p->steps + STEPS_PER_LINK * length + 1);
    p->constants = p->singles + 2 * length;
    p->movers = (mover *)(p->constants + 2 * length);
    const int lane_bits = __builtin_ctz(VECTOR_BYTES) - rv_width_index(dtype);
    p->dtype = dtype, p->rows = rows, p->count = count;
    p->links = links, p->link_count = length;
    p->group = shape_of(best_across(links, length, lane_bits, rows, count), (int64_t)1 << lane_bits, rows, count);
    p->step_count = p->single_count = p->constant_count = p->mover_count = p->spread_count = 0;
    for (int i = 0; i < length; i++) add_link(p, &links[i]);
    add_local_step(p, END, p->work->spread, DOUBLINGS);
    return true;
}
