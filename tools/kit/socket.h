/* Which daemon a program talks to unless it is told. */
#ifndef KIT_SOCKET_H
#define KIT_SOCKET_H

#include <stdlib.h>

#include <aomatmul/control.h>

static inline const char *kit_usual_socket(void)
{
    const char *socket = getenv("AOMATMUL_SOCKET");
    return socket && *socket ? socket : AOM_DEFAULT_SOCKET;
}

#endif
