/* The conjugate gradient's device on a GPU. Its scalars never leave it, except to be looked at,
 * unless ranks share the work. */
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cuda/check.h"
#include "recon/cuda/blas_check.h"
#include "recon/cuda/cg_kernel.h"

#define ALIGNMENT 256

struct aom_cg_device {
    const aom_cg_plan *plan;
    int gpu;
    cudaStream_t stream;
    cublasHandle_t blas; /* for a dense A */
    char *memory;
    aom_cg_arrays arrays;

    void (*round)(void *context);
    void *context;
    cudaGraphExec_t graph; /* of a round, for a sparse A */

    int code;
    aom_error error;
};

/* Makes a call, unless something has failed. */
#define TRY(self, call, doing)                                                                     \
    ((self)->code = (self)->code ? (self)->code : aom_cuda_check(call, doing, &(self)->error))
#define TRY_BLAS(self, call, name)                                                                 \
    ((self)->code = (self)->code ? (self)->code : aom_cublas_check(call, name, &(self)->error))
#define LAUNCH(self, call) TRY(self, call, "cannot start a kernel")

/* The caller's progress function may have chosen another card since the last look. */
static void enter(aom_cg_device *self)
{
    TRY(self, cudaSetDevice(self->gpu), "cannot open the GPU");
}

/* Ranks look after every iteration. */
static void enter_if_shared(aom_cg_device *self)
{
    if (self->plan->operand)
        enter(self);
}

static size_t vector_size(const aom_cg_plan *plan)
{
    return plan->a.order * plan->width;
}

/* 0 only for a dense A, since a sparse one has its diagonal. */
static size_t count_entries(const aom_cg_operator *a)
{
    return a->form == AOM_CG_SPARSE ? a->starts[a->order] : 0;
}

/* Reading A is most of a sparse iteration, and short offsets save a sixth of that. */
static bool is_narrow(const aom_cg_operator *a, size_t lead)
{
    for (size_t i = 0; a->form == AOM_CG_SPARSE && i < a->order; i++)
        if (lead + i - a->columns[a->starts[i]] > INT16_MAX ||
            a->columns[a->starts[i + 1] - 1] - (lead + i) > INT16_MAX)
            return false;
    return a->form == AOM_CG_SPARSE;
}

static size_t offset_bytes(const aom_cg_device *self)
{
    return count_entries(&self->plan->a) *
           (self->arrays.narrow ? sizeof(int16_t) : sizeof(int32_t));
}

static void *carve(char *memory, size_t *used, size_t bytes)
{
    void *part = memory && bytes > 0 ? memory + *used : NULL;
    *used += aom_round_up(bytes, ALIGNMENT);
    return part;
}

/* Points the arrays into the memory, if there is any yet, and returns how much they take. */
static size_t lay_out(aom_cg_device *self)
{
    const aom_cg_plan *plan = self->plan;
    aom_cg_arrays *v = &self->arrays;
    size_t order = plan->a.order, entries = count_entries(&plan->a), used = 0;
    size_t line = plan->width * sizeof(double);
    size_t pieces = v->product.pieces > v->vectors.pieces ? v->product.pieces : v->vectors.pieces;
    char *memory = self->memory;
    v->values =
        carve(memory, &used, (entries > 0 ? entries : order * plan->reach) * sizeof(double));
    v->starts = carve(memory, &used, entries > 0 ? (order + 1) * sizeof(uint32_t) : 0);
    v->offsets = carve(memory, &used, offset_bytes(self));
    v->weights = carve(memory, &used, plan->weights ? order * sizeof(double) : 0);
    v->jacobi = carve(memory, &used, plan->jacobi ? order * sizeof(double) : 0);
    v->b = carve(memory, &used, order * line);
    v->x = carve(memory, &used, order * line);
    v->r = carve(memory, &used, order * line);
    v->q = carve(memory, &used, order * line);
    v->p = carve(memory, &used, plan->history * order * line);
    v->alphas = carve(memory, &used, plan->history * line);
    v->betas = carve(memory, &used, line);
    v->sums = carve(memory, &used, AOM_CG_MOST_SUMS * pieces * line);
    v->systems = carve(memory, &used, plan->width * sizeof(aom_cg_system));
    v->operand = carve(memory, &used, plan->operand ? plan->reach * line : 0);
    v->totals = carve(memory, &used, plan->operand ? AOM_CG_MOST_SUMS * line : 0);
    return used;
}

static void wait_for_gpu(aom_cg_device *self)
{
    TRY(self, cudaStreamSynchronize(self->stream), "the GPU failed");
}

static void enqueue_copy(aom_cg_device *self, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        TRY(self, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, self->stream),
            "cannot copy to or from the GPU");
}

/* Is done when it returns. */
static void copy(aom_cg_device *self, void *to, const void *from, size_t bytes)
{
    enqueue_copy(self, to, from, bytes);
    wait_for_gpu(self);
}

static void take_dense(aom_cg_device *self, const aom_cg_operator *a)
{
    size_t row = self->plan->reach * sizeof(double);
    TRY_BLAS(self, cublasCreate(&self->blas), "start");
    TRY_BLAS(self, cublasSetStream(self->blas, self->stream), "start");
    if (a->stride == self->plan->reach)
        copy(self, self->arrays.values, a->values, a->order * row);
    else
        TRY(self,
            cudaMemcpy2DAsync(self->arrays.values, row, a->values, a->stride * sizeof(double), row,
                              a->order, cudaMemcpyHostToDevice, self->stream),
            "cannot copy to the GPU");
}

static void take_sparse(aom_cg_device *self, const aom_cg_operator *a)
{
    size_t start_bytes = (a->order + 1) * sizeof(uint32_t);
    uint32_t *starts = malloc(start_bytes + offset_bytes(self));
    if (!starts) {
        self->code = aom_fail_memory(&self->error);
        return;
    }
    void *offsets = starts + a->order + 1;
    starts[0] = 0;
    for (size_t i = 0; i < a->order; i++) {
        starts[i + 1] = (uint32_t)a->starts[i + 1];
        for (size_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            int32_t offset = (int32_t)a->columns[k] - (int32_t)(self->plan->lead + i);
            if (self->arrays.narrow)
                ((int16_t *)offsets)[k] = (int16_t)offset;
            else
                ((int32_t *)offsets)[k] = offset;
        }
    }
    copy(self, self->arrays.starts, starts, start_bytes);
    copy(self, self->arrays.offsets, offsets, offset_bytes(self));
    free(starts);
    copy(self, self->arrays.values, a->values, count_entries(a) * sizeof *a->values);
}

static int outcome(const aom_cg_device *self, aom_error *error)
{
    if (self->code != 0 && error)
        *error = self->error;
    return self->code;
}

static int open_gpu(int gpu, const aom_cg_plan *plan, aom_cg_device **device, aom_error *error)
{
    aom_cg_device *self = *device = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->plan = plan;
    self->gpu = gpu;
    self->arrays = (aom_cg_arrays){.order = (unsigned)plan->a.order,
                                   .width = (unsigned)plan->width,
                                   .lead = (unsigned)plan->lead,
                                   .narrow = is_narrow(&plan->a, plan->lead)};
    aom_cg_choose_cuts(&self->arrays, count_entries(&plan->a));
    size_t bytes = lay_out(self);
    enter(self);
    TRY(self, cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking),
        "cannot open the GPU");
    TRY(self, cudaMalloc((void **)&self->memory, bytes), "cannot allocate GPU memory");
    /* The first direction adds 0 times whatever the last slot holds. */
    TRY(self, cudaMemsetAsync(self->memory, 0, bytes, self->stream), "cannot clear GPU memory");
    lay_out(self);
    if (plan->a.form == AOM_CG_DENSE)
        take_dense(self, &plan->a);
    else
        take_sparse(self, &plan->a);
    if (plan->weights)
        copy(self, self->arrays.weights, plan->weights, plan->a.order * sizeof(double));
    if (plan->jacobi)
        copy(self, self->arrays.jacobi, plan->jacobi, plan->a.order * sizeof(double));
    wait_for_gpu(self);
    return outcome(self, error);
}

static void close_gpu(aom_cg_device *self)
{
    cudaSetDevice(self->gpu);
    if (self->stream)
        cudaStreamSynchronize(self->stream);
    if (self->graph)
        cudaGraphExecDestroy(self->graph);
    if (self->blas)
        cublasDestroy(self->blas);
    cudaFree(self->memory);
    if (self->stream)
        cudaStreamDestroy(self->stream);
    free(self);
}

static int look(aom_cg_device *self, aom_error *error)
{
    size_t systems = self->plan->operand ? 0 : self->plan->width;
    copy(self, self->plan->systems, self->arrays.systems, systems * sizeof(aom_cg_system));
    return outcome(self, error);
}

static void load(aom_cg_device *self)
{
    const aom_cg_plan *plan = self->plan;
    enter(self);
    copy(self, self->arrays.b, plan->b, vector_size(plan) * sizeof(double));
    copy(self, self->arrays.x, plan->x, vector_size(plan) * sizeof(double));
    copy(self, self->arrays.systems, plan->systems, plan->width * sizeof(aom_cg_system));
}

static void store(aom_cg_device *self)
{
    enter(self);
    copy(self, self->plan->x, self->arrays.x, vector_size(self->plan) * sizeof(double));
}

/* Each pass starts where the last one ended, on what is still in the cache. */
static const aom_cg_arrays *turn(aom_cg_device *self)
{
    self->arrays.backward = !self->arrays.backward;
    return &self->arrays;
}

static double *direction(const aom_cg_device *self, size_t slot)
{
    return self->arrays.p + slot * vector_size(self->plan);
}

/* q = A factor, if A is dense. cuBLAS sees each of the three transposed. */
static void multiply_dense(aom_cg_device *self, const double *factor)
{
    static const double one = 1, zero = 0;
    const aom_cg_arrays *v = &self->arrays;
    int order = (int)v->order, reach = (int)self->plan->reach, width = (int)v->width;
    factor = v->operand ? v->operand : factor;
    if (self->blas && width == 1)
        TRY_BLAS(self,
                 cublasDgemv(self->blas, CUBLAS_OP_T, reach, order, &one, v->values, reach, factor,
                             1, &zero, v->q, 1),
                 "gemv");
    else if (self->blas)
        TRY_BLAS(self,
                 cublasDgemm(self->blas, CUBLAS_OP_N, CUBLAS_OP_N, width, order, reach, &one,
                             factor, width, v->values, reach, &zero, v->q, width),
                 "gemm");
}

static void residual(aom_cg_device *self)
{
    enter(self);
    multiply_dense(self, self->arrays.x);
    LAUNCH(self, aom_launch_residual(turn(self), self->stream));
}

static void update_p(aom_cg_device *self, size_t slot)
{
    enter_if_shared(self);
    const double *previous = direction(self, aom_cg_slot_before(self->plan, slot));
    LAUNCH(self, aom_launch_update_p(turn(self), direction(self, slot), previous, self->stream));
}

static void part1(aom_cg_device *self, size_t slot)
{
    multiply_dense(self, direction(self, slot));
    LAUNCH(self, aom_launch_part1(turn(self), direction(self, slot), self->stream));
}

static void part2(aom_cg_device *self, size_t slot)
{
    LAUNCH(self, aom_launch_part2(turn(self), slot, self->stream));
}

static void update_x(aom_cg_device *self, size_t slots)
{
    enter_if_shared(self);
    LAUNCH(self, aom_launch_update_x(turn(self), slots, self->stream));
}

static void reduce(aom_cg_device *self, aom_cg_stage stage, size_t slot)
{
    LAUNCH(self, aom_launch_reduce(&self->arrays, stage, slot, self->plan->limits, self->stream));
}

static void total(aom_cg_device *self, aom_cg_stage stage, double *totals)
{
    reduce(self, stage, 0);
    copy(self, totals, self->arrays.totals,
         (size_t)AOM_CG_SUM_COUNT(stage) * self->plan->width * sizeof *totals);
}

/* The factors are next written after `total` has waited for this copy. */
static void steer(aom_cg_device *self, aom_cg_stage stage, size_t slot, const double *factors)
{
    const aom_cg_arrays *v = &self->arrays;
    enqueue_copy(self, stage == AOM_CG_AFTER_PART1 ? v->alphas + slot * v->width : v->betas,
                 factors, v->width * sizeof *factors);
}

/* Points from `first` to before `end`, which have the same places on both sides. */
static void enqueue_points(aom_cg_device *self, double *to, const double *from, size_t first,
                           size_t end)
{
    size_t width = self->plan->width;
    enqueue_copy(self, to + first * width, from + first * width,
                 (end - first) * width * sizeof *to);
}

static void offer(aom_cg_device *self, size_t slot)
{
    const aom_cg_plan *plan = self->plan;
    const double *own = slot == AOM_CG_X ? self->arrays.x : direction(self, slot);
    size_t lead = plan->lead * plan->width;
    enter(self);
    enqueue_points(self, self->arrays.operand + lead, own, 0, plan->a.order);
    enqueue_points(self, plan->operand + lead, own, 0, aom_min_size(plan->head, plan->tail));
    enqueue_points(self, plan->operand + lead, own, plan->tail, plan->a.order);
    wait_for_gpu(self);
}

/* The same holds for the operand as for the factors. */
static void accept_points(aom_cg_device *self)
{
    const aom_cg_plan *plan = self->plan;
    enqueue_points(self, self->arrays.operand, plan->operand, 0, plan->lead);
    enqueue_points(self, self->arrays.operand, plan->operand, plan->lead + plan->a.order,
                   plan->reach);
}

/* Launching a sparse round's kernels one by one can take longer than running them. A dense round
 * is mostly its products, and gains nothing from a graph. */
static void record(aom_cg_device *self, void (*round)(void *context), void *context)
{
    static const char doing[] = "cannot record the iterations";
    self->round = round;
    self->context = context;
    if (self->blas ||
        TRY(self, cudaStreamBeginCapture(self->stream, cudaStreamCaptureModeThreadLocal), doing))
        return;
    round(context);
    cudaGraph_t graph = NULL;
    cudaError_t ended = cudaStreamEndCapture(self->stream, &graph);
    TRY(self, ended, doing);
    TRY(self, cudaGraphInstantiateWithFlags(&self->graph, graph, 0), doing);
    if (graph)
        cudaGraphDestroy(graph);
}

static void replay(aom_cg_device *self)
{
    enter(self);
    if (self->graph)
        LAUNCH(self, cudaGraphLaunch(self->graph, self->stream));
    else
        self->round(self->context);
}

AOM_API const aom_cg_ops aom_cuda_cg = {
    .open = open_gpu,
    .close = close_gpu,
    .look = look,
    .residual = residual,
    .update_p = update_p,
    .part1 = part1,
    .part2 = part2,
    .update_x = update_x,
    .reduce = reduce,
    .total = total,
    .steer = steer,
    .offer = offer,
    .accept = accept_points,
    .load = load,
    .store = store,
    .record = record,
    .replay = replay,
};
