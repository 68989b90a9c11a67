/* Where a FITS file came from. */
#ifndef CTL_ORIGIN_H
#define CTL_ORIGIN_H

#include <jansson.h>

#include "array/draft_cards.h"

/* The program, the date, and which loop it was, from that loop's status. */
void ctl_cards_of_origin(aom_draft *draft, const json_t *loop);

#endif
