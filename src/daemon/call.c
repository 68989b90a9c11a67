#include "daemon/call.h"

#include "base/names.h"
#include "control/parcel.h"

int aom_field_choice(const json_t *object, const char *field, const char *const *names, int *choice,
                     aom_error *error)
{
    const json_t *value = json_object_get(object, field);
    const char *word = json_string_value(value);
    int code = value ? aom_name_find(names, word ? word : "", choice, error) : 0;
    return code != 0 ? aom_fail_within(error, code, "%s", field) : 0;
}

int aom_field_real(const json_t *object, const char *field, double least, double most,
                   double *value, aom_error *error)
{
    const json_t *given = json_object_get(object, field);
    aom_option option = {field, AOM_OPTION_REAL, 0, .required = true, .least = least, .most = most};
    return given ? aom_option_set(&option, value, given, error) : 0;
}

int aom_field_count(const json_t *object, const char *field, uint64_t least, uint64_t most,
                    uint64_t *value, aom_error *error)
{
    double number = (double)*value;
    int code = aom_field_real(object, field, (double)least, (double)most, &number, error);
    if (code == 0 && (double)(uint64_t)number != number)
        return aom_fail(error, EINVAL, "%s: must be a whole number, not %g", field, number);
    *value = (uint64_t)number;
    return code;
}

int aom_call_count_arrays(const aom_call *call, size_t *count, aom_error *error)
{
    *count = json_array_size(json_object_get(call->body, "arrays"));
    size_t descriptors = call->request->message.descriptors;
    if (*count == descriptors)
        return 0;
    return aom_fail(error, EINVAL, "`arrays` needs a descriptor for each; this has %zu and %zu",
                    *count, descriptors);
}

int aom_call_open_array(const aom_call *call, size_t index, const char **key, aom_array *array,
                        aom_orientation *orientation, aom_error *error)
{
    const json_t *label = json_array_get(json_object_get(call->body, "arrays"), index);
    const char *name = json_string_value(json_object_get(label, "key"));
    int way = AOM_ORIENTATION_AUTO;
    *array = (aom_array){0};
    *key = name ? name : "";
    int code = aom_field_choice(label, "orientation", aom_orientation_names, &way, error);
    *orientation = way;
    return code != 0
               ? code
               : aom_parcel_open(label, call->request->message.descriptor[index], array, error);
}
