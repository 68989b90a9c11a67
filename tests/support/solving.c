#include "support/solving.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/fits_tables.h"

#define START 60389.5 /* 2024-03-20T12:00 */
#define STEP 300.0
#define FIRST 150e6
#define WIDTH 2e6
#define COLUMNS "=MAIN NAME:8A RA:D DEC:D COMP_TYPE:1A MOD_TYPE:3A NORM_COMP_PL:D ALPHA_PL:D"

int solving_enter(void **state)
{
    if (scene_enter(state))
        return -1;
    uint64_t seed = 1;
    FILE *layout = fopen("layout.txt", "w");
    for (int a = 1; layout && a <= SOLVING_ANTENNAS; a++) {
        float place[3];
        random_fill(&seed, place, 3);
        fprintf(layout, "T%d %g %g %g\n", a, 900 * place[0], 900 * place[1], 3 * place[2]);
    }
    return !layout || fclose(layout) ||
           fits_tables_write("a.fits",
                             COLUMNS "\na1 10 -30 P pl 5 -0.7\na2 10.3 -29.8 P pl 1 0\n") ||
           fits_tables_write("b.fits", COLUMNS "\nb1 14 -27 P pl 3 -0.5\n") ||
           fits_tables_write("c.fits",
                             COLUMNS " LIN_MOD_TYPE:3A LIN_POL_FRAC:D RM:D INTR_POL_ANGLE:D"
                                     "\nc1 5 -34 P pl 2 -1 pf 0.3 2 0.4\n");
}

void solving_simulate(const char *output, const char *const *words)
{
    static const char *const usual[][2] = {
        {"--latitude", "-26.7"},        {"--ra", "10"},      {"--dec", "-30"},

        {"--date", "2024-03-20T12:00"}, {"--times", "6"},    {"--time-step", "300"},
        {"--frequency", "150e6"},       {"--channels", "8"}, {"--channel-width", "2e6"}};
    const char *argv[64] = {"aomatmul-fringe", "simulate", "layout.txt", "-o", output};
    size_t count = 5;
    while (*words)
        argv[count++] = *words++;
    for (size_t i = 0; i < COUNT(usual); i++) {
        size_t at = 0;
        while (at < count && strcmp(argv[at], usual[i][0]) != 0)
            at++;
        if (at == count) {
            argv[count++] = usual[i][0];
            argv[count++] = usual[i][1];
        }
    }
    run_expecting(0, argv);
}

void solving_draw_gains(const char *path, const size_t *intervals, size_t directions,
                        size_t block_channels)
{
    size_t each = (size_t)2 * SOLVING_ANTENNAS, blocks = SOLVING_CHANNELS / block_channels,
           count = 0;
    aom_gain *gains = calloc(directions * SOLVING_TIMES * blocks * each, sizeof *gains);
    assert_non_null(gains);
    uint64_t seed = 2;
    for (uint32_t d = 0; d < directions; d++) {
        for (size_t i = 0; i < SOLVING_TIMES / intervals[d] * blocks * each; i++) {
            size_t span = i / each / blocks, block = i / each % blocks;
            double interval = STEP * (double)intervals[d],
                   bandwidth = WIDTH * (double)block_channels;
            float random[2];
            random_fill(&seed, random, 2);
            gains[count++] =
                (aom_gain){.time = START + ((double)span + 0.5) * interval / 86400,
                           .interval = interval,
                           .frequency = FIRST - WIDTH / 2 + ((double)block + 0.5) * bandwidth,
                           .bandwidth = bandwidth,
                           .value = parts_of((1 + 0.4 * random[0]) * cexp(I * M_PI * random[1])),
                           .weight = 1,
                           .antenna = (uint32_t)(i % each / 2),
                           .direction = d,
                           .polarisation = i % 2};
        }
    }
    aom_error error;
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_create(gains, count, &table, &error));
    assert_ok(aom_gain_table_save(table, path, &error));
    aom_gain_table_free(table);
    free(gains);
}

double solving_error(const char *found, const char *truth, size_t reference, unsigned tied)
{
    aom_error error;
    aom_gain_table *tables[2];
    assert_ok(aom_gain_table_load(found, &tables[0], &error));
    assert_ok(aom_gain_table_load(truth, &tables[1], &error));
    size_t count = 0, live = 0;
    const aom_gain *gains = aom_gain_table_gains(tables[0], &count);
    double worst = 0;
    for (const aom_gain *gain = gains; gain < gains + count; gain++) {
        if (gain->state == AOM_GAIN_DEAD)
            continue;
        assert_true(gain->state == AOM_GAIN_SOLVED && gain->converged &&
                    gain->reference == reference);
        const aom_gain *due =
            aom_gain_table_find(tables[1], gain->direction, 0, gain->time, gain->frequency);
        double complex zero = complex_of(
            due[2 * (reference - 1) + (tied >> gain->direction & 1 ? 0 : gain->polarisation)]
                .value);
        double complex value =
            complex_of(due[2 * gain->antenna + gain->polarisation].value) * cabs(zero) / zero;
        worst = fmax(worst, cabs(complex_of(gain->value) / value - 1));
        live++;
    }
    aom_gain_table_free(tables[0]);
    aom_gain_table_free(tables[1]);
    return live > 0 ? worst : INFINITY;
}

aom_visibilities solving_read(const char *path)
{
    aom_error error;
    aom_uvfits *file = NULL;
    aom_visibilities rows;
    assert_ok(aom_uvfits_open(path, &file, &error));
    assert_ok(aom_visibilities_create(aom_uvfits_rows(file), aom_uvfits_observation(file)->channels,
                                      &rows, &error));
    assert_ok(aom_uvfits_read(file, 0, &rows, &error));
    aom_uvfits_close(file);
    return rows;
}

void solving_write(const char *path, const char *like, const aom_visibilities *rows)
{
    aom_error error;
    aom_uvfits *file = NULL;
    aom_uvfits_writer *writer = NULL;
    assert_ok(aom_uvfits_open(like, &file, &error));
    assert_ok(
        aom_uvfits_create(path, aom_uvfits_observation(file), rows->rows, NULL, &writer, &error));
    assert_ok(aom_uvfits_write(writer, 0, rows, &error));
    assert_ok(aom_uvfits_finish(writer, &error));
    aom_uvfits_writer_free(writer);
    aom_uvfits_close(file);
}

double solving_difference(const char *one, const char *other, size_t flagged)
{
    aom_visibilities a = solving_read(one), b = solving_read(other ? other : one);
    assert_true(a.rows == b.rows && a.channels == b.channels);
    double worst = 0;
    size_t bad = 0;
    for (size_t i = 0; i < a.rows * a.channels * AOM_PRODUCTS; i++) {
        double off = cabs(complex_of(a.values[i]) - (other ? complex_of(b.values[i]) : 0));
        bad += !(a.weights[i] > 0);
        if (a.weights[i] > 0)
            worst = fmax(worst, isnan(off) ? INFINITY : off);
    }
    assert_int_equal(bad, flagged);
    aom_visibilities_free(&a);
    aom_visibilities_free(&b);
    return worst;
}
