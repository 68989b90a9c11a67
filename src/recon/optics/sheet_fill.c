/* Finds the distinct separations without ever holding them all. Each sheet is cut, for each layer,
 * into lines along which the form's x is constant. Sorting brings together the lines that share
 * |x|, and within such a group a small hash table finds the entries that share |y|. */
#include <stdlib.h>

#include "recon/optics/ledger.h"

#define SETTLE_AFTER 65536   /* debts */
#define REPORT_AFTER 1048576 /* entries */

typedef struct symmetry {
    bool odd_in_x, odd_in_y; /* otherwise even */
    bool swaps;              /* x and y */
} symmetry;

static const symmetry symmetries[AOM_FORMS] = {
    [AOM_FORM_CROSSED] = {true, true, true},
    [AOM_FORM_CROSSED_AREAS] = {true, true, true},
    [AOM_FORM_PHASE] = {true, false, false},
    [AOM_FORM_CELLS] = {false, false, true},
};

typedef struct line {
    aom_sheet *sheet;
    size_t offset; /* the number of its x among the sheet's */
    bool turned;
    double x, y_shift, fraction;
    /* What a group shares beside the form. Every form is the same with its squares exchanged. */
    double small, large, key;
} line;

typedef struct slot {
    const line *group; /* a slot of an earlier one is empty */
    double key;
    aom_claim claim;
} slot;

typedef struct filler {
    line *lines;
    size_t line_count;
    slot *slots;
    int slot_bits;
    aom_ledger ledger;
} filler;

/* Light from one direction sees the same separation in every layer. */
static int layers_of(const aom_sheet *sheet, int layers)
{
    return sheet->parallax.x == 0 && sheet->parallax.y == 0 ? 1 : layers;
}

static size_t most_lines(const aom_sheet *sheet, int layers)
{
    return sheet->count * (size_t)layers_of(sheet, layers) *
           (symmetries[sheet->form].swaps ? 2 : 1);
}

double aom_sheets_bytes(const aom_sheet *sheets, size_t count, int layers, bool errors)
{
    double bytes = sizeof(aom_form_tables), entries = 0;
    for (const aom_sheet *sheet = sheets; sheet < sheets + count; sheet++) {
        double side = (double)sheet->count, lines = (double)most_lines(sheet, layers);
        bytes += side * side * sizeof(double) * (errors ? 2 : 1);
        bytes += lines * 2 * sizeof(line) + side * 8 * sizeof(slot);
        entries += lines * side;
    }
    return bytes + fmin(entries, SETTLE_AFTER) * (AOM_JOB_BYTES + sizeof(aom_debt));
}

static void cut(filler *self, aom_sheet *sheet, aom_layer layer, bool turned)
{
    double lever = layer.height * AOM_ARCSECOND;
    double shift[2] = {lever * sheet->parallax.x, lever * sheet->parallax.y};
    double first = sheet->first->pitch;
    double second = sheet->form == AOM_FORM_PHASE ? first : sheet->second->pitch;
    for (size_t i = 0; i < sheet->count; i++) {
        double x = sheet->offsets[i] + shift[turned], small = fmin(first, second);
        line made = {sheet,
                     i,
                     turned,
                     x,
                     shift[!turned],
                     layer.fraction,
                     small,
                     fmax(first, second),
                     aom_length_key(fabs(x), small)};
        if (made.key != 0 || !symmetries[sheet->form].odd_in_x)
            self->lines[self->line_count++] = made;
    }
}

/* A form that swaps is cut both ways, and each way takes the entries whose |x| is the larger. */
static void cut_sheet(filler *self, aom_sheet *sheet, const aom_atmosphere *air)
{
    int layers = layers_of(sheet, air->layers);
    for (int i = 0; i < layers; i++) {
        aom_layer layer = {air->layer[i].height, layers == 1 ? 1 : air->layer[i].fraction};
        if (layer.fraction > 0)
            cut(self, sheet, layer, sheet->turned);
        if (layer.fraction > 0 && symmetries[sheet->form].swaps)
            cut(self, sheet, layer, !sheet->turned);
    }
}

static int compare_lines(const void *a, const void *b)
{
    const line *left = a, *right = b;
    double differences[] = {(double)left->sheet->form - right->sheet->form,
                            left->small - right->small, left->large - right->large,
                            left->key - right->key};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* Gives the end of the group that starts at `first`. */
static size_t measure_group(const filler *self, size_t first, size_t *entries)
{
    size_t end = first;
    for (*entries = 0;
         end < self->line_count && compare_lines(&self->lines[first], &self->lines[end]) == 0;
         end++)
        *entries += self->lines[end].sheet->count;
    return end;
}

static aom_claim claim_once(filler *self, const line *group, double scale, double y, double key)
{
    uint64_t bits;
    memcpy(&bits, &key, sizeof bits);
    size_t at = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - self->slot_bits);
    while (self->slots[at].group == group && self->slots[at].key != key)
        at = (at + 1) & (((size_t)1 << self->slot_bits) - 1);
    if (self->slots[at].group != group) {
        aom_integral_job job = {scale, .apart = {fabs(group->x), y, group->small, group->large}};
        self->slots[at] =
            (slot){group, key, aom_ledger_claim(&self->ledger, group->sheet->form, &job)};
    }
    return self->slots[at].claim;
}

static void fill_line(filler *self, const line *group, const line *one, double scale)
{
    aom_sheet *sheet = one->sheet;
    symmetry rules = symmetries[sheet->form];
    double across = sheet->offsets[one->offset];
    double weight = rules.odd_in_x && one->x < 0 ? -one->fraction : one->fraction;
    for (size_t i = 0; i < sheet->count; i++) {
        double along = sheet->offsets[i], y = along + one->y_shift;
        double key = aom_length_key(fabs(y), one->small);
        bool other_way = rules.swaps && (key > one->key || (key == one->key && one->turned));
        if (other_way || (rules.odd_in_y && key == 0) ||
            across * across + along * along > sheet->reach * sheet->reach)
            continue;
        size_t entry =
            one->turned ? one->offset * sheet->count + i : i * sheet->count + one->offset;
        aom_ledger_pay(&self->ledger, claim_once(self, group, scale, fabs(y), key),
                       rules.odd_in_y && y < 0 ? -weight : weight, sheet, entry);
    }
}

static int fill_groups(filler *self, aom_error *error)
{
    aom_ledger *ledger = &self->ledger;
    int code = 0;
    for (size_t next = 0, unreported = 0, entries; code == 0 && next < self->line_count;) {
        const line *group = &self->lines[next];
        aom_form form = group->sheet->form;
        double scale = aom_ledger_scale(ledger, form, group->small, group->large);
        for (size_t end = measure_group(self, next, &entries); next < end; next++)
            fill_line(self, group, &self->lines[next], scale);
        if (next == self->line_count || self->lines[next].sheet->form != form ||
            ledger->debts >= SETTLE_AFTER)
            code = aom_ledger_settle(ledger, error);
        unreported += entries;
        if (code == 0 && unreported >= REPORT_AFTER) {
            unreported = 0;
            code = aom_compute_report(ledger->integrator->compute, "tabulating", next,
                                      self->line_count, error);
        }
    }
    return code;
}

static int list_lines(filler *self, const aom_atmosphere *air, aom_sheet *sheets, size_t count,
                      bool errors, aom_error *error)
{
    size_t lines = 1;
    for (aom_sheet *sheet = sheets; sheet < sheets + count; sheet++) {
        lines += most_lines(sheet, air->layers);
        sheet->value = calloc(sheet->count * sheet->count, sizeof(double));
        sheet->error = errors ? calloc(sheet->count * sheet->count, sizeof(double)) : NULL;
        if (!sheet->value || (errors && !sheet->error))
            return aom_fail_memory(error);
    }
    self->lines = malloc(lines * sizeof *self->lines);
    if (!self->lines)
        return aom_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        cut_sheet(self, &sheets[i], air);
    qsort(self->lines, self->line_count, sizeof *self->lines, compare_lines);
    return 0;
}

static int make_room(filler *self, aom_integrator *integrator, aom_error *error)
{
    size_t largest = 0;
    for (size_t next = 0, entries; next < self->line_count;) {
        next = measure_group(self, next, &entries);
        largest = entries > largest ? entries : largest;
    }
    for (self->slot_bits = 1; (size_t)1 << self->slot_bits < 2 * largest;)
        self->slot_bits++;
    self->slots = calloc((size_t)1 << self->slot_bits, sizeof *self->slots);
    if (!self->slots)
        return aom_fail_memory(error);
    return aom_ledger_open(&self->ledger, integrator, SETTLE_AFTER + largest, error);
}

int aom_sheets_fill(aom_integrator *integrator, aom_sheet *sheets, size_t count, bool errors,
                    aom_error *error)
{
    filler self = {0};
    int code = list_lines(&self, integrator->atmosphere, sheets, count, errors, error);
    if (code == 0)
        code = make_room(&self, integrator, error);
    if (code == 0)
        code = fill_groups(&self, error);
    aom_ledger_close(&self.ledger);
    free(self.slots);
    free(self.lines);
    return code;
}
