/* A telescope's description, which may name the mask "pupil.txt". */
#include <string.h>

#include "fuzz/harness.h"
#include "recon/description.h"

static void furnish(void)
{
    static const char mask[] = "0.0 1\n1 0.5\n";
    fuzz_write(fuzz_path("pupil.txt").text, mask, strlen(mask));
}

static bool attempt(const char *data, size_t size)
{
    /* An input must not get a file outside the scratch folder opened, even through an escape. */
    if (memchr(data, '/', size) || memchr(data, '\\', size))
        return false;
    aom_path_text path = fuzz_path("main.conf");
    fuzz_write(path.text, data, size);
    aom_error error = {0};
    aom_description *description = NULL;
    int code = aom_description_read(path.text, &description, &error);
    if (code != 0) {
        require_refusal(code, &error, ".conf:");
        require(!description);
        return false;
    }
    json_t *settings = aom_description_json(description);
    require(json_array_size(json_object_get(settings, "sensors")) ==
            (size_t)description->telescope.sensors);
    require_ok(aom_telescope_check(&description->telescope, &error));
    json_decref(settings);
    aom_description_free(description);
    return true;
}

static void sow(fuzz_bed *bed)
{
    fuzz_sow_texts(
        bed, (const char *[]){
                 "pupil={diameter=8;obstruction=.1};sensors={subapertures=4};mirror={actuators=5};"
                 "atmosphere={r0=.1;L0=\"infinity\"}",
                 "pupil={diameter=2;mask=\"pupil.txt\"};mirror={actuators=3;height=1e3};\n"
                 "sensors=({subapertures=2;star=[1,2]},{subapertures=3;noise=.1});\n"
                 "atmosphere={seeing=1};layers=({height=0;fraction=.5},{height=9;fraction=.5});\n"
                 "targets=({direction=[0,1]},{weight=0});vectors={slopes=\"grid\"};"
                 "sampling={points=8}",
                 NULL});
    fuzz_sow_words(bed, (const char *[]){"1e999", "= {};", "= ();", ",{}", "= true;", NULL});
    for (const aom_option *key = aom_description_keys; key->key; key++) {
        const char *dot = strchr(key->key, '.');
        fuzz_sow_words(
            bed, (const char *[]){aom_path_format("%s = 1;", dot ? dot + 1 : key->key).text, NULL});
    }
}

const fuzz_target target = {
    .most_bytes = 1024, .brief_runs = 5000, .furnish = furnish, .sow = sow, .attempt = attempt};
