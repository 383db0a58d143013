/* An allocator that counts, and that refuses when told to. */
#pragma once

#include <ravel/context.h>
#include <stdatomic.h>

typedef struct ledger {
    _Atomic int64_t calls, blocks, bytes, peak;
    int64_t refused_call; /* 0 is none */
    const rv_ctx *frozen; /* its stack of values may not grow */
    bool refused;
} ledger;

/* A context that allocates through the ledger. A pool limit of 1 lets the ledger see every block. */
rv_ctx *metered(ledger *account, rv_options options);

/* Makes some calls, and checks what they gave: the right result, or the state that a failure should leave. */
typedef void attempt(rv_ctx *context, const void *user);

/* Repeats an attempt, refusing its first allocation, then its second, and so on. Each run must end as an undisturbed
 * one does or with RV_ERROR_MEMORY, and leak nothing. All share one context, and the last is undisturbed. */
void fail_each_allocation(const char *name, attempt *work, const void *user, int threads);
