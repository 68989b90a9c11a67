/* The structure function as integrands need it: a table of polynomials in the squared distance,
 * which follows the series to its rounding and takes no root or power. For C and CUDA. */
#ifndef AOM_RECON_OPTICS_STRUCTURE_H
#define AOM_RECON_OPTICS_STRUCTURE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/anywhere.h"

/* A piece is all the doubles that differ only in so many last bits: a 32nd of an octave. */
#define AOM_STRUCTURE_BITS 47
#define AOM_STRUCTURE_PIECES 3072
#define AOM_STRUCTURE_TERMS 6

typedef struct aom_structure {
    uint64_t first; /* piece; below it, at 2^-48 of the reach, the function counts as 0 */
    double terms[AOM_STRUCTURE_PIECES][AOM_STRUCTURE_TERMS];
} aom_structure;

/* For distances up to `reach`. */
void aom_structure_tabulate(aom_structure *table, double r0, double outer_scale, double reach);

AOM_ANYWHERE uint64_t aom_structure_piece(double square)
{
    uint64_t bits;
    memcpy(&bits, &square, sizeof bits);
    return bits >> AOM_STRUCTURE_BITS;
}

AOM_ANYWHERE double aom_structure_middle(uint64_t piece)
{
    uint64_t bits = (2 * piece + 1) << (AOM_STRUCTURE_BITS - 1);
    double middle;
    memcpy(&middle, &bits, sizeof middle);
    return middle;
}

AOM_ANYWHERE double aom_structure_of_square(const aom_structure *table, double square)
{
    uint64_t piece = aom_structure_piece(square);
    if (piece - table->first >= AOM_STRUCTURE_PIECES)
        return piece < table->first ? 0 : NAN;
    const double *c = table->terms[piece - table->first];
    double t = square - aom_structure_middle(piece);
    return c[0] + t * (c[1] + t * (c[2] + t * (c[3] + t * (c[4] + t * c[5]))));
}

AOM_ANYWHERE double aom_structure_at(const aom_structure *table, double x, double y)
{
    return aom_structure_of_square(table, x * x + y * y);
}

/* The second derivative, along x and then along x or, if `crossed`, y. */
AOM_ANYWHERE double aom_structure_curvature(const aom_structure *table, double x, double y,
                                            int crossed)
{
    double square = x * x + y * y;
    uint64_t piece = aom_structure_piece(square);
    if (piece - table->first >= AOM_STRUCTURE_PIECES)
        return piece < table->first ? 0 : NAN;
    const double *c = table->terms[piece - table->first];
    double t = square - aom_structure_middle(piece);
    double first = c[1] + t * (2 * c[2] + t * (3 * c[3] + t * (4 * c[4] + t * 5 * c[5])));
    double second = 2 * c[2] + t * (6 * c[3] + t * (12 * c[4] + t * 20 * c[5]));
    return crossed ? 4 * x * y * second : 2 * first + 4 * x * x * second;
}

#endif
