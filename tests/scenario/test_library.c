/* The control client as libaomatmul.so exports it. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <pthread.h>

#include <aomatmul/aomatmul.h>

#include "support/scene.h"

typedef struct library {
    __typeof__(aom_control_connect) *connect;
    __typeof__(aom_control_close) *close;
    __typeof__(aom_control_status) *status;
    __typeof__(aom_control_load) *load;
    __typeof__(aom_control_request) *request;
} library;

/* It stays loaded, as it would in a program that is linked to it. */
static library open_library(void)
{
    aom_error error;
    aom_path_text program;
    assert_ok(rig_program_find("aomatmuld", &program, &error));
    void *handle = dlopen(path_in(dirname(program.text), "../lib/libaomatmul.so.0").text, RTLD_NOW);
    if (!handle)
        fail_because("%s", dlerror());
    library aom = {dlsym(handle, "aom_control_connect"), dlsym(handle, "aom_control_close"),
                   dlsym(handle, "aom_control_status"), dlsym(handle, "aom_control_load"),
                   dlsym(handle, "aom_control_request")};
    assert_true(aom.connect && aom.close && aom.status && aom.load && aom.request);
    return aom;
}

static void one_connection_serves_many_calls(void **state)
{
    aom_error error;
    scene *self = *state;
    library aom = open_library();
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    aom_control *control = NULL;
    assert_ok(aom.connect(self->daemon.socket.text, &control, &error));

    char *reply = NULL;
    random_fill(&ho->seed, ho->matrix, ho->rows * ho->columns);
    aom_array matrix = {AOM_FLOAT32, SHAPE(5, 3, 4), ho->matrix};
    assert_ok(aom.load(control, "ho", "matrix", &matrix, AOM_ORIENTATION_AUTO, &reply, &error));
    assert_contains(reply, "\"generation\":2");
    free(reply);
    uint8_t dark[12] = {200, 3, [11] = 7};
    for (size_t i = 0; i < COUNT(dark); i++)
        ho->reference[i] = dark[i];
    assert_ok(aom.load(control, "ho", "reference", &(aom_array){AOM_UINT8, SHAPE(12), dark},
                       AOM_ORIENTATION_AUTO, NULL, &error));

    assert_int_equal(aom.load(control, "ho", "matrix", &matrix, AOM_INPUTS_FIRST, &reply, &error),
                     EINVAL);
    assert_null(reply);
    assert_contains(error.message, "does not fit");
    assert_int_equal(aom.status(control, "lo", &reply, NULL), ENOENT);
    assert_ok(aom.status(control, NULL, NULL, &error));
    client_exchange(ho);

    scene_stop(self);
    assert_int_not_equal(aom.status(control, NULL, NULL, &error), 0);
    assert_contains(error.message, "no answer from aomatmuld");
    aom.close(control);
    assert_int_equal(aom.connect(self->daemon.socket.text, &control, &error), ENOENT);
    assert_null(control);
}

enum {
    LOADERS = 3,
    LOADS = 20
};

typedef struct loader {
    library aom;
    const char *socket;
    aom_array matrix;
    pthread_t thread;
    aom_error error;
    int code;
} loader;

static void *load_repeatedly(void *argument)
{
    loader *self = argument;
    aom_control *control = NULL;
    self->code = self->aom.connect(self->socket, &control, &self->error);
    for (int i = 0; self->code == 0 && i < LOADS; i++)
        self->code = self->aom.load(control, "ho", "matrix", &self->matrix, AOM_ORIENTATION_AUTO,
                                    NULL, &self->error);
    self->aom.close(control);
    return NULL;
}

static void loads_from_several_clients_take_turns(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 50, 120);
    scene_start(self);
    random_fill(&ho->seed, ho->matrix, ho->rows * ho->columns);
    loader loaders[LOADERS];
    for (loader *it = loaders; it < loaders + LOADERS; it++) {
        *it = (loader){.aom = open_library(),
                       .socket = self->daemon.socket.text,
                       .matrix = {AOM_FLOAT32, SHAPE(50, 120), ho->matrix}};
        assert_int_equal(pthread_create(&it->thread, NULL, load_repeatedly, it), 0);
    }
    for (size_t i = 0; i < LOADERS; i++)
        pthread_join(loaders[i].thread, NULL);
    for (size_t i = 0; i < LOADERS; i++)
        if (loaders[i].code != 0)
            fail_because("%s", loaders[i].error.message);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).generation, 1 + LOADERS * LOADS);
}

typedef struct camera {
    client *loop;
    pthread_t thread;
    _Atomic bool done;
} camera;

static void *send_frames(void *context)
{
    for (camera *it = context; !it->done; aom_sleep(AOM_MS))
        client_send_random(it->loop);
    return NULL;
}

static bool note_progress(void *context, aom_progress progress)
{
    *(aom_progress *)context = progress;
    return progress.total < 1000000;
}

static void any_request_can_be_sent(void **state)
{
    aom_error error;
    scene *self = *state;
    library aom = open_library();
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    aom_control *control = NULL;
    assert_ok(aom.connect(self->daemon.socket.text, &control, &error));
    assert_int_equal(aom.request(control, &(aom_call){.json = "{"}, NULL, &error), EINVAL);

    client_draw(ho, ho->offset, ho->rows);
    ho->alpha = -2;
    aom_array offset = {AOM_FLOAT64, SHAPE(5), ho->offset}, response;
    aom_call call = {"{\"command\": \"set\", \"loop\": \"ho\", \"values\": {\"alpha\": -2}}",
                     .arrays = &(aom_keyed_array){.key = "offset", .array = &offset},
                     .array_count = 1, .returned = &response};
    assert_ok(aom.request(control, &call, NULL, &error));
    assert_null(response.data);
    client_exchange(ho);
    scene_ctl(self, 0, "open-loop", "ho");

    camera sensor = {.loop = ho};
    aom_progress last = {0};
    assert_int_equal(pthread_create(&sensor.thread, NULL, send_frames, &sensor), 0);
    call = (aom_call){"{\"command\": \"measure-response\", \"loop\": \"ho\", \"amplitude\": 1}",
                      .progress = note_progress, .context = &last, .returned = &response};
    int measured = aom.request(control, &call, NULL, &error);
    call.json = "{\"command\": \"take-reference\", \"loop\": \"ho\", \"frames\": 1000000}";
    call.returned = NULL;
    int cancelled = aom.request(control, &call, NULL, NULL);
    sensor.done = true;
    pthread_join(sensor.thread, NULL);
    aom.close(control);
    assert_ok(measured);
    assert_true(response.type == AOM_FLOAT32 && aom_shape_count(&response.shape) == 60);
    aom_array_free(&response);
    assert_true(cancelled != 0 && last.total == 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(one_connection_serves_many_calls),
        scene_test(loads_from_several_clients_take_turns),
        scene_test(any_request_can_be_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
