/* How threads and GPUs share an integration, and how it is watched and stopped. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <aomatmul/lattice.cuh>

#include "base/clock.h"
#include "recon/compute.h"
#include "support/integrating.h"

#define PATIENCE (60 * AOM_SECOND)

/* What the integrands and callbacks below have seen. A launch has no context to carry it. */
static struct {
    aom_integrand inner;
    atomic_int workers, launches;
    int awaited;
    atomic_bool released;
    atomic_size_t evaluations;
    pthread_t caller;
    aom_progress last;
    bool orderly;
} seen;

static void watch(integrand_name name, int awaited)
{
    memset(&seen, 0, sizeof seen);
    seen.inner = integrand_named(name);
    seen.awaited = awaited;
    seen.caller = pthread_self();
    seen.orderly = true;
}

static void check_same_bits(integrator a, integrator b, aom_integrand integrand, size_t count,
                            aom_lattice_options options)
{
    aom_error error;
    aom_integral *integrals = calloc(2 * count, sizeof *integrals), *others = integrals + count;
    assert_non_null(integrals);
    assert_ok(aom_lattice_integrate(a.lattice, &integrand, count, &options, integrals, &error));
    assert_ok(aom_lattice_integrate(b.lattice, &integrand, count, &options, others, &error));
    assert_memory_equal(integrals, others, count * sizeof *integrals);
    free(integrals);
}

static void a_seed_fixes_the_bits_whatever_the_devices(void **state)
{
    integrator many = integrator_open((aom_compute_options){.devices = *state, .threads = 7});
    integrator one = integrator_open((aom_compute_options){.threads = 1});
    aom_integrand product = integrand_named(INTEGRAND_PRODUCT);
    for (aom_transform transform = 0; transform <= AOM_TRANSFORM_BAKER; transform++)
        check_same_bits(one, many, product, 1,
                        (aom_lattice_options){.transform = transform, .points = 9000, .shifts = 5});
    /* Packages end in the middle of a strip's members. */
    check_same_bits(one, many, integrand_named(INTEGRAND_LINE), 333,
                    (aom_lattice_options){.points = 1021, .shifts = 11});

    aom_integral usual = integrator_run(one, product, (aom_lattice_options){0});
    assert_true(integrator_run(many, product, (aom_lattice_options){.seed = 1}).value !=
                usual.value);
    product.block = NULL;
    assert_true(integrator_run(many, product, (aom_lattice_options){0}).value == usual.value);
    integrator_close(many);
    integrator_close(one);
}

static void a_gpu_lays_out_more_points_than_it_has_room_for(void **state)
{
    integrator gpu = integrator_open((aom_compute_options){.devices = *state});
    integrator cpu = integrator_open((aom_compute_options){0});
    check_same_bits(cpu, gpu, integrand_named(INTEGRAND_COORDINATE), 2,
                    (aom_lattice_options){.shifts = 43});
    integrator_close(gpu);
    integrator_close(cpu);
}

/* Holds each worker in its first package until all have one. */
static void meet(void)
{
    static _Thread_local bool met;
    if (met)
        return;
    met = true;
    atomic_fetch_add(&seen.workers, 1);
    for (int64_t end = aom_now() + PATIENCE; seen.workers < seen.awaited && aom_now() < end;)
        aom_sleep(AOM_MS);
}

static void meeting_block(const void *data, size_t member, const double *const *x, size_t count,
                          double *values)
{
    meet();
    atomic_fetch_add(&seen.evaluations, count);
    seen.inner.block(data, member, x, count, values);
}

static const char *meeting_launch(const aom_lattice_package *package)
{
    if (package->count > 0)
        meet();
    atomic_fetch_add(&seen.evaluations, (size_t)package->count * 1021);
    return seen.inner.launch(package);
}

static void every_worker_takes_from_one_queue(void **state)
{
    enum {
        THREADS = 4,
        SHIFTS = 2200
    };
    integrator it = integrator_open((aom_compute_options){.devices = *state, .threads = THREADS});
    watch(INTEGRAND_LINE, aom_compute_has_cpu(it.compute) ? THREADS : aom_compute_gpus(it.compute));
    aom_integrand meeting = {.dimensions = 1, .block = meeting_block, .launch = meeting_launch};
    aom_lattice_options options = {.points = 1021, .shifts = SHIFTS};
    aom_integral shared = integrator_run(it, meeting, options);
    assert_int_equal(seen.workers, seen.awaited);
    assert_int_equal(seen.evaluations, 1021 * SHIFTS);

    integrator one = integrator_open((aom_compute_options){.threads = 1});
    aom_integral alone = integrator_run(one, seen.inner, options);
    assert_memory_equal(&shared, &alone, sizeof alone);
    integrator_close(one);
    integrator_close(it);
}

/* Asks to stop once a worker is at work, if any is awaited. */
static bool follow(void *context, const char *stage, aom_progress progress)
{
    (void)context;
    seen.orderly &= pthread_equal(pthread_self(), seen.caller) &&
                    strcmp(stage, "integrating") == 0 && progress.done >= seen.last.done &&
                    progress.done <= progress.total;
    seen.last = progress;
    seen.released = seen.awaited > 0 && seen.workers > 0;
    return !seen.released;
}

static void progress_counts_evaluations_through_refinement(void **state)
{
    integrator it = integrator_open((aom_compute_options){.devices = *state, .progress = follow});
    watch(INTEGRAND_PRODUCT, 0);
    aom_lattice_options options = {.points = 1021, .shifts = 8, .absolute = 3e-5};
    aom_integral integral = integrator_run(it, seen.inner, options);
    assert_true(integral.iterations > 1);
    assert_true(seen.orderly);
    assert_int_equal(seen.last.done, integral.evaluations);
    assert_int_equal(seen.last.total, integral.evaluations);
    integrator_close(it);
}

static void stall(void)
{
    atomic_fetch_add(&seen.workers, 1);
    for (int64_t end = aom_now() + PATIENCE; !seen.released && aom_now() < end;)
        aom_sleep(AOM_MS);
}

static double stalling_point(const void *data, size_t member, const double *x)
{
    stall();
    return seen.inner.point(data, member, x);
}

static const char *stalling_launch(const aom_lattice_package *package)
{
    if (package->count > 0)
        stall();
    return seen.inner.launch(package);
}

static void work_is_cancelled_while_every_worker_is_busy(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state, .progress = follow});
    watch(INTEGRAND_PRODUCT, 1);
    aom_integrand stalling = {.dimensions = 3, .point = stalling_point, .launch = stalling_launch};
    aom_lattice_options endless = {.shifts = INT_MAX};
    aom_integral integral;
    assert_int_equal(aom_lattice_integrate(it.lattice, &stalling, 1, &endless, &integral, &error),
                     ECANCELED);
    assert_int_equal(integral.status, AOM_INTEGRAL_UNFINISHED);
    assert_true(seen.orderly && isnan(integral.value));
    assert_int_equal(seen.last.done, 0);

    watch(INTEGRAND_PRODUCT, 0);
    assert_about(integrator_run(it, seen.inner, (aom_lattice_options){0}).value, 0.125, 1e-4);
    integrator_close(it);
}

static const char *failing_launch(const aom_lattice_package *package)
{
    bool fails = package->count > 0 && atomic_fetch_add(&seen.launches, 1) == 1;
    return fails ? "it broke" : seen.inner.launch(package);
}

static void a_failed_gpu_stops_every_device(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    watch(INTEGRAND_LINE, 0);
    aom_integrand failing = seen.inner;
    failing.launch = failing_launch;
    aom_lattice_options endless = {.points = 1021, .shifts = INT_MAX};
    aom_integral integral;
    assert_int_equal(aom_lattice_integrate(it.lattice, &failing, 1, &endless, &integral, &error),
                     EIO);
    assert_contains(error.message, "cuda:0: the integrand's kernel did not start: it broke");
    assert_int_equal(integral.status, AOM_INTEGRAL_UNFINISHED);
    assert_about(integrator_run(it, seen.inner, (aom_lattice_options){0}).value, 0.5, 1e-4);
    integrator_close(it);
}

#define TESTS(devices)                                                                             \
    computing_test(a_seed_fixes_the_bits_whatever_the_devices, devices),                           \
        computing_test(every_worker_takes_from_one_queue, devices),                                \
        computing_test(progress_counts_evaluations_through_refinement, devices),                   \
        computing_test(work_is_cancelled_while_every_worker_is_busy, devices)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TESTS("cpu"),
        TESTS("cuda:0"),
        TESTS("cuda:0,cuda:0"),
        TESTS("cpu,cuda:0,cuda:0"),
        computing_test(a_gpu_lays_out_more_points_than_it_has_room_for, "cuda:0"),
        computing_test(a_failed_gpu_stops_every_device, "cpu,cuda:0,cuda:0"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
