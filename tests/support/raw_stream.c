#include "support/raw_stream.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

test_path stream_path(const char *directory, const char *name)
{
    char file[256];
    snprintf(file, sizeof file, "%s.im.shm", name);
    return path_in(directory, file);
}

raw_stream raw_map(const char *directory, const char *name)
{
    struct stat status;
    int fd = open(stream_path(directory, name).text, O_RDWR);
    assert_true(fd >= 0 && fstat(fd, &status) == 0);
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    assert_true(bytes != MAP_FAILED);
    return (raw_stream){.bytes = bytes, .size = (size_t)status.st_size};
}

void raw_close(raw_stream *raw)
{
    munmap(raw->bytes, raw->size);
}

uint64_t raw_get(const raw_stream *raw, size_t offset, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, raw->bytes + offset, bytes);
    return value;
}

void raw_put(const raw_stream *raw, size_t offset, size_t bytes, uint64_t value)
{
    /* A counter must move in one step, and after whatever was stored before it. */
    if (bytes == 8 && offset % 8 == 0)
        __atomic_store_n((uint64_t *)(raw->bytes + offset), value, __ATOMIC_SEQ_CST);
    else if (bytes == 1)
        __atomic_store_n(raw->bytes + offset, (unsigned char)value, __ATOMIC_SEQ_CST);
    else
        memcpy(raw->bytes + offset, &value, bytes);
}

int64_t raw_time(const raw_stream *raw, size_t offset)
{
    return (int64_t)(raw_get(raw, offset, 8) * 1000000000 + raw_get(raw, offset + 8, 8));
}

static raw_stream lay_out(const raw_recipe *recipe, size_t data)
{
    bool current = recipe->version[0] == '2';
    size_t count = recipe->semaphores, history = recipe->history;
    size_t each = current ? 32 : strcmp(recipe->version, "1.05") == 0 ? 208 : 0;
    size_t slices = recipe->imagetype == 0x20001 ? recipe->size[2] : 0, unused;
    raw_stream raw = {.size = 384 + 16 * recipe->write_log + 4112 * recipe->dao};
    const struct {
        size_t *offset, bytes;
    } rows[] = {
        {&raw.pixels, recipe->on_gpu ? 0 : data},
        {&raw.keywords, 128 * (size_t)recipe->keywords},
        {&raw.semaphores, each * count},
        {&raw.log_semaphore, current ? 32 : 0},
        {&raw.readers, 4 * count},
        {&raw.writers, 4 * count},
        {&unused, 4 * count},
        {&unused, 4 * count},
        {&raw.trace, 640},
        {&raw.slice_records, 40 * slices},
        {&unused, 48 * history},
        {&raw.history, data * history},
        {&raw.write_log, recipe->write_log ? 3200 : 0},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        *rows[i].offset = raw.size;
        raw.size += rows[i].bytes;
        while (current && !recipe->unrounded && raw.size % 8 != 0)
            raw.size++;
    }
    return raw;
}

static raw_recipe with_defaults(raw_recipe recipe)
{
    recipe.version = recipe.version ? recipe.version : "2.00";
    recipe.imagetype = recipe.imagetype ? recipe.imagetype : 2;
    recipe.semaphores = recipe.semaphores ? recipe.semaphores : 10;
    if (recipe.type == 0)
        recipe.type = 3, recipe.element_bytes = 2;
    if (recipe.size[0] == 0)
        recipe.size[0] = 7, recipe.size[1] = 5;
    return recipe;
}

raw_stream raw_create(const char *directory, const char *name, raw_recipe recipe)
{
    recipe = with_defaults(recipe);
    size_t axes = 0, elements = 1;
    while (axes < 3 && recipe.size[axes] != 0)
        elements *= recipe.size[axes++];
    raw_stream raw = lay_out(&recipe, elements * recipe.element_bytes);
    test_path path = stream_path(directory, name);
    write_file(path.text, "", 0);
    assert_int_equal(truncate(path.text, (off_t)raw.size), 0);
    raw.bytes = raw_map(directory, name).bytes;

    snprintf((char *)raw.bytes, 32, "%s", recipe.version);
    snprintf((char *)raw.bytes + AT_NAME, 80, "%s", name);
    raw_put(&raw, AT_NAXIS, 1, axes);
    memcpy(raw.bytes + AT_SIZE, recipe.size, 12);
    raw_put(&raw, AT_NELEMENT, 8, elements);
    raw_put(&raw, AT_DATATYPE, 1, recipe.type);
    raw_put(&raw, AT_IMAGETYPE, 8, recipe.imagetype);
    raw_put(&raw, AT_SHARED, 1, 1);
    raw_put(&raw, AT_LOCATION, 1, recipe.on_gpu ? 0 : 0xff);
    raw_put(&raw, AT_SEM, 2, recipe.semaphores);
    raw_put(&raw, AT_NBPROCTRACE, 2, 10);
    raw_put(&raw, AT_NBKW, 2, recipe.keywords);
    raw_put(&raw, AT_CBSIZE, 4, recipe.history);
    raw_put(&raw, recipe.write_log ? 328 : 312, 8, elements * recipe.element_bytes);
    for (size_t i = 0; i < recipe.keywords; i++)
        raw_put(&raw, raw.keywords + 128 * i + 16, 1, 'N');
    for (size_t i = 0; i < recipe.semaphores; i++) {
        if (recipe.version[0] == '2')
            raw_put(&raw, raw.semaphores + 32 * i + 8, 4, 128);
        raw_put(&raw, raw.readers + 4 * i, 4, UINT32_MAX);
        raw_put(&raw, raw.writers + 4 * i, 4, UINT32_MAX);
    }
    for (size_t i = 0; i < 10; i++)
        raw_put(&raw, raw.trace + 64 * i + 48, 4, UINT32_MAX);
    return raw;
}

test_path named_semaphore_path(const char *directory, const char *name, const char *suffix)
{
    char file[512];
    snprintf(file, sizeof file, "sem.%s.%s_sem%s", directory, name, suffix);
    for (char *slash; (slash = strchr(file, '/'));)
        *slash = '.';
    return path_in("/dev/shm", file);
}

void remove_named_semaphores(const char *directory)
{
    glob_t found;
    if (glob(named_semaphore_path(directory, "*", "*").text, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            unlink(found.gl_pathv[i]);
        globfree(&found);
    }
}

int stream_teardown(void **state)
{
    remove_named_semaphores(*state);
    return scratch_teardown(state);
}

aom_stream *must_open(const char *directory, const char *name)
{
    aom_error error;
    aom_stream *stream;
    assert_ok(aom_stream_open(directory, name, &stream, &error));
    return stream;
}

aom_stream *must_create(const char *directory, const char *name, aom_stream_spec spec)
{
    aom_error error;
    aom_stream *stream;
    assert_ok(aom_stream_create(directory, name, &spec, &stream, &error));
    return stream;
}

int must_claim(aom_stream *stream, int preferred)
{
    aom_error error;
    int index;
    assert_ok(aom_stream_claim(stream, preferred, &index, &error));
    return index;
}

void must_succeed(pid_t child)
{
    int status = -1;
    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
