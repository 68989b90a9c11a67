#include "stream/inspect.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "stream/handle.h"

/* 0 if the file is not named as a stream. */
static size_t stem_length(const char *file)
{
    size_t length = strlen(file), suffix = strlen(MILK_SUFFIX);
    bool named = length > suffix && strcmp(file + length - suffix, MILK_SUFFIX) == 0;
    return named ? length - suffix : 0;
}

static int is_stream_entry(const struct dirent *entry)
{
    return stem_length(entry->d_name) > 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

int aom_stream_list(const char *directory, aom_stream_names *names, aom_error *error)
{
    *names = (aom_stream_names){0};
    if (!directory)
        directory = aom_stream_directory();
    struct dirent **entries;
    int found = scandir(directory, &entries, is_stream_entry, NULL);
    if (found < 0)
        return aom_fail_system(error, errno, "cannot list the streams in %s", directory);

    names->each = calloc((size_t)found + 1, sizeof *names->each);
    for (int i = 0; i < found; i++) {
        if (names->each)
            memcpy(names->each[i], entries[i]->d_name, stem_length(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    if (!names->each)
        return aom_fail_memory(error);
    names->count = (size_t)found;
    qsort(names->each, names->count, sizeof *names->each, compare_names);
    return 0;
}

void aom_stream_names_free(aom_stream_names *names)
{
    free(names->each);
    *names = (aom_stream_names){0};
}

aom_stream_status aom_stream_inspect(const aom_stream *stream)
{
    const milk_header *header = stream->header;
    return (aom_stream_status){
        .path = stream->path,
        .header_name = stream->layout.header_name,
        .variant = stream->layout.variant,
        .timed_ring = stream->layout.info.ring_depth > 0 && stream->layout.slice_counts != 0,
        .cnt0 = aom_stream_count(stream),
        .cnt1 = __atomic_load_n(&header->cnt1, __ATOMIC_RELAXED),
        .cnt2 = __atomic_load_n(&header->cnt2, __ATOMIC_RELAXED),
        .writing = __atomic_load_n(&header->write, __ATOMIC_RELAXED) != 0,
        .creator = header->creatorPID,
        .created = header->creationtime,
        .acquired = header->atime,
        .written = header->writetime,
    };
}

const char *aom_stream_file(const aom_stream *stream)
{
    return stream->path;
}

bool aom_stream_inspect_semaphore(const aom_stream *stream, int index, aom_semaphore_status *status)
{
    const aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    if (!semaphore)
        return false;
    status->value = aom_semaphore_value(semaphore);
    status->reader = aom_pid_load(aom_reader_entry(stream, (size_t)index));
    status->writer = aom_pid_load(aom_writer_entry(stream, (size_t)index));
    status->reader_alive = aom_process_is_alive(status->reader);
    return true;
}
