/* The bytes that creating and publishing leave, in every layout. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/raw_stream.h"

static const raw_recipe layouts[] = {
    {.version = "2.00"},
    {.version = "2.00", .write_log = true},
    {.version = "2.00", .dao = true},
    {.version = "2.00", .write_log = true, .dao = true},
    {.version = "2.00", .unrounded = true},
    {.version = "2.00", .unrounded = true, .write_log = true},
    {.version = "1.05"},
    {.version = "1.05", .write_log = true},
    {.version = "1.04"},
};

static void created_files_have_the_documented_bytes(void **state)
{
    const unsigned sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16, 2};
    mode_t mask = umask(077);
    for (unsigned type = 1; type < COUNT(sizes); type++) {
        bool ring = type % 3 == 0, timed = type % 6 == 0;
        aom_stream_spec spec = {type, {3, {3, 5, 7}}, ring, type % 4, type - 1, 1, true, timed};
        int64_t before = aom_clock_read(CLOCK_TAI);
        aom_stream_close(must_create(*state, "ours", spec));

        struct stat status;
        assert_int_equal(stat(stream_path(*state, "ours").text, &status), 0);
        assert_int_equal(status.st_mode & 07777, 0666);
        assert_true(status.st_blocks * 512 >= status.st_size);

        raw_recipe recipe = {.type = type, .element_bytes = sizes[type], .size = {7, 5, 3}};
        recipe.imagetype = timed ? 0x20001 : ring ? 1 : 2;
        recipe.keywords = type % 4;
        recipe.semaphores = type - 1;
        raw_stream ours = raw_map(*state, "ours"), wanted = raw_create(*state, "want", recipe);
        assert_in_range(raw_time(&ours, AT_CREATIONTIME), before, aom_clock_read(CLOCK_TAI));
        memcpy(wanted.bytes + AT_CREATIONTIME, ours.bytes + AT_CREATIONTIME, 16);
        memcpy(wanted.bytes + AT_LASTACCESSTIME, ours.bytes + AT_CREATIONTIME, 16);
        memcpy(wanted.bytes + AT_NAME, "ours", sizeof "ours");
        raw_put(&wanted, AT_CREATOR, 4, (uint64_t)getpid());
        raw_put(&wanted, AT_OWNER, 4, 1);
        raw_put(&wanted, AT_INODE, 8, status.st_ino);
        assert_int_equal(ours.size, wanted.size);
        assert_memory_equal(ours.bytes, wanted.bytes, ours.size);
        raw_close(&ours);
        raw_close(&wanted);
    }
    umask(mask);
}

/* Publishes frame f by hand, into a timed ring of 3 slices of 70 bytes with a history of 4. */
static void publish_by_hand(const raw_stream *raw, const raw_recipe *recipe, uint64_t f,
                            const void *pixels, const unsigned char *time)
{
    size_t slice = f % 3, slot = f % 4, entry = raw->write_log + 32 * (f % 100);
    memcpy(raw->bytes + raw->pixels + 70 * slice, pixels, 70);
    memcpy(raw->bytes + raw->slice_records + 16 * slice, time, 16);
    memcpy(raw->bytes + raw->slice_records + 48 + 16 * slice, time, 16);
    raw_put(raw, raw->slice_records + 96 + 8 * slice, 8, f);
    memcpy(raw->bytes + raw->history + 210 * slot, raw->bytes + raw->pixels, 210);
    raw_put(raw, AT_CBINDEX, 4, slot);
    raw_put(raw, AT_CBCYCLE, 8, f / 4);
    memcpy(raw->bytes + AT_ATIME, time, 16);
    memcpy(raw->bytes + AT_WRITETIME, time, 16);
    raw_put(raw, AT_CNT1, 8, slice);
    raw_put(raw, AT_CNT0, 8, f);
    if (recipe->write_log) {
        raw_put(raw, AT_WCBINDEX, 4, f % 100);
        raw_put(raw, AT_WCBCYCLE, 8, f / 100);
        raw_put(raw, entry, 8, f);
        raw_put(raw, entry + 8, 4, (uint64_t)getpid());
        memcpy(raw->bytes + entry + 16, time, 16);
    }
    for (size_t i = 0; i < 10; i++)
        raw_put(raw, raw->writers + 4 * i, 4, (uint64_t)getpid());
    for (size_t i = 0; recipe->version[0] == '2' && i <= 10; i++)
        raw_put(raw, raw->semaphores + 32 * i, 4, f < 10 ? f : 10);
}

static void publishing_leaves_the_documented_bytes_in_every_layout(void **state)
{
    aom_error error;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(layouts); i++) {
        raw_recipe recipe = layouts[i];
        recipe.size[0] = 7, recipe.size[1] = 5, recipe.size[2] = 3;
        recipe.imagetype = 0x20001, recipe.history = 4, recipe.keywords = 1;
        raw_stream ours = raw_create(*state, "ours", recipe);
        raw_stream wanted = raw_create(*state, "want", recipe);
        memcpy(wanted.bytes + AT_NAME, "ours", sizeof "ours");
        aom_stream *stream = must_open(*state, "ours");

        for (uint64_t f = 1; f <= 102; f++) {
            uint16_t pixels[35], found[35];
            uint64_t count;
            for (size_t p = 0; p < COUNT(pixels); p++)
                pixels[p] = (uint16_t)random_next(&seed);
            int64_t before = aom_clock_read(CLOCK_TAI);
            assert_ok(aom_stream_write(stream, pixels, NULL, &error));
            assert_in_range(raw_time(&ours, AT_WRITETIME), before, aom_clock_read(CLOCK_TAI));
            publish_by_hand(&wanted, &recipe, f, pixels, ours.bytes + AT_WRITETIME);
            assert_memory_equal(ours.bytes, wanted.bytes, ours.size);
            assert_ok(aom_stream_read(stream, found, &count, 0, &error));
            assert_int_equal(count, f);
            assert_memory_equal(found, pixels, sizeof pixels);
        }
        assert_int_equal(aom_stream_sem_drain(stream, 9), 10);
        assert_ok(aom_stream_remove(*state, "ours", &error));
        aom_stream_close(stream);
        raw_close(&ours);
        raw_close(&wanted);
    }
}

static void the_trace_is_passed_down_a_chain(void **state)
{
    aom_error error;
    aom_stream *chain[13];
    float pixel = 0;
    int64_t before = aom_clock_read(CLOCK_TAI);
    for (size_t i = 0; i < COUNT(chain); i++) {
        char name[] = {(char)('a' + i), '\0'};
        chain[i] = must_create(*state, name, (aom_stream_spec){AOM_FLOAT32, .shape = {1, {1}}});
        aom_trigger trigger = {i ? chain[i - 1] : NULL, 100 + i, (int)(i % 2) - 1,
                               aom_now() - 1000 * AOM_SECOND};
        assert_ok(aom_stream_write(chain[i], &pixel, i ? &trigger : NULL, &error));
    }
    aom_trace_entry entry;
    for (unsigned depth = 0; depth < 10; depth++) {
        assert_true(aom_stream_trace(chain[12], depth, &entry));
        assert_int_equal(entry.count, 112 - depth);
        assert_int_equal(entry.inode, aom_stream_describe(chain[11 - depth])->inode);
        assert_int_equal(entry.pid, getpid());
        assert_int_equal(entry.mode, depth % 2 ? 3 : 1);
        assert_int_equal(entry.semaphore, depth % 2 ? 0 : -1);
        assert_int_equal(entry.status, 2);
        assert_in_range(entry.published.tv_sec, before / AOM_SECOND,
                        aom_clock_read(CLOCK_TAI) / AOM_SECOND);
        assert_in_range(entry.published.tv_sec - entry.started.tv_sec, 999, 1100);
    }

    /* A shorter chain leaves nothing of the longer one behind. */
    aom_trigger trigger = {chain[0], 7, -1, aom_now()};
    assert_ok(aom_stream_write(chain[12], &pixel, &trigger, &error));
    for (unsigned depth = 1; aom_stream_trace(chain[12], depth, &entry); depth++)
        assert_int_equal(entry.pid, 0);
    for (size_t i = 0; i < COUNT(chain); i++)
        aom_stream_close(chain[i]);
}

static void keywords_are_replaced_by_name_or_take_a_free_slot(void **state)
{
    aom_error error;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.version = "1.05", .keywords = 2});
    aom_stream *stream = must_open(*state, "s");
    aom_keyword full = {"SIXTEEN_LETTERS_", 'S', .text = "sixteen letters!"}, found;
    memset(full.comment, 'c', 80);
    assert_ok(aom_stream_set_keyword(stream, &(aom_keyword){"A", 'L', .integer = 1}, &error));
    assert_ok(aom_stream_set_keyword(stream, &full, &error));
    assert_int_equal(aom_stream_set_keyword(stream, &(aom_keyword){"B", .type = 'L'}, &error),
                     ENOSPC);
    assert_contains(error.message, "no room for keyword B");
    assert_int_equal(aom_stream_set_keyword(stream, &(aom_keyword){"A", .type = 'X'}, &error),
                     EINVAL);

    raw_put(&raw, raw.keywords + 16, 1, 'N');
    assert_ok(aom_stream_set_keyword(stream, &full, &error));
    assert_int_equal(raw_get(&raw, raw.keywords + 128 + 40, 8), 1);
    assert_true(aom_stream_keyword(stream, 0, &found) && found.type == 'N');
    assert_true(aom_stream_keyword(stream, 1, &found));
    assert_string_equal(found.name, full.name);
    assert_string_equal(found.text, full.text);
    assert_string_equal(found.comment, full.comment);
    aom_stream_close(stream);
    raw_close(&raw);
}

static void impossible_streams_are_not_created(void **state)
{
    const struct {
        aom_stream_spec spec;
        const char *cause;
    } cases[] = {
        {{0, .shape = {1, {1}}}, "not a pixel type"},
        {{AOM_UINT8, .shape = {4, {1, 1, 1, 1}}}, "1 to 3 axes"},
        {{AOM_UINT8, .shape = {2, {3, 0}}}, "length 0"},
        {{AOM_UINT8, .shape = {1, {(size_t)1 << 32}}}, "too long"},
        {{AOM_UINT8, .shape = {3, {UINT32_MAX, UINT32_MAX, UINT32_MAX}}}, "limit"},
        {{AOM_UINT8, {2, {3, 3}}, .ring = true}, "a ring has 3 axes"},
        {{AOM_UINT8, {2, {3, 3}}, .timed = true}, "only a ring"},
        {{AOM_UINT8, {1, {1}}, .keywords = 65536}, "at most 65535"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_error error;
        aom_stream *stream;
        assert_int_not_equal(aom_stream_create(*state, "s", &cases[i].spec, &stream, &error), 0);
        assert_null(stream);
        assert_contains(error.message, "stream \"s\"");
        assert_contains(error.message, cases[i].cause);
        assert_int_not_equal(access(stream_path(*state, "s").text, F_OK), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(created_files_have_the_documented_bytes),
        stream_test(publishing_leaves_the_documented_bytes_in_every_layout),
        stream_test(the_trace_is_passed_down_a_chain),
        stream_test(keywords_are_replaced_by_name_or_take_a_free_slot),
        stream_test(impossible_streams_are_not_created),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
