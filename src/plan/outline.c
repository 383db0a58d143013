#include "plan/outline.h"

#include "graph/arrange.h"
#include "graph/bounds.h"
#include "graph/view.h"
#include "plan/table.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, WORDS_PER_PART = 16, MOST_PART_WORDS = RV_MOST_PIECES + 4 * RV_MAX_RANK };

typedef struct outliner {
    rv_ctx *cx;
    rv_outline *outline;
    int capacity; /* of parts, nodes and arguments */
    int *slots;   /* a hash table of parts */
    int *uses;    /* of each part, by the nodes that were met */
    bool is_full;
} outliner;

static rv_size_id size_of(outliner *walk, int64_t value) {
    rv_outline *outline = walk->outline;
    if (value >= -RV_ZERO && value <= RV_ZERO) return (int)value + RV_ZERO;
    int index = 0;
    while (index < outline->argument_count && outline->arguments[index] != value) index++;
    if (index == walk->capacity) return walk->is_full = true;
    if (index == outline->argument_count) outline->arguments[outline->argument_count++] = value;
    return RV_FIRST_ARGUMENT + index;
}

static int *describe_array(outliner *walk, const rv_array *x, rv_part *part, int *word) {
    int shift = rv_width_index(x->dtype);
    intptr_t offsets = (intptr_t)x->data;
    for (int i = 0; i < x->rank; i++) offsets |= x->strides[i];
    part->lanes = part->dtype;
    part->is_contiguous = x->contiguous;
    part->is_unaligned = offsets & (rv_width(x->dtype) - 1);
    for (int i = 0; i < x->rank; i++)
        *word++ = x->shape[i] == 1 ? RV_ZERO : size_of(walk, x->strides[i] >> (part->is_unaligned ? 0 : shift));
    return word;
}

static int *describe_node(outliner *walk, const rv_array *x, rv_part *part, int *word) {
    const rv_node *node = rv_node_of(x);
    part->kind = node->kind;
    part->rule = node->rule;
    part->working = node->working;
    part->lanes = node->lanes;
    part->axis = (uint8_t)node->axis;
    part->folding = node->folding;
    part->can_fault = node->can_fault;
    part->covers = node->covers;
    part->is_contiguous = node->kind == RV_INPUT_NODE;
    if (node->kind == RV_CAST_NODE && !rv_is_float(x->dtype) && !rv_is_float(x->cells[0]->dtype))
        part->is_exact = x->dtype != RV_BOOL && rv_bounds_fit(rv_bounds_of(x->cells[0]), x->dtype);
    if (node->kind == RV_REDUCE_NODE) *word++ = size_of(walk, node->block);
    for (int i = 0; node->kind == RV_INPUT_NODE && i < x->rank; i++)
        *word++ = x->shape[i] == 1 ? RV_ZERO : size_of(walk, rv_product(x->shape + i + 1, x->rank - 1 - i));
    if (node->kind != RV_VIEW_NODE) return word;
    for (int i = 0; i < x->rank; i++) {
        *word++ = (int)rv_view_axes(x)[i].source;
        *word++ = size_of(walk, rv_view_axes(x)[i].step);
    }
    for (int i = 0; i < x->cells[0]->rank; i++) *word++ = size_of(walk, rv_view_origin(x)[i]);
    return word;
}

/* What tells two values apart that have the same description. */
static uint64_t identity_of(const rv_array *x) {
    if (!rv_is_node(x)) return (uintptr_t)x->data;
    const rv_node *node = rv_node_of(x);
    return node->kind == RV_INPUT_NODE || node->kind == RV_CARRY_NODE ? (uint64_t)node->number : 0;
}

static bool is_same(const rv_outline *outline, int known, rv_part part, const rv_array *x) {
    const int *words = outline->words + part.words;
    part.words = outline->parts[known].words;
    return memcmp(&part, &outline->parts[known], sizeof part) == 0 &&
           identity_of(x) == identity_of(outline->values[known]) &&
           memcmp(words, outline->words + part.words, part.word_count * sizeof *words) == 0;
}

/* The part's words are the last in the outline, and stay only if it is new. */
static int find_part(outliner *walk, rv_part part, rv_array *x) {
    rv_outline *outline = walk->outline;
    uint64_t hash = rv_hash_words(outline->words + part.words, part.word_count * (int64_t)sizeof(int)) +
                    (uintptr_t)part.rule / 8 * 31 + part.kind * 7 + part.dtype;
    uint64_t last = 2 * (uint64_t)walk->capacity - 1,
             slot = (hash + (identity_of(x) * 0x9e3779b97f4a7c15 >> 40)) & last;
    for (; walk->slots[slot]; slot = (slot + 1) & last) {
        int known = walk->slots[slot] - 1;
        if (!is_same(outline, known, part, x)) continue;
        if (rv_is_node(x) && rv_node_of(x)->number < rv_node_of(outline->values[known])->number)
            outline->values[known] = x;
        return known;
    }
    outline->parts[outline->part_count] = part;
    outline->values[outline->part_count] = x;
    walk->uses[outline->part_count] = 0;
    outline->word_count += part.word_count;
    outline->hash = outline->hash * 31 + hash;
    return (walk->slots[slot] = ++outline->part_count) - 1;
}

static int add(outliner *walk, rv_array *x) {
    rv_outline *outline = walk->outline;
    if (walk->is_full) return 0;
    if (rv_is_node(x) && !rv_first_visit(walk->cx, x)) return rv_node_of(x)->part;
    int operands[RV_MOST_PIECES], count = !rv_is_node(x) ? 0 : rv_node_of(x)->shortcut ? 1 : (int)x->cell_count;
    for (int i = 0; i < count; i++) operands[i] = add(walk, x->cells[i]);
    walk->is_full |= rv_greater(outline->part_count, outline->node_count) == walk->capacity ||
                     outline->word_count > walk->capacity * WORDS_PER_PART;
    if (walk->is_full) return 0;
    for (int i = 0; i < count; i++) walk->uses[operands[i]]++;
    if (rv_is_node(x)) outline->nodes[outline->node_count++] = x;

    rv_part part = {.words = outline->word_count, .operand_count = (uint16_t)count, .dtype = x->dtype, .rank = x->rank};
    int *first = outline->words + part.words, *word = first;
    for (int i = 0; i < count; i++) *word++ = operands[i];
    for (int i = 0; i < x->rank; i++) *word++ = size_of(walk, x->shape[i]);
    word = rv_is_node(x) ? describe_node(walk, x, &part, word) : describe_array(walk, x, &part, word);
    part.word_count = (uint16_t)(word - first);
    int number = find_part(walk, part, x);
    if (rv_is_node(x)) rv_node_of(x)->part = number;
    return number;
}

/* Of a node: whether anything outside the outline holds it. */
static bool is_held(const outliner *walk, int part) {
    const rv_array *x = walk->outline->values[part];
    return atomic_load_explicit(&x->references, memory_order_relaxed) >
           (size_t)walk->uses[part] + rv_node_of(x)->can_fault;
}

static bool may_be_wanted(const rv_node *node) {
    return !node->is_serial && node->kind != RV_VIEW_NODE && node->kind != RV_RESHAPE_NODE;
}

/* A node that is held elsewhere, and has been computed before, will likely be asked for again. */
static void want_reused_nodes(const outliner *walk) {
    rv_outline *outline = walk->outline;
    int64_t largest_array = 0;
    for (int i = 0; i < outline->part_count; i++) {
        const rv_array *x = outline->values[i];
        if (!rv_is_node(x)) {
            largest_array = rv_greater(largest_array, x->size);
            continue;
        }
        const rv_node *node = rv_node_of(x);
        outline->parts[i].is_wanted =
            node->was_computed && is_held(walk, i) && x->size <= largest_array && may_be_wanted(node);
    }
}

static bool is_root(const rv_outline *outline, int part) {
    for (int i = 0; i < outline->root_count; i++)
        if (outline->roots[i] == part) return true;
    return false;
}

/* A summary that is held elsewhere, itself or by a view, is cheap to store and costly to work out again. That would
 * break up the passes of a large result, so it is done only on the way to other summaries. */
static void want_held_summaries(const outliner *walk) {
    enum { SHRINKAGE = 16 };
    rv_outline *outline = walk->outline;
    int64_t largest_root = 0;
    for (int i = 0; i < outline->root_count; i++)
        largest_root = rv_greater(largest_root, outline->values[outline->roots[i]]->size);
    for (int i = 0; i < outline->part_count; i++) {
        if (!rv_is_node(outline->values[i]) || !is_held(walk, i) || is_root(outline, i)) continue;
        int part = i;
        while (outline->parts[part].kind == RV_VIEW_NODE && outline->parts[part].covers)
            part = rv_operands(outline, part)[0];
        const rv_array *x = outline->values[part];
        outline->parts[part].is_wanted |= rv_is_node(x) && may_be_wanted(rv_node_of(x)) &&
                                          rv_greater(x->size, largest_root) <= rv_node_of(x)->work / SHRINKAGE;
    }
}

static bool make_room(outliner *walk, int root_count) {
    rv_outline *outline = walk->outline;
    int64_t capacity = walk->capacity, words = capacity * WORDS_PER_PART + MOST_PART_WORDS;
    int64_t each = (int64_t)(sizeof(rv_part) + sizeof(int64_t) + 2 * sizeof(rv_array *));
    char *memory =
        rv_scratch(walk->cx, 1, capacity * each + (words + 3 * capacity + root_count) * (int64_t)sizeof(int));
    if (!memory) return false;
    outline->arguments = (int64_t *)memory;
    outline->parts = (rv_part *)(outline->arguments + capacity);
    outline->values = (rv_array **)(outline->parts + capacity);
    outline->nodes = outline->values + capacity;
    outline->words = (int *)(outline->nodes + capacity);
    walk->uses = outline->words + words;
    walk->slots = walk->uses + capacity;
    outline->roots = walk->slots + 2 * capacity;
    memset(walk->slots, 0, 2 * (size_t)capacity * sizeof(int));
    return true;
}

bool rv_outline_graph(rv_ctx *cx, rv_outline *outline, rv_purpose purpose, rv_array *const *roots, int count,
                      rv_array *target) {
    for (int i = 0; i < count; i++)
        if (rv_is_node(roots[i]) && !rv_make_calls(cx, roots[i])) return false;
    for (int capacity = FIRST_CAPACITY;; capacity *= 4) {
        outliner walk = {cx, outline, .capacity = capacity};
        *outline = (rv_outline){purpose, .root_count = count, .target = -1};
        if (!make_room(&walk, count)) return false;
        rv_begin_walk(cx);
        for (int i = 0; i < count; i++) outline->roots[i] = add(&walk, roots[i]);
        if (target) outline->target = add(&walk, target);
        if (walk.is_full) continue;
        if (purpose == RV_TO_COMPUTE) want_reused_nodes(&walk), want_held_summaries(&walk);
        for (int i = 0; purpose == RV_TO_COMPUTE && i < count; i++) outline->parts[outline->roots[i]].is_wanted = true;
        return true;
    }
}
