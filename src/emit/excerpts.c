/* This is as much of a preprocessor as the rules need. It follows their includes, and fills in T. Other conditions are
 * left for the user's compiler, and are written around whatever is taken from inside them. */
#include "emit/excerpts.h"

#include <ctype.h>
#include <string.h>

enum { MOST_EXCERPTS = 4096, BUCKETS = 1024, MOST_FILES = 128 };

/* A definition, or a directive. */
typedef struct excerpt {
    const char *comment, *text, *name;
    const char *type;          /* that the first two have yet to be written out for, or NULL */
    struct excerpt *condition; /* the #if that it is inside, or belongs to */
    struct excerpt *companion; /* wanted with it: a condition's next directive, or a system header */
    struct excerpt *next;      /* in its bucket */
    bool is_used;
} excerpt;

struct rv_excerpts {
    rv_ctx *cx;
    excerpt items[MOST_EXCERPTS], *buckets[BUCKETS];
    int count;

    /* While reading. */
    bool was_read[MOST_FILES];
    const char *type, *flag; /* T, and a macro that was defined along with it; or NULL */
    excerpt *condition;
    rv_page macros; /* those that are defined under T, between spaces */
};

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }
static bool is(const char *name, int bytes, const char *word) {
    return !strncmp(name, word, (size_t)bytes) && !word[bytes];
}
static bool is_name_byte(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Past one character, or the whole of a comment or a string that starts there. */
static const char *past(const char *at) {
    if (at[0] == '/' && at[1] == '*') return strstr(at + 2, "*/") + 2;
    if (at[0] == '/' && at[1] == '/') return at + strcspn(at, "\n");
    if (*at != '"') return at + 1;
    for (at++; *at != '"'; at++) at += *at == '\\';
    return at + 1;
}

/* The next name that is outside comments and strings, with its length; or NULL. */
static const char *next_name(const char *text, int *bytes) {
    while (*text) {
        for (*bytes = 0; is_name_byte(text[*bytes]);) ++*bytes;
        if (*bytes && !isdigit((unsigned char)*text)) return text;
        text = *bytes ? text + *bytes : past(text);
    }
    return NULL;
}

static unsigned bucket_of(const char *name, int bytes) {
    unsigned hash = 0;
    for (int i = 0; i < bytes; i++) hash = hash * 31 + (unsigned char)name[i];
    return hash % BUCKETS;
}

/* Reading. */

static bool is_typed_macro(const rv_excerpts *all, const char *name, int bytes) {
    for (const char *at = rv_page_text(&all->macros); (at = strchr(at, ' '));)
        if (strncmp(++at, name, (size_t)bytes) == 0 && at[bytes] == ' ') return true;
    return false;
}

static void note_typed_macros(rv_excerpts *all, const char *text) {
    for (int bytes; (text = strstr(text, "\n#define ")); text += bytes) {
        text = next_name(text + strlen("\n#define "), &bytes);
        if (!is_typed_macro(all, text, bytes)) rv_print(&all->macros, " %.*s ", bytes, text);
    }
}

/* Writes what one name stands for under T, and returns what follows it. */
static const char *write_typed(const rv_excerpts *all, const char *type, rv_page *page, const char *name, int bytes) {
    const char *bits = type + 1, *end = name + bytes;
    if (is(name, bytes, "TYPED") || is(name, bytes, "LIBM")) {
        int inner = (int)strcspn(end + 1, ")");
        rv_add_bytes(page, end + 1, inner);
        rv_print(page, "%s%s", *name == 'T' ? "_" : "", *name == 'T' ? type : *bits == '3' ? "f" : "");
        return end + inner + 2;
    }
    if (is(name, bytes, "T") || is(name, bytes, "V"))
        rv_print(page, "%s%s", *name == 'V' ? "v" : "", type);
    else if (is(name, bytes, "U") || is(name, bytes, "VU"))
        rv_print(page, "%su%s", *name == 'V' ? "v" : "", bits);
    else if (is(name, bytes, "T_BITS"))
        rv_print(page, "%s", bits);
    else if (is(name, bytes, "T_IS_SIGNED"))
        rv_print(page, "%s", *type == 'u' ? "false" : "true");
    else if (is_typed_macro(all, name, bytes))
        rv_print(page, "%.*s_%s", bytes, name, type);
    else
        rv_add_bytes(page, name, bytes);
    return end;
}

/* A macro that is defined under T gets T's name too. */
static const char *for_type(const rv_excerpts *all, const char *type, const char *text) {
    rv_page page = {.cx = all->cx};
    const char *done = text;
    int bytes;
    for (const char *name = text; (name = next_name(name, &bytes));) {
        if (!isupper((unsigned char)*name)) {
            name += bytes;
            continue;
        }
        rv_add_bytes(&page, done, name - done);
        name = done = write_typed(all, type, &page, name, bytes);
    }
    rv_print(&page, "%s", done);
    return rv_page_text(&page);
}

/* Few are ever wanted, so each is written out only when it is. */
static const char *text_of(const rv_excerpts *all, excerpt *item) {
    if (item->type)
        item->text = for_type(all, item->type, item->text), item->comment = for_type(all, item->type, item->comment);
    item->type = NULL;
    return item->text;
}

const char *rv_excerpt_of(const rv_excerpts *all, const char *name) {
    excerpt *first = NULL;
    for (excerpt *item = all->buckets[bucket_of(name, (int)strlen(name))]; item; item = item->next)
        if (strcmp(item->name, name) == 0) first = item;
    return first ? text_of(all, first) : NULL;
}

static const char *joined(rv_ctx *cx, const char *text, int64_t bytes, const char *type) {
    rv_page page = {.cx = cx};
    rv_add_bytes(&page, text, bytes);
    if (type) rv_add_bytes(&page, "_", 1), rv_add_bytes(&page, type, (int64_t)strlen(type));
    return rv_page_text(&page);
}

static const char *name_of(const rv_excerpts *all, const char *text) {
    rv_ctx *cx = all->cx;
    const char *typed = all->type && starts_with(text, "INLINE") ? strstr(text, "TYPED(") : NULL;
    if (typed) return joined(cx, typed + strlen("TYPED("), (int64_t)strcspn(typed + strlen("TYPED("), ")"), all->type);
    if (all->type) text = for_type(all, all->type, text);
    int bytes = 0;
    const char *name = starts_with(text, "#define") ? next_name(text + strlen("#define"), &bytes) : NULL;
    if (starts_with(text, "typedef struct")) name = next_name(strrchr(text, '}'), &bytes);
    if (starts_with(text, "typedef union")) name = next_name(strrchr(text, '}'), &bytes);
    for (const char *at = text; !name && (at = next_name(at, &bytes)); at += bytes) {
        const char *after = at + bytes;
        bool is_last = *after && (strchr("([;", *after) || starts_with(after, " =") || starts_with(after, " __attr"));
        if (is_last && !is(at, bytes, "__attribute__") && !is(at, bytes, "INLINE")) name = at;
    }
    return name ? joined(cx, name, bytes, NULL) : "";
}

static excerpt *add(rv_excerpts *all, const char *comment, const char *text, const char *name) {
    if (all->count == MOST_EXCERPTS - 1) rv_fail(all->cx, RV_ERROR_LIMIT, "the embedded rules are too many");
    excerpt *item = &all->items[all->count], **bucket = &all->buckets[bucket_of(name, (int)strlen(name))];
    /* Outside any condition, a second definition takes the place of the first. */
    for (excerpt *known = *bucket; known; known = known->next)
        if (!known->condition && !all->condition && strcmp(known->name, name) == 0)
            return known->comment = comment, known->text = text, known->type = all->type, known;
    *item = (excerpt){comment, text, name, all->type, all->condition, .next = *bucket};
    if (rv_failed(all->cx)) return item;
    all->count++;
    if (*name) *bucket = item;
    return item;
}

/* Of a directive, a comment, a macro's call or a definition, with its last newline. */
static const char *end_of_item(const char *at) {
    bool is_line = *at == '#' || *at == '\n' || *at == '/' || starts_with(at, "DEFINE_");
    int depth = 0;
    for (char last = 0; *at; at = past(at)) {
        if (*at == '\n' && (is_line ? last != '\\' : depth == 0 && (last == ';' || last == '}'))) return at + 1;
        depth += (*at == '{') - (*at == '}');
        if (*at != ' ' && *at != '/') last = *at;
    }
    return at;
}

/* The text that a call such as DEFINE_TYPE(f32, float) stands for. */
static const char *expanded(const rv_excerpts *all, const char *call) {
    int bytes = (int)strcspn(call, "(");
    const excerpt *macro = all->buckets[bucket_of(call, bytes)];
    while (macro && !is(call, bytes, macro->name)) macro = macro->next;
    if (!macro) return "";
    rv_page page = {.cx = all->cx};
    const char *parameters = strchr(macro->text, '('), *body = strchr(parameters, ')');
    for (const char *at = body + 1; *at;) {
        for (bytes = 0; is_name_byte(at[bytes]);) bytes++;
        const char *parameter = parameters, *argument = strchr(call, '(');
        int length = 0, argument_length = 0;
        while (bytes && (parameter = next_name(parameter + length, &length)) && parameter < body) {
            argument = next_name(argument + argument_length, &argument_length);
            if (length == bytes && strncmp(parameter, at, (size_t)bytes) == 0) break;
        }
        size_t spaces = strspn(at, " ");
        if (bytes && parameter && parameter < body)
            rv_add_bytes(&page, argument, argument_length), at += bytes;
        else if (at[spaces] == '\\')
            rv_add_bytes(&page, "\n", 1), at += spaces + strlen("\\\n    ");
        else if (starts_with(at, "##"))
            at += 2;
        else
            rv_add_bytes(&page, at, bytes ? bytes : 1), at += bytes ? bytes : 1;
    }
    return rv_page_text(&page);
}

static void read_text(rv_excerpts *all, const char *at);

static void read_file(rv_excerpts *all, const char *path) {
    for (int i = 0; i < MOST_FILES && rv_embedded_files[i].path; i++) {
        if (!is(path, (int)strcspn(path, "\""), rv_embedded_files[i].path) || all->was_read[i]) continue;
        all->was_read[i] = strstr(rv_embedded_files[i].text, "#pragma once");
        if (all->type) note_typed_macros(all, rv_embedded_files[i].text);
        read_text(all, rv_embedded_files[i].text);
    }
}

static void read_condition(rv_excerpts *all, const char *text) {
    excerpt *item = add(all, "", text, ""), *last = all->condition;
    if (starts_with(text, "#if")) {
        all->condition = item;
    } else if (last) {
        while (last->companion) last = last->companion;
        last->companion = item;
        if (starts_with(text, "#endif")) all->condition = all->condition->condition;
    }
}

/* Under T, the only condition is on its flag, and those are not nested. */
static void read_text(rv_excerpts *all, const char *at) {
    const char *comment = "";
    excerpt *header = NULL;
    bool is_skipping = false, is_on_flag = false;
    for (const char *end; *at && !rv_failed(all->cx); at = end) {
        end = end_of_item(at);
        const char *text = joined(all->cx, at, end - at, NULL), *above = comment;
        comment = *at == '/' ? text : "";
        if (all->type && starts_with(text, "#ifdef HAS_")) {
            is_on_flag = true;
            is_skipping = !all->flag || strcmp(all->flag, text + strlen("#ifdef ")) != 0;
        } else if (is_on_flag && (starts_with(text, "#else") || starts_with(text, "#endif"))) {
            is_on_flag = starts_with(text, "#else");
            is_skipping = is_on_flag && !is_skipping;
        } else if (is_skipping || *at == '\n' || *at == '/') {
            continue;
        } else if (starts_with(text, "#define T ")) {
            all->type = rv_printed(all->cx, "%.*s", (int)strcspn(text + 10, "\n"), text + 10);
        } else if (starts_with(text, "#undef T\n")) {
            all->type = all->flag = NULL;
        } else if (all->type && starts_with(text, "#define HAS_")) {
            all->flag = text + strlen("#define ");
        } else if (starts_with(text, "#include \"")) {
            read_file(all, text + strlen("#include \""));
        } else if (starts_with(text, "#include <")) {
            if (strstr(text, "intrin.h") || strstr(text, "neon.h") || strstr(text, "simd128.h"))
                header = add(all, "", text, "");
        } else if (starts_with(text, "#if") || starts_with(text, "#el") || starts_with(text, "#endif")) {
            read_condition(all, text);
        } else if (starts_with(text, "DEFINE_")) {
            read_text(all, expanded(all, text));
        } else if (*at != '#' || starts_with(text, "#define")) {
            add(all, above, text, name_of(all, text))->companion = header;
        }
    }
}

rv_excerpts *rv_read_excerpts(rv_ctx *cx) {
    rv_excerpts *all = rv_scratch(cx, 1, sizeof *all);
    if (!all) return NULL;
    memset(all, 0, sizeof *all);
    all->cx = all->macros.cx = cx;
    read_file(all, "emit/support/all.h");
    return rv_failed(cx) ? NULL : all;
}

/* Choosing. */

static void use_names_in(rv_excerpts *all, const char *text);

static void use(rv_excerpts *all, excerpt *item) {
    if (!item || item->is_used) return;
    item->is_used = true;
    use(all, item->condition);
    use(all, item->companion);
    use_names_in(all, text_of(all, item));
}

/* A macro may make a name by adding to its first argument. */
static void use_pasted_name(rv_excerpts *all, const excerpt *macro, const char *call) {
    const char *paste = strstr(macro->text, "##");
    int bytes, more;
    if (!paste || *call != '(') return;
    const char *argument = next_name(call, &bytes), *ending = next_name(paste, &more);
    if (argument && ending) use_names_in(all, rv_printed(all->cx, "%.*s%.*s", bytes, argument, more, ending));
}

static void use_names_in(rv_excerpts *all, const char *text) {
    for (int bytes; (text = next_name(text, &bytes)); text += bytes) {
        for (excerpt *item = all->buckets[bucket_of(text, bytes)]; item; item = item->next) {
            if (!is(text, bytes, item->name)) continue;
            use(all, item);
            use_pasted_name(all, item, text + bytes);
        }
    }
}

void rv_write_excerpts(rv_excerpts *all, rv_page *page, const char *code) {
    if (rv_failed(page->cx)) return;
    use_names_in(all, code);
    for (const rv_embedded_file *file = rv_embedded_files; file->path; file++)
        if (strcmp(file->path, "emit/support/start.h") == 0) rv_print(page, "%s\n", file->text);
    bool was_long = false;
    for (const excerpt *item = all->items; item < all->items + all->count; item++) {
        if (!item->is_used) continue;
        bool is_long = *item->comment || strchr(item->text, '\n')[1];
        rv_print(page, "%s%s%s", (is_long || was_long) && *item->name ? "\n" : "", item->comment, item->text);
        was_long = is_long;
    }
    rv_print(page, "\n");
}
