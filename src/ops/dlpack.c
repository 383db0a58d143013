/* DLPack. An import wraps the tensor's memory, with its deleter as the release callback. An export lives in the data
 * of a shared value whose cell holds the array, so its deleter is rv_release. Only a layout that DLPack cannot
 * describe is copied, and memory that must be safe from writes. */
#include "ops/dlpack.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "ops/arrow/arrow.h"

#include <inttypes.h>

static int type_code(rv_dtype dtype) {
    if (dtype == RV_BOOL) return RV_DL_BOOL;
    if (rv_is_complex(dtype)) return RV_DL_COMPLEX;
    if (dtype == RV_BF16) return RV_DL_BFLOAT;
    if (rv_is_float(dtype)) return RV_DL_FLOAT;
    return rv_is_signed(dtype) ? RV_DL_INT : RV_DL_UINT;
}

/* Importing */

static void delete_versioned(void *user) {
    rv_dl_versioned *managed = user;
    if (managed->deleter) managed->deleter(managed);
}

static void delete_legacy(void *user) {
    rv_dl_legacy *managed = user;
    if (managed->deleter) managed->deleter(managed);
}

static bool check_device(rv_ctx *cx, const rv_dl_tensor *tensor) {
    int32_t device = tensor->device.device_type;
    return device == RV_DL_CPU || device == RV_DL_CUDA_HOST || device == RV_DL_ROCM_HOST ||
           rv_fail(cx, RV_ERROR_TYPE, "the tensor is on device type %" PRId32 "; move it to the CPU", device);
}

static bool read_dtype(rv_ctx *cx, const rv_dl_tensor *tensor, rv_dtype *dtype) {
    for (*dtype = RV_BOOL; *dtype <= RV_C128 && tensor->dtype.lanes == 1; ++*dtype)
        if (rv_is_dtype(*dtype) && tensor->dtype.code == type_code(*dtype) &&
            tensor->dtype.bits == 8 * rv_width(*dtype))
            return true;
    return rv_fail(cx, RV_ERROR_TYPE, "no dtype has type code %d, %d bits and %d lanes", tensor->dtype.code,
                   tensor->dtype.bits, tensor->dtype.lanes);
}

static bool check_rank(rv_ctx *cx, const rv_dl_tensor *tensor) {
    if (tensor->ndim < 0 || tensor->ndim > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "rank %" PRId32 " is outside 0 to %d", tensor->ndim, RV_MAX_RANK);
    return tensor->ndim == 0 || tensor->shape || rv_fail(cx, RV_ERROR_VALUE, "the tensor's shape is NULL");
}

static bool read_strides(rv_ctx *cx, const rv_dl_tensor *tensor, rv_dtype dtype, int64_t *bytes) {
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        if (__builtin_mul_overflow(tensor->strides[axis], rv_width(dtype), &bytes[axis]))
            return rv_fail(cx, RV_ERROR_VALUE, "stride %" PRId64 " is too large", tensor->strides[axis]);
    return true;
}

/* Calls `release` exactly once, sooner or later. */
static rv_array *import(rv_ctx *cx, const rv_dl_tensor *tensor, void (*release)(void *user), void *managed) {
    rv_dtype dtype = RV_ANY;
    int64_t strides[RV_MAX_RANK];
    if (rv_failed(cx) || !check_device(cx, tensor) || !read_dtype(cx, tensor, &dtype) || !check_rank(cx, tensor) ||
        !read_strides(cx, tensor, dtype, strides)) {
        release(managed);
        return NULL;
    }
    const char *data = tensor->data ? (const char *)tensor->data + tensor->byte_offset : NULL;
    rv_wrap_options options = {tensor->strides ? strides : NULL, release, managed};
    return rv_wrap_with(cx, data, dtype, rv_dims_from(tensor->shape, tensor->ndim), &options);
}

rv_array *rv_from_dlpack(rv_ctx *cx, rv_dl_versioned *tensor) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_from_dlpack");
    if (rv_given(cx, tensor) && tensor->version.major != RV_DL_MAJOR_VERSION)
        rv_fail(cx, RV_ERROR_VALUE, "DLPack version %" PRIu32 " is not supported", tensor->version.major);
    return rv_leave(cx, frame, tensor ? import(cx, &tensor->dl_tensor, delete_versioned, tensor) : NULL);
}

rv_array *rv_from_dlpack_legacy(rv_ctx *cx, rv_dl_legacy *tensor) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_from_dlpack_legacy");
    rv_given(cx, tensor);
    return rv_leave(cx, frame, tensor ? import(cx, &tensor->dl_tensor, delete_legacy, tensor) : NULL);
}

/* Exporting */

typedef struct exported {
    union {
        rv_dl_versioned versioned;
        rv_dl_legacy legacy;
    };
    int64_t strides[];
} exported;

static void release_versioned(rv_dl_versioned *managed) { rv_release(managed->manager_ctx); }
static void release_legacy(rv_dl_legacy *managed) { rv_release(managed->manager_ctx); }

/* DLPack counts strides in elements, and its consumers read them through typed pointers. */
static bool is_aligned(const rv_array *x) {
    uintptr_t bits = (uintptr_t)x->data;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->shape[axis] > 1) bits |= (uintptr_t)x->strides[axis];
    return bits % (uintptr_t)rv_width(x->dtype) == 0;
}

static bool came_read_only(const rv_array *x) {
    const rv_array *owner = rv_owner_of_elements(x);
    if (owner->release == rv_release_arrow_import) return true;
    return owner->release == delete_versioned && ((const rv_dl_versioned *)owner->user)->flags & RV_DL_READ_ONLY;
}

static rv_dl_tensor describe(const rv_array *x, int64_t *strides) {
    for (int axis = 0; axis < x->rank; axis++) strides[axis] = x->strides[axis] / rv_width(x->dtype);
    return (rv_dl_tensor){.data = x->size ? x->data : NULL,
                          .device = {RV_DL_CPU, 0},
                          .ndim = x->rank,
                          .dtype = {(uint8_t)type_code(x->dtype), (uint8_t)(8 * rv_width(x->dtype)), 1},
                          .shape = x->shape,
                          .strides = strides};
}

static exported *export(rv_ctx *cx, rv_array *value, bool legacy) {
    rv_array *x = rv_given(cx, value) ? rv_numbers(cx, value) : NULL;
    bool copies = x && (!is_aligned(x) || rv_is_constant(x) || (legacy && came_read_only(x)));
    if (copies) x = rv_copy(cx, x, x->dtype);
    rv_array *holder = x ? rv_new_value(cx, RV_NULL, 0, 1, sizeof(exported) + x->rank * sizeof(int64_t)) : NULL;
    if (!holder || !rv_put(cx, holder, 0, x)) return NULL;

    exported *out = (exported *)holder->data;
    rv_dl_tensor tensor = describe(x, out->strides);
    uint64_t flags = RV_DL_READ_ONLY | (copies ? RV_DL_IS_COPIED : 0);
    if (legacy)
        out->legacy = (rv_dl_legacy){tensor, rv_share(holder), release_legacy};
    else
        out->versioned =
            (rv_dl_versioned){{RV_DL_MAJOR_VERSION, 0}, rv_share(holder), release_versioned, flags, tensor};
    return out;
}

rv_dl_versioned *rv_to_dlpack(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_to_dlpack");
    exported *out = export(cx, x, false);
    rv_leave(cx, frame, NULL);
    return out ? &out->versioned : NULL;
}

rv_dl_legacy *rv_to_dlpack_legacy(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_to_dlpack_legacy");
    exported *out = export(cx, x, true);
    rv_leave(cx, frame, NULL);
    return out ? &out->legacy : NULL;
}
