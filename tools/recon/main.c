/* aomatmul-recon */
#include "engine/cpu/lapack.h"
#include "recon/commands.h"

static const offline_command *const commands[] = {
    &recon_invert, &recon_covariance, &recon_mmse, &recon_budget, &recon_keys, NULL,
};

static const offline_program program = {
    .name = "aomatmul-recon",
    .summary = "Builds control matrices for aomatmuld.",
    .example = "invert response.fits -o cm.fits",
    .commands = commands,
};

int main(int argc, char **argv)
{
    (void)argc;
    aom_lapack_choose_kernels();
    return offline_main(&program, argv);
}
