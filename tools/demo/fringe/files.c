#include "demo/fringe/files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "array/draft.h"
#include "demo/fringe/observatory.h"

#define MILLIARCSECOND (1 / 3.6e6) /* in degrees */
#define POSITION_ANGLE 1.0

static int write_layout(const char *path, aom_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", path);
    int written = fputs("T1 0 0 0\nT2 25 50 0\nT3 55 85 0\nT4 115 65 0\n", file);
    if (fclose(file) != 0 || written < 0)
        return aom_fail_system(error, errno, "cannot write %s", path);
    return 0;
}

static void add_stars(aom_draft *draft)
{
    char *names[] = {"RA", "DEC", "NORM_COMP_PL", "ALPHA_PL"}, *forms[] = {"D", "D", "D", "D"};
    double dec = strtod(DEMO_DEC, NULL), apart = DEMO_SEPARATION * MILLIARCSECOND;
    double columns[][2] = {{0, apart * sin(POSITION_ANGLE) / cos(dec * M_PI / 180)},
                           {dec, dec + apart * cos(POSITION_ANGLE)},
                           {1, DEMO_COMPANION},
                           {0, 0}};
    int count = sizeof names / sizeof *names;
    fits_create_tbl(draft->fits, BINARY_TBL, 0, count, names, forms, NULL, NULL, &draft->status);
    for (int i = 0; i < count; i++)
        fits_write_col(draft->fits, TDOUBLE, i + 1, 1, 1, 2, columns[i], &draft->status);
}

static int write_sky(const char *path, aom_error *error)
{
    aom_draft draft;
    int code = aom_draft_open(&draft, path, INT64_C(3) * 2880, error);
    if (code == 0)
        code = aom_draft_begin(&draft, error);
    if (code == 0) {
        add_stars(&draft);
        code = aom_draft_check(&draft, error);
    }
    if (code == 0)
        code = aom_draft_keep(&draft, error);
    aom_draft_drop(&draft);
    return code;
}

int demo_files_write(const rig_scratch *scratch, aom_error *error)
{
    float identity[DEMO_TELESCOPES * DEMO_TELESCOPES] = {0};
    for (size_t a = 0; a < DEMO_TELESCOPES; a++)
        identity[a * DEMO_TELESCOPES + a] = 1;
    int code = write_layout(rig_scratch_file(scratch, DEMO_LAYOUT).text, error);
    if (code == 0)
        code = write_sky(rig_scratch_file(scratch, DEMO_SKY).text, error);
    if (code == 0)
        code = rig_write_floats(rig_scratch_file(scratch, DEMO_MATRIX).text, identity,
                                DEMO_TELESCOPES, DEMO_TELESCOPES, error);
    return code;
}
