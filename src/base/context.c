#include "base/context.h"
#include "base/threads.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

rv_ctx *rv_ctx_create(const rv_options *options) {
    rv_options chosen = options ? *options : (rv_options){0};
    if (chosen.memory_limit == RV_MACHINE_MEMORY) chosen.memory_limit = rv_machine_memory();
    if (chosen.threads == RV_ALL_CORES) {
        chosen.threads = rv_machine_threads();
    } else if (chosen.threads < 1) {
        chosen.threads = 1;
    }

    rv_pool pool;
    rv_ctx *cx = rv_pool_open(&pool, &chosen, sizeof(rv_ctx));
    if (!cx) return NULL;
    cx->pool = pool;
    cx->interrupted = chosen.interrupted;
    cx->interrupted_user = chosen.interrupted_user;
    cx->threads = (int)rv_lesser(rv_greater(chosen.threads, 1), RV_MAX_THREADS);
    if (chosen.threads == 0) rv_fail(cx, RV_ERROR_VALUE, "RAVEL_THREADS must be a positive whole number");
    cx->isa = rv_isa_choose();
    if (cx->isa == RV_ISA_COUNT) {
        cx->isa = RV_ISA_BASELINE;
        rv_fail(cx, RV_ERROR_VALUE, "RAVEL_ISA must be baseline, avx2, avx512 or neon");
    }
    return cx;
}

void rv_ctx_destroy(rv_ctx *cx) {
    if (cx->owned) rv_pool_give(NULL, cx->owned);
    rv_pool_close(&cx->pool, cx);
}

static void append(rv_ctx *cx, const char *format, va_list arguments) {
    size_t used = strlen(cx->message), room = sizeof cx->message - used;
    if ((size_t)vsnprintf(cx->message + used, room, format, arguments) < room) return;
    /* It was cut short, perhaps inside a character. */
    char *end = cx->message + sizeof cx->message - 2;
    while (end > cx->message && (*end & 0xc0) == 0x80) end--;
    *end = '\0';
}

/* Every error passes through here: the place for a breakpoint. */
void *rv_fail(rv_ctx *cx, rv_status status, const char *format, ...) {
    if (rv_failed(cx)) return NULL;
    cx->status = status;
    cx->error_scope = cx->scope;
    cx->error_place = cx->place;
    cx->message[0] = '\0';
    if (cx->function) rv_elaborate(cx, "%s: ", cx->function);
    va_list arguments;
    va_start(arguments, format);
    append(cx, format, arguments);
    va_end(arguments);
    return NULL;
}

void rv_elaborate(rv_ctx *cx, const char *format, ...) {
    if (!cx) return;
    va_list arguments;
    va_start(arguments, format);
    append(cx, format, arguments);
    va_end(arguments);
}

void rv_raise(rv_ctx *cx, rv_status status, const char *message) {
    if (rv_failed(cx)) return;
    char copy[RV_MESSAGE_BYTES]; /* it may be rv_message's own text */
    snprintf(copy, sizeof copy, "%s", message ? message : "the callback failed");
    rv_fail(cx, status == RV_OK ? RV_ERROR_CALLBACK : status, "%s", copy);
}

rv_status rv_error(const rv_ctx *cx) {
    rv_catch_up(cx);
    return cx ? cx->status : RV_ERROR_MEMORY;
}

const char *rv_message(const rv_ctx *cx) {
    rv_catch_up(cx);
    return cx ? cx->message : "out of memory: there is no context";
}

void rv_clear(rv_ctx *cx) {
    rv_catch_up(cx);
    if (cx) cx->status = RV_OK;
}

bool rv_proceed(rv_ctx *cx) {
    if (rv_failed(cx)) return false;
    if (rv_stack_is_low())
        return rv_fail(cx, RV_ERROR_LIMIT, "calls or data are nested too deeply for the limit of this thread's stack");
    return !cx->interrupted || !cx->interrupted(cx->interrupted_user) ||
           rv_fail(cx, RV_ERROR_INTERRUPTED, "interrupted");
}

void *rv_allocate(rv_ctx *cx, size_t bytes) {
    if (rv_failed(cx)) return NULL;
    void *block = rv_pool_take(&cx->pool, bytes);
    if (block) return block;
    rv_fail(cx, RV_ERROR_MEMORY, "out of memory: %llu more bytes are needed", (unsigned long long)bytes);
    if (cx->pool.memory_limit < SIZE_MAX / 4)
        rv_elaborate(cx, ", and the limit is %llu in all", (unsigned long long)cx->pool.memory_limit);
    return NULL;
}

bool rv_check_room(rv_ctx *cx, int64_t count, int64_t item_bytes) {
    enum { SOON_FILLED = 1 << 28 }; /* work on less than this meets any limit quickly enough by itself */
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) bytes = SIZE_MAX;
    void *untouched = bytes < SOON_FILLED ? NULL : rv_allocate(cx, bytes);
    if (untouched) rv_pool_give(NULL, untouched);
    return !rv_failed(cx);
}

const char *rv_version(void) { return RV_VERSION; }
const char *rv_instruction_set(const rv_ctx *cx) { return rv_isa_name(cx ? cx->isa : RV_ISA_BASELINE); }
