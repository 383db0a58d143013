/* A pass goes backward through the steps, and lists the later reads of each variable. Where a jump lands, it records
 * which variables have any, for the jump to take over. A loop's jump comes before that, so passes repeat until those
 * records stop growing. */
#include "lang/last_use.h"

#include "array/scope.h"
#include "lang/vector.h"

/* That a variable is read at some step, and again at the read with index `next`, if that is not NO_READ. */
typedef struct later_read {
    int step, next;
} later_read;

enum { NO_READ = -1, READ_PAST_JUMP /* the first in the list, which no branch rules out */ };

/* The steps [start, end) of the second branch of a ?:. */
typedef struct other_branch {
    int start, end;
} other_branch;

typedef struct analysis {
    rv_ctx *cx;
    const rv_body *body;
    rv_stack_step *steps;
    const rv_body *bodies;
    const rv_variable *variables;
    rv_array *const *constants;
    int *next_read;   /* by slot */
    uint8_t **wanted; /* by step: NULL, or where a jump lands, a bit for each variable that is read from there on */
    rv_vector reads, others;
    bool has_grown;
} analysis;

static void add_read(analysis *pass, int slot, int step) {
    if (rv_append(pass->cx, &pass->reads, &(later_read){step, pass->next_read[slot]}, sizeof(later_read)))
        pass->next_read[slot] = pass->reads.count - 1;
}

/* The name or position, if step `index` loads a variable only to read a part such as s.bins or s[0]. Otherwise NULL. */
static const rv_array *fixed_part(const analysis *pass, int index) {
    if (index >= pass->body->step_count - 1 || pass->steps[index].opcode != RV_DO_LOAD) return NULL;
    const rv_stack_step *next = &pass->steps[index + 1];
    if (next->opcode == RV_DO_FIELD) return pass->constants[next->operand];
    if (next->opcode != RV_DO_CONSTANT || index == pass->body->step_count - 2 || next[1].opcode != RV_DO_INDEX ||
        next[1].inputs != 2 || pass->constants[next[1].detail]->size != 2)
        return NULL;
    const rv_array *key = pass->constants[next->operand];
    bool is_position = key->dtype == RV_I64 && rv_is_atom(key) && *(const int64_t *)key->data >= 0;
    return is_position || key->kind == RV_STRING ? key : NULL;
}

static bool are_apart(const rv_array *part, const rv_array *other) {
    if (!part || !other || part->kind != other->kind) return false;
    return rv_is_dense(part) ? *(const int64_t *)part->data != *(const int64_t *)other->data
                             : rv_compare_strings(part, other) != 0;
}

/* Whether all reads from `next` on are of other parts than `part`, or are in the last `count` of the branches that a
 * step's own rule out. Those come innermost last. */
static bool are_ruled_out(const analysis *pass, int next, const rv_array *part, int count) {
    enum { MOST_PARTS_PASSED = 64 };
    const later_read *reads = pass->reads.items;
    const other_branch *others = pass->others.items;
    for (int passed = 0; next != NO_READ; next = reads[next].next) {
        while (count > 0 && reads[next].step >= others[count - 1].end) count--;
        if (count > 0 && reads[next].step >= others[count - 1].start) continue;
        if (!are_apart(part, fixed_part(pass, reads[next].step)) || ++passed > MOST_PARTS_PASSED) return false;
    }
    return true;
}

static void mark(const analysis *pass, rv_stack_step *step, int next, const rv_array *part) {
    step->is_last = are_ruled_out(pass, next, part, 0);
    step->ends_path = are_ruled_out(pass, next, part, pass->others.count);
}

static bool has_bit(const uint8_t *bits, int slot) { return bits[slot / 8] >> slot % 8 & 1; }

static void pass_landing(analysis *pass, uint8_t *wanted) {
    for (int slot = 0; slot < pass->body->variable_count; slot++) {
        if (pass->next_read[slot] == NO_READ || has_bit(wanted, slot)) continue;
        wanted[slot / 8] |= (uint8_t)(1 << slot % 8);
        pass->has_grown = true;
    }
}

static void pass_jump(analysis *pass, const rv_stack_step *step) {
    bool may_go_on = step->opcode != RV_DO_JUMP && step->opcode != RV_DO_REPEAT && step->opcode != RV_DO_RETURN;
    const uint8_t *wanted = rv_jumps(step->opcode) ? pass->wanted[step->operand] : NULL;
    for (int slot = 0; slot < pass->body->variable_count; slot++) {
        bool is_read = (wanted && has_bit(wanted, slot)) || (may_go_on && pass->next_read[slot] != NO_READ);
        pass->next_read[slot] = is_read ? READ_PAST_JUMP : NO_READ;
    }
    rv_proceed(pass->cx);
}

static void pass_step(analysis *pass, int index) {
    rv_stack_step *step = &pass->steps[index];
    rv_vector *others = &pass->others;
    if (rv_is_control(step->opcode)) pass_jump(pass, step);
    if (step->opcode == RV_DO_SKIP_IF_TRUE && step->detail)
        rv_append(pass->cx, others, &(other_branch){index, step->operand}, sizeof(other_branch));
    if (step->opcode == RV_DO_SKIP_IF_FALSE && others->count &&
        step->operand == ((other_branch *)others->items)[others->count - 1].start)
        others->count--;
    if (step->opcode == RV_DO_LAMBDA) {
        const rv_body *lambda = &pass->bodies[step->operand];
        for (int slot = 0; slot < lambda->variable_count; slot++) {
            const rv_variable *inside = &pass->variables[lambda->first_variable + slot];
            if (inside->is_free) add_read(pass, inside->outer, index);
        }
    }
    if (step->opcode != RV_DO_STORE && !rv_reads_variable(step->opcode)) return;
    int *next = &pass->next_read[step->operand];
    mark(pass, step, *next, NULL);
    const rv_array *part = fixed_part(pass, index);
    if (part) {
        rv_stack_step *read = step + (step[1].opcode == RV_DO_FIELD ? 1 : 2);
        read->takes_part = true;
        read->receiver = step->operand;
        mark(pass, read, *next, part);
    }
    if (step->opcode == RV_DO_STORE) {
        *next = NO_READ;
    } else {
        add_read(pass, step->operand, index);
    }
}

static void *zeroed(rv_ctx *cx, int count, size_t item_bytes) {
    void *memory = rv_scratch(cx, count, (int64_t)item_bytes);
    return memory ? memset(memory, 0, (size_t)count * item_bytes) : NULL;
}

void rv_mark_last_uses(rv_ctx *cx, const rv_body *body, rv_stack_step *steps, const rv_body *bodies,
                       const rv_variable *variables, rv_array *const *constants) {
    rv_frame frame = rv_enter(cx, NULL);
    analysis pass = {cx, body, steps, bodies, variables, constants, .has_grown = true};
    pass.next_read = rv_scratch(cx, body->variable_count, sizeof *pass.next_read);
    pass.wanted = zeroed(cx, body->step_count + 1, sizeof *pass.wanted);
    for (const rv_stack_step *step = steps; step < steps + body->step_count && !rv_failed(cx); step++)
        if (rv_jumps(step->opcode) && !pass.wanted[step->operand])
            pass.wanted[step->operand] = zeroed(cx, body->variable_count / 8 + 1, 1);
    while (pass.has_grown && rv_append(cx, &pass.reads, &(later_read){INT32_MAX, NO_READ}, sizeof(later_read))) {
        pass.has_grown = false;
        for (int slot = 0; slot < body->variable_count; slot++) pass.next_read[slot] = NO_READ;
        for (int index = body->step_count; index-- > 0 && !rv_failed(cx);) {
            pass_step(&pass, index);
            if (pass.wanted[index]) pass_landing(&pass, pass.wanted[index]);
        }
        pass.reads.count = 0;
    }
    rv_leave(cx, frame, NULL);
}
