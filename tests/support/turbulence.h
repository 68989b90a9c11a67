/* aomatmul-recon on descriptions of a telescope. Every call fails the test instead of returning an
 * error. */
#ifndef TESTS_SUPPORT_TURBULENCE_H
#define TESTS_SUPPORT_TURBULENCE_H

#include "support/scene.h"

/* 4x4 subapertures of 0.5 m in a square pupil, whose phase points and actuators are their 25
 * corners. The noise is a radian a metre. */
extern const char turbulence_square[];

/* Writes the scratch file "telescope.conf": `text`, with `from` replaced unless it is NULL. */
aom_path_text turbulence_describe(const scene *self, const char *text, const char *from,
                                  const char *to);
/* A file of conf/recon. Skips if that is not in the working directory. */
aom_path_text turbulence_example(const char *name);

/* Runs the program, which must succeed, and returns its report for json_decref. */
#define turbulence_ask(...) turbulence_run(RIG_ARGV("aomatmul-recon", "--json", __VA_ARGS__))
json_t *turbulence_run(const char *const *argv);
/* `path` is like "budgets/0/total". */
double turbulence_number(const json_t *report, const char *path);

/* An image that must have this type and shape. The caller frees it. */
double *turbulence_image(const char *path, aom_type type, size_t rows, size_t columns);
/* A number in the primary header. */
double turbulence_card(const char *path, const char *key);

#define assert_within(found, expected, share)                                                      \
    check_within(found, expected, share, __FILE__, __LINE__)
void check_within(double found, double expected, double share, const char *file, int line);

/* Starts long work on these devices, and signals it once it shows progress. It must die of the
 * signal, and leave an older result as it was. */
void turbulence_interrupt(scene *self, const char *devices, int signal);

#endif
