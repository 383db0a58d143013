/* Matching a call's arguments to a row's parameters. */
#include "lang/names.h"
#include "lang/spelling.h"
#include "lang/table.h"

#include <string.h>

static void read_parameters(rv_match *call) {
    rv_parameter *next = call->parameters;
    for (const char *at = call->row->info.parameters; *at; at += *at ? strlen(", ") : 0) {
        bool is_rest = *at == '.';
        const char *name = at += is_rest ? strlen("...") : 0;
        while (*at > '=' || (*at >= '0' && *at <= '9')) at++;
        const char *end_of_name = at;
        if (*at == '=' && at[1] == '[') at = strchr(at, ']');
        while (*at && *at != ',') at++;
        *next++ =
            (rv_parameter){name, (uint8_t)(end_of_name - name), (uint8_t)rv_greater(at - end_of_name - 1, 0), is_rest};
    }
    call->parameter_count = (int)(next - call->parameters);
}

/* Ends an error about the form of a call. */
static bool show_usage(const rv_match *call) {
    rv_elaborate(call->cx, "\nusage: %s(%s)", call->row->info.name, call->row->info.parameters);
    return false;
}

static bool unknown_argument(const rv_match *call, const rv_array *name) {
    rv_guess guess = {.wanted = name->data};
    for (const rv_parameter *next = call->parameters; next < call->parameters + call->parameter_count; next++)
        if (!next->is_rest) rv_consider_sized(&guess, next->name, next->name_bytes);
    rv_fail(call->cx, RV_ERROR_TYPE, "there is no argument named \"%.60s\"", name->data);
    return !rv_respell_argument(call, name->data) && rv_suggest(call->cx, &guess);
}

static bool match_name(rv_match *call, const rv_array *name, rv_array *value) {
    for (int i = 0; i < call->parameter_count; i++) {
        rv_parameter next = call->parameters[i];
        if (next.is_rest || next.name_bytes != name->size || memcmp(next.name, name->data, (size_t)name->size) != 0)
            continue;
        if (call->args[i]) return rv_fail(call->cx, RV_ERROR_TYPE, "the argument %s is given twice", name->data);
        call->args[i] = value;
        return true;
    }
    return unknown_argument(call, name);
}

static bool match_rest(rv_match *call, rv_array *receiver, rv_array *const *values, int count) {
    call->rest = rv_scratch(call->cx, count + 1, sizeof(rv_array *));
    if (!call->rest) return false;
    if (receiver) call->rest[call->rest_count++] = receiver;
    for (int i = 0; i < count; i++) call->rest[call->rest_count++] = values[i];
    return !rv_failed(call->cx);
}

static bool match_positions(rv_match *call, const rv_arguments *arguments) {
    const rv_row *row = call->row;
    int count = arguments->count - arguments->named;
    if (arguments->is_method && row->method == RV_RECEIVER_ALONE && count > 1)
        return rv_fail(call->cx, RV_ERROR_TYPE,
                       "x.%s(y) could mean an axis or an operand: write x.%s(axis=y) or %s(x, y)", row->info.name,
                       row->info.name, row->info.name);
    rv_array *receiver = arguments->is_method && row->method == RV_RECEIVER_IN_REST ? arguments->values[0] : NULL;
    int used = receiver != NULL;
    for (int i = 0; i < call->parameter_count; i++) {
        if (call->parameters[i].is_rest) return match_rest(call, receiver, arguments->values + used, count - used);
        if (used == count) continue;
        if (row->positional && i == row->positional)
            return rv_fail(call->cx, RV_ERROR_TYPE, "too many arguments without a name; an axis is given as axis=...");
        call->args[i] = arguments->values[used++];
    }
    return used == count || rv_fail(call->cx, RV_ERROR_TYPE, "got %d arguments, but takes at most %d", count, used);
}

static bool check_required(rv_match *call) {
    for (int i = 0; i < call->parameter_count; i++) {
        rv_parameter next = call->parameters[i];
        if (next.default_bytes && rv_is_absent(call->args[i])) call->args[i] = NULL;
        if (!next.default_bytes && !next.is_rest && !call->args[i])
            return rv_fail(call->cx, RV_ERROR_TYPE, "the argument %.*s is missing", next.name_bytes, next.name);
    }
    return true;
}

bool rv_match_arguments(rv_match *call, const rv_arguments *arguments) {
    read_parameters(call);
    memset(call->args, 0, sizeof call->args);
    call->rest = NULL, call->rest_count = 0;
    bool matched = match_positions(call, arguments);
    for (int i = 0; matched && i < arguments->named; i++)
        matched = match_name(call, arguments->names[i], arguments->values[arguments->count - arguments->named + i]);
    if (!matched || !check_required(call)) return rv_error(call->cx) == RV_ERROR_TYPE && show_usage(call);

    call->may_change = arguments->given != NULL;
    call->has_names = arguments->named > 0;
    return !rv_failed(call->cx);
}
