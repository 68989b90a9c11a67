/* Making, checking and unmaking a loop. */
#include "base/log.h"
#include "base/memory.h"
#include "engine/engine.h"
#include "loop/division.h"
#include "loop/internal.h"
#include "loop/keys.h"
#include "loop/partitions.h"
#include "multiplier/stages.h"

/* Without `weights` it only checks, and so times no device. */
static int choose_devices(aom_site *site, const aom_recipe *recipe, aom_words *devices,
                          aom_reals *weights, aom_error *error)
{
    const aom_loop_settings *settings = &recipe->settings;
    size_t elements = 0;
    /* Where only the weights are open, a fault in the file is for resolving to report. */
    int code = aom_recipe_size(recipe, site->directory, &elements, error);
    if (code != 0 && settings->devices.count == 0 && settings->engine == AOM_ENGINE_AUTO)
        return code;
    aom_survey survey = aom_survey_of_host(site->devices);
    if (!weights)
        survey.time = NULL;
    aom_division_devices(&survey, settings, elements, devices);
    code = weights ? aom_division_weights(&survey, settings, elements, weights, error) : 0;
    return code != 0 ? aom_blame(settings, "devices", error) : 0;
}

static int blame_devices(const aom_loop_settings *settings, int code, aom_error *error)
{
    const char *key = code == ENOTSUP ? "isa" : settings->devices.count ? "devices" : "engine";
    return code != 0 ? aom_blame(settings, key, error) : 0;
}

/* `absence` tells of streams that are not there. */
static int look_at_streams(const aom_site *site, const aom_loop_settings *settings,
                           aom_sides *sides, aom_error *absence, aom_error *error)
{
    aom_ports ports;
    aom_ports_open(&ports, site->directory, settings, false);
    *sides = aom_ports_sides(&ports, settings);
    *absence = ports.absence;
    int code = aom_ports_check(&ports, settings, error);
    aom_ports_close(&ports);
    return code;
}

static int build(aom_loop *loop, aom_error *error)
{
    const aom_loop_settings *settings = &loop->settings;
    aom_words devices;
    aom_reals weights = {0};
    aom_error absence;
    int code = look_at_streams(loop->site, settings, &loop->sides, &absence, error);
    if (code == 0)
        code = choose_devices(loop->site, loop->recipe, &devices, &weights, error);
    if (code == 0)
        code = blame_devices(settings,
                             aom_partitions_create(loop->site->devices, settings, &devices,
                                                   loop->placement.spin, &loop->multipliers.wide,
                                                   error),
                             error);
    if (code == 0 && weights.count > 0)
        code = aom_multiplier_weigh(loop->multipliers.wide, weights.each, weights.count, error);
    if (code == 0)
        code = aom_multiplier_create(
            &(aom_multiplier_config){.isa = settings->isa, .shared = loop->site->devices},
            &loop->multipliers.inline_cpu, error);
    if (code != 0)
        return code;
    loop->multipliers.devices = loop->site->devices;
    loop->multipliers.reader = aom_multiplier_reader(loop->multipliers.wide);
    aom_multiplier_house(loop->multipliers.inline_cpu, 0, loop->placement.node[0]);
    for (size_t i = 0; i < devices.count; i++)
        aom_multiplier_house(loop->multipliers.wide, i, loop->placement.node[i]);
    for (size_t i = 1; i < devices.count; i++)
        aom_placement_apply(&loop->placement, i, aom_multiplier_thread(loop->multipliers.wide, i),
                            settings->name);
    code = aom_loop_resolve(loop, error);
    return code == EAGAIN ? 0 : code;
}

static aom_cause first_cause(const aom_loop_start_state *state)
{
    const aom_loop_settings *settings = &state->recipe->settings;
    bool open =
        settings->start_open >= 0 ? settings->start_open : aom_settings_has(settings, AOM_KEY_GAIN);
    return state->cause != AOM_CLOSED ? state->cause : open ? AOM_CAUSE_START : AOM_CLOSED;
}

int aom_loop_create(aom_site *site, const aom_loop_start_state *state,
                    const aom_placement *placement, aom_loop **loop, aom_error *error)
{
    aom_loop *self = aom_pages_alloc(sizeof *self);
    if (!self) {
        aom_recipe_destroy(state->recipe);
        aom_recipe_destroy(state->previous);
        return aom_fail_memory(error);
    }
    self->site = site;
    self->settings = state->recipe->settings;
    self->placement = *placement;
    self->note_open = state->note_open;
    self->context = state->context;
    self->earlier = state->earlier;
    self->recipe = state->recipe;
    self->previous = state->previous;
    self->course.cause = first_cause(state);
    self->course.has_filter = aom_recipe_has(state->recipe, AOM_KEY_GAIN);
    self->noted = -1;
    self->follow_errors = json_object();
    pthread_mutex_init(&self->changing, NULL);
    pthread_mutex_init(&self->tending, NULL);
    int code = self->follow_errors ? build(self, error) : aom_fail_memory(error);
    if (code == 0)
        *loop = self;
    else
        aom_loop_destroy(self);
    return code;
}

void aom_loop_destroy(aom_loop *loop)
{
    if (loop->kept)
        pthread_join(loop->keeper, NULL);
    if (loop->followed)
        pthread_join(loop->follower, NULL);
    aom_parameters_destroy(loop->lingering);
    aom_parameters_destroy(loop->set);
    aom_recipe_destroy(loop->recipe);
    aom_recipe_destroy(loop->previous);
    aom_multiplier_destroy(loop->multipliers.wide);
    aom_multiplier_destroy(loop->multipliers.inline_cpu);
    json_decref(loop->follow_errors);
    pthread_mutex_destroy(&loop->changing);
    pthread_mutex_destroy(&loop->tending);
    aom_pages_free(loop);
}

/* Opening a GPU would take time from a daemon that is running on it. */
static bool needs_trying(aom_site *site, const char *name)
{
    int rank = 0, device = AOM_HOST;
    aom_device_locate(name, AOM_ENGINE_AUTO, &rank, &device, NULL);
    aom_cluster *cluster = aom_devices_cluster(site->devices);
    aom_gpu_identity identity;
    if (rank > 0)
        return cluster &&
               (device == AOM_HOST || !aom_proxy_identify(cluster, rank, device, &identity));
    return device == AOM_HOST || device >= aom_devices_gpu_count(site->devices, NULL);
}

static int check_devices(aom_site *site, const aom_recipe *recipe, aom_error *error)
{
    const aom_loop_settings *settings = &recipe->settings;
    aom_words devices;
    int code = choose_devices(site, recipe, &devices, NULL, error);
    for (size_t i = 0; code == 0 && i < devices.count; i++) {
        aom_multiplier *multiplier = NULL;
        if (needs_trying(site, devices.each[i]))
            code = aom_partitions_try(site->devices, settings, devices.each[i], &multiplier, error);
        code = blame_devices(settings, code, error);
        aom_multiplier_destroy(multiplier);
    }
    return code;
}

int aom_loop_check(aom_site *site, aom_recipe *recipe, aom_error *error)
{
    const aom_loop_settings *settings = &recipe->settings;
    aom_sides sides;
    aom_error absence;
    int code = look_at_streams(site, settings, &sides, &absence, error);
    if (code == 0)
        code = check_devices(site, recipe, error);
    if (code == 0)
        code = aom_recipe_resolve(recipe, &sides, site->directory, error);
    if (code != 0 && code != EAGAIN)
        return code;
    if (code == 0)
        aom_recipe_log(recipe, NULL);
    if (absence.code != 0)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": could not verify the streams' shapes and types: %s",
                settings->name, absence.message);
    if (code == EAGAIN)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": could not verify how the matrix is to be read: %s",
                settings->name, error->message);
    return 0;
}
