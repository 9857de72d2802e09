/* Reductions and selections of arrays, against plain loops. */
#include "typed.h"

struct expected {
    size_t argmin, argmax;
    double sum, magnitude, squares, deviations;
};

static struct expected summarise(const double *x, size_t count) {
    struct expected e = {0};
    for (size_t i = 0; i < count; i++) {
        if (x[i] < x[e.argmin]) e.argmin = i;
        if (x[i] > x[e.argmax]) e.argmax = i;
        e.sum += x[i], e.magnitude += fabs(x[i]), e.squares += x[i] * x[i];
    }
    for (size_t i = 0; i < count; i++) e.deviations += (x[i] - e.sum / count) * (x[i] - e.sum / count);
    return e;
}

/* Where element `at` comes in a stable sort, from the largest if `sign` is 1. */
static size_t place_of(const double *x, size_t count, size_t at, int sign) {
    size_t place = 0;
    for (size_t i = 0; i < count; i++) place += sign * x[i] > sign * x[at] || (x[i] == x[at] && i < at);
    return place;
}

/* The array starts `skip` elements into its buffer, so at any alignment that its type allows. */
#define X(T, Sum, Real, Squares)                                                               \
    static void check_##T(size_t count, size_t skip) {                                         \
        RANDOM(T, buffer, skip + count);                                                       \
        const T *src = buffer + skip;                                                          \
        double *x = (double *)blank_bytes(count * sizeof *x);                                  \
        for (size_t i = 0; i < count; i++) x[i] = src[i];                                      \
        struct expected e = summarise(x, count);                                               \
        double slack = IS_FLOAT(T) ? 1e-5 * e.magnitude : 0, mean = e.sum / count;             \
        double mean_slack = 1e-5 * e.magnitude / count, var = e.deviations / count;            \
        T element;                                                                             \
        size_t position;                                                                       \
        Sum sum;                                                                               \
        Real real;                                                                             \
        Squares squares;                                                                       \
        stridekit_summary_##T all;                                                             \
        CHECK(!stridekit_min_##T(src, count, &element) && element == src[e.argmin]);           \
        CHECK(!stridekit_max_##T(src, count, &element) && element == src[e.argmax]);           \
        CHECK(!stridekit_argmin_##T(src, count, &position) && position == e.argmin);           \
        CHECK(!stridekit_argmax_##T(src, count, &position) && position == e.argmax);           \
        CHECK(!stridekit_sum_##T(src, count, &sum) && is_near(sum, e.sum, slack));             \
        CHECK(!stridekit_mean_##T(src, count, &real) && is_near(real, mean, mean_slack));      \
        CHECK_OK(stridekit_sum_squares_##T(src, count, &squares));                             \
        CHECK(is_near(squares, e.squares, IS_FLOAT(Squares) ? 1e-5 * e.squares : 0));          \
        for (size_t ddof = 0; ddof < 2 && ddof < count; ddof++) {                              \
            double v = e.deviations / (count - ddof);                                          \
            CHECK(!stridekit_var_##T(src, count, &real, ddof) && is_near(real, v, 1e-4 * v));  \
            CHECK_OK(stridekit_std_##T(src, count, &real, ddof));                              \
            CHECK(is_near(real, sqrt(v), 1e-4 * sqrt(v)));                                     \
        }                                                                                      \
        CHECK_OK(stridekit_stats_##T(src, count, &all));                                       \
        CHECK(all.min == src[e.argmin] && all.max == src[e.argmax]);                           \
        CHECK(is_near(all.sum, e.sum, slack) && is_near(all.mean, mean, mean_slack));          \
        CHECK(is_near(all.var, var, 1e-4 * var) && is_near(all.std, sqrt(var), 1e-4 * sqrt(var))); \
                                                                                               \
        size_t k = 1 + random_below(count < 9 ? count : 9);                                    \
        T *values = (T *)blank_bytes(k * sizeof(T));                                           \
        size_t *positions = (size_t *)blank_bytes(k * sizeof(size_t));                         \
        for (int sign = -1; sign <= 1; sign += 2) {                                            \
            CHECK_OK((sign > 0 ? stridekit_top_k_##T : stridekit_bottom_k_##T)(src, count, values, positions, k)); \
            for (size_t i = 0; i < k; i++)                                                     \
                CHECK(values[i] == src[positions[i]] && place_of(x, count, positions[i], sign) == i); \
        }                                                                                      \
        free(buffer), free(x), free(values), free(positions);                                  \
    }
EACH_TYPED(X)
#undef X

static void every_type_agrees_with_plain_loops(void) {
    for (size_t i = 0; i < 2 * COUNT(lengths); i++) {
#define X(T, ...) check_##T(lengths[i / 2], i % 2 * (1 + random_below(3)));
        EACH_TYPED(X)
#undef X
    }
}

static void rounded_means_take_halves_away_from_zero(void) {
#define X(T, ...)                                                                  \
    for (size_t n = 0; n < 10 * COUNT(lengths); n++) {                             \
        size_t count = n < COUNT(lengths) ? lengths[n] : 2;                        \
        RANDOM(T, src, count);                                                     \
        double sum = 0;                                                            \
        for (size_t i = 0; i < count; i++) sum += src[i];                          \
        T mean;                                                                    \
        CHECK(!stridekit_rounded_mean_##T(src, count, &mean) && mean == round(sum / count)); \
        free(src);                                                                 \
    }
    EACH_INTEGER(X)
#undef X
}

static void nan_wins(void) {
    const float src[] = {1, NAN, 3};
    float value;
    size_t position;
    CHECK(!stridekit_min_f32(src, 3, &value) && isnan(value));
    CHECK(!stridekit_argmax_f32(src, 3, &position) && position == 1);
    CHECK(!stridekit_bottom_k_f32(src, 3, &value, &position, 1) && position == 1);
}

/* Squares of these leave the range of floats, so the library reads them again. */
static void extreme_floats_keep_their_range(void) {
    const double scales[] = {2e37, 3e-24};
    for (size_t s = 0; s < COUNT(scales); s++) {
        float src[300], value;
        stridekit_summary_f32 all;
        for (size_t i = 0; i < COUNT(src); i++) src[i] = scales[s] * (i % 2 ? 3 : 1);
        double error = 1e-4 * scales[s];
        CHECK(!stridekit_mean_f32(src, 300, &value) && is_near(value, 2 * scales[s], error));
        CHECK(!stridekit_std_f32(src, 300, &value, 0) && is_near(value, scales[s], error));
        CHECK(!stridekit_stats_f32(src, 300, &all) && is_near(all.std, scales[s], error));
        CHECK(!stridekit_var_f32(src, 300, &value, 0) && value == (s ? 0 : INFINITY));
        CHECK(!stridekit_sum_squares_f32(src, 300, &value) && (s ? value < 1e-40 : isinf(value)));
        CHECK(!stridekit_sum_f32(src, 300, &value) && (s ? value > 0 : isinf(value)));
    }
}

static void no_elements_need_no_buffer(void) {
    int64_t sum = 1;
    float real = 0;
    CHECK(!stridekit_sum_i16(NULL, 0, &sum) && sum == 0);
    CHECK(!stridekit_mean_i16(NULL, 0, &real) && isnan(real));
    CHECK(!stridekit_var_f32(NULL, 0, &real, 0) && isnan(real));
    CHECK_OK(stridekit_top_k_i8(NULL, 0, NULL, NULL, 0));
}

static void the_result_may_replace_an_element(void) {
    int16_t data[] = {1, 9, 4};
    CHECK(!stridekit_max_i16(data, 3, data) && data[0] == 9);
}

#define REFUSES(function, ...)                                                            \
    CHECK_ERR(NULL, stridekit_##function(NULL, 2, result __VA_ARGS__));                   \
    CHECK_ERR(NULL, stridekit_##function(src, 2, NULL __VA_ARGS__));                      \
    CHECK_ERR(OVERFLOW, stridekit_##function(src, (size_t)-2, result __VA_ARGS__));       \
    if (sizeof *src > 1) CHECK_ERR(MISALIGNED, stridekit_##function(askew(src), 1, result __VA_ARGS__));
#define NEEDS_AN_ELEMENT(function) \
    REFUSES(function, ) CHECK_ERR(EMPTY, stridekit_##function(src, 0, result));

static void refuses_bad_arrays(void) {
    void *result = blank_bytes(64);
    size_t *positions = (size_t *)blank_bytes(64);
#define X(T, ...)                                                                       \
    {                                                                                   \
        T src[2] = {1, 2};                                                              \
        NEEDS_AN_ELEMENT(min_##T) NEEDS_AN_ELEMENT(max_##T) NEEDS_AN_ELEMENT(stats_##T) \
        NEEDS_AN_ELEMENT(argmin_##T) NEEDS_AN_ELEMENT(argmax_##T)                       \
        REFUSES(sum_##T, ) REFUSES(sum_squares_##T, ) REFUSES(mean_##T, )               \
        REFUSES(var_##T, , 0) REFUSES(std_##T, , 0)                                     \
        REFUSES(top_k_##T, , positions, 1) REFUSES(bottom_k_##T, , positions, 1)        \
        CHECK_ERR(MISALIGNED, stridekit_sum_##T(src, 2, askew(result)));                \
        CHECK_ERR(SHAPE, stridekit_top_k_##T(src, 2, result, positions, 3));            \
        CHECK_ERR(NULL, stridekit_top_k_##T(src, 2, result, NULL, 1));                  \
        CHECK_ERR(OVERLAP, stridekit_top_k_##T(src, 2, src + 1, positions, 1));         \
        CHECK_ERR(OVERLAP, stridekit_top_k_##T(src, 2, result, result, 1));             \
        CHECK_ERR(OVERLAP, stridekit_top_k_##T(result, 2, src, result, 1));             \
        CHECK(src[0] == 1 && src[1] == 2);                                              \
    }
    EACH_TYPED(X)
#undef X
#define X(T, ...) { T src[2] = {1, 2}; NEEDS_AN_ELEMENT(rounded_mean_##T) }
    EACH_INTEGER(X)
#undef X
    CHECK(is_blank(result, 64) && is_blank(positions, 64));
    free(result), free(positions);
}

void statistics_tests(void) {
    RUN(every_type_agrees_with_plain_loops);
    RUN(rounded_means_take_halves_away_from_zero);
    RUN(nan_wins);
    RUN(extreme_floats_keep_their_range);
    RUN(no_elements_need_no_buffer);
    RUN(the_result_may_replace_an_element);
    RUN(refuses_bad_arrays);
}
