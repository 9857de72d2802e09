#include <math.h>

#include "harness.h"
#include "types.h"

static double load(stridekit_type type, const void *place) {
    switch (type) {
#define X(name, c, ...) case STRIDEKIT_TYPE_##name: return *(const c *)place;
        EACH_TYPE(X)
#undef X
    }
    abort();
}

/* A negative value wraps in an unsigned type, which tells that type from the signed one. */
static void store(stridekit_type type, void *place, int value) {
    switch (type) {
#define X(name, c, ...) case STRIDEKIT_TYPE_##name: *(c *)place = value; break;
        EACH_TYPE(X)
#undef X
    }
}

static double oracle(stridekit_reduction reduction, const double *x, size_t n, size_t ddof) {
    size_t least = 0, greatest = 0;
    double sum = 0, product = 1, squares = 0;
    for (size_t i = 0; i < n; i++) {
        if (x[i] < x[least]) least = i;
        if (x[i] > x[greatest]) greatest = i;
        sum += x[i];
        product *= x[i];
    }
    for (size_t i = 0; i < n; i++) squares += (x[i] - sum / n) * (x[i] - sum / n);
    switch (reduction) {
    case STRIDEKIT_REDUCE_MIN: return x[least];
    case STRIDEKIT_REDUCE_MAX: return x[greatest];
    case STRIDEKIT_REDUCE_ARGMIN: return least;
    case STRIDEKIT_REDUCE_ARGMAX: return greatest;
    case STRIDEKIT_REDUCE_SUM: return sum;
    case STRIDEKIT_REDUCE_PROD: return product;
    case STRIDEKIT_REDUCE_MEAN: return sum / n;
    default: return squares / (n - ddof);
    }
}

/* The row-major position of an element over the axes in `mask` alone. */
static size_t project(const struct layout *layout, size_t position, uint64_t mask) {
    size_t projected = 0, weight = 1;
    for (size_t axis = layout->rank; axis--; position /= layout->shape[axis]) {
        if (mask >> axis & 1) {
            projected += position % layout->shape[axis] * weight;
            weight *= layout->shape[axis];
        }
    }
    return projected;
}

/* Values that keep every sum and product small, so that the oracle's doubles hold them. */
static int random_value(stridekit_type type, stridekit_reduction reduction, size_t position) {
    bool is_unsigned = types[type].sum == STRIDEKIT_TYPE_U64;
    if (reduction == STRIDEKIT_REDUCE_PROD) return position > 11 ? 1 : 1 + random_below(3);
    if (is_unsigned && reduction > STRIDEKIT_REDUCE_ARGMAX) return random_below(200);
    return ((int)random_below(100) - 50) * (type == STRIDEKIT_TYPE_U64 ? 4096 : 1);
}

static void check_reduction(stridekit_type type, stridekit_reduction reduction, size_t rank) {
    const size_t longest[STRIDEKIT_MAX_RANK + 1] = {1, 300, 70, 12, 6, 4, 3, 3, 3};
    size_t shape[STRIDEKIT_MAX_RANK], kept[STRIDEKIT_MAX_RANK], kept_rank = 0;
    uint64_t mask = random_below((size_t)1 << rank);
    bool keeps_axes = random_below(2);
    for (size_t axis = 0; axis < rank; axis++) {
        shape[axis] = 1 + random_below(longest[rank]);
        if (!(mask >> axis & 1)) kept[kept_rank++] = shape[axis];
        else if (keeps_axes) kept[kept_rank++] = 1;
    }
    stridekit_type result = result_type(type, reduction);
    struct layout from = random_layout(rank, shape, types[type].size, types[type].size);
    struct layout to = random_layout(kept_rank, kept, types[result].size, types[result].size);
    size_t n = from.count / to.count;
    size_t ddof = reduction == STRIDEKIT_REDUCE_VAR && n > 1 ? random_below(2) : 0;

    unsigned char *data = blank_bytes(from.size), *out = blank_bytes(to.size);
    double *groups = calloc(from.count, sizeof *groups);
    for (size_t i = 0; i < from.count; i++) {
        size_t position = project(&from, i, mask);
        store(type, data + byte_of(&from, i), random_value(type, reduction, position));
        groups[project(&from, i, ~mask) * n + position] = load(type, data + byte_of(&from, i));
    }

    CHECK_OK(stridekit_reduce(&(stridekit_view_mut)VIEW(out, to), result,
                              &(stridekit_view)VIEW(data, from), type, reduction, mask, ddof));
    for (size_t i = 0; i < to.count; i++) {
        double expected = oracle(reduction, groups + i * n, n, ddof);
        double tolerance = reduction >= STRIDEKIT_REDUCE_MEAN ? 1e-4 * fabs(expected) : 0;
        CHECK(fabs(load(result, out + byte_of(&to, i)) - expected) <= tolerance);
        memset(out + byte_of(&to, i), BLANK, types[result].size);
    }
    for (size_t byte = 0; byte < to.size; byte++) CHECK(out[byte] == BLANK);
    free(data), free(out), free(groups);
}

static void every_reduction_of_every_type_matches_a_plain_loop(void) {
    for (stridekit_type type = STRIDEKIT_TYPE_I8; type <= STRIDEKIT_TYPE_F64; type++)
        for (stridekit_reduction op = STRIDEKIT_REDUCE_MIN; op <= STRIDEKIT_REDUCE_VAR; op++)
            for (size_t round = 0; round < 45; round++)
                check_reduction(type, op, round % (STRIDEKIT_MAX_RANK + 1));
}

static float reduce_floats(const float *data, size_t len, stridekit_reduction reduction) {
    float result = -1;
    stridekit_view src = {data, len * sizeof *data, 1, &len, NULL, 0};
    stridekit_view_mut dst = {.data = &result, .size = sizeof result};
    CHECK_OK(stridekit_reduce(&dst, STRIDEKIT_TYPE_F32, &src, STRIDEKIT_TYPE_F32, reduction, 1, 0));
    return result;
}

static void nan_wins_and_zeros_are_ordered(void) {
    CHECK(isnan(reduce_floats((float[]){1, NAN, 3}, 3, STRIDEKIT_REDUCE_MAX)));
    CHECK(signbit(reduce_floats((float[]){0.0f, -0.0f}, 2, STRIDEKIT_REDUCE_MIN)));
}

static void no_elements_give_the_identity(void) {
    CHECK(reduce_floats(NULL, 0, STRIDEKIT_REDUCE_SUM) == 0);
    CHECK(reduce_floats(NULL, 0, STRIDEKIT_REDUCE_PROD) == 1);
    CHECK(isnan(reduce_floats(NULL, 0, STRIDEKIT_REDUCE_MEAN)));
}

static bool near(double actual, double expected) {
    return fabs(actual - expected) <= 1e-4 * fabs(expected);
}

/* In the kernel's build, this also measures the stack of the second pass. */
static void a_result_that_fits_is_given(void) {
    float x[64];
    for (int i = 0; i < 64; i++) x[i] = i;
    CHECK(reduce_floats(x, 64, STRIDEKIT_REDUCE_PROD) == 0);
    for (int i = 0; i < 32; i++) x[i] = i % 2 ? 1.0f / 1024 : 1024;
    CHECK(reduce_floats(x, 32, STRIDEKIT_REDUCE_PROD) == 1);
    for (int i = 0; i < 39; i++) x[i] = 1e25f;
    CHECK(reduce_floats(x, 39, STRIDEKIT_REDUCE_VAR) == 0);
    CHECK(near(reduce_floats((float[]){1.5e19f, -1.5e19f}, 2, STRIDEKIT_REDUCE_VAR), 2.25e38));
    CHECK(near(reduce_floats((float[]){2e38f, 2e38f}, 2, STRIDEKIT_REDUCE_MEAN), 2e38));
    CHECK(near(reduce_floats((float[]){3e38f, 3e38f, -3e38f}, 3, STRIDEKIT_REDUCE_SUM), 3e38));
}

static void timestamps_keep_their_variance(void) {
    int64_t times[4];
    for (int i = 0; i < 4; i++) times[i] = 1800000000000000000 + 10 * i;
    double variance = -1;
    stridekit_view src = {times, sizeof times, 1, SHAPE(4), NULL, 0};
    stridekit_view_mut dst = {.data = &variance, .size = sizeof variance};
    CHECK_OK(stridekit_reduce(&dst, STRIDEKIT_TYPE_F64, &src, STRIDEKIT_TYPE_I64,
                              STRIDEKIT_REDUCE_VAR, 1, 0));
    CHECK(near(variance, 125));
}

void reduce_tests(void) {
    RUN(every_reduction_of_every_type_matches_a_plain_loop);
    RUN(nan_wins_and_zeros_are_ordered);
    RUN(no_elements_give_the_identity);
    RUN(a_result_that_fits_is_given);
    RUN(timestamps_keep_their_variance);
}
