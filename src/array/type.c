#include <aomatmul/array.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [0] = {"invalid", 0},
    [AOM_UINT8] = {"uint8", 1},
    [AOM_INT8] = {"int8", 1},
    [AOM_UINT16] = {"uint16", 2},
    [AOM_INT16] = {"int16", 2},
    [AOM_UINT32] = {"uint32", 4},
    [AOM_INT32] = {"int32", 4},
    [AOM_UINT64] = {"uint64", 8},
    [AOM_INT64] = {"int64", 8},
    [AOM_FLOAT32] = {"float32", 4},
    [AOM_FLOAT64] = {"float64", 8},
    [AOM_COMPLEX64] = {"complex64", 8},
    [AOM_COMPLEX128] = {"complex128", 16},
    [AOM_FLOAT16] = {"float16", 2},
};

static size_t row_of(aom_type type)
{
    return (size_t)type < sizeof types / sizeof types[0] ? (size_t)type : 0;
}

size_t aom_type_size(aom_type type)
{
    return types[row_of(type)].size;
}

const char *aom_type_name(aom_type type)
{
    return types[row_of(type)].name;
}

bool aom_type_is_real(aom_type type)
{
    return row_of(type) != 0 && type != AOM_COMPLEX64 && type != AOM_COMPLEX128;
}
