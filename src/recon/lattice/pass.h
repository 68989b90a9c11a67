/* A bounded piece of an integration, and the devices that work on it. */
#ifndef AOM_RECON_LATTICE_PASS_H
#define AOM_RECON_LATTICE_PASS_H

#include <stdatomic.h>

#include "base/memory.h"
#include "recon/lattice/rule.h"

/* As many as one shift of the largest lattice has strips. */
#define AOM_PASS_MAX_PAIRS ((size_t)(1 << 30) / AOM_RULE_LONGEST_STRIP)

/* Some members, under some shifts of one lattice, whose strips are numbered shift after shift. Pair
 * p is strip p / member_count and members[p % member_count]. Every device adds up a pair's terms in
 * the same order, so it does not matter which one takes it. */
typedef struct aom_pass {
    const aom_integrand *integrand;
    aom_rule rule;
    uint64_t first_shift;
    size_t shifts;
    const size_t *members;
    size_t member_count;
    double *sums;    /* one for each pair */
    double *samples; /* NULL, or gets the terms of the only member under the only shift */
} aom_pass;

static inline size_t aom_pass_pairs(const aom_pass *pass)
{
    return pass->shifts * pass->rule.strips * pass->member_count;
}

/* The lattice's number for the strip's first point. */
static inline size_t aom_pass_start(const aom_pass *pass, size_t strip)
{
    return strip % pass->rule.strips * pass->rule.length;
}

/* The points of consecutive strips of one shift, without the padding. */
static inline size_t aom_pass_filled(const aom_pass *pass, size_t strip, size_t strips)
{
    return aom_min_size(strips * pass->rule.length,
                        pass->rule.points - aom_pass_start(pass, strip));
}

/* A CPU thread's copy of the strip that it used last. */
typedef struct aom_strip {
    size_t number, stride;
    double values[]; /* the weights, and then each coordinate, `stride` apart */
} aom_strip;

size_t aom_strip_bytes(int dimensions, size_t length);
/* For free(). NULL if there is no memory. */
aom_strip *aom_strip_create(const aom_pass *pass);
/* Gives up, with wrong sums, soon after `stop` is set. */
void aom_strip_sum(aom_strip *strip, const aom_pass *pass, size_t first, size_t count,
                   const atomic_bool *stop);
/* Writes the coordinates of strip `number` into their rows of `x`, which has one for each point. */
void aom_strip_export(aom_strip *strip, const aom_pass *pass, size_t number, double *x);

/* A stream and buffers on a GPU. Any thread may use them, one at a time. */
typedef struct aom_lattice_gpu aom_lattice_gpu;

typedef struct aom_lattice_gpu_ops {
    /* Close it even if this fails. */
    int (*open)(int device, aom_lattice_gpu **, aom_error *);
    void (*close)(aom_lattice_gpu *);
    /* Copies the integrand's data, and tries its kernel. */
    int (*load)(aom_lattice_gpu *, const aom_integrand *, aom_error *);
    int (*begin)(aom_lattice_gpu *, const aom_pass *, aom_error *);
    /* Of pairs from `first` on. Is done when it returns. */
    int (*sum)(aom_lattice_gpu *, const aom_pass *, size_t first, size_t count, aom_error *);
} aom_lattice_gpu_ops;

#define AOM_LATTICE_SYMBOL "aom_cuda_lattice"

#endif
