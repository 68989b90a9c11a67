/* An engine under test, and multipliers made of it. */
#ifndef TESTS_SUPPORT_SUBJECT_H
#define TESTS_SUPPORT_SUBJECT_H

#include "support/problem.h"

#define SUBJECT_PARTITIONS 5

/* Unless it names its devices, every partition is on "cpu" or, given `shared`, on "cuda:0". */
typedef struct subject {
    const char *const *devices;
    aom_devices *shared;
    aom_engine_kind engine;
    aom_axis layout;
    aom_isa isa;
    aom_precision precision;
    bool block;
    bool remote; /* its `devices` are cores of the ranks that `shared` has */
} subject;

/* Skips the test if this host cannot run the subject. */
void subject_require(const subject *self);
aom_multiplier_config subject_config(const subject *self, size_t partitions, aom_axis split);
aom_multiplier *subject_create(const subject *self, size_t partitions, aom_axis split);

/* A problem, prepared for a multiplier. */
typedef struct trial {
    aom_multiplier *multiplier;
    aom_matrix *matrix;
    aom_precision precision;
    problem problem;
} trial;

/* Takes over the multiplier and the problem. */
trial trial_open(aom_multiplier *multiplier, problem posed);
trial trial_open_as(aom_multiplier *multiplier, problem posed, aom_precision precision);
void trial_close(trial *self);
/* Each frame has a new input, and is checked. */
void trial_run(trial *self, int frames);

#endif
