/* Names what a photograph shows, with ResNet-18 on ONNX Runtime. `scripts/example resnet [PHOTO]` runs it. */
#include "onnx.h"

#include <ravel/io.h>
#include <stdio.h>

/* As timm prepares this model's input: Pillow's bicubic takes the short side to 224 / 0.95, and the centre is cut out.
 */
static const char PREPARE[] =
    "photo => {\n"
    "  rgb = size(shape(photo)) == 2 ? stack(photo, photo, photo, axis=2) : photo\n"
    "  sizes = floorDiv(shape(rgb)[:2] * 235, min(shape(rgb)[:2]))\n"
    "  [top, left] = round((sizes - 224) / 2)\n"
    "  small = resize(rgb, sizes, mode='cubic', like='pillow')[top:top + 224, left:left + 224]\n"
    "  x = (cast(small, 'f32') / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]\n"
    "  return transpose(x, 2, 0, 1)[newaxis]\n"
    "}";

static void print_best(rv_ctx *cx, rv_array *logits, rv_array *labels) {
    rv_array *best = rv_top_k(cx, rv_softmax(cx, logits, -1), 5, -1);
    rv_array *chances = rv_field(cx, best, "values"), *names = rv_at_array(cx, labels, rv_field(cx, best, "indices"));
    for (int64_t i = 0; i < rv_length(names); i++)
        printf("%.4f %s\n", rv_to_float(cx, rv_item(cx, chances, i)), rv_to_string(cx, rv_item(cx, names, i)));
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: resnet MODEL.onnx LABELS.json PHOTO.jpg\n", stderr);
        return 2;
    }
    rv_ctx *cx = rv_ctx_new(NULL);
    rv_begin(cx);
    onnx_model model = onnx_open(cx, argv[1]);
    rv_buffer *pixels = rv_buffer_create_fixed(cx, RV_DIMS(1, 3, 224, 224), RV_F32);
    OrtValue *input = onnx_borrow(cx, &model, pixels);

    rv_array *photo = rv_load(cx, argv[3], &(rv_io_options){.format = RV_FORMAT_JPEG});
    rv_call_into(cx, rv_compile(cx, PREPARE), &photo, 1, pixels);
    rv_array *logits = onnx_run(cx, &model, (const char *[]){"pixels"}, &input, 1, "logits");
    print_best(cx, rv_item(cx, logits, 0), rv_load(cx, argv[2], NULL));

    rv_status status = rv_end(cx);
    if (status != RV_OK) fprintf(stderr, "%s\n", rv_message(cx));
    onnx_release(input);
    onnx_close(&model);
    rv_buffer_free(pixels);
    rv_ctx_free(cx);
    return status == RV_OK ? 0 : 2;
}
