// Launching kernels, and the kernels that this folder supplies.
#pragma once

#include "core/backend.h"

#include <cuda_runtime.h>

namespace hk {

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;
constexpr int BLOCK = 256;

// Records a failure in the context. Returns whether there was none.
bool check(hk_context *, cudaError_t);

inline cudaStream_t stream_of(const hk_context *context) { return static_cast<cudaStream_t>(context->stream); }

// Threads that the device runs at once.
int64_t resident_threads(const hk_context *);

template <class T> T *scratch(hk_context *context, int64_t count) {
    return static_cast<T *>(hk_scratch(context, count, sizeof(T)));
}

// Every kernel strides over its work, so fewer threads than asked for will do.
template <class... Parameters, class... Arguments>
void launch_blocks(hk_context *context, void (*kernel)(Parameters...), int64_t threads, int block,
                   const Arguments &...arguments) {
    if (threads <= 0 || !hk_ok(context)) return;
    cudaLaunchConfig_t config = {};
    config.gridDim.x = static_cast<unsigned>(hk_ceil_div(hk_min(threads, 64 * resident_threads(context)), block));
    config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
    config.blockDim.x = static_cast<unsigned>(block);
    config.stream = stream_of(context);
    check(context, cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <class... Parameters, class... Arguments>
void launch(hk_context *context, void (*kernel)(Parameters...), int64_t threads, const Arguments &...arguments) {
    launch_blocks(context, kernel, threads, BLOCK, arguments...);
}

// For light work on each element, where several elements to a thread beat starting more blocks.
template <class... Parameters, class... Arguments>
void launch_light(hk_context *context, void (*kernel)(Parameters...), int64_t count, const Arguments &...arguments) {
    launch(context, kernel, hk_min(count, 4 * resident_threads(context)), arguments...);
}

__device__ inline int64_t thread_index() { return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline int64_t thread_count() { return static_cast<int64_t>(gridDim.x) * blockDim.x; }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % WARP); }

#define HK_FOR_EACH(i, count) for (int64_t i = hk::thread_index(); (i) < (count); (i) += hk::thread_count())
// Every lane of a warp takes the same values.
#define HK_FOR_EACH_WARP(i, count) \
    for (int64_t i = hk::thread_index() / hk::WARP; (i) < (count); (i) += hk::thread_count() / hk::WARP)

#define HK_DECLARE_KERNEL(name, job) void name(hk_context *, const job *);
HK_KERNELS(HK_DECLARE_KERNEL)

void copy(hk_context *, void *target, int target_device, const void *source, int64_t bytes);

extern const hk_backend backend;

} // namespace hk
