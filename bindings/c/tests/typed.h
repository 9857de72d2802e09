/* The types that have functions of their own, and their values as doubles, which hold them all. */
#ifndef TYPED_H
#define TYPED_H

#include <math.h>

#include "harness.h"

/* X(suffix, type of a sum, type of a mean, type of a sum of squares) */
#define EACH_INTEGER(X)                \
    X(i8, int64_t, float, uint64_t)    \
    X(u8, uint64_t, float, uint64_t)   \
    X(i16, int64_t, float, uint64_t)   \
    X(u16, uint64_t, float, uint64_t)  \
    X(i32, int64_t, double, double)
#define EACH_TYPED(X) EACH_INTEGER(X) X(f32, float, float, float)

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef float f32;

#define IS_FLOAT(T) ((T)0.5 != 0)
#define LEAST(T) _Generic((T)0, i8: -128.0, i16: -32768.0, i32: -2147483648.0, f32: -HUGE_VAL, default: 0.0)
#define MOST(T) _Generic((T)0, i8: 127.0, u8: 255.0, i16: 32767.0, u16: 65535.0, i32: 2147483647.0, f32: HUGE_VAL)

static inline double clamp(double x, double least, double most) {
    return x < least ? least : x > most ? most : x;
}

/* A number of any size up to 2^32, in eighths, so that limits, ties and repeats all occur. */
static inline double random_number(void) {
    return ((double)random_below(1 << 20) - (1 << 19)) * (1 << random_below(17)) / (8 << random_below(17));
}

/* Sets `name` to `count` random elements, in a buffer that just holds them. */
#define RANDOM(T, name, count)                 \
    T *name = (T *)blank_bytes((count) * sizeof(T)); \
    for (size_t i = 0; i < (count); i++) name[i] = (T)clamp(random_number(), LEAST(T), MOST(T))

static inline bool is_near(double actual, double expected, double error) {
    return fabs(actual - expected) <= error;
}

/* Lengths on both sides of the sizes of words, vectors and blocks. */
static const size_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 100, 255, 257, 1000, 4099};

#endif
