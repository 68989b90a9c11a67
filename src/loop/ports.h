/* The streams that a loop cannot run without. */
#ifndef AOM_LOOP_PORTS_H
#define AOM_LOOP_PORTS_H

#include <aomatmul/stream.h>

#include "engine/window.h"
#include "loop/recipe/recipe.h"

typedef struct aom_ports {
    aom_stream *input, *output, *add,
        *progress;      /* NULL for one that could not be opened, or is not wanted */
    aom_error absence;  /* why; its code is 0 if all are open */
    int semaphore;      /* claimed on the input, or -1 */
    aom_window *window; /* through which a GPU sees the input, or NULL */
} aom_ports;

static inline bool aom_ports_input_is_on_gpu(const aom_ports *ports)
{
    return aom_stream_describe(ports->input)->location >= 0;
}

/* Opens what it can, and changes nothing in any. */
void aom_ports_open(aom_ports *ports, const char *directory, const aom_loop_settings *settings,
                    bool writable);
void aom_ports_close(aom_ports *ports);

/* The shapes of the streams that are open, or that the output will be created with. */
aom_sides aom_ports_sides(const aom_ports *ports, const aom_loop_settings *settings);
/* Whether the streams that are open can serve, whatever their shapes. */
int aom_ports_check(const aom_ports *ports, const aom_loop_settings *settings, aom_error *error);

typedef struct aom_geometry {
    aom_type type; /* of the input */
    aom_shape input, output;
    size_t modes;
} aom_geometry;

aom_geometry aom_ports_geometry(const aom_ports *ports, size_t modes);

/* If the settings ask for it and it is absent. The recipe is resolved. */
int aom_ports_create_output(aom_ports *ports, const char *directory, const aom_recipe *recipe,
                            aom_error *error);
/* With all open: becomes the output's only writer, and claims a semaphore if one is needed.
 * EAGAIN: none is free just now. */
int aom_ports_take(aom_ports *ports, const aom_loop_settings *settings, aom_error *error);
/* Whether what was taken is still the loop's. */
int aom_ports_verify(const aom_ports *ports, aom_error *error);

#endif
