/* Which of a table's solutions holds at a time, at a frequency, and for an antenna. */
#include <math.h>
#include <string.h>

#include "fringe/gains/table.h"

/* Of a solution's length, for stamps that were rounded on their way through a file. */
#define SLACK 0.01
/* In days. A modified Julian date in a double has steps of 0.6 microseconds. */
#define DATE_ROUNDING 2e-11

typedef struct axis {
    const aom_gain *at;
    size_t count, stride;
    bool time;
} axis;

static double middle(const axis *self, size_t index)
{
    const aom_gain *gain = &self->at[index * self->stride];
    return self->time ? gain->time : gain->frequency;
}

static double length(const axis *self, size_t index)
{
    const aom_gain *gain = &self->at[index * self->stride];
    return self->time ? gain->interval / AOM_DAY : gain->bandwidth;
}

/* Negative within the solution. */
static double distance(const axis *self, size_t index, double place)
{
    return fabs(place - middle(self, index)) - length(self, index) / 2;
}

static bool covers(const axis *self, size_t index, double place)
{
    if (length(self, index) > 0)
        return distance(self, index, place) <=
               SLACK * length(self, index) + (self->time ? DATE_ROUNDING : 0);
    if (self->count == 1)
        return true;
    /* Not without end, or times or frequencies in another unit would pass. */
    size_t last = self->count - 1;
    return place >= middle(self, 0) - (middle(self, 1) - middle(self, 0)) &&
           place <= middle(self, last) + (middle(self, last) - middle(self, last - 1));
}

static size_t nearest(const axis *self, double place, bool *covered)
{
    size_t low = 0, high = self->count - 1;
    while (high - low > 1) {
        size_t half = (low + high) / 2;
        *(middle(self, half) <= place ? &low : &high) = half;
    }
    size_t index = distance(self, high, place) < distance(self, low, place) ? high : low;
    *covered = covers(self, index, place);
    return index;
}

size_t aom_gain_grid_time(const aom_gain_table *table, size_t direction, double time, bool *covered)
{
    const aom_gain_grid *grid = &table->grids[direction];
    return nearest(&(axis){grid->at, grid->times, grid->frequencies * table->antennas * 2, true},
                   time, covered);
}

size_t aom_gain_grid_frequency(const aom_gain_table *table, size_t direction, double frequency,
                               bool *covered)
{
    const aom_gain_grid *grid = &table->grids[direction];
    return nearest(&(axis){grid->at, grid->frequencies, table->antennas * 2, false}, frequency,
                   covered);
}

const aom_gain *aom_gain_table_find(const aom_gain_table *table, size_t direction, size_t antenna,
                                    double time, double frequency)
{
    if (direction >= table->directions || antenna >= table->antennas)
        return NULL;
    bool covered;
    const aom_gain_grid *grid = &table->grids[direction];
    size_t solution = aom_gain_grid_time(table, direction, time, &covered) * grid->frequencies +
                      aom_gain_grid_frequency(table, direction, frequency, &covered);
    return &grid->at[(solution * table->antennas + antenna) * 2];
}

/* How many antennas, from the first on, have a name of their own in the table. */
static size_t match_names(const aom_gain_table *self, const aom_observation *observation,
                          uint32_t *indices)
{
    bool taken[AOM_MAX_ANTENNAS] = {0};
    for (size_t i = 0; i < observation->antenna_count; i++) {
        /* The search starts where a table in the same order has it. */
        size_t tried = 0, at = i % self->antennas;
        for (; tried < self->antennas; tried++, at = (at + 1) % self->antennas)
            if (!taken[at] && *self->names[at] &&
                strncmp(self->names[at], observation->antennas[i].name, sizeof *self->names) == 0)
                break;
        if (tried == self->antennas)
            return i;
        taken[at] = true;
        indices[i] = (uint32_t)at;
    }
    return observation->antenna_count;
}

int aom_gain_table_match(const aom_gain_table *table, const aom_observation *observation,
                         uint32_t *indices, aom_error *error)
{
    size_t count = observation->antenna_count;
    size_t named = table->names ? match_names(table, observation, indices) : 0;
    if (named == count)
        return 0;
    if (table->only_named)
        return aom_fail(error, EINVAL,
                        "the gains have none for antenna %zu, \"%.31s\"; give the array's names, "
                        "or numbers from 1",
                        named + 1, observation->antennas[named].name);
    if (table->antennas != count)
        return aom_fail(error, EINVAL, "the gains are for %zu antennas, and the array has %zu",
                        table->antennas, count);
    for (uint32_t i = 0; i < count; i++)
        indices[i] = i;
    return 0;
}
