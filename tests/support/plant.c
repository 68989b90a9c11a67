#include "support/plant.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/algebra.h"

plant *plant_add(scene *within, aom_shape mirror, aom_shape sensor)
{
    size_t actuators = aom_shape_count(&mirror), pixels = aom_shape_count(&sensor);
    plant *self = malloc(sizeof *self);
    assert_non_null(self);
    *self = (plant){.scene = within,
                    .loop = scene_add_bare(within, "ho", actuators, pixels),
                    .actuators = actuators,
                    .pixels = pixels,
                    .sensor = sensor,
                    .response = algebra_zeros(actuators * pixels),
                    .rest = algebra_zeros(pixels),
                    .aberration = algebra_zeros(actuators),
                    .delay = 1,
                    .mirror = algebra_zeros(PLANT_MEMORY * actuators),
                    .seen = algebra_zeros(actuators),
                    .image = algebra_zeros(pixels),
                    .least = algebra_zeros(actuators),
                    .most = algebra_zeros(actuators)};
    client *loop = self->loop;
    client_draw(loop, self->response, actuators * pixels);
    client_create_input(loop, AOM_FLOAT32, sensor);
    client_create_output(loop, mirror);

    aom_error error;
    memset(loop->matrix, 0, actuators * pixels * sizeof *loop->matrix);
    assert_ok(rig_write_floats(loop->matrix_file.text, loop->matrix, actuators, pixels, &error));
    return self;
}

void plant_free(plant *self)
{
    double *vectors[] = {self->response, self->rest,  self->aberration, self->mirror,
                         self->seen,     self->image, self->least,      self->most};
    for (size_t i = 0; i < COUNT(vectors); i++)
        free(vectors[i]);
    free(self);
}

void plant_start(plant *self)
{
    aom_error error;
    client *loop = self->loop;
    client_keys(loop, "start_open = true; max_gap = 600.0; wait = \"block\";");
    scene_launch(self->scene);
    scene_await_state(self->scene, loop, "open");
    assert_ok(rig_camera_watch(&loop->camera, loop->scratch->streams, loop->output, &error));
    client_open_sync(loop);
}

void plant_bend(plant *self, const double *shape)
{
    aom_error error;
    for (size_t a = 0; a < self->actuators; a++)
        self->least[a] = self->most[a] = self->loop->command[a] = (float)shape[a];
    assert_ok(aom_stream_write(self->loop->camera.output, self->loop->command, NULL, &error));
    plant_run(self, PLANT_MEMORY, AOM_OPEN);
}

void plant_read_mirror(const plant *self, double *shape)
{
    aom_error error;
    assert_ok(
        aom_stream_read(self->loop->camera.output, self->loop->command, NULL, PATIENCE, &error));
    for (size_t a = 0; a < self->actuators; a++)
        shape[a] = self->loop->command[a];
}

/* The product is the slow part of a large plant, and a poke lasts for several frames. */
static void expose(plant *self)
{
    size_t count = self->actuators, whole = (size_t)self->delay;
    assert_true(whole >= 1 && whole < PLANT_MEMORY);
    const double *newer = self->mirror + (whole - 1) * count, *older = newer + count;
    double fraction = self->delay - (double)whole;
    for (size_t a = 0; a < count; a++) {
        double seen = self->aberration[a] + (1 - fraction) * newer[a] + fraction * older[a];
        self->exposed &= seen == self->seen[a];
        self->seen[a] = seen;
    }
    if (self->exposed)
        return;
    memset(self->image, 0, self->pixels * sizeof *self->image);
    algebra_add_up(self->response, count, self->pixels, self->seen, self->image);
    self->exposed = true;
}

void plant_send(plant *self)
{
    memmove(self->mirror + self->actuators, self->mirror,
            (PLANT_MEMORY - 1) * self->actuators * sizeof *self->mirror);
    plant_read_mirror(self, self->mirror);
    expose(self);
    double *frame = self->loop->frame;
    if (self->noise > 0)
        client_draw(self->loop, frame, self->pixels);
    for (size_t i = 0; i < self->pixels; i++)
        frame[i] = self->rest[i] + self->image[i] + (self->noise > 0 ? self->noise * frame[i] : 0);
    client_send(self->loop);
}

aom_outcome plant_step(plant *self)
{
    plant_send(self);
    aom_sync_row row = client_await_end(self->loop);
    assert_int_equal(row.input_count, self->loop->camera.count);
    double *command = algebra_zeros(self->actuators);
    plant_read_mirror(self, command);
    for (size_t a = 0; a < self->actuators; a++) {
        self->least[a] = fmin(self->least[a], command[a]);
        self->most[a] = fmax(self->most[a], command[a]);
        self->longest_step = fmax(self->longest_step, fabs(command[a] - self->mirror[a]));
    }
    free(command);
    return (aom_outcome)row.outcome;
}

void plant_run(plant *self, size_t frames, aom_outcome outcome)
{
    for (size_t i = 0; i < frames; i++)
        assert_int_equal(plant_step(self), outcome);
}

static aom_path_text log_of(const plant *self)
{
    return rig_scratch_file(&self->scene->scratch, "ctl.log");
}

void plant_launch(plant *self, const char *const *argv)
{
    aom_error error;
    assert_int_equal(self->scene->other.pid, 0);
    assert_ok(rig_process_start(&self->scene->other, argv, log_of(self).text, &error));
}

said plant_answer(plant *self, int status)
{
    rig_process *ctl = &self->scene->other;
    assert_true(rig_process_wait(ctl, PATIENCE));
    said answer = {"", ""};
    size_t size;
    char *log = read_file(log_of(self).text, &size);
    snprintf(answer.out, sizeof answer.out, "%s",
             size < sizeof answer.out ? log : log + size + 1 - sizeof answer.out);
    free(log);
    if (ctl->status != status)
        fail_because("aomatmul-ctl exited with %d, not %d:\n%s", ctl->status, status, answer.out);
    return answer;
}

said plant_serve(plant *self, int status)
{
    int64_t deadline = aom_now() + 5 * PATIENCE;
    while (!rig_process_wait(&self->scene->other, 0) && aom_now() < deadline)
        if (plant_step(self) == AOM_OPEN)
            aom_sleep(AOM_MS);
    return plant_answer(self, status);
}

double plant_number(const said *answer, const char *key)
{
    const char *start = strchr(answer->out, '{');
    json_t *result = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!json_is_number(json_object_get(result, key)))
        fail_because("no number \"%s\" is in %s", key, answer->out);
    double number = json_number_value(json_object_get(result, key));
    json_decref(result);
    return number;
}

double *plant_load(const char *path, size_t count)
{
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(path, &array, NULL, &error));
    assert_int_equal(array.type, AOM_FLOAT32);
    assert_int_equal(aom_shape_count(&array.shape), count);
    double *values = algebra_zeros(count);
    for (size_t i = 0; i < count; i++)
        values[i] = ((const float *)array.data)[i];
    aom_array_free(&array);
    return values;
}
