/* Names, things that are no array file, and saving. */
#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/file.h"
#include "unit/test_array_files.h"

static const float six[] = {1, 2, 3, 4, 5, 6};

static void names_mean_nothing(void **state)
{
    static const char *const names[] = {
        "matrix", "A.FITS", "really-fits.npy",   "plain.gz",  "plain.Z", " lead",
        "~x",     "-",      "caf\xc3\xa9 (2)+1", "a[1].fits", "!a"};
    char before[PATH_MAX];
    assert_non_null(getcwd(before, sizeof before));
    assert_int_equal(chdir(*state), 0);
    for (size_t i = 0; i < COUNT(names); i++) {
        write_image(names[i], -32, SHAPE(2, 3), "", six);
        assert_loads(names[i], AOM_FLOAT32, "(2, 3)", six);
    }
    assert_int_equal(chdir(before), 0);
}

static void other_things_are_refused_with_the_cause(void **state)
{
    test_path path = path_in(*state, "a.fits");
    assert_refused(path.text, "No such file");
    assert_refused(*state, "is a directory");
    write_file(path.text, "", 0);
    assert_refused(path.text, "empty");
    write_file(path.text, "version 1\n", 10);
    assert_refused(path.text, "neither FITS, .npy nor a table");
    write_file(path.text, "PK\3\4....", 8);
    assert_refused(path.text, ".npz");
    path = path_in(*state, "pipe");
    assert_int_equal(mkfifo(path.text, 0600), 0);
    assert_refused(path.text, "FIFO");
}

static void a_file_that_grows_while_open_is_refused(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, -32, SHAPE(6), "", six);
    aom_error error;
    aom_array_file file;
    aom_array array;
    assert_ok(aom_array_file_open(path.text, &file, &error));
    append_image(path.text, -32, SHAPE(6), "", six);
    assert_int_equal(aom_array_file_read(&file, &file.images[0], &array, &error), EBUSY);
    assert_null(array.data);
    aom_array_file_close(&file);
}

static void every_type_survives_saving(void **state)
{
    static float bits[2 * 3 * 101 * 113];
    random_fill(&(uint64_t){1}, bits, COUNT(bits));
    test_path fits = path_in(*state, "a.fits"), npy = path_in(*state, "a.NPY");
    aom_error error;
    for (aom_type type = AOM_UINT8; type <= AOM_FLOAT64; type++) {
        aom_array array = {type, SHAPE(3, 101, 113), bits};
        assert_ok(aom_array_save(fits.text, &array, &error));
        assert_ok(aom_array_save(npy.text, &array, &error));
        assert_int_equal(assert_loads(fits.text, type, "(3, 101, 113)", bits), 0);
        assert_int_equal(assert_loads(npy.text, type, "(3, 101, 113)", bits), -1);
    }
    aom_array halves = {AOM_FLOAT16, SHAPE(2), (uint16_t[]){0x3c00, 0xc100}};
    assert_ok(aom_array_save(fits.text, &halves, &error));
    assert_ok(aom_array_save(npy.text, &halves, &error));
    assert_loads(fits.text, AOM_FLOAT32, "(2,)", (float[]){1, -2.5F});
    assert_loads(npy.text, AOM_FLOAT16, "(2,)", halves.data);
}

static void saved_fits_has_the_standard_bytes(void **state)
{
    test_path saved = path_in(*state, "saved"), made = path_in(*state, "made");
    aom_error error;
    aom_array array = {AOM_UINT16, SHAPE(1, 2), (uint16_t[]){0, 32769}};
    assert_ok(aom_array_save(saved.text, &array, &error));
    write_image(made.text, 16, array.shape, "BSCALE=1 BZERO=32768", (int16_t[]){INT16_MIN, 1});
    size_t size, expected_size;
    char *bytes = read_file(saved.text, &size), *expected = read_file(made.text, &expected_size);
    assert_int_equal(size, expected_size);
    assert_memory_equal(bytes, expected, size);
    free(bytes);
    free(expected);
}

static size_t count_entries(const char *path)
{
    DIR *directory = opendir(path);
    assert_non_null(directory);
    size_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 2;
}

static void a_failed_save_leaves_the_old_file_alone(void **state)
{
    static float large[1 << 20];
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, -32, SHAPE(6), "", six);
    aom_error error;
    aom_array array = {AOM_FLOAT32, SHAPE(COUNT(large)), large};
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max}), 0);
    int code = aom_array_save(path.text, &array, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_failure(code, &error, path.text, "cannot write: File too large");

    assert_failure(aom_array_save(*state, &array, &error), &error, *state, "not a regular file");
    test_path lost = path_in(*state, "absent/a.fits");
    assert_failure(aom_array_save(lost.text, &array, &error), &error, lost.text, "No such file");
    array = (aom_array){AOM_COMPLEX64, SHAPE(2), large};
    assert_failure(aom_array_save(path.text, &array, &error), &error, path.text, "complex64");
    assert_loads(path.text, AOM_FLOAT32, "(6,)", six);
    assert_int_equal(count_entries(*state), 1);
}

static void saving_keeps_a_files_mode(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_file(path.text, "", 0);
    assert_int_equal(chmod(path.text, 0640), 0);
    aom_error error;
    assert_ok(aom_array_save(path.text, &(aom_array){AOM_UINT8, SHAPE(1), "x"}, &error));
    struct stat status;
    assert_int_equal(stat(path.text, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(names_mean_nothing),
        scratch_test(other_things_are_refused_with_the_cause),
        scratch_test(a_file_that_grows_while_open_is_refused),
        scratch_test(every_type_survives_saving),
        scratch_test(saved_fits_has_the_standard_bytes),
        scratch_test(a_failed_save_leaves_the_old_file_alone),
        scratch_test(saving_keeps_a_files_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
