/* Planning the loops' threads on hosts that are made up. */
#include <errno.h>

#include "loop/placement.h"
#include "support/testing.h"

typedef struct wish {
    size_t partitions;
    int priority, wait;
    aom_integers cores;
} wish;

typedef struct plan {
    int code;
    aom_error error;
    unsigned spare; /* one bit a core, like `host` below */
    aom_placement loop[2];
} plan;

/* A second loop without partitions is none. */
static plan plan_for(unsigned host, wish first, wish second)
{
    const wish wishes[] = {first, second};
    aom_loop_settings *loops = test_calloc(COUNT(wishes), sizeof *loops);
    for (size_t i = 0; i < COUNT(wishes); i++) {
        loops[i].name[0] = (char)('a' + i);
        loops[i].devices.count = wishes[i].partitions;
        loops[i].priority = wishes[i].priority;
        loops[i].wait = wishes[i].wait;
        loops[i].cores = wishes[i].cores;
    }
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int core = 0; core < 32; core++)
        if (host >> core & 1)
            CPU_SET(core, &set);
    plan it = {0};
    it.code = aom_placement_plan(&(aom_topology){0}, loops, second.partitions ? 2 : 1, &set,
                                 it.loop, &it.error);
    for (int core = 0; core < 32; core++)
        it.spare |= CPU_ISSET(core, &set) ? 1U << core : 0;
    test_free(loops);
    return it;
}

static void real_time_spinners_get_the_highest_cores_that_are_left(void **state)
{
    (void)state;
    plan it = plan_for(0xb5, (wish){2, .priority = 80}, (wish){1, .cores = {1, {5}}});
    assert_int_equal(it.code, 0);
    assert_int_equal(it.loop[0].cores.count, 2);
    assert_int_equal(it.loop[0].cores.each[0], 7);
    assert_int_equal(it.loop[0].cores.each[1], 4);
    assert_int_equal(it.loop[1].cores.each[0], 5);
    assert_true(it.loop[0].spin && it.loop[1].spin);
    assert_int_equal(it.spare, 0x05);
}

static void a_priority_is_refused_for_spinning_on_a_shared_core(void **state)
{
    (void)state;
    wish pinned = {1, .priority = 80, .cores = {1, {2}}};
    plan it = plan_for(0xf, (wish){1, .wait = AOM_WAIT_BLOCK, .cores = {1, {2}}}, pinned);
    assert_int_equal(it.code, EINVAL);
    assert_contains(it.error.message, "loop \"b\"");
    assert_contains(it.error.message, "core 2");
    it = plan_for(0x3, (wish){2, .priority = 80}, (wish){0});
    assert_int_equal(it.code, EINVAL);
    assert_contains(it.error.message, "too few cores");
    assert_int_equal(plan_for(0x4, pinned, (wish){0}).code, EINVAL);
}

static void a_loop_that_blocks_may_have_a_priority_anywhere(void **state)
{
    (void)state;
    plan it = plan_for(0x1, (wish){2, 80, AOM_WAIT_BLOCK, {2, {0, 0}}}, (wish){0});
    assert_int_equal(it.code, 0);
    assert_int_equal(it.loop[0].priority, 80);
    assert_false(it.loop[0].spin);
    assert_int_equal(it.spare, 0x1);
}

static void spinners_sleep_where_they_outnumber_the_cores(void **state)
{
    (void)state;
    plan it = plan_for(0xf, (wish){.partitions = 2}, (wish){.partitions = 2});
    assert_true(it.code == 0 && it.loop[0].spin && it.loop[1].spin);
    it = plan_for(0x7, (wish){.partitions = 2}, (wish){.partitions = 2});
    assert_true(it.code == 0 && !it.loop[0].spin && !it.loop[1].spin);
    it = plan_for(0x7, (wish){.partitions = 2}, (wish){2, .wait = AOM_WAIT_BLOCK});
    assert_true(it.code == 0 && it.loop[0].spin);
    it = plan_for(0xf, (wish){2, .cores = {2, {1, 1}}}, (wish){.partitions = 1});
    assert_true(it.code == 0 && !it.loop[0].spin && it.loop[1].spin);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_time_spinners_get_the_highest_cores_that_are_left),
        cmocka_unit_test(a_priority_is_refused_for_spinning_on_a_shared_core),
        cmocka_unit_test(a_loop_that_blocks_may_have_a_priority_anywhere),
        cmocka_unit_test(spinners_sleep_where_they_outnumber_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
