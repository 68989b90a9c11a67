/* The terminal, while `top` has it. Only sequences that every ANSI terminal knows are used. */
#ifndef CTL_VIEW_TERMINAL_H
#define CTL_VIEW_TERMINAL_H

#include <stdbool.h>
#include <termios.h>

typedef struct ctl_terminal {
    struct termios before;
    bool keys;    /* standard input is a terminal too */
    bool graphic; /* it shows UTF-8, and colour is wanted */
    int columns, rows;
} ctl_terminal;

/* Whether standard output is a terminal that can move its cursor. */
bool ctl_terminal_is_there(void);
void ctl_terminal_enter(ctl_terminal *terminal);
void ctl_terminal_leave(const ctl_terminal *terminal);
/* Brings `columns` and `rows` up to date. */
void ctl_terminal_measure(ctl_terminal *terminal);
/* Writes lines from (row, column), counted from 0, clearing what is to their right. Returns the
 * row after them, which is at most `end`. */
int ctl_terminal_put(const char *lines, int row, int column, int end);
/* Empties the rows from `row` to before `end`. */
void ctl_terminal_clear(int row, int end);

#endif
