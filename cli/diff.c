/* ravel diff: one verdict for each pair of arrays, members or columns. */
#include "compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_TRANSPOSES = 24 };

typedef struct comparison {
    const command *line;
    const char *member;
    rv_array *a, *b, *key; /* two records, and the name of the fields to compare next */
    int printed;
    bool different, failed;
} comparison;

static tally tally_of(rv_ctx *cx, const comparison *diff, rv_array *a, rv_array *b) {
    tally sums = {.rtol = diff->line->rtol, .atol = diff->line->atol};
    if (b) compare_values(cx, a, b, &sums);
    return sums;
}

/* The search for axes that give b the shape of a, and if possible its values. */
typedef struct transposes {
    const comparison *diff;
    rv_array *a, *b;
    rv_dims wanted, given;
    int axes[RV_MAX_RANK], best[RV_MAX_RANK];
    int tried;
    int64_t fewest; /* elements that differ under the best */
} transposes;

static rv_array *try_transpose(rv_ctx *cx, void *user) {
    transposes *search = user;
    int64_t differing =
        tally_of(cx, search->diff, search->a, rv_transpose(cx, search->b, search->axes, search->given.rank)).differing;
    if (search->tried++ == 0 || differing < search->fewest) {
        search->fewest = differing;
        memcpy(search->best, search->axes, sizeof search->best);
    }
    return NULL;
}

/* Returns false if the sizes of one shape are not those of the other. Later axes come first, so T is tried first. */
static bool search_axes(rv_ctx *cx, transposes *search, int position, uint64_t used) {
    if (position == search->given.rank) return rv_framed(cx, NULL, try_transpose, search), true;
    for (int axis = search->given.rank; axis-- > 0;) {
        if (used >> axis & 1 || search->given.sizes[axis] != search->wanted.sizes[position]) continue;
        search->axes[position] = axis;
        if (!search_axes(cx, search, position + 1, used | (uint64_t)1 << axis)) return false;
        if (search->fewest == 0 || search->tried >= MOST_TRANSPOSES || rv_error(cx) != RV_OK) break;
    }
    return search->tried > 0;
}

/* NULL if no transpose explains the difference. */
static const char *transpose_note(rv_ctx *cx, const comparison *diff, rv_array *a, rv_array *b) {
    transposes search = {.diff = diff, .a = a, .b = b, .wanted = rv_dims_of(a), .given = rv_dims_of(b)};
    bool same_shape = same_dims(a, b);
    if (rv_kind_of(a) != RV_NUMERIC || rv_kind_of(b) != RV_NUMERIC || search.given.rank != search.wanted.rank)
        return NULL;
    if (same_shape && (search.given.rank != 2 || search.given.sizes[0] != search.given.sizes[1])) return NULL;
    if (!search_axes(cx, &search, 0, 0) || (same_shape && search.fewest > 0)) return NULL;
    const char *call = "transpose(B";
    for (int i = 0; i < search.given.rank; i++) call = formatted(cx, "%s, %d", call, search.best[i]);
    if (search.fewest == 0) return formatted(cx, "they differ only by a transpose: A equals %s)", call);
    return formatted(cx, "the shapes differ by a transpose, and %lld elements differ from %s)",
                     (long long)search.fewest, call);
}

static rv_array *indices_of(rv_ctx *cx, const place *where) {
    return rv_from(cx, where->indices, RV_I64, RV_DIMS(where->depth));
}

static double cosine_of(const tally *sums) {
    return (double)(sums->product / (sqrtl(sums->a_squares) * sqrtl(sums->b_squares)));
}

static const char *describe(rv_ctx *cx, rv_array *value) { return value ? type_text(cx, value) : "missing"; }

static void print_worst(rv_ctx *cx, const char *name, const worst *found) {
    if (found->error > 0)
        printf("  worst %s error %.6Lg at %s: %.9Lg against %.9Lg\n", name, found->error,
               json_text(cx, indices_of(cx, &found->where)), found->a, found->b);
}

/* `sums` is NULL if the two could not be compared. */
static void print_verdict(rv_ctx *cx, const comparison *diff, rv_array *a, rv_array *b, const tally *sums,
                          const char *note) {
    if (diff->member) printf("%s%s%s: ", styled(BOLD), printable(cx, diff->member), styled(PLAIN));
    if (!sums)
        printf("%s: A is %s, B is %s\n", a && b ? "the shapes differ" : "in one file only", describe(cx, a),
               describe(cx, b));
    else if (sums->differing == 0)
        printf("equal%s (%s)\n", sums->absolute.error > 0 ? " within tolerance" : "",
               counted(cx, sums->size, "element"));
    else
        printf("%lld of %lld elements differ, the first at %s\n", (long long)sums->differing, (long long)sums->size,
               json_text(cx, indices_of(cx, &sums->first)));
    if (sums && sums->not_finite)
        printf("  %lld with a NaN or an infinity, the first at %s\n", (long long)sums->not_finite,
               json_text(cx, indices_of(cx, &sums->first_not_finite)));
    if (sums && sums->absolute.error > 0) {
        print_worst(cx, "absolute", &sums->absolute);
        print_worst(cx, "relative", &sums->relative);
        if (!isnan(cosine_of(sums))) printf("  cosine similarity %.9g\n", cosine_of(sums));
    }
    if (note) printf("  %s\n", note);
}

static rv_array *verdict_record(rv_ctx *cx, const comparison *diff, rv_array *a, rv_array *b, const tally *sums,
                                const char *note) {
    fields facts = {0};
    if (diff->member) add_field(&facts, "member", rv_string(cx, diff->member));
    add_field(&facts, "equal", rv_bool(cx, sums && sums->differing == 0));
    add_field(&facts, "a", rv_string(cx, describe(cx, a)));
    add_field(&facts, "b", rv_string(cx, describe(cx, b)));
    if (sums) {
        add_field(&facts, "size", rv_int(cx, sums->size));
        add_field(&facts, "differing", rv_int(cx, sums->differing));
        if (sums->differing) add_field(&facts, "first_at", indices_of(cx, &sums->first));
        if (sums->not_finite) add_field(&facts, "not_finite", rv_int(cx, sums->not_finite));
        add_field(&facts, "max_absolute_error", rv_float(cx, (double)sums->absolute.error));
        if (sums->absolute.error > 0) add_field(&facts, "absolute_at", indices_of(cx, &sums->absolute.where));
        add_field(&facts, "max_relative_error", rv_float(cx, (double)sums->relative.error));
        if (sums->relative.error > 0) add_field(&facts, "relative_at", indices_of(cx, &sums->relative.where));
        add_field(&facts, "cosine", isnan(cosine_of(sums)) ? rv_null(cx) : rv_float(cx, cosine_of(sums)));
    }
    if (!sums && !note) note = a && b ? "the shapes differ" : "in one file only";
    if (note) add_field(&facts, "note", rv_string(cx, note));
    return rv_record(cx, facts.names, facts.values, facts.count);
}

/* Either may be NULL, for a member that its file lacks. */
static void judge(rv_ctx *cx, comparison *diff, rv_array *a, rv_array *b) {
    bool comparable = a && b && same_dims(a, b) && (rv_kind_of(a) == RV_RECORD) == (rv_kind_of(b) == RV_RECORD);
    tally sums = tally_of(cx, diff, a, comparable ? b : NULL);
    bool different = !comparable || sums.differing > 0;
    const char *note = different ? transpose_note(cx, diff, a, b) : NULL;
    if (rv_error(cx) != RV_OK) return;
    diff->different |= different;
    if (for_person(diff->line))
        print_verdict(cx, diff, a, b, comparable ? &sums : NULL, note);
    else
        print_json_row(cx, verdict_record(cx, diff, a, b, comparable ? &sums : NULL, note), diff->printed++);
}

static void visit(rv_ctx *cx, comparison *diff, rv_array *a, rv_array *b);

static rv_array *visit_fields(rv_ctx *cx, void *user) {
    comparison *diff = user;
    rv_array *a = find_field(cx, diff->a, diff->key), *b = find_field(cx, diff->b, diff->key);
    visit(cx, diff, a, b);
    return NULL;
}

static void visit(rv_ctx *cx, comparison *diff, rv_array *a, rv_array *b) {
    if (rv_kind_of(a) != RV_RECORD || rv_kind_of(b) != RV_RECORD) {
        judge(cx, diff, a, b);
        return;
    }
    const char *outer = diff->member;
    rv_array *keys[] = {rv_keys(cx, a), rv_keys(cx, b)}, *seen = rv_member(cx, keys[1], keys[0]);
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0; i < rv_length(keys[side]) && rv_may_continue(cx); i++) {
            diff->key = rv_item(cx, keys[side], i);
            if (side == 1 && rv_to_bool(cx, rv_item(cx, seen, i))) continue;
            diff->member = member_name(cx, outer, diff->key);
            diff->a = a;
            diff->b = b;
            rv_framed(cx, NULL, visit_fields, diff);
            diff->failed |= carry_on(cx);
        }
    }
}

/* Against a bare array, a record stands for its one member, or for the matrix of its columns. */
static rv_array *as_array_like(rv_ctx *cx, rv_array *value, rv_array *other) {
    if (rv_kind_of(value) != RV_RECORD || rv_kind_of(other) == RV_RECORD || rv_error(cx) != RV_OK) return value;
    int64_t count = rv_length(value);
    rv_array **members = scratch(cx, count, sizeof *members);
    for (int64_t i = 0; members && i < count; i++) members[i] = rv_field_at(cx, value, i);
    if (rv_error(cx) != RV_OK || count == 0) return value;
    if (count == 1 && (rv_dims_of(members[0]).rank != 1 || rv_dims_of(other).rank != 2)) return members[0];
    rv_array *columns = rv_list(cx, members, count);
    return rv_dims_of(columns).rank == 2 ? rv_t(cx, columns) : value;
}

int run_diff(rv_ctx *cx, const command *line) {
    comparison diff = {.line = line};
    rv_array *a = load_file(cx, line, line->operands[0]), *b = load_file(cx, line, line->operands[1]);
    visit(cx, &diff, as_array_like(cx, a, b), as_array_like(cx, b, a));
    if (!for_person(line) && (diff.printed || rv_error(cx) == RV_OK)) end_json_rows(diff.printed);
    return diff.failed ? EXIT_ERROR : diff.different ? EXIT_DIFFERENT : 0;
}
