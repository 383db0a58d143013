/* Any bytes as a table. The first byte chooses the options. */
#include "properties.h"

#include <stdlib.h>
#include <string.h>

static bool is_all_numbers(rv_ctx *cx, rv_array *table) {
    if (rv_kind_of(table) != RV_RECORD) return rv_kind_of(table) == RV_NUMERIC;
    for (int64_t i = 0; i < rv_length(table); i++) {
        const char *name = rv_to_string(cx, rv_item(cx, rv_keys(cx, table), i));
        bool is_plain_name = name && strspn(name, "abcdefghijklmnopqrstuvwxyz") == strlen(name);
        if (!is_plain_name || rv_kind_of(rv_field_at(cx, table, i)) != RV_NUMERIC) return false;
    }
    return true;
}

/* As Windows saves it, with a byte-order mark and CRLF. */
static void require_same_from_windows(rv_ctx *cx, const char *text, size_t size, const rv_io_options *options,
                                      rv_array *table) {
    char *saved = copy_of("\xef\xbb\xbf", 3, 2 * size), *end = saved + 3;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n') *end++ = '\r';
        *end++ = text[i];
    }
    require_same_text(cx, table, rv_load_memory(cx, saved, (size_t)(end - saved), options), "line ends do not matter");
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size-- == 0) return 0;
    int choice = *data++;
    rv_io_options options = {.format = choice % 2        ? RV_FORMAT_TSV
                                       : choice / 54 % 2 ? RV_FORMAT_TXT
                                                         : RV_FORMAT_CSV,
                             .header = choice / 2 % 3,
                             .decimal_comma = choice / 6 % 3,
                             .keep_empty_rows = choice / 18 % 3,
                             .keep_totals = choice / 108};
    rv_ctx *cx = small_context();
    rv_array *table = rv_load_memory(cx, data, size, &options);
    if (succeeded(cx, table)) {
        if (!memchr(data, '\r', size) && !memchr(data, '"', size))
            require_same_from_windows(cx, (const char *)data, size, &options, table);
        rv_io_options written = {.format = options.format};
        if (is_all_numbers(cx, table)) require_round_trip(cx, table, rv_write_table, &written);
    }
    finish(cx);
    return 0;
}
