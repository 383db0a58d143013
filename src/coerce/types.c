#include "coerce/types.h"
#include "kernels/convert.h"

#include <math.h>

rv_dtype rv_promote(rv_dtype a, rv_dtype b) {
    if (a == b) return a;
    if (a == RV_ANY || b == RV_ANY) return RV_ANY;
    if (rv_is_complex(a) || rv_is_complex(b)) return rv_complex_type(rv_promote(rv_part_type(a), rv_part_type(b)));
    if (a == RV_BF16) a = RV_F32;
    if (b == RV_BF16) b = RV_F32;
    static const rv_dtype narrow_to_wide[] = {RV_I8,  RV_U8,  RV_I16, RV_U16, RV_I32,
                                              RV_U32, RV_I64, RV_U64, RV_F16, RV_F32};
    if (rv_holds(a, b)) return a;
    if (rv_holds(b, a)) return b;
    for (int i = 0; i < RV_COUNT(narrow_to_wide); i++)
        if (rv_holds(narrow_to_wide[i], a) && rv_holds(narrow_to_wide[i], b)) return narrow_to_wide[i];
    return rv_is_float(a) || rv_is_float(b) ? RV_F64 : RV_I64;
}

rv_dtype rv_widened(rv_dtype dtype) {
    return rv_is_narrow(dtype) ? RV_I32 : dtype == RV_U32 ? RV_I64 : rv_is_half(dtype) ? RV_F32 : dtype;
}

rv_dtype rv_real_type(rv_dtype dtype) { return rv_is_float(dtype) ? rv_widened(dtype) : RV_F64; }

static int kind_of(rv_dtype dtype) { return rv_is_complex(dtype) ? 3 : rv_is_float(dtype) ? 2 : dtype != RV_BOOL; }

rv_dtype rv_type_met(rv_met_types met, bool widen) {
    rv_dtype dtype = met.strong != RV_ANY ? met.strong : met.weak != RV_ANY ? met.weak : RV_I64;
    if (widen) dtype = rv_widened(dtype);
    if (rv_is_complex(met.weak) && rv_is_float(dtype)) return rv_complex_type(dtype);
    return met.weak == RV_ANY || kind_of(dtype) >= kind_of(met.weak) ? dtype : rv_promote(dtype, met.weak);
}

static rv_dtype meet(rv_array *const *values, int64_t count, bool widen) {
    rv_met_types met = RV_NO_TYPES;
    for (int64_t i = 0; i < count; i++) {
        if (values[i]->dtype == RV_ANY) return RV_ANY;
        if (!rv_is_untyped(values[i])) rv_meet(&met, values[i]->dtype, values[i]->weak);
    }
    return rv_type_met(met, widen);
}

rv_dtype rv_common_type(rv_array *const *values, int64_t count) { return meet(values, count, false); }

bool rv_is_within_range(rv_dtype dtype, const rv_array *x) {
    double limit = rv_float_limit(dtype), tiny = dtype == RV_F16 ? 0x1p-25 : dtype == RV_BF16 ? 0x1p-134 : 0x1p-150;
    for (int64_t i = 0; x->contiguous && i < x->size; i++) {
        double size = fabs(((const double *)x->data)[i]);
        if ((size >= limit && size != INFINITY) || (size <= tiny && size != 0)) return false;
    }
    return x->contiguous;
}

static bool is_exact_in(rv_dtype dtype, const rv_array *x) {
    if (rv_holds(dtype, x->dtype)) return true;
    if (x->size != 1 || !x->contiguous) return x->size == 0;
    uint64_t converted = 0;
    rv_convert_baseline.cast(&converted, dtype, x->data, x->dtype, 1);
    return rv_compare_numbers(rv_load_number(&converted, dtype), rv_load_number(x->data, x->dtype)) == 0;
}

/* Any dtype that holds both sides gives the same answer, so a single number may go by its value. */
static rv_dtype comparison_type(rv_array *const *args) {
    for (int i = 0; i < 2; i++)
        if (rv_rounds_to_compare(args[i], args[!i]))
            return rv_is_within_range(args[!i]->dtype, args[i]) ? args[!i]->dtype : RV_ANY;
    rv_dtype candidates[] = {rv_common_type(args, 2), rv_promote(args[0]->dtype, args[1]->dtype), args[0]->dtype,
                             args[1]->dtype};
    for (int i = 0; i < RV_COUNT(candidates); i++)
        if ((i < 2 || !rv_is_float(candidates[i])) && is_exact_in(candidates[i], args[0]) &&
            is_exact_in(candidates[i], args[1]))
            return candidates[i];
    return RV_ANY;
}

rv_types rv_types_of(const rv_rule *rule, rv_array *const *args) {
    rv_typing typing = rule->typing;
    int count = rule->arity;
    if (typing == RV_SELECTION_TYPING) args++, count--;
    rv_dtype common = RV_BOOL;
    switch (typing) {
    case RV_ARITHMETIC_TYPING: common = meet(args, count, true); break;
    case RV_REAL_TYPING: common = rv_real_type(rv_common_type(args, count)); break;
    case RV_COMPARISON_TYPING: common = comparison_type(args); break;
    case RV_TEST_TYPING: common = args[0]->dtype == RV_F64 ? RV_F64 : RV_F32; break;
    case RV_LOGIC_TYPING: break;
    default: common = rv_common_type(args, count);
    }
    rv_types types = {common, rv_is_half(common) && typing != RV_SELECTION_TYPING ? RV_F32 : common,
                      rv_gives_bools(typing) ? RV_BOOL : common, true};
    for (int i = 0; i < count; i++) types.weak &= args[i]->weak;
    return types;
}

rv_dtype rv_result_type(const rv_rule *rule, rv_array *const *args) { return rv_types_of(rule, args).result; }
