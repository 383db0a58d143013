/* JPEG through libjpeg. By default it exits on an error, and fills in missing data after a mere warning; here both
 * jump back to the caller in this file, and become errors. */
#include "io/orientation.h"
#include "io/picture.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

enum { QUALITY = 95 };

typedef struct guard {
    struct jpeg_error_mgr manager; /* first, since libjpeg hands back a pointer to it */
    jmp_buf escape;
    rv_ctx *cx;
    bool ran_out; /* the file has ended, and libjpeg has made up an end marker */
} guard;

static void fail(j_common_ptr codec) {
    guard *errors = (guard *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    rv_bad_file(errors->cx, "%s%s", errors->ran_out ? "the image is truncated: " : "", message);
    longjmp(errors->escape, 1);
}

/* A file may lack just its end marker. If pixels are missing too, a second warning follows; so it does if bytes are
 * left over, as when an unfinished download is padded with zeros. */
static void warn(j_common_ptr codec, int level) {
    guard *errors = (guard *)codec->err;
    int code = codec->err->msg_code;
    bool harmless = code == JWRN_JPEG_EOF || code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                    code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && (!harmless || errors->ran_out)) fail(codec);
    errors->ran_out |= code == JWRN_JPEG_EOF;
}

static struct jpeg_error_mgr *start_guard(guard *errors, rv_ctx *cx) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = fail;
    errors->manager.emit_message = warn;
    errors->cx = cx;
    errors->ran_out = false;
    return &errors->manager;
}

static int orientation_of(rv_ctx *cx, const struct jpeg_decompress_struct *jpeg) {
    const size_t magic = sizeof RV_EXIF_MAGIC;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > magic && memcmp(marker->data, RV_EXIF_MAGIC, magic) == 0)
            return rv_exif_orientation(cx, marker->data + magic, marker->data_length - magic);
    return 1;
}

/* A file that is cut between two scans gives no warning. Nor does one in arithmetic code, wherever it is cut. */
static bool is_surely_whole(const struct jpeg_decompress_struct *jpeg) {
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table) return false; /* a component's first scan sets it */
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0) return false;
    }
    return !jpeg->arith_code;
}

/* By Adobe's convention, CMYK is stored as the light that each ink lets through. */
static void inks_to_rgb(JSAMPROW restrict rgb, const JSAMPLE *restrict inks, size_t width) {
    for (size_t x = 0; x < width; x++)
        for (int c = 0; c < 3; c++) rgb[3 * x + c] = (JSAMPLE)((inks[4 * x + c] * inks[4 * x + 3] + 127U) / 255);
}

static rv_array *read_pixels(rv_input *input, struct jpeg_decompress_struct *jpeg) {
    jpeg_calc_output_dimensions(jpeg);
    bool is_cmyk = jpeg->out_color_space == JCS_CMYK, converts = is_cmyk && !input->options.as_stored;
    int channels = converts ? 3 : jpeg->output_components;
    JSAMPROW inks = converts ? rv_io_scratch(input->cx, jpeg->output_width, 4) : NULL;
    void *pixels;
    rv_array *image =
        rv_blank(input->cx, RV_U8, rv_picture_shape(jpeg->output_height, jpeg->output_width, channels), &pixels);
    if (!image) return NULL;
    jpeg_start_decompress(jpeg);
    size_t row_bytes = (size_t)jpeg->output_width * (size_t)channels;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = (JSAMPROW)pixels + jpeg->output_scanline * row_bytes;
        jpeg_read_scanlines(jpeg, converts ? &inks : &row, 1);
        if (converts)
            inks_to_rgb(row, inks, jpeg->output_width);
        else if (is_cmyk)
            for (size_t i = 0; i < row_bytes; i++) row[i] ^= 0xff;
        if (!rv_io_report(input->cx, &input->options, input->name, input->size - jpeg->src->bytes_in_buffer,
                          input->size))
            return NULL;
    }
    return image;
}

static rv_array *decode(rv_input *input, struct jpeg_decompress_struct *jpeg) {
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, (const unsigned char *)input->data, input->size);
    if (!input->options.as_stored) jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    int orientation = orientation_of(input->cx, jpeg);
    rv_array *image = read_pixels(input, jpeg);
    if (!image) return NULL;
    bool is_whole = is_surely_whole(jpeg);
    jpeg_finish_decompress(jpeg);
    if (((guard *)jpeg->err)->ran_out && !is_whole)
        return rv_bad_file(input->cx, "the image is truncated: it ends at byte %zu, before its last scan does",
                           input->size);
    return rv_upright(input->cx, image, orientation);
}

static rv_array *try_decoding(rv_input *input, struct jpeg_decompress_struct *jpeg) {
    if (setjmp(((guard *)jpeg->err)->escape)) return NULL;
    return decode(input, jpeg);
}

rv_array *rv_read_jpeg(rv_input *input) {
    guard errors;
    struct jpeg_decompress_struct jpeg = {.err = start_guard(&errors, input->cx)};
    rv_array *image = try_decoding(input, &jpeg);
    jpeg_destroy_decompress(&jpeg);
    return image;
}

static void encode(rv_output *output, struct jpeg_compress_struct *jpeg, const rv_picture *picture) {
    if (setjmp(((guard *)jpeg->err)->escape)) return;
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, output->file);
    jpeg->image_width = (JDIMENSION)picture->width;
    jpeg->image_height = (JDIMENSION)picture->height;
    jpeg->input_components = picture->channels;
    jpeg->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < picture->height; y++) {
        size_t done = (size_t)y * picture->row_bytes, total = (size_t)picture->height * picture->row_bytes;
        if (!rv_io_report(output->cx, &output->options, output->name, done, total)) return;
        jpeg_write_scanlines(jpeg, &(JSAMPROW){(JSAMPROW)picture->pixels + done}, 1);
    }
    jpeg_finish_compress(jpeg);
}

void rv_write_jpeg(rv_output *output, rv_array *value) {
    rv_picture picture;
    if (!rv_picture_of(output->cx, value, &picture)) return;
    if (picture.dtype != RV_U8 || picture.channels % 2 == 0) {
        rv_unwritable(output->cx, "JPEG holds 8-bit grey or RGB, not %s; cast it, or use .png",
                      rv_io_describe(output->cx, value));
        return;
    }
    guard errors;
    struct jpeg_compress_struct jpeg = {.err = start_guard(&errors, output->cx)};
    encode(output, &jpeg, &picture);
    jpeg_destroy_compress(&jpeg);
}
