#include "loop/keys.h"

#include <float.h>
#include <sched.h>

#include "array/fit.h"
#include "engine/engine.h"

#define AT(field) offsetof(aom_loop_settings, field)
#define NAME(field) AOM_OPTION_NAME, AT(field), .most = AOM_NAME_BYTES - 1
#define MATRIX(key) AOM_OPTION_ARRAY, AT(array[key]), .live = true
#define VECTOR(key, lowest) MATRIX(key), .least = (lowest), .most = FLT_MAX
#define ORIENTATION(key)                                                                           \
    AOM_OPTION_CHOICE, AT(orientation[key]), .live = true, .choices = aom_orientation_names

static const char *const waits[] = {"spin", "block", NULL};
static const char *const actions[] = {"hold", "ramp", NULL};
static const char *const starts[] = {"input", "sync", NULL};

/* clang-format off */
const aom_option aom_loop_options[] = {
    {"name", AOM_OPTION_NAME, AT(name), .required = true, .most = AOM_NAME_BYTES - sizeof "_sync",
     .help = "Names the loop in commands, and its stream `<name>_sync`."},
    {"input", NAME(input), .required = true,
     .help = "The sensor's stream, of any real pixel type."},
    {"output", NAME(output), .required = true, .help = "The mirror's stream, of float32."},
    {"progress", NAME(progress),
     .help = "A stream on which the camera announces its pixels as it reads them out."},
    {"slices", AOM_OPTION_INTEGER, AT(slices), .fallback = 32, .least = 2, .most = 255,
     .help = "With `progress`: how many announcements the camera makes for a frame."},
    {"dark", VECTOR(AOM_KEY_DARK, -FLT_MAX), .help = "Subtracted from the raw pixels."},
    {"flat", VECTOR(AOM_KEY_FLAT, -FLT_MAX), .help = "Then multiplies them."},
    {"mask", VECTOR(AOM_KEY_MASK, 0),
     .help = "Multiplies them and the reference. Pixels where it is 0 cost nothing."},
    {"normalize", AOM_OPTION_FLAG, AT(normalize), .live = true,
     .help = "Scale each frame, and the reference, to unit sum."},
    {"min_flux", AOM_OPTION_REAL, AT(min_flux), .live = true, .most = 1e30,
     .help = "With `normalize`, a frame whose sum is no more than this is rejected."},
    {"reference", VECTOR(AOM_KEY_REFERENCE, -FLT_MAX),
     .help = "Subtracted from each frame before the multiplication."},
    {"matrix", MATRIX(AOM_KEY_MATRIX), .required = true,
     .help = "The control matrix, from pixels to modes or actuators."},
    {"orientation", ORIENTATION(AOM_KEY_MATRIX),
     .help = "What the matrix's first axis counts, in NumPy's order. A square one needs this."},
    {"mode_norm", AOM_OPTION_FLAG, AT(mode_norm), .live = true,
     .help = "Divide each result by the sum of squares of its row, as cacao's MODENORM."},
    {"alpha", AOM_OPTION_REAL, AT(alpha), .live = true, .fallback = 1, .least = -1e30, .most = 1e30,
     .help = "Multiplies the matrix's result."},
    {"filter.gain", VECTOR(AOM_KEY_GAIN, -FLT_MAX), .leads = true,
     .help = "Adds the integrator `c = mult * c - gain * y`, **and with it the minus sign**."},
    {"filter.mult", VECTOR(AOM_KEY_MULT, -FLT_MAX), .help = "Its leak. Default: 1, for none."},
    {"filter.limit", VECTOR(AOM_KEY_LIMIT, 0), .help = "Keeps `c` between plus and minus this."},
    {"polc.response", MATRIX(AOM_KEY_RESPONSE), .leads = true,
     .help = "Turns on pseudo open-loop control: the matrix from actuators to pixels."},
    {"polc.delay", AOM_OPTION_REAL, AT(delay), .live = true, .least = 1, .most = AOM_MAX_DELAY,
     .help = "Frames from a command to the sensor's seeing it. Required with `polc`."},
    {"polc.orientation", ORIENTATION(AOM_KEY_RESPONSE),
     .help = "Of the response, whose inputs are the actuators."},
    {"projection", MATRIX(AOM_KEY_PROJECTION), .help = "The matrix from modes to actuators."},
    {"projection_orientation", ORIENTATION(AOM_KEY_PROJECTION),
     .help = "Of the projection, whose inputs are the modes."},
    {"offset", VECTOR(AOM_KEY_OFFSET, -FLT_MAX), .help = "Added to each command."},
    {"add", NAME(add), .help = "A stream that is added to each command too."},
    {"clip.min", VECTOR(AOM_KEY_MIN, -FLT_MAX), .help = "The lowest command."},
    {"clip.max", VECTOR(AOM_KEY_MAX, -FLT_MAX), .help = "The highest command."},
    {"clip.step", VECTOR(AOM_KEY_STEP, 0), .help = "The most that a command differs from the last."},
    {"start_open", AOM_OPTION_SWITCH, AT(start_open), .live = true,
     .help = "Wait for `close-loop`. Default: only with a filter."},
    {"max_gap", AOM_OPTION_REAL, AT(max_gap), .live = true, .fallback = 1, .least = 1e-3, .most = 1e6,
     .help = "Seconds without a frame after which a loop with a filter opens."},
    {"ramp_time", AOM_OPTION_REAL, AT(ramp_time), .live = true, .fallback = 0.2, .most = 60,
     .help = "Seconds for a ramp to the offset, and for fading out what the modes cannot express."},
    {"trip.rejected", AOM_OPTION_INTEGER, AT(trip_rejected), .live = true, .least = 1, .most = INT_MAX,
     .help = "Open the loop once this many frames in a row are rejected, torn or late."},
    {"trip.clipped", AOM_OPTION_INTEGER, AT(trip_clipped), .live = true, .fallback = -1, .most = INT_MAX,
     .help = "Open it when more actuators than this are clipped in every command for `clipped_time`."},
    {"trip.clipped_time", AOM_OPTION_REAL, AT(trip_clipped_time), .live = true, .most = 1e6,
     .help = "Seconds. With 0, one such command is enough."},
    {"trip.flux", AOM_OPTION_REAL, AT(trip_flux), .live = true, .least = 1e-30, .most = 1e30,
     .help = "Open it at a frame whose sum, after dark, flat and mask, is less than this."},
    {"trip.stroke", AOM_OPTION_REAL, AT(trip_stroke), .live = true, .least = 1e-30, .most = 1e30,
     .help = "Open it instead of sending a command whose distances from the offset add up to more."},
    {"on_trip", AOM_OPTION_CHOICE, AT(on_trip), .live = true, .choices = actions,
     .help = "After a trip, keep the last command or ramp to the offset."},
    {"on_stop", AOM_OPTION_CHOICE, AT(on_stop), .live = true, .choices = actions,
     .help = "The same, when the daemon stops."},
    {"publish.calibrated", NAME(outlet[AOM_OUTLET_CALIBRATED]),
     .help = "A stream for each frame before the reference is subtracted."},
    {"publish.sensor", NAME(outlet[AOM_OUTLET_SENSOR]), .help = "The same, after."},
    {"publish.modes", NAME(outlet[AOM_OUTLET_MODES]), .help = "A stream for the measured modes, `y`."},
    {"publish.state", NAME(outlet[AOM_OUTLET_STATE]), .help = "A stream for the filter's state, `c`."},
    {"create_output", AOM_OPTION_FLAG, AT(create_output),
     .help = "Create the output if it is absent, instead of waiting for it."},
    {"output_shape", AOM_OPTION_INTEGERS, AT(output_shape), .least = 1, .most = INT_MAX,
     .help = "Of a created output, in milk's order, fastest axis first. Default: `[M, 1]`."},
    {"output_keywords", AOM_OPTION_INTEGER, AT(output_keywords), .fallback = 6000, .most = 65535,
     .help = "Keyword slots of a created output. milk replaces one whose number is not its own."},
    {"devices", AOM_OPTION_WORDS, AT(devices),
     .help = "`\"cpu\"` or `\"cuda:N\"`, perhaps after `rankN:`, for each partition. Default: one, by size."},
    {"weights", AOM_OPTION_REALS, AT(weights), .least = AOM_LEAST_WEIGHT, .most = AOM_MOST_WEIGHT,
     .help = "Each partition's share of the matrix. Default: equal, or by speed on unlike devices."},
    {"engine", AOM_OPTION_CHOICE, AT(engine), .choices = aom_engine_names,
     .help = "`\"auto\"` is `\"simd\"` on the CPU and `\"resident\"` on a GPU."},
    {"precision", AOM_OPTION_CHOICE, AT(precision), .choices = aom_precision_names,
     .help = "How `matrix` is stored; sums are float32. `\"f16\"` needs `\"simd\"` or `\"resident\"`."},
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
    {"rank_cores", AOM_OPTION_INTEGERS, AT(rank_cores), .most = CPU_SETSIZE - 1,
     .help = "A core on its own host for each partition that is on another rank."},
    {"rank_deadline", AOM_OPTION_REAL, AT(rank_deadline), .fallback = 1, .least = 1e-5, .most = 10,
     .help = "Seconds that another rank has for a frame, after which the frame is missed."},
    {"semaphore", AOM_OPTION_INTEGER, AT(semaphore), .fallback = -1, .most = 65535,
     .help = "The input's semaphore to claim, if it is free. Default: the first that is."},
    {"handshake.start", AOM_OPTION_CHOICE, AT(start), .choices = starts,
     .help = "What starts a frame: the input, or a post on semaphore 1 of `<name>_sync`."},
    {"handshake.gate", AOM_OPTION_FLAG, AT(gate),
     .help = "Hold each result until a client posts semaphore 4."},
    {"handshake.gate_timeout", AOM_OPTION_REAL, AT(gate_timeout), .live = true, .fallback = 5,
     .least = 1e-6, .most = 1e6, .help = "Seconds after which a held result is dropped."},
    {.help = AOM_KEYS_COMMAND},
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

const aom_option *aom_array_option(aom_array_key key)
{
    const aom_option *option = aom_loop_options;
    while (option->kind != AOM_OPTION_ARRAY ||
           option->offset != AT(array) + key * sizeof(aom_array_setting))
        option++;
    return option;
}
