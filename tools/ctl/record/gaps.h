/* The frames that a recording does not hold. */
#ifndef CTL_RECORD_GAPS_H
#define CTL_RECORD_GAPS_H

#include "ctl/record/feed.h"

typedef struct ctl_gap {
    int64_t row, frame; /* of the frame after it: its row, from 0, and its cnt0 */
    int64_t lost;       /* by the recording */
    int64_t missed;     /* by the loop, which passed them over or found them torn */
    bool restart;       /* cnt0 went back, so how many are missing is not known */
} ctl_gap;

/* All zeros is a recording with no rows. */
typedef struct ctl_gaps {
    int64_t rows, first, last; /* the last two are values of cnt0 */
    int64_t lost, missed;
    ctl_gap *each;
    size_t count, room;
} ctl_gaps;

/* What lies between the last row and this frame; perhaps nothing. */
ctl_gap ctl_gap_before(const ctl_gaps *gaps, const ctl_frame *frame);
/* Makes sure that the next ctl_gaps_add has room. */
int ctl_gaps_prepare(ctl_gaps *gaps, aom_error *error);
/* Counts the row, and keeps its gap unless that is nothing. */
void ctl_gaps_add(ctl_gaps *gaps, ctl_gap gap);
void ctl_gaps_free(ctl_gaps *gaps);

#endif
