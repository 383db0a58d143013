#include "properties.h"

#include <stdlib.h>
#include <string.h>

enum { MEMORY_BYTES = 4 << 20, POLLS = 300 };

static int polls;

static bool out_of_patience(void *user) {
    (void)user;
    return ++polls > POLLS;
}

rv_ctx *small_context(void) {
    polls = 0;
    return rv_ctx_new(&(rv_options){.memory_limit = MEMORY_BYTES, .interrupted = out_of_patience});
}

bool is_exhausted(const rv_ctx *cx) { return rv_error(cx) == RV_ERROR_MEMORY || rv_error(cx) == RV_ERROR_INTERRUPTED; }

void require(rv_ctx *cx, bool holds, const char *property) {
    if (holds || is_exhausted(cx)) return;
    fprintf(stderr, "Broken property: %s\n%s\n", property, rv_error(cx) ? rv_message(cx) : "");
    abort();
}

void finish(rv_ctx *cx) {
    rv_clear(cx);
    polls = 0;
    require(cx, rv_to_int(cx, rv_add(cx, rv_int(cx, 2), rv_int(cx, 3))) == 5, "the context stays usable");
    rv_ctx_free(cx);
}

bool succeeded(rv_ctx *cx, const rv_array *value) {
    require(cx, (value != NULL) == (rv_error(cx) == RV_OK), "there is a value or an error");
    require(cx, value || strlen(rv_message(cx)) > 8, "an error has a message");
    return value != NULL;
}

void require_equal(const char *first, const char *second, const char *property) {
    if (strcmp(first, second) == 0) return;
    fprintf(stderr, "%.500s\n%.500s\nBroken property: %s\n", first, second, property);
    abort();
}

void require_same_text(rv_ctx *cx, rv_array *a, rv_array *b, const char *property) {
    const char *first = rv_to_string(cx, rv_to_json(cx, a)), *second = rv_to_string(cx, rv_to_json(cx, b));
    require(cx, rv_error(cx) == RV_OK, property);
    if (rv_error(cx) == RV_OK) require_equal(first, second, property);
}

void require_round_trip(rv_ctx *cx, rv_array *value, file_writer *write, const rv_io_options *options) {
    char *bytes = NULL;
    size_t size = 0;
    rv_output output = {.cx = cx, .name = "memory", .options = *options, .file = open_memstream(&bytes, &size)};
    rv_begin(cx);
    write(&output, value);
    fclose(output.file);
    if (rv_error(cx) != RV_ERROR_TYPE) {
        rv_array *again = rv_load_memory(cx, bytes, size, options);
        require_same_text(cx, value, again, "what is written reads back");
        require(cx, rv_dtype_of(again) == rv_dtype_of(value), "what is written keeps its dtype");
    }
    rv_end(cx);
    free(bytes);
}

char *copy_of(const void *data, size_t size, size_t room) { return memcpy(calloc(size + room, 1), data, size); }
