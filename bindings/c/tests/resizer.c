/* The image pipeline, against plain loops in doubles. */
#include "typed.h"

/* A resizer, in a scratch of its exact size at an odd address. */
struct job {
    stridekit_resizer *resizer;
    stridekit_needs needs;
    unsigned char *scratch;
    size_t count;
};

static struct job start(stridekit_format format, stridekit_resize resize, size_t strip_rows) {
    struct job job = {0};
    CHECK_OK(stridekit_resizer_needs(&job.needs, &format, &resize, strip_rows));
    size_t skip = random_below(8), size = job.needs.scratch_size;
    job.scratch = blank_bytes(skip + size);
    job.count = resize.width * resize.height * job.needs.channels;
    bool small = resize.filter != STRIDEKIT_FILTER_BOX && format.encoding != STRIDEKIT_ENCODING_RGBA;
    CHECK_OK((small && random_below(2) ? stridekit_resizer_init_small : stridekit_resizer_init)(
        &job.resizer, &format, &resize, job.scratch + skip, size));
    return job;
}

/* The bytes that a whole frame gives. */
static unsigned char *resized(stridekit_format format, stridekit_resize resize, const void *data, size_t size) {
    struct job job = start(format, resize, format.height);
    unsigned char *out = blank_bytes(job.count);
    stridekit_strip all = {data, size, 0, format.height, 0};
    CHECK_OK(stridekit_resizer_push_u8(job.resizer, &all, out, job.count, NULL));
    free(job.scratch);
    return out;
}

static size_t frame_size(stridekit_encoding encoding, size_t pixels) {
    const size_t halves[] = {0, 2, 6, 8, 8, 4, 4, 4, 4, 3, 3, 3};
    return pixels * halves[encoding] / 2;
}

/* The red, green and blue of a pixel of a frame whose sides are even. */
static void decode(double rgb[3], stridekit_format f, const unsigned char *data, size_t x, size_t y) {
    size_t at = y * f.width + x, all = f.width * f.height, block = y / 2 * (f.width / 2) + x / 2;
    const unsigned char *pair = data + at / 2 * 4;
    int luma, u, v;
    switch (f.encoding) {
    case STRIDEKIT_ENCODING_GREY: rgb[0] = rgb[1] = rgb[2] = data[at]; return;
    case STRIDEKIT_ENCODING_RGB:
    case STRIDEKIT_ENCODING_RGBX:
        for (int c = 0; c < 3; c++) rgb[c] = data[frame_size(f.encoding, at) + c];
        return;
    case STRIDEKIT_ENCODING_RGB565_LE:
    case STRIDEKIT_ENCODING_RGB565_BE: {
        int high = f.encoding == STRIDEKIT_ENCODING_RGB565_LE;
        int word = data[2 * at + high] << 8 | data[2 * at + !high];
        rgb[0] = (word >> 11) * 255.0 / 31, rgb[1] = (word >> 5 & 63) * 255.0 / 63, rgb[2] = (word & 31) * 255.0 / 31;
        return;
    }
    case STRIDEKIT_ENCODING_YUYV: luma = data[2 * at], u = pair[1], v = pair[3]; break;
    case STRIDEKIT_ENCODING_UYVY: luma = data[2 * at + 1], u = pair[0], v = pair[2]; break;
    case STRIDEKIT_ENCODING_NV12: luma = data[at], u = data[all + 2 * block], v = data[all + 2 * block + 1]; break;
    case STRIDEKIT_ENCODING_NV21: luma = data[at], v = data[all + 2 * block], u = data[all + 2 * block + 1]; break;
    default: luma = data[at], u = data[all + block], v = data[all + all / 4 + block];
    }
    bool limited = f.colour == STRIDEKIT_COLOUR_BT601_LIMITED || f.colour == STRIDEKIT_COLOUR_BT709_LIMITED;
    bool bt709 = f.colour == STRIDEKIT_COLOUR_BT709_LIMITED || f.colour == STRIDEKIT_COLOUR_BT709_FULL;
    double red = bt709 ? 0.2126 : 0.299, blue = bt709 ? 0.0722 : 0.114, gain = limited ? 255.0 / 224 : 1;
    double grey = limited ? (luma - 16) * 255.0 / 219 : luma;
    rgb[0] = grey + 2 * (1 - red) * gain * (v - 128);
    rgb[2] = grey + 2 * (1 - blue) * gain * (u - 128);
    rgb[1] = (grey - red * rgb[0] - blue * rgb[2]) / (1 - red - blue);
    for (int c = 0; c < 3; c++) rgb[c] = clamp(rgb[c], 0, 255);
}

static void decodes_every_encoding(void) {
    for (stridekit_encoding encoding = 1; encoding <= STRIDEKIT_ENCODING_I420; encoding++) {
        for (stridekit_colour colour = 1; colour <= 4 && encoding != STRIDEKIT_ENCODING_RGBA; colour++) {
            stridekit_format format = {.width = 22, .height = 6, .encoding = encoding, .colour = colour};
            bool bgr = colour % 2;
            stridekit_resize resize = {.width = 22, .height = 6,
                                       .channels = bgr ? STRIDEKIT_CHANNELS_BGR : STRIDEKIT_CHANNELS_RGB};
            size_t size = frame_size(encoding, 22 * 6);
            unsigned char *data = random_bytes(size), *out = resized(format, resize, data, size);
            for (size_t i = 0; i < 22 * 6; i++) {
                double rgb[3];
                decode(rgb, format, data, i % 22, i / 22);
                for (int c = 0; c < 3; c++) CHECK(is_near(out[3 * i + c], rgb[bgr ? 2 - c : c], 1));
            }
            free(data), free(out);
        }
    }
}

static void makes_grey_and_weights_by_alpha(void) {
    const unsigned char pixels[] = {200, 100, 50, 255, 0, 0, 0, 0};
    stridekit_format format = {.width = 2, .height = 1, .encoding = STRIDEKIT_ENCODING_RGBA};
    stridekit_resize resize = {.width = 1, .height = 1};
    unsigned char *weighted = resized(format, resize, pixels, 8);
    format.encoding = STRIDEKIT_ENCODING_RGBX;
    unsigned char *plain = resized(format, resize, pixels, 8);
    resize.channels = STRIDEKIT_CHANNELS_GREY;
    unsigned char *grey = resized(format, resize, pixels, 8);
    CHECK(weighted[0] == 200 && weighted[3] == 128 && plain[0] == 100 && plain[3] == 128 && grey[0] == 62);
    free(weighted), free(plain), free(grey);
}

static double sinc(double x) { return x ? sin(acos(-1) * x) / (acos(-1) * x) : 1; }

/* The weight of pixel `i` of `from` in pixel `o` of `to`, before the weights are brought to a sum of 1. */
static double weight(stridekit_filter filter, size_t i, size_t from, size_t o, size_t to) {
    double ratio = (double)from / to, d = fabs(i + 0.5 - (o + 0.5) * ratio);
    if (ratio > 1 && filter != STRIDEKIT_FILTER_BILINEAR_ALIASED) d /= ratio;
    switch (filter) {
    case STRIDEKIT_FILTER_NEAREST: return i == (2 * o + 1) * from / (2 * to);
    case STRIDEKIT_FILTER_BOX: return d < 0.5;
    case STRIDEKIT_FILTER_BICUBIC:
        return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
    case STRIDEKIT_FILTER_LANCZOS3: return d < 3 ? sinc(d) * sinc(d / 3) : 0;
    default: return d < 1 ? 1 - d : 0;
    }
}

/* No centre of a pixel lies on the edge of a box, and no filter overshoots into the clipped range. */
static void each_filter_follows_its_formula(void) {
    enum { WIDTH = 26, HEIGHT = 5, COLUMNS = 7, ROWS = 9 };
    unsigned char data[HEIGHT][WIDTH];
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) data[i / WIDTH][i % WIDTH] = 64 + random_below(128);
    for (stridekit_filter filter = 0; filter <= STRIDEKIT_FILTER_BOX; filter++) {
        stridekit_format format = {.width = WIDTH, .height = HEIGHT, .encoding = STRIDEKIT_ENCODING_GREY};
        stridekit_resize resize = {.width = COLUMNS, .height = ROWS, .filter = filter};
        unsigned char *out = resized(format, resize, data, sizeof data);
        for (size_t o = 0; o < ROWS * COLUMNS; o++) {
            double sum = 0, total = 0;
            for (size_t y = 0; y < HEIGHT; y++) {
                double down = weight(filter, y, HEIGHT, o / COLUMNS, ROWS);
                for (size_t x = 0; x < WIDTH; x++) {
                    double w = down * weight(filter, x, WIDTH, o % COLUMNS, COLUMNS);
                    sum += w * data[y][x], total += w;
                }
            }
            CHECK(is_near(out[o], sum / total, 1.25));
        }
        free(out);
    }
}

static void check_text(const char *expected, stridekit_format format, stridekit_resize resize) {
    format.width = 4, format.height = 2, format.encoding = STRIDEKIT_ENCODING_GREY;
    resize.filter = STRIDEKIT_FILTER_NEAREST;
    unsigned char *out = resized(format, resize, "abcdefgh", 8);
    CHECK(!memcmp(out, expected, resize.width * resize.height));
    free(out);
}

static void fits_crops_and_turns(void) {
    const stridekit_format plain = {0};
    check_text("bdfh", plain, (stridekit_resize){.width = 2, .height = 2});
    check_text("bcfg", plain, (stridekit_resize){.width = 2, .height = 2, .fit = STRIDEKIT_FIT_CROP});
    check_text("aabbccddeeffgghh", plain, (stridekit_resize){.width = 8, .height = 2, .fit = STRIDEKIT_FIT_CROP});
    check_text("bbccffgg", plain,
               (stridekit_resize){.width = 4, .height = 2, .fit = STRIDEKIT_FIT_CROP, .shorter = 4});
    check_text("....abcdefgh....", plain,
               (stridekit_resize){.width = 4, .height = 4, .fit = STRIDEKIT_FIT_LETTERBOX, .fill = '.'});
    check_text("fbgchd", (stridekit_format){.orientation = STRIDEKIT_ORIENT_ROTATE_CW, .crop = {1, 0, 3, 2}},
               (stridekit_resize){.width = 2, .height = 3});
}

/* In every orientation and layout, padded strips of any height give the whole frame's bytes. */
static void strips_give_the_bytes_of_the_whole(void) {
    for (size_t round = 0; round < 8 * 3 * 6; round++) {
        const stridekit_encoding encodings[] = {STRIDEKIT_ENCODING_YUYV, STRIDEKIT_ENCODING_RGB565_BE,
                                                STRIDEKIT_ENCODING_RGB, STRIDEKIT_ENCODING_RGBA};
        stridekit_format format = {.width = 2 + 2 * random_below(20), .height = 1 + random_below(40),
                                   .encoding = encodings[random_below(4)],
                                   .colour = STRIDEKIT_COLOUR_BT601_FULL, .orientation = 1 + round % 8};
        size_t width = 1 + random_below(30), height = 1 + random_below(30), most = 1 + random_below(9);
        stridekit_resize resize = {.width = width, .height = height, .fit = random_below(3),
                                   .filter = random_below(6), .channels = random_below(4)};
        size_t row = frame_size(format.encoding, format.width), pitch = row + random_below(4);
        unsigned char *data = random_bytes(row * format.height);
        unsigned char *expected = resized(format, resize, data, row * format.height);

        resize.layout = round / 8 % 3;
        struct job job = start(format, resize, most);
        bool turned = format.orientation >= STRIDEKIT_ORIENT_TRANSPOSE, by_rows = resize.layout == STRIDEKIT_LAYOUT_ROWS;
        size_t channels = job.needs.channels, line = (turned ? height : width) * channels, finished = 0;
        size_t room = by_rows ? job.needs.most_rows * line : job.count;
        unsigned char *out = blank_bytes(room);
        for (size_t top = 0, rows; top < format.height; top += rows) {
            rows = 1 + random_below(format.height - top < most ? format.height - top : most);
            size_t size = (rows - 1) * pitch + row;
            unsigned char *bytes = blank_bytes(size);
            for (size_t y = 0; y < rows; y++) memcpy(bytes + y * pitch, data + (top + y) * row, row);
            stridekit_rows done = {0};
            CHECK_OK(stridekit_resizer_push_u8(job.resizer, &(stridekit_strip){bytes, size, top, rows, pitch},
                                               out, room, &done));
            for (size_t i = 0; i < done.count * line; i++) {
                size_t columns = turned ? done.count : width, c = i % channels;
                size_t x = i / channels % columns + (turned ? done.first : 0);
                size_t y = i / channels / columns + (turned ? 0 : done.first);
                size_t hwc = (y * width + x) * channels + c, chw = (c * height + y) * width + x;
                CHECK(out[by_rows ? i : resize.layout == STRIDEKIT_LAYOUT_CHW ? chw : hwc] == expected[hwc]);
            }
            finished += done.count * line;
            free(bytes);
        }
        CHECK(finished == job.count);
        free(data), free(expected), free(out), free(job.scratch);
    }
}

static void normalises_and_quantises_the_bytes(void) {
    const stridekit_format format = {.width = 40, .height = 30, .encoding = STRIDEKIT_ENCODING_YUYV,
                                     .colour = STRIDEKIT_COLOUR_BT601_FULL};
    const stridekit_resize resize = {.width = 17, .height = 13};
    unsigned char *data = random_bytes(40 * 30 * 2), *bytes = resized(format, resize, data, 40 * 30 * 2);
    const stridekit_strip all = {data, 40 * 30 * 2, 0, 30, 0};
    struct job job = start(format, resize, 30);
    int8_t *codes = (int8_t *)blank_bytes(job.count);
    float *values = (float *)blank_bytes(job.count * sizeof *values);

    CHECK_OK(stridekit_resizer_push_i8(job.resizer, &all, codes, job.count, NULL, NULL));
    for (size_t i = 0; i < job.count; i++) CHECK(codes[i] == bytes[i] - 128);
    for (size_t count = 1; count <= 3; count += 2) {
        const stridekit_normalize n = {count, {0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};
        CHECK_OK(stridekit_resizer_push_f32(job.resizer, &all, values, job.count, NULL, &n));
        for (size_t i = 0; i < job.count; i++)
            CHECK(values[i] == (bytes[i] / 255.0f - n.mean[i % count]) / n.std[i % count]);
#ifndef KERNEL_BUILD
        stridekit_quantizer quantizer;
        CHECK_OK(stridekit_quantizer_init(&quantizer, &n, 0.015f, -14));
        CHECK_OK(stridekit_resizer_push_i8(job.resizer, &all, codes, job.count, NULL, &quantizer));
        for (size_t i = 0; i < job.count; i++)
            CHECK(codes[i] == clamp(nearbyintf(values[i] / 0.015f) - 14, -128, 127));
#endif
    }
    free(data), free(bytes), free(codes), free(values), free(job.scratch);
}

static void maps_a_point_back(void) {
    stridekit_format format = {.width = 128, .height = 72, .encoding = STRIDEKIT_ENCODING_RGB};
    struct job job = start(format, (stridekit_resize){.width = 64, .height = 64, .fit = STRIDEKIT_FIT_LETTERBOX}, 1);
    float x = 10, y = 32;
    CHECK_ERR(NULL, stridekit_resizer_to_source(job.resizer, &x, NULL));
    CHECK_ERR(NULL, stridekit_resizer_to_source(NULL, &x, &y));
    CHECK(!stridekit_resizer_to_source(job.resizer, &x, &y) && x == 20 && y == 36);
    free(job.scratch);
}

#define REFUSED(status, ...)                                                            \
    do {                                                                                \
        stridekit_format format = good_format;                                          \
        stridekit_resize resize = good_resize;                                          \
        __VA_ARGS__;                                                                    \
        CHECK_ERR(status, stridekit_resizer_needs((void *)scratch, &format, &resize, 2)); \
        CHECK_ERR(status, stridekit_resizer_init(&resizer, &format, &resize, scratch, size)); \
    } while (0)

static const stridekit_format good_format = {.width = 8, .height = 6, .encoding = STRIDEKIT_ENCODING_NV12,
                                             .colour = STRIDEKIT_COLOUR_BT709_LIMITED};
static const stridekit_resize good_resize = {.width = 4, .height = 3, .channels = STRIDEKIT_CHANNELS_GREY};

static void refuses_bad_descriptors(void) {
    stridekit_needs needs;
    CHECK_OK(stridekit_resizer_needs(&needs, &good_format, &good_resize, 2));
    size_t size = needs.scratch_size;
    unsigned char *scratch = blank_bytes(size);
    stridekit_resizer *resizer = NULL;
    REFUSED(ARGUMENT, format.encoding = 0);
    REFUSED(ARGUMENT, format.colour = 0);
    REFUSED(ARGUMENT, format.colour = 5, format.encoding = STRIDEKIT_ENCODING_RGB);
    REFUSED(ARGUMENT, format.orientation = 257);
    REFUSED(ARGUMENT, resize.fit = 3);
    REFUSED(ARGUMENT, resize.filter = 6);
    REFUSED(ARGUMENT, resize.channels = 4);
    REFUSED(ARGUMENT, resize.layout = 3);
    REFUSED(ARGUMENT, resize.shorter = 4);
    REFUSED(SIDE, format.width = 0);
    REFUSED(SIDE, format.height = 0, resize.fit = STRIDEKIT_FIT_CROP);
    REFUSED(SIDE, resize.height = 65536);
    REFUSED(SIDE, format.crop = (stridekit_rect){1, 1, 0, 2});
    REFUSED(OUT_OF_BOUNDS, format.crop = (stridekit_rect){5, 0, 4, 2});
    REFUSED(OUT_OF_BOUNDS, format.crop = (stridekit_rect){SIZE_MAX, 0, 4, 2});
    CHECK_ERR(NULL, stridekit_resizer_needs(NULL, &good_format, &good_resize, 2));
    CHECK_ERR(NULL, stridekit_resizer_init(NULL, &good_format, &good_resize, scratch, size));
    CHECK_ERR(NULL, stridekit_resizer_init(&resizer, NULL, &good_resize, scratch, size));
    CHECK_ERR(NULL, stridekit_resizer_init(&resizer, &good_format, NULL, scratch, size));
    CHECK_ERR(NULL, stridekit_resizer_init(&resizer, &good_format, &good_resize, NULL, size));
    CHECK_ERR(SCRATCH, stridekit_resizer_init(&resizer, &good_format, &good_resize, scratch, size - 1));
    const stridekit_resize box = {.width = 4, .height = 3, .filter = STRIDEKIT_FILTER_BOX};
    const stridekit_format rgba = {.width = 4, .height = 3, .encoding = STRIDEKIT_ENCODING_RGBA};
    CHECK_ERR(ARGUMENT, stridekit_resizer_init_small(&resizer, &good_format, &box, scratch, size));
    CHECK_ERR(ARGUMENT, stridekit_resizer_init_small(&resizer, &rgba, &good_resize, scratch, size));
    CHECK(!resizer && is_blank(scratch, size));
    free(scratch);
}

#define PUSH(dst, count, ...) stridekit_resizer_push_u8(job.resizer, &(stridekit_strip){__VA_ARGS__}, dst, count, NULL)

static void a_refused_strip_is_still_due(void) {
    struct job job = start(good_format, good_resize, 6);
    unsigned char *data = random_bytes(128), *out = blank_bytes(48);
    const stridekit_strip all = {data, 72, 0, 6, 0};
    CHECK_ERR(NULL, stridekit_resizer_push_u8(NULL, &all, out, 12, NULL));
    CHECK_ERR(NULL, stridekit_resizer_push_u8(job.resizer, NULL, out, 12, NULL));
    CHECK_ERR(MISALIGNED, stridekit_resizer_push_u8(job.resizer, &all, out, 12, askew(data)));
    CHECK_ERR(NULL, PUSH(NULL, 12, data, 72, 0, 6, 0));
    CHECK_ERR(NULL, PUSH(out, 12, NULL, 72, 0, 6, 0));
    CHECK_ERR(OUT_OF_BOUNDS, PUSH(out, 11, data, 72, 0, 6, 0));
    CHECK_ERR(OUT_OF_BOUNDS, PUSH(out, 12, data, 71, 0, 6, 0));
    CHECK_ERR(OUT_OF_BOUNDS, PUSH(out, 12, data, 72, 0, 6, 10));
    CHECK_ERR(ARGUMENT, PUSH(out, 12, data, 72, 0, 6, 7));
    CHECK_ERR(OVERLAP, PUSH(data + 71, 12, data, 72, 0, 6, 0));
    CHECK_ERR(OVERLAP, PUSH(job.scratch + 16, 12, data, 72, 0, 6, 0));
    CHECK_ERR(OVERLAP, PUSH(out, 12, job.scratch, 72, 0, 6, 0));
    CHECK_ERR(SIDE, PUSH(out, 12, data, 72, 0, 0, 0));
    CHECK_ERR(STRIP, PUSH(out, 12, data, 72, 2, 2, 0));
    CHECK_ERR(STRIP, PUSH(out, 12, data, 72, 0, 3, 0));
    CHECK_ERR(STRIP, PUSH(out, 12, data, 128, 0, 8, 0));

    static stridekit_quantizer quantizer;
    const struct {
        stridekit_status status;
        stridekit_normalize normalize;
    } cases[] = {
        {STRIDEKIT_ERR_ARGUMENT, {2, {0}, {1, 1, 1}}},
        {STRIDEKIT_ERR_SCALE, {1, {0}, {0}}},
        {STRIDEKIT_ERR_SCALE, {1, {NAN}, {1}}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const stridekit_normalize *normalize = &cases[i].normalize;
        CHECK(stridekit_resizer_push_f32(job.resizer, &all, (void *)out, 12, NULL, normalize) == cases[i].status);
#ifndef KERNEL_BUILD
        CHECK(stridekit_quantizer_init(&quantizer, normalize, 1, 0) == cases[i].status);
#endif
    }
    const stridekit_normalize three = {3, {0}, {1, 1, 1}};
    CHECK_ERR(ARGUMENT, stridekit_resizer_push_f32(job.resizer, &all, (void *)out, 12, NULL, &three));
    CHECK_ERR(NULL, stridekit_resizer_push_f32(job.resizer, &all, (void *)out, 12, NULL, NULL));
#ifndef KERNEL_BUILD
    CHECK_ERR(SCALE, stridekit_quantizer_init(&quantizer, &three, 0, 0));
    CHECK_ERR(NULL, stridekit_quantizer_init(NULL, &three, 1, 0));
#endif
    CHECK_ERR(ARGUMENT, stridekit_resizer_push_i8(job.resizer, &all, (void *)out, 12, NULL, &quantizer));
    CHECK_ERR(OVERLAP, stridekit_resizer_push_i8(job.resizer, &all, (void *)&quantizer, 12, NULL, &quantizer));
    CHECK(is_blank(out, 48));

    CHECK_OK(PUSH(out, 12, data, 72, 0, 2, 0));
    CHECK_ERR(STRIP, PUSH(out, 12, data, 72, 0, 2, 0));
    CHECK_ERR(NULL, stridekit_resizer_reset(NULL));
    CHECK_OK(stridekit_resizer_reset(job.resizer));
    CHECK_OK(PUSH(out, 12, data, 72, 0, 6, 0));
    free(data), free(out), free(job.scratch);
}

void resizer_tests(void) {
    RUN(decodes_every_encoding);
    RUN(makes_grey_and_weights_by_alpha);
    RUN(each_filter_follows_its_formula);
    RUN(fits_crops_and_turns);
    RUN(strips_give_the_bytes_of_the_whole);
    RUN(normalises_and_quantises_the_bytes);
    RUN(maps_a_point_back);
    RUN(refuses_bad_descriptors);
    RUN(a_refused_strip_is_still_due);
}
