/* Operands of the form NAME=DTYPE[SHAPE], which stand for arrays that are not here. */
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file of that name comes first. */
static bool is_declaration(const char *operand) {
    const char *text = bound_path(operand);
    if (!text || access(text, F_OK) == 0) return false;
    size_t word = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
    /* A bare word is a dtype that lacks its shape, and anything else may be JSON. */
    return isalpha((unsigned char)*text) && (text[word] == '[' || (!text[word] && strpbrk(text, "123468")));
}

static bool read_shape(const char *text, rv_dims *shape) {
    shape->rank = 0;
    if (*text != '[') return false;
    text += 1 + strspn(text + 1, " ");
    while (*text != ']') {
        if (!isdigit((unsigned char)*text) || shape->rank == RV_MAX_RANK) return false;
        char *end;
        errno = 0;
        shape->sizes[shape->rank++] = strtoll(text, &end, 10);
        text = end + strspn(end, " ");
        if (errno || (*text != ',' && *text != ']')) return false;
        if (*text == ',') text += 1 + strspn(text + 1, " ");
    }
    return !text[1];
}

static rv_declared read_declaration(rv_ctx *cx, const char *operand) {
    const char *text = bound_path(operand);
    int word = (int)strcspn(text, "[");
    rv_declared made = {.name = bound_name(cx, operand), .dtype = RV_BOOL};
    while (made.dtype <= RV_C128 && strcmp(rv_dtype_name(made.dtype), formatted(cx, "%.*s", word, text)) != 0)
        made.dtype++;
    if (made.dtype > RV_C128) made.dtype = RV_ANY;
    if (made.dtype == RV_ANY && !text[word])
        complain(cx, "%s: there is no such file, and a declaration has the form NAME=DTYPE[SHAPE]", operand);
    else if (made.dtype == RV_ANY)
        complain(cx, "%s: '%.*s' is not a dtype, such as u8, i32, f32 or bool", operand, word, text);
    else if (!read_shape(text + word, &made.shape))
        complain(cx, "%s: a shape is up to %d whole numbers in brackets, as in f32[2,3], or f32[] for one number",
                 operand, RV_MAX_RANK);
    return made;
}

declarations read_declarations(rv_ctx *cx, const command *line) {
    declarations found = {.items = scratch(cx, line->operand_count, sizeof *found.items)};
    command files = *line;
    files.operands = scratch(cx, line->operand_count, sizeof *files.operands);
    files.operand_count = 0;
    for (int i = line->script_count ? 0 : 1; i < line->operand_count && rv_error(cx) == RV_OK; i++) {
        if (is_declaration(line->operands[i]))
            found.items[found.count++] = read_declaration(cx, line->operands[i]);
        else
            files.operands[files.operand_count++] = line->operands[i];
    }
    found.others = load_inputs(cx, &files, 0);
    return found;
}
