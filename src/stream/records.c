/* Keywords, and reading the process trace. */
#include "base/error.h"
#include "stream/handle.h"

bool aom_stream_trace(const aom_stream *stream, unsigned index, aom_trace_entry *entry)
{
    milk_trace_entry stored;
    if (index >= stream->layout.info.trace_entries)
        return false;
    memcpy(&stored, stream->map + stream->layout.trace + index * sizeof stored, sizeof stored);
    *entry = (aom_trace_entry){
        .mode = stored.mode,
        .pid = stored.pid,
        .semaphore = stored.semaphore,
        .status = stored.status,
        .inode = stored.inode,
        .count = stored.count,
        .started = stored.started,
        .published = stored.published,
    };
    return true;
}

static unsigned char *keyword_slot(const aom_stream *stream, unsigned slot)
{
    return stream->map + stream->layout.keywords + slot * sizeof(milk_keyword);
}

static bool is_value_type(char type)
{
    return type == 'L' || type == 'D' || type == 'S';
}

/* Text in a slot may fill its field, with no NUL. `to` is zeroed and at least `size` long. */
static void copy_text(char *to, const char *from, size_t size)
{
    memcpy(to, from, strnlen(from, size));
}

bool aom_stream_keyword(const aom_stream *stream, unsigned slot, aom_keyword *keyword)
{
    milk_keyword stored;
    if (slot >= stream->layout.info.keywords)
        return false;
    memcpy(&stored, keyword_slot(stream, slot), sizeof stored);
    *keyword = (aom_keyword){.type = 'N'};
    if (!is_value_type(stored.type))
        return true;

    keyword->type = stored.type;
    copy_text(keyword->name, stored.name, sizeof stored.name);
    copy_text(keyword->comment, stored.comment, sizeof stored.comment);
    if (stored.type == 'L')
        memcpy(&keyword->integer, stored.value, sizeof keyword->integer);
    else if (stored.type == 'D')
        memcpy(&keyword->real, stored.value, sizeof keyword->real);
    else
        copy_text(keyword->text, stored.value, sizeof stored.value);
    return true;
}

static milk_keyword encode(const aom_keyword *keyword)
{
    milk_keyword stored = {.type = keyword->type};
    copy_text(stored.name, keyword->name, sizeof stored.name);
    copy_text(stored.comment, keyword->comment, sizeof stored.comment);
    if (keyword->type == 'L')
        memcpy(stored.value, &keyword->integer, sizeof keyword->integer);
    else if (keyword->type == 'D')
        memcpy(stored.value, &keyword->real, sizeof keyword->real);
    else
        copy_text(stored.value, keyword->text, sizeof stored.value);
    return stored;
}

int aom_stream_set_keyword(aom_stream *stream, const aom_keyword *keyword, aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    if (keyword->name[0] == '\0' || !is_value_type(keyword->type))
        return aom_fail(error, EINVAL,
                        "a keyword for stream \"%s\" needs a name, and the type L, D or S",
                        info->name);

    milk_keyword fresh = encode(keyword), stored;
    unsigned char *place = NULL;
    for (unsigned slot = 0; slot < info->keywords; slot++) {
        memcpy(&stored, keyword_slot(stream, slot), sizeof stored);
        if (!is_value_type(stored.type)) {
            place = place ? place : keyword_slot(stream, slot);
        } else if (strncmp(stored.name, fresh.name, sizeof stored.name) == 0) {
            fresh.changes = stored.changes + 1;
            place = keyword_slot(stream, slot);
            break;
        }
    }
    if (!place)
        return aom_fail(error, ENOSPC,
                        "stream \"%s\" has no room for keyword %.16s in its %u slots; "
                        "create it with more",
                        info->name, keyword->name, info->keywords);
    memcpy(place, &fresh, sizeof fresh);
    return 0;
}
