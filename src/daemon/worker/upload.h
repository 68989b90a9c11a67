/* A block on its way into an engine. One that can be filled in stripes never has it twice. */
#ifndef AOM_DAEMON_WORKER_UPLOAD_H
#define AOM_DAEMON_WORKER_UPLOAD_H

#include "engine/remote/protocol.h"

/* All zeros is none. */
typedef struct aom_upload {
    aom_engine *engine;
    aom_order begun;
    aom_prepared *prepared;
    float *stripe;
    size_t stripe_rows;
    size_t rows_done, held; /* the second in values, of `stripe` */
} aom_upload;

int aom_upload_begin(aom_upload *upload, aom_engine *engine, const aom_order *order,
                     aom_error *error);
int aom_upload_add(aom_upload *upload, const aom_long_order *piece, aom_error *error);
/* The block is then the caller's to retire. */
int aom_upload_finish(aom_upload *upload, const aom_order *order, aom_prepared **prepared,
                      aom_error *error);
/* Whatever has happened, it is then none. */
void aom_upload_drop(aom_upload *upload);

#endif
