#include "support/swaps.h"

#include "base/beacon.h"
#include "base/clock.h"
#include "base/thread.h"
#include "multiplier/stages.h"
#include "support/problem.h"
#include "support/testing.h"

/* A shape twice over lands in the same memory with other weights; one row leaves partitions idle.
 */
static const problem_shape shapes[] = {{150, 301}, {150, 301}, {150, 301}, {1, 40}, {401, 97}};

typedef struct turn {
    problem problem;
    aom_matrix *matrix;
} turn;

/* The nth matrix is in turn[n % 2], which the swapper leaves alone from `offered` passing n until
 * `taken` has passed n + 1. */
typedef struct relay {
    aom_multiplier *multiplier;
    aom_precision precision;
    unsigned swaps;
    turn turn[2];
    aom_beacon offered, taken;
    atomic_bool stopped;
    aom_error swapper_error;
} relay;

static void end_turn(relay *self, turn *old)
{
    aom_multiplier_retire(self->multiplier, old->matrix);
    problem_free(&old->problem);
    *old = (turn){0};
}

static void *swap(void *argument)
{
    relay *self = argument;
    for (unsigned n = 0; n < self->swaps && !self->stopped; n++) {
        turn *next = &self->turn[n % 2];
        end_turn(self, next);
        next->problem = problem_create(shapes[n % COUNT(shapes)], n % PROBLEM_STORAGES, n);
        if (problem_prepare(&next->problem, self->multiplier, self->precision, &next->matrix,
                            &self->swapper_error) != 0) {
            self->stopped = true;
            break;
        }
        aom_beacon_set(&self->offered, n + 1);
        aom_beacon_wait(&self->taken, n, 0, AOM_NEVER);
    }
    return NULL;
}

static int multiply(relay *self, aom_error *error)
{
    for (unsigned taken = 0; taken < self->swaps;) {
        if (self->stopped) {
            *error = self->swapper_error;
            return aom_fail_within(error, EIO, "preparing matrix %u", taken + 1);
        }
        taken = aom_beacon_get(&self->offered);
        if (taken == 0) {
            aom_sleep(AOM_MS);
            continue;
        }
        aom_beacon_set(&self->taken, taken);
        turn *current = &self->turn[(taken - 1) % 2];
        int code = problem_run(&current->problem, self->multiplier, current->matrix, error);
        if (code != 0)
            return aom_fail_within(error, code, "matrix %u", taken);
    }
    return 0;
}

int swaps_create_multiplier(const aom_multiplier_config *config, aom_multiplier **multiplier,
                            aom_error *error)
{
    if (!config->shared || !aom_devices_cluster(config->shared))
        return aom_multiplier_create(config, multiplier, error);
    aom_remote_terms terms[AOM_MAX_PARTITIONS];
    for (size_t i = 0; i < config->partitions; i++)
        terms[i] = (aom_remote_terms){.deadline = 600 * AOM_SECOND, .core = -1};
    return aom_multiplier_create_across(config, terms, multiplier, error);
}

int swaps_run(const aom_multiplier_config *config, aom_precision precision, unsigned swaps,
              aom_error *error)
{
    relay self = {.precision = precision, .swaps = swaps};
    pthread_t swapper;
    int code = swaps_create_multiplier(config, &self.multiplier, error);
    if (code != 0)
        return code;
    code = aom_thread_start(&swapper, "swapper", swap, &self, error);
    if (code == 0) {
        code = multiply(&self, error);
        self.stopped = true;
        aom_beacon_set(&self.taken, UINT32_MAX);
        pthread_join(swapper, NULL);
    }
    end_turn(&self, &self.turn[0]);
    end_turn(&self, &self.turn[1]);
    aom_multiplier_destroy(self.multiplier);
    return code;
}
