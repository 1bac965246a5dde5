#include "primitives.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace hk {
namespace {

// CUB is called once for the size of its workspace, and again to work.
template <class Call> void with_workspace(hk_context *context, Call call) {
    size_t bytes = 0;
    if (!hk_ok(context) || !check(context, call(nullptr, bytes))) return;
    void *workspace = hk_scratch(context, static_cast<int64_t>(bytes) + 1, 1);
    if (hk_ok(context)) check(context, call(workspace, bytes));
}

} // namespace

template <class Value> void radix_sort(hk_context *context, Pairs<Value> &pairs, int begin_bit, int end_bit) {
    cub::DoubleBuffer<uint64_t> keys(pairs.keys, pairs.spare_keys);
    cub::DoubleBuffer<Value> values(pairs.values, pairs.spare_values);
    with_workspace(context, [&](void *workspace, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, values, static_cast<Value>(pairs.count),
                                               begin_bit, end_bit, stream_of(context));
    });
    pairs = {keys.Current(), keys.Alternate(), values.Current(), values.Alternate(), pairs.count};
}

template void radix_sort(hk_context *, Pairs<uint32_t> &, int, int);
template void radix_sort(hk_context *, Pairs<uint64_t> &, int, int);

void scan(hk_context *context, const hk_scan_job *job) {
    with_workspace(context, [&](void *workspace, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(workspace, bytes, reinterpret_cast<uint64_t *>(job->values), job->count,
                                             stream_of(context));
    });
}

} // namespace hk
