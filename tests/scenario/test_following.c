/* Arrays that follow a stream. */
#include <math.h>
#include <stdio.h>

#include "support/stored.h"
#include "support/tuning.h"

/* The stream has the key's name. */
static void write_random(tuning *next, client *loop, aom_array_key key)
{
    tuning_draw(next, loop, key);
    tuning_write(next, loop, key, aom_array_roles[key].key);
}

static void write_nan(tuning spoilt, client *loop, aom_array_key key)
{
    spoilt.value[key][3] = NAN;
    tuning_write(&spoilt, loop, key, aom_array_roles[key].key);
}

static void follow(client *loop, tuning *now, aom_array_key key)
{
    const char *name = aom_array_roles[key].key;
    write_random(now, loop, key);
    if (key == AOM_KEY_MATRIX)
        loop->matrix_file = aom_path_format("stream:%s", name);
    else
        client_keys(loop, "%s = \"stream:%s\";", name, name);
}

static void a_loop_waits_for_a_stream_to_be_there_and_written(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    ho->matrix_file = aom_path_format("stream:matrix");
    client_keys(ho, "dark = \"stream:dark\";");
    scene_launch(self);
    assert_status(self, ho, "state", "waiting");
    assert_contains(inquire(self, ho, "reason").text, "matrix");
    write_random(&now, ho, AOM_KEY_MATRIX);
    inquire_until(self, ho, "reason", "dark");
    aom_stream_close(must_create(self->scratch.streams, "dark",
                                 (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(12)}));
    inquire_until(self, ho, "reason", "has not been written yet");
    tuning_fill(&now, AOM_KEY_DARK, 0);
    tuning_write(&now, ho, AOM_KEY_DARK, "dark");
    scene_join(self, ho);
    tuning_exchange(ho, &now);
}

static void a_change_while_waiting_does_not_keep_a_bad_update(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "mask = \"stream:mask\";");
    tuning_fill(&now, AOM_KEY_MASK, 0);
    tuning_write(&now, ho, AOM_KEY_MASK, "mask");
    scene_launch(self);
    assert_contains(inquire(self, ho, "reason").text, "leaves no pixel");
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    now.alpha = 2;
    write_random(&now, ho, AOM_KEY_MASK);
    scene_join(self, ho);
    tuning_exchange(ho, &now);
}

static void writes_are_coalesced_and_not_stored(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    stored_enable(self);
    scene_start(self);
    tuning next = now;
    write_random(&next, ho, AOM_KEY_MATRIX);
    tuning_change(self, ho, &now, &next, "set", "ho", "matrix", "stream:matrix");
    finding overrides = stored_overrides(ho);
    scene_freeze(self);
    for (int i = 0; i < 20; i++)
        write_random(&next, ho, AOM_KEY_MATRIX);
    scene_thaw(self);
    tuning_await(ho, &now, &next);
    assert_status(self, ho, "matrix/generation", "3");
    assert_status(self, ho, "following/matrix", "{\"stream\":\"matrix\",\"count\":21}");
    assert_string_equal(stored_overrides(ho).text, overrides.text);
    assert_string_equal(stored_names(ho).text, "changes.log state ");

    stored_kill(self);
    write_random(&next, ho, AOM_KEY_MATRIX);
    scene_start(self);
    tuning_exchange(ho, &next);
}

static void a_bad_update_holds_up_nothing_else(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    follow(ho, &now, AOM_KEY_REFERENCE);
    follow(ho, &now, AOM_KEY_OFFSET);
    scene_start(self);
    write_nan(now, ho, AOM_KEY_REFERENCE);
    inquire_until(self, ho, "following/reference/error", "NaN");
    scene_await_log(self, "keeping the last good reference");
    assert_status(self, ho, "following/reference/count", "1");

    tuning next = now;
    write_random(&next, ho, AOM_KEY_OFFSET);
    tuning_await(ho, &now, &next);
    next.alpha = 2;
    tuning_change(self, ho, &now, &next, "set", "ho", "alpha", "2");
    tuning_change(self, ho, &now, &next, "reload");
    write_random(&next, ho, AOM_KEY_REFERENCE);
    tuning_await(ho, &now, &next);
    inquire_until(self, ho, "following/reference/error", NULL);
}

static void a_pair_that_fits_only_together_is_taken_together(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    now.modes = 3;
    follow(ho, &now, AOM_KEY_MATRIX);
    follow(ho, &now, AOM_KEY_PROJECTION);
    follow(ho, &now, AOM_KEY_DARK);
    scene_start(self);
    for (size_t modes = 4; modes <= 5; modes++) {
        tuning next = now;
        next.modes = modes;
        write_random(&next, ho, AOM_KEY_MATRIX);
        inquire_until(self, ho, "following/matrix/error", "the matrix's outputs");
        tuning_exchange(ho, &now);
        write_random(&next, ho, AOM_KEY_PROJECTION);
        tuning_await(ho, &now, &next);
        inquire_until(self, ho, "following/matrix/error", NULL);
        /* The second round has a third stream that is wrong. */
        write_nan(now, ho, AOM_KEY_DARK);
        inquire_until(self, ho, "following/dark/error", "NaN");
    }
}

static void a_stream_may_be_removed_and_created_again(void **state)
{
    scene *self = *state;
    aom_error error;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    follow(ho, &now, AOM_KEY_FLAT);
    scene_start(self);
    for (int round = 0; round < 3; round++) {
        assert_ok(aom_stream_remove(self->scratch.streams, "flat", &error));
        inquire_until(self, ho, "following/flat/error", "flat");
        tuning_exchange(ho, &now);
        tuning next = now;
        write_random(&next, ho, AOM_KEY_FLAT);
        tuning_await(ho, &now, &next);
        inquire_until(self, ho, "following/flat/error", NULL);
    }
}

static void the_error_ends_when_the_stream_is_back_unchanged(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    follow(ho, &now, AOM_KEY_FLAT);
    scene_start(self);
    test_path here = stream_path(self->scratch.streams, "flat");
    test_path away = stream_path(self->scratch.streams, "away");
    assert_int_equal(rename(here.text, away.text), 0);
    inquire_until(self, ho, "following/flat/error", "flat");
    assert_int_equal(rename(away.text, here.text), 0);
    inquire_until(self, ho, "following/flat/error", NULL);
}

static void a_write_that_stalls_is_taken_when_it_ends(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    follow(ho, &now, AOM_KEY_FLAT);
    scene_start(self);
    tuning next = now;
    raw_stream raw = raw_map(self->scratch.streams, "flat");
    scene_freeze(self);
    write_random(&next, ho, AOM_KEY_FLAT);
    raw_put(&raw, AT_WRITE, 1, 1);
    scene_thaw(self);
    inquire_until(self, ho, "following/flat/error", "flat");
    tuning_exchange(ho, &now);
    raw_put(&raw, AT_WRITE, 1, 0);
    raw_close(&raw);
    tuning_await(ho, &now, &next);
}

static void a_matrix_for_the_next_sensor_is_taken_when_that_comes(void **state)
{
    scene *self = *state;
    aom_error error;
    tuning old;
    client *ho = tuning_add(self, "ho", &old);
    follow(ho, &old, AOM_KEY_MATRIX);
    scene_start(self);
    ho->columns = 10;
    aom_stream *matrix =
        must_create(self->scratch.streams, "matrix",
                    (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(7, 10), .replace = true});
    assert_ok(aom_stream_write(matrix, ho->matrix, NULL, &error));
    aom_stream_close(matrix);
    inquire_until(self, ho, "following/matrix/error", "(7, 10)");
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, 10));
    inquire_until(self, ho, "matrix/columns", "10");
    scene_join(self, ho);
    client_exchange(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_loop_waits_for_a_stream_to_be_there_and_written),
        scene_test(a_change_while_waiting_does_not_keep_a_bad_update),
        scene_test(writes_are_coalesced_and_not_stored),
        scene_test(a_bad_update_holds_up_nothing_else),
        scene_test(a_pair_that_fits_only_together_is_taken_together),
        scene_test(a_stream_may_be_removed_and_created_again),
        scene_test(the_error_ends_when_the_stream_is_back_unchanged),
        scene_test(a_write_that_stalls_is_taken_when_it_ends),
        scene_test(a_matrix_for_the_next_sensor_is_taken_when_that_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
