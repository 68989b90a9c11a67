/* `record`: from the daemon's pipe to a file, and what became of it. */
#include <inttypes.h>

#include "ctl/fields.h"
#include "ctl/record/table.h"
#include "kit/print.h"

enum {
    PRINTED_GAPS = 20
};

typedef struct recording {
    ctl_feed feed;
    ctl_table table;
    int code; /* of the first failure on this side, after which frames are thrown away */
    aom_error cause;
} recording;

static ctl_flow take_frames(void *context)
{
    recording *it = context;
    ctl_flow flow;
    int code = ctl_feed_read(&it->feed, &flow, it->code == 0 ? &it->cause : NULL);
    if (it->code == 0)
        it->code = code;
    for (ctl_frame frame; ctl_feed_next(&it->feed, &frame);)
        if (it->code == 0)
            it->code = ctl_table_add(&it->table, &it->feed.layout, &frame, &it->cause);
    return it->code != 0 && flow == CTL_MORE ? CTL_ENOUGH : flow;
}

/* 0 if every frame came; otherwise why not. */
static int run(ctl_session *session, recording *it, aom_message *request, aom_error *why)
{
    aom_message result;
    bool interrupted = false;
    ctl_tap tap = {it->feed.pipe, take_frames, it};
    int code = ctl_collect(session, request, &tap, &result, &interrupted, why);
    if (it->code != 0)
        code = aom_fail(why, it->code, "%s", it->cause.message);
    else if (it->table.gaps.rows >= it->table.asked)
        code = 0;
    else if (interrupted)
        code = aom_fail(why, EINTR, "interrupted");
    else if (code == ECONNRESET)
        code = aom_fail(why, code, "the daemon has stopped");
    else if (code == 0)
        code = aom_fail(why, EIO, "%s",
                        ctl_has(result.body, "ended") ? ctl_text_at(result.body, "ended")
                                                      : "the daemon sent no more");
    aom_message_clear(&result);
    return code;
}

static int report_as_json(const ctl_table *table, const char *ended, aom_error *error)
{
    const ctl_gaps *gaps = &table->gaps;
    json_t *list = json_array();
    for (size_t i = 0; i < gaps->count; i++) {
        const ctl_gap *gap = &gaps->each[i];
        json_array_append_new(list, json_pack("{s:I, s:I, s:I, s:I, s:b}", "row",
                                              (json_int_t)gap->row, "frame", (json_int_t)gap->frame,
                                              "lost", (json_int_t)gap->lost, "missed",
                                              (json_int_t)gap->missed, "restart", gap->restart));
    }
    return kit_print_new_json(json_pack("{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o?}", "file",
                                        kit_json_text(table->draft.path), "asked",
                                        (json_int_t)table->asked, "frames", (json_int_t)gaps->rows,
                                        "first", (json_int_t)gaps->first, "last",
                                        (json_int_t)gaps->last, "lost", (json_int_t)gaps->lost,
                                        "missed", (json_int_t)gaps->missed, "gaps", list, "ended",
                                        ended ? kit_json_text(ended) : NULL),
                              error);
}

static void print_gap(const ctl_gap *gap)
{
    printf("  before frame %" PRId64 " (row %" PRId64 "): %" PRId64 " lost, %" PRId64 " missed%s\n",
           gap->frame, gap->row, gap->lost, gap->missed,
           gap->restart ? ", and the camera's count began again" : "");
}

static void report_as_text(const ctl_table *table)
{
    const ctl_gaps *gaps = &table->gaps;
    kit_line("%s: saved %" PRId64 " frame%s, %" PRId64 " to %" PRId64 ", as %s%s",
             ctl_text_at(table->loop, "name"), gaps->rows, gaps->rows == 1 ? "" : "s", gaps->first,
             gaps->last, table->draft.path, gaps->count == 0 ? ", with no gap" : "");
    if (gaps->count == 0)
        return;
    printf("%zu gap%s: %" PRId64 " lost by the recording%s, %" PRId64
           " missed or torn in the loop\n",
           gaps->count, gaps->count == 1 ? "" : "s", gaps->lost,
           gaps->lost > 0 ? " (its disk or its core was too slow)" : "", gaps->missed);
    for (size_t i = 0; i < gaps->count && i < PRINTED_GAPS; i++)
        print_gap(&gaps->each[i]);
    if (gaps->count > PRINTED_GAPS)
        printf("  and %zu more, which the columns LOST and MISSED show\n",
               gaps->count - PRINTED_GAPS);
}

/* `why` is NULL if every frame came. */
static int conclude(const ctl_session *session, ctl_table *table, const aom_error *why,
                    aom_error *error)
{
    const char *ended = why ? why->message : NULL, *path = table->draft.path;
    if (why && table->gaps.rows == 0)
        return aom_fail(error, why->code, "%s; no frame was recorded, so %s was not written", ended,
                        path);
    int code = ctl_table_keep(table, why ? ended : "complete", error);
    if (code == 0 && session->json)
        code = report_as_json(table, ended, error);
    else if (code == 0)
        report_as_text(table);
    if (code != 0 || !why)
        return code;
    return aom_fail(error, why->code, "%s; %s holds %" PRId64 " of the %" PRId64 " frames", ended,
                    path, table->gaps.rows, table->asked);
}

int ctl_record(ctl_session *session, char **words, aom_error *error)
{
    json_t *status = NULL;
    int code = ctl_fetch_status(session, words[0], &status, error);
    if (code != 0)
        return code;
    recording it = {.feed = {.pipe = -1}};
    aom_message request = ctl_request(session, words[0]);
    aom_error why;
    code = ctl_table_open(&it.table, words[1], ctl_loop_at(status, 0),
                          ctl_count_at(session->options, "frames"), error);
    if (code == 0)
        code = ctl_feed_open(&it.feed, &request, error);
    if (code == 0)
        code = conclude(session, &it.table, run(session, &it, &request, &why) != 0 ? &why : NULL,
                        error);
    aom_message_clear(&request);
    ctl_feed_close(&it.feed);
    ctl_table_close(&it.table);
    json_decref(status);
    return code;
}
