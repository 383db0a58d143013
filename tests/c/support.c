#include "support.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

rv_ctx *cx;
const int64_t run_lengths[] = {0,  1,  2,  3,  4,  5,   7,   8,   9,   15,  16,  17,   31,
                               32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1000, -1};

static atomic_long live_blocks;
static uint64_t seed;

typedef struct mapping {
    struct mapping *next;
    size_t bytes;
} mapping;
static mapping *mappings;

static void *counted_allocate(UNUSED void *user, size_t bytes) {
    void *memory = malloc(bytes);
    live_blocks += memory != NULL;
    return memory;
}

static void counted_free(UNUSED void *user, void *memory, UNUSED size_t bytes) {
    live_blocks--;
    free(memory);
}

int open_context(UNUSED void **state) {
    seed = 0;
    live_blocks = 0;
    cx = rv_ctx_new(&(rv_options){.allocator = {counted_allocate, counted_free, NULL}, .memory_limit = 1 << 30});
    return cx == NULL;
}

int close_context(UNUSED void **state) {
    bool failed = rv_error(cx) != RV_OK;
    if (failed) print_error("unexpected error: %s\n", rv_message(cx));
    rv_ctx_free(cx);
    if (live_blocks) print_error("%ld blocks leaked\n", (long)live_blocks);
    unmap_guarded();
    return failed || live_blocks;
}

rv_array *json(const char *text) { return rv_from_json(cx, text, strlen(text)); }
rv_array *typed(rv_dtype dtype, const char *text) { return rv_cast(cx, json(text), dtype); }

void check_json(rv_array *value, const char *expected, const char *file, int line) {
    const char *text = rv_to_string(cx, rv_to_json(cx, value));
    _assert_string_equal(rv_error(cx) ? rv_message(cx) : text, expected, file, line);
}

void check_error(rv_status status, const char *words, const char *file, int line) {
    bool as_expected = rv_error(cx) == status;
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        as_expected &= memmem(rv_message(cx), strlen(rv_message(cx)), word, length) != NULL;
        word += length;
    }
    if (!as_expected) {
        print_error("expected error %d with \"%s\", got %d: %s\n", status, words, rv_error(cx), rv_message(cx));
        _fail(file, line);
    }
    rv_clear(cx);
}

uint64_t random_bits(void) {
    uint64_t bits = seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void fill_random(void *memory, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((unsigned char *)memory)[i] = (unsigned char)random_bits();
}

void *guarded(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (sizeof(mapping) + bytes + page - 1) / page * page;
    mapping *memory = mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    assert_int_equal(mprotect((char *)memory + usable, page, PROT_NONE), 0);
    *memory = (mapping){mappings, usable + page};
    mappings = memory;
    return (char *)memory + usable - bytes;
}

void unmap_guarded(void) {
    while (mappings) {
        mapping *next = mappings->next;
        munmap(mappings, mappings->bytes);
        mappings = next;
    }
}

rv_isa next_isa(rv_isa isa) {
    do isa++;
    while (isa < RV_ISA_COUNT && !rv_isa_runs(isa));
    return isa;
}

double ulps_off(rv_dtype dtype, long double got, long double want) {
    long double rounded = dtype == RV_F32 ? (float)want : (double)want;
    if (got == want || (isnan(got) && isnan(want)) || (isinf(got) && got == rounded)) return 0;
    int exponent = want != 0 ? ilogbl(want) : -2000, least = dtype == RV_F32 ? -126 : -1022;
    return (double)(fabsl(got - want) / ldexpl(1, (exponent < least ? least : exponent) - (dtype == RV_F32 ? 23 : 52)));
}

long double real_reference(rv_op op, rv_dtype dtype, long double a, long double b) {
    static long double (*const unary[RV_OP_COUNT])(long double) = {
        [RV_SQRT] = sqrtl,   [RV_EXP] = expl,     [RV_LOG] = logl,     [RV_LOG2] = log2l,   [RV_LOG10] = log10l,
        [RV_SIN] = sinl,     [RV_COS] = cosl,     [RV_TAN] = tanl,     [RV_TANH] = tanhl,   [RV_ASIN] = asinl,
        [RV_ACOS] = acosl,   [RV_ATAN] = atanl,   [RV_SINH] = sinhl,   [RV_COSH] = coshl,   [RV_ASINH] = asinhl,
        [RV_ACOSH] = acoshl, [RV_ATANH] = atanhl, [RV_EXPM1] = expm1l, [RV_LOG1P] = log1pl, [RV_ERF] = erfl};
    switch (op) {
    case RV_DIV: return a / b;
    case RV_POW: return powl(a, b);
    case RV_ATAN2: return atan2l(a, b);
    case RV_SIGMOID: return 1 / (1 + expl(-a));
    case RV_HYPOT: return hypotl(a, b);
    case RV_LOG_ADD_EXP: return (a > b ? a : b) + log1pl(a == b ? 1 : expl(-fabsl(a - b)));
    case RV_COPY_SIGN: return copysignl(a, b);
    case RV_NEXT_AFTER: return dtype == RV_F32 ? nextafterf((float)a, (float)b) : nextafter((double)a, (double)b);
    case RV_IS_NAN: return isnan(a) != 0;
    case RV_IS_FINITE: return isfinite(a) != 0;
    case RV_IS_INF: return isinf(a) != 0;
    case RV_SIGN_BIT: return signbit(a) != 0;
    default: return unary[op](a);
    }
}

double real_ulps_off(rv_op op, rv_dtype dtype, long double got, long double a, long double b) {
    const long double want = real_reference(op, dtype, a, b), term = want - fmaxl(a, b);
    if (op != RV_LOG_ADD_EXP || dtype == RV_F32 || !(term > fabsl(want))) return ulps_off(dtype, got, want);
    return ulps_off(dtype, term + (got - want), term);
}

int thinning(void) {
    const char *text = getenv("RAVEL_TEST_THINNING");
    return text && atoi(text) > 1 ? atoi(text) : 1;
}
