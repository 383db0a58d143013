/* Random chains on each instruction set, against the same links run one at a time by the map and cast kernels. */
#include "support.h"

#include "base/context.h"
#include "kernels/chain.h"
#include "kernels/convert.h"
#include "kernels/move.h"
#include "kernels/rule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A whole rectangle, packed: numbers of the chain's dtype, or truths as bools. */
typedef struct value {
    char *data;
    bool is_truth, exact_nan;
} value;

typedef struct trial {
    rv_dtype dtype;
    int64_t rows, count;
    bool wild, faulted;
    int length;
    rv_chain_link links[RV_CHAIN_LINKS];
    value running, slots[RV_CHAIN_SLOTS], stored[RV_CHAIN_LINKS];
    char *pool; /* for values */
} trial;

enum { MOST_ELEMENTS = 6000, POOL_BYTES = 6 * RV_CHAIN_LINKS * MOST_ELEMENTS * 8 };

static int below(int limit) { return (int)(random_bits() % (uint64_t)limit); }

static value new_value(trial *t, bool is_truth) {
    value made = {t->pool, is_truth, false};
    t->pool += t->rows * t->count * 8;
    return made;
}

static void random_element(const trial *t, char *element, rv_dtype dtype) {
    static const double special[] = {0, -0.0, NAN, -NAN, INFINITY, -1, 255.5, 256, 0.3, 16, 70000, -70000};
    double number =
        t->wild && below(4) == 0 ? special[below(RV_COUNT(special))] : below(9) - (dtype == RV_BOOL ? 4 : 2);
    rv_convert_baseline.cast(element, dtype == RV_BOOL ? RV_U8 : dtype, &number, RV_F64, 1);
    if (t->wild && below(8) == 0) fill_random(element, (size_t)rv_width(dtype));
}

/* Rows lie packed, apart, backward or very far apart; those that are only read may also coincide. */
static rv_link_operand random_place(const trial *t, rv_dtype dtype, int step, bool is_read) {
    const int64_t width = rv_width(dtype), row = ((t->count - 1) * step + 1) * width;
    const int64_t steps[] = {row, row, row + 64, row + width, -row, below(9) ? row : row + 20000, 0, 0};
    const int64_t row_step = steps[below(is_read ? 8 : 6)], rest = (t->rows - 1) * llabs(row_step);
    char *memory = guarded((size_t)(rest + row));
    return (rv_link_operand){memory + (row_step < 0 ? rest : 0), row_step, dtype, (uint8_t)step, .far = below(3) == 0};
}

static char *element_at(const rv_link_operand *operand, int64_t row, int64_t column) {
    return (char *)operand->data + row * operand->row_step + column * operand->step * rv_width(operand->dtype);
}

static value read_place(trial *t, const rv_link_operand *operand) {
    const int64_t width = rv_width(operand->dtype), size = t->rows * t->count;
    value packed = new_value(t, false), result = new_value(t, operand->dtype == RV_BOOL);
    for (int64_t i = 0; i < size; i++)
        memcpy(packed.data + i * width, element_at(operand, i / t->count, i % t->count), (size_t)width);
    rv_convert_baseline.cast(result.data, result.is_truth ? RV_BOOL : t->dtype, packed.data, operand->dtype, size);
    return result;
}

static value random_operand(trial *t, rv_link_operand *operand, bool is_truth) {
    const int slot = below(RV_CHAIN_SLOTS);
    if (t->slots[slot].data && t->slots[slot].is_truth == is_truth) {
        *operand = (rv_link_operand){.slot = (uint8_t)slot};
        return t->slots[slot];
    }
    rv_dtype dtype;
    int step;
    do {
        dtype = is_truth ? RV_BOOL : below(4) ? (rv_dtype)(1 + below(RV_DTYPES - 1)) : t->dtype;
        step = below(5);
    } while (!rv_chain_reads(t->dtype, dtype, step));
    *operand = random_place(t, dtype, step, true);
    for (int64_t row = 0; row < (operand->row_step ? t->rows : 1); row++)
        for (int64_t column = 0; column < (step ? t->count : 1); column++)
            random_element(t, element_at(operand, row, column), dtype);
    return read_place(t, operand);
}

static value apply(trial *t, const rv_rule *rule, value a, value b, value c) {
    const bool on_truths = rule == &rv_where_rule ? b.is_truth : a.is_truth;
    value result = new_value(t, on_truths || rv_gives_bools(rule->typing));
    rv_map_kernel *kernel = rv_kernel_of(rule, RV_ISA_BASELINE, on_truths ? RV_BOOL : t->dtype);
    t->faulted |= kernel(result.data, (const void *[]){a.data, b.data, c.data}, t->rows * t->count);
    result.exact_nan = rule == &rv_min_rule || rule == &rv_max_rule;
    return result;
}

/* The last rule that a link applies. */
static const rv_rule *rule_for(rv_link_op op, bool floats) {
    switch (op) {
    case RV_LINK_ADD:
    case RV_LINK_ADD_PRODUCT: return floats ? &rv_add_rule : &rv_unchecked_add_rule;
    case RV_LINK_SUB:
    case RV_LINK_SUB_FROM:
    case RV_LINK_SUB_PRODUCT: return floats ? &rv_sub_rule : &rv_unchecked_sub_rule;
    case RV_LINK_MUL:
    case RV_LINK_SQUARE: return floats ? &rv_mul_rule : &rv_unchecked_mul_rule;
    case RV_LINK_NEG: return floats ? &rv_neg_rule : &rv_unchecked_neg_rule;
    case RV_LINK_ABS: return floats ? &rv_abs_rule : &rv_unchecked_abs_rule;
    default: break;
    }
    return (const rv_rule *const[RV_LINK_OPS]){
        [RV_LINK_MIN] = &rv_min_rule,
        [RV_LINK_MAX] = &rv_max_rule,
        [RV_LINK_EQ] = &rv_eq_rule,
        [RV_LINK_NE] = &rv_ne_rule,
        [RV_LINK_LT] = &rv_lt_rule,
        [RV_LINK_LE] = &rv_le_rule,
        [RV_LINK_GT] = &rv_gt_rule,
        [RV_LINK_GE] = &rv_ge_rule,
        [RV_LINK_CHOOSE] = &rv_where_rule,
        [RV_LINK_AND] = &rv_bit_and_rule,
        [RV_LINK_OR] = &rv_bit_or_rule,
        [RV_LINK_XOR] = &rv_bit_xor_rule,
        [RV_LINK_DIV] = &rv_div_rule,
        [RV_LINK_DIV_INTO] = &rv_div_rule,
        [RV_LINK_SQRT] = &rv_sqrt_rule,
        [RV_LINK_CALL] = &rv_floor_rule,
        [RV_LINK_SHIFT_LEFT] = &rv_unchecked_shift_left_rule,
        [RV_LINK_SHIFT_RIGHT] = &rv_unchecked_shift_right_rule,
        [RV_LINK_MUL_HIGH] = &rv_mul_high_rule,
        [RV_LINK_CHECKED_ADD] = &rv_add_rule,
        [RV_LINK_CHECKED_SUB] = &rv_sub_rule,
        [RV_LINK_CHECKED_SUB_FROM] = &rv_sub_rule,
        [RV_LINK_CHECKED_MUL] = &rv_mul_rule,
        [RV_LINK_CHECKED_NEG] = &rv_neg_rule,
        [RV_LINK_CHECKED_ABS] = &rv_abs_rule,
    }[op];
}

static bool may_follow(const trial *t, rv_link_op op) {
    const bool on_bits = op == RV_LINK_AND || op == RV_LINK_OR || op == RV_LINK_XOR;
    if (op == RV_LINK_LOAD || op == RV_LINK_STORE) return true;
    if (t->running.is_truth) return on_bits || op == RV_LINK_CHOOSE;
    return rv_chain_has(t->dtype, op) && op != RV_LINK_CHOOSE && !(on_bits && rv_is_float(t->dtype));
}

static void add_store(trial *t, bool to_slot) {
    rv_chain_link *link = &t->links[t->length];
    *link = (rv_chain_link){RV_LINK_STORE, .a.slot = (uint8_t)below(RV_CHAIN_SLOTS)};
    t->stored[t->length++] = t->running;
    if (to_slot) {
        t->slots[link->a.slot] = t->running;
        return;
    }
    rv_dtype to = RV_BOOL;
    while (!t->running.is_truth && (to == RV_BOOL || !rv_chain_writes(t->dtype, to))) to = (rv_dtype)below(RV_DTYPES);
    link->a = random_place(t, to, 1, false);
    link->a.streams = link->a.far;
}

static value shift_count(trial *t, rv_link_operand *operand) {
    *operand = (rv_link_operand){guarded((size_t)rv_width(t->dtype)), .dtype = t->dtype};
    rv_convert_baseline.cast(operand->data, t->dtype, &(double){below(3) ? below(9) : below(80) - 5}, RV_F64, 1);
    return read_place(t, operand);
}

static void add_link(trial *t, rv_link_op op) {
    rv_chain_link *link = &t->links[t->length++];
    link->op = op;
    link->kernel = rv_kernel_of(&rv_floor_rule, RV_ISA_BASELINE, t->dtype);
    value x = t->running, a = x, b = x;
    const bool truths = op == RV_LINK_LOAD || op == RV_LINK_CHOOSE ? below(6) == 0 : x.is_truth;
    if (op == RV_LINK_SHIFT_LEFT || op == RV_LINK_SHIFT_RIGHT)
        a = shift_count(t, &link->a);
    else if (rv_link_arity(op) > 0)
        a = random_operand(t, &link->a, truths);
    if (rv_link_arity(op) > 1) b = random_operand(t, &link->b, truths);
    if (op == RV_LINK_ADD_PRODUCT || op == RV_LINK_SUB_PRODUCT)
        a = apply(t, rule_for(RV_LINK_MUL, rv_is_float(t->dtype)), a, b, b);
    const bool reversed = op == RV_LINK_SUB_FROM || op == RV_LINK_DIV_INTO || op == RV_LINK_CHECKED_SUB_FROM;
    t->running =
        op == RV_LINK_LOAD ? a : apply(t, rule_for(op, rv_is_float(t->dtype)), reversed ? a : x, reversed ? x : a, b);
}

static void check_store(trial *t, rv_isa isa, int index) {
    const rv_link_operand *to = &t->links[index].a;
    const value stored = t->stored[index], want = new_value(t, false);
    const int64_t width = rv_width(to->dtype);
    rv_convert_baseline.cast(want.data, to->dtype, stored.data, stored.is_truth ? RV_BOOL : t->dtype,
                             t->rows * t->count);
    for (int64_t i = 0; i < t->rows * t->count; i++) {
        const char *got = element_at(to, i / t->count, i % t->count), *wanted = want.data + i * width;
        if (memcmp(got, wanted, (size_t)width) == 0) continue;
        const double x = rv_number_to_float(rv_load_number(got, to->dtype)),
                     y = rv_number_to_float(rv_load_number(wanted, to->dtype));
        if (!isnan(x) || !isnan(y) || stored.exact_nan)
            fail_msg("%s %s, %d by %d, link %d after op %d: %g, not %g", rv_isa_name(isa), rv_dtype_name(t->dtype),
                     (int)t->rows, (int)t->count, index, t->links[index - 1].op, x, y);
    }
}

/* What lies between the rows of a result is still 0. */
static void check_gaps(const trial *t, const rv_link_operand *to) {
    for (int64_t row = 0; row + 1 < t->rows; row++)
        for (const char *at = element_at(to, row, t->count); at < element_at(to, row + 1, 0); at++)
            if (*at) fail_msg("a store strayed from its row");
}

static void check_chain(trial *t, rv_isa isa, int length) {
    add_link(t, RV_LINK_LOAD);
    while (t->length < length - 1) {
        const bool after_mul = t->links[t->length - 1].op == RV_LINK_MUL && below(2);
        const rv_link_op op = after_mul ? RV_LINK_ADD : below(4) ? (rv_link_op)below(RV_LINK_OPS) : RV_LINK_STORE;
        if (op == RV_LINK_STORE)
            add_store(t, below(2));
        else if (may_follow(t, op))
            add_link(t, op);
    }
    add_store(t, false);
    assert_int_equal(rv_chain_for(isa)->run(t->dtype, t->links, t->length, t->rows, t->count), t->faulted);
    rv_move_for(isa)->fence();
    for (int i = 0; i < t->length && !t->faulted; i++) {
        if (t->links[i].op != RV_LINK_STORE || !t->links[i].a.data) continue;
        check_store(t, isa, i);
        check_gaps(t, &t->links[i].a);
    }
    unmap_guarded();
}

static const rv_dtype dtypes[] = {RV_I16, RV_U16, RV_I32, RV_U32, RV_I64, RV_U64, RV_F32, RV_F64};

static void random_chains(UNUSED void **state) {
    char *pool = test_malloc(POOL_BYTES);
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int k = 0; k < RV_COUNT(dtypes); k++)
            for (int64_t count = 1; count <= 600; count += count < 290 ? 1 : 31)
                for (int again = 0; again < (count % 32 == 0 ? 12 : 1); again++) {
                    trial t = {dtypes[k], 1 + below(count < 70 ? 19 : 4), count, .wild = below(2), .pool = pool};
                    check_chain(&t, isa, below(30) ? 3 + below(8) : RV_CHAIN_LINKS);
                }
    test_free(pool);
}

/* The most operands that a chain can have, each with a value for every row, or widened and prefetched. */
static void fullest_chains(UNUSED void **state) {
    enum { ROWS = 9, LONGEST = 128 };
    float scales[ROWS], out[ROWS * LONGEST];
    uint8_t pixels[3 * LONGEST];
    for (int i = 0; i < ROWS; i++) scales[i] = (float)i;
    for (int i = 0; i < 3 * LONGEST; i++) pixels[i] = (uint8_t)(i / 3);
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int k = 0; k < 4; k++) {
            const int count = k % 2 ? 16 : LONGEST;
            const rv_link_operand x = k < 2 ? (rv_link_operand){scales, sizeof(float), RV_F32, .step = 0}
                                            : (rv_link_operand){pixels, 0, RV_U8, 3, .far = true};
            rv_chain_link links[RV_CHAIN_LINKS] = {{RV_LINK_LOAD, .a = x}};
            for (int i = 1; i < RV_CHAIN_LINKS - 1; i++)
                links[i] = (rv_chain_link){RV_LINK_ADD_PRODUCT, .a = x, .b = x};
            links[RV_CHAIN_LINKS - 1] =
                (rv_chain_link){RV_LINK_STORE, .a = {out, count * (int64_t)sizeof(float), RV_F32, .step = 1}};
            assert_false(rv_chain_for(isa)->run(RV_F32, links, RV_CHAIN_LINKS, ROWS, count));
            for (int i = 0; i < ROWS * count; i++) {
                const int n = k < 2 ? i / count : i % count;
                assert_int_equal((int)out[i], n + (RV_CHAIN_LINKS - 2) * n * n);
            }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(random_chains), TEST(fullest_chains)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
