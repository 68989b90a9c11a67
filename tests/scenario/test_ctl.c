/* aomatmul-ctl's commands for a running daemon. */
#include <math.h>
#include <string.h>

#include <aomatmul/version.h>

#include "support/daemon_checks.h"

static void status_is_printed_as_text(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_add_bare(self, "tt", 2, 8);
    scene_launch(self);
    scene_join(self, ho);
    client_exchange(ho);
    ho->frame[0] = NAN;
    client_send(ho);
    scene_await_count(self, ho, "rejected", 1);

    said words = scene_ctl(self, 0, "status");
    assert_contains(words.out, "ho: closed");
    assert_contains(words.out, "ho_in, float32 (1, 12)");
    assert_contains(words.out, "5 outputs x 12 inputs, generation 1");
    assert_contains(words.out, "1 published, 0 missed, 0 torn, 1 rejected");
    assert_contains(words.out, "1: input_not_finite");
    assert_contains(words.out, "tt: waiting");
    words = scene_ctl(self, 0, "status", "tt");
    assert_null(strstr(words.out, "ho: "));
    words = scene_ctl(self, 1, "status", "lo");
    assert_contains(words.err, "\"ho\" or \"tt\", not \"lo\"");
}

static void status_is_printed_as_json(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    for (int frame = 0; frame < 3; frame++) {
        client_exchange(ho);
        client_await_end(ho);
    }
    said words = scene_ctl(self, 0, "--json", "status");
    json_t *status = json_loads(words.out, 0, NULL);
    const char *name = NULL, *loop_state = NULL;
    int count[7];
    double us[4];
    assert_int_equal(json_unpack(status,
                                 "{s:[{s:s, s:s, s:i, s:i, s:i, s:i, s:{s:i, s:i, s:i},"
                                 " s:{s:F, s:F, s:F, s:F}}!]}",
                                 "loops", "name", &name, "state", &loop_state, "frames", count,
                                 "missed", count + 1, "torn", count + 2, "rejected", count + 3,
                                 "matrix", "rows", count + 4, "columns", count + 5, "generation",
                                 count + 6, "latency_us", "p50", us, "p99", us + 1, "p999", us + 2,
                                 "max", us + 3),
                     0);
    assert_string_equal(name, "ho");
    assert_string_equal(loop_state, "closed");
    assert_memory_equal(count, ((int[]){3, 0, 0, 0, 5, 12, 1}), sizeof count);
    assert_true(0 < us[0] && us[0] <= us[1] && us[1] <= us[2] && us[2] <= us[3]);
    json_decref(status);
}

static said load_new_matrix(scene *self, client *loop)
{
    aom_path_text file = rig_scratch_file(&self->scratch, "next.npy");
    client_draw_matrix(loop, file.text);
    return scene_ctl(self, 0, "load-matrix", loop->name, file.text);
}

static void load_new_reference(scene *self, client *loop)
{
    client_draw(loop, loop->reference, loop->columns);
    aom_path_text file =
        client_save(loop, "ref.fits", AOM_FLOAT64, SHAPE(loop->columns), loop->reference);
    scene_ctl(self, 0, "load-reference", loop->name, file.text);
}

static void loads_take_effect_without_frames(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    ho->alpha = 3;
    client_keys(ho, "alpha = 3;");
    scene_start(self);
    load_new_reference(self, ho);
    said words = load_new_matrix(self, ho);
    assert_contains(words.out, "generation 2");
    assert_int_equal(aom_stream_count(ho->camera.output), 0);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).generation, 2);
    load_new_reference(self, ho);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).generation, 2);
}

static void loads_take_effect_while_waiting(void **state)
{
    scene *self = *state;
    client *undecided = scene_add_bare(self, "undecided", 5, 12);
    client *decided = scene_add_bare(self, "decided", 5, 12);
    client_keys(decided, "orientation = \"outputs-first\";");
    scene_launch(self);
    load_new_matrix(self, undecided);
    load_new_matrix(self, decided);
    load_new_reference(self, decided);
    for (client *loop = undecided; loop <= decided; loop++) {
        client_create_input(loop, AOM_FLOAT32, SHAPE(3, 4));
        client_create_output(loop, SHAPE(5));
        scene_join(self, loop);
        client_exchange(loop);
        assert_int_equal(client_await_end(loop).generation, 2);
    }
}

static void a_load_mends_a_loop_whose_input_has_changed_size(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    ho->columns = 8;
    client_create_input(ho, AOM_FLOAT32, SHAPE(2, 4));
    scene_await_state(self, ho, "waiting");
    load_new_matrix(self, ho);
    scene_join(self, ho);
    client_exchange(ho);
}

static void a_load_does_not_wait_for_the_gate(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "handshake = { gate = true; gate_timeout = 600; };");
    scene_start(self);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    aom_path_text file = client_save(ho, "zeros.npy", AOM_FLOAT32, SHAPE(5, 12), (float[60]){0});
    scene_ctl(self, 0, "load-matrix", "ho", file.text);
    client_post(ho, AOM_SEMPTR_GATE);
    assert_int_equal(client_await_end(ho).generation, 1);
    client_expect(ho);
}

/* With a frame of zeros, each reference gives a command of its own, bit for bit. */
static void references_are_loaded_under_frames(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 31, 3000);
    client_keys(ho, "devices = [\"cpu\", \"cpu\"]; split = \"columns\";");
    scene_start(self);
    float old[31] = {0};
    for (int load = 0; load < 10; load++) {
        client_draw(ho, ho->reference, ho->columns);
        aom_path_text file = client_save(ho, "ref.npy", AOM_FLOAT64, SHAPE(3000), ho->reference);
        assert_ok(rig_process_start(&self->other,
                                    RIG_ARGV("aomatmul-ctl", "-s", self->daemon.socket.text,
                                             "load-reference", "ho", file.text),
                                    rig_scratch_file(&self->scratch, "ctl.log").text, &error));
        int64_t deadline = aom_now() + PATIENCE;
        for (bool returned = false, changed = false; !returned;) {
            assert_true(aom_now() < deadline);
            returned = rig_process_wait(&self->other, 0);
            client_send(ho);
            assert_ok(rig_camera_await(&ho->camera, PATIENCE, ho->command, NULL, &error));
            for (size_t i = 0; i < ho->rows; i++)
                changed = changed || ho->command[i] != old[i];
            if (changed || returned)
                client_check(ho);
        }
        assert_int_equal(self->other.status, 0);
        memcpy(old, ho->command, sizeof old);
    }
}

static void a_square_matrix_is_loaded_as_told(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 2, 2);
    client_keys(ho, "orientation = \"outputs-first\";");
    scene_start(self);
    aom_path_text file = client_save(ho, "m.npy", AOM_INT16, SHAPE(2, 2), (int16_t[]){1, 2, 3, 4});
    scene_ctl(self, 0, "--orientation", "inputs-first", "load-matrix", "ho", file.text);
    memcpy(ho->matrix, (float[]){1, 3, 2, 4}, 4 * sizeof(float));
    client_exchange(ho);
    scene_ctl(self, 0, "load-matrix", "ho", file.text);
    memcpy(ho->matrix, (float[]){1, 2, 3, 4}, 4 * sizeof(float));
    client_exchange(ho);
}

static void refused_loads_change_nothing(void **state)
{
    static const char *const faults[][3] = {
        {"load-matrix", "small.npy", "shape (5, 11) does not fit"},
        {"load-matrix", "nan.npy", "NaN"},
        {"load-matrix", "absent.npy", "No such file"},
        {"load-reference", "small.npy", "\"ho_in\" of shape (1, 12)"},
        {"load-reference", "huge.npy", "float32"},
    };
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_save(ho, "small.npy", AOM_FLOAT32, SHAPE(5, 11), ho->matrix);
    client_save(ho, "nan.npy", AOM_FLOAT32, SHAPE(5, 12), (float[60]){1, NAN});
    client_save(ho, "huge.npy", AOM_FLOAT64, SHAPE(12), (double[12]){1e300});
    scene_start(self);
    for (size_t i = 0; i < COUNT(faults); i++) {
        aom_path_text file = rig_scratch_file(&self->scratch, faults[i][1]);
        said words = scene_ctl(self, 1, faults[i][0], "ho", file.text);
        assert_contains(words.err, faults[i][2]);
        assert_contains(words.err, file.text);
        client_exchange(ho);
    }
    assert_int_equal(scene_number(self, ho, "matrix.generation"), 1);
}

static void the_command_line_is_explained(void **state)
{
    scene *self = *state;
    scene_configure(self);
    said words = scene_ctl(self, 0, "--help");
    assert_contains(words.out, "Example");
    words = scene_ctl(self, 0, "--version");
    assert_string_equal(words.out, "aomatmul-ctl " AOM_VERSION "\n");
    words = scene_ctl(self, 2, "stauts");
    assert_contains(words.err, "did you mean `status`");
    words = scene_ctl(self, 2, "load-matrix", "ho");
    assert_contains(words.err, "load-matrix LOOP FILE");
    scene_ctl(self, 2, "--json");
    scene_ctl(self, 2, "--orientation", "sideways", "status");
    words = scene_ctl(self, 1, "status");
    assert_contains(words.err, self->daemon.socket.text);
    assert_contains(words.err, "is it running");
}

int main(void)
{
    static const backend simd = {"simd", "cpu"}, blas = {"blas", "cpu"};
    const struct CMUnitTest tests[] = {
        scene_test(status_is_printed_as_text),
        scene_test(status_is_printed_as_json),
        scene_test(loads_take_effect_without_frames),
        scene_test(loads_take_effect_while_waiting),
        scene_test(a_load_mends_a_loop_whose_input_has_changed_size),
        scene_test(a_load_does_not_wait_for_the_gate),
        scene_test_with(matrices_are_loaded_under_frames, simd),
        scene_test_with(matrices_are_loaded_under_frames, blas),
        scene_test(references_are_loaded_under_frames),
        scene_test(a_square_matrix_is_loaded_as_told),
        scene_test(refused_loads_change_nothing),
        scene_test(the_command_line_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
