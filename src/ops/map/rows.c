/* The table's element-wise functions and summaries. */
#include "ops/fold/count.h"
#include "ops/row.h"

static rv_array *cast(rv_match *call) { return rv_cast(call->cx, call->args[0], rv_arg_dtype(call, 1)); }

static rv_array *bitcast(rv_match *call) { return rv_bitcast(call->cx, call->args[0], rv_arg_dtype(call, 1)); }

/* `axis` is the position of the first option. They point into `chosen`. */
static rv_summary_options options_of(rv_match *call, int axis, rv_axes *chosen) {
    rv_summary_options options = {.keepdims = rv_arg_flag(call, axis + 1)};
    if (call->parameter_count > axis + 2) options.skipnan = rv_arg_flag(call, axis + 2);
    if (call->parameter_count > axis + 3 && call->args[axis + 3]) options.ddof = rv_arg_real(call, axis + 3);
    if (call->args[axis]) {
        *chosen = rv_axes_from(call->cx, call->args[axis]);
        options.axes = chosen->axes;
        options.axis_count = chosen->count;
    }
    return options;
}

static rv_array *summarise_with(rv_match *call, int axis) {
    rv_axes chosen;
    rv_summary_options options = options_of(call, axis, &chosen);
    return rv_summarise(call->cx, call->row->summary, call->args[0], &options);
}

static rv_array *count_nonzero(rv_match *call) {
    rv_axes chosen;
    rv_summary_options options = options_of(call, 1, &chosen);
    return rv_count_nonzero_with(call->cx, call->args[0], &options);
}

static rv_array *summarise(rv_match *call) { return summarise_with(call, 1); }

static rv_array *extreme(rv_match *call) {
    if (!call->args[1]) return summarise_with(call, 2);
    if (call->args[2] || call->args[3] || call->args[4])
        return rv_fail(call->cx, RV_ERROR_TYPE,
                       "two operands go element by element, with no axis, keepdims or skipnan");
    return rv_call_builtin(call->cx, call->row->op, call->args);
}

static rv_array *norm(rv_match *call) {
    rv_norm_options options = {.keepdims = rv_arg_flag(call, 3)};
    rv_array *ord = call->args[1];
    if (ord && ord->kind == RV_STRING) {
        options.kind =
            rv_arg_choice(call, 1, (const char *[]){"fro", "nuc", NULL}) ? RV_NORM_NUCLEAR : RV_NORM_EUCLIDEAN;
    } else if (ord) {
        options.kind = RV_NORM_ORDER;
        options.ord = rv_arg_real(call, 1);
    }
    rv_axes chosen;
    if (call->args[2]) {
        chosen = rv_axes_from(call->cx, call->args[2]);
        options.axes = chosen.axes;
        options.axis_count = chosen.count;
    }
    return rv_norm(call->cx, call->args[0], &options);
}

#define GROUP "Element by element"
#define BUILTIN(operation) .is_builtin = true, .op = operation
#define SUMMARIES "Summaries"
#define OPTIONS "axis=null, keepdims=false, skipnan=false"
#define SUMMARY(kind) .adapter = summarise, .summary = kind, .positional = 1
#define EXTREME(kind) .adapter = extreme, .summary = kind, .positional = 2, .method = RV_RECEIVER_ALONE

static const rv_row rows[] = {
#define RULE(...)
#define FUNCTION(name, operation, text, typing, arity, commutes, cost, dtypes, ...)                                    \
    {{text, GROUP, __VA_ARGS__}, BUILTIN(operation)},
#include "kernels/rules/list.h"

    {{"minimum", GROUP, "a, b", "The lesser of each pair. NaN propagates.", "minimum([4, 2, 7], 3)", "[3, 2, 3]"},
     BUILTIN(RV_MIN)},
    {{"maximum", GROUP, "a, b", "The greater of each pair. NaN propagates.", "maximum([-4, 2], 0)", "[0, 2]"},
     BUILTIN(RV_MAX)},
    {{"clip", GROUP, "x, low, high", "x, held between low and high.", "clip([-4, 3, 12], 0, 9)", "[0, 3, 9]"},
     BUILTIN(RV_CLIP)},
    {{"where", GROUP, "condition, a, b", "a where the condition holds, else b. Unlike ?: it evaluates all of both.",
      "where([true, false], 1, [8, 9])", "[1, 9]"},
     BUILTIN(RV_WHERE)},
    {{"cast", GROUP, "x, dtype", "x in another dtype. To an integer type it truncates and saturates, and NaN gives 0.",
      "cast([400.3, -23, 23.9], 'u8')", "[255, 0, 23]"},
     .adapter = cast,
     .is_elementwise = true},
    {{"bitcast", GROUP, "x, dtype", "The same bytes as another dtype. A different width rescales the last axis.",
      "bitcast(cast([1], 'f32'), 'u32')", "[1065353216]"},
     .adapter = bitcast},

    {{"min", SUMMARIES, "x, y=null, " OPTIONS,
      "The least element of x, or along the named axis. With y, the lesser of each pair. NaN propagates.",
      "[min([4, 2, 7]), min([4, 2, 7], 3)]", "[2, [3, 2, 3]]"},
     BUILTIN(RV_MIN),
     EXTREME(RV_MIN_OF)},
    {{"max", SUMMARIES, "x, y=null, " OPTIONS,
      "The greatest element of x, or along the named axis. With y, the greater of each pair. NaN propagates.",
      "max([[1, 5], [7, 2]], axis=1)", "[5, 7]"},
     BUILTIN(RV_MAX),
     EXTREME(RV_MAX_OF)},
    {{"sum", SUMMARIES, "x, " OPTIONS, "The total of x, or along the named axis or axes. Integer sums are exact.",
      "sum([[1, 2], [3, 4]], axis=0)", "[4, 6]"},
     SUMMARY(RV_SUM)},
    {{"prod", SUMMARIES, "x, " OPTIONS, "The product of x, or along the named axis or axes.", "prod([2, 3, 4])", "24"},
     SUMMARY(RV_PROD)},
    {{"mean", SUMMARIES, "x, " OPTIONS, "The average of x, or along the named axis or axes.",
      "mean([1, NaN, 4], skipnan=true)", "2.5"},
     SUMMARY(RV_MEAN)},
    {{"var", SUMMARIES, "x, " OPTIONS ", ddof=0",
      "The variance of x, or along the named axis or axes. It divides by the count less ddof, so 1 gives a sample's.",
      "var([1, 5], ddof=1)", "8.0"},
     SUMMARY(RV_VAR)},
    {{"std", SUMMARIES, "x, " OPTIONS ", ddof=0", "The standard deviation, which is the square root of var.",
      "std([1, 5])", "2.0"},
     SUMMARY(RV_STD)},
    {{"norm", SUMMARIES, "x, ord=null, axis=null, keepdims=false",
      "The root of the sum of squares of x, or along the named axis or axes, with no overflow on the way. With ord, it "
      "is NumPy's norm of that order: any number for vectors, and for matrices 1, 2, Infinity, their negatives, "
      "\"fro\" or \"nuc\".",
      "norm([[3, 4], [5, 12]], axis=1)", "[5.0, 13.0]"},
     .adapter = norm,
     .positional = 2},
    {{"any", SUMMARIES, "x, " OPTIONS, "Whether any element is true, in all of x or along the named axis or axes.",
      "any([[0, 1], [0, 0]], axis=1)", "[true, false]"},
     SUMMARY(RV_ANY_OF)},
    {{"all", SUMMARIES, "x, " OPTIONS, "Whether every element is true, in all of x or along the named axis or axes.",
      "all([3, 1] > 0)", "true"},
     SUMMARY(RV_ALL_OF)},
    {{"argmin", SUMMARIES, "x, " OPTIONS,
      "The index of the first NaN or else the first least element: flat, or along the named axis.", "argmin([4, 2, 2])",
      "1"},
     SUMMARY(RV_ARGMIN)},
    {{"argmax", SUMMARIES, "x, " OPTIONS,
      "The index of the first NaN or else the first greatest element: flat, or along the named axis.",
      "argmax([[1, 5], [7, 2]], axis=1)", "[1, 0]"},
     SUMMARY(RV_ARGMAX)},
    {{"countNonzero", SUMMARIES, "x, axis=null, keepdims=false",
      "How many elements are not zero, in all of x or along the named axis or axes.", "countNonzero([3, 0, NaN])", "2"},
     .adapter = count_nonzero,
     .positional = 1},
    {{"cumsum", SUMMARIES, "x, axis=null", "Running totals of the flattened x, or along the named axis.",
      "cumsum([1, 2, 3])", "[1, 3, 6]"},
     .along_axis = rv_cumsum,
     .positional = 1},
};

const rv_row_group rv_elementwise_rows = {rows, RV_COUNT(rows)};
