// A thread's share of a feature row: up to 16 bytes, moved with one instruction.
#pragma once

#include "launch.cuh"

#include <type_traits>

namespace hk {

template <hk_dtype dtype>
using Accumulator = std::conditional_t<dtype == HK_FLOAT64, double,
                                       std::conditional_t<dtype == HK_INT32 || dtype == HK_INT64, int64_t, float>>;

template <hk_dtype dtype>
using Element = std::conditional_t<dtype == HK_FLOAT16 || dtype == HK_BFLOAT16, uint16_t,
                                   std::conditional_t<dtype == HK_INT32, int32_t, Accumulator<dtype>>>;

template <hk_dtype dtype> constexpr int FULL_PACK = 16 / sizeof(Element<dtype>);

template <hk_dtype dtype, int size> struct alignas(size * sizeof(Element<dtype>)) Pack {
    Element<dtype> elements[size];
};

template <hk_dtype dtype, int size>
__device__ __forceinline__ Pack<dtype, size> load_pack(const void *data, int64_t index) {
    const auto *address = static_cast<const Element<dtype> *>(data) + index;
    Pack<dtype, size> pack;
    if constexpr (sizeof pack == 16) {
        const int4 bits = __ldg(reinterpret_cast<const int4 *>(address));
        memcpy(&pack, &bits, sizeof pack);
    } else {
        pack = *reinterpret_cast<const Pack<dtype, size> *>(address);
    }
    return pack;
}

// A result is not read again, so it should not push gathered rows out of the cache.
template <hk_dtype dtype, int size>
__device__ __forceinline__ void store_pack(void *data, int64_t index, Pack<dtype, size> pack) {
    auto *address = static_cast<Element<dtype> *>(data) + index;
    if constexpr (sizeof pack == 16) {
        int4 bits;
        memcpy(&bits, &pack, sizeof pack);
        __stcs(reinterpret_cast<int4 *>(address), bits);
    } else {
        *reinterpret_cast<Pack<dtype, size> *>(address) = pack;
    }
}

template <class T> __device__ __forceinline__ T read_as(const void *data, hk_dtype dtype, int64_t index) {
    if constexpr (std::is_integral_v<T>) return hk_read_integer(data, dtype, index);
    else if constexpr (std::is_same_v<T, float>) return hk_read_float(data, dtype, index);
    else
        return dtype == HK_FLOAT64 ? static_cast<const double *>(data)[index] : static_cast<const float *>(data)[index];
}

template <class T> __device__ __forceinline__ void write_as(void *data, hk_dtype dtype, int64_t index, T value) {
    if constexpr (std::is_integral_v<T>) hk_write_integer(data, dtype, index, value);
    else if constexpr (std::is_same_v<T, float>) hk_write_float(data, dtype, index, value);
    else static_cast<double *>(data)[index] = value;
}

// Integers wrap, and are never divided.
template <class T> __device__ __forceinline__ T operate(hk_operator op, T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(HK_OPERATE_EXACTLY(op, static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
    else return HK_OPERATE(op, a, b);
}

template <class T> __device__ __forceinline__ T identity(hk_reduction reduction) {
    if constexpr (std::is_integral_v<T>) return hk_integer_identity(reduction);
    else return static_cast<T>(hk_float_identity(reduction));
}

template <class T> __device__ __forceinline__ T reduce_with(hk_reduction reduction, T so_far, T value) {
    if (hk_adds(reduction)) return operate(HK_ADD, so_far, value);
    return HK_REPLACES(reduction, value, so_far) ? value : so_far;
}

template <class T> __device__ __forceinline__ T finish(bool is_mean, T so_far, int64_t count) {
    if (count == 0) return 0;
    if constexpr (std::is_integral_v<T>) return so_far;
    else return is_mean ? so_far / static_cast<T>(count) : so_far;
}

} // namespace hk
