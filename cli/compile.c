/* ravel compile: a program as a C file and its header. */
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* "lib/my-prep.c" gives my_prep. */
static const char *name_for(rv_ctx *cx, const char *file) {
    int bytes = (int)(strrchr(file, '.') - file);
    char *name = scratch(cx, bytes + 1, 1);
    for (int i = 0; name && i <= bytes; i++)
        name[i] = i == bytes ? '\0' : isalnum((unsigned char)file[i]) ? file[i] : '_';
    return name ? name : "";
}

/* Returns the name that it has until both files are whole, or NULL. */
static const char *write_beside(rv_ctx *cx, const char *path, const char *text) {
    const char *temporary = formatted(cx, "%s.%ld.part", path, (long)getpid());
    if (rv_error(cx) != RV_OK) return NULL;
    FILE *file = fopen(temporary, "wx");
    bool is_written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0) is_written = false;
    if (!is_written) complain(cx, "cannot write %s: %s", path, strerror(errno));
    return file ? temporary : NULL;
}

static void write_files(rv_ctx *cx, rv_array *texts, const char *code, const char *header) {
    const char *paths[] = {header, code}, *fields[] = {"header", "code"}, *temporaries[2];
    catch_interrupts();
    for (int i = 0; i < 2; i++) {
        if (rv_error(cx) == RV_OK && access(formatted(cx, "%s/.", paths[i]), F_OK) == 0)
            complain(cx, "cannot write %s: it is a folder", paths[i]);
        temporaries[i] = write_beside(cx, paths[i], rv_to_string(cx, rv_field(cx, texts, fields[i])));
    }
    for (int i = 0; i < 2; i++) {
        if (rv_error(cx) == RV_OK && rename(temporaries[i], paths[i]) != 0)
            complain(cx, "cannot write %s: %s", paths[i], strerror(errno));
        if (temporaries[i]) unlink(temporaries[i]);
    }
}

/* A header that was not asked for by name must not take the place of somebody's own. */
static void check_header(rv_ctx *cx, const char *path) {
    static const char mark[] = "/* Written by ravel compile";
    char start[sizeof mark] = "";
    FILE *file = fopen(path, "r");
    if (!file) return;
    if (fread(start, 1, sizeof mark - 1, file) > 0 && strcmp(start, mark) != 0)
        complain(cx, "%s was not written by ravel compile, and would be replaced; move it, or choose another -o", path);
    fclose(file);
}

/* Several scripts are one program. */
static const char *source_of(rv_ctx *cx, const command *line) {
    const char *source = first_source(cx, line);
    for (int i = 1; i < line->script_count; i++)
        source = formatted(cx, "%s\n;%s", source, read_script(cx, line->scripts[i]));
    return source;
}

int run_compile(rv_ctx *cx, const command *line) {
    const char *path = line->output, *extension = path ? strrchr(path, '.') : NULL;
    if (!extension || (strcmp(extension, ".c") != 0 && strcmp(extension, ".cc") != 0 && strcmp(extension, ".cpp") != 0))
        return complain(cx, "ravel compile needs the name of the C file to write, as in -o prep.c");
    if (!line->script_count && line->operand_count == 0)
        return complain(cx, "ravel compile needs a program, or -f SCRIPT");
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *header = formatted(cx, "%.*s.h", (int)(extension - path), path);
    check_header(cx, header);

    declarations given = read_declarations(cx, line);
    if (rv_error(cx) != RV_OK) return 0;
    rv_emitting job = {.source = source_of(cx, line),
                       .name = line->name ? line->name : name_for(cx, file),
                       .header = header + (file - path),
                       .parameters = given.items,
                       .parameter_count = given.count,
                       .constants = given.others,
                       .is_linked = line->linked};
    write_files(cx, rv_program_as_c(cx, &job), path, header);
    return 0;
}
