/* The options that only some commands take. */
#ifndef CTL_OPTIONS_H
#define CTL_OPTIONS_H

#include "ctl/ctl.h"

typedef enum ctl_option_kind {
    CTL_FLAG,
    CTL_COUNT,
    CTL_POSITIVE,
    CTL_CHOICE,
    CTL_PATH,
} ctl_option_kind;

typedef struct ctl_option {
    const char *name; /* NULL ends the table */
    const char *const *choices;
    ctl_option_kind kind;
    int least;  /* of a count */
    bool local; /* not a field of the request */
} ctl_option;

#define CTL_OPTIONS 10
extern const ctl_option ctl_options[CTL_OPTIONS + 1];

/* Checks the value, and adds it to the session's options. */
int ctl_option_take(ctl_session *session, const ctl_option *option, const char *text,
                    aom_error *error);
/* Holds the session's options to a command's synopsis, in which "[--frames N]" allows that option
 * and "--frames N" requires it. */
int ctl_options_check(const ctl_session *session, const char *synopsis, aom_error *error);
/* AOM_ORIENTATION_AUTO unless the word names another. */
aom_orientation ctl_orientation_named(const char *word);
/* Whether all of the text is a number, which need not be finite. */
bool ctl_parse_number(const char *text, double *number);

#endif
