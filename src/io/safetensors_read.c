/* Reading safetensors. Tensors are views of the file's bytes, but for 8-bit floats, which are widened when used. */
#include "io/archive.h"
#include "io/safetensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum coding { PLAIN, E4M3, E5M2, UNKNOWN } coding;

typedef struct tensor {
    const char *name, *dtype_name; /* these two last only while the file is being opened */
    coding coding;
    rv_dtype dtype; /* of the bytes */
    int64_t rank;
    rv_dims shape; /* if the rank is within the limit */
    long long begin, end;
    const char *data;
} tensor;

typedef struct entry_reading {
    rv_array *entry;
    tensor *into;
    long long present; /* bytes after the header */
} entry_reading;

/* A list of sizes from the header, as a shape. Returns its length, which may be more than a shape holds, or -1. */
static int64_t read_sizes(rv_ctx *cx, rv_array *entry, const char *key, rv_dims *sizes) {
    rv_array *list = rv_field(cx, entry, key);
    const int64_t *numbers = rv_data(list), count = rv_length(list);
    bool valid = rv_dtype_of(list) == RV_I64 && rv_dims_of(list).rank == 1;
    for (int64_t i = 0; valid && i < count; i++) valid = numbers[i] >= 0;
    if (valid && count <= RV_MAX_RANK) *sizes = rv_dims_from(numbers, (int)count);
    if (!valid) rv_bad_file(cx, "%s must be a list of integers from 0 to 2^63 - 1", key);
    return valid ? count : -1;
}

static coding coding_named(const char *name, rv_dtype *dtype) {
    for (*dtype = RV_BOOL; *dtype < RV_ANY; ++*dtype)
        if (strcmp(name, rv_safetensors_dtype(*dtype)) == 0) return PLAIN;
    *dtype = RV_U8;
    return strcmp(name, "F8_E4M3") == 0 ? E4M3 : strcmp(name, "F8_E5M2") == 0 ? E5M2 : UNKNOWN;
}

static bool is_readable(const tensor *member) { return member->coding != UNKNOWN && member->rank <= RV_MAX_RANK; }

static rv_array *read_entry(rv_ctx *cx, void *user) {
    const entry_reading *from = user;
    tensor *member = from->into;
    rv_dims offsets = {0};
    if (rv_kind_of(from->entry) != RV_RECORD) return rv_bad_file(cx, "its entry in the header is not an object");
    member->dtype_name = rv_to_string(cx, rv_field(cx, from->entry, "dtype"));
    member->rank = read_sizes(cx, from->entry, "shape", &member->shape);
    if (read_sizes(cx, from->entry, "data_offsets", &offsets) != 2 || offsets.sizes[0] > offsets.sizes[1])
        return rv_bad_file(cx, "data_offsets must be [begin, end]");
    member->begin = offsets.sizes[0];
    member->end = offsets.sizes[1];
    if (member->end > from->present)
        return rv_bad_file(cx, "the file is truncated: the offsets reach %lld, and the data has %lld bytes",
                           member->end, from->present);

    member->coding = coding_named(member->dtype_name, &member->dtype);
    if (!is_readable(member)) return NULL;
    long long needed = rv_io_bytes(&member->shape, (int64_t)rv_dtype_size(member->dtype)),
              span = member->end - member->begin;
    if (needed < 0) return rv_bad_file(cx, "the shape is too large: its size overflows 64 bits");
    return needed == span ? NULL
                          : rv_bad_file(cx, "the shape needs %lld bytes, and the offsets span %lld", needed, span);
}

static int compare_offsets(const void *left, const void *right) {
    const tensor *a = *(tensor *const *)left, *b = *(tensor *const *)right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin) : (a->end > b->end) - (a->end < b->end);
}

/* In order of their offsets, the tensors must cover the data exactly. */
static bool check_coverage(rv_ctx *cx, tensor *const *in_order, int64_t count, long long present) {
    long long covered = 0;
    for (int64_t i = 0; i < count; covered = in_order[i++]->end)
        if (in_order[i]->begin != covered)
            return rv_bad_file(cx, "member %s starts at offset %lld, not %lld: there is %s", in_order[i]->name,
                               in_order[i]->begin, covered, in_order[i]->begin > covered ? "a hole" : "an overlap");
    return covered == present ||
           rv_bad_file(cx, "there are %lld trailing bytes after offset %lld, where the last tensor ends",
                       present - covered, covered);
}

/* Unaligned elements are read at half the speed, so in a copy of the file the tensors move down over the header. Each
 * has an entry there that is longer than its padding. */
static void align_tensors(const rv_input *input, tensor *const *in_order, int64_t count) {
    enum { ALIGNMENT = 32 };
    bool aligned = true;
    for (int64_t i = 0; i < count; i++)
        aligned &= (uintptr_t)in_order[i]->data % rv_dtype_size(in_order[i]->dtype) == 0;
    char *next = (char *)input->data;
    for (int64_t i = 0; !aligned && i < count && rv_may_continue(input->cx); i++) {
        size_t bytes = (size_t)(in_order[i]->end - in_order[i]->begin);
        in_order[i]->data = memmove(next, in_order[i]->data, bytes);
        next += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
}

/* E5M2 follows IEEE 754. E4M3 has no infinity, and only its greatest code is NaN. */
static float small_float(int code, coding format) {
    int fraction_bits = format == E4M3 ? 3 : 2, bias = format == E4M3 ? 7 : 15, one = 1 << fraction_bits;
    int exponent = (code & 0x7f) >> fraction_bits, fraction = code & (one - 1);
    float size =
        ldexpf((float)(exponent ? one + fraction : fraction), (exponent ? exponent : 1) - bias - fraction_bits);
    if (format == E5M2 && exponent == 31) size = fraction ? NAN : INFINITY;
    if ((code & 0x7f) == 0x7f) size = NAN;
    return code & 0x80 ? -size : size;
}

/* The source's state is the array that holds the tensors. */
static rv_array *widen(rv_ctx *cx, const rv_archive_source *source, int64_t index, const char *task) {
    (void)task;
    const tensor *member = (const tensor *)rv_data(source->state) + index;
    float values[256];
    for (int code = 0; code < 256; code++) values[code] = small_float(code, member->coding);
    return rv_gather(cx, rv_wrap(cx, values, RV_F32, RV_DIMS(256)), rv_wrap(cx, member->data, RV_U8, member->shape), 0);
}

static rv_array *raise_message(rv_ctx *cx, rv_array *const *args, int count, void *message) {
    (void)args, (void)count;
    return rv_bad_file(cx, "%s", rv_to_string(cx, message));
}

/* A member that fails only when it is used. */
static rv_array *unreadable(const rv_input *input, const tensor *member) {
    char cause[64], text[3 * RV_IO_NAME_BYTES];
    if (member->coding == UNKNOWN)
        snprintf(cause, sizeof cause, "the dtype %.32s is not supported", member->dtype_name);
    else
        snprintf(cause, sizeof cause, "rank %lld is past the limit of %d", (long long)member->rank, RV_MAX_RANK);
    snprintf(text, sizeof text, "%s: member %s: %s", input->name, member->name, cause);
    rv_array *message = rv_string(input->cx, text);
    return message ? rv_lazy(input->cx, rv_callback(input->cx, raise_message, rv_share(message), rv_io_release)) : NULL;
}

static rv_array *read_header(const rv_input *input, size_t *length) {
    rv_ctx *cx = input->cx;
    if (input->size < RV_SAFETENSORS_LENGTH_BYTES)
        return rv_bad_file(cx, "it is truncated at byte %zu, in the header's length", input->size);
    *length = 0;
    for (int i = RV_SAFETENSORS_LENGTH_BYTES; i-- > 0;) *length = *length << 8 | (unsigned char)input->data[i];
    if (*length > RV_SAFETENSORS_MOST_HEADER_BYTES)
        return rv_bad_file(cx, "byte 0: a header of %zu bytes is too large; the limit is %d", *length,
                           RV_SAFETENSORS_MOST_HEADER_BYTES);
    if (*length > input->size - RV_SAFETENSORS_LENGTH_BYTES)
        return rv_bad_file(cx, "it is truncated at byte %zu, in a header of %zu bytes", input->size, *length);
    rv_array *header = rv_from_json(cx, input->data + RV_SAFETENSORS_LENGTH_BYTES, *length);
    return rv_kind_of(header) == RV_RECORD ? header : rv_bad_file(cx, "byte 8: the header is not a JSON object");
}

static bool is_metadata(const char *name) { return strcmp(name, RV_SAFETENSORS_METADATA) == 0; }

/* Fills in a tensor for each of the header's members but the metadata. */
static bool read_tensors(const rv_input *input, const rv_members *header, const char *data, tensor *tensors) {
    rv_ctx *cx = input->cx;
    tensor **in_order = rv_io_scratch(cx, header->count, sizeof *in_order);
    long long present = input->data + input->size - data;
    int64_t count = 0;
    for (int64_t i = 0; i < header->count && rv_may_continue(cx); i++) {
        if (is_metadata(header->names[i])) continue;
        char task[2 * RV_IO_NAME_BYTES];
        snprintf(task, sizeof task, "%s: member %s", input->name, header->names[i]);
        tensors[i] = (tensor){.name = header->names[i]};
        rv_framed(cx, task, read_entry, &(entry_reading){header->values[i], &tensors[i], present});
        if (rv_error(cx) == RV_OK) tensors[i].data = data + tensors[i].begin;
        in_order[count++] = &tensors[i];
    }
    if (rv_error(cx) != RV_OK) return false;
    qsort(in_order, (size_t)count, sizeof *in_order, compare_offsets);
    if (!check_coverage(cx, in_order, count, present)) return false;
    if (input->writable) align_tensors(input, in_order, count);
    return true;
}

rv_array *rv_read_safetensors(rv_input *input) {
    rv_ctx *cx = input->cx;
    size_t length = 0;
    rv_members members;
    rv_array *header = read_header(input, &length);
    if (!header || !rv_io_members(cx, header, &members)) return NULL;
    void *memory;
    rv_array *holder = rv_blank(cx, RV_U8, RV_DIMS(members.count, sizeof(tensor)), &memory);
    tensor *tensors = memory;
    if (!holder || !read_tensors(input, &members, input->data + RV_SAFETENSORS_LENGTH_BYTES + length, tensors))
        return NULL;

    rv_archive_source source = {widen, rv_io_release, rv_share(holder), input->options};
    rv_archive *archive = rv_archive_open(input, members.count, source);
    int64_t count = 0;
    for (int64_t i = 0; i < members.count && rv_may_continue(cx); i++) {
        const tensor *member = &tensors[i];
        rv_array *value = members.values[i];
        if (is_metadata(members.names[i])) {
            if (!input->options.with_metadata || rv_kind_of(value) == RV_NULL) continue;
        } else if (!is_readable(member)) {
            value = unreadable(input, member);
        } else if (member->coding == PLAIN) {
            value = rv_io_view(cx, input->owner, member->data, member->dtype, &member->shape, NULL);
        } else {
            value = rv_archive_member(cx, archive, i, member->name);
        }
        members.names[count] = members.names[i];
        members.values[count++] = value;
    }
    return rv_record(cx, members.names, members.values, count);
}
