/* The table's functions that check and show what a program is doing. */
#include "coerce/convert.h"
#include "lang/machine.h"
#include "run/faults.h"

rv_array *rv_text(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "text");
    return rv_leave(cx, frame, !rv_given(cx, x) || x->kind == RV_STRING ? x : rv_to_json(cx, x));
}

rv_array *rv_assert(rv_ctx *cx, rv_array *condition, const char *message) {
    rv_frame frame = rv_enter(cx, "assert");
    if (rv_given(cx, condition) && !rv_is_true(cx, condition))
        rv_fail(cx, RV_ERROR_VALUE, "%s", message ? message : "the condition is false");
    return rv_leave(cx, frame, rv_null(cx));
}

void rv_on_show(rv_ctx *cx, rv_show_hook *show, void *user) {
    if (!cx) return;
    cx->show = show;
    cx->show_user = user;
}

rv_array *rv_show(rv_ctx *cx, rv_array *x, const char *label) {
    rv_frame frame = rv_enter_with_complex(cx, "show");
    if (rv_given(cx, x) && cx->show && rv_settle_faults(cx)) {
        rv_call_out(cx);
        cx->show(cx, x, label, cx->show_user);
        rv_call_returned(cx);
    }
    return rv_leave(cx, frame, rv_unborrowed(cx, x));
}

static const char *optional_text(rv_match *call, int index) {
    return call->args[index] ? rv_to_string(call->cx, rv_text(call->cx, call->args[index])) : NULL;
}

static rv_array *check(rv_match *call) { return rv_assert(call->cx, call->args[0], optional_text(call, 1)); }

static rv_array *show(rv_match *call) { return rv_show(call->cx, call->args[0], optional_text(call, 1)); }

rv_array *rv_has(rv_ctx *cx, rv_array *record, rv_array *name) {
    rv_frame frame = rv_enter_with_complex(cx, "has");
    bool is_given = rv_check_record(cx, record) && rv_to_string(cx, name);
    return rv_leave(cx, frame,
                    is_given ? rv_bool(cx, rv_find_field(record, name->data, (size_t)name->size) >= 0) : NULL);
}

#define GROUP "Checking and showing"

static const rv_row rows[] = {
    {{"assert", GROUP, "condition, message=null",
      "Fails with the message unless the condition, which is one value, is true. It may stand as a statement.",
      "assert(size([1, 2]) == 2, 'need two'); 'passed'", "\"passed\""},
     .adapter = check},
    {{"show", GROUP, "x, label=null",
      "x, after handing it to the host. The command and Python print it to standard error. It may stand as a "
      "statement.",
      "show(1 + 2, 'sum') * 2", "6"},
     .adapter = show,
     .has_effect = true},
    {{"text", GROUP, "x", "A value as JSON text. A string stays as it is.", "'n=' + text([1, 2])", "\"n=[1, 2]\""},
     .of_one = rv_text},
    {{"has", "Describing", "record, name", "Whether a record has a field of that name.", "has({a: 1}, 'b')", "false"},
     .of_two = rv_has},
};

const rv_row_group rv_program_rows = {rows, RV_COUNT(rows)};
