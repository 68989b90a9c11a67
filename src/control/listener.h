/* Owning a socket's path. */
#ifndef AOM_CONTROL_LISTENER_H
#define AOM_CONTROL_LISTENER_H

#include <stdbool.h>
#include <sys/stat.h>

#include "control/wire.h"

typedef struct aom_listener {
    struct sockaddr_un address;
    int lock;         /* PATH.lock, which a dead daemon no longer holds */
    int socket;       /* -1 until it listens */
    struct stat file; /* the socket's; zeros until then */
} aom_listener;

/* Takes the path, unless a daemon has it, and clears away what a dead one left. */
int aom_listener_claim(aom_listener *listener, const char *path, aom_error *error);
/* Whether a daemon has claimed that path, even one that does not listen yet. */
bool aom_listener_is_claimed(const char *path);
/* Makes the socket, with mode 0660. It does not block. */
int aom_listener_listen(aom_listener *listener, aom_error *error);
/* Removes both files if they are still its own, at any time after a successful claim. Closes
 * nothing but the lock. */
void aom_listener_withdraw(aom_listener *listener);

#endif
