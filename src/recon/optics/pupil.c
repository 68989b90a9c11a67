#include "recon/optics/pupil.h"

#include <math.h>

/* From the centre of an interval of that length. */
static double gap(double distance, double length)
{
    return fmax(fabs(distance) - length / 2, 0);
}

/* The area under the unit circle, from 0 to x. */
static double under_arc(double x)
{
    return (x * sqrt(1 - x * x) + asin(x)) / 2;
}

/* The unit disc's area in the rectangle from the origin to (x, y), with the sign of x y. */
static double corner_area(double x, double y)
{
    double width = fmin(fabs(x), 1), height = fmin(fabs(y), 1);
    double flat = fmin(width, sqrt(1 - height * height));
    return copysign(flat * height + under_arc(width) - under_arc(flat), x * y);
}

static double disc_share(double radius, double x, double y, double side)
{
    double half = side / 2;
    if (hypot(gap(x, side), gap(y, side)) >= radius)
        return 0;
    if (hypot(fabs(x) + half, fabs(y) + half) <= radius)
        return 1;
    double left = (x - half) / radius, right = (x + half) / radius;
    double low = (y - half) / radius, high = (y + half) / radius;
    double area = corner_area(right, high) - corner_area(left, high) - corner_area(right, low) +
                  corner_area(left, low);
    return area * (radius / side) * (radius / side);
}

/* An interval along one axis of the mask, in pixels from its edge, and the pixels that it meets. */
typedef struct span {
    double low, high;
    size_t first, end;
} span;

static span span_of(const aom_pupil *pupil, double centre, double half)
{
    double size = (double)pupil->mask_size;
    double low = ((centre - half) / pupil->diameter + 0.5) * size;
    double high = ((centre + half) / pupil->diameter + 0.5) * size;
    return (span){low, high, (size_t)fmin(fmax(low, 0), size),
                  (size_t)fmin(fmax(floor(high) + 1, 0), size)};
}

static double overlap(span along, size_t pixel)
{
    return fmin(along.high, (double)pixel + 1) - fmax(along.low, (double)pixel);
}

static double mask_share(const aom_pupil *pupil, double x, double y, double side)
{
    span across = span_of(pupil, x, side / 2), up = span_of(pupil, y, side / 2);
    double sum = 0;
    for (size_t row = up.first; row < up.end; row++)
        for (size_t column = across.first; column < across.end; column++)
            sum += pupil->mask[row * pupil->mask_size + column] * overlap(up, row) *
                   overlap(across, column);
    return sum / ((across.high - across.low) * (up.high - up.low));
}

double aom_pupil_transmission(const aom_pupil *pupil, double x, double y, double side)
{
    double radius = pupil->diameter / 2;
    double share = pupil->mask ? mask_share(pupil, x, y, side)
                               : disc_share(radius, x, y, side) -
                                     disc_share(radius * pupil->obstruction, x, y, side);
    return fmin(fmax(share, 0), 1);
}

static bool mask_is_near(const aom_pupil *pupil, double x, double y, double distance)
{
    span across = span_of(pupil, x, distance), up = span_of(pupil, y, distance);
    double pixel = pupil->diameter / (double)pupil->mask_size;
    double first = (pixel - pupil->diameter) / 2;
    for (size_t row = up.first; row < up.end; row++)
        for (size_t column = across.first; column < across.end; column++)
            if (pupil->mask[row * pupil->mask_size + column] > 0 &&
                hypot(gap(first + (double)column * pixel - x, pixel),
                      gap(first + (double)row * pixel - y, pixel)) <= distance)
                return true;
    return false;
}

bool aom_pupil_is_near(const aom_pupil *pupil, double x, double y, double distance)
{
    if (pupil->mask)
        return mask_is_near(pupil, x, y, distance);
    double radius = pupil->diameter / 2, out = hypot(x, y);
    return out <= radius + distance && out >= radius * pupil->obstruction - distance;
}
