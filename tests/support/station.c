#include "support/station.h"

#include <stdio.h>
#include <string.h>

#include "fringe/numbers.h"
#include "support/fits_tables.h"

#define WAITING (60 * AOM_SECOND)
#define MAS (AOM_DEGREE / 3.6e6)

const aom_antenna station_antennas[STATION_APERTURES] = {
    {"A", 0, 0, 0}, {"B", 30, 45, 0}, {"C", 60, 90, 2}, {"D", 120, 60, -1}};
const aom_component station_stars[2] = {
    {.dec = -30 * AOM_DEGREE, .flux = 1},
    {.ra = 9 * MAS, .dec = -30 * AOM_DEGREE + 5 * MAS, .flux = 0.6}};

static void write_sky(const char *path)
{
    aom_path_text table = {"= RA:D:rad DEC:D:rad NORM_COMP_PL:D:Jy ALPHA_PL:D"};
    for (const aom_component *it = station_stars; it < station_stars + COUNT(station_stars); it++)
        table =
            aom_path_format("%s\n%a %a %a %a", table.text, it->ra, it->dec, it->flux, it->index);
    assert_int_equal(fits_tables_write(path, table.text), 0);
}

static void write_layout(const char *path)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (const aom_antenna *it = station_antennas; it < station_antennas + STATION_APERTURES; it++)
        fprintf(file, "%s %g %g %g\n", it->name, it->east, it->north, it->height);
    assert_int_equal(fclose(file), 0);
}

int station_setup(void **state)
{
    aom_error error;
    station *self = *state = calloc(1, sizeof *self);
    assert_non_null(self);
    assert_ok(rig_scratch_create(&self->scratch, 0, &error));
    setenv("MILK_SHM_DIR", self->scratch.streams, 1);
    self->tracker.log = rig_scratch_file(&self->scratch, "tracker.log");
    self->rival.log = rig_scratch_file(&self->scratch, "rival.log");
    self->instrument.log = rig_scratch_file(&self->scratch, "instrument.log");
    self->layout = rig_scratch_file(&self->scratch, "layout.txt");
    self->sky = rig_scratch_file(&self->scratch, "sky.fits");
    write_layout(self->layout.text);
    write_sky(self->sky.text);
    return 0;
}

static bool stops_well(station_program *program)
{
    if (program->process.pid == 0 || rig_process_stop(&program->process) == 0)
        return true;
    char *log = rig_read_text(program->log.text);
    print_error("status %d:\n%s\n", program->process.status, log ? log : "");
    free(log);
    return false;
}

int station_teardown(void **state)
{
    station *self = *state;
    int failures = !stops_well(&self->instrument);
    failures += !stops_well(&self->rival);
    failures += !stops_well(&self->tracker);
    failures += rig_daemon_stop(&self->daemon, NULL) != 0;
    for (size_t i = 0; i < self->opened; i++)
        aom_stream_close(self->streams[i]);
    unsetenv("MILK_SHM_DIR");
    rig_scratch_remove(&self->scratch);
    free(self);
    return failures;
}

void station_start(station_program *program, const char *const *argv)
{
    aom_error error;
    assert_ok(rig_process_start(&program->process, argv, program->log.text, &error));
}

void station_refuses(int status, const char *cause, const char *const *argv)
{
    assert_contains(run_expecting(status, argv).err, cause);
}

void station_await(station_program *program, const char *part, int times)
{
    for (int64_t deadline = aom_now() + WAITING;; aom_sleep(2 * AOM_MS)) {
        bool over = rig_process_wait(&program->process, 0) || aom_now() > deadline;
        char *log = read_file(program->log.text, NULL);
        int found = 0;
        for (const char *at = log; (at = strstr(at, part)); at++)
            found++;
        if (found < times && over)
            fail_because("\"%s\" is not %d times in:\n%s", part, times, log);
        free(log);
        if (found >= times)
            return;
    }
}

json_t *station_end(station_program *program, int signal)
{
    if (signal != 0)
        rig_process_signal(&program->process, signal);
    bool ended = rig_process_wait(&program->process, 2 * WAITING);
    char *log = read_file(program->log.text, NULL);
    const char *brace = strchr(log, '{');
    json_t *report = brace ? json_loads(brace, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!ended || program->process.status != 0 || !report)
        fail_because("status %d:\n%s", rig_process_stop(&program->process), log);
    free(log);
    return report;
}

double station_figure(const json_t *report, const char *key)
{
    assert_true(json_is_number(json_object_get(report, key)));
    return json_number_value(json_object_get(report, key));
}

static aom_stream **next_place(station *self)
{
    assert_true(self->opened < STATION_STREAMS);
    return &self->streams[self->opened++];
}

aom_stream *station_create(station *self, const char *name, aom_type type, aom_shape shape)
{
    aom_error error;
    aom_stream **stream = next_place(self);
    aom_stream_spec spec = {.type = type, .shape = shape, .replace = true};
    assert_ok(aom_stream_create(self->scratch.streams, name, &spec, stream, &error));
    return *stream;
}

aom_stream *station_open(station *self, const char *name)
{
    aom_error error;
    aom_stream **stream = next_place(self);
    for (int64_t deadline = aom_now() + WAITING;
         aom_stream_open(self->scratch.streams, name, stream, &error) != 0; aom_sleep(2 * AOM_MS))
        if (aom_now() > deadline)
            fail_because("%s", error.message);
    return *stream;
}

uint64_t station_next(aom_stream *stream, uint64_t after, void *pixels)
{
    aom_error error;
    aom_frame frame;
    uint64_t count = 0;
    if (aom_stream_wait(stream, -1, after, 0, WAITING, &frame) != 0)
        fail_because("stream \"%s\" gets no frame", aom_stream_describe(stream)->name);
    assert_ok(aom_stream_read(stream, pixels, &count, WAITING, &error));
    return count;
}
