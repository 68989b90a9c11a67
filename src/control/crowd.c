#include "control/crowd.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"

void aom_crowd_sweep(aom_crowd *crowd)
{
    size_t kept = 0;
    for (size_t i = 0; i < crowd->count; i++) {
        if (crowd->peer[i]->state == AOM_PEER_GONE)
            aom_peer_destroy(crowd->peer[i]);
        else
            crowd->peer[kept++] = crowd->peer[i];
    }
    crowd->count = kept;
}

aom_peer *aom_crowd_next(const aom_crowd *crowd)
{
    uint64_t at_work[AOM_MAX_CLIENTS + 1];
    size_t working = 0;
    for (size_t i = 0; i < crowd->count; i++)
        if (crowd->peer[i]->state == AOM_PEER_WORKING)
            at_work[working++] = crowd->peer[i]->kind;
    aom_peer *next = NULL;
    for (size_t i = 0; i < crowd->count; i++) {
        aom_peer *peer = crowd->peer[i];
        if (peer->state != AOM_PEER_QUEUED || (next && next->since <= peer->since))
            continue;
        size_t alike = 0;
        for (size_t k = 0; k < working; k++)
            alike += at_work[k] == peer->kind;
        if (alike < AOM_MAX_ALIKE)
            next = peer;
    }
    return next;
}

/* A script that leaks connections then loses its own, and not a monitor's that is merely older. */
static aom_peer *choose_evictee(const aom_crowd *crowd, int64_t before, size_t *most)
{
    pid_t pids[AOM_MAX_CLIENTS + 1];
    for (size_t i = 0; i < crowd->count; i++)
        pids[i] = crowd->peer[i]->request.sender.pid;
    aom_peer *chosen = NULL;
    for (size_t i = 0; i < crowd->count; i++) {
        aom_peer *peer = crowd->peer[i];
        if (peer->state == AOM_PEER_WORKING || peer->since >= before)
            continue;
        size_t connections = 0;
        for (size_t k = 0; k < crowd->count; k++)
            connections += pids[k] == pids[i];
        if (!chosen || connections > *most ||
            (connections == *most && peer->since < chosen->since)) {
            chosen = peer;
            *most = connections;
        }
    }
    return chosen;
}

bool aom_crowd_evict(aom_crowd *crowd, int64_t before, const char *cause)
{
    size_t connections = 0;
    aom_peer *peer = choose_evictee(crowd, before, &connections);
    if (!peer)
        return false;
    aom_log(AOM_LOG_WARNING, "evicted a client, one of %zu of process %d of user %u: %s",
            connections, (int)peer->request.sender.pid, peer->request.sender.uid, cause);
    aom_error reason;
    aom_error_set(&reason, EBUSY, "the daemon closed this connection, since %s; try again", cause);
    aom_peer_dismiss(peer, &reason);
    aom_crowd_sweep(crowd);
    crowd->evicted++;
    return true;
}

/* Those that are working cannot be evicted, and must not cost every newcomer its place. */
static bool exceeds(const aom_crowd *crowd, size_t share)
{
    size_t total = 0, evictable = 0;
    for (size_t i = 0; i < crowd->count; i++) {
        const aom_peer *peer = crowd->peer[i];
        total += peer->descriptors;
        evictable += peer->state != AOM_PEER_WORKING ? peer->descriptors : 0;
    }
    return total > share && evictable > share / 8;
}

void aom_crowd_trim(aom_crowd *crowd)
{
    char cause[128];
    if (crowd->count > AOM_MAX_CLIENTS) {
        snprintf(cause, sizeof cause, "the limit of %d clients is reached", AOM_MAX_CLIENTS);
        aom_crowd_evict(crowd, AOM_NEVER, cause);
    }
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (size_t share = limit.rlim_cur / 2; exceeds(crowd, share);) {
        snprintf(cause, sizeof cause, "clients hold their limit of %zu file descriptors", share);
        aom_crowd_evict(crowd, AOM_NEVER, cause);
    }
}
