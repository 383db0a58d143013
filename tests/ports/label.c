/* A small program for the board, whose size scripts/ports holds: an add and an argmax, in an arena. */
#include <ravel/ravel.h>

enum { COUNT = 2000, BEST = 1234 };

int main(void) {
    static char memory[96 << 10];
    static float scores[COUNT];
    scores[BEST] = 1;
    rv_ctx *cx = rv_ctx_new(&(rv_options){.allocator = rv_arena(memory, sizeof memory)});
    rv_array *x = rv_wrap(cx, scores, RV_F32, RV_DIMS(COUNT));
    return rv_to_int(cx, rv_argmax(cx, rv_add(cx, x, x), 0)) != BEST;
}
