/* Progress on standard error: a bar on a terminal, and otherwise a line for each tenth. */
#ifndef CTL_PROGRESS_H
#define CTL_PROGRESS_H

#include <aomatmul/control.h>

/* Set `label`; the rest starts as zeros. */
typedef struct ctl_progress {
    const char *label;
    int64_t began, shown; /* when the first came, and when the last was printed */
    int64_t first;        /* how much was done by the first */
    int tenths;
    bool bar;
} ctl_progress;

void ctl_progress_show(ctl_progress *meter, aom_progress progress);
/* Clears the bar away. */
void ctl_progress_end(ctl_progress *meter);

#endif
