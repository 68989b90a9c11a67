/* Files written by ImageStreamIO itself: we read what it wrote, and write what it would. */
#include <stdio.h>
#include <string.h>

#include "stream/inspect.h"
#include "support/raw_stream.h"

/* Pixel i of frame f is per_frame * f + per_pixel * i, except in the control matrix. */
typedef struct content {
    aom_stream_spec spec;
    uint64_t count, cnt1;
    double per_frame, per_pixel;
    unsigned history;
    int held[5]; /* the frame in each slice of a ring, or in each slot of a history */
} content;

static const content f32_2d = {
    {.type = AOM_FLOAT32, .shape = {2, {6, 8}}}, 3, 0, 100, 0.25, 0, {0}};
static const content u16_kw = {
    {.type = AOM_UINT16, .shape = {2, {5, 7}}, .keywords = 4}, 12, 0, 1000, 3, 0, {0}};
static const content u16_ring = {
    {AOM_UINT16, {3, {5, 4, 6}}, .ring = true, .timed = true}, 7, 1, 1000, 1, 0, {6, 7, 3, 4, 5}};
static const content f32_ring = {
    {AOM_FLOAT32, {3, {3, 3, 4}}, .ring = true}, 5, 1, 100, 1, 0, {4, 5, 3}};
static const content f32_cb = {
    {AOM_FLOAT32, {2, {3, 5}}, .keywords = 2}, 6, 0, 100, 0.5, 4, {4, 5, 6, 3}};
static const content f32_cm = {{.type = AOM_FLOAT32, .shape = {3, {5, 6, 8}}}, 1, 0, 0, 0, 0, {0}};
static const content u8_1d = {
    {AOM_UINT8, {1, {13}}, .keywords = 1, .semaphores = 3}, 2, 0, 50, 2, 0, {0}};

typedef struct golden {
    const char *name, *version, *variant;
    const content *content;
    size_t bytes, pixels, keywords, readers, trace;
} golden;

static const golden files[] = {
    {"v200wh_u16_kw", "2.00", "WRITEHISTORY", &u16_kw, 5336, 400, 472, 1336, 1496},
    {"v200early_u16_kw", "2.00", "unrounded", &u16_kw, 2118, 384, 454, 1318, 1478},
    {"v200daowh_u16_kw", "2.00", "WRITEHISTORY, DAO_COMPAT", &u16_kw, 9448, 4512, 4584, 5448, 5608},
    {"v200dao_u16_kw", "2.00", "DAO_COMPAT", &u16_kw, 6232, 4496, 4568, 5432, 5592},
    {"v200_f32_2d", "2.00", "plain", &f32_2d, 1728, 384, 576, 928, 1088},
    {"v200_u16_kw", "2.00", "plain", &u16_kw, 2120, 384, 456, 1320, 1480},
    {"v200_u16_ring", "2.00", "plain", &u16_ring, 1976, 384, 624, 976, 1136},
    {"v200_f32_cb", "2.00", "plain", &f32_cb, 2288, 384, 448, 1056, 1216},
    {"v200_f32_cm", "2.00", "plain", &f32_cm, 2496, 384, 1344, 1696, 1856},
    {"v200_f32_ring_plain", "2.00", "plain", &f32_ring, 1680, 384, 528, 880, 1040},
    {"v200_u8_1d_3sem", "2.00", "plain", &u8_1d, 1360, 384, 400, 656, 720},
    {"v105wh_u16_kw", "1.05", "WRITEHISTORY", &u16_kw, 7062, 400, 470, 3062, 3222},
    {"v105_f32_2d", "1.05", "plain", &f32_2d, 3456, 384, 576, 2656, 2816},
    {"v105_u16_kw", "1.05", "plain", &u16_kw, 3846, 384, 454, 3046, 3206},
    {"v105_u16_ring", "1.05", "plain", &u16_ring, 3704, 384, 624, 2704, 2864},
    {"v105_f32_cb", "1.05", "plain", &f32_cb, 4012, 384, 444, 2780, 2940},
    {"v105_f32_cm", "1.05", "plain", &f32_cm, 4224, 384, 1344, 3424, 3584},
    {"v104_f32_2d", "1.04", "plain", &f32_2d, 1376, 384, 576, 576, 736},
    {"v104_u16_kw", "1.04", "plain", &u16_kw, 1766, 384, 454, 966, 1126},
};

static const aom_keyword keywords[] = {
    {"NCOADD", 'L', .integer = -42, .comment = "an integer"},
    {"EXPTIME", 'D', .real = 0.00025, .comment = "a double"},
    {"CAMERA", 'S', .text = "wfscam", .comment = "a string"},
};

typedef union frame_data {
    float f32[240];
    uint16_t u16[240];
    uint8_t u8[240];
} frame_data;

static void copy_golden(const char *directory, const char *name, const char *as)
{
    size_t size;
    char *bytes = read_file(data_file(stream_path("streams", name).text).text, &size);
    write_file(stream_path(directory, as).text, bytes, size);
    free(bytes);
}

/* Returns the frame's size in bytes. */
static size_t make_frame(const content *kind, uint64_t f, frame_data *frame)
{
    size_t pixels = aom_shape_count(&kind->spec.shape);
    if (kind->spec.ring)
        pixels /= kind->spec.shape.length[0];
    for (size_t i = 0; i < pixels; i++) {
        double value = kind == &f32_cm ? (double)(i % 17) / 8 - 1
                                       : kind->per_frame * (double)f + kind->per_pixel * (double)i;
        if (kind->spec.type == AOM_FLOAT32)
            frame->f32[i] = (float)value;
        else if (kind->spec.type == AOM_UINT16)
            frame->u16[i] = (uint16_t)value;
        else
            frame->u8[i] = (uint8_t)value;
    }
    return pixels * aom_type_size(kind->spec.type);
}

static void check_description(const aom_stream *stream, const golden *file)
{
    const content *kind = file->content;
    const aom_stream_info *info = aom_stream_describe(stream);
    assert_string_equal(info->version, file->version);
    assert_int_equal(info->type, kind->spec.type);
    assert_int_equal(info->shape.axes, kind->spec.shape.axes);
    assert_memory_equal(info->shape.length, kind->spec.shape.length, sizeof info->shape.length);
    assert_int_equal(info->ring_depth, kind->spec.ring ? kind->spec.shape.length[0] : 0);
    assert_int_equal(info->keywords, kind->spec.keywords);
    assert_int_equal(info->semaphores, kind->spec.semaphores ? kind->spec.semaphores : 10);
    assert_int_equal(info->trace_entries, 10);
    assert_int_equal(info->history_depth, kind->history);
    assert_int_equal(info->location, -1);

    aom_stream_status status = aom_stream_inspect(stream);
    bool current = file->version[0] == '2';
    bool stamped = current && strcmp(file->variant, "unrounded") != 0;
    assert_string_equal(status.variant, file->variant);
    assert_int_equal(status.timed_ring, kind->spec.timed);
    assert_int_equal(status.cnt0, kind->count);
    assert_int_equal(status.cnt1, kind->cnt1);
    assert_int_equal(status.cnt2, 0);
    assert_false(status.writing);
    assert_int_equal(status.acquired.tv_sec != 0, stamped);
    assert_int_equal(status.written.tv_sec != 0, stamped);

    aom_semaphore_status semaphore;
    for (int i = 0; aom_stream_inspect_semaphore(stream, i, &semaphore); i++) {
        assert_int_equal(semaphore.value, !current ? 0 : kind->count < 10 ? kind->count : 10);
        assert_int_equal(semaphore.reader, kind == &u16_kw && i == 2 ? 2000000002 : -1);
    }
}

static void check_records(const aom_stream *stream, const content *kind)
{
    aom_keyword found;
    for (unsigned i = 0; i < kind->spec.keywords; i++) {
        aom_keyword wanted = kind == &u16_kw && i < 3 ? keywords[i] : (aom_keyword){.type = 'N'};
        assert_true(aom_stream_keyword(stream, i, &found));
        assert_int_equal(found.type, wanted.type);
        assert_string_equal(found.name, wanted.name);
        assert_string_equal(found.text, wanted.text);
        assert_string_equal(found.comment, wanted.comment);
        assert_true(found.integer == wanted.integer && found.real == wanted.real);
    }
    assert_false(aom_stream_keyword(stream, kind->spec.keywords, &found));

    aom_trace_entry entry;
    const aom_trace_entry marked = {
        3, 2000000001, 4, 2, 123456789, 77, {1700000000, 111}, {1700000000, 222}};
    const aom_trace_entry empty = {.semaphore = -1};
    for (unsigned i = 0; i < 10; i++) {
        assert_true(aom_stream_trace(stream, i, &entry));
        assert_memory_equal(&entry, kind == &u16_kw && i == 0 ? &marked : &empty, sizeof entry);
    }
    assert_false(aom_stream_trace(stream, 10, &entry));
}

static void every_file_reads_as_documented(void **state)
{
    aom_error error;
    for (const golden *file = files; file < files + COUNT(files); file++) {
        copy_golden(*state, file->name, file->name);
        aom_stream *stream = must_open(*state, file->name);
        check_description(stream, file);
        check_records(stream, file->content);

        frame_data wanted, found;
        uint64_t count;
        size_t bytes = make_frame(file->content, file->content->count, &wanted);
        assert_ok(aom_stream_read(stream, &found, &count, 0, &error));
        assert_int_equal(count, file->content->count);
        assert_memory_equal(&found, &wanted, bytes);
        aom_stream_close(stream);
    }
}

static void check_held_frames(const raw_stream *raw, const golden *file)
{
    const content *kind = file->content;
    size_t records = file->trace + 640;
    size_t first = kind->history ? records + 48 * (size_t)kind->history : file->pixels;
    for (size_t i = 0; i < COUNT(kind->held) && kind->held[i] != 0; i++) {
        frame_data wanted;
        int64_t f = kind->held[i], acquired = (1700000000 + f) * 1000000000 + 1000 * f;
        size_t bytes = make_frame(kind, (uint64_t)f, &wanted);
        assert_memory_equal(raw->bytes + first + i * bytes, &wanted, bytes);
        if (kind->spec.timed) {
            assert_int_equal(raw_time(raw, records + 16 * i), acquired);
            assert_int_equal(raw_time(raw, records + 80 + 16 * i), acquired + 500);
            assert_int_equal(raw_get(raw, records + 160 + 8 * i, 8), f);
        }
    }
}

static void publishing_continues_every_file(void **state)
{
    aom_error error;
    for (const golden *file = files; file < files + COUNT(files); file++) {
        const content *kind = file->content;
        copy_golden(*state, file->name, file->name);
        raw_stream raw = raw_map(*state, file->name);
        assert_int_equal(raw.size, file->bytes);
        check_held_frames(&raw, file);

        frame_data frame;
        size_t bytes = make_frame(kind, kind->count + 1, &frame);
        aom_stream *stream = must_open(*state, file->name);
        aom_trigger trigger = {.count = 55, .semaphore = -1};
        assert_ok(aom_stream_write(stream, &frame, &trigger, &error));
        aom_stream_close(stream);

        size_t slice = kind->spec.ring ? kind->cnt1 + 1 : 0;
        assert_memory_equal(raw.bytes + file->pixels + slice * bytes, &frame, bytes);
        assert_int_equal(raw_get(&raw, AT_CNT0, 8), kind->count + 1);
        assert_int_equal(raw_get(&raw, file->trace + 56, 8), 55);
        assert_int_equal(raw_get(&raw, file->readers, 4), UINT32_MAX);
        if (kind == &u16_kw)
            assert_string_equal((char *)raw.bytes + file->keywords, "NCOADD");
        if (kind->history) {
            assert_int_equal(raw_get(&raw, AT_CBINDEX, 4), 3);
            assert_int_equal(raw_get(&raw, AT_CBCYCLE, 8), 1);
            assert_memory_equal(raw.bytes + raw.size - bytes, &frame, bytes);
        }
        if (strstr(file->variant, "WRITEHISTORY")) {
            assert_int_equal(raw_get(&raw, AT_WCBINDEX, 4), 13);
            for (size_t f = 1; f <= 13; f++)
                assert_int_equal(raw_get(&raw, raw.size - 3200 + 32 * f, 8), f);
        }
        raw_close(&raw);
    }
}

/* Blanks the clocks, PIDs, the inode, and the markers that the test writer stored by hand. */
static void blank_incidentals(const raw_stream *raw, const golden *file)
{
    memset(raw->bytes + AT_CREATIONTIME, 0, AT_OWNER - AT_CREATIONTIME);
    memset(raw->bytes + AT_INODE, 0, 8);
    size_t semaphores = raw_get(raw, AT_SEM, 2);
    memset(raw->bytes + file->readers + (file->trace - file->readers) / 4, 0, 4 * semaphores);
    if (file->content == &u16_kw) {
        memset(raw->bytes + file->readers + 8, 0, 4);
        memset(raw->bytes + file->trace, 0, 64);
    }
    if (file->content->spec.timed)
        memset(raw->bytes + file->trace + 640, 0, 160);
}

static void we_create_and_publish_the_same_bytes(void **state)
{
    aom_error error;
    for (const golden *file = files; file < files + COUNT(files); file++) {
        const content *kind = file->content;
        if (strncmp(file->name, "v200_", 5) != 0 || kind->history)
            continue;
        copy_golden(*state, file->name, "theirs");
        aom_stream *stream = must_create(*state, file->name, kind->spec);
        raw_stream ours = raw_map(*state, file->name), theirs = raw_map(*state, "theirs");
        if (kind->spec.ring)
            raw_put(&ours, AT_CNT1, 8, kind->spec.shape.length[0] - 1);
        for (size_t i = 0; kind == &u16_kw && i < COUNT(keywords); i++)
            assert_ok(aom_stream_set_keyword(stream, &keywords[i], &error));
        for (uint64_t f = 1; f <= kind->count; f++) {
            frame_data frame;
            make_frame(kind, f, &frame);
            assert_ok(aom_stream_write(stream, &frame, NULL, &error));
        }
        aom_stream_close(stream);

        assert_int_equal(ours.size, theirs.size);
        blank_incidentals(&ours, file);
        blank_incidentals(&theirs, file);
        assert_memory_equal(ours.bytes, theirs.bytes, ours.size);
        raw_close(&ours);
        raw_close(&theirs);
    }
}

static void matrix_times_frame_is_the_documented_product(void **state)
{
    aom_error error;
    const double product[] = {-781.46875, -463.65625, -131.5, 215.0, 575.84375};
    const char *names[] = {"v200_f32_cm", "v200_f32_2d"};
    frame_data data[2];
    for (size_t i = 0; i < 2; i++) {
        copy_golden(*state, names[i], names[i]);
        aom_stream *stream = must_open(*state, names[i]);
        assert_ok(aom_stream_read(stream, &data[i], NULL, 0, &error));
        aom_stream_close(stream);
    }
    for (size_t row = 0; row < 5; row++) {
        double sum = 0;
        for (size_t column = 0; column < 48; column++)
            sum += (double)data[0].f32[48 * row + column] * data[1].f32[column];
        assert_true(sum == product[row]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(every_file_reads_as_documented),
        stream_test(publishing_continues_every_file),
        stream_test(we_create_and_publish_the_same_bytes),
        stream_test(matrix_times_frame_is_the_documented_product),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
