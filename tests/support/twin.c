#include "support/twin.h"

#include <math.h>
#include <string.h>

#include "support/algebra.h"

static const struct {
    const char *group, *name;
} keys[MODEL_KEYS] = {
    [MODEL_DARK] = {"", "dark"},
    [MODEL_FLAT] = {"", "flat"},
    [MODEL_MASK] = {"", "mask"},
    [MODEL_REFERENCE] = {"", "reference"},
    [MODEL_MATRIX] = {"given by the scene", "matrix"},
    [MODEL_GAIN] = {"filter", "gain"},
    [MODEL_MULT] = {"filter", "mult"},
    [MODEL_LIMIT] = {"filter", "limit"},
    [MODEL_PROJECTION] = {"", "projection"},
    [MODEL_OFFSET] = {"", "offset"},
    [MODEL_ADD] = {"a stream", "add"},
    [MODEL_MIN] = {"clip", "min"},
    [MODEL_MAX] = {"clip", "max"},
    [MODEL_STEP] = {"clip", "step"},
    [MODEL_RESPONSE] = {"polc", "response"},
};

static const char *const published_keys[TWIN_PUBLISHED] = {"calibrated", "sensor", "modes",
                                                           "state"};

twin *twin_add(scene *within, const char *name, size_t pixels, size_t modes, size_t actuators)
{
    twin *self = malloc(sizeof *self);
    assert_non_null(self);
    *self = (twin){.scene = within,
                   .loop = scene_add_bare(within, name, actuators, pixels),
                   .type = AOM_FLOAT32,
                   .max_gap = 600,
                   .found = algebra_zeros(actuators)};
    model_create(&self->model, pixels, modes, actuators);
    twin_draw(self, MODEL_MATRIX, -3 / sqrt((double)pixels), 3 / sqrt((double)pixels));
    return self;
}

static void close_published(twin *self)
{
    for (size_t i = 0; i < TWIN_PUBLISHED; i++) {
        aom_stream_close(self->published[i]);
        self->published[i] = NULL;
    }
}

void twin_free(twin *self)
{
    close_published(self);
    aom_stream_close(self->add);
    model_free(&self->model);
    free(self->found);
    free(self);
}

double *twin_draw(twin *self, model_key key, double least, double most)
{
    double *values = model_fill(&self->model, key, 0);
    size_t length = model_length(&self->model, key);
    client_draw(self->loop, values, length);
    for (size_t i = 0; i < length; i++)
        values[i] = (float)(least + (most - least) * (values[i] + 1) / 2);
    return values;
}

static aom_path_text name_for(const twin *self, const char *part, const char *ending)
{
    return aom_path_format("%s_%s%s", self->loop->name, part, ending);
}

static bool is_matrix(model_key key)
{
    return key == MODEL_MATRIX || key == MODEL_PROJECTION || key == MODEL_RESPONSE;
}

aom_path_text twin_save(const twin *self, model_key key)
{
    const model *design = &self->model;
    size_t count = model_length(design, key);
    size_t rows = key == MODEL_RESPONSE ? design->actuators : design->modes, columns = count / rows;
    bool turned = is_matrix(key) && key != MODEL_MATRIX && self->outputs_first;
    double *values = algebra_zeros(count);
    for (size_t i = 0; i < count; i++)
        values[turned ? i % columns * rows + i / columns : i] = design->array[key][i];
    aom_shape shape = turned ? SHAPE(columns, rows) : SHAPE(rows, columns);
    aom_array array = {AOM_FLOAT64, is_matrix(key) ? shape : SHAPE(count), values};

    aom_error error;
    aom_path_text path =
        rig_scratch_file(self->loop->scratch, name_for(self, keys[key].name, ".npy").text);
    assert_ok(rig_write_npy(path.text, &array, &error));
    free(values);
    return path;
}

static bool is_uniform(const model *design, model_key key)
{
    for (size_t i = 0; i < model_length(design, key); i++)
        if (design->array[key][i] != design->array[key][0])
            return false;
    return !is_matrix(key);
}

static void give_arrays(twin *self, const char *group)
{
    for (model_key key = 0; key < MODEL_KEYS; key++) {
        if (!self->model.array[key] || strcmp(keys[key].group, group) != 0)
            continue;
        if (is_uniform(&self->model, key))
            client_keys(self->loop, "%s = %.17e; ", keys[key].name, self->model.array[key][0]);
        else
            client_keys(self->loop, "%s = \"%s\"; ", keys[key].name,
                        strrchr(twin_save(self, key).text, '/') + 1);
    }
}

static void give_groups(twin *self)
{
    static const char *const groups[] = {"filter", "clip", "polc"};
    for (size_t i = 0; i < COUNT(groups); i++) {
        bool wanted = false;
        for (model_key key = 0; key < MODEL_KEYS; key++)
            wanted |= self->model.array[key] && strcmp(keys[key].group, groups[i]) == 0;
        if (!wanted)
            continue;
        client_keys(self->loop, "%s = { ", groups[i]);
        give_arrays(self, groups[i]);
        if (strcmp(groups[i], "polc") == 0)
            client_keys(self->loop, "delay = %f; orientation = \"%s-first\"; ", self->model.delay,
                        self->outputs_first ? "outputs" : "inputs");
        client_keys(self->loop, "}; ");
    }
}

static void give_keys(twin *self)
{
    const model *design = &self->model;
    client *loop = self->loop;
    loop->matrix_file = twin_save(self, MODEL_MATRIX);
    client_keys(loop, "orientation = \"outputs-first\"; alpha = %.17e; max_gap = %f; ",
                design->alpha, self->max_gap);
    if (design->normalize)
        client_keys(loop, "normalize = true; min_flux = %f; ", design->min_flux);
    if (design->mode_norm)
        client_keys(loop, "mode_norm = true; ");
    if (design->array[MODEL_PROJECTION])
        client_keys(loop, "projection_orientation = \"%s-first\"; ",
                    self->outputs_first ? "outputs" : "inputs");
    if (design->array[MODEL_ADD])
        client_keys(loop, "add = \"%s\"; ", name_for(self, "add", "").text);
    give_arrays(self, "");
    give_groups(self);
    if (!self->publishes)
        return;
    client_keys(loop, "publish = { ");
    for (size_t i = 0; i < TWIN_PUBLISHED; i++)
        client_keys(loop, "%s = \"%s\"; ", published_keys[i],
                    name_for(self, published_keys[i], "").text);
    client_keys(loop, "}; ");
}

static void write_floats(aom_stream *stream, double *values)
{
    float *pixels = aom_stream_begin_write(stream);
    for (size_t i = 0; i < aom_stream_describe(stream)->frame_pixels; i++)
        values[i] = pixels[i] = (float)values[i];
    aom_stream_end_write(stream, NULL);
}

void twin_write_mirror(twin *self)
{
    aom_stream *output = must_open(self->loop->scratch->streams, self->loop->output);
    write_floats(output, self->model.mirror);
    aom_stream_close(output);
}

void twin_write_add(twin *self)
{
    if (!self->add)
        self->add = must_create(
            self->loop->scratch->streams, name_for(self, "add", "").text,
            (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(1, self->model.actuators)});
    write_floats(self->add, self->model.array[MODEL_ADD]);
}

void twin_configure(twin *self)
{
    model *design = &self->model;
    client_create_input(self->loop, self->type, SHAPE(1, design->pixels));
    client_create_output(self->loop, SHAPE(1, design->actuators));
    if (design->array[MODEL_OFFSET])
        memcpy(design->mirror, design->array[MODEL_OFFSET], design->actuators * sizeof(double));
    twin_write_mirror(self);
    if (design->array[MODEL_ADD])
        twin_write_add(self);
    give_keys(self);
}

void twin_join(twin *self, const char *state)
{
    aom_error error;
    client *loop = self->loop;
    scene_await_state(self->scene, loop, state);
    assert_ok(rig_camera_watch(&loop->camera, loop->scratch->streams, loop->output, &error));
    client_open_sync(loop);
    client_drain(loop, AOM_SEMPTR_ENDED);
    close_published(self);
    for (size_t i = 0; self->publishes && i < TWIN_PUBLISHED; i++)
        self->published[i] =
            must_open(loop->scratch->streams, name_for(self, published_keys[i], "").text);
    self->model.closed = false;
    if (strcmp(state, "closed") == 0)
        model_close(&self->model);
}

void twin_start(twin *self, const char *state)
{
    client_keys(self->loop, "start_open = %s; ", strcmp(state, "open") == 0 ? "true" : "false");
    twin_configure(self);
    scene_launch(self->scene);
    twin_join(self, state);
}

void twin_open_loop(twin *self)
{
    scene_ctl(self->scene, 0, "open-loop", self->loop->name);
    self->model.closed = false;
}

void twin_close_loop(twin *self)
{
    scene_ctl(self->scene, 0, "close-loop", self->loop->name);
    model_close(&self->model);
}

static void read_floats(const aom_stream *stream, double *values, size_t count)
{
    aom_error error;
    assert_int_equal(aom_stream_describe(stream)->type, AOM_FLOAT32);
    assert_int_equal(aom_stream_describe(stream)->frame_pixels, count);
    float *pixels = test_malloc(count * sizeof *pixels);
    assert_ok(aom_stream_read(stream, pixels, NULL, PATIENCE, &error));
    for (size_t i = 0; i < count; i++)
        values[i] = pixels[i];
    test_free(pixels);
}

const double *twin_read(twin *self)
{
    read_floats(self->loop->camera.output, self->found, self->model.actuators);
    return self->found;
}

static void compare(const twin *self, const aom_stream *stream, const double *truth, size_t count)
{
    double *values = algebra_zeros(count);
    read_floats(stream, values, count);
    double distance = algebra_distance(values, truth, count);
    free(values);
    if (distance > TWIN_TOLERANCE)
        fail_because("after frame %llu, %s is %g from float64; the keys are %s",
                     (unsigned long long)self->loop->camera.count,
                     aom_stream_describe(stream)->name, distance, self->loop->keys);
}

void twin_compare(twin *self)
{
    twin_read(self);
    compare(self, self->loop->camera.output, self->model.mirror, self->model.actuators);
}

static void compare_published(const twin *self)
{
    const model *truth = &self->model;
    const double *vectors[] = {truth->calibrated, truth->sensor, truth->measured, truth->state};
    for (size_t i = 0; i < TWIN_PUBLISHED; i++) {
        client_await_answer(self->loop, self->published[i]);
        compare(self, self->published[i], vectors[i], i < 2 ? truth->pixels : truth->modes);
    }
}

aom_outcome twin_follow(twin *self)
{
    aom_sync_row row = client_await_end(self->loop);
    aom_outcome outcome = model_frame(&self->model, self->loop->frame);
    assert_int_equal(row.input_count, self->loop->camera.count);
    if (row.outcome != outcome)
        fail_because("frame %lld has outcome %lld, not %d; the keys are %s",
                     (long long)row.input_count, (long long)row.outcome, outcome, self->loop->keys);
    if (self->publishes && (outcome == AOM_PUBLISHED || outcome == AOM_OPEN))
        compare_published(self);
    twin_compare(self);
    return outcome;
}

aom_outcome twin_exchange(twin *self)
{
    uint64_t before = aom_stream_count(self->loop->camera.output);
    client_send(self->loop);
    aom_outcome outcome = twin_follow(self);
    assert_int_equal(aom_stream_count(self->loop->camera.output) - before,
                     outcome == AOM_PUBLISHED);
    return outcome;
}

void twin_run(twin *self, size_t frames)
{
    for (size_t i = 0; i < frames; i++) {
        client_draw(self->loop, self->loop->frame, self->model.pixels);
        assert_int_equal(twin_exchange(self), self->model.closed ? AOM_PUBLISHED : AOM_OPEN);
    }
}
