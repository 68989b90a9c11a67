/* The body of the frame's thread. */
#ifndef AOM_LOOP_PATH_SERVE_H
#define AOM_LOOP_PATH_SERVE_H

/* Its argument is the aom_path. */
void *aom_path_serve(void *argument);

#endif
