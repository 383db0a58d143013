/* ravel info: one summary for each array, member or column. */
#include "report.h"

#include <math.h>
#include <stdio.h>

enum { BINS = 16, HISTOGRAM_SAMPLE = 1 << 18 };

typedef struct survey {
    const command *line;
    const char *file, *member; /* NULL if the file is one array */
    rv_array *record;          /* what `index` is a field of */
    int64_t index;
    rv_array *rate; /* of the sound whose samples are next, or NULL */
    int printed;
    bool failed;
} survey;

/* The language fuses each count into one pass with no temporary. */
static int64_t count_where(rv_ctx *cx, const char *program, rv_array *x) {
    if (rv_dtype_of(x) < RV_F16) return 0; /* bools and integers */
    return rv_to_int(cx, rv_call(cx, rv_compile(cx, program), &x, 1));
}

static void add_statistics(rv_ctx *cx, fields *facts, rv_array *x, int64_t size) {
    int64_t nans = count_where(cx, "x => sum(isNaN(x))", x);
    rv_summary_options options = {.skipnan = nans > 0};
    add_field(facts, "min", size > nans ? rv_summarise(cx, RV_MIN_OF, x, &options) : rv_null(cx));
    add_field(facts, "max", size > nans ? rv_summarise(cx, RV_MAX_OF, x, &options) : rv_null(cx));
    bool bounded = size == nans || (isfinite(rv_to_float(cx, facts->values[facts->count - 1])) &&
                                    isfinite(rv_to_float(cx, facts->values[facts->count - 2])));
    add_field(facts, "mean", size > nans ? rv_summarise(cx, RV_MEAN, x, &options) : rv_null(cx));
    add_field(facts, "nan", rv_int(cx, nans));
    add_field(facts, "inf", rv_int(cx, bounded ? 0 : count_where(cx, "x => sum(abs(x) == Infinity)", x)));
}

/* Of the finite values, or of a random sample of them. */
static void print_histogram(rv_ctx *cx, rv_array *x, int64_t size) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char program[] =
        "(x, n, bins) => {\n"
        "  s = vectorize(x)\n"
        "  s = cast(size(s) > n ? s[floor(random([n], 0) * size(s))] : s, 'f64') / 2\n"
        "  s = s[isFinite(s)]\n"
        "  span = size(s) == 0 ? 0 : max(s) - min(s)\n"
        "  return span == 0 ? [] : bincount(min(cast((s - min(s)) / span * bins, 'i64'), bins - 1))\n"
        "}";
    if (size < 2) return;
    rv_array *counts =
        rv_call(cx, rv_compile(cx, program), (rv_array *[]){x, rv_int(cx, HISTOGRAM_SAMPLE), rv_int(cx, BINS)}, 3);
    if (rv_length(counts) == 0) return;
    double tallest = rv_to_float(cx, rv_max_of(cx, counts, 0));
    fputs("  ", stdout);
    for (int i = 0; i < BINS && rv_error(cx) == RV_OK; i++)
        fputs(bars[(int)ceil(8 * rv_to_float(cx, rv_item(cx, counts, i)) / tallest)], stdout);
}

static void print_summary(rv_ctx *cx, const survey *walk, rv_array *x, const fields *facts, int first) {
    printf("%s%s%s  %s", styled(BOLD), printable(cx, walk->member ? walk->member : walk->file), styled(PLAIN),
           type_text(cx, x));
    for (int i = first; i < facts->count; i++) {
        if (rv_kind_of(facts->values[i]) == RV_NULL) continue;
        printf("%s%s%s%s %s", i == first + 1 ? "\n  " : "  ", styled(DIM), facts->names[i], styled(PLAIN),
               brief_text(cx, facts->values[i]));
    }
    if (rv_kind_of(x) == RV_NUMERIC && !is_complex(x)) print_histogram(cx, x, rv_to_int(cx, facts->values[first]));
    putchar('\n');
}

static void summarise(rv_ctx *cx, survey *walk, rv_array *x) {
    fields facts = {0};
    rv_dims shape = rv_dims_of(x);
    int64_t size = 1;
    for (int axis = 0; axis < shape.rank; axis++) size *= shape.sizes[axis];
    add_field(&facts, "file", rv_string(cx, walk->file));
    if (walk->member) add_field(&facts, "member", rv_string(cx, walk->member));
    add_field(&facts, "dtype", rv_string(cx, rv_dtype_name(rv_dtype_of(x))));
    add_field(&facts, "shape", rv_from(cx, shape.sizes, RV_I64, RV_DIMS(shape.rank)));
    int first = facts.count;
    add_field(&facts, "size", rv_int(cx, size));
    if (walk->rate) {
        add_field(&facts, "rate", walk->rate);
        add_field(&facts, "duration", rv_div(cx, rv_int(cx, rv_length(x)), walk->rate));
    }
    if (is_complex(x))
        add_field(&facts, "nan", rv_int(cx, count_where(cx, "x => sum(isNaN(x))", x)));
    else if (rv_kind_of(x) == RV_NUMERIC)
        add_statistics(cx, &facts, x, size);
    if (rv_error(cx) != RV_OK) return;
    if (for_person(walk->line))
        print_summary(cx, walk, x, &facts, first);
    else
        print_json_row(cx, rv_record(cx, facts.names, facts.values, facts.count), walk->printed++);
}

static void visit(rv_ctx *cx, survey *walk, rv_array *value);

static rv_array *visit_field(rv_ctx *cx, void *user) {
    survey *walk = user;
    visit(cx, walk, rv_field_at(cx, walk->record, walk->index));
    return NULL;
}

static void visit(rv_ctx *cx, survey *walk, rv_array *value) {
    if (!value) return;
    if (rv_kind_of(value) != RV_RECORD) {
        summarise(cx, walk, value);
        return;
    }
    const char *outer = walk->member;
    rv_array *keys = rv_keys(cx, value);
    if (!outer && for_person(walk->line))
        printf("%s: %s\n", printable(cx, walk->file), counted(cx, rv_length(value), "member"));
    for (int64_t i = 0; i < rv_length(value) && rv_may_continue(cx); i++) {
        walk->member = member_name(cx, outer, rv_item(cx, keys, i));
        walk->record = value;
        walk->index = i;
        rv_framed(cx, NULL, visit_field, walk);
        walk->failed |= carry_on(cx);
    }
}

/* An archive with the same two members is still shown member by member. */
static bool is_sound(rv_ctx *cx, const char *file, rv_array *value) {
    rv_format format = rv_format_of(file);
    if (rv_kind_of(value) != RV_RECORD || (format != RV_FORMAT_AUTO && format < RV_FORMAT_WAV)) return false;
    static const char test[] =
        "r => equalsDeep(keys(r), ['samples', 'rate']) && member(dtype(r.samples), ['f32', 'f64']) && "
        "dtype(r.rate) == 'i64' && size(r.rate) == 1";
    return rv_to_bool(cx, rv_call(cx, rv_compile(cx, test), &value, 1));
}

static rv_array *visit_file(rv_ctx *cx, void *user) {
    survey *walk = user;
    walk->member = NULL;
    rv_array *value = load_file(cx, walk->line, walk->file);
    walk->rate = is_sound(cx, walk->file, value) ? rv_field(cx, value, "rate") : NULL;
    visit(cx, walk, walk->rate ? rv_field(cx, value, "samples") : value);
    return NULL;
}

int run_info(rv_ctx *cx, const command *line) {
    survey walk = {.line = line};
    for (int i = 0; i < line->operand_count; i++) {
        walk.file = line->operands[i];
        rv_framed(cx, NULL, visit_file, &walk);
        walk.failed |= carry_on(cx);
    }
    if (!for_person(line) && (walk.printed || !walk.failed)) end_json_rows(walk.printed);
    return walk.failed ? EXIT_ERROR : 0;
}
