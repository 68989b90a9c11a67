#include "support/numpy.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

#define PATIENCE (1800 * AOM_SECOND)
#define MOST_ARGUMENTS 16

static const char script[] = "import sys, time, numpy\n"
                             "response = numpy.load(sys.argv[1])\n"
                             "response = response.reshape(len(response), -1).T\n"
                             "began = time.perf_counter()\n"
                             "inverse = numpy.linalg.pinv(response, 1e-6)\n"
                             "print(time.perf_counter() - began, numpy.__version__, end='')\n"
                             "numpy.save(sys.argv[2], inverse)\n";

static const char *find_python(void)
{
    static const char *const names[] = {"python3", "/usr/bin/python3"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        rig_output output;
        if (rig_run(RIG_ARGV("/usr/bin/env", names[i], "-c", "import numpy"), PATIENCE, &output,
                    NULL) != 0)
            continue;
        int status = output.status;
        rig_output_free(&output);
        if (status == 0)
            return names[i];
    }
    return NULL;
}

int numpy_run(const char *const *arguments, rig_output *output, aom_error *error)
{
    const char *argv[MOST_ARGUMENTS + 3] = {"/usr/bin/env", find_python()};
    if (!argv[1])
        return aom_fail(error, ENOENT, "no python3 has NumPy; `scripts/setup test` installs it");
    for (size_t i = 0; i < MOST_ARGUMENTS && arguments[i]; i++)
        argv[2 + i] = arguments[i];
    int code = rig_run(argv, PATIENCE, output, error);
    if (code != 0 || output->status == 0)
        return code;
    code = aom_fail(error, EIO, "NumPy failed: %s", output->err);
    rig_output_free(output);
    return code;
}

int numpy_invert(const aom_array *response, const char *folder, numpy_inverse *inverse,
                 aom_error *error)
{
    aom_path_text in = aom_path_format("%s/numpy-in.npy", folder),
                  out = aom_path_format("%s/numpy-out.npy", folder);
    rig_output output;
    int code = rig_write_npy(in.text, response, error);
    if (code == 0)
        code = numpy_run(RIG_ARGV("-c", script, in.text, out.text), &output, error);
    if (code != 0)
        return code;
    char *version = NULL;
    inverse->seconds = strtod(output.out, &version);
    snprintf(inverse->version, sizeof inverse->version, "%s", version + (*version == ' '));
    rig_output_free(&output);
    return aom_array_load(out.text, &inverse->matrix, NULL, error);
}
