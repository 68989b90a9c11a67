/* The key `precision`, through the daemon. */
#include <math.h>
#include <stdio.h>

#include "array/half.h"
#include "support/scene.h"

/* Rounds the model's weights, and tells how far that moved them. Scaling by a power of two keeps
 * them clear of float16's subnormals, and changes nothing else. */
static double round_model(client *loop)
{
    double lost = 0, size = 0;
    for (size_t i = 0; i < loop->rows * loop->columns; i++) {
        double weight = loop->matrix[i];
        loop->matrix[i] = aom_half_to_float(aom_half_from_double(weight * 0x1p14)) * 0x1p-14F;
        lost += pow(weight - loop->matrix[i], 2);
        size += weight * weight;
    }
    return sqrt(lost / size);
}

static void check_status(scene *self, const client *loop, const char *precision, double lost)
{
    aom_error error;
    json_t *status = NULL;
    const char *name = NULL;
    double reported = NAN;
    assert_ok(rig_daemon_status(&self->daemon, loop->name, &status, &error));
    assert_int_equal(json_unpack(status, "{s:{s:s, s:F}}", "matrix", "precision", &name,
                                 "storage_error", &reported),
                     0);
    assert_string_equal(name, precision);
    assert_true(fabs(reported - lost) <= 1e-4 * lost);
    json_decref(status);
}

typedef struct phrase {
    char text[64];
} phrase;

static phrase phrase_for(double lost)
{
    phrase it;
    snprintf(it.text, sizeof it.text, "f16, storage error %.1e", lost);
    return it;
}

static void each_matrix_reports_what_its_storage_costs(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 21, 50), *tt = scene_add(self, "tt", 2, 8);
    client_keys(ho, "precision = \"f16\"; devices = [\"cpu\", \"cpu\"];");
    double lost = round_model(ho);
    assert_true(lost > 1e-4);
    scene_start(self);
    client_exchange(ho);
    check_status(self, ho, "f16", lost);
    check_status(self, tt, "f32", 0);
    scene_await_log(self, phrase_for(lost).text);
    said words = scene_ctl(self, 0, "status", "ho");
    assert_contains(words.out, phrase_for(lost).text);

    aom_path_text file = rig_scratch_file(&self->scratch, "next.npy");
    client_draw_matrix(ho, file.text);
    lost = round_model(ho);
    words = scene_ctl(self, 0, "load-matrix", "ho", file.text);
    assert_contains(words.out, phrase_for(lost).text);
    check_status(self, ho, "f16", lost);
    scene_await_log(self, phrase_for(lost).text);
    client_exchange(ho);
}

/* The matrix is an identity, which float16 keeps exactly, and the model is the projection. */
static void a_projection_stays_float32(void **state)
{
    enum {
        MODES = 12
    };
    scene *self = *state;
    client *ho = scene_add(self, "ho", 21, MODES);
    float identity[MODES][MODES] = {0};
    for (size_t k = 0; k < MODES; k++)
        identity[k][k] = 1;
    aom_path_text projection = ho->matrix_file;
    ho->matrix_file = client_save(ho, "identity.npy", AOM_FLOAT32, SHAPE(MODES, MODES), identity);
    client_keys(ho, "precision = \"f16\"; orientation = \"outputs-first\"; projection = \"%s\";",
                projection.text);
    scene_start(self);
    client_exchange(ho);
    check_status(self, ho, "f16", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(each_matrix_reports_what_its_storage_costs),
        scene_test(a_projection_stays_float32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
