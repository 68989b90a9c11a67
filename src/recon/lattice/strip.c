/* The CPU's share of a pass. */
#include <stdlib.h>

#include "recon/lattice/pass.h"

enum {
    WARP = 32,
    SKEW = 8, /* keeps a point's coordinates out of one set of the cache */
};

size_t aom_strip_bytes(int dimensions, size_t length)
{
    return sizeof(aom_strip) + (size_t)(dimensions + 1) * (length + SKEW) * sizeof(double);
}

aom_strip *aom_strip_create(const aom_pass *pass)
{
    aom_strip *strip = malloc(aom_strip_bytes(pass->rule.dimensions, pass->rule.length));
    if (strip)
        *strip = (aom_strip){.number = SIZE_MAX, .stride = pass->rule.length + SKEW};
    return strip;
}

static double *coordinate(aom_strip *strip, int j)
{
    return strip->values + (size_t)(j + 1) * strip->stride;
}

static void lay_out(aom_strip *strip, const aom_pass *pass, size_t number)
{
    if (strip->number == number)
        return;
    strip->number = number;
    uint64_t shift = pass->first_shift + number / pass->rule.strips;
    size_t start = aom_pass_start(pass, number);
    for (size_t i = 0; i < pass->rule.length; i += AOM_RULE_GROUP)
        aom_rule_lay_group(&pass->rule, shift, (uint32_t)(start + i), 1, strip->values + i,
                           coordinate(strip, 0) + i, strip->stride);
}

static void gather(aom_strip *strip, int dimensions, size_t index, double *point)
{
    for (int j = 0; j < dimensions; j++)
        point[j] = coordinate(strip, j)[index];
}

static void evaluate(aom_strip *strip, const aom_integrand *integrand, size_t member, size_t at,
                     size_t count, double *values)
{
    if (integrand->block) {
        const double *x[AOM_LATTICE_MAX_DIMENSIONS];
        for (int j = 0; j < integrand->dimensions; j++)
            x[j] = coordinate(strip, j) + at;
        integrand->block(integrand->data, member, x, count, values);
        return;
    }
    double point[AOM_LATTICE_MAX_DIMENSIONS];
    for (size_t i = 0; i < count; i++) {
        gather(strip, integrand->dimensions, at + i, point);
        values[i] = integrand->point(integrand->data, member, point);
    }
}

/* In the order of aom_lattice_kernel, where each of these is a thread's. */
static double add_lanes(double *lanes)
{
    double sum = 0;
    for (double *warp = lanes; warp < lanes + AOM_LATTICE_BLOCK; warp += WARP) {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            for (int i = 0; i < distance; i++)
                warp[i] += warp[i + distance];
        sum += warp[0];
    }
    return sum;
}

static double term(double weight, double value)
{
    return weight != 0 ? weight * value : 0;
}

static double sum_member(aom_strip *strip, const aom_pass *pass, size_t member,
                         const atomic_bool *stop)
{
    double lanes[AOM_LATTICE_BLOCK] = {0}, values[AOM_LATTICE_BLOCK];
    size_t filled = aom_pass_filled(pass, strip->number, 1);
    for (size_t at = 0; at < filled && !atomic_load(stop); at += AOM_LATTICE_BLOCK) {
        size_t count = aom_min_size(filled - at, AOM_LATTICE_BLOCK);
        const double *weights = strip->values + at;
        evaluate(strip, pass->integrand, member, at, count, values);
        for (size_t i = 0; i < count; i++)
            lanes[i] += term(weights[i], values[i]);
        if (!pass->samples)
            continue;
        double *samples = pass->samples + aom_pass_start(pass, strip->number) + at;
        for (size_t i = 0; i < count; i++)
            samples[i] = term(weights[i], values[i]);
    }
    return add_lanes(lanes);
}

void aom_strip_sum(aom_strip *strip, const aom_pass *pass, size_t first, size_t count,
                   const atomic_bool *stop)
{
    for (size_t pair = first; pair < first + count; pair++) {
        lay_out(strip, pass, pair / pass->member_count);
        pass->sums[pair] = sum_member(strip, pass, pass->members[pair % pass->member_count], stop);
    }
}

void aom_strip_export(aom_strip *strip, const aom_pass *pass, size_t number, double *x)
{
    lay_out(strip, pass, number);
    int dimensions = pass->rule.dimensions;
    size_t start = aom_pass_start(pass, number), filled = aom_pass_filled(pass, number, 1);
    for (size_t i = 0; i < filled; i++)
        gather(strip, dimensions, i, x + (start + i) * (size_t)dimensions);
}
