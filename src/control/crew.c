#include "control/crew.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/thread.h"

typedef struct aom_worker {
    struct aom_worker *next;
    const aom_crew *crew;
    pthread_t thread;
    sem_t call;
    aom_peer *_Atomic peer; /* NULL while it is idle; a call without one ends the thread */
} aom_worker;

static void *work(void *argument)
{
    aom_worker *self = argument;
    for (;;) {
        while (sem_wait(&self->call) != 0)
            continue;
        aom_peer *peer = self->peer;
        if (!peer)
            return NULL;
        aom_peer_answer(peer, self->crew->handler, self->crew->context);
        /* In this order, so that the client's next request finds this worker idle. */
        self->peer = NULL;
        peer->answered = true;
        eventfd_write(self->crew->wake, 1);
    }
}

int aom_crew_grow(aom_crew *crew, aom_error *error)
{
    aom_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return aom_fail_memory(error);
    worker->crew = crew;
    worker->next = crew->workers;
    sem_init(&worker->call, 0, 0);
    int code = aom_thread_start(&worker->thread, "client", work, worker, error);
    if (code == 0)
        crew->workers = worker;
    else
        free(worker);
    return code;
}

int aom_crew_assign(aom_crew *crew, aom_peer *peer, aom_error *error)
{
    aom_worker *worker = crew->workers;
    while (worker && worker->peer)
        worker = worker->next;
    if (!worker) {
        int code = aom_crew_grow(crew, error);
        if (code != 0)
            return code;
        worker = crew->workers;
    }
    peer->state = AOM_PEER_WORKING;
    worker->peer = peer;
    sem_post(&worker->call);
    return 0;
}

void aom_crew_disband(aom_crew *crew)
{
    while (crew->workers) {
        aom_worker *worker = crew->workers;
        crew->workers = worker->next;
        sem_post(&worker->call);
        pthread_join(worker->thread, NULL);
        sem_destroy(&worker->call);
        free(worker);
    }
}
