#include "stream/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

enum {
    DAO_BLOCK_BYTES = 4112,
    MAX_NAMED_SEMAPHORES = 100
};

typedef struct variant {
    const char *version, *label;
    size_t semaphore_bytes; /* in the file, for each */
    bool rounded, write_log, dao_block;
} variant;

/* Build options leave no mark in the header, so only the file's length tells these apart. */
static const variant variants[] = {
    {"2.00", "plain", MILK_SEMAPHORE_BYTES, true, false, false},
    {"2.00", "WRITEHISTORY", MILK_SEMAPHORE_BYTES, true, true, false},
    {"2.00", "DAO_COMPAT", MILK_SEMAPHORE_BYTES, true, false, true},
    {"2.00", "WRITEHISTORY, DAO_COMPAT", MILK_SEMAPHORE_BYTES, true, true, true},
    {"2.00", "unrounded", MILK_SEMAPHORE_BYTES, false, false, false},
    {"2.00", "unrounded, WRITEHISTORY", MILK_SEMAPHORE_BYTES, false, true, false},
    {"2.00", "unrounded, DAO_COMPAT", MILK_SEMAPHORE_BYTES, false, false, true},
    {"2.00", "unrounded, WRITEHISTORY, DAO_COMPAT", MILK_SEMAPHORE_BYTES, false, true, true},
    {"1.05", "plain", MILK_SEMAPHORE_NAME_BYTES, false, false, false},
    {"1.05", "WRITEHISTORY", MILK_SEMAPHORE_NAME_BYTES, false, true, false},
    {"1.04", "plain", 0, false, false, false},
};

#define VARIANTS (sizeof variants / sizeof variants[0])

static bool has_version(const milk_header *header, const char *version)
{
    return strncmp(header->version, version, sizeof header->version) == 0;
}

static const variant *plain_variant(const milk_header *header)
{
    for (size_t i = 0; i < VARIANTS; i++)
        if (has_version(header, variants[i].version))
            return &variants[i];
    return NULL;
}

static bool is_timed(const milk_header *header)
{
    return (header->imagetype & MILK_IMAGE_TIMED_MASK) == MILK_IMAGE_TIMED_RING;
}

/* Durham's header has no version: a name, then axes, sizes, their product and a type. */
static bool is_durham_dao(const unsigned char *bytes)
{
    uint32_t size[3];
    uint64_t elements, product = 1;
    unsigned axes = bytes[80], type = bytes[104];
    if (axes < 1 || axes > 3 || type < 1 || type > 12)
        return false;
    memcpy(size, bytes + 84, sizeof size);
    memcpy(&elements, bytes + 96, sizeof elements);
    for (unsigned i = 0; i < axes; i++)
        product *= size[i];
    return product == elements;
}

static int refuse_version(const milk_header *header, aom_error *error)
{
    size_t length = strnlen(header->version, sizeof header->version), numeric = 0;
    while (numeric < length && strchr("0123456789.", header->version[numeric]))
        numeric++;
    if (numeric == length && memchr(header->version, '.', length))
        return aom_fail(error, ENOTSUP,
                        "its layout is version %.*s, and only 2.00, 1.05 and 1.04 are read; "
                        "create it with a milk that writes one of those",
                        (int)length, header->version);
    if (is_durham_dao((const unsigned char *)header))
        return aom_fail(error, ENOTSUP,
                        "it is a Durham DAO file, which shares only its suffix with milk's format; "
                        "relay its frames into a milk stream");
    return aom_fail(error, EINVAL, "it is not a milk stream: it does not begin with a version");
}

static int measure_pixels(const milk_header *header, aom_layout *layout, aom_error *error)
{
    aom_stream_info *info = &layout->info;
    if (header->naxis < 1 || header->naxis > 3)
        return aom_fail(error, EINVAL, "it has %u axes, where a stream has 1 to 3", header->naxis);
    info->type = (aom_type)header->datatype;
    uint64_t bytes = aom_type_size(info->type);
    if (bytes == 0)
        return aom_fail(error, EINVAL, "%u is not a pixel type", header->datatype);

    info->shape.axes = header->naxis;
    for (int i = 0; i < header->naxis; i++) {
        if (header->size[i] == 0)
            return aom_fail(error, EINVAL, "it has an axis of length 0");
        if (header->size[i] > AOM_STREAM_MAX_BYTES / bytes)
            return aom_fail(error, EFBIG, "its pixels take more than the limit of %" PRIu64 " GiB",
                            AOM_STREAM_MAX_BYTES >> 30);
        bytes *= header->size[i];
        info->shape.length[header->naxis - 1 - i] = header->size[i];
    }
    if (header->nelement != aom_shape_count(&info->shape))
        return aom_fail(error, EINVAL, "it counts %" PRIu64 " pixels, but its axes make %zu",
                        header->nelement, aom_shape_count(&info->shape));
    if (header->CBsize > AOM_STREAM_MAX_BYTES / bytes)
        return aom_fail(error, EFBIG, "its history takes more than the limit of %" PRIu64 " GiB",
                        AOM_STREAM_MAX_BYTES >> 30);
    layout->data_bytes = bytes;
    return 0;
}

static int describe(const milk_header *header, aom_layout *layout, aom_error *error)
{
    *layout = (aom_layout){.created = header->creationtime};
    memcpy(layout->size, header->size, sizeof layout->size);
    int code = measure_pixels(header, layout, error);
    if (code != 0)
        return code;
    if (header->location < -1)
        return aom_fail(error, EINVAL, "%d is not a location for pixels", header->location);

    aom_stream_info *info = &layout->info;
    info->frame_shape = info->shape;
    if (header->naxis == 3 && (header->imagetype & MILK_IMAGE_KIND_MASK) == MILK_IMAGE_RING) {
        info->ring_depth = header->size[2];
        info->frame_shape = (aom_shape){2, {header->size[1], header->size[0]}};
    }
    info->frame_pixels = aom_shape_count(&info->frame_shape);
    info->keywords = header->NBkw;
    info->semaphores = header->sem;
    info->trace_entries = header->NBproctrace;
    info->history_depth = header->CBsize;
    info->location = (int)header->location;
    info->owner = header->ownerPID;
    layout->frame_bytes = info->frame_pixels * aom_type_size(info->type);
    memcpy(layout->header_name, header->name, sizeof layout->header_name - 1);
    return 0;
}

static size_t append(aom_layout *layout, const variant *kind, size_t bytes)
{
    size_t offset = layout->file_bytes;
    layout->file_bytes += kind->rounded ? (bytes + 7) / 8 * 8 : bytes;
    return bytes > 0 ? offset : 0;
}

static void place_sections(const milk_header *header, const variant *kind, aom_layout *layout)
{
    size_t semaphores = header->sem, history = header->CBsize;
    size_t slices = is_timed(header) ? header->size[2] : 0;

    snprintf(layout->info.version, sizeof layout->info.version, "%s", kind->version);
    layout->variant = kind->label;
    layout->named_semaphores = kind->semaphore_bytes != MILK_SEMAPHORE_BYTES;
    layout->file_bytes = MILK_HEADER_BYTES + (kind->dao_block ? DAO_BLOCK_BYTES : 0) +
                         (kind->write_log ? sizeof(milk_write_log_position) : 0);

    layout->pixels = append(layout, kind, header->location < 0 ? layout->data_bytes : 0);
    layout->keywords = append(layout, kind, header->NBkw * sizeof(milk_keyword));
    layout->semaphores = append(layout, kind, semaphores * kind->semaphore_bytes);
    layout->log_semaphore =
        append(layout, kind, layout->named_semaphores ? 0 : MILK_SEMAPHORE_BYTES);
    layout->reader_pids = append(layout, kind, semaphores * sizeof(int32_t));
    layout->writer_pids = append(layout, kind, semaphores * sizeof(int32_t));
    append(layout, kind, semaphores * sizeof(uint32_t)); /* semctrl */
    append(layout, kind, semaphores * sizeof(uint32_t)); /* semstatus */
    layout->trace = append(layout, kind, header->NBproctrace * sizeof(milk_trace_entry));
    layout->slice_atimes = append(layout, kind, slices * sizeof(struct timespec));
    layout->slice_writetimes = append(layout, kind, slices * sizeof(struct timespec));
    layout->slice_counts = append(layout, kind, slices * sizeof(uint64_t));
    append(layout, kind, history * MILK_HISTORY_RECORD_BYTES);
    layout->history = append(layout, kind, history * layout->data_bytes);
    layout->write_log = append(
        layout, kind, kind->write_log ? MILK_WRITE_LOG_ENTRIES * sizeof(milk_write_log_entry) : 0);
}

static int choose_variant(const milk_header *header, uint64_t file_bytes, aom_layout *layout,
                          aom_error *error)
{
    size_t usual = 0;
    for (size_t i = 0; i < VARIANTS; i++) {
        if (!has_version(header, variants[i].version))
            continue;
        place_sections(header, &variants[i], layout);
        if (layout->file_bytes == file_bytes)
            return 0;
        if (usual == 0)
            usual = layout->file_bytes;
    }
    return aom_fail(error, EINVAL, "the file has %" PRIu64 " bytes, but its header implies %zu",
                    file_bytes, usual);
}

static int check_variant(const unsigned char *start, const aom_layout *layout, aom_error *error)
{
    uint64_t declared;
    memcpy(&declared, start + aom_layout_size_field(layout), sizeof declared);
    if (declared != layout->data_bytes)
        return aom_fail(error, EINVAL,
                        "it declares %" PRIu64 " bytes of pixels, but its axes and type make %zu",
                        declared, layout->data_bytes);
    /* Each would become a file in /dev/shm, and their names have room for two digits. */
    if (layout->named_semaphores && layout->info.semaphores > MAX_NAMED_SEMAPHORES)
        return aom_fail(error, EINVAL, "it has %u named semaphores, and the limit is %d",
                        layout->info.semaphores, MAX_NAMED_SEMAPHORES);
    return 0;
}

int aom_layout_recognise(const void *start, size_t length, uint64_t file_bytes, aom_layout *layout,
                         aom_error *error)
{
    milk_header header = {0};
    memcpy(&header, start, length < sizeof header ? length : sizeof header);
    if (length >= sizeof header && header.version[0] != '\0' && !plain_variant(&header))
        return refuse_version(&header, error);
    if (length < MILK_HEADER_BYTES || header.version[0] == '\0')
        return aom_fail(error, EAGAIN,
                        "it has no whole header yet; if nothing is creating it, remove it");

    int code = describe(&header, layout, error);
    if (code == 0)
        code = choose_variant(&header, file_bytes, layout, error);
    if (code == 0)
        code = check_variant(start, layout, error);
    if (code != 0)
        return aom_fail_within(error, code, "it is damaged and must be created again");
    return 0;
}

int aom_layout_plan(const milk_header *header, aom_layout *layout, aom_error *error)
{
    int code = describe(header, layout, error);
    if (code == 0)
        place_sections(header, &variants[0], layout);
    return code;
}
