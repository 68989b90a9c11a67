/* Which column of a layout is which, by its header. */
#include <string.h>

#include "fringe/files/layout.h"
#include "fringe/files/words.h"

enum {
    FOREIGN = AOM_LAYOUT_ROLES, /* a coordinate of another kind */
    NUMBER,                     /* serves as the name, if there is no better one */
    UNKNOWN
};

static const char *const vocabulary[] = {
    [AOM_LAYOUT_EAST] = "east easting eastings e x de dx",
    [AOM_LAYOUT_NORTH] = "north northing northings n y dn dy",
    [AOM_LAYOUT_HEIGHT] = "height up altitude alt elevation elev h u z dh du dz",
    [AOM_LAYOUT_NAME] = "name names label antname tilename",
    [FOREIGN] = "west south down depth lat latitude lon long longitude",
    [NUMBER] = "id antenna ant tile station telescope tel aperture pad number num no nr index",
};

static int role_of_word(aom_span word)
{
    int role = 0;
    while (role < UNKNOWN && !aom_span_is_among(word, vocabulary[role]))
        role++;
    return role;
}

/* Of "Antenna east (m)", the word that says most. "E1" is an antenna, and no heading. */
static int role_of(aom_span field)
{
    int best = UNKNOWN;
    aom_span word;
    for (aom_span rest = field; aom_span_next_word(&rest, &word);) {
        int role = rest.at < rest.end && aom_is_digit(*rest.at) ? UNKNOWN : role_of_word(word);
        best = role < best ? role : best;
    }
    return best;
}

/* As "north and height" is, in a sentence whose commas happen to match the columns. */
static bool is_phrase(aom_span field)
{
    unsigned roles = 0;
    for (aom_span word; aom_span_next_word(&field, &word);)
        if (aom_span_length(word) > 1 && role_of_word(word) <= AOM_LAYOUT_HEIGHT)
            roles |= 1U << role_of_word(word);
    return (roles & (roles - 1)) != 0;
}

/* 0 if the field names no unit, and negative if it names one that is no length. */
static double scale_of(aom_span field)
{
    static const struct {
        const char *words;
        double scale;
    } units[] = {
        {"m metre metres meter meters", 1},
        {"km kilometres kilometers", 1e3},
        {"cm centimetres centimeters", 1e-2},
        {"mm millimetres millimeters", 1e-3},
        {"ft feet", 0.3048},
        {"deg degrees rad ns lambda wavelengths inch inches yd yards mi miles um", -1},
    };
    for (aom_span word; aom_span_next_word(&field, &word);)
        for (size_t i = 0; i < sizeof units / sizeof *units; i++)
            if (aom_span_is_among(word, units[i].words))
                return units[i].scale;
    return 0;
}

bool aom_layout_is_header(const aom_layout_line *line)
{
    size_t coordinates = 0;
    for (size_t i = 0; i < line->count && i < AOM_LAYOUT_COLUMNS; i++) {
        int role = role_of(line->fields[i]);
        coordinates += role <= AOM_LAYOUT_HEIGHT || role == FOREIGN;
    }
    return coordinates >= 2 && !aom_layout_is_row(line);
}

bool aom_layout_is_sure_header(const aom_layout_line *line)
{
    bool sure = line->count > 0 && !line->comment;
    for (size_t i = 0; i < line->count && sure; i++)
        sure = role_of(aom_layout_field(line, i)) != UNKNOWN;
    return sure;
}

bool aom_layout_is_units(const aom_layout_line *line)
{
    size_t units = 0;
    for (size_t i = 0; i < line->count && i < AOM_LAYOUT_COLUMNS; i++)
        units += scale_of(line->fields[i]) != 0 && role_of(line->fields[i]) == UNKNOWN;
    return units >= 2 && units + 2 > line->count && !aom_layout_is_row(line);
}

bool aom_layout_speaks_of_units(const aom_layout_line *line)
{
    aom_span rest = {line->text, line->text + strlen(line->text)};
    for (aom_span word, before = {rest.at, rest.at}; aom_span_next_word(&rest, &word);
         before = word) {
        bool counted = strcspn(before.end, "0123456789") < (size_t)(word.at - before.end);
        if (aom_span_is_among(before, "in unit units") && !counted && scale_of(word) > 0 &&
            scale_of(word) != 1)
            return true;
    }
    return false;
}

/* Words that do not stand one to a column are passed over, unless they contradict the default. */
static int check_prose(const aom_layout_line *line, size_t columns, aom_error *error)
{
    int order[3], found = 0;
    bool seen[3] = {false}, scaled = false;
    aom_span rest = {line->text, line->text + strlen(line->text)};
    for (aom_span word, before = {rest.at, rest.at}; aom_span_next_word(&rest, &word);
         before = word) {
        int role = role_of_word(word);
        if (role <= AOM_LAYOUT_HEIGHT && !seen[role]) {
            seen[role] = true;
            order[found++] = role;
        }
        bool unit =
            aom_span_is(before, "in") || (word.at > line->text && strchr("([", word.at[-1]));
        scaled |= unit && scale_of(word) != 0 && scale_of(word) != 1;
    }
    if (found < 3 || (order[0] == AOM_LAYOUT_EAST && order[1] == AOM_LAYOUT_NORTH && !scaled))
        return 0;
    return aom_fail(
        error, EINVAL,
        "line %zu seems to give another order or unit than east, north and height in "
        "metres, but does not match the rows' %zu columns; give each column one heading",
        line->number, columns);
}

static int take_heading(const aom_layout_line *header, aom_span unit, size_t column,
                        aom_layout_plan *plan, aom_error *error)
{
    aom_span field = header->fields[column];
    int role = role_of(field);
    double scale = scale_of(field) != 0 ? scale_of(field) : scale_of(unit);
    if (role > AOM_LAYOUT_NAME || (role == AOM_LAYOUT_NAME && plan->columns[role] >= 0))
        return 0;
    if (plan->columns[role] >= 0)
        return aom_fail(error, EINVAL, "line %zu: columns %d and %zu both name the same coordinate",
                        header->number, plan->columns[role] + 1, column + 1);
    plan->columns[role] = (int)column;
    if (role == AOM_LAYOUT_NAME || scale == 0)
        return 0;
    plan->scales[role] = scale;
    plan->units++;
    return scale > 0
               ? 0
               : aom_fail(error, EINVAL, "line %zu, column %zu: give \"%s\" in m, km, cm, mm or ft",
                          header->number, column + 1, aom_span_format(field).text);
}

/* Under a header, the column of names may have no unit, and so no field. */
static aom_span unit_of(const aom_layout_line *header, const aom_layout_line *units, size_t column)
{
    if (!units)
        return aom_layout_field(header, header->count);
    bool shifted = units->count < header->count && role_of(header->fields[0]) > AOM_LAYOUT_HEIGHT;
    return aom_layout_field(units, column - shifted);
}

/* After "east north height", a unit in brackets may be the height's or everyone's. */
static int check_last_unit(const aom_layout_line *header, const aom_layout_plan *plan,
                           aom_error *error)
{
    aom_span last = header->fields[header->count - 1];
    size_t length = aom_span_length(last);
    if (plan->units > 1 || scale_of(last) <= 0 || scale_of(last) == 1 ||
        role_of(last) > AOM_LAYOUT_HEIGHT || strcspn(last.at, "([") >= length)
        return 0;
    return aom_fail(error, EINVAL,
                    "line %zu: the unit in \"%s\" may be that column's or all columns'; give each "
                    "coordinate its own",
                    header->number, aom_span_format(last).text);
}

int aom_layout_follow_header(const aom_layout_line *header, const aom_layout_line *units,
                             aom_layout_plan *plan, aom_error *error)
{
    size_t count = header->count;
    /* Rows end early where their last cells are empty. */
    bool cells = header->separator != ' ' && !header->comment && count > plan->count;
    for (size_t i = plan->count; cells && i < count; i++)
        cells = role_of(aom_layout_field(header, i)) > AOM_LAYOUT_HEIGHT;
    bool short_rows = count > plan->count && aom_layout_is_sure_header(header);
    bool prose = count > AOM_LAYOUT_COLUMNS || (count != plan->count && !cells && !short_rows);
    for (size_t i = 0; i < count && !prose; i++)
        prose = is_phrase(header->fields[i]);
    if (prose)
        return check_prose(header, plan->count, error);
    aom_layout_plan found = *plan;
    int number = -1, others = 0;
    for (size_t i = 0; i < count; i++) {
        int code = take_heading(header, unit_of(header, units, i), i, &found, error);
        if (code != 0)
            return header->comment && others > 0 ? 0 : code;
        int role = role_of(header->fields[i]);
        others += role == UNKNOWN || role == FOREIGN;
        if (role == NUMBER && number < 0)
            number = (int)i;
    }
    if (found.columns[AOM_LAYOUT_NAME] < 0)
        found.columns[AOM_LAYOUT_NAME] = number;
    for (int role = 0; role <= AOM_LAYOUT_HEIGHT; role++)
        if (found.columns[role] < 0 && (role != AOM_LAYOUT_HEIGHT || others > 0))
            return aom_fail(
                error, EINVAL,
                "line %zu: the header has no column \"%.*s\"; a layout gives east, north "
                "and height in metres from the site",
                header->number, (int)strcspn(vocabulary[role], " "), vocabulary[role]);
    /* Names that have no heading, or one of another language. */
    if (found.columns[AOM_LAYOUT_NAME] < 0 && others == 1 && role_of(header->fields[0]) == UNKNOWN)
        found.columns[AOM_LAYOUT_NAME] = 0;
    found.count = count;
    *plan = found;
    return check_last_unit(header, plan, error);
}
