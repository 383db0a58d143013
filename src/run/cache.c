/* The latest plan is first in the list, and the last is dropped to make room. */
#include "run/cache.h"

#include "array/scope.h"

#include <string.h>

enum { MOST_PLANS = 128, MOST_BYTES = 8 << 20 };

struct rv_plan_cache {
    int count;
    struct entry {
        uint64_t hash;
        rv_array *translation;
    } entries[MOST_PLANS];
};

static const int64_t *sizes_for(rv_ctx *cx, const rv_array *translation, const rv_outline *outline) {
    const rv_plan *plan = rv_translation_of(translation)->plan;
    int64_t *sizes = rv_scratch(cx, plan->size_count, sizeof *sizes);
    return sizes && rv_find_sizes(plan, outline->arguments, sizes) ? sizes : NULL;
}

static void put_first(struct rv_plan_cache *cache, int place, struct entry entry) {
    if (place) memmove(cache->entries + 1, cache->entries, (size_t)place * sizeof entry);
    cache->entries[0] = entry;
}

static void drop_from(rv_ctx *cx, int kept) {
    while (cx->plans->count > kept) rv_recycle(cx, cx->plans->entries[--cx->plans->count].translation);
}

static void remember(rv_ctx *cx, struct entry entry) {
    struct rv_plan_cache *cache = cx->plans;
    int kept = 0;
    for (int64_t bytes = 0; kept < cache->count && kept < MOST_PLANS - 1; kept++)
        if ((bytes += rv_translation_of(cache->entries[kept].translation)->bytes) > MOST_BYTES) break;
    drop_from(cx, kept);
    rv_share(entry.translation);
    put_first(cache, cache->count++, entry);
}

const rv_translation *rv_find_translation(rv_ctx *cx, const rv_outline *outline, const int64_t **sizes) {
    if (!cx->plans && (cx->plans = rv_allocate(cx, sizeof *cx->plans))) cx->plans->count = 0;
    struct rv_plan_cache *cache = cx->plans;
    for (int i = 0; !rv_failed(cx) && i < cache->count; i++) {
        struct entry entry = cache->entries[i];
        if (entry.hash != outline->hash) continue;
        const rv_translation *known = rv_translation_of(entry.translation);
        if (known->isa != cx->isa || !rv_plan_has_outline(known->plan, outline)) continue;
        if (!(*sizes = sizes_for(cx, entry.translation, outline))) continue;
        put_first(cache, i, entry);
        return rv_own(cx, entry.translation) ? known : NULL;
    }
    rv_array *made = rv_failed(cx) ? NULL : rv_translate(cx, rv_make_plan(cx, outline));
    if (!made || !(*sizes = sizes_for(cx, made, outline))) return NULL;
    cx->plans_made++;
    remember(cx, (struct entry){outline->hash, made});
    return rv_translation_of(made);
}

void rv_forget_plans(rv_ctx *cx) {
    if (!cx->plans) return;
    drop_from(cx, 0);
    rv_pool_give(NULL, cx->plans);
    cx->plans = NULL;
}
