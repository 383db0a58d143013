/* Every function, on each instruction set, reads a caller's memory in any layout and nothing beside it. The inputs are
 * read-only and lie against an unreadable page, so a stray access crashes. */
#include "programs.h"

#include "array/value.h"
#include "graph/view.h"
#include "run/store.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct layout {
    const char *name;
    int spacing; /* in elements */
    bool at_start, unaligned, by_columns;
} layout;

static const layout layouts[] = {
    {"ending at a page", 1, false, false, false}, {"starting at a page", 1, true, false, false},
    {"unaligned", 1, false, true, false},         {"by columns", 1, false, false, true},
    {"reversed", -1, true, false, false},         {"reversed, ending at a page", -1, false, false, false},
    {"one channel of 2", 2, false, false, false}, {"one channel of 3", 3, false, false, false},
    {"one channel of 4", 4, false, true, false},
};

static rv_array *laid_out(rv_array *x, const void *user) {
    const layout *how = user;
    if (!rv_is_dense(x) || !x->size) return x;
    int64_t width = rv_width(x->dtype), step = how->spacing * width, strides[RV_MAX_RANK];
    int64_t reach = (x->size - 1) * step, bytes = rv_greater(reach, -reach) + width + how->unaligned;
    for (int i = 0; i < x->rank; i++) {
        int axis = how->by_columns ? i : x->rank - 1 - i;
        strides[axis] = step;
        step *= x->shape[axis];
    }
    int64_t page = sysconf(_SC_PAGESIZE), pages = rv_round_up(bytes, page);
    char *first_page = (char *)guarded((size_t)(page + pages)) + page;
    char *data = first_page + (how->at_start ? 0 : pages - bytes) + rv_greater(-reach, 0);
    rv_array *foreign = rv_wrap_with(cx, data, x->dtype, rv_dims_of(x), &(rv_wrap_options){.strides = strides});
    rv_store(cx, foreign, x);
    assert_int_equal(mprotect(first_page - page, (size_t)page, PROT_NONE), 0);
    assert_int_equal(mprotect(first_page, (size_t)pages, PROT_READ), 0);
    return foreign;
}

/* Counts each program's successes in `worked`. */
static void try_layouts(const char *const *programs, int *worked, int64_t height, int64_t width, rv_dtype dtype) {
    rv_begin(cx);
    rv_isa best = cx->isa;
    rv_array *inputs = workload_inputs(height, width, dtype), *foreign[RV_COUNT(layouts)];
    for (int i = 0; i < RV_COUNT(layouts); i++) foreign[i] = map_fields(inputs, laid_out, &layouts[i]);
    for (int p = 0; programs[p]; p++) {
        rv_begin(cx);
        outcome expected = run(cx, programs[p], inputs);
        worked[p] += expected.status == RV_OK;
        for (cx->isa = 0; cx->isa < RV_ISA_COUNT; cx->isa = next_isa(cx->isa))
            for (int i = (int)(p + width + dtype) % thinning(); i < RV_COUNT(layouts); i += thinning())
                if (!same_outcome(run(cx, programs[p], foreign[i]), expected, 1e-3))
                    fail_msg("%s differs for %s [%d, %d], %s, on %s", programs[p], rv_dtype_name(dtype), (int)height,
                             (int)width, layouts[i].name, rv_isa_name(cx->isa));
        cx->isa = best;
        rv_end(cx);
    }
    assert_int_equal(rv_end(cx), RV_OK);
}

static void every_function_stays_inside_its_inputs(UNUSED void **state) {
    /* Around the lengths of vectors, of the product's tiles and of the driver's blocks. */
    static const int64_t shapes[][2] = {{1, 1},   {2, 2},   {33, 3},  {17, 4}, {1, 7},   {8, 8},
                                        {7, 9},   {13, 15}, {4, 16},  {3, 17}, {5, 31},  {12, 32},
                                        {25, 33}, {1, 63},  {16, 64}, {6, 65}, {2, 129}, {4, 257}};
    const char *const *programs = workloads();
    int *worked = guarded(4096 * sizeof(int));
    /* Each shape gets one dtype of each width. */
    static const rv_dtype dtypes[][4] = {{RV_U8, RV_I16, RV_F32, RV_I64},
                                         {RV_I8, RV_F16, RV_I32, RV_F64},
                                         {RV_U8, RV_U16, RV_F32, RV_U64},
                                         {RV_BOOL, RV_BF16, RV_U32, RV_F64}};
    for (int i = 0; i < RV_COUNT(shapes); i++)
        for (int k = 0; k < 4; k++) try_layouts(programs, worked, shapes[i][0], shapes[i][1], dtypes[i % 4][k]);
    for (int p = 0; programs[p]; p++)
        if (!worked[p]) fail_msg("%s never succeeds", programs[p]);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_function_stays_inside_its_inputs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
