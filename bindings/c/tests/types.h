/* The types and results that the header promises, restated for the tests. */
#ifndef TYPES_H
#define TYPES_H

#include "stridekit.h"

/* X(name, C type, type of a sum, type of a mean) */
#define EACH_TYPE(X)           \
    X(I8, int8_t, I64, F32)    \
    X(U8, uint8_t, U64, F32)   \
    X(I16, int16_t, I64, F32)  \
    X(U16, uint16_t, U64, F32) \
    X(I32, int32_t, I64, F64)  \
    X(U32, uint32_t, U64, F64) \
    X(I64, int64_t, I64, F64)  \
    X(U64, uint64_t, U64, F64) \
    X(F32, float, F32, F32)    \
    X(F64, double, F64, F64)   \
    X(SIZE, size_t, SIZE, SIZE)

static const struct {
    size_t size;
    stridekit_type sum, mean;
} types[] = {
#define X(name, c, sum, mean) \
    [STRIDEKIT_TYPE_##name] = {sizeof(c), STRIDEKIT_TYPE_##sum, STRIDEKIT_TYPE_##mean},
    EACH_TYPE(X)
#undef X
};

static inline stridekit_type result_type(stridekit_type type, stridekit_reduction reduction) {
    switch (reduction) {
    case STRIDEKIT_REDUCE_MIN:
    case STRIDEKIT_REDUCE_MAX: return type;
    case STRIDEKIT_REDUCE_ARGMIN:
    case STRIDEKIT_REDUCE_ARGMAX: return STRIDEKIT_TYPE_SIZE;
    case STRIDEKIT_REDUCE_SUM:
    case STRIDEKIT_REDUCE_PROD: return types[type].sum;
    default: return types[type].mean;
    }
}

#endif
