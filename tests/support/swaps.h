/* Checked frames, while another thread prepares and retires matrices under them. */
#ifndef TESTS_SUPPORT_SWAPS_H
#define TESTS_SUPPORT_SWAPS_H

#include <aomatmul/multiplier.h>

/* aom_multiplier_create, with all the time in the world for partitions on other ranks. */
int swaps_create_multiplier(const aom_multiplier_config *config, aom_multiplier **multiplier,
                            aom_error *error);
/* Makes a multiplier of its own. Any thread may call it. */
int swaps_run(const aom_multiplier_config *config, aom_precision precision, unsigned swaps,
              aom_error *error);

#endif
