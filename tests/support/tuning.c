#include "support/tuning.h"

#include <math.h>
#include <string.h>

#include "support/background.h"

client *tuning_add(scene *stage, const char *name, tuning *first)
{
    client *loop = scene_add(stage, name, TUNED_ACTUATORS, TUNED_PIXELS);
    client_keys(loop, "wait = \"block\"; ");
    *first = (tuning){.modes = TUNED_ACTUATORS, .alpha = 1, .has[AOM_KEY_MATRIX] = true};
    for (size_t i = 0; i < COUNT(first->value[0]); i++)
        first->value[AOM_KEY_MATRIX][i] = loop->matrix[i];
    return loop;
}

aom_shape tuning_shape(const tuning *self, aom_array_key key)
{
    const size_t lengths[] = {
        [AOM_INPUTS] = TUNED_PIXELS, [AOM_MODES] = self->modes, [AOM_OUTPUTS] = TUNED_ACTUATORS};
    const aom_array_role *role = &aom_array_roles[key];
    return aom_key_is_matrix(key) ? SHAPE(lengths[role->onto], lengths[role->over])
                                  : SHAPE(lengths[role->over]);
}

void tuning_draw(tuning *self, client *loop, aom_array_key key)
{
    bool positive = key == AOM_KEY_MASK || key == AOM_KEY_LIMIT || key == AOM_KEY_MAX ||
                    key == AOM_KEY_STEP || key == AOM_KEY_GAIN;
    double *values = self->value[key];
    client_draw(loop, values, COUNT(self->value[key]));
    for (size_t i = 0; i < COUNT(self->value[key]); i++)
        values[i] = (float)(positive             ? 0.7 + values[i] / 2
                            : key == AOM_KEY_MIN ? -0.7 + values[i] / 2
                                                 : values[i]);
    if (key == AOM_KEY_MASK)
        values[random_next(&loop->seed) % TUNED_PIXELS] = 0;
    self->has[key] = true;
}

void tuning_fill(tuning *self, aom_array_key key, double number)
{
    for (size_t i = 0; i < COUNT(self->value[key]); i++)
        self->value[key][i] = number;
    self->has[key] = true;
}

aom_path_text tuning_save(const tuning *self, const client *loop, aom_array_key key)
{
    aom_error error;
    aom_path_text path =
        aom_path_format("%s/%s.npy", loop->scratch->files, aom_array_roles[key].key);
    aom_array array = {AOM_FLOAT64, tuning_shape(self, key), (void *)self->value[key]};
    assert_ok(rig_write_npy(path.text, &array, &error));
    return path;
}

aom_path_text tuning_draw_file(tuning *self, client *loop, aom_array_key key)
{
    tuning_draw(self, loop, key);
    return tuning_save(self, loop, key);
}

void tuning_write(const tuning *self, const client *loop, aom_array_key key, const char *stream)
{
    aom_error error;
    aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = tuning_shape(self, key), .replace = true};
    aom_stream *open = NULL;
    if (aom_stream_open(loop->scratch->streams, stream, &open, NULL) != 0 ||
        aom_stream_describe(open)->frame_pixels != aom_shape_count(&spec.shape)) {
        aom_stream_close(open);
        open = must_create(loop->scratch->streams, stream, spec);
    }
    float values[COUNT(self->value[key])];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)self->value[key][i];
    assert_ok(aom_stream_write(open, values, NULL, &error));
    aom_stream_close(open);
}

static double value_of(const tuning *self, aom_array_key key, size_t index, double fallback)
{
    return self->has[key] ? self->value[key][index] : fallback;
}

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static double mode_of(const tuning *self, size_t k, const double *frame, const float *last)
{
    double y = 0;
    for (size_t i = 0; i < TUNED_PIXELS; i++) {
        double pixel =
            (frame[i] - value_of(self, AOM_KEY_DARK, i, 0)) * value_of(self, AOM_KEY_FLAT, i, 1);
        y += self->alpha * self->value[AOM_KEY_MATRIX][k * TUNED_PIXELS + i] *
             value_of(self, AOM_KEY_MASK, i, 1) * (pixel - value_of(self, AOM_KEY_REFERENCE, i, 0));
    }
    if (!self->has[AOM_KEY_GAIN])
        return y;
    double limit = value_of(self, AOM_KEY_LIMIT, k, INFINITY);
    return clamp(value_of(self, AOM_KEY_MULT, k, 1) * last[k] - self->value[AOM_KEY_GAIN][k] * y,
                 -limit, limit);
}

/* Not relative: all values are about 1, and a single mode may cancel to nearly 0. */
static double distance_of(const tuning *self, const client *loop, const float *last)
{
    double modes[TUNED_ACTUATORS] = {0}, distance = 0;
    for (size_t k = 0; k < self->modes; k++)
        modes[k] = mode_of(self, k, loop->frame, last);
    for (size_t a = 0; a < TUNED_ACTUATORS; a++) {
        double sum = value_of(self, AOM_KEY_OFFSET, a, 0);
        for (size_t k = 0; k < self->modes; k++)
            sum += value_of(self, AOM_KEY_PROJECTION, a * self->modes + k, a == k) * modes[k];
        double step = value_of(self, AOM_KEY_STEP, a, INFINITY);
        double truth = clamp(clamp(sum, last[a] - step, last[a] + step),
                             value_of(self, AOM_KEY_MIN, a, -INFINITY),
                             value_of(self, AOM_KEY_MAX, a, INFINITY));
        distance = hypot(distance, loop->command[a] - truth);
    }
    return distance;
}

/* A bit for each that gives the command. Under a clip or a limit, several may. */
static unsigned exchange(client *loop, const tuning *each, size_t count)
{
    aom_error error;
    float last[TUNED_ACTUATORS];
    memcpy(last, loop->command, sizeof last);
    client_send_random(loop);
    assert_ok(rig_camera_await(&loop->camera, PATIENCE, loop->command, NULL, &error));
    unsigned fitting = 0;
    for (size_t i = 0; i < count; i++)
        fitting |= (unsigned)(distance_of(&each[i], loop, last) < 1e-4) << i;
    if (!fitting)
        fail_because(
            "loop \"%s\", frame %llu: the command is of none of %zu sets; %g from the last",
            loop->name, (unsigned long long)loop->camera.count, count,
            distance_of(&each[count - 1], loop, last));
    return fitting;
}

size_t tuning_identify(client *loop, const tuning *each, size_t count)
{
    for (int64_t deadline = aom_now() + PATIENCE;;) {
        unsigned fitting = exchange(loop, each, count);
        if (__builtin_popcount(fitting) == 1)
            return (size_t)__builtin_ctz(fitting);
        assert_true(aom_now() < deadline);
    }
}

void tuning_exchange(client *loop, const tuning *self)
{
    for (int frame = 0; frame < 3; frame++)
        exchange(loop, self, 1);
}

void tuning_await(client *loop, tuning *now, const tuning *after)
{
    const tuning both[] = {*now, *after};
    for (int64_t deadline = aom_now() + PATIENCE; tuning_identify(loop, both, 2) == 0;) {
        assert_true(aom_now() < deadline);
        aom_sleep(100 * AOM_US);
    }
    *now = *after;
    tuning_exchange(loop, now);
}

void tuning_run(scene *stage, client *loop, tuning *now, const tuning *after,
                const char *const *argv)
{
    const tuning both[] = {*now, *after};
    size_t oldest = 0;
    background_start(stage, argv);
    for (int64_t deadline = aom_now() + PATIENCE; background_runs(stage, deadline);) {
        if (exchange(loop, both + oldest, 2 - oldest) == 2)
            oldest = 1;
        aom_sleep(100 * AOM_US);
    }
    background_end(stage, 0);
    *now = *after;
    tuning_exchange(loop, now);
}
