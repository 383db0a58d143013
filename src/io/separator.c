/* Finding a table's separator and width in a sample of its rows. The separator is the one that cuts the most rows into
 * the same number of cells. */
#include "io/layout.h"

#include <string.h>

typedef struct census {
    int64_t numbers, texts;
    bool quoted; /* the first cell is, as R writes it */
} census;

static census take_census(const rv_rows *rows) {
    census counts = {.quoted = *rows->start == '"' && !rows->bad_quote};
    for (int64_t i = 0; i < rows->count; i++) {
        rv_cell_kind kind = rv_kind_of_cell(rows->cells[i]);
        counts.numbers += kind == RV_CELL_NUMBER;
        counts.texts += kind == RV_CELL_TEXT;
    }
    return counts;
}

/* How well a separator suits the sample. */
typedef struct trial {
    char separator;
    int64_t rows, split; /* all, and those that it cuts at all */
    int64_t width;
    const char *model;
    int64_t agreeing, texts; /* the rows of that width, and the text cells in them */
    int64_t filled;          /* the most cells that one of them uses */
    census last;
    bool ends_agreeing, has_numbers;
} trial;

/* The commonest width above 1, the later one in a tie, since titles come first. */
static int64_t usual_width(const int64_t *widths, int64_t count) {
    int64_t best = 1, best_votes = 0;
    for (int64_t i = count; i-- > 0 && best_votes <= i;) {
        int64_t votes = 0;
        for (int64_t j = 0; j <= i && widths[i] > 1 && widths[i] != best; j++) votes += widths[j] == widths[i];
        if (votes > best_votes) best = widths[i], best_votes = votes;
    }
    return best;
}

static trial try_separator(rv_rows *rows, const char *start, char separator) {
    trial result = {.separator = rows->separator = separator};
    int64_t widths[RV_SAMPLE_ROWS];
    for (rows->at = start; rv_next_sampled(rows, start, result.rows);) widths[result.rows++] = rows->count;
    result.width = usual_width(widths, result.rows);
    rows->at = start;
    for (int64_t i = 0; rv_next_sampled(rows, start, i); i++) {
        result.split += rows->count > 1;
        result.ends_agreeing = rows->count == result.width;
        if (result.ends_agreeing && !result.model) result.model = rows->start;
        int64_t filled = rv_filled_cells(rows);
        if (filled <= result.width && filled > result.filled) result.filled = filled;
        if (!result.ends_agreeing || result.width == 1) continue;
        result.last = take_census(rows);
        result.agreeing++;
        result.has_numbers |= result.last.numbers > 0;
        result.texts += result.last.texts;
    }
    return result;
}

static bool is_plausible(const trial *tried) {
    if (tried->width == 1) return false;
    /* Spaces also occur inside a single column of text. */
    if (tried->separator == ' ')
        return (tried->last.quoted && tried->agreeing + 1 >= tried->rows) ||
               (tried->last.numbers > 0 && (tried->last.texts == 0 || tried->agreeing == tried->rows)) ||
               (tried->last.numbers > 1 && tried->agreeing > 1 && tried->agreeing + 1 == tried->rows);
    return 2 * tried->split > tried->rows || (tried->ends_agreeing && tried->agreeing > 1) ||
           (tried->last.texts == 0 && tried->separator != ',');
}

/* For a separator that the extension speaks against. Two numbers with a comma between them may be one. */
static bool is_evident(const trial *tried) {
    return tried->width > 1 && tried->agreeing == tried->rows && tried->last.numbers > 0 &&
           (tried->separator != ',' || tried->texts > 0 || tried->width > 2);
}

static bool ends_in_numbers(const trial *tried) { return tried->ends_agreeing && tried->last.texts == 0; }

static bool is_better(const trial *tried, const trial *best) {
    if (ends_in_numbers(tried) != ends_in_numbers(best)) return ends_in_numbers(tried);
    if (tried->separator == ' ' && best->width > 1) return false;
    return tried->agreeing != best->agreeing ? tried->agreeing > best->agreeing : tried->texts < best->texts;
}

static trial choose_separator(rv_rows *rows, const char *start) {
    rv_format format = rows->input->options.format;
    bool tabs = format == RV_FORMAT_TSV;
    trial best = {.separator = tabs ? '\t' : ',', .width = 1, .filled = 1};
    for (const char *separator = "\t;,| "; *separator; separator++) {
        bool unusual = strchr(tabs ? ";,|" : "|", *separator);
        if (unusual && best.width > 1) continue;
        trial tried = try_separator(rows, start, *separator);
        /* Labels and prose have commas here and there. */
        if (format == RV_FORMAT_TXT && *separator != '\t' && tried.agreeing < tried.rows &&
            (!tried.has_numbers || (tried.texts > 0 && 2 * tried.split <= tried.rows)) && !tried.last.quoted)
            continue;
        if ((unusual ? is_evident(&tried) : is_plausible(&tried)) && is_better(&tried, &best)) best = tried;
    }
    return best;
}

/* Excel's first line, as in sep=; */
static char declared_separator(rv_rows *rows) {
    const char *at = rows->at;
    if (rows->end - at < 6 || memcmp(at, "sep=", 4) != 0 || (at[5] != '\r' && at[5] != '\n')) return '\0';
    if (at[4] == '\r' || at[4] == '\n') return '\0';
    rows->at += 5;
    return at[4];
}

bool rv_find_separator(rv_rows *rows, rv_layout *layout) {
    const rv_io_options *options = &rows->input->options;
    char declared = declared_separator(rows);
    if (options->separator) declared = options->separator;
    const char *start = rows->at;
    trial chosen = declared ? try_separator(rows, start, declared) : choose_separator(rows, start);
    /* Commas that are decimal marks leave one column. */
    if (!declared && chosen.separator == ',' && options->decimal_comma == RV_YES && chosen.width <= 2 &&
        !memchr(start, '"', (size_t)(rows->at - start)))
        chosen = (trial){.separator = ';', .filled = 1};
    rows->separator = chosen.separator;
    rows->at = start;
    *layout = (rv_layout){.width = chosen.filled, .model = chosen.model};
    bool expects_others = options->format == RV_FORMAT_CSV || options->format == RV_FORMAT_TSV;
    if (declared || chosen.separator != ' ' || !expects_others || !chosen.last.texts || chosen.last.quoted) return true;
    return RV_REFUSE_LINE(
        rows, chosen.model, " is ambiguous: %s",
        "its spaces may be between cells or inside them; give --separator space, or --separator tab for "
        "one column");
}
