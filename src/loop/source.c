#include "loop/source.h"

#include <stdlib.h>

#include "array/convert.h"
#include "base/error.h"

static int check_float_range(const aom_array *array, aom_error *error)
{
    aom_array rounded;
    int code = aom_array_convert(array, AOM_FLOAT32, &rounded, error);
    aom_array_free(&rounded);
    return code;
}

int aom_source_adopt(aom_array *array, int hdu, aom_source **source, aom_error *error)
{
    int code = array->type == AOM_FLOAT64 ? check_float_range(array, error) : 0;
    *source = code == 0 ? malloc(sizeof **source) : NULL;
    if (!*source) {
        aom_array_free(array);
        return code != 0 ? code : aom_fail_memory(error);
    }
    **source = (aom_source){.holders = 1, .array = *array, .hdu = hdu};
    *array = (aom_array){0};
    return 0;
}

int aom_source_copy(aom_array_key key, const aom_array *array, aom_source **source,
                    aom_error *error)
{
    aom_array copy;
    int code =
        aom_array_convert(array, key == AOM_KEY_MATRIX ? AOM_FLOAT32 : AOM_FLOAT64, &copy, error);
    if (code == 0)
        code = aom_array_check_finite(&copy, error);
    if (code == 0)
        code = aom_source_adopt(&copy, -1, source, error);
    aom_array_free(&copy);
    if (code == 0)
        (*source)->sent = true;
    return code;
}

void aom_source_shed(aom_source *source)
{
    free(source->array.data);
    source->array.data = NULL;
}

aom_source *aom_source_hold(aom_source *source)
{
    if (source)
        source->holders++;
    return source;
}

void aom_source_drop(aom_source *source)
{
    if (source && --source->holders == 0) {
        aom_array_free(&source->array);
        free(source);
    }
}
