/* The telescope and the work done on it, in headers and reports. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/path.h"
#include "kit/print.h"
#include "recon/study.h"

/* `sensors = ({ star = [3, 4]; })` gives the cards SENSORS 1 STAR 1 and SENSORS 1 STAR 2. */
static void write_setting(aom_draft *draft, const char *name, json_t *value)
{
    char inner[FLEN_KEYWORD];
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member) {
        snprintf(inner, sizeof inner, "%s %s", name, key);
        for (char *at = inner; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        write_setting(draft, inner, member);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        snprintf(inner, sizeof inner, "%s %zu", name, i + 1);
        write_setting(draft, inner, json_array_get(value, i));
    }
    if (json_is_string(value))
        aom_draft_text(draft, name, json_string_value(value), "");
    else if (json_is_integer(value))
        aom_draft_count(draft, name, json_integer_value(value), "");
    else if (json_is_real(value))
        aom_draft_number(draft, name, json_real_value(value), "");
    else if (json_is_boolean(value))
        aom_draft_flag(draft, name, json_is_true(value), "");
}

void study_cards(aom_draft *draft, const recon_study *study)
{
    write_setting(draft, "HIERARCH", study->settings);
    /* A card may have cut it short. */
    if (study->telescope->pupil.mask)
        aom_draft_history(draft, aom_path_format("mask %s", study->description->mask_path).text);
}

void study_effort_cards(aom_draft *draft, const recon_study *study)
{
    if (study->tolerance > 0)
        aom_draft_number(draft, "TOLERANC", study->tolerance, "relative goal for each integral");
    aom_draft_count(draft, "SEED", (long long)study->seed, "of the lattices' shifts");
    aom_draft_count(draft, "NINTEGR", (long long)study->effort.integrals, "distinct integrals");
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void study_print_system(const recon_study *study)
{
    const aom_telescope *telescope = study->telescope;
    const aom_pupil *pupil = &telescope->pupil;
    const aom_atmosphere *air = &telescope->atmosphere;
    if (pupil->mask)
        kit_line("pupil       %g m, from %s", pupil->diameter, study->description->mask_path);
    else
        kit_line("pupil       %g m, obstruction %g", pupil->diameter, pupil->obstruction);
    for (int i = 0; i < telescope->sensors; i++) {
        const aom_sensor *sensor = &telescope->sensor[i];
        const aom_grid *grid = &study->geometry.sensor[i];
        kit_line("sensor %-4d %zu of %zux%zu subapertures, %.4g m wide; star at (%g\", %g\"); "
                 "noise %g\"",
                 i + 1, grid->valid, grid->across, grid->across, grid->pitch, sensor->star.x,
                 sensor->star.y, sensor->noise);
    }
    const aom_grid *mirror = &study->geometry.mirror;
    kit_line("mirror      %zu of %zux%zu actuators, %.4g m apart; conjugate to %g m", mirror->valid,
             mirror->across, mirror->across, mirror->pitch, telescope->mirror.height);
    kit_line("atmosphere  r0 %.4g m at %g nm (seeing %.3g\"); L0 %s; %d layer%s", air->r0,
             air->wavelength * 1e9, study->description->seeing,
             isinf(air->outer_scale) ? "infinite" : aom_path_format("%g m", air->outer_scale).text,
             air->layers, plural((size_t)air->layers));
}

static double seconds_taken(const recon_study *study)
{
    return (double)(aom_now() - study->run->began) / AOM_SECOND;
}

void study_print_ending(const recon_study *study)
{
    kit_line("work        %zu integral%s, %" PRIu64 " evaluations; %.2f s in all",
             study->effort.integrals, plural(study->effort.integrals), study->effort.evaluations,
             seconds_taken(study));
    for (int i = 0; i < STUDY_FILES; i++)
        if (study->files[i].path)
            kit_line("wrote       %s", study->files[i].path);
}

static json_t *json_of_grid(const aom_grid *grid)
{
    return json_pack("{sIsfsI}", "across", (json_int_t)grid->across, "pitch", grid->pitch, "valid",
                     (json_int_t)grid->valid);
}

int study_print_json(const recon_study *study, json_t *results, aom_error *error)
{
    const aom_geometry *geometry = &study->geometry;
    json_t *sensors = json_array(), *files = json_array();
    int lost = 0;
    for (int i = 0; i < geometry->sensors; i++)
        lost |= json_array_append_new(sensors, json_of_grid(&geometry->sensor[i]));
    for (int i = 0; i < STUDY_FILES; i++)
        if (study->files[i].path)
            lost |= json_array_append_new(files, kit_json_text(study->files[i].path));
    json_t *report =
        json_pack("{sO sIsI sososo sIso sf so}", "description", study->settings, "slopes",
                  (json_int_t)geometry->slopes, "commands", (json_int_t)geometry->commands,
                  "sensors", sensors, "mirror", json_of_grid(&geometry->mirror), "phase",
                  json_of_grid(&geometry->phase), "integrals", (json_int_t)study->effort.integrals,
                  "evaluations", kit_json_counter(study->effort.evaluations), "seconds",
                  seconds_taken(study), "files", files);
    lost |= json_object_update_new(report, results);
    if (!lost)
        kit_print_json(report);
    json_decref(report);
    return lost ? aom_fail_memory(error) : 0;
}
