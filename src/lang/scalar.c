#include "lang/scalar.h"

#include "coerce/types.h"
#include "kernels/convert.h"
#include "kernels/rule.h"
#include "lang/program.h"

#include <math.h>

static inline bool is_within(int64_t value, rv_dtype dtype) {
    return dtype == RV_I64 || (value >= rv_least(dtype) && (value < 0 || (uint64_t)value <= rv_greatest(dtype)));
}

/* Gives x that dtype, unless it would be refused. */
__attribute__((always_inline)) static inline bool fit(rv_scalar_value *x, rv_dtype dtype) {
    if (x->dtype == dtype) return true;
    if (dtype == RV_F64) {
        if (!rv_is_float(x->dtype)) x->f = (double)x->i;
    } else if (dtype == RV_F32) {
        float rounded = rv_is_float(x->dtype) ? (float)x->f : (float)x->i;
        if (isinf(rounded)) return false;
        x->f = rounded;
    } else if (dtype > RV_U64 || rv_is_float(x->dtype) || !is_within(x->i, dtype)) {
        return false;
    }
    x->dtype = dtype;
    return true;
}

/* Comparisons are exact, but that a weak float is rounded to meet an f32, unless it would become zero or infinite. */
static inline bool compare(rv_op op, rv_scalar_value *args) {
    const int64_t exact_in_f64 = (int64_t)1 << 53;
    if (!rv_is_float(args[0].dtype) && !rv_is_float(args[1].dtype)) return rv_combine_integers(op, args, args[1].i);
    for (int i = 0; i < 2; i++) {
        rv_scalar_value *x = &args[i];
        if (!rv_is_float(x->dtype)) {
            if (x->i > exact_in_f64 || x->i < -exact_in_f64) return false;
            x->f = (double)x->i;
        } else if (x->weak && args[!i].dtype == RV_F32 && (float)x->f != 0 && !isinf((float)x->f)) {
            x->f = (float)x->f;
        }
    }
    return rv_combine_floats(op, args, args[1].f);
}

static bool by_kernel(rv_isa isa, const rv_rule *rule, rv_scalar_value *args) {
    rv_map_kernel *kernel = rv_kernel_of(rule, isa, args->dtype);
    int64_t in[2], out;
    for (int i = 0; i < rule->arity; i++) rv_store_scalar(&in[i], &args[i]);
    return kernel && !kernel(&out, (const void *[]){&in[0], &in[1]}, 1) &&
           rv_load_scalar(args, &out, rule->typing == RV_TEST_TYPING ? RV_BOOL : args->dtype);
}

/* Of operands that have the dtype in which the work is done. */
static bool compute(rv_isa isa, const rv_rule *rule, rv_scalar_value *args) {
    rv_dtype dtype = args->dtype;
    if (!rv_is_float(dtype)) {
        if (rule->arity == 2 && rv_combine_integers(rule->op, args, args[1].i)) return is_within(args->i, dtype);
        return rule->typing == RV_ROUNDING_TYPING || by_kernel(isa, rule, args);
    }
    if (rule->op == RV_POW && args[1].f == 2) { /* as on arrays, these two are a product and a square root */
        args->f *= args->f;
    } else if (rule->op == RV_SQRT || (rule->op == RV_POW && args[1].f == 0.5)) {
        args->f = sqrt(args->f);
    } else if (rule->op == RV_NEG || rule->op == RV_ABS) {
        args->f = rule->op == RV_NEG ? -args->f : fabs(args->f);
    } else if (rule->arity != 2 || !rv_combine_floats(rule->op, args, args[1].f)) {
        return by_kernel(isa, rule, args);
    }
    /* An f64 has so many more digits that rounding twice gives the same f32. */
    if (dtype == RV_F32) args->f = (float)args->f;
    return true;
}

static bool apply(rv_isa isa, const rv_rule *rule, rv_scalar_value *args, int count) {
    if (rule->typing == RV_LOGIC_TYPING) {
        bool a = rv_scalar_is_true(args), b = count == 1 || rv_scalar_is_true(args + 1);
        args->i = rule->op == RV_AND ? a && b : rule->op == RV_OR ? a || b : a != b;
        args->dtype = RV_BOOL;
        return true;
    }
    rv_met_types met = RV_NO_TYPES;
    for (int i = 0; i < count; i++) rv_meet(&met, args[i].dtype, args[i].weak);
    rv_dtype dtype = rv_type_met(met, rule->typing == RV_ARITHMETIC_TYPING);
    if (rule->typing == RV_REAL_TYPING || rule->typing == RV_TEST_TYPING) dtype = rv_real_type(dtype);
    if (rule->op == RV_POW && dtype == RV_F32) return false; /* the exponent is judged before it is rounded */
    for (int i = 0; i < count; i++)
        if (!fit(&args[i], dtype)) return false;
    if (rule->op != RV_CLIP) return count <= 2 && compute(isa, rule, args);
    if (!compute(isa, &rv_max_rule, args)) return false;
    args[1] = args[2];
    return compute(isa, &rv_min_rule, args);
}

/* The commonest of the rest, with less thought: + - * / where a float or an i32 meets its own dtype, or a weak one. */
static inline bool combine_with_strong(rv_op op, rv_scalar_value *a, rv_scalar_value *b) {
    rv_dtype dtype = a->weak ? b->dtype : a->dtype;
    bool are_alike = (a->weak || a->dtype == dtype) && (b->weak || b->dtype == dtype) && !(a->weak && b->weak);
    if (!are_alike || !rv_is_one_number(a) || !rv_is_one_number(b)) return false;
    if (dtype == RV_I32 && a->dtype <= RV_I64 && b->dtype <= RV_I64) {
        rv_scalar_value result = {.i = a->i};
        if (!is_within(a->i, RV_I32) || !is_within(b->i, RV_I32) || !rv_combine_integers(op, &result, b->i) ||
            !is_within(result.i, RV_I32))
            return false;
        a->i = result.i;
    } else {
        if (!rv_is_float(dtype) || !fit(a, dtype) || !fit(b, dtype) || !rv_combine_floats(op, a, b->f)) return false;
        if (dtype == RV_F32) a->f = (float)a->f;
    }
    a->dtype = dtype;
    a->weak = false;
    return true;
}

__attribute__((noinline)) static bool apply_by_rule(rv_isa isa, rv_op op, rv_scalar_value *args, int count) {
    bool weak = true;
    for (int i = 0; i < count; i++) {
        if (!rv_is_one_number(&args[i])) return false;
        weak &= args[i].weak;
    }
    if (!apply(isa, rv_rule_of(op), args, count)) return false;
    args->weak = weak;
    return true;
}

bool rv_apply_to_scalars(rv_isa isa, rv_op op, rv_scalar_value *args, int count) {
    if (op < RV_EQ || op > RV_GE)
        return (op <= RV_DIV && combine_with_strong(op, args, args + 1)) || apply_by_rule(isa, op, args, count);
    if (!rv_is_one_number(args) || !rv_is_one_number(args + 1) || !compare(op, args)) return false;
    args->weak &= args[1].weak;
    return true;
}

static bool is_string(const rv_scalar_value *x) { return !rv_is_one_number(x) && x->array->kind == RV_STRING; }

static bool cast(rv_isa isa, rv_scalar_value *x, const rv_array *name) {
    for (rv_dtype dtype = RV_F64; name->size == 3 && dtype >= RV_I16; dtype--) {
        if (strncmp(name->data, rv_dtype_name(dtype), 4) != 0) continue;
        x->weak = false;
        if (dtype == RV_I64 && rv_is_float(x->dtype) && fabs(x->f) < 0x1p63) x->i = (int64_t)x->f, x->dtype = dtype;
        if (x->dtype == dtype) return true;
        int64_t in, out;
        rv_store_scalar(&in, x);
        rv_convert_for(isa)->cast(&out, dtype, &in, x->dtype, 1);
        return rv_load_scalar(x, &out, dtype);
    }
    return false;
}

bool rv_call_on_scalars(rv_isa isa, const rv_row *row, rv_scalar_value *args, int count) {
    if (row->is_builtin)
        return count == rv_rule_of(row->op)->arity && ((count == 2 && rv_combine_scalars(row->op, args, args + 1)) ||
                                                       rv_apply_to_scalars(isa, row->op, args, count));
    if (count == 2 && rv_is_one_number(args) && is_string(args + 1))
        return strcmp(row->info.name, "cast") == 0 && cast(isa, args, args[1].array);
    if (count != 1 || rv_is_one_number(args) || args->axis || args->is_shape) return false;
    const rv_array *x = args->array;
    if (!rv_is_dense(x) && (x->kind != RV_LIST || x->holds_arrays)) return false;
    args->weak = true;
    args->is_shape = row->of_one == rv_shape;
    if (row->of_one == rv_size) args->i = x->size, args->dtype = RV_I64;
    return args->is_shape || row->of_one == rv_size;
}

static inline bool position_in(int64_t length, const rv_scalar_value *at, int64_t *position) {
    if (!rv_is_integer(at->dtype)) return false;
    *position = at->i < 0 ? at->i + length : at->i;
    return *position >= 0 && *position < length;
}

static bool is_lone(const char *path) { return *path == RV_PATH_AT && path[1] == RV_PATH_CLOSE; }

/* The cell of a record or a list that a bracket or a field names all by itself, or NULL. */
static rv_array *cell_at(const rv_array *holder, const char *path, const rv_scalar_value *at) {
    int64_t index = -1;
    if (*path != RV_PATH_FIELD && !is_lone(path)) return NULL;
    if (holder->kind == RV_RECORD && is_string(at))
        index = rv_find_field(holder, at->array->data, (size_t)at->array->size);
    if (holder->kind == RV_LIST && !position_in(holder->size, at, &index)) return NULL;
    return index < 0 ? NULL : holder->cells[index];
}

/* Follows the rest of a path in a numeric array. */
static inline bool index_numbers(rv_scalar_value *x, const char *path, const rv_scalar_value *parts) {
    const rv_array *array = x->array;
    for (int64_t position = 0; *path; path++) {
        if (*path == RV_PATH_CLOSE) continue;
        if (*path != RV_PATH_AT || x->axis == array->rank || !position_in(array->shape[x->axis], parts, &position))
            return false;
        x->i += position * array->strides[x->axis++];
        x->weak &= parts++->weak;
    }
    return true;
}

bool rv_read_scalar_path(rv_scalar_value *x, const char *path, const rv_scalar_value *parts) {
    for (; *path; path += *path == RV_PATH_FIELD ? 1 : 2, parts++) {
        const rv_array *holder = x->array;
        if (rv_is_one_number(x)) return false;
        if (x->is_shape) {
            int64_t axis = 0;
            if (!is_lone(path) || path[2] || !position_in(holder->rank, parts, &axis)) return false;
            *x = (rv_scalar_value){.i = holder->shape[axis], .dtype = RV_I64, .weak = parts->weak};
            return true;
        }
        if (rv_is_dense(holder)) {
            if (!index_numbers(x, path, parts)) return false;
            return x->axis < holder->rank || rv_load_scalar(x, holder->data + x->i, holder->dtype);
        }
        if (!rv_take_scalar(x, cell_at(holder, path, parts))) return false;
        if (holder->kind == RV_LIST) x->weak &= parts->weak;
    }
    return true;
}

bool rv_write_scalar_path(rv_array *holder, const char *path, const rv_scalar_value *parts, rv_scalar_value *value) {
    if (!holder || !rv_is_one_number(value)) return false;
    while (!rv_is_dense(holder)) {
        rv_array *cell = rv_is_exclusive(holder) && !holder->pending ? cell_at(holder, path, parts++) : NULL;
        if (!cell) return false;
        path += *path == RV_PATH_FIELD ? 1 : 2;
        /* A list with another number in it may have to be packed. */
        if (!*path) return holder->kind == RV_RECORD && rv_overwrite_atom(cell, value);
        holder = cell;
    }
    rv_scalar_value place = {.array = holder};
    if (!index_numbers(&place, path, parts) || place.axis < holder->rank || !holder->contiguous ||
        (holder->cell_count ? !rv_is_exclusive(holder) : holder->borrowed || rv_holders(holder) != 1) ||
        !fit(value, holder->dtype))
        return false;
    rv_store_scalar(holder->data + place.i, value);
    holder->weak = false;
    return true;
}
