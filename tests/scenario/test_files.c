/* Files as people have them, through the real daemon and aomatmul-ctl. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/settled.h"
#include "support/scene.h"

#undef SHAPE
#include "unit/test_array_files.h"

enum {
    ROWS = 5,
    COLUMNS = 12
};

static aom_path_text file_of(const scene *self, const char *name)
{
    return rig_scratch_file(&self->scratch, name);
}

typedef struct dialect {
    const char *top, *separator, *line_end;
    char mark;
} dialect;

static const dialect dialects[] = {
    {"", ",", "\n", '.'},
    {"\357\273\277Messung vom 1. Mai\r\n", ";", "\r\n", ','},
    {"# saved by NumPy\n", " ", "\n", '.'},
    {"Night 3\r", "\t", "\r", '.'},
};

static void save_text(const char *path, const dialect *how, const double *values, size_t rows,
                      size_t columns)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(how->top, file);
    for (size_t i = 0; i < rows * columns; i++) {
        char number[40];
        snprintf(number, sizeof number, "%.17e", values[i]);
        *strchr(number, '.') = how->mark;
        fprintf(file, "%s%s", number, (i + 1) % columns ? how->separator : how->line_end);
    }
    assert_int_equal(fclose(file), 0);
}

static void draw_text_matrix(client *loop, const char *path, const dialect *how)
{
    double values[ROWS * COLUMNS];
    client_draw(loop, values, COUNT(values));
    for (size_t i = 0; i < COUNT(values); i++)
        loop->matrix[i] = (float)values[i];
    save_text(path, how, values, ROWS, COLUMNS);
}

static void text_drives_the_mirror_from_the_configuration_and_live(void **state)
{
    static const char *const names[] = {"CM.CSV", "matrice d'\303\251t\303\251 [2] (1).txt",
                                        "r\351ponse", "cm[1]"};
    scene *self = *state;
    client *ho = scene_add(self, "ho", ROWS, COLUMNS);
    draw_text_matrix(ho, ho->matrix_file.text, &dialects[1]);
    client_draw(ho, ho->reference, COLUMNS);
    save_text(file_of(self, "r\351f [a].csv").text, &dialects[3], ho->reference, COLUMNS, 1);
    client_keys(ho, "reference = \"r\351f [a].csv\";");
    scene_start(self);
    client_exchange(ho);
    for (size_t i = 0; i < COUNT(dialects); i++) {
        aom_path_text matrix = file_of(self, names[i]), offset = file_of(self, "offset");
        draw_text_matrix(ho, matrix.text, &dialects[i]);
        client_draw(ho, ho->offset, ROWS);
        save_text(offset.text, &dialects[i], ho->offset, 1, ROWS);
        said words = scene_ctl(self, 0, "load", "ho", "matrix", matrix.text, "offset", offset.text);
        assert_contains(words.out, "shape (5, 12)");
        client_exchange(ho);
    }
}

static void text_is_written_to_a_stream(void **state)
{
    scene *self = *state;
    aom_path_text text = file_of(self, "a.csv"), copy = file_of(self, "a.npy");
    const double values[] = {0.1, -2, 3e-9, 4, 5.5, 6};
    save_text(text.text, &dialects[1], values, 2, 3);
    setenv("MILK_SHM_DIR", self->scratch.streams, 1);
    run_expecting(0, RIG_ARGV("aomatmul-ctl", "stream", "write", "a", text.text));
    run_expecting(0, RIG_ARGV("aomatmul-ctl", "stream", "read", "a", copy.text));
    unsetenv("MILK_SHM_DIR");
    assert_loads(copy.text, AOM_FLOAT64, "(2, 3)", values);
}

static void odd_binary_files_drive_the_mirror(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", ROWS, COLUMNS);
    scene_start(self);
    aom_path_text path = file_of(self, "\303\211T\303\211 [1].FITS");
    const aom_shape shapes[] = {SHAPE(1, ROWS, COLUMNS), SHAPE(ROWS, 1, COLUMNS),
                                SHAPE(ROWS, COLUMNS, 1), SHAPE(1, 1, ROWS, COLUMNS),
                                SHAPE(ROWS, 3, 4, 1),    SHAPE(ROWS, 1, 3, 1, 4)};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        random_fill(&ho->seed, ho->matrix, (size_t)ROWS * COLUMNS);
        write_image(path.text, 8, (aom_shape){0}, "", NULL);
        append_image(path.text, -32, shapes[i], "", ho->matrix);
        scene_ctl(self, 0, "load-matrix", "ho", path.text);
        client_exchange(ho);
    }

    write_npy(path.text, 3, "{'descr': '<f2', 'fortran_order': False, 'shape': (1, 5, 1)}",
              (uint16_t[]){0x3c00, 0xc100, 0x3800, 0, 0x4900}, 2, ROWS);
    memcpy(ho->offset, (double[]){1, -2.5, 0.5, 0, 10}, ROWS * sizeof(double));
    scene_ctl(self, 0, "load", "ho", "offset", path.text);
    client_exchange(ho);
    write_npy(path.text, 2, "{'descr': '|b1', 'fortran_order': True, 'shape': (5,)}",
              (uint8_t[]){1, 0, 0, 1, 1}, 1, ROWS);
    memcpy(ho->offset, (double[]){1, 0, 0, 1, 1}, ROWS * sizeof(double));
    scene_ctl(self, 0, "load", "ho", "offset", path.text);
    client_exchange(ho);
    write_image(path.text, 16, SHAPE(ROWS), "BLANK=-7", (int16_t[]){1, 2, -7, 4, 5});
    said words = scene_ctl(self, 1, "load", "ho", "offset", path.text);
    assert_contains(words.err, "NaN at [2]");
    assert_contains(words.err, "BLANK");
    client_exchange(ho);
}

/* Until the streams come, this could as well be one row on a grid of 5 by 12. */
static void a_cube_of_one_plane_waits_for_the_streams(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", ROWS, COLUMNS);
    client_keys(ho, "orientation = \"outputs-first\";");
    write_image(ho->matrix_file.text, -32, SHAPE(1, ROWS, COLUMNS), "", ho->matrix);
    scene_launch(self);
    client_create_input(ho, AOM_FLOAT32, SHAPE(COLUMNS));
    client_create_output(ho, SHAPE(ROWS));
    scene_join(self, ho);
    client_exchange(ho);
}

static void expect_refusal(scene *self, const char *path, const char *cause)
{
    said words = scene_ctl(self, 1, "load-matrix", "ho", path);
    assert_contains(words.err, path);
    assert_contains(words.err, cause);
    client_exchange(&self->clients[0]);
}

static void a_cut_or_doubtful_file_leaves_the_old_matrix(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", ROWS, COLUMNS);
    scene_start(self);
    aom_path_text path = file_of(self, "next");
    const double zeros[ROWS * COLUMNS] = {0};
    for (int format = 0; format < 3; format++) {
        if (format == 0)
            write_image(path.text, -64, SHAPE(ROWS, COLUMNS), "", zeros);
        else if (format == 1)
            write_npy(path.text, 1, "{'descr': '<f8', 'fortran_order': False, 'shape': (5, 12)}",
                      zeros, 8, COUNT(zeros));
        else
            save_text(path.text, dialects, zeros, ROWS, COLUMNS);
        struct stat whole;
        assert_int_equal(stat(path.text, &whole), 0);
        assert_int_equal(truncate(path.text, whole.st_size - 2), 0);
        expect_refusal(self, path.text, "truncated");
    }
    save_text(path.text, dialects, zeros, ROWS - 1, COLUMNS);
    expect_refusal(self, path.text, "shape (4, 12) does not fit");
    write_file(path.text, "1;1,234\n", 8);
    expect_refusal(self, path.text, "line 1: \"1,234\"");
}

static void text_that_a_program_is_still_writing_is_refused(void **state)
{
    scene *self = *state;
    /* Leases tell of writers on tmpfs, whatever holds the other scratch files. */
    test_path path = path_in(self->scratch.streams, "growing.csv");
    int file = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(write(file, "1.5 2\n", 6), 6);
    int reader = open(path.text, O_RDONLY | O_CLOEXEC);
    bool told = fcntl(reader, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(reader);
    if (told)
        assert_refused(path.text, "still being written");
    assert_int_equal(write(file, "3 4.5\n", 6), 6);
    close(file);
    assert_loads(path.text, AOM_FLOAT64, "(2, 2)", (double[]){1.5, 2, 3, 4.5});
    if (!told)
        skip_because("this system has no file leases");
}

/* As `echo >> FILE` in a loop does: the file is closed most of the time, and ends in a whole row.
 */
static void text_that_grows_while_it_is_loaded_is_refused(void **state)
{
    aom_path_text path = file_of(*state, "growing.csv");
    write_file(path.text, "1.5 2\n", 6);
    aom_error error;
    aom_source source;
    assert_ok(aom_source_open(path.text, &source, &error));
    write_file(path.text, "1.5 2\n3 4.5\n", 12);
    assert_int_equal(aom_source_require_settled(&source, &error), EBUSY);
    aom_source_close(&source);

    /* A file is never taken before it has been quiet for a while. */
    int64_t before = aom_now();
    write_file(path.text, "1.5 2\n", 6);
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){1.5, 2});
    assert_true(aom_now() - before >= 200 * AOM_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(text_drives_the_mirror_from_the_configuration_and_live),
        scene_test(text_is_written_to_a_stream),
        scene_test(odd_binary_files_drive_the_mirror),
        scene_test(a_cube_of_one_plane_waits_for_the_streams),
        scene_test(a_cut_or_doubtful_file_leaves_the_old_matrix),
        scene_test(text_that_a_program_is_still_writing_is_refused),
        scene_test(text_that_grows_while_it_is_loaded_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
