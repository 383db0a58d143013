/* Making and freeing contexts. That is done here, since each is given an engine. */
#include "array/scope.h"
#include "base/threads.h"
#include "engine/direct.h"
#include "engine/linked.h"
#include "graph/faults.h"
#include "run/compute.h"

#include <stdlib.h>
#include <string.h>

__attribute__((weak)) const rv_engine *rv_linked_engine(void) { return &rv_direct_engine; }

static int64_t choose_eager_limit(rv_ctx *cx) {
    const char *choice = getenv("RAVEL_FUSE");
    if (!choice || !*choice) return RV_SMALL;
    if (strcmp(choice, "never") == 0) return INT64_MAX;
    if (strcmp(choice, "always") != 0) rv_fail(cx, RV_ERROR_VALUE, "RAVEL_FUSE must be never or always");
    return 0;
}

rv_ctx *rv_ctx_new(const rv_options *options) {
    rv_ctx *cx = rv_ctx_create(options);
    if (!cx) return NULL;
    cx->engine = rv_linked_engine();
    cx->evaluator = &cx->engine->evaluator;
    cx->eager_limit = choose_eager_limit(cx);
    return cx;
}

void rv_trim(rv_ctx *cx) {
    if (!cx) return;
    if (cx->engine->forget) cx->engine->forget(cx);
    rv_pool_trim(&cx->pool);
}

void rv_ctx_free(rv_ctx *cx) {
    if (!cx) return;
    rv_prune_faults(cx, true);
    if (cx->unchecked) rv_pool_give(NULL, cx->unchecked);
    if (cx->engine->forget) cx->engine->forget(cx);
    rv_drop_owned(cx);
    rv_crew_dismiss(cx);
    rv_ctx_destroy(cx);
}
