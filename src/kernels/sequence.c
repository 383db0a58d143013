/* A group of vectors goes through all the links before the next is loaded, which spreads the cost of choosing each. */
#include "kernels/sequence.h"
#include "kernels/lift.h"

enum { VECTORS = 4 };

#define T i32
#define IS_FLOAT 0
#include "kernels/sequence_type.inc"
#define T i64
#define IS_FLOAT 0
#include "kernels/sequence_type.inc"
#define T f32
#define IS_FLOAT 1
#include "kernels/sequence_type.inc"
#define T f64
#define IS_FLOAT 1
#include "kernels/sequence_type.inc"

const rv_sequence_kernels RV_KERNELS(sequence) = {
    {[RV_I32] = run_i32, [RV_I64] = run_i64, [RV_F32] = run_f32, [RV_F64] = run_f64}};
