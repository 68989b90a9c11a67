#include "loop/division.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/remote/proxy.h"
#include "loop/law/parameters.h"

/* Between these sizes, which of a core and a GPU is faster depends on the host. */
#define SURELY_CPU ((size_t)32 << 10)
#define SURELY_GPU ((size_t)1 << 20)
/* Larger than most caches, and still quick to try on one core. */
#define LARGEST_TRIAL ((size_t)32 << 20)
/* Coarse, so that noise seldom changes the shares from one start to the next. */
#define STEPS_PER_DOUBLING 3
#define HEAVIEST 1e4

aom_survey aom_survey_of_host(aom_devices *devices)
{
    return (aom_survey){devices, aom_devices_gpu_count, aom_gpu_identify, aom_trial_time};
}

static bool gpu_wins_race(const aom_survey *survey, const aom_loop_settings *settings,
                          size_t elements)
{
    int64_t cpu = 0, gpu = 0;
    aom_error error;
    if (survey->time(survey->devices, settings, "cpu", elements, &cpu, &error) != 0 ||
        survey->time(survey->devices, settings, "cuda:0", elements, &gpu, &error) != 0) {
        aom_log(AOM_LOG_WARNING, "loop \"%s\": choosing a device by size alone: %s", settings->name,
                error.message);
        return elements >= AOM_LARGE_MATRIX;
    }
    aom_log(AOM_LOG_INFO,
            "loop \"%s\": this size takes %.1f us on one core and %.1f us on cuda:0; to keep the "
            "choice, write devices = [\"%s\"];",
            settings->name, (double)cpu / AOM_US, (double)gpu / AOM_US,
            gpu < cpu ? "cuda:0" : "cpu");
    return gpu < cpu;
}

static bool wants_gpu(const aom_survey *survey, const aom_loop_settings *settings, size_t elements)
{
    if (settings->engine != AOM_ENGINE_AUTO)
        return aom_engine_needs_gpu(settings->engine);
    if (elements > 0 && elements < SURELY_CPU)
        return false;
    /* A stream that is absent may bring any size, and a GPU is never much the worse choice. */
    bool large = elements >= AOM_LARGE_MATRIX || elements == 0;
    aom_error why;
    if (survey->count_gpus(survey->devices, &why) == 0) {
        if (large)
            aom_log(AOM_LOG_INFO, "loop \"%s\": using the CPU: %s", settings->name, why.message);
        return false;
    }
    bool close = elements > 0 && elements <= SURELY_GPU;
    return close && survey->time ? gpu_wins_race(survey, settings, elements) : large;
}

void aom_division_devices(const aom_survey *survey, const aom_loop_settings *settings,
                          size_t elements, aom_words *devices)
{
    if (settings->devices.count > 0)
        *devices = settings->devices;
    else if (wants_gpu(survey, settings, elements))
        *devices = (aom_words){1, {"cuda:0"}};
    else
        *devices = (aom_words){1, {"cpu"}};
}

typedef struct worker {
    int rank, device;
    size_t sharers; /* the partitions that have the same card, or 1 for a core */
    aom_gpu_identity identity;
} worker;

static bool identify(const aom_survey *survey, worker *it)
{
    return it->rank == 0 ? survey->identify(it->device, &it->identity)
                         : aom_proxy_identify(aom_devices_cluster(survey->devices), it->rank,
                                              it->device, &it->identity);
}

static bool share_device(const worker *one, const worker *other)
{
    return one->device == AOM_HOST ? one == other
                                   : one->rank == other->rank && one->device == other->device;
}

/* Every host's cores count as one model. */
static void list_workers(const aom_survey *survey, const aom_words *devices, worker *workers)
{
    for (size_t i = 0; i < devices->count; i++) {
        worker *it = &workers[i];
        *it = (worker){0};
        aom_device_locate(devices->each[i], AOM_ENGINE_AUTO, &it->rank, &it->device, NULL);
        if (it->device != AOM_HOST && !identify(survey, it))
            snprintf(it->identity.model, sizeof it->identity.model, "%d:%d", it->rank, it->device);
    }
    for (size_t i = 0; i < devices->count; i++)
        for (size_t k = 0; k < devices->count; k++)
            workers[i].sharers += share_device(&workers[i], &workers[k]);
}

/* Each model is timed once, so that cards of one model get equal shares whatever the noise. */
static size_t first_of_model(const worker *workers, size_t index)
{
    size_t first = 0;
    while (strcmp(workers[first].identity.model, workers[index].identity.model) != 0)
        first++;
    return first;
}

static int time_models(const aom_survey *survey, const aom_loop_settings *settings,
                       const worker *workers, size_t elements, int64_t *times, aom_error *error)
{
    size_t count = settings->devices.count, share = elements / count;
    size_t trial = elements == 0 || share > LARGEST_TRIAL ? LARGEST_TRIAL : share;
    int code = 0;
    for (size_t i = 0; code == 0 && i < count; i++) {
        size_t first = first_of_model(workers, i);
        if (first < i)
            times[i] = times[first];
        else
            code = survey->time(survey->devices, settings, settings->devices.each[i], trial,
                                &times[i], error);
    }
    return code;
}

/* To one decimal, so that the logged line gives exactly these shares. */
static double coarsen(double ratio)
{
    double step = round(log2(ratio) * STEPS_PER_DOUBLING) / STEPS_PER_DOUBLING;
    return round(fmin(exp2(step), HEAVIEST) * 10) / 10;
}

static void log_weights(const aom_loop_settings *settings, const aom_reals *weights)
{
    char list[AOM_MAX_PARTITIONS * sizeof ", 10000.0"] = "";
    for (size_t i = 0, used = 0; i < weights->count; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%.1f", i > 0 ? ", " : "",
                                 weights->each[i]);
    aom_log(AOM_LOG_INFO,
            "loop \"%s\": its devices are unlike, and share the matrix by their speed; to keep "
            "these shares, write weights = [%s];",
            settings->name, list);
}

int aom_division_weights(const aom_survey *survey, const aom_loop_settings *settings,
                         size_t elements, aom_reals *weights, aom_error *error)
{
    size_t count = settings->devices.count;
    *weights = settings->weights;
    if (weights->count > 0 || count < 2)
        return 0;
    worker workers[AOM_MAX_PARTITIONS] = {0};
    list_workers(survey, &settings->devices, workers);
    bool one_model = true, alike = true;
    for (size_t i = 1; i < count; i++) {
        one_model &= first_of_model(workers, i) == 0;
        alike &= one_model && workers[i].sharers == workers[0].sharers;
    }
    if (alike)
        return 0;
    int64_t times[AOM_MAX_PARTITIONS] = {0};
    int code = one_model ? 0 : time_models(survey, settings, workers, elements, times, error);
    if (code != 0)
        return code;
    double cost[AOM_MAX_PARTITIONS], dearest = 0;
    for (size_t i = 0; i < count; i++) {
        cost[i] = (one_model ? 1 : (double)times[i]) * (double)workers[i].sharers;
        dearest = fmax(dearest, cost[i]);
    }
    for (size_t i = 0; i < count; i++)
        weights->each[weights->count++] = coarsen(dearest / cost[i]);
    log_weights(settings, weights);
    return 0;
}
