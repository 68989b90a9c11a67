#include "loop/keys.h"

#include <sched.h>
#include <string.h>

#include "array/fit.h"
#include "engine/engine.h"

#define AT(field) offsetof(aom_loop_settings, field)

const char *const aom_array_key_names[] = {"matrix", "reference", "offset", NULL};
static const char *const precisions[] = {"f32", NULL};
static const char *const waits[] = {"spin", "block", NULL};
static const char *const starts[] = {"input", "sync", NULL};

/* clang-format off */
const aom_option aom_loop_options[] = {
    {"name", AOM_OPTION_NAME, AT(name), .required = true, .most = AOM_NAME_BYTES - sizeof "_sync",
     .help = "Names the loop in commands, and its stream `<name>_sync`."},
    {"input", AOM_OPTION_NAME, AT(input), .required = true, .most = AOM_NAME_BYTES - 1,
     .help = "The sensor's stream, of any real pixel type."},
    {"output", AOM_OPTION_NAME, AT(output), .required = true, .most = AOM_NAME_BYTES - 1,
     .help = "The mirror's stream, of float32."},
    {"matrix", AOM_OPTION_ARRAY, AT(array[AOM_KEY_MATRIX]), .required = true,
     .help = "The control matrix."},
    {"orientation", AOM_OPTION_CHOICE, AT(orientation), .choices = aom_orientation_names,
     .help = "What the matrix's first axis counts, in NumPy's order. A square one needs this."},
    {"reference", AOM_OPTION_ARRAY, AT(array[AOM_KEY_REFERENCE]),
     .help = "Subtracted from each frame before the multiplication."},
    {"alpha", AOM_OPTION_REAL, AT(alpha), .fallback = 1, .least = -1e30, .most = 1e30,
     .help = "Multiplies the matrix's result."},
    {"offset", AOM_OPTION_ARRAY, AT(array[AOM_KEY_OFFSET]),
     .help = "Added to each command."},
    {"create_output", AOM_OPTION_FLAG, AT(create_output),
     .help = "Create the output if it is absent, instead of waiting for it."},
    {"output_shape", AOM_OPTION_INTEGERS, AT(output_shape), .least = 1, .most = INT_MAX,
     .help = "Of a created output, in milk's order, fastest axis first. Default: `[M, 1]`."},
    {"output_keywords", AOM_OPTION_INTEGER, AT(output_keywords), .fallback = 6000, .most = 65535,
     .help = "Keyword slots of a created output. milk replaces one whose number is not its own."},
    {"devices", AOM_OPTION_WORDS, AT(devices),
     .help = "`\"cpu\"` or `\"cuda:N\"` for each partition. Default: one, chosen by size."},
    {"engine", AOM_OPTION_CHOICE, AT(engine), .choices = aom_engine_names,
     .help = "`\"auto\"` is `\"simd\"` on the CPU and `\"resident\"` on a GPU."},
    {"precision", AOM_OPTION_CHOICE, AT(precision), .choices = precisions,
     .help = "How the matrix is stored."},
    {"split", AOM_OPTION_CHOICE, AT(split), .choices = aom_axis_names,
     .help = "What the partitions share out. `\"auto\"` takes rows if there are enough."},
    {"layout", AOM_OPTION_CHOICE, AT(layout), .choices = aom_axis_names,
     .help = "What lies contiguous in memory for `\"blas\"` and `\"cublas\"`."},
    {"isa", AOM_OPTION_CHOICE, AT(isa), .choices = aom_isa_names,
     .help = "The instruction set of `\"simd\"`. `\"auto\"` takes the widest."},
    {"wait", AOM_OPTION_CHOICE, AT(wait), .choices = waits,
     .help = "Poll while frames are flowing, or always sleep on the semaphore."},
    {"cores", AOM_OPTION_INTEGERS, AT(cores), .most = CPU_SETSIZE - 1,
     .help = "A core for each partition's thread."},
    {"priority", AOM_OPTION_INTEGER, AT(priority), .least = 1, .most = 99,
     .help = "Runs those threads as `SCHED_FIFO`."},
    {"semaphore", AOM_OPTION_INTEGER, AT(semaphore), .fallback = -1, .most = 65535,
     .help = "The input's semaphore to claim, if it is free. Default: the first that is."},
    {"handshake.start", AOM_OPTION_CHOICE, AT(start), .choices = starts,
     .help = "What starts a frame: the input, or a post on semaphore 1 of `<name>_sync`."},
    {"handshake.gate", AOM_OPTION_FLAG, AT(gate),
     .help = "Hold each result until a client posts semaphore 4."},
    {"handshake.gate_timeout", AOM_OPTION_REAL, AT(gate_timeout), .fallback = 5, .least = 1e-6,
     .most = 1e6, .help = "Seconds after which a held result is dropped."},
    {0},
};
/* clang-format on */

_Static_assert(sizeof aom_loop_options / sizeof *aom_loop_options <= AOM_MAX_OPTIONS, "origins");

int aom_settings_blame(const aom_loop_settings *settings, const char *key, aom_error *error)
{
    const char *origin = settings->origin.text;
    const aom_option *option = NULL;
    if (key && aom_option_find(aom_loop_options, key, &option, NULL) == 0 &&
        settings->origins[option - aom_loop_options].text[0])
        origin = settings->origins[option - aom_loop_options].text;
    return aom_error_prepend(error, error->code, "%s%sloop \"%s\"", origin, *origin ? ": " : "",
                             settings->name);
}

bool aom_is_sync_of(const char *stream, const char *loop)
{
    return strncmp(stream, loop, strlen(loop)) == 0 && strcmp(stream + strlen(loop), "_sync") == 0;
}

/* The key that is at fault, or NULL. */
static const char *find_fault(const aom_loop_settings *settings, aom_error *error)
{
    for (size_t i = 0; i < settings->devices.count; i++) {
        int device;
        if (aom_device_parse(settings->devices.each[i], settings->engine, &device, error) != 0)
            return "devices";
    }
    size_t partitions = aom_settings_partitions(settings);
    if (settings->cores.count > 0 && settings->cores.count != partitions) {
        aom_error_set(error, EINVAL, "`cores` needs one entry for each partition: %zu, not %zu",
                      partitions, settings->cores.count);
        return "cores";
    }
    if (settings->output_shape.count > 2) {
        aom_error_set(error, EINVAL, "`output_shape` has one or two lengths, not %zu",
                      settings->output_shape.count);
        return "output_shape";
    }
    if (strcmp(settings->input, settings->output) == 0) {
        aom_error_set(error, EINVAL, "the output is the input, so the loop would answer itself");
        return "output";
    }
    bool input = aom_is_sync_of(settings->input, settings->name);
    if (input || aom_is_sync_of(settings->output, settings->name)) {
        aom_error_set(error, EINVAL, "\"%s_sync\" is the loop's own stream; rename the loop",
                      settings->name);
        return input ? "input" : "output";
    }
    return NULL;
}

int aom_settings_check(const aom_loop_settings *settings, aom_error *error)
{
    const char *key = find_fault(settings, error);
    return key ? aom_blame(settings, key, error) : 0;
}
