/* Rank 0 and its workers in one process, over a stand-in for MPI that can hold messages back. */
#ifndef TESTS_SUPPORT_LOOPBACK_H
#define TESTS_SUPPORT_LOOPBACK_H

#include "engine/remote/cluster.h"
#include "support/raw_stream.h"

#define LOOPBACK_RANKS 3

typedef struct loopback_net loopback_net;

typedef struct loopback {
    loopback_net *net;
    aom_cluster *cluster;
    aom_devices *devices; /* rank 0's, with the cluster attached */
    aom_beacon stop;
    aom_beacon ended; /* the rank that has ended the job */
    aom_error fault;  /* and why, if it was lost */
} loopback;

/* `silence` is as for a cluster. */
void loopback_open(loopback *self, int64_t silence);
/* Fails unless every worker quits as it is told. */
void loopback_close(loopback *self);

/* While it is held, nothing reaches that rank or comes from it. */
void loopback_hold(loopback *self, int rank, bool held);
/* The same for its answers to frames alone. */
void loopback_hold_answers(loopback *self, int rank, bool held);
/* The next answer to a frame arrives with this many added to its frame's number. */
void loopback_misnumber(loopback *self, int shift);
/* As if that worker had had a signal. */
void loopback_signal(loopback *self, int rank);
/* The requests that the rank has, which count its lanes and blocks. */
size_t loopback_requests(loopback *self, int rank);
/* How many messages of frames rank 0 has sent so far. */
size_t loopback_letters(loopback *self);

#endif
