/* Points and Gaussians, in one precision. The file that includes this defines `real`, `real_exp`,
 * `real_sin`, `real_cos`, and FAINTEST: the exponent below which a factor is dropped, before it
 * can make slow subnormal numbers. A vector runs over emitters, and a tile is padded with dark
 * ones, so every term is rounded in the same way. */
#include <string.h>

#include "base/cloned.h"
#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/predict/terms.h"

#define PADDING 16
#define TILE (AOM_TILE * sizeof(double) / sizeof(real))
#define ABREAST 4

typedef real lanes __attribute__((vector_size(64), may_alias));
#define LANES (sizeof(lanes) / sizeof(real))

typedef union strip {
    real at[TILE];
    lanes in[TILE / LANES];
} strip;

typedef struct phasors {
    strip re, im;
} phasors;

typedef struct directions {
    double l[TILE], m[TILE], n_less_one[TILE];
} directions;

typedef struct tile {
    strip stokes[AOM_STOKES]; /* over `scale`, so that no flux is out of a float's range */
    strip xu, xv, yu, yv;     /* for u and v in metres */
    double scale;
    size_t length;
    bool polarised;
} tile;

_Static_assert(sizeof(phasors) == sizeof(aom_phasors), "the room is for either precision");

/* Adding this rounds a double to a whole number. */
#define ROUNDER 0x1.8p52

/* In one loop, the call would be conditional, and not vectorised. */
AOM_INLINED void exponentiate(strip *values, size_t length)
{
    strip found;
    for (size_t i = 0; i < length; i++)
        values->at[i] = values->at[i] > FAINTEST ? values->at[i] : FAINTEST;
    for (size_t i = 0; i < length; i++)
        found.at[i] = real_exp(values->at[i]);
    for (size_t i = 0; i < length; i++)
        values->at[i] = values->at[i] > FAINTEST ? found.at[i] : 0;
}

/* Nothing comes from behind, where l and m alone would put a second lobe. */
AOM_INLINED void fill_beam(const aom_taper *taper, const directions *to, size_t length, strip *beam)
{
    const aom_bearing *axis = &taper->pointing;
    for (size_t i = 0; i < length; i++) {
        double l = to->l[i], m = to->m[i], n = 1 + to->n_less_one[i];
        double east = l * axis->east[0] + m * axis->east[1] + n * axis->east[2];
        double north = l * axis->north[0] + m * axis->north[1] + n * axis->north[2];
        double ahead = l * axis->l + m * axis->m + n * (1 + axis->n_less_one);
        double power = -taper->steepness * (east * east + north * north);
        beam->at[i] = (real)(ahead > 0 && power > FAINTEST ? power : FAINTEST);
    }
    exponentiate(beam, length);
}

AOM_INLINED void fill_station(const double uvw[3], double per_metre, const directions *to,
                              size_t length, phasors *seen)
{
    double u = uvw[0] * per_metre, v = uvw[1] * per_metre, w = uvw[2] * per_metre;
    for (size_t i = 0; i < length; i++) {
        double turns = u * to->l[i] + v * to->m[i] + w * to->n_less_one[i];
        seen->im.at[i] = (real)(2 * M_PI * (turns - (turns + ROUNDER - ROUNDER)));
    }
    for (size_t i = 0; i < length; i++) {
        seen->re.at[i] = real_cos(seen->im.at[i]);
        seen->im.at[i] = real_sin(seen->im.at[i]);
    }
}

AOM_CLONED static void fill_phasors(const aom_terms *terms, const aom_emitter *emitters,
                                    size_t count)
{
    size_t length = aom_round_up(count, PADDING);
    directions to;
    for (size_t i = 0; i < length; i++) {
        to.l[i] = i < count ? emitters[i].l : 0;
        to.m[i] = i < count ? emitters[i].m : 0;
        to.n_less_one[i] = i < count ? emitters[i].n_less_one : 0;
    }
    strip beam;
    const aom_taper *known = NULL;
    for (size_t s = 0; s < terms->part->station_count; s++) {
        phasors *seen = (phasors *)terms->phasors + s;
        fill_station(terms->part->stations[s].uvw, terms->frequency / AOM_LIGHT_SPEED, &to, length,
                     seen);
        const aom_taper *taper = terms->taper_of[s];
        if (!taper)
            continue;
        if (taper != known)
            fill_beam(known = taper, &to, length, &beam);
        for (size_t i = 0; i < length / LANES; i++) {
            seen->re.in[i] *= beam.in[i];
            seen->im.in[i] *= beam.in[i];
        }
    }
}

static void fill_tile(tile *self, double frequency, const aom_emitter *emitters, size_t count)
{
    double stokes[TILE][AOM_STOKES], per_metre = frequency / AOM_LIGHT_SPEED;
    memset(self, 0, sizeof *self);
    self->length = aom_round_up(count, PADDING);
    for (size_t i = 0; i < count; i++) {
        aom_component_stokes(emitters[i].component, frequency, stokes[i]);
        self->scale = fmax(self->scale, fabs(stokes[i][0]));
        self->polarised |= stokes[i][1] != 0 || stokes[i][2] != 0 || stokes[i][3] != 0;
    }
    self->scale = self->scale > 0 ? self->scale : 1;
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < AOM_STOKES; k++)
            self->stokes[k].at[i] = (real)(stokes[i][k] / self->scale);
        self->xu.at[i] = (real)(emitters[i].x[0] * per_metre);
        self->xv.at[i] = (real)(emitters[i].x[1] * per_metre);
        self->yu.at[i] = (real)(emitters[i].y[0] * per_metre);
        self->yv.at[i] = (real)(emitters[i].y[1] * per_metre);
    }
}

AOM_INLINED void fill_envelope(const tile *self, const aom_station *a, const aom_station *b,
                               strip *envelope)
{
    real u = (real)(a->uvw[0] - b->uvw[0]), v = (real)(a->uvw[1] - b->uvw[1]);
    for (size_t i = 0; i < self->length / LANES; i++) {
        lanes x = u * self->xu.in[i] + v * self->xv.in[i];
        lanes y = u * self->yu.in[i] + v * self->yv.in[i];
        envelope->in[i] = (real)-0.5 * (x * x + y * y);
    }
    exponentiate(envelope, self->length);
}

AOM_INLINED double total(const lanes *sum)
{
    typedef real quarter __attribute__((vector_size(16)));
    quarter parts[4];
    memcpy(parts, sum, sizeof parts);
    quarter folded = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    double all = 0;
    for (size_t k = 0; k < LANES / 4; k++)
        all += folded[k];
    return all;
}

AOM_INLINED void add_links(const aom_terms *terms, const tile *self, int planes, bool gaussian)
{
    const aom_part *part = terms->part;
    const phasors *seen = terms->phasors;
    strip envelope = {{0}};
    for (size_t j = 0; j < part->link_count; j++) {
        const aom_link *link = &part->links[j];
        const phasors *a = &seen[link->first], *b = &seen[link->second];
        if (gaussian)
            fill_envelope(self, &part->stations[link->first], &part->stations[link->second],
                          &envelope);
        lanes re[AOM_STOKES] = {{0}}, im[AOM_STOKES] = {{0}};
        for (size_t i = 0; i < self->length / LANES; i++) {
            lanes cosine = a->re.in[i] * b->re.in[i] + a->im.in[i] * b->im.in[i];
            lanes sine = a->im.in[i] * b->re.in[i] - a->re.in[i] * b->im.in[i];
            for (int k = 0; k < planes; k++) {
                lanes flux = self->stokes[k].in[i];
                if (gaussian)
                    flux *= envelope.in[i];
                re[k] += flux * cosine;
                im[k] += flux * sine;
            }
        }
        for (int k = 0; k < planes; k++) {
            terms->sums[k][j].re += self->scale * total(&re[k]);
            terms->sums[k][j].im += self->scale * total(&im[k]);
        }
    }
}

/* Unpolarised points, for up to ABREAST links from `j` that share their first station: its phasors
 * are loaded and weighted once for all. Returns how many. */
AOM_INLINED size_t add_points(const aom_terms *terms, const tile *self, size_t j)
{
    const aom_link *links = terms->part->links + j;
    const phasors *seen = terms->phasors, *a = &seen[links->first], *b[ABREAST];
    size_t count = 1, most = aom_min_size(ABREAST, terms->part->link_count - j);
    while (count < most && links[count].first == links->first)
        count++;
    for (size_t k = 0; k < ABREAST; k++)
        b[k] = &seen[links[k < count ? k : 0].second];
    lanes re[ABREAST] = {{0}}, im[ABREAST] = {{0}};
    for (size_t i = 0; i < self->length / LANES; i++) {
        lanes a_re = self->stokes[0].in[i] * a->re.in[i],
              a_im = self->stokes[0].in[i] * a->im.in[i];
        for (size_t k = 0; k < ABREAST; k++) {
            lanes b_re = b[k]->re.in[i], b_im = b[k]->im.in[i];
            re[k] += a_re * b_re;
            im[k] += a_im * b_re;
            re[k] += a_im * b_im;
            im[k] -= a_re * b_im;
        }
    }
    aom_complex sums[ABREAST];
    for (size_t k = 0; k < ABREAST; k++)
        sums[k] = (aom_complex){self->scale * total(&re[k]), self->scale * total(&im[k])};
    for (size_t k = 0; k < count; k++)
        terms->sums[0][j + k] = aom_plus(terms->sums[0][j + k], sums[k]);
    return count;
}

/* Separate calls, so that each is compiled with its constants. */
AOM_CLONED static void add_tile(const aom_terms *terms, const tile *self, bool gaussian)
{
    if (self->polarised && gaussian)
        add_links(terms, self, AOM_STOKES, true);
    else if (self->polarised)
        add_links(terms, self, AOM_STOKES, false);
    else if (gaussian)
        add_links(terms, self, 1, true);
    else
        for (size_t j = 0; j < terms->part->link_count;)
            j += add_points(terms, self, j);
}

static void add_terms(const aom_terms *terms, const aom_emitter *emitters, size_t count)
{
    for (size_t first = 0; first < count; first += TILE) {
        tile self;
        size_t some = aom_min_size(TILE, count - first);
        fill_tile(&self, terms->frequency, emitters + first, some);
        fill_phasors(terms, emitters + first, some);
        add_tile(terms, &self, emitters->component->shape == AOM_GAUSSIAN);
    }
}
