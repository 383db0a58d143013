#include "io/safetensors.h"

#include <string.h>

static rv_array *header_entry(rv_ctx *cx, const rv_packed *packed, size_t begin) {
    static const char *const keys[] = {"dtype", "shape", "data_offsets"};
    rv_array *fields[] = {rv_string(cx, rv_safetensors_dtype(packed->dtype)),
                          rv_from(cx, packed->shape.sizes, RV_I64, RV_DIMS(packed->shape.rank)),
                          rv_from(cx, (uint64_t[]){begin, begin + packed->bytes}, RV_U64, RV_DIMS(2))};
    return rv_record(cx, keys, fields, 3);
}

static bool write_header(rv_output *output, rv_array *header) {
    rv_array *json = rv_to_json(output->cx, header);
    size_t length = (size_t)rv_length(json), padded = (length + 7) / 8 * 8;
    if (padded > RV_SAFETENSORS_MOST_HEADER_BYTES)
        return rv_unwritable(output->cx, "there are too many members; use .npz");
    char prefix[RV_SAFETENSORS_LENGTH_BYTES];
    for (int i = 0; i < RV_SAFETENSORS_LENGTH_BYTES; i++) prefix[i] = (char)(padded >> 8 * i);
    output->expected += RV_SAFETENSORS_LENGTH_BYTES + padded;
    return json && rv_output_write(output, prefix, RV_SAFETENSORS_LENGTH_BYTES) &&
           rv_output_write(output, rv_to_string(output->cx, json), length) &&
           rv_output_write(output, "       ", padded - length);
}

static bool check_metadata(rv_ctx *cx, rv_array *metadata) {
    bool valid = rv_kind_of(metadata) == RV_RECORD;
    for (int64_t i = 0; valid && i < rv_length(metadata); i++)
        valid = rv_kind_of(rv_field_at(cx, metadata, i)) == RV_STRING;
    return valid || rv_unwritable(cx, "safetensors reserves the name " RV_SAFETENSORS_METADATA
                                      " for a record of strings; use .npz");
}

/* The metadata gets no dtype, and so stays in the header as it is. */
static bool pack_member(rv_ctx *cx, const char *name, rv_array *value, rv_packed *packed) {
    packed->dtype = RV_ANY;
    if (strcmp(name, RV_SAFETENSORS_METADATA) == 0) return check_metadata(cx, value);
    if (rv_kind_of(value) == RV_NUMERIC) return rv_io_check_real(cx, value) && rv_io_pack(cx, value, packed);
    return rv_unwritable(cx, "member %s is %s, and safetensors holds only numbers; use .npz or .json", name,
                         rv_io_describe(cx, value));
}

void rv_write_safetensors(rv_output *output, rv_array *value) {
    rv_ctx *cx = output->cx;
    rv_members members;
    if (!rv_io_members(cx, value, &members)) return;
    rv_packed *packed = rv_io_scratch(cx, members.count, sizeof *packed);
    const rv_packed **layout = rv_io_scratch(cx, members.count, sizeof *layout), **next = layout;
    if (!layout) return;
    for (int64_t i = 0; i < members.count; i++)
        if (!pack_member(cx, members.names[i], members.values[i], &packed[i])) return;
    /* The widest dtypes go first, which leaves every tensor aligned. */
    for (size_t width = 8; width > 0; width /= 2) {
        for (int64_t i = 0; i < members.count; i++) {
            if (rv_dtype_size(packed[i].dtype) != width) continue;
            members.values[i] = header_entry(cx, &packed[i], output->expected);
            output->expected += packed[i].bytes;
            *next++ = &packed[i];
        }
    }
    bool ok = write_header(output, rv_record(cx, members.names, members.values, members.count));
    for (; ok && layout < next; layout++) ok = rv_output_write(output, (*layout)->data, (*layout)->bytes);
}
