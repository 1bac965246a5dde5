// Ids are hashed to slots, only the distinct ones are sorted, and each slot is then swapped for its
// rank. Edge lists repeat their ids many times over, so that is far less work than sorting them all.
#include "ops/relabel.h"

// With uint64 ids above 2^63 - 1 the labels are unsigned, which leaves no room for a negative id.
static bool needs_unsigned(hk_context *context, const hk_array *arrays, int64_t count) {
    bool has_unsigned = false;
    for (int64_t i = 0; i < count; i++) has_unsigned |= arrays[i].dtype == HK_UINT64;
    const char *huge = nullptr, *negative = nullptr;
    for (int64_t i = 0; i < count && has_unsigned; i++)
        if (hk_survey_one(context, hk_survey_of(arrays[i])).first.lowest < 0)
            *(arrays[i].dtype == HK_UINT64 ? &huge : &negative) = arrays[i].name;
    if (huge && negative)
        hk_fail(context, HK_VALUE_ERROR,
                "%s holds an id above 2^63 - 1 and %s a negative one, and no integer dtype holds both", huge, negative);
    return huge != nullptr;
}

// The number of distinct ids is unknown, so the table starts small enough for the cache. A table
// that gets crowded is given up at once, having cost about its own size.
static hk_id_table claim_slots(hk_context *context, const hk_array *arrays, const hk_array *dense, int64_t count,
                               uint64_t salt) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) total += arrays[i].size;
    const int64_t roomy = (int64_t)1 << hk_bit_width((uint64_t)hk_max(total * 9 / 4, 1000));
    for (int64_t capacity = hk_min(roomy, 1 << 16);; capacity = hk_clamp(roomy, 2 * capacity, 4 * capacity)) {
        hk_id_table table = {hk_filled(context, HK_INT64, capacity + 1, HK_EMPTY_SLOT).data, capacity, salt,
                             hk_filled(context, HK_INT64, 1, 0).data};
        bool is_crowded = false;
        // In growing stretches, so that the host notices a crowded table early.
        for (int64_t i = 0, stretch = capacity; i < count && !is_crowded; i++)
            for (int64_t first = 0; first < arrays[i].size && !is_crowded;
                 first += stretch, stretch = hk_min(2 * stretch, total)) {
                hk_ints ids = hk_ints_of(arrays[i]);
                ids.data = (char *)ids.data + first * hk_item_size(arrays[i].dtype);
                int64_t length = hk_min(stretch, arrays[i].size - first);
                HK_MAP(context, claim_slot, length, table, ids, length, (int64_t *)dense[i].data + first);
                is_crowded = hk_table_is_crowded(hk_fetch_int(context, hk_int64s(table.claimed), 0), capacity);
            }
        if (!is_crowded) return table;
    }
}

hk_array hk_relabel(hk_context *context, hk_array *arrays, int64_t count, uint64_t salt) {
    hk_require_waiting(context);
    const bool is_unsigned = needs_unsigned(context, arrays, count);
    hk_array *dense = hk_host_scratch(context, count, sizeof(hk_array));
    if (!hk_ok(context)) return (hk_array){};
    for (int64_t i = 0; i < count; i++) dense[i] = hk_new_shaped(context, HK_INT64, arrays[i].shape);

    hk_used_slot_args used = {.table = claim_slots(context, arrays, dense, count, salt),
                              .flip = is_unsigned ? INT64_MIN : 0};
    hk_selection selection = hk_new_selection(context, used.table.capacity + 1);
    hk_array distinct = hk_temporary(context, HK_INT64, HK_COUNT(context, used_slot, &used, &selection));
    used.ids = distinct.data;
    used.slots = hk_scratch(context, distinct.size, sizeof(int64_t));
    HK_KERNEL(context, used_slot, &used, selection);

    hk_reordered sorted = hk_sort_keys(context, distinct);
    // The keys are no longer needed, and narrow ranks in their place miss the cache less.
    hk_ints ranks = {used.table.keys, distinct.size > INT32_MAX, -1};
    HK_MAP(context, rank_slot, distinct.size, used.slots, sorted.permutation.data, used.flip, sorted.first.data, ranks);
    for (int64_t i = 0; i < count; i++) {
        HK_MAP(context, gather, dense[i].size, ranks, hk_ints_of(dense[i]), hk_ints_of(dense[i]));
        arrays[i] = dense[i];
    }
    return is_unsigned ? hk_copy_as(context, sorted.first, HK_UINT64) : sorted.first;
}
