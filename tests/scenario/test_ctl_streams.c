/* `aomatmul-ctl stream`, against streams and files that are made and read byte by byte. */
#include <jansson.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig/process.h"
#include "support/raw_stream.h"
#include "unit/test_array_files.h"

static const raw_recipe float_2x3 = {.type = 9, .element_bytes = 4, .size = {3, 2}};
static const float six[] = {1, 2, 3, 4, 5, 6};

static rig_output run(const char *directory, int status, const char *const *argv)
{
    aom_error error;
    rig_output output;
    setenv("MILK_SHM_DIR", directory, 1);
    assert_ok(rig_run(argv, PATIENCE, &output, &error));
    if (output.status != status)
        fail_because("exit status %d, not %d: %s%s", output.status, status, output.out, output.err);
    assert_string_equal(status == 0 ? output.err : output.out, "");
    return output;
}

/* On standard output after success, and otherwise on standard error. */
static void expect(const char *directory, int status, const char *part, const char *const *argv)
{
    rig_output output = run(directory, status, argv);
    assert_contains(status == 0 ? output.out : output.err, part);
    rig_output_free(&output);
}

/* `members` is a JSON object, each member of which the reply must have. */
static void expect_json(const char *directory, const char *members, const char *const *argv)
{
    rig_output output = run(directory, 0, argv);
    json_t *reply = json_loads(output.out, 0, NULL), *wanted = json_loads(members, 0, NULL);
    assert_non_null(wanted);
    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_equal(json_object_get(reply, key), json_object_iter_value(at)))
            fail_because("\"%s\" of %s is not as in %s", key, output.out, members);
    }
    json_decref(wanted);
    json_decref(reply);
    rig_output_free(&output);
}

#define STREAM(...) RIG_ARGV("aomatmul-ctl", "stream", __VA_ARGS__)
#define JSON_STREAM(...) RIG_ARGV("aomatmul-ctl", "--json", "stream", __VA_ARGS__)
#define TEXT(...) #__VA_ARGS__

static void assert_npy_ends_with(const char *path, const char *header, const void *data,
                                 size_t bytes)
{
    size_t size;
    char *file = read_file(path, &size);
    assert_int_equal(size % 64, bytes % 64);
    assert_contains(file + 10, header);
    assert_memory_equal(file + size - bytes, data, bytes);
    free(file);
}

static void every_real_type_goes_in_and_comes_out(void **state)
{
    const char *codes[] = {[1] = "|u1", "|i1", "<u2", "<i2", "<u4",       "<i4",
                           "<u8",       "<i8", "<f4", "<f8", [13] = "<f2"};
    test_path in = path_in(*state, "in.npy"), out = path_in(*state, "out.npy");
    uint64_t seed = 3;
    for (unsigned type = 1; type < COUNT(codes); type++) {
        if (!codes[type])
            continue;
        char header[96];
        unsigned char data[48];
        size_t size = (size_t)(codes[type][2] - '0');
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = (unsigned char)random_next(&seed);
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (2, 3)}",
                 codes[type]);
        write_npy(in.text, 1, header, data, size, 6);

        expect(*state, 0, "created stream \"s\"", STREAM("write", "s", in.text));
        raw_stream raw = raw_map(*state, "s");
        assert_int_equal(raw_get(&raw, AT_DATATYPE, 1), type);
        assert_int_equal(raw_get(&raw, AT_NAXIS, 1), 2);
        assert_memory_equal(raw.bytes + AT_SIZE, ((uint32_t[]){3, 2, 0}), 12);
        assert_int_equal(raw_get(&raw, AT_CNT0, 8), 1);
        assert_memory_equal(raw.bytes + 384, data, 6 * size);
        raw_close(&raw);

        expect(*state, 0, "frame 1", STREAM("read", "s", out.text));
        assert_npy_ends_with(out.text, codes[type], data, 6 * size);
        expect_json(*state, TEXT({"name" : "s", "removed" : true}), JSON_STREAM("remove", "s"));
        assert_int_not_equal(access(stream_path(*state, "s").text, F_OK), 0);
    }
}

static void a_shape_must_keep_every_pixel_in_place(void **state)
{
    const float pixels[24] = {[23] = 1};
    const struct {
        aom_shape shape;
        const char *refusal;
    } cases[] = {
        {SHAPE(2, 3, 4), NULL},        {SHAPE(24), NULL},
        {SHAPE(2, 12), NULL},          {SHAPE(6, 4), NULL},
        {SHAPE(1, 24, 1), NULL},       {SHAPE(2, 3, 2, 2), NULL},
        {SHAPE(12, 2), "(12, 2)"},     {SHAPE(4, 3, 2), "(4, 3, 2)"},
        {SHAPE(3, 8), "HDU 0 (3, 8)"}, {SHAPE(23), "(23,)"},
    };
    test_path file = path_in(*state, "a.fits");
    for (size_t i = 0; i < COUNT(cases); i++) {
        raw_recipe cube = {.type = 9, .element_bytes = 4, .size = {4, 3, 2}};
        raw_stream raw = raw_create(*state, "s", cube);
        const char *refusal = cases[i].refusal;
        write_image(file.text, -32, cases[i].shape, "", pixels);
        expect(*state, refusal != NULL, refusal ? refusal : "frame 1",
               STREAM("write", "s", file.text));
        if (refusal)
            expect(*state, 1, "\"s\" of shape (2, 3, 4)", STREAM("write", "s", file.text));
        assert_int_equal(raw_get(&raw, AT_CNT0, 8), !refusal);
        assert_int_equal(memcmp(raw.bytes + raw.pixels, (const void *)pixels, 96) == 0, !refusal);
        raw_close(&raw);
    }

    write_image(file.text, -32, SHAPE(1, 2, 3, 4), "", pixels);
    expect_json(*state, TEXT({"shape" : [ 2, 3, 4 ]}), JSON_STREAM("write", "cube", file.text));
    write_image(file.text, -32, SHAPE(2, 3, 2, 2), "", pixels);
    expect(*state, 1, "1 to 3 axes", STREAM("write", "more", file.text));
}

static void conversion_does_no_silent_damage(void **state)
{
    test_path file = path_in(*state, "a.fits");
    raw_stream whole = raw_create(*state, "u16", (raw_recipe){.size = {3, 2}});
    raw_stream real = raw_create(*state, "f32", float_2x3);
    const double unfit[] = {-1, 0.5, 65536, NAN};
    for (size_t i = 0; i < COUNT(unfit); i++) {
        write_image(file.text, -64, SHAPE(2, 3), "", (double[6]){9, [4] = unfit[i]});
        expect(*state, 1, "at [1, 1]", STREAM("write", "u16", file.text));
    }
    write_image(file.text, -64, SHAPE(2, 3), "", (double[6]){1e39});
    expect(*state, 1, "float32 cannot hold", STREAM("write", "f32", file.text));
    assert_int_equal(raw_get(&whole, whole.pixels, 8) + raw_get(&whole, AT_CNT0, 8), 0);
    assert_int_equal(raw_get(&real, real.pixels, 8) + raw_get(&real, AT_CNT0, 8), 0);

    write_image(file.text, -32, SHAPE(2, 3), "", six);
    expect(*state, 0, "float32 to uint16 exactly", STREAM("write", "u16", file.text));
    assert_memory_equal(whole.bytes + whole.pixels, ((uint16_t[]){1, 2, 3, 4, 5, 6}), 12);

    write_image(file.text, 64, SHAPE(2, 3), "", (int64_t[6]){(INT64_C(1) << 60) + 3});
    expect(*state, 0, "by up to 3\n", STREAM("write", "f32", file.text));
    write_image(file.text, -64, SHAPE(2, 3), "", (double[6]){16777216.25, NAN, -INFINITY});
    expect(*state, 0, "NaN or infinity in 2 of its 6", STREAM("write", "f32", file.text));
    expect_json(*state, TEXT({"rounding" : 0.25, "nonfinite" : 2, "file_type" : "float64"}),
                JSON_STREAM("write", "f32", file.text));
    const float *stored = (const float *)(real.bytes + real.pixels);
    assert_true(stored[0] == 16777216 && isnan(stored[1]) && stored[2] == -INFINITY);
    raw_close(&real);
    raw_close(&whole);
}

static void the_hdu_that_fits_or_else_the_largest_is_taken_and_named(void **state)
{
    test_path file = path_in(*state, "a.fits");
    const float eight[8] = {8}, other[6] = {7};
    append_image(file.text, -32, SHAPE(2), "", six);
    append_image(file.text, -32, SHAPE(2, 3), "", six);
    append_image(file.text, -32, SHAPE(2, 4), "EXTNAME='BIG'", eight);
    expect(*state, 0, "HDU 2 BIG (2, 4)", STREAM("write", "new", file.text));

    raw_stream raw = raw_create(*state, "s", float_2x3);
    expect_json(*state, TEXT({"hdu" : 1, "created" : false, "cnt0" : 1}),
                JSON_STREAM("write", "s", file.text));
    assert_memory_equal(raw.bytes + raw.pixels, six, sizeof six);
    assert_int_equal(raw_get(&raw, raw.semaphores, 4), 1);

    append_image(file.text, -32, SHAPE(6), "", other);
    expect(*state, 1, "several images fit", STREAM("write", "s", file.text));
    expect(*state, 0, "HDU 3", STREAM("write", "s", path_in(*state, "a.fits[3]").text));
    assert_memory_equal(raw.bytes + raw.pixels, other, sizeof other);
    raw_close(&raw);
}

static void a_frame_of_a_ring_is_one_slice(void **state)
{
    test_path in = path_in(*state, "in.fits"), out = path_in(*state, "out.fits");
    raw_recipe ring = {.type = 9, .element_bytes = 4, .size = {3, 2, 4}, .imagetype = 1};
    raw_stream raw = raw_create(*state, "s", ring);
    raw_put(&raw, AT_CNT1, 8, 1);
    write_image(in.text, -32, SHAPE(2, 3), "", six);
    expect(*state, 0, "frame 1", STREAM("write", "s", in.text));
    assert_memory_equal(raw.bytes + raw.pixels + 2 * sizeof six, six, sizeof six);
    expect_json(*state, TEXT({"shape" : [ 2, 3 ], "cnt0" : 1}), JSON_STREAM("read", "s", out.text));
    assert_loads(out.text, AOM_FLOAT32, "(2, 3)", six);
    raw_close(&raw);
}

static void a_stream_from_milk_is_described_and_left_as_it_was(void **state)
{
    size_t size;
    char *before = read_file(data_file("streams/v105_u16_kw.im.shm").text, &size);
    test_path path = stream_path(*state, "v105_u16_kw"), out = path_in(*state, "out.npy");
    write_file(path.text, before, size);
    assert_int_equal(chmod(path.text, 0444), 0);

    expect(*state, 0, "EXPTIME = 0.00025 / a double", STREAM("info", "v105_u16_kw"));
    expect(*state, 0, "from frame 77 of inode 123456789", STREAM("info", "v105_u16_kw"));
    expect_json(*state,
                "{\"version\": \"1.05\", \"type\": \"uint16\", \"shape\": [5, 7], \"cnt0\": 12,"
                " \"written\": null, \"keywords\": ["
                "{\"name\": \"NCOADD\", \"value\": -42, \"comment\": \"an integer\"},"
                "{\"name\": \"EXPTIME\", \"value\": 0.00025, \"comment\": \"a double\"},"
                "{\"name\": \"CAMERA\", \"value\": \"wfscam\", \"comment\": \"a string\"}]}",
                JSON_STREAM("info", "v105_u16_kw"));
    uint16_t frame[35];
    for (size_t i = 0; i < COUNT(frame); i++)
        frame[i] = (uint16_t)(12000 + 3 * i);
    expect(*state, 0, "frame 12", STREAM("read", "v105_u16_kw", out.text));
    assert_npy_ends_with(out.text, "(5, 7)", frame, sizeof frame);

    char *after = read_file(path.text, NULL);
    assert_memory_equal(after, before, size);
    assert_int_not_equal(access(named_semaphore_path(*state, "v105_u16_kw", "00").text, F_OK), 0);
    free(after);
    free(before);
}

static void links_readers_and_damaged_files_are_shown(void **state)
{
    expect(*state, 0, "no streams in", STREAM("list"));
    expect_json(*state, TEXT({"streams" : []}), JSON_STREAM("list"));
    raw_stream raw = raw_create(*state, "s", float_2x3);
    assert_int_equal(symlink("s.im.shm", stream_path(*state, "link").text), 0);
    write_file(stream_path(*state, "broken").text, "2.00", 4);
    expect(*state, 0, "link to s.im.shm", STREAM("list"));
    expect(*state, 0, "broken  unusable: ", STREAM("list"));
    expect(*state, 0, "\"error\"", JSON_STREAM("list"));

    char reader[48];
    snprintf(reader, sizeof reader, "read by process %d\n", (int)getpid());
    raw_put(&raw, raw.readers + 4, 4, (uint64_t)getpid());
    expect(*state, 0, reader, STREAM("info", "link"));

    expect(*state, 0, "removed", STREAM("remove", "broken"));
    expect(*state, 0, "removed", STREAM("remove", "link"));
    expect_json(*state,
                "{\"streams\": [{\"name\": \"s\", \"link\": null, \"version\": \"2.00\","
                " \"type\": \"float32\", \"shape\": [2, 3], \"ring_depth\": 0, \"location\": -1,"
                " \"cnt0\": 0}]}",
                JSON_STREAM("list"));
    raw_close(&raw);
}

static void text_from_files_cannot_steer_a_terminal(void **state)
{
    /* Escape, newline, the one-byte and the UTF-8 form of CSI, and an accent that must survive. */
    const char text[] = "\033[2J\n\x9b\xc2\x9b\xc3\xa9", *shown = "?[2J????\xc3\xa9";
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.keywords = 2});
    const size_t fields[] = {AT_NAME, raw.keywords, raw.keywords + 24, raw.keywords + 48};
    for (size_t i = 0; i < COUNT(fields); i++)
        memcpy(raw.bytes + fields[i], text, sizeof text);
    raw_put(&raw, raw.keywords + 16, 1, 'S');
    raw_put(&raw, raw.keywords + 128 + 16, 1, 'D');
    raw_put(&raw, raw.keywords + 128 + 24, 8, UINT64_MAX);
    raw_put(&raw, AT_WRITETIME, 8, INT64_MAX);
    write_file(stream_path(*state, text).text, "", 0);

    const char *const *commands[] = {STREAM("list"), JSON_STREAM("list"), STREAM("info", "s"),
                                     JSON_STREAM("info", "s"), STREAM("write", "s", text)};
    for (size_t i = 0; i < COUNT(commands); i++) {
        rig_output output = run(*state, i == 4, commands[i]);
        const char *printed = i == 4 ? output.err : output.out;
        assert_contains(printed, shown);
        assert_null(strpbrk(printed, "\033\x9b"));
        rig_output_free(&output);
    }
    raw_close(&raw);
}

static void failures_name_their_cause(void **state)
{
    test_path file = path_in(*state, "a.fits"), absent = path_in(*state, "absent");
    expect(*state, 1, "stream \"s\"", STREAM("info", "s"));
    expect(*state, 1, "stream \"s\"", STREAM("remove", "s"));
    expect(*state, 1, "does not exist", STREAM("read", "s", file.text));
    expect(*state, 1, file.text, STREAM("write", "s", file.text));
    expect(absent.text, 1, "MILK_SHM_DIR", STREAM("list"));
    write_image(file.text, -32, SHAPE(2, 3), "", six);
    expect(*state, 1, "is a path", STREAM("write", "a/s", file.text));
    expect(*state, 1, "without .im.shm", STREAM("write", "s.im.shm", file.text));
    expect_json(*state, TEXT({"streams" : []}), JSON_STREAM("list"));

    raw_stream raw = raw_create(*state, "s", (raw_recipe){.type = 11, .element_bytes = 8});
    expect(*state, 1, "complex64", STREAM("read", "s", absent.text));
    raw_close(&raw);
    raw = raw_create(*state, "s", (raw_recipe){.size = {3, 2}, .on_gpu = true});
    expect(*state, 1, "CUDA device 0", STREAM("read", "s", absent.text));
    expect(*state, 1, "CUDA device 0", STREAM("write", "s", file.text));
    raw_close(&raw);
    raw = raw_create(*state, "s", float_2x3);
    expect(*state, 1, "leave out \".gz\"", STREAM("read", "s", path_in(*state, "a.fits.gz").text));
    raw_put(&raw, AT_WRITE, 1, 1);
    expect(*state, 1, "middle of a write", STREAM("read", "s", absent.text));
    assert_int_not_equal(access(absent.text, F_OK), 0);
    raw_close(&raw);
}

static void wrong_usage_exits_with_2(void **state)
{
    expect(*state, 2, "write NAME FILE", RIG_ARGV("aomatmul-ctl", "stream"));
    expect(*state, 2, "\"show\" is not", STREAM("show"));
    expect(*state, 2, "stream list", STREAM("list", "s"));
    expect(*state, 2, "stream read NAME FILE", STREAM("read", "s"));
    expect(*state, 2, "--force", STREAM("remove", "--force"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(every_real_type_goes_in_and_comes_out),
        stream_test(a_shape_must_keep_every_pixel_in_place),
        stream_test(conversion_does_no_silent_damage),
        stream_test(the_hdu_that_fits_or_else_the_largest_is_taken_and_named),
        stream_test(a_frame_of_a_ring_is_one_slice),
        stream_test(a_stream_from_milk_is_described_and_left_as_it_was),
        stream_test(links_readers_and_damaged_files_are_shown),
        stream_test(text_from_files_cannot_steer_a_terminal),
        stream_test(failures_name_their_cause),
        stream_test(wrong_usage_exits_with_2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
