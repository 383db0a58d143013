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
    void *free[RV_SIZE_CLASSES];
} rv_pool;

/* Returns zeroed memory for a context, whose `pool` the caller then copies in. NULL when out of memory. */
void *rv_pool_open(rv_pool *pool, const rv_options *options, size_t context_bytes);
void rv_pool_close(rv_pool *pool, void *context);
void rv_pool_trim(rv_pool *pool);

/* NULL when the allocator refuses or the memory limit would be passed. */
void *rv_pool_take(rv_pool *pool, size_t bytes);
/* Takes a block from any pool. With a NULL pool, any thread may call it. */
void rv_pool_give(rv_pool *pool, void *block);
