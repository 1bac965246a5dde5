// One vector register of accumulators, as wide as this instruction set's. Its lanes are float32,
// float64 or int64, as the `kind` argument says; that is a constant wherever speed matters.
#pragma once

#include "shared/reduce.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#elifdef __AVX2__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float f32s [[gnu::vector_size(VECTOR_BYTES)]];
typedef double f64s [[gnu::vector_size(VECTOR_BYTES)]];
typedef int32_t i32s [[gnu::vector_size(VECTOR_BYTES)]];
typedef uint32_t u32s [[gnu::vector_size(VECTOR_BYTES)]];
typedef int64_t i64s [[gnu::vector_size(VECTOR_BYTES)]];
typedef uint64_t u64s [[gnu::vector_size(VECTOR_BYTES)]];
typedef uint16_t half_u16s [[gnu::vector_size(VECTOR_BYTES / 2)]];
typedef _Float16 half_f16s [[gnu::vector_size(VECTOR_BYTES / 2)]];
typedef float half_f32s [[gnu::vector_size(VECTOR_BYTES / 2)]];
typedef int32_t half_i32s [[gnu::vector_size(VECTOR_BYTES / 2)]];
typedef double double_f64s [[gnu::vector_size(VECTOR_BYTES * 2)]];
typedef i32s lanes;

HK_INLINE int64_t lane_count(hk_dtype kind) { return VECTOR_BYTES / hk_item_size(kind); }

#define LOAD_AS(type, address) (*(type *)memcpy(&(type){}, address, sizeof(type)))
#define STORE_AS(type, address, value) memcpy(address, &(type[]){(type)(value)}, sizeof(type))

HK_INLINE f32s widen_float16(half_u16s bits) {
#ifdef __AVX512F__
    return _mm512_cvtph_ps((__m256i)bits);
#elifdef __AVX2__
    return _mm256_cvtph_ps((__m128i)bits);
#else
    return __builtin_convertvector((half_f16s)bits, f32s);
#endif
}

HK_INLINE half_u16s narrow_to_float16(f32s values) {
#ifdef __AVX512F__
    return (half_u16s)_mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
#elifdef __AVX2__
    return (half_u16s)_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
#else
    return (half_u16s) __builtin_convertvector(values, half_f16s);
#endif
}

// GCC splits the portable spelling into two halves.
HK_INLINE u32s widen_uint16(half_u16s bits) {
#ifdef __AVX512F__
    return (u32s)_mm512_cvtepu16_epi32((__m256i)bits);
#elifdef __AVX2__
    return (u32s)_mm256_cvtepu16_epi32((__m128i)bits);
#else
    return __builtin_convertvector(bits, u32s);
#endif
}

HK_INLINE lanes choose(lanes mask, lanes if_set, lanes otherwise) { return (mask & if_set) | (~mask & otherwise); }

// Reads any dtype that accumulates as `kind`, and float32 and float64 as each other.
HK_INLINE lanes load_lanes(hk_dtype kind, hk_dtype dtype, const void *address) {
    if (dtype == kind) return LOAD_AS(lanes, address);
    if (kind == HK_INT64) return (lanes) __builtin_convertvector(LOAD_AS(half_i32s, address), i64s);
    if (kind == HK_FLOAT64) return (lanes) __builtin_convertvector(LOAD_AS(half_f32s, address), f64s);
    if (dtype == HK_FLOAT16) return (lanes)widen_float16(LOAD_AS(half_u16s, address));
    if (dtype == HK_BFLOAT16) return (lanes)(widen_uint16(LOAD_AS(half_u16s, address)) << 16);
    return (lanes) __builtin_convertvector(LOAD_AS(double_f64s, address), f32s);
}

// Writes accumulators as a dtype that accumulates as theirs.
HK_INLINE void store_lanes(hk_dtype dtype, void *address, lanes values) {
    if (dtype == HK_FLOAT16) {
        STORE_AS(half_u16s, address, narrow_to_float16((f32s)values));
    } else if (dtype == HK_BFLOAT16) {
        lanes rounded = choose((f32s)values != (f32s)values, (lanes){} + HK_BFLOAT16_NAN,
                               (lanes)HK_ROUND_TO_BFLOAT16((u32s)values));
        STORE_AS(half_u16s, address, __builtin_convertvector(rounded, half_u16s));
    } else if (dtype == HK_INT32) {
        STORE_AS(half_i32s, address, __builtin_convertvector((i64s)values, half_i32s));
    } else {
        STORE_AS(lanes, address, values);
    }
}

#ifdef __AVX512F__
HK_INLINE uint64_t first_bytes(int64_t count) {
    return _bzhi_u64(UINT64_MAX, (unsigned)hk_clamp(count, 0, VECTOR_BYTES));
}
#endif

// Reads at least `count` lanes, and nothing at or past `end`. The other lanes are arbitrary.
HK_INLINE lanes load_some_lanes(hk_dtype kind, hk_dtype dtype, const char *address, int64_t count,
                                [[maybe_unused]] const char *end) {
    int64_t bytes = count * hk_item_size(dtype);
#ifdef __AVX512F__
    __m512i padded[2] = {_mm512_maskz_loadu_epi8(first_bytes(bytes), address)};
    if (hk_item_size(dtype) > hk_item_size(kind))
        padded[1] = _mm512_maskz_loadu_epi8(first_bytes(bytes - VECTOR_BYTES), address + VECTOR_BYTES);
#else
    if (end - address >= 2 * (int64_t)VECTOR_BYTES) return load_lanes(kind, dtype, address);
    lanes padded[2] = {};
    memcpy(padded, address, (size_t)bytes);
#endif
    return load_lanes(kind, dtype, padded);
}

HK_INLINE void store_some_lanes(hk_dtype dtype, void *address, int64_t count, lanes values) {
    lanes padded = {};
    store_lanes(dtype, &padded, values);
#ifdef __AVX512F__
    _mm512_mask_storeu_epi8(address, first_bytes(count * hk_item_size(dtype)), (__m512i)padded);
#else
    memcpy(address, &padded, (size_t)(count * hk_item_size(dtype)));
#endif
}

// Rearranges 32-bit words, so it serves every kind.
HK_INLINE lanes permute_words(lanes values, lanes sources) {
#ifdef __AVX512F__
    return (lanes)_mm512_permutexvar_epi32((__m512i)sources, (__m512i)values);
#elifdef __AVX2__
    return (lanes)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)sources);
#else
    return (lanes){values[sources[0]], values[sources[1]], values[sources[2]], values[sources[3]]};
#endif
}

// For a float kind. Subtracting zero keeps a negative zero.
HK_INLINE lanes splat(hk_dtype kind, double value) {
    return kind == HK_FLOAT32 ? (lanes)((float)value - (f32s){}) : (lanes)(value - (f64s){});
}

// Integers wrap, and are never divided.
HK_INLINE lanes operate(hk_dtype kind, hk_operator op, lanes a, lanes b) {
    if (kind == HK_FLOAT32) return (lanes)HK_OPERATE(op, (f32s)a, (f32s)b);
    if (kind == HK_FLOAT64) return (lanes)HK_OPERATE(op, (f64s)a, (f64s)b);
    return (lanes)HK_OPERATE_EXACTLY(op, (u64s)a, (u64s)b);
}

HK_INLINE lanes identity_lanes(hk_dtype kind, hk_reduction reduction) {
    if (kind == HK_INT64) return (lanes)((i64s){} + hk_integer_identity(reduction));
    return splat(kind, hk_float_identity(reduction));
}

HK_INLINE lanes reduce_lanes(hk_dtype kind, hk_reduction reduction, lanes so_far, lanes values) {
    if (hk_adds(reduction)) return operate(kind, HK_ADD, so_far, values);
    if (kind == HK_FLOAT32) return choose(HK_REPLACES(reduction, (f32s)values, (f32s)so_far), values, so_far);
    if (kind == HK_FLOAT64) return choose((lanes)HK_REPLACES(reduction, (f64s)values, (f64s)so_far), values, so_far);
    return choose((lanes)HK_REPLACES(reduction, (i64s)values, (i64s)so_far), values, so_far);
}

HK_INLINE lanes finish_lanes(hk_dtype kind, bool is_mean, lanes so_far, int64_t count) {
    if (count == 0) return (lanes){};
    return is_mean && kind != HK_INT64 ? operate(kind, HK_DIV, so_far, splat(kind, (double)count)) : so_far;
}
