#include "support/daemon_checks.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include <aomatmul/control.h>

#include "base/thread.h"
#include "support/ranked.h"

void backend_require(const scene *self)
{
    const backend *wanted = self->parameter;
    if (strcmp(wanted->device, "cpu") != 0)
        gpu_require();
    if (self->daemon.ranks.count > 0)
        ranked_require();
}

aom_path_text backend_device(const scene *self, int partition)
{
    const backend *wanted = self->parameter;
    int ranks = self->daemon.ranks.count, rank = ranks > 0 ? (partition + 1) % ranks : 0;
    return rank > 0 ? aom_path_format("rank%d:%s", rank, wanted->device)
                    : aom_path_format("%s", wanted->device);
}

int ranked_setup(void **state)
{
    const ranked *wanted = *state;
    int code = scene_setup(state);
    if (code == 0)
        ((scene *)*state)->daemon.ranks = wanted->ranks;
    return code;
}

static void partition(const scene *self, client *loop, int partitions, const char *split)
{
    const backend *wanted = self->parameter;
    client_keys(loop, "engine = \"%s\"; split = \"%s\"; devices = [", wanted->engine, split);
    for (int i = 0; i < partitions; i++)
        client_keys(loop, "%s\"%s\"", i > 0 ? ", " : "", backend_device(self, i).text);
    client_keys(loop, "]; rank_deadline = 10;");
}

static void check_partitions(scene *self, const client *loop, int partitions)
{
    const backend *wanted = self->parameter;
    aom_error error;
    json_t *status = NULL;
    assert_ok(rig_daemon_status(&self->daemon, loop->name, &status, &error));
    const json_t *list = json_object_get(status, "partitions");
    assert_int_equal(json_array_size(list), partitions);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i);
        assert_string_equal(json_string_value(json_object_get(each, "engine")), wanted->engine);
        assert_string_equal(json_string_value(json_object_get(each, "device")),
                            backend_device(self, (int)i).text);
    }
    json_decref(status);
}

static aom_array load_floats(const char *path, size_t count)
{
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(path, &array, NULL, &error));
    assert_int_equal(array.type, AOM_FLOAT32);
    assert_int_equal(aom_shape_count(&array.shape), count);
    return array;
}

static void use_reference(client *loop, const char *path)
{
    aom_array reference = load_floats(path, loop->columns);
    for (size_t i = 0; i < loop->columns; i++)
        loop->reference[i] = ((const float *)reference.data)[i];
    aom_array_free(&reference);
    client_keys(loop, "reference = \"%s\";", path);
}

/* The configuration is not in this process's working directory. */
static aom_path_text absolute_data_file(const char *name)
{
    aom_path_text path = {""};
    if (name)
        assert_non_null(realpath(data_file(name).text, path.text));
    return path;
}

static void check_real_matrix(scene *self, const char *matrix_name, const char *reference_name,
                              aom_shape sensor, aom_shape mirror)
{
    static const struct {
        const char *name, *split;
        int partitions;
    } layouts[] = {{"one", "auto", 1},
                   {"two_by_rows", "rows", 2},
                   {"two_by_columns", "columns", 2},
                   {"three_by_rows", "rows", 3},
                   {"three_by_columns", "columns", 3}};
    backend_require(self);
    aom_path_text file = absolute_data_file(matrix_name),
                  reference = absolute_data_file(reference_name);
    size_t rows = aom_shape_count(&mirror), columns = aom_shape_count(&sensor);
    aom_array matrix = load_floats(file.text, rows * columns);
    for (size_t i = 0; i < COUNT(layouts); i++) {
        client *loop = &self->clients[self->count++];
        client_open(loop, &self->scratch, layouts[i].name, rows, columns);
        loop->seed = i;
        loop->matrix_file = file;
        memcpy(loop->matrix, matrix.data, rows * columns * sizeof(float));
        if (reference_name)
            use_reference(loop, reference.text);
        client_create_input(loop, AOM_FLOAT32, sensor);
        client_create_output(loop, mirror);
        partition(self, loop, layouts[i].partitions, layouts[i].split);
    }
    aom_array_free(&matrix);

    scene_start(self);
    for (size_t i = 0; i < COUNT(layouts); i++)
        check_partitions(self, &self->clients[i], layouts[i].partitions);
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < self->count; i++)
            client_send_random(&self->clients[i]);
        for (size_t i = 0; i < self->count; i++)
            client_expect(&self->clients[i]);
    }
    scene_stop(self);
}

void specula_matches_float64(void **state)
{
    check_real_matrix(*state, "real-data/specula-pyramid/rec.fits",
                      "real-data/specula-pyramid/slope_null.fits", SHAPE(1, 1464), SHAPE(1, 54));
}

void kalao_matches_float64(void **state)
{
    check_real_matrix(*state, "real-data/kalao/respM.fits", NULL, SHAPE(11, 22), SHAPE(12, 12));
}

void ao3k_matches_float64(void **state)
{
    check_real_matrix(*state, "real-data/ao3k/respM.fits.fz", NULL, SHAPE(160, 160), SHAPE(1, 188));
}

void magaox_matches_float64(void **state)
{
    check_real_matrix(*state, "real-data/magaox/WT_matrix_test.fits", NULL, SHAPE(11, 11),
                      SHAPE(50, 50));
}

/* Enough for several messages each way. */
enum {
    COMPARED_LOOPS = 4,
    COMPARED_FRAMES = 5,
    LONG_SIDE = 24001,
    SHORT_SIDE = 51,
};

static void collect_commands(scene *self, float *commands)
{
    bool half = strcmp(((const backend *)self->parameter)->engine, "simd") == 0 ||
                strcmp(((const backend *)self->parameter)->engine, "resident") == 0;
    for (size_t i = 0; i < COMPARED_LOOPS; i++) {
        client *loop = &self->clients[i];
        loop->keys[0] = '\0';
        loop->seed = i;
        partition(self, loop, 3, i % 2 ? "rows" : "columns");
        client_keys(loop, "weights = [1.0, 1.0, 1.0]; precision = \"%s\";",
                    half && i / 2 ? "f16" : "f32");
    }
    scene_start(self);
    for (client *loop = self->clients; loop < self->clients + COMPARED_LOOPS; loop++)
        for (int frame = 0; frame < COMPARED_FRAMES; frame++, commands += loop->rows) {
            aom_error error;
            client_send_random(loop);
            if (loop - self->clients < 2)
                client_expect(loop);
            else
                assert_ok(rig_camera_await(&loop->camera, PATIENCE, loop->command, NULL, &error));
            memcpy(commands, loop->command, loop->rows * sizeof *commands);
        }
    scene_stop(self);
}

void commands_have_the_bits_of_one_host(void **state)
{
    scene *self = *state;
    backend_require(self);
    scene_add(self, "tall", LONG_SIDE, SHORT_SIDE);
    scene_add(self, "wide", SHORT_SIDE, LONG_SIDE);
    scene_add(self, "wide16", SHORT_SIDE, LONG_SIDE);
    scene_add(self, "tall16", LONG_SIDE, SHORT_SIDE);
    size_t count = (size_t)2 * COMPARED_FRAMES * (LONG_SIDE + SHORT_SIDE);
    float *commands = test_malloc(2 * count * sizeof *commands);
    collect_commands(self, commands);
    self->daemon.ranks = (rig_ranks){0};
    collect_commands(self, commands + count);
    assert_memory_equal(commands, commands + count, count * sizeof *commands);
    test_free(commands);
}

/* Every frame is answered, by the whole of the matrix that its generation names. */
static void load_under_frames(scene *self, client *loop, int64_t old_generation)
{
    aom_error error;
    size_t count = loop->rows * loop->columns;
    aom_path_text file = rig_scratch_file(&self->scratch, "next.npy");
    float *next = test_malloc(count * sizeof *next);
    random_fill(&loop->seed, next, count);
    assert_ok(rig_write_floats(file.text, next, loop->rows, loop->columns, &error));
    assert_ok(rig_process_start(&self->other,
                                RIG_ARGV("aomatmul-ctl", "-s", self->daemon.socket.text,
                                         "load-matrix", loop->name, file.text),
                                rig_scratch_file(&self->scratch, "ctl.log").text, &error));
    int64_t generation = old_generation, deadline = aom_now() + PATIENCE;
    for (bool returned = false; !returned;) {
        assert_true(aom_now() < deadline);
        returned = rig_process_wait(&self->other, 0);
        client_send_random(loop);
        aom_sync_row row = client_await_end(loop);
        assert_int_equal(row.outcome, AOM_PUBLISHED);
        assert_in_range(row.generation, generation, old_generation + 1);
        if (row.generation != generation)
            memcpy(loop->matrix, next, count * sizeof *next);
        generation = row.generation;
        client_expect(loop);
    }
    test_free(next);
    assert_int_equal(self->other.status, 0);
    assert_int_equal(generation, old_generation + 1);
}

static void start_both_splits(scene *self)
{
    backend_require(self);
    partition(self, scene_add(self, "rows", 151, 613), 2, "rows");
    partition(self, scene_add(self, "columns", 151, 613), 2, "columns");
    scene_start(self);
}

void matrices_are_loaded_under_frames(void **state)
{
    scene *self = *state;
    start_both_splits(self);
    for (client *loop = self->clients; loop < self->clients + self->count; loop++) {
        for (int64_t generation = 1; generation <= 10; generation++)
            load_under_frames(self, loop, generation);
        assert_int_equal(scene_number(self, loop, "frames"), loop->camera.count);
        assert_int_equal(scene_number(self, loop, "missed"), 0);
    }
    scene_stop(self);
}

enum {
    SWAPS = 1000,
    SWAPPED_ROWS = 37,
    SWAPPED_COLUMNS = 211,
};

/* On the heap, since its thread outlives a test that fails. */
typedef struct swapper {
    aom_control *control;
    float matrix[2][SWAPPED_ROWS * SWAPPED_COLUMNS]; /* for even and odd generations */
    atomic_llong seen;                               /* the generation of the last frame checked */
    atomic_bool failed;
    aom_error error;
} swapper;

/* Each load waits for a frame of the one before, so that every generation is checked. */
static void *swap(void *argument)
{
    swapper *self = argument;
    for (int generation = 2; generation <= SWAPS + 1 && !self->failed; generation++) {
        for (int64_t end = aom_now() + PATIENCE; self->seen < generation - 1 && aom_now() < end;)
            aom_sleep(50 * AOM_US);
        aom_array matrix = {AOM_FLOAT32, SHAPE(SWAPPED_ROWS, SWAPPED_COLUMNS),
                            self->matrix[generation % 2]};
        self->failed = aom_control_load(self->control, "ho", "matrix", &matrix,
                                        AOM_ORIENTATION_AUTO, NULL, &self->error) != 0;
    }
    return NULL;
}

static void swap_under_frames(scene *self, client *loop)
{
    aom_error error;
    swapper *it = calloc(1, sizeof *it);
    assert_non_null(it);
    random_fill(&loop->seed, it->matrix[0], COUNT(it->matrix[0]));
    memcpy(it->matrix[1], loop->matrix, sizeof it->matrix[1]);
    assert_ok(aom_control_connect(self->daemon.socket.text, &it->control, &error));
    pthread_t thread;
    assert_ok(aom_thread_start(&thread, "swapper", swap, it, &error));
    for (int64_t deadline = aom_now() + PATIENCE; it->seen <= SWAPS;) {
        if (it->failed)
            fail_because("%s", it->error.message);
        assert_true(aom_now() < deadline);
        client_send_random(loop);
        aom_sync_row row = client_await_end(loop);
        assert_int_equal(row.outcome, AOM_PUBLISHED);
        assert_in_range(row.generation, it->seen, it->seen + 1);
        memcpy(loop->matrix, it->matrix[row.generation % 2], sizeof it->matrix[0]);
        client_expect(loop);
        if (row.generation > it->seen)
            deadline = aom_now() + PATIENCE;
        it->seen = row.generation;
    }
    pthread_join(thread, NULL);
    aom_control_close(it->control);
    free(it);
}

void a_thousand_swaps_mix_nothing(void **state)
{
    scene *self = *state;
    backend_require(self);
    client *loop = scene_add(self, "ho", SWAPPED_ROWS, SWAPPED_COLUMNS);
    partition(self, loop, 2, "columns");
    /* Spinning threads that must share cores would make this take minutes. */
    client_keys(loop, "wait = \"block\";");
    scene_start(self);
    swap_under_frames(self, loop);
    assert_int_equal(scene_number(self, loop, "matrix.generation"), SWAPS + 1);
    assert_int_equal(scene_number(self, loop, "published"), loop->camera.count);
    assert_int_equal(scene_number(self, loop, "missed"), 0);
    scene_stop(self);
}

void sigterm_stops_it_under_frames(void **state)
{
    scene *self = *state;
    start_both_splits(self);
    int64_t deadline = aom_now() + PATIENCE;
    for (int frame = 0; !rig_process_wait(&self->daemon.process, 0); frame++) {
        assert_true(aom_now() < deadline);
        for (size_t i = 0; i < self->count; i++)
            (frame < 50 ? client_exchange : client_send_random)(&self->clients[i]);
        if (frame == 100)
            scene_signal(self, 0, SIGTERM);
    }
    scene_await_exit(self, 0);
    aom_frame last;
    for (size_t i = 0; i < self->count; i++)
        assert_true(aom_stream_peek(self->clients[i].camera.output, &last));
}
