/* Values for a person to read: aligned grids under their dtype and shape. The middle of a long axis is left out, and
 * only the elements that are shown are read. */
#include "report.h"

#include <stdio.h>

enum {
    MOST_ROWS = 20,
    MOST_COLUMNS = 40,
    MOST_ELEMENTS = 200, /* of a vector */
    MOST_MEMBERS = 40,
    MOST_SLICES = 6, /* matrices shown of an array of rank 3 or more */
    TITLE_ROWS = 2,  /* a table's names and dtypes */
    GAP = -1
};

/* The positions shown along one axis: all of them, or both ends with a GAP between. */
typedef struct window {
    int64_t length;
    int count;
} window;

static window window_of(int64_t length, int most) { return (window){length, length <= most ? (int)length : most | 1}; }

static int64_t position_in(window shown, int index) {
    if (shown.count == shown.length || index < shown.count / 2) return index;
    return index == shown.count / 2 ? GAP : shown.length - (shown.count - index);
}

static const char *name_text(rv_ctx *cx, rv_array *record, int64_t index) {
    return printable(cx, rv_to_string(cx, rv_item(cx, rv_keys(cx, record), index)));
}

typedef struct grid {
    rv_array *value; /* a matrix, or a record of columns */
    window rows, columns;
    int titles;
    const char *cells[MOST_COLUMNS + 1][TITLE_ROWS + MOST_ROWS + 1];
    int widths[MOST_COLUMNS + 1];
} grid;

static const char *cell_text(rv_ctx *cx, const grid *shown, int row, int64_t column) {
    int64_t position = row < shown->titles ? 0 : position_in(shown->rows, row - shown->titles);
    if (position == GAP || column == GAP) return "...";
    if (!shown->titles) return brief_text(cx, rv_item(cx, rv_item(cx, shown->value, position), column));
    if (row == 0) return name_text(cx, shown->value, column);
    rv_array *cells = rv_field_at(cx, shown->value, column);
    return row == 1 ? rv_dtype_name(rv_dtype_of(cells)) : brief_text(cx, rv_item(cx, cells, position));
}

/* Returns the width of a whole line. */
static int fill_grid(rv_ctx *cx, grid *shown) {
    int total = -2;
    for (int column = 0; column < shown->columns.count; column++) {
        shown->widths[column] = 0;
        for (int row = 0; row < shown->titles + shown->rows.count; row++) {
            const char *text = shown->cells[column][row] =
                cell_text(cx, shown, row, position_in(shown->columns, column));
            if (text_width(text) > shown->widths[column]) shown->widths[column] = text_width(text);
        }
        total += shown->widths[column] + 2;
    }
    return total;
}

static void print_cells(rv_ctx *cx, rv_array *value, int64_t height, int64_t width) {
    grid shown = {.value = value,
                  .rows = window_of(height, MOST_ROWS),
                  .columns = window_of(width, MOST_COLUMNS),
                  .titles = rv_kind_of(value) == RV_RECORD ? TITLE_ROWS : 0};
    while (fill_grid(cx, &shown) > terminal_width() && shown.columns.count > 3)
        shown.columns.count = (shown.columns.count - 2) | 1;
    for (int row = 0; row < shown.titles + shown.rows.count && rv_error(cx) == RV_OK; row++) {
        if (row < shown.titles) fputs(styled(row ? DIM : BOLD), stdout);
        for (int column = 0; column < shown.columns.count; column++) {
            const char *text = shown.cells[column][row];
            printf("%*s%s", shown.widths[column] - text_width(text) + (column ? 2 : 0), "", text);
        }
        puts(row < shown.titles ? styled(PLAIN) : "");
    }
}

static void print_matrices(rv_ctx *cx, rv_array *array, const rv_dims *shape) {
    int leading = shape->rank - 2;
    int64_t count = 1;
    for (int axis = 0; axis < leading; axis++) count *= shape->sizes[axis];
    window shown = window_of(count, MOST_SLICES);
    for (int i = 0; i < shown.count && rv_error(cx) == RV_OK; i++) {
        int64_t position = position_in(shown, i), stride = count;
        if (position == GAP) {
            puts("...");
            continue;
        }
        rv_array *matrix = array;
        for (int axis = 0; axis < leading; axis++) {
            stride /= shape->sizes[axis];
            int64_t index = position / stride % shape->sizes[axis];
            matrix = rv_item(cx, matrix, index);
            printf("%s%lld, ", axis ? "" : formatted(cx, "%s[", styled(DIM)), (long long)index);
        }
        if (leading) printf(":, :]%s\n", styled(PLAIN));
        print_cells(cx, matrix, shape->sizes[leading], shape->sizes[leading + 1]);
    }
}

/* One item to a line, for text and ragged data. */
static void print_items(rv_ctx *cx, rv_array *list) {
    window shown = window_of(rv_length(list), MOST_ROWS);
    for (int i = 0; i < shown.count; i++) {
        int64_t position = position_in(shown, i);
        puts(position == GAP ? "..." : brief_text(cx, rv_item(cx, list, position)));
    }
}

/* Wrapped over as many lines as it takes. */
static void print_vector(rv_ctx *cx, rv_array *vector) {
    window shown = window_of(rv_length(vector), MOST_ELEMENTS);
    if (shown.count < shown.length) shown = window_of(shown.length, MOST_COLUMNS);
    const char *cells[MOST_ELEMENTS];
    int widest = 0, total = 0;
    for (int i = 0; i < shown.count; i++) {
        int64_t position = position_in(shown, i);
        cells[i] = position == GAP ? "..." : brief_text(cx, rv_item(cx, vector, position));
        total += text_width(cells[i]) + 2;
        if (text_width(cells[i]) > widest) widest = text_width(cells[i]);
    }
    int room = terminal_width() + 2, width = total <= room ? 0 : widest;
    int per_line = total <= room ? shown.count : (room < widest + 2 ? 1 : room / (widest + 2));
    for (int i = 0; i < shown.count; i++)
        printf("%*s%s", width, cells[i], i + 1 == shown.count || (i + 1) % per_line == 0 ? "\n" : "  ");
}

static void print_array(rv_ctx *cx, rv_array *array) {
    rv_dims shape = rv_dims_of(array);
    printf("%s%s%s\n", styled(DIM), type_text(cx, array), styled(PLAIN));
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] == 0) return;
    if (shape.rank == 0) {
        puts(rv_dtype_of(array) == RV_BOOL || is_complex(array) ? brief_text(cx, array) : json_text(cx, array));
    } else if (shape.rank > 1) {
        print_matrices(cx, array, &shape);
    } else if (rv_kind_of(array) == RV_LIST) {
        print_items(cx, array);
    } else {
        print_vector(cx, array);
    }
}

/* The length of a record's columns, or -1 if it is not a table. */
static int64_t table_height(rv_ctx *cx, rv_array *record) {
    int64_t height = -1;
    for (int64_t i = 0; i < rv_length(record); i++) {
        rv_array *column = rv_field_at(cx, record, i);
        if (rv_dims_of(column).rank != 1 || (i > 0 && rv_length(column) != height)) return -1;
        height = rv_length(column);
    }
    return height;
}

static void print_record(rv_ctx *cx, rv_array *record) {
    int64_t height = table_height(cx, record), count = rv_length(record);
    if (height >= 0) {
        printf("%stable [%lld, %lld]%s\n", styled(DIM), (long long)height, (long long)count, styled(PLAIN));
        print_cells(cx, record, height, count);
        return;
    }
    if (count == 0) puts("{}");
    window shown = window_of(count, MOST_MEMBERS);
    for (int i = 0; i < shown.count && rv_error(cx) == RV_OK; i++) {
        int64_t position = position_in(shown, i);
        if (position == GAP) {
            puts("...");
            continue;
        }
        rv_array *member = rv_field_at(cx, record, position);
        printf("%s%s%s: ", styled(BOLD), name_text(cx, record, position), styled(PLAIN));
        if (rv_dims_of(member).rank > 0)
            print_array(cx, member);
        else
            puts(brief_text(cx, member));
    }
}

void print_grid(rv_ctx *cx, rv_array *value) {
    switch (rv_kind_of(value)) {
    case RV_RECORD: print_record(cx, value); break;
    case RV_NUMERIC:
    case RV_LIST: print_array(cx, value); break;
    case RV_STRING: puts(json_text(cx, value)); break;
    default: puts(brief_text(cx, value));
    }
}
