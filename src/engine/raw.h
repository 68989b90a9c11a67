/* A frame that a GPU reads where it lies, and calibrates by itself. */
#ifndef AOM_ENGINE_RAW_H
#define AOM_ENGINE_RAW_H

#include <stdbool.h>
#include <stdint.h>

/* Column i is ((pixels[index[i]] - first[i]) * weight[i]) * scale - reference[i], rounded as
 * loop/law/calibrate.c rounds it. Every address is the GPU's, and NULL leaves that step out. It has
 * no padding, so it can be compared and copied as bytes. */
typedef struct aom_raw {
    const void *pixels;
    const uint32_t *index;
    const double *first;
    const float *float_first; /* instead of `first`, where `narrow` */
    const float *weight, *reference;
    double scale;
    uint32_t origin;    /* the column that is the block's first */
    uint8_t type;       /* an aom_type */
    uint8_t narrow;     /* the difference is rounded to float32 */
    uint8_t summed;     /* the flux is wanted */
    uint8_t less_inbox; /* the values that are fed are subtracted last */
} aom_raw;

/* Of a pixel's bits as float32, and its column. The host can tell by it what the GPU has read. */
#define AOM_DIGEST(bits, column) (((bits) ^ (bits) >> 15) * (2 * (column) + 1))

/* What the GPU found, once it has taken the frame. */
typedef struct aom_findings {
    bool finite;
    uint32_t digest; /* the sum of AOM_DIGEST over the columns */
    double flux;     /* before the scale */
} aom_findings;

#endif
