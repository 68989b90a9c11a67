/* A vector runs over rows. Always in double: the recurrence starts from exp(-x^2 / 2), which
 * leaves a float's range while the highest orders are still near their peak. */
#include "base/cloned.h"
#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/predict/elementary.h"
#include "fringe/predict/terms.h"

#define BATCH 32
#define ORDERS (AOM_MAX_SHAPELET_ORDER + 1)
/* Beyond this, every order is under 1e-36. */
#define REACH 22.0

typedef struct basis {
    double x[ORDERS][BATCH], y[ORDERS][BATCH];
    double rise[ORDERS], fall[ORDERS]; /* the recurrence's factors */
    int x_orders, y_orders;
} basis;

static void count_orders(basis *self, const aom_component *shapelet)
{
    self->x_orders = self->y_orders = 1;
    for (size_t i = 0; i < shapelet->term_count; i++) {
        const aom_shapelet_term *term = &shapelet->terms[i];
        self->x_orders = term->n1 < self->x_orders ? self->x_orders : term->n1 + 1;
        self->y_orders = term->n2 < self->y_orders ? self->y_orders : term->n2 + 1;
    }
}

AOM_CLONED static void fill_orders(const basis *self, const double *argument, int orders,
                                   double (*restrict values)[BATCH])
{
    double x[BATCH];
    for (int i = 0; i < BATCH; i++)
        x[i] = fabs(argument[i]) < REACH ? argument[i] : 0;
    for (int i = 0; i < BATCH; i++)
        values[0][i] = aom_exp(-0.5 * x[i] * x[i]);
    for (int i = 0; i < BATCH; i++)
        values[0][i] = fabs(argument[i]) < REACH ? values[0][i] : 0;
    for (int n = 0; n + 1 < orders; n++) {
        const double *before = values[n > 0 ? n - 1 : 0];
        for (int i = 0; i < BATCH; i++)
            values[n + 1][i] = self->rise[n] * x[i] * values[n][i] - self->fall[n] * before[i];
    }
}

/* Each term is real or imaginary, by its power of i. */
AOM_CLONED static void add_orders(const basis *self, const aom_component *shapelet,
                                  aom_complex *envelopes)
{
    double re[BATCH] = {0}, im[BATCH] = {0};
    for (size_t t = 0; t < shapelet->term_count; t++) {
        const aom_shapelet_term *term = &shapelet->terms[t];
        const double *x = self->x[term->n1], *y = self->y[term->n2];
        int power = term->n1 + term->n2;
        double weight = power & 2 ? -term->coefficient : term->coefficient;
        if (power & 1)
            for (int i = 0; i < BATCH; i++)
                im[i] += weight * x[i] * y[i];
        else
            for (int i = 0; i < BATCH; i++)
                re[i] += weight * x[i] * y[i];
    }
    for (int i = 0; i < BATCH; i++)
        envelopes[i] = (aom_complex){re[i], im[i]};
}

static void fill_envelopes(const aom_terms *terms, basis *self, const aom_emitter *emitter,
                           const aom_link *links, size_t count, aom_complex *envelopes)
{
    const aom_station *stations = terms->part->stations;
    double x[BATCH] = {0}, y[BATCH] = {0}, per_metre = terms->frequency / AOM_LIGHT_SPEED;
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++) {
            double along = stations[links[i].first].uvw[k] - stations[links[i].second].uvw[k];
            x[i] += emitter->x[k] * along * per_metre;
            y[i] -= emitter->y[k] * along * per_metre;
        }
    }
    fill_orders(self, x, self->x_orders, self->x);
    fill_orders(self, y, self->y_orders, self->y);
    add_orders(self, emitter->component, envelopes);
}

static void add_shapelet(const aom_terms *terms, basis *self, const aom_emitter *emitter,
                         size_t index)
{
    const aom_part *part = terms->part;
    const aom_phasors *seen = terms->phasors;
    double stokes[AOM_STOKES];
    aom_component_stokes(emitter->component, terms->frequency, stokes);
    count_orders(self, emitter->component);
    for (size_t first = 0; first < part->link_count; first += BATCH) {
        size_t count = aom_min_size(BATCH, part->link_count - first);
        aom_complex envelopes[BATCH];
        fill_envelopes(terms, self, emitter, part->links + first, count, envelopes);
        for (size_t j = first; j < first + count; j++) {
            const aom_phasors *a = &seen[part->links[j].first], *b = &seen[part->links[j].second];
            aom_complex fringe = aom_times_conjugate((aom_complex){a->re[index], a->im[index]},
                                                     (aom_complex){b->re[index], b->im[index]});
            aom_complex term = aom_times(fringe, envelopes[j - first]);
            for (int k = 0; k < AOM_STOKES; k++)
                terms->sums[k][j] = aom_plus(terms->sums[k][j], aom_scaled(term, stokes[k]));
        }
    }
}

void aom_terms_add_shapelets(const aom_terms *terms, const aom_emitter *emitters, size_t count)
{
    _Alignas(64) basis self;
    for (int n = 0; n < ORDERS; n++) {
        self.rise[n] = sqrt(2.0 / (n + 1));
        self.fall[n] = sqrt(n / (n + 1.0));
    }
    for (size_t i = 0; i < count; i++) {
        if (i % AOM_TILE == 0)
            aom_terms_phasors_double(terms, emitters + i, aom_min_size(AOM_TILE, count - i));
        add_shapelet(terms, &self, &emitters[i], i % AOM_TILE);
    }
}
