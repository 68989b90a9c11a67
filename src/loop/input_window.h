/* Letting a GPU at the input's pixels. */
#ifndef AOM_LOOP_INPUT_WINDOW_H
#define AOM_LOOP_INPUT_WINDOW_H

#include "loop/law/parameters.h"
#include "loop/ports.h"

/* Gives `ports` its window, if the input is on a GPU or the multiplier's gains by reading it in
 * place. Only the first of these can fail. */
int aom_input_window_open(aom_ports *ports, const aom_multipliers *multipliers, aom_error *error);

#endif
