/* ravel help, from the function table. */
#include "terminal.h"

#include <stdio.h>
#include <string.h>

static const char usage[] = "usage: ravel EXPR [NAME=FILE]... [-o FILE] [--json] [--time N]\n"
                            "       ravel -f SCRIPT... [NAME=FILE]...      each -f in turn, in one scope\n"
                            "       ravel explain EXPR [NAME=FILE]...      what each pass stores, and why\n"
                            "       ravel info FILE...                     summarise each array or column\n"
                            "       ravel diff A B [--rtol R] [--atol A]   compare; status 1 if they differ\n"
                            "       ravel convert IN OUT                   to the format of OUT's extension\n"
                            "       ravel compile EXPR NAME=DTYPE[SHAPE]... -o FILE.c [--name F] [--linked]\n"
                            "       ravel help [FUNCTION]\n"
                            "       ravel --version\n"
                            "       ravel [NAME=FILE]...                   a prompt\n"
                            "\n"
                            "  -o FILE    write the result, in the format of the extension\n"
                            "  --json     print whole JSON on a terminal too\n"
                            "  --time N   evaluate N times, and print the times instead of the result\n"
                            "  --native   build the program's loops with $CC, and run those\n"
                            "\n"
                            "Files:  .npy .npz .safetensors .csv .tsv .txt .json .png .jpg .bin; - is stdin\n"
                            "Sounds: .wav, and to read only, .flac .ogg .mp3\n"
                            "Values: n=3 or size=[640,640], as JSON, where there is no such file\n"
                            "Prompt: _ is the last result; :load NAME=FILE, :load SCRIPT, :save FILE [EXPR]\n"
                            "Tables: --header, --no-header, --separator C, --decimal comma|point,\n"
                            "        --skip N, --row-names, --keep-empty-rows, --skip-empty-rows,\n"
                            "        --keep-totals, --skip-totals, --encoding NAME\n"
                            "Images: --as-stored keeps the stored orientation, CMYK and palette indices\n"
                            "\n"
                            "Example: ravel 'mean(x[x > 0])' x=scores.npy\n";

static bool starts_group(int index) {
    for (int i = 0; i < index; i++)
        if (strcmp(rv_function_at(i)->group, rv_function_at(index)->group) == 0) return false;
    return true;
}

static void list_group(const char *group) {
    printf("\n%s%s%s\n ", styled(BOLD), group, styled(PLAIN));
    int column = 1, width = terminal_width();
    const rv_function_info *function;
    for (int i = 0; (function = rv_function_at(i)); i++) {
        if (strcmp(function->group, group) != 0) continue;
        if (column + 1 + (int)strlen(function->name) >= width) column = printf("\n ") - 1;
        column += printf(" %s", function->name);
    }
    putchar('\n');
}

void print_help(rv_ctx *cx, const char *function) {
    if (!function) fputs(usage, stdout);
    if (function && !rv_function_named(cx, function)) return;
    const rv_function_info *row;
    for (int i = 0; (row = rv_function_at(i)); i++) {
        if (!function && starts_group(i)) list_group(row->group);
        if (function && strcmp(row->name, function) == 0)
            printf("%s%s(%s)%s\n  %s\n\n  > %s\n  %s\n", styled(BOLD), row->name, row->parameters, styled(PLAIN),
                   row->help, row->example, row->result);
    }
}

int run_help(rv_ctx *cx, const command *line) {
    const char *topic = line->operand_count ? line->operands[0] : NULL;
    if (topic && strstr(usage, formatted(cx, " ravel %s ", topic)))
        fputs(usage, stdout);
    else
        print_help(cx, topic);
    return 0;
}
