#include "harness.h"

struct point {
    size_t x, y;
};

/* Where a pixel of a `width` by `height` image lands. */
static struct point land(size_t x, size_t y, size_t width, size_t height, stridekit_orientation o) {
    size_t right = width - 1 - x, below = height - 1 - y;
    const struct point by_exif_tag[] = {
        {x, y}, {right, y}, {right, below}, {x, below},
        {y, x}, {below, x}, {below, right}, {y, right},
    };
    return by_exif_tag[o - 1];
}

static void each_orientation_does_what_its_name_says(void) {
    const struct {
        stridekit_orientation orientation;
        size_t width;
        const char *expected;
    } cases[] = {
        {STRIDEKIT_ORIENT_IDENTITY, 3, "abcdef"},   {STRIDEKIT_ORIENT_FLIP_X, 3, "cbafed"},
        {STRIDEKIT_ORIENT_ROTATE_180, 3, "fedcba"}, {STRIDEKIT_ORIENT_FLIP_Y, 3, "defabc"},
        {STRIDEKIT_ORIENT_TRANSPOSE, 2, "adbecf"},  {STRIDEKIT_ORIENT_ROTATE_CW, 2, "daebfc"},
        {STRIDEKIT_ORIENT_TRANSVERSE, 2, "fcebda"}, {STRIDEKIT_ORIENT_ROTATE_CCW, 2, "cfbead"},
    };
    const stridekit_image src = {"abc..def", 8, 3, 2, 5};
    const stridekit_rect all = {0, 0, 3, 2};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char out[6];
        stridekit_image_mut dst = {out, 6, cases[i].width, 6 / cases[i].width, cases[i].width};
        CHECK_OK(stridekit_blit(&dst, 0, 0, &src, &all, 1, cases[i].orientation));
        CHECK(!memcmp(out, cases[i].expected, 6));
    }
}

static stridekit_status blit_with_constant(const stridekit_image_mut *dst, stridekit_rect at,
                                           const stridekit_image *src, const stridekit_rect *rect,
                                           size_t pixel, stridekit_orientation orientation) {
    switch (pixel) {
    case 1: return stridekit_blit(dst, at.x, at.y, src, rect, 1, orientation);
    case 2: return stridekit_blit(dst, at.x, at.y, src, rect, 2, orientation);
    case 3: return stridekit_blit(dst, at.x, at.y, src, rect, 3, orientation);
    default: return stridekit_blit(dst, at.x, at.y, src, rect, 4, orientation);
    }
}

static void check_damage(size_t pixel, stridekit_orientation orientation) {
    size_t width = 1 + random_below(100), height = 1 + random_below(100);
    bool turned = orientation >= STRIDEKIT_ORIENT_TRANSPOSE;
    size_t columns = turned ? height : width, rows = turned ? width : height;
    size_t src_pitch = width * pixel + random_below(8);
    size_t dst_pitch = columns * pixel + random_below(8);
    size_t src_size = (height - 1) * src_pitch + width * pixel;
    size_t dst_size = (rows - 1) * dst_pitch + columns * pixel;
    stridekit_rect rect = {random_below(width / 2 + 1), random_below(height / 2 + 1), 0, 0}, at;
    rect.width = random_below(width - rect.x + 1);
    rect.height = random_below(height - rect.y + 1);

    unsigned char *data = random_bytes(src_size);
    unsigned char *out = blank_bytes(dst_size), *expected = blank_bytes(dst_size);
    for (size_t y = rect.y; y < rect.y + rect.height; y++) {
        for (size_t x = rect.x; x < rect.x + rect.width; x++) {
            struct point to = land(x, y, width, height, orientation);
            unsigned char *place = expected + to.y * dst_pitch + to.x * pixel;
            memcpy(place, data + y * src_pitch + x * pixel, pixel);
        }
    }

    stridekit_image src = {data, src_size, width, height, src_pitch};
    stridekit_image_mut dst = {out, dst_size, columns, rows, dst_pitch};
    CHECK_OK(stridekit_orient_rect(&at, &rect, width, height, orientation));
    CHECK(at.width == (turned ? rect.height : rect.width));
    CHECK(at.height == (turned ? rect.width : rect.height));
    CHECK_OK(stridekit_blit(&dst, at.x, at.y, &src, &rect, pixel, orientation));
    CHECK(!memcmp(out, expected, dst_size));

    memset(out, BLANK, dst_size);
    CHECK_OK(blit_with_constant(&dst, at, &src, &rect, pixel, orientation));
    CHECK(!memcmp(out, expected, dst_size));

    if (pixel == 2 && rect.height > 1 && rect.width > 1) {
        memset(out, BLANK, dst_size);
        stridekit_status status = stridekit_blit_swap_bytes(&dst, at.x, at.y, &src, &rect, orientation);
        if ((src_pitch | dst_pitch) % 2) {
            CHECK(status == STRIDEKIT_ERR_MISALIGNED && is_blank(out, dst_size));
        } else {
            CHECK_OK(status);
            for (size_t i = 0; i < dst_size; i++) CHECK(out[i] == expected[i ^ 1]);
        }
    }
    free(data), free(out), free(expected);
}

static void damage_lands_where_the_whole_image_would_put_it(void) {
    for (size_t pixel = 1; pixel <= 4; pixel++)
        for (stridekit_orientation orientation = 1; orientation <= 8; orientation++)
            for (int round = 0; round < 50; round++) check_damage(pixel, orientation);
}

static void blits_between_rows_of_one_image(void) {
    char text[] = "abc...";
    CHECK_OK(stridekit_blit(&(stridekit_image_mut){text, 6, 3, 2, 3}, 0, 1,
                            &(stridekit_image){text, 6, 3, 2, 3}, &(stridekit_rect){0, 0, 3, 1}, 1,
                            STRIDEKIT_ORIENT_FLIP_X));
    CHECK(!strcmp(text, "abccba"));
}

static void orients_a_rectangle_in_place(void) {
    stridekit_rect rect = {1, 2, 3, 4};
    CHECK_OK(stridekit_orient_rect(&rect, &rect, 10, 20, STRIDEKIT_ORIENT_ROTATE_CW));
    CHECK(rect.x == 14 && rect.y == 1 && rect.width == 4 && rect.height == 3);
}

static void scrolls_in_every_direction(void) {
    for (int round = 0; round < 800; round++) {
        size_t pixel = 1 + round % 4, width = 1 + random_below(40), height = 1 + random_below(12);
        size_t pitch = width * pixel + random_below(2) * random_below(8);
        size_t size = (height - 1) * pitch + width * pixel;
        stridekit_rect rect = {0, 0, random_below(width + 1), random_below(height + 1)};
        if (round % 5 == 0) rect.width = width;
        rect.x = random_below(width - rect.width + 1), rect.y = random_below(height - rect.height + 1);
        size_t x = random_below(width - rect.width + 1), y = random_below(height - rect.height + 1);
        unsigned char *data = random_bytes(size), *expected = memcpy(blank_bytes(size), data, size);
        for (size_t row = 0; row < rect.height; row++)
            memcpy(expected + (y + row) * pitch + x * pixel,
                   data + (rect.y + row) * pitch + rect.x * pixel, rect.width * pixel);

        stridekit_image_mut image = {data, size, width, height, pitch};
        CHECK_OK(stridekit_scroll(&image, x, y, &rect, pixel));
        CHECK(!memcmp(data, expected, size));
        free(data), free(expected);
    }
}

static void refuses_a_bad_scroll(void) {
    char text[] = "abcdef";
    stridekit_image_mut image = {text, 6, 3, 2, 3};
    stridekit_rect rect = {0, 0, 2, 2};
    CHECK_ERR(NULL, stridekit_scroll(NULL, 1, 0, &rect, 1));
    CHECK_ERR(NULL, stridekit_scroll(&image, 1, 0, NULL, 1));
    CHECK_ERR(ARGUMENT, stridekit_scroll(&image, 1, 0, &rect, 0));
    CHECK_ERR(ARGUMENT, stridekit_scroll(&image, 1, 0, &rect, 2));
    CHECK_ERR(OUT_OF_BOUNDS, stridekit_scroll(&image, 2, 0, &rect, 1));
    CHECK_ERR(OUT_OF_BOUNDS, stridekit_scroll(&image, 1, 1, &rect, 1));
    CHECK_ERR(OUT_OF_BOUNDS, stridekit_scroll(&image, SIZE_MAX, 0, &rect, 1));
    CHECK_ERR(OUT_OF_BOUNDS, stridekit_scroll(&image, 0, 0, &(stridekit_rect){2, 0, 2, 2}, 1));
    CHECK_ERR(OUT_OF_BOUNDS, stridekit_scroll(&(stridekit_image_mut){text, 5, 3, 2, 3}, 1, 0, &rect, 1));
    CHECK(!strcmp(text, "abcdef"));
}

void blit_tests(void) {
    RUN(scrolls_in_every_direction);
    RUN(refuses_a_bad_scroll);
    RUN(each_orientation_does_what_its_name_says);
    RUN(damage_lands_where_the_whole_image_would_put_it);
    RUN(blits_between_rows_of_one_image);
    RUN(orients_a_rectangle_in_place);
}
