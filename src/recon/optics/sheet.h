/* The covariances between two grids depend only on the separation, so a small table holds them. */
#ifndef AOM_RECON_OPTICS_SHEET_H
#define AOM_RECON_OPTICS_SHEET_H

#include "recon/optics/integrator.h"

typedef struct aom_sheet {
    aom_form form;
    bool turned; /* the form's x is the pupil's y */
    const aom_grid *first, *second;
    aom_direction parallax; /* the first's star less the second's */

    /* From aom_sheet_plan. */
    size_t count;
    double *offsets; /* the distinct differences of a coordinate, first less second */
    uint32_t *index; /* into those, of [first's element][second's] along an axis */
    double reach;    /* no two valid elements are further apart */

    /* From aom_sheets_fill: [y's offset][x's], summed over the layers; 0 beyond the reach. */
    double *value, *error;
} aom_sheet;

/* The first five fields must be set, and the rest zero. Free it even if this fails. */
int aom_sheet_plan(aom_sheet *sheet, aom_error *error);
void aom_sheet_free(aom_sheet *sheet);

/* Lengths that are equal but for rounding get the same key. */
static inline double aom_length_key(double length, double unit)
{
    return rint(length / unit * 0x1p32);
}

static inline const uint32_t *aom_sheet_line(const aom_sheet *sheet, size_t of_first)
{
    return sheet->index + of_first * sheet->second->across;
}

/* What aom_sheets_fill takes. */
double aom_sheets_bytes(const aom_sheet *sheets, size_t count, int layers, bool errors);
/* Integrates once each separation that is distinct among all the sheets and layers, and that no
 * symmetry of its form gives. Errors are added, since members share their shifts. */
int aom_sheets_fill(aom_integrator *integrator, aom_sheet *sheets, size_t count, bool errors,
                    aom_error *error);

#endif
