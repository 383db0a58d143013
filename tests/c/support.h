/* What the C tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ravel/ravel.h>

#include "base/cpu.h"

/* Each TEST gets a fresh context, and fails if it leaves an error in it or leaks. */
extern rv_ctx *cx;
int open_context(void **state);
int close_context(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, open_context, close_context)
#define UNUSED __attribute__((unused))

/* A value from JSON, and a numeric one in a dtype. */
rv_array *json(const char *text);
rv_array *typed(rv_dtype dtype, const char *text);

/* The value prints as this JSON. */
#define assert_json(value, expected) check_json(value, expected, __FILE__, __LINE__)
void check_json(rv_array *value, const char *expected, const char *file, int line);

/* The call failed with this status, and the message has each of the space-separated words. Clears the error. */
#define assert_fails(call, status, words) ((void)(call), check_error(status, words, __FILE__, __LINE__))
void check_error(rv_status status, const char *words, const char *file, int line);

/* A seeded generator, restarted for each TEST. */
uint64_t random_bits(void);
void fill_random(void *memory, size_t bytes);

/* Memory that ends at an unreadable page, so that a kernel that overruns it crashes. Freed when the TEST ends. */
void *guarded(size_t bytes);
void unmap_guarded(void);

/* The longest tests take one trial in this many: RAVEL_TEST_THINNING, or 1. It is for builds that run slowly. */
int thinning(void);

/* Run lengths below, at and above every vector length, ending with -1. */
extern const int64_t run_lengths[];

/* The instruction sets that this CPU runs: for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) */
rv_isa next_isa(rv_isa isa);
/* A built-in of the real or test typing, from the C library's long double functions. */
long double real_reference(rv_op op, rv_dtype dtype, long double a, long double b);
/* ulps_off for such a built-in. The terms of logAddExp may cancel, so in f64 it is judged by the greater of them. */
double real_ulps_off(rv_op op, rv_dtype dtype, long double got, long double a, long double b);
/* How far `got` is from `want`, in units in the last place of f32 or f64. */
double ulps_off(rv_dtype dtype, long double got, long double want);
