#include "support/disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/mock.h"

disk_plan *disk_insert(scene *self)
{
    aom_path_text path = rig_scratch_file(&self->scratch, "disk.plan");
    int file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(file, sizeof(disk_plan)), 0);
    disk_plan *plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    assert_true(plan != MAP_FAILED);
    close(file);
    snprintf(plan->folder[0], sizeof plan->folder[0], "%s",
             rig_scratch_file(&self->scratch, "state").text);
    stored_enable(self);
    setenv("MOCK_DISK", path.text, 1);
    mock_preload(RIG_ARGV("disk"));
    return plan;
}

int disk_teardown(void **state)
{
    unsetenv("LD_PRELOAD");
    return scene_teardown(state);
}

void disk_arm(disk_plan *plan, disk_fault fault, int spared)
{
    plan->spared = spared;
    plan->fault = fault;
}

void disk_await_strike(const disk_plan *plan)
{
    for (int64_t deadline = aom_now() + PATIENCE; plan->spared >= 0; aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
}

bool disk_mend(disk_plan *plan)
{
    plan->fault = DISK_SOUND;
    return plan->spared < 0;
}
