/* The real daemon on a card that fails, falls silent or is full. tests/mock/card.c plays it. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "support/mock.h"
#include "support/scene.h"

typedef struct layout {
    const char *keys;
    int partitions;
    size_t columns; /* in fours, they are read in place */
} layout;

static const layout one = {"devices = [\"cuda:0\"];", 1, 21},
                    in_place = {"devices = [\"cuda:0\"];", 1, 20},
                    second = {"devices = [\"cuda:0\", \"cuda:0\"]; split = \"columns\";", 2, 20};

static void launch(scene *self)
{
    scene_launch_with(self, RIG_ARGV("card", "driver"));
}

static card_panel *begin(scene *self, card_mood mood)
{
    const layout *plan = self->parameter;
    card_panel *card = mock_card(
        &self->scratch, &(card_panel){.mood = mood, .victim = plan->partitions - 1, .room = 100});
    client *ho = scene_add(self, "ho", 6, plan->columns);
    client_keys(ho, "%s reference = 0.25; offset = 3; on_stop = \"ramp\";", plan->keys);
    for (size_t i = 0; i < ho->columns; i++)
        ho->reference[i] = 0.25;
    for (size_t i = 0; i < ho->rows; i++)
        ho->offset[i] = 3;
    launch(self);
    scene_join(self, ho);
    return card;
}

static void run_frames(client *ho, int count)
{
    for (int frame = 0; frame < count; frame++) {
        client_exchange(ho);
        assert_int_equal(client_await_end(ho).outcome, AOM_PUBLISHED);
    }
}

static void check_fault(scene *self, card_mood mood, const char *cause)
{
    card_panel *card = begin(self, CARD_WORKING);
    client *ho = self->clients;
    run_frames(ho, 3);
    card->mood = mood;
    client_send_random(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_DEVICE_FAILED);
    client_send_random(ho);
    scene_await_log(self, cause);
    scene_await_exit(self, 1);
    assert_int_equal(aom_stream_count(ho->camera.output), 3);

    card->mood = CARD_WORKING;
    launch(self);
    scene_await_reason(self, ho, "open", cause);
    client_send_random(ho);
    scene_await_count(self, ho, "frames", 1);
    assert_int_equal(aom_stream_count(ho->camera.output), 3);
    scene_ctl(self, 0, "close-loop", "ho");
    scene_join(self, ho);
    client_exchange(ho);
}

static void an_error_holds_the_mirror_until_an_operator_closes(void **state)
{
    check_fault(*state, CARD_FAILING, "an illegal memory access");
}

static void so_does_a_kernel_that_never_answers(void **state)
{
    check_fault(*state, CARD_SILENT, "has not answered");
}

/* The memory runs out at each partition's block in turn. */
static void a_load_that_finds_no_room_changes_nothing(void **state)
{
    scene *self = *state;
    card_panel *card = begin(self, CARD_WORKING);
    client *ho = self->clients;
    float old[6 * 21];
    size_t bytes = ho->rows * ho->columns * sizeof *old;
    aom_path_text next = rig_scratch_file(&self->scratch, "next.npy");
    memcpy(old, ho->matrix, bytes);
    uint64_t seed = ho->seed;
    client_draw_matrix(ho, next.text);
    memcpy(ho->matrix, old, bytes);

    int used = card->used;
    for (card->room = used; card->room < used + card->engines; card->room++) {
        assert_contains(scene_ctl(self, 1, "load-matrix", "ho", next.text).err, "out of memory");
        assert_int_equal(card->used, used);
        assert_int_equal(scene_number(self, ho, "matrix.generation"), 1);
        run_frames(ho, 2);
    }
    card->room = 2 * used;
    scene_ctl(self, 0, "load-matrix", "ho", next.text);
    ho->seed = seed;
    client_draw_matrix(ho, next.text);
    run_frames(ho, 2);
    assert_int_equal(card->used, used);
}

static void a_bad_frame_that_the_card_finds_is_rejected(void **state)
{
    scene *self = *state;
    begin(self, CARD_WORKING);
    client *ho = self->clients;
    run_frames(ho, 3);
    ho->frame[ho->columns - 1] = NAN;
    client_send(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_INPUT_NOT_FINITE);
    run_frames(ho, 2);
    assert_int_equal(aom_stream_count(ho->camera.output), 5);
    assert_int_equal(scene_number(self, ho, "read_in_place"), 5);
}

static void frames_that_are_read_in_place_are_published_too(void **state)
{
    scene *self = *state;
    begin(self, CARD_WORKING);
    client *ho = self->clients;
    scene_stop(self);
    client_keys(ho, "publish = { sensor = \"s\"; };");
    launch(self);
    scene_join(self, ho);
    run_frames(ho, 2);
    aom_error error;
    float sensor[20];
    aom_stream *published = must_open(self->scratch.streams, "s");
    assert_ok(aom_stream_read(published, sensor, NULL, PATIENCE, &error));
    aom_stream_close(published);
    for (size_t i = 0; i < ho->columns; i++)
        assert_float_equal(sensor[i], ho->frame[i] - 0.25, 1e-6);
    assert_int_equal(scene_number(self, ho, "read_in_place"), 2);
}

static void pixels_that_are_no_longer_the_streams_are_not_used(void **state)
{
    scene *self = *state;
    begin(self, CARD_ASTRAY);
    run_frames(self->clients, 12);
    assert_int_equal(scene_number(self, self->clients, "read_in_place"), 0);
}

static void a_full_card_still_takes_new_numbers(void **state)
{
    scene *self = *state;
    card_panel *card = begin(self, CARD_WORKING);
    card->room = 0;
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    self->clients->alpha = 2;
    run_frames(self->clients, 2);
}

static void an_input_on_a_card_that_cannot_be_opened_means_waiting(void **state)
{
    scene *self = *state;
    begin(self, CARD_WORKING);
    client *ho = self->clients;
    aom_error error;
    assert_ok(aom_stream_remove(self->scratch.streams, ho->input, &error));
    raw_stream raw = raw_create(self->scratch.streams, ho->input,
                                (raw_recipe){.size = {(unsigned)ho->columns, 1}, .on_gpu = true});
    raw_close(&raw);
    scene_await_reason(self, ho, "waiting", "cannot open its GPU memory");
    client_create_input(ho, AOM_FLOAT32, SHAPE(ho->columns));
    scene_join(self, ho);
    run_frames(ho, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test_with(an_error_holds_the_mirror_until_an_operator_closes, one),
        scene_test_with(an_error_holds_the_mirror_until_an_operator_closes, in_place),
        scene_test_with(an_error_holds_the_mirror_until_an_operator_closes, second),
        scene_test_with(so_does_a_kernel_that_never_answers, one),
        scene_test_with(so_does_a_kernel_that_never_answers, second),
        scene_test_with(a_load_that_finds_no_room_changes_nothing, one),
        scene_test_with(a_load_that_finds_no_room_changes_nothing, second),
        scene_test_with(a_bad_frame_that_the_card_finds_is_rejected, in_place),
        scene_test_with(a_bad_frame_that_the_card_finds_is_rejected, second),
        scene_test_with(frames_that_are_read_in_place_are_published_too, in_place),
        scene_test_with(pixels_that_are_no_longer_the_streams_are_not_used, in_place),
        scene_test_with(a_full_card_still_takes_new_numbers, in_place),
        scene_test_with(an_input_on_a_card_that_cannot_be_opened_means_waiting, in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
