#include "support/subject.h"

#include <stdio.h>

#include "engine/cpu/cpu.h"
#include "support/testing.h"

void subject_require(const subject *self)
{
    aom_error why;
    if (self->shared && aom_devices_gpu_count(self->shared, &why) == 0)
        skip_because(why.message);
    if (self->isa != AOM_ISA_AUTO && !aom_isa_is_present(self->isa)) {
        snprintf(why.message, sizeof why.message, "this processor has no %s",
                 aom_isa_names[self->isa]);
        skip_because(why.message);
    }
}

aom_multiplier_config subject_config(const subject *self, size_t partitions, aom_axis split)
{
    static const char *const cpus[] = {"cpu", "cpu", "cpu", "cpu", "cpu"};
    static const char *const gpus[] = {"cuda:0", "cuda:0", "cuda:0", "cuda:0", "cuda:0"};
    assert_in_range(partitions, 1, COUNT(cpus));
    subject_require(self);
    aom_multiplier_config config = *self;
    if (!config.devices)
        config.devices = self->shared ? gpus : cpus;
    config.partitions = partitions;
    config.split = split;
    return config;
}

aom_multiplier *subject_create(const subject *self, size_t partitions, aom_axis split)
{
    aom_error error;
    aom_multiplier_config config = subject_config(self, partitions, split);
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_multiplier_create(&config, &multiplier, &error));
    return multiplier;
}

trial trial_open(aom_multiplier *multiplier, problem posed)
{
    aom_error error;
    trial self = {.multiplier = multiplier, .problem = posed};
    assert_ok(aom_multiplier_prepare(multiplier, &posed.view, &self.matrix, &error));
    return self;
}

void trial_close(trial *self)
{
    aom_multiplier_retire(self->multiplier, self->matrix);
    aom_multiplier_destroy(self->multiplier);
    problem_free(&self->problem);
}

void trial_run(trial *self, int frames)
{
    aom_error error;
    for (int frame = 1; frame <= frames; frame++)
        if (problem_run(&self->problem, self->multiplier, self->matrix, &error) != 0)
            fail_because("frame %d of %d: %s", frame, frames, error.message);
}
