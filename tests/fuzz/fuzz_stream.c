/* A stream's header, and then the file in use. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/harness.h"
#include "stream/handle.h"
#include "stream/inspect.h"

typedef unsigned __int128 wide;

enum {
    ROUNDED = 1,
    WRITE_LOG = 2,
    DAO = 4,
    BUILDS = 8
};

static wide count_pixels(const milk_header *header)
{
    wide count = 1;
    for (int axis = 0; axis < header->naxis && axis < 3; axis++)
        count *= header->size[axis];
    return count;
}

static wide pixel_bytes(const milk_header *header)
{
    return count_pixels(header) * aom_type_size((aom_type)header->datatype);
}

/* The length of the file that a milk with those build options would create. */
static wide file_bytes(const milk_header *header, unsigned build)
{
    bool named = header->version[0] == '1', oldest = header->version[3] == '4';
    wide step = build & ROUNDED ? 8 : 1, pixels = pixel_bytes(header), semaphores = header->sem;
    wide sections[] = {header->location < 0 ? pixels : 0,
                       header->CBsize * pixels,
                       4 * semaphores,
                       4 * semaphores,
                       4 * semaphores,
                       4 * semaphores};
    wide total = 384 + (build & DAO ? 4112 : 0) + (build & WRITE_LOG ? 16 + 3200 : 0);
    for (size_t i = 0; i < COUNT(sections); i++)
        total += (sections[i] + step - 1) / step * step;
    total += oldest ? 0 : named ? 208 * semaphores : 32 * (semaphores + 1);
    total += (header->imagetype & 0xF000F) == 0x20001 ? (wide)40 * header->size[2] : 0;
    return total + (wide)128 * header->NBkw + (wide)64 * header->NBproctrace +
           (wide)48 * header->CBsize;
}

static void check_layout(const milk_header *header, const aom_layout *layout, size_t length)
{
    const aom_stream_info *info = &layout->info;
    bool known = false;
    for (unsigned build = 0; build < BUILDS; build++)
        known |= file_bytes(header, build) == length;
    require(known && layout->file_bytes == length && layout->data_bytes == pixel_bytes(header));
    require(aom_shape_count(&info->shape) == count_pixels(header) && layout->data_bytes > 0);
    require(layout->frame_bytes * (info->ring_depth ? info->ring_depth : 1) == layout->data_bytes);
    require(layout->frame_bytes == info->frame_pixels * aom_type_size(info->type));
    const wide sections[][2] = {
        {layout->pixels, layout->data_bytes},
        {layout->keywords, (wide)128 * info->keywords},
        {layout->semaphores, (wide)32 * info->semaphores},
        {layout->log_semaphore, 32},
        {layout->reader_pids, (wide)4 * info->semaphores},
        {layout->writer_pids, (wide)4 * info->semaphores},
        {layout->trace, (wide)64 * info->trace_entries},
        {layout->slice_atimes, (wide)16 * info->ring_depth},
        {layout->slice_writetimes, (wide)16 * info->ring_depth},
        {layout->slice_counts, (wide)8 * info->ring_depth},
        {layout->history, (wide)layout->data_bytes * info->history_depth},
        {layout->write_log, 3200},
    };
    wide end = MILK_HEADER_BYTES;
    for (size_t i = 0; i < COUNT(sections); i++) {
        require(sections[i][0] == 0 || sections[i][0] >= end);
        end = sections[i][0] ? sections[i][0] + sections[i][1] : end;
    }
    require(end <= length);
}

static bool recognise(const char *data, size_t size, size_t length, aom_layout *layout)
{
    aom_error error = {0};
    int code = aom_layout_recognise(data, size, length, layout, &error);
    if (code == 0)
        check_layout((const milk_header *)data, layout, length);
    else
        require_refusal(code, &error, "");
    return code == 0;
}

static void check_reading(const aom_stream *stream, const char *data, const aom_layout *layout)
{
    const milk_header *header = (const milk_header *)data;
    bool ring = layout->info.ring_depth > 1;
    aom_frame frame;
    if (aom_stream_peek(stream, &frame)) {
        size_t slice = ring ? header->cnt1 : 0;
        require(layout->pixels && (ring ? slice < layout->info.ring_depth : !header->write));
        require(frame.count == header->cnt0 && aom_stream_intact(stream, &frame));
        require(memcmp(frame.pixels, data + layout->pixels + slice * layout->frame_bytes,
                       layout->frame_bytes) == 0);
    } else {
        require(!layout->pixels || ring || header->write);
    }
    aom_keyword keyword;
    for (unsigned slot = 0; aom_stream_keyword(stream, slot, &keyword); slot++)
        require(slot < header->NBkw && strlen(keyword.name) <= 16 && strlen(keyword.text) <= 16);
    for (unsigned i = 0; aom_stream_trace(stream, i, &(aom_trace_entry){0}); i++)
        require(i < header->NBproctrace);
    require(strlen(aom_stream_inspect(stream).header_name) <= MILK_NAME_MAX);
}

/* Whatever the counters and semaphores held, a frame that is published can be read back. */
static void check_writing(aom_stream *stream, const char *pixels, const aom_layout *layout)
{
    aom_error error = {0};
    uint64_t before = aom_stream_count(stream), count = 0;
    aom_trigger trigger = {stream, before, -1, 0};
    int code = aom_stream_write(stream, pixels, &trigger, &error);
    if (!layout->pixels) {
        require_refusal(code, &error, "CUDA");
        return;
    }
    char *back = malloc(layout->frame_bytes);
    require_ok(code);
    require_ok(aom_stream_read(stream, back, &count, 0, &error));
    require(count == before + 1 && memcmp(back, pixels, layout->frame_bytes) == 0);
    require(!aom_stream_is_stale(stream));
    free(back);
}

static bool attempt(const char *data, size_t size)
{
    aom_layout layout;
    /* Files far too long to be inputs need only their header and length. */
    for (unsigned build = 0; size >= MILK_HEADER_BYTES && build < BUILDS; build++)
        recognise(data, size, (size_t)file_bytes((const milk_header *)data, build), &layout);
    bool sound = recognise(data, size, size, &layout);

    aom_error error = {0};
    aom_stream *stream;
    aom_path_text folder = fuzz_path("");
    fuzz_write(fuzz_path("input" MILK_SUFFIX).text, data, size);
    /* A writer would create the named semaphores, which lie outside the scratch folder. */
    bool writable = !sound || !layout.named_semaphores;
    int code = (writable ? aom_stream_open : aom_stream_open_read_only)(folder.text, "input",
                                                                        &stream, &error);
    if (!sound) {
        require_refusal(code, &error, "stream \"input\"");
        require(!stream);
        return false;
    }
    require_ok(code);
    check_reading(stream, data, &layout);
    if (writable)
        check_writing(stream, data, &layout);
    aom_stream_close(stream);
    return true;
}

/* Makes the redundant fields and the length agree with the rest. */
static size_t mend(char *data, size_t size, size_t room, unsigned build)
{
    milk_header *header = (milk_header *)data;
    uint64_t bytes = (uint64_t)pixel_bytes(header);
    header->nelement = (uint64_t)count_pixels(header);
    memcpy(data + sizeof *header + (build & WRITE_LOG ? 16 : 0), &bytes, sizeof bytes);
    wide whole = file_bytes(header, build);
    for (; whole <= room && size < whole; size++)
        data[size] = (char)size;
    return whole <= room ? (size_t)whole : size;
}

static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    if (size < MILK_HEADER_BYTES || fuzz_below(seed, 8) == 0)
        return fuzz_mutate(data, size, room);
    static const size_t fields[] = {
        offsetof(milk_header, naxis),    offsetof(milk_header, size[0]),
        offsetof(milk_header, size[1]),  offsetof(milk_header, size[2]),
        offsetof(milk_header, datatype), offsetof(milk_header, imagetype),
        offsetof(milk_header, location), offsetof(milk_header, sem),
        offsetof(milk_header, cnt0),     offsetof(milk_header, cnt1),
        offsetof(milk_header, write),    offsetof(milk_header, NBproctrace),
        offsetof(milk_header, NBkw),     offsetof(milk_header, CBsize),
        offsetof(milk_header, CBindex)};
    size_t at = fuzz_pick(seed, fields), way = fuzz_below(seed, 4);
    if (way == 0)
        fuzz_mutate(data, size, size);
    else if (way == 1)
        memset(data + at, 0xff, (size_t)1 << fuzz_below(seed, 4));
    else
        data[at] = (char)fuzz_below(seed, way == 2 ? 4 : 14);
    return mend(data, size, room, (unsigned)fuzz_below(seed, BUILDS));
}

/* Times and PIDs would make each run's seeds, and so its inputs, differ. */
static void forget_process(aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    size_t times = offsetof(milk_header, creationtime);
    size_t end = layout->slice_counts ? layout->slice_counts : layout->file_bytes;
    memset(stream->map + times, 1, offsetof(milk_header, location) - times);
    memset(stream->map + layout->writer_pids, 0, end - layout->writer_pids);
}

static void sow_stream(fuzz_bed *bed, aom_stream_spec spec, const char *version)
{
    aom_error error;
    aom_stream *stream;
    spec.replace = true;
    spec.keywords = spec.semaphores = 2;
    require_ok(aom_stream_create(fuzz_path("").text, "seed", &spec, &stream, &error));
    require_ok(aom_stream_set_keyword(stream, &(aom_keyword){"N", 'L', .integer = 7}, &error));
    require_ok(aom_stream_set_keyword(stream, &(aom_keyword){"T", 'S', .text = "text"}, &error));
    require_ok(aom_stream_write(stream, "the bytes of a frame, and some more", NULL, &error));
    forget_process(stream);
    aom_stream_close(stream);
    fuzz_bytes file = fuzz_read(fuzz_path("seed" MILK_SUFFIX).text);
    char *data = realloc(file.data, target.most_bytes);
    require(data);
    snprintf(((milk_header *)data)->version, sizeof((milk_header *)data)->version, "%s", version);
    fuzz_sow(bed, data, mend(data, file.size, target.most_bytes, *version == '2' ? ROUNDED : 0));
    free(data);
}

static void sow(fuzz_bed *bed)
{
    static const char *const versions[] = {"2.00", "1.05", "1.04", NULL};
    for (const char *const *version = versions; *version; version++) {
        sow_stream(bed, (aom_stream_spec){AOM_FLOAT32, {2, {2, 3}}, .ring = false}, *version);
        sow_stream(bed, (aom_stream_spec){AOM_UINT8, {3, {4, 1, 3}}, .ring = true}, *version);
        sow_stream(bed, (aom_stream_spec){AOM_INT16, {3, {3, 2, 2}}, .ring = true, .timed = true},
                   *version);
    }
    fuzz_sow_words(bed, versions);
}

const fuzz_target target = {
    .most_bytes = 12288, .brief_runs = 8000, .sow = sow, .mutate = mutate, .attempt = attempt};
