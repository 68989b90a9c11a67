/* Writing UVFITS, and reading it back. scenario/test_pyuvdata has another's reader and writer. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fringe/files/uvfits.h"
#include "fringe/numbers.h"
#include "support/fits_check.h"
#include "support/recording.h"

static void assert_same(const recording *made, const char *path)
{
    aom_error error;
    aom_uvfits *file;
    aom_visibilities read;
    assert_ok(aom_uvfits_open(path, &file, &error));
    const aom_observation *got = aom_uvfits_observation(file), *put = &made->observation;
    assert_int_equal(aom_uvfits_rows(file), made->block.rows);
    assert_int_equal(got->antenna_count, put->antenna_count);
    assert_int_equal(got->channels, put->channels);
    for (size_t i = 0; i < put->antenna_count; i++) {
        const aom_antenna *a = &got->antennas[i], *b = &put->antennas[i];
        assert_string_equal(a->name, b->name);
        assert_true(fabs(a->east - b->east) + fabs(a->north - b->north) +
                        fabs(a->height - b->height) <
                    1e-9);
    }
    for (size_t i = 0; i < put->channels; i++)
        assert_true(fabs(got->frequencies[i] / put->frequencies[i] - 1) < 1e-15);
    assert_true(fabs(got->channel_width / put->channel_width - 1) < 1e-9);
    assert_true(fabs(got->latitude - put->latitude) + fabs(got->longitude - put->longitude) <
                1e-12);
    assert_true(fabs(got->altitude - put->altitude) < 1e-6);
    assert_true(fabs(got->ra - put->ra) + fabs(got->dec - put->dec) < 1e-15);
    assert_true(fabs(got->date - put->date) < 1e-11 && fabs(got->lst - put->lst) < 1e-10);

    assert_ok(aom_visibilities_create(made->block.rows, put->channels, &read, &error));
    assert_ok(aom_uvfits_read(file, 0, &read, &error));
    for (size_t i = 0; i < read.rows; i++) {
        const aom_baseline *a = &read.baselines[i], *b = &made->block.baselines[i];
        assert_true(a->first == b->first && a->second == b->second && a->duration == b->duration);
        assert_true(fabs(a->time - b->time) < 1e-6);
        for (int k = 0; k < 3; k++)
            assert_true(fabs(a->uvw[k] - b->uvw[k]) <= 1e-14 * fabs(b->uvw[k]));
    }
    size_t samples = read.rows * read.channels * AOM_PRODUCTS;
    assert_memory_equal(read.values, made->block.values, samples * sizeof *read.values);
    assert_memory_equal(read.weights, made->block.weights, samples * sizeof *read.weights);
    aom_visibilities_free(&read);
    aom_uvfits_close(file);
}

static size_t count_files(const char *folder)
{
    size_t count = 0;
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

static void what_is_written_comes_back(void **state)
{
    static const size_t sizes[][2] = {{2, 1}, {5, 3}, {255, 2}, {256, 2}, {AOM_MAX_ANTENNAS, 1}};
    test_path path = path_in(*state, "a [1].uvfits");
    for (size_t i = 0; i < COUNT(sizes); i++) {
        recording made = recording_make(sizes[i][0], sizes[i][1], 40);
        recording_save(&made, path.text, &(aom_uvfits_options){.east_west = i % 2});
        assert_same(&made, path.text);
        recording_free(&made);
    }
    assert_int_equal(count_files(*state), 1);
}

static void any_channels_and_any_sidereal_time_come_back(void **state)
{
    test_path path = path_in(*state, "a.uvfits");
    recording made = recording_make(4, 6, 10);
    made.observation.lst = 1.25;
    strcpy(made.antennas[2].name, "a name of thirty-one characters");
    for (int kind = 0; kind < 3; kind++) {
        for (int i = 0; i < 6; i++)
            made.frequencies[i] = kind == 0   ? AOM_LIGHT_SPEED / (2e-6 + 7e-8 * i)
                                  : kind == 1 ? 2e8 - 1e6 / 3 * i
                                              : 1.5e8;
        recording_save(&made, path.text, NULL);
        assert_same(&made, path.text);
    }
    recording_free(&made);
}

/* Rows of both sizes, since cfitsio buffers small writes and not large ones. */
static void blocks_come_in_any_order(void **state)
{
    aom_error error;
    test_path path = path_in(*state, "a.uvfits");
    for (size_t channels = 3; channels <= 700; channels += 697) {
        recording made = recording_make(6, channels, 70);
        aom_uvfits_writer *writer;
        assert_ok(aom_uvfits_create(path.text, &made.observation, 70, NULL, &writer, &error));
        for (size_t i = 0; i < 7; i++) {
            size_t first = (5 + 3 * i) % 7 * 10, at = first * channels * AOM_PRODUCTS;
            aom_visibilities part = {10, channels, made.block.baselines + first,
                                     made.block.values + at, made.block.weights + at};
            assert_ok(aom_uvfits_write(writer, first, &part, &error));
        }
        assert_ok(aom_uvfits_finish(writer, &error));
        aom_uvfits_writer_free(writer);
        assert_same(&made, path.text);
        recording_free(&made);
    }
}

static void check_stored(const recording *made, const char *path, bool east_west)
{
    static const int orders[2][4] = {{AOM_XX, AOM_YY, AOM_XY, AOM_YX},
                                     {AOM_YY, AOM_XX, AOM_YX, AOM_XY}};
    fitsfile *fits = written_open(path);
    double xyz[3], parameters[10], numbers[12];
    assert_string_equal(written_text(fits, "EXTNAME").text, "AIPS AN");
    assert_string_equal(written_text(fits, "RDATE").text, "2023-02-25");
    /* The mean one is 280.46061837 + 360.98564736629 (JD - 2451545), and nutation under 0.005. */
    assert_true(fabs(written_number(fits, "GSTIA0") - 154.6019) < 0.005);
    written_cell(fits, "STABXYZ", 0, xyz, 3);
    assert_true(fabs(xyz[0] - 94.3306565) + fabs(xyz[1] - 100) + fabs(xyz[2] - 176.4276827) < 1e-6);
    assert_true(written_value(fits, "POLAA", 1) == (east_west ? 90 : 0));
    int status = 0;
    fits_movabs_hdu(fits, 1, NULL, &status);
    fits_read_grppar_dbl(fits, 1, 1, 10, parameters, &status);
    fits_read_img_dbl(fits, 1, 1, 12, 0, numbers, &(int){0}, &status);
    assert_int_equal(status, 0);
    assert_true(written_number(fits, "BITPIX") == -32 && written_number(fits, "NAXIS") == 6);
    assert_string_equal(written_text(fits, "IAUORDER").text, east_west ? "F" : "T");
    assert_true(written_number(fits, "PZERO5") == 2460000.5);
    const aom_baseline *row = made->block.baselines;
    assert_true(parameters[0] == (float)(row->uvw[0] / AOM_LIGHT_SPEED));
    assert_true(parameters[3] == (made->observation.antenna_count < 256
                                      ? 256 * (row->first + 1) + row->second + 1
                                      : 2048 * (row->first + 1) + row->second + 1 + 65536));
    assert_true(fabs(parameters[4] + parameters[5] - (0.75 + row->time / 86400)) < 1e-14);
    for (size_t i = 0; i < 4; i++) {
        aom_complex value = made->block.values[orders[east_west][i]];
        assert_true(numbers[3 * i] == value.re && numbers[3 * i + 1] == value.im);
        assert_true(numbers[3 * i + 2] == made->block.weights[orders[east_west][i]]);
    }
    written_close(fits);
}

static void the_file_has_the_usual_form(void **state)
{
    test_path path = path_in(*state, "a.uvfits");
    for (size_t large = 0; large < 2; large++) {
        recording made = recording_make(255 + large, 2, 3);
        made.antennas[0] = (aom_antenna){"first", 100, 200, 5};
        recording_save(&made, path.text, &(aom_uvfits_options){.east_west = large});
        check_stored(&made, path.text, large);
        recording_free(&made);
    }
}

static void a_copy_differs_only_in_what_is_written(void **state)
{
    aom_error error;
    aom_uvfits *original;
    aom_uvfits_writer *writer;
    test_path path = path_in(*state, "a.uvfits"), copy = path_in(*state, "b.uvfits");
    recording made = recording_make(5, 3, 200);
    recording_save(&made, path.text, &(aom_uvfits_options){.east_west = true, .telescope = "VLTI"});
    assert_ok(aom_uvfits_open(path.text, &original, &error));
    assert_int_equal(aom_uvfits_create_copy(path.text, original, NULL, &writer, &error), EINVAL);
    assert_contains(error.message, "is the file that is being read");

    char longer[3000] = "";
    memset(longer, 'x', sizeof longer - 1);
    const char *history[] = {"corrected by the test", longer, NULL};
    assert_ok(aom_uvfits_create_copy(copy.text, original, history, &writer, &error));
    aom_uvfits_close(original);
    size_t at = (size_t)7 * 3 * AOM_PRODUCTS;
    made.block.values[at + AOM_XY] = (aom_complex){3, -4};
    made.block.weights[at + AOM_YY] = -2;
    aom_visibilities part = {1, 3, &(aom_baseline){0}, made.block.values + at,
                             made.block.weights + at};
    assert_ok(aom_uvfits_write(writer, 7, &part, &error));
    assert_ok(aom_uvfits_finish(writer, &error));
    aom_uvfits_writer_free(writer);
    assert_same(&made, copy.text);
    char *bytes = read_file(copy.text, NULL);
    assert_contains(bytes, "HISTORY corrected by the test");
    assert_contains(bytes, "TELESCOP= 'VLTI");
    free(bytes);
    recording_free(&made);
}

static void a_failed_writing_leaves_the_old_file(void **state)
{
    aom_error error;
    aom_uvfits_writer *writer;
    test_path path = path_in(*state, "a.uvfits");
    recording made = recording_make(3, 2, 4);
    write_file(path.text, "old", 3);
    assert_ok(aom_uvfits_create(path.text, &made.observation, 5, NULL, &writer, &error));
    assert_int_equal(aom_uvfits_write(writer, 2, &made.block, &error), EINVAL);
    assert_contains(error.message, "has 5 rows");
    assert_ok(aom_uvfits_write(writer, 0, &made.block, &error));
    made.block.values[9].im = 1e39;
    assert_int_equal(aom_uvfits_write(writer, 1, &made.block, &error), ERANGE);
    assert_contains(error.message, "row 3 has 1e+39 Jy");
    made.block.baselines[0].second = 3;
    assert_int_equal(aom_uvfits_write(writer, 1, &made.block, &error), EINVAL);
    assert_int_equal(aom_uvfits_finish(writer, &error), EINVAL);
    assert_contains(error.message, "only 4 of its 5 rows");
    aom_uvfits_writer_free(writer);
    char *kept = read_file(path.text, NULL);
    assert_string_equal(kept, "old");
    free(kept);
    assert_int_equal(count_files(*state), 1);
    recording_free(&made);
}

static void a_row_twice_does_not_make_up_for_a_missing_one(void **state)
{
    aom_error error;
    aom_uvfits_writer *writer;
    recording made = recording_make(3, 2, 2);
    assert_ok(aom_uvfits_create(path_in(*state, "a.uvfits").text, &made.observation, 4, NULL,
                                &writer, &error));
    for (int i = 0; i < 2; i++)
        assert_ok(aom_uvfits_write(writer, 1, &made.block, &error));
    assert_int_equal(aom_uvfits_finish(writer, &error), EINVAL);
    assert_contains(error.message, "written twice");
    aom_uvfits_writer_free(writer);
    assert_int_equal(count_files(*state), 0);
    recording_free(&made);
}

static void names_beyond_ascii_stay_distinct(void **state)
{
    aom_error error;
    aom_uvfits *file;
    test_path path = path_in(*state, "a.uvfits");
    recording made = recording_make(3, 1, 1);
    strcpy(made.antennas[0].name, "\xce\xb1");
    strcpy(made.antennas[2].name, "\xce\xb2");
    recording_save(&made, path.text, NULL);
    assert_ok(aom_uvfits_open(path.text, &file, &error));
    assert_string_equal(aom_uvfits_observation(file)->antennas[0].name, "A1");
    assert_string_equal(aom_uvfits_observation(file)->antennas[2].name, "A3");
    aom_uvfits_close(file);
    recording_free(&made);
}

static void impossible_files_are_refused_at_once(void **state)
{
    aom_error error;
    aom_uvfits_writer *writer;
    test_path path = path_in(*state, "a.uvfits");
    recording made = recording_make(3, 2, 1);
    const aom_observation *observation = &made.observation;
    size_t most = AOM_MAX_UVFITS_ROWS;
    assert_int_equal(aom_uvfits_create(path.text, observation, most + 1, NULL, &writer, &error),
                     EFBIG);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max}), 0);
    int code = aom_uvfits_create(path.text, observation, 10000, NULL, &writer, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(code, EFBIG);
    assert_contains(error.message, "no room for");
    assert_int_equal(
        aom_uvfits_create(path_in(*state, "no/a").text, observation, 1, NULL, &writer, &error),
        ENOENT);
    made.observation.date = 2460000.5e2;
    assert_int_equal(aom_uvfits_create(path.text, observation, 1, NULL, &writer, &error), EINVAL);
    assert_null(writer);
    assert_int_equal(count_files(*state), 0);
    recording_free(&made);
}

/* Frees it, and returns how long its file had become by then. */
static off_t length_at_the_end(aom_uvfits_writer *writer, const char *path)
{
    char name[2 * sizeof(test_path)];
    snprintf(name, sizeof name, "%s.%d.part", path, (int)getpid());
    int file = open(name, O_RDONLY | O_CLOEXEC);
    assert_true(file >= 0);
    aom_uvfits_writer_free(writer);
    off_t length = lseek(file, 0, SEEK_END);
    close(file);
    return length;
}

static void an_abandoned_file_is_not_filled_first(void **state)
{
    aom_error error;
    aom_uvfits_writer *writer;
    test_path path = path_in(*state, "a.uvfits");
    recording made = recording_make(3, 2, 4);
    assert_ok(aom_uvfits_create(path.text, &made.observation, 100000, NULL, &writer, &error));
    assert_ok(aom_uvfits_write(writer, 0, &made.block, &error));
    assert_in_range(length_at_the_end(writer, path.text), 1, 20000);
    assert_int_equal(count_files(*state), 0);
    recording_free(&made);
}

typedef struct watch {
    int calls, allowed;
    aom_progress last;
} watch;

static bool note_progress(void *context, const char *stage, aom_progress progress)
{
    watch *self = context;
    assert_string_equal(stage, "copying");
    assert_true(progress.done > self->last.done);
    self->last = progress;
    return ++self->calls < self->allowed;
}

static void a_long_copy_shows_progress_and_can_be_stopped(void **state)
{
    aom_error error;
    aom_uvfits *original;
    aom_uvfits_writer *writer;
    aom_compute *compute;
    test_path path = path_in(*state, "a.uvfits"), copy = path_in(*state, "b.uvfits");
    recording made = recording_make(5, 64, 700);
    recording_save(&made, path.text, NULL);
    watch seen = {.allowed = 1};
    aom_compute_options options = {.progress = note_progress, .context = &seen};
    assert_ok(aom_compute_create(&options, &compute, &error));
    assert_ok(aom_uvfits_open(path.text, &original, &error));
    assert_int_equal(
        aom_uvfits_copy_within(compute, "copying", copy.text, original, NULL, &writer, &error),
        ECANCELED);
    assert_true(!writer && seen.last.done < 350 && count_files(*state) == 1);

    seen = (watch){.allowed = 100};
    assert_ok(
        aom_uvfits_copy_within(compute, "copying", copy.text, original, NULL, &writer, &error));
    assert_true(seen.calls == 3 && seen.last.done == 700 && seen.last.total == 700);
    assert_ok(aom_uvfits_finish(writer, &error));
    assert_same(&made, copy.text);
    aom_uvfits_writer_free(writer);
    aom_uvfits_close(original);
    aom_compute_destroy(compute);
    recording_free(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(what_is_written_comes_back),
        scratch_test(any_channels_and_any_sidereal_time_come_back),
        scratch_test(blocks_come_in_any_order),
        scratch_test(the_file_has_the_usual_form),
        scratch_test(a_copy_differs_only_in_what_is_written),
        scratch_test(a_failed_writing_leaves_the_old_file),
        scratch_test(an_abandoned_file_is_not_filled_first),
        scratch_test(a_long_copy_shows_progress_and_can_be_stopped),
        scratch_test(a_row_twice_does_not_make_up_for_a_missing_one),
        scratch_test(names_beyond_ascii_stay_distinct),
        scratch_test(impossible_files_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
