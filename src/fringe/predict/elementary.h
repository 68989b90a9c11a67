/* exp, sin and cos, in a form that lets the compiler call glibc's vector versions from a loop.
 * <math.h> allows that only with -ffast-math. Under other names they are also not merged into
 * sincos, which it cannot vectorise. */
#ifndef AOM_FRINGE_PREDICT_ELEMENTARY_H
#define AOM_FRINGE_PREDICT_ELEMENTARY_H

#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define AOM_ELEMENTARY(name) __asm__(#name) __attribute__((const, nothrow, simd("notinbranch")))
#else
#define AOM_ELEMENTARY(name) __asm__(#name) __attribute__((const, nothrow))
#endif

double aom_exp(double x) AOM_ELEMENTARY(exp);
double aom_sin(double x) AOM_ELEMENTARY(sin);
double aom_cos(double x) AOM_ELEMENTARY(cos);
float aom_expf(float x) AOM_ELEMENTARY(expf);
float aom_sinf(float x) AOM_ELEMENTARY(sinf);
float aom_cosf(float x) AOM_ELEMENTARY(cosf);

#endif
