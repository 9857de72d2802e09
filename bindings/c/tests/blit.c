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

void blit_tests(void) {
    RUN(each_orientation_does_what_its_name_says);
    RUN(damage_lands_where_the_whole_image_would_put_it);
    RUN(blits_between_rows_of_one_image);
    RUN(orients_a_rectangle_in_place);
}
