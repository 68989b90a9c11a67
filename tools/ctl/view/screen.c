#include "ctl/view/screen.h"

#include <stdlib.h>
#include <string.h>

#include "ctl/fields.h"
#include "ctl/view/figures.h"
#include "ctl/view/panels.h"
#include "kit/print.h"

enum {
    TALL = 36,  /* from so many rows, there is room for every figure */
    WIDE = 120, /* from so many columns, the mirror goes beside the figures */
    FIGURES_COLUMNS = 80,
    LEAST_ROWS = 3,
    PLAIN_ROWS = 34,
};

/* Text that is gathered so as to be placed. */
typedef struct sheet {
    ctl_panel panel;
    char *text;
    size_t size;
} sheet;

static bool open_sheet(sheet *it, const ctl_terminal *terminal, int columns, int rows)
{
    *it = (sheet){.panel = {.columns = columns, .rows = rows, .graphic = terminal->graphic}};
    it->panel.out = rows > 0 ? open_memstream(&it->text, &it->size) : NULL;
    return it->panel.out != NULL;
}

static int place_sheet(sheet *it, int row, int column)
{
    if (fclose(it->panel.out) == 0)
        row = ctl_terminal_put(it->text, row, column, row + it->panel.rows);
    free(it->text);
    return row;
}

static void print_title(FILE *out, const json_t *status, size_t index)
{
    fputs("\033[7m aomatmul \033[0m q quits", out);
    if (ctl_loop_at(status, 1)) {
        fputs(", Tab turns:", out);
        for (size_t i = 0; ctl_loop_at(status, i); i++) {
            const json_t *loop = ctl_loop_at(status, i);
            kit_print(out, i == index ? " [%s %s]" : "  %s %s ", ctl_text_at(loop, "name"),
                      ctl_text_at(loop, "state"));
        }
    }
    fputc('\n', out);
}

/* A reason is worth reading to its end, which the terminal would cut off. */
static void print_wrapped(FILE *out, const char *text, int columns)
{
    for (size_t done = 0, length = strlen(text); done < length; done += (size_t)columns) {
        kit_print(out, "%.*s", columns, text + done);
        fputc('\n', out);
    }
}

/* The first row from which a picture beside the lines would cover none of them. */
static int first_free_row(const char *lines)
{
    int free_row = 1;
    for (int row = 0; *lines; row++) {
        size_t length = strcspn(lines, "\n");
        free_row = length >= FIGURES_COLUMNS ? row + 1 : free_row;
        lines += length + (lines[length] == '\n');
    }
    return free_row;
}

static void draw_pictures(const ctl_terminal *terminal, const json_t *status, const json_t *loop,
                          int row, int free_row)
{
    bool wide = terminal->columns >= WIDE;
    int left = wide ? FIGURES_COLUMNS : terminal->columns / 2, top = wide ? free_row : row;
    sheet it;
    if (terminal->rows - row >= LEAST_ROWS &&
        open_sheet(&it, terminal, left - 1, terminal->rows - row)) {
        ctl_draw_histogram(&it.panel, loop);
        place_sheet(&it, row, 0);
    }
    if (terminal->rows - top >= LEAST_ROWS &&
        open_sheet(&it, terminal, terminal->columns - left, terminal->rows - top)) {
        ctl_draw_mirror(&it.panel, ctl_text_at(status, "shm_dir"), loop);
        place_sheet(&it, top, left);
    }
}

void ctl_screen_draw(ctl_terminal *terminal, const json_t *status, size_t index,
                     const char *trouble)
{
    const json_t *loop = trouble ? NULL : ctl_loop_at(status, index);
    sheet it;
    ctl_terminal_measure(terminal);
    if (!open_sheet(&it, terminal, terminal->columns, terminal->rows))
        return;
    print_title(it.panel.out, loop ? status : NULL, index);
    if (loop) {
        ctl_print_loop(it.panel.out, loop, terminal->rows < TALL);
        ctl_print_daemon(it.panel.out, status);
    } else if (trouble) {
        print_wrapped(it.panel.out, trouble, terminal->columns);
        fputs("Trying again.\n", it.panel.out);
    }
    int free_row = fflush(it.panel.out) == 0 ? first_free_row(it.text) : 0;
    int row = place_sheet(&it, 0, 0);
    ctl_terminal_clear(row, terminal->rows);
    if (loop)
        draw_pictures(terminal, status, loop, row + 1, free_row);
    fflush(stdout);
}

void ctl_screen_print(const json_t *status)
{
    ctl_panel panel = {stdout, FIGURES_COLUMNS, PLAIN_ROWS, false};
    ctl_print_daemon(stdout, status);
    for (size_t i = 0; ctl_loop_at(status, i); i++) {
        const json_t *loop = ctl_loop_at(status, i);
        fputs(i > 0 ? "\n" : "", stdout);
        ctl_print_loop(stdout, loop, false);
        putchar('\n');
        ctl_draw_histogram(&panel, loop);
        putchar('\n');
        ctl_draw_mirror(&panel, ctl_text_at(status, "shm_dir"), loop);
    }
}
