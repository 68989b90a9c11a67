#include "ctl/record/columns.h"

#include <string.h>

#include "array/bytes.h"
#include "array/convert.h"
#include "base/clock.h"

typedef struct column {
    const char *name, *unit, *help;
    aom_type type;
    const aom_shape *shape; /* NULL for a single value */
    const void *data;
} column;

typedef struct columns {
    column each[11];
} columns;

enum {
    COLUMNS = sizeof(columns) / sizeof(column)
};

/* cfitsio's letters, of which S, U, V and W stand for another type and a TZERO. */
static const char letters[] = {
    [AOM_UINT8] = 'B',   [AOM_INT8] = 'S',    [AOM_UINT16] = 'U',  [AOM_INT16] = 'I',
    [AOM_UINT32] = 'V',  [AOM_INT32] = 'J',   [AOM_UINT64] = 'W',  [AOM_INT64] = 'K',
    [AOM_FLOAT32] = 'E', [AOM_FLOAT64] = 'D', [AOM_FLOAT16] = 'E',
};

static columns list(const ctl_layout *layout, const ctl_frame *frame, const ctl_gap *gap,
                    const double *unix_time)
{
    static const aom_shape five = {1, {5}};
    const aom_sync_row *row = &frame->row;
    return (columns){{
        {"FRAME", "", "the input's cnt0", AOM_INT64, NULL, &row->input_count},
        {"TIME", "s", "Unix time of the frame's start", AOM_FLOAT64, NULL, unix_time},
        {"EVENTS", "ns", "semptr1 to semptr5, on CLOCK_MONOTONIC", AOM_INT64, &five, row->time},
        {"OUTCOME", "", "0 published, 8 open, otherwise why rejected", AOM_INT64, NULL,
         &row->outcome},
        {"GENERATION", "", "of the matrix", AOM_INT64, NULL, &row->generation},
        {"LOST", "", "frames just before, lost by the recording", AOM_INT64, NULL, &gap->lost},
        {"MISSED", "", "frames just before, missed or torn in the loop", AOM_INT64, NULL,
         &gap->missed},
        {"SENSOR", "", "raw pixels", layout->type, &layout->pixels, frame->pixels},
        {"MODES", "", "y, as measured", AOM_FLOAT32, &layout->modes, frame->modes},
        {"STATE", "", "c, after the filter", AOM_FLOAT32, &layout->modes, frame->state},
        {"COMMAND", "", "in the output after this frame", AOM_FLOAT32, &layout->command,
         frame->command},
    }};
}

static size_t count_of(const column *it)
{
    return it->shape ? aom_shape_count(it->shape) : 1;
}

/* FITS has no float16. */
static size_t stored_size(const column *it)
{
    return aom_type_size(it->type == AOM_FLOAT16 ? AOM_FLOAT32 : it->type);
}

static void describe(aom_draft *draft, int number, const column *it)
{
    char key[FLEN_KEYWORD];
    fits_make_keyn("TTYPE", number, key, &draft->status);
    fits_modify_comment(draft->fits, key, it->help, &draft->status);
    if (!it->shape)
        return;
    LONGLONG lengths[AOM_MAX_AXES];
    for (int axis = 0; axis < it->shape->axes; axis++)
        lengths[axis] = (LONGLONG)it->shape->length[it->shape->axes - 1 - axis];
    fits_write_tdimll(draft->fits, number, it->shape->axes, lengths, &draft->status);
}

size_t ctl_columns_create(aom_draft *draft, const ctl_layout *layout, int more_cards)
{
    const ctl_frame no_frame = {0};
    const ctl_gap no_gap = {0};
    columns all = list(layout, &no_frame, &no_gap, NULL);
    char forms[COLUMNS][24], *form[COLUMNS], *name[COLUMNS], *unit[COLUMNS];
    size_t bytes = 0;
    for (int i = 0; i < COLUMNS; i++) {
        const column *it = &all.each[i];
        snprintf(forms[i], sizeof forms[i], "%zu%c", count_of(it), letters[it->type]);
        form[i] = forms[i];
        name[i] = (char *)it->name;
        unit[i] = (char *)it->unit;
        bytes += count_of(it) * stored_size(it);
    }
    fits_create_tbl(draft->fits, BINARY_TBL, 0, COLUMNS, name, form, unit, "TELEMETRY",
                    &draft->status);
    /* This is ignored once a TDIM has been written. */
    fits_set_hdrsize(draft->fits, COLUMNS + more_cards, &draft->status);
    for (int i = 0; i < COLUMNS; i++)
        describe(draft, i + 1, &all.each[i]);
    return bytes;
}

void ctl_columns_encode(const ctl_layout *layout, const ctl_frame *frame, const ctl_gap *gap,
                        unsigned char *row, void *scratch)
{
    double unix_time = (double)(frame->row.time[0] + layout->clock_offset) / AOM_SECOND;
    columns all = list(layout, frame, gap, &unix_time);
    for (const column *it = all.each; it < all.each + COLUMNS; it++) {
        size_t count = count_of(it), size = stored_size(it);
        if (it->type == AOM_FLOAT16)
            aom_convert_to_float(scratch, it->data, it->type, count);
        else
            memcpy(scratch, it->data, count * size);
        if (strchr("SUVW", letters[it->type]))
            aom_flip_signs(scratch, size, count);
        if (AOM_LITTLE_ENDIAN)
            aom_swap_bytes(scratch, size, count);
        row = mempcpy(row, scratch, count * size);
    }
}
