// Many binary searches in step. Each halving prefetches its search's next read, and the other
// searches run while that arrives.
#pragma once

#include "shared/ints.h"

constexpr int HK_SEARCH_BATCH = 256;

typedef struct {
    hk_probe probes[HK_SEARCH_BATCH]; // By slot. A finished one holds its answer in `first`.
    uint16_t running[HK_SEARCH_BATCH];
    int count;
} hk_searches;

HK_INLINE void hk_add_search(hk_searches *searches, hk_ints sorted, int slot, hk_probe probe) {
    searches->probes[slot] = probe;
    searches->running[searches->count] = (uint16_t)slot;
    searches->count += probe.length > 0;
    hk_prefetch_at(sorted, hk_probe_middle(probe));
}

HK_INLINE void hk_finish_searches(hk_searches *searches, hk_ints sorted) {
    for (int count = searches->count, left; count; count = left) {
        left = 0;
        for (int i = 0; i < count; i++) {
            uint16_t slot = searches->running[i];
            hk_probe probe = hk_probe_halve(sorted, searches->probes[slot]);
            searches->probes[slot].first = probe.first;
            searches->probes[slot].length = probe.length;
            hk_prefetch_at(sorted, hk_probe_middle(probe));
            searches->running[left] = slot;
            left += probe.length > 0;
        }
    }
    searches->count = 0;
}
