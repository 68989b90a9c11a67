/* A client of one loop: publishes frames, and watches for the commands that answer them. */
#ifndef RIG_CAMERA_H
#define RIG_CAMERA_H

#include <aomatmul/stream.h>

#include "base/error.h"

/* All zeros may be closed. Times are aom_now()'s. */
typedef struct rig_camera {
    aom_stream *input, *output;
    bool spin;       /* poll the output and the clock instead of sleeping; needs a core to itself */
    uint64_t count;  /* cnt0 of the last frame sent */
    int64_t sent;    /* when its pixels were in place, just before it was announced */
    uint64_t newest; /* the output's cnt0 when it was last looked at */
    int semaphore;   /* claimed from the output, or -1 */
    aom_stream *progress;
    size_t slices;
    int64_t readout;
} rig_camera;

typedef struct rig_answer {
    uint64_t count; /* cnt0 of the frame that it answers */
    int64_t seen;   /* when it was found in the output, before it was copied */
} rig_answer;

/* Creates the input stream, replacing any of that name. Set `spin` afterwards. */
int rig_camera_create(rig_camera *camera, const char *directory, const char *input, aom_type type,
                      const aom_shape *shape, aom_error *error);
/* Creates a progress stream. From then on a frame is sent in slices, evenly over `readout` ns, and
 * `sent` is when its last pixel was in place. */
int rig_camera_slice(rig_camera *camera, const char *directory, const char *progress, size_t slices,
                     int64_t readout, aom_error *error);
/* Opens the output stream, or opens it anew. It must exist; what it holds by now is ignored. */
int rig_camera_watch(rig_camera *camera, const char *directory, const char *output,
                     aom_error *error);
/* The streams' files stay. */
void rig_camera_close(rig_camera *camera);

/* Waits until the time `due`. */
int rig_camera_pause(const rig_camera *camera, int64_t due, aom_error *error);
/* Publishes one frame of the input's type and shape. */
void rig_camera_send(rig_camera *camera, const void *pixels);

/* In the calls below, `command` gets an untorn copy of the output. It and `answer` may be NULL.
 * They fail with ETIMEDOUT or EINTR. */

/* The next command to appear, whichever frame it answers. */
int rig_camera_next(rig_camera *camera, int64_t timeout_ns, float *command, rig_answer *answer,
                    aom_error *error);
/* The command that answers the last frame sent. */
int rig_camera_await(rig_camera *camera, int64_t timeout_ns, float *command, rig_answer *answer,
                     aom_error *error);

#endif
