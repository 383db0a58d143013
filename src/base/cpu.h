/* What the machine has: instruction sets, cores, memory and stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum rv_isa { RV_ISA_BASELINE, RV_ISA_AVX2, RV_ISA_AVX512, RV_ISA_NEON, RV_ISA_COUNT } rv_isa;

const char *rv_isa_name(rv_isa isa);
bool rv_isa_runs(rv_isa isa);
/* The best that runs and that $RAVEL_ISA allows, or RV_ISA_COUNT if that names none. */
rv_isa rv_isa_choose(void);

/* $RAVEL_THREADS, or else the cores that this process may use. 0 if the variable is not a positive number. */
int rv_machine_threads(void);
size_t rv_machine_memory(void);
/* Whether this thread is too near the end of its stack to recurse further. */
bool rv_stack_is_low(void);
