/* The points and weights of a shifted, transformed lattice. The CPU and GPUs share this arithmetic,
 * which has no library function and no fused product, so they get the same bits. */
#ifndef AOM_RECON_LATTICE_RULE_H
#define AOM_RECON_LATTICE_RULE_H

#include <aomatmul/lattice.h>

/* A group of points is laid out together: what fits a GPU thread's registers, or what makes loops
 * that a CPU's compiler vectorises. */
#ifdef __CUDACC__
#define AOM_RULE_GROUP 8
#define AOM_RULE_FUNCTION static __device__ inline
#define AOM_UNFUSED(a, b) __dmul_rn(a, b)
#else
#define AOM_RULE_GROUP 64
#define AOM_RULE_FUNCTION static inline
#define AOM_UNFUSED(a, b) ((a) * (b))
#endif

enum {
    AOM_RULE_TERMS = 32,
    AOM_RULE_LONGEST_STRIP = 16 * AOM_LATTICE_BLOCK,
};

/* Each shift's points are cut into strips, in a way that depends on their number alone. */
typedef struct aom_rule {
    int dimensions;
    uint32_t points, vector[AOM_LATTICE_MAX_DIMENSIONS];
    uint32_t strips; /* of one shift */
    uint32_t length; /* of a strip, with its padding; a multiple of AOM_LATTICE_BLOCK */
    uint64_t key;    /* from the seed and the size, so that each lattice has shifts of its own */
    double spacing;
    /* At v <= 1/2, Korobov's and Sidi's transforms are v^(order + 1) map(t), with the weight
     * v^order slope(t). These are polynomials in t = 1 - v and t = v^2 respectively. Unlike the
     * usual forms they keep their precision near 0, where integrands tend to be singular. */
    aom_transform transform;
    int order, terms;
    double map[AOM_RULE_TERMS], slope[AOM_RULE_TERMS];
} aom_rule;

/* `options` has its defaults filled in. */
void aom_rule_make(aom_rule *rule, const aom_lattice_options *options, size_t points,
                   int dimensions, const uint32_t *vector);

/* Element `index` of the SplitMix64 sequence that starts at `key`. */
AOM_RULE_FUNCTION uint64_t aom_rule_draw(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

AOM_RULE_FUNCTION double aom_rule_lesser(double a, double b)
{
    return a < b ? a : b;
}

AOM_RULE_FUNCTION void aom_rule_smooth(const aom_rule *rule, double *x, double *weights)
{
    double v[AOM_RULE_GROUP], t[AOM_RULE_GROUP], map[AOM_RULE_GROUP], slope[AOM_RULE_GROUP];
    for (int i = 0; i < AOM_RULE_GROUP; i++) {
        v[i] = aom_rule_lesser(x[i], 1 - x[i]);
        t[i] = rule->transform == AOM_TRANSFORM_SIDI ? v[i] * v[i] : 1 - v[i];
        map[i] = rule->map[rule->terms - 1];
        slope[i] = rule->slope[rule->terms - 1];
    }
    for (int term = rule->terms - 2; term >= 0; term--)
        for (int i = 0; i < AOM_RULE_GROUP; i++) {
            map[i] = AOM_UNFUSED(map[i], t[i]) + rule->map[term];
            slope[i] = AOM_UNFUSED(slope[i], t[i]) + rule->slope[term];
        }
    for (int power = 0; power < rule->order; power++)
        for (int i = 0; i < AOM_RULE_GROUP; i++) {
            map[i] *= v[i];
            slope[i] *= v[i];
        }
    for (int i = 0; i < AOM_RULE_GROUP; i++) {
        double edge = AOM_UNFUSED(map[i], v[i]);
        x[i] = x[i] <= 0.5 ? edge : 1 - edge;
        weights[i] *= slope[i];
    }
}

/* Points first, first + step, ... of one shift, a group in all. Their weights go `step` apart too,
 * and so does each coordinate, from x + j * stride. Beyond the lattice's end weights are 0. */
AOM_RULE_FUNCTION void aom_rule_lay_group(const aom_rule *rule, uint64_t shift, uint32_t first,
                                          size_t step, double *weights, double *x, size_t stride)
{
    const double margin = 0x1p-53;
    uint32_t n = rule->points;
    uint64_t key = aom_rule_draw(rule->key, shift);
    double u[AOM_RULE_GROUP], product[AOM_RULE_GROUP];
    for (uint32_t i = 0; i < AOM_RULE_GROUP; i++)
        product[i] = first + i * (uint32_t)step < n ? 1 : 0;

    for (int j = 0; j < rule->dimensions; j++) {
        double offset = (double)(int64_t)(aom_rule_draw(key, (uint64_t)j) >> 11) * margin;
        uint64_t z = rule->vector[j];
        uint32_t k = (uint32_t)(first * z % n), advance = (uint32_t)(step > 1 ? step * z % n : z);
        int32_t residues[AOM_RULE_GROUP];
        for (int i = 0; i < AOM_RULE_GROUP; i++) {
            residues[i] = (int32_t)k;
            k = k + advance < n ? k + advance : k + advance - n;
        }
        for (int i = 0; i < AOM_RULE_GROUP; i++) {
            double moved = AOM_UNFUSED((double)residues[i], rule->spacing) + offset;
            moved -= (int32_t)moved;
            u[i] = moved > margin ? moved : margin;
        }
        if (rule->transform == AOM_TRANSFORM_BAKER)
            for (int i = 0; i < AOM_RULE_GROUP; i++)
                u[i] = 2 * aom_rule_lesser(u[i], 1 - u[i]);
        else if (rule->transform != AOM_TRANSFORM_NONE)
            aom_rule_smooth(rule, u, product);
        for (int i = 0; i < AOM_RULE_GROUP; i++)
            x[j * stride + i * step] = aom_rule_lesser(u[i], 1 - margin);
    }
    for (int i = 0; i < AOM_RULE_GROUP; i++)
        weights[i * step] = product[i];
}

#endif
