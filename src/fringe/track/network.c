#include "fringe/track/network.h"

#include <math.h>
#include <string.h>

/* Deviations. Noise goes so far once in 4e11 tries. */
#define SIGNIFICANT 7.0

static bool is_refuted(size_t count, const aom_envelope *envelopes, size_t a, size_t b,
                       double tolerance)
{
    const aom_envelope *ab = &envelopes[aom_pair_index(count, a, b)];
    bool tested = false;
    for (size_t c = 0; c < count; c++) {
        if (c == a || c == b)
            continue;
        const aom_envelope *bc = &envelopes[aom_pair_index(count, b, c)];
        const aom_envelope *ca = &envelopes[aom_pair_index(count, c, a)];
        if (bc->amplitude == 0 || ca->amplitude == 0)
            continue;
        double closure =
            ab->delay + (b < c ? bc->delay : -bc->delay) + (c < a ? ca->delay : -ca->delay);
        if (fabs(closure) < tolerance)
            return false;
        tested = true;
    }
    return tested;
}

void aom_network_prune(size_t apertures, aom_envelope *envelopes, double tolerance, bool *refuted)
{
    size_t pair = 0;
    for (size_t a = 0; a < apertures; a++)
        for (size_t b = a + 1; b < apertures; b++, pair++)
            refuted[pair] = is_refuted(apertures, envelopes, a, b, tolerance);
    while (pair-- > 0)
        if (refuted[pair])
            envelopes[pair] = (aom_envelope){0};
}

/* Prim's method. When nothing is left in reach, the lowest aperture begins another tree. */
void aom_network_connect(aom_network *network, size_t apertures, const aom_envelope *envelopes)
{
    double reach[AOM_TRACK_MAX_APERTURES] = {0}; /* -1 once it is in a tree */
    network->apertures = apertures;
    network->group_count = 0;
    for (size_t a = 0; a < apertures; a++) {
        network->parent[a] = a;
        network->group[a] = 0;
    }
    for (size_t i = 0; i < apertures; i++) {
        size_t next = 0;
        for (size_t a = 1; a < apertures; a++)
            next = reach[a] > reach[next] ? a : next;
        size_t parent = network->parent[next];
        if (parent != next && network->group[parent] == 0)
            network->group[parent] = ++network->group_count;
        network->group[next] = network->group[parent];
        network->order[i] = next;
        reach[next] = -1;
        for (size_t a = 0; a < apertures; a++) {
            if (reach[a] >= 0 &&
                envelopes[aom_pair_index(apertures, next, a)].amplitude > reach[a]) {
                reach[a] = envelopes[aom_pair_index(apertures, next, a)].amplitude;
                network->parent[a] = next;
            }
        }
    }
}

void aom_network_centre(const aom_network *network, double *values)
{
    double sum[AOM_TRACK_MAX_APERTURES / 2 + 1] = {0}, count[AOM_TRACK_MAX_APERTURES / 2 + 1] = {0};
    for (size_t a = 0; a < network->apertures; a++) {
        sum[network->group[a]] += values[a];
        count[network->group[a]]++;
    }
    for (size_t a = 0; a < network->apertures; a++) {
        unsigned group = network->group[a];
        values[a] = group != 0 ? values[a] - sum[group] / count[group] : 0;
    }
}

static bool are_together(const aom_network *network, size_t a, size_t b)
{
    return network->group[a] != 0 && network->group[a] == network->group[b];
}

/* Gauss and Jordan's, in place, on the rows and columns that are not a root's. A root's stay zero,
 * which holds it still. That part is positive definite, so it needs no pivoting. */
static void invert(const aom_network *network, double *matrix)
{
    size_t count = network->apertures;
    for (size_t k = 0; k < count; k++)
        for (size_t a = 0; network->parent[k] == k && a < count; a++)
            matrix[k * count + a] = matrix[a * count + k] = 0;
    for (size_t k = 0; k < count; k++) {
        if (network->parent[k] == k)
            continue;
        double *pivot = matrix + k * count, scale = 1 / pivot[k];
        pivot[k] = 1;
        for (size_t b = 0; b < count; b++)
            pivot[b] *= scale;
        for (size_t a = 0; a < count; a++) {
            if (a == k)
                continue;
            double *row = matrix + a * count, share = row[k];
            row[k] = 0;
            for (size_t b = 0; b < count; b++)
                row[b] -= share * pivot[b];
        }
    }
}

static void compare(const aom_network *network, const double *covariance, aom_offsets *offsets)
{
    size_t count = network->apertures;
    offsets->deviation = offsets->significant = 0;
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            if (!are_together(network, a, b))
                continue;
            double deviation = sqrt(fabs(covariance[a * count + a] + covariance[b * count + b] -
                                         2 * covariance[a * count + b]));
            double difference = fabs(offsets->value[a] - offsets->value[b]);
            offsets->deviation = fmax(offsets->deviation, deviation);
            if (difference > SIGNIFICANT * deviation)
                offsets->significant = fmax(offsets->significant, difference);
        }
    }
}

void aom_network_solve(const aom_network *network, const aom_evidence *evidence, double *matrix,
                       aom_offsets *offsets)
{
    size_t count = network->apertures;
    double pull[AOM_TRACK_MAX_APERTURES] = {0};
    memset(matrix, 0, count * count * sizeof *matrix);
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++, evidence++) {
            if (!are_together(network, a, b))
                continue;
            matrix[a * count + b] = matrix[b * count + a] = -evidence->weight;
            matrix[a * count + a] += evidence->weight;
            matrix[b * count + b] += evidence->weight;
            pull[a] += evidence->sum;
            pull[b] -= evidence->sum;
        }
    }
    invert(network, matrix);
    for (size_t a = 0; a < count; a++) {
        offsets->value[a] = 0;
        for (size_t b = 0; b < count; b++)
            offsets->value[a] += matrix[a * count + b] * pull[b];
    }
    compare(network, matrix, offsets);
}
