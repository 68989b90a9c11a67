/* aomatmul-recon invert: its command line and its files. */
#include "support/scene.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/background.h"
#include "support/fits_check.h"
#include "support/inverting.h"

#define invert(status, ...) run_expecting(status, RIG_ARGV("aomatmul-recon", "invert", __VA_ARGS__))

static int leave(void **state)
{
    table_free_all();
    return scene_leave(state);
}

static table save(const char *name, table values, aom_shape shape)
{
    aom_error error;
    assert_ok(aom_array_save(name, &(aom_array){AOM_FLOAT64, shape, values.at}, &error));
    return values;
}

static table save_flat(const char *name, table values)
{
    return save(name, values, SHAPE(values.rows, values.columns));
}

static table load(const char *name)
{
    aom_error error;
    aom_array array;
    int hdu = -1;
    assert_ok(aom_array_load(name, &array, &hdu, &error));
    assert_true(hdu == 0 && array.type == AOM_FLOAT32);
    table values = table_of(&array);
    aom_array_free(&array);
    return values;
}

static void the_matrix_comes_with_a_report_a_header_and_a_plot(void **state)
{
    (void)state;
    table response = table_cosines(0, 6, 20);
    for (size_t i = 0; i < response.rows * response.columns; i++)
        response.at[i] *= i / 20 == 2 ? 0 : 1 << (i / 20);
    save("r [1].fits", response, SHAPE(6, 4, 5));
    said report = invert(0, "r [1].fits", "-o", "cm.fits", "--modes", "4", "--noise", "9", "--plot",
                         "values.svg");
    assert_string_equal(report.err, "");
    assert_contains(report.out, "matrix             (6, 4, 5), by svd\n");
    assert_contains(report.out, "rank               5 of 6\nmodes kept         4\n");
    assert_contains(report.out, "condition number   16\n");
    /* 9 (1/4 + 1/64 + 1/256 + 1/1024) / 5 */
    assert_contains(report.out, "noise propagation  0.4869 ");
    assert_contains(report.out, "dead actuators     1: 2\n");
    table kept = table_above(table_zeros(1, 20), table_rows(response, 1, 5));
    assert_tables(load("cm.fits"), table_inverse(kept), 2e-7);

    fitsfile *file = written_open("cm.fits");
    assert_string_equal(written_text(file, "RESP1").text, "r [1].fits");
    assert_string_equal(written_text(file, "METHOD").text, "svd");
    assert_string_equal(written_text(file, "NOISE").text, "9");
    assert_true(written_number(file, "NMODES") == 4 && written_number(file, "RANK") == 5);
    assert_true(written_number(file, "NAXIS1") == 5 && written_number(file, "NAXIS3") == 6);
    written_close(file);

    /* 32, 16, 8 and 2 are kept and 1 is not, over two decades of 186 each. */
    char *plot = read_file("values.svg", NULL);
    assert_contains(plot, "d='M192.7 72.0h0M309.3 128.0h0M426.0 184.0h0M542.7 296.0h0'/>");
    assert_contains(plot, "d='M659.3 352.0h0'/>\n</svg>");
    free(plot);

    report = invert(0, "r [1].fits", "-o", "cm.fits", "--method", "cg", "--json");
    json_t *json = json_loads(report.out, 0, NULL), *values = NULL;
    json_int_t rank = 0, dead = 0, iterations = 0;
    assert_int_equal(json_unpack(json, "{sI s[I!] sI so}", "rank", &rank, "dead", &dead,
                                 "iterations", &iterations, "singular_values", &values),
                     0);
    assert_true(rank == 5 && dead == 2 && iterations > 0);
    assert_true(fabs(json_real_value(json_array_get(values, 1)) - 16) < 1e-12);
    json_decref(json);
}

static void each_mirror_takes_its_own_options_and_may_have_its_own_file(void **state)
{
    (void)state;
    table tweeter = table_random(9, 30), mask = table_random(3, 3);
    table woofer = save_flat("woofer.npy", table_times(table_cosines(0, 2, 9), tweeter));
    save_flat("tweeter.npy", table_turned(tweeter));
    mask.at[8] = 0;
    save_flat("mask.fits", mask);
    table both = table_above(table_above(woofer, table_rows(tweeter, 0, 8)), table_zeros(1, 30));
    table root = table_diagonal(11, sqrt(0.01 * table_largest_eigenvalue(both)));
    CELL(root, 0, 0) = CELL(root, 1, 1) = 0;
    table truth = table_damped_inverse(both, root);

    invert(0, "woofer.npy", "tweeter.npy", "--lambda", "0", "--lambda", "0.01", "--mirror-mask",
           "none", "--mirror-mask", "mask.fits", "-o", "w.fits", "-o", "t.fits");
    assert_tables(load("w.fits"), table_rows(truth, 0, 2), 1e-6);
    assert_tables(load("t.fits"), table_rows(truth, 2, 9), 1e-6);
    invert(0, "woofer.npy", "tweeter.npy", "--lambda=0", "--lambda=1e-2", "--mirror-mask=none",
           "--mirror-mask=mask.fits", "-o", "both.fits");
    assert_tables(load("both.fits"), truth, 1e-6);
    said report = invert(2, "woofer.npy", "tweeter.npy", "--mirror-mask", "mask.fits", "-o", "x");
    assert_contains(report.err, "once for each of the 2 responses");
}

static void a_square_response_needs_its_orientation(void **state)
{
    (void)state;
    table response = save_flat("r.npy", table_random(5, 5));
    assert_contains(invert(1, "r.npy", "-o", "cm.fits").err, "give its orientation");
    invert(0, "r.npy", "-o", "cm.fits", "--orientation", "actuators-first");
    assert_tables(load("cm.fits"), table_inverse(response), 2e-7);
    invert(0, "r.npy", "-o", "cm.fits", "--orientation", "outputs-first");
    assert_tables(load("cm.fits"), table_inverse(table_turned(response)), 2e-7);
    /* In place. */
    said report = invert(0, "r.npy", "-o", "cm.fits", "--orientation", "slopes-first", "--start",
                         "cm.fits", "--tolerance", "1e-5");
    assert_contains(report.out, "iterations         0,");
}

static void the_daemon_takes_the_modal_pair_as_it_is(void **state)
{
    scene *self = *state;
    table response = save("r.fits", table_random(8, 20), SHAPE(8, 4, 5));
    table basis = save("basis.fits", table_random(3, 8), SHAPE(3, 2, 4));
    invert(0, "r.fits", "--basis", "basis.fits", "-o", "cm.fits", "--modal-matrix", "modal.fits",
           "--projection", "projection.fits");
    table truth = table_times(table_turned(basis), table_inverse(table_times(basis, response)));
    assert_tables(load("cm.fits"), truth, 2e-7);

    client *loop = scene_add(self, "ho", 8, 20);
    for (size_t i = 0; i < truth.rows * truth.columns; i++)
        loop->matrix[i] = (float)truth.at[i];
    loop->matrix_file = rig_scratch_file(&self->scratch, "modal.fits");
    client_keys(loop, "projection = \"projection.fits\";");
    scene_start(self);
    client_exchange(loop);
}

static void a_failure_leaves_the_old_files_alone(void **state)
{
    table response = table_random(4, 12);
    save_flat("r.fits", response);
    save_flat("twice.fits", table_above(response, response));
    CELL(response, 1, 7) = INFINITY;
    save_flat("bad.fits", response);
    write_file("cm.fits", "old", 3);
    const struct {
        int status;
        const char *part, *words[5];
    } cases[] = {
        {1, "--modes K or --threshold T, or regularise with --lambda", {"twice.fits"}},
        {1, "response bad.fits: infinity at [1, 7]", {"bad.fits"}},
        {1, "absent.fits", {"absent.fits"}},
        {1, "1 iteration", {"r.fits", "--iterations", "1"}},
        {1, "does not fit", {"r.fits", "--sensor-mask", "twice.fits"}},
        {1, "no/such.svg", {"r.fits", "--plot", "no/such.svg"}},
        {1, "is an input", {"cm.fits"}},
        {1, "is also the file of", {"r.fits", "--plot", "./cm.fits"}},
        {1, "cuda:15", {"r.fits", "--device", "cuda:15"}},
        {2, "is no device", {"r.fits", "--device", "gpu"}},
        {2, "--modes is for --method svd, not cg", {"r.fits", "--method", "cg", "--modes", "2"}},
        {2, "give both", {"r.fits", "--projection", "p.fits"}},
        {2, "--lambda", {"r.fits", "--lambda", "-1"}},
        {2, "--lambda", {"r.fits", "--lamda", "1"}},
        {2, "a response is needed", {NULL}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *const *words = cases[i].words;
        said report = invert(cases[i].status, "-o", "cm.fits", words[0], words[1], words[2],
                             words[3], words[4]);
        assert_contains(report.err, cases[i].part);
        char *kept = read_file("cm.fits", NULL);
        assert_string_equal(kept, "old");
        free(kept);
        assert_int_equal(files_matching(*state, "*.part", NULL), 0);
    }
}

/* With this spectrum, CG would take minutes. */
static void long_work_shows_progress_and_stops_on_ctrl_c(void **state)
{
    scene *self = *state;
    table response = table_random(600, 8000);
    for (size_t a = 1; a < response.rows; a++)
        for (size_t s = 0; s < response.columns; s++)
            CELL(response, a, s) += CELL(response, a - 1, s);
    save_flat("r.npy", response);
    assert_contains(invert(1, "r.npy", "-o", "cm.fits", "--memory", "50").err, "this job needs");

    aom_error error;
    assert_ok(rig_process_start(&self->other,
                                RIG_ARGV("aomatmul-recon", "invert", "r.npy", "--method", "cg",
                                         "--threads", "1", "-o", "cm.fits"),
                                "log", &error));
    for (bool shown = false; !shown;) {
        assert_false(rig_process_wait(&self->other, 20 * AOM_MS));
        char *log = read_file("log", NULL);
        shown = strstr(log, "iterating: ");
        free(log);
    }
    rig_process_signal(&self->other, SIGINT);
    assert_true(rig_process_wait(&self->other, 60 * AOM_SECOND));
    assert_int_equal(self->other.status, 128 + SIGINT);
    char *log = read_file("log", NULL);
    assert_contains(log, "nothing was written");
    free(log);
    assert_int_equal(files_matching(self, "cm.fits*", NULL), 0);
}

#define in_scene(test) cmocka_unit_test_setup_teardown(test, scene_enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scene(the_matrix_comes_with_a_report_a_header_and_a_plot),
        in_scene(each_mirror_takes_its_own_options_and_may_have_its_own_file),
        in_scene(a_square_response_needs_its_orientation),
        in_scene(the_daemon_takes_the_modal_pair_as_it_is),
        in_scene(a_failure_leaves_the_old_files_alone),
        in_scene(long_work_shows_progress_and_stops_on_ctrl_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
