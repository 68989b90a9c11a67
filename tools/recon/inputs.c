#include "recon/inputs.h"

#include <stdlib.h>
#include <string.h>

#define MOST_OPERANDS (5 * AOM_INVERT_MOST_MIRRORS + 4)

const char *const recon_methods[] = {"cholesky", "svd", "cg", NULL};

int recon_inputs_count(const kit_arguments *given, const char *name, bool shared, size_t *count,
                       aom_error *error)
{
    for (*count = 0; kit_option_at(given, name, *count);)
        ++*count;
    if (*count == 0 || *count == given->word_count || (*count == 1 && shared))
        return 0;
    if (given->word_count == 1)
        return aom_fail(error, KIT_WRONG_USAGE, "--%s is given %zu times for one response", name,
                        *count);
    return aom_fail(error, KIT_WRONG_USAGE, "give --%s %sonce for each of the %zu responses%s",
                    name, shared ? "once, or " : "", given->word_count,
                    shared ? "" : ", in their order; \"none\" passes one over");
}

/* The option as it applies to one response: a command line that has nothing else. */
static int option_for(const kit_arguments *given, const char *name, bool shared, size_t response,
                      kit_arguments *own, aom_error *error)
{
    size_t count = 0;
    int code = recon_inputs_count(given, name, shared, &count, error);
    own->options[0].name = name;
    own->options[0].text = kit_option_at(given, name, count > 1 ? response : 0);
    own->option_count = code == 0 && count > 0 && strcmp(own->options[0].text, "none") != 0;
    return code;
}

static int path_for(const kit_arguments *given, const char *name, bool shared, size_t response,
                    aom_operand *operand, aom_error *error)
{
    kit_arguments own;
    int code = option_for(given, name, shared, response, &own, error);
    operand->name = kit_option_text(&own, name);
    return code;
}

static int choice_for(const kit_arguments *given, const char *name, size_t response,
                      const char *const *choices, int *choice, aom_error *error)
{
    kit_arguments own;
    int code = option_for(given, name, true, response, &own, error);
    return code != 0 ? code : kit_option_choice(&own, name, choices, choice, error);
}

static int parse_choices(const kit_arguments *given, size_t index, aom_invert_mirror *mirror,
                         aom_error *error)
{
    /* In aom_orientation's order, twice: the daemon's words serve too. */
    static const char *const responses[] = {"slopes-first", "actuators-first", "outputs-first",
                                            "inputs-first", NULL};
    static const char *const bases[] = {"actuators-first", "modes-first", "outputs-first",
                                        "inputs-first", NULL};
    static const char *const pokes[] = {"actuators", "modes", NULL};
    int response = -1, basis = -1, poked = -1;
    int code = choice_for(given, "orientation", index, responses, &response, error);
    if (code == 0)
        code = choice_for(given, "basis-orientation", index, bases, &basis, error);
    if (code == 0)
        code = choice_for(given, "poked", index, pokes, &poked, error);
    mirror->response.orientation = (aom_orientation)(response % 2 + 1);
    mirror->basis.orientation = (aom_orientation)(basis % 2 + 1);
    mirror->poked = (aom_poked)(poked + 1);
    return code;
}

static int parse_mirror(const kit_arguments *given, size_t index, aom_invert_mirror *mirror,
                        aom_error *error)
{
    mirror->response.name = given->words[index];
    kit_arguments own;
    int code = option_for(given, "lambda", true, index, &own, error);
    if (code == 0)
        code = kit_option_number(&own, "lambda", 0, 1e12, &mirror->lambda, error);
    if (code == 0)
        code = path_for(given, "mirror-mask", false, index, &mirror->mask, error);
    if (code == 0)
        code = path_for(given, "basis", false, index, &mirror->basis, error);
    if (code == 0)
        code = path_for(given, "avoid", false, index, &mirror->avoid, error);
    if (code == 0)
        code = path_for(given, "prior", true, index, &mirror->prior, error);
    return code != 0 ? code : parse_choices(given, index, mirror, error);
}

static int parse_options(const kit_arguments *given, aom_invert_options *options, aom_error *error)
{
    static const struct {
        const char *name;
        aom_invert_method method;
    } own[] = {{"modes", AOM_INVERT_SVD},
               {"threshold", AOM_INVERT_SVD},
               {"tolerance", AOM_INVERT_CG},
               {"iterations", AOM_INVERT_CG},
               {"start", AOM_INVERT_CG}};
    int method = -1, code = kit_option_choice(given, "method", recon_methods, &method, error);
    for (size_t i = 0; code == 0 && i < sizeof own / sizeof *own; i++) {
        if (!kit_option_text(given, own[i].name))
            continue;
        if (method >= 0 && method != (int)own[i].method)
            return aom_fail(error, KIT_WRONG_USAGE, "--%s is for --method %s, not %s", own[i].name,
                            recon_methods[own[i].method], recon_methods[method]);
        method = (int)own[i].method;
    }
    options->method = method < 0 ? AOM_INVERT_CHOLESKY : (aom_invert_method)method;
    if (code == 0)
        code = kit_option_count(given, "modes", 1, 1 << 30, &options->modes, error);
    if (code == 0)
        code = kit_option_number(given, "threshold", 1e-10, 0.999, &options->threshold, error);
    if (code == 0)
        code = kit_option_number(given, "dead", 1e-30, 0.999, &options->dead, error);
    if (code == 0)
        code = kit_option_number(given, "tolerance", 1e-16, 0.1, &options->tolerance, error);
    if (code == 0)
        code = kit_option_count(given, "iterations", 1, 1 << 30, &options->most_iterations, error);
    if (code == 0 && options->modes > 0 && options->threshold > 0)
        return aom_fail(error, KIT_WRONG_USAGE, "give --modes or --threshold, not both");
    return code;
}

int recon_inputs_parse(const kit_arguments *given, recon_inputs *inputs, aom_error *error)
{
    *inputs = (recon_inputs){0};
    if (given->word_count == 0)
        return aom_fail(error, KIT_WRONG_USAGE, "a response is needed");
    if (given->word_count > AOM_INVERT_MOST_MIRRORS)
        return aom_fail(error, KIT_WRONG_USAGE, "at most %d responses can be joined",
                        AOM_INVERT_MOST_MIRRORS);
    inputs->problem = (aom_invert_problem){
        .mirrors = inputs->mirrors,
        .mirror_count = given->word_count,
        .sensor_mask.name = kit_option_text(given, "sensor-mask"),
        .noise.name = kit_option_text(given, "noise"),
        .filter.name = kit_option_text(given, "filter"),
        .start.name = kit_option_text(given, "start"),
    };
    int code = parse_options(given, &inputs->options, error);
    for (size_t i = 0; code == 0 && i < given->word_count; i++)
        code = parse_mirror(given, i, &inputs->mirrors[i], error);
    return code;
}

static size_t list_operands(recon_inputs *inputs, aom_operand **list)
{
    size_t count = 0;
    list[count++] = &inputs->problem.sensor_mask;
    list[count++] = &inputs->problem.noise;
    list[count++] = &inputs->problem.filter;
    for (size_t i = 0; i < inputs->problem.mirror_count; i++) {
        aom_invert_mirror *mirror = &inputs->mirrors[i];
        list[count++] = &mirror->mask;
        list[count++] = &mirror->avoid;
        list[count++] = &mirror->prior;
        list[count++] = &mirror->basis;
        list[count++] = &mirror->response;
    }
    list[count++] = &inputs->problem.start;
    return count;
}

/* Where a number may stand for a file. */
static int take_number(aom_operand *operand, aom_error *error)
{
    char *end = NULL;
    double number = operand->name ? strtod(operand->name, &end) : 0;
    if (end == operand->name || *end != '\0')
        return 0;
    int code = aom_array_create(AOM_FLOAT64, &(aom_shape){1, {1}}, &operand->array, error);
    if (code == 0)
        *(double *)operand->array.data = number;
    return code;
}

int recon_inputs_load(recon_inputs *inputs, aom_error *error)
{
    int code = take_number(&inputs->problem.noise, error);
    for (size_t i = 0; code == 0 && i < inputs->problem.mirror_count; i++)
        code = take_number(&inputs->mirrors[i].prior, error);
    aom_operand *list[MOST_OPERANDS];
    for (size_t i = 0, count = list_operands(inputs, list); code == 0 && i < count; i++)
        if (list[i]->name && !list[i]->array.data)
            code = aom_array_load(list[i]->name, &list[i]->array, NULL, error);
    return code;
}

void recon_inputs_free(recon_inputs *inputs)
{
    aom_operand *list[MOST_OPERANDS];
    for (size_t i = 0, count = list_operands(inputs, list); i < count; i++)
        aom_array_free(&list[i]->array);
}
