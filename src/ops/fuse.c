/* Callbacks that record. Users' code holds nodes only here, and cannot tell: whatever would show the difference asks
 * the fusion first. That is reading memory or an error, taking a lasting reference, and writing borrowed memory. */
#include "array/function.h"
#include "array/packed.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/faults.h"
#include "run/borrowed.h"
#include "run/compute.h"
#include "run/faults.h"

#include <ravel/fuse.h>
#include <string.h>

typedef struct fusion {
    rv_fusion head;
    rv_array *const *args;
    int count;
    int64_t secured; /* no node up to this number reads memory that the user may write */
    int64_t copied;  /* bytes of that, since a result was last computed instead */
} fusion;

/* A value that was made before an error can still be read after it. */
static void reveal(rv_ctx *cx, rv_array *value) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_status later = cx->status;
    if (!value) {
        rv_settle_faults(cx);
    } else if (later != RV_ERROR_INTERRUPTED) {
        cx->status = RV_OK;
        if (rv_compute(cx, value)) cx->status = later;
    }
    rv_leave(cx, frame, NULL);
}

/* Borrowed memory */

static bool holds_view_of(const rv_array *value, const rv_array *owner) {
    if (!value || !value->borrowed) return false;
    value = rv_leaves_of(value);
    if (rv_is_dense(value)) return rv_owner_of_elements(value) == owner;
    for (int64_t i = 0; value->nesting && i < value->size; i++)
        if (holds_view_of(value->cells[i], owner)) return true;
    return false;
}

static bool may_be_written(const rv_ctx *cx, const rv_array *x) {
    for (const rv_fusion *each = cx->fusion; x->borrowed && each; each = each->outer)
        for (int i = 0; i < ((const fusion *)each)->count; i++)
            if (holds_view_of(((const fusion *)each)->args[i], rv_owner_of_elements(x))) return false;
    return x->borrowed;
}

/* The operands that the latest nodes read from such memory. */
typedef struct exposure {
    int64_t count, bytes;
    rv_array ***cells; /* NULL while they are only counted */
} exposure;

static void find_exposed(const rv_ctx *cx, rv_array *value, exposure *found) {
    value = rv_leaves_of(value);
    bool is_node = rv_is_node(value);
    if (!value->pending) return;
    if (is_node && (rv_node_of(value)->number <= ((fusion *)cx->fusion)->secured || !rv_first_visit(cx, value))) return;
    for (int64_t i = 0; i < (is_node ? value->cell_count : value->nesting ? value->size : 0); i++) {
        rv_array *operand = value->cells[i];
        find_exposed(cx, operand, found);
        if (!is_node || !rv_is_dense(operand) || !may_be_written(cx, operand)) continue;
        if (found->cells) found->cells[found->count] = &value->cells[i];
        found->count++;
        found->bytes += operand->size * rv_width(operand->dtype);
    }
}

static exposure exposed(rv_ctx *cx, rv_array *result, rv_array ***cells) {
    exposure found = {.cells = cells};
    rv_begin_walk(cx);
    if (result) find_exposed(cx, result, &found);
    for (int i = 0; i < cx->unchecked_count; i++) find_exposed(cx, cx->unchecked[i], &found);
    return found;
}

static void copy_exposed(rv_ctx *cx, rv_array *result, int64_t count) {
    rv_array ***cells = rv_scratch(cx, count, sizeof *cells);
    if (cells) exposed(cx, result, cells);
    for (int64_t i = 0; cells && i < count; i++) {
        rv_array *original = *cells[i], *copy = rv_unborrowed(cx, original);
        if (!copy) return;
        *cells[i] = rv_reference(copy);
        rv_recycle(cx, original);
    }
}

/* Before the user's code goes on, such memory is copied, or else the work is done, whichever stores less. */
static void secure(rv_ctx *cx, rv_array *result) {
    enum { ALWAYS_COPIED_BYTES = 4096, MOST_COPIED_BYTES = 16 << 20 }; /* a chain holds on to all its copies */
    fusion *own = (fusion *)cx->fusion;
    exposure found = exposed(cx, result, NULL);
    int64_t result_bytes = result && rv_is_node(result) ? result->size * rv_width(result->dtype) : 0;
    bool copies = found.bytes <= rv_greater(result_bytes, ALWAYS_COPIED_BYTES);
    if (own->copied + found.bytes > MOST_COPIED_BYTES && found.bytes > result_bytes / 64) copies = false;
    own->copied = copies ? own->copied + found.bytes : 0;
    if (found.count && copies) copy_exposed(cx, result, found.count);
    if (!copies) rv_compute(cx, result);
    if (!copies || rv_failed(cx)) rv_settle_faults(cx);
    own->secured = cx->nodes_made;
}

/* A digest of a few elements of each borrowed array. It catches the usual slip, a new frame read over the old. */
static uint64_t sample(const rv_array *value) {
    enum { SAMPLES = 16, MOST_ITEMS = 64 };
    uint64_t digest = 0;
    value = rv_leaves_of(value);
    if (!value->borrowed) return 0;
    for (int64_t i = 0; value->nesting && i < rv_lesser(value->size, MOST_ITEMS); i++)
        digest = digest * 31 + sample(value->cells[i]);
    for (int64_t i = 0; rv_is_dense(value) && i < rv_lesser(value->size, SAMPLES); i++) {
        int64_t flat = value->size <= SAMPLES ? i : (value->size - 1) * i / (SAMPLES - 1);
        const char *element = value->data;
        for (int axis = value->rank; axis-- > 0; flat /= value->shape[axis])
            element += flat % value->shape[axis] * value->strides[axis];
        uint64_t bits = 0;
        memcpy(&bits, element, (size_t)rv_width(value->dtype));
        digest = (digest ^ bits ^ digest >> 32) * 0x9e3779b97f4a7c15;
    }
    return digest;
}

static uint64_t sample_all(rv_array *const *args, int count) {
    uint64_t digest = 0;
    for (int i = 0; i < count; i++) digest = digest * 31 + sample(args[i]);
    return digest;
}

/* The function value */

typedef struct fused_callback {
    rv_fn_head head;
    rv_value_callback *call;
} fused_callback;

static rv_array *call_recording(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    if (!rv_commit_all(cx, args, count) || !rv_finish_borrowing(cx, args, count)) return NULL;
    /* Not on the stack, which a host's coroutines may move while the callback runs. */
    fusion *own = rv_scratch(cx, 1, sizeof *own);
    if (!own) return NULL;
    *own = (fusion){{cx->fusion, reveal, secure, false}, args, count, cx->nodes_made, 0};
    uint64_t digest = sample_all(args, count);
    cx->fusion = &own->head;
    cx->recording = true;
    cx->guarded = false;
    rv_call_out(cx);
    rv_array *result = ((fused_callback *)self->data)->call(cx, args, count, self->user);
    rv_call_returned(cx);
    cx->fusion = own->head.outer;
    if (own->head.has_written || sample_all(args, count) == digest) return result;
    return rv_fail(cx, RV_ERROR_VALUE, "fuse: an argument's memory was written during the call; pass a copy of it");
}

rv_fn *rv_fused_callback(rv_ctx *cx, rv_value_callback *call, void *user, void (*release)(void *user)) {
    static const rv_fn_class class_of = {.call = call_recording};
    rv_fn *f = call ? rv_new_function(cx, &class_of, 0, sizeof(fused_callback))
                    : rv_fail(cx, RV_ERROR_VALUE, "the callback is NULL");
    if (!f) {
        if (release) release(user);
        return NULL;
    }
    f->release = release;
    f->user = user;
    ((fused_callback *)f->data)->call = call;
    return f;
}

rv_array *rv_fuse(rv_ctx *cx, rv_value_callback *call, rv_array *const *args, int count, void *user) {
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave(cx, frame, rv_apply_recorded(cx, rv_fused_callback(cx, call, user, NULL), args, count));
}
