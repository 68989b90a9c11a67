#include "fringe/start.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "fringe/optics.h"
#include "fringe/visibility.h"

/* Then, coordinates of the date are nearly those of J2000. */
#define USUAL_DATE "2000-01-01"

/* Returns what is left of the text, or NULL. */
static const char *read_clock(const char *text, double *seconds)
{
    struct tm clock = {0};
    const char *rest = strptime(text, "%H:%M", &clock);
    *seconds = 3600.0 * clock.tm_hour + 60.0 * clock.tm_min;
    if (rest && rest[0] == ':' && rest[1] >= '0' && rest[1] <= '9') {
        char *end = NULL;
        double more = strtod(rest + 1, &end);
        *seconds += more;
        rest = more < 60 ? end : NULL;
    }
    return rest && *rest == 'Z' ? rest + 1 : rest;
}

static int read_date(const char *text, double *date, bool *timed, aom_error *error)
{
    struct tm day = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &day);
    double origin = 0, seconds = 0;
    *timed = rest && (*rest == 'T' || *rest == ' ');
    if (*timed)
        rest = read_clock(rest + 1, &seconds);
    if (!rest || *rest || day.tm_year < 0 ||
        eraCal2jd(day.tm_year + 1900, day.tm_mon + 1, day.tm_mday, &origin, date) != 0)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "--date: \"%s\" is no date from 1900 on; write 2024-03-20, or "
                        "2024-03-20T21:30:00 in UTC",
                        text);
    *date += seconds / ERFA_DAYSEC;
    return 0;
}

int fringe_start_read(const kit_arguments *given, aom_observation *observation, aom_error *error)
{
    const char *text = kit_option_text(given, "date");
    double *date = &observation->date, *lst = &observation->lst;
    bool timed = false;
    *lst = observation->ra;
    int code = read_date(text ? text : USUAL_DATE, date, &timed, error);
    if (code == 0)
        code = fringe_option_angle(given, "lst", -360, 360, lst, error);
    if (code != 0)
        return code;
    if (timed && kit_option_text(given, "lst"))
        return aom_fail(error, KIT_WRONG_USAGE,
                        "--lst and --date both give the time of day; leave it out of one");
    if (timed) {
        *lst = aom_sidereal_time(*date, observation->longitude);
        return 0;
    }
    double rate = AOM_SIDEREAL_RATE * ERFA_DAYSEC;
    *date += eraAnp(*lst - aom_sidereal_time(*date, observation->longitude)) / rate;
    *date += eraAnpm(*lst - aom_sidereal_time(*date, observation->longitude)) / rate;
    return 0;
}
