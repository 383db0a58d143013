/* A register machine for single numbers. Along a vector each step waits for the one before, so calling a vector kernel
 * for each operation costs many times the arithmetic. Registers hold integers and bools as i64, and floats as f64. An
 * f32 is rounded after each operation, which for + - * / gives the same bits as working in f32. */
#include "ops/fold/fold_scalar.h"

#include "kernels/convert.h"
#include "kernels/rule.h"
#include "loop/node.h"
#include "loop/reader.h"

#include <math.h>

enum { TOTAL, ITEM, MOST_REGISTERS = 96, UNSUPPORTED = -1 };

typedef union cell {
    int64_t i;
    double f;
} cell;

typedef enum opcode {
    ADD_FLOATS,
    SUB_FLOATS,
    MUL_FLOATS,
    DIV_FLOATS,
    ABS_FLOAT,
    MIN_FLOATS,
    MAX_FLOATS,
    COMPARE_FLOATS,
    ADD_INTEGERS,
    SUB_INTEGERS,
    MUL_INTEGERS,
    MIN_INTEGERS,
    MAX_INTEGERS,
    COMPARE_INTEGERS,
    AND_BITS,
    OR_BITS,
    XOR_BITS,
    CHOOSE,
    TO_FLOAT,
    COPY_FLOAT,
    CALL_KERNEL
} opcode;

/* A comparison is the set of outcomes for which it is true. */
enum { UNORDERED = 1, LESS = 2, GREATER = 4, EQUAL = 8 };

typedef struct instruction {
    opcode code;
    int outcomes;
    bool narrow; /* the result is an f32 or an i32 */
    cell *out;
    const cell *in[3];
    rv_map_kernel *kernel;
} instruction;

struct rv_scalar_fold {
    rv_isa isa;
    rv_dtype total, item;
    int register_count, length;
    const rv_array *values[MOST_REGISTERS]; /* what each register holds, so that nothing is computed twice */
    cell registers[MOST_REGISTERS], block[RV_BLOCK];
    instruction program[MOST_REGISTERS];
};

static rv_dtype held_as(rv_dtype dtype) { return rv_is_float(dtype) ? RV_F64 : RV_I64; }

static int new_register(rv_scalar_fold *fold, cell value) {
    if (fold->register_count == MOST_REGISTERS) return UNSUPPORTED;
    fold->registers[fold->register_count] = value;
    return fold->register_count++;
}

static int emit(rv_scalar_fold *fold, instruction next, int a, int b, int c) {
    int out = new_register(fold, (cell){0});
    if (out == UNSUPPORTED || a == UNSUPPORTED || b == UNSUPPORTED || c == UNSUPPORTED) return UNSUPPORTED;
    next.out = &fold->registers[out];
    next.in[0] = &fold->registers[a];
    next.in[1] = &fold->registers[b];
    next.in[2] = &fold->registers[c];
    fold->program[fold->length++] = next;
    return out;
}

static int emit_comparison(rv_scalar_fold *fold, rv_dtype dtype, int outcomes, int a, int b) {
    return emit(fold, (instruction){.code = rv_is_float(dtype) ? COMPARE_FLOATS : COMPARE_INTEGERS, outcomes}, a, b, b);
}

/* Only what cannot saturate, and rounds once. */
static int emit_conversion(rv_scalar_fold *fold, int a, rv_dtype from, rv_dtype to) {
    if (from == to) return a;
    if (to == RV_BOOL) return emit_comparison(fold, from, UNORDERED | LESS | GREATER, a, new_register(fold, (cell){0}));
    bool exact = rv_holds(to, from);
    if (exact && held_as(from) == held_as(to)) return a;
    if (!exact && to != RV_F64 && (to != RV_F32 || from == RV_I64)) return UNSUPPORTED;
    return emit(fold, (instruction){rv_is_float(from) ? COPY_FLOAT : TO_FLOAT, .narrow = to == RV_F32}, a, a, a);
}

static opcode opcode_of(rv_op op, bool on_floats) {
    switch (op) {
    case RV_ADD: return on_floats ? ADD_FLOATS : ADD_INTEGERS;
    case RV_SUB: return on_floats ? SUB_FLOATS : SUB_INTEGERS;
    case RV_MUL: return on_floats ? MUL_FLOATS : MUL_INTEGERS;
    case RV_MIN: return on_floats ? MIN_FLOATS : MIN_INTEGERS;
    case RV_MAX: return on_floats ? MAX_FLOATS : MAX_INTEGERS;
    case RV_ABS: return on_floats ? ABS_FLOAT : CALL_KERNEL;
    case RV_DIV: return DIV_FLOATS;
    case RV_AND:
    case RV_BIT_AND: return AND_BITS;
    case RV_OR:
    case RV_BIT_OR: return OR_BITS;
    case RV_XOR:
    case RV_BIT_XOR: return XOR_BITS;
    case RV_WHERE: return CHOOSE;
    default: return CALL_KERNEL;
    }
}

static int emit_operation(rv_scalar_fold *fold, rv_op op, rv_dtype working, const int in[3]) {
    static const int outcomes[RV_OP_COUNT] = {[RV_EQ] = EQUAL,        [RV_NE] = UNORDERED | LESS | GREATER,
                                              [RV_LT] = LESS,         [RV_LE] = LESS | EQUAL,
                                              [RV_GT] = GREATER,      [RV_GE] = GREATER | EQUAL,
                                              [RV_IS_NAN] = UNORDERED};
    if (outcomes[op]) return emit_comparison(fold, working, outcomes[op], in[0], in[1]);
    if (op == RV_NOT) return emit_comparison(fold, working, EQUAL, in[0], new_register(fold, (cell){0}));
    instruction next = {opcode_of(op, rv_is_float(working)),
                        .kernel = rv_kernel_of(rv_rule_of(op), fold->isa, held_as(working))};
    next.narrow = working == RV_I32 || (working == RV_F32 && next.code != CALL_KERNEL);
    bool exact_when_wider = working == held_as(working) || working == RV_I32 || op == RV_NEG || op == RV_CLIP;
    if (next.code == CALL_KERNEL && (!exact_when_wider || !next.kernel || op == RV_IS_FINITE)) return UNSUPPORTED;
    bool swaps = in[1] == TOTAL && (op == RV_ADD || op == RV_MUL);
    return emit(fold, next, in[swaps], in[!swaps], in[2]);
}

static int compile(rv_scalar_fold *fold, const rv_array *x);

static int compile_operand(rv_scalar_fold *fold, const rv_array *x, rv_dtype dtype) {
    return emit_conversion(fold, compile(fold, x), x->dtype, dtype);
}

static int compile_node(rv_scalar_fold *fold, const rv_array *x) {
    const rv_node *node = rv_node_of(x);
    if (node->kind == RV_NODE_PARAMETER) return node->axis;
    if (node->kind == RV_NODE_CAST) return compile_operand(fold, x->cells[0], x->dtype);
    if (node->kind == RV_NODE_FIT || node->kind == RV_NODE_ROTATE || node->working == RV_ANY) return UNSUPPORTED;
    int in[3];
    for (int i = 0; i < 3; i++) {
        rv_dtype dtype = node->op == RV_WHERE && i == 0 ? RV_BOOL : node->working;
        in[i] = i < x->cell_count ? compile_operand(fold, x->cells[i], dtype) : in[0];
        if (in[i] == UNSUPPORTED) return UNSUPPORTED;
    }
    int out = emit_operation(fold, node->op, node->working, in);
    return x->dtype == RV_BOOL || x->dtype == node->working ? out : UNSUPPORTED;
}

static int compile(rv_scalar_fold *fold, const rv_array *x) {
    for (int i = 0; i < fold->register_count; i++)
        if (fold->values[i] == x) return i;
    if (x->dtype == RV_U64) return UNSUPPORTED;
    if (rv_is_dense(x)) {
        rv_number number = rv_load_number(x->data, x->dtype);
        return new_register(fold, rv_is_float(x->dtype) ? (cell){.f = number.f} : (cell){.i = number.i});
    }
    int out = compile_node(fold, x);
    if (out != UNSUPPORTED) fold->values[out] = x;
    return out;
}

rv_scalar_fold *rv_scalar_fold_open(rv_ctx *cx, const rv_array *graph, rv_dtype item) {
    rv_scalar_fold *fold = rv_scratch(cx, 1, sizeof(rv_scalar_fold));
    if (!fold) return NULL;
    *fold = (rv_scalar_fold){cx->isa, graph->dtype, item, .register_count = ITEM + 1};
    int out = compile(fold, graph);
    if (out == UNSUPPORTED || fold->length == 0 || fold->program[fold->length - 1].out != &fold->registers[out])
        return NULL;
    fold->program[fold->length - 1].out = &fold->registers[TOTAL];
    return fold;
}

/* These, and `execute`, return whether the step faulted. */

static inline bool put_float(const instruction *step, double result) {
    step->out->f = step->narrow ? (float)result : result;
    return false;
}

static inline bool put_integer(const instruction *step, const int64_t *result) {
    step->out->i = *result;
    return step->narrow && *result != (int32_t)*result;
}

static bool call_kernel(const instruction *step) {
    cell result;
    bool faulted = step->kernel(&result, (const void *[]){step->in[0], step->in[1], step->in[2]}, 1);
    return faulted || put_integer(step, &result.i);
}

static inline __attribute__((always_inline)) bool execute(const instruction *step) {
    const cell *a = step->in[0], *b = step->in[1];
    cell *out = step->out;
    int64_t result;
    switch (step->code) {
    case ADD_FLOATS: return put_float(step, a->f + b->f);
    case SUB_FLOATS: return put_float(step, a->f - b->f);
    case MUL_FLOATS: return put_float(step, a->f * b->f);
    case DIV_FLOATS: return put_float(step, a->f / b->f);
    case ABS_FLOAT: out->f = fabs(a->f); break;
    case MIN_FLOATS: out->f = isnan(a->f) ? a->f : (a->f < b->f ? a->f : b->f); break;
    case MAX_FLOATS: out->f = isnan(a->f) ? a->f : (a->f > b->f ? a->f : b->f); break;
    case COMPARE_FLOATS: out->i = step->outcomes >> ((a->f <= b->f) + 2 * (a->f >= b->f)) & 1; break;
    case ADD_INTEGERS: return __builtin_add_overflow(a->i, b->i, &result) || put_integer(step, &result);
    case SUB_INTEGERS: return __builtin_sub_overflow(a->i, b->i, &result) || put_integer(step, &result);
    case MUL_INTEGERS: return __builtin_mul_overflow(a->i, b->i, &result) || put_integer(step, &result);
    case MIN_INTEGERS: out->i = rv_lesser(a->i, b->i); break;
    case MAX_INTEGERS: out->i = rv_greater(a->i, b->i); break;
    case COMPARE_INTEGERS: out->i = step->outcomes >> ((a->i <= b->i) + 2 * (a->i >= b->i)) & 1; break;
    case AND_BITS: out->i = a->i & b->i; break;
    case OR_BITS: out->i = a->i | b->i; break;
    case XOR_BITS: out->i = a->i ^ b->i; break;
    case CHOOSE: *out = *step->in[2 - a->i]; break;
    case TO_FLOAT: return put_float(step, (double)a->i);
    case COPY_FLOAT: return put_float(step, a->f);
    case CALL_KERNEL: return call_kernel(step);
    }
    return false;
}

/* These three run down one lane of the block, leave the accumulators in it, and return whether a step faulted. */

static bool interpret(rv_scalar_fold *fold, cell start, cell *lane, int64_t size, int64_t lanes) {
    const instruction *end = fold->program + fold->length;
    fold->registers[TOTAL] = start;
    for (int64_t i = 0; i < size; i += lanes) {
        fold->registers[ITEM] = lane[i];
        for (const instruction *step = fold->program; step < end; step++)
            if (execute(step)) return true;
        lane[i] = fold->registers[TOTAL];
    }
    return false;
}

/* With a constant instruction, the accumulator stays in one of the CPU's registers. */
static inline __attribute__((always_inline)) bool repeat(opcode code, bool narrow, cell total, cell *lane, int64_t size,
                                                         int64_t lanes) {
    float single = (float)total.f;
#pragma GCC unroll 2
    for (int64_t i = 0; i < size; i += lanes) {
        cell item = lane[i];
        if (narrow && code <= MUL_FLOATS) {
            float x = (float)item.f;
            total.f = single = code == ADD_FLOATS ? single + x : code == SUB_FLOATS ? single - x : single * x;
        } else if (execute(&(instruction){code, .narrow = narrow, .out = &total, .in = {&total, &item}})) {
            return true;
        }
        lane[i] = total;
    }
    return false;
}

#define REPEAT(code)                                                                                                   \
    case code:                                                                                                         \
        return step->narrow ? repeat(code, true, start, lane, size, lanes)                                             \
                            : repeat(code, false, start, lane, size, lanes)

static bool run_lane(rv_scalar_fold *fold, cell start, cell *lane, int64_t size, int64_t lanes) {
    const instruction *step = fold->program;
    if (fold->length > 1 || step->in[0] != &fold->registers[TOTAL] || step->in[1] != &fold->registers[ITEM])
        return interpret(fold, start, lane, size, lanes);
    switch (step->code) {
        REPEAT(ADD_FLOATS);
        REPEAT(SUB_FLOATS);
        REPEAT(MUL_FLOATS);
        REPEAT(ADD_INTEGERS);
        REPEAT(SUB_INTEGERS);
        REPEAT(MAX_FLOATS);
        REPEAT(MIN_FLOATS);
    default: return interpret(fold, start, lane, size, lanes);
    }
}

bool rv_scalar_fold_run(rv_scalar_fold *fold, void *out, const void *totals, const void *items, int64_t rows,
                        int64_t lanes, bool running) {
    const rv_convert_kernels *convert = rv_convert_for(fold->isa);
    int64_t size = rows * lanes, first = running ? 0 : size - lanes;
    cell starts[RV_SCALAR_LANES];
    convert->cast(starts, held_as(fold->total), totals, fold->total, lanes);
    convert->cast(fold->block, held_as(fold->item), items, fold->item, size);
    for (int64_t lane = 0; lane < lanes; lane++)
        if (run_lane(fold, starts[lane], fold->block + lane, size, lanes)) return false;
    convert->cast(out, fold->total, fold->block + first, held_as(fold->total), size - first);
    return true;
}
