/* The public calls that write UVFITS. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "array/draft_cards.h"
#include "fringe/files/uvfits.h"
#include "fringe/stretch.h"
#include "fringe/visibility.h"

/* The years 1 and 9999, between which FITS can write a date. */
#define FIRST_DATE (-678575)
#define LAST_DATE 2973483

#define COPIED_PIECE ((LONGLONG)256 * AOM_FITS_BLOCK)

struct aom_uvfits_writer {
    char path[PATH_MAX];
    aom_draft draft;
    aom_uvfits_grid grid;
    size_t rows, written;
    uint64_t seams;  /* see `seam` */
    double *numbers; /* room for a row's */
    double largest;  /* that the file can hold */
    bool copy, ended;

    /* Of a new file. Its tables go last, or cfitsio would first fill every row with zeros. */
    aom_observation observation;
    aom_antenna *antennas;
    double *frequencies;
    aom_keyword telescope;
};

/* A HISTORY card holds 72 characters. */
static int64_t history_bytes(const char *const *history)
{
    size_t cards = 0;
    for (; history && *history; history++)
        cards += 1 + strlen(*history) / 72;
    return (int64_t)cards * AOM_FITS_CARD + AOM_FITS_BLOCK;
}

static void put_history(aom_draft *draft, const char *const *history)
{
    for (; history && *history; history++)
        aom_draft_history(draft, *history);
}

static int begin(const char *path, const aom_uvfits_grid *grid, size_t rows, int64_t bytes,
                 aom_uvfits_writer **writer, aom_error *error)
{
    aom_uvfits_writer *self = *writer = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (aom_uvfits_writer){.draft.file = -1,
                                .grid = *grid,
                                .rows = rows,
                                .numbers = calloc(grid->length, sizeof(double)),
                                .largest = FLT_MAX};
    if (!self->numbers)
        return aom_fail_memory(error);
    /* One that is cut short here is still too long for a draft. */
    snprintf(self->path, sizeof self->path, "%s", path);
    int code = aom_draft_open(&self->draft, self->path, bytes, error);
    return code != 0 ? code : aom_draft_begin(&self->draft, error);
}

static int hand_over(int code, aom_uvfits_writer **writer, aom_error *error)
{
    if (code == 0)
        code = aom_draft_check(&(*writer)->draft, error);
    if (code != 0) {
        aom_uvfits_writer_free(*writer);
        *writer = NULL;
    }
    return code;
}

static int remember(aom_uvfits_writer *self, const aom_observation *observation, aom_error *error)
{
    size_t antennas = observation->antenna_count * sizeof *self->antennas;
    size_t frequencies = observation->channels * sizeof *self->frequencies;
    self->antennas = malloc(antennas);
    self->frequencies = malloc(frequencies);
    if (!self->antennas || !self->frequencies)
        return aom_fail_memory(error);
    self->observation = *observation;
    self->observation.antennas = memcpy(self->antennas, observation->antennas, antennas);
    self->observation.frequencies =
        memcpy(self->frequencies, observation->frequencies, frequencies);
    return 0;
}

static int check_request(const aom_observation *observation, size_t rows, aom_error *error)
{
    if (rows < 1 || rows > AOM_MAX_UVFITS_ROWS)
        return aom_fail(error, rows < 1 ? EINVAL : EFBIG, "UVFITS holds from 1 to %d rows, not %zu",
                        AOM_MAX_UVFITS_ROWS, rows);
    if (observation->date < FIRST_DATE || observation->date > LAST_DATE)
        return aom_fail(error, EINVAL,
                        "the modified Julian date %.10g is not in the years 1 to 9999",
                        observation->date);
    return aom_observation_check(observation, error);
}

int aom_uvfits_create(const char *path, const aom_observation *observation, size_t rows,
                      const aom_uvfits_options *options, aom_uvfits_writer **writer,
                      aom_error *error)
{
    *writer = NULL;
    int code = check_request(observation, rows, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", path);
    aom_uvfits_options given = options ? *options : (aom_uvfits_options){0};
    given.telescope = given.telescope && *given.telescope ? given.telescope : "aomatmul";
    given.object = given.object && *given.object ? given.object : "sky";
    aom_uvfits_grid grid = aom_uvfits_plan_grid(observation, given.east_west);
    /* Three headers and their padding, and the rows of each HDU. */
    size_t bytes = (size_t)12 * AOM_FITS_BLOCK + 80 * observation->antenna_count +
                   20 * grid.windows +
                   rows * (AOM_UVFITS_WRITTEN_PARAMETERS + grid.length) * sizeof(float);
    code = begin(path, &grid, rows, (int64_t)bytes + history_bytes(given.history), writer, error);
    aom_uvfits_writer *self = *writer;
    if (code == 0)
        code = remember(self, observation, error);
    if (code == 0) {
        snprintf(self->telescope.text, sizeof self->telescope.text, "%s", given.telescope);
        aom_uvfits_put_header(&self->draft, observation, &grid, rows, &given);
        put_history(&self->draft, given.history);
    }
    return hand_over(code, writer, error);
}

static void copy_header(aom_draft *draft, const aom_uvfits *original, const char *const *history)
{
    int *status = &draft->status;
    fits_movabs_hdu(original->fits, 1, NULL, status);
    fits_copy_header(original->fits, draft->fits, status);
    /* These would no longer hold. */
    fits_delete_key(draft->fits, "CHECKSUM", &(int){*status});
    fits_delete_key(draft->fits, "DATASUM", &(int){*status});
    fits_clear_errmsg();
    put_history(draft, history);
}

static int copy_rows(aom_draft *draft, const aom_uvfits *original, aom_compute *compute,
                     const char *stage, aom_error *error)
{
    char *piece = malloc(COPIED_PIECE);
    if (!piece)
        return aom_fail_memory(error);
    aom_stretch stretch = {stage, 0, (double)original->rows, original->rows};
    LONGLONG start = 0, end = 0;
    fits_get_hduaddrll(original->fits, NULL, &start, &end, &draft->status);
    int code = 0;
    for (LONGLONG done = 0, all = end - start; done < all && code == 0 && draft->status == 0;) {
        LONGLONG now = all - done < COPIED_PIECE ? all - done : COPIED_PIECE;
        fits_read_ext(original->fits, done, now, piece, &draft->status);
        fits_write_ext(draft->fits, done, now, piece, &draft->status);
        done += now;
        if (compute)
            code = aom_stretch_report(compute, &stretch, (double)done, (double)all, error);
    }
    free(piece);
    return code;
}

static void copy_tables(aom_draft *draft, const aom_uvfits *original)
{
    int *status = &draft->status;
    for (size_t hdu = 1; hdu < original->file.count; hdu++) {
        fits_movabs_hdu(original->fits, (int)hdu + 1, NULL, status);
        fits_copy_hdu(original->fits, draft->fits, 0, status);
    }
    fits_movabs_hdu(draft->fits, 1, NULL, status);
}

int aom_uvfits_copy_within(aom_compute *compute, const char *stage, const char *path,
                           aom_uvfits *original, const char *const *history,
                           aom_uvfits_writer **writer, aom_error *error)
{
    *writer = NULL;
    const aom_source *source = &original->file.source;
    struct stat from, to;
    if (stat(original->path, &from) == 0 && stat(path, &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        return aom_fail(error, EINVAL, "%s is the file that is being read; choose another name",
                        path);
    int code = begin(path, &original->grid, original->rows,
                     (int64_t)source->size + history_bytes(history), writer, error);
    aom_uvfits_writer *self = *writer;
    if (code == 0) {
        copy_header(&self->draft, original, history);
        code = copy_rows(&self->draft, original, compute, stage, error);
    }
    if (code == 0) {
        int bits = FLOAT_IMG;
        copy_tables(&self->draft, original);
        fits_get_img_type(self->draft.fits, &bits, &self->draft.status);
        self->copy = true;
        self->largest = bits == DOUBLE_IMG ? DBL_MAX : FLT_MAX;
        if ((code = aom_source_check_unchanged(source, error)) != 0)
            code = aom_fail_within(error, code, "%s", original->path);
    }
    return hand_over(code, writer, error);
}

int aom_uvfits_create_copy(const char *path, aom_uvfits *original, const char *const *history,
                           aom_uvfits_writer **writer, aom_error *error)
{
    return aom_uvfits_copy_within(NULL, NULL, path, original, history, writer, error);
}

static void put_parameters(aom_uvfits_writer *self, size_t row, const aom_baseline *baseline)
{
    const aom_observation *observation = &self->observation;
    bool large = observation->antenna_count >= AOM_UVFITS_SMALL_BASE;
    double base = large ? AOM_UVFITS_LARGE_BASE : AOM_UVFITS_SMALL_BASE;
    double left[AOM_UVFITS_MEANINGS] = {
        [AOM_UVFITS_UU] = baseline->uvw[0] / AOM_LIGHT_SPEED,
        [AOM_UVFITS_VV] = baseline->uvw[1] / AOM_LIGHT_SPEED,
        [AOM_UVFITS_WW] = baseline->uvw[2] / AOM_LIGHT_SPEED,
        [AOM_UVFITS_DATE] = observation->date - floor(observation->date) + baseline->time / AOM_DAY,
        [AOM_UVFITS_INTTIM] = baseline->duration,
        [AOM_UVFITS_BASELINE] = base * (baseline->first + 1) + (baseline->second + 1) +
                                (large ? AOM_UVFITS_LARGE_START : 0),
    };
    float stored[AOM_UVFITS_WRITTEN_PARAMETERS];
    for (int i = 0; i < AOM_UVFITS_WRITTEN_PARAMETERS; i++) {
        stored[i] = (float)left[aom_uvfits_written[i]];
        left[aom_uvfits_written[i]] -= stored[i];
    }
    fits_write_grppar_flt(self->draft.fits, (long)row + 1, 1, AOM_UVFITS_WRITTEN_PARAMETERS, stored,
                          &self->draft.status);
}

static int put_samples(aom_uvfits_writer *self, size_t row, size_t channels,
                       const aom_complex *values, const float *weights, aom_error *error)
{
    const aom_uvfits_grid *grid = &self->grid;
    for (size_t channel = 0; channel < channels; channel++) {
        double *sample = self->numbers + aom_uvfits_channel_place(grid, channel);
        for (size_t i = 0; i < grid->products; i++, sample += grid->product_step) {
            size_t at = channel * AOM_PRODUCTS + (size_t)aom_uvfits_product(grid, i);
            sample[0] = values[at].re;
            sample[1] = values[at].im;
            sample[2] = weights[at];
        }
    }
    for (size_t i = 0; i < grid->length; i++)
        if (fabs(self->numbers[i]) > self->largest && !isinf(self->numbers[i]))
            return aom_fail(error, ERANGE, "row %zu has %g Jy, which is more than float32 holds",
                            row + 1, self->numbers[i]);
    fits_write_img_dbl(self->draft.fits, (long)row + 1, 1, (LONGLONG)grid->length, self->numbers,
                       &self->draft.status);
    return 0;
}

static int check_block(const aom_uvfits_writer *self, size_t first, const aom_visibilities *block,
                       aom_error *error)
{
    if (self->ended)
        return aom_fail(error, EINVAL, "is already finished");
    int code = aom_uvfits_check_block(&self->grid, self->rows, first, block, error);
    if (code != 0 || self->copy)
        return code;
    for (size_t i = 0; i < block->rows; i++) {
        const aom_baseline *row = &block->baselines[i];
        if (!(row->duration >= 0 && row->duration + fabs(row->time) < AOM_DAY * LAST_DATE))
            return aom_fail(error, EINVAL, "row %zu is at %g s and lasts %g s", first + i + 1,
                            row->time, row->duration);
    }
    return aom_visibilities_check(&self->observation, block, error);
}

/* Each block adds this of its end and takes away that of its start. Only the file's own two ends
 * are left if every row came once, which so takes no memory to know. */
static uint64_t seam(uint64_t row)
{
    for (int round = 0; round < 2; round++)
        row = (row ^ row >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return row;
}

int aom_uvfits_write(aom_uvfits_writer *writer, size_t first, const aom_visibilities *block,
                     aom_error *error)
{
    size_t samples = block->channels * AOM_PRODUCTS;
    int code = check_block(writer, first, block, error);
    for (size_t i = 0; i < block->rows && code == 0 && writer->draft.status == 0; i++) {
        if (!writer->copy)
            put_parameters(writer, first + i, &block->baselines[i]);
        code = put_samples(writer, first + i, block->channels, block->values + i * samples,
                           block->weights + i * samples, error);
    }
    if (code != 0)
        return aom_fail_within(error, code, "%s", writer->path);
    writer->written += block->rows;
    writer->seams += seam(first + block->rows) - seam(first);
    return aom_draft_check(&writer->draft, error);
}

int aom_uvfits_finish(aom_uvfits_writer *writer, aom_error *error)
{
    if (writer->ended)
        return aom_fail(error, EINVAL, "%s: is already finished", writer->path);
    if (!writer->copy && writer->written < writer->rows)
        return aom_fail(error, EINVAL, "%s: only %zu of its %zu rows were written", writer->path,
                        writer->written, writer->rows);
    if (!writer->copy && writer->seams != seam(writer->rows) - seam(0))
        return aom_fail(error, EINVAL, "%s: some rows were written twice; each must come once",
                        writer->path);
    writer->ended = true;
    if (!writer->copy)
        aom_uvfits_put_tables(&writer->draft, &writer->observation, &writer->grid,
                              writer->telescope.text);
    int code = aom_draft_check(&writer->draft, error);
    return code != 0 ? code : aom_draft_keep(&writer->draft, error);
}

void aom_uvfits_writer_free(aom_uvfits_writer *writer)
{
    if (!writer)
        return;
    /* In closing, cfitsio would fill all rows that the header promises with zeros. */
    if (writer->draft.fits)
        fits_modify_key_lng(writer->draft.fits, "GCOUNT", 0, NULL, &(int){0});
    aom_draft_drop(&writer->draft);
    free(writer->numbers);
    free(writer->antennas);
    free(writer->frequencies);
    free(writer);
}
