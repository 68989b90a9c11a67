/* Each mishap to each of a loop's streams. The daemon is frozen meanwhile, so that it meets the
 * damage together with a frame, and in the middle of a sleep on a semaphore. */
#include <string.h>
#include <unistd.h>

#include "support/mishap.h"
#include "support/raw_stream.h"

/* Three pages, of which the last holds some pixels. */
enum {
    LONG = 2000
};

static victim victim_of(scene *self, const char *name, aom_type type, aom_shape shape)
{
    return (victim){self->scratch.streams, name, type, shape};
}

static void exchange(client *loop)
{
    client_drain(loop, AOM_SEMPTR_ENDED);
    client_exchange(loop);
    while (client_await_end(loop).input_count != (int64_t)loop->camera.count)
        continue;
}

static void start_and_freeze(scene *self, client *loop)
{
    scene_start(self);
    exchange(loop);
    assert_status(self, loop, "streams/last_fault", "null");
    scene_freeze(self);
}

static void assert_cause(scene *self, const client *loop, const victim *stream)
{
    const mishap *what = self->parameter;
    finding cause = inquire(self, loop, "streams/last_fault/cause");
    assert_contains(cause.text, stream->name);
    assert_contains(cause.text, what->cause);
}

static void assert_refusal(const scene *self, const char *text)
{
    const mishap *what = self->parameter;
    if (what->resizes) {
        assert_contains(text, "1999");
        assert_contains(text, "2000");
    }
}

/* The loop waits while it must, comes back by itself, and still tells why. */
static void await_recovery(scene *self, client *loop, const victim *stream, const char *refusal)
{
    if (refusal) {
        scene_await_reason(self, loop, "waiting", refusal);
        assert_cause(self, loop, stream);
        assert_refusal(self, inquire(self, loop, "reason").text);
        victim_restore(stream);
    }
    inquire_until(self, loop, "streams/reattachments", "1");
    scene_join(self, loop);
    assert_cause(self, loop, stream);
}

static void to_the_input(void **state)
{
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", 5, LONG);
    victim input = victim_of(self, ho->input, AOM_FLOAT32, SHAPE(1, LONG));
    start_and_freeze(self, ho);
    if (what->in_place)
        client_send_random(ho);
    what->inflict(&input);
    scene_thaw(self);
    await_recovery(self, ho, &input, what->refusal);
    aom_stream_close(ho->camera.input);
    ho->camera.input = must_open(input.directory, input.name);
    exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
    assert_int_equal(scene_number(self, ho, "missed"), 0);
    assert_int_equal(scene_number(self, ho, "input.semaphore"), 0);
}

static void to_the_output(void **state)
{
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", LONG, 12);
    victim output = victim_of(self, ho->output, AOM_FLOAT32, SHAPE(1, LONG));
    start_and_freeze(self, ho);
    what->inflict(&output);
    test_path path = stream_path(output.directory, output.name);
    size_t size = 0, size_after = 0;
    bool watched = what->in_place || !what->refusal;
    char *before = watched ? read_file(path.text, &size) : NULL;
    client_send_random(ho);
    scene_thaw(self);
    inquire_until(self, ho, "streams/last_fault/cause", what->cause);
    char *after = watched ? read_file(path.text, &size_after) : NULL;
    bool untouched = !watched || (size == size_after && memcmp(before, after, size) == 0);
    free(before);
    free(after);
    assert_true(untouched);
    if (what->in_place)
        assert_int_equal(scene_number(self, ho, "published"), 1);
    await_recovery(self, ho, &output, what->refusal);
    exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
}

/* Publishes random values, which `model` gets too unless it is NULL. */
static void write_vector(client *loop, const victim *to, double *model)
{
    aom_error error;
    float values[LONG];
    random_fill(&loop->seed, values, LONG);
    aom_stream *stream = must_open(to->directory, to->name);
    assert_ok(aom_stream_write(stream, values, NULL, &error));
    aom_stream_close(stream);
    for (size_t i = 0; model && i < LONG; i++)
        model[i] = values[i];
}

static void to_add(void **state)
{
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", LONG, 12);
    victim add = victim_of(self, "dither", AOM_FLOAT32, SHAPE(1, LONG));
    client_keys(ho, "add = \"dither\";");
    victim_restore(&add);
    write_vector(ho, &add, ho->offset);
    start_and_freeze(self, ho);
    if (what->in_place)
        write_vector(ho, &add, NULL);
    what->inflict(&add);
    client_send_random(ho);
    scene_thaw(self);
    inquire_until(self, ho, "streams/last_fault/cause", what->cause);
    /* If that frame was answered at all, it was with the last whole vector. */
    if (aom_stream_count(ho->camera.output) > 1)
        client_expect(ho);
    await_recovery(self, ho, &add, what->refusal);
    write_vector(ho, &add, ho->offset);
    exchange(ho);
}

static void to_progress(void **state)
{
    aom_error error;
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", 5, 700);
    victim progress = victim_of(self, "progress", AOM_UINT64, SHAPE(1, 2));
    client_keys(ho, "progress = \"progress\"; slices = 4;");
    assert_ok(rig_camera_slice(&ho->camera, progress.directory, progress.name, 4, AOM_MS, &error));
    aom_stream_close(ho->camera.progress);
    victim_restore(&progress);
    ho->camera.progress = must_open(progress.directory, progress.name);
    start_and_freeze(self, ho);
    client_send_random(ho);
    what->inflict(&progress);
    scene_thaw(self);
    inquire_until(self, ho, "streams/last_fault/cause", what->cause);
    if (aom_stream_count(ho->camera.output) > 1)
        client_expect(ho);
    /* Only its first word counts. */
    await_recovery(self, ho, &progress, what->resizes ? NULL : what->refusal);
    aom_stream_close(ho->camera.progress);
    ho->camera.progress = must_open(progress.directory, progress.name);
    exchange(ho);
}

static void start_by_hand(client *loop)
{
    client_send_random(loop);
    client_post(loop, AOM_SEMPTR_START);
    assert_int_equal(client_await_end(loop).outcome, AOM_PUBLISHED);
    client_expect(loop);
}

/* The daemon makes it again, unless something of another kind has taken its name. */
static void to_the_sync_stream(void **state)
{
    aom_error error;
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", 5, 12);
    victim sync = victim_of(self, ho->sync_name, AOM_INT64, SHAPE(2, 8));
    client_keys(ho, "handshake = { start = \"sync\"; };");
    scene_start(self);
    start_by_hand(ho);
    scene_freeze(self);
    what->inflict(&sync);
    scene_thaw(self);
    bool dangles = strcmp(what->name, "linked to nothing") == 0;
    if (dangles || what->resizes || strcmp(what->name, "retyped") == 0) {
        scene_await_reason(self, ho, "waiting", dangles ? what->refusal : "is something else");
        assert_ok(aom_stream_remove(sync.directory, sync.name, &error));
    }
    await_recovery(self, ho, &sync, NULL);
    start_by_hand(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
}

static void to_a_published_stream(void **state)
{
    aom_error error;
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", LONG, 12);
    victim modes = victim_of(self, "modes", AOM_FLOAT32, SHAPE(1, LONG));
    client_keys(ho, "publish = { modes = \"modes\"; };");
    victim_restore(&modes);
    start_and_freeze(self, ho);
    what->inflict(&modes);
    client_send_random(ho);
    scene_thaw(self);
    client_expect(ho);
    inquire_until(self, ho, "streams/last_fault/cause", what->cause);
    if (what->refusal && strcmp(what->name, "removed") != 0) {
        assert_contains(inquire(self, ho, "streams/warnings").text, "not publishing");
        exchange(ho);
        assert_ok(aom_stream_remove(modes.directory, modes.name, &error));
    }
    inquire_until(self, ho, "streams/warnings", "[]");
    exchange(ho);
    aom_stream *stream = must_open(modes.directory, modes.name);
    assert_ok(aom_stream_read(stream, ho->command, NULL, PATIENCE, &error));
    aom_stream_close(stream);
    client_check(ho);
    assert_int_equal(scene_number(self, ho, "streams.reattachments"), 0);
}

static void to_a_followed_stream(void **state)
{
    scene *self = *state;
    const mishap *what = self->parameter;
    client *ho = scene_add(self, "ho", LONG, 12);
    victim offset = victim_of(self, "flat_dm", AOM_FLOAT32, SHAPE(1, LONG));
    client_keys(ho, "offset = \"stream:flat_dm\";");
    victim_restore(&offset);
    write_vector(ho, &offset, NULL);
    scene_start(self);
    /* An update, so that the daemon is known to have the stream mapped. */
    write_vector(ho, &offset, ho->offset);
    inquire_until(self, ho, "following/offset/count", "2");
    exchange(ho);
    scene_freeze(self);
    if (what->in_place)
        write_vector(ho, &offset, NULL);
    what->inflict(&offset);
    scene_thaw(self);
    bool opens = !what->refusal || what->resizes || strcmp(what->name, "retyped") == 0;
    inquire_until(self, ho, "following/offset/error", opens ? "not been written" : what->refusal);
    assert_cause(self, ho, &offset);
    exchange(ho);
    if (what->refusal)
        victim_restore(&offset);
    write_vector(ho, &offset, ho->offset);
    inquire_until(self, ho, "following/offset/error", NULL);
    exchange(ho);
    assert_int_equal(scene_number(self, ho, "streams.reattachments"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(to_the_input),
        scene_test(to_the_output),
        scene_test(to_add),
        scene_test(to_progress),
        scene_test(to_the_sync_stream),
        scene_test(to_a_published_stream),
        scene_test(to_a_followed_stream),
    };
    return run_with_each_mishap(tests, COUNT(tests));
}
