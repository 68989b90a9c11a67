/* The control socket, as a client in another language would use and misuse it. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/wire.h"
#include "support/scene.h"

#define SEALED (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)
#define STATUS "{\"command\": \"status\"}\n"
#define LOAD(arrays) "{\"command\": \"load\", \"loop\": \"ho\", \"arrays\": [" arrays "]}\n"
#define ARRAY(key, type, shape)                                                                    \
    "{\"key\": \"" key "\", \"type\": \"" type "\", \"shape\": [" shape "]}"
#define MATRIX ARRAY("matrix", "float32", "5, 12")
#define REFERENCE ARRAY("reference", "float64", "12")

static int dial(const scene *self)
{
    aom_error error;
    struct sockaddr_un address;
    assert_ok(aom_wire_address(self->daemon.socket.text, &address, &error));
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE / AOM_SECOND};
    assert_int_equal(setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    assert_int_equal(connect(line, (struct sockaddr *)&address, sizeof address), 0);
    return line;
}

static int memory_file(const void *bytes, size_t size, int seals)
{
    int file = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_int_equal(write(file, bytes, size), size);
    assert_int_equal(fcntl(file, F_ADD_SEALS, seals), 0);
    return file;
}

static void say(int line, const char *text)
{
    assert_int_equal(send(line, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

/* Closes the file. */
static void say_with(int line, const char *text, int file)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof file)];
    } rights = {.header = {CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &file, sizeof file);
    struct msghdr packet = {.msg_iov = &(struct iovec){(char *)text, strlen(text)},
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = sizeof rights};
    assert_int_equal(sendmsg(line, &packet, MSG_NOSIGNAL), strlen(text));
    close(file);
}

/* The next reply must be a refusal with these words or, for NULL, a success. */
static void hear(int line, const char *refusal)
{
    char text[16384];
    size_t length = 0;
    do
        assert_true(length < sizeof text - 1 && recv(line, &text[length], 1, 0) == 1);
    while (text[length++] != '\n');
    text[length] = '\0';
    json_t *reply = json_loads(text, 0, NULL);
    if (json_object_get(reply, "ok") != json_boolean(!refusal))
        fail_because("expected %s, not %s", refusal ? refusal : "success", text);
    if (refusal)
        assert_contains(json_string_value(json_object_get(reply, "error")), refusal);
    json_decref(reply);
}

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
        {"{}\n", "command"},
        {"{\"command\": 7}\n", "command"},
        {"{\"command\": \"dance\"}\n", "not \"dance\""},
        {"{\"command\": \"status\", \"loop\": 7}\n", "loop"},
        {"{\"command\": \"load\"}\n", "loop"},
        {LOAD(""), "a change needs `values`"},
        {LOAD(MATRIX), "a descriptor for each"},
    };
    start(*state);
    int line = dial(*state);
    for (size_t i = 0; i < COUNT(faults); i++) {
        say(line, faults[i][0]);
        say(line, STATUS);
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
