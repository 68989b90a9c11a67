#include "recon/cg/plan.h"

#include <stdlib.h>

#include "base/memory.h"
#include "recon/cg/check.h"
#include "recon/cg/memory.h"

#define TOLERANCE 1e-9
#define HISTORY 10
/* b, x, r and q */
#define VECTORS_BESIDE_HISTORY 4
/* Keeps a batch within a GPU's grid. */
#define WIDEST 65536

/* What suits a device. */
typedef struct appetite {
    size_t systems, step; /* the most in a batch, and what their number is best a multiple of */
    double values;        /* in a vector, beyond which more systems are no faster */
    double free_bytes;    /* of vectors that are never thought too many */
    double overhead;      /* bytes of the libraries' own buffers */
} appetite;

static const appetite cpu_dense = {256, 16, 1 << 20, 16e6, 32e6};
static const appetite cpu_sparse = {256, 16, 1 << 18, 16e6, 0};
static const appetite gpu = {4096, 32, 1 << 23, 256e6, 128e6};

static const appetite *appetite_for(const aom_compute *compute, aom_cg_form form)
{
    return aom_compute_gpus(compute) > 0 ? &gpu : form == AOM_CG_DENSE ? &cpu_dense : &cpu_sparse;
}

static size_t history_of(const aom_cg_options *options)
{
    return options && options->history > 0 ? options->history : HISTORY;
}

static double operator_bytes(aom_cg_form form, size_t order, size_t entries)
{
    if (form == AOM_CG_DENSE)
        return (double)order * (double)order * sizeof(double);
    return form == AOM_CG_SPARSE ? ((double)entries * 3 + (double)order + 1) * sizeof(uint32_t) : 0;
}

/* The default keeps the vectors within the size of A and b themselves, once they are large. Batches
 * are made even, since the last one costs as much as a full one. */
static size_t choose_width(const appetite *device, double matrix, size_t order, size_t systems,
                           const aom_cg_options *options)
{
    size_t most = options ? aom_min_size(options->batch, WIDEST) : 0;
    if (most == 0) {
        double vector = (double)order * sizeof(double);
        double room = fmax(device->free_bytes, matrix + vector * (double)systems);
        double fit = room / (vector * (double)(history_of(options) + VECTORS_BESIDE_HISTORY));
        double useful = fmax(device->values / (double)order, (double)device->step);
        most = (size_t)fmax(1, fmin(fmin(fit, useful), (double)device->systems));
        most -= most > device->step ? most % device->step : 0;
    }
    if (systems <= most)
        return systems;
    size_t batches = (systems - 1) / most + 1;
    return aom_min_size(aom_round_up((systems - 1) / batches + 1, device->step), most);
}

aom_cg_bytes aom_cg_memory(const aom_compute *compute, aom_cg_form form, size_t order,
                           size_t entries, size_t systems, const aom_cg_options *options)
{
    const appetite *device = appetite_for(compute, form);
    double matrix = operator_bytes(form, order, entries);
    double width = (double)choose_width(device, matrix, order, systems, options);
    double ranks = aom_party_count(aom_compute_party(compute)),
           whole = (double)order * sizeof(double);
    double history = (double)history_of(options),
           points = ceil((double)order / ranks) * sizeof(double);
    double sums = fmin((double)order / 8 + 1, AOM_CG_MOST_PIECES) * AOM_CG_MOST_SUMS;
    /* b and x, the weights, the preconditioner and the scalars; then what only a device has. */
    double plan =
        2 * width * points + 2 * whole + width * (sizeof(aom_cg_system) + 2 * sizeof(double));
    double work = width * ((history + 2) * points + (history + 1 + sums) * sizeof(double));
    if (ranks > 1) {
        /* The operand; at worst as much again of parcels or a product; and renumbered columns. */
        plan += 2 * width * whole + (double)entries * sizeof(uint32_t) +
                (form == AOM_CG_SPARSE ? whole : 0);
        matrix = form == AOM_CG_DENSE ? matrix * points / whole : matrix;
    }
    if (device != &gpu)
        return (aom_cg_bytes){plan + work + device->overhead, 0};
    /* A sparse A's indices are rewritten on their way. */
    double indices = form == AOM_CG_SPARSE ? points + (double)entries * sizeof(uint32_t) : 0;
    return (aom_cg_bytes){plan + indices, matrix + plan + work + device->overhead};
}

static int gather_weights(aom_cg_plan *plan, const aom_cg_problem *problem, aom_error *error)
{
    bool any = false;
    for (size_t c = 0; c < problem->component_count; c++)
        any |= problem->components[c].weights != NULL;
    if (!any)
        return 0;
    double *to = plan->weights = malloc(plan->a.order * sizeof *to);
    if (!to)
        return aom_fail_memory(error);
    for (size_t c = 0; c < problem->component_count; c++) {
        const aom_cg_component *component = &problem->components[c];
        for (size_t i = 0; i < component->length; i++)
            *to++ = component->weights ? component->weights[i] : 1;
    }
    return 0;
}

static int take_operator(aom_cg_plan *plan, aom_compute *compute, bool jacobi, aom_error *error)
{
    double *diagonal = calloc(plan->a.order, sizeof *diagonal);
    if (!diagonal)
        return aom_fail_memory(error);
    int code = aom_cg_check_operator(compute, &plan->a, plan->weights, diagonal, error);
    if (code != 0 || !jacobi) {
        free(diagonal);
        return code;
    }
    plan->jacobi = diagonal;
    for (size_t i = 0; i < plan->a.order; i++)
        plan->jacobi[i] = 1 / diagonal[i];
    return 0;
}

int aom_cg_plan_allocate(aom_cg_plan *plan, aom_error *error)
{
    plan->b = aom_lines_alloc(plan->a.order, plan->width * sizeof(double));
    plan->x = aom_lines_alloc(plan->a.order, plan->width * sizeof(double));
    plan->systems = calloc(plan->width, sizeof *plan->systems);
    return plan->b && plan->x && plan->systems ? 0 : aom_fail_memory(error);
}

int aom_cg_plan_make(aom_cg_plan *plan, aom_compute *compute, const aom_cg_problem *problem,
                     const aom_cg_options *options, aom_error *error)
{
    *plan =
        (aom_cg_plan){.a = problem->a, .reach = problem->a.order, .history = history_of(options)};
    int code = aom_cg_check_shape(compute, problem, options, error);
    if (code != 0)
        return code;
    aom_cg_operator *a = &plan->a;
    size_t entries = a->form == AOM_CG_SPARSE ? a->starts[a->order] : 0;
    a->stride = a->stride > 0 ? a->stride : a->order;
    plan->width =
        choose_width(appetite_for(compute, a->form), operator_bytes(a->form, a->order, entries),
                     a->order, problem->systems, options);
    plan->limits = (aom_cg_limits){options->tolerance > 0 ? options->tolerance : TOLERANCE,
                                   options->most_iterations};
    if (options->most_iterations == 0)
        plan->limits.most_iterations = a->order > 100 ? 10 * a->order : 1000;

    aom_cg_bytes bytes =
        aom_cg_memory(compute, a->form, a->order, entries, problem->systems, options);
    code = aom_compute_require(compute, bytes.host, bytes.gpu, error);
    if (code == 0)
        code = aom_cg_check_vectors(problem, options->warm, error);
    if (code == 0)
        code = gather_weights(plan, problem, error);
    return code != 0 ? code : take_operator(plan, compute, options->jacobi, error);
}

void aom_cg_plan_free(aom_cg_plan *plan)
{
    free(plan->weights);
    free(plan->jacobi);
    free(plan->b);
    free(plan->x);
    free(plan->systems);
}
