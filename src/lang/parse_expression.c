/* Operators and lambdas, by precedence climbing. A chain of operators that group to the left is a loop, so it may be of
 * any length. */
#include "lang/parser.h"

/* From the loosest to the tightest, as in JavaScript. */
typedef enum level {
    EITHER,
    BOTH,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    ORDER,
    SHIFT,
    SUM,
    PRODUCT,
    POWER,
    UNARY,
    OPERAND
} level;

typedef struct binary_operator {
    const char *text;
    level level;
    rv_op op;
} binary_operator;

static const binary_operator binary_operators[] = {
    {"||", EITHER, RV_OR},      {"&&", BOTH, RV_AND},         {"|", BIT_OR, RV_BIT_OR},      {"^", BIT_XOR, RV_BIT_XOR},
    {"&", BIT_AND, RV_BIT_AND}, {"==", EQUALITY, RV_EQ},      {"===", EQUALITY, RV_EQ},      {"!=", EQUALITY, RV_NE},
    {"!==", EQUALITY, RV_NE},   {"<", ORDER, RV_LT},          {"<=", ORDER, RV_LE},          {">", ORDER, RV_GT},
    {">=", ORDER, RV_GE},       {"<<", SHIFT, RV_SHIFT_LEFT}, {">>", SHIFT, RV_SHIFT_RIGHT}, {"+", SUM, RV_ADD},
    {"-", SUM, RV_SUB},         {"*", PRODUCT, RV_MUL},       {"/", PRODUCT, RV_DIV},        {"%", PRODUCT, RV_MOD},
    {"**", POWER, RV_POW},      {"@", PRODUCT, RV_OP_COUNT},
};

static const binary_operator *binary_operator_at(const rv_token *token) {
    for (int i = 0; token->kind == RV_TOKEN_SYMBOL && i < RV_COUNT(binary_operators); i++)
        if (rv_token_is(token, binary_operators[i].text)) return &binary_operators[i];
    return NULL;
}

bool rv_starts_compound(const rv_token *token) {
    const binary_operator *found = binary_operator_at(token);
    bool computes = found && found->level > BOTH && found->level != EQUALITY && found->level != ORDER;
    return computes && rv_token_is(token + 1, "=") && token[1].text == token->text + token->bytes;
}

bool rv_emit_operator(rv_parser *in, const rv_token *at) {
    const binary_operator *found = binary_operator_at(at);
    rv_opcode opcode = found->level == BOTH ? RV_DO_BOTH : found->level == EITHER ? RV_DO_EITHER : RV_DO_BUILTIN;
    rv_stack_step step = {.opcode = opcode, .inputs = 2, .operand = found->op, .receiver = RV_NO_SLOT};
    if (rv_token_is(at, "@")) {
        step.opcode = RV_DO_CALL_NAME;
        step.operand = rv_slot_for(&in->out, at->text, 1);
    }
    return rv_emit_at(in, at, step);
}

/* unary = ("-" | "!" | "~") unary | operand */
static bool unary(rv_parser *in, level *made) {
    const rv_token *sign = in->at;
    rv_op op = rv_token_is(sign, "-") ? RV_NEG : rv_token_is(sign, "!") ? RV_NOT : RV_BIT_NOT;
    bool has_sign = op != RV_BIT_NOT || rv_token_is(sign, "~");
    *made = has_sign ? UNARY : OPERAND;
    /* A negative number is one literal, unless something that binds tighter than the minus follows it. */
    if (!has_sign || (rv_starts_literal(sign) && !rv_token_is(sign + 2, ".") && !rv_token_is(sign + 2, "[")))
        return rv_parse_operand(in);
    in->at++;
    level ignored;
    if (!rv_descend(in) || !unary(in, &ignored)) return false;
    in->depth--;
    return rv_emit_at(in, sign, (rv_stack_step){.opcode = RV_DO_BUILTIN, .inputs = 1, .operand = op});
}

/* Refuses an operand, made by an operator of level `inner`, whose grouping readers would not agree on. */
static bool check_grouping(rv_parser *in, const rv_token *at, level outer, level inner) {
    bool is_comparison = inner == EQUALITY || inner == ORDER;
    if (is_comparison && inner == outer)
        return rv_syntax_error(in, at, "comparisons do not chain: write a < b && b < c, or add parentheses");
    if (is_comparison && outer >= BIT_OR && outer <= BIT_AND)
        return rv_syntax_error(
            in, at, "a bit operator beside a comparison needs parentheses; to combine conditions, use && or ||");
    return true;
}

/* Emits a skip for the branch that comes next, and returns it for end_branch. */
static int begin_branch(rv_parser *in, const rv_token *at, rv_opcode skip, int below_top) {
    rv_emit_at(in, at, (rv_stack_step){.opcode = skip, .detail = below_top});
    return rv_next_step(&in->out) - 1;
}

static void end_branch(rv_parser *in, int skip) { rv_step_at(&in->out, skip)->operand = rv_next_step(&in->out); }

static bool binary(rv_parser *in, level loosest, level *made);

static bool right_operand(rv_parser *in, const rv_token *at, const binary_operator *found) {
    bool is_power = found->level == POWER, is_logic = found->level <= BOTH;
    int skip = is_logic ? begin_branch(in, at, found->level == BOTH ? RV_DO_SKIP_IF_FALSE : RV_DO_SKIP_IF_TRUE, 0) : 0;
    level right;
    if ((is_power && !rv_descend(in)) || !binary(in, is_power ? POWER : found->level + 1, &right)) return false;
    in->depth -= is_power;
    if (is_logic) end_branch(in, skip);
    return check_grouping(in, at, found->level, right) && rv_emit_operator(in, at);
}

/* binary = unary {OPERATOR binary}, with no operator looser than `loosest`. `made` is the level of the last. */
static bool binary(rv_parser *in, level loosest, level *made) {
    if (!unary(in, made)) return false;
    for (const binary_operator *found; (found = binary_operator_at(in->at)) && found->level >= loosest;) {
        const rv_token *at = in->at++;
        if (rv_starts_compound(at))
            return rv_syntax_error(in, at, "a compound assignment is a statement on a name, or on a part of one");
        if (rv_token_is(at, "+") && rv_token_is(in->at, "+"))
            return rv_syntax_error(in, at, "there is no ++: write x += 1");
        if (found->level == POWER && *made == UNARY)
            return rv_syntax_error(in, at, "a sign before ** needs parentheses: write (-a) ** b or -(a ** b)");
        if (!check_grouping(in, at, found->level, *made) || !right_operand(in, at, found)) return false;
        *made = found->level;
    }
    return true;
}

static bool parameter(rv_parser *in) {
    rv_body *body = &in->out.draft.body;
    int slot;
    if (!rv_parse_variable(in, &slot)) return false;
    return slot == body->parameter_count++ || rv_syntax_error(in, in->at - 1, "this parameter is repeated");
}

static bool default_value(rv_parser *in, const rv_token *name, int slot) {
    int given = rv_next_step(&in->out);
    if (!rv_emit_at(in, name, (rv_stack_step){.opcode = RV_DO_DEFAULT, .detail = slot}) || !rv_parse_expression(in) ||
        !rv_emit_at(in, name, (rv_stack_step){.opcode = RV_DO_STORE, .inputs = 1, .operand = slot}))
        return false;
    rv_land_jump(&in->out, given);
    return true;
}

/* parameters = NAME | "(" {NAME ["=" expression] ","} ")"
 * Parameters take the first slots, so all their names are read before any default. */
static bool parameters(rv_parser *in) {
    if (!rv_accept(in, "(")) return parameter(in);
    const rv_token *first = in->at;
    while (!rv_accept(in, ")")) {
        if (!parameter(in)) return false;
        if (rv_token_is(in->at, "="))
            while (!rv_token_is(in->at, ",") && !rv_token_is(in->at, ")")) in->at = rv_past(in->at);
        if (!rv_end_item(in, ")")) return false;
    }
    in->at = first;
    for (int slot = 0; !rv_accept(in, ")"); slot++) {
        const rv_token *name = in->at++;
        if ((rv_accept(in, "=") && !default_value(in, name, slot)) || !rv_end_item(in, ")")) return false;
    }
    return true;
}

/* lambda = parameters "=>" (block | expression) */
static bool lambda(rv_parser *in) {
    const rv_token *start = in->at;
    rv_draft enclosing = rv_begin_body(&in->out);
    if (!rv_descend(in) || !parameters(in) || !rv_expect(in, "=>")) return false;
    if (!(rv_token_is(in->at, "{") ? rv_parse_block(in) : rv_parse_expression(in))) return false;
    in->depth--;
    return rv_emit_at(in, start, (rv_stack_step){.opcode = RV_DO_LAMBDA, .operand = rv_end_body(&in->out, enclosing)});
}

static bool branch(rv_parser *in, const rv_token *at, rv_opcode skip_opcode, int below_top) {
    int skip = begin_branch(in, at, skip_opcode, below_top);
    if (!rv_descend(in) || !rv_parse_expression(in)) return false;
    in->depth--;
    end_branch(in, skip);
    return true;
}

/* expression = lambda | binary ["?" expression ":" expression] */
bool rv_parse_expression(rv_parser *in) {
    if (rv_stack_is_low()) return rv_proceed(in->cx);
    bool may_be_lambda = in->at->kind == RV_TOKEN_NAME || rv_token_is(in->at, "(");
    level made;
    bool is_lambda = may_be_lambda && rv_token_is(rv_past(in->at), "=>");
    bool succeeded = is_lambda ? lambda(in) : binary(in, EITHER, &made);
    const rv_token *question = in->at;
    if (succeeded && !is_lambda && rv_accept(in, "?"))
        succeeded = branch(in, question, RV_DO_SKIP_IF_FALSE, 0) && rv_expect(in, ":") &&
                    branch(in, question, RV_DO_SKIP_IF_TRUE, 1) &&
                    rv_emit_at(in, question, (rv_stack_step){.opcode = RV_DO_CHOOSE, .inputs = 3});
    return succeeded;
}
