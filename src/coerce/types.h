/* The rules that give a result its dtype. */
#pragma once

#include "array/value.h"
#include "kernels/rule.h"

/* NumPy's result_type, but u64 with a signed integer is i64, and bf16 with another type counts as f32. */
rv_dtype rv_promote(rv_dtype a, rv_dtype b);
/* The type that arithmetic is done in: i32, i64, u64, f32 or f64. */
rv_dtype rv_widened(rv_dtype dtype);
/* The type of `/` and the real functions: f32 or f64. */
rv_dtype rv_real_type(rv_dtype dtype);

/* The strong and the weak dtypes that have met so far; RV_ANY is none. */
typedef struct rv_met_types {
    rv_dtype strong, weak;
} rv_met_types;
#define RV_NO_TYPES ((rv_met_types){RV_ANY, RV_ANY})

/* Weak numbers are bool, i64, u64, f64 or c128. An integer past i64 makes the other integers u64. */
static inline bool rv_prevails(rv_dtype weak, rv_dtype other) {
    if (rv_is_complex(weak) || rv_is_complex(other)) return rv_is_complex(weak);
    return other == RV_ANY || other == RV_BOOL || rv_is_float(weak) || (weak == RV_U64 && !rv_is_float(other));
}

static inline void rv_meet(rv_met_types *met, rv_dtype dtype, bool weak) {
    if (!weak) {
        met->strong = met->strong == RV_ANY ? dtype : rv_promote(met->strong, dtype);
    } else if (rv_prevails(dtype, met->weak)) {
        met->weak = dtype;
    }
}

/* Their common type, in which the weak give way; with `widen`, that of their arithmetic. */
rv_dtype rv_type_met(rv_met_types met, bool widen);

/* The common type of numeric values, in which weak ones give way. RV_ANY if any is of another kind. */
rv_dtype rv_common_type(rv_array *const *values, int64_t count);
/* The dtype that a rule gives for numeric arguments. */
rv_dtype rv_result_type(const rv_rule *rule, rv_array *const *args);

/* Whether converting an operand needs a check. */
static inline bool rv_must_fit(rv_dtype to, rv_dtype from) { return to != RV_BOOL && rv_may_refuse(to, from); }

/* Whether x is a weak float that a comparison rounds to the narrower float type of `other`. */
static inline bool rv_rounds_to_compare(const rv_array *x, const rv_array *other) {
    return x->weak && x->dtype == RV_F64 && !other->weak && rv_is_float(other->dtype) && other->dtype != RV_F64;
}
/* Whether an f64 x is seen, with no work run, to hold no number that a float `dtype` rounds to zero or infinity. */
bool rv_is_within_range(rv_dtype dtype, const rv_array *x);

/* How a built-in runs on numeric arguments. */
typedef struct rv_types {
    rv_dtype common;  /* weak operands are rounded to this first */
    rv_dtype working; /* the kernel's; RV_ANY for a comparison that no dtype can make exactly */
    rv_dtype result;
    bool weak;
} rv_types;
rv_types rv_types_of(const rv_rule *rule, rv_array *const *args);
