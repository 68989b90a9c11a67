/* Unequal shares, through the real daemon and the library. */
#include <errno.h>
#include <math.h>

#include <aomatmul/multiplier.h>

#include "rig/hardware.h"
#include "support/scene.h"

#define THREE "devices = [\"cpu\", \"cpu\", \"cpu\"]; wait = \"block\"; "

static json_int_t share(scene *self, const client *loop, size_t partition, const char *axis)
{
    aom_error error;
    json_t *status = NULL;
    assert_ok(rig_daemon_status(&self->daemon, loop->name, &status, &error));
    json_t *entry = json_array_get(json_object_get(status, "partitions"), partition);
    json_int_t lines = json_integer_value(json_object_get(entry, axis));
    json_decref(status);
    return lines;
}

static void shares_follow_the_weights_and_none_is_empty(void **state)
{
    static const struct {
        const char *name, *keys, *axis;
        json_int_t lines[3];
    } cases[] = {
        {"rows", "weights = [1, 6, 3];", "rows", {4, 24, 12}},
        {"columns", "weights = [0.5, 0.25, 1.75]; split = \"columns\";", "columns", {20, 10, 70}},
        {"lopsided", "weights = [1e-6, 1e6, 1e-6];", "rows", {1, 38, 1}},
        {"equal", "", "rows", {13, 13, 14}},
    };
    scene *self = *state;
    for (size_t i = 0; i < COUNT(cases); i++)
        client_keys(scene_add(self, cases[i].name, 40, 100), THREE "%s", cases[i].keys);
    scene_start(self);
    for (size_t i = 0; i < COUNT(cases); i++) {
        client_exchange(&self->clients[i]);
        for (size_t k = 0; k < 3; k++)
            assert_int_equal(share(self, &self->clients[i], k, cases[i].axis), cases[i].lines[k]);
    }
}

static void bad_weights_are_refused_with_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {THREE "weights = [1, 2];", "one entry for each of `devices`: 3, not 2"},
        {"weights = [1];", "one entry for each of `devices`: 0, not 1"},
        {THREE "weights = [1, 0, 2];", "weights: entry 2: must be a number from 1e-06"},
        {THREE "weights = 3;", "weights: must be a list"},
    };
    scene *self = *state;
    client *loop = scene_add(self, "ho", 4, 9);
    for (size_t i = 0; i < COUNT(cases); i++) {
        loop->keys[0] = '\0';
        client_keys(loop, "%s", cases[i][0]);
        scene_configure(self);
        said words =
            run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--check"));
        assert_contains(words.err, cases[i][1]);
    }
}

static void the_library_refuses_them_too(void **state)
{
    (void)state;
    aom_error error;
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_multiplier_create(&(aom_multiplier_config){0}, &multiplier, &error));
    assert_int_equal(aom_multiplier_weigh(multiplier, (double[]){1, 2}, 2, &error), EINVAL);
    assert_contains(error.message, "each partition: 1, not 2");
    assert_int_equal(aom_multiplier_weigh(multiplier, (double[]){NAN}, 1, &error), EINVAL);
    assert_contains(error.message, "partition 0");
    aom_multiplier_destroy(multiplier);
}

static void a_gpu_and_a_core_are_timed(void **state)
{
    aom_error why;
    if (!rig_has_gpu(&why))
        skip_because(why.message);
    scene *self = *state;
    client_keys(scene_add(self, "mixed", 600, 2000), "devices = [\"cuda:0\", \"cpu\"];");
    scene_add(self, "raced", 200, 600);
    scene_start(self);
    scene_await_log(self, "write weights = [");
    scene_await_log(self, "us on cuda:0; to keep the choice");
    client_exchange(&self->clients[0]);
    client_exchange(&self->clients[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(shares_follow_the_weights_and_none_is_empty),
        scene_test(bad_weights_are_refused_with_the_cause),
        cmocka_unit_test(the_library_refuses_them_too),
        scene_test(a_gpu_and_a_core_are_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
