/* Compiles only if Ravel's declarations agree with DLPack's own header. */
#include <ATen/dlpack.h>
#include <assert.h>

#define DLManagedTensor declared_legacy
#define DLManagedTensorVersioned declared_versioned
#include "ops/dlpack.h"
#undef DLManagedTensor
#undef DLManagedTensorVersioned

#define SAME_FIELD(ours, theirs, field)                                                                                \
    static_assert(sizeof(ours) == sizeof(theirs) && offsetof(ours, field) == offsetof(theirs, field) &&                \
                      sizeof(((ours *)0)->field) == sizeof(((theirs *)0)->field),                                      \
                  #field)
#define SAME_VALUE(ours, theirs) static_assert((int)(ours) == (int)(theirs), #ours)

SAME_FIELD(rv_dl_tensor, DLTensor, data);
SAME_FIELD(rv_dl_tensor, DLTensor, device.device_type);
SAME_FIELD(rv_dl_tensor, DLTensor, device.device_id);
SAME_FIELD(rv_dl_tensor, DLTensor, ndim);
SAME_FIELD(rv_dl_tensor, DLTensor, dtype.code);
SAME_FIELD(rv_dl_tensor, DLTensor, dtype.bits);
SAME_FIELD(rv_dl_tensor, DLTensor, dtype.lanes);
SAME_FIELD(rv_dl_tensor, DLTensor, shape);
SAME_FIELD(rv_dl_tensor, DLTensor, strides);
SAME_FIELD(rv_dl_tensor, DLTensor, byte_offset);

SAME_FIELD(rv_dl_legacy, DLManagedTensor, dl_tensor);
SAME_FIELD(rv_dl_legacy, DLManagedTensor, manager_ctx);
SAME_FIELD(rv_dl_legacy, DLManagedTensor, deleter);

SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, version.major);
SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, version.minor);
SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, manager_ctx);
SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, deleter);
SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, flags);
SAME_FIELD(rv_dl_versioned, struct DLManagedTensorVersioned, dl_tensor);

SAME_VALUE(RV_DL_MAJOR_VERSION, DLPACK_MAJOR_VERSION);
SAME_VALUE(RV_DL_CPU, kDLCPU);
SAME_VALUE(RV_DL_CUDA_HOST, kDLCUDAHost);
SAME_VALUE(RV_DL_ROCM_HOST, kDLROCMHost);
SAME_VALUE(RV_DL_INT, kDLInt);
SAME_VALUE(RV_DL_UINT, kDLUInt);
SAME_VALUE(RV_DL_FLOAT, kDLFloat);
SAME_VALUE(RV_DL_BFLOAT, kDLBfloat);
SAME_VALUE(RV_DL_BOOL, kDLBool);
SAME_VALUE(RV_DL_READ_ONLY, DLPACK_FLAG_BITMASK_READ_ONLY);
SAME_VALUE(RV_DL_IS_COPIED, DLPACK_FLAG_BITMASK_IS_COPIED);
