#include "fringe/gains/headings.h"

#include <string.h>

#include "fringe/files/words.h"

#define AMPLITUDES "gain mag magnitude modulus abs"
#define PHASES "ph phi angle arg"
#define NAMES "name label id antenna ant tile station telescope tel number no index"
#define FILLERS "x y xx yy in deg degree degrees rad radian radians"
/* Taken for an amplitude or a phase, these would be wrong without a sign of it. */
#define FOREIGN                                                                                    \
    "db turn turns cycles waves mrad um nm err error sigma std snr weight flag flagged time mjd "  \
    "freq frequency delay"

static const char *const usual_roles[AOM_GAIN_COLUMNS + 1] = {"", "", "ap", "nap", "apap", "napap"};

typedef struct heading {
    char role; /* 0 for a unit or a side by itself */
    bool sure, foreign;
} heading;

static bool has_both(const char *roles)
{
    return strchr(roles, 'a') && strchr(roles, 'p');
}

static bool has_word(aom_span rest, const char *list)
{
    for (aom_span word; aom_span_next_word(&rest, &word);)
        if (aom_span_is_among(word, list))
            return true;
    return false;
}

static bool has_text(aom_span rest, const char *text)
{
    while (rest.at < rest.end && !aom_span_starts(rest, text))
        rest.at++;
    return rest.at < rest.end;
}

/* Of "gain_phase" or "antenna gain", the word that says most. */
static heading heading_of(aom_span field)
{
    bool amplitude = has_text(field, "amp"),
         phase = has_text(field, "pha") || has_word(field, PHASES);
    heading found = {.sure = true, .foreign = has_word(field, FOREIGN)};
    for (aom_span rest = field, word; aom_span_next_word(&rest, &word);)
        found.sure &=
            aom_span_starts(word, "amp") || aom_span_starts(word, "pha") ||
            aom_span_is_among(word, AMPLITUDES " " PHASES " " NAMES " " FILLERS " " FOREIGN);
    if (phase)
        found.role = amplitude ? '?' : 'p';
    else if (amplitude || has_word(field, AMPLITUDES))
        found.role = 'a';
    else if (has_word(field, NAMES))
        found.role = 'n';
    else if (!found.sure || aom_span_length(field) == 0)
        found.role = '?';
    return found;
}

static void append(char *letters, size_t size, char letter)
{
    if (strlen(letters) + 1 < size)
        letters[strlen(letters)] = letter;
}

static void read_sides(aom_gain_headings *self, aom_span rest)
{
    for (aom_span word; aom_span_next_word(&rest, &word);) {
        bool joined = aom_span_starts(word, "amp") || aom_span_starts(word, "pha");
        char last = (char)(word.end[-1] | ' ');
        if ((last == 'x' || last == 'y') && (joined || aom_span_is_among(word, "x y xx yy")))
            append(self->sides, sizeof self->sides, last);
    }
}

int aom_gain_headings_read(aom_gain_headings *self, aom_span text, char separator, size_t line,
                           bool comment, aom_error *error)
{
    if (has_word(text, "re real") && has_word(text, "im imag imaginary"))
        return aom_fail(error, EINVAL,
                        "line %zu speaks of real and imaginary parts; give amplitudes and phases",
                        line);
    bool degrees = has_text(text, "deg") || has_text(text, "\xc2\xb0");
    if (degrees != has_text(text, "rad") &&
        (has_text(text, "pha") || has_word(text, PHASES " unit units")))
        self->degrees = degrees;
    aom_gain_headings found = {.line = line, .comment = comment, .sure = true};
    aom_span foreign = {0};
    for (aom_span rest = text, field; aom_span_next_field(&rest, separator, &field);) {
        heading each = heading_of(aom_span_unquote(field));
        append(found.roles, sizeof found.roles, each.role);
        found.sure &= each.sure;
        foreign = each.foreign && !foreign.at ? field : foreign;
    }
    if (!has_both(found.roles) && !(found.sure && strpbrk(found.roles, "ap")))
        return 0;
    if (foreign.at && (found.sure || !comment))
        return aom_fail(error, EINVAL,
                        "line %zu: \"%s\" is not read; give only names, amplitudes as factors, and "
                        "phases in radians or degrees",
                        line, aom_span_format(foreign).text);
    /* A remark under a header does not replace it. */
    if (comment && self->sure && has_both(self->roles) && !(found.sure && has_both(found.roles)))
        return 0;
    read_sides(&found, text);
    found.degrees = self->degrees;
    *self = found;
    return 0;
}

static size_t count_of(const char *roles, char role)
{
    size_t count = 0;
    for (; *roles; roles++)
        count += *roles == role;
    return count;
}

static void drop(char *roles, char role)
{
    for (char *at; (at = strchr(roles, role));)
        memmove(at, at + 1, strlen(at));
}

/* Names may lack a heading, or the rows the names. False if the line does not suit the rows. */
static bool match(aom_gain_headings *self, size_t columns)
{
    char *roles = self->roles;
    if (strlen(roles) != columns && has_both(roles) && (self->sure || !self->comment)) {
        drop(roles, '?');
        if (strlen(roles) != columns)
            drop(roles, 'n');
        if (strlen(roles) + 1 == columns && columns % 2 == 1) {
            memmove(roles + 1, roles, columns);
            *roles = 'n';
        }
    }
    if (strlen(roles) == columns && *roles == '?' && columns % 2 == 1)
        *roles = 'n';
    return strlen(roles) == columns;
}

static bool is_usual(const char *roles, const char *usual)
{
    for (; *roles && *usual; roles++, usual++)
        if (*roles != *usual && *roles != '?')
            return false;
    return true;
}

/* X comes before Y, unless every amplitude and phase says which it is. */
static bool settle_sides(aom_gain_headings *self)
{
    size_t amplitudes = count_of(self->roles, 'a'), phases = count_of(self->roles, 'p');
    bool told = strlen(self->sides) == amplitudes + phases;
    /* "phase angle" is not two phases. */
    if (!told && amplitudes != phases && amplitudes + phases > 1)
        return false;
    char seen[2][AOM_GAIN_COLUMNS + 1] = {""}, *side = self->sides;
    for (const char *role = self->roles; *role; role++) {
        if (*role == 'n')
            continue;
        char *before = seen[*role == 'p'];
        if (!told)
            *side = *before ? 'y' : 'x';
        if (strchr(before, *side))
            return false;
        before[strlen(before)] = *side++;
    }
    return true;
}

int aom_gain_headings_settle(aom_gain_headings *self, size_t columns, aom_error *error)
{
    const char *usual = usual_roles[columns];
    bool matched = match(self, columns), clear = true;
    if (!matched || strchr(self->roles, '?')) {
        bool remark = self->comment && !self->sure && !matched;
        clear = remark || (!matched && !has_both(self->roles)) ||
                is_usual(self->roles, matched ? usual : "apap");
        memcpy(self->roles, usual, strlen(usual) + 1);
        *self->sides = '\0';
    }
    if (clear && count_of(self->roles, 'n') <= 1 && settle_sides(self))
        return 0;
    return aom_fail(error, EINVAL,
                    "line %zu does not tell what the rows' %zu columns are; give each one heading, "
                    "as in \"name amp_x phase_x amp_y phase_y\"",
                    self->line, columns);
}
