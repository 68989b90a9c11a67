#include "base/log.h"

#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "base/throttle.h"

#define TICK (100 * AOM_MS)
#define EXIT_PATIENCE (200 * AOM_MS)

enum {
    /* With its prefix, less than a pipe takes in one piece. */
    TEXT_BYTES = 2048,
    BACKLOG_BYTES = 64 << 10,
};

/* The log's only state. It is the process's, because standard error is. */
static struct {
    pthread_mutex_t lock; /* over all the rest */
    aom_throttle throttle;
    char backlog[BACKLOG_BYTES]; /* what the reader has not taken yet */
    size_t held;
    uint64_t overflowed; /* lines for which the backlog had no room */
    bool tended;         /* a thread is seeing to what is owed */
    bool flushes_at_exit;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The variable is inherited by children whose standard error goes elsewhere. */
static bool journal_is_listening(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    if (!journal || fstat(STDERR_FILENO, &file) != 0)
        return false;
    char ours[48];
    snprintf(ours, sizeof ours, "%lu:%lu", (unsigned long)file.st_dev, (unsigned long)file.st_ino);
    return strcmp(journal, ours) == 0;
}

/* As much as standard error takes without waiting. Its flags are shared with other processes, so
 * it cannot be made non-blocking. False if it fails, as a full disk does. */
static bool write_backlog(void)
{
    while (shared.held > 0 && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) != 0) {
        const char *end = memchr(shared.backlog, '\n', shared.held);
        ssize_t written = write(STDERR_FILENO, shared.backlog, (size_t)(end + 1 - shared.backlog));
        if (written <= 0)
            return errno == EAGAIN || errno == EINTR;
        shared.held -= (size_t)written;
        memmove(shared.backlog, shared.backlog + written, shared.held);
    }
    return true;
}

/* Lesser lines leave room in the backlog for graver ones. */
static size_t room_for(aom_log_level level)
{
    return level == AOM_LOG_ERROR     ? BACKLOG_BYTES
           : level == AOM_LOG_WARNING ? BACKLOG_BYTES / 4 * 3
                                      : BACKLOG_BYTES / 2;
}

static bool hold(aom_log_level level, char *text)
{
    aom_text_defuse(text);
    const char *label = level == AOM_LOG_ERROR     ? "error: "
                        : level == AOM_LOG_WARNING ? "warning: "
                                                   : "";
    char *end = shared.backlog + shared.held;
    size_t room = room_for(level) > shared.held ? room_for(level) - shared.held : 0;
    int length = journal_is_listening() ? snprintf(end, room, "<%d>%s\n", (int)level, text)
                                        : snprintf(end, room, "%s: %s%s\n",
                                                   program_invocation_short_name, label, text);
    bool fits = length >= 0 && (size_t)length < room;
    shared.held += fits ? (size_t)length : 0;
    return fits;
}

static void hold_counts(bool all)
{
    char text[TEXT_BYTES];
    int64_t now = aom_now();
    for (aom_drops drops; aom_throttle_take_drops(&shared.throttle, now, all, &drops);) {
        snprintf(text, sizeof text, "dropped %" PRIu64 " such line%s, the last %.1f s ago: %s",
                 drops.count, drops.count == 1 ? "" : "s",
                 (double)(now - drops.last_at) / AOM_SECOND, drops.last);
        if (!hold(drops.level, text))
            shared.overflowed += drops.count;
    }
    if (shared.overflowed == 0 || shared.held > 0)
        return;
    snprintf(text, sizeof text, "dropped %" PRIu64 " line%s while the log could not be written",
             shared.overflowed, shared.overflowed == 1 ? "" : "s");
    hold(AOM_LOG_WARNING, text);
    shared.overflowed = 0;
}

static bool catch_up(bool all)
{
    write_backlog();
    hold_counts(all);
    return write_backlog();
}

static bool owes(void)
{
    return shared.held > 0 || shared.overflowed > 0 || aom_throttle_has_drops(&shared.throttle);
}

/* Without this, the end of a flood or a stall would show only with the next line, hours later. */
static void *tend(void *unused)
{
    for (bool more = true; more;) {
        aom_sleep(TICK);
        pthread_mutex_lock(&shared.lock);
        catch_up(false);
        more = shared.tended = owes();
        pthread_mutex_unlock(&shared.lock);
    }
    return unused;
}

static void flush_at_exit(void)
{
    aom_log_flush(EXIT_PATIENCE);
}

static void see_to_the_rest(void)
{
    pthread_t thread;
    shared.flushes_at_exit = shared.flushes_at_exit || atexit(flush_at_exit) == 0;
    shared.tended = aom_thread_start(&thread, "log", tend, NULL, NULL) == 0;
    if (shared.tended)
        pthread_detach(thread);
}

void aom_log(aom_log_level level, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    pthread_mutex_lock(&shared.lock);
    if (aom_throttle_admit(&shared.throttle, (int)level, format, text, aom_now())) {
        /* An error may be the last line, and what led up to it belongs before it. */
        catch_up(level == AOM_LOG_ERROR);
        shared.overflowed += !hold(level, text);
        write_backlog();
    }
    if (!shared.tended && owes())
        see_to_the_rest();
    pthread_mutex_unlock(&shared.lock);
}

void aom_log_flush(int64_t patience)
{
    for (int64_t deadline = aom_later(aom_now(), patience);; aom_sleep(AOM_MS)) {
        pthread_mutex_lock(&shared.lock);
        bool more = catch_up(true) && owes();
        pthread_mutex_unlock(&shared.lock);
        if (!more || aom_now() >= deadline)
            return;
    }
}
