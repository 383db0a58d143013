/* Runs what `ravel compile` made of tint.rv on the board, with no library, and checks it against plain loops. */
#include "tint.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { PIXELS = 6 * 7, CHANNELS = 3 };

int main(void) {
    static char work[TINT_WORK_BYTES + 1];
    uint8_t image[PIXELS * CHANNELS];
    int32_t gain = 3;
    double totals[CHANNELS] = {0}, all = 0;
    for (int i = 0; i < PIXELS * CHANNELS; i++) {
        image[i] = (uint8_t)(i * 37 % 200 + (i % CHANNELS == 1 ? 50 : 0));
        totals[i % CHANNELS] += image[i] * gain;
    }
    for (int k = 0; k < CHANNELS; k++) all += exp(totals[k] / 4096);

    float shares[CHANNELS];
    int64_t strongest;
    bool agrees = !tint(image, &gain, shares, &strongest, work) && strongest == 1;
    for (int k = 0; agrees && k < CHANNELS; k++) agrees = fabs(shares[k] - exp(totals[k] / 4096) / all) < 1e-6;
    gain = INT32_MAX;
    const char *message = tint(image, &gain, shares, &strongest, work);
    agrees &= message && strstr(message, "overflow");
    puts(agrees ? "The compiled function agrees" : "The compiled function is wrong");
    return !agrees;
}
