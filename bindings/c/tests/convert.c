/* Conversions and transpositions of arrays, against plain loops. */
#include "typed.h"

/*
 * Checks `function`, whose further arguments follow, against `expected` of each element `x`, and then
 * its refusals. Both arrays start at any alignment that their types allow.
 */
#define CONVERTS(function, From, To, expected, ...)                                      \
    for (size_t n = 0; n < COUNT(lengths); n++) {                                        \
        size_t count = lengths[n], from = random_below(4), to = random_below(4);         \
        RANDOM(From, src, from + count);                                                 \
        To *dst = (To *)blank_bytes((to + count) * sizeof(To));                          \
        CHECK_ERR(NULL, stridekit_##function(NULL, count, dst __VA_ARGS__));             \
        CHECK_ERR(NULL, stridekit_##function(src, count, NULL __VA_ARGS__));             \
        CHECK_ERR(OVERFLOW, stridekit_##function(src, (size_t)-1, dst __VA_ARGS__));     \
        CHECK_ERR(OVERLAP, stridekit_##function((From *)dst, 5, dst + 1 __VA_ARGS__));   \
        if (sizeof(To) > 1) CHECK_ERR(MISALIGNED, stridekit_##function(src, 1, askew(dst) __VA_ARGS__)); \
        CHECK_OK(stridekit_##function(NULL, 0, NULL __VA_ARGS__));                       \
        CHECK(is_blank(dst, (to + count) * sizeof(To)));                                 \
        CHECK_OK(stridekit_##function(src + from, count, dst + to __VA_ARGS__));         \
        for (size_t i = 0; i < count; i++) {                                             \
            From x = src[from + i];                                                      \
            CHECK(dst[to + i] == (To)clamp(expected, LEAST(To), MOST(To)));              \
        }                                                                                \
        CHECK(is_blank(dst, to * sizeof(To)));                                           \
        free(src), free(dst);                                                            \
    }

#define CAST(From, To) CONVERTS(cast_##From##_to_##To, From, To, x, )
#define BOTH_WAYS(A, B) CAST(A, B) CAST(B, A)

static void casts_saturate_and_round_towards_zero(void) {
    BOTH_WAYS(i8, u8) BOTH_WAYS(i8, i16) BOTH_WAYS(i8, u16) BOTH_WAYS(i8, i32) BOTH_WAYS(i8, f32)
    BOTH_WAYS(u8, i16) BOTH_WAYS(u8, u16) BOTH_WAYS(u8, i32) BOTH_WAYS(u8, f32)
    BOTH_WAYS(i16, u16) BOTH_WAYS(i16, i32) BOTH_WAYS(i16, f32)
    BOTH_WAYS(u16, i32) BOTH_WAYS(u16, f32) BOTH_WAYS(i32, f32)
    int8_t code = 1;
    CHECK(!stridekit_cast_f32_to_i8(&(float){NAN}, 1, &code) && code == 0);
}

/* The kernel's build of the library takes floats in other registers than this program would use. */
#ifndef KERNEL_BUILD
#define QUANTISES(T, scale, zero)                                                  \
    CONVERTS(quantize_##T, f32, T, nearbyintf(x / scale) + (double)zero, , scale, zero) \
    CONVERTS(dequantize_##T, T, f32, (float)(x - zero) * scale, , scale, zero)

static void quantising_follows_onnx(void) {
    QUANTISES(i8, 0.25f, -3) QUANTISES(i8, 0.37f, 0) QUANTISES(u8, 0.25f, 128)
    QUANTISES(i16, 0.25f, 7) QUANTISES(u16, 1.7f, 40000)

    const float bad[] = {NAN, INFINITY, 0, -1};
    int8_t code = 5;
    float value = 5;
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK_ERR(SCALE, stridekit_quantize_i8(&value, 1, &code, bad[i], 0));
        if (i < 2) CHECK_ERR(SCALE, stridekit_dequantize_i8(&code, 1, &value, bad[i], 0));
    }
    CHECK(code == 5 && value == 5);
    CHECK(!stridekit_quantize_i8(&(float){NAN}, 1, &code, 1, 9) && code == 9);
}
#endif

/* A half goes up after the multiplication, and away from zero after a shift to the right. */
static double scaled(int64_t x, int32_t multiplier, int shift) {
    int bits = shift > 0 ? 31 - shift : 31;
    int64_t high = (x * multiplier + ((int64_t)1 << (bits - 1))) >> bits;
    return shift < 0 ? round(ldexp(high, shift)) : high;
}

#define REQUANTISES(From, To, from_zero, multiplier, shift, to_zero)                                   \
    CONVERTS(requantize_##From##_to_##To, From, To, scaled((int64_t)x - from_zero, multiplier, shift) + to_zero, \
             , from_zero, multiplier, shift, to_zero)

static void requantising_rounds_twice(void) {
    REQUANTISES(i8, i8, 5, 1 << 30, -1, -7) REQUANTISES(i8, i8, -128, 1518500250, 1, 0)
    REQUANTISES(i16, i16, 100, 1518500250, 0, 3) REQUANTISES(i32, i8, 0, 1 << 30, -3, 1)
    REQUANTISES(i32, i16, -9, 1234567890, -6, 0)

    int8_t src = 1, dst = 5;
    CHECK_ERR(SCALE, stridekit_requantize_i8_to_i8(&src, 1, &dst, 0, -1, 0, 0));
    CHECK_ERR(SCALE, stridekit_requantize_i8_to_i8(&src, 1, &dst, 0, 1, 31, 0));
    CHECK(dst == 5);
}

#define SWAPS(bits)                                                                         \
    for (size_t n = 0; n < COUNT(lengths); n++) {                                           \
        size_t count = lengths[n], size = count * (bits / 8);                               \
        unsigned char *src = random_bytes(size), *dst = blank_bytes(size);                  \
        CHECK_OK(stridekit_swap_bytes_u##bits((void *)src, count, (void *)dst));            \
        for (size_t i = 0; i < size; i++) CHECK(dst[i] == src[i ^ (bits / 8 - 1)]);         \
        CHECK_OK(stridekit_swap_bytes_u##bits((void *)dst, count, (void *)dst));            \
        CHECK_ERR(NULL, stridekit_swap_bytes_u##bits(NULL, count, NULL));                   \
        CHECK_ERR(MISALIGNED, stridekit_swap_bytes_u##bits(askew(dst), 1, askew(dst)));     \
        CHECK_ERR(OVERLAP, stridekit_swap_bytes_u##bits((void *)dst, 2, (void *)(dst + bits / 8))); \
        CHECK(!memcmp(dst, src, size));                                                     \
        free(src), free(dst);                                                               \
    }

static void swaps_bytes_also_in_place(void) { SWAPS(16) SWAPS(32) }

static void transposes_matrices(void) {
#define X(T, ...)                                                                 \
    for (int round = 0; round < 40; round++) {                                    \
        size_t rows = 1 + random_below(40), columns = 1 + random_below(40), count = rows * columns; \
        RANDOM(T, src, count);                                                    \
        T *dst = (T *)blank_bytes(count * sizeof(T));                             \
        CHECK_ERR(NULL, stridekit_transpose_##T(NULL, rows, columns, dst));       \
        CHECK_ERR(OVERLAP, stridekit_transpose_##T(dst, rows, columns, dst));     \
        CHECK_ERR(OVERFLOW, stridekit_transpose_##T(src, SIZE_MAX / 2 + 2, 2, dst)); \
        CHECK_OK(stridekit_transpose_##T(NULL, 0, columns, NULL));                \
        CHECK(is_blank(dst, count * sizeof(T)));                                  \
        CHECK_OK(stridekit_transpose_##T(src, rows, columns, dst));               \
        for (size_t i = 0; i < count; i++) CHECK(dst[i % columns * rows + i / columns] == src[i]); \
        free(src), free(dst);                                                     \
    }
    EACH_TYPED(X)
#undef X
}

void convert_tests(void) {
    RUN(casts_saturate_and_round_towards_zero);
#ifndef KERNEL_BUILD
    RUN(quantising_follows_onnx);
#endif
    RUN(requantising_rounds_twice);
    RUN(swaps_bytes_also_in_place);
    RUN(transposes_matrices);
}
