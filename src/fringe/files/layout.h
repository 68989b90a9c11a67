/* What the parts of the layout reader share. No message from here names the file. */
#ifndef AOM_FRINGE_FILES_LAYOUT_H
#define AOM_FRINGE_FILES_LAYOUT_H

#include "array/text_number.h"
#include "base/error.h"

enum {
    AOM_LAYOUT_LINE = 1000, /* bytes */
    AOM_LAYOUT_COLUMNS = 32,
};

/* The fields point into the text, so a line cannot be moved. */
typedef struct aom_layout_line {
    size_t number; /* from 1 */
    bool comment;  /* all of it is one, and the fields are that comment's */
    char separator;
    bool parted;  /* its first field was a name and a number, as in "A1 10, 20, 5" */
    size_t count; /* up to the last field that is not empty; may be more than are kept */
    aom_span fields[AOM_LAYOUT_COLUMNS];
    char text[AOM_LAYOUT_LINE + 1];
} aom_layout_line;

/* Each line shows its own separator, since people mix them. False if it is too long. */
bool aom_layout_split(aom_span text, size_t number, aom_layout_line *line);
/* Empty past the last. */
aom_span aom_layout_field(const aom_layout_line *line, size_t column);
/* Whether it was meant as an antenna, rightly typed or not. */
bool aom_layout_is_row(const aom_layout_line *line);

enum {
    AOM_LAYOUT_EAST,
    AOM_LAYOUT_NORTH,
    AOM_LAYOUT_HEIGHT,
    AOM_LAYOUT_NAME,
    AOM_LAYOUT_ROLES
};

typedef struct aom_layout_plan {
    size_t count;                  /* of a row's columns */
    int columns[AOM_LAYOUT_ROLES]; /* from 0; -1 if there is none */
    double scales[3];              /* to metres */
    int units;                     /* how many of those the header gave */
} aom_layout_plan;

/* Whether it names at least two of the coordinates. */
bool aom_layout_is_header(const aom_layout_line *line);
/* Whether it is no comment, and every field is a known heading. */
bool aom_layout_is_sure_header(const aom_layout_line *line);
/* Whether it has only units, as under a header. */
bool aom_layout_is_units(const aom_layout_line *line);
/* Whether it says, as in "positions in km" or "units: ft", that lengths are not in metres. */
bool aom_layout_speaks_of_units(const aom_layout_line *line);
/* For rows of plan->count columns. Leaves the plan without columns if the line is only prose.
 * `units` may be NULL. */
int aom_layout_follow_header(const aom_layout_line *header, const aom_layout_line *units,
                             aom_layout_plan *plan, aom_error *error);
/* Without a header: finds where the names are, if there are any. */
int aom_layout_infer(const aom_layout_line *rows, size_t count, aom_layout_plan *plan,
                     aom_error *error);
/* Above a first row "UT2 1 2 3", the line "UT1 tbd tbd 0" is no title, and must not be lost. */
int aom_layout_check_title(const aom_layout_line *title, const aom_layout_line *first,
                           aom_error *error);

#endif
