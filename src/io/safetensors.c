/* safetensors: a u64 length, a JSON header, then the tensors' bytes with no holes. Tensors are views of the file. */
#include "io/formats.h"

#include <string.h>

#define METADATA "__metadata__"
enum { LENGTH_BYTES = 8, MOST_HEADER_BYTES = 100000000 };

static const char *const dtype_names[] = {"BOOL", "I8",  "U8",  "I16",  "U16", "I32", "U32",
                                          "I64",  "U64", "F16", "BF16", "F32", "F64"};

typedef struct tensor {
    const rv_input *input;
    const char *data; /* where offsets count from */
    rv_array *entry;  /* in the header */
    int64_t *offsets; /* begin and end, to be filled in */
    char name[2 * RV_IO_NAME_BYTES];
} tensor;

/* A list of sizes from the header, as a shape. */
static bool read_sizes(rv_ctx *cx, rv_array *entry, const char *key, rv_dims *sizes) {
    rv_array *list = rv_field(cx, entry, key);
    bool valid = rv_dtype_of(list) == RV_I64 && rv_dims_of(list).rank == 1 && rv_length(list) <= RV_MAX_RANK;
    sizes->rank = valid ? (int)rv_length(list) : 0;
    for (int i = 0; valid && i < sizes->rank; i++) valid = (sizes->sizes[i] = ((const int64_t *)rv_data(list))[i]) >= 0;
    return valid || rv_bad_file(cx, "%s must be a list of at most %d integers from 0 to 2^63 - 1", key, RV_MAX_RANK);
}

static rv_array *raise_message(rv_ctx *cx, rv_array *const *args, int count, void *message) {
    (void)args, (void)count;
    return rv_bad_file(cx, "%s", rv_to_string(cx, message));
}

/* A member that fails only when it is used. */
static rv_array *unsupported(rv_ctx *cx, const tensor *member, const char *dtype) {
    char text[3 * RV_IO_NAME_BYTES];
    snprintf(text, sizeof text, "%s: the dtype %.32s is not supported", member->name, dtype);
    rv_array *message = rv_string(cx, text);
    return message ? rv_lazy(cx, rv_callback(cx, raise_message, rv_share(message), rv_io_release)) : NULL;
}

static rv_array *read_tensor(rv_ctx *cx, void *user) {
    const tensor *member = user;
    rv_dims shape, offsets;
    if (rv_kind_of(member->entry) != RV_RECORD) return rv_bad_file(cx, "its entry in the header is not an object");
    const char *dtype_name = rv_to_string(cx, rv_field(cx, member->entry, "dtype"));
    if (!read_sizes(cx, member->entry, "shape", &shape) || !read_sizes(cx, member->entry, "data_offsets", &offsets))
        return NULL;
    if (offsets.rank != 2 || offsets.sizes[0] > offsets.sizes[1])
        return rv_bad_file(cx, "data_offsets must be [begin, end]");
    long long begin = member->offsets[0] = offsets.sizes[0], end = member->offsets[1] = offsets.sizes[1];
    long long present = member->input->data + member->input->size - member->data;
    if (end > present)
        return rv_bad_file(cx, "the file is truncated: the offsets reach %lld, and the data has %lld bytes", end,
                           present);

    rv_dtype dtype = 0;
    while (dtype < RV_ANY && strcmp(dtype_name, dtype_names[dtype]) != 0) dtype++;
    if (dtype == RV_ANY) return unsupported(cx, member, dtype_name);
    long long needed = rv_io_bytes(&shape, (int64_t)rv_dtype_size(dtype));
    if (needed < 0) return rv_bad_file(cx, "the shape is too large: its size overflows 64 bits");
    if (needed != end - begin)
        return rv_bad_file(cx, "the shape needs %lld bytes, and the offsets span %lld", needed, end - begin);
    return rv_io_view(cx, member->input->owner, member->data + begin, dtype, &shape, NULL);
}

/* In order of their offsets, the tensors must cover the data exactly. */
static bool check_coverage(rv_ctx *cx, const int64_t *offsets, const char **names, int64_t count, long long present) {
    const int64_t *order =
        count ? rv_data(rv_contiguous(cx, rv_sort_index(cx, rv_wrap(cx, offsets, RV_I64, RV_DIMS(count, 2)), NULL)))
              : NULL;
    if (rv_error(cx) != RV_OK) return false;
    long long covered = 0;
    for (int64_t i = 0; i < count; i++) {
        long long begin = offsets[2 * order[i]];
        if (begin != covered)
            return rv_bad_file(cx, "member %s starts at offset %lld, not %lld: there is %s", names[order[i]], begin,
                               covered, begin > covered ? "a hole" : "an overlap");
        covered = offsets[2 * order[i] + 1];
    }
    return covered == present ||
           rv_bad_file(cx, "there are %lld trailing bytes after offset %lld, where the last tensor ends",
                       present - covered, covered);
}

static rv_array *read_header(const rv_input *input, size_t *length) {
    rv_ctx *cx = input->cx;
    if (input->size < LENGTH_BYTES)
        return rv_bad_file(cx, "it is truncated at byte %zu, in the header's length", input->size);
    *length = 0;
    for (int i = LENGTH_BYTES; i-- > 0;) *length = *length << 8 | (unsigned char)input->data[i];
    if (*length > MOST_HEADER_BYTES)
        return rv_bad_file(cx, "byte 0: a header of %zu bytes is too large; the limit is %d", *length,
                           MOST_HEADER_BYTES);
    if (*length > input->size - LENGTH_BYTES)
        return rv_bad_file(cx, "it is truncated at byte %zu, in a header of %zu bytes", input->size, *length);
    rv_array *header = rv_from_json(cx, input->data + LENGTH_BYTES, *length);
    return rv_kind_of(header) == RV_RECORD ? header : rv_bad_file(cx, "byte 8: the header is not a JSON object");
}

rv_array *rv_read_safetensors(rv_input *input) {
    rv_ctx *cx = input->cx;
    size_t length = 0;
    rv_members members;
    rv_array *header = read_header(input, &length);
    if (!header || !rv_io_members(cx, header, &members)) return NULL;
    int64_t *offsets = rv_io_scratch(cx, members.count, 2 * sizeof *offsets), count = 0;
    tensor member = {.input = input, .data = input->data + LENGTH_BYTES + length};
    for (int64_t i = 0; i < members.count && rv_may_continue(cx); i++) {
        if (strcmp(members.names[i], METADATA) == 0) continue;
        snprintf(member.name, sizeof member.name, "%s: member %s", input->name, members.names[i]);
        member.entry = members.values[i];
        member.offsets = offsets + 2 * count;
        members.names[count] = members.names[i];
        members.values[count++] = rv_framed(cx, member.name, read_tensor, &member);
    }
    if (rv_error(cx) != RV_OK ||
        !check_coverage(cx, offsets, members.names, count, input->data + input->size - member.data))
        return NULL;
    return rv_record(cx, members.names, members.values, count);
}

static rv_array *header_entry(rv_ctx *cx, const rv_packed *packed, size_t begin) {
    static const char *const keys[] = {"dtype", "shape", "data_offsets"};
    rv_array *fields[] = {rv_string(cx, dtype_names[packed->dtype]),
                          rv_from(cx, packed->shape.sizes, RV_I64, RV_DIMS(packed->shape.rank)),
                          rv_from(cx, (uint64_t[]){begin, begin + packed->bytes}, RV_U64, RV_DIMS(2))};
    return rv_record(cx, keys, fields, 3);
}

static bool write_header(rv_output *output, rv_array *header) {
    rv_array *json = rv_to_json(output->cx, header);
    size_t length = (size_t)rv_length(json), padded = (length + 7) / 8 * 8;
    if (padded > MOST_HEADER_BYTES) return rv_unwritable(output->cx, "there are too many members; use .npz");
    char prefix[LENGTH_BYTES];
    for (int i = 0; i < LENGTH_BYTES; i++) prefix[i] = (char)(padded >> 8 * i);
    output->expected += LENGTH_BYTES + padded;
    return json && rv_output_write(output, prefix, LENGTH_BYTES) &&
           rv_output_write(output, rv_to_string(output->cx, json), length) &&
           rv_output_write(output, "       ", padded - length);
}

static bool pack_member(rv_ctx *cx, const char *name, rv_array *value, rv_packed *packed) {
    if (strcmp(name, METADATA) == 0) return rv_unwritable(cx, "safetensors reserves the name " METADATA "; use .npz");
    if (rv_kind_of(value) == RV_NUMERIC) return rv_io_pack(cx, value, packed);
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
