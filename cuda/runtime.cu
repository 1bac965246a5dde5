// Devices, streams, memory of our own, and fences (see core/gpu.h).
#include "core/gpu.h"
#include "launch.cuh"

#include <cstdio>
#include <map>
#include <mutex>
#include <new>

struct hk_fence {
    int device;
    cudaStream_t writer;
    cudaEvent_t written, read; // `read` is made when another stream first reads.
};

namespace hk {

bool check(hk_context *context, cudaError_t error) {
    if (error == cudaSuccess) return true;
    cudaGetLastError(); // Or CUB would take it for its own.
    hk_fail(context, error == cudaErrorMemoryAllocation ? HK_MEMORY_ERROR : HK_RUNTIME_ERROR,
            "CUDA failed on cuda:%d: %s", context->device, cudaGetErrorString(error));
    return false;
}

int64_t resident_threads(const hk_context *context) {
    int multiprocessors = 1;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, context->device);
    return 2048 * static_cast<int64_t>(multiprocessors);
}

void copy(hk_context *context, void *target, int target_device, const void *source, int64_t bytes) {
    if (bytes)
        check(context,
              cudaMemcpyAsync(target, source, static_cast<size_t>(bytes), cudaMemcpyDefault, stream_of(context)));
    if (target_device == HK_CPU) check(context, cudaStreamSynchronize(stream_of(context)));
}

namespace {

// For work that is no part of the current call, such as a destructor's: it may run on another
// device, and must not spoil a CUDA graph that is being captured.
class Aside {
  public:
    explicit Aside(int device) {
        cudaThreadExchangeStreamCaptureMode(&mode);
        cudaGetDevice(&previous);
        cudaSetDevice(device);
    }
    Aside(const Aside &) = delete;
    Aside &operator=(const Aside &) = delete;
    ~Aside() {
        cudaSetDevice(previous);
        cudaThreadExchangeStreamCaptureMode(&mode);
        cudaGetLastError();
    }

  private:
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    int previous = 0;
};

int count(int *current) {
    int devices = 0;
    const bool works = cudaGetDeviceCount(&devices) == cudaSuccess && cudaGetDevice(current) == cudaSuccess;
    cudaGetLastError();
    return works ? devices : 0;
}

void describe(char *text, size_t size) {
    int devices = 0;
    cudaDeviceProp properties;
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, 0);
    if (error == cudaSuccess)
        (void)std::snprintf(text, size, "%.200s (sm_%d%d)", properties.name, properties.major, properties.minor);
    else if (error == cudaErrorInsufficientDriver)
        (void)std::snprintf(text, size, "no NVIDIA driver for CUDA %d was found", CUDART_VERSION / 1000);
    else (void)std::snprintf(text, size, "%s", cudaGetErrorString(error));
    cudaGetLastError();
}

void enter(hk_context *context) {
    if (!check(context, cudaGetDevice(&context->previous_device)) || !check(context, cudaSetDevice(context->device)))
        return;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    if (!check(context, cudaStreamIsCapturing(stream_of(context), &status))) cudaSetDevice(context->previous_device);
    context->capturing = status != cudaStreamCaptureStatusNone;
}

void leave(hk_context *context) {
    if (context->previous_device != context->device) cudaSetDevice(context->previous_device);
}

void wait(hk_context *context) { check(context, cudaStreamSynchronize(stream_of(context))); }

// The default pool hands its memory back at every wait, and getting it again takes milliseconds.
cudaMemPool_t pool_of(hk_context *context) {
    static std::mutex mutex;
    static std::map<int, cudaMemPool_t> pools;
    const std::scoped_lock lock(mutex);
    cudaMemPool_t &pool = pools[context->device];
    if (pool) return pool;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = context->device;
    uint64_t kept_bytes = uint64_t{1} << 31;
    if (check(context, cudaMemPoolCreate(&pool, &properties)))
        check(context, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
    return pool;
}

void *allocate(hk_context *context, int64_t bytes) {
    void *data = nullptr;
    cudaMemPool_t pool = pool_of(context);
    // Some consumers reject a null pointer even for an empty array.
    if (hk_ok(context))
        check(context, cudaMallocFromPoolAsync(&data, static_cast<size_t>(hk_max(bytes, 1)), pool, cudaStreamLegacy));
    return data;
}

void free_memory(int device, void *data) {
    const Aside aside(device);
    cudaFreeAsync(data, cudaStreamLegacy);
}

cudaEvent_t record(hk_context *context) {
    cudaEvent_t event = nullptr;
    if (check(context, cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
        check(context, cudaEventRecord(event, stream_of(context)));
    return event;
}

// A capturing stream cannot wait for an event from outside its graph, so the host does.
void wait_for(hk_context *context, cudaStream_t stream, cudaEvent_t event) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    if (!check(context, cudaStreamIsCapturing(stream, &status))) return;
    if (status == cudaStreamCaptureStatusNone) {
        check(context, cudaStreamWaitEvent(stream, event, 0));
    } else {
        const Aside aside(context->device);
        check(context, cudaEventSynchronize(event));
    }
}

void hand_over(hk_context *context, void *stream) {
    cudaEvent_t event = record(context);
    if (hk_ok(context)) wait_for(context, static_cast<cudaStream_t>(stream), event);
    if (event) cudaEventDestroy(event);
}

void free_fence(hk_fence *fence) {
    const Aside aside(fence->device);
    if (fence->read) {
        cudaEventSynchronize(fence->read);
        cudaEventDestroy(fence->read);
    }
    if (fence->written) cudaEventDestroy(fence->written);
    delete fence;
}

hk_fence *new_fence(hk_context *context) {
    auto *fence = new (std::nothrow) hk_fence{context->device, stream_of(context), nullptr, nullptr};
    if (fence) fence->written = record(context);
    else hk_fail(context, HK_MEMORY_ERROR, "cannot allocate a fence");
    if (fence && !hk_ok(context)) free_fence(fence);
    return hk_ok(context) ? fence : nullptr;
}

// The per-thread default stream is a different stream on each thread.
bool is_writer(const hk_context *context, const hk_fence *fence) {
    return stream_of(context) == fence->writer && fence->writer != cudaStreamPerThread;
}

void before_reading(hk_context *context, hk_fence *fence) {
    if (!is_writer(context, fence)) wait_for(context, stream_of(context), fence->written);
}

void after_reading(hk_context *context, hk_fence *fence) {
    if (is_writer(context, fence) || context->capturing) return;
    // One event stands for all readers, so each waits for the one before it.
    if (!fence->read) fence->read = record(context);
    else if (check(context, cudaStreamWaitEvent(stream_of(context), fence->read, 0)))
        check(context, cudaEventRecord(fence->read, stream_of(context)));
}

} // namespace
} // namespace hk

const hk_gpu_runtime hk_gpu = {&hk::backend,       hk::count,         hk::describe,    hk::enter,     hk::leave,
                               hk::wait,           hk::allocate,      hk::free_memory, hk::hand_over, hk::new_fence,
                               hk::before_reading, hk::after_reading, hk::free_fence};
