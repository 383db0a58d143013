/* Writing .npy, version 1, always in row-major order. Strings become NumPy's fixed-width UTF-32. */
#include "io/npy.h"

#include <string.h>

enum { HEADER_ROOM = 1024, PREFIX_BYTES = 10 };

static bool encode_header(rv_ctx *cx, char kind, int64_t size, const rv_dims *shape, rv_npy_parts *parts) {
    char *header = rv_io_scratch(cx, HEADER_ROOM, 1);
    if (!header) return false;
    char order = size == 1 && kind != 'U' ? '|' : RV_NPY_NATIVE, *at = header + PREFIX_BYTES;
    at += sprintf(at, "{'descr': '%c%c%lld', 'fortran_order': False, 'shape': (", order, kind, (long long)size);
    for (int axis = 0; axis < shape->rank; axis++)
        at += sprintf(at, axis ? ", %lld" : "%lld", (long long)shape->sizes[axis]);
    at = stpcpy(at, shape->rank == 1 ? ",), }" : "), }");
    while ((at + 1 - header) % 64) *at++ = ' ';
    *at++ = '\n';
    parts->header = header;
    parts->header_bytes = (size_t)(at - header);
    size_t length = parts->header_bytes - PREFIX_BYTES;
    memcpy(stpcpy(header, RV_NPY_MAGIC), (char[]){1, 0, (char)length, (char)(length >> 8)}, 4);
    return true;
}

/* Gathers the items `depth` down into *next. False if one is not a string. */
static bool gather_strings(rv_ctx *cx, rv_array *value, int depth, rv_array ***next) {
    if (depth == 0) return rv_kind_of(*(*next)++ = value) == RV_STRING;
    for (int64_t i = 0; i < rv_length(value); i++)
        if (!gather_strings(cx, rv_item(cx, value, i), depth - 1, next)) return false;
    return true;
}

/* Returns the number of code points, and writes them if `out` is given. */
static int64_t decode_utf8(rv_ctx *cx, rv_array *string, uint32_t *out) {
    const unsigned char *text = (const unsigned char *)rv_to_string(cx, string);
    int64_t count = 0;
    for (int64_t i = 0; i < rv_length(string); i++) {
        unsigned byte = text[i];
        bool continues = (byte & 0xc0) == 0x80 && count > 0;
        count += !continues;
        if (!out) continue;
        if (continues)
            out[count - 1] = out[count - 1] << 6 | (byte & 0x3f);
        else
            out[count - 1] = byte & (byte < 0x80 ? 0x7f : byte < 0xe0 ? 0x1f : byte < 0xf0 ? 0x0f : 0x07);
    }
    return count;
}

static bool encode_strings(rv_ctx *cx, rv_array *value, rv_npy_parts *parts) {
    rv_dims shape = rv_dims_of(value);
    int64_t count = rv_io_bytes(&shape, 1), width = 1;
    rv_array **strings = rv_io_scratch(cx, count, sizeof *strings), **next = strings;
    if (!strings || count < 0) return false;
    if (count > 0 && !gather_strings(cx, value, shape.rank, &next))
        return rv_unwritable(cx, ".npy cannot hold a list that is ragged or mixed; use .json");
    for (int64_t i = 0; i < count; i++) {
        int64_t length = decode_utf8(cx, strings[i], NULL);
        if (length > width) width = length;
    }
    uint32_t *data = rv_io_scratch(cx, count, (size_t)width * 4);
    if (!data) return false;
    parts->data_bytes = (size_t)(count * width * 4);
    parts->data = memset(data, 0, parts->data_bytes);
    for (int64_t i = 0; i < count; i++) decode_utf8(cx, strings[i], data + i * width);
    return encode_header(cx, 'U', width, &shape, parts);
}

bool rv_encode_npy(rv_ctx *cx, rv_array *value, rv_npy_parts *parts) {
    if (rv_kind_of(value) == RV_LIST || rv_kind_of(value) == RV_STRING) return encode_strings(cx, value, parts);
    rv_packed packed;
    if (!rv_io_pack(cx, value, &packed)) return false;
    if (!rv_npy_kind(packed.dtype)) return rv_unwritable(cx, "NumPy has no bf16; cast to f32, or use .safetensors");
    parts->data = packed.data;
    parts->data_bytes = packed.bytes;
    return encode_header(cx, rv_npy_kind(packed.dtype), (int64_t)rv_dtype_size(packed.dtype), &packed.shape, parts);
}

void rv_write_npy(rv_output *output, rv_array *value) {
    rv_npy_parts parts = {0};
    if (!rv_encode_npy(output->cx, value, &parts)) return;
    output->expected = parts.header_bytes + parts.data_bytes;
    if (rv_output_write(output, parts.header, parts.header_bytes))
        rv_output_write(output, parts.data, parts.data_bytes);
}
