// The stable sort by (major, minor), with its permutation and row offsets.
//
// Both keys are packed into one word and only the bits in use are sorted, with 32-bit positions
// wherever they fit. The permutation's own memory serves as one of the key buffers. A pair too long
// for one word is sorted twice, minor key first.
#include "primitives.cuh"

#include <algorithm>

namespace hk {
namespace {

enum class Packing : uint8_t { NONE, BOTH, MINOR, MAJOR };

// `is_first` numbers the entries; otherwise they are in the order of an earlier round.
template <class Value>
__global__ void pack_kernel(const __grid_constant__ hk_sort_job job, Pairs<Value> pairs, Packing packing,
                            bool is_first) {
    HK_FOR_EACH (i, job.count) {
        const int64_t entry = is_first ? i : static_cast<int64_t>(pairs.values[i]);
        uint64_t key = hk_key_at(packing == Packing::MINOR ? &job.minor : &job.major, entry);
        if (packing == Packing::BOTH) key = key << job.minor.bits | hk_key_at(&job.minor, entry);
        pairs.keys[i] = key;
        if (is_first) pairs.values[i] = static_cast<Value>(i);
    }
}

// `sorted` holds (major - base) << shift, and any lower bits.
__global__ void offsets_kernel(const __grid_constant__ hk_sort_job job, hk_ints sorted, int shift, int64_t base,
                               int bits) {
    HK_FOR_EACH (row, job.rows + 1) {
        const int64_t key = hk_max(row - base, 0);
        hk_put(job.offsets, row,
               key >> bits ? job.count : hk_lower_bound(sorted, hk_span_of(0, job.count), key << shift));
    }
}

// A thread reads its key before it writes the permutation, which may be in the same place.
template <class Value>
__global__ void unpack_kernel(const __grid_constant__ hk_sort_job job, Pairs<Value> pairs, Packing packing) {
    HK_FOR_EACH (i, job.count) {
        const int64_t entry = packing == Packing::NONE ? i : static_cast<int64_t>(pairs.values[i]);
        const uint64_t key = packing == Packing::NONE ? 0 : pairs.keys[i];
        const int shift = packing == Packing::BOTH ? job.minor.bits : 0;
        if (job.major.sorted.data)
            hk_put(job.major.sorted, i,
                   packing == Packing::NONE ? hk_at(job.major.values, entry) : hk_key_value(&job.major, key >> shift));
        if (job.minor.sorted.data)
            hk_put(job.minor.sorted, i,
                   packing == Packing::BOTH ? hk_key_value(&job.minor, key & ((uint64_t{1} << shift) - 1))
                                            : hk_at(job.minor.values, entry));
        if (job.permutation.data) hk_put(job.permutation, i, entry);
    }
}

template <class Value> void sort_with(hk_context *context, const hk_sort_job &job) {
    const bool sorts_minor = job.order == HK_UNSORTED && job.minor.bits > 0;
    if (job.order == HK_SORTED || job.count == 0 || (job.major.bits == 0 && !sorts_minor)) {
        if (job.offsets.data) launch(context, offsets_kernel, job.rows + 1, job, job.major.values, 0, int64_t{0}, 63);
        if (job.permutation.data)
            launch_light(context, unpack_kernel<Value>, job.count, job, Pairs<Value>{}, Packing::NONE);
        return;
    }
    Pairs<Value> pairs = {job.permutation.wide ? static_cast<uint64_t *>(job.permutation.data)
                                               : scratch<uint64_t>(context, job.count),
                          scratch<uint64_t>(context, job.count), scratch<Value>(context, job.count),
                          scratch<Value>(context, job.count), job.count};
    const Packing packing =
        job.minor.values.data && job.major.bits + job.minor.bits < 64 ? Packing::BOTH : Packing::MAJOR;
    const int shift = packing == Packing::BOTH ? job.minor.bits : 0;
    const bool takes_two_rounds = sorts_minor && packing == Packing::MAJOR;
    if (takes_two_rounds) {
        launch_light(context, pack_kernel<Value>, job.count, job, pairs, Packing::MINOR, true);
        radix_sort(context, pairs, 0, job.minor.bits);
    }
    launch_light(context, pack_kernel<Value>, job.count, job, pairs, packing, !takes_two_rounds);
    radix_sort(context, pairs, sorts_minor ? 0 : shift, std::max(shift + job.major.bits, 1));
    if (job.offsets.data)
        launch(context, offsets_kernel, job.rows + 1, job, hk_int64s(reinterpret_cast<int64_t *>(pairs.keys)), shift,
               job.major.base, job.major.bits);
    launch_light(context, unpack_kernel<Value>, job.count, job, pairs, packing);
}

} // namespace

void sort(hk_context *context, const hk_sort_job *job) {
    if (job->count > INT32_MAX || hk_switches.wide_edge_ids) sort_with<uint64_t>(context, *job);
    else sort_with<uint32_t>(context, *job);
}

} // namespace hk
