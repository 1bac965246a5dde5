// The items of the CPU sort, and how to sort as many as fit in the cache.
//
// An item is 64 bits: a window of the key on top, and the entry's original position below. A key
// too long for the window is sorted a window at a time, and only among the items that still tie.
#pragma once

#include "shared/sort.h"

constexpr int MOST_DIGIT_BITS = 11;
constexpr int64_t MOST_DIGITS = 1 << MOST_DIGIT_BITS;

typedef struct {
    hk_sort_key major, minor;
    int key_bits; // How many leading bits of (major, minor) decide the order.
    int window_bits;
    uint64_t position_mask;
} item_format;

static inline uint64_t top_bits(int count) { return count <= 0 ? 0 : UINT64_MAX << (64 - hk_min(count, 64)); }

// How to cut 64 bits out of (major, minor), starting at a given bit.
typedef struct {
    int major_left, minor_left, minor_right;
    bool has_major, has_minor;
} key_window;

static inline key_window window_at(const item_format *format, int skipped) {
    int major_rest = format->major.bits - skipped;
    return (key_window){.major_left = 64 - major_rest,
                        .minor_left = 64 - format->minor.bits - (int)hk_min(major_rest, 0),
                        .minor_right = (int)hk_max(major_rest, 0),
                        .has_major = major_rest > 0,
                        .has_minor = major_rest < 64 && format->minor.bits + hk_min(major_rest, 0) > 0};
}

// Gives the items the window that starts `skipped` bits into their keys.
static inline void move_window(const item_format *format, uint64_t *items, int64_t count, int skipped) {
    key_window window = window_at(format, skipped);
    for (int64_t i = 0; i < count; i++) {
        uint64_t position = items[i] & format->position_mask, bits = 0;
        if (window.has_major) bits = hk_key_at(&format->major, (int64_t)position) << window.major_left;
        if (window.has_minor)
            bits |= hk_key_at(&format->minor, (int64_t)position) << window.minor_left >> window.minor_right;
        items[i] = (bits & ~format->position_mask) | position;
    }
}

// The bits of an item that decide the order.
static inline uint64_t deciding_bits(const item_format *format, int skipped) {
    return top_bits((int)hk_min(format->key_bits - skipped, format->window_bits));
}

static inline bool is_last_window(const item_format *format, int skipped) {
    return skipped + format->window_bits >= format->key_bits;
}

static inline uint64_t bits_differing_from(uint64_t model, const uint64_t *items, int64_t count) {
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++) differing |= items[i] ^ model;
    return differing;
}

static inline void insertion_sort(uint64_t *items, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        int64_t slot = i;
        for (; slot > 0 && items[slot - 1] > item; slot--) items[slot] = items[slot - 1];
        items[slot] = item;
    }
}

// Items, and as much room beside them. A pass moves them across.
typedef struct {
    uint64_t *items, *spare;
    int64_t count;
} item_buffers;

HK_INLINE item_buffers radix_sort(item_buffers buffers, int passes, int lowest_bit, int digit_bits) {
    uint32_t slots[3][MOST_DIGITS];
    const uint64_t mask = ((uint64_t)1 << digit_bits) - 1;
    for (int pass = 0; pass < passes; pass++) memset(slots[pass], 0, sizeof(uint32_t) << digit_bits);
    for (int64_t i = 0; i < buffers.count; i++) {
        uint64_t digits = buffers.items[i] >> lowest_bit;
        for (int pass = 0; pass < passes; pass++, digits >>= digit_bits) slots[pass][digits & mask]++;
    }
    for (int pass = 0; pass < passes; pass++, lowest_bit += digit_bits) {
        uint32_t *slot = slots[pass];
        for (uint32_t digit = 0, sum = 0, size; digit <= mask; digit++, sum += size) {
            size = slot[digit];
            slot[digit] = sum;
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < buffers.count; i++) {
            uint64_t item = buffers.items[i];
            buffers.spare[slot[item >> lowest_bit & mask]++] = item;
        }
        buffers = (item_buffers){buffers.spare, buffers.items, buffers.count};
    }
    return buffers;
}

// Sorts by the highest of the `differing` bits, and returns the mask of those that are then in order.
// Out of line, so that its counters are not on the stack at every depth of sort_items.
[[gnu::noinline]] static uint64_t sort_by_leading_bits(item_buffers *buffers, uint64_t differing) {
    if (buffers->count <= 24) {
        insertion_sort(buffers->items, buffers->count);
        return UINT64_MAX;
    }
    int widest = (int)hk_min(hk_bit_width((uint64_t)buffers->count), MOST_DIGIT_BITS);
    int lowest = __builtin_ctzll(differing), bits = hk_bit_width(differing) - lowest;
    if (bits > 3 * widest) {
        // Two digits leave few ties.
        lowest += bits - 2 * widest;
        *buffers = radix_sort(*buffers, 2, lowest, widest);
        return UINT64_MAX << lowest;
    }
    if (bits > 2 * widest) *buffers = radix_sort(*buffers, 3, lowest, (bits + 2) / 3);
    else if (bits > widest) *buffers = radix_sort(*buffers, 2, lowest, (bits + 1) / 2);
    else *buffers = radix_sort(*buffers, 1, lowest, bits);
    return UINT64_MAX;
}

// Returns where the sorted items are. Each depth settles at least ten of 128 bits.
static uint64_t *sort_items(const item_format *format, item_buffers buffers, int skipped) { // NOLINT(misc-no-recursion)
    uint64_t deciding = deciding_bits(format, skipped);
    uint64_t differing = bits_differing_from(buffers.items[0], buffers.items, buffers.count) & deciding;
    if (!differing) {
        if (is_last_window(format, skipped)) return buffers.items;
        move_window(format, buffers.items, buffers.count, skipped + format->window_bits);
        return sort_items(format, buffers, skipped + format->window_bits);
    }
    uint64_t settled = sort_by_leading_bits(&buffers, differing) & deciding;
    if (settled == deciding && is_last_window(format, skipped)) return buffers.items;

    for (int64_t first = 0, end; first < buffers.count; first = end) {
        for (end = first + 1; end < buffers.count && !((buffers.items[end] ^ buffers.items[first]) & settled);) end++;
        if (end - first == 1) continue;
        item_buffers ties = {buffers.items + first, buffers.spare + first, end - first};
        if (sort_items(format, ties, skipped) != ties.items)
            memcpy(ties.items, ties.spare, (size_t)ties.count * sizeof(uint64_t));
    }
    return buffers.items;
}
