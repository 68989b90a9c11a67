/* The files in state_dir: those of version 1, damaged ones, and those of a later version. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/background.h"
#include "support/stored.h"

/* A folder of version 1. Users have such folders, so these bytes must never be edited. */
static const char state_file[] = "aomatmul-state 1 ad1690fb\n"
                                 "{\n"
                                 "  \"serial\": 7,\n"
                                 "  \"overrides\": {\n"
                                 "    \"dark\": {\n"
                                 "      \"value\": null,\n"
                                 "      \"configured\": 9.0\n"
                                 "    },\n"
                                 "    \"reference\": {\n"
                                 "      \"file\": \"reference-7.npy\",\n"
                                 "      \"crc32\": \"e45cbee6\",\n"
                                 "      \"configured\": null\n"
                                 "    },\n"
                                 "    \"matrix\": {\n"
                                 "      \"file\": \"matrix-6.npy\",\n"
                                 "      \"crc32\": \"aff2ec06\",\n"
                                 "      \"orientation\": \"inputs-first\",\n"
                                 "      \"configured\": \"ho.npy\"\n"
                                 "    },\n"
                                 "    \"alpha\": {\n"
                                 "      \"value\": 0.25,\n"
                                 "      \"configured\": 1.0\n"
                                 "    },\n"
                                 "    \"offset\": {\n"
                                 "      \"value\": \"stream:flat\",\n"
                                 "      \"configured\": null\n"
                                 "    }\n"
                                 "  }\n"
                                 "}\n";
static const char matrix_file[] = "\x93NUMPY\x01\x00\x76\x00"
                                  "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }"
                                  "                                                          \n"
                                  "\x00\x00\x80\x3f\x00\x00\x80\x40\x00\x00\x00\x40"
                                  "\x00\x00\xa0\x40\x00\x00\x40\x40\x00\x00\xc0\x40";
static const char reference_file[] =
    "\x93NUMPY\x01\x00\x76\x00"
    "{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }"
    "                                                            \n"
    "\x00\x00\x00\x00\x00\x00\xe0\x3f"
    "\x00\x00\x00\x00\x00\x00\xf0\xbf"
    "\x00\x00\x00\x00\x00\x00\x00\x40";
static const char log_file[] =
    "{\"time\": \"2025-01-01T03:00:00.000Z\", \"uid\": 0, \"user\": \"root\", \"pid\": 1234, "
    "\"command\": \"set\", \"changed\": {\"alpha\": 0.25}, \"checksum\": \"9a3c01d2\"}\n";

static const struct file {
    const char *name, *bytes;
    size_t size;
} files[] = {{"state", state_file, sizeof state_file - 1},
             {"matrix-6.npy", matrix_file, sizeof matrix_file - 1},
             {"reference-7.npy", reference_file, sizeof reference_file - 1},
             {"changes.log", log_file, sizeof log_file - 1}};

static void write_folder(const client *loop)
{
    mkdir(rig_scratch_file(loop->scratch, "state").text, 0700);
    mkdir(stored_path(loop, "").text, 0700);
    for (size_t i = 0; i < COUNT(files); i++)
        write_file(stored_path(loop, files[i].name).text, files[i].bytes, files[i].size);
}

/* The loop that the folder belongs to. Its model is of the configuration alone. */
static client *add_loop(scene *self)
{
    client *ho = scene_add(self, "ho", 2, 3);
    ho->matrix_file = aom_path_format("ho.npy");
    client_keys(ho, "dark = 9;");
    for (size_t i = 0; i < ho->columns; i++)
        ho->reference[i] = 9;
    stored_enable(self);
    write_folder(ho);
    scene_configure(self);
    return ho;
}

static void version_1_is_read(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = add_loop(self);
    aom_stream *flat = must_create(self->scratch.streams, "flat",
                                   (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(2)});
    assert_ok(aom_stream_write(flat, (const float[]){10, 20}, NULL, &error));
    aom_stream_close(flat);
    memcpy(ho->matrix, (const float[]){1, 2, 3, 4, 5, 6}, 6 * sizeof(float));
    memcpy(ho->reference, (const double[]){0.5, -1, 2}, 3 * sizeof(double));
    memcpy(ho->offset, (const double[]){10, 20}, 2 * sizeof(double));
    ho->alpha = 0.25;
    scene_start(self);
    client_exchange(ho);
    /* Users' logs and recordings name the set by this. */
    assert_status(self, ho, "checksum", "e66cc466");
    scene_ctl(self, 0, "set", "ho", "on_trip", "ramp");
    assert_string_not_equal(inquire(self, ho, "checksum").text, "e66cc466");
    ho->alpha = 2;
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    stored_restart(self);
    client_exchange(ho);
}

static void check_set_aside(scene *self, client *ho, size_t earlier)
{
    said words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--check"));
    assert_contains(words.err, "is damaged");
    scene_launch(self);
    assert_status(self, ho, "state", "open");
    assert_contains(inquire(self, ho, "reason").text, "damaged");
    assert_status(self, ho, "overrides", "[]");
    assert_int_equal(files_matching(self, "state/ho.damaged-*/changes.log", NULL), earlier + 1);
    assert_string_equal(stored_names(ho).text, "open ");
    scene_ctl(self, 0, "close-loop", "ho");
    scene_join(self, ho);
    client_exchange(ho);
    scene_stop(self);
    write_folder(ho);
}

static void a_damaged_folder_is_set_aside_whole(void **state)
{
    scene *self = *state;
    client *ho = add_loop(self);
    size_t count = 0;
    for (const struct file *file = files; file->bytes != log_file; file++) {
        aom_path_text path = stored_path(ho, file->name);
        assert_int_equal(unlink(path.text), 0);
        check_set_aside(self, ho, count++);
        const size_t places[] = {0, 20, file->size - 4};
        for (size_t i = 0; i < COUNT(places); i++) {
            write_file(path.text, file->bytes, places[i]);
            check_set_aside(self, ho, count++);
            char flipped[sizeof state_file];
            memcpy(flipped, file->bytes, file->size);
            flipped[places[i]] ^= 1;
            write_file(path.text, flipped, file->size);
            check_set_aside(self, ho, count++);
        }
    }
}

static void a_later_version_is_refused_and_left_alone(void **state)
{
    static const char later[] = "aomatmul-state 2 and whatever that will hold\n";
    scene *self = *state;
    client *ho = add_loop(self);
    write_file(stored_path(ho, "state").text, later, strlen(later));
    finding names = stored_names(ho);
    assert_contains(run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text)).err,
                    "it has version 2");
    assert_string_equal(stored_names(ho).text, names.text);
    char *text = read_file(stored_path(ho, "state").text, NULL);
    assert_string_equal(text, later);
    free(text);
}

static void a_line_that_was_cut_short_does_not_spoil_the_next(void **state)
{
    scene *self = *state;
    client *ho = add_loop(self);
    write_file(stored_path(ho, "changes.log").text, log_file, 12);
    scene_launch(self);
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    char *log = read_file(stored_path(ho, "changes.log").text, NULL);
    assert_contains(log, "{\"time\": \"20\n{\"time\": ");
    free(log);
}

static void what_changed_nothing_is_not_logged_at_the_next_start(void **state)
{
    scene *self = *state;
    client *ho = add_loop(self);
    scene_launch(self);
    scene_ctl(self, 0, "set", "ho", "max_gap", "1");
    scene_stop(self);
    scene_launch(self);
    char *log = read_file(stored_path(ho, "changes.log").text, NULL);
    assert_string_equal(log, log_file);
    free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(version_1_is_read),
        scene_test(a_damaged_folder_is_set_aside_whole),
        scene_test(a_later_version_is_refused_and_left_alone),
        scene_test(a_line_that_was_cut_short_does_not_spoil_the_next),
        scene_test(what_changed_nothing_is_not_logged_at_the_next_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
