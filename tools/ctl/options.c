#include "ctl/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/fit.h"
#include "base/names.h"

#define LARGEST_COUNT 1e15 /* a double holds every integer up to here */

static const char *const methods[] = {"push-pull", "hadamard", NULL};

const ctl_option ctl_options[CTL_OPTIONS + 1] = {
    {"amplitude", .kind = CTL_POSITIVE},
    {"frames", .kind = CTL_COUNT, .least = 1},
    {"method", .kind = CTL_CHOICE, .choices = methods},
    {"modes", .kind = CTL_PATH, .local = true},
    {"orientation", .kind = CTL_CHOICE, .choices = aom_orientation_names, .local = true},
    {"prometheus", .kind = CTL_FLAG, .local = true},
    {"repeats", .kind = CTL_COUNT, .least = 1},
    {"root", .kind = CTL_PATH, .local = true},
    {"settle", .kind = CTL_COUNT},
    {"timeout", .kind = CTL_POSITIVE},
};

bool ctl_parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && !isspace((unsigned char)*text);
}

aom_orientation ctl_orientation_named(const char *word)
{
    int way = AOM_ORIENTATION_AUTO;
    return aom_name_find(aom_orientation_names, word, &way, NULL) == 0 ? way : AOM_ORIENTATION_AUTO;
}

static int parse(const ctl_option *option, const char *text, json_t **value, aom_error *error)
{
    double number;
    int choice;
    switch (option->kind) {
    case CTL_FLAG:
        *value = json_true();
        return 0;
    case CTL_COUNT:
        if (!ctl_parse_number(text, &number) || number != floor(number) || number < option->least ||
            number > LARGEST_COUNT)
            return aom_fail(error, EINVAL, "must be a whole number from %d to %g, not \"%s\"",
                            option->least, LARGEST_COUNT, text);
        *value = json_integer((json_int_t)number);
        return 0;
    case CTL_POSITIVE:
        if (!ctl_parse_number(text, &number) || !isfinite(number) || number <= 0)
            return aom_fail(error, EINVAL, "must be a number above 0, not \"%s\"", text);
        *value = json_real(number);
        return 0;
    case CTL_CHOICE:
        *value = json_string(text);
        return aom_name_find(option->choices, text, &choice, error);
    default:
        *value = json_string_nocheck(text); /* a path need not be UTF-8 */
        return 0;
    }
}

int ctl_option_take(ctl_session *session, const ctl_option *option, const char *text,
                    aom_error *error)
{
    json_t *value = NULL;
    int code = parse(option, text, &value, error);
    if (code == 0 && json_object_set(session->options, option->name, value) != 0)
        code = aom_fail_memory(error);
    json_decref(value);
    return code != 0 ? aom_fail_within(error, code, "--%s", option->name) : 0;
}

int ctl_options_check(const ctl_session *session, const char *synopsis, aom_error *error)
{
    for (const ctl_option *it = ctl_options; it->name; it++) {
        char spelled[32];
        snprintf(spelled, sizeof spelled, "--%s", it->name);
        const char *found = strstr(synopsis, spelled);
        bool given = json_object_get(session->options, it->name) != NULL;
        if (given && !found)
            return aom_fail(error, EINVAL, "`%s` does not take %s", session->command, spelled);
        if (!given && found && (found == synopsis || found[-1] != '['))
            return aom_fail(error, EINVAL, "`%s` needs %s", session->command, spelled);
    }
    return 0;
}
