#include "fringe/solve_times.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "recon/compute.h"

static int add_streak(solve_times *self, const aom_compute *compute, double time, size_t row,
                      aom_error *error)
{
    if (self->streak_count == self->room) {
        size_t room = 2 * self->room + 64;
        int code = aom_compute_require(compute, (double)room * sizeof *self->streaks, 0, error);
        if (code != 0)
            return aom_fail_within(error, code, "listing the data's times");
        solve_streak *grown = realloc(self->streaks, room * sizeof *grown);
        if (!grown)
            return aom_fail_memory(error);
        self->streaks = grown;
        self->room = room;
    }
    self->streaks[self->streak_count++] = (solve_streak){.time = time, .first = (uint32_t)row};
    return 0;
}

static int take_row(solve_times *self, const aom_compute *compute, const aom_baseline *row,
                    size_t index, aom_error *error)
{
    bool same = self->streak_count > 0 && self->streaks[self->streak_count - 1].time == row->time;
    int code = same ? 0 : add_streak(self, compute, row->time, index, error);
    if (code == 0)
        self->streaks[self->streak_count - 1].count++;
    self->longest = fmax(self->longest, hypot(hypot(row->uvw[0], row->uvw[1]), row->uvw[2]));
    return code;
}

static int compare_streaks(const void *one, const void *other)
{
    const solve_streak *a = one, *b = other;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static int sort_streaks(solve_times *self, aom_error *error)
{
    solve_streak *at = self->streaks;
    qsort(at, self->streak_count, sizeof *at, compare_streaks);
    for (size_t i = 1; i < self->streak_count; i++) {
        at[i].before = at[i - 1].before + at[i - 1].count;
        self->count += at[i].time != at[i - 1].time;
    }
    if (!(self->first_streak = calloc(self->count + 1, sizeof *self->first_streak)))
        return aom_fail_memory(error);
    for (size_t i = 1, time = 1; i < self->streak_count; i++)
        if (at[i].time != at[i - 1].time)
            self->first_streak[time++] = i;
    return 0;
}

int solve_times_survey(solve_times *times, aom_compute *compute, aom_uvfits *file, aom_error *error)
{
    *times = (solve_times){0};
    aom_baseline piece[SOLVE_SURVEY_ROWS];
    size_t rows = aom_uvfits_rows(file);
    int code = 0;
    for (size_t first = 0; code == 0 && first < rows; first += SOLVE_SURVEY_ROWS) {
        size_t count = aom_min_size(SOLVE_SURVEY_ROWS, rows - first);
        code = aom_compute_report(compute, "listing times", first, rows, error);
        if (code == 0)
            code = aom_uvfits_read_baselines(file, first, count, piece, error);
        for (size_t i = 0; code == 0 && i < count; i++)
            code = take_row(times, compute, &piece[i], first + i, error);
    }
    if (code == 0)
        code = add_streak(times, compute, INFINITY, rows, error);
    return code != 0 ? code : sort_streaks(times, error);
}

void solve_times_free(solve_times *times)
{
    free(times->streaks);
    free(times->first_streak);
}

size_t solve_times_rows(const solve_times *times, size_t begin, size_t end)
{
    return times->streaks[times->first_streak[end]].before -
           times->streaks[times->first_streak[begin]].before;
}

aom_visibilities solve_rows_of(const aom_visibilities *block, size_t first, size_t count)
{
    size_t sample = first * block->channels * AOM_PRODUCTS;
    return (aom_visibilities){count, block->channels, block->baselines + first,
                              block->values + sample,
                              block->weights ? block->weights + sample : NULL};
}

int solve_times_read(const solve_times *times, size_t begin, size_t end, aom_uvfits *file,
                     const aom_visibilities *block, aom_error *error)
{
    const solve_streak *first = times->streaks + times->first_streak[begin];
    int code = 0;
    for (const solve_streak *at = first;
         code == 0 && at < times->streaks + times->first_streak[end]; at++) {
        aom_visibilities part = solve_rows_of(block, at->before - first->before, at->count);
        code = aom_uvfits_read(file, at->first, &part, error);
    }
    return code;
}

int solve_times_write(const solve_times *times, size_t begin, size_t end, aom_uvfits_writer *writer,
                      const aom_visibilities *block, aom_error *error)
{
    const solve_streak *first = times->streaks + times->first_streak[begin];
    int code = 0;
    for (const solve_streak *at = first;
         code == 0 && at < times->streaks + times->first_streak[end]; at++) {
        aom_visibilities part = solve_rows_of(block, at->before - first->before, at->count);
        code = aom_uvfits_write(writer, at->first, &part, error);
    }
    return code;
}
