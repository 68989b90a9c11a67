#include "fringe/predict/plan.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/error.h"

/* Rows are taken in patches of first by second antennas, so that a part has few stations, and the
 * phasors of a patch's second antennas stay in the first cache. */
#define FIRSTS 64
#define SECONDS 4
/* How well rows must close, as a share of the longest: to rounding. */
#define CLOSURE (16 * DBL_EPSILON)

typedef struct entry {
    double time;
    uint64_t rank;
    size_t row;
} entry;

typedef struct place {
    double uvw[3];
    size_t group;     /* for which the uvw holds, from 1 */
    size_t part;      /* in which it is a station, from 1 */
    uint32_t station; /* and which */
} place;

typedef struct planner {
    const aom_baseline *baselines;
    aom_part_size most;
    size_t group, station_count, link_count;
    place *places;
    aom_plan *plan;
} planner;

static int compare(const void *one, const void *other)
{
    const entry *a = one, *b = other;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void sort_rows(const aom_visibilities *visibilities, entry *entries)
{
    for (size_t i = 0; i < visibilities->rows; i++) {
        uint64_t a = visibilities->baselines[i].first, b = visibilities->baselines[i].second;
        entries[i] = (entry){visibilities->baselines[i].time,
                             a / FIRSTS << 48 | b / SECONDS << 32 | a << 16 | b, i};
    }
    qsort(entries, visibilities->rows, sizeof *entries, compare);
}

/* Places the end of the row that has no place yet, if the other has one. */
static bool extend(planner *self, const aom_baseline *row)
{
    place *a = &self->places[row->first], *b = &self->places[row->second];
    bool has_a = a->group == self->group, has_b = b->group == self->group;
    if (has_a == has_b)
        return false;
    for (int k = 0; k < 3; k++) {
        if (has_a)
            b->uvw[k] = a->uvw[k] - row->uvw[k];
        else
            a->uvw[k] = b->uvw[k] + row->uvw[k];
    }
    a->group = b->group = self->group;
    return true;
}

/* Each set of connected antennas grows from one that is put at the origin. */
static void place_antennas(planner *self, const entry *entries, size_t count)
{
    self->group++;
    for (size_t seed = 0; seed < count; seed++) {
        const aom_baseline *row = &self->baselines[entries[seed].row];
        place *origin = &self->places[row->first];
        if (origin->group == self->group)
            continue;
        *origin = (place){.group = self->group};
        for (bool grew = true; grew;) {
            grew = false;
            for (size_t i = seed; i < count; i++)
                grew |= extend(self, &self->baselines[entries[i].row]);
        }
    }
}

static aom_part *part_with_room(planner *self, double time)
{
    aom_plan *plan = self->plan;
    aom_part *last = &plan->parts[plan->part_count > 0 ? plan->part_count - 1 : 0];
    if (plan->part_count > 0 && last->time == time && last->link_count < self->most.links &&
        last->station_count + 2 <= self->most.stations)
        return last;
    plan->parts[plan->part_count] = (aom_part){.time = time,
                                               .stations = plan->stations + self->station_count,
                                               .links = plan->links + self->link_count};
    return &plan->parts[plan->part_count++];
}

static uint32_t add_station(planner *self, aom_part *part, uint32_t antenna, const double uvw[3])
{
    self->plan->stations[self->station_count++] = (aom_station){{uvw[0], uvw[1], uvw[2]}, antenna};
    return (uint32_t)part->station_count++;
}

static uint32_t station_of(planner *self, aom_part *part, uint32_t antenna)
{
    place *known = &self->places[antenna];
    if (known->part != self->plan->part_count) {
        known->part = self->plan->part_count;
        known->station = add_station(self, part, antenna, known->uvw);
    }
    return known->station;
}

static void link_row(planner *self, size_t index, double tolerance)
{
    const aom_baseline *row = &self->baselines[index];
    aom_part *part = part_with_room(self, row->time);
    double wanted[3];
    bool closes = true;
    for (int k = 0; k < 3; k++) {
        wanted[k] = self->places[row->second].uvw[k] + row->uvw[k];
        closes &= fabs(wanted[k] - self->places[row->first].uvw[k]) <= tolerance;
    }
    aom_link *link = &self->plan->links[self->link_count++];
    link->row = index;
    link->first =
        closes ? station_of(self, part, row->first) : add_station(self, part, row->first, wanted);
    link->second = station_of(self, part, row->second);
    part->link_count++;
}

static void plan_time(planner *self, const entry *entries, size_t count)
{
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        const double *uvw = self->baselines[entries[i].row].uvw;
        longest = fmax(longest, fabs(uvw[0]) + fabs(uvw[1]) + fabs(uvw[2]));
    }
    place_antennas(self, entries, count);
    for (size_t i = 0; i < count; i++)
        link_row(self, entries[i].row, CLOSURE * longest);
}

int aom_plan_make(const aom_visibilities *visibilities, size_t antennas, aom_part_size most,
                  aom_plan *plan, aom_error *error)
{
    size_t rows = visibilities->rows;
    /* Room for the worst. What is not used is never touched. */
    *plan = (aom_plan){.parts = calloc(rows, sizeof(aom_part)),
                       .stations = calloc(rows, 2 * sizeof(aom_station)),
                       .links = calloc(rows, sizeof(aom_link))};
    planner self = {.baselines = visibilities->baselines,
                    .most = most,
                    .places = calloc(antennas, sizeof(place)),
                    .plan = plan};
    entry *entries = calloc(rows, sizeof *entries);
    bool ready = plan->parts && plan->stations && plan->links && self.places && entries;
    if (ready)
        sort_rows(visibilities, entries);
    for (size_t first = 0, end = 0; ready && first < rows; first = end) {
        while (end < rows && entries[end].time == entries[first].time)
            end++;
        plan_time(&self, entries + first, end - first);
    }
    free(entries);
    free(self.places);
    return ready ? 0 : aom_fail_memory(error);
}

void aom_plan_free(aom_plan *plan)
{
    free(plan->parts);
    free(plan->stations);
    free(plan->links);
    *plan = (aom_plan){0};
}
