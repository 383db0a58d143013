/* The parser's entry points. */
#include "array/scope.h"
#include "lang/parser.h"

#include <string.h>

static rv_fn *parse(rv_ctx *cx, const char *source, rv_array *presets, bool *is_incomplete) {
    size_t bytes = strlen(source);
    if (bytes > INT32_MAX) return rv_fail(cx, RV_ERROR_LIMIT, "the program is too large");
    rv_parser in = {.cx = cx, .source = source, .out = {.cx = cx, .presets = presets}};
    rv_array *text = rv_new_string(cx, (int64_t)bytes);
    if (!text) return NULL;
    memcpy(text->data, source, bytes);
    rv_add_constant(&in.out, text);

    rv_tokens tokens = {0};
    if (!rv_tokenise(cx, source, bytes, &tokens)) {
        *is_incomplete = tokens.is_unclosed;
        rv_explain_place(cx, source, (size_t)(tokens.fault - source));
        return NULL;
    }
    in.at = tokens.list.items;
    rv_draft outside = rv_begin_body(&in.out);
    if (!rv_parse_statements(&in)) {
        *is_incomplete = in.at->kind == RV_TOKEN_END && rv_error(cx) == RV_ERROR_SYNTAX;
        rv_explain_place(cx, source, (size_t)(in.at->text - source));
        return NULL;
    }
    rv_end_body(&in.out, outside);
    return rv_finish_program(&in.out, &rv_program_class);
}

rv_fn *rv_parse(rv_ctx *cx, const char *source, bool *is_incomplete) {
    rv_frame frame = rv_enter(cx, NULL);
    bool ignored = false;
    return rv_leave(cx, frame,
                    rv_given(cx, source) ? parse(cx, source, NULL, is_incomplete ? is_incomplete : &ignored) : NULL);
}

rv_fn *rv_parse_with(rv_ctx *cx, const char *source, rv_array *presets) {
    rv_frame frame = rv_enter(cx, NULL);
    bool ignored = false,
         is_given = rv_given(cx, source) && (!presets || (rv_given(cx, presets) && rv_check_record(cx, presets)));
    return rv_leave(cx, frame, is_given ? parse(cx, source, presets, &ignored) : NULL);
}
