/* One GPU's share of a prediction: its rows, each chunk of the sky on its way there, and the sums
 * on their way back. */
#include <stdlib.h>
#include <string.h>

#include "fringe/cuda/predict_kernel.h"
#include "recon/cuda/workspace.h"

#define FAILURE "the prediction failed"

struct aom_predict_gpu {
    aom_workspace *workspace;
    aom_gpu_rows rows;
};

/* A chunk, in one piece of memory. */
typedef struct parcel {
    aom_gpu_emitter *emitters;
    aom_flux_point *points;
    aom_shapelet_term *terms;
    size_t bytes;
} parcel;

static size_t link_bytes(const aom_gpu_rows *rows)
{
    return rows->channels * AOM_STOKES * sizeof *rows->sums;
}

static size_t lay_rows(aom_gpu_rows *rows, const aom_predict_share *share, void *base)
{
    aom_carver room = {base, 0};
    *rows = (aom_gpu_rows){
        .part_count = share->part_count, .channels = share->channels, .mixed = share->mixed};
    rows->parts = aom_carve(&room, share->part_count, sizeof *rows->parts);
    rows->stations = aom_carve(&room, share->station_count, sizeof *rows->stations);
    if (share->tapers)
        rows->tapers = aom_carve(&room, share->station_count, sizeof *rows->tapers);
    rows->links = aom_carve(&room, share->link_count, sizeof *rows->links);
    rows->frequencies = aom_carve(&room, share->channels, sizeof *rows->frequencies);
    rows->sums = aom_carve(&room, share->link_count, link_bytes(rows));
    return room.used;
}

static int send_rows(const aom_predict_gpu *self, const aom_predict_share *share, aom_error *error)
{
    const aom_gpu_rows *rows = &self->rows;
    aom_part *parts = self->workspace->host.at;
    for (size_t i = 0; i < share->part_count; i++) {
        parts[i] = share->parts[i];
        parts[i].stations = rows->stations + (parts[i].stations - share->parts->stations);
        parts[i].links = rows->links + (parts[i].links - share->parts->links);
    }
    const aom_transfer all[] = {
        {rows->parts, parts, share->part_count * sizeof *parts},
        {rows->stations, share->parts->stations, share->station_count * sizeof *rows->stations},
        {rows->tapers, share->tapers,
         share->tapers ? share->station_count * sizeof *rows->tapers : 0},
        {rows->links, share->parts->links, share->link_count * sizeof *rows->links},
        {rows->frequencies, share->frequencies, share->channels * sizeof *rows->frequencies},
        {rows->sums, NULL, share->link_count * link_bytes(rows)},
    };
    return aom_workspace_copy(self->workspace, all, sizeof all / sizeof *all, error);
}

static int open_gpu(aom_workspace *workspace, const aom_predict_share *share, aom_predict_gpu **gpu,
                    aom_error *error)
{
    aom_predict_gpu *self = *gpu = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->workspace = workspace;
    int code = aom_workspace_enter(workspace, error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->lasting, lay_rows(&self->rows, share, NULL), error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->host, share->part_count * sizeof(aom_part), error);
    if (code != 0)
        return code;
    lay_rows(&self->rows, share, workspace->lasting.at);
    return aom_workspace_finish(workspace, send_rows(self, share, error), FAILURE, error);
}

static void close_gpu(aom_predict_gpu *self)
{
    if (self && aom_workspace_enter(self->workspace, NULL) == 0)
        aom_workspace_finish(self->workspace, 0, FAILURE, NULL);
    free(self);
}

static size_t terms_in(const aom_component *component)
{
    return component->shape == AOM_SHAPELET ? component->term_count : 0;
}

static parcel lay_parcel(const aom_emitters *emitters, void *base)
{
    size_t count = 0, points = 0, terms = 0;
    for (int shape = 0; shape < AOM_SHAPES; shape++) {
        for (size_t i = 0; i < emitters->count[shape]; i++, count++) {
            points += emitters->of[shape][i].component->point_count;
            terms += terms_in(emitters->of[shape][i].component);
        }
    }
    aom_carver room = {base, 0};
    parcel self;
    self.emitters = aom_carve(&room, count, sizeof *self.emitters);
    self.points = aom_carve(&room, points, sizeof *self.points);
    self.terms = aom_carve(&room, terms, sizeof *self.terms);
    self.bytes = room.used;
    return self;
}

static int compare_terms(const void *one, const void *other)
{
    const aom_shapelet_term *a = one, *b = other;
    return a->n1 != b->n1 ? a->n1 - b->n1 : a->n2 - b->n2;
}

/* Into `here`, with pointers into `there`, and moves both on. */
static void pack(const aom_emitter *emitter, parcel *here, parcel *there)
{
    const aom_component *from = emitter->component;
    size_t terms = terms_in(from);
    aom_gpu_emitter *to = here->emitters++;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `here` lies in a reserved buffer */
    *to = (aom_gpu_emitter){*emitter, *from, 0};
    to->component.points = there->points;
    to->component.terms = there->terms;
    for (size_t i = 0; i < from->point_count; i++, there->points++)
        *here->points++ = from->points[i];
    for (size_t i = 0; i < terms; i++, there->terms++) {
        *here->terms++ = from->terms[i];
        to->y_orders = from->terms[i].n2 < to->y_orders ? to->y_orders : from->terms[i].n2 + 1;
    }
    if (terms > 1)
        qsort(here->terms - terms, terms, sizeof *here->terms, compare_terms);
}

static int launch(const aom_predict_gpu *self, const aom_emitters *emitters,
                  const aom_gpu_emitter *packed, aom_error *error)
{
    cudaError_t status = cudaSuccess;
    for (int shape = 0; status == cudaSuccess && shape < AOM_SHAPES; shape++) {
        size_t count = emitters->count[shape];
        bool polarised = false;
        for (const aom_emitter *at = emitters->of[shape]; at < emitters->of[shape] + count; at++)
            polarised |= at->component->linear != 0 || at->component->circular != 0;
        if (count > 0)
            status = aom_launch_terms(&self->rows, packed, (unsigned)count, shape, polarised,
                                      self->workspace->stream);
        packed += count;
    }
    return aom_cuda_check(status, FAILURE, error);
}

static int add(aom_predict_gpu *self, const aom_emitters *emitters, aom_error *error)
{
    aom_workspace *workspace = self->workspace;
    size_t bytes = lay_parcel(emitters, NULL).bytes;
    int code =
        aom_workspace_finish(workspace, aom_workspace_enter(workspace, error), FAILURE, error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->host, bytes, error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->passing, bytes, error);
    if (code != 0 || bytes == 0)
        return code;
    parcel here = lay_parcel(emitters, workspace->host.at);
    parcel there = lay_parcel(emitters, workspace->passing.at);
    for (int shape = 0; shape < AOM_SHAPES; shape++)
        for (size_t i = 0; i < emitters->count[shape]; i++)
            pack(&emitters->of[shape][i], &here, &there);
    code = aom_workspace_copy(workspace, &(aom_transfer){there.emitters, workspace->host.at, bytes},
                              1, error);
    return code != 0 ? code : launch(self, emitters, there.emitters, error);
}

static int fetch(aom_predict_gpu *self, size_t first, size_t count, const aom_complex **sums,
                 aom_error *error)
{
    aom_workspace *workspace = self->workspace;
    size_t each = link_bytes(&self->rows);
    int code =
        aom_workspace_finish(workspace, aom_workspace_enter(workspace, error), FAILURE, error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->host, count * each, error);
    aom_transfer back = {workspace->host.at, (char *)self->rows.sums + first * each, count * each};
    if (code == 0)
        code = aom_workspace_copy(workspace, &back, 1, error);
    *sums = workspace->host.at;
    return aom_workspace_finish(workspace, code, FAILURE, error);
}

AOM_API const aom_predict_gpu_ops aom_cuda_predict = {open_gpu, close_gpu, add, fetch};
