/* A status as lines of text. */
#ifndef CTL_VIEW_FIGURES_H
#define CTL_VIEW_FIGURES_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

/* What concerns the whole daemon; usually nothing. */
void ctl_print_daemon(FILE *out, const json_t *status);
/* `brief` leaves out the streams, the matrix and the partitions. */
void ctl_print_loop(FILE *out, const json_t *loop, bool brief);
/* The whole status, in Prometheus's text format. */
void ctl_print_prometheus(const json_t *status);
/* Ends a line about the matrix with what its storage costs, if it is not float32. */
void ctl_print_storage(FILE *out, const json_t *loop);

#endif
