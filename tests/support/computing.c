#include "support/computing.h"

#include <errno.h>

#include "engine/cpu/lapack.h"
#include "rig/hardware.h"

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
