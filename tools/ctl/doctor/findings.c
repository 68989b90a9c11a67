#include "ctl/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "kit/print.h"

void ctl_find(const ctl_check *check, ctl_verdict verdict, const char *format, ...)
{
    static const char *const verdicts[] = {"ok", "warning", "unknown"};
    char found[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(found, sizeof found, format, args);
    va_end(args);
    json_array_append_new(check->findings,
                          json_pack("{s:s, s:s, s:o, s:s?}", "check", check->name, "verdict",
                                    verdicts[verdict], "found", kit_json_text(found), "remedy",
                                    verdict == CTL_GOOD ? NULL : check->remedy));
}
