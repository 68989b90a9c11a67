/* What the parts of the UVFITS reader and writer share. No message from here names the file. */
#ifndef AOM_FRINGE_FILES_UVFITS_H
#define AOM_FRINGE_FILES_UVFITS_H

#include <limits.h>

#include <aomatmul/compute.h>
#include <aomatmul/uvfits.h>

#include "array/draft.h"
#include "fringe/files/table.h"
#include "fringe/numbers.h"

enum {
    AOM_UVFITS_XX = -5, /* on the STOKES axis; YY, XY and YX count down from it */
    AOM_UVFITS_SMALL_BASE = 256,
    AOM_UVFITS_LARGE_BASE = 2048,
    AOM_UVFITS_LARGE_START = 65536,
    AOM_UVFITS_MOST_PARAMETERS = 128,
};

typedef struct aom_uvfits_axis {
    size_t length, step;            /* a length of 0 until it is found */
    double value, pixel, increment; /* `value` is that at `pixel`, which counts from 0 */
} aom_uvfits_axis;

/* Where a row's samples are among its numbers. Each is three: real, imaginary and weight. */
typedef struct aom_uvfits_grid {
    size_t products, windows, window_channels;
    size_t product_step, window_step, channel_step;
    size_t length;
    int codes[AOM_PRODUCTS]; /* the STOKES axis */
    bool east_west;
} aom_uvfits_grid;

static inline size_t aom_uvfits_channel_place(const aom_uvfits_grid *grid, size_t channel)
{
    return channel / grid->window_channels * grid->window_step +
           channel % grid->window_channels * grid->channel_step;
}

/* Ours, for the file's product of that index. */
static inline int aom_uvfits_product(const aom_uvfits_grid *grid, size_t index)
{
    static const int ours[2][AOM_PRODUCTS] = {{AOM_XX, AOM_YY, AOM_XY, AOM_YX},
                                              {AOM_YY, AOM_XX, AOM_YX, AOM_XY}};
    return ours[grid->east_west][AOM_UVFITS_XX - grid->codes[index]];
}

/* That it fits a file of so many rows, from that row on. */
int aom_uvfits_check_block(const aom_uvfits_grid *grid, size_t rows, size_t first,
                           const aom_visibilities *block, aom_error *error);

/* What a row's parameters give. Those of one name add. */
typedef enum aom_uvfits_meaning {
    AOM_UVFITS_UU,
    AOM_UVFITS_VV,
    AOM_UVFITS_WW,
    AOM_UVFITS_DATE,
    AOM_UVFITS_INTTIM,
    AOM_UVFITS_BASELINE,
    AOM_UVFITS_ANTENNA1,
    AOM_UVFITS_ANTENNA2,
    AOM_UVFITS_SUBARRAY,
    AOM_UVFITS_SOURCE,
    AOM_UVFITS_FREQSEL,
    AOM_UVFITS_MEANINGS /* also that of any other parameter */
} aom_uvfits_meaning;

extern const char *const aom_uvfits_parameter_names[AOM_UVFITS_MEANINGS];

typedef struct aom_uvfits_parameter {
    aom_uvfits_meaning meaning;
    double scale, zero;
} aom_uvfits_parameter;

typedef struct aom_uvfits_station {
    double number;
    uint32_t index;
} aom_uvfits_station;

struct aom_uvfits {
    char path[PATH_MAX];
    aom_array_file file;
    fitsfile *fits;
    size_t rows;
    aom_uvfits_grid grid;
    aom_uvfits_axis spectrum;
    bool oriented;   /* the header says which dipole X is */
    double *numbers; /* room for a row's */

    aom_uvfits_parameter parameters[AOM_UVFITS_MOST_PARAMETERS];
    size_t parameter_count;
    bool has[AOM_UVFITS_MEANINGS];
    double day;      /* the modified Julian date from which DATE counts; kept apart for precision */
    double duration; /* of every row, without INTTIM */
    double lst_shift; /* in degrees, from the sidereal time that the date gives */
    double source;    /* its number */

    aom_observation observation;
    aom_antenna *antennas;
    aom_uvfits_station *stations; /* in order of their numbers */
    double *frequencies;
};

/* The steps of opening, in their order. */
int aom_uvfits_take_header(aom_uvfits *self, aom_error *error);
int aom_uvfits_take_antennas(aom_uvfits *self, aom_error *error);
int aom_uvfits_take_windows(aom_uvfits *self, aom_error *error);
int aom_uvfits_take_rows(aom_uvfits *self, aom_error *error);
int aom_uvfits_take_source(aom_uvfits *self, aom_error *error);

/* False if the antenna table has none of that number. */
bool aom_uvfits_find_station(const aom_uvfits *self, double number, uint32_t *index);
int aom_uvfits_take_baseline(const aom_uvfits *self, size_t row, aom_baseline *baseline,
                             aom_error *error);

/* aom_uvfits_create_copy, which reports its rows as this stage and may so be stopped. `compute` may
 * be NULL. Its messages do name the file. */
int aom_uvfits_copy_within(aom_compute *compute, const char *stage, const char *path,
                           aom_uvfits *original, const char *const *history,
                           aom_uvfits_writer **writer, aom_error *error);

/* Of the rows that are written here. Time and uvw come in two parts, as float32 is too short. */
enum {
    AOM_UVFITS_WRITTEN_PARAMETERS = 10
};
extern const aom_uvfits_meaning aom_uvfits_written[AOM_UVFITS_WRITTEN_PARAMETERS];

aom_uvfits_grid aom_uvfits_plan_grid(const aom_observation *observation, bool east_west);
/* These leave a failure in the draft's status. */
void aom_uvfits_put_header(aom_draft *draft, const aom_observation *observation,
                           const aom_uvfits_grid *grid, size_t rows,
                           const aom_uvfits_options *options);
void aom_uvfits_put_tables(aom_draft *draft, const aom_observation *observation,
                           const aom_uvfits_grid *grid, const char *telescope);

#endif
