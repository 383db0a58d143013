/* JPEG through libjpeg. By default it exits on an error, and fills in missing data after a mere warning; here both
 * jump back to the caller in this file, and become errors. */
#include "io/picture.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

enum { QUALITY = 95 };

typedef struct guard {
    struct jpeg_error_mgr manager; /* first, since libjpeg hands back a pointer to it */
    jmp_buf escape;
    rv_ctx *cx;
} guard;

static void fail(j_common_ptr codec) {
    guard *errors = (guard *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    rv_bad_file(errors->cx, "%s%s", codec->err->msg_code == JWRN_JPEG_EOF ? "the image is truncated: " : "", message);
    longjmp(errors->escape, 1);
}

static void warn(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                    code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) fail(codec);
}

static struct jpeg_error_mgr *start_guard(guard *errors, rv_ctx *cx) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = fail;
    errors->manager.emit_message = warn;
    errors->cx = cx;
    return &errors->manager;
}

static rv_array *decode(rv_input *input, struct jpeg_decompress_struct *jpeg) {
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, (const unsigned char *)input->data, input->size);
    jpeg_read_header(jpeg, TRUE);
    jpeg_calc_output_dimensions(jpeg);
    void *pixels;
    rv_array *image = rv_blank(
        input->cx, RV_U8, rv_picture_shape(jpeg->output_height, jpeg->output_width, jpeg->output_components), &pixels);
    if (!image) return NULL;
    jpeg_start_decompress(jpeg);
    size_t row_bytes = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = (JSAMPROW)pixels + jpeg->output_scanline * row_bytes;
        jpeg_read_scanlines(jpeg, &row, 1);
        if (jpeg->out_color_space == JCS_CMYK) /* stored inverted, by Adobe's convention */
            for (size_t i = 0; i < row_bytes; i++) row[i] ^= 0xff;
        if (!rv_io_report(input->cx, &input->options, input->name, input->size - jpeg->src->bytes_in_buffer,
                          input->size))
            return NULL;
    }
    jpeg_finish_decompress(jpeg);
    return image;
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
