/* `rollback` and `reset`. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/stored.h"
#include "support/tuning.h"

static void a_second_rollback_undoes_the_first(void **state)
{
    scene *self = *state;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    stored_enable(self);
    scene_start(self);
    assert_contains(scene_ctl(self, 1, "rollback", "ho").err, "no earlier set");
    finding before = inquire(self, ho, "checksum");
    tuning now = first, second = first;
    second.modes = 3;
    second.alpha = 2;
    aom_path_text matrix = tuning_draw_file(&second, ho, AOM_KEY_MATRIX);
    aom_path_text projection = tuning_draw_file(&second, ho, AOM_KEY_PROJECTION);
    tuning_change(self, ho, &now, &second, "load", "ho", "matrix", matrix.text, "projection",
                  projection.text, "alpha", "2");
    finding after = inquire(self, ho, "checksum");
    assert_string_not_equal(before.text, after.text);
    /* This changes nothing, so it must not become the step that is undone. */
    scene_ctl(self, 0, "set", "ho", "alpha", "2");

    tuning_change(self, ho, &now, &first, "rollback", "ho");
    assert_status(self, ho, "checksum", before.text);
    assert_status(self, ho, "overrides", "[]");
    tuning_change(self, ho, &now, &second, "rollback", "ho");
    assert_status(self, ho, "matrix/generation", "4");
    stored_restart(self);
    assert_status(self, ho, "checksum", after.text);
    tuning_exchange(ho, &second);
}

static size_t nameless_files(const scene *self)
{
    aom_path_text descriptors = aom_path_format("/proc/%d/fd", (int)self->daemon.process.pid);
    DIR *folder = opendir(descriptors.text);
    assert_non_null(folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        aom_path_text target = {""};
        if (readlinkat(dirfd(folder), entry->d_name, target.text, sizeof target.text - 1) > 0)
            count += strstr(target.text, "/state/") && strstr(target.text, "(deleted)");
    }
    closedir(folder);
    return count;
}

static void a_large_matrix_comes_back_from_the_disk(void **state)
{
    scene *self = *state;
    int nameless = open(self->scratch.files, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (nameless < 0)
        skip_because("this file system has no nameless files");
    close(nameless);
    client *ho = scene_add(self, "ho", 300, 3600);
    uint64_t seeds[] = {1, 77};
    stored_enable(self);
    scene_start(self);
    ho->seed = seeds[1];
    client_draw_matrix(ho, ho->matrix_file.text);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    assert_int_equal(unlink(ho->matrix_file.text), 0);
    for (int round = 0; round < 4; round++) {
        client_exchange(ho);
        assert_int_equal(nameless_files(self), 1);
        scene_ctl(self, 0, "rollback", "ho");
        uint64_t seed = seeds[round % 2];
        random_fill(&seed, ho->matrix, ho->rows * ho->columns);
    }
    scene_ctl(self, 0, "set", "ho", "max_gap", "2");
    assert_int_equal(nameless_files(self), 0);
    stored_restart(self);
    client_exchange(ho);
}

static void a_reload_is_rolled_back_for_good(void **state)
{
    scene *self = *state;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    ho->matrix_file = tuning_save(&first, ho, AOM_KEY_MATRIX);
    stored_enable(self);
    scene_start(self);
    tuning now = first, edited = first;
    tuning_draw_file(&edited, ho, AOM_KEY_MATRIX);
    edited.alpha = 3;
    client_keys(ho, "alpha = 3;");
    scene_configure(self);
    tuning_change(self, ho, &now, &edited, "reload");
    tuning_change(self, ho, &now, &first, "rollback", "ho");
    tuning_change(self, ho, &now, &edited, "rollback", "ho");
    assert_status(self, ho, "overrides", "[]");
    tuning_change(self, ho, &now, &first, "rollback", "ho");
    assert_status(self, ho, "overrides", "[\"matrix\",\"alpha\"]");
    tuning_change(self, ho, &now, &first, "reload");
    stored_restart(self);
    tuning_exchange(ho, &first);
}

static void a_rollback_passes_over_followed_updates(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    tuning_draw(&now, ho, AOM_KEY_REFERENCE);
    tuning_write(&now, ho, AOM_KEY_REFERENCE, "ref");
    client_keys(ho, "reference = \"stream:ref\";");
    scene_start(self);
    tuning next = now;
    next.alpha = 2;
    tuning_change(self, ho, &now, &next, "set", "ho", "alpha", "2");
    tuning_draw(&next, ho, AOM_KEY_REFERENCE);
    tuning_write(&next, ho, AOM_KEY_REFERENCE, "ref");
    tuning_await(ho, &now, &next);
    next.alpha = 1;
    tuning_change(self, ho, &now, &next, "rollback", "ho");

    /* Going back to a stream takes what it holds by then. */
    next.has[AOM_KEY_REFERENCE] = false;
    tuning_change(self, ho, &now, &next, "set", "ho", "reference", "none");
    tuning_draw(&next, ho, AOM_KEY_REFERENCE);
    tuning_write(&next, ho, AOM_KEY_REFERENCE, "ref");
    tuning_change(self, ho, &now, &next, "rollback", "ho");
}

static void a_followed_matrix_gets_its_orientation_back(void **state)
{
    scene *self = *state;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    tuning_draw(&first, ho, AOM_KEY_PROJECTION);
    tuning_write(&first, ho, AOM_KEY_PROJECTION, "square");
    client_keys(ho, "projection = \"stream:square\"; projection_orientation = \"outputs-first\";");
    scene_start(self);
    tuning now = first, turned = first;
    for (size_t i = 0; i < (size_t)TUNED_ACTUATORS * TUNED_ACTUATORS; i++)
        turned.value[AOM_KEY_PROJECTION][i] =
            first.value[AOM_KEY_PROJECTION]
                       [i % TUNED_ACTUATORS * TUNED_ACTUATORS + i / TUNED_ACTUATORS];
    tuning_change(self, ho, &now, &turned, "set", "ho", "projection_orientation", "inputs-first");
    tuning_change(self, ho, &now, &first, "rollback", "ho");
}

/* What is stored cannot name a file, so this would spoil it. */
static void no_rollback_goes_to_a_file_that_was_never_read(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "reference = \"stream:late\";");
    stored_enable(self);
    scene_launch(self);
    ho->matrix_file = tuning_draw_file(&now, ho, AOM_KEY_MATRIX);
    scene_configure(self);
    scene_ctl(self, 0, "reload");
    assert_contains(scene_ctl(self, 1, "rollback", "ho").err, "ho.npy");
    tuning_draw(&now, ho, AOM_KEY_REFERENCE);
    tuning_write(&now, ho, AOM_KEY_REFERENCE, "late");
    stored_restart(self);
    tuning_exchange(ho, &now);
}

static void reset_returns_keys_groups_or_all(void **state)
{
    scene *self = *state;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    first.alpha = 0.5;
    client_keys(ho, "alpha = 0.5;");
    stored_enable(self);
    scene_start(self);
    finding checksum = inquire(self, ho, "checksum");
    tuning now = first, next = first;
    next.alpha = 2;
    tuning_fill(&next, AOM_KEY_MIN, -1);
    tuning_fill(&next, AOM_KEY_MAX, 1);
    tuning_fill(&next, AOM_KEY_DARK, 0.25);
    aom_path_text matrix = tuning_draw_file(&next, ho, AOM_KEY_MATRIX);
    tuning_change(self, ho, &now, &next, "set", "ho", "alpha", "2", "clip.min", "-1", "clip.max",
                  "1", "dark", "0.25", "matrix", matrix.text);
    assert_contains(scene_ctl(self, 1, "reset", "ho", "alpha", "clips").err, "clips");
    next.alpha = 0.5;
    next.has[AOM_KEY_MIN] = next.has[AOM_KEY_MAX] = false;
    tuning_change(self, ho, &now, &next, "reset", "ho", "alpha", "clip");
    assert_status(self, ho, "overrides", "[\"dark\",\"matrix\"]");

    tuning_change(self, ho, &now, &first, "reset", "ho");
    assert_status(self, ho, "checksum", checksum.text);
    assert_string_equal(stored_overrides(ho).text, "{}");
    assert_string_equal(stored_names(ho).text, "changes.log state ");
    tuning_change(self, ho, &now, &next, "rollback", "ho");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_second_rollback_undoes_the_first),
        scene_test(a_large_matrix_comes_back_from_the_disk),
        scene_test(a_reload_is_rolled_back_for_good),
        scene_test(a_rollback_passes_over_followed_updates),
        scene_test(a_followed_matrix_gets_its_orientation_back),
        scene_test(no_rollback_goes_to_a_file_that_was_never_read),
        scene_test(reset_returns_keys_groups_or_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
