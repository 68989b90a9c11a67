/* An inversion's singular values as an SVG plot. */
#ifndef RECON_SPECTRUM_H
#define RECON_SPECTRUM_H

#include <aomatmul/invert.h>

/* The file appears whole or not at all. */
int recon_spectrum_save(const char *path, const aom_inversion *result, aom_error *error);

#endif
