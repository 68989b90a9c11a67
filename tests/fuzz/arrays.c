#include "fuzz/arrays.h"

#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "array/convert.h"
#include "array/shape.h"

static size_t bytes_of(const aom_array *array)
{
    return aom_shape_count(&array->shape) * aom_type_size(array->type);
}

bool load_bytes(const char *data, size_t size, aom_array *array)
{
    aom_error error = {0};
    aom_path_text path = fuzz_path("array");
    fuzz_write(path.text, data, size);
    int code = aom_array_load(path.text, array, NULL, &error);
    if (code != 0) {
        require_refusal(code, &error, path.text);
        require(!array->data && array->shape.axes == 0);
        return false;
    }
    require(array->data && aom_type_is_real(array->type) && bytes_of(array) > 0);
    return true;
}

void require_same_array(const aom_array *one, const aom_array *other)
{
    require(one->type == other->type && aom_shape_equal(&one->shape, &other->shape));
    require(!one->data || memcmp(one->data, other->data, bytes_of(one)) == 0);
}

void require_loads_as(const char *data, size_t size, const aom_array *array)
{
    aom_array again;
    load_bytes(data, size, &again);
    require_same_array(array, &again);
    aom_array_free(&again);
}

void require_gzip_loads_as(const char *data, size_t size, const aom_array *array)
{
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = (uInt)size};
    require(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, size);
    Bytef *packed = stream.next_out = malloc(stream.avail_out);
    require(packed && deflate(&stream, Z_FINISH) == Z_STREAM_END);
    require_loads_as((const char *)packed, stream.total_out, array);
    deflateEnd(&stream);
    free(packed);
}

void require_round_trip(const aom_array *array, const char *suffix)
{
    aom_error error;
    aom_array again;
    aom_path_text path = aom_path_format("%s%s", fuzz_path("saved").text, suffix);
    require_ok(aom_array_save(path.text, array, &error));
    require_ok(aom_array_load(path.text, &again, NULL, &error));
    require_same_array(array, &again);
    aom_array_free(&again);
}

void sow_arrays(fuzz_bed *bed, const char *suffix)
{
    static const aom_shape shapes[] = {
        {2, {2, 3}}, {1, {6}}, {3, {3, 2, 2}}, {8, {1, 2, 1, 1, 3, 1, 1, 2}}};
    static const uint8_t values[] = {3, 1, 4, 15, 9, 2, 6, 53, 5, 8, 97, 0};
    aom_error error;
    aom_path_text path = aom_path_format("%s%s", fuzz_path("seed").text, suffix);
    for (aom_type type = AOM_UINT8; type <= AOM_FLOAT16; type++) {
        if (!aom_type_is_real(type))
            continue;
        aom_array bytes = {AOM_UINT8, shapes[type % COUNT(shapes)], (void *)values}, array;
        require_ok(aom_array_convert(&bytes, type, &array, &error));
        require_ok(aom_array_save(path.text, &array, &error));
        fuzz_sow_file(bed, path.text);
        aom_array_free(&array);
    }
}
