/* Stand-ins for a camera's driver and for a model. */
#ifndef DEVICES_H
#define DEVICES_H

#include <stddef.h>
#include <stdint.h>

enum { WIDTH = 320, HEIGHT = 240, SIDE = 96, CLASSES = 6 };

/* Fills `strip` with `rows` rows of YUYV from row `top` on, as DMA would. */
void camera_read(uint8_t *strip, size_t top, size_t rows);

/* Scores each class for an input of SIDE by SIDE RGB pixels, in which black is -128. */
void model_run(const int8_t *input, int8_t scores[CLASSES]);

extern const char *const model_labels[CLASSES];

#endif
