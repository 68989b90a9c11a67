/* Names, links, files that are not what they claim, and files that go away. */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stream/inspect.h"
#include "stream/layout.h"
#include "support/raw_stream.h"

static const aom_stream_spec small = {AOM_FLOAT32, .shape = {2, {2, 2}}};

static void assert_refused(const char *directory, const char *name, int code, const char *cause)
{
    aom_error error;
    aom_stream *stream;
    assert_int_equal(aom_stream_open(directory, name, &stream, &error), code);
    assert_null(stream);
    assert_contains(error.message, cause);
}

static void names_stay_in_their_folder(void **state)
{
    aom_error error;
    aom_stream *stream;
    char longest[81] = {0};
    memset(longest, 'x', 80);
    const char *names[] = {"", "..", "../up", "a/b", "/tmp/a", "new\nline", "\033[2J", longest};
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_refused(*state, names[i], EINVAL, "stream name");
        assert_int_equal(aom_stream_create(*state, names[i], &small, &stream, &error), EINVAL);
        assert_int_equal(aom_stream_remove(*state, names[i], &error), EINVAL);
        assert_null(strpbrk(error.message, "\n\033"));
    }
    aom_stream_close(must_create(*state, longest + 1, small));
    assert_refused(*state, "absent", ENOENT, "stream \"absent\"");
    assert_refused(*state, "absent.im.shm", ENOENT, "without .im.shm");
}

static void the_default_folder_comes_from_the_environment(void **state)
{
    setenv("MILK_SHM_DIR", path_in(*state, "absent").text, 1);
    assert_string_equal(aom_stream_directory(), access("/milk/shm", F_OK) ? "/tmp" : "/milk/shm");
    setenv("MILK_SHM_DIR", *state, 1);
    assert_string_equal(aom_stream_directory(), *state);
    aom_stream_close(must_create(NULL, "b", small));
    aom_stream_close(must_create(NULL, "a", small));
    write_file(path_in(*state, "notes.txt").text, "", 0);

    aom_error error;
    aom_stream_names names;
    assert_ok(aom_stream_list(NULL, &names, &error));
    unsetenv("MILK_SHM_DIR");
    assert_int_equal(names.count, 2);
    assert_string_equal(names.each[0], "a");
    assert_string_equal(names.each[1], "b");
    aom_stream_names_free(&names);
}

static void lying_headers_are_refused(void **state)
{
    const struct {
        size_t offset, bytes;
        uint64_t value;
        int code;
        const char *cause;
    } lies[] = {
        {AT_NAXIS, 1, 0, EINVAL, "0 axes"},
        {AT_NAXIS, 1, 4, EINVAL, "4 axes"},
        {AT_NAXIS, 1, 3, EINVAL, "length 0"},
        {AT_SIZE, 4, 8, EINVAL, "counts 35 pixels"},
        {AT_SIZE, 8, UINT64_MAX, EFBIG, "limit"},
        {AT_DATATYPE, 1, 14, EINVAL, "not a pixel type"},
        {AT_DATATYPE, 1, 10, EINVAL, "header implies"},
        {AT_SEM, 2, 65535, EINVAL, "header implies"},
        {AT_NBKW, 2, 1, EINVAL, "header implies"},
        {AT_CBSIZE, 4, UINT32_MAX, EFBIG, "history"},
        {AT_LOCATION, 1, 0x80, EINVAL, "location"},
        {312, 8, 72, EINVAL, "declares 72 bytes"},
        {0, 4, 0, EAGAIN, "no whole header"},
        {0, 4, 0x6c6c6548, EINVAL, "not a milk stream"},
    };
    for (size_t i = 0; i < COUNT(lies); i++) {
        raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
        raw_put(&raw, lies[i].offset, lies[i].bytes, lies[i].value);
        assert_refused(*state, "s", lies[i].code, lies[i].cause);
        raw_close(&raw);
    }
}

static void no_header_puts_a_section_outside_the_file(void **state)
{
    raw_recipe recipe = {.size = {7, 5, 3}, .imagetype = 0x20001, .history = 2, .keywords = 1};
    raw_stream raw = raw_create(*state, "s", recipe);
    uint64_t seed = 2;
    unsigned accepted = 0;
    for (int round = 0; round < 200000; round++) {
        unsigned char header[384];
        aom_layout layout;
        memcpy(header, raw.bytes, sizeof header);
        for (int i = 0; i <= round % 8; i++)
            header[random_next(&seed) % sizeof header] = (unsigned char)random_next(&seed);
        if (aom_layout_recognise(header, sizeof header, raw.size, &layout, NULL) != 0)
            continue;
        accepted++;
        assert_true(layout.pixels + layout.data_bytes <= raw.size);
        assert_true(layout.trace + 64 * (size_t)layout.info.trace_entries <= raw.size);
        assert_true(layout.history + layout.data_bytes * layout.info.history_depth <= raw.size);
    }
    assert_in_range(accepted, 1000, 199000);
    raw_close(&raw);
}

static void other_formats_are_refused_by_name(void **state)
{
    const char *versions[] = {"0.0.00", "0.0.01", "1.0", "1.03", "3.00"};
    for (size_t i = 0; i < COUNT(versions); i++) {
        raw_stream raw = raw_create(*state, "old", (raw_recipe){.version = versions[i]});
        assert_refused(*state, "old", ENOTSUP, versions[i]);
        raw_close(&raw);
    }
    char durham[4304 + 48] = {'w', 'f', 's', [80] = 2, [84] = 4, [88] = 3, [96] = 12, [104] = 9};
    write_file(stream_path(*state, "dao").text, durham, sizeof durham);
    assert_refused(*state, "dao", ENOTSUP, "Durham DAO");

    write_file(stream_path(*state, "short").text, "2.00", 4);
    assert_refused(*state, "short", EAGAIN, "no whole header");
    assert_int_equal(mkfifo(stream_path(*state, "pipe").text, 0600), 0);
    assert_refused(*state, "pipe", EINVAL, "not a regular file");
    assert_int_equal(mkdir(stream_path(*state, "folder").text, 0700), 0);
    assert_refused(*state, "folder", EINVAL, "not a regular file");
}

static void the_geometry_is_kept_privately(void **state)
{
    aom_error error;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.write_log = true, .history = 2});
    aom_stream *stream = must_open(*state, "s");
    memset(raw.bytes + AT_IMAGETYPE, 0xff, AT_CREATIONTIME - AT_IMAGETYPE);
    memset(raw.bytes + AT_ATIME, 0xff, 384 - AT_ATIME);
    uint16_t pixels[35] = {[34] = 9}, found[35];
    assert_ok(aom_stream_write(stream, pixels, NULL, &error));
    assert_ok(aom_stream_read(stream, found, NULL, 0, &error));
    assert_memory_equal(found, pixels, sizeof pixels);
    /* With other sizes or another type, the pixels may mean something else. */
    memset(raw.bytes + AT_NAXIS, 0xff, AT_IMAGETYPE - AT_NAXIS);
    assert_int_equal(aom_stream_read(stream, found, NULL, 0, &error), ESTALE);
    assert_int_equal(aom_stream_write(stream, pixels, NULL, &error), ESTALE);
    assert_int_equal(aom_stream_describe(stream)->frame_pixels, 35);
    aom_stream_close(stream);
    raw_close(&raw);
}

static void a_gpu_stream_is_described_but_has_no_pixels(void **state)
{
    aom_error error;
    aom_frame frame;
    uint16_t pixels[35] = {0};
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.on_gpu = true});
    aom_stream *stream = must_open(*state, "s");
    assert_int_equal(aom_stream_describe(stream)->location, 0);
    assert_false(aom_stream_peek(stream, &frame));
    assert_int_equal(aom_stream_read(stream, pixels, NULL, 0, &error), ENOTSUP);
    assert_int_equal(aom_stream_write(stream, pixels, NULL, &error), ENOTSUP);
    assert_contains(error.message, "CUDA device 0");
    assert_int_equal(raw_get(&raw, AT_WRITE, 1), 0);
    assert_null(aom_stream_begin_write(stream));
    aom_stream_end_write(stream, NULL);
    assert_int_equal(aom_stream_count(stream), 1);
    aom_stream_close(stream);
    raw_close(&raw);
}

static void links_are_followed_and_removed_alone(void **state)
{
    aom_error error;
    aom_stream *created, *target = must_create(*state, "target", small);
    test_path link = stream_path(*state, "link");
    assert_int_equal(symlink("target.im.shm", link.text), 0);
    aom_stream *linked = must_open(*state, "link");
    assert_string_equal(aom_stream_describe(linked)->name, "link");
    assert_ok(aom_stream_write(linked, (float[4]){0}, NULL, &error));
    assert_int_equal(aom_stream_count(target), 1);
    assert_false(aom_stream_is_stale(linked));

    assert_ok(aom_stream_remove(*state, "link", &error));
    assert_true(aom_stream_is_stale(linked));
    assert_false(aom_stream_is_stale(target));
    assert_int_equal(aom_stream_remove(*state, "link", &error), ENOENT);

    assert_int_equal(symlink("other.im.shm", link.text), 0);
    assert_refused(*state, "link", ENOENT, "link to a stream that does not exist");
    assert_int_equal(aom_stream_create(*state, "link", &small, &created, &error), EEXIST);
    assert_contains(error.message, "remove the link");
    aom_stream_close(must_create(*state, "other", small));
    assert_true(aom_stream_is_stale(linked));
    aom_stream_close(linked);
    aom_stream_close(target);
}

static void a_stream_created_again_is_stale(void **state)
{
    aom_error error;
    aom_frame frame;
    aom_stream_spec again = small;
    again.replace = true;
    aom_stream *first = must_create(*state, "s", small), *second = must_create(*state, "s", again);
    assert_true(aom_stream_is_stale(first));
    assert_false(aom_stream_is_stale(second));

    /* In place, as milk 1.0x does it. */
    raw_stream raw = raw_map(*state, "s");
    must_claim(second, 0);
    assert_true(aom_stream_peek(second, &frame));
    raw_put(&raw, AT_CREATIONTIME, 8, 1);
    assert_true(aom_stream_is_stale(second));
    assert_false(aom_stream_intact(second, &frame));
    assert_false(aom_stream_peek(second, &frame));
    assert_int_equal(aom_stream_read(second, (float[4]){0}, NULL, PATIENCE, &error), ESTALE);
    assert_int_equal(aom_stream_write(second, (float[4]){0}, NULL, &error), ESTALE);

    /* Neither of these may touch the mapping now. */
    assert_int_equal(truncate(stream_path(*state, "s").text, 0), 0);
    assert_true(aom_stream_is_stale(second));
    aom_stream_close(second);
    aom_stream_close(first);
    raw_close(&raw);
}

static off_t allocated_bytes(const char *directory, const char *name)
{
    struct stat status;
    assert_int_equal(stat(stream_path(directory, name).text, &status), 0);
    return status.st_blocks * 512;
}

static void only_a_participant_allocates_a_sparse_file(void **state)
{
    aom_error error;
    aom_stream *stream;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.size = {2048, 2048}});
    raw_close(&raw);
    if (allocated_bytes(*state, "s") >= (off_t)raw.size)
        skip_because("this file system has no sparse files");
    assert_ok(aom_stream_open_read_only(*state, "s", &stream, &error));
    aom_stream_close(stream);
    assert_true(allocated_bytes(*state, "s") < (off_t)raw.size);
    aom_stream_close(must_open(*state, "s"));
    assert_true(allocated_bytes(*state, "s") >= (off_t)raw.size);
}

static void of_racing_creators_one_wins(void **state)
{
    aom_stream_spec spec = {AOM_FLOAT32, .shape = {2, {1000, 1000}}};
    pid_t children[6];
    for (size_t i = 0; i < COUNT(children); i++) {
        aom_stream *stream;
        children[i] = fork();
        if (children[i] == 0)
            _exit(aom_stream_create(*state, "s", &spec, &stream, NULL));
    }
    int winners = 0, status = -1;
    for (size_t i = 0; i < COUNT(children); i++) {
        assert_true(waitpid(children[i], &status, 0) == children[i] && WIFEXITED(status));
        assert_true(WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == EEXIST);
        winners += WEXITSTATUS(status) == 0;
    }
    assert_int_equal(winners, 1);
    glob_t drafts;
    assert_int_equal(glob(path_in(*state, ".s*").text, 0, NULL, &drafts), GLOB_NOMATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(names_stay_in_their_folder),
        stream_test(the_default_folder_comes_from_the_environment),
        stream_test(lying_headers_are_refused),
        stream_test(no_header_puts_a_section_outside_the_file),
        stream_test(other_formats_are_refused_by_name),
        stream_test(the_geometry_is_kept_privately),
        stream_test(a_gpu_stream_is_described_but_has_no_pixels),
        stream_test(links_are_followed_and_removed_alone),
        stream_test(a_stream_created_again_is_stale),
        stream_test(only_a_participant_allocates_a_sparse_file),
        stream_test(of_racing_creators_one_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
