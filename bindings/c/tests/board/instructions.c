/*
 * Counts the instructions of some calls on qemu's Cortex-M4, with -icount shift=7.
 *
 * It prints each call's name, the instructions before it first reads an element, and those of the whole
 * call. For the first, the memory protection unit forbids the source, and the fault stops the count.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "stridekit.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_CURRENT REGISTER(0xE000E018)
#define MPU_CONTROL REGISTER(0xE000ED94)
#define MPU_BASE REGISTER(0xE000ED9C)
#define MPU_ATTRIBUTES REGISTER(0xE000EDA0)

#define SHAPE(...) ((const size_t[]){__VA_ARGS__})
#define STRIDES(...) ((const ptrdiff_t[]){__VA_ARGS__})

enum { COUNT = 2048, SIZE_BITS = 13 };

static _Alignas(1 << SIZE_BITS) union {
    int8_t i8[COUNT];
    int16_t i16[COUNT];
    uint16_t u16[COUNT];
    int32_t i32[COUNT];
    float f32[COUNT];
} in, out;
static size_t positions[3];
static void *const result = &out;

/* 16 by 16 pixels of 8 channels: as planes, with a border, and as windows of 2 by 2. */
#define TENSOR(data, rank, shape, strides) {&data, sizeof data, rank, shape, strides, 0}
static const stridekit_view pixels = TENSOR(in, 3, SHAPE(16, 16, 8), NULL);
static const stridekit_view planes = TENSOR(in, 3, SHAPE(8, 16, 16), STRIDES(1, 128, 8));
static const stridekit_view windows = TENSOR(in, 5, SHAPE(8, 8, 8, 2, 2), STRIDES(256, 16, 1, 128, 8));
static const stridekit_view_mut packed = TENSOR(out, 3, SHAPE(8, 16, 16), NULL);
static const stridekit_view_mut padded = TENSOR(out, 3, SHAPE(18, 18, 8), NULL);
static const stridekit_view_mut pooled = TENSOR(out, 3, SHAPE(8, 8, 8), NULL);
static const size_t border[] = {1, 1, 0};

static const stridekit_image frame = {&in, sizeof in, 64, 32, 128};
static const stridekit_image_mut canvas = {&in, sizeof in, 64, 33, 128}, panel = {&out, sizeof out, 32, 64, 64};
static const stridekit_rect all = {0, 0, 64, 32};

static const stridekit_format camera = {64, 48, STRIDEKIT_ENCODING_YUYV, STRIDEKIT_COLOUR_BT601_FULL, 0, {0}};
static const stridekit_resize square = {.width = 24, .height = 24, .fit = STRIDEKIT_FIT_CROP};
static const stridekit_strip strip = {&in, sizeof in, 0, 48, 0};
static stridekit_resizer *resizer;
static char scratch[4096];

#define CALLS                                                          \
    X(max_i8, in.i8, COUNT, result)                                    \
    X(argmax_i8, in.i8, COUNT, result)                                 \
    X(min_f32, in.f32, COUNT, result)                                  \
    X(rounded_mean_i16, in.i16, COUNT, result)                         \
    X(sum_squares_i16, in.i16, COUNT, result)                          \
    X(var_i32, in.i32, COUNT, result, 1)                               \
    X(var_f32, in.f32, COUNT, result, 1)                               \
    X(stats_i16, in.i16, COUNT, result)                                \
    X(top_k_i8, in.i8, COUNT, out.i8, positions, 3)                    \
    X(cast_i16_to_i8, in.i16, COUNT, out.i8)                           \
    X(quantize_i8, in.f32, COUNT, out.i8, 1.0f / 128, 0)               \
    X(dequantize_i16, in.i16, COUNT, out.f32, 1.0f / 32768, 0)         \
    X(swap_bytes_u16, in.u16, COUNT, out.u16)                          \
    X(transpose_i16, in.i16, 32, 64, out.i16)                          \
    X(copy_i8, &packed, &planes)                                       \
    X(pad_i8, &padded, &pixels, border, border, STRIDEKIT_PAD_CONSTANT, 0) \
    X(max_axes_i8, &pooled, &windows, 3 << 3)                          \
    X(rounded_mean_axes_i8, &pooled, &windows, 3 << 3)                 \
    X(blit_2, &panel, 0, 0, &frame, &all, STRIDEKIT_ORIENT_ROTATE_CW)  \
    X(scroll, &canvas, 0, 1, &all, 2)                                  \
    X(resizer_push_i8, resizer, &strip, out.i8, sizeof out, NULL, NULL)

#define X(name, ...) \
    static stridekit_status name(void) { return stridekit_##name(__VA_ARGS__); }
CALLS
#undef X

static stridekit_status five_hundred_then_a_read(void) {
    __asm__ volatile(".rept 500\n nop\n .endr" ::: "memory");
    return *(volatile int8_t *)in.i8 & 0;
}

static volatile uint32_t started, stopped;
static jmp_buf interrupted;

static void resume(void) { longjmp(interrupted, 1); }

/* The exception returns to `resume`, in Thumb state and outside any IT block. */
__attribute__((used)) static void stop(uint32_t *stacked) {
    stopped = SYSTICK_CURRENT;
    MPU_CONTROL = 0;
    stacked[6] = (uint32_t)resume & ~1u;
    stacked[7] = (stacked[7] & 1 << 9) | 1 << 24;
}

__attribute__((naked)) void fault(void) { __asm__("mov r0, sp\n b stop"); }

static unsigned count(stridekit_status (*call)(void), int forbidden) {
    MPU_BASE = (uint32_t)&in | 1 << 4;
    MPU_ATTRIBUTES = (SIZE_BITS - 1) << 1 | 1;
    MPU_CONTROL = forbidden ? 5 : 0;
    SYSTICK_RELOAD = 0xffffff, SYSTICK_CURRENT = 0, SYSTICK_CONTROL = 5;
    while (!SYSTICK_CURRENT) {}
    if (!setjmp(interrupted)) {
        started = SYSTICK_CURRENT;
        stridekit_status status = call();
        stopped = SYSTICK_CURRENT;
        if (status != STRIDEKIT_OK || forbidden) exit(2);
    }
    /* An instruction takes 128 ns, and a tick 40. */
    return ((started - stopped) * 40 + 64) / 128;
}

/* What the counting itself adds. */
static unsigned overhead[2];

static void measure(const char *name, stridekit_status (*call)(void), int floats) {
    srand(1);
    for (int i = 0; i < COUNT; i++) {
        if (floats) in.f32[i] = (float)rand() / RAND_MAX * 2 - 1;
        else in.i32[i] = (int32_t)((uint32_t)rand() << 16 ^ (uint32_t)rand());
    }
    unsigned counts[2];
    for (int forbidden = 0; forbidden < 2; forbidden++) {
        if (stridekit_resizer_init(&resizer, &camera, &square, scratch, sizeof scratch)) exit(2);
        counts[forbidden] = count(call, forbidden) - overhead[forbidden];
    }
    printf("%s %u %u\n", name, counts[1], counts[0]);
}

int main(void) {
    for (int forbidden = 0; forbidden < 2; forbidden++) {
        overhead[forbidden] = count(five_hundred_then_a_read, forbidden) - 500;
        if (overhead[forbidden] > 15) return 1;
    }
#define X(name, ...) measure(#name, name, name == min_f32 || name == var_f32 || name == quantize_i8);
    CALLS
#undef X
}
