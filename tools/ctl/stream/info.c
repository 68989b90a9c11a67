/* `stream info`: the header, semaphores, keywords and process trace. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "array/shape.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"
#include "stream/inspect.h"

static json_t *time_as_json(struct timespec time)
{
    return time.tv_sec == 0 ? json_null()
                            : json_real((double)time.tv_sec + 1e-9 * (double)time.tv_nsec);
}

static json_t *pid_as_json(int pid)
{
    return pid > 0 ? json_integer(pid) : json_null();
}

static json_t *semaphores_as_json(const aom_stream *stream)
{
    json_t *list = json_array();
    aom_semaphore_status status;
    for (int i = 0; aom_stream_inspect_semaphore(stream, i, &status); i++)
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:b, s:o}", "value",
                            status.value >= 0 ? json_integer(status.value) : json_null(), "reader",
                            pid_as_json(status.reader), "reader_alive", status.reader_alive,
                            "writer", pid_as_json(status.writer)));
    return list;
}

static json_t *value_as_json(const aom_keyword *keyword)
{
    if (keyword->type == 'L')
        return json_integer(keyword->integer);
    if (keyword->type == 'D')
        return isfinite(keyword->real) ? json_real(keyword->real) : json_null();
    return kit_json_text(keyword->text);
}

static json_t *keywords_as_json(const aom_stream *stream)
{
    json_t *list = json_array();
    aom_keyword keyword;
    for (unsigned slot = 0; aom_stream_keyword(stream, slot, &keyword); slot++)
        if (keyword.type != 'N')
            json_array_append_new(list,
                                  json_pack("{s:o, s:o, s:o}", "name", kit_json_text(keyword.name),
                                            "value", value_as_json(&keyword), "comment",
                                            kit_json_text(keyword.comment)));
    return list;
}

static json_t *trace_as_json(const aom_stream *stream)
{
    json_t *list = json_array();
    aom_trace_entry entry;
    for (unsigned i = 0; aom_stream_trace(stream, i, &entry); i++) {
        if (entry.pid == 0)
            continue;
        json_t *object = json_pack("{s:i, s:i, s:i, s:i}", "pid", entry.pid, "mode", entry.mode,
                                   "status", entry.status, "semaphore", entry.semaphore);
        json_object_set_new(object, "trigger_inode", kit_json_counter(entry.inode));
        json_object_set_new(object, "trigger_cnt0", kit_json_counter(entry.count));
        json_object_set_new(object, "started", time_as_json(entry.started));
        json_object_set_new(object, "published", time_as_json(entry.published));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *info_as_json(const aom_stream *stream)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    aom_stream_status status = aom_stream_inspect(stream);
    json_t *object = ctl_stream_summary(stream);
    json_object_set_new(object, "cnt1", kit_json_counter(status.cnt1));
    json_object_set_new(object, "cnt2", kit_json_counter(status.cnt2));
    json_object_set_new(object, "writing", json_boolean(status.writing));
    json_object_set_new(object, "path", kit_json_text(status.path));
    json_object_set_new(object, "header_name", kit_json_text(status.header_name));
    json_object_set_new(object, "inode", kit_json_counter(info->inode));
    json_object_set_new(object, "variant", json_string(status.variant));
    json_object_set_new(object, "timed_ring", json_boolean(status.timed_ring));
    json_object_set_new(object, "history_depth", json_integer(info->history_depth));
    json_object_set_new(object, "creator", pid_as_json(status.creator));
    json_object_set_new(object, "owner", json_integer(info->owner));
    json_object_set_new(object, "created", time_as_json(status.created));
    json_object_set_new(object, "acquired", time_as_json(status.acquired));
    json_object_set_new(object, "written", time_as_json(status.written));
    json_object_set_new(object, "semaphores", semaphores_as_json(stream));
    json_object_set_new(object, "keyword_slots", json_integer(info->keywords));
    json_object_set_new(object, "keywords", keywords_as_json(stream));
    json_object_set_new(object, "trace", trace_as_json(stream));
    return object;
}

/* No zone is named: the file does not say whether its writer stamps in TAI or in UTC. */
static void print_time(const char *label, struct timespec time)
{
    char text[64] = "never";
    struct tm fields;
    if (time.tv_sec != 0 && (!gmtime_r(&time.tv_sec, &fields) ||
                             strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &fields) == 0))
        snprintf(text, sizeof text, "not a time");
    kit_line("%-12s%s", label, text);
}

static void print_header(const aom_stream *stream)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    aom_stream_status status = aom_stream_inspect(stream);
    kit_line("name        %s", info->name);
    if (strcmp(status.header_name, info->name) != 0)
        kit_line("created as  %s", status.header_name);
    kit_line("file        %s, inode %" PRIu64, status.path, info->inode);
    kit_line("layout      %s, %s", info->version, status.variant);
    kit_line("pixels      %s %s", aom_type_name(info->type), aom_shape_format(&info->shape).text);
    if (info->location >= 0)
        kit_line("location    CUDA device %d", info->location);
    if (info->ring_depth > 0)
        kit_line("ring        %zu slices%s; the newest is %" PRIu64, info->ring_depth,
                 status.timed_ring ? ", timed" : "", status.cnt1);
    if (info->history_depth > 0)
        kit_line("history     %u frames", info->history_depth);
    kit_line("frames      %" PRIu64 "%s", status.cnt0,
             status.writing ? "; one is being written" : "");
    print_time("created", status.created);
    print_time("written", status.written);
    kit_line("creator     process %d", status.creator);
    if (info->owner > 1)
        kit_line("owner       process %d", info->owner);
    else
        kit_line("owner       %s", info->owner == 1 ? "permanent" : "none");
}

static void print_semaphores(const aom_stream *stream)
{
    aom_semaphore_status status;
    kit_line("semaphores  %u", aom_stream_describe(stream)->semaphores);
    for (int i = 0; aom_stream_inspect_semaphore(stream, i, &status); i++) {
        char value[24] = "absent", reader[48] = "free";
        if (status.value >= 0)
            snprintf(value, sizeof value, "value %d", status.value);
        if (status.reader > 0)
            snprintf(reader, sizeof reader, "%s process %d",
                     status.reader_alive ? "read by" : "free, left by", status.reader);
        kit_line("  %-10d%-10s%s", i, value, reader);
    }
}

static void print_keywords(const aom_stream *stream)
{
    aom_keyword keyword;
    kit_line("keywords    %u slots", aom_stream_describe(stream)->keywords);
    for (unsigned slot = 0; aom_stream_keyword(stream, slot, &keyword); slot++) {
        char value[32];
        if (keyword.type == 'N')
            continue;
        if (keyword.type == 'L')
            snprintf(value, sizeof value, "%" PRId64, keyword.integer);
        else if (keyword.type == 'D')
            snprintf(value, sizeof value, "%.15g", keyword.real);
        else
            snprintf(value, sizeof value, "\"%s\"", keyword.text);
        kit_line("  %s = %s%s%s", keyword.name, value, keyword.comment[0] ? " / " : "",
                 keyword.comment);
    }
}

static void print_trace(const aom_stream *stream)
{
    aom_trace_entry entry;
    const char *label = "trace";
    for (unsigned i = 0; aom_stream_trace(stream, i, &entry); i++) {
        if (entry.pid == 0)
            continue;
        kit_line("%-12sprocess %d, from frame %" PRIu64 " of inode %" PRIu64, label, entry.pid,
                 entry.count, entry.inode);
        label = "";
    }
}

int ctl_stream_info(const ctl_stream_request *request, aom_error *error)
{
    aom_stream *stream;
    int code = aom_stream_open_read_only(request->directory, request->name, &stream, error);
    if (code != 0)
        return code;
    if (request->json) {
        code = kit_print_new_json(info_as_json(stream), error);
    } else {
        print_header(stream);
        print_semaphores(stream);
        print_keywords(stream);
        print_trace(stream);
    }
    aom_stream_close(stream);
    return code;
}
