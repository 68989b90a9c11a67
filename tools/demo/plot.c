#include "demo/plot.h"

#include <math.h>
#include <stdio.h>

enum {
    WIDTH = 70,
    HEIGHT = 10
};

void demo_plot(const demo_night *night, size_t switched)
{
    double level[WIDTH], least = INFINITY, most = 0;
    for (size_t x = 0; x < WIDTH; x++) {
        level[x] =
            demo_night_residual(night, x * night->frames / WIDTH, (x + 1) * night->frames / WIDTH);
        least = fmin(least, level[x]);
        most = fmax(most, level[x]);
    }
    double step = pow(most / least, 1.0 / (HEIGHT - 1));
    puts("\n  The wavefront's RMS, on a logarithmic scale:\n");
    for (int y = HEIGHT - 1; y >= 0; y--) {
        double middle = least * pow(step, y);
        char row[WIDTH];
        int used = 0;
        for (int x = 0; x < WIDTH; x++) {
            row[x] = level[x] > middle / sqrt(step) ? '#' : ' ';
            used = row[x] == ' ' ? used : x + 1;
        }
        printf("  %5.0f nm |%.*s\n", middle, used, row);
    }
    int closed = (int)((size_t)DEMO_OPEN_FRAMES * WIDTH / night->frames);
    int second = (int)(switched * WIDTH / night->frames);
    printf("%12s%-*s%-*s%s\n", "", closed, "open", second - closed, "^ closed", "^ second matrix");
}
