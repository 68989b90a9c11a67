/* What an inversion was given and what it found, for people, programs and FITS headers. */
#ifndef RECON_FINDINGS_H
#define RECON_FINDINGS_H

#include "array/draft.h"
#include "recon/inputs.h"

typedef struct recon_findings {
    const recon_inputs *inputs;
    const aom_inversion *result;
    const char *content; /* of the file whose header is being written */
} recon_findings;

void recon_findings_print(const recon_findings *findings);
int recon_findings_print_json(const recon_findings *findings, aom_error *error);
/* For offline_output_image. */
void recon_findings_write_cards(aom_draft *draft, const void *findings);

#endif
