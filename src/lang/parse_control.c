/* Sequences of statements, and the statements that choose and repeat. Where `gives_value` or `is_last` is set, what is
 * read is the end of the program, and leaves its result on the stack. */
#include "lang/parser.h"

static bool is_separator(const rv_token *token) { return token->kind == RV_TOKEN_NEWLINE || rv_token_is(token, ";"); }

static const rv_token *skip_separators(const rv_token *token) {
    while (is_separator(token)) token++;
    return token;
}

static bool ends_statements(const rv_token *token) { return token->kind == RV_TOKEN_END || rv_token_is(token, "}"); }

static bool ends_statement(const rv_token *token) {
    return is_separator(token) || ends_statements(token) || rv_token_is(token, "else");
}

static bool has_head(const rv_token *token) {
    return (rv_token_is(token, "if") || rv_token_is(token, "for") || rv_token_is(token, "while")) &&
           rv_token_is(token + 1, "(");
}

/* Looks ahead to the end of the statement that starts here. */
static const rv_token *past_statement(const rv_token *token) {
    bool is_body = false;
    for (int open_ifs = 0;; open_ifs--) {
        for (; has_head(token); token = rv_past(token + 1), is_body = true) open_ifs += rv_token_is(token, "if");
        if (is_body && rv_token_is(token, "{")) {
            token = rv_past(token);
        } else {
            while (!ends_statement(token))
                token = rv_past(token + (rv_token_is(token, ".") && token[1].kind == RV_TOKEN_NAME));
        }
        if (!open_ifs || !rv_token_is(skip_separators(token), "else")) return token;
        token = skip_separators(token) + 1;
    }
}

bool rv_check_statement_end(rv_parser *in) {
    if (rv_token_is(in->at, "="))
        return rv_syntax_error(in, in->at, "only a name, a part of one or a pattern can be assigned");
    if (!ends_statement(in->at)) return rv_expected(in, "an operator or the end of the statement");
    const rv_token *next = in->at + 1;
    if (in->at->kind == RV_TOKEN_NEWLINE && (rv_token_is(next, "-") || rv_token_is(next, "+")))
        return rv_syntax_error(in, next,
                               "a line that starts with - or + could continue the statement before it: "
                               "end that line with the operator, or with a semicolon");
    if (in->at->kind == RV_TOKEN_NEWLINE && next->kind == RV_TOKEN_SYMBOL && !strchr("([{}!~;", *next->text))
        return rv_syntax_error(in, next, "to continue a statement, end its line with the operator");
    return true;
}

/* Returns the step's index. */
static int emit(rv_parser *in, const rv_token *at, rv_opcode opcode, int inputs, int operand) {
    rv_emit_at(in, at, (rv_stack_step){.opcode = opcode, .inputs = inputs, .operand = operand});
    return rv_next_step(&in->out) - 1;
}

/* Lands a jump, the one that is its operand, and so on. */
static void land_all(rv_parser *in, int jump) {
    while (jump != RV_NO_SLOT && !rv_failed(in->cx)) {
        int earlier = rv_step_at(&in->out, jump)->operand;
        rv_land_jump(&in->out, jump);
        jump = earlier;
    }
}

static bool give_null(rv_parser *in) { return rv_emit_constant(in, in->at - 1, rv_null(in->cx)); }

static bool statement(rv_parser *in, bool is_last);

/* statements = {statement separator} */
static bool statements(rv_parser *in, bool gives_value) {
    for (in->at = skip_separators(in->at); !ends_statements(in->at); in->at = skip_separators(in->at)) {
        if (in->out.draft.has_left)
            return rv_syntax_error(in, in->at, "nothing can follow return, break, continue or an endless loop");
        if (!statement(in, gives_value && ends_statements(skip_separators(past_statement(in->at))))) return false;
    }
    return true;
}

/* body = "{" statements "}" | statement */
static bool body(rv_parser *in, bool gives_value) {
    if (rv_stack_is_low()) return rv_proceed(in->cx);
    int first = rv_next_step(&in->out);
    if (!rv_accept(in, "{")) {
        if (!rv_descend(in) || !statement(in, gives_value)) return false;
        in->depth--;
    } else {
        bool is_empty = rv_token_is(skip_separators(in->at), "}");
        if (!statements(in, gives_value) || (is_empty && gives_value && !give_null(in))) return false;
        in->at++;
    }
    rv_end_optional(&in->out, first);
    return true;
}

/* condition = "(" expression ")"
 * Gives the jump that is taken if it is false. */
static bool condition(rv_parser *in, int *jump) {
    const rv_token *start = in->at + 1;
    if (!rv_expect(in, "(") || !rv_parse_expression(in)) return false;
    if (rv_token_is(in->at, "=")) return rv_syntax_error(in, in->at, "a condition cannot assign; to compare, write ==");
    *jump = emit(in, start, RV_DO_UNLESS, 1, RV_NO_SLOT);
    return !rv_failed(in->cx) && rv_expect(in, ")");
}

/* if = "if" condition body {"else" "if" condition body} ["else" body] */
static bool choice(rv_parser *in, bool is_last) {
    rv_draft *draft = &in->out.draft;
    const rv_token *keyword = in->at;
    int to_end = RV_NO_SLOT, height = draft->height;
    bool all_leave = true, has_else = true;
    while (has_else && rv_accept(in, "if")) {
        int otherwise = 0;
        if (!condition(in, &otherwise) || !body(in, is_last)) return false;
        has_else = rv_token_is(skip_separators(in->at), "else");
        if (has_else) in->at = skip_separators(in->at) + 1;
        if ((has_else || is_last) && !draft->has_left) to_end = emit(in, keyword, RV_DO_JUMP, 0, to_end);
        all_leave &= draft->has_left;
        draft->has_left = false;
        draft->height = height;
        rv_land_jump(&in->out, otherwise);
    }
    if (has_else ? !body(in, is_last) : is_last && !give_null(in)) return false;
    draft->has_left &= all_leave;
    /* So that no branch's last step is taken for the program's. */
    if (is_last) to_end = emit(in, keyword, RV_DO_JUMP, 0, to_end);
    land_all(in, to_end);
    return !rv_failed(in->cx);
}

/* The body of the innermost loop, and the way back. `finished` is the jump that ends it, if there is one. */
static bool rounds(rv_parser *in, const rv_token *keyword, int finished) {
    rv_draft *draft = &in->out.draft;
    draft->loop->last_break = finished;
    if (!body(in, false)) return false;
    emit(in, keyword, RV_DO_REPEAT, 0, draft->loop->start);
    rv_end_optional(&in->out, draft->loop->start);
    land_all(in, draft->loop->last_break);
    draft->has_left = draft->loop->last_break == RV_NO_SLOT;
    return !rv_failed(in->cx);
}

/* while = "while" condition body */
static bool while_loop(rv_parser *in, rv_loop *loop) {
    const rv_token *keyword = in->at++;
    *loop = (rv_loop){.start = rv_next_step(&in->out), .height = in->out.draft.height};
    in->out.draft.loop = loop;
    int finished = RV_NO_SLOT;
    if (rv_token_is(in->at, "(") && in->at->partner == 2 && rv_token_is(in->at + 1, "true")) {
        in->at = rv_past(in->at);
    } else if (!condition(in, &finished)) {
        return false;
    }
    return rounds(in, keyword, finished);
}

/* Leaves a loop's items and its cursor on the stack. Those of arange(...) need never be stored. */
static bool items(rv_parser *in) {
    const rv_token *start = in->at;
    if (!rv_parse_expression(in)) return false;
    int last = rv_next_step(&in->out) - 1;
    rv_stack_step call = *rv_step_at(&in->out, last);
    bool counts = rv_token_is(start, "arange") && call.opcode == RV_DO_CALL_NAME && rv_past(start + 1) == in->at;
    if (counts) {
        rv_take_back(&in->out);
        emit(in, start, RV_DO_RANGE, 0, 0);
        rv_emit(&in->out, call);
    }
    emit(in, start, RV_DO_BEGIN, 0, 0);
    if (counts) rv_land_jump(&in->out, last);
    return !rv_failed(in->cx);
}

/* for = "for" "(" ["const" | "let"] pattern "of" expression ")" body */
static bool for_loop(rv_parser *in, rv_loop *loop) {
    const rv_token *keyword = in->at++;
    if (!rv_expect(in, "(")) return false;
    if (!rv_accept(in, "const")) rv_accept(in, "let");
    const rv_token *pattern = in->at, *of = rv_token_is(pattern, ")") ? pattern : rv_past(pattern);
    if (!rv_token_is(of, "of"))
        return rv_syntax_error(in, of, "expected 'of': a loop is for (x of items), or for (i of arange(n))");
    in->at = of + 1;
    if (!items(in) || !rv_expect(in, ")")) return false;

    const rv_token *after = in->at;
    *loop = (rv_loop){.start = rv_next_step(&in->out), .height = in->out.draft.height};
    in->out.draft.loop = loop;
    int finished = emit(in, of, RV_DO_NEXT, 0, RV_NO_SLOT);
    in->at = pattern;
    if (!rv_parse_pattern(in)) return false;
    in->at = after;
    return rounds(in, keyword, finished) && rv_emit_at(in, keyword, (rv_stack_step){.opcode = RV_DO_DROP, .inputs = 2});
}

static bool loop(rv_parser *in, bool is_last) {
    rv_loop inner, *outer = in->out.draft.loop;
    bool succeeded = (rv_token_is(in->at, "for") ? for_loop : while_loop)(in, &inner);
    in->out.draft.loop = outer;
    /* At the top level, nothing depends on whether a step can be reached. */
    if (in->out.draft.index == 0) in->out.draft.has_left = false;
    return succeeded && (!is_last || give_null(in));
}

/* "break" | "continue" */
static bool leave_round(rv_parser *in) {
    const rv_token *keyword = in->at++;
    rv_loop *inner = in->out.draft.loop;
    if (!inner) return rv_syntax_error(in, keyword, "break and continue belong in a loop, and cannot leave a lambda");
    if (rv_token_is(keyword, "break")) {
        inner->last_break = emit(in, keyword, RV_DO_JUMP, 0, inner->last_break);
    } else {
        emit(in, keyword, RV_DO_REPEAT, 0, inner->start);
    }
    in->out.draft.has_left = true;
    return !rv_failed(in->cx) && (ends_statement(in->at) || rv_expected(in, "the end of the statement"));
}

/* "return" expression */
static bool leave_lambda(rv_parser *in) {
    const rv_token *keyword = in->at++;
    if (in->out.draft.index == 0) return rv_syntax_error(in, keyword, "return belongs in a lambda's braces");
    if (!rv_parse_expression(in) || !rv_check_statement_end(in)) return false;
    /* The last one needs no step: its value is where the result belongs. */
    if (skip_separators(in->at) != in->out.draft.closing || in->out.draft.loop) emit(in, keyword, RV_DO_RETURN, 1, 0);
    in->out.draft.has_left = true;
    return !rv_failed(in->cx);
}

/* statement = if | for | while | "break" | "continue" | "return" expression | simple statement */
static bool statement(rv_parser *in, bool is_last) {
    if (rv_token_is(in->at, "if")) return choice(in, is_last);
    if (rv_token_is(in->at, "for") || rv_token_is(in->at, "while")) return loop(in, is_last);
    if (rv_token_is(in->at, "break") || rv_token_is(in->at, "continue")) return leave_round(in);
    if (rv_token_is(in->at, "return")) return leave_lambda(in);
    if (rv_token_is(in->at, "else")) return rv_syntax_error(in, in->at, "this else follows no if");
    if (rv_token_is(in->at, "elif") && rv_token_is(in->at + 1, "(") && rv_token_is(rv_past(in->at + 1), "{"))
        return rv_syntax_error(in, in->at, "there is no elif: write else if");
    return rv_parse_simple_statement(in, is_last);
}

/* program = statement {separator statement} */
bool rv_parse_statements(rv_parser *in) {
    in->at = skip_separators(in->at);
    return in->at->kind == RV_TOKEN_END ? rv_expected(in, "a value") : statements(in, true);
}

/* block = "{" statements "}", where every way to the end meets a return */
bool rv_parse_block(rv_parser *in) {
    const rv_token *brace = in->at++;
    if (brace->partner > 1 && rv_token_is(brace + 2, ":"))
        return rv_syntax_error(in, brace,
                               "braces after => hold statements; for a record, add parentheses: x => ({a: x})");
    in->out.draft.closing = brace + brace->partner;
    if (!statements(in, false)) return false;
    if (!in->out.draft.has_left) return rv_syntax_error(in, in->at, "a lambda's braces must end with return");
    in->at++;
    return true;
}
