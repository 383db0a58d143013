/* The header of a .npy file: magic, version, length, and a Python dict literal with three keys. */
#include "io/npy.h"
#include "text/scan.h"

#include <string.h>

typedef struct parser {
    rv_ctx *cx;
    const char *file, *at, *end;
} parser;

typedef struct word {
    const char *text;
    int length;
} word;

static bool expected(const parser *literal, const char *what) {
    return rv_bad_file(literal->cx, "byte %td: expected %s in the header", literal->at - literal->file, what);
}

static void skip_space(parser *literal) {
    while (literal->at < literal->end && (unsigned char)*literal->at <= ' ') literal->at++;
}

static bool accept(parser *literal, const char *token) {
    skip_space(literal);
    size_t length = strlen(token);
    if ((size_t)(literal->end - literal->at) < length || memcmp(literal->at, token, length) != 0) return false;
    literal->at += length;
    return true;
}

static bool is_word(word found, const char *text) {
    return (size_t)found.length == strlen(text) && memcmp(found.text, text, strlen(text)) == 0;
}

static bool read_string(parser *literal, word *string) {
    accept(literal, "u"); /* from Python 2 */
    if (!accept(literal, "'") && !accept(literal, "\"")) return expected(literal, "a string");
    const char *close = memchr(literal->at, literal->at[-1], (size_t)(literal->end - literal->at));
    if (!close || close - literal->at > 64) return expected(literal, "a short string");
    *string = (word){literal->at, (int)(close - literal->at)};
    literal->at = close + 1;
    return true;
}

static bool read_shape(parser *literal, rv_dims *shape) {
    if (!accept(literal, "(")) return expected(literal, "the shape as a tuple");
    for (bool more = true; !accept(literal, ")"); more = accept(literal, ",")) {
        rv_numeral size;
        const char *after = more ? rv_scan_number(literal->at, literal->end, &size) : NULL;
        if (!after || size.number.type != RV_I64 || size.number.i < 0)
            return expected(literal, more ? "a size from 0 to 2^63 - 1 in the shape" : "',' or ')'");
        if (shape->rank == RV_MAX_RANK)
            return rv_bad_file(literal->cx, "the header's shape is past rank %d", RV_MAX_RANK);
        shape->sizes[shape->rank++] = size.number.i;
        literal->at = after;
        accept(literal, "L"); /* from Python 2 */
    }
    return true;
}

static const char *refused_kind(char kind, int64_t size) {
    switch (kind) {
    case 'O': return "object";
    case 'V': return "structured or void";
    case 'c': return "long double complex";
    case 'M': return "datetime64";
    case 'm': return "timedelta64";
    default: return kind == 'f' && size > 8 ? "long double" : "unknown";
    }
}

static bool read_descr(parser *literal, rv_npy_header *header) {
    word descr = {0};
    if (accept(literal, "["))
        return rv_bad_file(literal->cx, "structured dtypes are not supported; save each field on its own");
    if (!read_string(literal, &descr)) return false;
    /* The closing quote stands in for a missing letter. */
    const char *kind = descr.text + (*descr.text && strchr("<>=|", *descr.text)), *end = descr.text + descr.length;
    rv_numeral size = {0};
    bool sized = kind + 1 < end && rv_scan_number(kind + 1, end, &size) == end && size.number.type == RV_I64 &&
                 size.number.u <= INT32_MAX;
    header->kind = *kind == '?' ? 'b' : *kind;
    header->item_bytes = *kind == '?' ? 1 : !sized ? -1 : size.number.i * (*kind == 'U' ? 4 : 1);
    header->swapped = (*descr.text == '<' || *descr.text == '>') && *descr.text != RV_NPY_NATIVE;
    for (header->dtype = 0; header->dtype <= RV_C128; header->dtype++)
        if (*kind && rv_npy_kind(header->dtype) == header->kind &&
            (int64_t)rv_dtype_size(header->dtype) == header->item_bytes)
            return true;
    header->dtype = RV_ANY;
    if (sized && (*kind == 'U' || *kind == 'S')) return true;
    return rv_bad_file(literal->cx, "the %s dtype '%.*s' is not supported; convert it with astype",
                       refused_kind(*kind, header->item_bytes), descr.length, descr.text);
}

static bool read_order(parser *literal, rv_npy_header *header) {
    header->fortran_order = accept(literal, "True");
    return header->fortran_order || accept(literal, "False") || expected(literal, "True or False");
}

static bool read_dict(parser *literal, rv_npy_header *header) {
    enum { DESCR, ORDER, SHAPE, KEYS };
    static const char *const keys[] = {"descr", "fortran_order", "shape"};
    bool seen[KEYS] = {false};
    if (!accept(literal, "{")) return expected(literal, "'{'");
    for (bool more = true; !accept(literal, "}"); more = accept(literal, ",")) {
        word name = {0};
        if (!more) return expected(literal, "',' or '}'");
        if (!read_string(literal, &name) || !(accept(literal, ":") || expected(literal, "':'"))) return false;
        int key = 0;
        while (key < KEYS && !is_word(name, keys[key])) key++;
        if (key == KEYS || seen[key]) return expected(literal, "descr, fortran_order and shape, once each,");
        seen[key] = key == DESCR   ? read_descr(literal, header)
                    : key == ORDER ? read_order(literal, header)
                                   : read_shape(literal, &header->shape);
        if (!seen[key]) return false;
    }
    for (int key = 0; key < KEYS; key++)
        if (!seen[key]) return rv_bad_file(literal->cx, "the header has no '%s'", keys[key]);
    skip_space(literal);
    return literal->at == literal->end || expected(literal, "only padding");
}

bool rv_read_npy_header(const rv_input *input, uint64_t total, rv_npy_header *header) {
    rv_ctx *cx = input->cx;
    const unsigned char *bytes = (const unsigned char *)input->data;
    *header = (rv_npy_header){0};
    if (!rv_input_starts_with(input, RV_NPY_MAGIC))
        return rv_bad_file(cx, "byte 0: it does not start with the magic of a .npy file");
    if (input->size < 12) return rv_bad_file(cx, "it is truncated at byte %zu, in the header", input->size);
    if (bytes[6] < 1 || bytes[6] > 3)
        return rv_bad_file(cx, "byte 6: .npy version %d.%d is not supported", bytes[6], bytes[7]);
    size_t start = bytes[6] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; i-- > 8;) length = length << 8 | bytes[i];
    if (length > input->size - start)
        return rv_bad_file(cx, "it is truncated at byte %zu, in a header of %zu bytes", input->size, length);
    header->data_offset = start + length;
    if (!read_dict(&(parser){cx, input->data, input->data + start, input->data + start + length}, header)) return false;

    long long needed = rv_io_bytes(&header->shape, header->item_bytes);
    unsigned long long present = total - header->data_offset;
    if (needed < 0) return rv_bad_file(cx, "the header's shape is too large: its size overflows 64 bits");
    if (present == (unsigned long long)needed) return true;
    return rv_bad_file(cx, "it is %s: the header's shape needs %lld bytes of data from byte %zu, and there are %llu",
                       present < (unsigned long long)needed ? "truncated" : "too long", needed, header->data_offset,
                       present);
}
