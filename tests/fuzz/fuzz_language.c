/* Any text, parsed and run on a few inputs: one operation at a time, and then planned, with the same outcome. */
#include "properties.h"

#include "base/context.h"
#include "run/compute.h"

#include <stdlib.h>
#include <string.h>

/* Long enough to be fused, and one of them strided. */
static rv_array *inputs(rv_ctx *cx) {
    enum { ROWS = 3, COLUMNS = 100 };
    static uint8_t bytes[ROWS * COLUMNS];
    static float floats[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++) bytes[i] = (uint8_t)(i * 37), floats[i] = (float)(i % 17) - 4.5f;
    rv_wrap_options transposed = {.strides = (int64_t[]){sizeof(float), ROWS * sizeof(float)}};
    rv_array *values[] = {rv_wrap(cx, bytes, RV_U8, RV_DIMS(ROWS, COLUMNS)),
                          rv_wrap_with(cx, floats, RV_F32, RV_DIMS(ROWS, COLUMNS), &transposed)};
    return rv_record(cx, (const char *[]){"U", "F"}, values, 2);
}

static char *joined(const char *label, const char *text, size_t bytes) {
    char *both = copy_of(label, strlen(label), bytes + 1);
    memcpy(both + strlen(label), text, bytes);
    return both;
}

/* A fault names its first bad element. Other messages may describe a number that is yet to be computed, so of those
 * only the function's name counts. */
static char *error_of(rv_ctx *cx) {
    const char status[] = {(char)('A' + rv_error(cx)), ' ', 0}, *message = rv_message(cx);
    return joined(status, message, strcspn(message, rv_error(cx) == RV_ERROR_OVERFLOW ? "\n" : ":,; \n"));
}

/* A result as its dtype and its JSON, or else its error. NULL if the context was exhausted. */
static char *outcome_of(rv_ctx *cx, rv_array *value) {
    const char *dtype = rv_dtype_name(rv_dtype_of(value)), *text = rv_to_string(cx, rv_to_json(cx, value));
    if (is_exhausted(cx) || rv_error(cx) == RV_ERROR_LIMIT) return NULL;
    if (!text) return error_of(cx);
    require(cx, rv_from_json(cx, text, strlen(text)), "a result prints as JSON");
    return joined(dtype, text, strlen(text));
}

/* The caller frees the outcome. */
static char *run(const char *source, int64_t eager_limit, bool as_session) {
    rv_ctx *cx = small_context();
    cx->eager_limit = eager_limit;
    bool is_incomplete = rv_is_incomplete(cx, source);
    rv_array *variables = NULL;
    rv_begin(cx);
    rv_array *value = rv_eval(cx, source, inputs(cx), as_session ? &variables : NULL);
    if (succeeded(cx, value)) require(cx, !is_incomplete, "a program that runs is complete");
    char *outcome = outcome_of(cx, value);
    rv_end(cx);
    finish(cx);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = copy_of(data, size, 1);
    char *stepwise = run(source, INT64_MAX, size % 4 == 0),
         *planned = run(source, size % 3 ? 0 : RV_SMALL, size % 4 == 0);
    bool may_differ = strstr(source, "random") || strstr(source, "permutation");
    if (stepwise && planned && !may_differ) require_equal(stepwise, planned, "planning changes no value or error");
    free(stepwise);
    free(planned);
    free(source);
    return 0;
}
