/* A group of vectors goes through all the links before the next is loaded, which spreads the cost of choosing each. */
#include "kernels/sequence.h"
#include "kernels/simd.h"

enum { VECTORS = 4 };

#define T f32
#include "kernels/sequence_type.inc"
#define T f64
#include "kernels/sequence_type.inc"

const rv_sequence_kernels RV_KERNELS(sequence) = {{run_f32, run_f64}};
