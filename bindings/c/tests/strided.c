/* Copies, pads and reductions of views that name their type, against plain loops. */
#include "typed.h"

#define RANK STRIDEKIT_MAX_TYPED_RANK
#define ROUNDS (8 * (RANK + 1))
#define AT(T, data, layout, position) (*(T *)((char *)(data) + byte_of(&(layout), position)))

static size_t random_shape(size_t *shape, size_t round) {
    const size_t longest[RANK + 1] = {1, 300, 40, 12, 6, 4, 3}, rank = round % (RANK + 1);
    for (size_t axis = 0; axis < rank; axis++) shape[axis] = 1 + random_below(longest[rank]);
    return rank;
}

static void copies_and_spares_the_padding(void) {
#define X(T, ...)                                                                             \
    for (size_t round = 0; round < ROUNDS; round++) {                                         \
        size_t shape[RANK], rank = random_shape(shape, round);                                \
        struct layout from = random_layout(rank, shape, sizeof(T), sizeof(T));                \
        struct layout to = random_layout(rank, shape, sizeof(T), sizeof(T));                  \
        RANDOM(T, src, from.size / sizeof(T));                                                \
        unsigned char *dst = blank_bytes(to.size), *expected = blank_bytes(to.size);          \
        for (size_t i = 0; i < from.count; i++) AT(T, expected, to, i) = AT(T, src, from, i); \
        CHECK_OK(stridekit_copy_##T(&(stridekit_view_mut)VIEW(dst, to), &(stridekit_view)VIEW(src, from))); \
        CHECK(!memcmp(dst, expected, to.size));                                               \
        free(src), free(dst), free(expected);                                                 \
    }
    EACH_TYPED(X)
#undef X
}

/* The source's position that a padded one repeats, or -1 for the constant. */
static long origin(size_t position, const struct layout *to, const struct layout *from,
                   const size_t *before, stridekit_border border) {
    long found = 0, weight = 1;
    for (size_t axis = to->rank; axis--; position /= to->shape[axis]) {
        long len = from->shape[axis], i = (long)(position % to->shape[axis]) - (long)before[axis];
        while (i < 0 || i >= len) {
            if (border == STRIDEKIT_PAD_CONSTANT) return -1;
            if (border == STRIDEKIT_PAD_WRAP) i += i < 0 ? len : -len;
            else if (border == STRIDEKIT_PAD_EDGE || len == 1) i = i < 0 ? 0 : len - 1;
            else i = i < 0 ? -i : 2 * (len - 1) - i;
        }
        found += i * weight, weight *= len;
    }
    return found;
}

static void pads_in_every_mode(void) {
#define X(T, ...)                                                                         \
    for (size_t round = 0; round < ROUNDS; round++) {                                     \
        size_t shape[RANK], padded[RANK], before[RANK], after[RANK], rank = random_shape(shape, round); \
        for (size_t axis = 0; axis < rank; axis++) {                                      \
            before[axis] = random_below(rank < 4 ? 6 : 2), after[axis] = random_below(rank < 4 ? 6 : 2); \
            padded[axis] = before[axis] + shape[axis] + after[axis];                      \
        }                                                                                 \
        stridekit_border border = STRIDEKIT_PAD_CONSTANT + round % 4;                     \
        struct layout from = random_layout(rank, shape, sizeof(T), sizeof(T));            \
        struct layout to = random_layout(rank, padded, sizeof(T), sizeof(T));             \
        RANDOM(T, src, from.size / sizeof(T));                                            \
        unsigned char *dst = blank_bytes(to.size), *expected = blank_bytes(to.size);      \
        for (size_t i = 0; i < to.count; i++) {                                           \
            long at = origin(i, &to, &from, before, border);                              \
            AT(T, expected, to, i) = at < 0 ? 77 : AT(T, src, from, at);                  \
        }                                                                                 \
        CHECK_OK(stridekit_pad_##T(&(stridekit_view_mut)VIEW(dst, to), &(stridekit_view)VIEW(src, from), \
                                   before, after, border, 77));                           \
        CHECK(!memcmp(dst, expected, to.size));                                           \
        free(src), free(dst), free(expected);                                             \
    }
#ifdef KERNEL_BUILD
    EACH_INTEGER(X)
#else
    EACH_TYPED(X)
#endif
#undef X
}

/* The elements of one output. */
struct group {
    size_t count, argmin, argmax;
    double min, max, sum, magnitude;
};

/* A random reduction. `x` has the source's elements in row-major order. */
struct reduction {
    uint64_t mask;
    size_t rank, shape[RANK];
    struct group *groups;
};

static struct reduction random_reduction(const struct layout *from, const double *x) {
    struct reduction r = {.mask = random_below((size_t)1 << from->rank)};
    bool drops = random_below(2);
    for (size_t axis = 0; axis < from->rank; axis++)
        if (!(r.mask >> axis & 1 && drops)) r.shape[r.rank++] = r.mask >> axis & 1 ? 1 : from->shape[axis];
    r.groups = calloc(from->count, sizeof *r.groups);
    for (size_t i = 0; i < from->count; i++) {
        size_t output = 0, weight = 1, rest = i;
        for (size_t axis = from->rank; axis--; rest /= from->shape[axis])
            if (!(r.mask >> axis & 1)) output += rest % from->shape[axis] * weight, weight *= from->shape[axis];
        struct group *g = &r.groups[output];
        if (!g->count || x[i] < g->min) g->min = x[i], g->argmin = g->count;
        if (!g->count || x[i] > g->max) g->max = x[i], g->argmax = g->count;
        g->sum += x[i], g->magnitude += fabs(x[i]), g->count++;
    }
    return r;
}

#define WITH_REDUCTIONS(T, checks)                                             \
    for (size_t turn = 0; turn < ROUNDS; turn++) {                             \
        size_t shape[RANK], rank = random_shape(shape, turn);                  \
        struct layout from = random_layout(rank, shape, sizeof(T), sizeof(T)); \
        RANDOM(T, src, from.size / sizeof(T));                                 \
        double *x = (double *)blank_bytes(from.count * sizeof *x);             \
        for (size_t i = 0; i < from.count; i++) x[i] = AT(T, src, from, i);    \
        struct reduction r = random_reduction(&from, x);                       \
        checks                                                                 \
        free(src), free(x), free(r.groups);                                    \
    }

#define REDUCES(function, Result, expected, error)                                         \
    {                                                                                      \
        struct layout to = random_layout(r.rank, r.shape, sizeof(Result), sizeof(Result)); \
        unsigned char *dst = blank_bytes(to.size);                                         \
        CHECK_OK(stridekit_##function(&(stridekit_view_mut)VIEW(dst, to), &(stridekit_view)VIEW(src, from), r.mask)); \
        for (size_t i = 0; i < to.count; i++) {                                            \
            struct group g = r.groups[i];                                                  \
            CHECK(is_near(AT(Result, dst, to, i), expected, error));                       \
            memset(&AT(Result, dst, to, i), BLANK, sizeof(Result));                        \
        }                                                                                  \
        CHECK(is_blank(dst, to.size));                                                     \
        free(dst);                                                                         \
    }

static void reduces_any_axes(void) {
#define X(T, Sum, Real, Squares)                                                  \
    WITH_REDUCTIONS(T, REDUCES(min_axes_##T, T, g.min, 0)                         \
                       REDUCES(max_axes_##T, T, g.max, 0)                         \
                       REDUCES(argmin_axes_##T, size_t, g.argmin, 0)              \
                       REDUCES(argmax_axes_##T, size_t, g.argmax, 0)              \
                       REDUCES(sum_axes_##T, Sum, g.sum, IS_FLOAT(T) * 1e-5 * g.magnitude) \
                       REDUCES(mean_axes_##T, Real, g.sum / g.count, 1e-5 * g.magnitude / g.count))
    EACH_TYPED(X)
#undef X
#define X(T, ...) WITH_REDUCTIONS(T, REDUCES(rounded_mean_axes_##T, T, round(g.sum / g.count), 0))
    EACH_INTEGER(X)
#undef X
}

/* The sums of these leave the range of floats, so the library reads them again. */
static void means_of_extreme_floats_keep_their_range(void) {
    const float src[] = {2e38f, 2e38f, 2e38f, 2e38f, 2e38f, 2e38f, 2e38f, 2e38f};
    float dst[2];
    stridekit_view_mut out = {dst, sizeof dst, 1, SHAPE(2), NULL, 0};
    stridekit_view in = {src, sizeof src, 3, SHAPE(2, 2, 2), NULL, 0};
    CHECK(!stridekit_mean_axes_f32(&out, &in, 5) && dst[0] == 2e38f && dst[1] == 2e38f);
    CHECK(!stridekit_sum_axes_f32(&out, &in, 5) && isinf(dst[0]));
}

static void pools_windows_that_overlap(void) {
    const int8_t src[3][3] = {{1, 2, 3}, {4, 9, 6}, {7, 8, -40}};
    int8_t dst[4];
    stridekit_view windows = {src, sizeof src, 4, SHAPE(2, 2, 2, 2), STRIDES(3, 1, 3, 1), 0};
    stridekit_view_mut out = {dst, sizeof dst, 2, SHAPE(2, 2), NULL, 0};
    CHECK_OK(stridekit_rounded_mean_axes_i8(&out, &windows, 1 << 2 | 1 << 3));
    CHECK(dst[0] == 4 && dst[1] == 5 && dst[2] == 7 && dst[3] == -4);
}

static void refuses_bad_views(void) {
    int16_t data[8] = {0};
    void *out = blank_bytes(16);
    const size_t *none = SHAPE(0, 0), *ones = SHAPE(1, 1, 1, 1, 1, 1, 1);
    const stridekit_view src = {data, 12, 2, SHAPE(2, 3), NULL, 0};
    const stridekit_view_mut dst = {out, 12, 2, src.shape, NULL, 0};
    const struct {
        stridekit_status status;
        const stridekit_view_mut *dst;
        const stridekit_view *src;
    } cases[] = {
        {STRIDEKIT_ERR_NULL, NULL, &src},
        {STRIDEKIT_ERR_NULL, &dst, NULL},
        {STRIDEKIT_ERR_NULL, &dst, &(stridekit_view){NULL, 12, 2, src.shape, NULL, 0}},
        {STRIDEKIT_ERR_MISALIGNED, &dst, &(stridekit_view){data, 16, 2, src.shape, NULL, 1}},
        {STRIDEKIT_ERR_MISALIGNED, &dst, &(stridekit_view){data, 16, 2, src.shape, STRIDES(7, 2), 0}},
        {STRIDEKIT_ERR_OUT_OF_BOUNDS, &dst, &(stridekit_view){data, 11, 2, src.shape, NULL, 0}},
        {STRIDEKIT_ERR_OUT_OF_BOUNDS, &(stridekit_view_mut){out, 11, 2, src.shape, NULL, 0}, &src},
        {STRIDEKIT_ERR_OVERLAP, &dst, &(stridekit_view){out, 16, 2, src.shape, NULL, 2}},
        {STRIDEKIT_ERR_OVERLAP, &(stridekit_view_mut){out, 12, 2, src.shape, STRIDES(2, 2), 0}, &src},
        {STRIDEKIT_ERR_SHAPE, &(stridekit_view_mut){out, 12, 2, SHAPE(3, 2), NULL, 0}, &src},
        {STRIDEKIT_ERR_SHAPE, &(stridekit_view_mut){out, 12, 3, SHAPE(2, 3, 1), NULL, 0}, &src},
        {STRIDEKIT_ERR_RANK, &(stridekit_view_mut){out, 2, RANK + 1, ones, NULL, 0},
         &(stridekit_view){data, 2, RANK + 1, ones, NULL, 0}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK(stridekit_copy_i16(cases[i].dst, cases[i].src) == cases[i].status);
        CHECK(stridekit_max_axes_i16(cases[i].dst, cases[i].src, 0) == cases[i].status);
        CHECK(stridekit_pad_i16(cases[i].dst, cases[i].src, none, none, STRIDEKIT_PAD_EDGE, 0) == cases[i].status);
    }
    CHECK_ERR(AXIS, stridekit_max_axes_i16(&dst, &src, 1 << 2));
    CHECK_ERR(AXIS, stridekit_max_axes_i16(&dst, &src, (uint64_t)1 << 63));
    CHECK_ERR(NULL, stridekit_pad_i16(&dst, &src, NULL, none, STRIDEKIT_PAD_EDGE, 0));
    CHECK_ERR(NULL, stridekit_pad_i16(&dst, &src, none, NULL, STRIDEKIT_PAD_EDGE, 0));
    CHECK_ERR(ARGUMENT, stridekit_pad_i16(&dst, &src, none, none, 0, 0));
    CHECK_ERR(SHAPE, stridekit_pad_i16(&dst, &src, ones, none, STRIDEKIT_PAD_EDGE, 0));
    CHECK_ERR(OVERFLOW, stridekit_pad_i16(&dst, &src, SHAPE(SIZE_MAX, 0), none, STRIDEKIT_PAD_EDGE, 0));
    const stridekit_view empty = {NULL, 0, 2, SHAPE(0, 3), NULL, 0};
    CHECK_ERR(EMPTY, stridekit_pad_i16(&dst, &empty, SHAPE(2, 0), none, STRIDEKIT_PAD_EDGE, 0));
    CHECK_ERR(EMPTY, stridekit_max_axes_i16(&(stridekit_view_mut){out, 6, 1, SHAPE(3), NULL, 0}, &empty, 1));
    CHECK(is_blank(out, 16));
    free(out);
}

void strided_tests(void) {
    RUN(copies_and_spares_the_padding);
    RUN(pads_in_every_mode);
    RUN(reduces_any_axes);
    RUN(means_of_extreme_floats_keep_their_range);
    RUN(pools_windows_that_overlap);
    RUN(refuses_bad_views);
}
