#include "support/trial.h"

#include <math.h>
#include <string.h>

#include "support/twin.h"

#include "base/thread.h"

enum {
    FRAMES = 300
};

/* In camera counts. */
#define DARK 300.0
#define LIGHT 2000.0
#define SIGNAL 1000.0

static bool has(const trial *plan, unsigned stages)
{
    return (plan->stages & stages) != 0;
}

static void draw(twin *self, const trial *plan, unsigned stage, model_key key, double least,
                 double most)
{
    if (has(plan, stage) && has(plan, AS_NUMBERS) && key >= MODEL_GAIN)
        model_fill(&self->model, key, (float)((least + most) / 2));
    else if (has(plan, stage))
        twin_draw(self, key, least, most);
}

/* Returns about how large an element of s is. */
static double design_sensor(twin *self, const trial *plan)
{
    model *design = &self->model;
    draw(self, plan, WITH_DARK, MODEL_DARK, 0.8 * DARK, 1.2 * DARK);
    draw(self, plan, WITH_FLAT, MODEL_FLAT, 0.8, 1.2);
    draw(self, plan, WITH_REFERENCE, MODEL_REFERENCE, 0.8 * LIGHT, 1.2 * LIGHT);
    draw(self, plan, WITH_MASK, MODEL_MASK, -0.7, 1.5);
    double *mask = design->array[MODEL_MASK];
    for (size_t i = 0; mask && i < design->pixels; i++) {
        /* Single pixels, and a long run on either side of the mask. */
        double weight = i < 40 ? 0 : i < 110 ? 1 : fmax(mask[i], 0);
        mask[i] = has(plan, WITH_WEIGHTS) ? weight : weight > 0;
    }
    design->normalize = has(plan, WITH_NORMALIZE);
    double size = has(plan, WITH_REFERENCE) ? SIGNAL : 2 * LIGHT;
    return design->normalize ? size / (LIGHT * (double)design->pixels * (mask ? 0.6 : 1)) : size;
}

/* Scaled so that modes and commands are about 1, and POLC is stable without a plant. */
static void design_matrices(twin *self, const trial *plan, double signal)
{
    model *design = &self->model;
    size_t pixels = design->pixels, actuators = design->actuators;
    design->mode_norm = has(plan, WITH_MODE_NORM);
    design->alpha = has(plan, WITH_ALPHA) ? -0.8 : 1;
    double weight = (design->mode_norm ? signal : 3 / signal) / sqrt((double)pixels);
    double *matrix = twin_draw(self, MODEL_MATRIX, -weight, weight);
    if (design->mode_norm)
        memset(matrix + 2 * pixels, 0, 2 * pixels * sizeof *matrix);

    weight = 1.7 / sqrt((double)design->modes);
    if (has(plan, WITH_PROJECTION)) {
        double *modes = twin_draw(self, MODEL_PROJECTION, -weight, weight);
        if (has(plan, AS_DEFICIENT)) {
            memcpy(modes + 5 * actuators, modes, actuators * sizeof *modes);
            memset(modes + 7 * actuators, 0, actuators * sizeof *modes);
        }
    }
    design->delay = plan->delay;
    weight = 0.3 * signal / sqrt((double)actuators);
    if (plan->delay > 0)
        twin_draw(self, MODEL_RESPONSE, -weight, weight);
}

static void design_control(twin *self, const trial *plan)
{
    draw(self, plan, WITH_GAIN, MODEL_GAIN, 0.1, 0.6);
    draw(self, plan, WITH_MULT, MODEL_MULT, 0.8, 1);
    draw(self, plan, WITH_LIMIT, MODEL_LIMIT, 0.3, 0.9);
    draw(self, plan, WITH_OFFSET, MODEL_OFFSET, -0.1, 0.2);
    draw(self, plan, WITH_MIN, MODEL_MIN, -0.9, -0.3);
    draw(self, plan, WITH_MAX, MODEL_MAX, 0.3, 0.9);
    draw(self, plan, WITH_STEP, MODEL_STEP, 0.2, 0.6);
    if (has(plan, WITH_ADD))
        model_fill(&self->model, MODEL_ADD, 0);
}

static void place(twin *self, const trial *plan)
{
    const backend *wanted = self->scene->parameter;
    client_keys(self->loop, "engine = \"%s\"; split = \"%s\"; devices = [\"%s\"", wanted->engine,
                plan->split ? plan->split : "auto", backend_device(self->scene, 0).text);
    for (int i = 1; i < plan->partitions; i++)
        client_keys(self->loop, ", \"%s\"", backend_device(self->scene, i).text);
    client_keys(self->loop, "]; start_open = false; rank_deadline = 10; ");
}

static twin *prepare(scene *within, const trial *plan)
{
    size_t modes = has(plan, AS_LARGE) ? 54 : 37;
    size_t actuators = has(plan, AS_LARGE) ? 2500 : has(plan, AS_WIDE) ? 21 : 61;
    twin *self = twin_add(within, plan->name, has(plan, AS_QUADS) ? 284 : 283, modes,
                          has(plan, WITH_PROJECTION) ? actuators : modes);
    self->type = plan->type ? plan->type : AOM_FLOAT32;
    self->publishes = has(plan, WITH_PUBLISH);
    self->outputs_first = has(plan, AS_OUTPUTS_FIRST);
    design_matrices(self, plan, design_sensor(self, plan));
    design_control(self, plan);
    place(self, plan);
    twin_configure(self);
    if (has(plan, AS_ON_GPU))
        client_create_input_on_gpu(self->loop, self->type, SHAPE(1, self->model.pixels), false);
    return self;
}

static void expose(twin *self, size_t index)
{
    const model *design = &self->model;
    const double *mask = design->array[MODEL_MASK];
    double *frame = self->loop->frame, light = design->array[MODEL_DARK] ? DARK + LIGHT : LIGHT;
    double twinkle = design->normalize ? 1 + 0.4 * sin((double)index) : 1;
    bool floats = self->type == AOM_FLOAT32 || self->type == AOM_FLOAT64;
    client_draw(self->loop, frame, design->pixels);
    for (size_t i = 0; i < design->pixels; i++)
        frame[i] =
            mask && mask[i] == 0 ? (floats ? NAN : 30000) : twinkle * (light + SIGNAL * frame[i]);
}

/* A bound that never acts is not tested, and one that always does hides the stages before it. */
static void check_bounds_took_part(const twin *self)
{
    static const model_key bounds[] = {MODEL_LIMIT, MODEL_MIN, MODEL_MAX, MODEL_STEP};
    for (size_t i = 0; i < COUNT(bounds); i++) {
        size_t chances = FRAMES * model_length(&self->model, bounds[i]);
        size_t times = self->model.bounded[bounds[i]];
        if (self->model.array[bounds[i]] && (times < chances / 1000 || times > chances * 9 / 10))
            fail_because("bound %zu of \"%s\" acted %zu times in %zu", i, self->loop->name, times,
                         chances);
    }
}

static void run(twin *self)
{
    twin_join(self, "closed");
    for (size_t frame = 0; frame < FRAMES; frame++) {
        if (self->add && frame % 7 == 3) {
            twin_draw(self, MODEL_ADD, -0.2, 0.2);
            twin_write_add(self);
        }
        expose(self, frame);
        assert_int_equal(twin_exchange(self), AOM_PUBLISHED);
    }
    check_bounds_took_part(self);
}

static void slice(twin *self)
{
    aom_error error;
    aom_path_text name = aom_path_format("%s_progress", self->loop->name);
    client_keys(self->loop, "progress = \"%s\"; slices = 3;", name.text);
    assert_ok(rig_camera_slice(&self->loop->camera, self->scene->scratch.streams, name.text, 3,
                               AOM_MS, &error));
}

void trials_run(scene *self, const trial *trials, size_t count)
{
    backend_require(self);
    twin *twins[SCENE_LOOPS];
    assert_true(count <= SCENE_LOOPS);
    for (size_t i = 0; i < count; i++) {
        twins[i] = prepare(self, &trials[i]);
        if (trials[i].stages & AS_SLICED)
            slice(twins[i]);
    }
    scene_launch(self);
    for (size_t i = 0; i < count; i++) {
        run(twins[i]);
        if (trials[i].stages & AS_SLICED)
            assert_true(scene_number(self, twins[i]->loop, "readouts.early") > 0);
        if (trials[i].stages & AS_IN_PLACE)
            assert_true(scene_number(self, twins[i]->loop, "read_in_place") > FRAMES / 4);
        twin_free(twins[i]);
    }
}

void all_stages_agree_on_any_partitions(void **state)
{
    static const trial trials[] = {
        {"one", WITH_ALL, AOM_UINT16, 2.3, 1, NULL},
        {"rows2", WITH_ALL | AS_OUTPUTS_FIRST, AOM_INT32, 1, 2, "rows"},
        {"columns2", WITH_ALL | AS_DEFICIENT, AOM_FLOAT32, 1.5, 2, "columns"},
        {"rows3", WITH_ALL | AS_NUMBERS, AOM_FLOAT32, 0, 3, "rows"},
        {"columns3", WITH_ALL & ~WITH_PROJECTION, AOM_UINT16, 3, 3, "columns"},
    };
    trials_run(*state, trials, COUNT(trials));
}

void large_projections_agree_on_any_partitions(void **state)
{
    static const trial trials[] = {
        {"one", WITH_ALL | AS_LARGE, AOM_UINT16, 1.7, 1, NULL},
        {"two", WITH_ALL | AS_LARGE | AS_OUTPUTS_FIRST | AS_DEFICIENT, AOM_FLOAT32, 0, 2,
         "columns"},
        {"three", WITH_REFERENCE | WITH_PROJECTION | AS_LARGE, AOM_INT32, 0, 3, "rows"},
    };
    trials_run(*state, trials, COUNT(trials));
}

void sliced_readouts_agree(void **state)
{
    static const trial trials[] = {
        {"all", WITH_ALL | AS_SLICED, AOM_UINT16, 1.7, 1, NULL},
        {"large", (WITH_ALL & ~WITH_NORMALIZE) | AS_LARGE | AS_SLICED, AOM_FLOAT32, 0, 1, NULL},
    };
    if (aom_thread_cores(NULL, 0) < (int)COUNT(trials))
        skip_because("a loop follows a readout only while it has a core to spin on");
    trials_run(*state, trials, COUNT(trials));
}
