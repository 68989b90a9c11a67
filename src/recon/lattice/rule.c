#include "recon/lattice/rule.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* The incomplete beta function, as a sum of positive terms: map[k] is C(order + k, k). */
static void expand_korobov(aom_rule *rule)
{
    int order = rule->order;
    rule->terms = order + 1;
    rule->map[0] = 1;
    for (int k = 1; k <= order; k++)
        rule->map[k] = rule->map[k - 1] * (order + k) / k;
    rule->slope[order] = (2 * order + 1) * rule->map[order];
}

/* Multiplies a series in v^2 by that of sin(pi v) / (pi v). */
static void multiply_by_sinc(long double *series)
{
    for (int k = AOM_RULE_TERMS - 1; k > 0; k--) {
        long double sinc = 1;
        for (int i = 1; i <= k; i++) {
            sinc *= -M_PIl * M_PIl / (2 * i * (2 * i + 1));
            series[k] += sinc * series[k - i];
        }
    }
}

/* Taylor series, as far as they matter at v = 1/2, and scaled to take that to itself. */
static void expand_sidi(aom_rule *rule)
{
    int order = rule->order;
    long double series[AOM_RULE_TERMS] = {1}, middle = 0;
    for (int power = 0; power < order; power++)
        multiply_by_sinc(series);
    for (int k = 0; k < AOM_RULE_TERMS && fabsl(ldexpl(series[k], -2 * k)) > 1e-18L; k++) {
        middle += ldexpl(series[k], -(order + 1 + 2 * k)) / (order + 1 + 2 * k);
        rule->terms = k + 1;
    }
    for (int k = 0; k < rule->terms; k++) {
        rule->slope[k] = (double)(series[k] / (2 * middle));
        rule->map[k] = (double)(series[k] / (2 * middle) / (order + 1 + 2 * k));
    }
}

void aom_rule_make(aom_rule *rule, const aom_lattice_options *options, size_t points,
                   int dimensions, const uint32_t *vector)
{
    size_t strips = (points - 1) / AOM_RULE_LONGEST_STRIP + 1;
    *rule = (aom_rule){
        .dimensions = dimensions,
        .points = (uint32_t)points,
        .strips = (uint32_t)strips,
        .length = (uint32_t)aom_round_up((points - 1) / strips + 1, AOM_LATTICE_BLOCK),
        .key = aom_rule_draw(aom_rule_draw(options->seed, 0), points),
        .spacing = 1 / (double)points,
        .transform = options->transform,
        .order = options->order,
    };
    memcpy(rule->vector, vector, (size_t)dimensions * sizeof *vector);
    if (rule->transform == AOM_TRANSFORM_KOROBOV)
        expand_korobov(rule);
    if (rule->transform == AOM_TRANSFORM_SIDI)
        expand_sidi(rule);
}
