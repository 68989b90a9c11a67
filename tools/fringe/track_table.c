/* The model of `track` from a UVFITS file: Stokes I, at the time that is nearest to the clock. */
#include <stdlib.h>
#include <string.h>

#include <aomatmul/uvfits.h>

#include "base/log.h"
#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/track/network.h"
#include "fringe/track_model.h"

#define UNIX_EPOCH 40587.0 /* as a modified Julian date */
#define SAME_TIME (1e-3 / AOM_DAY)

enum {
    MOST_SAMPLES = 1 << 24,
    BLOCK_ROWS = 256
};

static double date_now(void)
{
    return UNIX_EPOCH + (double)aom_clock_read(CLOCK_REALTIME) / AOM_SECOND / AOM_DAY;
}

static size_t nearest(const track_model *self, double date)
{
    size_t low = 0, high = self->steps - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (date < (self->dates[middle] + self->dates[middle + 1]) / 2)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A model of one time is for any. */
static bool covers(const track_model *self, double date)
{
    return self->steps == 1 || (date >= self->dates[0] - self->reach &&
                                date <= self->dates[self->steps - 1] + self->reach);
}

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int find_dates(track_model *self, aom_uvfits *file, aom_error *error)
{
    size_t rows = aom_uvfits_rows(file);
    double *dates = self->dates = calloc(rows, sizeof *dates);
    if (!dates)
        return aom_fail_memory(error);
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        aom_baseline block[BLOCK_ROWS];
        size_t count = aom_min_size(BLOCK_ROWS, rows - first);
        int code = aom_uvfits_read_baselines(file, first, count, block, error);
        if (code != 0)
            return code;
        for (size_t i = 0; i < count; i++) {
            dates[first + i] = aom_uvfits_observation(file)->date + block[i].time / AOM_DAY;
            self->reach = fmax(self->reach, block[i].duration / AOM_DAY);
        }
    }
    qsort(dates, rows, sizeof *dates, by_value);
    self->steps = 1;
    for (size_t i = 1; i < rows; i++)
        if (dates[i] > dates[self->steps - 1] + SAME_TIME)
            dates[self->steps++] = dates[i];
    return 0;
}

/* Zero, and so flagged, unless XX or YY is there. */
static aom_complex intensity(const aom_complex *products, const float *weights)
{
    bool x = weights[AOM_XX] > 0, y = weights[AOM_YY] > 0;
    if (x && y)
        return aom_scaled(aom_plus(products[AOM_XX], products[AOM_YY]), 0.5);
    return x ? products[AOM_XX] : y ? products[AOM_YY] : (aom_complex){0};
}

/* True if any of it is light. */
static bool take_row(track_model *self, double start, const aom_visibilities *block, size_t row)
{
    const aom_baseline *pair = &block->baselines[row];
    if (pair->first == pair->second)
        return false;
    size_t place = aom_pair_index(self->tracking.apertures, pair->first, pair->second);
    aom_complex *to = self->values + nearest(self, start + pair->time / AOM_DAY) * self->samples +
                      place * block->channels;
    bool lit = false;
    for (size_t c = 0; c < block->channels; c++) {
        size_t sample = (row * block->channels + c) * AOM_PRODUCTS;
        to[c] = intensity(block->values + sample, block->weights + sample);
        to[c].im = pair->first < pair->second ? to[c].im : -to[c].im;
        lit = lit || isnormal(fabs(to[c].re) + fabs(to[c].im));
    }
    return lit;
}

static int read_values(track_model *self, aom_uvfits *file, aom_error *error)
{
    size_t rows = aom_uvfits_rows(file);
    self->values = calloc(self->steps * self->samples, sizeof *self->values);
    if (!self->values)
        return aom_fail_memory(error);
    aom_visibilities block;
    bool lit = false;
    int code = aom_visibilities_create(BLOCK_ROWS, self->tracking.channels, &block, error);
    for (size_t first = 0; code == 0 && first < rows; first += BLOCK_ROWS) {
        block.rows = aom_min_size(BLOCK_ROWS, rows - first);
        code = aom_uvfits_read(file, first, &block, error);
        for (size_t row = 0; code == 0 && row < block.rows; row++)
            lit = take_row(self, aom_uvfits_observation(file)->date, &block, row) || lit;
    }
    aom_visibilities_free(&block);
    if (code == 0 && !lit)
        return aom_fail(error, EINVAL, "%s has only baselines that are flagged or zero",
                        self->path);
    return code;
}

static int check_size(const track_model *self, double samples, aom_error *error)
{
    if (samples <= MOST_SAMPLES)
        return 0;
    return aom_fail(error, EINVAL,
                    "%s has %.0f visibilities, and a model may have %d; use fewer times",
                    self->path, samples, MOST_SAMPLES);
}

static int read_file(track_model *self, aom_uvfits *file, aom_error *error)
{
    const aom_observation *seen = aom_uvfits_observation(file);
    size_t count = seen->antenna_count, channels = seen->channels, rows = aom_uvfits_rows(file);
    if (count < 2 || count > AOM_TRACK_MAX_APERTURES || channels > AOM_TRACK_MAX_CHANNELS)
        return aom_fail(error, EINVAL,
                        "%s has %zu antennas and %zu channels; the tracker takes from 2 to %d, and "
                        "up to %d",
                        self->path, count, channels, AOM_TRACK_MAX_APERTURES,
                        AOM_TRACK_MAX_CHANNELS);
    if (rows == 0)
        return aom_fail(error, EINVAL, "%s has no rows", self->path);
    self->tracking.apertures = count;
    self->tracking.channels = channels;
    self->samples = count * (count - 1) / 2 * channels;
    memcpy(self->frequencies, seen->frequencies, channels * sizeof(double));
    int code = check_size(self, (double)rows * (double)channels, error);
    if (code == 0)
        code = find_dates(self, file, error);
    if (code == 0)
        code = check_size(self, (double)self->steps * (double)self->samples, error);
    if (code == 0 && !covers(self, date_now()))
        return aom_fail(error, EINVAL,
                        "%s runs from the modified Julian date %.5f to %.5f, and it is now %.5f; "
                        "simulate it with a --date in UTC that covers now, or for one time only",
                        self->path, self->dates[0], self->dates[self->steps - 1], date_now());
    return code != 0 ? code : read_values(self, file, error);
}

int track_table_load(track_model *model, aom_error *error)
{
    aom_uvfits *file = NULL;
    int code = aom_uvfits_open(model->path, &file, error);
    if (code == 0)
        code = read_file(model, file, error);
    aom_uvfits_close(file);
    return code;
}

bool track_table_next(track_model *model, aom_complex *values)
{
    double now = date_now();
    bool expired = !covers(model, now);
    if (expired && !model->expired)
        aom_log(AOM_LOG_WARNING, "%s no longer covers the present; its nearest time stays in use",
                model->path);
    model->expired = expired;
    size_t step = nearest(model, now);
    if (model->known && step == model->step)
        return false;
    model->step = step;
    memcpy(values, model->values + step * model->samples, model->samples * sizeof *values);
    return true;
}
