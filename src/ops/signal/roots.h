/* The tables of a Fourier transform, as rv_table_makers for a real dtype. kernels/signal.h says what each holds. */
#pragma once

#include "run/tables.h"

rv_table_maker rv_roots_table;  /* (length) */
rv_table_maker rv_places_table; /* (length) */
rv_table_maker rv_coarse_table; /* (rows, columns) */
rv_table_maker rv_fine_table;   /* (rows, columns) */
rv_table_maker rv_turns_table;  /* (half) */
rv_table_maker rv_chirp_table;  /* (length): exp(-pi i k^2 / length) for each k */

/* Writes the radices of a length, and returns false if it has a prime factor past RV_LARGEST_RADIX. */
bool rv_choose_radices(int64_t length, uint8_t *radices);
