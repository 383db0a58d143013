/* Loading and saving: choosing the format, and the two formats that need no file of their own, JSON and raw bytes. */
#include "io/formats.h"

#include "text/scan.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#define EXTENSIONS ".npy, .npz, .safetensors, .csv, .tsv, .txt, .json, .png, .jpg, .wav or .bin"

static void json_reached(void *input, size_t offset) { rv_input_reached(input, offset); }

static rv_array *read_json(rv_input *input) {
    return rv_input_decode(input) ? rv_from_json_with(input->cx, input->data, input->size, json_reached, input) : NULL;
}

static void write_json(rv_output *output, rv_array *value) {
    if (rv_write_json(output->cx, value, rv_output_write, output) == RV_OK) rv_output_write(output, "\n", 1);
}

static rv_array *read_raw(rv_input *input) {
    return rv_io_view(input->cx, input->owner, input->data, RV_U8, &RV_DIMS((int64_t)input->size), NULL);
}

static void write_raw(rv_output *output, rv_array *value) {
    rv_packed packed;
    if (!rv_io_pack(output->cx, value, &packed)) return;
    output->expected = packed.bytes;
    rv_output_write(output, packed.data, packed.bytes);
}

/* Pictures are often saved under the other's extension. */
static rv_array *read_image(rv_input *input) {
    if (rv_input_starts_with(input, RV_PNG_MAGIC)) return rv_read_png(input);
    if (rv_input_starts_with(input, RV_JPEG_MAGIC)) return rv_read_jpeg(input);
    return rv_bad_file(input->cx, "byte 0: it does not start as a PNG or JPEG image does");
}

static void refuse_to_compress(rv_output *output, rv_array *value) {
    (void)value;
    rv_unwritable(output->cx, "this format is only read, since it would lose samples' bits; use .wav");
}

static const struct {
    const char *extensions[2];
    rv_array *(*read)(rv_input *input);
    void (*write)(rv_output *output, rv_array *value);
} formats[] = {
    [RV_FORMAT_NPY] = {{".npy"}, rv_read_npy, rv_write_npy},
    [RV_FORMAT_NPZ] = {{".npz"}, rv_read_npz, rv_write_npz},
    [RV_FORMAT_SAFETENSORS] = {{".safetensors"}, rv_read_safetensors, rv_write_safetensors},
    [RV_FORMAT_CSV] = {{".csv"}, rv_read_table, rv_write_table},
    [RV_FORMAT_TSV] = {{".tsv", ".tab"}, rv_read_table, rv_write_table},
    [RV_FORMAT_JSON] = {{".json"}, read_json, write_json},
    [RV_FORMAT_PNG] = {{".png"}, read_image, rv_write_png},
    [RV_FORMAT_JPEG] = {{".jpg", ".jpeg"}, read_image, rv_write_jpeg},
    [RV_FORMAT_RAW] = {{".bin", ".raw"}, read_raw, write_raw},
    [RV_FORMAT_TXT] = {{".txt"}, rv_read_table, rv_write_table},
    [RV_FORMAT_WAV] = {{".wav"}, rv_read_sound, rv_write_wav},
    [RV_FORMAT_FLAC] = {{".flac"}, rv_read_sound, refuse_to_compress},
    [RV_FORMAT_OGG] = {{".ogg", ".opus"}, rv_read_sound, refuse_to_compress},
    [RV_FORMAT_MP3] = {{".mp3"}, rv_read_sound, refuse_to_compress},
};

rv_format rv_format_of(const char *path) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (rv_format format = RV_FORMAT_NPY; extension && format <= RV_FORMAT_MP3; format++)
        for (int i = 0; i < 2 && formats[format].extensions[i]; i++)
            if (strcasecmp(extension, formats[format].extensions[i]) == 0) return format;
    return RV_FORMAT_AUTO;
}

/* A list, a record, or one atom and nothing else. */
static bool looks_like_json(const char *at, const char *end) {
    while (at < end && (unsigned char)*at <= ' ') at++;
    while (at < end && (unsigned char)end[-1] <= ' ') end--;
    if (at == end) return false;
    if (*at == '[' || *at == '{') return true;
    if (*at == '"') return rv_scan_string(at, end, NULL).end == end;
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if ((size_t)(end - at) == strlen(words[i]) && memcmp(at, words[i], strlen(words[i])) == 0) return true;
    rv_numeral numeral;
    return rv_scan_number(at, end, &numeral) == end && !numeral.loose && !numeral.leading_zero;
}

static bool looks_like_text(const rv_input *input) {
    if (rv_input_starts_with(input, "\xff\xfe") || rv_input_starts_with(input, "\xfe\xff")) return true;
    for (size_t i = 0; i < input->size && i < BUFSIZ; i++)
        if ((unsigned char)input->data[i] < '\t' || (input->data[i] > '\r' && input->data[i] < ' ')) return false;
    return true;
}

/* RV_FORMAT_AUTO if it starts as none of the binary formats does. */
static rv_format format_of_magic(const rv_input *input) {
    if (rv_input_starts_with(input, RV_NPY_MAGIC)) return RV_FORMAT_NPY;
    if (rv_input_starts_with(input, "PK\3\4") || rv_input_starts_with(input, "PK\5\6")) return RV_FORMAT_NPZ;
    if (rv_input_starts_with(input, RV_PNG_MAGIC)) return RV_FORMAT_PNG;
    if (rv_input_starts_with(input, RV_JPEG_MAGIC)) return RV_FORMAT_JPEG;
    if (input->size > 8 && memcmp(input->data + 4, "\0\0\0\0{", 5) == 0) return RV_FORMAT_SAFETENSORS;
    if (input->size < 12) return RV_FORMAT_AUTO;
    bool is_riff = rv_input_starts_with(input, "RIF") || rv_input_starts_with(input, "RF64");
    if (is_riff && memcmp(input->data + 8, "WAVE", 4) == 0) return RV_FORMAT_WAV;
    if (rv_input_starts_with(input, "fLaC") && !input->data[5]) return RV_FORMAT_FLAC;
    if (rv_input_starts_with(input, "OggS") && !input->data[4]) return RV_FORMAT_OGG;
    if (rv_input_starts_with(input, "ID3") && !input->data[4]) return RV_FORMAT_MP3;
    return RV_FORMAT_AUTO;
}

static bool has_extension(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strchr(dot, '/');
}

/* `path` is NULL for memory. */
static rv_array *read_input(rv_input *input, const char *path) {
    rv_format format = input->options.format, evident = format_of_magic(input);
    if (evident && format && format != RV_FORMAT_RAW && formats[format].read != formats[evident].read)
        return rv_bad_file(input->cx, "byte 0: it starts as a %s file does, not as %s",
                           evident == RV_FORMAT_NPZ ? "zip or .npz" : formats[evident].extensions[0],
                           formats[format].extensions[0]);
    if (format || evident) return formats[format ? format : evident].read(input);
    /* The bytes of a .webp or a .csv.gz are not the numbers that were meant. */
    if (!input->options.encoding && !looks_like_text(input))
        return has_extension(path) ? rv_bad_file(input->cx, "it is none of " EXTENSIONS ", the name for raw bytes")
                                   : read_raw(input);
    if (!rv_input_decode(input)) return NULL;
    input->options.encoding = NULL;
    return looks_like_json(input->data, input->data + input->size) ? read_json(input) : rv_read_table(input);
}

/* The arguments of a public call. */
typedef struct request {
    const char *path;
    const void *memory;
    size_t bytes;
    rv_array *value;
    rv_io_options options;
    char name[RV_IO_NAME_BYTES];
} request;

static rv_array *load(rv_ctx *cx, void *user) {
    const request *call = user;
    rv_input input = {.cx = cx, .name = call->name, .options = call->options};
    bool opened = call->path ? rv_input_open(&input, call->path)
                             : rv_input_hold(&input, rv_wrap(cx, call->memory, RV_U8, RV_DIMS((int64_t)call->bytes)));
    return opened ? read_input(&input, call->path) : NULL;
}

static rv_array *save(rv_ctx *cx, void *user) {
    const request *call = user;
    rv_output output = {.cx = cx, .name = call->name, .options = call->options};
    if (call->options.format == RV_FORMAT_AUTO) return rv_bad_file(cx, "the extension must be " EXTENSIONS);
    if (!rv_output_open(&output, call->path)) return NULL;
    rv_format format = call->options.format;
    bool has_names = format == RV_FORMAT_NPZ || format == RV_FORMAT_SAFETENSORS || format == RV_FORMAT_JSON;
    formats[format].write(&output, has_names ? call->value : rv_io_unwrap(cx, call->value));
    rv_output_close(&output);
    return NULL;
}

static rv_array *refuse(rv_ctx *cx, void *reason) {
    rv_raise(cx, RV_ERROR_VALUE, reason);
    return NULL;
}

static rv_array *serve(rv_ctx *cx, request *call, bool complete, const rv_io_options *options, bool saving) {
    if (rv_error(cx) != RV_OK) return NULL;
    const char *verb = saving ? "save" : "load";
    if (!complete) return rv_framed(cx, verb, refuse, "a required argument is NULL");
    if (options) call->options = *options;
    if ((unsigned)call->options.format > RV_FORMAT_MP3) return rv_framed(cx, verb, refuse, "there is no such format");
    if (call->options.format == RV_FORMAT_AUTO) call->options.format = rv_format_of(call->path);
    const char *shown = !call->path ? "memory" : strcmp(call->path, "-") == 0 ? "standard input" : call->path;
    snprintf(call->name, sizeof call->name, "%s: %s", verb, shown);
    errno = 0; /* for rv_bad_file */
    rv_array *result = rv_framed(cx, call->name, saving ? save : load, call);
    rv_io_report_end(&call->options);
    rv_status status = rv_error(cx);
    bool passes =
        status == RV_OK || status == RV_ERROR_MEMORY || status == RV_ERROR_LIMIT || status == RV_ERROR_INTERRUPTED;
    if (!saving && !passes) rv_restate(cx, RV_ERROR_FILE); /* what the core calls bad syntax or a repeated name */
    return result;
}

rv_array *rv_load(rv_ctx *cx, const char *path, const rv_io_options *options) {
    return serve(cx, &(request){.path = path}, path != NULL, options, false);
}

rv_array *rv_load_memory(rv_ctx *cx, const void *memory, size_t bytes, const rv_io_options *options) {
    return serve(cx, &(request){.memory = memory, .bytes = bytes}, memory != NULL, options, false);
}

rv_status rv_save(rv_ctx *cx, const char *path, rv_array *value, const rv_io_options *options) {
    serve(cx, &(request){.path = path, .value = value}, path && value, options, true);
    return rv_error(cx);
}
