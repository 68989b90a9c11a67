/* One request, as a command sees it. */
#ifndef AOM_DAEMON_CALL_H
#define AOM_DAEMON_CALL_H

#include "control/server.h"
#include "daemon/daemon.h"

typedef struct aom_call {
    aom_daemon *daemon;
    const aom_request *request;
    const json_t *body;
    aom_member *member; /* NULL if the request names no loop */
    aom_author author;
    aom_message *reply; /* left without a body, it gets the status */
} aom_call;

typedef int aom_command(aom_call *call, aom_error *error);

/* commands_change.c */
aom_command aom_command_change, aom_command_rollback, aom_command_reset;
/* commands_probe.c */
aom_command aom_command_take_reference, aom_command_measure_response, aom_command_measure_delay,
    aom_command_record;

/* Fields of a request. One that is absent leaves the value alone. */
int aom_field_choice(const json_t *object, const char *field, const char *const *names, int *choice,
                     aom_error *error);
int aom_field_real(const json_t *object, const char *field, double least, double most,
                   double *value, aom_error *error);
int aom_field_count(const json_t *object, const char *field, uint64_t least, uint64_t most,
                    uint64_t *value, aom_error *error);

/* How many arrays the request has; fails unless each has its descriptor. */
int aom_call_count_arrays(const aom_call *call, size_t *count, aom_error *error);
/* The array is for aom_parcel_close. */
int aom_call_open_array(const aom_call *call, size_t index, const char **key, aom_array *array,
                        aom_orientation *orientation, aom_error *error);

#endif
