/* Memory from a block of the caller's, for systems with no heap. */
#ifndef RAVEL_ARENA_H
#define RAVEL_ARENA_H

#include <ravel/context.h>

/* An allocator for rv_options that takes all its memory from the block, which may have any alignment. The block is the
 * arena's until its contexts are freed and the values kept from them are released. Threads may share it. */
RV_API rv_allocator rv_arena(void *block, size_t bytes);

#endif
