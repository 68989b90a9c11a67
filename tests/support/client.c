#include "support/client.h"

#include <stdio.h>
#include <string.h>

#include "rig/truth.h"

static void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    assert_non_null(memory);
    return memory;
}

void client_open(client *self, const rig_scratch *scratch, const char *name, size_t rows,
                 size_t columns)
{
    *self = (client){.scratch = scratch,
                     .matrix_file = aom_path_format("%s/%s.npy", scratch->files, name),
                     .rows = rows,
                     .columns = columns,
                     .matrix = zeros(rows * columns, sizeof(float)),
                     .alpha = 1,
                     .reference = zeros(columns, sizeof(double)),
                     .offset = zeros(rows, sizeof(double)),
                     .frame = zeros(columns, sizeof(double)),
                     .command = zeros(rows, sizeof(float))};
    snprintf(self->name, sizeof self->name, "%s", name);
    snprintf(self->input, sizeof self->input, "%s_in", name);
    snprintf(self->output, sizeof self->output, "%s_out", name);
    snprintf(self->sync_name, sizeof self->sync_name, "%s_sync", name);
}

void client_close(client *self)
{
    rig_camera_close(&self->camera);
    gpu_pixels_free(&self->on_gpu);
    aom_stream_close(self->sync);
    free(self->matrix);
    free(self->reference);
    free(self->offset);
    free(self->frame);
    free(self->command);
}

void client_keys(client *self, const char *format, ...)
{
    size_t used = strlen(self->keys);
    va_list args;
    va_start(args, format);
    int length = vsnprintf(self->keys + used, sizeof self->keys - used, format, args);
    va_end(args);
    assert_in_range(length, 0, sizeof self->keys - used - 1);
}

aom_path_text client_save(const client *self, const char *name, aom_type type, aom_shape shape,
                          const void *values)
{
    aom_error error;
    aom_path_text path = rig_scratch_file(self->scratch, name);
    assert_ok(aom_array_save(path.text, &(aom_array){type, shape, (void *)values}, &error));
    return path;
}

void client_draw_matrix(client *self, const char *path)
{
    aom_error error;
    random_fill(&self->seed, self->matrix, self->rows * self->columns);
    assert_ok(rig_write_floats(path, self->matrix, self->rows, self->columns, &error));
}

void client_draw(client *self, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = random_next(&self->seed) * 0x1p-31 - 1;
}

void client_create_input(client *self, aom_type type, aom_shape shape)
{
    aom_stream_close(self->camera.input);
    self->camera.input = NULL;
    self->camera.input =
        must_create(self->scratch->streams, self->input,
                    (aom_stream_spec){.type = type, .shape = shape, .replace = true});
}

/* Any earlier memory is left until the test ends, since the daemon may still have it open. */
void client_create_input_on_gpu(client *self, aom_type type, aom_shape shape, bool ring)
{
    raw_recipe recipe = {
        .type = type, .element_bytes = (unsigned)aom_type_size(type), .imagetype = ring};
    for (int i = 0; i < shape.axes; i++)
        recipe.size[i] = (unsigned)shape.length[shape.axes - 1 - i];
    self->on_gpu = gpu_pixels_create(self->scratch->streams, self->input, recipe,
                                     aom_shape_count(&shape) * recipe.element_bytes);
    aom_stream_close(self->camera.input);
    self->camera.input = NULL;
    self->camera.input = must_open(self->scratch->streams, self->input);
}

void client_create_output(client *self, aom_shape shape)
{
    aom_stream_close(
        must_create(self->scratch->streams, self->output,
                    (aom_stream_spec){.type = AOM_FLOAT32, .shape = shape, .replace = true}));
}

void client_open_sync(client *self)
{
    aom_stream_close(self->sync);
    self->sync = NULL;
    self->sync = must_open(self->scratch->streams, self->sync_name);
}

/* Cuts a float to half precision. Only for magnitudes that fit; the tiny ones become zero. */
static double store_half(uint16_t *pixel, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t exponent = bits >> 23 & 0xff;
    bits &= exponent > 112 ? 0xffffe000 : 0;
    *pixel = bits
                 ? (uint16_t)((bits >> 16 & 0x8000) | (exponent - 112) << 10 | (bits >> 13 & 0x3ff))
                 : 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Returns the value that the pixel then has. */
static double store(void *pixels, size_t i, aom_type type, double value)
{
    switch (type) {
    case AOM_UINT8:
        return ((uint8_t *)pixels)[i] = (uint8_t)value;
    case AOM_INT8:
        return ((int8_t *)pixels)[i] = (int8_t)value;
    case AOM_UINT16:
        return ((uint16_t *)pixels)[i] = (uint16_t)value;
    case AOM_INT16:
        return ((int16_t *)pixels)[i] = (int16_t)value;
    case AOM_UINT32:
        return ((uint32_t *)pixels)[i] = (uint32_t)value;
    case AOM_INT32:
        return ((int32_t *)pixels)[i] = (int32_t)value;
    case AOM_UINT64:
        return (double)(((uint64_t *)pixels)[i] = (uint64_t)value);
    case AOM_INT64:
        return (double)(((int64_t *)pixels)[i] = (int64_t)value);
    case AOM_FLOAT16:
        return store_half((uint16_t *)pixels + i, (float)value);
    case AOM_FLOAT32:
        return ((float *)pixels)[i] = (float)value;
    default:
        return ((double *)pixels)[i] = value;
    }
}

void client_send(client *self)
{
    aom_type type = aom_stream_describe(self->camera.input)->type;
    void *pixels = zeros(self->columns, aom_type_size(type));
    for (size_t i = 0; i < self->columns; i++)
        self->frame[i] = store(pixels, i, type, self->frame[i]);
    if (aom_stream_describe(self->camera.input)->location < 0) {
        rig_camera_send(&self->camera, pixels);
    } else {
        gpu_pixels_send(&self->on_gpu, self->camera.input, pixels);
        self->camera.count = aom_stream_count(self->camera.input);
    }
    free(pixels);
}

void client_send_random(client *self)
{
    client_draw(self, self->frame, self->columns);
    client_send(self);
}

void client_expect(client *self)
{
    aom_error error;
    assert_ok(rig_camera_await(&self->camera, PATIENCE, self->command, NULL, &error));
    client_check(self);
}

void client_exchange(client *self)
{
    client_send_random(self);
    client_expect(self);
}

void client_check(const client *self)
{
    double *truth = zeros(self->rows, sizeof *truth);
    for (size_t r = 0; r < self->rows; r++) {
        double sum = 0;
        for (size_t c = 0; c < self->columns; c++)
            sum += self->matrix[r * self->columns + c] * (self->frame[c] - self->reference[c]);
        truth[r] = self->alpha * sum + self->offset[r];
    }
    double distance = rig_relative_error(self->command, truth, self->rows);
    free(truth);
    if (distance > 1e-5)
        fail_because("loop \"%s\" (%s), frame %llu: the command is %g from float64", self->name,
                     self->keys, (unsigned long long)self->camera.count, distance);
}

void client_await_answer(const client *self, const aom_stream *stream)
{
    aom_trace_entry trace = {0};
    int64_t deadline = aom_now() + PATIENCE;
    while (aom_stream_trace(stream, 0, &trace) && trace.count != self->camera.count &&
           aom_now() < deadline)
        aom_sleep(50 * AOM_US);
    assert_int_equal(trace.count, self->camera.count);
}

void client_post(client *self, aom_semptr semaphore)
{
    aom_stream_sem_post(self->sync, semaphore);
}

void client_await(client *self, aom_semptr semaphore)
{
    if (aom_stream_sem_wait(self->sync, semaphore, 0, PATIENCE) != 0)
        fail_because("loop \"%s\" did not post semptr%d", self->name, semaphore);
}

unsigned client_drain(client *self, aom_semptr semaphore)
{
    return aom_stream_sem_drain(self->sync, semaphore);
}

aom_sync_row client_row(const client *self, size_t row)
{
    aom_error error;
    size_t rows = aom_stream_describe(self->sync)->frame_pixels / 8;
    assert_true(row < rows);
    aom_sync_row *all = zeros(rows, sizeof *all);
    assert_ok(aom_stream_read(self->sync, all, NULL, PATIENCE, &error));
    aom_sync_row wanted = all[row];
    free(all);
    return wanted;
}

aom_sync_row client_await_end(client *self)
{
    client_await(self, AOM_SEMPTR_ENDED);
    return client_row(self, 0);
}
