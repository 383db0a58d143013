/* Reading .npy. Numbers in this machine's byte order are a view of the file, in either axis order. */
#include "io/npy.h"
#include "text/scan.h"

#include <string.h>

typedef struct npy_array {
    const rv_input *input;
    rv_npy_header header;
    int64_t strides[RV_MAX_RANK];
    char *text; /* room for one string */
} npy_array;

static void find_strides(npy_array *array) {
    const rv_dims *shape = &array->header.shape;
    int64_t stride = array->header.item_bytes;
    for (int i = 0; i < shape->rank; i++) {
        int axis = array->header.fortran_order ? i : shape->rank - 1 - i;
        array->strides[axis] = stride;
        stride *= shape->sizes[axis];
    }
}

static void swap_bytes(char *restrict to, const char *restrict from, size_t bytes, size_t width) {
    for (size_t i = 0; i < bytes; i++) to[i] = from[i ^ (width - 1)];
}

static rv_array *read_string(const npy_array *array, const char *item) {
    rv_ctx *cx = array->input->cx;
    size_t bytes = (size_t)array->header.item_bytes, length = 0;
    const char *text = item;
    bool valid = true;
    if (array->header.kind == 'U') {
        text = array->text;
        for (size_t at = 0; valid && at < bytes; at += 4) {
            uint32_t code_point;
            memcpy(&code_point, item + at, 4);
            int size = rv_encode_utf8(array->header.swapped ? __builtin_bswap32(code_point) : code_point,
                                      array->text + length);
            length += (size_t)size;
            valid = size > 0;
        }
    } else {
        length = bytes;
        valid = rv_skip_utf8(item, item + bytes) == item + bytes;
    }
    if (!valid) return rv_bad_file(cx, "byte %td: a string is not valid Unicode or UTF-8", item - array->input->data);
    while (length > 0 && text[length - 1] == '\0') length--;
    return rv_string_sized(cx, text, length);
}

static rv_array *read_strings(const npy_array *array, int axis, const char *first) {
    if (axis == array->header.shape.rank) return read_string(array, first);
    rv_ctx *cx = array->input->cx;
    int64_t count = array->header.shape.sizes[axis];
    rv_array **items = rv_io_scratch(cx, count, sizeof *items);
    for (int64_t i = 0; i < count && rv_may_continue(cx); i++)
        items[i] = read_strings(array, axis + 1, first + i * array->strides[axis]);
    return rv_list(cx, items, count);
}

rv_array *rv_read_npy(rv_input *input) {
    rv_ctx *cx = input->cx;
    npy_array array = {.input = input};
    const rv_npy_header *header = &array.header;
    if (!rv_read_npy_header(input, input->size, &array.header)) return NULL;
    find_strides(&array);
    const char *data = input->data + header->data_offset;
    size_t bytes = input->size - header->data_offset;

    if (header->dtype == RV_ANY) {
        if (rv_io_bytes(&header->shape, 1) == 0) return rv_zeros(cx, header->shape, RV_I64);
        if (bytes == 0) return rv_bad_file(cx, "the header's strings have no width");
        array.text = rv_io_scratch(cx, header->item_bytes, 1);
        return array.text ? read_strings(&array, 0, data) : NULL;
    }
    if (!header->swapped) return rv_io_view(cx, input->owner, data, header->dtype, &header->shape, array.strides);
    void *native;
    rv_array *owner = rv_blank(cx, RV_U8, RV_DIMS((int64_t)bytes), &native);
    if (!owner) return NULL;
    swap_bytes(native, data, bytes, (size_t)header->item_bytes / (header->kind == 'c' ? 2 : 1));
    return rv_io_view(cx, owner, native, header->dtype, &header->shape, array.strides);
}
