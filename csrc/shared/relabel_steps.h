// Element steps that number sparse ids through an open-addressed hash table (see steps.h).
#pragma once

#include "shared/ints.h"
#include "shared/random.h"

// An id equal to the empty mark has a slot of its own, after the others.
constexpr int64_t HK_EMPTY_SLOT = -1;

typedef struct {
    int64_t *keys;
    int64_t capacity; // A power of two.
    uint64_t salt;    // Random, so that no input can be made to collide.
    int64_t *claimed; // Roughly how many slots are in use.
} hk_id_table;

// One slot in this many counts itself, which keeps threads from queueing at the counter.
constexpr int64_t HK_CLAIM_SAMPLE = 64;

HK_INLINE bool hk_table_is_crowded(int64_t claimed, int64_t capacity) { return claimed > capacity / 2; }

HK_INLINE int64_t hk_home_slot(const hk_id_table *table, int64_t id) {
    return (int64_t)hk_mix((uint64_t)id ^ table->salt) & (table->capacity - 1);
}

// Writes each id's slot. Once the table is crowded, the caller has to start again with a larger one.
typedef struct {
    hk_id_table table;
    hk_ints ids;
    int64_t count;
    int64_t *slots;
} hk_claim_slot_args;

HK_INLINE void hk_claim_slot_at(const hk_claim_slot_args *a, int64_t i) {
    const hk_id_table *table = &a->table;
    hk_prefetch(&table->keys[hk_home_slot(table, hk_at(a->ids, hk_min(i + 32, a->count - 1)))]);
    int64_t id = hk_at(a->ids, i), slot = hk_home_slot(table, id);
    if (id == HK_EMPTY_SLOT) table->keys[slot = table->capacity] = 0;
    else
        for (int64_t held; (held = hk_atomic_load(&table->keys[slot])) != id;
             slot = (slot + 1) & (table->capacity - 1)) {
            if (hk_table_is_crowded(hk_atomic_load(table->claimed), table->capacity)) return;
            if (held != HK_EMPTY_SLOT) continue;
            held = hk_atomic_swap_if(&table->keys[slot], HK_EMPTY_SLOT, id);
            if (held == HK_EMPTY_SLOT && slot % HK_CLAIM_SAMPLE == 0) hk_atomic_add(table->claimed, HK_CLAIM_SAMPLE);
            if (held == HK_EMPTY_SLOT || held == id) break;
        }
    a->slots[i] = slot;
}

// Lists the ids in the table, with `flip` applied so that a signed sort orders them.
typedef struct {
    hk_id_table table;
    int64_t flip;
    int64_t *ids, *slots;
} hk_used_slot_args;

HK_INLINE bool hk_used_slot_keeps(const hk_used_slot_args *a, int64_t slot) {
    return a->table.keys[slot] != HK_EMPTY_SLOT;
}

HK_INLINE void hk_used_slot_at(const hk_used_slot_args *a, int64_t slot, int64_t i, bool kept) {
    if (!kept) return;
    a->ids[i] = (slot == a->table.capacity ? HK_EMPTY_SLOT : a->table.keys[slot]) ^ a->flip;
    a->slots[i] = slot;
}

// Gives each slot its id's rank, and undoes the flip of the sorted ids.
typedef struct {
    const int64_t *slots, *permutation;
    int64_t flip;
    int64_t *labels;
    hk_ints ranks;
} hk_rank_slot_args;

HK_INLINE void hk_rank_slot_at(const hk_rank_slot_args *a, int64_t rank) {
    hk_put(a->ranks, a->slots[a->permutation[rank]], rank);
    a->labels[rank] ^= a->flip;
}
