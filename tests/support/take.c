#include "support/take.h"

#include <string.h>
#include <sys/stat.h>

static double unix_time(void)
{
    return (double)aom_clock_read(CLOCK_REALTIME) / AOM_SECOND;
}

take take_start(scene *self, aom_type type, aom_shape sensor, const char *keys)
{
    client *loop = scene_add_bare(self, "ho", TAKE_OUTPUTS, aom_shape_count(&sensor));
    client_keys(loop, "%s", keys);
    client_create_input(loop, type, sensor);
    client_create_output(loop, SHAPE(2, 3));
    scene_start(self);
    return (take){.scene = self,
                  .loop = loop,
                  .file = rig_scratch_file(&self->scratch, "take.fits"),
                  .began = unix_time(),
                  .deadline = aom_now() + 3 * PATIENCE};
}

void take_free(take *it)
{
    free(it->commands);
}

/* The values reach the top bit of each integer type, which is where FITS's offsets act. */
static double pixel(const take *it, uint64_t count, size_t index)
{
    aom_type type = aom_stream_describe(it->loop->camera.input)->type;
    double byte = (double)((count * 37 + index * 11) % 256);
    double scale = (double)(UINT64_C(1) << 8 * (aom_type_size(type) - 1));
    if (type == AOM_UINT8 || type == AOM_UINT16 || type == AOM_UINT32 || type == AOM_UINT64)
        return byte * scale;
    if (type == AOM_INT8 || type == AOM_INT16 || type == AOM_INT32 || type == AOM_INT64)
        return (byte - 128) * scale;
    return (byte - 128) / 4;
}

void take_send(take *it)
{
    uint64_t count = aom_stream_count(it->loop->camera.input) + 1;
    for (size_t i = 0; i < it->loop->columns; i++)
        it->loop->frame[i] = pixel(it, count, i);
    client_send(it->loop);
}

void take_await(take *it)
{
    aom_error error;
    uint64_t count = it->loop->camera.count;
    void *larger = reallocarray(it->commands, count + 1, sizeof *it->commands);
    assert_non_null(larger);
    it->commands = larger;
    assert_ok(rig_camera_await(&it->loop->camera, PATIENCE, it->commands[count], NULL, &error));
}

void take_exchange(take *it)
{
    take_send(it);
    take_await(it);
}

static bool has_begun(const take *it)
{
    aom_path_text draft;
    struct stat about;
    return files_matching(it->scene, "take.fits.*.part", &draft) > 0 &&
           stat(draft.text, &about) == 0 && about.st_size > 0;
}

void take_feed_until_begun(take *it)
{
    while (!has_begun(it)) {
        if (!background_runs(it->scene, it->deadline))
            fail_because("it ended: %s", background_end(it->scene, it->scene->other.status).out);
        take_exchange(it);
        aom_sleep(AOM_MS);
    }
}

void take_feed_until_ended(take *it)
{
    while (background_runs(it->scene, it->deadline)) {
        take_exchange(it);
        aom_sleep(AOM_MS);
    }
}

static void check_row(const take *it, fitsfile *file, long long row, double *pixels)
{
    uint64_t count = (uint64_t)written_value(file, "FRAME", row);
    assert_true(count >= 1 && count <= it->loop->camera.count);
    written_cell(file, "SENSOR", row, pixels, it->loop->columns);
    for (size_t i = 0; i < it->loop->columns; i++)
        assert_true(pixels[i] == pixel(it, count, i));
    double command[TAKE_OUTPUTS], events[5], time = written_value(file, "TIME", row);
    written_cell(file, "COMMAND", row, command, COUNT(command));
    for (size_t i = 0; i < COUNT(command); i++)
        assert_true(command[i] == it->commands[count][i]);
    written_cell(file, "EVENTS", row, events, COUNT(events));
    assert_true(0 < events[0] && events[0] <= events[4] && events[4] <= (double)aom_now());
    assert_true(it->began - 1 <= time && time <= unix_time() + 1);
    assert_true(written_value(file, "OUTCOME", row) == AOM_PUBLISHED);
    assert_true(written_value(file, "GENERATION", row) == 1);
}

fitsfile *take_check(const take *it, const char *path)
{
    fitsfile *file = written_open(path);
    long long rows = (long long)written_number(file, "NAXIS2");
    double *pixels = calloc(it->loop->columns, sizeof *pixels), lost = 0, missed = 0, gaps = 0;
    assert_true(pixels && rows > 0);
    for (long long row = 0; row < rows; row++) {
        check_row(it, file, row, pixels);
        double gap[] = {written_value(file, "LOST", row), written_value(file, "MISSED", row)};
        assert_true(row == 0 || written_value(file, "FRAME", row) ==
                                    written_value(file, "FRAME", row - 1) + 1 + gap[0] + gap[1]);
        lost += gap[0];
        missed += gap[1];
        gaps += gap[0] + gap[1] > 0;
    }
    free(pixels);
    assert_true(written_number(file, "NLOST") == lost);
    assert_true(written_number(file, "NMISSED") == missed);
    assert_true(written_number(file, "NGAPS") == gaps);
    return file;
}
