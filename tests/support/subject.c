#include "support/subject.h"

#include <stdio.h>

#include "engine/cpu/cpu.h"
#include "support/swaps.h"
#include "support/testing.h"

void subject_require(const subject *self)
{
    aom_error why;
    if (self->shared && !self->remote && aom_devices_gpu_count(self->shared, &why) == 0)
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
    const char *const *usual = self->shared ? gpus : cpus;
    return (aom_multiplier_config){.devices = self->devices ? self->devices : usual,
                                   .partitions = partitions,
                                   .engine = self->engine,
                                   .split = split,
                                   .layout = self->layout,
                                   .isa = self->isa,
                                   .block = self->block,
                                   .shared = self->shared};
}

aom_multiplier *subject_create(const subject *self, size_t partitions, aom_axis split)
{
    aom_error error;
    aom_multiplier_config config = subject_config(self, partitions, split);
    aom_multiplier *multiplier = NULL;
    assert_ok(swaps_create_multiplier(&config, &multiplier, &error));
    return multiplier;
}

trial trial_open_as(aom_multiplier *multiplier, problem posed, aom_precision precision)
{
    aom_error error;
    trial self = {.multiplier = multiplier, .precision = precision, .problem = posed};
    assert_ok(problem_prepare(&self.problem, multiplier, precision, &self.matrix, &error));
    return self;
}

trial trial_open(aom_multiplier *multiplier, problem posed)
{
    return trial_open_as(multiplier, posed, AOM_PRECISION_F32);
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
