#include "support/integrand_functions.h"

static void line_block(const void *data, size_t member, const double *const *x, size_t count,
                       double *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = line_at(data, member, &x[0][i]);
}

static void product_block(const void *data, size_t member, const double *const *x, size_t count,
                          double *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = product_at(data, member, (double[]){x[0][i], x[1][i], x[2][i]});
}

aom_integrand integrand_named(integrand_name name)
{
    static const aom_integrand integrands[INTEGRANDS] = {
        [INTEGRAND_LINE] = {.dimensions = 1, .block = line_block},
        [INTEGRAND_PRODUCT] = {.dimensions = 3, .point = product_at, .block = product_block},
        [INTEGRAND_COORDINATE] = {.dimensions = AOM_LATTICE_MAX_DIMENSIONS, .point = coordinate_at},
        [INTEGRAND_CORNER] = {.dimensions = 2, .point = corner_at},
        [INTEGRAND_SLOPE] = {.dimensions = 4, .point = slope_at},
        [INTEGRAND_EDGES] = {.dimensions = 2, .point = edges_at},
        [INTEGRAND_TILT] = {.dimensions = 4, .point = tilt_at},
    };
    aom_integrand integrand = integrands[name];
    if (integrand_add_kernel)
        integrand_add_kernel(name, &integrand);
    return integrand;
}
