/* The numbers that reach the output, and the streams that carry them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/scene.h"

static void check_pixel_type(scene *self, client *loop, aom_type type, double least, double most)
{
    client_create_input(loop, type, SHAPE(33, 35));
    scene_start(self);
    for (int frame = 0; frame < 2; frame++) {
        client_draw(loop, loop->frame, loop->columns);
        for (size_t i = 0; i < loop->columns; i++)
            loop->frame[i] = least + (loop->frame[i] + 1) / 2 * (most - least);
        loop->frame[0] = least;
        loop->frame[loop->columns - 1] = most;
        client_send(loop);
        client_expect(loop);
    }
    scene_stop(self);
}

static void every_real_pixel_type_is_read(void **state)
{
    static const struct {
        aom_type type;
        double least, most;
    } types[] = {{AOM_UINT8, 0, UINT8_MAX},    {AOM_INT8, INT8_MIN, INT8_MAX},
                 {AOM_UINT16, 0, UINT16_MAX},  {AOM_INT16, INT16_MIN, INT16_MAX},
                 {AOM_UINT32, 0, UINT32_MAX},  {AOM_INT32, INT32_MIN, INT32_MAX},
                 {AOM_UINT64, 0, 0x1.fp63},    {AOM_INT64, -0x1p63, 0x1.fp62},
                 {AOM_FLOAT16, -65504, 65504}, {AOM_FLOAT32, -1e20, 1e20},
                 {AOM_FLOAT64, -1e20, 1e20}};
    client *ho = scene_add(*state, "ho", 9, (size_t)33 * 35);
    for (size_t i = 0; i < COUNT(types); i++)
        check_pixel_type(*state, ho, types[i].type, types[i].least, types[i].most);
}

static void a_ring_gives_its_newest_slice(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    ho->camera.input =
        must_create(self->scratch.streams, ho->input,
                    (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(3, 3, 4), .ring = true});
    client_create_output(ho, SHAPE(1, 5));
    scene_start(self);
    for (int frame = 0; frame < 10; frame++)
        client_exchange(ho);
}

static void a_linked_output_is_written_through(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    test_path link = stream_path(self->scratch.streams, ho->output);
    test_path target = stream_path(self->scratch.streams, "dm00disp03");
    assert_int_equal(rename(link.text, target.text), 0);
    assert_int_equal(symlink(target.text, link.text), 0);
    client_keys(ho, "create_output = true;");
    scene_start(self);
    aom_error error;
    assert_ok(rig_camera_watch(&ho->camera, self->scratch.streams, "dm00disp03", &error));
    client_exchange(ho);
    scene_stop(self);
    char text[PATH_MAX];
    assert_int_equal(readlink(link.text, text, sizeof text), strlen(target.text));
}

static void save_transposed(client *loop, const char *name, aom_shape shape)
{
    float *values = test_malloc(loop->rows * loop->columns * sizeof *values);
    for (size_t r = 0; r < loop->rows; r++)
        for (size_t c = 0; c < loop->columns; c++)
            values[c * loop->rows + r] = loop->matrix[r * loop->columns + c];
    loop->matrix_file = client_save(loop, name, AOM_FLOAT32, shape, values);
    test_free(values);
}

static void matrices_are_read_both_ways_round(void **state)
{
    scene *self = *state;
    client *cube = scene_add(self, "cube", 6, 20), *turned = scene_add(self, "turned", 6, 20);
    client *flat = scene_add(self, "flat", 6, 20), *square = scene_add(self, "square", 7, 7);
    client *turned_square = scene_add(self, "turned_square", 7, 7);
    cube->matrix_file = client_save(cube, "cube.fits", AOM_FLOAT32, SHAPE(6, 4, 5), cube->matrix);
    client_create_input(cube, AOM_FLOAT32, SHAPE(4, 5));
    save_transposed(turned, "turned.fits", SHAPE(20, 2, 3));
    client_create_output(turned, SHAPE(2, 3));
    save_transposed(flat, "flat.fits", SHAPE(20, 6));
    client_keys(square, "orientation = \"outputs-first\";");
    save_transposed(turned_square, "square.fits", SHAPE(7, 7));
    client_keys(turned_square, "orientation = \"inputs-first\";");
    scene_start(self);
    for (size_t i = 0; i < self->count; i++)
        client_exchange(&self->clients[i]);
    scene_await_log(self, "shape (6, 4, 5), read outputs-first: 6 outputs by 20 inputs");
    scene_await_log(self, "shape (20, 2, 3), read inputs-first: 6 outputs by 20 inputs");
}

static void alpha_reference_and_offset_are_applied(void **state)
{
    client *ho = scene_add(*state, "ho", 5, 12);
    ho->alpha = -0.37;
    client_draw(ho, ho->reference, ho->columns);
    client_draw(ho, ho->offset, ho->rows);
    client_save(ho, "ref.fits", AOM_FLOAT64, SHAPE(3, 4), ho->reference);
    client_save(ho, "offset.npy", AOM_FLOAT64, SHAPE(5), ho->offset);
    client_keys(ho, "alpha = -0.37; reference = \"ref.fits\"; offset = \"offset.npy\";");
    scene_start(*state);
    for (int frame = 0; frame < 3; frame++)
        client_exchange(ho);
}

/* Near 1e9, float32's steps are 64 apart: rounding either operand would leave only noise. */
static void a_large_reference_cancels_exactly(void **state)
{
    static const aom_type types[] = {AOM_FLOAT64, AOM_INT32, AOM_FLOAT32};
    client *ho = scene_add(*state, "ho", 5, 1500);
    client_draw(ho, ho->reference, ho->columns);
    for (size_t i = 0; i < ho->columns; i++)
        ho->reference[i] = 1e9 + 1e6 * ho->reference[i];
    client_save(ho, "ref.npy", AOM_FLOAT64, SHAPE(1500), ho->reference);
    client_keys(ho, "reference = \"ref.npy\";");
    for (size_t k = 0; k < COUNT(types); k++) {
        client_create_input(ho, types[k], SHAPE(30, 50));
        scene_start(*state);
        client_draw(ho, ho->frame, ho->columns);
        for (size_t i = 0; i < ho->columns; i++)
            ho->frame[i] = ho->reference[i] + 3 * ho->frame[i];
        client_send(ho);
        client_expect(ho);
        scene_stop(*state);
    }
}

static void check_created(client *loop, size_t slow, size_t fast, unsigned keywords)
{
    const aom_stream_info *info = aom_stream_describe(loop->camera.output);
    assert_int_equal(info->shape.axes, 2);
    assert_int_equal(info->shape.length[0], slow);
    assert_int_equal(info->shape.length[1], fast);
    assert_int_equal(info->keywords, keywords);
    assert_int_equal(info->owner, 1);
    assert_int_equal(aom_stream_count(loop->camera.output), 0);
    client_exchange(loop);
}

static void an_output_is_created_as_asked_and_stays(void **state)
{
    scene *self = *state;
    client *plain = scene_add_bare(self, "plain", 6, 20),
           *grid = scene_add_bare(self, "grid", 6, 20);
    client_create_input(plain, AOM_FLOAT32, SHAPE(4, 5));
    client_create_input(grid, AOM_FLOAT32, SHAPE(4, 5));
    client_keys(plain, "create_output = true;");
    client_keys(grid, "create_output = true; output_shape = [3, 2]; output_keywords = 7;");
    scene_start(self);
    check_created(plain, 1, 6, 6000);
    check_created(grid, 2, 3, 7);
    scene_stop(self);
    scene_launch(self);
    scene_await_state(self, grid, "closed");
    assert_false(aom_stream_is_stale(grid->camera.output));
    client_exchange(grid);
}

static void a_command_is_published_as_milk_expects(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "semaphore = 3;");
    for (int frame = 0; frame < 4; frame++)
        client_send_random(ho);
    scene_start(self);
    client_exchange(ho);
    client_await_end(ho);

    aom_trace_entry trace;
    assert_true(aom_stream_trace(ho->camera.output, 0, &trace));
    assert_int_equal(trace.pid, self->daemon.process.pid);
    assert_int_equal(trace.count, 5);
    assert_int_equal(trace.semaphore, 3);
    assert_int_equal(trace.inode, aom_stream_describe(ho->camera.input)->inode);
    for (int index = 0; index < 10; index++)
        if (index != ho->camera.semaphore)
            assert_int_equal(aom_stream_sem_drain(ho->camera.output, index), 1);
    raw_stream raw = raw_map(self->scratch.streams, ho->output);
    assert_int_equal(raw_get(&raw, AT_CNT0, 8), 1);
    assert_int_equal(raw_get(&raw, AT_WRITE, 1), 0);
    assert_true(raw_time(&raw, AT_WRITETIME) > raw_time(&raw, AT_CREATIONTIME));
    raw_close(&raw);
}

static void the_same_frame_gives_the_same_bits_after_a_restart(void **state)
{
    client *ho = scene_add(*state, "ho", 37, 1001);
    client_keys(ho, "devices = [\"cpu\", \"cpu\", \"cpu\"]; split = \"columns\";");
    client_draw(ho, ho->frame, ho->columns);
    float first[37];
    for (int run = 0; run < 3; run++) {
        scene_start(*state);
        for (int frame = 0; frame < 10; frame++) {
            client_send(ho);
            client_expect(ho);
            if (run == 0 && frame == 0)
                memcpy(first, ho->command, sizeof first);
            assert_memory_equal(ho->command, first, sizeof first);
        }
        scene_stop(*state);
    }
}

static void two_loops_share_an_input(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12), *tt = scene_add_bare(self, "tt", 2, 12);
    memcpy(tt->input, ho->input, sizeof tt->input);
    client_create_output(tt, SHAPE(1, 2));
    scene_start(self);
    assert_int_not_equal(scene_number(self, ho, "input.semaphore"),
                         scene_number(self, tt, "input.semaphore"));
    for (int frame = 0; frame < 5; frame++) {
        client_exchange(ho);
        memcpy(tt->frame, ho->frame, ho->columns * sizeof *ho->frame);
        tt->camera.count = ho->camera.count;
        client_expect(tt);
    }
}

static void one_loop_feeds_another(void **state)
{
    scene *self = *state;
    client *modes = scene_add(self, "modes", 5, 12), *mirror = scene_add_bare(self, "mirror", 8, 5);
    memcpy(mirror->input, modes->output, sizeof mirror->input);
    client_create_output(mirror, SHAPE(1, 8));
    client_send_random(modes);
    scene_start(self);
    client_exchange(modes);
    for (size_t i = 0; i < modes->rows; i++)
        mirror->frame[i] = modes->command[i];
    mirror->camera.count = 1;
    client_expect(mirror);
    aom_trace_entry upstream;
    assert_true(aom_stream_trace(mirror->camera.output, 1, &upstream));
    assert_int_equal(upstream.count, 2);
    assert_int_equal(upstream.inode, aom_stream_describe(modes->camera.input)->inode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(every_real_pixel_type_is_read),
        scene_test(a_ring_gives_its_newest_slice),
        scene_test(a_linked_output_is_written_through),
        scene_test(matrices_are_read_both_ways_round),
        scene_test(alpha_reference_and_offset_are_applied),
        scene_test(a_large_reference_cancels_exactly),
        scene_test(an_output_is_created_as_asked_and_stays),
        scene_test(a_command_is_published_as_milk_expects),
        scene_test(the_same_frame_gives_the_same_bits_after_a_restart),
        scene_test(two_loops_share_an_input),
        scene_test(one_loop_feeds_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
