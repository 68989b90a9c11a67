/* What other programs do to a stream's file while it is in use. */
#ifndef TESTS_SUPPORT_MISHAP_H
#define TESTS_SUPPORT_MISHAP_H

#include "support/inquiry.h"

/* A stream of two axes, as it should be. */
typedef struct victim {
    const char *directory, *name;
    aom_type type;
    aom_shape shape;
} victim;

typedef struct mishap {
    const char *name;
    void (*inflict)(const victim *stream);
    const char *cause;   /* part of the status's last fault */
    const char *refusal; /* part of why the name cannot be used then; NULL if it can */
    bool in_place;       /* the mapped pixels are no longer to be trusted */
    bool resizes;        /* the last axis is one shorter */
} mishap;

#define MISHAPS 14
extern const mishap mishaps[MISHAPS];

/* A sound stream of zeros, whatever was there. */
void victim_restore(const victim *stream);

/* Runs each test with each mishap as its scene's parameter. */
int run_with_each_mishap(const struct CMUnitTest *tests, size_t count);

#endif
