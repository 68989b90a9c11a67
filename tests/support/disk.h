/* A state_dir that goes wrong on demand, through tests/mock/disk.c. */
#ifndef TESTS_SUPPORT_DISK_H
#define TESTS_SUPPORT_DISK_H

#include "mock/disk.h"
#include "support/stored.h"

/* Enables state_dir. Programs that start from now on have the mock, until disk_teardown. */
disk_plan *disk_insert(scene *self);
int disk_teardown(void **state);
#define disk_test(test) cmocka_unit_test_setup_teardown(test, scene_setup, disk_teardown)
#define disk_test_with(test, value)                                                                \
    ((struct CMUnitTest){#test ": " #value, test, scene_setup, disk_teardown, (void *)&(value)})

void disk_arm(disk_plan *plan, disk_fault fault, int spared);
void disk_await_strike(const disk_plan *plan);
/* Takes the fault away, and tells whether it had struck. */
bool disk_mend(disk_plan *plan);

#endif
