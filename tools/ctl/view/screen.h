/* What `top` shows, and where. */
#ifndef CTL_VIEW_SCREEN_H
#define CTL_VIEW_SCREEN_H

#include <jansson.h>

#include "ctl/view/terminal.h"

/* One loop of the status. `trouble`, unless it is NULL, is shown instead. */
void ctl_screen_draw(ctl_terminal *terminal, const json_t *status, size_t index,
                     const char *trouble);
/* Every loop, once and in plain text. */
void ctl_screen_print(const json_t *status);

#endif
