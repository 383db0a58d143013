/* The prompt. On a terminal it edits lines through libedit; otherwise it reads them plainly and shows no prompt. */
#include "report.h"

#include <errno.h>
#include <histedit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HISTORY_LINES = 1000,
    MAP_FROM = 256 << 20 /* smaller files are read whole, since they may well be rewritten during a session */
};

typedef struct session {
    rv_ctx *cx;
    const command *line;
    rv_array *variables; /* a shared record */
    EditLine *editor;    /* NULL if the input is no terminal */
    History *history;
    const char *history_path;
    char *plain_line;
    size_t plain_capacity;
    bool continuing;
} session;

static session *session_of(EditLine *editor) {
    void *data;
    el_get(editor, EL_CLIENTDATA, &data);
    return data;
}

static const char *prompt_text(EditLine *editor) { return session_of(editor)->continuing ? "... " : "> "; }

/* The names that start with what was typed. */
typedef struct matches {
    const char *typed;
    size_t length;
    const char *first;
    size_t shared; /* bytes that they all start with */
    int count;
    bool listing;
} matches;

static void offer(matches *found, const char *name) {
    if (strncmp(name, found->typed, found->length) != 0) return;
    if (found->listing) printf("%s  ", name);
    if (found->count++ == 0) found->first = name, found->shared = strlen(name);
    while (strncmp(name, found->first, found->shared) != 0) found->shared--;
}

/* After `name.`, a record's fields take the place of the variables. */
static void offer_all(const session *state, rv_array *record, matches *found) {
    rv_array *keys = rv_keys(state->cx, record);
    for (int64_t i = 0; i < rv_length(keys); i++)
        offer(found, printable(state->cx, rv_to_string(state->cx, rv_item(state->cx, keys, i))));
    if (record != state->variables && found->count > 0) return;
    for (int i = 0; rv_function_at(i); i++) offer(found, rv_function_at(i)->name);
}

static const char *name_start(const char *line, const char *end) {
    while (end > line && is_name_character(end[-1])) end--;
    return end;
}

static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    const session *state = session_of(editor);
    rv_ctx *cx = state->cx;
    const LineInfo *line = el_line(editor);
    const char *typed = name_start(line->buffer, line->cursor);
    if (line->cursor == line->buffer || line->cursor[-1] == ' ') { /* as in pasted code */
        el_insertstr(editor, "  ");
        return CC_REFRESH;
    }
    rv_begin(cx);
    rv_array *record = NULL;
    if (typed > line->buffer && typed[-1] == '.') {
        const char *owner = name_start(line->buffer, typed - 1);
        record = find_field(cx, state->variables, rv_string_sized(cx, owner, (size_t)(typed - 1 - owner)));
    }
    if (rv_kind_of(record) != RV_RECORD) record = state->variables;
    matches found = {.typed = typed, .length = (size_t)(line->cursor - typed)};
    offer_all(state, record, &found);
    bool listing = found.count > 1 && found.shared == found.length;
    if (found.shared > found.length)
        el_insertstr(editor, formatted(cx, "%.*s", (int)(found.shared - found.length), found.first + found.length));
    if (listing) {
        putchar('\n');
        offer_all(state, record, &(matches){.typed = typed, .length = found.length, .listing = true});
        putchar('\n');
    }
    rv_end(cx);
    return listing ? CC_REDISPLAY : found.count ? CC_REFRESH : CC_ERROR;
}

static void open_editor(session *state) {
    HistEvent event;
    state->history = history_init();
    state->editor = state->history ? el_init("ravel", stdin, stdout, stderr) : NULL;
    if (!state->editor) return;
    history(state->history, &event, H_SETSIZE, HISTORY_LINES);
    history(state->history, &event, H_SETUNIQUE, 1);
    if (getenv("HOME")) state->history_path = formatted(state->cx, "%s/.ravel_history", getenv("HOME"));
    if (state->history_path) history(state->history, &event, H_LOAD, state->history_path);
    el_set(state->editor, EL_CLIENTDATA, state);
    el_set(state->editor, EL_PROMPT, prompt_text);
    el_set(state->editor, EL_EDITOR, "emacs");
    el_set(state->editor, EL_HIST, history, state->history);
    el_set(state->editor, EL_ADDFN, "complete", "Complete a name", complete);
    el_set(state->editor, EL_BIND, "^I", "complete", NULL);
    el_set(state->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(state->editor, NULL);
    printf("Ravel %s. Type help, or help NAME; Ctrl-D leaves.\n", rv_version());
}

static void close_editor(session *state) {
    if (state->editor && state->history_path) history(state->history, &(HistEvent){0}, H_SAVE, state->history_path);
    if (state->editor) el_end(state->editor);
    if (state->history) history_end(state->history);
    free(state->plain_line);
}

/* NULL at the end of the input, or on a signal. */
static const char *read_line(session *state) {
    flush_output();
    if (!state->editor)
        return getline(&state->plain_line, &state->plain_capacity, stdin) < 0 ? NULL : state->plain_line;
    int length;
    const char *line = el_gets(state->editor, &length);
    if (!line) putchar('\n');
    if (line && length > 1)
        history(state->history, &(HistEvent){0}, H_ENTER, formatted(state->cx, "%.*s", (int)strcspn(line, "\n"), line));
    return line;
}

/* Reads lines until they make whole statements. Returns "" for none, and NULL at the end of the input or on a signal.
 */
static const char *read_entry(session *state) {
    const char *source = "";
    do {
        state->continuing = *source;
        const char *line = read_line(state);
        if (!line) return state->editor || !*source ? NULL : source;
        const char *start = line + strspn(line, " \t\r\n");
        if (!*source && (!*start || *start == '#' || strncmp(start, "//", 2) == 0)) return "";
        if (!*source && *start == ':') return formatted(state->cx, "%s", start);
        source = formatted(state->cx, "%s%s", source, line);
    } while (rv_is_incomplete(state->cx, source));
    return source;
}

/* Whether the entry is the word, and no variable has that name. `rest` gets what follows it. */
static bool is_command(const session *state, const char *entry, const char *word, const char **rest) {
    size_t length = strlen(word);
    if (strncmp(entry, word, length) != 0 || is_name_character(entry[length]) || strchr(entry, '=')) return false;
    *rest = entry + length + strspn(entry + length, " \t\n()");
    return !find_field(state->cx, state->variables, rv_string(state->cx, word));
}

static void keep_variables(session *state, rv_array *variables) {
    if (!variables) return;
    rv_share(variables);
    rv_release(state->variables);
    state->variables = variables;
}

static void assign(session *state, const char *name, rv_array *value) {
    rv_subscript field = {.kind = RV_AT, .at = rv_string(state->cx, name)};
    keep_variables(state, rv_index_update(state->cx, state->variables, &field, 1, value));
}

static rv_array *evaluate(session *state, const char *source) {
    start_progress();
    rv_array *assigned = NULL, *result = rv_eval(state->cx, source, state->variables, &assigned);
    keep_variables(state, assigned);
    return result;
}

static bool starts_with_word(const char *text, const char *word) {
    return strncmp(text, word, strlen(word)) == 0 && !is_name_character(text[strlen(word)]);
}

/* Takes the next word off `text`. Quotes let it hold spaces. "" if there is none. */
static const char *next_word(rv_ctx *cx, const char **text) {
    const char *at = *text + strspn(*text, " \t\r\n");
    char *word = scratch(cx, (int64_t)strlen(at) + 1, 1), *end = word, quote = 0;
    for (; word && *at && (quote || !strchr(" \t\r\n", *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else
            *end++ = *at;
    }
    if (quote) complain(cx, "a quote is never closed");
    if (rv_error(cx) != RV_OK) return "";
    *end = '\0';
    *text = at + strspn(at, " \t\r\n");
    return word;
}

/* :load NAME=FILE, a file of data, which becomes _, or a script. */
static void load(session *state, const char *operands) {
    rv_ctx *cx = state->cx;
    command settings = *state->line;
    settings.files.map_from = MAP_FROM;
    do {
        const char *word = next_word(cx, &operands), *path = bound_path(word);
        if (!*word || strcmp(path ? path : word, "-") == 0)
            complain(cx, "usage: :load NAME=FILE, :load FILE or :load SCRIPT");
        else if (path)
            assign(state, bound_name(cx, word), load_input(cx, &settings, path));
        else if (rv_format_of(word) != RV_FORMAT_AUTO)
            assign(state, "_", load_file(cx, &settings, word));
        else
            assign(state, "_", evaluate(state, read_named_script(cx, word)));
    } while (*operands && rv_error(cx) == RV_OK);
}

static void save(session *state, const char *operands) {
    const char *path = next_word(state->cx, &operands);
    if (!*path || (!*operands && !find_field(state->cx, state->variables, rv_string(state->cx, "_"))))
        complain(state->cx, "usage: :save FILE EXPR, or :save FILE after a result");
    rv_array *value = evaluate(state, *operands ? operands : "_");
    if (value) deliver(state->cx, state->line, value, path);
}

static void run_colon_command(session *state, const char *entry) {
    if (starts_with_word(entry, ":load"))
        load(state, entry + strlen(":load"));
    else if (starts_with_word(entry, ":save"))
        save(state, entry + strlen(":save"));
    else
        complain(state->cx, "the commands are :load and :save, not %.*s", (int)strcspn(entry, " \t\r\n"), entry);
}

static void run_source(session *state, const char *source) {
    rv_array *result = evaluate(state, source);
    const char *start = source + strspn(source, " \t\r\n");
    bool is_statement = starts_with_word(start, "for") || starts_with_word(start, "while") ||
                        starts_with_word(start, "if") || starts_with_word(start, "assert");
    if (!result || (is_statement && rv_kind_of(result) == RV_NULL)) return;
    assign(state, "_", result);
    if (rv_kind_of(result) != RV_FUNCTION) print_value(state->cx, state->line, result);
}

/* Returns false to leave. */
static bool run_entry(session *state, const char *entry) {
    rv_ctx *cx = state->cx;
    const char *start = entry + strspn(entry, " \t\r\n"), *rest;
    if (!*start) return true;
    if (is_command(state, start, "exit", &rest) || is_command(state, start, "quit", &rest)) return false;
    if (is_command(state, start, "help", &rest)) {
        print_help(cx, *rest ? formatted(cx, "%.*s", (int)strcspn(rest, " \t\n)"), rest) : NULL);
    } else if (*start == ':') {
        run_colon_command(state, start);
    } else {
        run_source(state, entry);
    }
    return true;
}

int run_prompt(rv_ctx *cx, const command *line) {
    command settings = *line;
    settings.files.map_from = MAP_FROM;
    session state = {.cx = cx, .line = line, .variables = rv_share(load_inputs(cx, &settings, 0))};
    if (!state.variables) return EXIT_ERROR;
    /* If standard input held a variable, the entries come from the keyboard. */
    for (int i = 0; i < line->operand_count && isatty(STDOUT_FILENO); i++)
        if (strcmp(bound_path(line->operands[i]), "-") == 0) (void)!freopen("/dev/tty", "r", stdin);
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) open_editor(&state);
    if (state.editor) catch_interrupts();
    bool failed = false, more = true;
    while (more) {
        rv_begin(cx);
        const char *entry = read_entry(&state);
        more = entry ? run_entry(&state, entry) : interrupted(NULL);
        if (rv_end(cx) != RV_OK) {
            report_error(cx);
            failed = true;
        }
        more &= resume() && !ferror(stdout);
    }
    if (!state.editor && ferror(stdin)) complain(cx, "standard input: %s", strerror(errno));
    close_editor(&state);
    rv_release(state.variables);
    return interrupted(NULL) || (failed && !state.editor) ? EXIT_ERROR : 0;
}
