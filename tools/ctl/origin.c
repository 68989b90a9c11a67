#include "ctl/origin.h"

#include <aomatmul/version.h>

#include "ctl/fields.h"

void ctl_cards_of_origin(aom_draft *draft, const json_t *loop)
{
    aom_draft_text(draft, "CREATOR", "aomatmul-ctl " AOM_VERSION, "");
    fits_write_date(draft->fits, &draft->status);
    aom_draft_text(draft, "LOOP", ctl_text_at(loop, "name"), "");
    aom_draft_text(draft, "INPUT", ctl_text_at(json_object_get(loop, "input"), "stream"),
                   "the sensor's stream");
    aom_draft_text(draft, "OUTPUT", ctl_text_at(json_object_get(loop, "output"), "stream"),
                   "the mirror's stream");
    aom_draft_text(draft, "SETSUM", ctl_text_at(loop, "checksum"),
                   "checksum of the loop's set at the start");
}
