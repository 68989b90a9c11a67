#include "ctl/record/gaps.h"

#include <stdlib.h>

ctl_gap ctl_gap_before(const ctl_gaps *gaps, const ctl_frame *frame)
{
    ctl_gap gap = {.row = gaps->rows, .frame = frame->row.input_count, .lost = frame->lost};
    if (gaps->rows == 0)
        return gap;
    /* cnt0 wraps, and stands still if a client starts a frame twice on the same pixels. */
    int64_t step = (int64_t)((uint64_t)gap.frame - (uint64_t)gaps->last);
    gap.restart = step < 0;
    gap.missed = step > gap.lost + 1 ? step - 1 - gap.lost : 0;
    return gap;
}

int ctl_gaps_prepare(ctl_gaps *gaps, aom_error *error)
{
    if (gaps->count < gaps->room)
        return 0;
    size_t room = 2 * gaps->room + 64;
    ctl_gap *larger = reallocarray(gaps->each, room, sizeof *larger);
    if (!larger)
        return aom_fail_memory(error);
    gaps->each = larger;
    gaps->room = room;
    return 0;
}

void ctl_gaps_add(ctl_gaps *gaps, ctl_gap gap)
{
    if (gaps->rows++ == 0)
        gaps->first = gap.frame;
    gaps->last = gap.frame;
    gaps->lost += gap.lost;
    gaps->missed = (int64_t)((uint64_t)gaps->missed + (uint64_t)gap.missed);
    if (gap.lost > 0 || gap.missed > 0 || gap.restart)
        gaps->each[gaps->count++] = gap;
}

void ctl_gaps_free(ctl_gaps *gaps)
{
    free(gaps->each);
    *gaps = (ctl_gaps){0};
}
