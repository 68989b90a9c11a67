/* aomatmul-fringe solve: what `simulate` puts in comes back out, and what cannot is reported. */
#include "support/solving.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/computing.h"
#include "support/fits_check.h"

enum {
    ROW_SAMPLES = SOLVING_CHANNELS * AOM_PRODUCTS
};

#define assert_below(value, limit)                                                                 \
    ((value) < (limit) ? (void)0 : fail_because("line %d: %g", __LINE__, (double)(value)))

static void write_text_gains(bool unit)
{
    FILE *file = fopen("in.txt", "w");
    assert_non_null(file);
    fputs("name amplitude phase_deg amplitude phase_deg\n", file);
    for (int a = SOLVING_ANTENNAS; a > 0; a--)
        fprintf(file, "T%d %g %d %g %d\n", a, unit ? 1 : 0.5 + 0.1 * a, 77 * a % 360,
                unit ? 1 : 2 - 0.1 * a, -31 * a * a % 360);
    assert_int_equal(fclose(file), 0);
}

static void gains_from_text_come_back_with_a_report_and_a_header(void **state)
{
    (void)state;
    write_text_gains(false);
    simulate("data.uvfits", "a.fits", "--gains", "in.txt", "--autocorrelations");
    simulate("model.uvfits", "a.fits", "--autocorrelations");
    said report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--reference", "T3",
                        "--corrected", "c.uvfits", "--residual", "r.uvfits");
    assert_string_equal(report.err, "");
    assert_contains(report.out, "antennas 10, times 6, channels 8, directions 1\n");
    assert_contains(report.out, "fits          6 converged\ngains         120 solved\n");
    assert_contains(report.out, "zero phase    T3\n");
    assert_below(solving_difference("c.uvfits", "model.uvfits", 0), 1e-3);
    assert_below(solving_difference("r.uvfits", NULL, 0), 1e-3);

    fitsfile *file = written_open("g.fits");
    assert_true(written_number(file, "GAINVER") == 1 && written_number(file, "NAXIS2") == 120);
    for (int row = 100; row < 120; row++) {
        int a = row % 20 / 2 + 1;
        double degrees = row % 2 ? -31 * (a * a - 9) : 77 * (a - 3);
        assert_true(written_value(file, "ANTENNA", row) == a);
        assert_below(
            fabs(written_value(file, "AMPLITUDE", row) - (row % 2 ? 2 - 0.1 * a : 0.5 + 0.1 * a)),
            1e-4);
        assert_below(
            fabs(remainder(written_value(file, "PHASE", row) - degrees * M_PI / 180, 2 * M_PI)),
            1e-4);
    }
    assert_below(fabs(written_value(file, "TIME", 119) - (60389.5 + 1650.0 / 86400)), 1e-9);
    assert_below(fabs(written_value(file, "INTERVAL", 119) - 300), 1e-4);
    assert_true(written_value(file, "FREQ", 0) == 157e6 &&
                written_value(file, "BANDWIDTH", 0) == 16e6);
    fits_movabs_hdu(file, 1, NULL, &(int){0});
    assert_string_equal(written_text(file, "MODEL1").text, "a.fits");
    written_close(file);

    /* The table goes back into `simulate`, and UVFITS serves as the sky did. */
    simulate("again.uvfits", "a.fits", "--gains", "g.fits", "--autocorrelations");
    assert_below(solving_difference("again.uvfits", "data.uvfits", 0), 1e-3);
    solve(0, "data.uvfits", "model.uvfits", "-o", "h.fits", "--reference", "3", "--interval", "4");
    assert_below(solving_error("h.fits", "g.fits", 3, 0), 1e-4);
}

static void three_directions_come_back_in_their_own_intervals(void **state)
{
    (void)state;
    solving_draw_gains("in.fits", (size_t[]){1, 3, 2}, 3, 4);
    simulate("data.uvfits", "a.fits", "b.fits", "c.fits", "--gains", "in.fits", "--beam",
             "gaussian");
    simulate("b.uvfits", "b.fits", "--beam", "gaussian");
    said report =
        solve(0, "data.uvfits", "a.fits", "b.uvfits", "c.fits", "--interval=1", "--interval=3",
              "--interval=2", "--block-channels=4", "--beam=gaussian", "--tolerance=1e-6", "-o",
              "g.fits", "--residual=r.uvfits", "--corrected=c.uvfits", "--direction=2");
    assert_string_equal(report.err, "");
    assert_contains(report.out, "gains         440 solved\n");
    assert_contains(report.out, "Y against X   measured by the cross-hands in 2 of 2 fits\n");
    assert_below(solving_difference("r.uvfits", NULL, 0), 1e-3);
    assert_below(solving_difference("c.uvfits", "b.uvfits", 0), 1e-3);
    assert_below(solving_error("g.fits", "in.fits", 1, 1U << 2), 1e-4);
}

static void a_gpu_simulates_what_the_cpu_does_and_gets_the_gains_back(void **state)
{
    (void)state;
    aom_compute_destroy(computing_open("cuda:0"));
    solving_draw_gains("in.fits", (size_t[]){1, 3, 2}, 3, 4);
    simulate("cpu.uvfits", "a.fits", "b.fits", "c.fits", "--gains=in.fits", "--beam=gaussian");
    simulate("data.uvfits", "a.fits", "b.fits", "c.fits", "--gains=in.fits", "--beam=gaussian",
             "--device=cuda");
    assert_below(solving_difference("data.uvfits", "cpu.uvfits", 0), 1e-5);
    said report =
        solve(0, "data.uvfits", "a.fits", "b.fits", "c.fits", "--interval=1", "--interval=3",
              "--interval=2", "--block-channels=4", "--beam=gaussian", "--tolerance=1e-6", "-o",
              "g.fits", "--residual=r.uvfits", "--device=cuda:0");
    assert_string_equal(report.err, "");
    assert_contains(report.out, "gains         440 solved\n");
    assert_below(solving_difference("r.uvfits", NULL, 0), 1e-3);
    assert_below(solving_error("g.fits", "in.fits", 1, 1U << 2), 1e-4);
}

static void phases_alone_come_back_about_their_mean(void **state)
{
    (void)state;
    write_text_gains(true);
    simulate("data.uvfits", "a.fits", "--gains", "in.txt");
    simulate("model.uvfits", "a.fits");
    solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--phase-only", "--zero-mean", "--interval",
          "all", "--step", "0.5", "--precision", "mixed", "--corrected", "c.uvfits");
    assert_below(solving_difference("c.uvfits", "model.uvfits", 0), 1e-3);
    fitsfile *file = written_open("g.fits");
    assert_true(written_number(file, "NAXIS2") == 20);
    double sums[2] = {0};
    for (int row = 0; row < 20; row++) {
        assert_below(fabs(written_value(file, "AMPLITUDE", row) - 1), 1e-12);
        sums[row % 2] += written_value(file, "PHASE", row);
    }
    assert_below(fabs(sums[0]) + fabs(sums[1]), 1e-9);
    written_close(file);
}

static void noise_is_what_the_fit_leaves(void **state)
{
    (void)state;
    solving_draw_gains("in.fits", (size_t[]){6}, 1, 8);
    simulate("data.uvfits", "a.fits", "--gains", "in.fits", "--noise", "0.5");
    simulate("clean.uvfits", "a.fits", "--gains", "in.fits");
    said report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--interval", "all", "--json");
    assert_below(solving_error("g.fits", "in.fits", 1, 0), 0.03);
    aom_visibilities data = solving_read("data.uvfits"), clean = solving_read("clean.uvfits");
    double noise = 0, power = 0;
    for (size_t i = 0; i < data.rows * ROW_SAMPLES; i++) {
        noise += pow(cabs(complex_of(data.values[i]) - complex_of(clean.values[i])), 2);
        power += pow(cabs(complex_of(data.values[i])), 2);
    }
    json_t *json = json_loads(report.out, 0, NULL);
    assert_below(fabs(json_real_value(json_object_get(json, "misfit")) / (noise / power) - 1),
                 0.01);
    json_decref(json);
    aom_visibilities_free(&data);
    aom_visibilities_free(&clean);
}

static void a_wrong_model_is_told_from_noise(void **state)
{
    (void)state;
    simulate("data.uvfits", "a.fits", "--noise", "0.2");
    assert_contains(solve(0, "data.uvfits", "b.fits", "-o", "g.fits", "--interval=all").err,
                    "of the data's power, which is not noise");

    /* These weights claim that the noise is a signal. */
    simulate("noisy.uvfits", "a.fits", "--noise", "20");
    aom_visibilities data = solving_read("noisy.uvfits");
    for (size_t i = 0; i < data.rows * ROW_SAMPLES; i++)
        data.weights[i] = 1;
    solving_write("data.uvfits", "noisy.uvfits", &data);
    aom_visibilities_free(&data);
    said report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--interval=all");
    assert_contains(report.out, "misfit        0.9");
    assert_null(strstr(report.err, "not noise"));
}

/* T2 is flagged throughout and T5 at the first time; T8 to T10 see only each other. */
static void dead_antennas_and_disconnected_groups_are_named(void **state)
{
    (void)state;
    solving_draw_gains("in.fits", (size_t[]){1}, 1, 8);
    simulate("whole.uvfits", "a.fits", "--gains", "in.fits");
    aom_visibilities data = solving_read("whole.uvfits");
    size_t flagged = 0;
    for (size_t i = 0; i < data.rows * ROW_SAMPLES; i++) {
        const aom_baseline *row = &data.baselines[i / ROW_SAMPLES];
        if (row->first == 1 || row->second == 1 || (row->first < 7) != (row->second < 7) ||
            (row->time < 300 && (row->first == 4 || row->second == 4))) {
            data.weights[i] = -1;
            data.values[i].re = 1e6;
            flagged++;
        }
    }
    solving_write("data.uvfits", "whole.uvfits", &data);
    aom_visibilities_free(&data);
    said report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--reference", "T5",
                        "--tolerance=1e-6", "--residual", "r.uvfits");
    assert_contains(report.out, "gains         106 solved, 14 dead\n");
    assert_contains(report.out, "zero phase    T1 (2 of 12), T5 (10 of 12)\n");
    assert_contains(report.err, "2 dead, without data or a model: T2, T5 (2 of 12)\n");
    assert_contains(report.err, "up to 2 disconnected groups");
    assert_contains(report.err, "outside the largest: T8, T9, T10\n");
    assert_contains(report.err, "in 2 of 12 solutions T5 is dead, mixed or cut off");
    assert_below(solving_difference("r.uvfits", NULL, flagged), 1e-3);

    report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--json");
    json_t *json = json_loads(report.out, 0, NULL);
    json_t *due = json_loads("{\"dead\": [{\"antenna\": 2, \"name\": \"T2\", \"solutions\": 12},"
                             "{\"antenna\": 5, \"name\": \"T5\", \"solutions\": 2}],"
                             "\"disconnected\": 12, \"groups\": [1, 0, 1, 1, 0, 1, 1, 2, 2, 2]}",
                             0, NULL);
    const char *key;
    json_t *value;
    assert_non_null(due);
    json_object_foreach(due, key, value)
        assert_true(json_equal(value, json_object_get(json, key)));
    json_decref(json);
    json_decref(due);
}

static void fits_that_fall_short_are_written_and_marked(void **state)
{
    (void)state;
    solving_draw_gains("in.fits", (size_t[]){6}, 1, 8);
    simulate("data.uvfits", "a.fits", "--gains", "in.fits");
    said report = solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--iterations", "3");
    assert_contains(report.out, "0 converged, 6 unfinished\n");
    assert_contains(report.err, "6 of 6 fits did not converge in 3 iterations");
    aom_error error;
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_load("g.fits", &table, &error));
    const aom_gain *gain = aom_gain_table_find(table, 0, 4, 0, 0);
    assert_true(!gain->converged && gain->iterations == 3);
    aom_gain_table_free(table);

    report = solve(0, "data.uvfits", "a.fits", "a.fits", "-o", "g.fits", "--interval", "all");
    assert_contains(report.err,
                    "40 of 40 gains have no weight, as their directions cannot be told");
}

static void a_start_and_the_last_interval_save_iterations(void **state)
{
    (void)state;
    solving_draw_gains("in.fits", (size_t[]){6}, 1, 8);
    simulate("data.uvfits", "a.fits", "--gains", "in.fits");
    assert_contains(solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--start", "in.fits").out,
                    "1 on average, 1 at most");
    solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--propagate");
    assert_below(solving_error("g.fits", "in.fits", 1, 0), 1e-4);
    fitsfile *file = written_open("g.fits");
    assert_true(written_value(file, "ITERATIONS", 0) > 40 &&
                written_value(file, "ITERATIONS", 119) < 5);
    written_close(file);
}

/* The whole would take 15 MiB. */
static void neither_the_order_of_rows_nor_the_memory_changes_a_gain(void **state)
{
    (void)state;
    enum {
        TIMES = 45,
        CHANNELS = 48,
        SAMPLES = CHANNELS * AOM_PRODUCTS
    };
    write_text_gains(false);
    simulate("data.uvfits", "a.fits", "--gains", "in.txt", "--noise", "0.2", "--times", "45",
             "--channels", "48");
    aom_visibilities data = solving_read("data.uvfits"), turned = solving_read("data.uvfits");
    for (size_t row = 0; row < data.rows; row++) {
        size_t from = (TIMES - 1 - row % TIMES) * SOLVING_PAIRS + row / TIMES;
        turned.baselines[row] = data.baselines[from];
        memcpy(turned.values + row * SAMPLES, data.values + from * SAMPLES,
               SAMPLES * sizeof(aom_complex));
    }
    solving_write("turned.uvfits", "data.uvfits", &turned);
    solve(0, "data.uvfits", "a.fits", "-o", "g.fits", "--interval=2", "--residual=r.uvfits");
    solve(0, "turned.uvfits", "a.fits", "-o", "h.fits", "--interval=2", "--residual=s.uvfits",
          "--memory=5", "--threads=1");
    assert_below(solving_error("h.fits", "g.fits", 1, 0), 1e-7);
    aom_visibilities_free(&data);
    aom_visibilities_free(&turned);
    data = solving_read("r.uvfits");
    turned = solving_read("s.uvfits");
    for (size_t i = 0; i < data.rows * SAMPLES; i++) {
        size_t row = i / SAMPLES, from = (TIMES - 1 - row % TIMES) * SOLVING_PAIRS + row / TIMES;
        assert_below(cabs(complex_of(turned.values[i]) -
                          complex_of(data.values[from * SAMPLES + i % SAMPLES])),
                     1e-5);
    }
    aom_visibilities_free(&data);
    aom_visibilities_free(&turned);
    said report = solve(1, "data.uvfits", "a.fits", "-o", "h.fits", "--interval=all", "--memory=5",
                        "--threads=1");
    assert_contains(report.err, "--interval puts 45 times in memory at once: this job needs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        solving_test(gains_from_text_come_back_with_a_report_and_a_header),
        solving_test(three_directions_come_back_in_their_own_intervals),
        solving_test(a_gpu_simulates_what_the_cpu_does_and_gets_the_gains_back),
        solving_test(phases_alone_come_back_about_their_mean),
        solving_test(noise_is_what_the_fit_leaves),
        solving_test(a_wrong_model_is_told_from_noise),
        solving_test(dead_antennas_and_disconnected_groups_are_named),
        solving_test(fits_that_fall_short_are_written_and_marked),
        solving_test(a_start_and_the_last_interval_save_iterations),
        solving_test(neither_the_order_of_rows_nor_the_memory_changes_a_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
