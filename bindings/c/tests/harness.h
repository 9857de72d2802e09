/* What the tests share. Buffers are allocated at their exact size, for AddressSanitizer's sake. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "stridekit.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SHAPE(...) ((const size_t[]){__VA_ARGS__})
#define STRIDES(...) ((const ptrdiff_t[]){__VA_ARGS__})

/* The byte that fills a destination before a call. */
#define BLANK 0xee

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == STRIDEKIT_OK)
#define CHECK_ERR(status, call) CHECK((call) == STRIDEKIT_ERR_##status)
#define RUN(test) run(test, #test)

void check(bool holds, const char *text, const char *file, int line);
void run(void (*test)(void), const char *name);

/* A fixed sequence of numbers below `limit`. */
size_t random_below(size_t limit);
unsigned char *blank_bytes(size_t size);
unsigned char *random_bytes(size_t size);
bool is_blank(const void *bytes, size_t size);
/* The next address, which is aligned for nothing wider than a byte. */
void *askew(const void *pointer);

/* An array with permuted, reversed and padded axes, in a buffer that just holds it. */
struct layout {
    size_t rank, count, size, offset;
    size_t shape[STRIDEKIT_MAX_RANK];
    ptrdiff_t strides[STRIDEKIT_MAX_RANK];
};
struct layout random_layout(size_t rank, const size_t *shape, size_t element_size, size_t align);
/* Where the element with this row-major position starts. */
size_t byte_of(const struct layout *layout, size_t position);
#define VIEW(data, l) {data, (l).size, (l).rank, (l).shape, (l).strides, (l).offset}

void copy_tests(void);
void blit_tests(void);
void reduce_tests(void);
void refusal_tests(void);
void statistics_tests(void);
void convert_tests(void);
void strided_tests(void);
void resizer_tests(void);

#endif
