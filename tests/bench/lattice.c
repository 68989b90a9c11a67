/* The integrator on a GPU beside one CPU core, on the same integrands, for docs/lattice.md.
 *     lattice [DEVICES [SHARE]]     cuda:0 by default; a share under 1 makes the jobs smaller */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "engine/engine.h"
#include "rig/hardware.h"
#include "support/integrands.h"

#define TARGET 30
#define RUNS 3

typedef struct job {
    const char *name;
    integrand_name integrand;
    size_t members;
    aom_lattice_options options;
    double truth; /* of member 0 */
    /* The core would need minutes, so it takes one in so many of the members, or of a single
     * integral's shifts. Rates are compared. */
    size_t thinning;
} job;

static const job jobs[] = {
    {"Zernike tilt, 4-D",
     INTEGRAND_TILT,
     1,
     {.transform = AOM_TRANSFORM_KOROBOV, .order = 2, .points = 262139, .shifts = 1024},
     INTEGRAND_TILT_VARIANCE,
     64},
    {"x y z, 3-D",
     INTEGRAND_PRODUCT,
     1,
     {.transform = AOM_TRANSFORM_KOROBOV, .points = 1048573, .shifts = 1024},
     0.125,
     64},
    {"slope covariances, 2-D",
     INTEGRAND_EDGES,
     40000,
     {.transform = AOM_TRANSFORM_KOROBOV, .points = 4093, .shifts = 16},
     INTEGRAND_SLOPE_VARIANCE,
     400},
};

typedef struct timing {
    double first, best; /* seconds; the first run also loads kernels and allocates */
    double rate;
    aom_integral integral;
} timing;

static int time_runs(aom_lattice *lattice, const job *self, timing *result, aom_error *error)
{
    aom_integrand integrand = integrand_named(self->integrand);
    uint32_t vector[AOM_LATTICE_MAX_DIMENSIONS];
    aom_integral *integrals = calloc(self->members, sizeof *integrals);
    if (!integrals)
        return aom_fail_memory(error);
    int code = aom_lattice_vector(lattice, self->options.points, integrand.dimensions, vector, NULL,
                                  error);
    for (int run = 0; code == 0 && run < RUNS; run++) {
        int64_t began = aom_now();
        code = aom_lattice_integrate(lattice, &integrand, self->members, &self->options, integrals,
                                     error);
        double seconds = (double)(aom_now() - began) / AOM_SECOND;
        if (run == 0)
            result->first = result->best = seconds;
        result->best = fmin(result->best, seconds);
    }
    result->integral = integrals[0];
    for (size_t i = 0; i < self->members; i++)
        result->rate += (double)integrals[i].evaluations / result->best;
    free(integrals);
    return code;
}

static int measure(aom_lattice *lattice, const job *self, const char *devices, timing *result,
                   aom_error *error)
{
    int code = time_runs(lattice, self, result, error);
    aom_integral *found = &result->integral;
    if (code != 0)
        return code;
    printf("| %s | %s | %zu x %zu x %zu | %.2f | %.2f | %.0f | %.9f +- %.1e |\n", self->name,
           devices, self->members, (size_t)found->shifts, found->points, result->first * 1e3,
           result->best * 1e3, result->rate / 1e6, found->value, found->error);
    fflush(stdout);
    if (!(fabs(found->value - self->truth) <= 5 * found->error + 1e-6))
        return aom_fail(error, EDOM, "%s should be %.7f", self->name, self->truth);
    return 0;
}

static job shrunk(job self, double share)
{
    size_t *size = self.members > 1 ? &self.members : &self.options.points;
    *size = (size_t)fmax((double)*size * share, 2);
    return self;
}

static job thinned(job self)
{
    if (self.members > 1)
        self.members = (self.members - 1) / self.thinning + 1;
    else
        self.options.shifts /= (int)self.thinning;
    return self;
}

static int compare(aom_lattice *core, aom_lattice *rival, const char *devices, double share,
                   aom_error *error)
{
    enum {
        JOBS = sizeof jobs / sizeof *jobs
    };
    double ratios[JOBS];
    puts("| Integrand | Device | Members x shifts x points | First, ms | Best, ms "
         "| Million points a second | Member 0 |");
    for (int i = 0; i < JOBS; i++) {
        job whole = shrunk(jobs[i], share), thin = thinned(whole);
        timing slow = {0}, fast = {0};
        int code = measure(core, &thin, "one core", &slow, error);
        if (code == 0)
            code = measure(rival, &whole, devices, &fast, error);
        if (code != 0)
            return code;
        ratios[i] = fast.rate / slow.rate;
    }
    for (int i = 0; i < JOBS; i++)
        printf("%s: %.1f times one core (a GPU's target is %d)\n", jobs[i].name, ratios[i], TARGET);
    return 0;
}

int main(int argc, char **argv)
{
    const char *devices = argc > 1 ? argv[1] : "cuda:0";
    double share = argc > 2 ? strtod(argv[2], NULL) : 1;
    if (argc > 3 || !(share > 0 && share <= 1)) {
        fputs("Usage: lattice [DEVICES [SHARE]]\n", stderr);
        return 2;
    }
    aom_error error;
    const aom_compute_options options[2] = {{.threads = 1}, {.devices = devices}};
    aom_compute *computes[2] = {0};
    aom_lattice *lattices[2] = {0};
    int code = 0;
    for (int i = 0; code == 0 && i < 2; i++) {
        code = aom_compute_create(&options[i], &computes[i], &error);
        if (code == 0)
            code = aom_lattice_create(computes[i], &lattices[i], &error);
    }
    if (code == 0) {
        printf("The core is of: %s\n", rig_device_model(AOM_HOST).text);
        code = compare(lattices[0], lattices[1], devices, share, &error);
    }
    for (int i = 0; i < 2; i++) {
        aom_lattice_destroy(lattices[i]);
        aom_compute_destroy(computes[i]);
    }
    if (code != 0)
        fprintf(stderr, "lattice: %s\n", error.message);
    return code != 0;
}
