/* A recording's file: one binary table, which grows by a row a frame. */
#ifndef CTL_RECORD_TABLE_H
#define CTL_RECORD_TABLE_H

#include "ctl/record/columns.h"

typedef struct ctl_table {
    aom_draft draft;
    const json_t *loop; /* its status at the start */
    int64_t asked;
    ctl_gaps gaps; /* which also counts the rows */
    size_t row_bytes;
    unsigned char *row;
    void *scratch;
    size_t gaps_listed;
    int64_t flushed; /* when */
} ctl_table;

/* Finds out whether `path` can be written. Whatever the result, close the table. */
int ctl_table_open(ctl_table *table, const char *path, const json_t *loop, int64_t asked,
                   aom_error *error);
/* After a failure, the rows before can still be kept. */
int ctl_table_add(ctl_table *table, const ctl_layout *layout, const ctl_frame *frame,
                  aom_error *error);
/* Gives the file its name. It must have a row. `ended` says why it has no more. */
int ctl_table_keep(ctl_table *table, const char *ended, aom_error *error);
void ctl_table_close(ctl_table *table);

#endif
