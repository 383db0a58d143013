/* The steps that decide which step is next. */
#include "array/describe.h"
#include "graph/node.h"
#include "lang/machine.h"
#include "run/faults.h"

#include <string.h>

/* A counted reference. */
static rv_array *new_cursor(rv_ctx *cx, rv_cursor start) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *cursor = rv_new_value(cx, RV_NULL, 0, 0, sizeof start);
    if (cursor) memcpy(cursor->data, &start, sizeof start);
    return rv_leave_holding(cx, frame, cursor);
}

static rv_array *begin(rv_ctx *cx, rv_array **items) {
    if (!rv_settle(cx, items, 1)) return NULL;
    if (!rv_is_atom(*items)) return new_cursor(cx, (rv_cursor){0, 1, (uint64_t)(*items)->shape[0]});
    rv_fail(cx, RV_ERROR_TYPE, "a loop needs a list of items, not %s; write %s", rv_describe(*items).text,
            (*items)->kind == RV_RECORD   ? "keys(r) for a record's names"
            : (*items)->kind == RV_STRING ? "split(s, '') for a string's characters"
                                          : "arange(n) to count");
    return NULL;
}

rv_array *rv_begin_range(rv_ctx *cx, const int64_t *terms, int count) {
    int64_t step = count == RV_RANGE_TERMS ? terms[2] : 1;
    if (!count || !step) return NULL;
    int64_t start = count == 1 ? 0 : terms[0], stop = terms[count > 1];
    int64_t low = step > 0 ? start : stop, high = step > 0 ? stop : start;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    return new_cursor(cx, (rv_cursor){start, step, low < high ? ((uint64_t)high - (uint64_t)low - 1) / stride + 1 : 0});
}

/* NULL unless `call` is one of the table's arange on integers. */
static rv_array *cursor_for_call(const rv_run *run, const rv_stack_step *call, rv_array **args) {
    if (call->named || call->inputs > RV_RANGE_TERMS || !rv_settle(run->cx, args, call->inputs)) return NULL;
    int64_t terms[RV_RANGE_TERMS];
    for (int i = 0; i < call->inputs; i++) {
        if (!rv_is_atom(args[i]) || !rv_is_integer(args[i]->dtype)) return NULL;
        rv_number term = rv_load_number(args[i]->data, args[i]->dtype);
        if (term.type != RV_I64) return NULL;
        terms[i] = term.i;
    }
    return rv_is_hidden(run, call->operand) ? NULL : rv_begin_range(run->cx, terms, call->inputs);
}

static rv_array *next_item(rv_ctx *cx, rv_array *items, rv_cursor *cursor) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *item = items ? rv_item(cx, items, cursor->next) : rv_int(cx, cursor->next);
    if (item && !items) item->weak = false; /* as arange's are */
    rv_advance(cursor);
    return rv_leave_holding(cx, frame, item);
}

/* Nothing is left to compute from one round to the next, so a long loop holds no more than a short one. */
bool rv_end_round(rv_run *run) {
    run->guard_end = NULL;
    for (int i = 0; i < run->body->variable_count; i++)
        if (run->slots[i] && run->slots[i]->pending && rv_is_computable(run->slots[i]))
            rv_known(run->cx, run->slots[i]);
    return rv_settle_faults(run->cx) && rv_proceed(run->cx);
}

const rv_stack_step *rv_control(rv_run *run, const rv_stack_step *step, rv_array ***top) {
    rv_ctx *cx = run->cx;
    const rv_stack_step *steps = rv_steps(run->program, run->body);
    rv_array **above = *top;
    bool jumps = true;
    switch (step->opcode) {
    case RV_DO_BEGIN: *(*top)++ = begin(cx, above - 1); return step + 1;
    case RV_DO_NEXT:
        jumps = rv_cursor_of(above[-1])->left == 0;
        if (!jumps) *(*top)++ = next_item(cx, above[-2], rv_cursor_of(above[-1]));
        break;
    case RV_DO_RANGE: {
        rv_array **args = above - step[1].inputs, *cursor = cursor_for_call(run, step + 1, args);
        if (!cursor) return step + 1;
        while (above > args) rv_hold(cx, --above, NULL);
        args[1] = cursor;
        *top = args + 2;
        break;
    }
    case RV_DO_UNLESS:
        jumps = !rv_is_true(cx, *--*top);
        rv_hold(cx, *top, NULL);
        break;
    case RV_DO_DEFAULT: jumps = !rv_is_absent(run->slots[step->detail]); break;
    case RV_DO_REPEAT: rv_end_round(run); break;
    case RV_DO_RETURN:
        rv_hold(cx, &run->slots[run->body->variable_count], above[-1]);
        return steps + run->body->step_count;
    default: break;
    }
    return jumps ? &steps[step->operand] : step + 1;
}
