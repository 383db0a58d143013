/* First fit, from a list of the gaps in order of address. Whoever frees a block gives its size, so it has no header.
 * The pool stands in front, so a warm loop never comes here. */
#include <ravel/arena.h>

#include "base/os.h"

#include <stdatomic.h>

typedef struct gap {
    struct gap *next;
    size_t units; /* each the size of a gap, so that whatever is left of one can be one */
} gap;

typedef struct arena {
    gap *first;
    atomic_flag is_busy;
} arena;

static size_t units_for(size_t bytes) { return bytes ? (bytes - 1) / sizeof(gap) + 1 : 1; }

static void lock(arena *own) {
    while (atomic_flag_test_and_set_explicit(&own->is_busy, memory_order_acquire)) rv_os_yield();
}
static void unlock(arena *own) { atomic_flag_clear_explicit(&own->is_busy, memory_order_release); }

static void *allocate(void *user, size_t bytes) {
    arena *own = user;
    if (!own) return NULL;
    size_t units = units_for(bytes);
    lock(own);
    gap **link = &own->first;
    while (*link && (*link)->units < units) link = &(*link)->next;
    gap *found = *link;
    if (found && found->units > units) found[units] = (gap){found->next, found->units - units};
    if (found) *link = found->units > units ? found + units : found->next;
    unlock(own);
    return found;
}

static void join_next(gap *one) {
    if (one && one + one->units == one->next) *one = (gap){one->next->next, one->units + one->next->units};
}

static void release(void *user, void *memory, size_t bytes) {
    arena *own = user;
    gap *freed = memory, *before = NULL, **link = &own->first;
    lock(own);
    for (; *link && *link < freed; link = &before->next) before = *link;
    *freed = (gap){*link, units_for(bytes)};
    *link = freed;
    join_next(freed);
    join_next(before);
    unlock(own);
}

rv_allocator rv_arena(void *block, size_t bytes) {
    size_t skipped = -(uintptr_t)block % sizeof(gap), head = units_for(sizeof(arena));
    size_t units = block && bytes > skipped ? (bytes - skipped) / sizeof(gap) : 0;
    if (units <= head) return (rv_allocator){allocate, release, NULL};
    arena *own = (arena *)((char *)block + skipped);
    own->first = (gap *)own + head;
    *own->first = (gap){NULL, units - head};
    unlock(own);
    return (rv_allocator){allocate, release, own};
}
