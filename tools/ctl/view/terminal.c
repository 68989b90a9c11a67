#include "ctl/view/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The second screen, with no cursor and with long lines cut; and the way back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[H\033[J\033[?7h\033[?25h\033[?1049l"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* By name, since a remote login often brings a locale that this host has not installed. */
static bool shows_utf8(void)
{
    const char *locale = variable("LC_ALL") ?: variable("LC_CTYPE") ?: variable("LANG");
    return locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

bool ctl_terminal_is_there(void)
{
    const char *kind = variable("TERM");
    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void ctl_terminal_enter(ctl_terminal *terminal)
{
    terminal->graphic = shows_utf8() && !variable("NO_COLOR");
    terminal->keys = tcgetattr(STDIN_FILENO, &terminal->before) == 0;
    if (terminal->keys) {
        struct termios raw = terminal->before;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        raw.c_cc[VMIN] = 1;
        raw.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    fputs(ENTER, stdout);
}

void ctl_terminal_leave(const ctl_terminal *terminal)
{
    fputs(LEAVE, stdout);
    fflush(stdout);
    if (terminal->keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->before);
}

void ctl_terminal_measure(ctl_terminal *terminal)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    terminal->columns = size.ws_col > 0 ? size.ws_col : 80;
    terminal->rows = size.ws_row > 0 ? size.ws_row : 24;
}

int ctl_terminal_put(const char *lines, int row, int column, int end)
{
    for (; *lines && row < end; row++) {
        int length = (int)strcspn(lines, "\n");
        printf("\033[%d;%dH\033[K%.*s", row + 1, column + 1, length, lines);
        lines += length + (lines[length] == '\n');
    }
    return row;
}

void ctl_terminal_clear(int row, int end)
{
    for (; row < end; row++)
        printf("\033[%d;1H\033[K", row + 1);
}
