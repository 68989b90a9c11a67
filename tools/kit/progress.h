/* Progress on standard error: a bar on a terminal, and otherwise a line for each tenth. */
#ifndef KIT_PROGRESS_H
#define KIT_PROGRESS_H

#include <aomatmul/control.h>

/* Set `label`; the rest starts as zeros. */
typedef struct kit_progress {
    const char *label;
    int64_t began, shown; /* when the first came, and when the last was printed */
    int64_t first;        /* how much was done by the first */
    int tenths;
    bool bar;
} kit_progress;

void kit_progress_show(kit_progress *meter, aom_progress progress);
/* Clears the bar away. */
void kit_progress_end(kit_progress *meter);

#endif
