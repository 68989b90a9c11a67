/* Clients that are silent, slow, gone or too many. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bystander.h"
#include "support/caller.h"
#include "support/inquiry.h"

enum {
    LIMIT = 512,
    CROWD = 700
};

static void silent_clients_make_room_for_an_operator(void **state)
{
    scene *self = *state;
    require_descriptors(2048);
    client *ho = bystander_start(self);
    int monitor = dial_as_another(self), lines[CROWD];
    dial_many(self, lines, CROWD);
    operator_opens_and_closes(self, ho);

    for (size_t i = 0; i < CROWD - LIMIT; i++)
        hear(lines[i], "the limit of 512 clients is reached");
    assert_in_range(strtol(inquire(self, NULL, "clients").text, NULL, 10), LIMIT - 5, LIMIT);
    assert_true(strtol(inquire(self, NULL, "clients_evicted").text, NULL, 10) >= CROWD - LIMIT);
    scene_await_log(self, aom_path_format("of process %d of user", (int)getpid()).text);
    say(monitor, STATUS);
    hear(monitor, NULL);
    say(lines[CROWD - 1], STATUS);
    hear(lines[CROWD - 1], NULL);
    bystander_end(self);
    scene_stop(self);
    close_all(lines, CROWD);
    close(monitor);
}

static void silent_processes_make_room_too(void **state)
{
    scene *self = *state;
    require_descriptors(2048);
    client *ho = bystander_start(self);
    int lines[LIMIT];
    for (size_t i = 0; i < LIMIT; i++)
        lines[i] = dial_as_another(self);
    operator_opens_and_closes(self, ho);
    hear(lines[0], "try again");
    close_all(lines, LIMIT);
    bystander_end(self);
}

static void hundreds_of_requests_at_once_each_get_their_own_answer(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int lines[450];
    dial_many(self, lines, COUNT(lines));
    for (size_t i = 0; i < COUNT(lines); i++) {
        aom_path_text unknown = aom_path_format("{\"command\": \"c%zu\"}\n", i);
        const char *set = "{\"command\": \"set\", \"loop\": \"ho\", \"values\": {\"alpha\": 2}}\n";
        say(lines[i], i % 3 == 0 ? unknown.text : i % 3 == 1 ? set : STATUS);
    }
    for (size_t i = 0; i < COUNT(lines); i++)
        hear(lines[i], i % 3 == 0 ? aom_path_format("not \"c%zu\"", i).text : NULL);
    close_all(lines, COUNT(lines));
    ho->alpha = 2;
    client_exchange(ho);
    bystander_end(self);
}

/* A reload waits for its file, which is a pipe that nobody writes. */
static void a_pile_of_stuck_requests_leaves_room_for_an_operator(void **state)
{
    scene *self = *state;
    require_descriptors(2048);
    client *ho = bystander_start(self);
    const char *config = self->daemon.config.text;
    aom_path_text aside = rig_scratch_file(&self->scratch, "aside");
    assert_true(rename(config, aside.text) == 0 && mkfifo(config, 0600) == 0);
    int writer = open(config, O_RDWR | O_CLOEXEC), lines[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        lines[i] = dial(self);
        say(lines[i], "{\"command\": \"reload\"}\n");
    }
    operator_opens_and_closes(self, ho);
    scene_ctl(self, 0, "set", "ho", "alpha", "3");
    ho->alpha = 3;
    client_exchange(ho);
    hear(lines[100], "the limit of 512 clients is reached");

    assert_int_equal(rename(aside.text, config), 0);
    close(writer);
    hear(lines[CROWD - 1], NULL);
    close_all(lines, CROWD);
    bystander_end(self);
}

static void a_request_may_come_a_byte_at_a_time(void **state)
{
    static const char text[] = "{\"command\":\"set\",\"loop\":\"ho\",\"values\":{\"alpha\":-4}}\n";
    scene *self = *state;
    client *ho = bystander_start(self);
    int slow[100], brisk = dial(self);
    dial_many(self, slow, COUNT(slow));
    for (const char *byte = text; *byte; byte++) {
        client_exchange(ho);
        for (size_t i = 0; i < COUNT(slow); i++)
            say(slow[i], (char[]){*byte, '\0'});
        say(brisk, STATUS);
        hear(brisk, NULL);
    }
    for (size_t i = 0; i < COUNT(slow); i++)
        hear(slow[i], NULL);
    ho->alpha = -4;
    client_exchange(ho);
    close_all(slow, COUNT(slow));
    close(brisk);
    bystander_end(self);
}

/* The replies are many times what a socket holds. */
static void clients_that_read_late_hold_up_nobody_and_lose_nothing(void **state)
{
    enum {
        REQUESTS = 200
    };
    scene *self = *state;
    client *ho = bystander_start(self);
    char batch[REQUESTS * 48];
    size_t used = 0;
    for (int i = 0; i < REQUESTS; i++)
        used += (size_t)sprintf(batch + used, STATUS "{\"command\": \"c%d\"}\n", i);
    int deaf[20];
    dial_many(self, deaf, COUNT(deaf));
    for (size_t i = 0; i < COUNT(deaf); i++)
        say(deaf[i], batch);
    operator_opens_and_closes(self, ho);
    for (size_t k = 0; k < 2; k++) {
        for (int i = 0; i < REQUESTS; i++) {
            hear(deaf[k], NULL);
            hear(deaf[k], aom_path_format("not \"c%d\"", i).text);
        }
        operator_opens_and_closes(self, ho);
    }
    bystander_end(self);
    scene_stop(self);
    close_all(deaf, COUNT(deaf));
}

static void a_request_that_is_cut_short_does_nothing(void **state)
{
    static const char request[] = LOAD(MATRIX);
    scene *self = *state;
    client *ho = bystander_start(self);
    int file = memory_file(NULL, 60 * sizeof(float), SEALED);
    for (int length = 1; length < (int)strlen(request); length++) {
        int line = dial(self);
        assert_true(say_with_copies(line, aom_path_format("%.*s", length, request).text, file, 1));
        close(line);
        client_exchange(ho);
    }
    close(file);
    assert_int_equal(scene_number(self, ho, "matrix.generation"), 1);
    bystander_end(self);
}

static void a_whole_request_outlives_its_client(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    for (int i = 0; i < 50; i++) {
        int line = dial(self);
        say(line, "{\"command\": \"take-reference\", \"loop\": \"ho\", \"timeout\": 1000}\n");
        close(line);
    }
    scene_freeze(self);
    int line = dial(self);
    say(line, "{\"command\": \"open-loop\", \"loop\": \"ho\"}\n");
    close(line);
    scene_thaw(self);
    scene_await_state(self, ho, "open");
    for (int64_t deadline = aom_now() + PATIENCE;
         strcmp(inquire(self, NULL, "clients").text, "1") != 0; aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
    scene_ctl(self, 0, "close-loop", "ho");
    client_exchange(ho);
    bystander_end(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(silent_clients_make_room_for_an_operator),
        scene_test(silent_processes_make_room_too),
        scene_test(hundreds_of_requests_at_once_each_get_their_own_answer),
        scene_test(a_pile_of_stuck_requests_leaves_room_for_an_operator),
        scene_test(a_request_may_come_a_byte_at_a_time),
        scene_test(clients_that_read_late_hold_up_nobody_and_lose_nothing),
        scene_test(a_request_that_is_cut_short_does_nothing),
        scene_test(a_whole_request_outlives_its_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
