#include "recon/findings.h"

#include <stdio.h>

#include "array/draft_cards.h"
#include "array/json.h"
#include "array/shape.h"
#include "kit/print.h"

#define MOST_LISTED 40

static bool is_regularised(const recon_inputs *inputs)
{
    for (size_t i = 0; i < inputs->problem.mirror_count; i++)
        if (inputs->mirrors[i].lambda > 0 || inputs->mirrors[i].prior.name)
            return true;
    return false;
}

static void print_dead(const aom_inversion *result)
{
    printf("dead actuators     %zu", result->dead_count);
    for (size_t i = 0; i < result->dead_count && i < MOST_LISTED; i++)
        printf("%s%zu", i == 0 ? ": " : " ", result->dead[i]);
    puts(result->dead_count > MOST_LISTED ? " ... (--json lists all)" : "");
}

void recon_findings_print(const recon_findings *findings)
{
    const aom_inversion *result = findings->result;
    const aom_shape *shape = &result->matrix.shape;
    aom_invert_method method = findings->inputs->options.method;
    printf("matrix             %s, by %s\n", aom_shape_format(shape).text, recon_methods[method]);
    printf("actuators          %zu of %zu move%s\n", result->actuators_moved, shape->length[0],
           result->guessed ? " (the response's shorter axis; --orientation says otherwise)" : "");
    printf("slopes             %zu of %zu used\n", result->slopes_used,
           aom_shape_count(shape) / shape->length[0]);
    printf("rank               %zu of %zu\n", result->rank, result->unknowns);
    if (method == AOM_INVERT_SVD)
        printf("modes kept         %zu\n", result->kept);
    printf("condition number   %.4g", result->condition);
    if (is_regularised(findings->inputs))
        printf(", and %.4g as regularised", result->regularised_condition);
    printf("\nnoise propagation  %.4g (an actuator's mean variance, from %s)\n",
           result->noise_propagation,
           findings->inputs->problem.noise.name ? "the given noise" : "slopes of variance 1");
    print_dead(result);
    if (method == AOM_INVERT_CG)
        printf("iterations         %zu, to a residual of %.2g\n", result->iterations,
               result->residual);
}

int recon_findings_print_json(const recon_findings *findings, aom_error *error)
{
    const aom_inversion *result = findings->result;
    json_t *dead = json_array(), *values = json_array();
    for (size_t i = 0; i < result->dead_count; i++)
        json_array_append_new(dead, kit_json_counter(result->dead[i]));
    for (size_t i = 0; i < result->singular_values.shape.length[0]; i++)
        json_array_append_new(values, json_real(((double *)result->singular_values.data)[i]));
    json_t *report = json_pack(
        "{ss so sI sI sI sI sI sf sf sf so so}", "method",
        recon_methods[findings->inputs->options.method], "shape",
        aom_shape_to_json(&result->matrix.shape), "actuators_moved",
        (json_int_t)result->actuators_moved, "slopes_used", (json_int_t)result->slopes_used,
        "unknowns", (json_int_t)result->unknowns, "rank", (json_int_t)result->rank, "kept",
        (json_int_t)result->kept, "condition", result->condition, "regularised_condition",
        result->regularised_condition, "noise_propagation", result->noise_propagation, "dead", dead,
        "singular_values", values);
    if (findings->inputs->options.method == AOM_INVERT_CG) {
        json_object_set_new(report, "iterations", kit_json_counter(result->iterations));
        json_object_set_new(report, "residual", json_real(result->residual));
    }
    return kit_print_new_json(report, error);
}

typedef struct key_text {
    char text[FLEN_KEYWORD];
} key_text;

static key_text numbered(const char *key, size_t index)
{
    key_text made;
    snprintf(made.text, sizeof made.text, "%s%zu", key, index + 1);
    return made;
}

static void write_name(aom_draft *draft, const char *key, const aom_operand *operand)
{
    if (operand->name)
        aom_draft_text(draft, key, operand->name, "");
}

static void write_inputs(aom_draft *draft, const recon_findings *findings)
{
    const aom_invert_problem *problem = &findings->inputs->problem;
    for (size_t i = 0; i < problem->mirror_count; i++) {
        const aom_invert_mirror *mirror = &problem->mirrors[i];
        write_name(draft, numbered("RESP", i).text, &mirror->response);
        aom_draft_count(draft, numbered("NACT", i).text, (long long)findings->result->actuators[i],
                        "this mirror's actuators");
        write_name(draft, numbered("DMMASK", i).text, &mirror->mask);
        write_name(draft, numbered("BASIS", i).text, &mirror->basis);
        write_name(draft, numbered("AVOID", i).text, &mirror->avoid);
        write_name(draft, numbered("PRIOR", i).text, &mirror->prior);
        aom_draft_number(draft, numbered("LAMBDA", i).text, mirror->lambda,
                         "of the largest eigenvalue of RtR");
    }
    write_name(draft, "WFSMASK", &problem->sensor_mask);
    write_name(draft, "NOISE", &problem->noise);
    write_name(draft, "FILTMODE", &problem->filter);
    write_name(draft, "START", &problem->start);
}

void recon_findings_write_cards(aom_draft *draft, const void *findings)
{
    const recon_findings *self = findings;
    const aom_invert_options *options = &self->inputs->options;
    const aom_inversion *result = self->result;
    aom_draft_text(draft, "CONTENT", self->content, "outputs first");
    aom_draft_text(draft, "METHOD", recon_methods[options->method], "");
    write_inputs(draft, self);
    if (options->threshold > 0)
        aom_draft_number(draft, "THRESH", options->threshold, "of the largest singular value");
    if (options->method == AOM_INVERT_CG) {
        aom_draft_count(draft, "NITER", (long long)result->iterations, "of the slowest slope");
        aom_draft_number(draft, "RESIDUAL", result->residual, "the worst, recomputed");
    }
    aom_draft_count(draft, "RANK", (long long)result->rank, "");
    aom_draft_count(draft, "NMODES", (long long)result->kept, "singular values kept");
    aom_draft_count(draft, "NDEAD", (long long)result->dead_count, "dead actuators");
    aom_draft_number(draft, "COND", result->condition, "condition number of the response");
    aom_draft_number(draft, "NOISEPRO", result->noise_propagation, "an actuator's mean variance");
}
