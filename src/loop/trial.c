#include "loop/trial.h"

#include <math.h>
#include <stdlib.h>

#include "loop/partitions.h"
#include "multiplier/stages.h"

enum {
    FEWEST_RUNS = 5,
    MOST_RUNS = 255,
};
/* For caches to fill and clocks to rise; then as long again for the runs that count. */
#define WARM_UP (10 * AOM_MS)

static int compare(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static int median_run(aom_multiplier *multiplier, const aom_matrix *matrix, const float *x,
                      float *y, int64_t *time, aom_error *error)
{
    int64_t times[MOST_RUNS];
    size_t runs = 0;
    int code = aom_multiplier_apply(multiplier, matrix, x, y, error);
    for (int64_t warm = aom_now() + WARM_UP; code == 0 && aom_now() < warm;)
        code = aom_multiplier_apply(multiplier, matrix, x, y, error);
    int64_t enough = aom_now() + WARM_UP;
    while (code == 0 && runs < MOST_RUNS && (runs < FEWEST_RUNS || aom_now() < enough)) {
        int64_t start = aom_now();
        code = aom_multiplier_apply(multiplier, matrix, x, y, error);
        times[runs++] = aom_now() - start;
    }
    aom_multiplier_rest(multiplier);
    if (code != 0)
        return code;
    qsort(times, runs, sizeof *times, compare);
    *time = times[runs / 2] > 0 ? times[runs / 2] : 1;
    return 0;
}

static int time_block(aom_multiplier *multiplier, aom_precision precision, size_t elements,
                      int64_t *time, aom_error *error)
{
    /* Two slopes an actuator, as most control matrices have. */
    size_t rows = (size_t)sqrt((double)elements / 2) + 1, columns = elements / rows + 1;
    float *weights = malloc((rows * columns + rows) * sizeof *weights);
    if (!weights)
        return aom_fail_memory(error);
    for (size_t i = 0; i < rows * columns; i++)
        weights[i] = (float)(i % 251) - 125;
    aom_matrix *matrix = NULL;
    aom_matrix_view view = {weights, rows, columns, columns, 1};
    int code = aom_multiplier_prepare_as(multiplier, &view, precision, &matrix, error);
    if (code == 0)
        code = median_run(multiplier, matrix, weights, weights + rows * columns, time, error);
    aom_multiplier_retire(multiplier, matrix);
    free(weights);
    return code;
}

int aom_trial_time(aom_devices *devices, const aom_loop_settings *settings, const char *device,
                   size_t elements, int64_t *time, aom_error *error)
{
    aom_multiplier *multiplier = NULL;
    int code = aom_partitions_try(devices, settings, device, &multiplier, error);
    if (code == 0)
        code = time_block(multiplier, settings->precision, elements, time, error);
    aom_multiplier_destroy(multiplier);
    return code != 0 ? aom_fail_within(error, code, "cannot time a trial block") : 0;
}
