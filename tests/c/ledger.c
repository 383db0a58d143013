#include "ledger.h"
#include "support.h"

#include "array/scope.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *user, size_t bytes) {
    ledger *account = user;
    bool is_full = account->frozen && account->frozen->owned_count == account->frozen->owned_capacity;
    if (++account->calls == account->refused_call || is_full) {
        account->refused = true;
        return NULL;
    }
    account->blocks++;
    account->bytes += (int64_t)bytes;
    if (account->bytes > account->peak) account->peak = account->bytes;
    return malloc(bytes);
}

static void give_back(void *user, void *memory, size_t bytes) {
    ledger *account = user;
    account->blocks--;
    account->bytes -= (int64_t)bytes;
    free(memory);
}

rv_ctx *metered(ledger *account, rv_options options) {
    options.allocator = (rv_allocator){allocate, give_back, account};
    return rv_ctx_new(&options);
}

typedef struct trial {
    const char *name;
    attempt *work;
    const void *user;
    rv_ctx *context;
    ledger account;
    rv_status expected;
    int64_t blocks; /* that the context itself holds */
} trial;

/* Returns whether anything was refused. */
static bool disturb(trial *run) {
    run->account.refused = false;
    run->work(run->context, run->user);
    rv_status status = rv_end(run->context);
    bool out_of_memory = run->account.refused && status == RV_ERROR_MEMORY;
    if (out_of_memory ? !strstr(rv_message(run->context), "out of memory") : status != run->expected)
        fail_msg("%s: status %d: %s", run->name, status, rv_message(run->context));
    if (run->account.blocks != run->blocks) fail_msg("%s leaks after: %s", run->name, rv_message(run->context));
    return run->account.refused;
}

/* Past these, the work is looping over items, and a sample is enough. */
static int64_t next_trial(int64_t count, int64_t exhaustive) {
    return count < exhaustive ? count + thinning() : count + count * thinning() / 4;
}

void fail_each_allocation(const char *name, attempt *work, const void *user, int threads) {
    trial run = {.name = name, .work = work, .user = user};
    rv_ctx *context = run.context =
        metered(&run.account, (rv_options){.threads = threads, .pool_limit = 1, .memory_limit = 1 << 30});
    rv_array *filler = rv_null(context);
    rv_begin(context);
    work(context, user);
    run.expected = rv_end(context);
    run.blocks = run.account.blocks;

    /* Taking a reference allocates only when the stack of values is full, so fill it to each height. */
    run.account.frozen = context;
    const int64_t first = (int64_t)strlen(name) % thinning();
    for (int64_t room = first; threads == 1; room = next_trial(room, 64)) {
        rv_begin(context);
        while (context->owned_count + room < context->owned_capacity) rv_own(context, filler);
        if (!disturb(&run) || room > (int64_t)context->owned_capacity) break;
    }
    run.account.frozen = NULL;

    for (int64_t call = first + 1;; call = next_trial(call, threads == 1 ? 1000 : 150)) {
        rv_begin(context);
        run.account.refused_call = run.account.calls + call;
        if (!disturb(&run)) break;
    }
    rv_ctx_free(context);
    assert_int_equal(run.account.blocks, 0);
}
