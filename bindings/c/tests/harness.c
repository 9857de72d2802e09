#include "harness.h"

#include <stdio.h>

static unsigned passed, failed, faults;

void check(bool holds, const char *text, const char *file, int line) {
    /* A sweep that goes wrong would otherwise print thousands of lines. */
    if (!holds && faults++ < 5) printf("%s:%d: %s\n", file, line, text);
}

void run(void (*test)(void), const char *name) {
    faults = 0;
    test();
    if (faults) printf("FAILED %s\n", name);
    ++*(faults ? &failed : &passed);
}

size_t random_below(size_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

unsigned char *blank_bytes(size_t size) {
    unsigned char *bytes = malloc(size);
    if (!bytes) abort();
    return memset(bytes, BLANK, size);
}

unsigned char *random_bytes(size_t size) {
    unsigned char *bytes = blank_bytes(size);
    for (size_t i = 0; i < size; i++) bytes[i] = random_below(256);
    return bytes;
}

bool is_blank(const void *bytes, size_t size) {
    while (size && ((const unsigned char *)bytes)[size - 1] == BLANK) size--;
    return size == 0;
}

void *askew(const void *pointer) { return (char *)pointer + 1; }

struct layout random_layout(size_t rank, const size_t *shape, size_t element_size, size_t align) {
    struct layout layout = {.rank = rank, .count = 1, .size = element_size};
    size_t order[STRIDEKIT_MAX_RANK] = {0};
    for (size_t i = 0; i < rank; i++) {
        size_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < rank; i++) {
        size_t axis = order[i];
        size_t step = layout.size + (random_below(3) ? 0 : align * random_below(4));
        size_t span = step * (shape[axis] - 1);
        bool reversed = random_below(3) == 0;
        layout.shape[axis] = shape[axis];
        layout.strides[axis] = reversed ? -(ptrdiff_t)step : (ptrdiff_t)step;
        layout.offset += reversed ? span : 0;
        layout.size += span;
        layout.count *= shape[axis];
    }
    return layout;
}

size_t byte_of(const struct layout *layout, size_t position) {
    size_t byte = layout->offset;
    for (size_t axis = layout->rank; axis--; position /= layout->shape[axis])
        byte += position % layout->shape[axis] * layout->strides[axis];
    return byte;
}

int main(void) {
    copy_tests();
    blit_tests();
    reduce_tests();
    refusal_tests();
    statistics_tests();
    convert_tests();
    strided_tests();
    resizer_tests();
    printf("%u passed, %u failed\n", passed, failed);
    return failed != 0;
}
