#include "coerce/parts.h"

#include "coerce/copy.h"
#include "graph/view.h"
#include "run/compute.h"
#include "run/engine.h"

#include <string.h>

static rv_array *part_of(rv_ctx *cx, rv_array *pairs, int part) {
    int last = pairs->rank - 1;
    bool weak = pairs->weak;
    if (rv_is_node_of(pairs, RV_CAST_NODE) && rv_node_of(pairs)->shortcut) pairs = pairs->cells[0];
    /* What has just been joined is taken from before that, so a chain of operations interleaves only its result. */
    bool is_joined = rv_is_node_of(pairs, RV_PIECES_NODE) && rv_node_of(pairs)->axis == last;
    rv_array *view = is_joined ? rv_picked(cx, pairs->cells[part], last, 0) : rv_picked(cx, pairs, last, part);
    if (view) view->weak = weak;
    return view;
}

rv_parts rv_parts_of(rv_ctx *cx, rv_array *z) {
    if (!z || !rv_is_complex(z->dtype)) return (rv_parts){z, NULL};
    rv_array *pairs = rv_pairs_of(cx, z), *real = pairs ? part_of(cx, pairs, 0) : NULL;
    return (rv_parts){real, real ? part_of(cx, pairs, 1) : NULL};
}

static bool is_run_or_atom(const rv_array *x, int64_t size) {
    return x->contiguous && (x->size == size || x->size == 1);
}

static inline void interleave(rv_array *z, const rv_array *part, int64_t offset, int64_t width) {
    for (int64_t i = 0, step = part->size == 1 ? 0 : width; i < z->size; i++)
        memcpy(z->data + (2 * i + offset) * width, part->data + i * step, (size_t)width);
}

rv_array *rv_from_parts(rv_ctx *cx, rv_parts parts) {
    rv_dims shape = {0};
    rv_array *both[] = {parts.real, parts.imag};
    for (int i = 0; i < 2; i++)
        if (!both[i] || !rv_broadcast_shape(cx, &shape, both[i])) return NULL;
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    bool is_small = rv_is_small(cx, size) && is_run_or_atom(both[0], size) && is_run_or_atom(both[1], size);
    if (!is_small && cx->engine->pieces_node) {
        for (int i = 0; i < 2; i++)
            both[i] = rv_expanded(cx, rv_stretched(cx, both[i], shape.rank, shape.sizes), shape.rank, 1);
        return rv_from_pairs(cx, cx->engine->pieces_node(cx, both, 2, shape.rank));
    }
    rv_array *z = rv_new(cx, rv_complex_type(both[0]->dtype), shape.rank, shape.sizes);
    for (int i = 0; z && i < 2; i++) {
        rv_array *part = both[i];
        if (!is_run_or_atom(part, size)) part = rv_copy(cx, rv_stretched(cx, part, z->rank, z->shape), part->dtype);
        if (!part) return NULL;
        z->dtype == RV_C64 ? interleave(z, part, i, sizeof(float)) : interleave(z, part, i, sizeof(double));
    }
    return z;
}
