/* aomatmuld's command line, and what it says of a faulty configuration. */
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <aomatmul/version.h>

#include "loop/keys.h"
#include "support/scene.h"

static size_t count_files(const char *directory)
{
    DIR *folder = opendir(directory);
    assert_non_null(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Both a start and a check must fail, with the same words, and leave nothing behind. */
static void expect_fault(scene *self, int line, const char *part, const char *other_part)
{
    char place[PATH_MAX + 32];
    const char *path = self->daemon.config.text;
    snprintf(place, sizeof place, "error: %s:%d: ", path, line);
    size_t files = count_files(self->scratch.streams);
    for (int check = 0; check < 2; check++) {
        said words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", path, check ? "--check" : NULL));
        assert_contains(words.err, place);
        assert_contains(words.err, part);
        assert_contains(words.err, other_part ? other_part : "");
        assert_string_equal(words.out, "");
        assert_int_equal(count_files(self->scratch.streams), files);
    }
}

static void faulty_keys_are_named_with_their_line(void **state)
{
    static const char *const faults[][3] = {
        {"refrence = \"r.npy\";", "unknown key `refrence`", "did you mean `reference`"},
        {"gate = true;", "did you mean `handshake.gate`"},
        {"handshake = { gat = true; };", "unknown key `handshake.gat`"},
        {"filtre = { gain = 1; };", "did you mean `filter.gain`"},
        {"gian = 1;", "did you mean `filter.gain`"},
        {"clip = { limit = 1; };", "did you mean `filter.limit`"},
        {"state_dir = \"s\";", "`state_dir` belongs outside `loops`"},
        {"alpha = 0,5;", "syntax error", "decimal point"},
        {"wait = \342\200\234spin\342\200\235;", "not ASCII", "curly quote"},
        {"cores = [0);", "`)` does not close the `[`"},
        {"priority = 4294967297;", "from 1 to 99, not 4294967297"},
        {"priority = 0x100000001;", "from 1 to 99, not 4294967297"},
        {"handshake = true;", "must be a group"},
        {"alpha = ;", "syntax error"},
        {"alpha = 1; alpha = 2;", "duplicate"},
        {"alpha = \"one\";", "alpha: must be a number"},
        {"alpha = 1e999;", "alpha: must be a number"},
        {"create_output = 1;", "must be true or false"},
        {"wait = \"poll\";", "must be \"spin\" or \"block\", not \"poll\""},
        {"priority = 100;", "from 1 to 99, not 100"},
        {"priority = 1.5;", "whole number"},
        {"handshake = { gate_timeout = 0; };", "handshake.gate_timeout: must be"},
        {"cores = [-1];", "cores: entry 1"},
        {"cores = [0, 1];", "one entry for each partition: 1, not 2"},
        {"devices = [\"cpu\", \"cpu\"]; cores = [0, 0]; priority = 9;", "`priority` is refused"},
        {"devices = \"cpu\";", "a list in square brackets"},
        {"devices = [\"gpu\"];", "\"gpu\""},
        {"devices = [\"cuda:63\"];", "cuda:63"},
        {"devices = [\"cpu\"]; engine = \"cublas\";", "cublas"},
        {"engine = \"blas\"; precision = \"f16\";", "\"blas\" stores float32 only"},
        {"engine = \"cublas\"; precision = \"f16\";", "\"cublas\" stores float32 only"},
        {"engine = \"milk\"; precision = \"f16\";", "\"milk\" stores float32 only"},
        {"output_shape = [5, 1, 1];", "one or two lengths"},
        {"reference = \"absent.npy\";", "absent.npy", "No such file"},
        {"reference = \"seven.npy\";", "(7,) does not fit", "\"ho_in\" of shape (1, 12)"},
        {"offset = \"seven.npy\";", "(7,) does not fit", "\"ho_out\" of shape (1, 5)"},
        {"reference = \"nan.npy\";", "nan.npy", "NaN"},
        {"reference = \"huge.npy\";", "huge.npy", "float32"},
    };
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_save(ho, "seven.npy", AOM_FLOAT64, SHAPE(7), (double[7]){0});
    client_save(ho, "nan.npy", AOM_FLOAT64, SHAPE(12), (double[12]){1, NAN});
    client_save(ho, "huge.npy", AOM_FLOAT64, SHAPE(12), (double[12]){1, 1e300});
    for (size_t i = 0; i < COUNT(faults); i++) {
        snprintf(ho->keys, sizeof ho->keys, "%s", faults[i][0]);
        scene_configure(self);
        expect_fault(self, 2, faults[i][1], faults[i][2]);
    }
}

/* It is the second loop that is at fault, and the first must not have begun. */
static void faulty_matrices_are_named_with_their_line(void **state)
{
    scene *self = *state;
    client *tt = scene_add_bare(self, "tt", 2, 8), *ho = scene_add(self, "ho", 5, 12);
    client_create_input(tt, AOM_FLOAT32, SHAPE(8));
    client_keys(tt, "create_output = true;");
    scene_configure(self);
    const char *path = ho->matrix_file.text;

    client_save(ho, "ho.npy", AOM_FLOAT32, SHAPE(4, 11), ho->matrix);
    expect_fault(self, 3, "shape (4, 11) does not fit", "\"ho_in\" of shape (1, 12)");
    ho->matrix[2 * 12 + 7] = NAN;
    client_save(ho, "ho.npy", AOM_FLOAT32, SHAPE(5, 12), ho->matrix);
    expect_fault(self, 3, "NaN", "[2, 7]");
    write_file(path, "not an array", 12);
    expect_fault(self, 3, path, NULL);
    assert_int_equal(remove(path), 0);
    expect_fault(self, 3, path, "No such file");
    assert_int_equal(mkfifo(path, 0600), 0);
    expect_fault(self, 3, path, "regular file");
}

static void a_matrix_is_checked_while_streams_are_absent(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    scene_configure(self);
    client_save(ho, "ho.npy", AOM_FLOAT32, SHAPE(6, 6), ho->matrix);
    expect_fault(self, 1, "fits both ways round", "set orientation");
    ho->matrix[0] = INFINITY;
    client_save(ho, "ho.npy", AOM_FLOAT32, SHAPE(5, 12), ho->matrix);
    expect_fault(self, 1, "ho.npy", "[0, 0]");
}

static void streams_of_the_wrong_kind_are_refused(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_configure(self);
    aom_stream_close(
        must_create(self->scratch.streams, ho->output,
                    (aom_stream_spec){.type = AOM_FLOAT64, .shape = SHAPE(5), .replace = true}));
    expect_fault(self, 1, "\"ho_out\" is float64", "must be float32");
    client_create_input(ho, AOM_COMPLEX64, SHAPE(12));
    expect_fault(self, 1, "\"ho_in\" is complex64", "must be real");
}

static void faulty_lists_of_loops_are_refused(void **state)
{
#define LOOP(name, input, output)                                                                  \
    "{ name = \"" name "\"; input = \"" input "\"; output = \"" output "\"; matrix = \"m\"; }"
    static const char *const faults[][2] = {
        {"\n{ name = \"a\"; input = \"i\"; output = \"o\"; }", "the key `matrix` is missing"},
        {"\n" LOOP("a", "i", "i"), "the output is the input"},
        {"\n" LOOP("a", "i", "a_sync"), "the loop's own stream"},
        {"\n" LOOP("a", "../i", "o"), "../i"},
        {LOOP("a", "i", "o") ",\n" LOOP("a", "i", "p"), "has that name too"},
        {LOOP("a", "i", "o") ",\n" LOOP("b", "i", "o"), "already drives \"o\""},
        {LOOP("a", "i", "o") ",\n" LOOP("b", "i", "a_sync"), "belongs to loop \"a\""},
        {LOOP("a", "i", "b_sync") ",\n" LOOP("b", "i", "o"), "already drives \"b_sync\""},
    };
    aom_error error;
    scene *self = *state;
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_ok(
            rig_daemon_configure(&self->daemon, &self->scratch, "daemon", faults[i][0], &error));
        expect_fault(self, 2, faults[i][1], NULL);
    }
    scene_configure(self);
    expect_fault(self, 1, "`loops` must list", NULL);
}

static void a_check_creates_nothing_and_says_what_it_could_not_see(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    client_keys(ho, "create_output = true;");
    scene_configure(self);
    const char *const argv[] = {"aomatmuld", "--check", "-c", self->daemon.config.text, NULL};
    said words = run_expecting(0, argv);
    assert_contains(words.err, "could not verify");
    assert_contains(words.err, "ho_in");

    client_create_input(ho, AOM_FLOAT32, SHAPE(12));
    size_t files = count_files(self->scratch.streams);
    words = run_expecting(0, argv);
    assert_contains(words.out, "no fault found");
    assert_contains(words.err, "5 outputs by 12 inputs");
    assert_null(strstr(words.err, "could not verify"));
    assert_int_equal(count_files(self->scratch.streams), files);

    scene_start(self);
    run_expecting(0, argv);
    client_exchange(ho);
}

static void the_command_line_is_explained(void **state)
{
    scene *self = *state;
    said words = run_expecting(0, RIG_ARGV("aomatmuld", "--help"));
    assert_contains(words.out, "Example");
    words = run_expecting(0, RIG_ARGV("aomatmuld", "--version"));
    assert_string_equal(words.out, "aomatmuld " AOM_VERSION "\n");
    words = run_expecting(0, RIG_ARGV("aomatmuld", "--keys"));
    for (const aom_option *option = aom_loop_options; option->key; option++)
        assert_contains(words.out, option->key);

    aom_path_text absent = rig_scratch_file(&self->scratch, "absent.conf");
    words = run_expecting(2, RIG_ARGV("aomatmuld"));
    assert_contains(words.err, "Usage");
    run_expecting(2, RIG_ARGV("aomatmuld", "--fast"));
    run_expecting(2, RIG_ARGV("aomatmuld", "-c", absent.text, "extra"));
    words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", absent.text));
    assert_contains(words.err, absent.text);
    words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->scratch.files));
    assert_contains(words.err, "Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(faulty_keys_are_named_with_their_line),
        scene_test(faulty_matrices_are_named_with_their_line),
        scene_test(a_matrix_is_checked_while_streams_are_absent),
        scene_test(streams_of_the_wrong_kind_are_refused),
        scene_test(faulty_lists_of_loops_are_refused),
        scene_test(a_check_creates_nothing_and_says_what_it_could_not_see),
        scene_test(the_command_line_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
