/* The stack of the engine that runs WebAssembly. */
#pragma once

#include <stdbool.h>

bool rv_engine_stack_is_low(void);
