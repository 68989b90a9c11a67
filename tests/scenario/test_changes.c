/* `load` and `set` under flowing frames. */
#include <math.h>
#include <string.h>

#include <aomatmul/control.h>

#include "support/daemon_checks.h"
#include "support/stored.h"
#include "support/tuning.h"

#define FILTER "start_open = false; max_gap = 1000; ramp_time = 0; "

static void check_no_frame_lost(scene *self, const client *loop)
{
    scene_await_count(self, loop, "published", (int64_t)loop->camera.count);
    assert_int_equal(scene_number(self, loop, "missed"), 0);
    assert_int_equal(scene_number(self, loop, "rejected"), 0);
}

/* As an array, as a number, from a stream, and not at all; then as an array for the next key. */
static void change_every_way(scene *self, client *ho, tuning *now, aom_array_key key)
{
    const char *name = aom_array_roles[key].key;
    aom_path_text stream = aom_path_format("key%d", key);
    tuning next = *now;
    tuning_draw(&next, ho, key);
    tuning_write(&next, ho, key, stream.text);
    tuning_change(self, ho, now, &next, "set", "ho", name,
                  aom_path_format("stream:%s", stream.text).text);
    tuning_draw(&next, ho, key);
    tuning_write(&next, ho, key, stream.text);
    tuning_await(ho, now, &next);
    if (!aom_key_is_matrix(key)) {
        tuning_fill(&next, key, key == AOM_KEY_MIN ? -0.5 : 0.5);
        tuning_change(self, ho, now, &next, "set", "ho", name, key == AOM_KEY_MIN ? "-0.5" : "0.5");
    }
    if (key != AOM_KEY_MATRIX && key != AOM_KEY_GAIN) {
        next.has[key] = false;
        tuning_change(self, ho, now, &next, "set", "ho", name, "none");
    }
    aom_path_text file = tuning_draw_file(&next, ho, key);
    tuning_change(self, ho, now, &next, "load", "ho", name, file.text);
}

static void every_array_of_a_plain_loop_is_replaced(void **state)
{
    static const aom_array_key keys[] = {AOM_KEY_MATRIX, AOM_KEY_REFERENCE, AOM_KEY_DARK,
                                         AOM_KEY_FLAT,   AOM_KEY_MASK,      AOM_KEY_PROJECTION,
                                         AOM_KEY_OFFSET};
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "devices = [\"cpu\", \"cpu\"]; projection_orientation = \"outputs-first\";");
    scene_start(self);
    tuning next = now;
    next.alpha = -1.5;
    tuning_change(self, ho, &now, &next, "set", "ho", "alpha", "-1.5");
    /* By themselves: behind an offset a bound may never act, or hide everything else. */
    change_every_way(self, ho, &now, AOM_KEY_MIN);
    change_every_way(self, ho, &now, AOM_KEY_MAX);
    tuning_change(self, ho, &now, &next, "set", "ho", "clip", "none");
    for (size_t i = 0; i < COUNT(keys); i++)
        change_every_way(self, ho, &now, keys[i]);
    check_no_frame_lost(self, ho);
}

/* The model goes on from the last command, so this also shows that the state is kept. */
static void every_array_of_a_filter_is_replaced(void **state)
{
    static const aom_array_key keys[] = {AOM_KEY_MULT, AOM_KEY_GAIN, AOM_KEY_MATRIX, AOM_KEY_LIMIT,
                                         AOM_KEY_STEP};
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, FILTER "filter = { gain = 0.25; };");
    tuning_fill(&now, AOM_KEY_GAIN, 0.25);
    scene_start(self);
    for (size_t i = 0; i < COUNT(keys); i++)
        change_every_way(self, ho, &now, keys[i]);
    check_no_frame_lost(self, ho);
}

static void several_arrays_change_together_with_the_number_of_modes(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, FILTER "devices = [\"cpu\", \"cpu\"]; filter = { gain = 1; mult = 0; };"
                           "publish = { modes = \"modes\"; };");
    tuning_fill(&now, AOM_KEY_GAIN, 1);
    tuning_fill(&now, AOM_KEY_MULT, 0);
    scene_start(self);
    static const size_t modes[] = {3, 6, 1, 5, 2, 4};
    for (size_t i = 0; i < COUNT(modes); i++) {
        tuning next = now;
        next.modes = modes[i];
        aom_path_text matrix = tuning_draw_file(&next, ho, AOM_KEY_MATRIX);
        aom_path_text reference = tuning_draw_file(&next, ho, AOM_KEY_REFERENCE);
        aom_path_text projection = tuning_draw_file(&next, ho, AOM_KEY_PROJECTION);
        aom_path_text gain = tuning_draw_file(&next, ho, AOM_KEY_GAIN);
        assert_contains(scene_ctl(self, 1, "load", "ho", "matrix", matrix.text).err, "matrix");
        tuning_change(self, ho, &now, &next, "load", "ho", "filter.gain", gain.text, "projection",
                      projection.text, "matrix", matrix.text, "reference", reference.text);
        assert_int_equal(scene_number(self, ho, "matrix.rows"), modes[i]);
        assert_int_equal(scene_number(self, ho, "matrix.generation"), i + 2);
        aom_stream *published = must_open(self->scratch.streams, "modes");
        assert_int_equal(aom_stream_describe(published)->frame_pixels, modes[i]);
        aom_stream_close(published);
    }
    check_no_frame_lost(self, ho);
}

static void a_wider_mask_gets_its_columns_back(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    scene_start(self);
    static const unsigned masks[] = {0x00f, 0x0f0, 0x7fd, 0x001, 0xfff};
    for (size_t i = 0; i < COUNT(masks); i++) {
        tuning next = now;
        tuning_fill(&next, AOM_KEY_MASK, 0);
        for (size_t pixel = 0; pixel < TUNED_PIXELS; pixel++)
            next.value[AOM_KEY_MASK][pixel] = masks[i] >> pixel & 1;
        tuning_change(self, ho, &now, &next, "load", "ho", "mask",
                      tuning_save(&next, ho, AOM_KEY_MASK).text);
        assert_int_equal(scene_number(self, ho, "matrix.columns_used"),
                         __builtin_popcount(masks[i]));
        assert_status(self, ho, "matrix/generation", "1");
    }
}

/* Two changes at each gate, so that one set is replaced while in use and one without ever being. */
static void a_frame_at_the_gate_keeps_its_set(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho,
                "devices = [\"cpu\", \"cpu\"]; handshake = { gate = true; gate_timeout = 1000; };");
    scene_start(self);
    float next[5 * 12];
    for (int round = 0; round < 4; round++) {
        client_send_random(ho);
        client_await(ho, AOM_SEMPTR_MULTIPLIED);
        for (int change = 0; change < 2; change++) {
            random_fill(&ho->seed, next, COUNT(next));
            scene_ctl(self, 0, "load", "ho", "matrix",
                      client_save(ho, "next.npy", AOM_FLOAT32, SHAPE(5, 12), next).text, "offset",
                      aom_path_format("%d", round + change).text);
        }
        assert_int_equal(aom_stream_count(ho->camera.output), round);
        client_post(ho, AOM_SEMPTR_GATE);
        assert_int_equal(client_await_end(ho).generation, 1 + 2 * round);
        client_expect(ho);
        memcpy(ho->matrix, next, sizeof next);
        for (size_t i = 0; i < ho->rows; i++)
            ho->offset[i] = round + 1;
    }
}

/* Past the checks of aomatmul-ctl, and with a sound value that must not get through alone. */
static void refuse(scene *self, const char *values, const char *key, aom_array array,
                   const char *cause)
{
    aom_error error;
    aom_control *control = NULL;
    assert_ok(aom_control_connect(self->daemon.socket.text, &control, &error));
    aom_path_text json =
        aom_path_format("{\"command\": \"set\", \"loop\": \"ho\", \"values\": {\"flat\": 3%s%s}}",
                        *values ? ", " : "", values);
    aom_call call = {.json = json.text,
                     .arrays = &(aom_keyed_array){key, &array, AOM_ORIENTATION_AUTO},
                     .array_count = key != NULL};
    int code = aom_control_request(control, &call, NULL, &error);
    aom_control_close(control);
    assert_int_not_equal(code, 0);
    assert_contains(error.message, cause);
}

static void a_refused_change_leaves_everything_as_it_was(void **state)
{
    scene *self = *state;
    tuning first;
    client *ho = tuning_add(self, "ho", &first);
    stored_enable(self);
    scene_start(self);
    tuning now = first, next = first;
    aom_path_text file = tuning_draw_file(&next, ho, AOM_KEY_MATRIX);
    tuning_change(self, ho, &now, &next, "load", "ho", "matrix", file.text);
    finding checksum = inquire(self, ho, "checksum"), names = stored_names(ho);
    finding overrides = stored_overrides(ho);

    double zeros[84] = {0}, nan[84] = {[5] = NAN}, huge[84] = {[5] = 1e300}, minus[12] = {1, -1};
    const struct {
        const char *values, *key;
        aom_array array;
        const char *cause;
    } cases[] = {
        {"", "matrix", {AOM_FLOAT64, SHAPE(7, 11), zeros}, "(7, 11)"},
        {"", "reference", {AOM_FLOAT64, SHAPE(11), zeros}, "(11,)"},
        {"", "projection", {AOM_FLOAT64, SHAPE(7, 7), zeros}, "projection_orientation"},
        {"", "matrix", {AOM_FLOAT64, SHAPE(7, 12), nan}, "NaN"},
        {"", "offset", {AOM_FLOAT64, SHAPE(7), nan}, "NaN"},
        {"", "matrix", {AOM_FLOAT64, SHAPE(7, 12), huge}, "float32"},
        {"", "dark", {AOM_FLOAT64, SHAPE(12), huge}, "float32"},
        {"", "mask", {AOM_FLOAT64, SHAPE(12), minus}, "none may be below 0"},
        {"", "mask", {AOM_FLOAT64, SHAPE(12), zeros}, "leaves no pixel"},
        {"", "alpha", {AOM_FLOAT64, SHAPE(1), zeros}, "takes no array"},
        {"\"normalize\": true", "reference", {AOM_FLOAT64, SHAPE(12), zeros}, "unit sum"},
        {"\"max_gap\": 0", .cause = "max_gap: must be a number from"},
        {"\"engine\": \"blas\"", .cause = "restart"},
        {"\"matrix\": \"ho.npy\"", .cause = "opens no path"},
        {"\"matrix\": null", .cause = "cannot be removed"},
        {"\"clip.min\": 1, \"clip.max\": -1", .cause = "above `clip.max`"},
        {"\"filter.mult\": 0.5", .cause = "needs `filter.gain`"},
        {"\"dark\": \"stream:absent\"", .cause = "absent"},
        {"\"alhpa\": 2", .cause = "`alpha`"},
        {"\"orientation\": \"inputs-first\"", .cause = "load it again"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        refuse(self, cases[i].values, cases[i].key, cases[i].array, cases[i].cause);
        assert_status(self, ho, "checksum", checksum.text);
        assert_string_equal(stored_names(ho).text, names.text);
        assert_string_equal(stored_overrides(ho).text, overrides.text);
        tuning_exchange(ho, &now);
    }
    tuning_change(self, ho, &now, &first, "rollback", "ho");
}

int main(void)
{
    static const backend simd = {"simd", "cpu"};
    const struct CMUnitTest tests[] = {
        scene_test(every_array_of_a_plain_loop_is_replaced),
        scene_test(every_array_of_a_filter_is_replaced),
        scene_test(several_arrays_change_together_with_the_number_of_modes),
        scene_test(a_wider_mask_gets_its_columns_back),
        scene_test(a_frame_at_the_gate_keeps_its_set),
        scene_test(a_refused_change_leaves_everything_as_it_was),
        scene_test_with(a_thousand_swaps_mix_nothing, simd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
