/* ONNX Runtime's C API, with Ravel arrays on both sides. Its errors become the context's, so one check sees them all.
 */
#ifndef EXAMPLES_ONNX_H
#define EXAMPLES_ONNX_H

#include <onnxruntime_c_api.h>
#include <ravel/ravel.h>

/* Like Ravel's own calls, this does nothing after an error. */
#define ORT(cx, call) onnx_check(cx, rv_error(cx) ? NULL : onnx_api()->call)

typedef struct onnx_model {
    OrtEnv *environment;
    OrtMemoryInfo *memory;
    OrtSession *session;
} onnx_model;

/* NULL if the library is older than its header. */
static const OrtApi *onnx_api(void) { return OrtGetApiBase()->GetApi(ORT_API_VERSION); }

static void onnx_check(rv_ctx *cx, OrtStatus *status) {
    if (!status) return;
    rv_raise(cx, RV_ERROR_CALLBACK, onnx_api()->GetErrorMessage(status));
    onnx_api()->ReleaseStatus(status);
}

static onnx_model onnx_open(rv_ctx *cx, const char *path) {
    onnx_model model = {0};
    if (!onnx_api()) rv_raise(cx, RV_ERROR_CALLBACK, "the ONNX Runtime library is older than the header used to build");
    ORT(cx, CreateEnv(ORT_LOGGING_LEVEL_ERROR, "ravel", &model.environment));
    ORT(cx, CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &model.memory));
    ORT(cx, CreateSession(model.environment, path, NULL, &model.session));
    return model;
}

static void onnx_close(onnx_model *model) {
    if (!model->environment) return;
    onnx_api()->ReleaseSession(model->session);
    onnx_api()->ReleaseMemoryInfo(model->memory);
    onnx_api()->ReleaseEnv(model->environment);
}

/* The runtime's view of an f32 or i64 buffer, with no copy. Release it before the buffer is freed. */
static OrtValue *onnx_borrow(rv_ctx *cx, const onnx_model *model, const rv_buffer *buffer) {
    if (rv_error(cx)) return NULL;
    ONNXTensorElementDataType type =
        rv_buffer_dtype(buffer) == RV_F32 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
    size_t bytes = rv_buffer_flat_size(buffer) * rv_buffer_type_size(buffer);
    rv_dims shape = rv_buffer_shape(buffer);
    OrtValue *value = NULL;
    ORT(cx, CreateTensorWithDataAsOrtValue(model->memory, rv_buffer_data(buffer), bytes, shape.sizes, shape.rank, type,
                                           &value));
    return value;
}

static void onnx_release(void *value) {
    if (value) onnx_api()->ReleaseValue(value);
}

/* Runs the model, and gives an f32 output with no copy. The runtime gets its memory back when the last view is gone. */
static rv_array *onnx_run(rv_ctx *cx, const onnx_model *model, const char *const *names, OrtValue *const *inputs,
                          size_t count, const char *output_name) {
    OrtValue *output = NULL;
    ORT(cx, Run(model->session, NULL, names, (const OrtValue *const *)inputs, count, &output_name, 1, &output));

    OrtTensorTypeAndShapeInfo *info = NULL;
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    int64_t sizes[RV_MAX_RANK] = {0};
    size_t rank = 0;
    void *data = NULL;
    ORT(cx, GetTensorTypeAndShape(output, &info));
    ORT(cx, GetTensorElementType(info, &type));
    ORT(cx, GetDimensionsCount(info, &rank));
    ORT(cx, GetDimensions(info, sizes, RV_MAX_RANK));
    ORT(cx, GetTensorMutableData(output, &data));
    if (info) onnx_api()->ReleaseTensorTypeAndShapeInfo(info);
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) rv_raise(cx, RV_ERROR_TYPE, "the model's output is not f32");
    rv_wrap_options owner = {.release = onnx_release, .user = output};
    return rv_wrap_with(cx, data, RV_F32, rv_dims_from(sizes, (int)rank), &owner);
}

#endif
