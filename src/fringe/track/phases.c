#include "fringe/track/phases.h"

#include <string.h>

#include "fringe/numbers.h"

#define MOST_ITERATIONS 100
#define WEAK_SHARE 0.1

static double modulus_of(aom_complex value)
{
    return sqrt(value.re * value.re + value.im * value.im);
}

static aom_complex unit_or(aom_complex value, aom_complex otherwise)
{
    double modulus = modulus_of(value);
    return modulus > 0 ? aom_scaled(value, 1 / modulus) : otherwise;
}

double aom_phases_step(size_t apertures, const aom_complex *products, aom_complex *gains)
{
    aom_complex wanted[AOM_TRACK_MAX_APERTURES];
    memset(wanted, 0, apertures * sizeof *wanted);
    for (size_t a = 0; a < apertures; a++) {
        for (size_t b = a + 1; b < apertures; b++, products++) {
            wanted[a] = aom_plus(wanted[a], aom_times(*products, gains[b]));
            wanted[b] = aom_plus(wanted[b], aom_times_conjugate(gains[a], *products));
        }
    }
    double change = 0;
    for (size_t a = 0; a < apertures; a++) {
        /* The sum of two unit vectors halves their angle, with no trigonometry. */
        aom_complex old = gains[a], across = {-old.im, old.re};
        gains[a] = unit_or(aom_plus(old, unit_or(wanted[a], old)), across);
        change += modulus_of(aom_plus(gains[a], aom_scaled(old, -1)));
    }
    return 2 * change / (double)apertures;
}

/* The iteration would crawl across a weak baseline between strong ones, and can stall when a phase
 * is far off. There, a child starts where its baseline to its parent puts it. */
static void start(const aom_network *network, const aom_complex *products, aom_complex *gains)
{
    const aom_complex one = {1, 0};
    size_t count = network->apertures;
    double strongest = 0;
    for (size_t pair = 0; pair < count * (count - 1) / 2; pair++)
        strongest = fmax(strongest, modulus_of(products[pair]));
    for (size_t i = 0; i < count; i++) {
        size_t child = network->order[i], parent = network->parent[child];
        gains[child] = one;
        if (child == parent)
            continue;
        aom_complex link = products[aom_pair_index(count, child, parent)];
        link.im = child < parent ? link.im : -link.im;
        bool trusted = link.re > WEAK_SHARE * strongest;
        gains[child] = aom_times(gains[parent], trusted ? one : unit_or(link, one));
    }
}

static double misfit_of(size_t apertures, const aom_complex *products, const aom_complex *gains)
{
    double total = 0, explained = 0;
    for (size_t a = 0; a < apertures; a++) {
        for (size_t b = a + 1; b < apertures; b++, products++) {
            total += modulus_of(*products);
            explained += aom_times_conjugate(aom_times(*products, gains[b]), gains[a]).re;
        }
    }
    return total > explained ? sqrt(2 * (1 - explained / total)) : 0;
}

void aom_phases_solve(const aom_network *network, const aom_complex *products, aom_phases *phases)
{
    size_t count = network->apertures;
    aom_complex gains[AOM_TRACK_MAX_APERTURES];
    start(network, products, gains);
    phases->converged = false;
    for (phases->iterations = 0; !phases->converged && phases->iterations < MOST_ITERATIONS;
         phases->iterations++)
        phases->converged = aom_phases_step(count, products, gains) <= AOM_PHASE_TOLERANCE;
    phases->misfit = misfit_of(count, products, gains);
    /* Along the tree, so that a phase that all have in common wraps none of them. */
    for (size_t i = 0; i < count; i++) {
        size_t child = network->order[i], parent = network->parent[child];
        aom_complex link = aom_times_conjugate(gains[child], gains[parent]);
        phases->turns[child] =
            child == parent ? 0 : phases->turns[parent] + atan2(link.im, link.re) / (2 * M_PI);
    }
    aom_network_centre(network, phases->turns);
}
