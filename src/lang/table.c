/* Calling the rows of the function table, and rows as function values. */
#include "lang/table.h"

#include "array/scope.h"
#include "graph/faults.h"
#include "lang/machine.h"
#include "lang/names.h"
#include "lang/prelude.h"
#include "lang/spelling.h"
#include "ops/map/elementwise.h"
#include "run/explain.h"

rv_fn *rv_function_named(rv_ctx *cx, const char *name) {
    if (!rv_given(cx, name)) return NULL;
    const rv_row *row = rv_find_row(name);
    if (row) return rv_row_function(cx, row);
    rv_guess guess = {.wanted = name};
    for (int i = 0; rv_function_at(i); i++) rv_consider(&guess, rv_function_at(i)->name);
    rv_fail(cx, RV_ERROR_SYNTAX, "unknown function \"%.60s\"", name);
    return rv_respell_function(cx, name) ? NULL : rv_suggest(cx, &guess);
}

static rv_array *call_matched(rv_match *call) {
    const rv_row *row = call->row;
    if (row->source) return rv_call_prelude(call);
    if (row->adapter) return row->adapter(call);
    if (row->is_builtin) return rv_call_builtin(call->cx, row->op, call->args);
    rv_array *x = call->args[0];
    if (row->of_one) return row->of_one(call->cx, x);
    if (row->of_two) return row->of_two(call->cx, x, call->args[1]);
    return row->along_axis(call->cx, x, rv_arg_axis(call, 1));
}

static bool is_plain_builtin(const rv_row *row, int count) { return row->is_builtin && count == rv_op_arity(row->op); }

static bool needs_no_matching(const rv_row *row, const rv_arguments *arguments) {
    if (arguments->named || !is_plain_builtin(row, arguments->count)) return false;
    return row->method != RV_RECEIVER_ALONE || (!arguments->is_method && !rv_is_absent(arguments->values[1]));
}

rv_array *rv_call_row(rv_ctx *cx, const rv_row *row, const rv_arguments *arguments) {
    if (needs_no_matching(row, arguments)) return rv_call_builtin(cx, row->op, arguments->values);
    bool is_guarded = cx->guarded && (row->is_builtin || row->source || row->is_elementwise);
    if (cx->guarded && !is_guarded && !rv_commit_all(cx, arguments->values, arguments->count)) return NULL;
    rv_frame frame = rv_enter_recording_with_complex(cx, row->info.name);
    cx->guarded = is_guarded;
    if (cx->observer && strcmp(row->info.group, "Describing") != 0)
        rv_explain_arguments(cx, arguments->values, arguments->count);
    if (row->of_one && arguments->count == 1 && !arguments->named)
        return rv_leave(cx, frame, row->of_one(cx, arguments->values[0]));
    bool is_view = arguments->is_method && row->method == RV_RECEIVER_VIEWED;
    rv_match call; /* zeroing all of it would take as long as the rest of a small call */
    call.cx = cx, call.row = is_view ? rv_find_row("view") : row;
    return rv_leave(cx, frame, rv_match_arguments(&call, arguments) ? call_matched(&call) : NULL);
}

typedef struct row_function {
    rv_fn_head head;
    const rv_row *row;
} row_function;

static rv_array *call_function(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return rv_call_row(cx, rv_row_of(self), &(rv_arguments){.values = args, .count = count});
}

static rv_fn_traits function_traits(rv_ctx *cx, rv_fn *self, int count) {
    const rv_row *row = rv_row_of(self);
    if (row->source) return rv_prelude_traits(cx, row, count);
    return (rv_fn_traits){is_plain_builtin(row, count) ? RV_BUILTIN : RV_OPAQUE, .op = row->op};
}

static const rv_fn_class row_class = {call_function, .traits = function_traits, .conduct = rv_conduct_of};

rv_fn *rv_row_function(rv_ctx *cx, const rv_row *row) {
    rv_fn *f = rv_new_function(cx, &row_class, 0, sizeof(row_function));
    if (f) ((row_function *)f->data)->row = row;
    return f;
}

const rv_row *rv_row_of(const rv_array *value) {
    return value->kind == RV_FUNCTION && rv_class_of(value) == &row_class ? ((row_function *)value->data)->row : NULL;
}
