/* The reference tables of docs/configuration.md, from the tables that the parser uses. */
#ifndef AOM_DAEMON_KEYS_PAGE_H
#define AOM_DAEMON_KEYS_PAGE_H

#include <stdio.h>

void aom_print_keys(FILE *out);

#endif
