#include "array/text_doubts.h"

#include "base/error.h"

static void note_mark(aom_mark_use *use, const aom_cell *cell)
{
    if (use->line == 0)
        *use = (aom_mark_use){.line = cell->line, .value = aom_span_format(cell->text)};
    use->decimal |= !cell->numeral.grouped;
}

static void note_count(aom_tally *tally, const aom_cell *cell)
{
    tally->broken |= !cell->numeral.whole || aom_span_length(cell->text) > 9;
    size_t value = 0;
    for (const char *at = cell->text.at; !tally->broken && at < cell->text.end; at++) {
        tally->broken = !aom_is_digit(*at);
        value = value * 10 + (size_t)(*at - '0');
    }
    if (tally->length == 0)
        tally->first = value;
    tally->broken |= tally->first > 1 || value != tally->first + tally->length;
    tally->length++;
}

static void note_spacing(aom_doubts *doubts, const aom_cell *cell)
{
    const char *at = cell->text.at;
    if (doubts->tight_line == 0 && at[-1] == ',' && aom_is_digit(*at))
        doubts->tight_line = cell->line;
    doubts->spaced |= aom_is_blank(at[-1]);
}

void aom_doubts_note(aom_doubts *doubts, const aom_cell *cell)
{
    if (cell->numeral.mark)
        note_mark(cell->numeral.mark == '.' ? &doubts->point : &doubts->comma, cell);
    if (cell->row == 0) {
        doubts->first_line = cell->line;
        note_count(&doubts->top, cell);
    }
    if (cell->column == 0)
        note_count(&doubts->left, cell);
    else
        note_spacing(doubts, cell);
    if (cell->row > 0 && cell->column > 0) {
        doubts->inner++;
        doubts->fractions += !cell->numeral.whole;
    }
}

static int settle_marks(const aom_doubts *doubts, char separator, aom_error *error)
{
    const aom_mark_use *point = &doubts->point, *comma = &doubts->comma;
    if (point->line && comma->line)
        return aom_fail(error, EINVAL,
                        "line %zu has \"%s\" and line %zu has \"%s\"; use one decimal mark "
                        "throughout, and no thousands separators",
                        comma->line, comma->value.text, point->line, point->value.text);
    /* Semicolons come from the countries that write a thousand as 1.000. */
    const aom_mark_use *use = comma->line || separator != ';' ? comma : point;
    if (use->line == 0 || use->decimal)
        return 0;
    return aom_fail(error, EINVAL,
                    "line %zu: \"%s\" could have three decimals or a thousands separator; write "
                    "\"%s0\" if they are decimals, or else save it without thousands separators",
                    use->line, use->value.text, use->value.text);
}

/* "0,5, 1,25" is how a list with decimal commas is printed. */
static int settle_spacing(const aom_doubts *doubts, const aom_text_layout *layout, aom_error *error)
{
    if (layout->stated || doubts->point.line || !doubts->tight_line || !doubts->spaced)
        return 0;
    return aom_fail(error, EINVAL,
                    "line %zu has a comma without a space after it, unlike others, so that could "
                    "be a decimal comma; separate the values with semicolons, or add the first "
                    "line \"sep=,\" if it is not",
                    doubts->tight_line);
}

/* Among whole numbers, 1 2 3 is as good a row as any. Among fractions it stands out. */
static int settle_labels(const aom_doubts *doubts, aom_error *error)
{
    const aom_tally *top = &doubts->top, *left = &doubts->left;
    if (2 * doubts->fractions <= doubts->inner)
        return 0;
    if (!top->broken && top->length >= 3 - (top->first == 0))
        return aom_fail(error, EINVAL,
                        "line %zu counts from %zu to %zu, so it could be a header or a row; start "
                        "the line with # if it is a header, or else write its first value with "
                        "decimals",
                        doubts->first_line, top->first, top->first + top->length - 1);
    if (!left->broken && left->length >= 3)
        return aom_fail(error, EINVAL,
                        "from line %zu on, the first column counts from %zu to %zu, so it could be "
                        "row numbers or values; remove it (index=False in pandas), or else write "
                        "its first value with decimals",
                        doubts->first_line, left->first, left->first + left->length - 1);
    return 0;
}

int aom_doubts_settle(const aom_doubts *doubts, const aom_text_layout *layout, aom_error *error)
{
    int code = settle_marks(doubts, layout->separator, error);
    if (!code)
        code = settle_spacing(doubts, layout, error);
    return code ? code : settle_labels(doubts, error);
}
