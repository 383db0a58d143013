/* The context: errors, scopes, memory and threads. It serves one thread at a time. */
#ifndef RAVEL_CONTEXT_H
#define RAVEL_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RV_API extern "C" __attribute__((visibility("default")))
#else
#define RV_API __attribute__((visibility("default")))
#endif

typedef struct rv_ctx rv_ctx;

typedef enum rv_status {
    RV_OK,
    RV_ERROR_VALUE,    /* an argument of the right type that makes no sense, or a division by zero */
    RV_ERROR_SHAPE,    /* shapes or axes that do not fit, or ragged data where it is refused */
    RV_ERROR_TYPE,     /* the wrong dtype or kind of value */
    RV_ERROR_INDEX,    /* an index out of range, or a missing field */
    RV_ERROR_OVERFLOW, /* a number that its dtype cannot hold */
    RV_ERROR_MEMORY,   /* the allocator refused, or the context's memory limit was reached */
    RV_ERROR_LIMIT,    /* rank, nesting or call depth past its limit */
    RV_ERROR_SYNTAX,   /* a malformed program, or an unknown name */
    RV_ERROR_FILE,     /* a file that is missing, malformed or cannot be written */
    RV_ERROR_CALLBACK, /* a callback failed */
    RV_ERROR_INTERRUPTED
} rv_status;

/* Kept values may be released on any thread, after their context is freed, so `free` must allow both. */
typedef struct rv_allocator {
    void *(*allocate)(void *user, size_t bytes); /* any alignment; NULL on failure */
    void (*free)(void *user, void *memory, size_t bytes);
    void *user;
} rv_allocator;

#define RV_ALL_CORES (-1)
#define RV_MACHINE_MEMORY SIZE_MAX

typedef struct rv_options {
    int threads;         /* 0 is one. RV_ALL_CORES is $RAVEL_THREADS, or else every core that the process may use. */
    size_t memory_limit; /* in bytes; 0 is none. RV_MACHINE_MEMORY is what the machine or its control group has. */
    size_t pool_limit;   /* the most freed memory held for reuse; 0 is 256 MiB */
    rv_allocator allocator;
    /* Asked on the calling thread, often, during long work. True stops the call with RV_ERROR_INTERRUPTED. */
    bool (*interrupted)(void *user);
    void *interrupted_user;
} rv_options;

/* NULL only when out of memory. Every function takes a NULL context as one that has failed for that reason. */
RV_API rv_ctx *rv_ctx_new(const rv_options *options);
RV_API void rv_ctx_free(rv_ctx *cx);

/* Scopes nest. rv_end frees the scope's results, and returns and clears an error raised in it. Results made outside
 * any scope live as long as the context. */
RV_API void rv_begin(rv_ctx *cx);
RV_API rv_status rv_end(rv_ctx *cx);

RV_API rv_status rv_error(const rv_ctx *cx);
/* The latest error's text, readable until the next error. */
RV_API const char *rv_message(const rv_ctx *cx);
RV_API void rv_clear(rv_ctx *cx);
/* Records an error, unless there is one already. This is how a callback says why it failed. */
RV_API void rv_raise(rv_ctx *cx, rv_status status, const char *message);

/* Gives the pool's memory back to the allocator. */
RV_API void rv_trim(rv_ctx *cx);

RV_API const char *rv_version(void);
/* "baseline", "avx2", "avx512" or "neon": the best that the CPU has, capped by $RAVEL_ISA. */
RV_API const char *rv_instruction_set(const rv_ctx *cx);

#endif
