#include "recon/study.h"

#include <stdint.h>
#include <stdlib.h>

#include "array/digest.h"
#include "recon/commands.h"
#include "recon/compute.h"

/* For the description's cards, with every list at its longest. */
#define CARD_BYTES (16 * 2880.0)

static int read_override(const offline_run *run, const char *name, const char *key, double *value,
                         aom_error *error)
{
    const aom_option *option = NULL;
    *value = -1;
    int code = aom_option_find(aom_description_keys, key, &option, error);
    return code != 0 ? code
                     : kit_option_number(&run->arguments, name, option->least, option->most, value,
                                         error);
}

static int describe(recon_study *study, aom_error *error)
{
    const offline_run *run = study->run;
    double r0 = 0, seeing = 0, outer_scale = 0, noise = 0;
    int code = read_override(run, "r0", "atmosphere.r0", &r0, error);
    if (code == 0)
        code = read_override(run, "seeing", "atmosphere.seeing", &seeing, error);
    if (code == 0)
        code = read_override(run, "L0", "atmosphere.L0", &outer_scale, error);
    if (code == 0)
        code = read_override(run, "noise", "sensors.noise", &noise, error);
    if (code == 0 && r0 > 0 && seeing > 0)
        code = aom_fail(error, KIT_WRONG_USAGE, "give --r0 or --seeing, not both");
    if (code == 0)
        code = aom_description_read(run->arguments.words[0], &study->description, error);
    if (code != 0)
        return code;
    aom_telescope *telescope = &study->description->telescope;
    if (r0 > 0)
        aom_description_set_r0(study->description, r0);
    if (seeing > 0)
        aom_description_set_seeing(study->description, seeing);
    if (outer_scale > 0)
        telescope->atmosphere.outer_scale = outer_scale;
    for (int i = 0; noise >= 0 && i < telescope->sensors; i++)
        telescope->sensor[i].noise = noise;
    study->telescope = telescope;
    /* The file has passed this, so the fault is not on one of its lines. */
    return aom_telescope_check(telescope, error) == 0
               ? 0
               : aom_fail_within(error, KIT_WRONG_USAGE, "with these options");
}

/* A mask counts by its pixels, wherever each host keeps it. Numbers that come out of libm may
 * differ in their last digits. */
static int compare_ranks(const recon_study *study, aom_error *error)
{
    json_t *settings = json_deep_copy(study->settings);
    json_object_del(json_object_get(settings, "pupil"), "mask");
    char *text = json_dumps(settings, JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    uint64_t hash = aom_array_digest(aom_hash_text(0, text), &study->description->mask);
    int code = text ? 0 : aom_fail_memory(error);
    free(text);
    json_decref(settings);
    return aom_party_agree(study->run->party, code, "the telescope's description", hash, error);
}

int study_open(recon_study *study, offline_run *run, aom_error *error)
{
    *study = (recon_study){.run = run};
    for (int i = 0; i < STUDY_FILES; i++)
        study->files[i].file = -1;
    if (run->arguments.word_count != 1)
        return aom_fail(error, KIT_WRONG_USAGE, "one description is needed, not %zu",
                        run->arguments.word_count);
    int code = kit_option_count(&run->arguments, "seed", 0, SIZE_MAX, &study->seed, error);
    if (code == 0)
        code = describe(study, error);
    if (code == 0)
        code = aom_description_blame(
            study->description, aom_telescope_geometry(study->telescope, &study->geometry, error),
            error);
    if (code == 0 && !(study->settings = aom_description_json(study->description)))
        code = aom_fail_memory(error);
    return code == 0 && run->shared ? compare_ranks(study, error) : code;
}

static double bytes_of_map(const aom_grid *grid)
{
    return (double)(grid->across * grid->across * sizeof(double));
}

static int open_file(recon_study *study, int file, const char *option, double bytes, int hdus,
                     aom_error *error)
{
    const char *path = kit_option_text(&study->run->arguments, option), *input = NULL;
    int code = 0;
    for (size_t i = 0; path && code == 0 && (input = aom_description_file(study->description, i));
         i++)
        code = offline_output_spare(path, input, error);
    return code != 0 ? code
                     : offline_output_open(study->run, &study->files[file], path,
                                           bytes + CARD_BYTES, hdus, error);
}

int study_start(recon_study *study, double bytes, aom_error *error)
{
    const aom_geometry *geometry = &study->geometry;
    double maps = bytes_of_map(&geometry->mirror) + bytes_of_map(&geometry->phase);
    for (int i = 0; i < geometry->sensors; i++)
        maps += bytes_of_map(&geometry->sensor[i]);
    int code = offline_start(study->run, error);
    if (code != 0)
        return code;
    /* A job that is far too large must not fill the disk before the library refuses it. */
    code = aom_compute_require(study->run->compute, bytes, 0, error);
    if (code != 0)
        return aom_fail_within(error, code, "for its result alone");
    code = open_file(study, STUDY_RESULT, "output", bytes, 2, error);
    if (code == 0)
        code = open_file(study, STUDY_RESPONSE, "response", bytes, 1, error);
    if (code == 0)
        code = open_file(study, STUDY_MAPS, "maps", maps, geometry->sensors + 2, error);
    return code;
}

typedef struct map {
    const recon_study *study; /* NULL but for the first */
    const aom_grid *grid;
} map;

static void map_cards(aom_draft *draft, const void *context)
{
    const map *self = context;
    aom_draft_number(draft, "PITCH", self->grid->pitch, "[m]");
    aom_draft_count(draft, "NVALID", (long long)self->grid->valid, "elements that are not 0");
    if (self->study)
        study_cards(draft, self->study);
}

static int write_map(recon_study *study, const char *name, const aom_grid *grid, aom_error *error)
{
    aom_draft *draft = &study->files[STUDY_MAPS];
    return offline_output_image(study->run, draft, name, &grid->map, map_cards,
                                &(map){draft->fits ? NULL : study, grid}, error);
}

int study_keep(recon_study *study, aom_error *error)
{
    const aom_geometry *geometry = &study->geometry;
    int code = write_map(study, "MIRROR", &geometry->mirror, error);
    for (int i = 0; code == 0 && i < geometry->sensors; i++) {
        char name[24];
        snprintf(name, sizeof name, "SENSOR%d", i + 1);
        code = write_map(study, name, &geometry->sensor[i], error);
    }
    if (code == 0)
        code = write_map(study, "PHASE", &geometry->phase, error);
    if (code == 0)
        code = offline_output_keep(study->run, study->files, STUDY_FILES, error);
    offline_settle(study->run);
    return code;
}

void study_close(recon_study *study)
{
    for (int i = 0; i < STUDY_FILES; i++)
        aom_draft_drop(&study->files[i]);
    json_decref(study->settings);
    aom_geometry_free(&study->geometry);
    aom_description_free(study->description);
}

static int print_keys(offline_run *run, aom_error *error)
{
    if (run->arguments.word_count > 0)
        return aom_fail(error, KIT_WRONG_USAGE, "keys takes no arguments");
    aom_description_print_keys(stdout);
    return 0;
}

const offline_command recon_keys = {
    .name = "keys",
    .synopsis = "",
    .summary = "The keys of a telescope's description.",
    .notes = "Example: aomatmul-recon keys | grep mirror",
    .run = print_keys,
};
