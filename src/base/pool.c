/* Sizes are rounded up to a class: multiples of 64 bytes up to 1 KB, then eight classes to each doubling. A freed block
 * waits in its class's list. Three rules keep the lists near what the program has used of late, and a loop that repeats
 * settles under all of them:
 * - A request of over 1 KB takes any block of less than twice its size, so varying sizes share a few blocks.
 * - If there is none, a new large block replaces a slightly smaller one from an earlier tick, so growing sizes leave no
 * trail.
 * - Blocks that lie unused for long are freed. If that proves hasty, the pool waits twice as long from then on.
 * When the lists would pass their limit even so, they are emptied. */
#include "base/pool.h"
#include "base/os.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

enum { STAGGER = 2048, DEFAULT_POOL_LIMIT = 256 << 20 };

enum {
    TINY = 1 << 10,   /* these have few classes, which any loop soon meets */
    LARGE = 16 << 10, /* all the smaller classes together hold little */
    NEAR_CLASSES = 7, /* the eighth is twice the size */
    FIRST_PATIENCE = 128,
    TAKES_PER_TICK = 256,  /* of large blocks: time passes inside one long call too */
    SLACK_BYTES = 4 << 20, /* idle memory within both of these is not worth an allocator call in a warm loop */
    SLACK_BLOCKS = 1024
};

struct rv_heap {
    rv_allocator allocator;
    atomic_size_t bytes; /* of all live blocks, the context included */
};

/* Sits just before each block. */
typedef struct label {
    rv_heap *heap;
    void *allocation;
    size_t bytes;
    void *next;
    uint64_t freed_at;
} label;

enum { OVERHEAD = sizeof(label) + RV_ALIGNMENT };

static label *label_of(void *block) { return (label *)block - 1; }

/* Huge pages make a fresh large array about nine times quicker to fill. It starts half a small page in, because other
 * people's start near the top of one, and a CPU stalls a load whose low bits match those of a recent store. */
static void *system_allocate(void *user, size_t bytes) {
    (void)user;
    if (bytes < RV_HUGE_PAGE) return malloc(bytes);
    char *memory = rv_os_allocate_huge((STAGGER + bytes + RV_HUGE_PAGE - 1) / RV_HUGE_PAGE * RV_HUGE_PAGE);
    return memory ? memory + STAGGER : NULL;
}

static void system_free(void *user, void *memory, size_t bytes) {
    (void)user;
    if (bytes < RV_HUGE_PAGE)
        free(memory);
    else
        rv_os_free_huge((char *)memory - STAGGER);
}

/* Rounds `bytes` up to its class's size. */
static int size_class(size_t *bytes) {
    size_t last = *bytes ? *bytes - 1 : 0;
    int shift = last < 1024 ? 6 : 60 - __builtin_clzll(last);
    *bytes = ((last >> shift) + 1) << shift;
    return (shift - 6) * 8 + (int)(last >> shift);
}

static void *allocate_block(rv_heap *heap, size_t bytes) {
    char *allocation = heap->allocator.allocate(heap->allocator.user, bytes + OVERHEAD);
    if (!allocation) return NULL;
    char *block = allocation + OVERHEAD - ((uintptr_t)allocation + OVERHEAD) % RV_ALIGNMENT;
    *label_of(block) = (label){heap, allocation, bytes, NULL, 0};
    atomic_fetch_add(&heap->bytes, bytes);
    return block;
}

static void free_block(void *block) {
    label gone = *label_of(block);
    rv_allocator allocator = gone.heap->allocator;
    ASAN_UNPOISON_MEMORY_REGION(block, gone.bytes);
    allocator.free(allocator.user, gone.allocation, gone.bytes + OVERHEAD);
    if (atomic_fetch_sub(&gone.heap->bytes, gone.bytes) == gone.bytes)
        allocator.free(allocator.user, gone.heap, sizeof(rv_heap));
}

void *rv_pool_open(rv_pool *pool, const rv_options *options, size_t context_bytes) {
    rv_allocator allocator = options->allocator;
    if (!allocator.allocate || !allocator.free) allocator = (rv_allocator){system_allocate, system_free, NULL};
    rv_heap *heap = allocator.allocate(allocator.user, sizeof(rv_heap));
    if (!heap) return NULL;
    heap->allocator = allocator;
    atomic_init(&heap->bytes, 0);
    void *context = allocate_block(heap, context_bytes);
    if (!context) {
        allocator.free(allocator.user, heap, sizeof(rv_heap));
        return NULL;
    }
    size_t ceiling = SIZE_MAX / 4;
    *pool = (rv_pool){
        .heap = heap,
        .patience = FIRST_PATIENCE,
        .limit = options->pool_limit ? options->pool_limit : DEFAULT_POOL_LIMIT,
        .memory_limit = options->memory_limit && options->memory_limit < ceiling ? options->memory_limit : ceiling,
    };
    return memset(context, 0, context_bytes);
}

void rv_pool_close(rv_pool *pool, void *context) {
    rv_pool_trim(pool);
    free_block(context);
}

static void *unlink_block(rv_pool *pool, void **link) {
    void *block = *link;
    *link = label_of(block)->next;
    pool->held -= label_of(block)->bytes;
    return block;
}

void rv_pool_trim(rv_pool *pool) {
    for (int i = 0; i < RV_SIZE_CLASSES && pool->held; i++)
        while (pool->free[i]) free_block(unlink_block(pool, &pool->free[i]));
}

/* Where the blocks that have been unused for `ticks` or more start. A list has its newest first. */
static void **older_than(rv_pool *pool, int class, uint64_t ticks) {
    void **link = &pool->free[class];
    while (*link && pool->now - label_of(*link)->freed_at < ticks) link = &label_of(*link)->next;
    return link;
}

static bool is_worth_sweeping(rv_pool *pool) {
    size_t bytes = 0, blocks = 0;
    for (int i = 0; i < RV_SIZE_CLASSES && pool->held > SLACK_BYTES; i++)
        for (void *block = *older_than(pool, i, pool->patience); block; block = label_of(block)->next)
            if ((bytes += label_of(block)->bytes) > SLACK_BYTES || ++blocks > SLACK_BLOCKS) return true;
    return false;
}

void rv_pool_sweep(rv_pool *pool) {
    pool->next_sweep = pool->now + pool->patience;
    if (!is_worth_sweeping(pool)) return;
    for (int i = 0; i < RV_SIZE_CLASSES; i++)
        for (void **link = older_than(pool, i, pool->patience); *link;) free_block(unlink_block(pool, link));
    pool->has_swept = true;
}

static void *allocate_within_limit(rv_pool *pool, size_t bytes) {
    return atomic_load(&pool->heap->bytes) + bytes > pool->memory_limit ? NULL : allocate_block(pool->heap, bytes);
}

/* NULL if there is no block that a request may have. Near the memory limit, none may be wasted. */
static void *take_near(rv_pool *pool, int class) {
    int reach = atomic_load(&pool->heap->bytes) < pool->memory_limit / 2 ? NEAR_CLASSES : 0;
    for (int i = class; i <= class + reach; i++)
        if (pool->free[i]) return unlink_block(pool, &pool->free[i]);
    return NULL;
}

static void make_way_for(rv_pool *pool, int class) {
    if (pool->has_swept) pool->patience *= 2;
    pool->has_swept = false;
    for (int i = class - 1; i >= class - NEAR_CLASSES; i--) {
        void **link = older_than(pool, i, 1);
        if (!*link) continue;
        free_block(unlink_block(pool, link));
        return;
    }
}

__attribute__((noinline)) static void *take_slowly(rv_pool *pool, size_t bytes) {
    size_t rounded = bytes;
    int class = size_class(&rounded);
    if (bytes > pool->limit) {
        rounded = bytes; /* it will never be pooled */
    } else if (bytes > TINY) {
        if (bytes >= LARGE && ++pool->large_takes == TAKES_PER_TICK) rv_pool_tick(pool);
        void *near = take_near(pool, class);
        if (near) return near;
        if (bytes >= LARGE) make_way_for(pool, class);
    }
    void *block = allocate_within_limit(pool, rounded);
    if (!block && pool->held) {
        rv_pool_trim(pool);
        block = allocate_within_limit(pool, rounded);
    }
    if (block) ASAN_POISON_MEMORY_REGION(block, rounded);
    return block;
}

void *rv_pool_take(rv_pool *pool, size_t bytes) {
    if (bytes > pool->memory_limit) return NULL;
    size_t rounded = bytes;
    void **list = &pool->free[size_class(&rounded)];
    void *block = bytes < LARGE && *list ? unlink_block(pool, list) : take_slowly(pool, bytes);
    if (block) ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
}

void rv_pool_give(rv_pool *pool, void *block) {
    size_t bytes = label_of(block)->bytes;
    if (!pool || label_of(block)->heap != pool->heap || bytes > pool->limit) {
        free_block(block);
        return;
    }
    if (pool->held + bytes > pool->limit) rv_pool_trim(pool);
    void **list = &pool->free[size_class(&bytes)];
    label_of(block)->next = *list;
    label_of(block)->freed_at = pool->now;
    *list = block;
    pool->held += bytes;
    ASAN_POISON_MEMORY_REGION(block, bytes);
}
