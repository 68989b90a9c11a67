#include "base/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The variable is inherited by children whose standard error goes elsewhere. */
static bool journal_is_listening(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    if (!journal || fstat(STDERR_FILENO, &file) != 0)
        return false;
    char ours[48];
    snprintf(ours, sizeof ours, "%lu:%lu", (unsigned long)file.st_dev, (unsigned long)file.st_ino);
    return strcmp(journal, ours) == 0;
}

void aom_log(aom_log_level level, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    /* Names come from users and files; none may start a line of its own or steer a terminal. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';

    if (journal_is_listening()) {
        fprintf(stderr, "<%d>%s\n", (int)level, text);
        return;
    }
    const char *label = level == AOM_LOG_ERROR     ? "error: "
                        : level == AOM_LOG_WARNING ? "warning: "
                                                   : "";
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, label, text);
}
