// What hopkit takes from CUB, which is slow to compile and so is included in one file only.
// That file also has hk::scan.
#pragma once

#include "launch.cuh"

namespace hk {

// Keys and values, with room for a second copy of each.
template <class Value> struct Pairs {
    uint64_t *keys, *spare_keys;
    Value *values, *spare_values;
    int64_t count;
};

// Sorts stably by the keys' bits [begin_bit, end_bit), and swaps the buffers as the result needs.
template <class Value> void radix_sort(hk_context *, Pairs<Value> &, int begin_bit, int end_bit);

} // namespace hk
