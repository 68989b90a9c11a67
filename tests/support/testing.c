#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig/process.h"

void fail_because(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    fail();
    abort();
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
    abort();
}

void skip_if_emulated(const char *reason)
{
    if (rig_emulator())
        skip_because(reason);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        fail_because("%s:%d: \"%s\" is not in: %s", file, line, part, text ? text : "(null)");
}

test_path path_in(const char *directory, const char *name)
{
    test_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", directory, name);
    assert_in_range(length, 0, sizeof path.text - 1);
    return path;
}

test_path data_file(const char *name)
{
    const char *root = getenv("AOMATMUL_TEST_DATA");
    test_path path = path_in(root ? root : "../shared", name);
    if (access(path.text, R_OK) != 0)
        skip_because("its data is not under $AOMATMUL_TEST_DATA");
    return path;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        fail_because("cannot write %s", path);
    size_t written = fwrite(bytes, 1, size, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(written, size);
}

char *read_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        fail_because("cannot read %s", path);
    char *bytes = calloc((size_t)status.st_size + 1, 1);
    assert_non_null(bytes);
    size_t got = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size)
        *size = got;
    return bytes;
}

char *text_replaced(const char *text, const char *from, const char *to)
{
    assert_contains(text, from);
    char *edited = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&edited, &size);
    assert_non_null(out);
    for (const char *at; (at = strstr(text, from)); text = at + strlen(from))
        fprintf(out, "%.*s%s", (int)(at - text), text, to);
    fputs(text, out);
    assert_int_equal(fclose(out), 0);
    return edited;
}

int scratch_setup(void **state)
{
    char *directory = strdup("/tmp/aomatmul-test-XXXXXX");
    *state = directory;
    return directory && mkdtemp(directory) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int scratch_teardown(void **state)
{
    int result = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

uint32_t random_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*seed >> 32);
}

void random_fill(uint64_t *seed, float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(random_next(seed) >> 8) * 0x1p-23F - 1;
}
