/* aomatmul-fringe */
#include "fringe/commands.h"

static const offline_command *const commands[] = {
    &fringe_simulate,
    &fringe_solve,
    &fringe_track,
    NULL,
};

static const offline_program program = {
    .name = "aomatmul-fringe",
    .summary = "Simulates an interferometer, solves for its gains, and tracks its fringes.",
    .example = "simulate layout.txt sky.fits --latitude -26.7 --frequency 150e6 -o sky.uvfits",
    .commands = commands,
};

int main(int argc, char **argv)
{
    (void)argc;
    return offline_main(&program, argv);
}
