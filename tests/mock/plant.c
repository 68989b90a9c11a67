/* Preloaded into the daemon, plants the fault that $PLANT names in each post of a semaphore. */
#include <dlfcn.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int sem_post(sem_t *semaphore)
{
    const char *fault = getenv("PLANT");
    if (fault && strcmp(fault, "allocation") == 0) {
        void *volatile memory = malloc(1);
        free(memory);
    } else if (fault && strcmp(fault, "call") == 0) {
        syscall(SYS_getuid);
    } else if (fault && strcmp(fault, "sleep") == 0) {
        usleep(1);
    }
    int (*post)(sem_t *) = dlsym(RTLD_NEXT, "sem_post");
    return post(semaphore);
}
