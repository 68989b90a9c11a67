#include "soak/track.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* For each actuator. Commands are of about 1, and any two sets' differ by far more. */
#define TOLERANCE 2e-5

static void give_model(track *self, const set *from)
{
    model *truth = &self->twin->model;
    for (size_t i = 0; i < COUNT(from->matrix); i++)
        truth->array[MODEL_MATRIX][i] = from->matrix[i];
    for (size_t i = 0; i < PIXELS; i++)
        truth->array[MODEL_REFERENCE][i] = from->reference[i];
    model_fill(truth, MODEL_FLAT, from->flat);
    if (self->kind.filtered)
        model_fill(truth, MODEL_GAIN, from->gain);
    else
        truth->alpha = 1 + from->gain;
}

aom_path_text track_reference_name(const track *self)
{
    return aom_path_format("%s_reference", self->kind.name);
}

void track_write_reference(const track *self, const float *values)
{
    aom_error error;
    const char *directory = self->loop->scratch->streams;
    aom_path_text name = track_reference_name(self);
    aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = SHAPE(1, PIXELS)};
    aom_stream *stream = access(stream_path(directory, name.text).text, F_OK) == 0
                             ? must_open(directory, name.text)
                             : must_create(directory, name.text, spec);
    assert_ok(aom_stream_write(stream, values, NULL, &error));
    aom_stream_close(stream);
}

void track_configure_flat(track *self, double flat)
{
    self->loop->keys[self->fixed_keys] = '\0';
    client_keys(self->loop, "flat = %.17e;", flat);
}

static void design(track *self)
{
    twin *pair = self->twin;
    twin_draw(pair, MODEL_OFFSET, -0.5, 0.5);
    client_keys(self->loop,
                "wait = \"block\"; start_open = false; ramp_time = 0.02; on_trip = \"%s\"; "
                "trip = { rejected = %d; stroke = 1e4; }; ",
                self->kind.ramps ? "ramp" : "hold", TRIP_REJECTED);
    if (self->kind.filtered) {
        model_fill(&pair->model, MODEL_GAIN, self->now.gain);
        model_fill(&pair->model, MODEL_MULT, 0.875);
        model_fill(&pair->model, MODEL_MIN, -3);
        model_fill(&pair->model, MODEL_MAX, 3);
    } else {
        pair->model.alpha = 1 + self->now.gain;
    }
    if (self->kind.split) {
        twin_draw(pair, MODEL_PROJECTION, -0.3, 0.3);
        client_keys(self->loop, "devices = [\"cpu\", \"cpu\"]; reference = \"stream:%s\"; ",
                    track_reference_name(self).text);
        track_write_reference(self, self->now.reference);
    }
}

void track_add(track *self, scene *within, track_kind kind, uint64_t *seed)
{
    twin *pair = twin_add(within, kind.name, PIXELS, MODES, kind.split ? MOST_ACTUATORS : MODES);
    *self = (track){.kind = kind,
                    .twin = pair,
                    .loop = pair->loop,
                    .now = {.gain = 0.25, .flat = 1, .generation = 1},
                    .ramp_left = -1};
    self->loop->seed = random_next(seed);
    for (size_t i = 0; i < COUNT(self->now.matrix); i++)
        self->now.matrix[i] = (float)pair->model.array[MODEL_MATRIX][i];
    design(self);
    twin_configure(pair);
    self->writes = 1; /* the offset */
    self->fixed_keys = strlen(self->loop->keys);
    track_configure_flat(self, self->now.flat);
    model_fill(&pair->model, MODEL_REFERENCE, 0);
    give_model(self, &self->now);
}

void track_join(track *self, const char *state)
{
    aom_stream_close(self->loop->camera.input);
    self->loop->camera.input = must_open(self->loop->scratch->streams, self->loop->input);
    twin_join(self->twin, state);
    self->paused = false;
    track_check_held(self);
}

void track_adopt(track *self)
{
    self->now = self->next;
    self->changing = false;
    give_model(self, &self->now);
}

static double distance(const double *found, const double *truth, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = isfinite(found[i]) ? fmax(most, fabs(found[i] - truth[i])) : INFINITY;
    return most;
}

static void require_near(track *self, double off, const char *what)
{
    if (off > TOLERANCE)
        fail_because("WRONG NUMBER: loop \"%s\", frame %" PRIu64 " (cnt0 %" PRIu64
                     "): %s is %g from float64",
                     self->kind.name, self->frames, self->loop->camera.count, what, off);
    self->worst = fmax(self->worst, off);
}

static void require_writes(track *self, uint64_t more)
{
    uint64_t found = aom_stream_count(self->loop->camera.output) - self->writes;
    if (found != more)
        fail_because("WRONG NUMBER: loop \"%s\", frame %" PRIu64 ": the output was written %" PRId64
                     " times, not %" PRIu64,
                     self->kind.name, self->frames, (int64_t)found, more);
    self->writes += more;
}

static void check_ramp(track *self)
{
    const model *truth = &self->twin->model;
    const double *found = twin_read(self->twin), *offset = truth->array[MODEL_OFFSET];
    double along = 0, length = 0;
    for (size_t a = 0; a < truth->actuators; a++) {
        along += (found[a] - offset[a]) * (self->ramp_base[a] - offset[a]);
        length += pow(self->ramp_base[a] - offset[a], 2);
    }
    self->ramp_left = fmax(0, fmin(length > 0 ? along / length : 0, self->ramp_left));
    for (size_t a = 0; a < truth->actuators; a++)
        truth->mirror[a] = offset[a] + self->ramp_left * (self->ramp_base[a] - offset[a]);
    require_near(self, distance(found, truth->mirror, truth->actuators), "a ramp's step");
}

void track_begin_ramp(track *self)
{
    const model *truth = &self->twin->model;
    memcpy(self->ramp_base, truth->mirror, truth->actuators * sizeof(double));
    self->ramp_left = 1;
}

void track_end_ramp(track *self)
{
    self->ramp_left = 0;
    check_ramp(self);
    self->ramp_left = -1;
    self->writes = aom_stream_count(self->loop->camera.output);
}

void track_check_held(track *self)
{
    const model *truth = &self->twin->model;
    if (self->ramp_left >= 0) {
        check_ramp(self);
        return;
    }
    require_writes(self, 0);
    require_near(self, distance(twin_read(self->twin), truth->mirror, truth->actuators),
                 "the command that is held");
}

/* Gives the model the frame under whichever set may be in use and fits `found`. */
static aom_outcome identify(track *self, const double *found)
{
    model *truth = &self->twin->model;
    double state[MODES];
    memcpy(state, truth->state, sizeof state);
    aom_outcome outcome = model_frame(truth, self->loop->frame);
    if (self->changing && distance(found, truth->mirror, truth->actuators) > TOLERANCE) {
        memcpy(truth->state, state, sizeof state);
        track_adopt(self);
        outcome = model_frame(truth, self->loop->frame);
    }
    return outcome;
}

static aom_outcome check_answer(track *self)
{
    const model *truth = &self->twin->model;
    const rig_camera *camera = &self->loop->camera;
    const double *found = twin_read(self->twin);
    aom_outcome outcome = identify(self, found);
    if (outcome != AOM_PUBLISHED) {
        track_check_held(self);
        return outcome;
    }
    require_near(self, distance(found, truth->mirror, truth->actuators), "the command");
    require_writes(self, 1);
    aom_trace_entry trace = {0};
    assert_true(aom_stream_trace(camera->output, 0, &trace));
    assert_int_equal(trace.count, camera->count);
    assert_int_equal(trace.inode, aom_stream_describe(camera->input)->inode);
    self->commands++;
    return outcome;
}

static void check_row(track *self, aom_sync_row row, aom_outcome outcome)
{
    int64_t count = (int64_t)self->loop->camera.count;
    if (row.outcome != outcome || row.input_count != count ||
        row.generation != self->now.generation)
        fail_because("loop \"%s\", frame %" PRIu64 ": the record has outcome %" PRId64
                     ", cnt0 %" PRId64 " and generation %" PRId64 ", not %d, %" PRId64
                     " and %" PRId64,
                     self->kind.name, self->frames, row.outcome, row.input_count, row.generation,
                     outcome, count, self->now.generation);
    self->frames++;
}

/* A daemon that has died is not waited for. */
static aom_sync_row await_end(track *self)
{
    aom_error error;
    int64_t deadline = aom_now() + PATIENCE;
    while (aom_stream_sem_wait(self->loop->sync, AOM_SEMPTR_ENDED, 0, 100 * AOM_MS) != 0) {
        assert_ok(rig_daemon_check(&self->twin->scene->daemon, &error));
        if (aom_now() > deadline)
            fail_because("NO RECOVERY: loop \"%s\" did not end a frame", self->kind.name);
    }
    return client_row(self->loop, 0);
}

void track_follow(track *self)
{
    aom_sync_row row = await_end(self);
    check_row(self, row, check_answer(self));
}

void track_follow_rejected(track *self, aom_outcome outcome)
{
    aom_sync_row row = await_end(self);
    track_check_held(self);
    check_row(self, row, outcome);
}

void track_follow_if_answered(track *self)
{
    if (aom_stream_count(self->loop->camera.output) == self->writes)
        return;
    check_answer(self);
    self->frames++;
}

void track_check_record(track *self, const float *raw, const float *command)
{
    model *truth = &self->twin->model;
    double frame[PIXELS], found[MOST_ACTUATORS], mirror[MOST_ACTUATORS];
    for (size_t i = 0; i < PIXELS; i++)
        frame[i] = raw[i];
    for (size_t a = 0; a < truth->actuators; a++)
        found[a] = command[a];
    memcpy(mirror, truth->mirror, truth->actuators * sizeof *mirror);
    assert_int_equal(model_frame(truth, frame), AOM_PUBLISHED);
    require_near(self, distance(found, truth->mirror, truth->actuators), "a recorded command");
    memcpy(truth->mirror, mirror, truth->actuators * sizeof *mirror);
}
