/* Stages that are turned on, changed and turned off in a closed loop, against the float64 model. */
#include "support/twin.h"

enum {
    PIXELS = 50,
    MODES = 6
};

static void run_lit(twin *ho, size_t frames)
{
    for (size_t frame = 0; frame < frames; frame++) {
        client_draw(ho->loop, ho->loop->frame, PIXELS);
        for (size_t i = 0; i < PIXELS; i++)
            ho->loop->frame[i] += 2;
        assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    }
}

static twin *start(scene *self, bool polc)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.25);
    model_fill(&ho->model, MODEL_MULT, 0.5);
    twin_draw(ho, MODEL_REFERENCE, 1, 3);
    if (polc) {
        twin_draw(ho, MODEL_RESPONSE, -0.3, 0.3);
        ho->model.delay = 2;
    }
    twin_start(ho, "closed");
    run_lit(ho, 20);
    return ho;
}

static void normalisation_comes_and_goes(void **state)
{
    scene *self = *state;
    twin *ho = start(self, false);
    scene_ctl(self, 0, "set", "ho", "normalize", "true", "mode_norm", "true");
    ho->model.normalize = ho->model.mode_norm = true;
    run_lit(ho, 20);
    scene_ctl(self, 0, "set", "ho", "min_flux", "1000");
    ho->model.min_flux = 1000;
    assert_int_equal(twin_exchange(ho), AOM_NO_FLUX);
    scene_ctl(self, 0, "set", "ho", "normalize", "false");
    ho->model.normalize = false;
    run_lit(ho, 20);
    twin_free(ho);
}

static void polc_keeps_its_history_through_changes(void **state)
{
    scene *self = *state;
    twin *ho = start(self, true);
    scene_ctl(self, 0, "set", "ho", "polc.delay", "3.25");
    ho->model.delay = 3.25;
    run_lit(ho, 20);

    twin_draw(ho, MODEL_RESPONSE, -0.3, 0.3);
    scene_ctl(self, 0, "load", "ho", "polc.response", twin_save(ho, MODEL_RESPONSE).text);
    run_lit(ho, 20);

    double *mask = model_fill(&ho->model, MODEL_MASK, 1);
    mask[0] = mask[17] = 0;
    scene_ctl(self, 0, "load", "ho", "mask", twin_save(ho, MODEL_MASK).text);
    run_lit(ho, 20);

    scene_ctl(self, 0, "set", "ho", "polc", "none");
    free(ho->model.array[MODEL_RESPONSE]);
    ho->model.array[MODEL_RESPONSE] = NULL;
    run_lit(ho, 20);
    twin_free(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(normalisation_comes_and_goes),
        scene_test(polc_keeps_its_history_through_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
