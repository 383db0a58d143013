#include "lang/prelude.h"

#include "coerce/list.h"
#include "graph/view.h"
#include "lang/machine.h"
#include "lang/token.h"

#include <stdio.h>

rv_fn *rv_prelude_lambda(rv_ctx *cx, const rv_row *row) {
    int64_t index = row - rv_prelude_rows.rows;
    if (cx->prelude && cx->prelude->cells[index]) return cx->prelude->cells[index];
    rv_frame frame = rv_enter(cx, NULL);
    if (!cx->prelude) cx->prelude = rv_share(rv_new_list(cx, rv_prelude_rows.count));
    rv_fn *program = rv_parse(cx, row->source, NULL);
    if (program) rv_program_of(program)->is_prelude = true;
    bool is_kept = rv_put(cx, cx->prelude, index, rv_prepare(cx, program, NULL, NULL));
    rv_leave(cx, frame, NULL);
    return is_kept ? cx->prelude->cells[index] : NULL;
}

/* It is never taken for the built-in that it calls, which would lose its name. */
rv_fn_traits rv_prelude_traits(rv_ctx *cx, const rv_row *row, int count) {
    rv_fn_traits traits = rv_traits(cx, rv_prelude_lambda(cx, row), count);
    return (rv_fn_traits){traits.style == RV_OPAQUE ? RV_OPAQUE : RV_ELEMENTWISE, RV_OP_COUNT, traits.broadcasts};
}

/* What a map or a fold calls fails under its own name. That is right only for the user's functions, which have a place.
 */
static void claim_error(rv_ctx *cx) {
    size_t bytes = strlen(cx->function);
    bool is_named = strncmp(cx->message, cx->function, bytes) == 0 && cx->message[bytes] == ':';
    if (is_named || rv_has_place(cx) || cx->status == RV_ERROR_CALLBACK) return;
    char message[RV_MESSAGE_BYTES];
    memcpy(message, cx->message, sizeof message);
    cx->message[0] = '\0';
    rv_elaborate(cx, "%s: %s", cx->function, message);
}

rv_array *rv_call_prelude(rv_match *call) {
    rv_ctx *cx = call->cx;
    int count = call->parameter_count;
    while (count > 0 && !call->args[count - 1]) count--;
    for (int i = 0; i < count; i++) {
        if (!call->args[i]) call->args[i] = rv_null(cx);
        if (!call->args[i] || (!call->row->takes_complex && !rv_check_real(cx, call->args[i]))) return NULL;
    }
    rv_fn *lambda = rv_prelude_lambda(cx, call->row);
    bool is_weak = call->row->keeps_weakness && rv_is_all_weak(call->args[0]);
    rv_arguments in_order = {.values = call->args, .count = count};
    rv_array *result = lambda ? rv_call_lambda(cx, lambda, &in_order, 0) : NULL;
    if (!result) claim_error(cx);
    return is_weak ? rv_with_weakness(cx, result, true) : result;
}
