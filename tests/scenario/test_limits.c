/* Input beyond the limits, given to the real programs while they have little memory. Had they
 * allocated first, they would speak of memory and not of the limit. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "stream/format.h"
#include "support/scene.h"

#undef SHAPE
#include "unit/test_array_files.h"

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* ulimit -v is RLIMIT_AS, in KiB. That does not count a memfd, but the cap on files does. */
static said run_capped(const scene *self, int status, const char *name, const char *const *words)
{
    assert_non_null(self);
    aom_error error;
    aom_path_text program;
    assert_ok(rig_program_find(name, &program, &error));
    const char *argv[12] = {"/bin/sh", "-c",
                            "ulimit -v 262144 && ulimit -f 131072 && exec \"$0\" \"$@\"",
                            program.text};
    for (size_t i = 0; words[i]; i++)
        argv[4 + i] = words[i];
    setenv("MILK_SHM_DIR", self->scratch.streams, 1);
    return run_expecting(status, argv);
}

static said check_capped(const scene *self, int status)
{
    return run_capped(self, status, "aomatmuld",
                      RIG_ARGV("--check", "-c", self->daemon.config.text));
}

/* Returns the path of the matrix. The loop has no streams, so that any shape would fit. */
static const char *begin(scene *self)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip_because("a sanitizer cannot start under a cap on its address space");
#endif
    skip_if_emulated("qemu cannot start under a cap on its address space");
    client *ho = scene_add_bare(self, "ho", 5, 12);
    client_keys(ho, "devices = [\"cpu\"]; orientation = \"outputs-first\";");
    scene_configure(self);
    check_capped(self, 0);
    return ho->matrix_file.text;
}

static void expect_refusal(const scene *self, const char *cause)
{
    const char *path = self->clients[0].matrix_file.text;
    assert_contains(check_capped(self, 1).err, cause);
    assert_contains(run_capped(self, 1, "aomatmul-ctl", RIG_ARGV("stream", "write", "s", path)).err,
                    cause);
}

/* With a hole, which takes no room on the disk. */
static void lengthen(const char *path, size_t bytes)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(truncate(path, status.st_size + (off_t)bytes), 0);
}

static void write_hollow_npy(const char *path, const char *descr, aom_shape shape, size_t bytes)
{
    char header[400];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s}", descr,
             aom_shape_format(&shape).text);
    write_npy(path, 2, header, NULL, 1, 0);
    lengthen(path, bytes);
}

static void fill(char *bytes, size_t size, const char *pattern)
{
    size_t length = strlen(pattern);
    for (size_t i = 0; i < size; i++)
        bytes[i] = pattern[length ? i % length : 0];
}

/* Gzips a short file in place, followed by mebibytes of a pattern: one member, over and over. */
static void gzip_with_tail(const char *path, const char *pattern, size_t mebibytes)
{
    static char block[MIB];
    fill(block, sizeof block, pattern);
    size_t size, member_size;
    char *start = read_file(path, &size);
    gzFile packed = gzopen(path, "wb");
    assert_true(gzwrite(packed, block, sizeof block) == sizeof block && gzclose(packed) == Z_OK);
    char *member = read_file(path, &member_size);
    packed = gzopen(path, "wb");
    assert_true(gzwrite(packed, start, (unsigned)size) == (int)size && gzclose(packed) == Z_OK);
    FILE *file = fopen(path, "ab");
    assert_non_null(file);
    for (size_t i = 0; i < mebibytes; i++)
        fwrite(member, 1, member_size, file);
    assert_int_equal(fclose(file), 0);
    free(member);
    free(start);
}

static void arrays_beyond_the_limits(void **state)
{
    const char *path = begin(*state);
    write_hollow_npy(path, "<f4", SHAPE(131072, 131073), (size_t)131072 * 131073 * 4);
    expect_refusal(*state, "larger than the limit of 64 GiB");
    write_image(path, -32, SHAPE(144000, 144000), "", NULL);
    lengthen(path, (size_t)144000 * 144000 * 4);
    expect_refusal(*state, "larger than the limit of 64 GiB");
    write_image(path, 16, SHAPE(144000, 72000), "BSCALE=0.5", NULL);
    lengthen(path, (size_t)144000 * 72000 * 2);
    expect_refusal(*state, "float64 of shape (144000, 72000) is larger than the limit");
    remove(path);
    append_hdu(path,
               "SIMPLE=T BITPIX=8 NAXIS=9 NAXIS1=2 NAXIS2=2 NAXIS3=2 NAXIS4=2 NAXIS5=2 "
               "NAXIS6=2 NAXIS7=2 NAXIS8=2 NAXIS9=2",
               NULL, 1, 0);
    expect_refusal(*state, "9 axes; the limit is 8");
    write_file(path, "SIMPLE  =", 9);
    lengthen(path, 100 * GIB);
    expect_refusal(*state, "no END within the limit of 16 MiB");
    write_file(path, "\x93NUMPY\2\0\xff\xff\xff\xff", 12);
    lengthen(path, 5 * GIB);
    expect_refusal(*state, "the limit is 1048576");

    write_hollow_npy(path, "|u1", SHAPE(131072, 131073), (size_t)131072 * 131073);
    assert_contains(check_capped(*state, 1).err, "float32 of shape (131072, 131073) is larger");
    write_hollow_npy(path, "<f4", SHAPE(16, 16777217), (size_t)16 * 16777217 * 4);
    assert_contains(check_capped(*state, 1).err, "limit of 16777216 inputs or outputs");
}

static void the_largest_instrument_lacks_only_memory(void **state)
{
    const char *path = begin(*state);
    write_hollow_npy(path, "<f8", SHAPE(21000, 60000), (size_t)21000 * 60000 * 8);
    expect_refusal(*state, "out of memory for float64 of shape (21000, 60000)");
    write_image(path, -32, SHAPE(21000, 60000), "", NULL);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "out of memory for expanding the gzip file");
}

static void gzip_is_not_expanded_beyond_its_headers(void **state)
{
    const char *path = begin(*state);
    write_hollow_npy(path, "<f4", SHAPE(200000, 200000), 0);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "larger than the limit of 64 GiB");
    write_hollow_npy(path, "<f4", SHAPE(5, 12), 0);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "bytes follow the array");
    write_image(path, 8, (aom_shape){0}, "", NULL);
    append_image(path, -32, SHAPE(200000, 200000), "", NULL);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "expands beyond the limit of 64 GiB");
    write_image(path, -32, SHAPE(5, 12), "", NULL);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "limit of 1 MiB follows its last HDU");
    write_file(path, "1", 1);
    gzip_with_tail(path, "", 1024);
    expect_refusal(*state, "has the byte 0x00");
}

static void tiles_that_would_expand_beyond_the_limit(void **state)
{
    static const uint32_t tiles[2 * 1000];
    const char *path = begin(*state);
    write_image(path, 8, (aom_shape){0}, "", NULL);
    append_hdu(path,
               "XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=8 NAXIS2=1000 PCOUNT=0 GCOUNT=1 "
               "TFIELDS=1 TTYPE1='COMPRESSED_DATA' TFORM1='1PB(0)' ZIMAGE=T ZCMPTYPE='GZIP_1' "
               "ZBITPIX=32 ZNAXIS=2 ZNAXIS1=200000 ZNAXIS2=200000 ZTILE1=200000 ZTILE2=200",
               tiles, sizeof *tiles, COUNT(tiles));
    expect_refusal(*state, "(200000, 200000) is larger than the limit of 64 GiB");
}

static void text_beyond_the_limits(void **state)
{
    static const char *const cases[][3] = {
        {"", "1 ", "line 1 is longer than the limit of 32 MiB"},
        {"1 2 3\n", "\n", "more than the limit of 16777216 lines"},
        {"", "a title\n", "keep titles to 100 lines"},
    };
    const char *path = begin(*state);
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file(path, cases[i][0], strlen(cases[i][0]));
        gzip_with_tail(path, cases[i][1], 1024);
        expect_refusal(*state, cases[i][2]);
    }
    char number[502];
    fill(number, sizeof number, "1");
    number[501] = '\n';
    write_file(path, number, sizeof number);
    expect_refusal(*state, "longer than the limit for a number");
    lengthen(path, 64 * GIB);
    expect_refusal(*state, "larger than the limit of 64 GiB for text");
}

static void configurations_beyond_the_limits(void **state)
{
    static const char *const cases[][2] = {
        {"a = (", "nested deeper than the limit of 16"},
        {"a = 1;\n", "more keys than the limit of 16384"},
        {"@include \"/dev/null\"\n", "the limit is 256 included files"},
    };
    static char text[MIB];
    scene *self = *state;
    begin(self);
    const char *path = self->daemon.config.text;
    lengthen(path, 100 * GIB);
    assert_contains(check_capped(self, 1).err, "larger than the limit of 1 MiB");
    for (size_t i = 0; i < COUNT(cases); i++) {
        fill(text, sizeof text, cases[i][0]);
        write_file(path, text, sizeof text);
        assert_contains(check_capped(self, 1).err, cases[i][1]);
    }
}

static void a_stream_beyond_the_limit(void **state)
{
    scene *self = *state;
    begin(self);
    client *ho = &self->clients[0];
    client_create_input(ho, AOM_FLOAT32, SHAPE(3, 4));
    aom_path_text path = aom_path_format("%s/%s.im.shm", self->scratch.streams, ho->input);
    int file = open(path.text, O_WRONLY | O_CLOEXEC);
    const uint32_t size[] = {131072, 131073};
    const uint64_t elements = (uint64_t)size[0] * size[1];
    assert_int_equal(pwrite(file, size, sizeof size, offsetof(milk_header, size)), sizeof size);
    assert_int_equal(pwrite(file, &elements, 8, offsetof(milk_header, nelement)), 8);
    close(file);
    lengthen(path.text, (elements - 12) * sizeof(float));
    aom_path_text copy = rig_scratch_file(&self->scratch, "copy.npy");
    said words =
        run_capped(self, 1, "aomatmul-ctl", RIG_ARGV("stream", "read", ho->input, copy.text));
    assert_contains(words.err, "limit of 64 GiB");
}

static void a_running_loop_outlives_a_load_beyond_the_limit(void **state)
{
    scene *self = *state;
    begin(self);
    client *ho = &self->clients[0];
    client_create_input(ho, AOM_FLOAT32, SHAPE(12));
    client_create_output(ho, SHAPE(5));
    scene_start(self);
    aom_path_text path = rig_scratch_file(&self->scratch, "next.npy");
    write_hollow_npy(path.text, "<f4", SHAPE(200000, 200000), 0);
    gzip_with_tail(path.text, "", 1024);
    said words =
        run_capped(self, 1, "aomatmul-ctl",
                   RIG_ARGV("-s", self->daemon.socket.text, "load-matrix", "ho", path.text));
    assert_contains(words.err, "limit of 64 GiB");
    client_exchange(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(arrays_beyond_the_limits),
        scene_test(the_largest_instrument_lacks_only_memory),
        scene_test(gzip_is_not_expanded_beyond_its_headers),
        scene_test(tiles_that_would_expand_beyond_the_limit),
        scene_test(text_beyond_the_limits),
        scene_test(configurations_beyond_the_limits),
        scene_test(a_stream_beyond_the_limit),
        scene_test(a_running_loop_outlives_a_load_beyond_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
