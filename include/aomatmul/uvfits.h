/* UVFITS files, a block of rows at a time. docs/fringe-files.md has the format. */
#ifndef AOMATMUL_UVFITS_H
#define AOMATMUL_UVFITS_H

#include <stdbool.h>

#include "visibility.h"

#define AOM_MAX_UVFITS_ROWS 2147483647

/* One thread at a time may use it. */
typedef struct aom_uvfits aom_uvfits;

/* Checks the header, the tables, and every row's antennas, time and uvw. */
AOM_API int aom_uvfits_open(const char *path, aom_uvfits **file, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_uvfits_close(aom_uvfits *file);
/* It starts where the earliest integration does. */
AOM_API const aom_observation *aom_uvfits_observation(const aom_uvfits *file);
AOM_API size_t aom_uvfits_rows(const aom_uvfits *file);

/* Rows come as they are stored: times in any order, and pairs either way round. */
AOM_API int aom_uvfits_read_baselines(aom_uvfits *file, size_t first, size_t count,
                                      aom_baseline *baselines, aom_error *error);
/* Fills all rows of `block`. A product that the file lacks is zero, and flagged. */
AOM_API int aom_uvfits_read(aom_uvfits *file, size_t first, aom_visibilities *block,
                            aom_error *error);

/* The file takes its name only once it is finished. */
typedef struct aom_uvfits_writer aom_uvfits_writer;

/* All may be left zero. */
typedef struct aom_uvfits_options {
    const char *telescope, *object;
    const char *const *history; /* lines, ending with NULL */
    bool east_west;             /* store the east-west dipole as X, as WODEN does by default */
} aom_uvfits_options;

/* Holds room on the disk for so many rows. `options` may be NULL. */
AOM_API int aom_uvfits_create(const char *path, const aom_observation *observation, size_t rows,
                              const aom_uvfits_options *options, aom_uvfits_writer **writer,
                              aom_error *error);
/* Begins as a copy of `original`, with more lines of history (or NULL). Writing then replaces only
 * values and weights, and all else stays as it was. */
AOM_API int aom_uvfits_create_copy(const char *path, aom_uvfits *original,
                                   const char *const *history, aom_uvfits_writer **writer,
                                   aom_error *error);
/* Blocks may come in any order. A new file needs each of its rows exactly once. */
AOM_API int aom_uvfits_write(aom_uvfits_writer *writer, size_t first, const aom_visibilities *block,
                             aom_error *error);
AOM_API int aom_uvfits_finish(aom_uvfits_writer *writer, aom_error *error);
/* Removes a file that was not finished. Accepts NULL. */
AOM_API void aom_uvfits_writer_free(aom_uvfits_writer *writer);

#endif
