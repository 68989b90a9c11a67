/* Frames that a GPU reads in place: from its own memory, or from a stream on the host. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/trial.h"

enum {
    LOOP = WITH_ALL & ~WITH_PUBLISH,
    CALIBRATED = WITH_CALIBRATION | AS_ON_GPU | AS_IN_PLACE,
    PLAIN = AS_QUADS | AS_IN_PLACE,
};

static void each_type_is_calibrated_on_the_gpu(void **state)
{
    static const trial trials[] = {
        {"uint16", .stages = CALIBRATED, .type = AOM_UINT16},
        {"int16", .stages = CALIBRATED, .type = AOM_INT16},
        {"uint32", .stages = CALIBRATED, .type = AOM_UINT32},
        {"int32", .stages = CALIBRATED, .type = AOM_INT32},
        {"uint64", .stages = CALIBRATED, .type = AOM_UINT64},
        {"int64", .stages = CALIBRATED, .type = AOM_INT64},
        {"float32", .stages = CALIBRATED, .type = AOM_FLOAT32},
        {"float64", .stages = CALIBRATED, .type = AOM_FLOAT64},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void the_whole_path_agrees_from_gpu_memory(void **state)
{
    static const trial trials[] = {
        {"one", LOOP | AS_ON_GPU | AS_IN_PLACE, AOM_UINT16, 2.3, 1, NULL},
        {"rows", LOOP | AS_ON_GPU | AS_IN_PLACE | AS_LARGE, AOM_FLOAT32, 1, 2, "rows"},
        {"columns", LOOP | AS_ON_GPU | AS_IN_PLACE, AOM_FLOAT32, 1.5, 3, "columns"},
        {"published", WITH_ALL | AS_ON_GPU | AS_IN_PLACE, AOM_UINT16, 0, 1, NULL},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void other_engines_get_a_copy(void **state)
{
    static const trial trials[] = {
        {"one", LOOP | AS_ON_GPU, AOM_UINT16, 2.3, 1, NULL},
        {"two", WITH_ALL | AS_ON_GPU, AOM_FLOAT32, 0, 2, "columns"},
    };
    gpu_require();
    trials_run(*state, trials, COUNT(trials));
}

static void plain_frames_are_read_from_the_host(void **state)
{
    enum {
        ALL = PLAIN | WITH_DARK | WITH_FLAT | WITH_REFERENCE
    };
    static const trial trials[] = {
        {"bare", .stages = PLAIN},
        {"reference", .stages = PLAIN | WITH_REFERENCE},
        {"uint16", .stages = ALL | WITH_PUBLISH, .type = AOM_UINT16},
        {"modal", .stages = ALL | WITH_FILTER | WITH_PROJECTION | AS_LARGE},
        {"rows", .stages = ALL, .partitions = 2, .split = "rows"},
        {"columns", .stages = ALL, .partitions = 3, .split = "columns"},
    };
    trials_run(*state, trials, COUNT(trials));
}

static client *add_resident(scene *self, const char *name, size_t columns)
{
    gpu_require();
    client *loop = scene_add(self, name, columns > 100000 ? 3 : 150, columns);
    client_keys(loop, "devices = [\"cuda:0\"]; ");
    return loop;
}

static void small_types_are_read_too(void **state)
{
    static const aom_type types[] = {AOM_UINT8, AOM_INT8, AOM_FLOAT16};
    scene *self = *state;
    client *loop = add_resident(self, "ho", 333);
    scene_start(self);
    for (size_t t = 0; t < COUNT(types); t++) {
        client_create_input_on_gpu(loop, types[t], SHAPE(1, loop->columns), false);
        scene_await_log(self, aom_path_format("(%s ", aom_type_name(types[t])).text);
        client_draw(loop, loop->frame, loop->columns);
        for (size_t i = 0; i < loop->columns; i++)
            loop->frame[i] = 100 * loop->frame[i] + (types[t] == AOM_UINT8 ? 128 : 0);
        client_send(loop);
        client_expect(loop);
    }
    scene_await_count(self, loop, "read_in_place", COUNT(types));
}

static void wide_rings_are_followed(void **state)
{
    scene *self = *state;
    client *host = add_resident(self, "host", 60000), *gpu = add_resident(self, "gpu", 60001);
    aom_stream_close(host->camera.input);
    host->camera.input = must_create(
        self->scratch.streams, host->input,
        (aom_stream_spec){AOM_FLOAT32, SHAPE(3, 1, host->columns), .ring = true, .replace = true});
    client_create_input_on_gpu(gpu, AOM_FLOAT32, SHAPE(3, 1, gpu->columns), true);
    scene_start(self);
    for (int frame = 0; frame < 40; frame++)
        client_exchange(frame % 2 ? host : gpu);
    scene_await_count(self, host, "read_in_place", 20);
    scene_await_count(self, gpu, "read_in_place", 20);
}

/* A loop that wants the flux calibrates on the host. */
static void both_ways_give_the_same_bits(void **state)
{
    scene *self = *state;
    client *gpu = add_resident(self, "gpu", 5000), *host = add_resident(self, "host", 5000);
    for (size_t i = 0; i < 2; i++)
        client_keys(&self->clients[i], "dark = 0.125; flat = 1.1; reference = 0.3; ");
    client_keys(host, "trip = { flux = 1; };");
    host->matrix_file = gpu->matrix_file;
    scene_start(self);
    for (int frame = 0; frame < 20; frame++) {
        aom_error error;
        for (size_t i = 0; i < gpu->columns; i++)
            gpu->frame[i] = random_next(&gpu->seed) * 0x1p-30;
        client_send(gpu);
        memcpy(host->frame, gpu->frame, gpu->columns * sizeof *gpu->frame);
        client_send(host);
        assert_ok(rig_camera_await(&gpu->camera, PATIENCE, gpu->command, NULL, &error));
        assert_ok(rig_camera_await(&host->camera, PATIENCE, host->command, NULL, &error));
        assert_memory_equal(gpu->command, host->command, gpu->rows * sizeof(float));
    }
    assert_int_equal(scene_number(self, gpu, "read_in_place"), 20);
    assert_int_equal(scene_number(self, host, "read_in_place"), 0);
}

static void a_bad_pixel_is_rejected_wherever_it_lies(void **state)
{
    scene *self = *state;
    client *loops[] = {add_resident(self, "host", 20000), add_resident(self, "gpu", 20001)};
    client_create_input_on_gpu(loops[1], AOM_FLOAT32, SHAPE(1, loops[1]->columns), false);
    scene_start(self);
    for (size_t round = 0; round < 20; round++) {
        client *loop = loops[round % 2];
        client_draw(loop, loop->frame, loop->columns);
        loop->frame[(loop->columns - 1) * (round / 2) / 9] = round % 3 ? NAN : INFINITY;
        client_send(loop);
        assert_int_equal(client_await_end(loop).outcome, AOM_INPUT_NOT_FINITE);
        assert_int_equal(aom_stream_count(loop->camera.output), round / 2);
        client_exchange(loop);
        client_await_end(loop);
    }
}

/* Each frame is one value throughout, so a command from a torn one is no multiple of the sums. */
static void no_torn_frame_is_used(void **state)
{
    scene *self = *state;
    client *loop = add_resident(self, "ho", 20000);
    scene_start(self);
    float *pixels = test_malloc(loop->columns * sizeof *pixels);
    int64_t deadline = aom_now() + PATIENCE;
    for (unsigned frame = 1, checked = 0;
         frame % 500 || checked < 100 || scene_number(self, loop, "torn") < 100; frame++) {
        assert_true(aom_now() < deadline);
        for (size_t i = 0; i < loop->columns; i++)
            pixels[i] = (float)(1 + frame % 7);
        rig_camera_send(&loop->camera, pixels);
        rig_answer answer;
        if (rig_camera_next(&loop->camera, frame % 4 ? 0 : 100 * AOM_US, loop->command, &answer,
                            NULL) != 0)
            continue;
        for (size_t i = 0; i < loop->columns; i++)
            loop->frame[i] = (double)(1 + answer.count % 7);
        client_check(loop);
        checked++;
    }
    test_free(pixels);
}

/* Cut and written again, as by `cp`: the file is as it was, but the pixels have new pages. */
static void pinned_pages_that_the_file_has_lost_are_not_used(void **state)
{
    scene *self = *state;
    client *loop = add_resident(self, "ho", 5000);
    scene_start(self);
    client_exchange(loop);
    client_await_end(loop);
    test_path path = stream_path(self->scratch.streams, loop->input);
    size_t size;
    char *backup = read_file(path.text, &size);
    scene_freeze(self);
    assert_int_equal(truncate(path.text, 8192), 0);
    int file = open(path.text, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(file, backup, size), size);
    close(file);
    free(backup);
    scene_thaw(self);
    for (int frame = 0; frame < 12; frame++)
        client_exchange(loop);
    assert_int_equal(scene_number(self, loop, "read_in_place"), 1);
}

static void a_pinned_stream_may_be_truncated(void **state)
{
    scene *self = *state;
    client *loop = add_resident(self, "ho", 5000);
    scene_start(self);
    for (off_t bytes = 0; bytes <= 8192; bytes += 8192) {
        client_exchange(loop);
        assert_int_equal(truncate(stream_path(self->scratch.streams, loop->input).text, bytes), 0);
        scene_await_state(self, loop, "waiting");
        assert_int_equal(aom_stream_count(loop->camera.output), loop->camera.newest);
        client_create_input(loop, AOM_FLOAT32, SHAPE(loop->columns));
        scene_join(self, loop);
    }
    client_exchange(loop);
    assert_int_equal(scene_number(self, loop, "read_in_place"), 3);
}

static void memory_that_is_not_there_means_waiting(void **state)
{
    scene *self = *state;
    client *loop = add_resident(self, "ho", 1 << 20);
    raw_recipe recipe = {.type = AOM_FLOAT32, .element_bytes = 4, .size = {1 << 20, 1}};
    gpu_pixels small = gpu_pixels_create(self->scratch.streams, loop->input, recipe, 4096);
    scene_launch(self);
    scene_await_log(self, "less than 4194304 bytes");
    scene_await_state(self, loop, "waiting");

    gpu_pixels gone = gpu_pixels_create(self->scratch.streams, "next", recipe, 4 << 20);
    gpu_pixels_free(&gone);
    assert_int_equal(rename(stream_path(self->scratch.streams, "next").text,
                            stream_path(self->scratch.streams, loop->input).text),
                     0);
    scene_await_log(self, "cannot open its GPU memory");
    gpu_pixels_free(&small);

    client_create_input_on_gpu(loop, AOM_FLOAT32, SHAPE(1, loop->columns), false);
    scene_join(self, loop);
    client_exchange(loop);
}

int main(void)
{
    static const backend resident = {"resident", "cuda:0"}, cublas = {"cublas", "cuda:0"},
                         simd = {"simd", "cpu"};
    const struct CMUnitTest tests[] = {
        scene_test(small_types_are_read_too),
        scene_test(wide_rings_are_followed),
        scene_test(both_ways_give_the_same_bits),
        scene_test(a_bad_pixel_is_rejected_wherever_it_lies),
        scene_test_with(plain_frames_are_read_from_the_host, resident),
        scene_test_with(each_type_is_calibrated_on_the_gpu, resident),
        scene_test_with(the_whole_path_agrees_from_gpu_memory, resident),
        scene_test_with(other_engines_get_a_copy, cublas),
        scene_test_with(other_engines_get_a_copy, simd),
        scene_test(no_torn_frame_is_used),
        scene_test(pinned_pages_that_the_file_has_lost_are_not_used),
        scene_test(a_pinned_stream_may_be_truncated),
        scene_test(memory_that_is_not_there_means_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
