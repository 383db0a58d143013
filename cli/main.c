/* The ravel command: choosing what to do, and how to exit. */
#include "terminal.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef int action(rv_ctx *cx, const command *line);

static const struct {
    const char *name, *usage;
    action *run;
    int least, most; /* operands after the name */
} subcommands[] = {
    {"info", "FILE...", run_info, 1, INT32_MAX},
    {"diff", "A B [--rtol R] [--atol A]", run_diff, 2, 2},
    {"convert", "IN OUT", run_convert, 2, 2},
    {"explain", "EXPR [NAME=FILE]...", run_explain, 0, INT32_MAX},
    {"compile", "EXPR NAME=DTYPE[SHAPE]... -o FILE.c", run_compile, 0, INT32_MAX},
    {"help", "[FUNCTION]", run_help, 0, 1},
};

static bool names_a_file(const char *operand) {
    const char *path = bound_path(operand);
    return path && (strcmp(path, "-") == 0 || access(path, F_OK) == 0);
}

/* Takes a subcommand's name off the operands. */
static action *choose_action(rv_ctx *cx, command *line) {
    for (size_t i = 0; i < sizeof subcommands / sizeof *subcommands; i++) {
        if (line->operand_count == 0 || line->quoted || strcmp(line->operands[0], subcommands[i].name) != 0) continue;
        line->operands++;
        line->operand_count--;
        if (line->operand_count < subcommands[i].least || line->operand_count > subcommands[i].most)
            complain(cx, "usage: ravel %s %s", subcommands[i].name, subcommands[i].usage);
        return subcommands[i].run;
    }
    return line->script_count || (line->operand_count > 0 && !names_a_file(line->operands[0])) ? run_program
                                                                                               : run_prompt;
}

static int run(rv_ctx *cx, command *line) {
    if (line->version) printf("ravel %s (%s)\n", rv_version(), rv_instruction_set(cx));
    if (line->help) print_help(cx, NULL);
    if (line->version || line->help) return 0;
    action *chosen = choose_action(cx, line);
    bool writes = chosen == run_program || chosen == run_compile;
    if ((line->repeats && chosen != run_program) || (line->output && !writes) ||
        (line->script_count && !writes && chosen != run_explain))
        complain(cx, "-o, -f and --time go with a program");
    if (chosen != run_compile && (line->linked || line->name)) complain(cx, "--linked and --name go with compile");
    if (line->native && chosen != run_program && chosen != run_prompt) complain(cx, "--native goes with a program");
    if (line->native && rv_check_native(cx)) rv_run_natively(cx);
    if (chosen != run_diff && line->has_tolerance) complain(cx, "--rtol and --atol go with diff");
    return rv_error(cx) == RV_OK ? chosen(cx, line) : EXIT_ERROR;
}

int main(int count, char **arguments) {
    /* Text is UTF-8 whatever the locale. In the C locale, libedit would drop what is not ASCII. */
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "");
    guard_signals();
    rv_options options = {.threads = RV_ALL_CORES, .memory_limit = RV_MACHINE_MEMORY, .interrupted = interrupted};
    rv_ctx *cx = rv_ctx_new(&options);
    command line;
    if (parse_arguments(cx, count, arguments, &line) && line.repeats) {
        line.files.map_from = 0;       /* which keeps a mapping's faults and small pages out of the times */
        options.pool_limit = SIZE_MAX; /* so that every round reuses the memory of the one before */
        rv_ctx_free(cx);
        cx = rv_ctx_new(&options);
    }
    rv_on_show(cx, print_shown, NULL);
    int status = rv_error(cx) == RV_OK ? run(cx, &line) : EXIT_ERROR;
    check_written(cx);
    if (rv_error(cx) != RV_OK) {
        report_error(cx);
        status = EXIT_ERROR;
    }
    rv_ctx_free(cx);
    return status;
}
