/* A telescope, its adaptive optics and its atmosphere, as covariance.h and mmse.h model them.
 *
 * Lengths are in metres and angles in arcseconds. A position (x, y) is in the pupil's plane, from
 * its centre. Every grid is square and centred there: of n points at a pitch p, number i lies at
 * (i - (n - 1) / 2) p. Grids and images are stored by rows: element [iy][ix], with x fastest, and
 * both coordinates growing with their index.
 *
 * Stars are at infinity, and light goes straight. At pupil position r, a star in direction t has
 * the phase
 *
 *     phi(r) = sum over layers of layer(r + height t) + mirror(r + height t)     (t in radians)
 *
 * so the mirror's shape is ADDED, and a correcting command is minus the turbulence. Phase is 2 pi /
 * wavelength times optical path. Laser guide stars, delay, scintillation and diffraction in the
 * sensor are not modelled. */
#ifndef AOMATMUL_TELESCOPE_H
#define AOMATMUL_TELESCOPE_H

#include <stdbool.h>
#include <stddef.h>

#include "array.h"
#include "error.h"

#define AOM_ARCSECOND 4.84813681109535993590e-6 /* in radians */

#define AOM_MAX_SENSORS 16
#define AOM_MAX_LAYERS 64
#define AOM_MAX_TARGETS 64

typedef struct aom_direction {
    double x, y;
} aom_direction;

/* Averages over the pupil are weighted by its transmission. */
typedef struct aom_pupil {
    double diameter;
    double obstruction; /* the central one's diameter over the pupil's; 0 with a mask */
    /* NULL, or in place of the disc, an image of mask_size x mask_size uniform square pixels, from
     * 0 (opaque) to 1. Its side is `diameter`. It remains the caller's. */
    const float *mask;
    size_t mask_size;
} aom_pupil;

/* A Shack-Hartmann sensor. A slope is the gradient of the optical path, averaged over the WHOLE of
 * a square subaperture, however much of it is lit: an angle, positive where the path grows with x
 * (or y). That is the mean over one edge less the mean over the opposite edge, over the pitch. */
typedef struct aom_sensor {
    int subapertures;    /* across the grid of their centres */
    double pitch;        /* and a subaperture's side; 0: the pupil's diameter / subapertures */
    double illumination; /* one is valid if its mean transmission is at least this; default 0.5 */
    aom_direction star;
    double noise; /* rms of every slope, in arcseconds, each independent of the others */
} aom_sensor;

/* With (u, v) the distance from an actuator in pitches, its influence is f(u) f(v), and 1 at its
 * peak. The mirror's shape is the sum of influences times commands. */
typedef enum aom_influence {
    AOM_INFLUENCE_GAUSSIAN, /* f(u) = coupling^(u^2); the default */
    AOM_INFLUENCE_BILINEAR, /* f(u) = max(0, 1 - |u|) */
} aom_influence;

typedef struct aom_mirror {
    int actuators; /* across their grid */
    double pitch;  /* 0: the pupil's diameter / (actuators - 1) */
    aom_influence influence;
    double coupling; /* the Gaussian's value at the next actuator; default 0.15 */
    double height;   /* to which the mirror is conjugate */
    /* An actuator is valid if light from a target or a guide star passes within so many pitches of
     * it. Default 0.75. */
    double margin;
} aom_mirror;

typedef struct aom_layer {
    double height;   /* along the line of sight */
    double fraction; /* of the phase's variance; they must add up to 1 within 1 %, and are scaled */
} aom_layer;

/* Independent layers of von Karman turbulence. Each has the phase spectrum
 * fraction 0.0228956 r0^(-5/3) (f^2 + outer_scale^-2)^(-11/6), with f in cycles a metre. */
typedef struct aom_atmosphere {
    double r0;          /* along the line of sight */
    double wavelength;  /* of r0; default 500e-9 */
    double outer_scale; /* L0; INFINITY for Kolmogorov turbulence; default 25 */
    int layers;         /* default: one, on the ground */
    aom_layer layer[AOM_MAX_LAYERS];
} aom_atmosphere;

typedef struct aom_target {
    aom_direction direction;
    double weight; /* in the mean variance that the reconstructor minimises; 0: only predicted */
} aom_target;

typedef struct aom_science {
    double wavelength; /* of budgets; default 1.65e-6 */
    int targets;       /* default: one, on the axis */
    aom_target target[AOM_MAX_TARGETS];
} aom_science;

typedef enum aom_packing {
    AOM_PACK_VALID, /* only the valid elements, in the grid's order; the default */
    AOM_PACK_GRID,  /* all of the grid; matrices have zeros for those that are not valid */
} aom_packing;

/* A slope vector has one sensor after another, each with all its x slopes and then all its y
 * slopes. A command vector has the actuators. */
typedef struct aom_vectors {
    aom_packing slopes, commands;
    bool interleaved; /* instead, each subaperture's x slope is followed by its y slope */
    /* Either may be negative, for a device that counts the other way. */
    double slope_unit;   /* arcseconds for a slope of 1, such as a pixel's scale; default 1 */
    double command_unit; /* metres of optical path for a command of 1; default 1e-6. A command in
                          * micrometres of a reflecting surface has 2e-6. */
} aom_vectors;

/* The phase is known at the points of a grid. Each stands for the square cell around it, and is
 * weighted by that cell's mean transmission; it is valid if that is not 0. The cells must cover the
 * pupil. With both left 0, they tile the first sensor's subapertures, four or more to the finest
 * pitch of sensors and mirror, which gives averages over the pupil to a few percent. */
typedef struct aom_sampling {
    int points;   /* across; 0: enough */
    double pitch; /* 0: the pupil's diameter / points */
} aom_sampling;

typedef struct aom_telescope {
    aom_pupil pupil;
    int sensors; /* default 1 */
    aom_sensor sensor[AOM_MAX_SENSORS];
    aom_mirror mirror;
    aom_atmosphere atmosphere;
    aom_science science;
    aom_vectors vectors;
    aom_sampling sampling;
} aom_telescope;

/* Sets the defaults, those of every sensor and target (weight 1) included, and zeros. It is left to
 * give pupil.diameter, sensor[].subapertures, mirror.actuators and atmosphere.r0. */
AOM_API void aom_telescope_init(aom_telescope *telescope);

/* EINVAL for impossible optics. The message starts with the field, such as "sensor[1].noise". Every
 * call that takes a telescope checks it so. */
AOM_API int aom_telescope_check(const aom_telescope *telescope, aom_error *error);

/* Reads and checks a description in libconfig's syntax, and the mask that it names. Errors give the
 * file and line. `aomatmul-recon keys` lists the keys. The fields may be changed afterwards. */
AOM_API int aom_telescope_load(const char *path, aom_telescope **telescope, aom_error *error);
/* Only for what aom_telescope_load made, whose mask goes with it. Accepts NULL. */
AOM_API void aom_telescope_free(aom_telescope *telescope);

/* One of the telescope's grids, with its defaults worked out. */
typedef struct aom_grid {
    size_t across;
    double pitch;
    size_t valid; /* how many of its elements are */
    /* float64 (across, across), 0 where an element is not valid. Elsewhere it has the mean
     * transmission of a subaperture or a phase point's cell, and 1 for an actuator. */
    aom_array map;
} aom_grid;

typedef struct aom_geometry {
    size_t slopes, commands; /* the lengths of the vectors, as they are packed */
    int sensors;
    aom_grid sensor[AOM_MAX_SENSORS];
    aom_grid mirror;
    aom_grid phase;
} aom_geometry;

/* A failure leaves `geometry` all zero, and that may be freed. */
AOM_API int aom_telescope_geometry(const aom_telescope *telescope, aom_geometry *geometry,
                                   aom_error *error);
AOM_API void aom_geometry_free(aom_geometry *geometry);

#endif
