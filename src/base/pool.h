/* Blocks of memory in size classes, reused so that a warm loop never calls the allocator. */
#pragma once

#include <ravel/context.h>

enum { RV_ALIGNMENT = 64, RV_SIZE_CLASSES = 512 };

/* The allocator and its running total. It lives until its context and its last block are gone. */
typedef struct rv_heap rv_heap;

typedef struct rv_pool {
    rv_heap *heap;
    size_t held, limit; /* bytes in the free lists */
    size_t memory_limit;
    uint64_t now, next_sweep; /* in ticks */
    uint64_t patience;        /* the ticks for which a block may lie unused */
    int large_takes;          /* in this tick */
    bool has_swept;           /* a sweep has freed blocks, and no large one has been allocated since */
    void *free[RV_SIZE_CLASSES];
} rv_pool;

/* Returns zeroed memory for a context, whose `pool` the caller then copies in. NULL when out of memory. */
void *rv_pool_open(rv_pool *pool, const rv_options *options, size_t context_bytes);
void rv_pool_close(rv_pool *pool, void *context);
void rv_pool_trim(rv_pool *pool);

/* Frees the blocks that have lain unused for long. */
void rv_pool_sweep(rv_pool *pool);
/* Marks the end of a unit of the program's work, which is how the pool tells time. */
static inline void rv_pool_tick(rv_pool *pool) {
    pool->large_takes = 0;
    if (++pool->now >= pool->next_sweep) rv_pool_sweep(pool);
}

/* NULL when the allocator refuses or the memory limit would be passed. */
void *rv_pool_take(rv_pool *pool, size_t bytes);
/* Takes a block from any pool. With a NULL pool, any thread may call it. */
void rv_pool_give(rv_pool *pool, void *block);
