#include "support/recording.h"

#include <stdio.h>

#include "fringe/numbers.h"

static float draw(uint64_t *seed)
{
    float value;
    random_fill(seed, &value, 1);
    return value;
}

static void fill_rows(recording *self, uint64_t *seed)
{
    uint32_t antennas = (uint32_t)self->observation.antenna_count;
    aom_visibilities *block = &self->block;
    for (size_t i = 0; i < block->rows; i++) {
        aom_baseline *row = &block->baselines[i];
        row->first = i == 0 ? antennas - 1 : random_next(seed) % antennas;
        row->second = random_next(seed) % antennas;
        for (int k = 0; k < 3; k++)
            row->uvw[k] = 100 * M_PI * draw(seed);
        row->time = 1 + 2 * floor((double)i / 4);
        row->duration = 2;
    }
    for (size_t i = 0; i < block->rows * block->channels * AOM_PRODUCTS; i++) {
        block->values[i].re = draw(seed);
        block->values[i].im = draw(seed);
        block->weights[i] = 0.75F + draw(seed);
    }
}

recording recording_make(size_t antennas, size_t channels, size_t rows)
{
    aom_error error;
    uint64_t seed = 1;
    recording self = {.antennas = calloc(antennas, sizeof(aom_antenna)),
                      .frequencies = calloc(channels, sizeof(double))};
    assert_non_null(self.antennas);
    assert_non_null(self.frequencies);
    for (size_t i = 0; i < antennas; i++) {
        aom_antenna *each = &self.antennas[i];
        snprintf(each->name, sizeof each->name, "T%zu", 3 * i);
        each->east = 500 * draw(&seed);
        each->north = 500 * draw(&seed);
        each->height = 5 * draw(&seed);
    }
    for (size_t i = 0; i < channels; i++)
        self.frequencies[i] = 150e6 + 40e3 * (double)i;
    self.observation = (aom_observation){
        .antennas = self.antennas,
        .antenna_count = antennas,
        .latitude = -26.7 * AOM_DEGREE,
        .longitude = 116.67 * AOM_DEGREE,
        .altitude = 377,
        .ra = 3.1,
        .dec = -0.6,
        .date = 60000.75,
        .lst = aom_sidereal_time(60000.75, 116.67 * AOM_DEGREE),
        .frequencies = self.frequencies,
        .channels = channels,
        .channel_width = 40e3,
    };
    assert_ok(aom_visibilities_create(rows, channels, &self.block, &error));
    fill_rows(&self, &seed);
    return self;
}

void recording_save(const recording *self, const char *path, const aom_uvfits_options *options)
{
    aom_error error;
    aom_uvfits_writer *writer;
    assert_ok(
        aom_uvfits_create(path, &self->observation, self->block.rows, options, &writer, &error));
    assert_ok(aom_uvfits_write(writer, 0, &self->block, &error));
    assert_ok(aom_uvfits_finish(writer, &error));
    aom_uvfits_writer_free(writer);
}

void recording_free(recording *self)
{
    free(self->antennas);
    free(self->frequencies);
    aom_visibilities_free(&self->block);
}
