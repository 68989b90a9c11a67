#include "support/rigged.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <aomatmul/stream.h>

rig_output rigged_run(const char *const *argv, int status)
{
    aom_error error;
    rig_output output;
    assert_ok(rig_run(argv, RIGGED_PATIENCE, &output, &error));
    if (output.status != status)
        fail_because("%s exited with %d, not %d:\n%s%s", argv[0], output.status, status, output.out,
                     output.err);
    return output;
}

static aom_path_text find(const char *program)
{
    aom_error error;
    aom_path_text path;
    assert_ok(rig_program_find(program, &path, &error));
    return path;
}

static void write_program(const char *path, const char *bytes, size_t size)
{
    write_file(path, bytes, size);
    assert_int_equal(chmod(path, 0700), 0);
}

test_path rigged_with_keys(const char *directory, const char *program, const char *keys)
{
    test_path bin = path_in(directory, "bin"), copy = path_in(bin.text, program);
    assert_int_equal(mkdir(bin.text, 0700), 0);
    aom_path_text original = find(program);
    size_t size;
    char *bytes = read_file(original.text, &size);
    write_program(copy.text, bytes, size);
    free(bytes);

    /* In a bundle, the copy needs the libraries too. */
    int home = (int)(strlen(original.text) - strlen(program));
    aom_path_text lib = aom_path_format("%.*s../lib", home, original.text);
    assert_int_equal(symlink(lib.text, path_in(directory, "lib").text), 0);
    assert_int_equal(symlink(find("aomatmul-ctl").text, path_in(bin.text, "aomatmul-ctl").text), 0);

    aom_path_text script =
        aom_path_format("#!/bin/sh\n"
                        "sed -i 's/create_output/%s &/' \"$2\" && "
                        "exec ${AOMATMUL_EMULATOR:+\"$AOMATMUL_EMULATOR\"} '%s' \"$@\"\n",
                        keys, find("aomatmuld").text);
    write_program(path_in(bin.text, "aomatmuld").text, script.text, strlen(script.text));
    return copy;
}

/* Empty if the process has no scratch directory there. */
static aom_path_text scratch_under(const char *parent, pid_t pid)
{
    glob_t found = {0};
    bool any =
        glob(aom_path_format("%s/aomatmul-%d-*", parent, (int)pid).text, 0, NULL, &found) == 0;
    aom_path_text path = aom_path_format("%s", any ? found.gl_pathv[0] : "");
    globfree(&found);
    return path;
}

static aom_path_text streams_of(pid_t pid)
{
    aom_path_text path = scratch_under("/dev/shm", pid);
    return path.text[0] ? path : scratch_under("/tmp", pid);
}

/* 0 until the stream has had a command. */
static pid_t publisher(pid_t pid, const char *output)
{
    aom_path_text directory = streams_of(pid);
    aom_stream *stream = NULL;
    aom_trace_entry entry = {0};
    if (directory.text[0] && aom_stream_open(directory.text, output, &stream, NULL) == 0) {
        if (aom_stream_count(stream) > 1)
            aom_stream_trace(stream, 0, &entry);
        aom_stream_close(stream);
    }
    return entry.pid;
}

rigged rigged_start(const char *directory, const char *const *argv, const char *output)
{
    aom_error error;
    rigged run = {.log = path_in(directory, "log"), .files = path_in(directory, "files")};
    assert_int_equal(mkdir(run.files.text, 0700), 0);
    setenv("TMPDIR", run.files.text, 1);
    int code = rig_process_start(&run.process, argv, run.log.text, &error);
    unsetenv("TMPDIR");
    assert_ok(code);
    run.pid = run.process.pid;
    int64_t deadline = aom_now() + RIGGED_PATIENCE;
    while ((run.daemon = publisher(run.pid, output)) <= 0)
        if (rig_process_wait(&run.process, AOM_MS) || aom_now() > deadline)
            fail_because("%s got no command:\n%s", argv[0], read_file(run.log.text, NULL));
    assert_string_not_equal(scratch_under(run.files.text, run.pid).text, "");
    return run;
}

void rigged_finish(rigged *run, int status)
{
    if (!rig_process_wait(&run->process, RIGGED_PATIENCE) || run->process.status != status)
        fail_because("status %d, not %d:\n%s", rig_process_stop(&run->process), status,
                     read_file(run->log.text, NULL));
    assert_true(kill(run->daemon, 0) != 0 && errno == ESRCH);
    assert_string_equal(streams_of(run->pid).text, "");
    assert_int_equal(rmdir(run->files.text), 0);
}
