/* The only file that knows MPI. */
#include <limits.h>
#include <stdlib.h>

#include <mpi.h>

#include <aomatmul/version.h>

#include "base/error.h"
#include "engine/mpi/transport.h"

struct aom_world {
    MPI_Comm all;
    int count;
    bool ours; /* to finalise */
};

struct aom_post {
    MPI_Request request;
    bool active, incoming;
    int layout[]; /* of a gathering: each rank's count, and then its offset */
};

static int check(int status, aom_error *error)
{
    if (status == MPI_SUCCESS)
        return 0;
    char text[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(status, text, &(int){0});
    return aom_fail(error, EIO, "MPI has failed: %s", text);
}

static int initialise(aom_world *self, aom_error *error)
{
    int begun = 0, ended = 0, threads = MPI_THREAD_SINGLE;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    if (ended)
        return aom_fail(error, EINVAL, "MPI has been finalised, and cannot start again");
    self->ours = !begun;
    int code = begun ? 0 : check(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads), error);
    if (code == 0 && self->ours && threads != MPI_THREAD_MULTIPLE)
        return aom_fail(error, ENOTSUP, "this MPI was built without MPI_THREAD_MULTIPLE");
    return code;
}

static int start(aom_world **world, int *rank, int *count, aom_error *error)
{
    aom_world *self = calloc(1, sizeof *self);
    int code = self ? initialise(self, error) : aom_fail_memory(error);
    if (code == 0)
        code = check(MPI_Comm_dup(MPI_COMM_WORLD, &self->all), error);
    if (code != 0) {
        free(self);
        return code;
    }
    MPI_Comm_set_errhandler(self->all, MPI_ERRORS_RETURN);
    MPI_Comm_rank(self->all, rank);
    MPI_Comm_size(self->all, count);
    self->count = *count;
    *world = self;
    return 0;
}

static void finish(aom_world *self)
{
    MPI_Comm_free(&self->all);
    if (self->ours)
        MPI_Finalize();
    free(self);
}

static int keep(aom_post *self, int status, aom_post **post, aom_error *error)
{
    if (status == MPI_SUCCESS)
        *post = self;
    else
        free(self);
    return check(status, error);
}

static int refuse_size(size_t bytes, aom_error *error)
{
    return aom_fail(error, EMSGSIZE, "MPI cannot pass %zu bytes at once", bytes);
}

static int plan(aom_world *world, aom_route route, void *buffer, size_t bytes, aom_post **post,
                aom_error *error)
{
    if (bytes > INT_MAX)
        return refuse_size(bytes, error);
    aom_post *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->incoming = !route.outgoing;
    int status = route.outgoing ? MPI_Send_init(buffer, (int)bytes, MPI_BYTE, route.peer, route.tag,
                                                world->all, &self->request)
                                : MPI_Recv_init(buffer, (int)bytes, MPI_BYTE, route.peer, route.tag,
                                                world->all, &self->request);
    return keep(self, status, post, error);
}

static int launch(aom_post *self, aom_error *error)
{
    int code = check(MPI_Start(&self->request), error);
    self->active = code == 0;
    return code;
}

static int gather(aom_world *world, void *buffer, const size_t *bounds, aom_post **post,
                  aom_error *error)
{
    if (bounds[world->count] > INT_MAX)
        return refuse_size(bounds[world->count], error);
    aom_post *self = calloc(1, sizeof *self + 2 * (size_t)world->count * sizeof *self->layout);
    if (!self)
        return aom_fail_memory(error);
    int *counts = self->layout, *offsets = counts + world->count;
    for (int rank = 0; rank < world->count; rank++) {
        counts[rank] = (int)(bounds[rank + 1] - bounds[rank]);
        offsets[rank] = (int)bounds[rank];
    }
    self->active = true;
    /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): `test` ends it. */
    int status = MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, buffer, counts, offsets, MPI_BYTE,
                                 world->all, &self->request);
    return keep(self, status, post, error);
    /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
}

static int test(aom_post *self, bool *done, aom_error *error)
{
    int over = 1;
    int code = self->active ? check(MPI_Test(&self->request, &over, MPI_STATUS_IGNORE), error) : 0;
    *done = code == 0 && over;
    self->active = !*done;
    return code;
}

/* A message that has begun to arrive cannot be withdrawn, and takes a few more turns. */
static void drop(aom_post *self)
{
    bool done = !self->active || !self->incoming;
    if (!done)
        MPI_Cancel(&self->request);
    for (int turn = 0; !done && turn < 1000; turn++)
        test(self, &done, NULL);
    if (self->request != MPI_REQUEST_NULL)
        MPI_Request_free(&self->request);
    free(self);
}

AOM_API const aom_transport aom_mpi = {AOM_VERSION, start,  finish, plan,
                                       launch,      gather, test,   drop};
