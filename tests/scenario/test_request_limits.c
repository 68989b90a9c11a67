/* The socket's limits, in a daemon that could not allocate what is past them. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/bystander.h"
#include "support/caller.h"

enum {
    LINE_BYTES = 65536,
    CROWD = 600
};

/* `margin` is the address space that the daemon may still take. */
static client *start_under_cap(scene *self, size_t margin)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip_because("a sanitizer cannot run under a cap on memory");
#endif
    skip_if_emulated("qemu ignores a cap on memory");
    require_descriptors(2048);
    client *ho = bystander_start(self);
    pid_t pid = self->daemon.process.pid;
    char *sizes = rig_read_text(aom_path_format("/proc/%d/statm", (int)pid).text);
    assert_non_null(sizes);
    rlim_t cap = strtoull(sizes, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) + margin;
    free(sizes);
    assert_int_equal(prlimit(pid, RLIMIT_AS, &(struct rlimit){cap, cap}, NULL), 0);
    return ho;
}

/* The longest line that there may be: `start`, then `piece` again and again. */
static void fill_line(char line[LINE_BYTES + 1], const char *start, const char *piece)
{
    size_t used = (size_t)sprintf(line, "%s", start);
    for (size_t i = 0; used < LINE_BYTES - 1; i++)
        line[used++] = piece[i % strlen(piece)];
    memcpy(line + used, "\n", 2);
}

static void a_line_is_heard_up_to_its_limit(void **state)
{
    scene *self = *state;
    client *ho = start_under_cap(self, 16 << 20);
    char text[LINE_BYTES + 1];
    int line = dial(self);
    fill_line(text, "{\"command\": \"status\"}", " ");
    say(line, text);
    hear(line, NULL);

    text[LINE_BYTES - 1] = ' ';
    size_t sent = 0;
    while (send(line, text, LINE_BYTES, MSG_NOSIGNAL) > 0)
        assert_true((sent += LINE_BYTES) < 16 << 20);
    hear(line, "longer than the limit of 65536 bytes");
    hear_the_end(line);
    operator_opens_and_closes(self, ho);
    bystander_end(self);
}

static void deep_and_wide_requests_are_refused(void **state)
{
    static const char *const faults[][3] = {
        {"", "[", "deeper than the limit of 16"},
        {"", "{\"a\":", "deeper than the limit of 16"},
        {"{\"keys\": [", "{},", "more values than the limit of 1024"},
    };
    scene *self = *state;
    client *ho = start_under_cap(self, 16 << 20);
    char text[LINE_BYTES + 1];
    int lines[100];
    dial_many(self, lines, COUNT(lines));
    for (size_t k = 0; k < COUNT(faults); k++) {
        fill_line(text, faults[k][0], faults[k][1]);
        for (size_t i = 0; i < COUNT(lines); i++)
            say(lines[i], text);
        for (size_t i = 0; i < COUNT(lines); i++)
            hear(lines[i], faults[k][2]);
        client_exchange(ho);
    }
    close_all(lines, COUNT(lines));
    bystander_end(self);
}

static void a_full_house_of_long_lines_fits(void **state)
{
    scene *self = *state;
    client *ho = start_under_cap(self, 48 << 20);
    char text[LINE_BYTES + 1];
    fill_line(text, "{\"command\": \"status\"}", " ");
    text[LINE_BYTES - 1] = '\0';
    int lines[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        lines[i] = dial(self);
        say(lines[i], text);
    }
    operator_opens_and_closes(self, ho);
    hear(lines[0], "the limit of 512 clients");
    for (size_t i = CROWD - 500; i < CROWD; i++) {
        say(lines[i], "\n");
        hear(lines[i], NULL);
    }
    close_all(lines, CROWD);
    bystander_end(self);
}

static void huge_arrays_are_refused_and_the_matrix_stays(void **state)
{
    static const struct {
        const char *request;
        size_t bytes;
        const char *refusal;
    } faults[] = {
        {LOAD(ARRAY("matrix", "float32", "1048576, 1048576")), (size_t)4 << 40, "the limit of"},
        {LOAD(ARRAY("matrix", "uint8", "4294967296, 4294967296")), 0, "the limit of"},
        {LOAD(ARRAY("matrix", "uint8", "1, 1, 1, 1, 1, 1, 1, 5, 12")), 60, "1 to 8 lengths"},
        {LOAD(ARRAY("matrix", "float32", "21000, 60000")), 240, "but the memfd has 240"},
        /* The first cannot be mapped, and the second cannot be copied. */
        {LOAD(ARRAY("matrix", "float32", "8192, 8192")), 256 << 20, "memory"},
        {LOAD(ARRAY("matrix", "uint8", "4096, 8192")), 32 << 20, "memory"},
    };
    scene *self = *state;
    client *ho = start_under_cap(self, 48 << 20);
    int line = dial(self);
    for (size_t i = 0; i < COUNT(faults); i++) {
        say_with(line, faults[i].request, memory_file(NULL, faults[i].bytes, SEALED));
        hear(line, faults[i].refusal);
        client_exchange(ho);
    }
    close(line);
    client_draw_matrix(ho, ho->matrix_file.text);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    client_exchange(ho);
    bystander_end(self);
}

/* 32 GiB of holes, and 128 GiB as float32. */
static void an_array_that_the_host_cannot_hold_is_never_touched(void **state)
{
    scene *self = *state;
    if ((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) >= (size_t)160 << 30)
        skip_because("this host has room for the largest arrays");
    client *ho = start_under_cap(self, 16 << 20);
    int line = dial(self);
    say_with(line, LOAD(ARRAY("matrix", "uint8", "131072, 262144")),
             memory_file(NULL, (size_t)32 << 30, SEALED));
    hear(line, "needs 163840 MiB of memory");
    close(line);
    client_exchange(ho);
    bystander_end(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_line_is_heard_up_to_its_limit),
        scene_test(deep_and_wide_requests_are_refused),
        scene_test(a_full_house_of_long_lines_fits),
        scene_test(huge_arrays_are_refused_and_the_matrix_stays),
        scene_test(an_array_that_the_host_cannot_hold_is_never_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
