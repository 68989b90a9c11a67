/* Where the numbers of a text file start, and what stands between them. */
#ifndef AOM_ARRAY_TEXT_LAYOUT_H
#define AOM_ARRAY_TEXT_LAYOUT_H

#include "array/text_lines.h"

typedef struct aom_text_layout {
    size_t first_line; /* of numbers */
    char separator;    /* as for aom_span_next_field */
    bool stated;       /* by a line "sep=;", as spreadsheets have it */
} aom_text_layout;

/* Refuses a file that could be laid out in two ways. Leaves `lines` anywhere. */
int aom_text_find_layout(aom_lines *lines, aom_text_layout *layout, aom_error *error);

#endif
