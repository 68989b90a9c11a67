/* Streams that come late, go away, or come back as something else. */
#include <string.h>
#include <unistd.h>

#include <fitsio.h>

#include "support/scene.h"

static void check_waiting(scene *self, client *loop, const char *reason)
{
    int64_t deadline = aom_now() + PATIENCE;
    said status;
    do
        status = scene_ctl(self, 0, "status", loop->name);
    while (!strstr(status.out, reason) && aom_now() < deadline);
    assert_contains(status.out, reason);
    assert_contains(status.out, ": waiting: ");
}

/* The matrix is not square, but with no stream to go by it could be read either way. */
static void it_waits_for_streams_in_either_order(void **state)
{
    scene *self = *state;
    client *a = scene_add_bare(self, "a", 5, 12), *b = scene_add_bare(self, "b", 5, 12);
    scene_launch(self);
    check_waiting(self, a, "waiting: input: ");
    assert_int_equal(scene_number(self, a, "matrix.rows"), 0);
    client_create_input(a, AOM_FLOAT32, SHAPE(3, 4));
    client_create_output(b, SHAPE(1, 5));
    check_waiting(self, a, "waiting: output: ");
    check_waiting(self, b, "5 outputs x 12 inputs");
    assert_int_not_equal(access(stream_path(self->scratch.streams, a->output).text, F_OK), 0);

    client_create_output(a, SHAPE(1, 5));
    client_create_input(b, AOM_FLOAT32, SHAPE(3, 4));
    for (client *loop = a; loop <= b; loop++) {
        scene_join(self, loop);
        client_exchange(loop);
    }
}

/* HDU 1 is the model's; HDU 0 has the same inputs and more outputs. */
static void save_two_images(client *loop)
{
    float other[7 * 12];
    random_fill(&loop->seed, other, COUNT(other));
    loop->matrix_file = rig_scratch_file(loop->scratch, "two.fits");
    fitsfile *file = NULL;
    int status = 0;
    fits_create_diskfile(&file, loop->matrix_file.text, &status);
    fits_create_img(file, FLOAT_IMG, 2, (long[]){12, 7}, &status);
    fits_write_img(file, TFLOAT, 1, COUNT(other), other, &status);
    fits_create_img(file, FLOAT_IMG, 2, (long[]){12, 5}, &status);
    fits_write_img(file, TFLOAT, 1, (LONGLONG)loop->rows * 12, loop->matrix, &status);
    assert_int_equal(fits_close_file(file, &status), 0);
}

static void the_streams_choose_the_hdu(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    save_two_images(ho);
    client_create_input(ho, AOM_FLOAT32, SHAPE(3, 4));
    scene_launch(self);
    check_waiting(self, ho, "not read yet");
    client_create_output(ho, SHAPE(1, 5));
    scene_join(self, ho);
    client_exchange(ho);
    scene_await_log(self, "two.fits, HDU 1, shape (5, 12)");
}

static void an_output_that_is_to_be_created_chooses_nothing(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    save_two_images(ho);
    client_create_input(ho, AOM_FLOAT32, SHAPE(3, 4));
    client_keys(ho, "create_output = true;");
    scene_configure(self);
    said words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--check"));
    assert_contains(words.err, "several images fit");

    client_keys(ho, "output_shape = [5];");
    scene_start(self);
    client_exchange(ho);
}

static void an_output_is_created_once_the_input_has_told_its_size(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    client_keys(ho, "create_output = true;");
    scene_launch(self);
    check_waiting(self, ho, "waiting: input: ");
    client_create_input(ho, AOM_FLOAT32, SHAPE(3, 4));
    scene_join(self, ho);
    client_exchange(ho);
}

static void a_new_input_is_attached(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    for (int frame = 0; frame < 3; frame++)
        client_exchange(ho);
    scene_freeze(self);
    client_create_input(ho, AOM_FLOAT64, SHAPE(3, 4));
    client_send_random(ho);
    scene_thaw(self);
    scene_await_log(self, "(float64 (3, 4))");
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 4);
    assert_int_equal(scene_number(self, ho, "missed"), 0);
}

static void a_new_output_is_attached(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 6, 12);
    scene_start(self);
    client_exchange(ho);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->output, &error));
    check_waiting(self, ho, "waiting: output: ");
    client_create_output(ho, SHAPE(2, 3));
    scene_join(self, ho);
    client_exchange(ho);
}

static void a_removed_sync_stream_is_made_again(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 6, 12);
    scene_start(self);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->sync_name, &error));
    scene_await_log(self, "its sync stream \"ho_sync\" was removed");
    scene_join(self, ho);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_PUBLISHED);
}

static void a_misfit_that_comes_later_stops_only_its_loop(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12), *tt = scene_add(self, "tt", 2, 8);
    scene_start(self);
    client_create_input(ho, AOM_FLOAT32, SHAPE(4, 4));
    check_waiting(self, ho, "shape (5, 12) does not fit");
    check_waiting(self, ho, "of shape (4, 4)");
    client_exchange(tt);
    client_create_input(ho, AOM_FLOAT32, SHAPE(3, 4));
    scene_join(self, ho);
    client_exchange(ho);
}

static void a_misfit_before_any_loop_has_run_stops_the_daemon(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    scene_launch(self);
    client_create_input(ho, AOM_FLOAT32, SHAPE(4, 4));
    scene_await_exit(self, 1);
    scene_await_log(self, "daemon.conf:1: ");
    scene_await_log(self, "of shape (4, 4)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(it_waits_for_streams_in_either_order),
        scene_test(the_streams_choose_the_hdu),
        scene_test(an_output_that_is_to_be_created_chooses_nothing),
        scene_test(an_output_is_created_once_the_input_has_told_its_size),
        scene_test(a_new_input_is_attached),
        scene_test(a_new_output_is_attached),
        scene_test(a_removed_sync_stream_is_made_again),
        scene_test(a_misfit_that_comes_later_stops_only_its_loop),
        scene_test(a_misfit_before_any_loop_has_run_stops_the_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
