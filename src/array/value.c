/* Making values. */
#include "array/describe.h"
#include "array/packed.h"
#include "array/scope.h"

#include <string.h>

enum { SPARE_BYTES = 64 };

/* No machine has this much, and sums of such sizes cannot overflow. */
static const int64_t MAX_BYTES = (int64_t)1 << 58;

static rv_array *new_block(rv_ctx *cx, rv_kind kind, int rank, int64_t cell_count, int64_t data_bytes,
                           int64_t alignment) {
    if (cell_count < 0 || cell_count > MAX_BYTES / 8 || data_bytes < 0 || data_bytes > MAX_BYTES)
        return rv_fail(cx, RV_ERROR_MEMORY, "out of memory: the value is too large");
    int64_t head = (int64_t)sizeof(rv_array) + rank * 16 + cell_count * (int64_t)sizeof(rv_array *);
    head = (head + alignment - 1) & -alignment;
    rv_array *value =
        rv_allocate(cx, (uint64_t)(head + data_bytes) < SIZE_MAX ? (size_t)(head + data_bytes) : SIZE_MAX);
    if (!value) return NULL;
    int64_t *shape = (int64_t *)(value + 1);
    atomic_init(&value->references, 1);
    atomic_init(&value->enclosed, false);
    value->kind = kind;
    value->dtype = RV_ANY;
    value->rank = rank;
    value->nesting = 0;
    value->below = 0;
    value->weak = value->bare = value->borrowed = value->contiguous = value->pending = value->lazy = false;
    value->holds_arrays = value->is_slice = value->grows = value->packed = value->marked = false;
    value->holds_complex = false;
    value->size = 1;
    value->shape = shape;
    value->strides = shape + rank;
    value->data = (char *)value + head;
    value->cells = (rv_array **)(shape + 2 * rank);
    value->cell_count = cell_count;
    value->release = NULL;
    value->user = NULL;
    for (int64_t i = 0; i < cell_count; i++) value->cells[i] = NULL;
    return rv_adopt(cx, value);
}

rv_array *rv_new_value(rv_ctx *cx, rv_kind kind, int rank, int64_t cell_count, int64_t data_bytes) {
    return new_block(cx, kind, rank, cell_count, data_bytes, 16);
}

int64_t rv_checked_size(rv_ctx *cx, int rank, const int64_t *shape) {
    if (rank < 0 || rank > RV_MAX_RANK) {
        rv_fail(cx, RV_ERROR_LIMIT, "rank %d is past the limit of %d", rank, RV_MAX_RANK);
        return -1;
    }
    /* The other axes of an empty array count too, so that no part of a shape can overflow. */
    int64_t size = 1;
    bool empty = false;
    for (int i = 0; i < rank; i++) {
        empty |= shape[i] == 0;
        if (shape[i] < 0) {
            rv_fail(cx, RV_ERROR_SHAPE, "the shape %s has a negative size", rv_describe_dims(rank, shape).text);
            return -1;
        }
        if (shape[i] && (__builtin_mul_overflow(size, shape[i], &size) || size > MAX_BYTES)) {
            rv_fail(cx, RV_ERROR_MEMORY, "the shape %s is too large for any memory",
                    rv_describe_dims(rank, shape).text);
            return -1;
        }
    }
    return empty ? 0 : size;
}

static void lay_out(rv_array *x, rv_dtype dtype, int64_t size, const int64_t *shape, const int64_t *strides) {
    int64_t width = rv_width(dtype), step = width;
    x->dtype = dtype;
    x->holds_complex = rv_is_complex(dtype);
    x->size = size;
    x->contiguous = ((uintptr_t)x->data & (uintptr_t)(width - 1)) == 0;
    for (int i = x->rank - 1; i >= 0; i--) {
        x->shape[i] = shape[i];
        x->strides[i] = strides && shape[i] > 1 && size ? strides[i] : step;
        x->contiguous &= x->strides[i] == step;
        step *= shape[i] ? shape[i] : 1;
    }
}

static bool check_dtype(rv_ctx *cx, rv_dtype dtype) {
    return rv_is_dtype(dtype) || rv_fail(cx, RV_ERROR_TYPE, "%s is not a numeric dtype", rv_dtype_name(dtype));
}

rv_array *rv_new(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape) {
    int64_t size = rv_checked_size(cx, rank, shape);
    if (size < 0 || !check_dtype(cx, dtype) || rv_failed(cx)) return NULL;
    rv_array *x = new_block(cx, RV_NUMERIC, rank, 0, size * rv_width(dtype) + SPARE_BYTES, RV_ALIGNMENT);
    if (!x) {
        rv_elaborate(cx, " (for %s %s)", rv_dtype_name(dtype), rv_describe_dims(rank, shape).text);
        return NULL;
    }
    lay_out(x, dtype, size, shape, NULL);
    return x;
}

rv_array *rv_new_vector(rv_ctx *cx, rv_dtype dtype, int64_t length) { return rv_new(cx, dtype, 1, &length); }

rv_array *rv_new_untyped(rv_ctx *cx, int rank, const int64_t *shape) {
    rv_array *empty = rv_new(cx, RV_I64, rank, shape);
    if (empty) empty->weak = empty->bare = true;
    return empty;
}

rv_array *rv_new_alias(rv_ctx *cx, rv_array *of, const void *data, rv_dtype dtype, int rank, const int64_t *shape,
                       const int64_t *strides) {
    int64_t size = rv_checked_size(cx, rank, shape);
    rv_array *view = size >= 0 && check_dtype(cx, dtype) ? rv_new_value(cx, RV_NUMERIC, rank, of != NULL, 0) : NULL;
    if (!view) return NULL;
    if (data) view->data = (char *)data;
    view->borrowed = !of || of->borrowed;
    if (of) view->cells[0] = rv_share(rv_is_dense(of) ? rv_owner_of_elements(of) : of);
    lay_out(view, dtype, size, shape, strides);
    return view;
}

rv_array *rv_new_view(rv_ctx *cx, rv_array *of, const void *data, int rank, const int64_t *shape,
                      const int64_t *strides) {
    rv_array *view = of ? rv_new_alias(cx, of, data, of->dtype, rank, shape, strides) : NULL;
    if (view) view->weak = of->weak, view->bare = rv_is_untyped(of);
    return view;
}

rv_array *rv_new_string(rv_ctx *cx, int64_t bytes) {
    rv_array *string = rv_new_value(cx, RV_STRING, 0, 0, bytes < 0 || bytes > MAX_BYTES ? -1 : bytes + 1);
    if (!string) return NULL;
    string->size = bytes;
    string->data[bytes] = '\0';
    return string;
}

rv_array *rv_new_list(rv_ctx *cx, int64_t length) {
    rv_array *list = rv_new_value(cx, RV_LIST, 1, length, 0);
    if (!list) return NULL;
    list->size = list->shape[0] = length;
    list->strides[0] = sizeof(rv_array *);
    list->nesting = 1;
    return list;
}

rv_array *rv_new_slice(rv_ctx *cx, const rv_array *like, rv_array *owner, int64_t start, int64_t length) {
    rv_array *slice = rv_new_list(cx, 0);
    if (!slice) return NULL;
    slice->is_slice = true;
    slice->data = (char *)rv_share(owner);
    slice->cells = owner->cells + start;
    slice->size = slice->shape[0] = slice->cell_count = length;
    slice->nesting = like->nesting;
    slice->holds_arrays = like->holds_arrays;
    slice->holds_complex = like->holds_complex;
    slice->below = like->below;
    slice->borrowed = like->borrowed;
    return slice;
}

static bool is_enclosed(const rv_array *value) { return atomic_load_explicit(&value->enclosed, memory_order_relaxed); }

/* A function's own cells were marked as they were put, so this goes no deeper than data nests. */
static void enclose(rv_array *value) {
    if (!value || value->kind == RV_FUNCTION || is_enclosed(value)) return;
    atomic_store_explicit(&value->enclosed, true, memory_order_relaxed);
    if (rv_is_packed(value)) enclose(rv_values_of(value));
    for (int64_t i = 0; !rv_is_packed(value) && i < value->cell_count; i++) enclose(value->cells[i]);
}

bool rv_is_constant(rv_array *x) {
    rv_array *owner = rv_owner_of_elements(x);
    if (x->borrowed || !is_enclosed(owner)) return false;
    if (rv_holders(x) != 1 || rv_holders(owner) != 1) return true;
    atomic_store_explicit(&owner->enclosed, false, memory_order_relaxed); /* the function has gone */
    return false;
}

bool rv_put(rv_ctx *cx, rv_array *holder, int64_t index, rv_array *value) {
    if (!holder || !value) return false;
    if (holder->kind == RV_LIST || holder->kind == RV_RECORD) {
        if (value->nesting >= RV_MAX_NESTING)
            return rv_fail(cx, RV_ERROR_LIMIT, "nesting is past the limit of %d", RV_MAX_NESTING);
        int64_t below = holder->below + rv_nested_items(value) - rv_nested_items(holder->cells[index]);
        if (below > UINT32_MAX)
            return rv_fail(cx, RV_ERROR_LIMIT, "nested lists and records are past the limit of 2^32 items in all");
        holder->below = (uint32_t)rv_greater(below, 0);
        if (value->nesting >= holder->nesting) holder->nesting = value->nesting + 1;
        holder->holds_arrays |= value->rank > 0;
        holder->holds_complex |= value->holds_complex;
        if (value->packed && holder->kind == RV_LIST && !rv_unpack(cx, value)) return false;
        holder->packed |= value->packed && holder->kind == RV_RECORD;
        holder->pending |= value->pending;
        if (value->pending && holder->kind == RV_RECORD) holder->user = cx;
    }
    if (holder->kind == RV_FUNCTION || is_enclosed(holder)) enclose(value);
    holder->borrowed |= value->borrowed;
    rv_array *old = holder->cells[index];
    holder->cells[index] = rv_reference(value);
    if (old) rv_recycle(cx, old);
    return true;
}

void *rv_scratch(rv_ctx *cx, int64_t count, int64_t item_bytes) {
    int64_t bytes = 0;
    bool fits = !__builtin_mul_overflow(count, item_bytes, &bytes) && bytes >= 0 && bytes <= MAX_BYTES;
    rv_array *block = new_block(cx, RV_NULL, 0, 0, fits ? bytes + SPARE_BYTES : -1, RV_ALIGNMENT);
    return block ? block->data : NULL;
}

bool rv_is_exclusive(const rv_array *value) {
    if (rv_holders(value) != 1 || rv_is_packed(value)) return false;
    if (!rv_is_dense(value)) return !value->is_slice || rv_is_exclusive(rv_owner_of_cells(value));
    return !value->borrowed && (!value->cell_count || (value->contiguous && rv_is_exclusive(value->cells[0])));
}

rv_dims rv_dims_from(const int64_t *sizes, int rank) {
    rv_dims dims = {.rank = rank};
    for (int i = 0; i < rank && i < RV_MAX_RANK; i++) dims.sizes[i] = sizes[i];
    return dims;
}

rv_array *rv_wrap_with(rv_ctx *cx, const void *memory, rv_dtype dtype, rv_dims shape, const rv_wrap_options *options) {
    rv_wrap_options how = options ? *options : (rv_wrap_options){0};
    rv_frame frame = rv_enter_with_complex(cx, "wrap");
    rv_array *x = rv_new_alias(cx, NULL, memory, dtype, shape.rank, shape.sizes, how.strides);
    if (x) {
        x->release = how.release;
        x->user = how.user;
        if (!memory && x->size) rv_fail(cx, RV_ERROR_VALUE, "the memory is NULL");
    } else if (how.release) {
        how.release(how.user);
    }
    return rv_leave(cx, frame, x);
}

rv_array *rv_wrap(rv_ctx *cx, const void *memory, rv_dtype dtype, rv_dims shape) {
    return rv_wrap_with(cx, memory, dtype, shape, NULL);
}
