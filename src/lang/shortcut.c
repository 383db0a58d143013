/* A short cut for the statements of a loop, and the recursive calls, that work on single numbers. It reads the same
 * steps as the machine, but keeps its numbers and variables unboxed, and counts no references. A statement changes
 * nothing until its last step, so at anything else, such as an array or a fault, the short cut stops and the machine
 * runs that statement from its start.
 */
#include "array/function.h"
#include "lang/machine.h"
#include "lang/scalar.h"

enum {
    MOST_HELD = 64, /* variables, a bit for each */
    STACK_PLACES = 96,
    STEPS_PER_CALL = 4096, /* the most that a loop's call may take. A longer one is left for rv_recurse_on_scalars. */
    MOST_MADE = 4096,      /* values, by the reading of outer variables in one recursion */
    ROUNDS_PER_POLL = 256
};

/* The loop's own run, or a call from it. */
typedef struct activation {
    rv_run *run;
    struct activation *loop;  /* the outermost, which alone has the rest of a run */
    struct activation *first; /* of the nested calls of one lambda, which holds their outer variables */
    rv_scalar_value *variables, *limit;
    uint64_t held, changed; /* which of `variables` are filled, and which are newer than the run's slots */
    /* Of the outermost: */
    rv_array **top; /* of the machine's stack */
    rv_frame frame;
    int steps_left;
    int depth; /* of the call that is running, or that stopped */
} activation;

static const rv_scalar_value NOTHING = {.dtype = RV_ANY};

static inline bool has_value(const rv_scalar_value *x) { return rv_is_one_number(x) || x->array; }
static inline uint64_t bit_of(int slot) { return slot < MOST_HELD ? (uint64_t)1 << slot : 0; }

/* Field by field, since a wider read of what was just written would stall. */
static inline void copy(rv_scalar_value *to, const rv_scalar_value *from) {
    if (!rv_is_one_number(from)) {
        *to = *from;
        return;
    }
    to->i = from->i;
    to->dtype = from->dtype;
    to->weak = from->weak;
}

static bool box(const rv_run *run, int slot, const rv_scalar_value *x) {
    if (rv_overwrite_atom(run->slots[slot], x)) return true;
    rv_frame frame = rv_enter(run->cx, NULL);
    rv_array *atom = rv_new(run->cx, x->dtype, 0, NULL);
    if (rv_overwrite_atom(atom, x)) rv_hold(run->cx, &run->slots[slot], atom);
    rv_leave(run->cx, frame, NULL);
    return atom;
}

static void write_back(activation *loop) {
    for (; loop->changed; loop->changed &= loop->changed - 1) {
        int slot = __builtin_ctzll(loop->changed);
        box(loop->run, slot, &loop->variables[slot]);
    }
}

/* A variable's value, or NOTHING if it has none. NULL if that is of no use here. `spare` is a place for it. */
static const rv_scalar_value *fetch(activation *in, int slot, rv_scalar_value *spare) {
    activation *first = in->first;
    if (first && !rv_variables(in->run->program, in->run->body)[slot].is_assigned)
        return first->held & bit_of(slot) ? &first->variables[slot] : fetch(first, slot, spare);
    if (in != in->loop) write_back(in->loop); /* the lambda may read the loop's variables */
    rv_array *value = rv_variable_value(in->run, slot);
    rv_scalar_value *x = bit_of(slot) ? &in->variables[slot] : spare;
    *x = NOTHING;
    if (value ? !rv_take_scalar(x, value) : rv_failed(in->run->cx)) return NULL;
    in->held |= bit_of(slot);
    return x;
}

static inline const rv_scalar_value *variable(activation *in, int slot, rv_scalar_value *spare) {
    return in->held & bit_of(slot) ? &in->variables[slot] : fetch(in, slot, spare);
}

static inline bool store(activation *in, int slot, const rv_scalar_value *x) {
    if (!rv_is_one_number(x) && in == in->loop) return false;
    if (!bit_of(slot)) return box(in->run, slot, x);
    copy(&in->variables[slot], x);
    if (in->changed & bit_of(slot)) return true;
    in->held |= bit_of(slot);
    in->changed |= bit_of(slot);
    return true;
}

static bool update(activation *in, const rv_stack_step *step, rv_scalar_value *inputs) {
    if (in != in->loop || in->changed & bit_of(step->operand)) return false;
    rv_array *holder = in->run->slots[step->operand];
    if (holder && holder->weak) in->held &= ~bit_of(step->operand); /* it will be strong */
    return rv_write_scalar_path(holder, in->run->program->cells[step->detail]->data, inputs + !step->is_compound,
                                &inputs[step->is_compound ? step->inputs - 1 : 0]);
}

/* As in [a, b] = [b, a + b], where the numbers have one dtype. Returns the last step of that, or NULL. */
static const rv_stack_step *store_each(activation *in, const rv_stack_step *list, const rv_stack_step *end,
                                       rv_scalar_value *items) {
    enum { STEPS_PER_NAME = 3 };
    int count = list->inputs;
    if (!count || (end - list - 2) / STEPS_PER_NAME < count || !rv_is_one_number(items)) return NULL;
    const rv_stack_step *step = list + 1;
    bool weak = true;
    for (int i = 0; i < count; i++, step += STEPS_PER_NAME) {
        if (step->opcode != RV_DO_DUPLICATE || step[1].opcode != RV_DO_ITEM || step[1].detail != count ||
            step[2].opcode != RV_DO_STORE || items[i].dtype != items->dtype)
            return NULL;
        weak &= items[i].weak;
    }
    for (int i = 0; i < count; i++) {
        items[i].weak = weak;
        store(in, list[STEPS_PER_NAME * (i + 1)].operand, &items[i]);
    }
    return step;
}

/* Assigns a loop's next item, if it is one number. */
static inline bool take_next(activation *in, const rv_stack_step *assign, const rv_array *items, rv_cursor *cursor) {
    rv_scalar_value item = {.i = cursor->next, .dtype = RV_I64};
    if (items) {
        if (!rv_is_dense(items) || items->rank > 1 ||
            !rv_load_scalar(&item, items->data + cursor->next * items->strides[0], items->dtype))
            return false;
        item.weak = items->weak;
    }
    if (assign->opcode != RV_DO_STORE || !store(in, assign->operand, &item)) return false;
    rv_advance(cursor);
    return true;
}

static bool begin_range(activation *in, const rv_stack_step *call, rv_scalar_value *args) {
    int64_t terms[RV_RANGE_TERMS];
    if (in != in->loop || call->named || call->inputs > RV_RANGE_TERMS) return false;
    for (int i = 0; i < call->inputs; i++) {
        if (!rv_is_integer(args[i].dtype)) return false;
        terms[i] = args[i].i;
    }
    const rv_scalar_value *callee = variable(in, call->operand, args);
    if (!callee || has_value(callee) || !(in->top[1] = rv_begin_range(in->run->cx, terms, call->inputs))) return false;
    in->top += 2;
    return true;
}

/* Frees what reading outer variables has made, and asks whether to go on. */
static bool poll(activation *in) {
    write_back(in);
    in->held = 0;
    rv_leave(in->run->cx, in->frame, NULL);
    in->frame = rv_enter(in->run->cx, NULL);
    return rv_end_round(in->run);
}

static const rv_stack_step *run_steps(activation *in, const rv_stack_step *step, rv_scalar_value *stack);

/* Whether a recursion that has used up its steps may have more. */
static bool goes_on(activation *loop) {
    const rv_ctx *cx = loop->run->cx;
    loop->steps_left = STEPS_PER_CALL;
    return !loop->top && cx->owned_count - (int64_t)loop->frame.mark < MOST_MADE && rv_proceed(loop->run->cx);
}

static bool run_call(activation *in, rv_scalar_value *result) {
    rv_scalar_value *stack = in->variables + in->run->body->variable_count;
    if (run_steps(in, rv_steps(in->run->program, in->run->body), stack)) return false;
    copy(result, stack);
    return true;
}

__attribute__((noinline)) static bool run_on_new_stack(activation *in, rv_scalar_value *args) {
    rv_scalar_value stack[STACK_PLACES];
    for (int i = 0; i < in->run->body->parameter_count; i++) copy(&stack[i], &args[i]);
    in->variables = stack, in->limit = stack + STACK_PLACES;
    return run_call(in, args);
}

/* A lambda with no loop. Its arguments become its first variables, and the result takes the place of the first. */
static bool call_lambda(activation *caller, const rv_fn *lambda, rv_scalar_value *args, int count) {
    rv_run run = rv_lambda_run(caller->run->cx, lambda);
    const rv_body *body = run.body;
    activation *loop = caller->loop;
    int places = body->variable_count + body->stack_size;
    loop->steps_left = (caller == loop ? STEPS_PER_CALL : loop->steps_left) - body->step_count;
    if (count != body->parameter_count || (loop->steps_left < 0 && !goes_on(loop)) ||
        body->variable_count >= MOST_HELD || places > STACK_PLACES ||
        run.cx->call_depth + loop->depth > RV_MAX_CALL_DEPTH || rv_stack_is_low())
        return false;
    bool is_again = caller != loop && body == caller->run->body && run.outer == caller->run->outer;
    activation in = {&run, loop,          !is_again ? NULL : caller->first ? caller->first : caller,
                     args, caller->limit, .held = bit_of(count) - 1};
    loop->depth++;
    if (!(places > in.limit - args ? run_on_new_stack(&in, args) : run_call(&in, args))) return false;
    loop->depth--;
    return true;
}

static bool call(activation *in, const rv_stack_step *step, rv_scalar_value *args) {
    const rv_row *row = rv_variables(in->run->program, in->run->body)[step->operand].row;
    rv_scalar_value spare;
    const rv_scalar_value *callee = step->named || step->is_statement ? NULL : variable(in, step->operand, &spare);
    if (!callee || rv_is_one_number(callee)) return false;
    if (!callee->array) return row && rv_call_on_scalars(in->run->cx->isa, row, args, step->inputs);
    return rv_is_lambda(callee->array) && call_lambda(in, callee->array, args, step->inputs);
}

static inline bool combine_conditions(const rv_stack_step *step, rv_scalar_value *args) {
    if (has_value(&args[1]) && !rv_is_one_number(&args[1])) return false;
    args->i = has_value(&args[1]) ? rv_scalar_is_true(&args[1]) : step->opcode == RV_DO_EITHER;
    args->weak &= has_value(&args[1]) && args[1].weak;
    args->dtype = RV_BOOL;
    return true;
}

/* Returns the start of the statement that it could not finish, or NULL once a lambda's result is first on `stack`. */
static const rv_stack_step *run_steps(activation *in, const rv_stack_step *step, rv_scalar_value *stack) {
    const rv_run *run = in->run;
    rv_array *const *constants = run->program->cells;
    const rv_stack_step *steps = rv_steps(run->program, run->body), *end = steps + run->body->step_count, *start = step;
    rv_scalar_value *top = stack, name;
    const rv_scalar_value *x = NULL;
    int rounds_to_poll = 0; /* the machine may have run a part of the first */
    for (; step < end; step++) {
    again:
        /* A step of an expression continues. The last of a statement breaks. */
        switch (step->opcode) {
        case RV_DO_CONSTANT:
            if (!rv_take_scalar(top++, constants[step->operand])) return start;
            if (step + 1 < end && rv_is_binary(step + 1) &&
                rv_combine_scalars((rv_op)step[1].operand, top - 2, top - 1))
                top--, step++;
            continue;
        case RV_DO_LOAD:
            if (!(x = variable(in, step->operand, top)) || !has_value(x)) return start;
            if (step + 1 < end && rv_is_binary(step + 1) && rv_combine_scalars((rv_op)step[1].operand, top - 1, x)) {
                step++;
            } else {
                copy(top++, x);
            }
            continue;
        case RV_DO_BUILTIN:
            top -= step->inputs - 1;
            if (step->inputs == 2 && rv_combine_scalars((rv_op)step->operand, top - 1, top)) continue;
            if (!rv_apply_to_scalars(run->cx->isa, (rv_op)step->operand, top - 1, step->inputs)) return start;
            continue;
        case RV_DO_SKIP_IF_FALSE:
        case RV_DO_SKIP_IF_TRUE:
            if (!rv_is_one_number(x = top - 1 - step->detail)) return start;
            if (rv_scalar_is_true(x) != (step->opcode == RV_DO_SKIP_IF_TRUE)) continue;
            *top++ = NOTHING;
            step = &steps[step->operand - 1];
            continue;
        case RV_DO_CHOOSE:
            top -= 2;
            copy(top - 1, has_value(top) ? top : top + 1);
            continue;
        case RV_DO_BOTH:
        case RV_DO_EITHER:
            if (!combine_conditions(step, --top - 1)) return start;
            continue;
        case RV_DO_CALL_NAME:
            top -= step->inputs - 1;
            if (!call(in, step, top - 1)) return start;
            continue;
        case RV_DO_FIELD:
            rv_take_scalar(&name, constants[step->operand]);
            if (!rv_read_scalar_path(top - 1, (const char[]){RV_PATH_FIELD, '\0'}, &name)) return start;
            continue;
        case RV_DO_INDEX:
            top -= step->inputs - 1;
            if (!rv_read_scalar_path(top - 1, constants[step->detail]->data, top)) return start;
            continue;
        case RV_DO_PART:
            if (!(x = variable(in, step->operand, top)) || !has_value(x)) return start;
            copy(top++, x);
            if (!rv_read_scalar_path(top - 1, constants[step->detail]->data, top - 1 - step->named)) return start;
            continue;

        case RV_DO_STORE:
            if (!store(in, step->operand, stack)) return start;
            break;
        case RV_DO_LIST:
            if (!(step = store_each(in, step, end, stack))) return start;
            break;
        case RV_DO_UPDATE:
            if (!update(in, step, stack)) return start;
            break;
        case RV_DO_UNLESS:
            if (!rv_is_one_number(stack)) return start;
            if (!rv_scalar_is_true(stack)) step = &steps[step->operand - 1];
            break;
        case RV_DO_RANGE:
            if (!begin_range(in, step + 1, stack)) return start;
            step = &steps[step->operand - 1];
            break;
        case RV_DO_REPEAT:
            if (in != in->loop) return start;
            if (rounds_to_poll-- == 0) {
                if (!poll(in)) return start;
                rounds_to_poll = ROUNDS_PER_POLL;
            }
            start = step = &steps[step->operand];
            if (step->opcode != RV_DO_NEXT) goto again;
            /* fall through */
        case RV_DO_NEXT:
            if (!rv_cursor_of(in->top[-1])->left) {
                step = &steps[step->operand - 1];
            } else if (!take_next(in, ++step, in->top[-2], rv_cursor_of(in->top[-1]))) {
                return start;
            }
            break;
        case RV_DO_DROP: /* at the end of a loop over items */
            if (top != stack) return start;
            for (int i = 0; i < step->inputs; i++) rv_hold(run->cx, --in->top, NULL);
            break;
        case RV_DO_JUMP:
            if (top != stack) return start;
            step = &steps[step->operand - 1];
            break;
        case RV_DO_RETURN: return in == in->loop ? start : NULL;
        default: return start;
        }
        top = stack;
        start = step + 1;
    }
    return in == in->loop ? start : NULL;
}

const rv_stack_step *rv_take_shortcut(rv_run *run, const rv_stack_step *step, rv_array ***top) {
    if (run->is_guarded || run->body->stack_size > STACK_PLACES) return step;
    rv_scalar_value variables[MOST_HELD], stack[STACK_PLACES];
    activation loop = {
        run, &loop, NULL, variables, stack + STACK_PLACES, .top = *top, .frame = rv_enter(run->cx, NULL)};
    step = run_steps(&loop, step, stack);
    write_back(&loop);
    rv_leave(run->cx, loop.frame, NULL);
    *top = loop.top;
    return step;
}

rv_array *rv_recurse_on_scalars(rv_run *run, const rv_fn *lambda, rv_array *const *args, int count, int *depth) {
    rv_scalar_value stack[STACK_PLACES];
    if (count >= MOST_HELD) return NULL;
    for (int i = 0; i < count; i++)
        if (!rv_take_scalar(&stack[i], args[i])) return NULL;
    activation outermost = {run, &outermost, .limit = stack + STACK_PLACES, .frame = rv_enter(run->cx, NULL)};
    bool is_done = call_lambda(&outermost, lambda, stack, count) && rv_is_one_number(stack);
    rv_leave(run->cx, outermost.frame, NULL);
    *depth = outermost.depth;
    rv_array *result = is_done ? rv_new(run->cx, stack->dtype, 0, NULL) : NULL;
    return rv_overwrite_atom(result, stack) ? result : NULL;
}
