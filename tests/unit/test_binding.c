/* What a binding in another language relies on, through the public headers alone. */
#include "support/testing.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <aomatmul/aomatmul.h>

static void the_library_tells_its_version(void **state)
{
    (void)state;
    assert_string_equal(aom_version(), AOM_VERSION);
}

static void a_stale_stream_tells_why(void **state)
{
    aom_error error;
    aom_stream *stream = NULL;
    aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = {1, {4}}};
    assert_ok(aom_stream_create(*state, "dm", &spec, &stream, &error));
    assert_ok(aom_stream_verify(stream, &error));
    assert_ok(aom_stream_remove(*state, "dm", &error));
    assert_int_equal(aom_stream_verify(stream, &error), ESTALE);
    assert_contains(error.message, "stream \"dm\" was removed");
    aom_stream_close(stream);
}

typedef struct conversation {
    int listener;
    aom_control *control;
} conversation;

/* Plays the daemon and the impatient caller: it answers only once it has seen the cancellation. */
static void *cancel_then_answer(void *context)
{
    static const char reply[] = "{\"ok\": false, \"code\": 125, \"error\": \"ended early\"}\n";
    const conversation *talk = context;
    int peer = accept(talk->listener, NULL, NULL);
    char byte = 0;
    while (byte != '\n' && read(peer, &byte, 1) == 1)
        continue;
    aom_control_cancel(talk->control);
    if (read(peer, &byte, 1) == 0)
        send(peer, reply, sizeof reply - 1, MSG_NOSIGNAL);
    close(peer);
    return NULL;
}

static void another_thread_cancels_a_request(void **state)
{
    aom_error error;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", (const char *)*state);
    conversation talk = {.listener = socket(AF_UNIX, SOCK_STREAM, 0)};
    assert_true(talk.listener >= 0);
    assert_int_equal(bind(talk.listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(talk.listener, 1), 0);
    assert_ok(aom_control_connect(address.sun_path, &talk.control, &error));

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_then_answer, &talk), 0);
    int code = aom_control_status(talk.control, NULL, NULL, &error);
    pthread_join(thread, NULL);
    assert_int_equal(code, ECANCELED);
    assert_contains(error.message, "ended early");
    aom_control_close(talk.control);
    close(talk.listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_tells_its_version),
        cmocka_unit_test_setup_teardown(a_stale_stream_tells_why, scratch_setup, scratch_teardown),
        cmocka_unit_test_setup_teardown(another_thread_cancels_a_request, scratch_setup,
                                        scratch_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
