/* Building a table. */
#include "fringe/gains/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *aom_gain_state_name(aom_gain_state state)
{
    static const char *const names[AOM_GAIN_STATES] = {"solved", "faint", "ambiguous",
                                                       "mixed",  "dead",  "diverged"};
    return names[state];
}

int aom_gain_table_reserve(aom_gain_table *table, size_t count, aom_error *error)
{
    if (count > AOM_MAX_GAINS)
        return aom_fail(error, EFBIG, "a table may have %zu gains, not %zu", AOM_MAX_GAINS, count);
    if (count <= table->room)
        return 0;
    aom_gain *grown = realloc(table->gains, count * sizeof *grown);
    if (!grown)
        return aom_fail_memory(error);
    table->gains = grown;
    table->room = count;
    return 0;
}

static int check_gain(const aom_gain *gain, aom_error *error)
{
    const struct {
        const char *name;
        double value;
        bool signed_too;
    } numbers[] = {
        {"time", gain->time, true},
        {"interval", gain->interval, false},
        {"frequency", gain->frequency, false},
        {"bandwidth", gain->bandwidth, false},
        {"weight", gain->weight, false},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!isfinite(numbers[i].value) || (numbers[i].value < 0 && !numbers[i].signed_too))
            return aom_fail(error, EINVAL, "the %s is %g", numbers[i].name, numbers[i].value);
    if (gain->antenna >= AOM_MAX_ANTENNAS || gain->direction >= AOM_MAX_DIRECTIONS ||
        gain->polarisation > 1 || (unsigned)gain->state >= AOM_GAIN_STATES)
        return aom_fail(error, EINVAL,
                        "its antenna, direction, polarisation or state is out of range");
    if (gain->weight > 0 && !isfinite(hypot(gain->value.re, gain->value.im)))
        return aom_fail(error, EINVAL, "the gain is not finite, so its weight must be 0");
    return 0;
}

int aom_gain_table_add(aom_gain_table *table, const aom_gain *gain, aom_error *error)
{
    int code = check_gain(gain, error);
    if (code == 0 && table->count == table->room) {
        size_t room = table->room >= AOM_MAX_GAINS / 2 ? AOM_MAX_GAINS : 2 * table->room + 2;
        code = aom_gain_table_reserve(table, room + (room == table->count), error);
    }
    if (code != 0)
        return code;
    table->gains[table->count++] = *gain;
    if (gain->antenna >= table->antennas)
        table->antennas = gain->antenna + 1;
    if (gain->direction >= table->directions)
        table->directions = gain->direction + 1;
    return 0;
}

int aom_gain_table_name(aom_gain_table *table, size_t antenna, const char *name, aom_error *error)
{
    if (!table->names && !(table->names = calloc(AOM_MAX_ANTENNAS, sizeof *table->names)))
        return aom_fail_memory(error);
    if (strlen(name) >= sizeof *table->names)
        return aom_fail(error, EINVAL, "a name may have %zu characters", sizeof *table->names - 1);
    if (*table->names[antenna] && strcmp(table->names[antenna], name) != 0)
        return aom_fail(error, EINVAL, "antenna %zu is \"%s\" here, and \"%s\" above", antenna + 1,
                        name, table->names[antenna]);
    snprintf(table->names[antenna], sizeof *table->names, "%s", name);
    return 0;
}

int aom_gain_table_enrol(aom_gain_table *table, const char *name, uint32_t *antenna,
                         aom_error *error)
{
    if (!*name)
        return aom_fail(error, EINVAL, "the name is empty");
    *antenna = 0;
    while (*antenna < table->antennas && strcmp(table->names[*antenna], name) != 0)
        ++*antenna;
    if (*antenna == AOM_MAX_ANTENNAS)
        return aom_fail(error, EFBIG, "there may be only %d antennas", AOM_MAX_ANTENNAS);
    table->only_named = true;
    return aom_gain_table_name(table, *antenna, name, error);
}

/* Names that are the numbers from 1 on, in any order, are those numbers too. They stay names, for
 * an array that has them in another order. */
static void number_antennas(aom_gain_table *self)
{
    uint32_t indices[AOM_MAX_ANTENNAS] = {0};
    bool taken[AOM_MAX_ANTENNAS] = {0};
    for (size_t i = 0; i < self->antennas; i++) {
        char *end;
        unsigned long number = strtoul(self->names[i], &end, 10);
        if (*end || number < 1 || number > self->antennas || taken[number - 1])
            return;
        taken[number - 1] = true;
        indices[i] = (uint32_t)number - 1;
    }
    for (size_t i = 0; i < self->count; i++)
        self->gains[i].antenna = indices[self->gains[i].antenna];
    for (size_t i = 0; i < self->antennas; i++)
        snprintf(self->names[i], sizeof *self->names, "%zu", i + 1);
    self->only_named = false;
}

static int compare_gains(const void *one, const void *other)
{
    const aom_gain *a = one, *b = other;
    if (a->direction != b->direction)
        return a->direction < b->direction ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->frequency != b->frequency)
        return a->frequency < b->frequency ? -1 : 1;
    return (int)(2 * a->antenna + a->polarisation) - (int)(2 * b->antenna + b->polarisation);
}

static int refuse(const aom_gain_table *self, const aom_gain *gain, const char *fault,
                  aom_error *error)
{
    char antenna[sizeof *self->names], time[40] = "", frequency[40] = "";
    snprintf(antenna, sizeof antenna, "%u", gain->antenna + 1);
    if (gain->time != 0)
        snprintf(time, sizeof time, ", time %.13g", gain->time);
    if (gain->frequency != 0)
        snprintf(frequency, sizeof frequency, ", %.10g Hz", gain->frequency);
    return aom_fail(error, EINVAL, "the gain of antenna %s (%c, direction %u%s%s) %s",
                    self->only_named ? self->names[gain->antenna] : antenna,
                    "XY"[gain->polarisation], gain -> direction + 1, time, frequency, fault);
}

/* Takes the gains from *next on that belong to the direction. */
static int lay_grid(aom_gain_table *self, uint32_t direction, size_t *next, aom_error *error)
{
    const aom_gain *at = self->gains + *next;
    size_t count = 0, each = 2 * self->antennas, frequencies = 0;
    while (*next + count < self->count && at[count].direction == direction)
        count++;
    while (frequencies * each < count && at[frequencies * each].time == at->time)
        frequencies++;
    size_t span = frequencies * each, i = 0;
    if (span == 0)
        return aom_fail(error, EINVAL, "there is a direction %zu, but no direction %u",
                        self->directions, direction + 1);
    for (; i < count || i % span != 0; i++) {
        aom_gain due = {.time = at[i / span * span].time,
                        .frequency = at[i % span / each * each].frequency,
                        .antenna = (uint32_t)(i % each / 2),
                        .direction = direction,
                        .polarisation = i % 2};
        int order = i < count ? compare_gains(&at[i], &due) : 1;
        if (order < 0 || (i > 0 && i % span == 0 && at[i].time == at[i - 1].time))
            return refuse(self, &at[i], "is at a frequency that the first time lacks", error);
        if (order > 0)
            return refuse(self, &due, "is missing; give it, with a weight of 0 if it is unsolved",
                          error);
    }
    self->grids[direction] = (aom_gain_grid){at, count / span, frequencies};
    *next += count;
    return 0;
}

int aom_gain_table_complete(aom_gain_table *table, aom_error *error)
{
    if (table->count == 0)
        return aom_fail(error, EINVAL, "there are no gains");
    if (table->only_named)
        number_antennas(table);
    size_t sorted = 1;
    while (sorted < table->count &&
           compare_gains(&table->gains[sorted - 1], &table->gains[sorted]) < 0)
        sorted++;
    if (sorted < table->count) {
        qsort(table->gains, table->count, sizeof *table->gains, compare_gains);
        for (size_t i = 1; i < table->count; i++)
            if (compare_gains(&table->gains[i - 1], &table->gains[i]) == 0)
                return refuse(table, &table->gains[i], "is given twice", error);
    }
    int code = 0;
    size_t next = 0;
    for (uint32_t direction = 0; code == 0 && direction < table->directions; direction++)
        code = lay_grid(table, direction, &next, error);
    return code;
}

int aom_gain_table_create(const aom_gain *gains, size_t count, aom_gain_table **table,
                          aom_error *error)
{
    *table = NULL;
    aom_gain_table *self = calloc(1, sizeof *self);
    int code = self ? aom_gain_table_reserve(self, count, error) : aom_fail_memory(error);
    for (size_t i = 0; code == 0 && i < count; i++)
        if ((code = aom_gain_table_add(self, &gains[i], error)) != 0)
            code = aom_fail_within(error, code, "gain %zu", i + 1);
    if (code == 0)
        code = aom_gain_table_complete(self, error);
    if (code == 0)
        *table = self;
    else
        aom_gain_table_free(self);
    return code;
}

void aom_gain_table_free(aom_gain_table *table)
{
    if (!table)
        return;
    free(table->gains);
    free(table->names);
    free(table);
}

size_t aom_gain_table_directions(const aom_gain_table *table)
{
    return table->directions;
}

const aom_gain *aom_gain_table_gains(const aom_gain_table *table, size_t *count)
{
    *count = table->count;
    return table->gains;
}
