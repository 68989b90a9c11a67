#include "support/computing.h"

#include <errno.h>

#include "engine/cpu/lapack.h"
#include "rig/hardware.h"

static const char *current = "cpu";

aom_compute *computing_open_with(const aom_compute_options *options)
{
    aom_lapack_choose_kernels();
    aom_error error;
    aom_compute *compute = NULL;
    int code = aom_compute_create(options, &compute, &error);
    /* Where the daemon's module finds a GPU, this one must too. */
    if (code == ENODEV && !rig_has_gpu(NULL))
        skip_because(error.message);
    assert_ok(code);
    return compute;
}

aom_compute *computing_open(const char *devices)
{
    return computing_open_with(&(aom_compute_options){.devices = devices});
}

const char *computing_device(void)
{
    return current;
}

static void lack_gpu(void **state)
{
    aom_compute_destroy(computing_open(*state));
    fail_because("the offline module finds a GPU, and the daemon's does not");
}

/* Skipped from the start, since a test that is left half-way frees nothing. */
static int run_on(const char *device, bool present, const struct CMUnitTest *tests, size_t count)
{
    struct CMUnitTest *copies = calloc(count, sizeof *copies);
    if (!copies)
        return 1;
    for (size_t i = 0; i < count; i++) {
        copies[i] = present ? tests[i] : (struct CMUnitTest){tests[i].name, .test_func = lack_gpu};
        copies[i].initial_state = (void *)device;
    }
    current = device;
    print_message("on %s:\n", device);
    int failures = _cmocka_run_group_tests(device, copies, count, NULL, NULL);
    free(copies);
    return failures;
}

int computing_run_tests(const struct CMUnitTest *tests, size_t count)
{
    int failures = run_on("cpu", true, tests, count);
    return failures + run_on("cuda:0", rig_has_gpu(NULL), tests, count);
}
