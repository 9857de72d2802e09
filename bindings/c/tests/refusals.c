/* Each case spoils one thing in a call that works, and must get a status with nothing written. */
#include "harness.h"

static struct {
    _Alignas(stridekit_rect) uint32_t src[8], dst[8];
} memory, before;

/* The arguments of a 2 by 3 copy, of a minimum along axis 1, and of a 3 by 2 blit. */
static struct {
    stridekit_view src;
    stridekit_view_mut dst, mins;
    stridekit_image image;
    stridekit_image_mut canvas;
    stridekit_rect rect;
    size_t size, x, y, ddof;
    stridekit_orientation orientation;
    stridekit_type src_type, dst_type;
    stridekit_reduction reduction;
    uint64_t mask;
} a;

static void reset(void) {
    static const size_t shape[] = {2, 3};
    memset(memory.dst, BLANK, sizeof memory.dst);
    for (size_t i = 0; i < COUNT(memory.src); i++) memory.src[i] = i;
    before = memory;
    a.src = (stridekit_view){memory.src, 24, 2, shape, NULL, 0};
    a.dst = (stridekit_view_mut){memory.dst, 24, 2, shape, NULL, 0};
    a.mins = (stridekit_view_mut){memory.dst, 8, 1, shape, NULL, 0};
    a.image = (stridekit_image){memory.src, 28, 3, 2, 16};
    a.canvas = (stridekit_image_mut){memory.dst, 28, 3, 2, 16};
    a.rect = (stridekit_rect){0, 0, 3, 2};
    a.size = 4;
    a.x = a.y = a.ddof = 0;
    a.orientation = STRIDEKIT_ORIENT_IDENTITY;
    a.src_type = a.dst_type = STRIDEKIT_TYPE_U32;
    a.reduction = STRIDEKIT_REDUCE_MIN;
    a.mask = 2;
}

#define COPY stridekit_copy(&a.dst, &a.src, a.size)
#define BLIT stridekit_blit(&a.canvas, a.x, a.y, &a.image, &a.rect, a.size, a.orientation)
#define ORIENT stridekit_orient_rect((void *)&memory, &a.rect, 3, 2, a.orientation)
#define REDUCE \
    stridekit_reduce(&a.mins, a.dst_type, &a.src, a.src_type, a.reduction, a.mask, a.ddof)

#define REFUSED(status, call, ...)                       \
    do {                                                 \
        reset();                                         \
        __VA_ARGS__;                                     \
        CHECK((call) == STRIDEKIT_ERR_##status);         \
        CHECK(!memcmp(&memory, &before, sizeof memory)); \
    } while (0)

static void the_unspoiled_calls_work(void) {
    reset();
    CHECK_OK(COPY);
    CHECK_OK(BLIT);
    CHECK_OK(REDUCE);
    CHECK_OK(ORIENT);
}

static void refuses_null_pointers(void) {
    REFUSED(NULL, stridekit_copy(NULL, &a.src, 4), );
    REFUSED(NULL, stridekit_copy(&a.dst, NULL, 4), );
    REFUSED(NULL, COPY, a.src.data = NULL);
    REFUSED(NULL, COPY, a.dst.data = NULL);
    REFUSED(NULL, COPY, a.src.shape = NULL);
    REFUSED(NULL, COPY, a.dst.shape = NULL);
    REFUSED(NULL, stridekit_blit(NULL, 0, 0, &a.image, &a.rect, 4, 1), );
    REFUSED(NULL, stridekit_blit(&a.canvas, 0, 0, NULL, &a.rect, 4, 1), );
    REFUSED(NULL, stridekit_blit(&a.canvas, 0, 0, &a.image, NULL, 4, 1), );
    REFUSED(NULL, BLIT, a.image.data = NULL);
    REFUSED(NULL, BLIT, a.canvas.data = NULL);
    REFUSED(NULL, stridekit_orient_rect(NULL, &a.rect, 3, 2, 1), );
    REFUSED(NULL, stridekit_orient_rect(&a.rect, NULL, 3, 2, 1), );
    REFUSED(NULL, stridekit_reduce(NULL, a.dst_type, &a.src, a.src_type, a.reduction, 2, 0), );
    REFUSED(NULL, stridekit_reduce(&a.mins, a.dst_type, NULL, a.src_type, a.reduction, 2, 0), );
    REFUSED(NULL, REDUCE, a.src.data = NULL, a.src.offset = 4);
    REFUSED(NULL, REDUCE, a.mins.data = NULL);
}

static void refuses_short_buffers(void) {
    REFUSED(OUT_OF_BOUNDS, COPY, a.src.size--);
    REFUSED(OUT_OF_BOUNDS, COPY, a.dst.size--);
    REFUSED(OUT_OF_BOUNDS, COPY, a.dst.offset = 1);
    REFUSED(OUT_OF_BOUNDS, COPY, a.src.offset = SIZE_MAX - 3);
    REFUSED(OUT_OF_BOUNDS, COPY, a.src.strides = STRIDES(-12, 4), a.src.offset = 11);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.image.size--);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.canvas.size--);
    REFUSED(OUT_OF_BOUNDS, REDUCE, a.src.size--);
    REFUSED(OUT_OF_BOUNDS, REDUCE, a.mins.size--);
}

static void refuses_rectangles_outside_their_images(void) {
    REFUSED(OUT_OF_BOUNDS, BLIT, a.rect.x = 1);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.rect.y = 1);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.rect.x = SIZE_MAX);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.x = 1);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.y = SIZE_MAX);
    REFUSED(OUT_OF_BOUNDS, BLIT, a.orientation = STRIDEKIT_ORIENT_ROTATE_CW);
    REFUSED(OUT_OF_BOUNDS, ORIENT, a.rect.height = 3);
}

static void refuses_misaligned_pointers(void) {
    REFUSED(MISALIGNED, REDUCE, a.src.data = askew(memory.src));
    REFUSED(MISALIGNED, REDUCE, a.mins.data = askew(memory.dst));
    REFUSED(MISALIGNED, REDUCE, a.src.size = 32, a.src.offset = 2);
    REFUSED(MISALIGNED, REDUCE, a.src.strides = STRIDES(10, 4));
    REFUSED(MISALIGNED, REDUCE, a.mins.size = 32, a.mins.strides = STRIDES(6));
    REFUSED(MISALIGNED, COPY, a.src.shape = askew(SHAPE(2, 3, 0)));
    REFUSED(MISALIGNED, COPY, a.dst.strides = askew(STRIDES(12, 4, 0)));
    REFUSED(MISALIGNED, stridekit_copy(&a.dst, askew(&a.src), 4), );
    REFUSED(MISALIGNED, stridekit_orient_rect(askew(&memory), &a.rect, 3, 2, 1), );
}

static void refuses_overlap(void) {
    REFUSED(OVERLAP, COPY, a.src.data = memory.dst);
    REFUSED(OVERLAP, COPY, a.dst.data = (char *)memory.src + 23);
    REFUSED(OVERLAP, COPY, a.src.data = (char *)memory.dst - 23);
    REFUSED(OVERLAP, COPY, a.src.data = memory.dst - 1, a.src.strides = STRIDES(-12, -4),
            a.src.offset = 20);
    REFUSED(OVERLAP, COPY, a.dst.strides = STRIDES(0, 4));
    REFUSED(OVERLAP, COPY, a.dst.strides = STRIDES(12, 3));
    REFUSED(OVERLAP, COPY, a.size = 5, a.src.strides = STRIDES(0, 0), a.dst.size = 32,
            a.dst.strides = STRIDES(15, 4));
    REFUSED(OVERLAP, BLIT, a.canvas.data = memory.src + 1);
    REFUSED(OVERLAP, REDUCE, a.mins.data = memory.src + 5);
    REFUSED(OVERLAP, REDUCE, a.mins.strides = STRIDES(0));
}

static void refuses_sizes_that_would_wrap(void) {
    const size_t half = SIZE_MAX / 2 + 1;
    REFUSED(OVERFLOW, COPY, a.src.shape = a.dst.shape = SHAPE(half + 3, 2));
    REFUSED(OVERFLOW, COPY, a.src.shape = SHAPE(5, 1), a.src.strides = STRIDES(half / 2, 0));
    REFUSED(OVERFLOW, COPY, a.size = 8, a.dst.shape = SHAPE(half / 4 + 1, 1));
    REFUSED(OVERFLOW, COPY, a.src.shape = SHAPE(-1, 3));
    REFUSED(OVERFLOW, COPY, a.src.strides = STRIDES(PTRDIFF_MIN, 4));
    REFUSED(OVERFLOW, COPY, a.src.size = SIZE_MAX);
    REFUSED(OVERFLOW, COPY, a.size = SIZE_MAX);
    REFUSED(OVERFLOW, BLIT, a.image.pitch = -16);
    REFUSED(OVERFLOW, BLIT, a.canvas.height = half);
    REFUSED(OVERFLOW, REDUCE, a.src.shape = SHAPE(2, half), a.src.strides = STRIDES(0, 0));
}

static void refuses_wrong_shapes_axes_and_types(void) {
    REFUSED(RANK, COPY, a.src.rank = STRIDEKIT_MAX_RANK + 1);
    REFUSED(RANK, REDUCE, a.mins.rank = SIZE_MAX);
    REFUSED(SHAPE, COPY, a.dst.shape = SHAPE(3, 2));
    REFUSED(SHAPE, COPY, a.dst.shape = SHAPE(2, 0));
    REFUSED(SHAPE, COPY, a.dst.rank = 3, a.dst.shape = SHAPE(2, 3, 1));
    REFUSED(SHAPE, REDUCE, a.mask = 1);
    REFUSED(SHAPE, REDUCE, a.mins.rank = 0);
    REFUSED(SHAPE, REDUCE, a.mins = a.dst);
    REFUSED(AXIS, REDUCE, a.mask = 4);
    REFUSED(AXIS, REDUCE, a.mask = UINT64_C(1) << 63 | 2);
    REFUSED(AXIS, REDUCE, a.mask = UINT64_MAX);
    REFUSED(TYPE, REDUCE, a.dst_type = STRIDEKIT_TYPE_F32);
    REFUSED(TYPE, REDUCE, a.reduction = STRIDEKIT_REDUCE_SUM);
    REFUSED(EMPTY, REDUCE, a.src.shape = SHAPE(2, 0));
}

static void refuses_values_out_of_range(void) {
    REFUSED(ARGUMENT, COPY, a.size = 0);
    REFUSED(ARGUMENT, BLIT, a.size = 0);
    REFUSED(ARGUMENT, BLIT, a.size = 5);
    REFUSED(ARGUMENT, BLIT, a.image.pitch = 11);
    REFUSED(ARGUMENT, BLIT, a.canvas.pitch = 11);
    REFUSED(ARGUMENT, BLIT, a.orientation = 0);
    REFUSED(ARGUMENT, BLIT, a.orientation = 9);
    REFUSED(ARGUMENT, ORIENT, a.orientation = UINT32_MAX);
    REFUSED(ARGUMENT, REDUCE, a.reduction = 0);
    REFUSED(ARGUMENT, REDUCE, a.reduction = 9);
    REFUSED(ARGUMENT, REDUCE, a.src_type = 0);
    REFUSED(ARGUMENT, REDUCE, a.src_type = STRIDEKIT_TYPE_SIZE);
    REFUSED(ARGUMENT, REDUCE, a.dst_type = UINT32_MAX);
    REFUSED(ARGUMENT, REDUCE, a.ddof = 1);
}

static void every_status_has_a_message_of_its_own(void) {
    for (stridekit_status status = STRIDEKIT_OK; status <= STRIDEKIT_ERR_SCALE; status++)
        for (stridekit_status other = -1; other < status; other++)
            CHECK(strcmp(stridekit_status_message(status), stridekit_status_message(other)));
    CHECK(!strcmp(stridekit_status_message(INT32_MAX), "unknown status"));
}

void refusal_tests(void) {
    RUN(the_unspoiled_calls_work);
    RUN(refuses_null_pointers);
    RUN(refuses_short_buffers);
    RUN(refuses_rectangles_outside_their_images);
    RUN(refuses_misaligned_pointers);
    RUN(refuses_overlap);
    RUN(refuses_sizes_that_would_wrap);
    RUN(refuses_wrong_shapes_axes_and_types);
    RUN(refuses_values_out_of_range);
    RUN(every_status_has_a_message_of_its_own);
}
