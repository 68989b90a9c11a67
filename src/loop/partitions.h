/* A loop's settings as a multiplier wants them. */
#ifndef AOM_LOOP_PARTITIONS_H
#define AOM_LOOP_PARTITIONS_H

#include "loop/settings.h"

/* Of one of its `devices`; 0 is this process. */
int aom_settings_rank(const aom_loop_settings *settings, size_t partition);
/* Its entry of `rank_cores`, or -1. */
int aom_settings_rank_core(const aom_loop_settings *settings, size_t partition);
size_t aom_settings_remote_partitions(const aom_loop_settings *settings);

/* The loop's own multiplier, on its `devices` or on the one that was chosen for it. */
int aom_partitions_create(aom_devices *shared, const aom_loop_settings *settings,
                          const aom_words *devices, bool spin, aom_multiplier **multiplier,
                          aom_error *error);
/* One partition with the loop's engine, for a trial or a check. It takes no core of the loop's. */
int aom_partitions_try(aom_devices *shared, const aom_loop_settings *settings, const char *device,
                       aom_multiplier **multiplier, aom_error *error);

#endif
