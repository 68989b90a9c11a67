/* No torn frame passes for whole, and no frame passes for another. */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/raw_stream.h"

/* A ring of uint64 slices, one pixel each, which holds the frame's number. */
static raw_stream make_ring(const char *directory, unsigned depth, unsigned imagetype)
{
    raw_recipe recipe = {.type = 7, .element_bytes = 8, .size = {1, 1, depth}};
    recipe.imagetype = imagetype;
    return raw_create(directory, "ring", recipe);
}

/* The frame that a peek gives, or -1. Its label must match its pixel. */
static int64_t peeked(const aom_stream *stream)
{
    aom_frame frame;
    if (!aom_stream_peek(stream, &frame))
        return -1;
    assert_int_equal(*(const uint64_t *)frame.pixels, frame.count);
    assert_true(aom_stream_intact(stream, &frame));
    return (int64_t)frame.count;
}

static void a_frame_is_good_until_the_writer_comes_round(void **state)
{
    aom_error error;
    for (size_t depth = 0; depth <= 4; depth++) {
        aom_stream_spec spec = {
            AOM_UINT64, {3, {depth ? depth : 1, 1, 1}}, .ring = depth > 0, .replace = true};
        aom_stream *stream = must_create(*state, "s", spec);
        aom_frame frame;
        assert_ok(aom_stream_write(stream, &(uint64_t){1}, NULL, &error));
        assert_true(aom_stream_peek(stream, &frame));
        for (uint64_t f = 2; f <= 9; f++) {
            *(uint64_t *)aom_stream_begin_write(stream) = f;
            assert_int_equal(aom_stream_intact(stream, &frame), f <= depth);
            assert_int_equal(peeked(stream), depth > 1 ? (int64_t)f - 1 : -1);
            aom_stream_end_write(stream, NULL);
            assert_int_equal(aom_stream_intact(stream, &frame), f <= depth);
            assert_int_equal(peeked(stream), f);
        }
        aom_stream_close(stream);
    }
}

/* Looks after every store of a camera that never lowers its flag. */
static void follow_camera(const raw_stream *raw, unsigned depth, int label_step,
                          const aom_stream *stream)
{
    for (uint64_t f = 1; f <= 9; f++) {
        size_t slice = f % depth, label = raw->slice_records + 32 * (size_t)depth + 8 * slice;
        raw_put(raw, raw->pixels + 8 * slice, 8, f);
        if (label_step == 1)
            raw_put(raw, label, 8, f);
        assert_int_equal(peeked(stream), f - 1);
        raw_put(raw, AT_CNT1, 8, slice);
        assert_int_equal(peeked(stream), -1);
        assert_int_equal(peeked(stream), -1);
        raw_put(raw, AT_CNT0, 8, f);
        assert_int_equal(peeked(stream), f);
        if (label_step == 2)
            raw_put(raw, label, 8, f);
    }
}

static void a_ring_is_readable_while_its_flag_stays_up(void **state)
{
    /* Slice counters: none, stored before cnt0, stored after it. */
    for (int label_step = 0; label_step <= 2; label_step++)
        for (unsigned depth = 2; depth <= 4; depth++) {
            raw_stream raw = make_ring(*state, depth, label_step ? 0x20001 : 1);
            raw_put(&raw, AT_WRITE, 1, 1);
            aom_stream *stream = must_open(*state, "ring");
            follow_camera(&raw, depth, label_step, stream);
            aom_stream_close(stream);
            raw_close(&raw);
        }
}

static void a_ring_whose_writer_restarts_is_followed_again(void **state)
{
    raw_stream raw = make_ring(*state, 4, 1);
    aom_stream *stream = must_open(*state, "ring");
    raw_put(&raw, AT_WRITE, 1, 1);
    for (uint64_t f = 1; f <= 3; f++) {
        raw_put(&raw, raw.pixels + 8 * ((f + 2) % 4), 8, f);
        raw_put(&raw, AT_CNT1, 8, (f + 2) % 4);
        raw_put(&raw, AT_CNT0, 8, f);
        assert_int_equal(peeked(stream), f == 1 ? -1 : (int64_t)f);
    }
    aom_stream_close(stream);
    raw_close(&raw);
}

static void cnt1_matters_only_in_a_ring_and_only_in_range(void **state)
{
    const unsigned cases[][3] = {
        {3, 1, false}, {3, 0x20001, false}, {1, 0x20001, true}, {3, 2, true}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_error error;
        uint64_t pixels[3];
        raw_stream raw = make_ring(*state, cases[i][0], cases[i][1]);
        raw_put(&raw, AT_CNT1, 8, 3);
        aom_stream *stream = must_open(*state, "ring");
        int code = aom_stream_read(stream, pixels, NULL, AOM_MS, &error);
        assert_int_equal(code, cases[i][2] ? 0 : ETIMEDOUT);
        if (code != 0)
            assert_contains(error.message, "slice 3");
        aom_stream_close(stream);
        raw_close(&raw);
    }
}

static void a_dead_writers_flag_ends_in_an_error(void **state)
{
    aom_error error;
    float pixel;
    aom_stream *stream =
        must_create(*state, "s", (aom_stream_spec){AOM_FLOAT32, .shape = {1, {1}}});
    aom_stream_begin_write(stream);
    assert_int_equal(aom_stream_read(stream, &pixel, NULL, 2 * AOM_MS, &error), ETIMEDOUT);
    assert_contains(error.message, "middle of a write");
    aom_stream_close(stream);
}

enum {
    PIXELS = 256,
    RACED_FRAMES = 100000
};

static _Noreturn void write_flat_out(aom_stream *stream)
{
    for (uint64_t f = 1; f <= RACED_FRAMES; f++) {
        volatile uint64_t *pixels = aom_stream_begin_write(stream);
        for (size_t i = 0; i < PIXELS; i++)
            pixels[i] = f;
        aom_stream_end_write(stream, NULL);
        for (uint64_t i = 0; i < f % 32; i++)
            aom_relax();
    }
    _exit(0);
}

static void a_racing_writer_never_slips_a_torn_frame_through(void **state)
{
    for (size_t kind = 0; kind < 4; kind++) {
        aom_stream_spec spec = {AOM_UINT64,
                                {3, {kind ? kind / 2 + 2 : 1, 1, PIXELS}},
                                .ring = kind > 0,
                                .timed = kind == 3,
                                .replace = true};
        aom_stream *stream = must_create(*state, "s", spec);
        pid_t writer = fork();
        if (writer == 0)
            write_flat_out(stream);
        for (uint64_t count = 0, last = 0; count < RACED_FRAMES; last = count) {
            aom_error error;
            uint64_t pixels[PIXELS], wrong = 0;
            assert_ok(aom_stream_read(stream, pixels, &count, PATIENCE, &error));
            for (size_t i = 0; i < PIXELS; i++)
                wrong += pixels[i] != count;
            assert_int_equal(wrong, 0);
            assert_true(count >= last);
        }
        must_succeed(writer);
        aom_stream_close(stream);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(a_frame_is_good_until_the_writer_comes_round),
        stream_test(a_ring_is_readable_while_its_flag_stays_up),
        stream_test(a_ring_whose_writer_restarts_is_followed_again),
        stream_test(cnt1_matters_only_in_a_ring_and_only_in_range),
        stream_test(a_dead_writers_flag_ends_in_an_error),
        stream_test(a_racing_writer_never_slips_a_torn_frame_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
