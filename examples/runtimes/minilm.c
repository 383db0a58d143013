/* Finds the sentences nearest in meaning to a query, with MiniLM on ONNX Runtime. `scripts/example minilm [QUERY]` runs
 * it. The tokens are a record of the model's inputs and `text`, with a row per sentence and the query first. */
#include "onnx.h"

#include <ravel/io.h>
#include <stdio.h>

enum { INPUTS = 3 };
static const char *const NAMES[INPUTS] = {"input_ids", "attention_mask", "token_type_ids"};

/* A sentence's embedding is the mean over its real tokens, at unit length, so that a dot product is a cosine. */
static const char SEARCH[] = "(hidden, tokens) => {\n"
                             "  mask = cast(tokens.attention_mask, 'f32')[..., newaxis]\n"
                             "  pooled = sum(hidden * mask, axis=1) / sum(mask, axis=1)\n"
                             "  unit = pooled / sqrt(sum(pooled * pooled, axis=1, keepdims=true))\n"
                             "  {values, indices} = topK(matmul(unit[1:], unit[0]), 3)\n"
                             "  return {cosines: values, text: tokens.text[1:][indices]}\n"
                             "}";

static void print_nearest(rv_ctx *cx, rv_array *hidden, rv_array *tokens) {
    rv_array *nearest = rv_call(cx, rv_compile(cx, SEARCH), (rv_array *[]){hidden, tokens}, 2);
    rv_array *cosines = rv_field(cx, nearest, "cosines"), *text = rv_field(cx, nearest, "text");
    for (int64_t i = 0; i < rv_length(text); i++)
        printf("%.4f %s\n", rv_to_float(cx, rv_item(cx, cosines, i)), rv_to_string(cx, rv_item(cx, text, i)));
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: minilm MODEL.onnx TOKENS.json\n", stderr);
        return 2;
    }
    rv_ctx *cx = rv_ctx_new(NULL);
    rv_begin(cx);
    onnx_model model = onnx_open(cx, argv[1]);
    rv_array *tokens = rv_load(cx, argv[2], NULL);
    rv_buffer *buffers[INPUTS];
    OrtValue *inputs[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        buffers[i] = rv_buffer_create_dynamic(cx, RV_I64);
        rv_buffer_load(cx, buffers[i], rv_field(cx, tokens, NAMES[i]));
        inputs[i] = onnx_borrow(cx, &model, buffers[i]);
    }
    print_nearest(cx, onnx_run(cx, &model, NAMES, inputs, INPUTS, "last_hidden_state"), tokens);

    rv_status status = rv_end(cx);
    if (status != RV_OK) fprintf(stderr, "%s\n", rv_message(cx));
    for (int i = 0; i < INPUTS; i++) {
        onnx_release(inputs[i]);
        rv_buffer_free(buffers[i]);
    }
    onnx_close(&model);
    rv_ctx_free(cx);
    return status == RV_OK ? 0 : 2;
}
