// Element types, and reading and writing one element of a type that is chosen at run time.
#pragma once

#include "shared/portable.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

typedef enum : uint8_t {
    HK_NO_DTYPE,
    HK_BOOL,
    HK_INT8,
    HK_INT16,
    HK_INT32,
    HK_INT64,
    HK_UINT8,
    HK_UINT16,
    HK_UINT32,
    HK_UINT64,
    HK_FLOAT16,
    HK_BFLOAT16,
    HK_FLOAT32,
    HK_FLOAT64,
    HK_DTYPE_COUNT,
} hk_dtype;

HK_INLINE bool hk_is_integer(hk_dtype dtype) { return dtype >= HK_INT8 && dtype <= HK_UINT64; }
HK_INLINE bool hk_is_float(hk_dtype dtype) { return dtype >= HK_FLOAT16; }

HK_INLINE int64_t hk_item_size(hk_dtype dtype) {
    switch (dtype) {
    case HK_INT64:
    case HK_UINT64:
    case HK_FLOAT64: return 8;
    case HK_INT32:
    case HK_UINT32:
    case HK_FLOAT32: return 4;
    case HK_INT16:
    case HK_UINT16:
    case HK_FLOAT16:
    case HK_BFLOAT16: return 2;
    default: return 1;
    }
}

HK_INLINE float hk_from_float16(uint16_t bits) {
#ifdef __CUDACC__
    return __half2float(__ushort_as_half(bits));
#else
    _Float16 x;
    memcpy(&x, &bits, sizeof x);
    return (float)x;
#endif
}

HK_INLINE uint16_t hk_to_float16(float x) {
#ifdef __CUDACC__
    return __half_as_ushort(__float2half_rn(x));
#else
    _Float16 rounded = (_Float16)x;
    uint16_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
#endif
}

HK_INLINE float hk_from_bfloat16(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float x;
    memcpy(&x, &wide, sizeof x);
    return x;
}

// The bits of a float32 that is no NaN, rounded to the nearest even bfloat16. Takes vectors too.
#define HK_ROUND_TO_BFLOAT16(bits) (((bits) + 0x7fffU + (((bits) >> 16) & 1U)) >> 16)
constexpr uint16_t HK_BFLOAT16_NAN = 0x7fc0;

HK_INLINE uint16_t hk_to_bfloat16(float x) {
#ifdef __CUDACC__
    return __bfloat16_as_ushort(__float2bfloat16_rn(x));
#else
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return x != x ? HK_BFLOAT16_NAN : (uint16_t)HK_ROUND_TO_BFLOAT16(bits);
#endif
}

HK_INLINE int64_t hk_read_integer(const void *data, hk_dtype dtype, int64_t i) {
    switch (dtype) {
    case HK_INT64:
    case HK_UINT64: return ((const int64_t *)data)[i];
    case HK_INT32: return ((const int32_t *)data)[i];
    case HK_UINT32: return ((const uint32_t *)data)[i];
    case HK_INT16: return ((const int16_t *)data)[i];
    case HK_UINT16: return ((const uint16_t *)data)[i];
    case HK_INT8: return ((const int8_t *)data)[i];
    default: return ((const uint8_t *)data)[i];
    }
}

HK_INLINE void hk_write_integer(void *data, hk_dtype dtype, int64_t i, int64_t value) {
    switch (hk_item_size(dtype)) {
    case 8: ((int64_t *)data)[i] = value; break;
    case 4: ((int32_t *)data)[i] = (int32_t)value; break;
    case 2: ((int16_t *)data)[i] = (int16_t)value; break;
    default: ((int8_t *)data)[i] = (int8_t)value; break;
    }
}

// For a float dtype, without passing through double.
HK_INLINE float hk_read_float(const void *data, hk_dtype dtype, int64_t i) {
    if (dtype == HK_FLOAT32) return ((const float *)data)[i];
    if (dtype == HK_FLOAT64) return (float)((const double *)data)[i];
    uint16_t bits = ((const uint16_t *)data)[i];
    return dtype == HK_FLOAT16 ? hk_from_float16(bits) : hk_from_bfloat16(bits);
}

HK_INLINE void hk_write_float(void *data, hk_dtype dtype, int64_t i, float value) {
    if (dtype == HK_FLOAT32) ((float *)data)[i] = value;
    else ((uint16_t *)data)[i] = dtype == HK_FLOAT16 ? hk_to_float16(value) : hk_to_bfloat16(value);
}

// For any dtype.
HK_INLINE double hk_read_double(const void *data, hk_dtype dtype, int64_t i) {
    if (dtype == HK_FLOAT64) return ((const double *)data)[i];
    if (hk_is_float(dtype)) return hk_read_float(data, dtype, i);
    if (dtype == HK_UINT64) return (double)((const uint64_t *)data)[i];
    return (double)hk_read_integer(data, dtype, i);
}

// For a float dtype.
HK_INLINE void hk_write_double(void *data, hk_dtype dtype, int64_t i, double value) {
    if (dtype == HK_FLOAT64) ((double *)data)[i] = value;
    else hk_write_float(data, dtype, i, (float)value);
}
