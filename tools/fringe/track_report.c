#include "fringe/track_report.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "kit/print.h"

static void tell_lost(uint64_t lost, size_t apertures)
{
    char list[4 * AOM_TRACK_MAX_APERTURES + 1] = "";
    for (size_t a = 0; a < apertures; a++)
        if (lost >> a & 1)
            snprintf(strchr(list, '\0'), sizeof list - strlen(list), "%s%zu", *list ? ", " : "",
                     a + 1);
    int count = __builtin_popcountll(lost);
    if (count == 0)
        aom_log(AOM_LOG_INFO, "fringes on all apertures");
    else if ((size_t)count == apertures)
        aom_log(AOM_LOG_WARNING, "no fringes; all pistons are 0");
    else
        aom_log(AOM_LOG_WARNING, "no fringes on aperture%s %s, whose piston%s 0",
                count > 1 ? "s" : "", list, count > 1 ? "s are" : " is");
}

void track_tell(track_news *news, const track_path *path)
{
    const track_tally *tally = &path->tally;
    if (tally->frames == 0)
        return;
    track_news now = {tally->lost, tally->jumps, tally->groups, true};
    if (!news->any || now.lost != news->lost)
        tell_lost(now.lost, path->apertures);
    if (now.groups != news->groups && now.groups > 1)
        aom_log(AOM_LOG_WARNING, "the apertures are in %u groups with no fringes between them",
                now.groups);
    else if (now.groups == 1 && news->groups > 1)
        aom_log(AOM_LOG_INFO, "the apertures are in one group again");
    if (now.jumps != news->jumps)
        aom_log(AOM_LOG_INFO,
                "the fringes jumped, and the central one was found; %" PRIu64 " so far", now.jumps);
    *news = now;
}

static double quantile(const track_tally *tally, double share)
{
    return (double)aom_histogram_quantile(&tally->time, share) / AOM_US;
}

int track_report(const track_tally *tally, bool json, aom_error *error)
{
    uint64_t frames = tally->frames, dark = tally->dark, missed = tally->missed;
    uint64_t torn = tally->torn, jumps = tally->jumps;
    if (json)
        return kit_print_new_json(
            json_pack("{sososososo s{sfsfsfsf}}", "frames", kit_json_counter(frames),
                      "without_fringes", kit_json_counter(dark), "missed", kit_json_counter(missed),
                      "torn", kit_json_counter(torn), "jumps", kit_json_counter(jumps), "time_us",
                      "p50", quantile(tally, 0.5), "p99", quantile(tally, 0.99), "p999",
                      quantile(tally, 0.999), "max", quantile(tally, 1)),
            error);
    kit_line("frames  %" PRIu64 " answered, %" PRIu64 " of them without fringes; %" PRIu64
             " missed, %" PRIu64 " torn",
             frames, dark, missed, torn);
    kit_line("jumps   %" PRIu64, jumps);
    if (frames > 0)
        kit_line("time    p50 %.1f us, p99 %.1f us, p99.9 %.1f us, max %.1f us",
                 quantile(tally, 0.5), quantile(tally, 0.99), quantile(tally, 0.999),
                 quantile(tally, 1));
    return 0;
}
