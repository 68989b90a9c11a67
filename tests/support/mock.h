/* The libraries that are built from tests/mock. */
#ifndef TESTS_SUPPORT_MOCK_H
#define TESTS_SUPPORT_MOCK_H

#include "mock/card.h"
#include "rig/scratch.h"
#include "support/testing.h"

/* mock_path("libnvidia-ml.so.1"); with "", their folder. */
test_path mock_path(const char *name);
/* Puts these in the way of the programs that are started until LD_PRELOAD is unset:
 * RIG_ARGV("spy", "plant"). */
void mock_preload(const char *const *names);
/* Gives the card of the programs that are started from now on this panel, and shares it. */
card_panel *mock_card(const rig_scratch *scratch, const card_panel *panel);

#endif
