#include "harness.h"

static void transposes_into_a_packed_array(void) {
    const int16_t data[] = {1, 2, 3, 4, 5, 6}, expected[] = {1, 4, 2, 5, 3, 6};
    int16_t out[6];
    stridekit_view src = {data, sizeof data, 2, SHAPE(3, 2), STRIDES(2, 6), 0};
    stridekit_view_mut dst = {out, sizeof out, 2, SHAPE(3, 2), NULL, 0};
    CHECK_OK(stridekit_copy(&dst, &src, 2));
    CHECK(!memcmp(out, expected, sizeof out));
}

static void copies_any_size_and_rank_and_spares_the_padding(void) {
    const size_t sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 100};
    const size_t longest[STRIDEKIT_MAX_RANK + 1] = {1, 300, 70, 17, 7, 5, 4, 3, 3};
    for (size_t round = 0; round < 10 * COUNT(sizes) * COUNT(longest); round++) {
        size_t size = sizes[round % COUNT(sizes)], rank = round / COUNT(sizes) % COUNT(longest);
        size_t shape[STRIDEKIT_MAX_RANK];
        for (size_t axis = 0; axis < rank; axis++) shape[axis] = 1 + random_below(longest[rank]);
        struct layout from = random_layout(rank, shape, size, 1);
        struct layout to = random_layout(rank, shape, size, 1);
        unsigned char *data = random_bytes(from.size);
        unsigned char *out = blank_bytes(to.size), *expected = blank_bytes(to.size);
        for (size_t i = 0; i < from.count; i++)
            memcpy(expected + byte_of(&to, i), data + byte_of(&from, i), size);

        CHECK_OK(stridekit_copy(&(stridekit_view_mut)VIEW(out, to),
                                &(stridekit_view)VIEW(data, from), size));
        CHECK(!memcmp(out, expected, to.size));
        free(data), free(out), free(expected);
    }
}

static void a_zero_stride_repeats_the_source(void) {
    char out[6];
    stridekit_view src = {"abc", 3, 2, SHAPE(2, 3), STRIDES(0, 1), 0};
    CHECK_OK(stridekit_copy(&(stridekit_view_mut){out, 6, 2, src.shape, NULL, 0}, &src, 1));
    CHECK(!memcmp(out, "abcabc", 6));
}

static void copies_between_adjacent_parts_of_one_buffer(void) {
    char text[] = "abc...";
    stridekit_view src = {text, 6, 1, SHAPE(3), STRIDES(-1), 2};
    CHECK_OK(stridekit_copy(&(stridekit_view_mut){text, 6, 1, SHAPE(3), NULL, 3}, &src, 1));
    CHECK(!strcmp(text, "abccba"));
}

static void an_empty_array_needs_no_buffer(void) {
    stridekit_view src = {NULL, 0, 2, SHAPE(3, 0), STRIDES(PTRDIFF_MIN, PTRDIFF_MAX), 99};
    CHECK_OK(stridekit_copy(&(stridekit_view_mut){NULL, 0, 2, src.shape, NULL, 0}, &src, 4));
}

static void the_destination_may_cover_its_own_shape(void) {
    const size_t data[] = {7, 8};
    size_t out[] = {2, 0};
    stridekit_view src = {data, sizeof data, 1, out, NULL, 0};
    stridekit_view_mut dst = {out, sizeof out, 1, out, NULL, 0};
    CHECK_OK(stridekit_copy(&dst, &src, sizeof *out));
    CHECK(out[0] == 7 && out[1] == 8);
}

void copy_tests(void) {
    RUN(transposes_into_a_packed_array);
    RUN(copies_any_size_and_rank_and_spares_the_padding);
    RUN(a_zero_stride_repeats_the_source);
    RUN(copies_between_adjacent_parts_of_one_buffer);
    RUN(an_empty_array_needs_no_buffer);
    RUN(the_destination_may_cover_its_own_shape);
}
