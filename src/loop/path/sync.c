#include "loop/path/sync.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "loop/settings.h"
#include "stream/owner.h"

enum {
    ROW_LENGTH = sizeof(aom_sync_row) / sizeof(int64_t)
};

static int check_replaceable(aom_stream *old, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(old);
    if (info->type != AOM_INT64 || info->shape.axes != 2 || info->shape.length[1] != ROW_LENGTH)
        return aom_fail(error, EEXIST,
                        "stream \"%s\" exists and is something else; remove it, or rename the loop",
                        info->name);
    /* One that has been replaced since it was opened has just been taken by a rival. */
    if (!aom_stream_lock(old) || aom_stream_is_stale(old))
        return aom_fail(error, EBUSY,
                        "stream \"%s\" belongs to a running aomatmuld (process %d); stop that, or "
                        "rename the loop",
                        info->name, info->owner);
    return 0;
}

int aom_sync_create(const char *directory, const char *loop, size_t partitions, aom_stream **sync,
                    aom_error *error)
{
    char name[AOM_NAME_BYTES + 8];
    snprintf(name, sizeof name, "%s_sync", loop);
    aom_stream *old = NULL;
    int found = aom_stream_open(directory, name, &old, NULL);
    int code = old ? check_replaceable(old, error) : 0;
    aom_stream_spec spec = {.type = AOM_INT64,
                            .shape = {2, {1 + partitions, ROW_LENGTH}},
                            .owner = getpid(),
                            .replace = found != ENOENT};
    *sync = NULL;
    if (code == 0)
        code = aom_stream_create(directory, name, &spec, sync, error);
    aom_stream_close(old);
    if (code == 0 && !aom_stream_lock(*sync))
        code = aom_fail(error, EBUSY, "another aomatmuld has just taken stream \"%s\"", name);
    for (int index = AOM_SEMPTR_START; index <= AOM_SEMPTR_ENDED && code == 0; index++)
        code = aom_stream_sem_reserve(*sync, index, error);
    if (code != 0) {
        aom_stream_close(*sync);
        *sync = NULL;
    }
    return code;
}

void aom_sync_remove(const char *directory, aom_stream *sync)
{
    if (sync && !aom_stream_is_stale(sync))
        aom_stream_remove(directory, aom_stream_describe(sync)->name, NULL);
    aom_stream_close(sync);
}

void aom_sync_announce(aom_stream *sync, aom_record *record, aom_semptr event)
{
    record->loop.time[event - 1] = aom_now();
    aom_stream_sem_post(sync, event);
}

void aom_sync_end(aom_stream *sync, aom_record *record, aom_outcome outcome, bool gate)
{
    record->loop.outcome = outcome;
    record->loop.time[AOM_SEMPTR_ENDED - 1] = aom_now();
    if (aom_stream_is_lost(sync))
        return;
    size_t rows = aom_stream_describe(sync)->shape.length[0];
    aom_sync_row *row = aom_stream_begin_write(sync);
    row[0] = record->loop;
    for (size_t i = 1; i < rows; i++) {
        row[i] = record->loop;
        memcpy(row[i].time, &record->partition[i - 1], sizeof record->partition[0]);
    }
    aom_stream_end_write(sync, NULL);
    if (gate)
        aom_stream_sem_drain(sync, AOM_SEMPTR_GATE);
    aom_stream_sem_post(sync, AOM_SEMPTR_ENDED);
}
