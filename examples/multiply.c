/* Multiplies (1, 2, 3, ...) by a float32 matrix from a file, and prints the result. */
#include <stdio.h>

#include <aomatmul/aomatmul.h>

static int multiply(const char *device, const aom_matrix_view *view, const float *x, float *y,
                    aom_error *error)
{
    aom_multiplier_config config = {.devices = &device, .partitions = 1};
    aom_multiplier *multiplier = NULL;
    aom_matrix *matrix = NULL;
    int code = aom_multiplier_create(&config, &multiplier, error);
    if (code != 0)
        return code;
    code = aom_multiplier_prepare(multiplier, view, &matrix, error);
    if (code == 0)
        code = aom_multiplier_apply(multiplier, matrix, x, y, error);
    aom_multiplier_retire(multiplier, matrix);
    aom_multiplier_destroy(multiplier);
    return code;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("Usage: multiply MATRIX [cpu | cuda:0]\n", stderr);
        return 2;
    }
    aom_error error;
    aom_array file = {0}, x = {0}, y = {0};
    aom_matrix_view view = {0};
    int code = aom_array_load(argv[1], &file, NULL, &error);
    if (code == 0)
        code = aom_array_as_matrix(&file, AOM_OUTPUTS_FIRST, &view, &error);
    if (code == 0)
        code = aom_array_create(AOM_FLOAT32, &(aom_shape){1, {view.columns}}, &x, &error);
    if (code == 0)
        code = aom_array_create(AOM_FLOAT32, &(aom_shape){1, {view.rows}}, &y, &error);
    for (size_t i = 0; code == 0 && i < view.columns; i++)
        ((float *)x.data)[i] = (float)(i + 1);
    if (code == 0)
        code = multiply(argc == 3 ? argv[2] : "cpu", &view, x.data, y.data, &error);
    for (size_t i = 0; code == 0 && i < view.rows; i++)
        printf("%g\n", ((float *)y.data)[i]);
    if (code != 0)
        fprintf(stderr, "multiply: %s\n", error.message);
    aom_array_free(&file);
    aom_array_free(&x);
    aom_array_free(&y);
    return code != 0;
}
