/* DLPack 1.x's structs, declared here because distributions still ship headers without the versioned one. A test
 * compares their layout with the real header's. */
#pragma once

#include <ravel/dlpack.h>

enum { RV_DL_MAJOR_VERSION = 1 };
enum { RV_DL_CPU = 1, RV_DL_CUDA_HOST = 3, RV_DL_ROCM_HOST = 11 };
enum { RV_DL_INT = 0, RV_DL_UINT = 1, RV_DL_FLOAT = 2, RV_DL_BFLOAT = 4, RV_DL_COMPLEX = 5, RV_DL_BOOL = 6 };
enum { RV_DL_READ_ONLY = 1, RV_DL_IS_COPIED = 2 };

typedef struct rv_dl_tensor {
    void *data;
    struct {
        int32_t device_type, device_id;
    } device;
    int32_t ndim;
    struct {
        uint8_t code, bits;
        uint16_t lanes;
    } dtype;
    int64_t *shape;
    int64_t *strides; /* in elements */
    uint64_t byte_offset;
} rv_dl_tensor;

typedef struct DLManagedTensor {
    rv_dl_tensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensor *self);
} rv_dl_legacy;

typedef struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    rv_dl_tensor dl_tensor;
} rv_dl_versioned;
