/* Preloaded into the daemon, writes to the file $GAUGE how many bytes it has allocated, whenever a
 * client connects. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

struct sockaddr;
int accept4(int listener, struct sockaddr *address, unsigned *length, int flags);

__attribute__((visibility("default"))) int accept4(int listener, struct sockaddr *address,
                                                   unsigned *length, int flags)
{
    struct mallinfo2 heap = mallinfo2();
    const char *path = getenv("GAUGE");
    /* In place and of one length, so that a reader never finds it empty. */
    FILE *file = path ? fopen(path, "r+e") : NULL;
    if (file) {
        fprintf(file, "%20zu", heap.uordblks + heap.hblkhd);
        fclose(file);
    }
    int (*next)(int, struct sockaddr *, unsigned *, int) = dlsym(RTLD_NEXT, "accept4");
    return next(listener, address, length, flags);
}
