/* Who holds which value. The context keeps one stack of references; a frame or scope is a run at its top. */
#include "array/scope.h"

#include "array/describe.h"
#include "array/packed.h"

#include <string.h>

bool rv_reveal(const rv_array *value) {
    rv_ctx *cx = value->user;
    if (!cx || !cx->fusion || cx->computing) return true;
    cx->fusion->reveal(cx, (rv_array *)value);
    return !value->pending;
}

rv_array *rv_share(rv_array *value) {
    return value && value->pending && !rv_reveal(value) ? NULL : rv_reference(value);
}

/* Drops a reference, and returns whether it was the last. */
static inline bool let_go(rv_array *value) {
    return value && (atomic_load_explicit(&value->references, memory_order_acquire) == 1 ||
                     atomic_fetch_sub_explicit(&value->references, 1, memory_order_acq_rel) == 1);
}

/* Puts a value that has lost its last reference in front of the `dead`, which are linked through `user`. */
static rv_array *bury(rv_array *value, rv_array *dead) {
    if (value->release) value->release(value->user);
    value->user = dead;
    return value;
}

/* A loop, not a recursion, since a chain of closures can be of any length. */
__attribute__((noinline)) static void free_with_cells(rv_pool *pool, rv_array *value) {
    for (rv_array *dead = bury(value, NULL); dead;) {
        value = dead;
        dead = value->user;
        if (rv_is_packed(value)) {
            const rv_packing *packing = rv_packing_of(value);
            if (let_go(packing->offsets)) dead = bury(packing->offsets, dead);
            if (let_go(packing->values)) dead = bury(packing->values, dead);
        }
        if (value->is_slice && let_go(rv_owner_of_cells(value))) dead = bury(rv_owner_of_cells(value), dead);
        for (int64_t i = 0; i < value->cell_count && !value->is_slice; i++)
            if (let_go(value->cells[i])) dead = bury(value->cells[i], dead);
        rv_pool_give(pool, value);
    }
}

void rv_recycle(rv_ctx *cx, rv_array *value) {
    if (!let_go(value)) return;
    if (value->cell_count || value->release || value->packed) {
        free_with_cells(cx ? &cx->pool : NULL, value);
    } else {
        rv_pool_give(cx ? &cx->pool : NULL, value);
    }
}

void rv_release(rv_array *value) { rv_recycle(NULL, value); }

static bool grow(rv_ctx *cx) {
    size_t capacity = cx->owned_capacity ? 2 * cx->owned_capacity : 64;
    if (capacity >> 29) return rv_fail(cx, RV_ERROR_LIMIT, "the scopes hold more than 2^28 values");
    rv_owned *owned = rv_allocate(cx, capacity * sizeof(rv_owned));
    if (!owned) return false;
    if (cx->owned) {
        memcpy(owned, cx->owned, cx->owned_count * sizeof(rv_owned));
        rv_pool_give(NULL, cx->owned);
    }
    cx->owned = owned;
    cx->owned_capacity = capacity;
    return true;
}

__attribute__((noinline)) static rv_array *adopt_slowly(rv_ctx *cx, rv_array *value) {
    if (!rv_failed(cx) && grow(cx)) return rv_adopt(cx, value);
    rv_recycle(cx, value);
    return NULL;
}

rv_array *rv_adopt(rv_ctx *cx, rv_array *value) {
    if (!value) return NULL;
    if (rv_failed(cx) || cx->owned_count == cx->owned_capacity) return adopt_slowly(cx, value);
    cx->owned[cx->owned_count++] = (rv_owned){value, cx->scope};
    return value;
}

rv_array *rv_own(rv_ctx *cx, rv_array *value) { return rv_adopt(cx, rv_reference(value)); }

static void pop(rv_ctx *cx) { rv_recycle(cx, cx->owned[--cx->owned_count].value); }

rv_array *rv_leave_holding(rv_ctx *cx, rv_frame frame, rv_array *result) {
    /* The result is most often the newest value, whose reference can be handed on as it is. */
    if (cx->owned_count > frame.mark && cx->owned[cx->owned_count - 1].value == result) {
        cx->owned_count--;
    } else {
        rv_reference(result);
    }
    while (cx->owned_count > frame.mark) pop(cx);
    rv_step_out(cx, frame);
    return result;
}

static inline bool has_loose_ends(const rv_ctx *cx, rv_frame frame, const rv_array *result) {
    return (result && (result->pending | result->packed)) ||
           (cx->unchecked_count && frame.callers_mode != RV_INNER_FRAME);
}

/* The temporaries go first, so that the planner can tell which nodes anyone still holds. */
static rv_array *concluded(rv_ctx *cx, rv_frame frame, rv_array *result) {
    rv_frame inside = {frame.mark, .callers_mode = RV_INNER_FRAME, .real_only = cx->real_only,
                       .function = cx->function};
    result = rv_adopt(cx, rv_leave_holding(cx, inside, result));
    cx->evaluator->conclude(cx, result, frame.recording, frame.callers_mode != RV_INNER_FRAME);
    if (cx->fusion && frame.recording && frame.callers_mode != RV_INNER_FRAME) cx->fusion->secure(cx, result);
    return result;
}

__attribute__((noinline)) static rv_array *leave_slowly(rv_ctx *cx, rv_frame frame, rv_array *result) {
    if (!cx) return NULL;
    if (has_loose_ends(cx, frame, result) || cx->observer) result = concluded(cx, frame, result);
    if (cx->observer && result && !result->pending && cx->function && !frame.function)
        cx->observer->see_result(cx, result);
    return rv_adopt(cx, rv_leave_holding(cx, frame, result));
}

rv_array *rv_leave(rv_ctx *cx, rv_frame frame, rv_array *result) {
    /* Most frames own just their result. */
    if (rv_failed(cx) || cx->owned_count != frame.mark + (size_t)(result != NULL) ||
        (result && cx->owned[frame.mark].value != result) || has_loose_ends(cx, frame, result) || cx->observer)
        return leave_slowly(cx, frame, result);
    rv_step_out(cx, frame);
    return result;
}

void rv_begin(rv_ctx *cx) {
    rv_catch_up(cx);
    if (cx) cx->scope++;
}

rv_status rv_end(rv_ctx *cx) {
    if (!cx) return RV_ERROR_MEMORY;
    rv_catch_up(cx);
    if (cx->scope == 0) {
        rv_fail(cx, RV_ERROR_VALUE, "rv_end has no rv_begin to match");
        return cx->status;
    }
    while (cx->owned_count && cx->owned[cx->owned_count - 1].scope == cx->scope) pop(cx);
    rv_pool_tick(&cx->pool);
    rv_status status = cx->status;
    if (cx->error_scope >= cx->scope) cx->status = RV_OK;
    cx->scope--;
    return status;
}

void rv_discard(rv_ctx *cx, rv_array *value) {
    for (size_t i = cx && value ? cx->owned_count : 0; i-- && cx->owned[i].scope == cx->scope;) {
        if (cx->owned[i].value != value) continue;
        memmove(&cx->owned[i], &cx->owned[i + 1], (--cx->owned_count - i) * sizeof(rv_owned));
        rv_recycle(cx, value);
        return;
    }
}

void rv_drop_owned(rv_ctx *cx) {
    while (cx->owned_count) pop(cx);
    rv_recycle(cx, cx->prelude);
}

bool rv_check_real(rv_ctx *cx, const rv_array *value) {
    if (!value->holds_complex) return true;
    value = rv_leaves_of(value);
    if (rv_is_numeric(value))
        return rv_fail(cx, RV_ERROR_TYPE, "takes real numbers, but got %s; use real, imag or abs",
                       rv_describe(value).text);
    for (int64_t i = 0; i < value->size; i++)
        if (value->cells[i] && !rv_check_real(cx, value->cells[i])) return false;
    return true;
}

bool rv_unpack(rv_ctx *cx, rv_array *value) {
    if (value->pending && !cx->evaluator->compute(cx, value)) return false;
    for (int64_t i = 0; value->packed && value->kind == RV_RECORD && i < value->size; i++)
        if (value->cells[i] && !rv_unpack(cx, value->cells[i])) return false;
    if (!rv_is_packed(value)) return true;
    rv_frame frame = rv_enter(cx, NULL);
    rv_packing_of(value)->give_cells(cx, value);
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}

bool rv_all_present(rv_ctx *cx, rv_array *const *arguments, int64_t count) {
    if (count < 0) return rv_fail(cx, RV_ERROR_VALUE, "a count of %lld is negative", (long long)count);
    if (count > 0 && !rv_present(cx, arguments)) return false;
    for (int64_t i = 0; i < count; i++)
        if (!rv_present(cx, arguments[i])) return false;
    return !rv_failed(cx);
}

bool rv_all_given(rv_ctx *cx, rv_array *const *arguments, int64_t count) {
    if (!rv_all_present(cx, arguments, count)) return false;
    for (int64_t i = 0; i < count; i++)
        if (!rv_given(cx, arguments[i])) return false;
    return true;
}
