/* The named POSIX semaphores of 1.04 and 1.05 streams. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"
#include "stream/handle.h"

typedef struct semaphore_name {
    char text[PATH_MAX + 128];
} semaphore_name;

static semaphore_name name_of(const aom_stream *stream, const char *directory, unsigned index)
{
    semaphore_name name;
    char suffix[16] = "log";
    if (index < stream->layout.info.semaphores)
        snprintf(suffix, sizeof suffix, "%02u", index);
    snprintf(name.text, sizeof name.text, "%s.%s_sem%s", directory, stream->layout.header_name,
             suffix);
    for (char *c = name.text; *c; c++)
        if (*c == '/')
            *c = '.';
    return name;
}

static aom_path_text file_of(const char *name)
{
    return aom_path_format("/dev/shm/sem.%s", name);
}

static bool exists_under(const aom_stream *stream, const char *directory)
{
    sem_t *first = sem_open(name_of(stream, directory, 0).text, 0);
    if (first == SEM_FAILED)
        return errno == EACCES;
    sem_close(first);
    return true;
}

/* The names depend on how the writer spelt its directory. Creating a second set under our own
 * spelling would leave us waiting for posts that never come, so look for the writer's first. */
static const char *find_spelling(const aom_stream *stream, const char *directory,
                                 char other[PATH_MAX])
{
    if (exists_under(stream, directory))
        return directory;
    int length = (int)strlen(directory);
    bool slash = directory[length - 1] == '/';
    snprintf(other, PATH_MAX, "%.*s%s", length - slash, directory, slash ? "" : "/");
    if (exists_under(stream, other))
        return other;
    const char *target = realpath(stream->path, other) ? dirname(other) : NULL;
    return target && exists_under(stream, target) ? target : directory;
}

/* 0 if there is none. */
static uint64_t inode_of(const char *name)
{
    struct stat status;
    return stat(file_of(name).text, &status) == 0 ? status.st_ino : 0;
}

static sem_t *open_or_create(const char *name)
{
    sem_t *semaphore = sem_open(name, O_CREAT | O_EXCL, 0666, 0);
    if (semaphore == SEM_FAILED)
        return errno == EEXIST ? sem_open(name, 0) : SEM_FAILED;
    /* Other users must be able to post, and the umask is not a library's to change. */
    chmod(file_of(name).text, 0666);
    return semaphore;
}

int aom_named_open(aom_stream *stream, const char *directory, bool create, aom_error *error)
{
    char other[PATH_MAX];
    const char *spelling = find_spelling(stream, directory, other);
    for (unsigned i = 0; i <= stream->layout.info.semaphores; i++) {
        semaphore_name name = name_of(stream, spelling, i);
        sem_t *semaphore = create ? open_or_create(name.text) : sem_open(name.text, 0);
        if (semaphore != SEM_FAILED)
            stream->semaphores[i].posix = semaphore;
        else if (create)
            return aom_fail_system(error, errno, "cannot open its named semaphore %u in /dev/shm",
                                   i);
        stream->semaphores[i].inode = create ? inode_of(name.text) : 0;
    }
    if (create && !(stream->named_under = strdup(spelling)))
        return aom_fail_memory(error);
    return 0;
}

/* milk makes them anew after the header, so a quick reader can be left with the old ones. */
bool aom_named_are_replaced(const aom_stream *stream)
{
    for (unsigned i = 0; stream->named_under && i < stream->layout.info.semaphores; i++)
        if (inode_of(name_of(stream, stream->named_under, i).text) != stream->semaphores[i].inode)
            return true;
    return false;
}

void aom_named_close(aom_stream *stream)
{
    for (unsigned i = 0; i <= stream->layout.info.semaphores; i++)
        if (stream->semaphores[i].posix)
            sem_close(stream->semaphores[i].posix);
}

void aom_named_unlink(const aom_stream *stream, const char *directory)
{
    char other[PATH_MAX];
    const char *spelling = find_spelling(stream, directory, other);
    for (unsigned i = 0; i <= stream->layout.info.semaphores; i++)
        sem_unlink(name_of(stream, spelling, i).text);
}
