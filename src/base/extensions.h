/* What only some of the CPUs that run an instruction set have. */
#pragma once

#include <stdbool.h>

/* Whether the vectors have dot products of bytes. Those of x86 always do, and Arm's may from Armv8.2 on. */
bool rv_has_byte_dots(void);
