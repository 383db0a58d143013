/* Reads handwritten digits one at a time with an int8 model on LiteRT, which works directly in two Ravel buffers.
 * `scripts/example litert` runs it. */
#include "litert.h"

#include <ravel/io.h>
#include <ravel/ravel.h>
#include <stdio.h>
#include <stdlib.h>

#define LITERT(call) require(LiteRt##call == 0, "LiteRT failed in " #call)

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "%s\n", message);
    exit(2);
}

/* One of the model's int8 tensors. */
typedef struct port {
    rv_buffer *buffer;
    LiteRtTensorBuffer shared;
    rv_array *scale, *zero_point;
} port;

/* LiteRT wants 64-byte alignment and 16 readable bytes past the end, which is what a buffer has. */
static port open_port(rv_ctx *cx, LiteRtTensor tensor, int64_t length) {
    LiteRtRankedTensorType type;
    LiteRtQuantizationPerTensor steps;
    LITERT(GetRankedTensorType(tensor, &type));
    LITERT(GetPerTensorQuantization(tensor, &steps));
    port opened = {rv_buffer_create_fixed(cx, RV_DIMS(length), RV_I8), NULL, rv_float(cx, steps.scale),
                   rv_int(cx, steps.zero_point)};
    require(!rv_error(cx), rv_message(cx));
    LITERT(CreateTensorBufferFromHostMemory(&type, rv_buffer_data(opened.buffer), length, NULL, &opened.shared));
    return opened;
}

static void close_port(port *opened) {
    LiteRtDestroyTensorBuffer(opened->shared);
    rv_buffer_free(opened->buffer);
}

static void read_digits(LiteRtCompiledModel compiled, LiteRtTensor input, LiteRtTensor output, const char *path) {
    rv_ctx *cx = rv_ctx_new(NULL);
    port in = open_port(cx, input, 64), out = open_port(cx, output, 10);
    rv_fn *prepare =
        rv_compile(cx, "(pixels, scale, zero) => quantize(pixels / 16, scale, zero, 'i8', rounding='away')");
    rv_array *digits = rv_load(cx, path, NULL);
    require(!rv_error(cx), rv_message(cx));

    for (int64_t i = 0; i < rv_length(digits); i++) {
        rv_begin(cx);
        rv_call_into(cx, prepare, (rv_array *[]){rv_item(cx, digits, i), in.scale, in.zero_point}, 3, in.buffer);
        LITERT(RunCompiledModel(compiled, 0, 1, &in.shared, 1, &out.shared));
        rv_array *logits = rv_dequantize(cx, rv_buffer_array(cx, out.buffer), out.scale, out.zero_point, RV_ALL_AXES);
        int64_t digit = rv_to_int(cx, rv_argmax(cx, logits, 0));
        double chance = rv_to_float(cx, rv_item(cx, rv_softmax(cx, logits, 0), digit));
        require(rv_end(cx) == RV_OK, rv_message(cx));
        printf("%.4f %d\n", chance, (int)digit);
    }
    close_port(&in);
    close_port(&out);
    rv_ctx_free(cx);
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: litert MODEL.tflite DIGITS.npy");
    LiteRtEnvironment environment;
    LiteRtOptions options;
    LiteRtModel model;
    LiteRtCompiledModel compiled;
    LiteRtSubgraph graph;
    LiteRtTensor input, output;
    LITERT(CreateEnvironment(0, NULL, &environment));
    LITERT(CreateOptions(&options));
    LITERT(SetOptionsHardwareAccelerators(options, kLiteRtHwAcceleratorCpu));
    LITERT(CreateModelFromFile(environment, argv[1], &model));
    LITERT(CreateCompiledModel(environment, model, options, &compiled));
    LITERT(GetModelSubgraph(model, 0, &graph));
    LITERT(GetSubgraphInput(graph, 0, &input));
    LITERT(GetSubgraphOutput(graph, 0, &output));

    read_digits(compiled, input, output, argv[2]);

    LiteRtDestroyCompiledModel(compiled);
    LiteRtDestroyModel(model);
    LiteRtDestroyOptions(options);
    LiteRtDestroyEnvironment(environment);
    return 0;
}
