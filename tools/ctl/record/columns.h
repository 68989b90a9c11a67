/* The columns of a recording, and a frame as one row of them. docs/telemetry.md lists them. */
#ifndef CTL_RECORD_COLUMNS_H
#define CTL_RECORD_COLUMNS_H

#include "array/draft.h"
#include "ctl/record/gaps.h"

/* Adds the empty table, and returns the bytes in one row. Its header gets room for `more_cards`,
 * since one that outgrew its blocks would have every row moved. */
size_t ctl_columns_create(aom_draft *draft, const ctl_layout *layout, int more_cards);
/* Fills `row` as FITS stores it. `scratch` is as large, and aligned for any type. */
void ctl_columns_encode(const ctl_layout *layout, const ctl_frame *frame, const ctl_gap *gap,
                        unsigned char *row, void *scratch);

#endif
