/* All that the core asks of the operating system, beyond standard C and POSIX's locks. cmake/core.cmake picks the
 * os_*.c that answers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef RV_NO_OS
#define RV_THREAD_LOCAL
#else
#include <pthread.h>
#define RV_THREAD_LOCAL _Thread_local
#endif

/* What this process may use. */
int rv_os_cores(void);
uint64_t rv_os_memory(void);

/* The lowest address that this thread's stack can grow to, and its size then. Both are 0 if they are unknown. */
typedef struct rv_stack_bounds {
    uintptr_t bottom;
    size_t bytes;
} rv_stack_bounds;
rv_stack_bounds rv_os_stack(void);

void rv_os_yield(void);
bool rv_os_random(uint64_t *bits);

/* `bytes` is a multiple of RV_HUGE_PAGE. */
enum { RV_HUGE_PAGE = 2 << 20 };
void *rv_os_allocate_huge(size_t bytes);
void rv_os_free_huge(void *memory);

#ifndef RV_NO_OS
/* Differs in a forked child. */
int64_t rv_os_process(void);
bool rv_os_start_worker(pthread_t *thread, void *(*serve)(void *), void *argument);
#endif

/* The first place in `text` that has `sought`, which is not empty, or NULL. */
const char *rv_os_find(const char *text, size_t bytes, const char *sought, size_t sought_bytes);
