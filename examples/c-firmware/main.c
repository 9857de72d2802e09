/* Takes a camera's strips to a model's int8 input, and prints the three best classes. */
#include <stdio.h>
#include <stdlib.h>

#include "devices.h"
#include "stridekit.h"

enum { STRIP_ROWS = 4 };

static const stridekit_format camera = {
    .width = WIDTH,
    .height = HEIGHT,
    .encoding = STRIDEKIT_ENCODING_YUYV,
    .colour = STRIDEKIT_COLOUR_BT601_FULL,
};
static const stridekit_resize central_square = {.width = SIDE, .height = SIDE, .fit = STRIDEKIT_FIT_CROP};

static uint8_t scratch[8192]; /* stridekit_resizer_needs tells the least that will do. */
static uint8_t pixels[STRIP_ROWS * WIDTH * 2];
static int8_t input[SIDE * SIDE * 3];

static void check(stridekit_status status) {
    if (status != STRIDEKIT_OK) {
        puts(stridekit_status_message(status));
        exit(1);
    }
}

int main(void) {
    stridekit_resizer *resizer;
    check(stridekit_resizer_init(&resizer, &camera, &central_square, scratch, sizeof scratch));

    /* The frame is never whole in memory. With no quantizer, each code is its byte less 128. */
    for (size_t top = 0; top < HEIGHT; top += STRIP_ROWS) {
        camera_read(pixels, top, STRIP_ROWS);
        stridekit_strip strip = {.data = pixels, .size = sizeof pixels, .top = top, .rows = STRIP_ROWS};
        check(stridekit_resizer_push_i8(resizer, &strip, input, sizeof input, NULL, NULL));
    }

    int8_t scores[CLASSES], best[3];
    size_t classes[3];
    model_run(input, scores);
    check(stridekit_top_k_i8(scores, CLASSES, best, classes, 3));
    for (int i = 0; i < 3; i++) printf("%s %d\n", model_labels[classes[i]], best[i]);
}
