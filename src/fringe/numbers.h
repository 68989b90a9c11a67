/* Complex arithmetic, without the checks for infinity that keep C's own from being vectorised. */
#ifndef AOM_FRINGE_NUMBERS_H
#define AOM_FRINGE_NUMBERS_H

#include <math.h>

#include <aomatmul/visibility.h>

#include "base/anywhere.h"

#define AOM_DEGREE (M_PI / 180)
#define AOM_DAY 86400.0

AOM_ANYWHERE aom_complex aom_plus(aom_complex a, aom_complex b)
{
    return (aom_complex){a.re + b.re, a.im + b.im};
}

AOM_ANYWHERE aom_complex aom_scaled(aom_complex a, double factor)
{
    return (aom_complex){a.re * factor, a.im * factor};
}

AOM_ANYWHERE aom_complex aom_times(aom_complex a, aom_complex b)
{
    return (aom_complex){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

/* a conj(b) */
AOM_ANYWHERE aom_complex aom_times_conjugate(aom_complex a, aom_complex b)
{
    return (aom_complex){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

AOM_ANYWHERE aom_complex aom_polar(double modulus, double angle)
{
    return (aom_complex){modulus * cos(angle), modulus * sin(angle)};
}

#endif
