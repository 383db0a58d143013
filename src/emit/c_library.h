/* The names that the C library has taken. */
#pragma once

#include <stdbool.h>

bool rv_is_in_c_library(const char *name);
