/* The supplier that builds passes as they are needed. What it has loaded serves the whole process.
 *
 * Code is built for exact sizes and constants. A program whose sizes or constants keep changing must not wait for the
 * compiler at each call, so only the first few forms of a plan are built at once. Any other is interpreted until that
 * has taken about as long as building it would. */
#include "array/scope.h"
#include "emit/build.h"
#include "emit/emit.h"
#include "emit/hosted.h"
#include "run/compiled.h"

#include <pthread.h>

enum { FORMS_AT_ONCE = 3, MOST_LOADED = 1024, WAITING = 256 };
static const double WORK_OF_BUILDING = 0x1p31;

typedef struct loaded_plan {
    const rv_compiled_plan *compiled;
    uint64_t outline;
    rv_isa isa;
} loaded_plan;

static struct {
    pthread_mutex_t lock;
    loaded_plan loaded[MOST_LOADED];
    int count;
    struct {
        uint64_t key;
        double work;
    } waiting[WAITING];
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The types of ravel/compiled.h, which need not be installed. */
static const char types[] =
    "typedef struct { void (*run)(void *const *, char *, bool *, int64_t, int64_t); int64_t parts; } "
    "rv_compiled_nest;\n"
    "typedef struct { int64_t stage; uint64_t bits; } rv_compiled_number;\n"
    "typedef struct { uint64_t key; const rv_compiled_nest *nests; const rv_compiled_number *numbers;\n"
    "                 int64_t number_count, work_bytes, zeroed_bytes; } rv_compiled_plan;\n";

static const rv_compiled_plan *build(rv_ctx *cx, const rv_bound_plan *bound, const rv_compiled_plan *sibling) {
    rv_compiled_number *numbers;
    int count = rv_find_constants(cx, bound, &numbers);
    /* Numbers that have changed are not constants after all. */
    for (int i = 0, kept = 0; sibling && numbers && i <= sibling->number_count; i++) {
        if (i == sibling->number_count)
            count = kept;
        else if (rv_bits_given(bound, (int)sibling->numbers[i].stage) == sibling->numbers[i].bits)
            numbers[kept++] = sibling->numbers[i];
    }
    rv_hosted_file file = {rv_read_excerpts(cx),
                           {.cx = cx},
                           {.cx = cx},
                           .x86_bytes = cx->isa == RV_ISA_AVX512 ? 64
                                        : cx->isa == RV_ISA_AVX2 ? 32
                                                                 : 0};
    rv_write_hosted(&file, "", bound, numbers, count);
    const char *code = rv_printed(cx, "%s%s%sconst rv_compiled_plan *const ravel_plan = &plan;\n", types,
                                  rv_page_text(&file.helpers), rv_page_text(&file.code));
    rv_page text = {.cx = cx};
    rv_write_excerpts(file.excerpts, &text, code);
    rv_print(&text, "%s", code);
    const rv_compiled_plan *const *address = rv_failed(cx) ? NULL : rv_build_and_load(cx, text.data, "ravel_plan");
    return address ? *address : NULL;
}

static bool has_waited_enough(const rv_bound_plan *bound) {
    int place = (int)(bound->key % WAITING);
    if (known.waiting[place].key != bound->key) known.waiting[place].key = bound->key, known.waiting[place].work = 0;
    bool is_due = known.waiting[place].work >= WORK_OF_BUILDING;
    for (int nest = 0; nest < bound->plan->nest_count; nest++)
        known.waiting[place].work += rv_work_of_nest(bound->plan, bound->sizes, nest);
    if (is_due) known.waiting[place].work = 0;
    return is_due;
}

static const rv_compiled_plan *supply(rv_ctx *cx, const rv_bound_plan *bound, const void *unused) {
    (void)unused;
    if (!rv_is_worth_compiling(cx, bound)) return NULL;
    /* The outline's own hash counts the sizes that happen to be equal, which can differ from call to call. */
    uint64_t outline = 0;
    for (int i = 0; i < bound->plan->outline.part_count; i++) {
        const rv_part *part = &bound->plan->outline.parts[i];
        outline = outline * 1000003 + (uintptr_t)part->rule + part->kind * 256U + part->dtype * 16U + part->rank;
    }
    const rv_compiled_plan *found = NULL, *sibling = NULL;
    int forms = 0;
    pthread_mutex_lock(&known.lock);
    for (const loaded_plan *each = known.loaded; !found && each < known.loaded + known.count; each++) {
        if (each->isa != cx->isa) continue;
        forms += each->outline == outline;
        if (each->compiled->key == bound->key) sibling = each->compiled;
        if (rv_suits(each->compiled, bound)) found = each->compiled;
    }
    bool builds = !found && known.count < MOST_LOADED && (forms < FORMS_AT_ONCE || has_waited_enough(bound));
    pthread_mutex_unlock(&known.lock);
    if (!builds) return found;

    rv_frame frame = rv_enter(cx, NULL);
    found = build(cx, bound, sibling);
    rv_leave(cx, frame, NULL);
    pthread_mutex_lock(&known.lock);
    if (found && known.count < MOST_LOADED) known.loaded[known.count++] = (loaded_plan){found, outline, cx->isa};
    pthread_mutex_unlock(&known.lock);
    return found;
}

static const rv_supplier native = {supply, NULL};

bool rv_check_native(rv_ctx *cx) {
    rv_frame frame = rv_enter(cx, NULL);
    if (!rv_failed(cx)) rv_can_build(cx);
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}

void rv_run_natively(rv_ctx *cx) { cx->supplier = &native; }
rv_fn *rv_native(rv_ctx *cx, rv_fn *f) { return rv_check_native(cx) ? rv_with_supplier(cx, f, native) : NULL; }
