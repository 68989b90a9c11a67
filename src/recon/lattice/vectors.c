/* The fast component-by-component construction of Nuyens and Cools. With points and candidates both
 * taken in the order of a primitive root's powers, the candidates' scores are a circular
 * correlation. Residues k and n - k score alike, so it has only half of the n - 1 terms. */
#include "recon/lattice/vectors.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fftw3.h>

#include "recon/compute.h"
#include "recon/lattice/sizes.h"

/* Points times dimensions. Less takes only a moment, and is not worth a stage of progress. */
#define LONG_WORK (1 << 20)

typedef struct search {
    uint32_t points, root;
    size_t half;
    size_t length; /* of the transforms: padded, since `half` may have large prime factors */
    double weight;
    double *omega;  /* at each power of the root */
    double *excess; /* the product over the chosen components, less 1, at those points */
    double *spectrum, *work;
    fftw_plan forward, backward;
} search;

static double omega_at(double x)
{
    return 2 * M_PI * M_PI * (x * (x - 1) + 1.0 / 6);
}

static size_t easy_length(size_t least)
{
    size_t best = SIZE_MAX;
    for (size_t odd = 1; odd <= 15; odd += 2) {
        size_t length = 2 * odd;
        while (length < least)
            length *= 2;
        if (length < best && odd != 11 && odd != 13)
            best = length;
    }
    return best;
}

static uint32_t next_power(const search *self, uint32_t power)
{
    return (uint32_t)((uint64_t)power * self->root % self->points);
}

static uint32_t folded(const search *self, uint32_t residue)
{
    return residue <= self->half ? residue : self->points - residue;
}

static int open_search(search *self, const aom_compute *compute, aom_error *error)
{
    /* FFTW aborts if it lacks memory for its tables, so they are counted generously. */
    double doubles = 2.0 * (double)self->half + 4.0 * (double)self->length;
    int code = aom_compute_require(compute, doubles * sizeof(double), 0, error);
    if (code != 0)
        return code;
    self->omega = fftw_alloc_real(self->half);
    self->excess = fftw_alloc_real(self->half);
    self->spectrum = fftw_alloc_real(self->length + 2);
    self->work = fftw_alloc_real(self->length + 2);
    if (!self->omega || !self->excess || !self->spectrum || !self->work)
        return aom_fail_memory(error);

    fftw_make_planner_thread_safe();
    fftw_complex *waves = (fftw_complex *)self->work;
    self->forward = fftw_plan_dft_r2c_1d((int)self->length, self->work, waves, FFTW_ESTIMATE);
    self->backward = fftw_plan_dft_c2r_1d((int)self->length, waves, self->work, FFTW_ESTIMATE);
    return self->forward && self->backward ? 0 : aom_fail(error, EIO, "FFTW made no plan");
}

static void close_search(search *self)
{
    fftw_destroy_plan(self->forward);
    fftw_destroy_plan(self->backward);
    fftw_free(self->omega);
    fftw_free(self->excess);
    fftw_free(self->spectrum);
    fftw_free(self->work);
}

/* Into `work`: the spectrum of so many periods of `values`, followed by zeros. */
static void transform(search *self, const double *values, size_t periods)
{
    size_t filled = periods * self->half;
    for (size_t at = 0; at < filled; at += self->half)
        memcpy(self->work + at, values, self->half * sizeof *values);
    memset(self->work + filled, 0, (self->length - filled) * sizeof *values);
    fftw_execute(self->forward);
}

static void begin(search *self)
{
    uint32_t power = 1;
    for (size_t l = 0; l < self->half; l++, power = next_power(self, power)) {
        self->omega[l] = omega_at((double)folded(self, power) / self->points);
        self->excess[l] = 0;
    }
    transform(self, self->omega, 2);
    for (size_t i = 0; i < self->length + 2; i++)
        self->spectrum[i] = self->work[i] / (double)self->length;
}

/* Leaves the score of root^i in work[i]. Returns a bound on their rounding errors. */
static double score(search *self)
{
    transform(self, self->excess, 1);
    fftw_complex *waves = (fftw_complex *)self->work, *kernel = (fftw_complex *)self->spectrum;
    for (size_t i = 0; i <= self->length / 2; i++)
        waves[i] = kernel[i] * conj(waves[i]);
    fftw_execute(self->backward);

    double squares = 0;
    for (size_t l = 0; l < self->half; l++)
        squares += self->excess[l] * self->excess[l];
    return 256 * DBL_EPSILON * sqrt(squares);
}

/* Ties always occur. They go to the smallest component, and not to the way that this processor's
 * transforms round, or a seed would give other points on another host. Returns the exponent. */
static size_t choose(search *self, uint32_t *component)
{
    double tolerance = score(self), best = INFINITY;
    for (size_t i = 0; i < self->half; i++)
        best = self->work[i] < best ? self->work[i] : best;
    size_t chosen = 0;
    uint32_t power = 1;
    *component = self->points;
    for (size_t i = 0; i < self->half; i++, power = next_power(self, power))
        if (self->work[i] <= best + tolerance && folded(self, power) < *component) {
            *component = folded(self, power);
            chosen = i;
        }
    return chosen;
}

static void adopt(search *self, size_t exponent)
{
    for (size_t l = 0, at = exponent; l < self->half; l++, at = at + 1 < self->half ? at + 1 : 0)
        self->excess[l] += self->weight * self->omega[at] * (1 + self->excess[l]);
}

static double merit(const search *self, int dimensions)
{
    long double sum = 0;
    for (size_t l = 0; l < self->half; l++)
        sum += self->excess[l];
    double origin = pow(1 + self->weight * omega_at(0), dimensions) - 1;
    return (double)((origin + 2 * sum) / self->points);
}

static int construct(aom_generator *made, aom_compute *compute, aom_error *error)
{
    size_t points = made->points, dimensions = (size_t)made->dimensions;
    made->vector[0] = 1;
    if (dimensions == 1) {
        made->merit = omega_at(0) / (double)points / (double)points;
        return 0;
    }
    search self = {.points = (uint32_t)points,
                   .root = aom_primitive_root((uint32_t)points),
                   .half = points / 2,
                   .length = easy_length(points - 1),
                   .weight = 1.0 / made->dimensions};
    int code = open_search(&self, compute, error);
    for (size_t j = 0; code == 0 && j < dimensions; j++) {
        if (j == 0)
            begin(&self);
        adopt(&self, j == 0 ? 0 : choose(&self, &made->vector[j]));
        if (points * dimensions >= LONG_WORK)
            code = aom_compute_report(compute, "constructing a lattice", j + 1, dimensions, error);
    }
    if (code == 0)
        made->merit = merit(&self, made->dimensions);
    close_search(&self);
    return code == ENOMEM ? aom_fail_within(error, code, "a lattice of %zu points", points) : code;
}

int aom_generator_find(aom_generator **list, aom_compute *compute, size_t points, int dimensions,
                       const aom_generator **found, aom_error *error)
{
    for (*found = *list; *found; *found = (*found)->next)
        if ((*found)->points == points && (*found)->dimensions == dimensions)
            return 0;
    aom_generator *made = malloc(sizeof *made + (size_t)dimensions * sizeof *made->vector);
    if (!made)
        return aom_fail_memory(error);
    *made = (aom_generator){.next = *list, .points = points, .dimensions = dimensions};
    int code = construct(made, compute, error);
    if (code == 0)
        *found = *list = made;
    else
        free(made);
    return code;
}

void aom_generator_free_list(aom_generator *list)
{
    while (list) {
        aom_generator *next = list->next;
        free(list);
        list = next;
    }
}
