/* Where each time's rows are in a UVFITS file, which may hold them in any order. */
#ifndef FRINGE_SOLVE_TIMES_H
#define FRINGE_SOLVE_TIMES_H

#include <aomatmul/compute.h>
#include <aomatmul/uvfits.h>

enum {
    SOLVE_SURVEY_ROWS = 512 /* are read at once, where only their baselines are wanted */
};

/* Consecutive rows of one time. A file in order of time has one for each. */
typedef struct solve_streak {
    double time;
    uint32_t first, count;
    uint32_t before; /* rows, in all earlier streaks */
} solve_streak;

typedef struct solve_times {
    size_t count;
    solve_streak *streaks; /* in order of time, and one beyond the last */
    size_t streak_count, room;
    size_t *first_streak; /* of each time, and beyond the last */
    double longest;       /* baseline, in metres */
} solve_times;

/* Whatever the result, end with solve_times_free. */
int solve_times_survey(solve_times *times, aom_compute *compute, aom_uvfits *file,
                       aom_error *error);
void solve_times_free(solve_times *times);
/* How many rows have the times from index `begin` up to `end`. */
size_t solve_times_rows(const solve_times *times, size_t begin, size_t end);

/* Each takes those rows, as the first of a block and in order of time. */
int solve_times_read(const solve_times *times, size_t begin, size_t end, aom_uvfits *file,
                     const aom_visibilities *block, aom_error *error);
int solve_times_write(const solve_times *times, size_t begin, size_t end, aom_uvfits_writer *writer,
                      const aom_visibilities *block, aom_error *error);

/* Some of a block's rows, in place. */
aom_visibilities solve_rows_of(const aom_visibilities *block, size_t first, size_t count);

#endif
