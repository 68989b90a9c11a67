#include "recon/optics/sheet.h"

#include <stdlib.h>

typedef struct difference {
    double value;
    size_t pair;
} difference;

static int compare_differences(const void *a, const void *b)
{
    double left = ((const difference *)a)->value, right = ((const difference *)b)->value;
    return (left > right) - (left < right);
}

static void number_differences(aom_sheet *self, difference *all, size_t pairs)
{
    size_t across = self->second->across;
    for (size_t i = 0; i < pairs; i++)
        all[i] = (difference){aom_grid_position(self->first, i / across) -
                                  aom_grid_position(self->second, i % across),
                              i};
    qsort(all, pairs, sizeof *all, compare_differences);
    double unit = fmin(self->first->pitch, self->second->pitch);
    for (size_t i = 0; i < pairs; i++) {
        if (i == 0 || aom_length_key(all[i].value - all[i - 1].value, unit) != 0)
            self->offsets[self->count++] = all[i].value;
        self->index[all[i].pair] = (uint32_t)self->count - 1;
    }
}

int aom_sheet_plan(aom_sheet *sheet, aom_error *error)
{
    size_t pairs = sheet->first->across * sheet->second->across;
    sheet->reach =
        (aom_grid_radius(sheet->first) + aom_grid_radius(sheet->second)) * (1 + AOM_SLACK);
    sheet->offsets = malloc(pairs * sizeof *sheet->offsets);
    sheet->index = malloc(pairs * sizeof *sheet->index);
    difference *all = malloc(pairs * sizeof *all);
    bool allocated = all && sheet->offsets && sheet->index;
    if (allocated)
        number_differences(sheet, all, pairs);
    free(all);
    return allocated ? 0 : aom_fail_memory(error);
}

void aom_sheet_free(aom_sheet *sheet)
{
    free(sheet->offsets);
    free(sheet->index);
    free(sheet->value);
    free(sheet->error);
}
