#include "run/blocks.h"

#include "array/scope.h"
#include "array/shape.h"
#include "run/store.h"

/* Returns how many positions of the block's last axis to take at a time. The axes before it go one by one. */
static int64_t choose_block(const rv_array *product, rv_block *block) {
    int axis = product->rank - 2;
    int64_t bytes = product->shape[axis + 1] * rv_width(product->dtype);
    int64_t count = rv_greater(RV_BLOCK_BYTES / bytes, RV_LEAST_BLOCK_ROWS);
    for (; axis > 0 && count >= product->shape[axis]; axis--) {
        bytes *= product->shape[axis];
        count = rv_greater(RV_BLOCK_BYTES / bytes, 1);
    }
    *block = (rv_block){.rank = axis + 1};
    return count;
}

rv_array *rv_by_blocks(rv_ctx *cx, rv_array *x, const int64_t *shape, rv_block_work *work, void *state) {
    const rv_array *product = rv_product_below(x);
    if (!product) return NULL;
    rv_block block;
    const int64_t most = choose_block(product, &block);
    if (!rv_suits_blocks(cx, x, block.rank)) return NULL;
    /* Blocks are nearly equal, since a product of only a few rows would be added up in another order. */
    const int last = block.rank - 1;
    const int64_t length = x->shape[last], each = rv_divide_up(length, most),
                  blocks = rv_product(x->shape, last) * each;
    rv_array *result = rv_new(cx, x->dtype, x->rank, shape);
    for (int64_t number = 0; number < blocks && rv_proceed(cx); number++) {
        int64_t place = number % each, rest = number / each;
        block.origin[last] = place * (length / each) + rv_lesser(place, length % each);
        block.lengths[last] = length / each + (place < length % each);
        for (int axis = last - 1; axis >= 0; rest /= x->shape[axis--])
            block.origin[axis] = rest % x->shape[axis], block.lengths[axis] = 1;
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *part = rv_block_of_graph(cx, x, &block);
        if (part && work) part = work(cx, part, &block, state);
        if (part) rv_store(cx, rv_block_view(cx, result, x->rank, &block), part);
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : result;
}

void rv_summarise_by_blocks(rv_ctx *cx, rv_array *x) {
    enum { LEAST_SHRINKING = 8 };
    for (const rv_array *product; (product = rv_product_below(x)) && x->size <= product->size / LEAST_SHRINKING;) {
        rv_array *whole = rv_is_node_of(x, RV_VIEW_NODE) ? NULL : rv_by_blocks(cx, x, x->shape, NULL, NULL);
        if (whole) rv_become(cx, x, whole);
        if (whole || rv_failed(cx)) return;
        int64_t i = 0;
        while (rv_product_below(x->cells[i]) != product) i++;
        x = x->cells[i];
    }
}
