/* Casts as C expressions, which saturate, round once, and say what they refuse. */
#include "emit/writer.h"
#include "kernels/convert.h"

#include <math.h>

const char *rv_float_text(rv_ctx *cx, double value, rv_dtype dtype) {
    rv_element element = dtype == RV_F32 ? (rv_element){.f32 = (float)value} : (rv_element){.f64 = value};
    return rv_as_number(cx, &element, dtype);
}

const char *rv_limit_text(rv_ctx *cx, rv_dtype dtype, bool is_greatest) {
    if (rv_is_float(dtype)) return is_greatest ? "INFINITY" : "-INFINITY";
    uint64_t limit = is_greatest ? rv_greatest(dtype) : (uint64_t)rv_least(dtype);
    return rv_as_number(cx, &limit, is_greatest ? RV_U64 : RV_I64);
}

/* An integer, brought into the range of another dtype. */
static const char *saturated(rv_ctx *cx, const char *x, rv_dtype from, rv_dtype to) {
    if (rv_least(to) <= rv_least(from) && rv_greatest(to) >= rv_greatest(from)) return x;
    return rv_printed(cx, "within_%s(%s, %s, %s)", rv_c_type(from), x,
                      rv_limit_text(cx, rv_least(to) > rv_least(from) ? to : from, false),
                      rv_limit_text(cx, rv_greatest(to) < rv_greatest(from) ? to : from, true));
}

static const char *truncated(rv_ctx *cx, const char *x, rv_dtype from, rv_dtype to) {
    double beyond = (double)rv_greatest(to) + 1;
    double high = from == RV_F32 ? nextafterf((float)beyond, 0) : nextafter(beyond, 0);
    bool reaches_greatest = (uint64_t)high == rv_greatest(to);
    const char *whole = rv_printed(cx, "(%s)%swithin_%s(%s, %s, %s)", rv_c_type(to), rv_width(to) < 4 ? "(i32)" : "",
                                   rv_c_type(from), x, rv_float_text(cx, (double)rv_least(to), from),
                                   rv_float_text(cx, reaches_greatest ? floor(high) : high, from));
    if (reaches_greatest) return whole;
    return rv_printed(cx, "(%s >= %s ? (%s)%s : %s)", x, rv_float_text(cx, beyond, from), rv_c_type(to),
                      rv_limit_text(cx, to, true), whole);
}

const char *rv_cast_text(rv_nest_writer *n, const char *x, rv_dtype from, rv_dtype to) {
    rv_ctx *cx = n->cx;
    if (from == to) return x;
    if (rv_is_half(from)) return rv_cast_text(n, rv_printed(cx, "rv_from_%s(%s)", rv_dtype_name(from), x), RV_F32, to);
    if (to == RV_BOOL) return rv_printed(cx, "(b8)(%s != 0)", x);
    if (from == RV_BOOL && !rv_is_half(to)) return rv_printed(cx, "(%s)(%s != 0)", rv_c_type(to), x);
    if (rv_is_half(to)) {
        if (from == RV_I64 || from == RV_U64) x = rv_printed(cx, "sticky_%s(%s)", rv_c_type(from), x);
        x = from == RV_F32 || rv_width(from) < 4 ? rv_cast_text(n, x, from, RV_F32)
                                                 : rv_printed(cx, "rounded_to_odd(%s)", x);
        return rv_printed(cx, "rv_to_%s(%s)", rv_dtype_name(to), x);
    }
    if (rv_is_float(from) && !rv_is_float(to)) return truncated(cx, x, from, to);
    return rv_printed(cx, "(%s)%s", rv_c_type(to), rv_is_float(to) ? x : saturated(cx, x, from, to));
}

static const char *refusal_text(rv_nest_writer *n, const char *x, rv_dtype from, rv_dtype to) {
    rv_ctx *cx = n->cx;
    if (rv_is_half(from)) return refusal_text(n, rv_cast_text(n, x, from, RV_F32), RV_F32, to);
    if (rv_is_float(to)) {
        rv_dtype wide = rv_is_float(from) ? from : RV_F64;
        return rv_printed(cx, "is_finite_past_%s(%s, %s)", rv_c_type(wide), rv_cast_text(n, x, from, wide),
                          rv_float_text(cx, rv_float_limit(to), RV_F64));
    }
    if (!rv_is_float(from)) return rv_printed(cx, "%s != %s", saturated(cx, x, from, to), x);
    return rv_printed(cx, "!is_whole_within_%s(%s, %s, %s)", rv_c_type(from), x,
                      rv_float_text(cx, (double)rv_least(to), from),
                      rv_float_text(cx, (double)rv_greatest(to) + 1, from));
}

void rv_write_cast(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    rv_dtype from = n->instructions[own->in[0]].dtype;
    const char *x = rv_value_text(n, own->in[0]);
    if (own->faulting_part != RV_NONE && from != RV_BOOL && rv_may_refuse(own->dtype, from))
        rv_line(n->page, "%s |= %s;", rv_fault_text(n, value, "int"), refusal_text(n, x, from, own->dtype));
    rv_define(n, value,
              own->is_exact ? rv_printed(n->cx, "(%s)%s", rv_c_type(own->dtype), x)
                            : rv_cast_text(n, x, from, own->dtype));
}
