#include "daemon/manager.h"

#include <inttypes.h>

#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"

/* A loop's threads come round every 0.1 s plus a frame, and the slowest frame takes a second. */
#define PATIENCE (2 * AOM_SECOND)
#define TICK (250 * AOM_MS)
#define WARNING_INTERVAL (10 * AOM_SECOND)
#define EXTENSION (60 * AOM_SECOND)

void aom_watchdog_init(aom_watchdog *watchdog)
{
    uint64_t us = 0;
    bool enabled = sd_watchdog_enabled(0, &us) > 0 && us < INT64_MAX / AOM_US;
    int64_t interval = enabled ? (int64_t)us * AOM_US : 0;
    *watchdog = (aom_watchdog){
        .interval = interval, .patience = enabled ? aom_earlier(PATIENCE, interval / 2) : PATIENCE};
}

bool aom_watchdog_objects(const aom_watchdog *watchdog, const aom_member *member, aom_error *why)
{
    int64_t silence = aom_loop_silence(member->loop);
    if (silence <= watchdog->patience)
        return false;
    aom_error_set(why, ETIMEDOUT, "loop \"%s\" is stuck: one of its threads has not run for %.1f s",
                  member->name, (double)silence / AOM_SECOND);
    return true;
}

static void starve(aom_watchdog *watchdog, const aom_error *why)
{
    if (!watchdog->starving)
        sd_notifyf(0, "STATUS=%s", why->message);
    watchdog->starving = true;
    if (watchdog->warned || aom_now() < watchdog->next_warning)
        return;
    aom_log(AOM_LOG_ERROR, "%s; %s", why->message,
            watchdog->interval ? "unless that ends, systemd's watchdog will restart the daemon"
                               : "unless that ends, restart the daemon");
    watchdog->warned = true;
    watchdog->next_warning = aom_now() + WARNING_INTERVAL;
}

static void feed(aom_watchdog *watchdog)
{
    if (watchdog->starving)
        sd_notify(0, "STATUS=");
    if (watchdog->warned)
        aom_log(AOM_LOG_INFO, "no loop is stuck any more");
    watchdog->starving = watchdog->warned = false;
    if (watchdog->interval == 0 || aom_now() < watchdog->next_meal)
        return;
    sd_notify(0, "WATCHDOG=1");
    /* Often, so that a stall is forgiven for nearly the whole interval, whenever it begins. */
    watchdog->next_meal = aom_now() + watchdog->interval / 10;
}

int64_t aom_watchdog_tend(aom_watchdog *watchdog, const aom_member *members, size_t count)
{
    aom_error why;
    bool stuck = false;
    for (size_t i = 0; i < count && !stuck; i++)
        stuck = aom_watchdog_objects(watchdog, &members[i], &why);
    if (stuck)
        starve(watchdog, &why);
    else
        feed(watchdog);
    return watchdog->interval ? aom_earlier(TICK, watchdog->interval / 10) : TICK;
}

void aom_manager_ask_for_time(int64_t *last)
{
    if (aom_now() - *last < AOM_SECOND)
        return;
    *last = aom_now();
    sd_notifyf(0, "EXTEND_TIMEOUT_USEC=%" PRId64, EXTENSION / AOM_US);
}
