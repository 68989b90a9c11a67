#include "support/turbulence.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "array/convert.h"
#include "support/background.h"
#include "support/fits_check.h"

const char turbulence_square[] =
    "pupil = { diameter = 2.5; mask = \"square.txt\"; };\n"
    "sensors = ({ subapertures = 4; pitch = 0.5; noise = 0.0164140315; });\n"
    "mirror = { actuators = 5; pitch = 0.5; influence = \"bilinear\"; };\n"
    "atmosphere = { r0 = 0.15; L0 = 25; };\n"
    "science = { wavelength = 500e-9; };\n"
    "sampling = { points = 5; };\n";

aom_path_text turbulence_describe(const scene *self, const char *text, const char *from,
                                  const char *to)
{
    static const char square[] = "1 1\n1 1\n";
    write_file(rig_scratch_file(&self->scratch, "square.txt").text, square, strlen(square));
    aom_path_text path = rig_scratch_file(&self->scratch, "telescope.conf");
    char *edited = from ? text_replaced(text, from, to) : NULL;
    write_file(path.text, edited ? edited : text, strlen(edited ? edited : text));
    free(edited);
    return path;
}

aom_path_text turbulence_example(const char *name)
{
    if (access("conf/recon", R_OK) != 0)
        skip_because("conf/ is not in the working directory");
    return aom_path_format("conf/recon/%s", name);
}

json_t *turbulence_run(const char *const *argv)
{
    aom_error error;
    rig_output output;
    assert_ok(rig_run(argv, 5 * PATIENCE, &output, &error));
    json_t *report = json_loads(output.out, 0, NULL);
    if (output.status != 0 || !report)
        fail_because("%s exited with %d:\n%s%s", argv[2], output.status, output.out, output.err);
    rig_output_free(&output);
    return report;
}

double turbulence_number(const json_t *report, const char *path)
{
    for (const char *at = path; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        report = json_is_array(report) ? json_array_get(report, strtoul(at, NULL, 10))
                                       : json_object_getn(report, at, length);
        at += length;
    }
    if (!json_is_number(report))
        fail_because("the report has no number %s", path);
    return json_number_value(report);
}

double *turbulence_image(const char *path, aom_type type, size_t rows, size_t columns)
{
    aom_error error;
    aom_array image;
    assert_ok(aom_array_load(path, &image, NULL, &error));
    assert_int_equal(image.type, type);
    assert_int_equal(image.shape.axes, 2);
    assert_int_equal(image.shape.length[0], rows);
    assert_int_equal(image.shape.length[1], columns);
    double *values = malloc(rows * columns * sizeof *values);
    assert_non_null(values);
    aom_convert_to_double(values, image.data, type, rows * columns);
    aom_array_free(&image);
    return values;
}

double turbulence_card(const char *path, const char *key)
{
    int status = 0;
    fitsfile *file = written_open(path);
    assert_int_equal(fits_movabs_hdu(file, 1, NULL, &status), 0);
    double number = written_number(file, key);
    written_close(file);
    return number;
}

void check_within(double found, double expected, double share, const char *file, int line)
{
    if (!(fabs(found - expected) <= share * fabs(expected)))
        fail_because("%s:%d: %.10g is not %.10g, within %g of it", file, line, found, expected,
                     share);
}

void turbulence_interrupt(scene *self, const char *devices, int signal)
{
    static const char older[] = "an older result";
    aom_path_text file = rig_scratch_file(&self->scratch, "modes.fits");
    aom_path_text description =
        turbulence_describe(self, turbulence_square, "mask = \"square.txt\";", "");
    write_file(file.text, older, strlen(older));
    background_start(self, RIG_ARGV("aomatmul-recon", "covariance", description.text, "--kind",
                                    "zernike", "--modes", "860", "--tolerance", "1e-14", "--device",
                                    devices, "--threads", "1", "-o", file.text));
    said words = background_interrupt(self, signal);
    assert_contains(words.out, "nothing was written");
    char *left = read_file(file.text, NULL);
    assert_string_equal(left, older);
    free(left);
    assert_int_equal(files_matching(self, "modes*", NULL), 1);
}
