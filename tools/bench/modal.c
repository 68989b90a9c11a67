#include "bench/modal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig/random.h"

/* Both exact in float32. */
#define GAIN 0.25
#define MULT 0.96875
/* Compared on every frame and never reached, since the check relies on a linear loop. */
#define BOUND 1e6

typedef enum part {
    DARK,
    FLAT,
    REFERENCE,
    MATRIX,
    PROJECTION,
    PARTS
} part;

/* Values are uniform within `spread` of `mean`. */
static const struct {
    const char *key;
    float mean, spread;
} parts[PARTS] = {
    {"dark", 100, 20}, {"flat", 1, 0.1F},    {"reference", 2000, 500},
    {"matrix", 0, 1},  {"projection", 0, 1},
};

/* 0 for a vector. */
static size_t rows_of(const bench_workload *workload, part which)
{
    if (which == MATRIX)
        return workload->modes;
    return which == PROJECTION ? workload->rows : 0;
}

static size_t columns_of(const bench_workload *workload, part which)
{
    return which == PROJECTION ? workload->modes : workload->columns;
}

/* The caller frees it. NULL if there is no memory. */
static float *draw(const bench_workload *workload, part which)
{
    size_t rows = rows_of(workload, which);
    size_t count = (rows > 0 ? rows : 1) * columns_of(workload, which);
    float *values = malloc(count * sizeof *values);
    if (!values)
        return NULL;
    rig_random_fill(which, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = parts[which].mean + parts[which].spread * values[i];
    return values;
}

static aom_path_text file_of(const rig_scratch *scratch, part which)
{
    return rig_scratch_file(scratch, aom_path_format("modal_%s.npy", parts[which].key).text);
}

int bench_modal_write_files(const bench_workload *workload, const rig_scratch *scratch,
                            aom_error *error)
{
    int code = 0;
    for (part which = 0; code == 0 && which < PARTS; which++) {
        float *values = draw(workload, which);
        code = values
                   ? rig_write_floats(file_of(scratch, which).text, values,
                                      rows_of(workload, which), columns_of(workload, which), error)
                   : aom_fail_memory(error);
        free(values);
    }
    return code;
}

void bench_modal_remove_files(const rig_scratch *scratch)
{
    for (part which = 0; which < PARTS; which++)
        unlink(file_of(scratch, which).text);
}

void bench_modal_write_keys(FILE *text)
{
    for (part which = 0; which < PARTS; which++)
        fprintf(text, "%s = \"modal_%s.npy\";\n", parts[which].key, parts[which].key);
    /* The camera pauses during the other contenders' turns. */
    fprintf(text,
            "projection_orientation = \"outputs-first\"; normalize = true;\n"
            "filter = { gain = %f; mult = %f; limit = %f; };\n"
            "clip = { min = %f; max = %f; step = %f; };\n"
            "start_open = false; max_gap = 1000000.0;\n",
            GAIN, MULT, BOUND, -BOUND, BOUND, BOUND);
}

void bench_modal_digitise(void *frame, size_t columns)
{
    for (size_t c = 0; c < columns; c++) {
        float value;
        memcpy(&value, (char *)frame + c * sizeof value, sizeof value);
        uint16_t pixel = (uint16_t)(2000 + 1500 * value);
        memcpy((char *)frame + c * sizeof pixel, &pixel, sizeof pixel);
    }
}

void bench_modal_increment(const float *command, const float *before, size_t rows, float *increment)
{
    for (size_t r = 0; r < rows; r++)
        increment[r] = (float)(command[r] - MULT * before[r]);
}

static void calibrate(float *const *array, const uint16_t *pixels, size_t columns, double *signal)
{
    double flux = 0, reference_flux = 0;
    for (size_t c = 0; c < columns; c++) {
        signal[c] = ((double)pixels[c] - array[DARK][c]) * array[FLAT][c];
        flux += signal[c];
        reference_flux += array[REFERENCE][c];
    }
    for (size_t c = 0; c < columns; c++)
        signal[c] = signal[c] / flux - array[REFERENCE][c] / reference_flux;
}

static void multiply(const bench_workload *workload, float *const *array, part which,
                     const double *x, double *y)
{
    size_t columns = columns_of(workload, which);
    for (size_t r = 0; r < rows_of(workload, which); r++) {
        double sum = 0;
        for (size_t c = 0; c < columns; c++)
            sum += array[which][r * columns + c] * x[c];
        y[r] = which == MATRIX ? -GAIN * sum : sum;
    }
}

int bench_modal_truths(const bench_workload *workload, double **truths, aom_error *error)
{
    size_t columns = workload->columns;
    void *frame = calloc(columns, sizeof(float));
    double *signal = calloc(columns + workload->modes, sizeof *signal);
    *truths = calloc(BENCH_MOST_CHECKED * workload->rows, sizeof **truths);
    bool allocated = frame && signal && *truths;
    float *array[PARTS];
    for (part which = 0; which < PARTS; which++) {
        array[which] = draw(workload, which);
        allocated = allocated && array[which];
    }
    for (size_t k = 0; allocated && k < bench_workload_checks(workload); k++) {
        bench_workload_frame(workload, bench_workload_checked_frame(workload, k), frame);
        bench_modal_digitise(frame, columns);
        calibrate(array, frame, columns, signal);
        multiply(workload, array, MATRIX, signal, signal + columns);
        multiply(workload, array, PROJECTION, signal + columns, *truths + k * workload->rows);
    }
    for (part which = 0; which < PARTS; which++)
        free(array[which]);
    free(signal);
    free(frame);
    return allocated ? 0 : aom_fail_memory(error);
}
