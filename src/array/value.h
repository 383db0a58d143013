/* The one value type. A value is a single block: this header, its shape and strides, the values that it holds, and its
 * own bytes. Whoever makes one fills it in; after that it never changes while anyone else can see it. */
#pragma once

#include "array/dtype.h"
#include "base/context.h"

#include <stdatomic.h>

/* Numbers that have not been computed yet (see graph/node.h). To users it is RV_NUMERIC. */
#define RV_NODE ((rv_kind)(RV_FUNCTION + 1))

/* kind          shape                data                       cells
 * RV_NUMERIC    any                  the first element          a view's owner
 * RV_LIST       [n], or any if empty a slice's owner            the n items
 * RV_STRING     []                   `size` bytes and a NUL
 * RV_RECORD     []                   an index of the names      `size` values; halfway along, their names
 * RV_FUNCTION   []                   starts with an rv_fn_head  whatever it closes over
 * RV_NODE       any                  an rv_node                 the operands */
struct rv_array {
    atomic_size_t references;
    rv_kind kind;
    rv_dtype dtype;
    int rank;
    uint16_t nesting;     /* how many lists and records deep it goes */
    bool weak;            /* it takes the dtype of what it meets */
    bool bare;            /* it is empty, and nothing has given it a dtype: see rv_is_untyped */
    bool borrowed;        /* it, or something in it, shows foreign memory or a buffer */
    bool contiguous;      /* row-major, with aligned elements */
    bool pending;         /* it is a node or a waiting error (graph/faults.h), or holds one */
    bool holds_complex;   /* it is complex, or is a list or record that has held something complex */
    bool lazy;            /* a function in a record that stands for its result, like an archive's unread member */
    bool holds_arrays;    /* a list in which an item has, or has had, a rank above 0 */
    bool is_slice;        /* a list whose cells are some of another's, which holds the references */
    bool grows;           /* an array or list that was made to be appended to: see ops/arrange/append.h */
    bool packed;          /* a list that is stored as offsets, or a record that holds one: see array/packed.h */
    bool marked;          /* a list of rows, which equal lengths do not make a matrix */
    atomic_bool enclosed; /* a function has held it: see rv_is_constant */
    uint32_t below;       /* the items in the lists and records inside it, counted as often as they are shared */
    int64_t size;         /* the product of the shape; bytes of a string; fields of a record */
    int64_t *shape;
    int64_t *strides; /* in bytes */
    char *data;
    rv_array **cells; /* counted references, or NULL ones */
    int64_t cell_count;
    void (*release)(void *user);
    void *user; /* for `release`. A node or a record that is pending has its context here. */
};

/* The product of a shape, or -1 with an error if its rank or a size is out of range. */
int64_t rv_checked_size(rv_ctx *cx, int rank, const int64_t *shape);

/* All of these return a value that the current frame owns (see array/scope.h), or NULL with an error. */

/* Row-major and uninitialised, 64-byte aligned, with 64 spare bytes after it. Checks the rank and the sizes. */
rv_array *rv_new(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape);
rv_array *rv_new_vector(rv_ctx *cx, rv_dtype dtype, int64_t length);
/* A bare [] in an empty shape. It also stands for the results of a function that was never called. */
rv_array *rv_new_untyped(rv_ctx *cx, int rank, const int64_t *shape);
/* A view of the memory of `of`, as weak and as borrowed. NULL strides are row-major. */
rv_array *rv_new_view(rv_ctx *cx, rv_array *of, const void *data, int rank, const int64_t *shape,
                      const int64_t *strides);
/* A strong view in any dtype. With no `of` the memory is foreign. */
rv_array *rv_new_alias(rv_ctx *cx, rv_array *of, const void *data, rv_dtype dtype, int rank, const int64_t *shape,
                       const int64_t *strides);
/* A string of that many uninitialised bytes. */
rv_array *rv_new_string(rv_ctx *cx, int64_t bytes);
/* A list of NULL cells for rv_put to fill. rv_pack (coerce/list.h) must see it before a user does. */
rv_array *rv_new_list(rv_ctx *cx, int64_t length);
/* Cells [start, start + length) of a list that is no slice, whose items are described by the flags of `like`. */
rv_array *rv_new_slice(rv_ctx *cx, const rv_array *like, rv_array *owner, int64_t start, int64_t length);
/* A value of any kind, with NULL cells and uninitialised data. It is the caller's to give a rank above 0 its shape. */
rv_array *rv_new_value(rv_ctx *cx, rv_kind kind, int rank, int64_t cell_count, int64_t data_bytes);
/* `names` are strings; a repeated one is an error. */
rv_array *rv_new_record(rv_ctx *cx, rv_array *const *names, rv_array *const *values, int64_t count);

/* Stores a reference in a cell, dropping the old one. False if `value` is NULL or the nesting passes its limits. */
bool rv_put(rv_ctx *cx, rv_array *holder, int64_t index, rv_array *value);

/* Computes any nodes in a value, and gives any packed list in it its cells. */
bool rv_unpack(rv_ctx *cx, rv_array *value);

/* Uninitialised memory like rv_new's, which lives until the frame is left. */
void *rv_scratch(rv_ctx *cx, int64_t count, int64_t item_bytes);

static inline size_t rv_holders(const rv_array *value) {
    return atomic_load_explicit(&value->references, memory_order_acquire);
}

/* Whether `value` may be overwritten by the holder of its only reference: it is not borrowed, and has no views. */
bool rv_is_exclusive(const rv_array *value);

/* Whether a function may still depend on the memory of a numeric x. Exports copy such memory, since other libraries
 * write to what they are told is read-only. */
bool rv_is_constant(rv_array *x);

/* How many items a walk over a list or record meets. A few shared lists can make that vast, so it has a limit. */
static inline int64_t rv_nested_items(const rv_array *value) {
    return value && value->nesting ? value->size + value->below : 0;
}

static inline bool rv_is_dense(const rv_array *value) { return value->kind == RV_NUMERIC; }
static inline bool rv_is_node(const rv_array *value) { return value->kind == RV_NODE; }
static inline bool rv_is_numeric(const rv_array *value) { return rv_is_dense(value) || rv_is_node(value); }
static inline bool rv_is_atom(const rv_array *value) { return value->rank == 0; }
/* An optional argument that is left out. */
static inline bool rv_is_absent(const rv_array *value) { return !value || (value->kind == RV_NULL && !value->pending); }
/* A bare [], which takes the type of whatever it meets. An empty result that is merely weak has a kind of its own. */
static inline bool rv_is_untyped(const rv_array *value) { return value->bare && value->weak; }

/* Of a dense array: the one that holds its memory, which is itself unless it is a view. */
static inline rv_array *rv_owner_of_elements(const rv_array *x) { return x->cell_count ? x->cells[0] : (rv_array *)x; }

static inline rv_array *rv_owner_of_cells(const rv_array *list) {
    return (rv_array *)(list->is_slice ? (const void *)list->data : list);
}

/* A record may have room for more fields, so NULL cells may follow its values, and its names. */
static inline rv_array **rv_field_names(const rv_array *record) { return record->cells + record->cell_count / 2; }
static inline rv_array *rv_field_name(const rv_array *record, int64_t index) { return rv_field_names(record)[index]; }
/* An exclusive record with one more field, whose name is new. It is changed in place if it has room. */
rv_array *rv_add_field(rv_ctx *cx, rv_array *record, rv_array *name, rv_array *value);
/* As rv_present, and fails unless it is a record. */
bool rv_check_record(rv_ctx *cx, const rv_array *value);
/* rv_field of what is known to be a record, by a name that may hold a NUL. */
rv_array *rv_field_sized(rv_ctx *cx, rv_array *record, const char *name, size_t bytes);
/* -1 if there is none. */
int64_t rv_find_field(const rv_array *record, const char *name, size_t bytes);
/* -1, 0 or 1, by code point. */
int rv_compare_strings(const rv_array *a, const rv_array *b);
