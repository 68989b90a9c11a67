/* `top`: asking for the status again and again, while keys and signals are heeded. */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "ctl/ctl.h"
#include "ctl/fields.h"
#include "ctl/signals.h"
#include "ctl/view/screen.h"
#include "kit/print.h"

#define REFRESH (250 * AOM_MS)
#define SILENCE (2 * AOM_SECOND) /* after which old figures must not pass for live ones */

enum {
    SOCKET,
    SIGNALS,
    KEYS,
    WATCHED
};

typedef struct view {
    ctl_session *session;
    const char *loop; /* NULL for all */
    ctl_terminal terminal;
    struct pollfd watched[WATCHED]; /* the socket only while an answer is owed */
    json_t *status;
    size_t index;
    aom_error trouble; /* none while its code is 0 */
    int64_t due;       /* when to ask again, or to give up waiting */
    bool quit;
} view;

static void note_answer(view *it, int code)
{
    it->watched[SOCKET].fd = -1;
    it->due = aom_now() + REFRESH;
    it->trouble.code = code;
    if (code == 0)
        return;
    aom_control_close(it->session->control);
    it->session->control = NULL;
}

static void ask(view *it)
{
    ctl_session *session = it->session;
    aom_message request = aom_request_create("status", it->loop);
    int code = session->control
                   ? 0
                   : aom_control_connect(session->socket, &session->control, &it->trouble);
    if (code == 0)
        code = aom_control_send(session->control, &request, &it->trouble);
    aom_message_clear(&request);
    if (code != 0) {
        note_answer(it, code);
        return;
    }
    it->watched[SOCKET].fd = aom_control_socket(session->control);
    it->due = aom_now() + SILENCE;
}

static void take_answer(view *it)
{
    aom_message result;
    aom_progress unused;
    note_answer(it, aom_control_receive(it->session->control, &result, &unused, &it->trouble));
    if (result.body) {
        json_decref(it->status);
        it->status = json_incref(result.body);
    }
    aom_message_clear(&result);
}

static void take_key(view *it)
{
    char key = '\0';
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q')
        it->quit = true;
    it->index += key == '\t';
}

static void take_signal(view *it)
{
    int number = ctl_signals_take(it->watched[SIGNALS].fd);
    if (number == SIGTSTP) {
        ctl_terminal_leave(&it->terminal);
        raise(SIGSTOP);
        ctl_terminal_enter(&it->terminal);
    } else if (number != SIGWINCH && number != 0) {
        it->quit = true;
    }
}

/* Returns whether the screen is out of date. */
static bool step(view *it)
{
    int64_t wait = aom_earlier(it->due - aom_now(), SILENCE);
    if (poll(it->watched, WATCHED, wait > 0 ? (int)(wait / AOM_MS) + 1 : 0) > 0) {
        if (it->watched[SOCKET].revents)
            take_answer(it);
        if (it->watched[KEYS].revents)
            take_key(it);
        if (it->watched[SIGNALS].revents)
            take_signal(it);
        return true;
    }
    if (it->watched[SOCKET].fd < 0) {
        ask(it);
    } else {
        aom_error_set(&it->trouble, ETIMEDOUT, "aomatmuld does not answer");
        it->due = aom_now() + SILENCE;
    }
    return it->trouble.code != 0;
}

static int watch(view *it, aom_error *error)
{
    int code = ctl_signals_divert((const int[]){SIGWINCH, SIGTSTP, SIGQUIT, 0},
                                  &it->watched[SIGNALS].fd, error);
    if (code != 0)
        return code;
    ctl_terminal_enter(&it->terminal);
    it->watched[KEYS].fd = it->terminal.keys ? STDIN_FILENO : -1;
    for (bool stale = true; !it->quit && !ferror(stdout); stale = step(it)) {
        if (!ctl_loop_at(it->status, it->index))
            it->index = 0;
        if (stale)
            ctl_screen_draw(&it->terminal, it->status, it->index,
                            it->trouble.code != 0 ? it->trouble.message : NULL);
    }
    ctl_terminal_leave(&it->terminal);
    close(it->watched[SIGNALS].fd);
    return 0;
}

int ctl_top(ctl_session *session, char **words, aom_error *error)
{
    view it = {.session = session,
               .loop = words[0],
               .watched = {{-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}}};
    int code = ctl_fetch_status(session, it.loop, &it.status, error);
    if (code == 0 && session->json)
        kit_print_json(it.status);
    else if (code == 0 && !ctl_terminal_is_there())
        ctl_screen_print(it.status);
    else if (code == 0)
        code = watch(&it, error);
    json_decref(it.status);
    return code;
}
