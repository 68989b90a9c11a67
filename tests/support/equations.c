#include "support/equations.h"

#include <math.h>
#include <string.h>

#include "support/algebra.h"

equations equations_create(size_t order, size_t systems)
{
    equations self = {.order = order,
                      .systems = systems,
                      .a = algebra_zeros(order * order),
                      .b = algebra_zeros(order * systems),
                      .x = algebra_zeros(order * systems),
                      .diagonal = algebra_zeros(order),
                      .values = algebra_zeros(order * order),
                      .starts = calloc(order + 1, sizeof(size_t)),
                      .columns = calloc(order * order, sizeof(uint32_t))};
    assert_true(self.starts && self.columns);
    for (size_t i = 0; i < order * systems; i++)
        self.x[i] = EQUATIONS_UNTOUCHED;
    return self;
}

equations equations_chain(size_t order, size_t systems)
{
    equations self = equations_create(order, systems);
    for (size_t i = 0; i < order; i++) {
        self.a[i * order + i] = 2;
        if (i > 0)
            self.a[i * order + i - 1] = self.a[(i - 1) * order + i] = -1;
    }
    for (size_t i = 0; i < order * systems; i++)
        self.b[i] = 1;
    return self;
}

static double draw(uint64_t *seed)
{
    float value = 0;
    random_fill(seed, &value, 1);
    return value;
}

equations equations_random(size_t order, size_t systems, size_t reach)
{
    equations self = equations_create(order, systems);
    uint64_t seed = order * 1000 + systems;
    for (size_t i = 0; i < order; i++) {
        self.a[i * order + i] += 1.5 + draw(&seed);
        for (size_t j = i > reach ? i - reach : 0; j < i; j++) {
            double value = self.a[i * order + j] = self.a[j * order + i] = draw(&seed);
            self.a[i * order + i] += fabs(value);
            self.a[j * order + j] += fabs(value);
        }
    }
    for (size_t i = 0; i < order * systems; i++)
        self.b[i] = draw(&seed);
    return self;
}

void equations_free(equations *self)
{
    free(self->a);
    free(self->b);
    free(self->x);
    free(self->diagonal);
    free(self->values);
    free(self->starts);
    free(self->columns);
}

static int apply(void *context, const double *in, double *out, size_t count)
{
    const equations *self = context;
    memset(out, 0, self->order * count * sizeof *out);
    for (size_t i = 0; i < self->order; i++)
        for (size_t k = self->starts[i]; k < self->starts[i + 1]; k++)
            for (size_t s = 0; s < count; s++)
                out[i * count + s] += self->values[k] * in[self->columns[k] * count + s];
    return 0;
}

static aom_cg_problem pose(equations *self, aom_cg_form form)
{
    size_t order = self->order, entries = 0;
    for (size_t i = 0; i < order; self->starts[++i] = entries) {
        self->diagonal[i] = self->a[i * order + i];
        for (size_t j = 0; j < order; j++) {
            if (self->a[i * order + j] != 0) {
                self->columns[entries] = (uint32_t)j;
                self->values[entries++] = self->a[i * order + j];
            }
        }
    }
    const aom_cg_operator forms[] = {
        [AOM_CG_DENSE] = {form, order, .values = self->a},
        [AOM_CG_SPARSE] = {form, order, self->values, .starts = self->starts,
                           .columns = self->columns},
        [AOM_CG_MATRIX_FREE] = {form, order, .apply = apply, .context = self,
                                .diagonal = self->diagonal}};
    self->whole = (aom_cg_component){.length = order, .b = self->b, .x = self->x};
    return (aom_cg_problem){forms[form], &self->whole, 1, self->systems};
}

aom_compute *equations_open(void **state)
{
    return computing_open(((const equations_way *)*state)->devices);
}

aom_cg_problem equations_pose(equations *self, void **state)
{
    return pose(self, ((const equations_way *)*state)->form);
}

aom_cg_report equations_solve(aom_compute *compute, aom_cg_problem problem, aom_cg_options options)
{
    aom_error error;
    aom_cg_report worst;
    assert_ok(aom_cg_solve(compute, &problem, &options, &worst, &error));
    return worst;
}

double *equations_truth(const equations *self)
{
    size_t n = self->order;
    double *factor = algebra_zeros(n * n), *truth = algebra_zeros(n * self->systems);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = self->a[i * n + j] - algebra_dot(factor + i * n, factor + j * n, j);
            factor[i * n + j] = j < i ? rest / factor[j * n + j] : sqrt(rest);
        }
    }
    for (size_t s = 0; s < self->systems; s++) {
        double *x = truth + s * n;
        for (size_t i = 0; i < n; i++)
            x[i] = (self->b[s * n + i] - algebra_dot(factor + i * n, x, i)) / factor[i * n + i];
        for (size_t i = n; i-- > 0;) {
            x[i] /= factor[i * n + i];
            for (size_t j = 0; j < i; j++)
                x[j] -= factor[i * n + j] * x[i];
        }
    }
    free(factor);
    return truth;
}

double equations_error(const equations *self, const double *truth)
{
    double worst = 0;
    for (size_t s = 0, n = self->order; s < self->systems; s++)
        worst = fmax(worst, algebra_distance(self->x + s * n, truth + s * n, n));
    return worst;
}

bool equations_is_untouched(const equations *self, size_t system)
{
    for (size_t i = 0; i < self->order; i++)
        if (self->x[system * self->order + i] != EQUATIONS_UNTOUCHED)
            return false;
    return true;
}
