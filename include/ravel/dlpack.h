/* Exchanging tensors with other libraries through DLPack, with no copy. */
#ifndef RAVEL_DLPACK_H
#define RAVEL_DLPACK_H

#include <ravel/array.h>

/* Include DLPack's own header to read these. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Imports take ownership: the deleter is called exactly once, even on failure. The array is borrowed. */
RV_API rv_array *rv_from_dlpack(rv_ctx *cx, struct DLManagedTensorVersioned *tensor);
RV_API rv_array *rv_from_dlpack_legacy(rv_ctx *cx, struct DLManagedTensor *tensor);

/* Exports are read-only, and live until their deleter is called, from any thread. Unaligned memory is copied, since
 * DLPack cannot describe it. So is a read-only import that leaves in the legacy struct, which has no flag to say so,
 * and a function's constant, since some consumers ignore that flag. */
RV_API struct DLManagedTensorVersioned *rv_to_dlpack(rv_ctx *cx, rv_array *x);
RV_API struct DLManagedTensor *rv_to_dlpack_legacy(rv_ctx *cx, rv_array *x);

#endif
