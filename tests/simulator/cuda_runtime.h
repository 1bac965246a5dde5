// Stands in for CUDA, so that the .cu files compile as host C++ and run without a GPU.
//
// Blocks and threads run one at a time in a shuffled order, and a thread that reaches a barrier,
// shuffle or vote is suspended as a fiber. Device memory starts as garbage, and the host cannot touch
// it outside a launch or a copy. This finds bad indexing and logic, never a race or a stream mistake.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static
#define CUDART_VERSION 13000

struct dim3 {
    unsigned x, y, z;
};

struct alignas(16) int4 {
    int x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator {

// Makes device memory readable, and keeps other host threads out, for its lifetime.
class DeviceAccess {
  public:
    DeviceAccess();
    DeviceAccess(const DeviceAccess &) = delete;
    DeviceAccess &operator=(const DeviceAccess &) = delete;
    ~DeviceAccess();
};

[[noreturn]] void fail(const char *reason);

void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &thread);
void meet_block();
// Waits for the warp's other lanes, and returns the 32 values that they brought.
const uint64_t *meet_warp(unsigned mask, uint64_t value);

} // namespace simulator

inline void __syncthreads() { simulator::meet_block(); }
inline void __syncwarp() { simulator::meet_warp(~0U, 0); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

template <class T> T __shfl_sync(unsigned mask, T value, int lane) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    std::memcpy(&value, &simulator::meet_warp(mask, bits)[lane % 32], sizeof value);
    return value;
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int distance) {
    return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % 32) ^ distance);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const uint64_t *votes = simulator::meet_warp(mask, vote);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; lane++) ballot |= static_cast<unsigned>(votes[lane]) << lane;
    return ballot;
}

template <class T> T __ldg(const T *address) { return *address; }
template <class T> void __stcs(T *address, T value) { *address = value; }
// NOLINTEND(bugprone-reserved-identifier)

enum cudaError_t : uint8_t {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInsufficientDriver,
    cudaErrorInvalidDevice,
    cudaErrorInvalidConfiguration
};
enum cudaStreamCaptureStatus : uint8_t { cudaStreamCaptureStatusNone };
enum cudaStreamCaptureMode : uint8_t { cudaStreamCaptureModeRelaxed };
constexpr int cudaDevAttrMultiProcessorCount = 0, cudaMemcpyDefault = 0, cudaEventDisableTiming = 0;
constexpr int cudaMemAllocationTypePinned = 0, cudaMemLocationTypeDevice = 0, cudaMemPoolAttrReleaseThreshold = 0;

using cudaStream_t = struct Stream *;
using cudaEvent_t = char *;
using cudaMemPool_t = void *;
#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))

struct cudaDeviceProp {
    const char *name;
    int major, minor;
};

struct cudaMemPoolProps {
    int allocType;
    struct {
        int type, id;
    } location;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Arguments &...arguments) {
    if (config->gridDim.x == 0 || config->blockDim.x == 0 || config->blockDim.x > 1024)
        return cudaErrorInvalidConfiguration;
    const simulator::DeviceAccess access;
    simulator::run_grid(config->gridDim.x, config->blockDim.x, [&] { kernel(arguments...); });
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **data, size_t bytes, cudaMemPool_t, cudaStream_t);
cudaError_t cudaFreeAsync(void *data, cudaStream_t);
cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, int, cudaStream_t);

template <class T> cudaError_t answer(T *out, T value) {
    *out = value;
    return cudaSuccess;
}

// There are two devices, with one multiprocessor each. All work is done when its call returns.
inline thread_local int current_device = 0;
inline cudaError_t cudaGetDeviceCount(int *count) { return answer(count, 2); }
inline cudaError_t cudaGetDevice(int *device) { return answer(device, current_device); }
inline cudaError_t cudaSetDevice(int device) {
    return device < 2 ? answer(&current_device, device) : cudaErrorInvalidDevice;
}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    return answer(properties, {"simulator", 0, 0});
}
inline cudaError_t cudaDeviceGetAttribute(int *value, int, int) { return answer(value, 1); }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid use";
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    return answer(status, cudaStreamCaptureStatusNone);
}
inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
inline cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *) {
    return answer<void *>(pool, pool);
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, int, void *) { return cudaSuccess; }
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) { return answer(event, new char); }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) { return answer(event, '\1'); }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }

inline cudaError_t cudaEventDestroy(const char *event) {
    delete event;
    return cudaSuccess;
}
