/* A set of parameters is never taken away from a frame that is using it. */
#include <pthread.h>

#include "loop/handover.h"
#include "support/testing.h"

enum {
    SPOILT = 0,
    SWAPS = 1000
};

typedef struct race {
    aom_handover handover;
    _Atomic uint64_t newest_seen;
    atomic_bool over, wronged;
} race;

static uint64_t generation_of(const aom_parameters *set)
{
    return __atomic_load_n(&set->generation, __ATOMIC_RELAXED);
}

static void *run_frames(void *argument)
{
    race *self = argument;
    while (!self->over) {
        const aom_parameters *set = aom_handover_take(&self->handover);
        uint64_t generation = generation_of(set);
        for (int i = 0; i < 20; i++)
            aom_relax();
        if (generation == SPOILT || generation < self->newest_seen ||
            generation_of(set) != generation)
            self->wronged = true;
        self->newest_seen = generation;
        aom_handover_release(&self->handover);
    }
    return NULL;
}

/* Two sets take turns, so that an address comes back as it may from malloc. */
static void a_set_in_use_outlives_its_replacement(void **state)
{
    (void)state;
    aom_parameters sets[2] = {[1].generation = 1};
    race it = {.handover.current = &sets[1]};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_frames, &it), 0);
    while (it.newest_seen == 0)
        aom_sleep(AOM_US);
    for (uint64_t generation = 2; generation <= SWAPS; generation++) {
        aom_parameters *set = &sets[generation % 2];
        set->generation = generation;
        aom_parameters *old = atomic_exchange(&it.handover.current, set);
        aom_handover_outwait(&it.handover, old);
        __atomic_store_n(&old->generation, SPOILT, __ATOMIC_RELAXED);
        aom_sleep(AOM_US);
    }
    while (it.newest_seen != SWAPS && !it.wronged)
        aom_sleep(AOM_US);
    it.over = true;
    pthread_join(thread, NULL);
    assert_false(it.wronged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_set_in_use_outlives_its_replacement)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
