/* Calls motion.rv on two frames, in which a square moves. It links nothing of Ravel's. */
#include <stdio.h>
#include <string.h>

#if __has_include("motion.h") /* which the build writes */
#include "motion.h"

enum { HEIGHT = 240, WIDTH = 320, SIDE = 40 };

static uint8_t frames[2][HEIGHT][WIDTH][3], mask[HEIGHT - 2][WIDTH - 2];
static char work[MOTION_WORK_BYTES];

static void draw_square(int frame, int top, int left) {
    for (int row = top; row < top + SIDE; row++) memset(frames[frame][row][left], 200, SIDE * 3);
}

int main(void) {
    draw_square(0, 100, 50);
    draw_square(1, 110, 60);
    int64_t count, busiest;
    const char *error = motion(&frames[0][0][0][0], &frames[1][0][0][0], &mask[0][0], &count, &busiest, work);
    if (error) return fprintf(stderr, "%s\n", error), 1;
    printf("%lld pixels moved, most of them in row %lld\n", (long long)count, (long long)busiest);
    return 0;
}
#endif
