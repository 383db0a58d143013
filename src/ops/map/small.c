#include "ops/map/small.h"

#include "array/scope.h"
#include "array/shape.h"
#include "kernels/convert.h"
#include "run/stream.h"

#include <string.h>

/* NULL unless the operands have one dtype, in which the operation is done. */
static inline rv_map_kernel *kernel_if_alike(rv_isa isa, const rv_rule *rule, const rv_array *a, const rv_array *b) {
    bool is_plain = rule->arity == 2 && rule->op != RV_POW && a->dtype == b->dtype && !a->holds_complex;
    return is_plain ? rv_kernel_of(rule, isa, a->dtype) : NULL;
}

static inline rv_dtype result_if_alike(const rv_rule *rule, const rv_array *a) {
    return rv_gives_bools(rule->typing) ? RV_BOOL : a->dtype;
}

rv_array *rv_combine_alike(rv_ctx *cx, const rv_rule *rule, const rv_array *a, const rv_array *b) {
    if (rv_failed(cx) || !a || !b || !a->contiguous || !b->contiguous) return NULL;
    if (a->rank != b->rank || !rv_is_small_run(cx, a->size)) return NULL;
    for (int i = 0; i < a->rank; i++)
        if (a->shape[i] != b->shape[i]) return NULL;
    rv_map_kernel *kernel = kernel_if_alike(cx->isa, rule, a, b);
    if (!kernel) return NULL;

    rv_frame frame = rv_enter_transparently(cx, rule->name);
    rv_array *result = rv_new(cx, result_if_alike(rule, a), a->rank, a->shape);
    if (!result || kernel(result->data, (const void *[]){a->data, b->data}, a->size)) return rv_leave(cx, frame, NULL);
    result->weak = a->weak && b->weak;
    rv_step_out(cx, frame);
    return result;
}

/* x in row-major order, broadcast to the shape of `result`. */
__attribute__((noinline)) static void gather(rv_isa isa, const rv_array *x, const rv_array *result, void *out) {
    int64_t strides[RV_MAX_RANK];
    for (int i = 0, own = x->rank - result->rank; i < result->rank; i++, own++)
        strides[i] = own >= 0 && x->shape[own] > 1 ? x->strides[own] : 0;
    rv_array stretched = {.dtype = x->dtype,
                          .rank = result->rank,
                          .size = result->size,
                          .shape = result->shape,
                          .strides = strides,
                          .data = x->data};
    rv_stream stream;
    rv_stream_open(&stream, rv_move_for(isa), &stretched);
    rv_stream_read(&stream, 0, result->size, out);
}

typedef struct block {
    uint64_t words[RV_SMALL];
} block;

/* The commonest cast, of a modest number in a program's text to a float, is not worth two calls. */
static inline bool cast_literal(block *to, rv_dtype dtype, const rv_array *x) {
    if (x->size != 1 || !x->contiguous || (x->dtype != RV_I64 && x->dtype != RV_F64)) return false;
    double number = x->dtype == RV_I64 ? (double)*(const int64_t *)x->data : *(const double *)x->data;
    if ((dtype != RV_F32 && dtype != RV_F64) || !(number > -0x1p53 && number < 0x1p53)) return false;
    uint32_t single;
    memcpy(&single, &(float){(float)number}, sizeof single);
    memcpy(to->words, &number, sizeof number);
    if (dtype == RV_F32) to->words[0] = single;
    return true;
}

/* The operand as the elements of `dtype` that the kernel reads. NULL if the dtype cannot hold it. */
static inline const void *as_run(rv_isa isa, const rv_array *x, rv_dtype dtype, const rv_array *result, block *spare) {
    static const uint64_t repeaters[] = {0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1};
    block gathered;
    const void *run = x->data;
    int64_t count = x->size;
    bool is_gathered = !x->contiguous || (count != result->size && count != 1);
    if (is_gathered) {
        void *place = x->dtype == dtype ? spare : &gathered;
        gather(isa, x, result, place);
        run = place, count = result->size;
    }
    if (x->dtype == dtype && count == result->size) return is_gathered ? (const void *)spare : x->data;
    if (!cast_literal(spare, dtype, x)) {
        const rv_convert_kernels *converts = rv_convert_for(isa);
        if (rv_must_fit(dtype, x->dtype) && !converts->fits(dtype, run, x->dtype, count)) return NULL;
        spare->words[0] = 0;
        converts->cast(spare, dtype, run, x->dtype, count);
    }
    if (count == result->size) return spare;
    uint64_t word = spare->words[0] * repeaters[rv_width_index(dtype)];
    for (int64_t i = 0; i * 8 < result->size * rv_width(dtype); i++) spare->words[i] = word;
    return spare;
}

static inline bool run_kernel(rv_isa isa, const rv_rule *rule, rv_types types, rv_array *const *args,
                              const rv_array *result, void *out) {
    if (types.working != types.common || types.working == RV_ANY) return false;
    block spare[3];
    const void *in[3];
    for (int i = 0; i < rule->arity; i++)
        if (!(in[i] = as_run(isa, args[i], rule->op == RV_WHERE && !i ? RV_BOOL : types.working, result, &spare[i])))
            return false;
    if (rule->op == RV_CLIP) {
        rv_kernel_of(&rv_max_rule, isa, types.working)(out, in, result->size);
        return !rv_kernel_of(&rv_min_rule, isa, types.working)(out, (const void *[]){out, in[2]}, result->size);
    }
    rv_map_kernel *kernel = rv_kernel_of(rule, isa, types.working);
    return kernel && !kernel(out, in, result->size);
}

__attribute__((noinline)) static rv_array *new_broadcast(rv_ctx *cx, rv_dtype dtype, rv_array *const *args, int count) {
    rv_dims shape;
    shape.rank = 0;
    for (int i = 0; i < count; i++)
        if (!rv_broadcast_shape(cx, &shape, args[i])) return NULL;
    return rv_is_small(cx, rv_product(shape.sizes, shape.rank)) ? rv_new(cx, dtype, shape.rank, shape.sizes) : NULL;
}

/* Operands that are each a run of the working dtype, or a single number, which is repeated just once. */
__attribute__((noinline)) static bool run_in_blocks(rv_isa isa, const rv_rule *rule, rv_types types,
                                                    rv_array *const *args, const rv_array *result) {
    rv_map_kernel *kernel = types.working == types.common ? rv_kernel_of(rule, isa, types.working) : NULL;
    block spare[3];
    const void *in[3];
    bool has_singles = false;
    for (int i = 0; kernel && i < rule->arity; i++) {
        has_singles |= args[i]->size == 1;
        in[i] = args[i]->size > 1 ? args[i]->data
                                  : as_run(isa, args[i], types.working, &(rv_array){.size = RV_SMALL}, &spare[i]);
        if (!in[i]) return false;
    }
    for (int64_t done = 0, count = 0; kernel && done < result->size; done += count) {
        count = has_singles ? rv_lesser(RV_SMALL, result->size - done) : result->size;
        if (kernel(result->data + done * rv_width(types.result), in, count)) return false;
        for (int i = 0; i < rule->arity; i++)
            if (args[i]->size > 1) in[i] = (const char *)in[i] + count * rv_width(types.working);
    }
    return kernel;
}

rv_array *rv_compute_small(rv_ctx *cx, const rv_rule *rule, rv_types types, rv_array *const *args) {
    const rv_array *widest = args[0];
    bool are_small = true, are_runs = rule->op != RV_WHERE, is_covered = true;
    for (int i = 0; i < rule->arity; i++) {
        if (!rv_is_dense(args[i]) || !args[i]->size) return NULL;
        are_small &= rv_is_small(cx, args[i]->size);
        are_runs &= args[i]->contiguous && (args[i]->size == 1 || args[i]->dtype == types.working);
        if (args[i]->rank > widest->rank || (args[i]->rank == widest->rank && args[i]->size > widest->size))
            widest = args[i];
    }
    for (int i = 0; i < rule->arity; i++)
        is_covered &= args[i] == widest || args[i]->size == 1 || rv_same_shape(args[i], widest);
    if (!are_small && !(are_runs && is_covered && rv_is_small_run(cx, widest->size))) return NULL;
    rv_array *result = is_covered ? rv_new(cx, types.result, widest->rank, widest->shape)
                                  : new_broadcast(cx, types.result, args, rule->arity);
    if (!result || !(are_small ? run_kernel(cx->isa, rule, types, args, result, result->data)
                               : run_in_blocks(cx->isa, rule, types, args, result)))
        return NULL;
    result->weak = types.weak;
    return result;
}

static rv_types types_for(rv_isa isa, const rv_rule *rule, rv_array *const *args) {
    rv_dtype dtype = args[0]->dtype;
    if (!kernel_if_alike(isa, rule, args[0], args[1])) return rv_types_of(rule, args);
    return (rv_types){dtype, dtype, result_if_alike(rule, args[0]), args[0]->weak && args[1]->weak};
}

static bool is_spare_atom(const rv_array *x) { return !x->cell_count && rv_is_exclusive(x); }

rv_array *rv_try_operator(rv_ctx *cx, const rv_rule *rule, rv_array **args) {
    if (!args[0]->contiguous || !args[1]->contiguous || rule->op == RV_POW) return NULL;
    if (args[0]->holds_complex || args[1]->holds_complex) return NULL;
    if (!rv_is_small(cx, rv_greater(args[0]->size, args[1]->size))) return NULL;
    int spare = args[0]->rank || args[1]->rank ? -1 : is_spare_atom(args[0]) ? 0 : is_spare_atom(args[1]) ? 1 : -1;
    rv_types types = types_for(cx->isa, rule, args);
    if (spare < 0) {
        rv_frame frame = rv_enter_transparently(cx, rule->name);
        return rv_leave_holding(cx, frame, rv_compute_small(cx, rule, types, args));
    }
    uint64_t element = 0;
    rv_array *result = args[spare];
    if (!run_kernel(cx->isa, rule, types, args, result, &element)) return NULL;
    args[spare] = NULL;
    result->dtype = types.result;
    result->weak = types.weak;
    memcpy(result->data, &element, sizeof element); /* any array that owns its memory has that much */
    return result;
}
