#include "devices.h"

/* A class is a colour, and its score the percentage of the picture that has it. */
const char *const model_labels[CLASSES] = {"blue", "green", "cyan", "red", "magenta", "yellow"};

/* A class's number, plus 1, has a bit each for red, green and blue. */
enum { BLUE = 1, GREEN = 2, RED = 4 };

/* A red square under a blue sky, on grass. The yellow margins lie outside the central square. */
static int scene(size_t x, size_t y) {
    if (x < 30 || x >= WIDTH - 30) return RED | GREEN;
    if (x >= 120 && x < 200 && y >= 120 && y < 200) return RED;
    return y < 120 ? BLUE : GREEN;
}

void camera_read(uint8_t *strip, size_t top, size_t rows) {
    for (size_t y = top; y < top + rows; y++) {
        for (size_t x = 0; x < WIDTH; x++) {
            int colour = scene(x, y);
            int r = colour & RED ? 240 : 16, g = colour & GREEN ? 240 : 16, b = colour & BLUE ? 240 : 16;
            int luma = (77 * r + 150 * g + 29 * b) / 256;
            *strip++ = (uint8_t)luma;
            *strip++ = (uint8_t)(128 + (x % 2 ? (r - luma) * 183 : (b - luma) * 144) / 256);
        }
    }
}

void model_run(const int8_t *input, int8_t scores[CLASSES]) {
    int counts[8] = {0};
    for (int i = 0; i < SIDE * SIDE; i++, input += 3)
        counts[RED * (input[0] >= 0) + GREEN * (input[1] >= 0) + BLUE * (input[2] >= 0)]++;
    for (int i = 0; i < CLASSES; i++) scores[i] = (int8_t)((100 * counts[i + 1] + SIDE * SIDE / 2) / (SIDE * SIDE));
}
