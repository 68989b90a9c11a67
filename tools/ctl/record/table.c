#include "ctl/record/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "ctl/origin.h"

enum {
    LISTED_GAPS = 99,
    OTHER_CARDS = 24,
    HEADER_ROOM = 8 * 2880, /* both headers, and the padding after the last row */
    RESERVE_AHEAD = 32 << 20,
};

#define FLUSH_EVERY AOM_SECOND

int ctl_table_open(ctl_table *table, const char *path, const json_t *loop, int64_t asked,
                   aom_error *error)
{
    *table = (ctl_table){.loop = loop, .asked = asked};
    return aom_draft_open(&table->draft, path, HEADER_ROOM, error);
}

static void write_tally(ctl_table *table, const char *ended)
{
    aom_draft *draft = &table->draft;
    const ctl_gaps *gaps = &table->gaps;
    aom_draft_text(draft, "ENDED", ended, "");
    aom_draft_count(draft, "NLOST", gaps->lost, "frames lost by the recording");
    aom_draft_count(draft, "NMISSED", gaps->missed, "frames missed or torn in the loop");
    aom_draft_count(draft, "NGAPS", (long long)gaps->count,
                    "the first 99 follow; rows count from 0");
    while (table->gaps_listed < gaps->count && table->gaps_listed < LISTED_GAPS) {
        const ctl_gap *gap = &gaps->each[table->gaps_listed++];
        char key[32], text[128];
        snprintf(key, sizeof key, "GAP%zu", table->gaps_listed);
        snprintf(text, sizeof text,
                 "before row %" PRId64 ": %" PRId64 " lost, %" PRId64 " missed%s", gap->row,
                 gap->lost, gap->missed, gap->restart ? ", restart" : "");
        aom_draft_text(draft, key, text, "");
    }
}

static int begin(ctl_table *table, const ctl_layout *layout, aom_error *error)
{
    aom_draft *draft = &table->draft;
    int code = aom_draft_begin(draft, error);
    if (code != 0)
        return code;
    table->row_bytes = ctl_columns_create(draft, layout, OTHER_CARDS + LISTED_GAPS);
    ctl_cards_of_origin(draft, table->loop);
    aom_draft_text(draft, "PIXTYPE", aom_type_name(layout->type), "of the sensor's stream");
    aom_draft_count(draft, "CLOCKOFF", layout->clock_offset, "[ns] EVENTS plus this is Unix time");
    aom_draft_count(draft, "NASKED", table->asked, "frames asked for");
    fits_set_hdustruc(draft->fits, &draft->status);
    table->row = malloc(table->row_bytes);
    table->scratch = malloc(table->row_bytes);
    return table->row && table->scratch ? aom_draft_check(draft, error) : aom_fail_memory(error);
}

/* In steps that shrink as the disk fills, so that all of it is used. */
static int make_room(ctl_table *table, aom_error *error)
{
    int64_t row = (int64_t)table->row_bytes, rows = table->gaps.rows + 1;
    int64_t needed = HEADER_ROOM + rows * row;
    if (needed <= table->draft.reserved)
        return 0;
    for (int64_t ahead = aom_earlier(RESERVE_AHEAD / row, table->asked - rows); ahead > 0;
         ahead /= 2)
        if (aom_draft_reserve(&table->draft, needed + ahead * row, NULL) == 0)
            return 0;
    return aom_draft_reserve(&table->draft, needed, error);
}

/* So that even a recorder that is killed leaves a table that can be read. */
static void flush_if_due(ctl_table *table)
{
    if (table->gaps.rows > 1 && aom_now() - table->flushed < FLUSH_EVERY)
        return;
    write_tally(table, "unfinished");
    fits_flush_file(table->draft.fits, &table->draft.status);
    table->flushed = aom_now();
}

int ctl_table_add(ctl_table *table, const ctl_layout *layout, const ctl_frame *frame,
                  aom_error *error)
{
    aom_draft *draft = &table->draft;
    int code = draft->fits ? 0 : begin(table, layout, error);
    if (code == 0)
        code = make_room(table, error);
    if (code == 0)
        code = ctl_gaps_prepare(&table->gaps, error);
    if (code != 0)
        return code;
    ctl_gap gap = ctl_gap_before(&table->gaps, frame);
    ctl_columns_encode(layout, frame, &gap, table->row, table->scratch);
    if (fits_write_tblbytes(draft->fits, gap.row + 1, 1, (LONGLONG)table->row_bytes, table->row,
                            &draft->status) == 0) {
        ctl_gaps_add(&table->gaps, gap);
        flush_if_due(table);
    }
    return aom_draft_check(draft, error);
}

int ctl_table_keep(ctl_table *table, const char *ended, aom_error *error)
{
    write_tally(table, ended);
    return aom_draft_keep(&table->draft, error);
}

void ctl_table_close(ctl_table *table)
{
    aom_draft_drop(&table->draft);
    ctl_gaps_free(&table->gaps);
    free(table->row);
    free(table->scratch);
}
