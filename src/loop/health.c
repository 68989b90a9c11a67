#include "loop/health.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "multiplier/stages.h"
#include "stream/inspect.h"

/* A frame's thread that has not come round for longer is busy, not starved. */
#define BUSY_TIME (100 * AOM_MS)
enum {
    TOLERATED_ROUNDS = 5
};

void aom_health_note(aom_health *health, const char *loop, const aom_error *fault)
{
    aom_log(AOM_LOG_WARNING, "loop \"%s\": %s", loop, fault->message);
    health->last = *fault;
    health->last_at = aom_now();
}

void aom_health_count_restarts(aom_health *health, const char *loop, aom_stream *input)
{
    uint64_t restarts = input ? aom_stream_take_restarts(input) : 0;
    if (restarts == 0)
        return;
    health->restarts += restarts;
    aom_error fault;
    aom_error_set(&fault, ESPIPE, "the counter of input stream \"%s\" restarted",
                  aom_stream_describe(input)->name);
    aom_health_note(health, loop, &fault);
}

bool aom_writer_has_stalled(aom_stall *stall, const aom_stream *stream, aom_error *error)
{
    if (!aom_stall_lasts(stall, stream, aom_stream_is_writing(stream)))
        return false;
    aom_error_set(error, ETIMEDOUT,
                  "stream \"%s\" stays in the middle of a write, with its write flag set; if its "
                  "writer has died, restart that",
                  aom_stream_describe(stream)->name);
    return true;
}

static void set_symptom(aom_health *health, const char *loop, aom_symptom which,
                        const aom_error *found)
{
    if (found->code != 0 && health->symptom[which].code == 0)
        aom_health_note(health, loop, found);
    health->symptom[which] = *found;
}

static void examine_writer(aom_health *health, const char *loop, aom_symptom which,
                           const char *role, const aom_stream *stream)
{
    aom_error stall, found = {0};
    if (stream && aom_writer_has_stalled(&health->stall[which], stream, &stall))
        aom_error_set(&found, stall.code, "%s %s", role, stall.message);
    set_symptom(health, loop, which, &found);
}

/* A frame that is never seen whole is not counted as anything, so only this tells of it. */
static void examine_yield(aom_health *health, const aom_path_wiring *wiring)
{
    const aom_stream *input = wiring->ports->input;
    uint64_t count = aom_stream_count(input), usable = 0;
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        usable += outcome != AOM_TORN ? wiring->tally->outcome[outcome] : 0;
    if (usable != health->usable || wiring->settings->start == AOM_START_SYNC)
        health->fruitless = 0;
    else if (count != health->count && !*wiring->gated &&
             aom_now() - wiring->pulses->path < BUSY_TIME)
        health->fruitless++;
    health->count = count;
    health->usable = usable;

    aom_error found = {0};
    const aom_stream_info *info = aom_stream_describe(input);
    if (health->fruitless > TOLERATED_ROUNDS)
        aom_error_set(&found, ETIMEDOUT,
                      "input stream \"%s\" gives no whole frame: its writer is faster than a frame "
                      "can be copied, or %s",
                      info->name,
                      info->ring_depth > 1 ? "its cnt1 is not the newest slice"
                                           : "never lowers its write flag; slow it, or use a ring");
    set_symptom(health, wiring->settings->name, AOM_INPUT_UNREADABLE, &found);
}

void aom_health_examine(aom_health *health, const aom_path_wiring *wiring)
{
    const char *loop = wiring->settings->name;
    const aom_ports *ports = wiring->ports;
    aom_health_count_restarts(health, loop, ports->input);
    examine_writer(health, loop, AOM_INPUT_STALLED, "input", ports->input);
    examine_writer(health, loop, AOM_OUTPUT_STALLED, "output", ports->output);
    examine_writer(health, loop, AOM_ADD_STALLED, "`add`", ports->add);
    examine_yield(health, wiring);
}

void aom_health_examine_ranks(aom_health *health, const aom_path_wiring *wiring,
                              const aom_multiplier *multiplier)
{
    const aom_loop_settings *settings = wiring->settings;
    aom_error lasting = {0};
    for (size_t i = 0; i < aom_multiplier_partitions(multiplier); i++) {
        aom_partition_info info = aom_multiplier_describe(multiplier, NULL, i);
        bool news = info.lates != health->lates[i];
        health->lates[i] = info.lates;
        if (!news && !info.behind)
            continue;
        aom_error found;
        aom_error_set(&found, ETIMEDOUT,
                      "partition %zu on %s has missed its deadline of %g s; the mirror is held for "
                      "such frames",
                      i, info.device, settings->rank_deadline);
        if (info.behind)
            lasting = found;
        else if (health->symptom[AOM_RANK_STALLED].code == 0)
            aom_health_note(health, settings->name, &found);
    }
    set_symptom(health, settings->name, AOM_RANK_STALLED, &lasting);
}

void aom_health_forget_symptoms(aom_health *health)
{
    memset(health->symptom, 0, sizeof health->symptom);
    memset(health->stall, 0, sizeof health->stall);
    health->fruitless = 0;
}

const char *aom_health_hindrance(const aom_health *health)
{
    for (int which = AOM_INPUT_STALLED; which <= AOM_INPUT_UNREADABLE; which++)
        if (health->symptom[which].code != 0)
            return health->symptom[which].message;
    const aom_error *rank = &health->symptom[AOM_RANK_STALLED];
    return rank->code != 0 ? rank->message : NULL;
}

json_t *aom_health_report(const aom_health *health, json_t *status)
{
    json_t *warnings = json_array(), *last = NULL;
    for (int which = 0; which < AOM_SYMPTOMS; which++)
        if (health->symptom[which].code != 0)
            json_array_append_new(warnings, aom_json_text(health->symptom[which].message));
    if (health->last.code != 0)
        last = json_pack("{s:o, s:f}", "cause", aom_json_text(health->last.message), "seconds_ago",
                         (double)(aom_now() - health->last_at) / AOM_SECOND);
    json_t *streams = json_pack(
        "{s:I, s:I, s:o?, s:o}", "reattachments", (json_int_t)health->reattachments,
        "counter_restarts", (json_int_t)health->restarts, "last_fault", last, "warnings", warnings);
    json_object_set_new(status, "streams", streams);
    return json_object_get(json_object_get(status, "streams"), "warnings");
}
