/* The two pictures of `top`, as lines of text. */
#ifndef CTL_VIEW_PANELS_H
#define CTL_VIEW_PANELS_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

typedef struct ctl_panel {
    FILE *out;
    int columns, rows; /* the most that it may take */
    bool graphic;      /* block characters and colour; otherwise ASCII */
} ctl_panel;

void ctl_draw_histogram(const ctl_panel *panel, const json_t *loop);
/* Reads the loop's output stream, without taking part in it. */
void ctl_draw_mirror(const ctl_panel *panel, const char *shm_dir, const json_t *loop);

#endif
