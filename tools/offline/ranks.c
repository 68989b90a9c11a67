#include "offline/ranks.h"

#include "base/hash.h"
#include "base/log.h"
#include "engine/ranks.h"
#include "kit/stop.h"
#include "recon/party/party.h"

int offline_ranks_join(offline_run *run, aom_error *error)
{
    if (aom_ranks_are_wrapped())
        aom_log(AOM_LOG_WARNING, AOM_WRAPPED_ADVICE);
    if (!aom_ranks_are_launched())
        return 0;
    aom_ranks_tune_process();
    int code = aom_party_join(run->program, &run->party, error);
    aom_party_watch(run->party, kit_stop_asked);
    aom_party_begin(run->party);
    /* Were another rank to end first, mpirun would kill rank 0 before it had cleared up. */
    if (!offline_leads(run))
        kit_stop_be_patient();
    return code;
}

static bool is_local(const char *option)
{
    static const char *const names[] = {"device", "threads", "memory", "chunk", "quiet", "json"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(option, names[i]) == 0)
            return true;
    return false;
}

int offline_ranks_compare(const offline_run *run, const char *command, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    uint64_t hash = aom_hash_text(0, command);
    for (size_t i = 0; i < given->word_count; i++)
        hash = aom_hash_text(hash, given->words[i]);
    for (size_t i = 0; i < given->option_count; i++)
        if (!is_local(given->options[i].name))
            hash =
                aom_hash_text(aom_hash_text(hash, given->options[i].name), given->options[i].text);
    return aom_party_agree(run->party, 0, "their command lines", hash, error);
}

int offline_ranks_conclude(offline_run *run, int code, aom_error *error)
{
    if (!run->party)
        return code;
    kit_stop_be_patient();
    if (offline_leads(run)) {
        /* Once its files have their names, no other rank's mishap undoes that. */
        int outcome = aom_party_end(run->party, code, error);
        return code != 0 ? outcome : 0;
    }
    if (code == 0)
        code = aom_party_idle(run->party, error);
    return aom_party_end(run->party, code, error);
}

bool offline_leads(const offline_run *run)
{
    return aom_party_rank(run->party) == 0;
}

bool offline_must_stop(const offline_run *run)
{
    return kit_stop_asked() || aom_party_heed(run->party, NULL) != 0;
}
