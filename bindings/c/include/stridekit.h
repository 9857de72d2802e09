/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * stridekit: copy, convert, resize and reduce strided data, in firmware, user space or a kernel.
 *
 * Its parts are Status, Arrays, Views, Framebuffers and Cameras. Link with --gc-sections, and a
 * program gets only the functions that it calls.
 *
 * Every function checks its arguments first, and writes nothing unless it returns STRIDEKIT_OK.
 * None allocates or blocks, only a resizer keeps a pointer, and any may run on several threads at once.
 * On a microcontroller a call takes at most 1 KiB of stack, except where it says otherwise, and
 * in user space 48 KiB.
 * Only elements are read and written, never the padding between them.
 *
 * The rules that cannot be checked:
 *  - A pointer that is aligned and not null points at what it claims to: a struct, `rank` values,
 *    or `count` elements or `size` bytes of ordinary memory, writable for a destination.
 *  - The source's elements are initialised.
 *  - During a call, nothing else writes its arguments or reads the destination's elements.
 *
 * The source and the destination count as overlapping when the address ranges from their lowest
 * to their highest elements do.
 *
 * Kernel code gets every function but those that take a float by value.
 */

#ifndef STRIDEKIT_H
#define STRIDEKIT_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stddef.h>
#include <stdint.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ------------------------------------------------------------------------------------- */

/* STRIDEKIT_OK, or an error, in which case nothing has been written. Later releases may add errors. */
typedef int32_t stridekit_status;

#define STRIDEKIT_OK 0
#define STRIDEKIT_ERR_NULL 1          /* A pointer is null. A buffer with no elements may be. */
#define STRIDEKIT_ERR_MISALIGNED 2    /* A pointer or a stride is not aligned for its type. */
#define STRIDEKIT_ERR_OUT_OF_BOUNDS 3 /* An element lies outside its buffer, or a rectangle its image. */
#define STRIDEKIT_ERR_OVERLAP 4       /* The destination may overlap itself or the source. */
#define STRIDEKIT_ERR_OVERFLOW 5      /* A count or a size does not fit ptrdiff_t. */
#define STRIDEKIT_ERR_RANK 6          /* A view has too many axes. */
#define STRIDEKIT_ERR_SHAPE 7         /* The destination does not have the result's shape. */
#define STRIDEKIT_ERR_TYPE 8          /* The destination does not have the result's type. */
#define STRIDEKIT_ERR_AXIS 9          /* The axis mask names an axis that the source lacks. */
#define STRIDEKIT_ERR_EMPTY 10        /* The result needs an element, and there is none. */
#define STRIDEKIT_ERR_ARGUMENT 11     /* An unknown constant, or a size, pitch or option out of range. */
#define STRIDEKIT_ERR_SCRATCH 12      /* The scratch is shorter than stridekit_resizer_needs says. */
#define STRIDEKIT_ERR_STRIP 13        /* A strip is out of order, too long, or parts shared chroma. */
#define STRIDEKIT_ERR_SIDE 14         /* A side of a frame, crop or tensor is 0 or above 65,535. */
#define STRIDEKIT_ERR_SCALE 15        /* A scale, a mean or a deviation is out of range. */

/* Describes any `status` in a static string, which is never null. */
const char *stridekit_status_message(stridekit_status status);

/* ---- Arrays ------------------------------------------------------------------------------------- */
/* These take `count` adjacent elements at `src`, then the destination, then any parameters. */

/* The smallest and the largest element. NaN wins, and -0 is less than +0. There must be an element. */
stridekit_status stridekit_min_i8(const int8_t *src, size_t count, int8_t *result);
stridekit_status stridekit_min_u8(const uint8_t *src, size_t count, uint8_t *result);
stridekit_status stridekit_min_i16(const int16_t *src, size_t count, int16_t *result);
stridekit_status stridekit_min_u16(const uint16_t *src, size_t count, uint16_t *result);
stridekit_status stridekit_min_i32(const int32_t *src, size_t count, int32_t *result);
stridekit_status stridekit_min_f32(const float *src, size_t count, float *result);

stridekit_status stridekit_max_i8(const int8_t *src, size_t count, int8_t *result);
stridekit_status stridekit_max_u8(const uint8_t *src, size_t count, uint8_t *result);
stridekit_status stridekit_max_i16(const int16_t *src, size_t count, int16_t *result);
stridekit_status stridekit_max_u16(const uint16_t *src, size_t count, uint16_t *result);
stridekit_status stridekit_max_i32(const int32_t *src, size_t count, int32_t *result);
stridekit_status stridekit_max_f32(const float *src, size_t count, float *result);

/* The position of the first such element. The first NaN wins, and the two zeros tie. */
stridekit_status stridekit_argmin_i8(const int8_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmin_u8(const uint8_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmin_i16(const int16_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmin_u16(const uint16_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmin_i32(const int32_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmin_f32(const float *src, size_t count, size_t *result);

stridekit_status stridekit_argmax_i8(const int8_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmax_u8(const uint8_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmax_i16(const int16_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmax_u16(const uint16_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmax_i32(const int32_t *src, size_t count, size_t *result);
stridekit_status stridekit_argmax_f32(const float *src, size_t count, size_t *result);

/* The sum. Integers wrap only at 64 bits. */
stridekit_status stridekit_sum_i8(const int8_t *src, size_t count, int64_t *result);
stridekit_status stridekit_sum_u8(const uint8_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_i16(const int16_t *src, size_t count, int64_t *result);
stridekit_status stridekit_sum_u16(const uint16_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_i32(const int32_t *src, size_t count, int64_t *result);
stridekit_status stridekit_sum_f32(const float *src, size_t count, float *result);

/* The sum of the squares. It is exact for 8- and 16-bit integers. */
stridekit_status stridekit_sum_squares_i8(const int8_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_squares_u8(const uint8_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_squares_i16(const int16_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_squares_u16(const uint16_t *src, size_t count, uint64_t *result);
stridekit_status stridekit_sum_squares_i32(const int32_t *src, size_t count, double *result);
stridekit_status stridekit_sum_squares_f32(const float *src, size_t count, float *result);

/* The mean. Of no elements it is NaN. */
stridekit_status stridekit_mean_i8(const int8_t *src, size_t count, float *result);
stridekit_status stridekit_mean_u8(const uint8_t *src, size_t count, float *result);
stridekit_status stridekit_mean_i16(const int16_t *src, size_t count, float *result);
stridekit_status stridekit_mean_u16(const uint16_t *src, size_t count, float *result);
stridekit_status stridekit_mean_i32(const int32_t *src, size_t count, double *result);
stridekit_status stridekit_mean_f32(const float *src, size_t count, float *result);

/* The mean as an integer, with halves away from zero. It uses no float. There must be an element. */
stridekit_status stridekit_rounded_mean_i8(const int8_t *src, size_t count, int8_t *result);
stridekit_status stridekit_rounded_mean_u8(const uint8_t *src, size_t count, uint8_t *result);
stridekit_status stridekit_rounded_mean_i16(const int16_t *src, size_t count, int16_t *result);
stridekit_status stridekit_rounded_mean_u16(const uint16_t *src, size_t count, uint16_t *result);
stridekit_status stridekit_rounded_mean_i32(const int32_t *src, size_t count, int32_t *result);

/*
 * The variance and its root: the squared deviations from the mean over max(count - ddof, 0).
 * A `ddof` of 0 gives the population's, and 1 a sample's. Of no elements they are NaN.
 */
stridekit_status stridekit_var_i8(const int8_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_var_u8(const uint8_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_var_i16(const int16_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_var_u16(const uint16_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_var_i32(const int32_t *src, size_t count, double *result, size_t ddof);
stridekit_status stridekit_var_f32(const float *src, size_t count, float *result, size_t ddof);

stridekit_status stridekit_std_i8(const int8_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_std_u8(const uint8_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_std_i16(const int16_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_std_u16(const uint16_t *src, size_t count, float *result, size_t ddof);
stridekit_status stridekit_std_i32(const int32_t *src, size_t count, double *result, size_t ddof);
stridekit_status stridekit_std_f32(const float *src, size_t count, float *result, size_t ddof);

/* Several of those at once. The variance is the population's. There must be an element. */
typedef struct stridekit_summary_i8 {
  int64_t sum;
  float mean, var, std;
  int8_t min, max;
} stridekit_summary_i8;

typedef struct stridekit_summary_u8 {
  uint64_t sum;
  float mean, var, std;
  uint8_t min, max;
} stridekit_summary_u8;

typedef struct stridekit_summary_i16 {
  int64_t sum;
  float mean, var, std;
  int16_t min, max;
} stridekit_summary_i16;

typedef struct stridekit_summary_u16 {
  uint64_t sum;
  float mean, var, std;
  uint16_t min, max;
} stridekit_summary_u16;

typedef struct stridekit_summary_i32 {
  int64_t sum;
  double mean, var, std;
  int32_t min, max;
} stridekit_summary_i32;

typedef struct stridekit_summary_f32 {
  float sum;
  float mean, var, std;
  float min, max;
} stridekit_summary_f32;

stridekit_status stridekit_stats_i8(const int8_t *src, size_t count, stridekit_summary_i8 *result);
stridekit_status stridekit_stats_u8(const uint8_t *src, size_t count, stridekit_summary_u8 *result);
stridekit_status stridekit_stats_i16(const int16_t *src, size_t count, stridekit_summary_i16 *result);
stridekit_status stridekit_stats_u16(const uint16_t *src, size_t count, stridekit_summary_u16 *result);
stridekit_status stridekit_stats_i32(const int32_t *src, size_t count, stridekit_summary_i32 *result);
stridekit_status stridekit_stats_f32(const float *src, size_t count, stridekit_summary_f32 *result);

/*
 * The `k` largest or smallest elements, best first, and their positions. Of equal ones the first comes
 * first, and NaN comes before every number. A `k` above `count` is STRIDEKIT_ERR_SHAPE.
 */
stridekit_status stridekit_top_k_i8(const int8_t *src, size_t count, int8_t *values, size_t *positions,
                                    size_t k);
stridekit_status stridekit_top_k_u8(const uint8_t *src, size_t count, uint8_t *values, size_t *positions,
                                    size_t k);
stridekit_status stridekit_top_k_i16(const int16_t *src, size_t count, int16_t *values, size_t *positions,
                                     size_t k);
stridekit_status stridekit_top_k_u16(const uint16_t *src, size_t count, uint16_t *values, size_t *positions,
                                     size_t k);
stridekit_status stridekit_top_k_i32(const int32_t *src, size_t count, int32_t *values, size_t *positions,
                                     size_t k);
stridekit_status stridekit_top_k_f32(const float *src, size_t count, float *values, size_t *positions,
                                     size_t k);

stridekit_status stridekit_bottom_k_i8(const int8_t *src, size_t count, int8_t *values, size_t *positions,
                                       size_t k);
stridekit_status stridekit_bottom_k_u8(const uint8_t *src, size_t count, uint8_t *values, size_t *positions,
                                       size_t k);
stridekit_status stridekit_bottom_k_i16(const int16_t *src, size_t count, int16_t *values, size_t *positions,
                                        size_t k);
stridekit_status stridekit_bottom_k_u16(const uint16_t *src, size_t count, uint16_t *values,
                                        size_t *positions, size_t k);
stridekit_status stridekit_bottom_k_i32(const int32_t *src, size_t count, int32_t *values, size_t *positions,
                                        size_t k);
stridekit_status stridekit_bottom_k_f32(const float *src, size_t count, float *values, size_t *positions,
                                        size_t k);

/* Casts. An integer result saturates. From a float it rounds towards zero, and NaN gives 0. */
stridekit_status stridekit_cast_i8_to_u8(const int8_t *src, size_t count, uint8_t *dst);
stridekit_status stridekit_cast_i8_to_i16(const int8_t *src, size_t count, int16_t *dst);
stridekit_status stridekit_cast_i8_to_u16(const int8_t *src, size_t count, uint16_t *dst);
stridekit_status stridekit_cast_i8_to_i32(const int8_t *src, size_t count, int32_t *dst);
stridekit_status stridekit_cast_i8_to_f32(const int8_t *src, size_t count, float *dst);

stridekit_status stridekit_cast_u8_to_i8(const uint8_t *src, size_t count, int8_t *dst);
stridekit_status stridekit_cast_u8_to_i16(const uint8_t *src, size_t count, int16_t *dst);
stridekit_status stridekit_cast_u8_to_u16(const uint8_t *src, size_t count, uint16_t *dst);
stridekit_status stridekit_cast_u8_to_i32(const uint8_t *src, size_t count, int32_t *dst);
stridekit_status stridekit_cast_u8_to_f32(const uint8_t *src, size_t count, float *dst);

stridekit_status stridekit_cast_i16_to_i8(const int16_t *src, size_t count, int8_t *dst);
stridekit_status stridekit_cast_i16_to_u8(const int16_t *src, size_t count, uint8_t *dst);
stridekit_status stridekit_cast_i16_to_u16(const int16_t *src, size_t count, uint16_t *dst);
stridekit_status stridekit_cast_i16_to_i32(const int16_t *src, size_t count, int32_t *dst);
stridekit_status stridekit_cast_i16_to_f32(const int16_t *src, size_t count, float *dst);

stridekit_status stridekit_cast_u16_to_i8(const uint16_t *src, size_t count, int8_t *dst);
stridekit_status stridekit_cast_u16_to_u8(const uint16_t *src, size_t count, uint8_t *dst);
stridekit_status stridekit_cast_u16_to_i16(const uint16_t *src, size_t count, int16_t *dst);
stridekit_status stridekit_cast_u16_to_i32(const uint16_t *src, size_t count, int32_t *dst);
stridekit_status stridekit_cast_u16_to_f32(const uint16_t *src, size_t count, float *dst);

stridekit_status stridekit_cast_i32_to_i8(const int32_t *src, size_t count, int8_t *dst);
stridekit_status stridekit_cast_i32_to_u8(const int32_t *src, size_t count, uint8_t *dst);
stridekit_status stridekit_cast_i32_to_i16(const int32_t *src, size_t count, int16_t *dst);
stridekit_status stridekit_cast_i32_to_u16(const int32_t *src, size_t count, uint16_t *dst);
stridekit_status stridekit_cast_i32_to_f32(const int32_t *src, size_t count, float *dst);

stridekit_status stridekit_cast_f32_to_i8(const float *src, size_t count, int8_t *dst);
stridekit_status stridekit_cast_f32_to_u8(const float *src, size_t count, uint8_t *dst);
stridekit_status stridekit_cast_f32_to_i16(const float *src, size_t count, int16_t *dst);
stridekit_status stridekit_cast_f32_to_u16(const float *src, size_t count, uint16_t *dst);
stridekit_status stridekit_cast_f32_to_i32(const float *src, size_t count, int32_t *dst);

#ifndef __KERNEL__
/*
 * round(x / scale) + zero_point, saturated, as in ONNX. Ties round to even, and NaN gives the zero point.
 * The scale must be positive and finite.
 */
stridekit_status stridekit_quantize_i8(const float *src, size_t count, int8_t *dst, float scale,
                                       int8_t zero_point);
stridekit_status stridekit_quantize_u8(const float *src, size_t count, uint8_t *dst, float scale,
                                       uint8_t zero_point);
stridekit_status stridekit_quantize_i16(const float *src, size_t count, int16_t *dst, float scale,
                                        int16_t zero_point);
stridekit_status stridekit_quantize_u16(const float *src, size_t count, uint16_t *dst, float scale,
                                        uint16_t zero_point);

/* (x - zero_point) * scale. The scale must be finite. */
stridekit_status stridekit_dequantize_i8(const int8_t *src, size_t count, float *dst, float scale,
                                         int8_t zero_point);
stridekit_status stridekit_dequantize_u8(const uint8_t *src, size_t count, float *dst, float scale,
                                         uint8_t zero_point);
stridekit_status stridekit_dequantize_i16(const int16_t *src, size_t count, float *dst, float scale,
                                          int16_t zero_point);
stridekit_status stridekit_dequantize_u16(const uint16_t *src, size_t count, float *dst, float scale,
                                          uint16_t zero_point);
#endif

/*
 * round((x - from_zero) * multiplier * 2^(shift - 31)) + to_zero, saturated, with no float. It rounds
 * twice, as the default builds of TensorFlow Lite and CMSIS-NN do. `multiplier` must not be negative,
 * and `shift` is from -31 to 30.
 */
stridekit_status stridekit_requantize_i8_to_i8(const int8_t *src, size_t count, int8_t *dst, int8_t from_zero,
                                               int32_t multiplier, int32_t shift, int8_t to_zero);
stridekit_status stridekit_requantize_i16_to_i16(const int16_t *src, size_t count, int16_t *dst,
                                                 int16_t from_zero, int32_t multiplier, int32_t shift,
                                                 int16_t to_zero);
stridekit_status stridekit_requantize_i32_to_i8(const int32_t *src, size_t count, int8_t *dst,
                                                int32_t from_zero, int32_t multiplier, int32_t shift,
                                                int8_t to_zero);
stridekit_status stridekit_requantize_i32_to_i16(const int32_t *src, size_t count, int16_t *dst,
                                                 int32_t from_zero, int32_t multiplier, int32_t shift,
                                                 int16_t to_zero);

/* Reverses the bytes of each element, as an SPI panel needs of RGB565. Here `dst` may equal `src`. */
stridekit_status stridekit_swap_bytes_u16(const uint16_t *src, size_t count, uint16_t *dst);
stridekit_status stridekit_swap_bytes_u32(const uint32_t *src, size_t count, uint32_t *dst);

/* Transposes a matrix: `dst` gets `columns` rows of `rows` elements. */
stridekit_status stridekit_transpose_i8(const int8_t *src, size_t rows, size_t columns, int8_t *dst);
stridekit_status stridekit_transpose_u8(const uint8_t *src, size_t rows, size_t columns, uint8_t *dst);
stridekit_status stridekit_transpose_i16(const int16_t *src, size_t rows, size_t columns, int16_t *dst);
stridekit_status stridekit_transpose_u16(const uint16_t *src, size_t rows, size_t columns, uint16_t *dst);
stridekit_status stridekit_transpose_i32(const int32_t *src, size_t rows, size_t columns, int32_t *dst);
stridekit_status stridekit_transpose_f32(const float *src, size_t rows, size_t columns, float *dst);

/* ---- Views -------------------------------------------------------------------------------------- */

/* The most axes of a view, and of one in a call that names its type. Later releases may raise them. */
#define STRIDEKIT_MAX_RANK 8
#define STRIDEKIT_MAX_TYPED_RANK 6

/*
 * Strided elements to read. Element [i, j, ...] starts at byte
 * `offset + i * strides[0] + j * strides[1] + ...` of the buffer.
 */
typedef struct stridekit_view {
  const void *data;         /* The start of the buffer. */
  size_t size;              /* The buffer's length in bytes. */
  size_t rank;              /* The number of axes. With 0, the view is one element. */
  const size_t *shape;      /* `rank` lengths. */
  const ptrdiff_t *strides; /* In bytes, and may be negative or 0. Null means packed, in row-major order. */
  size_t offset;            /* The distance in bytes from `data` to element [0, 0, ...]. */
} stridekit_view;

/*
 * Strided elements to write, described in the same way. They need not be initialised.
 * Each stride must clear everything that the shorter strides span.
 */
typedef struct stridekit_view_mut {
  void *data;
  size_t size;
  size_t rank;
  const size_t *shape;
  const ptrdiff_t *strides;
  size_t offset;
} stridekit_view_mut;

/* Copies each element of `src` to the same position of `dst`, which has the same shape. */
stridekit_status stridekit_copy_i8(const stridekit_view_mut *dst, const stridekit_view *src);
stridekit_status stridekit_copy_u8(const stridekit_view_mut *dst, const stridekit_view *src);
stridekit_status stridekit_copy_i16(const stridekit_view_mut *dst, const stridekit_view *src);
stridekit_status stridekit_copy_u16(const stridekit_view_mut *dst, const stridekit_view *src);
stridekit_status stridekit_copy_i32(const stridekit_view_mut *dst, const stridekit_view *src);
stridekit_status stridekit_copy_f32(const stridekit_view_mut *dst, const stridekit_view *src);

/* What fills a border. Each shows 1 2 3 padded by two on both sides. */
typedef uint32_t stridekit_border;

#define STRIDEKIT_PAD_CONSTANT 1 /* v v 1 2 3 v v, where v is `value`. The others ignore that. */
#define STRIDEKIT_PAD_EDGE 2     /* 1 1 1 2 3 3 3 */
#define STRIDEKIT_PAD_REFLECT 3  /* 3 2 1 2 3 2 1 */
#define STRIDEKIT_PAD_WRAP 4     /* 2 3 1 2 3 1 2 */

/* Copies `src` with a border of before[i] and after[i] elements on each axis i. */
stridekit_status stridekit_pad_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                  const size_t *before, const size_t *after, stridekit_border border,
                                  int8_t value);
stridekit_status stridekit_pad_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                  const size_t *before, const size_t *after, stridekit_border border,
                                  uint8_t value);
stridekit_status stridekit_pad_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                   const size_t *before, const size_t *after, stridekit_border border,
                                   int16_t value);
stridekit_status stridekit_pad_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                   const size_t *before, const size_t *after, stridekit_border border,
                                   uint16_t value);
stridekit_status stridekit_pad_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                   const size_t *before, const size_t *after, stridekit_border border,
                                   int32_t value);
#ifndef __KERNEL__
stridekit_status stridekit_pad_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                   const size_t *before, const size_t *after, stridekit_border border,
                                   float value);
#endif

/*
 * These reduce each axis i of `src` for which bit i of `axis_mask` is set. `dst` either drops those axes
 * or has length 1 there. Its elements have the type of `result` in the function for arrays. A position
 * counts the reduced elements in row-major order.
 */
stridekit_status stridekit_min_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_min_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_min_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_min_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_min_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_min_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);

stridekit_status stridekit_max_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_max_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_max_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_max_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_max_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_max_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);

stridekit_status stridekit_argmin_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                          uint64_t axis_mask);
stridekit_status stridekit_argmin_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                          uint64_t axis_mask);
stridekit_status stridekit_argmin_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmin_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmin_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmin_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);

stridekit_status stridekit_argmax_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                          uint64_t axis_mask);
stridekit_status stridekit_argmax_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                          uint64_t axis_mask);
stridekit_status stridekit_argmax_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmax_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmax_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);
stridekit_status stridekit_argmax_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                           uint64_t axis_mask);

stridekit_status stridekit_sum_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_sum_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                       uint64_t axis_mask);
stridekit_status stridekit_sum_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_sum_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_sum_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_sum_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);

stridekit_status stridekit_mean_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_mean_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                        uint64_t axis_mask);
stridekit_status stridekit_mean_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                         uint64_t axis_mask);
stridekit_status stridekit_mean_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                         uint64_t axis_mask);
stridekit_status stridekit_mean_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                         uint64_t axis_mask);
stridekit_status stridekit_mean_axes_f32(const stridekit_view_mut *dst, const stridekit_view *src,
                                         uint64_t axis_mask);

stridekit_status stridekit_rounded_mean_axes_i8(const stridekit_view_mut *dst, const stridekit_view *src,
                                                uint64_t axis_mask);
stridekit_status stridekit_rounded_mean_axes_u8(const stridekit_view_mut *dst, const stridekit_view *src,
                                                uint64_t axis_mask);
stridekit_status stridekit_rounded_mean_axes_i16(const stridekit_view_mut *dst, const stridekit_view *src,
                                                 uint64_t axis_mask);
stridekit_status stridekit_rounded_mean_axes_u16(const stridekit_view_mut *dst, const stridekit_view *src,
                                                 uint64_t axis_mask);
stridekit_status stridekit_rounded_mean_axes_i32(const stridekit_view_mut *dst, const stridekit_view *src,
                                                 uint64_t axis_mask);

/*
 * stridekit_copy and stridekit_reduce take their types at run time. So they link the code for all
 * types, and on a microcontroller take up to 2 KiB of stack.
 */

/* Copies elements of any `element_size` bytes, from 1 up, which need no alignment. */
stridekit_status stridekit_copy(const stridekit_view_mut *dst, const stridekit_view *src,
                                size_t element_size);

/* Elements are in the machine's byte order. */
typedef uint32_t stridekit_type;

#define STRIDEKIT_TYPE_I8 1    /* int8_t */
#define STRIDEKIT_TYPE_U8 2    /* uint8_t */
#define STRIDEKIT_TYPE_I16 3   /* int16_t */
#define STRIDEKIT_TYPE_U16 4   /* uint16_t */
#define STRIDEKIT_TYPE_I32 5   /* int32_t */
#define STRIDEKIT_TYPE_U32 6   /* uint32_t */
#define STRIDEKIT_TYPE_I64 7   /* int64_t */
#define STRIDEKIT_TYPE_U64 8   /* uint64_t */
#define STRIDEKIT_TYPE_F32 9   /* float */
#define STRIDEKIT_TYPE_F64 10  /* double */
#define STRIDEKIT_TYPE_SIZE 11 /* size_t, for results only */

/* Each means what the function for arrays does. The comments give the result's type. */
typedef uint32_t stridekit_reduction;

#define STRIDEKIT_REDUCE_MIN 1    /* The element's. */
#define STRIDEKIT_REDUCE_MAX 2    /* The element's. */
#define STRIDEKIT_REDUCE_ARGMIN 3 /* SIZE. */
#define STRIDEKIT_REDUCE_ARGMAX 4 /* SIZE. */
#define STRIDEKIT_REDUCE_SUM 5    /* I64 or U64 for an integer, by its sign, and a float's own. */
#define STRIDEKIT_REDUCE_PROD 6   /* The sum's. */
#define STRIDEKIT_REDUCE_MEAN 7   /* F64 for F64 and for 32- and 64-bit integers, else F32. */
#define STRIDEKIT_REDUCE_VAR 8    /* The mean's. */

/*
 * Reduces the axes in `axis_mask`. `dst_type` must be the type that `reduction` gives. Elements must be
 * aligned for their types. `ddof` must be 0 for all but STRIDEKIT_REDUCE_VAR.
 */
stridekit_status stridekit_reduce(const stridekit_view_mut *dst, stridekit_type dst_type,
                                  const stridekit_view *src, stridekit_type src_type,
                                  stridekit_reduction reduction, uint64_t axis_mask, size_t ddof);

/* ---- Framebuffers ------------------------------------------------------------------------------- */

/* Pixels to read, with the top row first. */
typedef struct stridekit_image {
  const void *data; /* The top left pixel. */
  size_t size;      /* The buffer's length in bytes. The last row needs no padding. */
  size_t width;     /* The pixels in a row. */
  size_t height;    /* The number of rows. */
  size_t pitch;     /* The distance in bytes between the starts of two rows: any number that holds a row. */
} stridekit_image;

/* Pixels to write, described in the same way. They need not be initialised. */
typedef struct stridekit_image_mut {
  void *data;
  size_t size;
  size_t width;
  size_t height;
  size_t pitch;
} stridekit_image_mut;

/* A rectangle, counted in pixels from an image's top left corner. */
typedef struct stridekit_rect {
  size_t x, y, width, height;
} stridekit_rect;

/* The values are those of the Exif orientation tag, so passing a photograph's tag turns it upright. */
typedef uint32_t stridekit_orientation;

#define STRIDEKIT_ORIENT_IDENTITY 1   /* No change. */
#define STRIDEKIT_ORIENT_FLIP_X 2     /* Left and right change places. */
#define STRIDEKIT_ORIENT_ROTATE_180 3 /* A half turn. */
#define STRIDEKIT_ORIENT_FLIP_Y 4     /* Top and bottom change places. */
#define STRIDEKIT_ORIENT_TRANSPOSE 5  /* A reflection in the diagonal through the top left corner. */
#define STRIDEKIT_ORIENT_ROTATE_CW 6  /* A quarter turn clockwise. */
#define STRIDEKIT_ORIENT_TRANSVERSE 7 /* A reflection in the diagonal through the top right corner. */
#define STRIDEKIT_ORIENT_ROTATE_CCW 8 /* A quarter turn counter-clockwise. */

/*
 * Sets `dst` to where `src` lands when the whole of its image, of `width` by `height` pixels,
 * is given `orientation`. `dst` may be `src`.
 */
stridekit_status stridekit_orient_rect(stridekit_rect *dst, const stridekit_rect *src, size_t width,
                                       size_t height, stridekit_orientation orientation);

/*
 * Gives `rect` of `src` an `orientation`, and copies it to `dst` with its top left corner at (x, y).
 *
 * A pixel is any `pixel_size` bytes, from 1 to 4, and needs no alignment. Nothing is clipped: the
 * rectangle must lie within both images. When GCC and Clang optimise, a constant size links only
 * that size.
 */
stridekit_status stridekit_blit(const stridekit_image_mut *dst, size_t x, size_t y,
                                const stridekit_image *src, const stridekit_rect *rect, size_t pixel_size,
                                stridekit_orientation orientation);

/* The same for one size of pixel, with any compiler. */
stridekit_status stridekit_blit_1(const stridekit_image_mut *dst, size_t x, size_t y,
                                  const stridekit_image *src, const stridekit_rect *rect,
                                  stridekit_orientation orientation);
stridekit_status stridekit_blit_2(const stridekit_image_mut *dst, size_t x, size_t y,
                                  const stridekit_image *src, const stridekit_rect *rect,
                                  stridekit_orientation orientation);
stridekit_status stridekit_blit_3(const stridekit_image_mut *dst, size_t x, size_t y,
                                  const stridekit_image *src, const stridekit_rect *rect,
                                  stridekit_orientation orientation);
stridekit_status stridekit_blit_4(const stridekit_image_mut *dst, size_t x, size_t y,
                                  const stridekit_image *src, const stridekit_rect *rect,
                                  stridekit_orientation orientation);

/* The same for aligned pixels of two bytes, which change places on the way, as an SPI panel needs. */
stridekit_status stridekit_blit_swap_bytes(const stridekit_image_mut *dst, size_t x, size_t y,
                                           const stridekit_image *src, const stridekit_rect *rect,
                                           stridekit_orientation orientation);

/*
 * Copies `rect` within its own image, so that its top left corner is at (x, y). The two places may
 * overlap. All of the image's pixels count as the destination's, and the rest is as for a blit.
 */
stridekit_status stridekit_scroll(const stridekit_image_mut *image, size_t x, size_t y,
                                  const stridekit_rect *rect, size_t pixel_size);

/* ---- Cameras ------------------------------------------------------------------------------------ */
/*
 * A resizer takes a frame to a model's tensor, whole or in strips: it decodes the colour, crops, turns,
 * resizes and converts in one pass. In its two descriptors, a field that is left 0 has its default.
 */

/* How a frame's bytes are laid out. */
typedef uint32_t stridekit_encoding;

#define STRIDEKIT_ENCODING_GREY 1      /* One byte. */
#define STRIDEKIT_ENCODING_RGB 2       /* Three bytes. */
#define STRIDEKIT_ENCODING_RGBX 3      /* Four bytes, which are all treated alike. */
#define STRIDEKIT_ENCODING_RGBA 4      /* Four bytes. The last is an alpha, which weights the colours. */
#define STRIDEKIT_ENCODING_RGB565_LE 5 /* Two bytes, with the low one first. */
#define STRIDEKIT_ENCODING_RGB565_BE 6 /* With the high one first, as most small cameras send it. */
#define STRIDEKIT_ENCODING_YUYV 7      /* Y, U, Y, V for each two pixels of a row. */
#define STRIDEKIT_ENCODING_UYVY 8      /* U, Y, V, Y. */
#define STRIDEKIT_ENCODING_NV12 9      /* A plane of Y, then one with a U and a V for each 2 by 2 pixels. */
#define STRIDEKIT_ENCODING_NV21 10     /* The same, with V before U. */
#define STRIDEKIT_ENCODING_I420 11     /* A plane of Y, then one of U and one of V. */

/* The matrix and range of YUV. There is no default, since a wrong one looks right and is not. */
typedef uint32_t stridekit_colour;

#define STRIDEKIT_COLOUR_BT601_LIMITED 1
#define STRIDEKIT_COLOUR_BT601_FULL 2
#define STRIDEKIT_COLOUR_BT709_LIMITED 3
#define STRIDEKIT_COLOUR_BT709_FULL 4

/* The frames that a resizer takes. */
typedef struct stridekit_format {
  size_t width, height; /* As they are stored. */
  stridekit_encoding encoding;
  stridekit_colour colour;           /* Only YUV needs it. */
  stridekit_orientation orientation; /* What turns the frame upright. By default, nothing. */
  stridekit_rect crop;               /* The part of the stored frame to use. By default, all. */
} stridekit_format;

/* What happens where the tensor has other proportions than the image. */
typedef uint32_t stridekit_fit;

#define STRIDEKIT_FIT_STRETCH 0   /* The image takes the tensor's. */
#define STRIDEKIT_FIT_CROP 1      /* The image keeps its own, and the tensor gets its centre. */
#define STRIDEKIT_FIT_LETTERBOX 2 /* The image keeps its own, and lies between bars. */

/* Each is Pillow's, which widens as the image shrinks, so that every pixel counts. */
typedef uint32_t stridekit_filter;

#define STRIDEKIT_FILTER_BILINEAR 0
#define STRIDEKIT_FILTER_BILINEAR_ALIASED 1 /* OpenCV's, which does not widen. */
#define STRIDEKIT_FILTER_NEAREST 2
#define STRIDEKIT_FILTER_BICUBIC 3
#define STRIDEKIT_FILTER_LANCZOS3 4
#define STRIDEKIT_FILTER_BOX 5

/* The tensor's channels. */
typedef uint32_t stridekit_channels;

#define STRIDEKIT_CHANNELS_SAME 0 /* The frame's, which for YUV and RGB565 are red, green and blue. */
#define STRIDEKIT_CHANNELS_RGB 1
#define STRIDEKIT_CHANNELS_BGR 2
#define STRIDEKIT_CHANNELS_GREY 3

/* What the destination of a push holds. */
typedef uint32_t stridekit_layout;

#define STRIDEKIT_LAYOUT_HWC 0  /* The whole tensor, pixel after pixel. */
#define STRIDEKIT_LAYOUT_CHW 1  /* The whole tensor, plane after plane. */
#define STRIDEKIT_LAYOUT_ROWS 2 /* Only what that push finishes, as a packed HWC image of its own. */

/* The tensor that a resizer makes. */
typedef struct stridekit_resize {
  size_t width, height;
  stridekit_fit fit;
  stridekit_filter filter;
  stridekit_channels channels;
  stridekit_layout layout;
  size_t shorter; /* For FIT_CROP: the image's shorter side before the crop. By default, just enough. */
  uint8_t fill;   /* For FIT_LETTERBOX: the level of the bars. */
} stridekit_resize;

typedef struct stridekit_needs {
  size_t scratch_size; /* In bytes, at any alignment. It differs between targets and releases. */
  size_t channels;     /* The tensor's. */
  size_t most_rows;    /* No push finishes more rows, or after a quarter turn columns. */
} stridekit_needs;

/* Tells the sizes of the buffers, for strips of up to `strip_rows`. */
stridekit_status stridekit_resizer_needs(stridekit_needs *needs, const stridekit_format *format,
                                         const stridekit_resize *resize, size_t strip_rows);

/* It lies in its scratch, and serves one thread at a time. There is nothing to free. */
typedef struct stridekit_resizer stridekit_resizer;

/*
 * Works out the weights, once for all frames, and sets `*resizer`. The `size` bytes of `scratch` are the
 * resizer's from then on: nothing else may write them while it is in use. On a microcontroller this
 * and stridekit_quantizer_init take up to 2 KiB of stack.
 */
stridekit_status stridekit_resizer_init(stridekit_resizer **resizer, const stridekit_format *format,
                                        const stridekit_resize *resize, void *scratch, size_t size);

/*
 * The same, but it refuses FILTER_BOX and ENCODING_RGBA, and so links less code and no float. When they
 * optimise, GCC and Clang choose it by themselves for constant descriptors.
 */
stridekit_status stridekit_resizer_init_small(stridekit_resizer **resizer, const stridekit_format *format,
                                              const stridekit_resize *resize, void *scratch, size_t size);

/*
 * Whole rows of a frame, as it is stored, or the whole frame. In NV12, NV21 and I420 the strip's chroma
 * follows its luma, and only the last strip may have an odd height.
 */
typedef struct stridekit_strip {
  const void *data;
  size_t size;  /* In bytes. All of them, padding too, must be initialised and apart from the scratch. */
  size_t top;   /* The frame's row that it starts at: where the last strip ended, or 0 for a new frame. */
  size_t rows;  /* Its height. */
  size_t pitch; /* The bytes from one row to the next. By default, there is no padding. */
} stridekit_strip;

/* The tensor's rows that a push has finished, or after a quarter turn its columns. There may be none. */
typedef struct stridekit_rows {
  size_t first, count;
} stridekit_rows;

/* (byte / 255 - mean) / std. All are finite, and no `std` is 0. */
typedef struct stridekit_normalize {
  size_t count; /* 1 for one pair that serves all channels, or 3 for a pair for each. */
  float mean[3];
  float std[3];
} stridekit_normalize;

/* A table of the int8 code of each byte. It may be copied, and shared by resizers. */
typedef struct stridekit_quantizer {
  uint32_t opaque[208];
} stridekit_quantizer;

#ifndef __KERNEL__
/* Makes the table for a model whose normalised input has this `scale` and `zero_point`. */
stridekit_status stridekit_quantizer_init(stridekit_quantizer *quantizer,
                                          const stridekit_normalize *normalize, float scale,
                                          int8_t zero_point);
#endif

/*
 * These take the next strip, and write what it finishes to `dst`, which has room for `count` elements.
 * `written` may be null. After an error, the same strip is still due.
 *
 * A null `quantizer` gives byte - 128, which is a scale of 1/255 and a zero point of -128, with no float.
 * Any other must come from stridekit_quantizer_init.
 */
stridekit_status stridekit_resizer_push_u8(stridekit_resizer *resizer, const stridekit_strip *strip,
                                           uint8_t *dst, size_t count, stridekit_rows *written);
stridekit_status stridekit_resizer_push_i8(stridekit_resizer *resizer, const stridekit_strip *strip,
                                           int8_t *dst, size_t count, stridekit_rows *written,
                                           const stridekit_quantizer *quantizer);
stridekit_status stridekit_resizer_push_f32(stridekit_resizer *resizer, const stridekit_strip *strip,
                                            float *dst, size_t count, stridekit_rows *written,
                                            const stridekit_normalize *normalize);

/* Drops a frame whose strips have not all come, so that the next strip is due at row 0. */
stridekit_status stridekit_resizer_reset(stridekit_resizer *resizer);

/* Changes a point of the tensor to where it is in the stored frame. A pixel's centre is at halves. */
stridekit_status stridekit_resizer_to_source(stridekit_resizer *resizer, float *x, float *y);

/* ---- Calls with constants ----------------------------------------------------------------------- */
/*
 * These macros evaluate each argument once, and change only what is linked. A kernel module lists the
 * functions that it may call, so it does not get them. Nor does a file that defines STRIDEKIT_NO_MACROS.
 */
#if defined(__GNUC__) && !defined(__KERNEL__) && !defined(STRIDEKIT_NO_MACROS)

static inline __attribute__((always_inline)) stridekit_status stridekit_choose_blit(
    const stridekit_image_mut *dst, size_t x, size_t y, const stridekit_image *src,
    const stridekit_rect *rect, size_t pixel_size, stridekit_orientation orientation) {
  if (__builtin_constant_p(pixel_size)) {
    if (pixel_size == 1) return stridekit_blit_1(dst, x, y, src, rect, orientation);
    if (pixel_size == 2) return stridekit_blit_2(dst, x, y, src, rect, orientation);
    if (pixel_size == 3) return stridekit_blit_3(dst, x, y, src, rect, orientation);
    if (pixel_size == 4) return stridekit_blit_4(dst, x, y, src, rect, orientation);
  }
  return stridekit_blit(dst, x, y, src, rect, pixel_size, orientation);
}
#define stridekit_blit(...) stridekit_choose_blit(__VA_ARGS__)

static inline __attribute__((always_inline)) stridekit_status stridekit_choose_resizer_init(
    stridekit_resizer **resizer, const stridekit_format *format, const stridekit_resize *resize,
    void *scratch, size_t size) {
  if (format && __builtin_constant_p(format->encoding) && format->encoding != STRIDEKIT_ENCODING_RGBA &&
      resize && __builtin_constant_p(resize->filter) && resize->filter != STRIDEKIT_FILTER_BOX)
    return stridekit_resizer_init_small(resizer, format, resize, scratch, size);
  return stridekit_resizer_init(resizer, format, resize, scratch, size);
}
#define stridekit_resizer_init(...) stridekit_choose_resizer_init(__VA_ARGS__)

#endif

#ifdef __cplusplus
}
#endif

#endif
