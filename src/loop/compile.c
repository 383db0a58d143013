/* Turns a deferred chain into a block program, in the order that unfused evaluation would take. */
#include "array/view.h"
#include "loop/program.h"

#include <stdlib.h>

enum {
    STEPS_PER_NODE = 12, /* at most: three loads and conversions, guards, the operation and a conversion of its own */
    LONG_ROW = 128,
    BAND_BYTES = 256 << 10,
    FIRST_CACHE_BYTES = 32 << 10,
    LONGEST_BLOCK = 8 * RV_BLOCK
};

typedef struct compiler {
    rv_ctx *cx;
    rv_reader *program;
    int rank;
    const int64_t *shape;
} compiler;

static int emit(compiler *c, rv_step step) {
    c->program->steps[c->program->step_count] = step;
    return c->program->step_count++;
}

/* For operations that cannot fault. */
static int emit_map(compiler *c, rv_op op, rv_dtype dtype, int a, int b) {
    rv_map_kernel *kernel = rv_kernel_of(rv_rule_of(op), c->program->isa, c->program->steps[a].dtype);
    return emit(c, (rv_step){RV_STEP_MAP, dtype, {a, b, b}, 2, RV_NO_STEP, op, kernel, .node = NULL});
}

/* `fitter`, if given, is the node for which an inexact value is a fault. */
static int emit_conversion(compiler *c, int from, rv_dtype to, const rv_node *fitter, int guard) {
    if (c->program->steps[from].dtype == to) return from;
    return emit(c, (rv_step){fitter ? RV_STEP_FIT : RV_STEP_CAST, to, {from, from, from}, 1, guard, .node = fitter});
}

/* How often the stream repeats itself, which is its size if it does not. */
static int64_t period_of(const rv_stream *stream) {
    int first = stream->strides[0] == 0;
    return rv_product(stream->shape + first, stream->rank - first);
}

/* Elements in a band of rows that uses whole cache lines of a transposed stream, or 0 if it needs none. */
static int64_t band_of(const rv_stream *stream) {
    int64_t width = rv_width(stream->dtype), row = rv_row_length(stream);
    if (stream->rank < 2 || stream->strides[stream->rank - 2] != width || llabs(rv_row_stride(stream)) < 64) return 0;
    int64_t rows = rv_lesser(BAND_BYTES / (row * width), 256 / width) & -(16 / width);
    return row >= LONG_ROW && rows ? rows * row : 0;
}

static int emit_load(compiler *c, const rv_array *x, int axis, int64_t shift) {
    rv_reader *program = c->program;
    rv_step step = {RV_STEP_LOAD, x ? x->dtype : RV_F64, .guard = RV_NO_STEP};
    rv_stream *stream = rv_scratch(c->cx, 1, sizeof(rv_stream));
    if (!stream) return emit(c, step);
    rv_stream_open(stream, c->cx->isa, x, c->rank, c->shape, axis, shift);
    step.stream = stream;
    int64_t period = period_of(stream), band = program->size > 16 * RV_BLOCK ? band_of(stream) : 0;
    if (period < program->size && period <= RV_BLOCK) {
        step.kind = RV_STEP_REPEAT;
        step.span = period;
    } else if (band) {
        step.kind = RV_STEP_BAND;
        step.span = band;
    } else if (rv_row_length(stream) >= LONG_ROW) {
        program->row = rv_lesser(program->row, rv_row_length(stream));
    }
    return emit(c, step);
}

static int compile(compiler *c, const rv_array *x, int guard);

static int compile_operand(compiler *c, const rv_array *x, int index, rv_dtype dtype, int guard) {
    const rv_array *operand = x->cells[index];
    bool checked = rv_is_integer(dtype) && rv_is_integer(operand->dtype) && !rv_holds(dtype, operand->dtype);
    return emit_conversion(c, compile(c, operand, guard), dtype, checked ? rv_node_of(x) : NULL, guard);
}

/* An operand that counts only where `condition` is `wanted`. */
static int compile_branch(compiler *c, const rv_array *x, int index, int condition, bool wanted, int guard) {
    const rv_array *operand = x->cells[index];

    if (operand->dtype == RV_U64 || (operand->pending && rv_node_of(operand)->can_fault)) {
        if (!wanted) condition = emit_map(c, RV_NOT, RV_BOOL, condition, condition);
        guard = guard == RV_NO_STEP ? condition : emit_map(c, RV_AND, RV_BOOL, guard, condition);
    }
    return compile_operand(c, x, index, rv_node_of(x)->working, guard);
}

/* Compares the exact sign of the operands' difference with zero. */
static int compile_exact_comparison(compiler *c, const rv_array *x, int guard) {
    rv_dtype wide[2];
    int in[2];
    for (int i = 0; i < 2; i++) {
        rv_dtype dtype = x->cells[i]->dtype;
        wide[i] = rv_is_float(dtype) ? RV_F64 : dtype == RV_U64 ? RV_U64 : RV_I64;
        in[i] = compile_operand(c, x, i, wide[i], guard);
    }
    int first = wide[0] > wide[1], second = !first, sides[2];
    const rv_rule *rule = wide[first] == RV_U64    ? &rv_order_u64_f64_rule
                          : wide[second] == RV_U64 ? &rv_order_i64_u64_rule
                                                   : &rv_order_i64_f64_rule;
    rv_map_kernel *order = rv_kernel_of(rule, c->program->isa, wide[first]);
    sides[first] =
        emit(c, (rv_step){RV_STEP_MAP, RV_F64, {in[first], in[second]}, 2, RV_NO_STEP, RV_OP_COUNT, .kernel = order});
    sides[second] = emit_load(c, rv_float(c->cx, 0), 0, 0);
    return emit_map(c, rv_node_of(x)->op, RV_BOOL, sides[0], sides[1]);
}

static int compile_operation(compiler *c, const rv_array *x, int guard) {
    const rv_node *node = rv_node_of(x);
    if (node->working == RV_ANY) return compile_exact_comparison(c, x, guard);
    int in[3] = {0}, arity = (int)x->cell_count;
    in[0] = in[1] = compile_operand(c, x, 0, node->op == RV_WHERE ? RV_BOOL : node->working, guard);
    for (int i = 1; i < arity; i++)
        in[i] = node->kind == RV_NODE_OP
                    ? compile_operand(c, x, i, node->working, guard)
                    : compile_branch(c, x, i, in[0], i == 1 && node->kind != RV_NODE_EITHER, guard);
    rv_dtype dtype = x->dtype == RV_BOOL ? RV_BOOL : node->working;
    if (node->op == RV_CLIP) {
        int clipped = emit_map(c, RV_MIN, dtype, emit_map(c, RV_MAX, dtype, in[0], in[1]), in[2]);
        return emit_conversion(c, clipped, x->dtype, NULL, guard);
    }
    int step = emit(c, (rv_step){RV_STEP_MAP,
                                 dtype,
                                 {in[0], in[1], in[2]},
                                 arity,
                                 guard,
                                 node->op,
                                 .kernel = rv_kernel_of(rv_rule_of(node->op), c->program->isa, node->working),
                                 .node = node});
    return emit_conversion(c, step, x->dtype, NULL, guard);
}

static int compile_anew(compiler *c, const rv_array *x, int guard) {
    if (rv_is_dense(x)) return emit_load(c, x, 0, 0);
    const rv_node *node = rv_node_of(x);
    switch (node->kind) {
    case RV_NODE_ROTATE: return emit_load(c, x->cells[0], node->axis, node->shift);
    case RV_NODE_PARAMETER: return emit(c, (rv_step){RV_STEP_PARAMETER, x->dtype, .span = node->axis});
    case RV_NODE_CAST: return emit_conversion(c, compile(c, x->cells[0], guard), x->dtype, NULL, guard);
    case RV_NODE_FIT: return emit_conversion(c, compile(c, x->cells[0], guard), x->dtype, node, guard);
    default: return compile_operation(c, x, guard);
    }
}

static int compile(compiler *c, const rv_array *x, int guard) {
    /* What can fault is checked under each guard that it has, unless it has been checked everywhere. */
    bool shared = !x->pending || !rv_node_of(x)->can_fault;
    for (int i = 0; i < c->program->step_count; i++) {
        const rv_step *done = &c->program->steps[i];
        if (done->value == x && (shared || done->value_guard == guard || done->value_guard == RV_NO_STEP)) return i;
    }
    int step = compile_anew(c, x, guard);
    rv_step *made = &c->program->steps[step];
    if (!made->value) made->value = x, made->value_guard = guard;
    return step;
}

static int64_t register_bytes(const rv_reader *program, const rv_step *step) {
    if (step->kind == RV_STEP_REPEAT || step->kind == RV_STEP_PARAMETER) return 0;
    int64_t length = step->kind == RV_STEP_BAND ? step->span + program->block : program->block;
    /* The extra lines keep registers from lying a multiple of 4 KB apart, where they would share cache sets. */
    return rv_round_up(length * rv_width(step->dtype), RV_ALIGNMENT) + 5 * RV_ALIGNMENT;
}

/* Narrow types and short programs take longer blocks, which spreads the cost of each step. */
static int64_t choose_block(const rv_reader *program) {
    int64_t bytes = 0, block = LONGEST_BLOCK;
    for (int i = 0; i < program->step_count; i++)
        if (!program->steps[i].absorbed) bytes += rv_width(program->steps[i].dtype);
    if (rv_program_is_one_pass(program)) bytes = 0;
    while (block > RV_BLOCK && (block * bytes > FIRST_CACHE_BYTES || block * 8 > program->size)) block /= 2;
    return rv_lesser(block, program->size);
}

static void lay_out_patterns(rv_ctx *cx, rv_reader *program) {
    for (rv_step *step = program->steps; step < program->steps + program->step_count; step++) {
        if (step->kind != RV_STEP_REPEAT) continue;
        int64_t length = rv_lesser(program->size, step->span - 1 + program->block);
        step->pattern = rv_scratch(cx, length, rv_width(step->dtype));
        if (step->pattern) rv_stream_read(step->stream, 0, length, step->pattern);
    }
}

static bool hire(rv_ctx *cx, rv_reader *program, int workers) {
    int count = program->step_count;
    int64_t tables = rv_round_up(count * (int64_t)(sizeof(void *) + sizeof(rv_register)), RV_ALIGNMENT), each = tables;
    for (int i = 0; i < count; i++) each += register_bytes(program, &program->steps[i]);
    program->workers = rv_scratch(cx, workers, (int64_t)sizeof(rv_worker) + each);
    if (!program->workers) return false;
    program->worker_count = workers;
    char *memory = (char *)(program->workers + workers);
    for (int w = 0; w < workers; w++) {
        rv_worker *worker = &program->workers[w];
        worker->registers = (rv_register *)memory;
        worker->results = (const void **)(worker->registers + count);
        worker->fault.step = count;
        memory += tables;
        for (int i = 0; i < count; i++) {
            worker->registers[i] = (rv_register){memory, -1};
            memory += register_bytes(program, &program->steps[i]);
        }
    }
    return true;
}

rv_reader *rv_program_compile(rv_ctx *cx, rv_array *x, rv_dtype dtype, int rank, const int64_t *shape, int workers) {
    int64_t size = rv_product(shape, rank);
    bool in_place = size == 0 || (x->contiguous && x->dtype == dtype && x->size == size);
    int capacity = in_place ? 0 : 2 + (x->pending ? rv_node_of(x)->steps * STEPS_PER_NODE : 0);
    rv_reader *program = rv_scratch(cx, 1, (int64_t)(sizeof(rv_reader) + capacity * sizeof(rv_step)));
    if (!program) return NULL;
    *program = (rv_reader){.all = in_place ? x->data : NULL,
                           .dtype = dtype,
                           .size = size,
                           .row = size,
                           .converts = rv_convert_for(cx->isa),
                           .isa = cx->isa,
                           .moves = rv_move_for(cx->isa),
                           .sequences = rv_sequence_for(cx->isa),
                           .steps = (rv_step *)(program + 1)};
    if (in_place) return program;
    compiler c = {cx, program, rank, shape};
    emit_conversion(&c, compile(&c, x, RV_NO_STEP), dtype, NULL, RV_NO_STEP);
    if (rv_failed(cx)) return NULL;
    rv_program_link(program);
    program->block = choose_block(program);
    lay_out_patterns(cx, program);
    return hire(cx, program, workers) ? program : NULL;
}
