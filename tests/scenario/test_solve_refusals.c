/* aomatmul-fringe solve: what it refuses, and that it then leaves every file as it was. */
#include "support/solving.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct refusal {
    int status;
    const char *part, *words[6];
} refusal;

static void check_untouched(const scene *self)
{
    char *kept = read_file("g.fits", NULL);
    assert_string_equal(kept, "old");
    free(kept);
    assert_int_equal(files_matching(self, "*.part", NULL) + files_matching(self, "r.uvfits", NULL),
                     0);
}

static void check_refusals(const scene *self, const refusal *cases, size_t count)
{
    write_file("g.fits", "old", 3);
    for (const refusal *each = cases; each < cases + count; each++) {
        const char *const *words = each->words;
        said report = solve(each->status, "-o", "g.fits", "--residual", "r.uvfits", words[0],
                            words[1], words[2], words[3], words[4], words[5]);
        assert_contains(report.err, each->part);
        check_untouched(self);
    }
}

static void a_model_of_other_data_is_refused(void **state)
{
    simulate("d", "a.fits");
    simulate("channels", "a.fits", "--channels", "7");
    simulate("band", "a.fits", "--frequency", "150.1e6");
    simulate("rows", "a.fits", "--times", "5");
    simulate("centre", "a.fits", "--ra", "10.01");
    simulate("date", "a.fits", "--date", "2024-03-21T12:00");
    simulate("lst", "a.fits", "--longitude", "10");
    aom_visibilities rows = solving_read("d");
    rows.baselines[269] = rows.baselines[268];
    solving_write("order", "d", &rows);
    aom_visibilities_free(&rows);
    write_file("layout.txt", "0 0 0\n10 0 0\n0 20 0\n", 20);
    simulate("antennas", "a.fits");
    const refusal cases[] = {
        {1,
         "channels is no model of d: it has 7 channels, and the data 8",
         {"d", "a.fits", "channels"}},
        {1, "its channel 1 is at 150100000 Hz", {"d", "band"}},
        {1, "225 rows, and the data 270", {"d", "rows"}},
        {1, "3 antennas, and the data 10", {"d", "antennas"}},
        {1, "its phase centre is at RA 10.01,", {"d", "centre"}},
        {1, "row 1: its time is 86400 s after", {"d", "date"}},
        {1, "row 1: its uvw are", {"d", "lst"}},
        {1, "row 270: its antennas are 8 and 10, and the data's 9 and 10", {"d", "order"}},
    };
    check_refusals(*state, cases, COUNT(cases));
}

static void mistakes_are_named(void **state)
{
    simulate("d", "a.fits");
    simulate("north", "a.fits", "--latitude", "58");
    solving_draw_gains("two.fits", (size_t[]){6, 6}, 2, 8);
    write_file("few.txt", "1 0\n1 0\n", 8);
    aom_visibilities rows = solving_read("d");
    memset(rows.weights, 0, rows.rows * rows.channels * AOM_PRODUCTS * sizeof(float));
    solving_write("flagged", "d", &rows);
    aom_visibilities_free(&rows);
    assert_int_equal(symlink("d", "link"), 0);
    size_t size = 0;
    char *bytes = read_file("d", &size);
    write_file("cut", bytes, size / 2);
    const refusal cases[] = {
        {2, "data and a model are needed", {"d"}},
        {2, "once for each of the 1 models", {"d", "a.fits", "--interval=1", "--interval=2"}},
        {2, "or all, not \"2.5\"", {"d", "a.fits", "--interval=2.5"}},
        {2, "--block-channels needs", {"d", "a.fits", "--block-channels=0"}},
        {2, "--step must be", {"d", "a.fits", "--step=2"}},
        {2, "not both", {"d", "a.fits", "--reference=1", "--zero-mean"}},
        {2, "without --corrected", {"d", "a.fits", "--direction=1"}},
        {2, "from 1 to 1", {"d", "a.fits", "--direction=2", "--corrected=c"}},
        {2, "--beam is for a sky table", {"d", "d", "--beam=gaussian"}},
        {1, "has no antenna \"11\"", {"d", "a.fits", "--reference=11"}},
        {1, "cuda:15", {"d", "a.fits", "--device=cuda:15"}},
        {1, "absent", {"d", "absent"}},
        {1, "layout.txt", {"d", "layout.txt"}},
        {1, "a.fits", {"a.fits", "d"}},
        {1, "cut", {"d", "cut"}},
        {1, "two.fits: its directions number 2", {"d", "a.fits", "--start=two.fits"}},
        {1, "few.txt: the gains are for 2 antennas", {"d", "a.fits", "--start=few.txt"}},
        {1, "all of c.fits is below the horizon", {"north", "a.fits", "c.fits"}},
        {1, "nothing can be solved", {"flagged", "a.fits"}},
        {1, "every fit diverged", {"d", "a.fits", "a.fits", "a.fits", "--step=1"}},
        {1, "g.fits is an input", {"d", "g.fits"}},
        {1, "g.fits is an input", {"d", "a.fits", "--start=./g.fits"}},
        {1, "link is an input", {"d", "a.fits", "--corrected=link"}},
        {1, "a.fits is an input", {"d", "a.fits", "--corrected=a.fits"}},
        {1, "is also the file of", {"d", "a.fits", "--corrected=./r.uvfits"}},
        {1,
         "is also the file of --beams",
         {"d", "a.fits", "--beams=few.txt", "--corrected=few.txt"}},
        {1, "no/such", {"d", "a.fits", "--corrected=no/such"}},
    };
    check_refusals(*state, cases, COUNT(cases));
    char *after = read_file("d", NULL);
    assert_memory_equal(after, bytes, size);
    free(after);
    free(bytes);
    assert_contains(solve(2, "d", "a.fits").err, "-o must name");
    assert_contains(solve(0, "--help").out, "Example: aomatmul-fringe solve ");
}

/* The table fits under the limit, and the residual does not. */
static void a_lack_of_room_is_found_before_the_work(void **state)
{
    simulate("d", "a.fits");
    write_file("g.fits", "old", 3);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max}), 0);
    said report = solve(1, "d", "a.fits", "-o", "g.fits", "--residual", "r.uvfits");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_contains(report.err, "bytes in r.uvfits");
    check_untouched(*state);
}

/* No float reaches that tolerance, so this would take hours. */
static void long_work_shows_progress_and_stops_on_ctrl_c(void **state)
{
    simulate("d", "a.fits", "--noise", "1", "--channels", "64");
    write_file("g.fits", "old", 3);
    background_start(*state, RIG_ARGV("aomatmul-fringe", "solve", "d", "a.fits",
                                      "--block-channels=1", "--tolerance=1e-12", "--iterations=1e6",
                                      "--threads=1", "-o", "g.fits", "--residual", "r.uvfits"));
    said words = background_interrupt(*state, SIGINT);
    assert_contains(words.out, "nothing was written");
    assert_contains(words.out, " of 270\n");
    check_untouched(*state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        solving_test(a_model_of_other_data_is_refused),
        solving_test(mistakes_are_named),
        solving_test(a_lack_of_room_is_found_before_the_work),
        solving_test(long_work_shows_progress_and_stops_on_ctrl_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
