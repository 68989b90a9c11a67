/* A loop inside this process, where a device can be made to fail and a file to be slow. */
#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "daemon/config.h"
#include "loop/internal.h"
#include "multiplier/internal.h"
#include "support/scene.h"

/* An engine's own calls, but for `poll`. */
typedef struct saboteur {
    aom_engine_ops ops;
    const aom_engine_ops *real;
    atomic_bool failing;
} saboteur;

typedef struct hosted {
    aom_site site;
    aom_loop *loop;
    saboteur device;
} hosted;

static aom_poll poll_or_fail(aom_engine *engine, int64_t deadline)
{
    const saboteur *self = (const saboteur *)engine->ops;
    if (!self->failing)
        return self->real->poll(engine, deadline);
    aom_error_set(&engine->failure, EIO, "fell off the bus");
    return AOM_POLL_FAILED;
}

/* On the heap, where its threads still find it after a test has failed. */
static hosted *host(scene *stage)
{
    aom_error error;
    aom_config config;
    scene_configure(stage);
    assert_ok(aom_config_read(stage->daemon.config.text, &config, &error));
    hosted *self = aom_pages_alloc(sizeof *self);
    assert_non_null(self);
    self->site.directory = stage->scratch.streams;
    assert_ok(aom_devices_create(&self->site.devices, &error));
    aom_loop_start_state start = {.recipe = aom_recipe_create(config.loop)};
    assert_ok(aom_loop_create(&self->site, &start, &(aom_placement){0}, &self->loop, &error));
    aom_config_free(&config);

    aom_multiplier *multiplier = self->loop->multipliers.wide;
    aom_engine *last = multiplier->partition[multiplier->partitions - 1].engine;
    self->device = (saboteur){.ops = *last->ops, .real = last->ops};
    self->device.ops.poll = poll_or_fail;
    last->ops = &self->device.ops;
    assert_ok(aom_loop_start(self->loop, &error));
    client_open_sync(stage->clients);
    return self;
}

static void unhost(hosted *self)
{
    aom_loop_destroy(self->loop);
    aom_devices_destroy(self->site.devices);
    aom_pages_free(self);
}

static void a_failed_device_holds_the_mirror_and_stops_the_daemon(void **state)
{
    aom_error error;
    scene *stage = *state;
    client *ho = scene_add(stage, "ho", 6, 20);
    client_keys(ho, "devices = [%s];", (const char *)stage->parameter);
    hosted *self = host(stage);
    assert_ok(rig_camera_watch(&ho->camera, stage->scratch.streams, ho->output, &error));
    client_exchange(ho);
    client_await_end(ho);

    self->device.failing = true;
    client_send_random(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_DEVICE_FAILED);
    self->device.failing = false;
    client_send_random(ho);
    assert_true(aom_beacon_wait(&self->site.stop, 0, 0, aom_now() + PATIENCE));
    assert_true(self->site.failed);
    json_t *status = aom_loop_status(self->loop);
    assert_string_equal(json_string_value(json_object_get(status, "state")), "fault");
    assert_contains(json_string_value(json_object_get(status, "reason")), "fell off the bus");
    json_decref(status);

    aom_loop_halt(self->loop);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
    assert_int_equal(client_drain(ho, AOM_SEMPTR_ENDED), 0);
    unhost(self);
}

static bool has_seen_its_input(aom_loop *loop)
{
    json_t *status = aom_loop_status(loop);
    bool seen = json_is_array(json_object_get(json_object_get(status, "input"), "shape"));
    json_decref(status);
    return seen;
}

/* Holding `changing` keeps the keeper where it would be while it read a large matrix. */
static void a_halt_does_not_wait_for_a_matrix_to_be_read(void **state)
{
    scene *stage = *state;
    client *ho = scene_add_bare(stage, "ho", 6, 20);
    client_keys(ho, "create_output = true; handshake = { start = \"sync\"; };");
    hosted *self = host(stage);
    pthread_mutex_lock(&self->loop->changing);
    client_post(ho, AOM_SEMPTR_START);
    client_create_input(ho, AOM_FLOAT32, SHAPE(20));
    for (int64_t deadline = aom_now() + PATIENCE; !has_seen_its_input(self->loop);
         aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);

    aom_beacon_set(&self->site.stop, 1);
    alarm(PATIENCE / AOM_SECOND);
    aom_loop_halt(self->loop);
    alarm(0);
    assert_true(aom_stream_is_stale(ho->sync));
    assert_int_not_equal(client_await_end(ho).outcome, AOM_PUBLISHED);

    pthread_mutex_unlock(&self->loop->changing);
    unhost(self);
    assert_int_not_equal(access(stream_path(stage->scratch.streams, ho->output).text, F_OK), 0);
    assert_int_not_equal(access(stream_path(stage->scratch.streams, ho->sync_name).text, F_OK), 0);
}

int main(void)
{
    static const char alone[] = "\"cpu\"", second[] = "\"cpu\", \"cpu\"";
    const struct CMUnitTest tests[] = {
        scene_test_with(a_failed_device_holds_the_mirror_and_stops_the_daemon, alone),
        scene_test_with(a_failed_device_holds_the_mirror_and_stops_the_daemon, second),
        scene_test(a_halt_does_not_wait_for_a_matrix_to_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
