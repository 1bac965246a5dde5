// Stands in for cuda/primitives.cu, which calls CUB.
#include "primitives.cuh"

#include <algorithm>
#include <numeric>
#include <vector>

namespace hk {

template <class Value> void radix_sort(hk_context *context, Pairs<Value> &pairs, int begin_bit, int end_bit) {
    if (!hk_ok(context)) return;
    if (begin_bit < 0 || begin_bit >= end_bit || end_bit > 64) simulator::fail("a radix sort's bits are out of range");
    const simulator::DeviceAccess access;
    std::vector<size_t> order(static_cast<size_t>(pairs.count));
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::stable_sort(order, {},
                             [&](size_t i) { return pairs.keys[i] << (64 - end_bit) >> (64 - end_bit + begin_bit); });
    for (size_t i = 0; i < order.size(); i++) {
        pairs.spare_keys[i] = pairs.keys[order[i]];
        pairs.spare_values[i] = pairs.values[order[i]];
    }
    // As in CUB, the number of passes decides which buffer ends up with the result.
    if ((end_bit - begin_bit + 7) / 8 % 2) {
        std::swap(pairs.keys, pairs.spare_keys);
        std::swap(pairs.values, pairs.spare_values);
    } else {
        std::copy_n(pairs.spare_keys, pairs.count, pairs.keys);
        std::copy_n(pairs.spare_values, pairs.count, pairs.values);
    }
}

template void radix_sort(hk_context *, Pairs<uint32_t> &, int, int);
template void radix_sort(hk_context *, Pairs<uint64_t> &, int, int);

void scan(hk_context *, const hk_scan_job *job) {
    const simulator::DeviceAccess access;
    auto *values = reinterpret_cast<uint64_t *>(job->values);
    std::exclusive_scan(values, values + job->count, values, uint64_t{0});
}

} // namespace hk
