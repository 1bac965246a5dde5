// The simulator's device memory: each allocation is its own mapping, between two red zones.
#include "cuda_runtime.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

namespace {

constexpr size_t RED_ZONE = 256;
constexpr size_t CAPACITY = size_t{1} << 32;

std::mutex mutex;
std::map<char *, size_t> mappings;

void protect_all(int protection) {
    for (const auto &[start, bytes] : mappings) mprotect(start, bytes, protection);
}

} // namespace

simulator::DeviceAccess::DeviceAccess() {
    mutex.lock();
    protect_all(PROT_READ | PROT_WRITE);
}

simulator::DeviceAccess::~DeviceAccess() {
    protect_all(PROT_NONE);
    mutex.unlock();
}

void simulator::fail(const char *reason) {
    (void)std::fprintf(stderr, "CUDA simulator: %s\n", reason);
    std::abort();
}

cudaError_t cudaMallocFromPoolAsync(void **data, size_t bytes, cudaMemPool_t, cudaStream_t) {
    if (bytes > CAPACITY) return cudaErrorMemoryAllocation;
    const size_t mapped = bytes + 2 * RED_ZONE;
    auto *start =
        static_cast<char *>(mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED) return cudaErrorMemoryAllocation;
    *data = std::memset(start + RED_ZONE, 0xA5, bytes);
    ASAN_POISON_MEMORY_REGION(start, RED_ZONE);
    ASAN_POISON_MEMORY_REGION(start + RED_ZONE + bytes, RED_ZONE);
    mprotect(start, mapped, PROT_NONE);
    const std::scoped_lock lock(mutex);
    mappings[start] = mapped;
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *data, cudaStream_t) {
    const std::scoped_lock lock(mutex);
    const auto mapping = mappings.extract(static_cast<char *>(data) - RED_ZONE);
    if (!mapping) simulator::fail("freed memory that was not allocated");
    ASAN_UNPOISON_MEMORY_REGION(mapping.key(), (mapping.mapped() + 7) / 8 * 8);
    munmap(mapping.key(), mapping.mapped());
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, int, cudaStream_t) {
    const simulator::DeviceAccess access;
    std::memcpy(target, source, bytes);
    return cudaSuccess;
}
