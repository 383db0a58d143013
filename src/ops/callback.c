/* C callbacks as function values. */
#include "ops/callback.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "run/borrowed.h"
#include "run/faults.h"
#include "run/reader.h"

enum { MAX_ARITY = 8 };

typedef struct callback {
    rv_fn_head head;
    rv_value_callback *per_value;
    rv_block_fn per_block;
} callback;

static rv_fn *new_callback(rv_ctx *cx, const rv_fn_class *class_of, rv_value_callback *per_value,
                           rv_block_fn per_block) {
    rv_fn *f = rv_new_function(cx, class_of, 0, sizeof(callback));
    if (!f) {
        if (per_block.release) per_block.release(per_block.user);
        return NULL;
    }
    f->release = per_block.release;
    f->user = per_block.user;
    ((callback *)f->data)->per_value = per_value;
    ((callback *)f->data)->per_block = per_block;
    return f;
}

static rv_array *call_per_value(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    if (!rv_all_given(cx, args, count) || !rv_finish_borrowing(cx, NULL, 0) || !rv_settle_faults(cx)) return NULL;
    cx->recording = cx->guarded = false;
    rv_call_out(cx);
    rv_array *result = ((callback *)self->data)->per_value(cx, args, count, self->user);
    rv_call_returned(cx);
    return result;
}

rv_fn *rv_callback(rv_ctx *cx, rv_value_callback *call, void *user, void (*release)(void *user)) {
    static const rv_fn_class class_of = {.call = call_per_value};
    if (!call) rv_fail(cx, RV_ERROR_VALUE, "the callback is NULL");
    return new_callback(cx, &class_of, call, (rv_block_fn){.user = user, .release = release});
}

static rv_array *call_per_block(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    const rv_block_fn *f = &((callback *)self->data)->per_block;
    if (count != f->arity)
        return rv_fail(cx, RV_ERROR_TYPE, "the callback takes %d arguments, but got %d", f->arity, count);
    rv_dims shape = {0};
    rv_array *operands[MAX_ARITY];
    rv_reader *readers[MAX_ARITY];
    for (int i = 0; i < count; i++) {
        operands[i] = rv_computed(cx, rv_fitted(cx, args[i], f->input));
        if (!operands[i] || !rv_broadcast_shape(cx, &shape, operands[i])) return NULL;
    }
    for (int i = 0; i < count; i++) /* By way of u8, a bool reaches the callback as 0 or 1. */
        readers[i] = rv_reader_open(cx, rv_stretched(cx, operands[i], shape.rank, shape.sizes),
                                    f->input == RV_BOOL ? RV_U8 : f->input, 1);
    rv_finish_borrowing(cx, NULL, 0);
    rv_settle_faults(cx);
    rv_array *result = rv_new(cx, f->output, shape.rank, shape.sizes);
    for (int64_t start = 0; rv_proceed(cx) && start < result->size; start += RV_BLOCK) {
        int64_t length = rv_lesser(RV_BLOCK, result->size - start);
        const void *in[MAX_ARITY];
        for (int i = 0; i < count; i++) in[i] = rv_read(readers[i], 0, start, length);
        const char *failure = f->call(result->data + start * rv_width(f->output), in, (size_t)length, f->user);
        rv_call_returned(cx);
        if (failure) rv_raise(cx, RV_ERROR_CALLBACK, failure);
    }
    return result;
}

static rv_fn_traits block_traits(rv_ctx *cx, rv_fn *self, int count) {
    (void)cx;
    return (rv_fn_traits){count == ((callback *)self->data)->per_block.arity ? RV_ELEMENTWISE : RV_OPAQUE,
                          .op = RV_OP_COUNT};
}

rv_fn *rv_block_callback(rv_ctx *cx, const rv_block_fn *f) {
    static const rv_fn_class class_of = {call_per_block, .traits = block_traits};
    if (!f) return rv_fail(cx, RV_ERROR_VALUE, "the callback is NULL");
    if (!f->call || f->arity < 1 || f->arity > MAX_ARITY || !rv_dtype_size(f->input) || !rv_dtype_size(f->output))
        rv_fail(cx, RV_ERROR_VALUE, "a block callback needs a function, 1 to %d arguments and numeric dtypes",
                MAX_ARITY);
    return new_callback(cx, &class_of, NULL, *f);
}

const rv_block_fn *rv_block_fn_of(const rv_fn *f) {
    return rv_class_of(f)->call == call_per_block ? &((const callback *)f->data)->per_block : NULL;
}

static rv_array *call_lazy(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return rv_apply(cx, self->cells[0], args, count);
}

rv_array *rv_lazy(rv_ctx *cx, rv_fn *load) {
    static const rv_fn_class class_of = {.call = call_lazy};
    rv_fn *f = rv_check_function(cx, load) ? rv_new_function(cx, &class_of, 1, sizeof(rv_fn_head)) : NULL;
    if (!rv_put(cx, f, 0, load)) return NULL;
    f->lazy = true;
    return f;
}
