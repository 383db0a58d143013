/* The command line. It is not read with getopt, because a program such as -x or -1 may start with a dash. */
#include "terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_REPEATS = 100000000,
    MAP_FROM = 1 << 20 /* the command turns a mapping's SIGBUS into an error */
};

bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80; }

const char *bound_path(const char *operand) {
    const char *at = operand;
    while (is_name_character(*at)) at++;
    return at > operand && !isdigit((unsigned char)*operand) && *at == '=' && at[1] ? at + 1 : NULL;
}

const char *bound_name(rv_ctx *cx, const char *operand) {
    return formatted(cx, "%.*s", (int)strcspn(operand, "="), operand);
}

/* The option being read, with the arguments after it. */
typedef struct option {
    rv_ctx *cx;
    char *name;
    char *attached; /* the VALUE of --name=VALUE */
    char **next;
} option;

static bool is(const option *given, const char *name) { return strcmp(given->name, name) == 0; }

static const char *text_value(option *given) {
    const char *value = given->attached ? given->attached : *given->next ? *given->next++ : NULL;
    given->attached = NULL;
    if (!value) complain(given->cx, "%s needs a value", given->name);
    return value ? value : "";
}

static double tolerance_value(option *given, command *line) {
    const char *text = text_value(given);
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0))
        complain(given->cx, "%s needs a number, 0 or more, not '%s'", given->name, text);
    line->has_tolerance = true;
    return value;
}

static long repeats_value(option *given) {
    const char *text = text_value(given);
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > MOST_REPEATS)
        complain(given->cx, "--time needs a count from 1 to %d, not '%s'", MOST_REPEATS, text);
    return value;
}

static size_t lines_value(option *given) {
    const char *text = text_value(given);
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < 0) complain(given->cx, "--skip needs a number of lines, not '%s'", text);
    return (size_t)value;
}

static rv_choice decimal_value(option *given) {
    const char *text = text_value(given);
    if (strcmp(text, "comma") == 0) return RV_YES;
    if (strcmp(text, "point") != 0) complain(given->cx, "--decimal needs comma or point, not '%s'", text);
    return RV_NO;
}

static char separator_value(option *given) {
    const char *text = text_value(given);
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) return '\t';
    if (strcmp(text, "space") == 0) return ' ';
    if (strlen(text) != 1 || !strchr(",;:|\t ~^/", *text))
        complain(given->cx, "--separator needs tab, space or one of , ; : | ~ ^ /, not '%s'", text);
    return *text;
}

static void add_script(option *given, command *line) {
    if (line->script_count < MOST_SCRIPTS || complain(given->cx, "-f may be given at most %d times", MOST_SCRIPTS))
        line->scripts[line->script_count++] = text_value(given);
}

static void read_option(option *given, command *line) {
    rv_io_options *files = &line->files;
    // clang-format off
    if (is(given, "-f")) add_script(given, line);
    else if (is(given, "-o")) line->output = text_value(given);
    else if (is(given, "--native")) line->native = true;
    else if (is(given, "--linked")) line->linked = true;
    else if (is(given, "--name")) line->name = text_value(given);
    else if (is(given, "--json")) line->json = true;
    else if (is(given, "--time")) line->repeats = repeats_value(given);
    else if (is(given, "--rtol")) line->rtol = tolerance_value(given, line);
    else if (is(given, "--atol")) line->atol = tolerance_value(given, line);
    else if (is(given, "--header")) files->header = RV_YES;
    else if (is(given, "--no-header")) files->header = RV_NO;
    else if (is(given, "--keep-empty-rows")) files->keep_empty_rows = RV_YES;
    else if (is(given, "--skip-empty-rows")) files->keep_empty_rows = RV_NO;
    else if (is(given, "--keep-totals")) files->keep_totals = RV_YES;
    else if (is(given, "--skip-totals")) files->keep_totals = RV_NO;
    else if (is(given, "--skip")) files->skip_lines = lines_value(given);
    else if (is(given, "--row-names")) files->row_names = true;
    else if (is(given, "--decimal")) files->decimal_comma = decimal_value(given);
    else if (is(given, "--separator")) files->separator = separator_value(given);
    else if (is(given, "--encoding")) files->encoding = text_value(given);
    else if (is(given, "--as-stored")) files->as_stored = true;
    else if (is(given, "--help") || is(given, "-h")) line->help = true;
    else if (is(given, "--version")) line->version = true;
    else complain(given->cx, "there is no option %s; see 'ravel help', or put -- before a program", given->name);
    // clang-format on
    if (given->attached) complain(given->cx, "%s takes no value", given->name);
}

static bool is_option(const char *argument) {
    if (argument[0] != '-' || !argument[1]) return false;
    return argument[1] == '-' ? isalpha((unsigned char)argument[2]) : strchr("foh", argument[1]) && !argument[2];
}

bool parse_arguments(rv_ctx *cx, int count, char **arguments, command *line) {
    *line = (command){.operands = arguments, .files = {.map_from = MAP_FROM, .progress = show_progress}};
    bool options_ended = false;
    for (char **next = arguments + 1; next < arguments + count && rv_error(cx) == RV_OK;) {
        char *argument = *next++;
        if (!options_ended && strcmp(argument, "--") == 0) {
            options_ended = true;
            line->quoted = line->operand_count == 0;
        } else if (options_ended || !is_option(argument)) {
            line->operands[line->operand_count++] = argument;
        } else {
            option given = {cx, argument, strchr(argument, '='), next};
            if (given.attached) *given.attached++ = '\0';
            read_option(&given, line);
            next = given.next;
        }
    }
    return rv_error(cx) == RV_OK;
}
