#include "lang/spelling.h"

#include "lang/names.h"
#include "lang/token.h"

#include <stdio.h>

typedef struct spelling {
    const char *theirs, *ours;
} spelling;

/* Names that differ only in case or underscores need no entry: the nearest name finds them. */
static const spelling functions[] = {
    {"absolute", "abs"},
    {"fabs", "abs"},
    {"subtract", "sub"},
    {"multiply", "mul"},
    {"divide", "div"},
    {"true_divide", "div"},
    {"power", "pow"},
    {"remainder", "mod"},
    {"negative", "neg"},
    {"maximum", "max"},
    {"minimum", "min"},
    {"amax", "max"},
    {"amin", "min"},
    {"clamp", "clip"},
    {"equal", "eq"},
    {"not_equal", "ne"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"logical_and", "and"},
    {"logical_or", "or"},
    {"logical_xor", "xor"},
    {"logical_not", "not"},
    {"bitwise_and", "bitAnd"},
    {"bitwise_or", "bitOr"},
    {"bitwise_xor", "bitXor"},
    {"invert", "bitNot"},
    {"left_shift", "shiftLeft"},
    {"right_shift", "shiftRight"},
    {"rint", "round"},
    {"arcsin", "asin"},
    {"arccos", "acos"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arcsinh", "asinh"},
    {"arccosh", "acosh"},
    {"arctanh", "atanh"},
    {"expit", "sigmoid"},
    {"concatenate", "concat"},
    {"cat", "concat"},
    {"flip", "reverseAxis"},
    {"permute", "transpose"},
    {"take_along_axis", "gatherAlong"},
    {"index_select", "gather"},
    {"argwhere", "nonzero"},
    {"flatnonzero", "nonzero"},
    {"repeat", "replicateAxis"},
    {"repeat_interleave", "replicateAxis"},
    {"sliding_window_view", "windows"},
    {"array_equal", "equalsDeep"},
    {"numel", "size"},
    {"dot", "matmul"},
    {"mm", "matmul"},
    {"bmm", "matmul"},
    {"identity", "eye"},
    {"solve", "solveMatrix"},
    {"inv", "invertMatrix"},
    {"rand", "random"},
    {"randn", "randomNormal"},
    {"randperm", "permutation"},
    {"standard_normal", "randomNormal"},
    {"permute_dims", "transpose"},
    {"cumulative_sum", "cumsum"},
    {"cumulative_prod", "cumprod"},
    {"vector_norm", "norm"},
    {"matrix_norm", "norm"},
    {"unique_values", "unique"},
    {"unique_counts", "uniqueAll"},
    {"unique_inverse", "uniqueAll"},
    {"result_type", "promoteTypes"},
    {"finfo", "dtypeInfo"},
    {"iinfo", "dtypeInfo"},
    {"allclose", "all(isClose(a, b))"},
    {"randint", "cast(random(shape) * n, 'i64')"},
    {"shuffle", "x = x[permutation(shape(x)[0])]"},
    {"range", "arange"},
    {"print", "show"},
    {"str", "text"},
    {"average", "mean"},
    {"None", "null"},
    {"nan", "NaN"},
    {"inf", "Infinity"},
    {"astype", "cast(x, 'f32')"},
    {"to", "cast(x, 'f32')"},
    {"expand_dims", "x[newaxis] or x[:, newaxis]"},
    {"unsqueeze", "x[newaxis] or x[:, newaxis]"},
    {"flatten", "vectorize(x)"},
    {"ravel", "vectorize(x)"},
    {"swapaxes", "transpose(x, 1, 0)"},
    {"vstack", "concat(a, b)"},
    {"hstack", "concat(a, b, axis=-1)"},
    {"append", "x = concat(x, [item])"},
    {"push", "x = concat(x, [item])"},
    {"len", "shape(x)[0]"},
    {"length", "shape(x)[0]"},
    {"ndim", "size(shape(x))"},
    {"array", "the list itself, or cast(list, 'f32')"},
    {"asarray", "the list itself, or cast(list, 'f32')"},
    {"tensor", "the list itself, or cast(list, 'f32')"},
    {"zeros_like", "zeros(shape(x), dtype(x))"},
    {"ones_like", "ones(shape(x), dtype(x))"},
    {"full_like", "full(shape(x), value, dtype(x))"},
    {"empty", "zeros(shape)"},
    {"square", "x * x"},
    {"relu", "max(x, 0)"},
    {"nansum", "sum(x, skipnan=true)"},
    {"nanmean", "mean(x, skipnan=true)"},
    {"nanmax", "max(x, skipnan=true)"},
    {"nanmin", "min(x, skipnan=true)"},
    {"percentile", "quantile(x, p / 100)"},
    {"masked_fill", "where(mask, value, x)"},
    {"copy", "y = x: a change to one never shows in the other"},
    {"clone", "y = x: a change to one never shows in the other"},
    {"float32", "'f32'"},
    {"float64", "'f64'"},
    {"float16", "'f16'"},
    {"int32", "'i32'"},
    {"int64", "'i64'"},
    {"uint8", "'u8'"},
    {"int8", "'i8'"},
    {"float", "cast(x, 'f64')"},
    {"int", "cast(x, 'i64')"},
};

static const spelling parameters[] = {{"dim", "axis"},
                                      {"dims", "axes"},
                                      {"dim", "axes"},
                                      {"dims", "axis"},
                                      {"axes", "axis"},
                                      {"keepdim", "keepdims"},
                                      {"correction", "ddof"},
                                      {"size", "shape"},
                                      {"newshape", "shape"},
                                      {"fill_value", "value"},
                                      {"constant_values", "value"},
                                      {"pad_width", "widths"},
                                      {"num", "count"},
                                      {"steps", "count"},
                                      {"shift", "by"},
                                      {"k", "offset"},
                                      {"diagonal", "offset"},
                                      {"input", "x"},
                                      {"a", "x"},
                                      {"x", "a"}};

static const char *const modules[] = {"np",     "numpy",  "jnp",   "torch",   "F",    "nn",  "functional",
                                      "linalg", "random", "scipy", "special", "math", "Math"};

static bool starts_with_module(const char *text) {
    rv_token name = {.text = text, .bytes = rv_name_bytes(text)};
    for (int i = 0; text[name.bytes] == '.' && i < RV_COUNT(modules); i++)
        if (rv_token_is(&name, modules[i])) return rv_name_bytes(text + name.bytes + 1) > 0;
    return false;
}

bool rv_respell_function(rv_ctx *cx, const char *text) {
    bool has_prefix = starts_with_module(text);
    while (starts_with_module(text)) text += rv_name_bytes(text) + 1;
    char name[64];
    snprintf(name, sizeof name, "%.*s", rv_name_bytes(text), text);
    const char *ours = NULL;
    for (int i = 0; i < RV_COUNT(functions); i++)
        if (strcmp(name, functions[i].theirs) == 0) ours = functions[i].ours;
    if (!has_prefix) {
        if (ours) rv_elaborate(cx, "; in Ravel, write %s", ours);
        return ours;
    }
    if (strcmp(name, "reshape") == 0) ours = "view(x, shape)";
    if (strcmp(name, "take") == 0) ours = "gather";
    if (!ours && (rv_find_row(name) || strcmp(name, "pi") == 0 || strcmp(name, "newaxis") == 0)) ours = name;
    rv_elaborate(cx, "; names take no prefix in Ravel%s%s", ours ? ": write " : "", ours ? ours : "");
    rv_guess guess = {.wanted = name};
    for (int i = 0; !ours && rv_function_at(i); i++) rv_consider(&guess, rv_function_at(i)->name);
    rv_suggest(cx, &guess);
    return true;
}

bool rv_respell_argument(const rv_match *call, const char *name) {
    for (int i = 0; i < RV_COUNT(parameters); i++) {
        for (int j = 0; j < call->parameter_count && strcmp(name, parameters[i].theirs) == 0; j++) {
            rv_token known = {.text = call->parameters[j].name, .bytes = call->parameters[j].name_bytes};
            if (call->parameters[j].is_rest || !rv_token_is(&known, parameters[i].ours)) continue;
            rv_elaborate(call->cx, "; in Ravel, write %s=", parameters[i].ours);
            return true;
        }
    }
    return false;
}
