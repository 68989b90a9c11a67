/* State as this daemon writes it, with files flipped, cut, swapped or replaced. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/config.h"
#include "daemon/store.h"
#include "support/background.h"
#include "support/stored.h"
#include "support/tuning.h"

static const char *const files[] = {"state", "matrix-1.npy", "dark-1.npy", "reference-1.npy"};

static void load_all(scene *self, client *loop, tuning set)
{
    scene_ctl(self, 0, "load", loop->name, "matrix",
              tuning_draw_file(&set, loop, AOM_KEY_MATRIX).text, "dark",
              tuning_draw_file(&set, loop, AOM_KEY_DARK).text, "reference",
              tuning_draw_file(&set, loop, AOM_KEY_REFERENCE).text, "alpha", "0.3");
}

/* The checksum of the set that a start would use, or "damaged". */
static finding restored(const aom_config *config)
{
    aom_error error;
    aom_store store = aom_store_at(config->state_dir, "ho");
    aom_recipe *recipe = NULL, *unedited = NULL;
    int code = aom_store_restore(&store, config->loop, &recipe, &unedited, &error);
    if (code == EBADMSG && !recipe && !unedited)
        return (finding){"damaged"};
    assert_ok(code);
    json_t *checksum = aom_recipe_checksum(recipe);
    finding found;
    snprintf(found.text, sizeof found.text, "%s", json_string_value(checksum));
    json_decref(checksum);
    aom_recipe_destroy(recipe);
    aom_recipe_destroy(unedited);
    return found;
}

/* A flip in a header's padding, or of a hexadecimal digit's case, changes no value. */
static void no_flipped_bit_or_cut_gives_another_set(void **state)
{
    scene *self = *state;
    aom_error error;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    stored_enable(self);
    scene_start(self);
    load_all(self, ho, first);
    scene_stop(self);
    aom_config config;
    assert_ok(aom_config_read(self->daemon.config.text, &config, &error));
    finding whole = restored(&config);
    assert_string_not_equal(whole.text, "damaged");
    for (size_t i = 0; i < COUNT(files); i++) {
        aom_path_text path = stored_path(ho, files[i]);
        size_t size = 0;
        char *bytes = read_file(path.text, &size);
        int file = open(path.text, O_WRONLY | O_CLOEXEC);
        for (size_t at = size; at-- > 0;) {
            /* Every bit of the headers, which no checksum covers, and one in each byte after. */
            for (size_t bit = at < 80 ? 0 : at % 8; bit < 8; bit += at < 80 ? 1 : 8) {
                char flipped = (char)(bytes[at] ^ 1 << bit);
                assert_int_equal(pwrite(file, &flipped, 1, (off_t)at), 1);
                finding found = restored(&config);
                if (strcmp(found.text, "damaged") != 0)
                    assert_string_equal(found.text, whole.text);
            }
            assert_int_equal(pwrite(file, bytes + at, 1, (off_t)at), 1);
        }
        for (size_t at = size; at-- > 0;) {
            assert_int_equal(ftruncate(file, (off_t)at), 0);
            assert_string_equal(restored(&config).text, "damaged");
        }
        close(file);
        write_file(path.text, bytes, size);
        free(bytes);
    }
    aom_config_free(&config);
}

typedef struct mishap {
    void (*strike)(const client *ho, const client *tt, const struct mishap *how);
    const char *file, *other, *cause;
} mishap;

static void exchange_files(aom_path_text a, aom_path_text b)
{
    aom_path_text spare = aom_path_format("%s.spare", a.text);
    assert_int_equal(rename(a.text, spare.text), 0);
    assert_int_equal(rename(b.text, a.text), 0);
    assert_int_equal(rename(spare.text, b.text), 0);
}

static void swap(const client *ho, const client *tt, const mishap *how)
{
    (void)tt;
    exchange_files(stored_path(ho, how->file), stored_path(ho, how->other));
}

static void copy_from_other_loop(const client *ho, const client *tt, const mishap *how)
{
    size_t size = 0;
    char *bytes = read_file(stored_path(tt, how->other).text, &size);
    write_file(stored_path(ho, how->file).text, bytes, size);
    free(bytes);
}

static void make_fifo(const client *ho, const client *tt, const mishap *how)
{
    (void)tt;
    assert_int_equal(unlink(stored_path(ho, how->file).text), 0);
    assert_int_equal(mkfifo(stored_path(ho, how->file).text, 0600), 0);
}

static void turn_shape(const client *ho, const client *tt, const mishap *how)
{
    (void)tt;
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(stored_path(ho, how->file).text, &array, NULL, &error));
    array.shape = SHAPE(TUNED_PIXELS, TUNED_ACTUATORS);
    assert_ok(aom_array_save(stored_path(ho, how->file).text, &array, &error));
    aom_array_free(&array);
}

static void it_is_named_and_kept_aside(void **state)
{
    scene *self = *state;
    const mishap *how = self->parameter;
    tuning configured, sound;
    client *ho = tuning_add(self, "ho", &configured), *tt = tuning_add(self, "tt", &sound);
    stored_enable(self);
    scene_start(self);
    load_all(self, ho, configured);
    sound.alpha = 2;
    scene_ctl(self, 0, "set", "tt", "alpha", "2");
    stored_kill(self);
    how->strike(ho, tt, how);

    scene_launch(self);
    client_send_random(ho);
    scene_await_count(self, ho, "frames", 1);
    assert_int_equal(aom_stream_count(ho->camera.output), 0);
    assert_contains(inquire(self, ho, "reason").text, "damaged");
    aom_path_text aside;
    assert_int_equal(files_matching(self, "state/ho.damaged-*", &aside), 1);
    assert_int_equal(files_matching(self, "state/ho.damaged-*/*", NULL), COUNT(files) + 1);
    finding troubles = inquire(self, NULL, "troubles");
    assert_contains(troubles.text, aside.text);
    assert_contains(troubles.text, how->cause);
    scene_ctl(self, 0, "close-loop", "ho");
    tuning_exchange(ho, &configured);
    tuning_exchange(tt, &sound);
}

int main(void)
{
    static const mishap swapped_arrays = {swap, "dark-1.npy", "reference-1.npy",
                                          "does not match its checksum"},
                        swapped_log = {swap, "state", "changes.log", "does not begin with"},
                        foreign_state = {copy_from_other_loop, "state", "state",
                                         "belongs to another loop"},
                        turned_matrix = {turn_shape, "matrix-1.npy", NULL,
                                         "matrix-1.npy does not match"},
                        fifo_for_state = {make_fifo, "state", NULL, "not a regular file"},
                        fifo_for_array = {make_fifo, "dark-1.npy", NULL, "not a regular file"};
    const struct CMUnitTest tests[] = {
        scene_test(no_flipped_bit_or_cut_gives_another_set),
        scene_test_with(it_is_named_and_kept_aside, swapped_arrays),
        scene_test_with(it_is_named_and_kept_aside, swapped_log),
        scene_test_with(it_is_named_and_kept_aside, foreign_state),
        scene_test_with(it_is_named_and_kept_aside, turned_matrix),
        scene_test_with(it_is_named_and_kept_aside, fifo_for_state),
        scene_test_with(it_is_named_and_kept_aside, fifo_for_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
