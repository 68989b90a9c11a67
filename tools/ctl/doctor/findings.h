/* What the doctor has found: a JSON list of {check, verdict, found, remedy}. */
#ifndef CTL_DOCTOR_FINDINGS_H
#define CTL_DOCTOR_FINDINGS_H

#include <jansson.h>

#include "base/error.h"

typedef enum ctl_verdict {
    CTL_GOOD,
    CTL_POOR,
    CTL_UNKNOWN,
} ctl_verdict;

typedef struct ctl_check {
    json_t *findings;
    const char *name;
    const char *remedy; /* left out of a good finding */
} ctl_check;

void ctl_find(const ctl_check *check, ctl_verdict verdict, const char *format, ...)
    AOM_PRINTF(3, 4);

/* `root` is put before /proc and /sys. */
void ctl_examine_host(const char *root, json_t *findings);
void ctl_examine_gpus(json_t *findings);

#endif
