#include "kernels/recur.h"

#include "kernels/rules/elements.h"

/* Links are first turned into moves, whose operands all look alike, and which each store their result somewhere. */

enum { LOAD_TRUTH = RV_LINK_OPS, STAGE_TRUTH }; /* the second stores it, and leaves the running value alone */
enum { FIRST_STAGE = RV_CHAIN_SLOTS, NOWHERE = FIRST_STAGE + 2, SLOTS, MOST_MOVES = 3 * RV_CHAIN_LINKS };

typedef struct place {
    char *data;
    int64_t mask; /* of the index: 0 for a single value */
} place;

#define AT(type, place, index) ((type *)(place).data)[(index) & (place).mask]

typedef struct move {
    int op;
    place from[2], to;
} move;

static place place_of(const rv_link_operand *operand, char *slots, int width) {
    return operand->data ? (place){operand->data, -(int64_t)operand->step} : (place){slots + operand->slot * width, 0};
}

/* Returns how many. */
static int make_moves(move *moves, const rv_chain_link *links, int length, char *slots, int width) {
    const place nowhere = {slots + NOWHERE * width, 0};
    int count = 0;
    for (const rv_chain_link *link = links; link < links + length; link++) {
        move next = {link->op, {nowhere, nowhere}, nowhere};
        if (link->op == RV_LINK_STORE) {
            if (!count || moves[count - 1].to.data != nowhere.data) moves[count++] = next;
            moves[count - 1].to = place_of(&link->a, slots, width);
            continue;
        }
        for (int k = 0; k < rv_link_arity(link->op); k++) {
            const rv_link_operand *operand = k ? &link->b : &link->a;
            next.from[k] = place_of(operand, slots, width);
            if (!operand->data || operand->dtype != RV_BOOL) continue;
            if (link->op == RV_LINK_LOAD) {
                next.op = LOAD_TRUTH;
                continue;
            }
            moves[count] = (move){STAGE_TRUTH, {next.from[k]}, {slots + (FIRST_STAGE + k) * width, 0}};
            next.from[k] = moves[count++].to;
        }
        moves[count++] = next;
    }
    return count;
}

/* Whether the moves put the running value aside, load a truth, and choose between that value and another. */
static bool only_holds(const move *moves, const move *end, const char *nowhere) {
    if (end != moves + 3 || moves[0].op != RV_LINK_STORE || moves[1].op != LOAD_TRUTH || moves[2].op != RV_LINK_CHOOSE)
        return false;
    const char *aside = moves[0].to.data;
    return !moves[0].to.mask && moves[1].to.data == nowhere &&
           (moves[2].from[0].data == aside) != (moves[2].from[1].data == aside);
}

#define T f32
#include "kernels/scalar/recur.inc"
#define T f64
#include "kernels/scalar/recur.inc"
#define T i32
#define UNSIGNED u32
#include "kernels/scalar/recur.inc"
#define T i64
#define UNSIGNED u64
#include "kernels/scalar/recur.inc"

bool rv_recur(rv_dtype dtype, void *carry, const rv_chain_link *links, int length, int64_t count) {
    if (rv_is_float(dtype)) return (dtype == RV_F32 ? recur_f32 : recur_f64)(carry, links, length, count);
    return (dtype == RV_I32 ? recur_i32 : recur_i64)(carry, links, length, count);
}
