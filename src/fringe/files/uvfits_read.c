/* The public calls that read UVFITS. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fringe/files/uvfits.h"
#include "fringe/numbers.h"
#include "fringe/visibility.h"

/* A change of the file explains a failure better than that failure's own message does. */
static int conclude(const aom_uvfits *self, int code, aom_error *error)
{
    int changed = aom_source_check_unchanged(&self->file.source, error);
    return changed || code ? aom_fail_within(error, changed ? changed : code, "%s", self->path) : 0;
}

static int survey(aom_uvfits *self, aom_error *error)
{
    static int (*const steps[])(aom_uvfits *, aom_error *) = {
        aom_uvfits_take_header, aom_uvfits_take_antennas, aom_uvfits_take_windows,
        aom_uvfits_take_rows, aom_uvfits_take_source};
    self->fits = self->file.state;
    int code = 0;
    for (size_t i = 0; i < sizeof steps / sizeof *steps && code == 0; i++)
        code = steps[i](self, error);
    if (code == 0) {
        aom_observation *observation = &self->observation;
        observation->lst = aom_sidereal_time(observation->date,
                                             observation->longitude + self->lst_shift * AOM_DEGREE);
        code = aom_observation_check(observation, error);
    }
    return conclude(self, code, error);
}

int aom_uvfits_open(const char *path, aom_uvfits **file, aom_error *error)
{
    *file = NULL;
    aom_uvfits *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    snprintf(self->path, sizeof self->path, "%s", path);
    int code = aom_tables_open(path, &self->file, error);
    code = code != 0 ? aom_fail_within(error, code, "%s", path) : survey(self, error);
    if (code != 0)
        aom_uvfits_close(self);
    else
        *file = self;
    return code;
}

void aom_uvfits_close(aom_uvfits *file)
{
    if (!file)
        return;
    aom_array_file_close(&file->file);
    free(file->numbers);
    free(file->antennas);
    free(file->stations);
    free(file->frequencies);
    free(file);
}

const aom_observation *aom_uvfits_observation(const aom_uvfits *file)
{
    return &file->observation;
}

size_t aom_uvfits_rows(const aom_uvfits *file)
{
    return file->rows;
}

static int check_rows(size_t first, size_t count, size_t rows, aom_error *error)
{
    if (first <= rows && count <= rows - first)
        return 0;
    return aom_fail(error, EINVAL, "has %zu rows, and not %zu from index %zu on", rows, count,
                    first);
}

int aom_uvfits_check_block(const aom_uvfits_grid *grid, size_t rows, size_t first,
                           const aom_visibilities *block, aom_error *error)
{
    size_t channels = grid->windows * grid->window_channels;
    if (block->channels != channels)
        return aom_fail(error, EINVAL, "has %zu channels, and the block %zu", channels,
                        block->channels);
    return check_rows(first, block->rows, rows, error);
}

int aom_uvfits_read_baselines(aom_uvfits *file, size_t first, size_t count, aom_baseline *baselines,
                              aom_error *error)
{
    int code = check_rows(first, count, file->rows, error);
    for (size_t i = 0; i < count && code == 0; i++)
        code = aom_uvfits_take_baseline(file, first + i, &baselines[i], error);
    return conclude(file, code, error);
}

static int read_samples(aom_uvfits *self, size_t row, aom_complex *values, float *weights,
                        aom_error *error)
{
    const aom_uvfits_grid *grid = &self->grid;
    size_t channels = self->observation.channels;
    int status = 0;
    if (fits_read_img_dbl(self->fits, (long)row + 1, 1, (LONGLONG)grid->length, 0, self->numbers,
                          &(int){0}, &status) != 0)
        return aom_fits_fail(status, 0, error);
    if (grid->products < AOM_PRODUCTS) {
        memset(values, 0, channels * AOM_PRODUCTS * sizeof *values);
        memset(weights, 0, channels * AOM_PRODUCTS * sizeof *weights);
    }
    for (size_t channel = 0; channel < channels; channel++) {
        const double *sample = self->numbers + aom_uvfits_channel_place(grid, channel);
        for (size_t i = 0; i < grid->products; i++, sample += grid->product_step) {
            size_t at = channel * AOM_PRODUCTS + (size_t)aom_uvfits_product(grid, i);
            values[at] = (aom_complex){sample[0], sample[1]};
            weights[at] = (float)sample[2];
        }
    }
    return 0;
}

int aom_uvfits_read(aom_uvfits *file, size_t first, aom_visibilities *block, aom_error *error)
{
    size_t samples = block->channels * AOM_PRODUCTS;
    int code = aom_uvfits_check_block(&file->grid, file->rows, first, block, error);
    for (size_t i = 0; i < block->rows && code == 0; i++) {
        code = aom_uvfits_take_baseline(file, first + i, &block->baselines[i], error);
        if (code == 0)
            code = read_samples(file, first + i, block->values + i * samples,
                                block->weights + i * samples, error);
    }
    return conclude(file, code, error);
}
