#include "fringe/files/stokes.h"

void aom_component_stokes(const aom_component *component, double frequency, double stokes[4])
{
    aom_stokes_at(component, frequency, stokes);
}
