/* `doctor`. */
#include <fcntl.h>
#include <unistd.h>

#include "ctl/ctl.h"
#include "ctl/doctor/findings.h"
#include "ctl/fields.h"
#include "kit/print.h"

static void print_finding(const json_t *finding)
{
    kit_line("%-8s %-18s %s", ctl_text_at(finding, "verdict"), ctl_text_at(finding, "check"),
             ctl_text_at(finding, "found"));
    if (ctl_has(finding, "remedy"))
        kit_line("%27s remedy: %s", "", ctl_text_at(finding, "remedy"));
}

int ctl_doctor(ctl_session *session, char **words, aom_error *error)
{
    (void)words;
    const char *root = ctl_text_at(session->options, "root");
    int folder = open(*root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return aom_fail_system(error, errno, "--root %s", root);
    close(folder);
    json_t *findings = json_array();
    if (!findings)
        return aom_fail_memory(error);
    ctl_examine_host(root, findings);
    ctl_examine_gpus(findings);
    if (session->json)
        return kit_print_new_json(json_pack("{s:o}", "checks", findings), error);
    for (size_t i = 0; i < json_array_size(findings); i++)
        print_finding(json_array_get(findings, i));
    json_decref(findings);
    return 0;
}
