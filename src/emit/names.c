/* The user's names as C's. In the code each has a prefix. The header drops that where nothing could be mistaken. */
#include "emit/files.h"

#include "emit/c_library.h"

#include <ctype.h>
#include <string.h>

/* The keywords of C and C++, and the lower-case macros and types of their compilers and standard headers. */
static const char reserved[] =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await co_return"
    " co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do"
    " double dynamic_cast else enum errno explicit export extern false far float for fpclassify friend goto i386 if"
    " imaginary inline int isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal"
    " isunordered linux long main math_errhandling mips mutable namespace near new noexcept noreturn not not_eq nullptr"
    " offsetof operator or or_eq pixel powerpc private protected public register reinterpret_cast requires restrict"
    " return short signbit signed sizeof sparc static static_assert static_cast std stderr stdin stdout struct sun "
    "switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using"
    " va_arg va_copy va_end va_list va_start vector virtual void volatile while xor xor_eq ";

static const char *as_identifier(rv_ctx *cx, const char *text) {
    rv_page page = {.cx = cx};
    for (; *text; text++) {
        bool is_plain = (unsigned char)*text < 0x80 && isalnum((unsigned char)*text);
        /* C++ reserves names with two underscores together. */
        if (is_plain || (page.bytes && page.data[page.bytes - 1] != '_')) rv_add_bytes(&page, is_plain ? text : "_", 1);
    }
    return rv_page_text(&page);
}

/* Macros are in capitals, and the library's types end in _t. */
static bool is_free(rv_ctx *cx, const char *name) {
    size_t bytes = strlen(name);
    bool has_small_letter = strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    return isalpha((unsigned char)*name) && has_small_letter && strcmp(as_identifier(cx, name), name) == 0 &&
           !strstr(reserved, rv_printed(cx, " %s ", name)) && !(bytes > 2 && strcmp(name + bytes - 2, "_t") == 0) &&
           strncmp(name, "M_", 2) != 0 && strncmp(name, "PRI", 3) != 0 && strncmp(name, "SCN", 3) != 0;
}

bool rv_check_function_name(rv_ctx *cx, const char *name, const rv_excerpts *excerpts) {
    /* The file's own names at its top level start with these. */
    static const char *const starts[] = {"rv_", "pass_", "fill_", "check_", "fetch_", "table_", "each_", "one_"};
    bool is_own = rv_excerpt_of(excerpts, name) || strcmp(name, "state") == 0;
    for (int i = 0; i < RV_COUNT(starts); i++) {
        size_t bytes = strlen(starts[i]);
        is_own |= strncmp(name, starts[i], bytes) == 0 && (i == 0 || strpbrk(name + bytes, "0123456789"));
    }
    is_own |= name[0] == 'p' && isdigit((unsigned char)name[1]) && strchr(name, '_');
    if (is_free(cx, name) && !is_own && !rv_is_in_c_library(name)) return true;
    return rv_fail(cx, RV_ERROR_VALUE, "a C function cannot be called '%.60s', which is %s; choose another with --name",
                   name,
                   isalpha((unsigned char)*name) && !strcmp(as_identifier(cx, name), name) ? "reserved or taken"
                                                                                           : "not a plain name");
}

static bool is_taken(const rv_files *files, const char *name) {
    for (int i = 0; i < files->port_count - 1; i++)
        if (strcmp(files->ports[i].name, name) == 0 || strcmp(files->ports[i].shown, name) == 0) return true;
    return strcmp(name, "work") == 0;
}

void rv_name_port(rv_files *files, const char *prefix) {
    rv_ctx *cx = files->cx;
    rv_port *port = &files->ports[files->port_count - 1];
    const char *stem = rv_printed(cx, "%s_%.60s", prefix, as_identifier(cx, port->given));
    if (strcmp(stem, "out_out") == 0) stem = "result";
    port->name = stem;
    for (int copy = 2; is_taken(files, port->name) && !rv_failed(cx); copy++)
        port->name = rv_printed(cx, "%s%d", stem, copy);
    port->shown = is_free(cx, port->given) && !is_taken(files, port->given) ? port->given : port->name;
}

const char *rv_in_capitals(rv_ctx *cx, const char *name) {
    rv_page page = {.cx = cx};
    for (; *name; name++) rv_print(&page, "%c", *name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name);
    return rv_page_text(&page);
}

const char *rv_type_text(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape) {
    rv_page page = {.cx = cx};
    rv_print(&page, "%s [", rv_dtype_name(dtype));
    for (int axis = 0; axis < rank; axis++) rv_print(&page, "%s%lld", axis ? ", " : "", (long long)shape[axis]);
    return rv_printed(cx, "%s]", rv_page_text(&page));
}
