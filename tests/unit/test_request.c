/* A request from bytes in memory to its answer, without a socket. */
#include <stdio.h>
#include <string.h>

#include "daemon/commands.h"
#include "daemon/daemon.h"
#include "support/testing.h"

static int parse(const char *line, size_t length)
{
    json_t *body = NULL;
    int code = aom_parse_request(line, length, &body, NULL);
    assert_true((code == 0) == (body != NULL));
    json_decref(body);
    return code;
}

/* {"a": OPEN... 1 CLOSE...} */
static int parse_repeated(const char *open, const char *close, int times)
{
    char line[16384] = "{\"a\": [", *end = line + strlen(line);
    for (int i = 0; i < times; i++)
        end = stpcpy(end, open);
    end = stpcpy(end, "1");
    for (int i = 0; i < times; i++)
        end = stpcpy(end, close);
    end = stpcpy(end, "]}");
    return parse(line, (size_t)(end - line));
}

static void the_limits_are_exact(void **state)
{
    (void)state;
    assert_int_equal(parse_repeated("[", "]", 14), 0);
    assert_int_equal(parse_repeated("[", "]", 15), EMSGSIZE);
    assert_int_equal(parse_repeated("{\"b\": ", "}", 15), EMSGSIZE);
    assert_int_equal(parse_repeated("1,", "", 1022), 0);
    assert_int_equal(parse_repeated("1,", "", 1023), EMSGSIZE);
    char line[65537];
    memset(line, ' ', sizeof line);
    line[0] = '{';
    line[1] = '}';
    assert_int_equal(parse(line, 65536), 0);
    assert_int_equal(parse(line, 65537), EMSGSIZE);
}

static void strings_neither_count_nor_hide_nesting(void **state)
{
    (void)state;
    assert_int_equal(parse_repeated("\"[{,\\\"[[\",", "", 1000), 0);
    assert_int_equal(parse_repeated("[\"]\\\\\",", "]", 15), EMSGSIZE);
    assert_int_equal(parse_repeated("[\"\\\"]\",", "]", 15), EMSGSIZE);
}

static void no_part_of_a_request_is_one(void **state)
{
    (void)state;
    static const char line[] = "{\"command\": \"a\\\"\\u00e9\", \"keys\": [1.5, null]}";
    for (size_t length = 1; length <= strlen(line); length++) {
        char *exact = malloc(length);
        assert_non_null(exact);
        memcpy(exact, line, length);
        assert_int_equal(parse(exact, length), length < strlen(line) ? EBADMSG : 0);
        free(exact);
    }
}

static void a_daemon_answers_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        int code;
    } cases[] = {{"{\"command\": \"status\"}", 0},
                 {"{\"command\": \"status\", \"frames\": 1}", EINVAL},
                 {"{\"command\": \"open-loop\", \"loop\": \"ho\"}", ENOENT}};
    aom_error error;
    aom_daemon *daemon = calloc(1, sizeof *daemon);
    assert_non_null(daemon);
    pthread_mutex_init(&daemon->lock, NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_request request = {0};
        aom_message reply = {0};
        const char *line = cases[i].line;
        assert_ok(aom_parse_request(line, strlen(line), &request.message.body, &error));
        assert_int_equal(aom_daemon_answer(daemon, &request, &reply, &error), cases[i].code);
        assert_int_equal(json_is_array(json_object_get(reply.body, "loops")), cases[i].code == 0);
        aom_message_clear(&request.message);
        aom_message_clear(&reply);
    }
    free(daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limits_are_exact),
        cmocka_unit_test(strings_neither_count_nor_hide_nesting),
        cmocka_unit_test(no_part_of_a_request_is_one),
        cmocka_unit_test(a_daemon_answers_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
