/*
 * Lets the kernel's build of the library run in a test program, and measures its stack.
 *
 * Linked with --wrap, each call runs over a painted stack. The program fails at exit if a call
 * went deeper than LIMIT.
 */
#include <stdio.h>
#include <stdlib.h>

#include "stridekit.h"

/* Under a fifth of the 16 KiB that an x86-64 kernel thread has. */
#define LIMIT 3072
#define PAINTED_WORDS 2048
#define PAINT UINT64_C(0xa5c3e1f00f1e3c5a)

/* What the kernel would supply. */
__asm__(".pushsection .text\n"
        ".globl __x86_return_thunk, __x86_indirect_thunk_r11\n"
        "__x86_return_thunk: ret\n"
        "__x86_indirect_thunk_r11: jmp *%r11\n"
        ".popsection");

#define WRAP(name, arguments, ...)                                            \
    static size_t name##_bytes;                                               \
    stridekit_status __real_stridekit_##name(__VA_ARGS__);                    \
    stridekit_status __wrap_stridekit_##name(__VA_ARGS__) {                   \
        volatile uint64_t *top;                                               \
        __asm__ volatile("mov %%rsp, %0" : "=r"(top));                        \
        ptrdiff_t words;                                                      \
        for (words = 1; words <= PAINTED_WORDS; words++) top[-words] = PAINT; \
        stridekit_status status = __real_stridekit_##name arguments;          \
        for (words = PAINTED_WORDS; top[-words] == PAINT; words--) {}         \
        size_t bytes = words * sizeof *top;                                   \
        if (bytes > name##_bytes) name##_bytes = bytes;                       \
        return status;                                                        \
    }

WRAP(copy, (dst, src, size), const stridekit_view_mut *dst, const stridekit_view *src, size_t size)
WRAP(blit, (dst, x, y, src, rect, size, orientation), const stridekit_image_mut *dst, size_t x,
     size_t y, const stridekit_image *src, const stridekit_rect *rect, size_t size,
     stridekit_orientation orientation)
WRAP(reduce, (dst, dst_type, src, src_type, reduction, mask, ddof), const stridekit_view_mut *dst,
     stridekit_type dst_type, const stridekit_view *src, stridekit_type src_type,
     stridekit_reduction reduction, uint64_t mask, size_t ddof)

__attribute__((destructor)) static void report(void) {
    printf("stack bytes: copy %zu, blit %zu, reduce %zu; the limit is %d\n", copy_bytes, blit_bytes,
           reduce_bytes, LIMIT);
    fflush(stdout);
    if (copy_bytes > LIMIT || blit_bytes > LIMIT || reduce_bytes > LIMIT) _Exit(1);
}
