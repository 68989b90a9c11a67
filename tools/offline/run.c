#include "offline/run.h"

#include <string.h>

#include "base/clock.h"
#include "kit/stop.h"
#include "offline/ranks.h"

/* Work that is over by then shows no progress, and a log gets no new stage sooner after the last.
 */
#define SILENCE AOM_SECOND

static bool show(void *context, const char *stage, aom_progress progress)
{
    offline_run *run = context;
    int64_t now = aom_now();
    bool same = run->meter.label && strcmp(stage, run->meter.label) == 0;
    bool due = same || run->meter.bar || now - run->announced >= SILENCE;
    bool wanted = offline_leads(run) && !run->endless && !kit_option_text(&run->arguments, "quiet");
    if (due && wanted && now - run->began >= SILENCE) {
        if (!same) {
            offline_settle(run);
            run->meter = (kit_progress){.label = stage};
            run->announced = now;
        }
        kit_progress_show(&run->meter, progress);
    }
    /* A compute that is attached heeds the other ranks by itself. */
    return !(run->shared ? kit_stop_asked() : offline_must_stop(run));
}

int offline_start(offline_run *run, aom_error *error)
{
    size_t threads = 0, megabytes = 0;
    int code = kit_option_count(&run->arguments, "threads", 1, 1024, &threads, error);
    if (code == 0)
        code = kit_option_count(&run->arguments, "memory", 1, (size_t)1 << 30, &megabytes, error);
    if (code != 0)
        return code;
    aom_compute_options options = {.devices = kit_option_text(&run->arguments, "device"),
                                   .threads = (int)threads,
                                   .memory = megabytes << 20,
                                   .progress = show,
                                   .context = run};
    code = aom_compute_create(&options, &run->compute, error);
    if (code == 0 && run->shared)
        aom_compute_attach(run->compute, run->party);
    return code == EINVAL ? KIT_WRONG_USAGE : code;
}

void offline_settle(offline_run *run)
{
    kit_progress_end(&run->meter);
}
