/* The control socket, as a client in another language would use and misuse it. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/wire.h"
#include "support/caller.h"

#define REFERENCE ARRAY("reference", "float64", "12")

static client *start(scene *self)
{
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    return ho;
}

static void malformed_lines_are_refused_and_the_next_is_heard(void **state)
{
    static const char *const faults[][2] = {
        {"\n", "not a JSON object"},
        {"status\n", "not a JSON object"},
        {"[1]\n", "not a JSON object"},
        {"{\"command\": \"\xff\"}\n", "not a JSON object"},
        {"{\"command\": \"status\"\n", "not a JSON object"},
        {"{\"command\": \"status\"} {}\n", "not a JSON object"},
        {"{\"command\": \"status\", \"command\": \"zero\"}\n", "duplicate"},
        {"{\"command\": \"status\\u0000\"}\n", "not a JSON object"},
        {"{\"command\": \"\\ud800\"}\n", "not a JSON object"},
        {"{\"command\": \"close-loop\", \"frames\": 1e999}\n", "overflow"},
        {"{\"command\": \"status\", \"command loop\": 1}\n", "takes no field"},
        {"{}\n", "command"},
        {"{\"command\": 7}\n", "command"},
        {"{\"command\": \"dance\"}\n", "not \"dance\""},
        {"{\"command\": \"status\", \"loop\": 7}\n", "loop"},
        {"{\"command\": \"load\"}\n", "loop"},
        {LOAD(""), "a change needs `values`"},
        {LOAD(MATRIX), "a descriptor for each"},
    };
    client *ho = start(*state);
    int line = dial(*state);
    for (size_t i = 0; i < COUNT(faults); i++) {
        say(line, faults[i][0]);
        say(line, STATUS);
        client_exchange(ho);
        hear(line, faults[i][1]);
        hear(line, NULL);
    }
    close(line);
}

static void an_endless_line_ends_the_conversation(void **state)
{
    start(*state);
    char endless[AOM_MAX_REQUEST_BYTES + 1] = "";
    memset(endless, ' ', sizeof endless - 1);
    int line = dial(*state);
    say(line, endless);
    hear(line, "longer than the limit");
    assert_true(recv(line, endless, 1, 0) <= 0);
    close(line);
    scene_ctl((scene *)*state, 0, "status");
}

static void faulty_arrays_are_refused(void **state)
{
    static const struct {
        const char *request;
        int seals;
        const char *refusal;
    } faults[] = {
        {LOAD(MATRIX), 0, "sealed"},
        {LOAD(MATRIX), F_SEAL_WRITE | F_SEAL_GROW, "sealed"},
        {LOAD(MATRIX), F_SEAL_SHRINK | F_SEAL_GROW, "sealed"},
        {LOAD(MATRIX), SEALED, "NaN"},
        {LOAD(ARRAY("matrix", "float64", "5, 12")), SEALED, "the memfd has 240"},
        {LOAD(ARRAY("matrix", "int32", "6, 10")), SEALED, "(6, 10) does not fit"},
        {LOAD(ARRAY("matrix", "complex64", "5, 6")), SEALED, "complex"},
        {LOAD(ARRAY("matrix", "real", "5, 12")), SEALED, "real"},
        {LOAD(ARRAY("matrix", "float32", "-5, 12")), SEALED, "shape"},
        {LOAD(ARRAY("matrix", "float32", "0")), SEALED, "shape"},
        {LOAD(ARRAY("reference", "int32", "60")), SEALED, "(60,) does not fit"},
        {LOAD(ARRAY("gain", "float32", "60")), SEALED, "unknown key `gain`"},
    };
    client *ho = start(*state);
    int line = dial(*state);
    float values[60] = {1, NAN};
    for (size_t i = 0; i < COUNT(faults); i++) {
        say_with(line, faults[i].request, memory_file(values, sizeof values, faults[i].seals));
        hear(line, faults[i].refusal);
    }
    say_with(line, LOAD(MATRIX), open(ho->matrix_file.text, O_RDONLY | O_CLOEXEC));
    hear(line, "sealed");
    close(line);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).generation, 1);
}

static void two_arrays_are_loaded_together_or_not_at_all(void **state)
{
    client *ho = start(*state);
    int line = dial(*state);
    float matrix[60];
    double reference[12] = {NAN};
    random_fill(&ho->seed, matrix, COUNT(matrix));
    for (int sound = 0; sound < 2; sound++) {
        say_with(line, " ", memory_file(matrix, sizeof matrix, SEALED));
        say_with(line, LOAD(MATRIX "," REFERENCE),
                 memory_file(reference, sizeof reference, SEALED));
        hear(line, sound ? NULL : "reference");
        if (sound) {
            memcpy(ho->matrix, matrix, sizeof matrix);
            memcpy(ho->reference, reference, sizeof reference);
        }
        client_exchange(ho);
        client_draw(ho, reference, COUNT(reference));
    }
    close(line);
}

static void idle_clients_hold_up_neither_others_nor_a_stop(void **state)
{
    scene *self = *state;
    client *ho = start(self);
    int silent = dial(self), halfway = dial(self), deaf = dial(self), gone = dial(self);
    say_with(halfway, "{\"command\":", memory_file("x", 1, SEALED));
    for (int i = 0; i < 5000 && send(deaf, STATUS, strlen(STATUS), MSG_DONTWAIT) > 0; i++)
        continue;
    say(gone, STATUS);
    close(gone);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    client_exchange(ho);
    scene_stop(self);
    close(silent);
    close(halfway);
    close(deaf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(malformed_lines_are_refused_and_the_next_is_heard),
        scene_test(an_endless_line_ends_the_conversation),
        scene_test(faulty_arrays_are_refused),
        scene_test(two_arrays_are_loaded_together_or_not_at_all),
        scene_test(idle_clients_hold_up_neither_others_nor_a_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
