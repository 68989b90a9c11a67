#include "support/mishap.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/raw_stream.h"

static test_path path_of(const victim *stream)
{
    return stream_path(stream->directory, stream->name);
}

void victim_restore(const victim *stream)
{
    aom_stream_spec spec = {.type = stream->type, .shape = stream->shape, .replace = true};
    aom_stream_close(must_create(stream->directory, stream->name, spec));
}

static void unlink_it(const victim *stream)
{
    assert_int_equal(unlink(path_of(stream).text), 0);
}

static victim shorter(const victim *stream)
{
    victim other = *stream;
    other.shape.length[1]--;
    return other;
}

static void resize(const victim *stream)
{
    victim other = shorter(stream);
    victim_restore(&other);
}

static void retype(const victim *stream)
{
    victim_restore(&(victim){stream->directory, stream->name, AOM_COMPLEX64, stream->shape});
}

static void cut_at(const victim *stream, size_t bytes)
{
    assert_int_equal(truncate(path_of(stream).text, (off_t)bytes), 0);
}

static size_t pixel_bytes(const victim *stream)
{
    return aom_shape_count(&stream->shape) * aom_type_size(stream->type);
}

static size_t file_bytes(const victim *stream)
{
    struct stat status;
    assert_int_equal(stat(path_of(stream).text, &status), 0);
    return (size_t)status.st_size;
}

static void empty(const victim *stream)
{
    cut_at(stream, 0);
}

static void cut_in_half(const victim *stream)
{
    cut_at(stream, 384 + pixel_bytes(stream) / 2);
}

/* No page goes, so no access raises a signal. */
static void cut_last_pixel(const victim *stream)
{
    size_t length = 384 + pixel_bytes(stream) - aom_type_size(stream->type);
    assert_int_equal((length - 1) / 4096, (file_bytes(stream) - 1) / 4096);
    cut_at(stream, length);
}

static void cut_last_byte(const victim *stream)
{
    cut_at(stream, file_bytes(stream) - 1);
}

static void extend(const victim *stream)
{
    cut_at(stream, file_bytes(stream) + 4096);
}

static void create_in_place(const victim *stream)
{
    raw_stream raw = raw_create(stream->directory, stream->name,
                                (raw_recipe){.version = "1.04",
                                             .type = stream->type,
                                             .element_bytes = (unsigned)aom_type_size(stream->type),
                                             .size = {(unsigned)stream->shape.length[1],
                                                      (unsigned)stream->shape.length[0]}});
    raw_close(&raw);
}

static void resize_in_place(const victim *stream)
{
    victim other = shorter(stream);
    create_in_place(&other);
}

static void point_nowhere(const victim *stream)
{
    unlink_it(stream);
    assert_int_equal(symlink("elsewhere.im.shm", path_of(stream).text), 0);
}

static void point_elsewhere(const victim *stream)
{
    victim_restore(&(victim){stream->directory, "elsewhere", stream->type, stream->shape});
    point_nowhere(stream);
}

static void overstate_size(const victim *stream)
{
    raw_stream raw = raw_map(stream->directory, stream->name);
    raw_put(&raw, AT_SIZE, 4, 1000 * stream->shape.length[1]);
    raw_put(&raw, AT_NELEMENT, 8, 1000 * aom_shape_count(&stream->shape));
    raw_close(&raw);
}

const mishap mishaps[MISHAPS] = {
    {"removed", unlink_it, "was removed", "does not exist", false, false},
    {"replaced", victim_restore, "was replaced", NULL, false, false},
    {"resized", resize, "was replaced", "shape", false, true},
    {"retyped", retype, "was replaced", "complex", false, false},
    {"emptied", empty, "was truncated", "no whole header", true, false},
    {"cut in half", cut_in_half, "was truncated", "header implies", true, false},
    {"cut by a pixel", cut_last_pixel, "was truncated", "header implies", true, false},
    {"cut by a byte", cut_last_byte, "was truncated", "header implies", false, false},
    {"extended", extend, "was extended", "header implies", false, false},
    {"created in place", create_in_place, "created anew in place", NULL, true, false},
    {"resized in place", resize_in_place, "created anew in place", "shape", true, true},
    {"linked elsewhere", point_elsewhere, "leads to another file", NULL, false, false},
    {"linked to nothing", point_nowhere, "leads nowhere", "link to a stream", false, false},
    {"lying header", overstate_size, "header overwritten", "header implies", true, false},
};

static int teardown(void **state)
{
    const scene *self = *state;
    aom_path_text directory = aom_path_format("%s", self->scratch.streams);
    int result = scene_teardown(state);
    remove_named_semaphores(directory.text);
    return result;
}

int run_with_each_mishap(const struct CMUnitTest *tests, size_t count)
{
    int failed = 0;
    for (size_t t = 0; t < count; t++) {
        char names[MISHAPS][128];
        struct CMUnitTest group[MISHAPS];
        for (size_t m = 0; m < MISHAPS; m++) {
            snprintf(names[m], sizeof names[m], "%s: %s", tests[t].name, mishaps[m].name);
            group[m] = tests[t];
            group[m].name = names[m];
            group[m].teardown_func = teardown;
            group[m].initial_state = (void *)&mishaps[m];
        }
        failed += cmocka_run_group_tests(group, NULL, NULL);
    }
    return failed;
}
