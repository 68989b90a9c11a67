/* aomatmul-recon and aomatmul-fringe under mpirun. Each rank works in a folder of its own, as on a
 * host of its own, so what a rank reads and writes can be told from the others'. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <aomatmul/uvfits.h>

#include "support/background.h"
#include "support/fits_tables.h"
#include "support/inverting.h"
#include "support/ranked.h"
#include "support/turbulence.h"

#define RANKS 3
#define TELESCOPE                                                                                  \
    "pupil = { diameter = 2; }; sensors = ({ subapertures = 4; noise = 0.02; });\n"                \
    "mirror = { actuators = 5; }; atmosphere = { r0 = 0.15; L0 = 25; };\n"
#define LAYOUT "100 200 5\n0 0 0\n-30 12 1\n55 -80 2\n"
#define SKY                                                                                        \
    "=MAIN NAME:8A RA:D DEC:D COMP_TYPE:1A MOD_TYPE:3A NORM_COMP_PL:D ALPHA_PL:D\n"                \
    "dot 1 -29 P pl 1 0\nspot 3 -27 P pl 2 -0.7\n"

#define INVERT "recon invert response.npy --method cg --tolerance 1e-12 -o out.fits"
#define MMSE "recon mmse telescope.conf --budget -o out.fits"
#define SIMULATE                                                                                   \
    "fringe simulate layout.txt sky.fits --latitude -26.7 --frequency 150e6 --channels 3 "         \
    "--channel-width 1e6 --gains gains.txt -o out.fits"
#define ENDLESS_INTEGRAL                                                                           \
    "recon covariance telescope.conf --kind zernike --modes 860 --tolerance 1e-14 -o out.fits"
#define ENDLESS_SIMULATION                                                                         \
    "fringe simulate layout.txt crowd.fits --latitude -26.7 --frequency 150e6 --times 100000 "     \
    "--chunk 8 -o out.fits"

typedef struct way {
    rig_ranks ranks;
    const char *devices;
} way;

static const way alone = {{0}, "cpu"}, two = {{2, false}, "cpu"}, three = {{3, false}, "cpu"},
                 two_by_tcp = {{2, true}, "cpu"}, three_by_tcp = {{3, true}, "cpu"},
                 two_on_gpu = {{2, false}, "cuda:0"};

static aom_path_text file_of(const scene *self, int rank, const char *name)
{
    return rig_scratch_file(&self->scratch, aom_path_format("%d/%s", rank, name).text);
}

static void put_text(const scene *self, int rank, const char *name, const char *text)
{
    write_file(file_of(self, rank, name).text, text, strlen(text));
}

static void put_table(const scene *self, int rank, const char *name, table values)
{
    aom_error error;
    aom_operand operand = table_operand(values);
    assert_ok(rig_write_npy(file_of(self, rank, name).text, &operand.array, &error));
}

static void put_sky(const scene *self, int rank, const char *name, const char *text)
{
    assert_int_equal(fits_tables_write(file_of(self, rank, name).text, text), 0);
}

/* Returns the response. */
static table lay_out(const scene *self)
{
    ranked_require();
    table response = table_random(23, 60);
    for (int rank = 0; rank < RANKS; rank++) {
        assert_int_equal(mkdir(file_of(self, rank, "").text, 0700), 0);
        put_table(self, rank, "response.npy", response);
        put_table(self, rank, "modes.npy", table_cosines(0, 2, 23));
        put_text(self, rank, "telescope.conf", TELESCOPE);
        put_text(self, rank, "layout.txt", LAYOUT);
        put_text(self, rank, "gains.txt", "1 0\n2 0.5\n0.5 -1\n1 1\n");
        put_sky(self, rank, "sky.fits", SKY);
    }
    return response;
}

static int clear_away(void **state)
{
    table_free_all();
    return scene_teardown(state);
}

/* `line` is a shell's, and starts with what follows "aomatmul-". $RANK is the rank. */
static void start(scene *self, way how, const char *line)
{
    aom_error error;
    aom_path_text program;
    rig_command command;
    assert_ok(rig_program_find("aomatmul-recon", &program, &error));
    program.text[strlen(program.text) - strlen("recon")] = '\0';
    aom_path_text script = aom_path_format(
        "RANK=${OMPI_COMM_WORLD_RANK:-0}; cd \"$1/$RANK\" && exec \"$0\"%s --device %s", line,
        how.devices);
    aom_path_text folder = rig_scratch_file(&self->scratch, "");
    assert_ok(rig_ranks_command(how.ranks,
                                RIG_ARGV("/bin/sh", "-c", script.text, program.text, folder.text),
                                &command, &error));
    background_start(self, command.argv);
}

static said run(scene *self, way how, int status, const char *line)
{
    start(self, how, line);
    return background_end(self, status);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void check_once(const said *words, const char *part)
{
    if (occurrences(words->out, part) != 1)
        fail_because("\"%s\" is not said once:\n%s", part, words->out);
}

/* Only rank 0 may have written. */
static table result_of(const scene *self)
{
    aom_error error;
    aom_array array;
    assert_int_equal(files_matching(self, "*/out*", NULL), 1);
    assert_ok(aom_array_load(file_of(self, 0, "out.fits").text, &array, NULL, &error));
    table values = table_of(&array);
    aom_array_free(&array);
    assert_int_equal(remove(file_of(self, 0, "out.fits").text), 0);
    return values;
}

static way way_of(const scene *self)
{
    const way *how = self->parameter;
    aom_compute_destroy(computing_open(how->devices));
    return *how;
}

static void test_invert_gives_the_pseudo_inverse(void **state)
{
    way how = way_of(*state);
    table response = lay_out(*state);
    said words = run(*state, how, 0, INVERT " --json");
    check_once(&words, "\"iterations\"");
    assert_tables(result_of(*state), table_inverse(response), 1e-6);
}

static void test_a_filtered_rebuild_agrees_with_one_rank(void **state)
{
    static const char line[] = INVERT " --filter modes.npy --start start.npy --modal-matrix "
                                      "modal.fits --projection projection.fits";
    way how = way_of(*state);
    table earlier = table_inverse(lay_out(*state));
    for (int rank = 0; rank < RANKS; rank++)
        put_table(*state, rank, "start.npy", earlier);
    run(*state, alone, 0, line);
    table truth = result_of(*state);
    run(*state, how, 0, line);
    assert_tables(result_of(*state), truth, 1e-6);
    assert_int_equal(files_matching(*state, "*/modal*", NULL), 1);
}

static void test_mmse_agrees_with_one_rank(void **state)
{
    way how = way_of(*state);
    lay_out(*state);
    run(*state, alone, 0, MMSE);
    table truth = result_of(*state);
    said words = run(*state, how, 0, MMSE);
    check_once(&words, "Strehl");
    assert_tables(result_of(*state), truth, 1e-5);
}

/* Noll's figure, for Kolmogorov turbulence. */
static void test_covariance_gives_the_variance_of_tilt(void **state)
{
    way how = way_of(*state);
    lay_out(*state);
    run(*state, how, 0,
        "recon covariance telescope.conf --kind zernike --modes 2 --r0 2 --L0 infinity -o "
        "out.fits");
    assert_within(result_of(*state).at[0], 0.448879, 1e-4);
}

static table visibilities_of(const scene *self)
{
    aom_error error;
    aom_uvfits *file = NULL;
    aom_visibilities all;
    assert_int_equal(files_matching(self, "*/out*", NULL), 1);
    assert_ok(aom_uvfits_open(file_of(self, 0, "out.fits").text, &file, &error));
    assert_ok(aom_visibilities_create(aom_uvfits_rows(file), 3, &all, &error));
    assert_ok(aom_uvfits_read(file, 0, &all, &error));
    table values = table_zeros(all.rows, 2 * all.channels * AOM_PRODUCTS);
    memcpy(values.at, all.values, values.rows * values.columns * sizeof *values.at);
    aom_visibilities_free(&all);
    aom_uvfits_close(file);
    assert_int_equal(remove(file_of(self, 0, "out.fits").text), 0);
    return values;
}

static void test_simulate_agrees_with_one_rank(void **state)
{
    way how = way_of(*state);
    lay_out(*state);
    run(*state, alone, 0, SIMULATE " --times 2001 --noise 0.1");
    table truth = visibilities_of(*state);
    said words = run(*state, how, 0, SIMULATE " --times 2001 --noise 0.1");
    check_once(&words, "wrote");
    assert_tables(visibilities_of(*state), truth, 1e-6);
}

static void check_refusal(scene *self, int status, const char *line, const char *part)
{
    said words = run(self, way_of(self), status, line);
    check_once(&words, part);
    assert_int_equal(files_matching(self, "*/out*", NULL), 0);
}

static void test_stale_copies_are_found(void **state)
{
    table response = lay_out(*state);
    CELL(response, 22, 59) *= 1.0001;
    put_table(*state, 1, "response.npy", response);
    check_refusal(*state, 1, INVERT, "differ in the responses");
    char *text = text_replaced(TELESCOPE, "0.15", "0.16");
    put_text(*state, 1, "telescope.conf", text);
    free(text);
    check_refusal(*state, 1, MMSE, "differ in the telescope's description");
    put_text(*state, 1, "gains.txt", "1 0\n2 0.5\n0.5 -1\n1 1.1\n");
    check_refusal(*state, 1, SIMULATE, "differ in the gains");
    put_sky(*state, 1, "sky.fits", SKY "more 1 -28 P pl 1 0\n");
    check_refusal(*state, 1, SIMULATE, "differ in the sky");
}

static void test_one_rank_that_fails_gives_one_error(void **state)
{
    lay_out(*state);
    assert_int_equal(remove(file_of(*state, 2, "response.npy").text), 0);
    check_refusal(*state, 1, INVERT, "rank 2 on ");
    check_refusal(*state, 1, MMSE " --maps nowhere/maps.fits", "cannot create nowhere/maps.fits");
    check_refusal(*state, 1, MMSE " --seed $RANK", "differ in their command lines");
    check_refusal(*state, 2, MMSE " --nonsense", "Usage:");
}

static void test_what_is_not_shared_runs_once_or_is_refused(void **state)
{
    table response = lay_out(*state);
    assert_int_equal(remove(file_of(*state, 1, "response.npy").text), 0);
    said words = run(*state, way_of(*state), 0, "recon invert response.npy -o out.fits");
    check_once(&words, "rank 0 does it alone");
    assert_tables(result_of(*state), table_inverse(response), 1e-6);
    words = run(*state, way_of(*state), 0, "fringe solve --help");
    check_once(&words, "Usage:");
    check_refusal(*state, 2, "fringe track", "start it without mpirun");
}

/* Signals a rank, or with -1 mpirun, once the work shows progress. */
static said interrupt(scene *self, const char *line, int rank, int signal)
{
    static const char older[] = "an older result";
    put_text(self, 0, "out.fits", older);
    start(self, way_of(self), line);
    aom_path_text log = rig_scratch_file(&self->scratch, "background.log");
    int64_t deadline = aom_now() + PATIENCE;
    for (bool shown = false; !shown; aom_sleep(10 * AOM_MS)) {
        assert_true(background_runs(self, deadline));
        char *text = read_file(log.text, NULL);
        shown = strstr(text, "simulating") || strstr(text, "integrating");
        free(text);
    }
    pid_t victim = rank < 0 ? self->other.pid : rig_rank_process(&self->other, rank);
    assert_true(victim > 0);
    assert_int_equal(kill(victim, signal), 0);
    assert_true(rig_process_wait(&self->other, PATIENCE));
    assert_int_not_equal(self->other.status, 0);
    char *left = read_file(file_of(self, 0, "out.fits").text, NULL);
    assert_string_equal(left, older);
    free(left);
    assert_int_equal(files_matching(self, "*/out*", NULL), 1);
    return background_end(self, self->other.status);
}

static void test_a_signal_to_any_rank_stops_an_integral(void **state)
{
    lay_out(*state);
    said words = interrupt(*state, ENDLESS_INTEGRAL, 0, SIGINT);
    check_once(&words, "nothing was written");
    words = interrupt(*state, ENDLESS_INTEGRAL, 2, SIGTERM);
    check_once(&words, "nothing was written");
    check_once(&words, "rank 2 on ");
}

static void test_a_stopped_simulation_leaves_no_part(void **state)
{
    enum {
        STARS = 20000
    };
    static const char star[] = "star 1 -29 P pl 1 0\n";
    lay_out(*state);
    char *crowd = malloc(sizeof SKY + STARS * sizeof star);
    assert_non_null(crowd);
    char *end = stpcpy(crowd, SKY);
    for (int i = 0; i < STARS; i++)
        end = stpcpy(end, star);
    for (int rank = 0; rank < RANKS; rank++)
        put_sky(*state, rank, "crowd.fits", crowd);
    free(crowd);
    const struct {
        int rank, signal;
    } blows[] = {{1, SIGTERM}, {1, SIGKILL}, {-1, SIGINT}};
    for (size_t i = 0; i < COUNT(blows); i++) {
        said words = interrupt(*state, ENDLESS_SIMULATION, blows[i].rank, blows[i].signal);
        assert_true(occurrences(words.out, "nothing was written") <= 1);
    }
}

#define on(test, how)                                                                              \
    {                                                                                              \
#test ": " #how, test, scene_setup, clear_away, (void *)&(how)                             \
    }
#define on_each(test)                                                                              \
    on(test, two), on(test, three), on(test, two_by_tcp), on(test, three_by_tcp),                  \
        on(test, two_on_gpu)

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_each(test_invert_gives_the_pseudo_inverse),
        on_each(test_mmse_agrees_with_one_rank),
        on_each(test_simulate_agrees_with_one_rank),
        on(test_a_filtered_rebuild_agrees_with_one_rank, three),
        on(test_a_filtered_rebuild_agrees_with_one_rank, two_on_gpu),
        on(test_covariance_gives_the_variance_of_tilt, three_by_tcp),
        on(test_stale_copies_are_found, two),
        on(test_one_rank_that_fails_gives_one_error, three_by_tcp),
        on(test_what_is_not_shared_runs_once_or_is_refused, three),
        on(test_a_signal_to_any_rank_stops_an_integral, three),
        on(test_a_stopped_simulation_leaves_no_part, two_by_tcp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
