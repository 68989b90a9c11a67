/* The faults that do a real card no harm. */
#include <signal.h>
#include <string.h>

#include "support/scene.h"

#define MB ((size_t)1 << 20)

static client *begin(scene *self, size_t rows, size_t columns)
{
    gpu_require();
    client *ho = scene_add(self, "ho", rows, columns);
    client_keys(ho, "devices = [\"cuda:0\"]; engine = \"%s\";", (const char *)self->parameter);
    return ho;
}

static void a_load_that_finds_no_room_changes_nothing(void **state)
{
    scene *self = *state;
    client *ho = begin(self, 2000, 12000);
    size_t bytes = ho->rows * ho->columns * sizeof(float);
    scene_start(self);
    aom_path_text next = rig_scratch_file(&self->scratch, "next.npy");
    float *old = memcpy(test_malloc(bytes), ho->matrix, bytes);
    uint64_t seed = ho->seed;
    client_draw_matrix(ho, next.text);
    memcpy(ho->matrix, old, bytes);
    test_free(old);

    ho->on_gpu = gpu_pixels_hog(32 * MB);
    client_exchange(ho);
    assert_contains(scene_ctl(self, 1, "load-matrix", "ho", next.text).err, "out of memory");
    assert_int_equal(scene_number(self, ho, "matrix.generation"), 1);
    client_exchange(ho);

    gpu_pixels_free(&ho->on_gpu);
    scene_ctl(self, 0, "load-matrix", "ho", next.text);
    ho->seed = seed;
    client_draw_matrix(ho, next.text);
    client_exchange(ho);
}

static void after_a_kill_the_card_is_free(void **state)
{
    scene *self = *state;
    client *ho = begin(self, 2000, 12000);
    size_t before = gpu_free_bytes();
    scene_start(self);
    assert_true(gpu_free_bytes() < before - 90 * MB);
    for (int frame = 0; frame < 3; frame++)
        client_exchange(ho);
    /* Just after a frame, so that a resident kernel is running. */
    client_send_random(ho);
    assert_int_equal(kill(self->daemon.process.pid, SIGKILL), 0);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    for (int64_t deadline = aom_now() + PATIENCE; gpu_free_bytes() < before - 8 * MB;
         aom_sleep(10 * AOM_MS))
        assert_true(aom_now() < deadline);
    scene_start(self);
    client_exchange(ho);
}

/* The kernel leaves meanwhile, for want of its host. */
static void a_daemon_that_was_suspended_goes_on(void **state)
{
    scene *self = *state;
    client *ho = begin(self, 300, 2000);
    scene_start(self);
    client_exchange(ho);
    scene_freeze(self);
    aom_sleep(AOM_SECOND);
    client_send_random(ho);
    scene_thaw(self);
    client_expect(ho);
    client_exchange(ho);
}

int main(void)
{
    static const char resident[] = "resident", cublas[] = "cublas";
    const struct CMUnitTest tests[] = {
        scene_test_with(a_load_that_finds_no_room_changes_nothing, resident),
        scene_test_with(a_load_that_finds_no_room_changes_nothing, cublas),
        scene_test_with(after_a_kill_the_card_is_free, resident),
        scene_test_with(after_a_kill_the_card_is_free, cublas),
        scene_test_with(a_daemon_that_was_suspended_goes_on, resident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
