/* What systemd is told while time passes: that the loops are alive, or that more time is needed.
 * Without a service manager, nothing is sent. */
#ifndef AOM_DAEMON_MANAGER_H
#define AOM_DAEMON_MANAGER_H

#include "daemon/member.h"

typedef struct aom_watchdog {
    int64_t interval; /* systemd's, or 0 */
    int64_t patience; /* a loop that is silent for longer is stuck */
    int64_t next_meal, next_warning;
    bool starving, warned;
} aom_watchdog;

void aom_watchdog_init(aom_watchdog *watchdog);
/* Feeds it, unless a loop is stuck. Returns how soon to call again. */
int64_t aom_watchdog_tend(aom_watchdog *watchdog, const aom_member *members, size_t count);
/* Whether the loop is stuck, and if so the words for that. Any thread may ask. */
bool aom_watchdog_objects(const aom_watchdog *watchdog, const aom_member *member, aom_error *why);

/* Keeps a start or a stop from timing out in the next minute. `last` is when that was last asked,
 * and holds it to once a second. */
void aom_manager_ask_for_time(int64_t *last);

#endif
