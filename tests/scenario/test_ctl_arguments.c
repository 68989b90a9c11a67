/* How aomatmul-ctl reads its words and files, and what it says of a change. */
#include <string.h>

#include "support/scene.h"

/* No daemon runs, so each of these is found before one is looked for. */
static void wrong_usage_is_named(void **state)
{
    static const char *const faults[][7] = {
        {"`status` does not take --frames", "status", "--frames", "3"},
        {"`stream` does not take --frames", "stream", "list", "--frames", "3"},
        {"does not take --orientation", "load-reference", "ho", "r.fits", "--orientation=auto"},
        {"`record` needs --frames", "record", "ho", "r.fits"},
        {"whole number from 1", "close-loop", "ho", "--frames", "0"},
        {"whole number from 1", "close-loop", "ho", "--frames", "2.5"},
        {"whole number from 0", "measure-response", "ho", "r.fits", "--settle", "-1"},
        {"--timeout: must be a number above 0", "take-reference", "ho", "--timeout", "1s"},
        {"--amplitude: must be a number above 0", "measure-delay", "ho", "--amplitude", "nan"},
        {"\"hadamard\"", "measure-response", "ho", "r.fits", "--method", "random"},
        {"is for --modes", "measure-response", "ho", "r.fits", "--orientation=auto"},
        {"`clip.min` has no value", "set", "ho", "alpha", "2", "clip.min"},
        {"`alpha` is given twice", "set", "ho", "alpha", "2", "alpha", "3"},
        {"`clip.min` must be finite", "set", "ho", "clip.min", "-inf"},
        {"is for a `matrix` file", "load", "ho", "projection", "p.fits", "--orientation=auto"},
        {"not both", "status", "--json", "--prometheus"},
        {"usage: aomatmul-ctl reload", "reload", "ho"},
        {"invalid option", "set", "ho", "alpha", "-x"},
    };
    scene *self = *state;
    scene_configure(self);
    for (size_t i = 0; i < COUNT(faults); i++) {
        const char *const *it = faults[i];
        said words = scene_ctl(self, 2, it[1], it[2], it[3], it[4], it[5], it[6]);
        assert_contains(words.err, it[0]);
    }
}

static void expect_settings(const char *loop_status, const char *members)
{
    json_t *status = json_loads(loop_status, 0, NULL), *wanted = json_loads(members, 0, NULL);
    assert_true(status && wanted);
    const char *key;
    json_t *value;
    json_object_foreach(wanted, key, value) {
        const json_t *found = json_object_get(json_object_get(status, "settings"), key);
        if (json_is_number(value) ? json_number_value(value) != json_number_value(found)
                                  : !json_equal(value, found))
            fail_because("`%s` is not as in %s: %s", key, members, loop_status);
    }
    json_decref(status);
    json_decref(wanted);
}

static void values_of_every_kind_arrive(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    said words = scene_ctl(self, 0, "set", "ho", "alpha", "-2", "offset", "-.5e1");
    assert_contains(words.out, "ho: set alpha to -2");
    ho->alpha = -2;
    for (size_t i = 0; i < ho->rows; i++)
        ho->offset[i] = -5;
    client_exchange(ho);

    words = scene_ctl(self, 0, "set", "ho", "offset", "none", "--json", "mode_norm", "true",
                      "reference", "stream:ho_in", "projection_orientation", "inputs-first", "--",
                      "clip.min", "-0.25");
    expect_settings(words.out,
                    "{\"offset\": null, \"mode_norm\": true, \"reference\": \"stream:ho_in\", "
                    "\"projection_orientation\": \"inputs-first\", \"clip.min\": -0.25}");
    words = scene_ctl(self, 1, "load", "ho", "matirx", ho->matrix_file.text);
    assert_contains(words.err, "`matrix`");
}

static void removing_a_group_spares_a_member_that_is_given_with_it(void **state)
{
    static const char *const orders[][4] = {{"clip.max", "3", "clip", "none"},
                                            {"clip", "none", "clip.max", "3"}};
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    scene_start(self);
    for (size_t i = 0; i < COUNT(orders); i++) {
        const char *const *it = orders[i];
        scene_ctl(self, 0, "set", "ho", "clip.min", "-1", "clip.max", "1");
        said words = scene_ctl(self, 0, "--json", "set", "ho", it[0], it[1], it[2], it[3]);
        expect_settings(words.out, "{\"clip.min\": null, \"clip.max\": 3}");
    }
}

static void the_filters_sign_is_announced(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    scene_start(self);
    said words = scene_ctl(self, 0, "set", "ho", "filter.gain", "0.4");
    assert_contains(words.err, "filter brings the feedback's minus sign");
    assert_contains(words.err, "now open");
    words = scene_ctl(self, 0, "close-loop", "ho", "--frames", "7");
    assert_string_equal(words.out, "ho: closed for 7 frames\n");
    words = scene_ctl(self, 0, "set", "ho", "filter.gain", "0.3");
    assert_string_equal(words.err, "");
    words = scene_ctl(self, 0, "reload");
    assert_contains(words.out, "not as configured: filter.gain");
    words = scene_ctl(self, 0, "reset", "ho", "filter.gain");
    assert_contains(words.out, "all is as configured");
    assert_contains(words.err, "minus sign has gone");
    words = scene_ctl(self, 0, "--json", "rollback", "ho");
    expect_settings(words.out, "{\"filter.gain\": 0.3}");
    assert_contains(words.err, "filter brings the feedback's minus sign");
    words = scene_ctl(self, 0, "zero", "ho");
    assert_contains(words.out, "ho: open");
}

static aom_path_text save(client *loop, const char *name, aom_shape shape)
{
    double values[64];
    client_draw(loop, values, aom_shape_count(&shape));
    return client_save(loop, name, AOM_FLOAT64, shape, values);
}

static void files_are_fitted_to_the_modes_that_the_change_leaves(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    aom_path_text matrix3 = save(ho, "m3.fits", SHAPE(12, 3)),
                  basis3 = save(ho, "p3.npy", SHAPE(5, 3));
    aom_path_text matrix4 = save(ho, "m4.fits", SHAPE(4, 12)),
                  basis4 = save(ho, "p4.npy", SHAPE(4, 5));
    aom_path_text gain3 = save(ho, "g3.npy", SHAPE(3));
    scene_ctl(self, 1, "load-matrix", "ho", matrix3.text);

    said words =
        scene_ctl(self, 0, "load", "ho", "projection", basis3.text, "matrix", matrix3.text);
    assert_contains(words.out, "shape (5, 3), read outputs-first");
    assert_contains(words.out, "HDU 0, shape (12, 3), read inputs-first; generation 2");
    words = scene_ctl(self, 1, "load-matrix", "ho", matrix4.text);
    assert_contains(words.err, "the loop's modes of shape (3,)");
    words = scene_ctl(self, 1, "load", "ho", "matrix", matrix4.text, "projection", basis4.text,
                      "filter.gain", gain3.text);
    assert_contains(words.err, "g3.npy: shape (3,) does not fit the loop's modes of shape (4,)");
    assert_int_equal(scene_number(self, ho, "matrix.rows"), 3);
    scene_ctl(self, 0, "load", "ho", "matrix", matrix4.text, "projection", basis4.text);
    assert_int_equal(scene_number(self, ho, "matrix.rows"), 4);
    scene_ctl(self, 0, "set", "ho", "matrix", ho->matrix_file.text, "projection", "none");
    client_exchange(ho);
}

static void a_square_projection_needs_its_orientation(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    aom_path_text square = save(ho, "square.npy", SHAPE(5, 5));
    said words = scene_ctl(self, 1, "load", "ho", "projection", square.text);
    assert_contains(words.err, "projection_orientation");
    assert_contains(words.err, square.text);
    words = scene_ctl(self, 0, "load", "ho", "projection", square.text, "projection_orientation",
                      "inputs-first");
    assert_contains(words.out, "read inputs-first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(wrong_usage_is_named),
        scene_test(values_of_every_kind_arrive),
        scene_test(removing_a_group_spares_a_member_that_is_given_with_it),
        scene_test(the_filters_sign_is_announced),
        scene_test(files_are_fitted_to_the_modes_that_the_change_leaves),
        scene_test(a_square_projection_needs_its_orientation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
