// The stable sort by (major, minor), with its permutation and row offsets.
//
// One pass deals the entries into cache-sized buckets by their keys' leading bits, as 64-bit items
// (sort_items.h) that live in the permutation's own memory. Each bucket is then sorted and unpacked
// into the results while it is in the cache. A bucket that a hub has made too large is dealt again.
#include "cpu/kernels.h"
#include "cpu/sort_items.h"

// 128 KiB of items and their spare stay in the second-level cache; a leaf eight times that still
// beats another pass through memory.
constexpr int64_t USUAL_BUCKET = 1 << 14;
constexpr int64_t LARGEST_LEAF = 1 << 17;

// Keys are unpacked in blocks that stay in the first-level cache, by loops that vectorise.
constexpr int64_t BLOCK = 512;

typedef struct {
    hk_context *context;
    const hk_sort_job *job;
    item_format format;
    int bucket_bits; // The leading key bits of the first deal, which no item holds.
    bool holds_keys; // Whether a bucket's number and an item give the whole key.
    uint64_t *buffers[2];
    uint64_t *leaf_spares;
    int64_t leaf_size;
    int64_t most_chunks, *chunk_slots;
} sort_plan;

// Items whose keys agree above their windows. Without items, it is the input as it stands.
typedef struct {
    const sort_plan *sorter;
    uint64_t *items;
    hk_span span;
    int skipped;
    uint64_t bucket;
} item_range;

// The leading 64 bits of each key, or at least `needed` of them.
static void load_keys(const item_format *format, int needed, int64_t first, int64_t count, uint64_t *restrict keys) {
    const hk_sort_key major = format->major, minor = format->minor;
    const key_window window = window_at(format, 0);
    for (int64_t i = 0; i < count; i++)
        keys[i] = window.has_major ? hk_key_at(&major, first + i) << window.major_left : 0;
    if (window.has_minor && needed > major.bits)
        for (int64_t i = 0; i < count; i++)
            keys[i] |= hk_key_at(&minor, first + i) << window.minor_left >> window.minor_right;
}

static void pack_items(const sort_plan *sorter, const uint64_t *keys, int64_t first, int64_t count, uint64_t *items) {
    const uint64_t window = ~sorter->format.position_mask;
    const int shift = sorter->bucket_bits;
    for (int64_t i = 0; i < count; i++) items[i] = (keys[i] << shift & window) | (uint64_t)(first + i);
}

// One key's values for sorted items. `bits_below` is the length of what follows it in the pair.
static void unpack_key(const item_range *range, hk_sort_key key, int bits_below, const uint64_t *items, int64_t first,
                       int64_t count, int64_t *restrict values) {
    const sort_plan *sorter = range->sorter;
    const uint64_t positions = sorter->format.position_mask;
    if (!items) {
        for (int64_t i = 0; i < count; i++) values[i] = hk_at(key.values, first + i);
    } else if (!sorter->holds_keys) {
        for (int64_t i = 0; i < count; i++) hk_prefetch_at(key.values, (int64_t)(items[i] & positions));
        for (int64_t i = 0; i < count; i++) values[i] = hk_at(key.values, (int64_t)(items[i] & positions));
    } else {
        const int held = sorter->format.major.bits + sorter->format.minor.bits - sorter->bucket_bits;
        const uint64_t above = range->bucket << held, mask = ((uint64_t)1 << key.bits) - 1;
        for (int64_t i = 0; i < count; i++)
            values[i] = hk_key_value(&key, (above | items[i] >> 1 >> (63 - held)) >> bits_below & mask);
    }
}

static void store_block(hk_ints out, int64_t first, int64_t count, const int64_t *restrict values) {
    if (out.data)
        for (int64_t i = 0; i < count; i++) hk_put(out, first + i, values[i]);
}

// Notes where each row ends. The last row may go on in a block of another thread.
static void mark_row_ends(const hk_sort_job *job, int64_t first, int64_t count, const int64_t *restrict rows) {
    const hk_ints offsets = job->offsets;
    const int64_t last = rows[count - 1];
    if (rows[0] != last)
        for (int64_t i = 0; rows[i] != last; i++) hk_put(offsets, rows[i] + 1, first + i + 1);
    if (last == job->rows) return;
    if (offsets.wide) {
        hk_atomic_max((int64_t *)offsets.data + last + 1, first + count);
        return;
    }
    int32_t *word = (int32_t *)offsets.data + last + 1, end = (int32_t)(first + count);
    for (int32_t seen = 0;
         seen < end && !__atomic_compare_exchange_n(word, &seen, end, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {}
}

// Writes the results at `span` from its sorted items, which may be where the permutation goes.
static void emit(const item_range *range, hk_span span, const uint64_t *items) {
    const hk_sort_job *job = range->sorter->job;
    const uint64_t positions = range->sorter->format.position_mask;
    int64_t values[BLOCK];
    for (int64_t first = span.first; first < span.end; first += BLOCK) {
        const uint64_t *block = items ? items + (first - span.first) : nullptr;
        const int64_t count = hk_min(BLOCK, span.end - first);
        if (job->major.sorted.data || job->offsets.data)
            unpack_key(range, job->major, job->minor.bits, block, first, count, values);
        store_block(job->major.sorted, first, count, values);
        if (job->offsets.data) mark_row_ends(job, first, count, values);
        if (job->minor.sorted.data) unpack_key(range, job->minor, 0, block, first, count, values);
        store_block(job->minor.sorted, first, count, values);
        for (int64_t i = 0; i < count; i++) values[i] = block ? (int64_t)(block[i] & positions) : first + i;
        store_block(job->permutation, first, count, values);
    }
}

static void emit_task(const void *state, int64_t begin, int64_t end, int) {
    const item_range *range = state;
    hk_span span = {range->span.first + begin, range->span.first + end};
    emit(range, span, range->items ? range->items + span.first : nullptr);
}

static void finish_leaf(const item_range *leaf, int thread) {
    const sort_plan *sorter = leaf->sorter;
    item_buffers buffers = {leaf->items + leaf->span.first, sorter->leaf_spares + thread * sorter->leaf_size,
                            hk_length(leaf->span)};
    if (buffers.count) emit(leaf, leaf->span, sort_items(&sorter->format, buffers, leaf->skipped));
}

// Dealing a range into buckets by one digit. Each chunk of the range has its own slot in each bucket.
typedef struct {
    item_range source;
    uint64_t *target;
    int shift;
    int64_t buckets, chunk_size;
    int64_t *bucket_starts;
} deal_plan;

// The words that hold the digits: the range's items, or the input's keys loaded into `keys`.
static const uint64_t *load_words(const deal_plan *deal, int needed, int64_t first, int64_t count, uint64_t *keys) {
    if (deal->source.items) return deal->source.items + first;
    load_keys(&deal->source.sorter->format, needed, first, count, keys);
    return keys;
}

static void count_task(const void *state, int64_t begin, int64_t end, int) {
    const deal_plan *deal = state;
    const uint64_t mask = (uint64_t)deal->buckets - 1;
    const int shift = deal->shift;
    // Neighbours count apart, so that a run of one digit does not wait on a single counter.
    uint32_t sizes[4][MOST_DIGITS] = {};
    uint64_t keys[BLOCK];
    for (int64_t done = begin; done < end; done += BLOCK) {
        const int64_t count = hk_min(BLOCK, end - done);
        const uint64_t *words = load_words(deal, 64 - shift, deal->source.span.first + done, count, keys);
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) sizes[i & 3][words[i] >> shift & mask]++;
    }
    int64_t *slots = deal->source.sorter->chunk_slots + begin / deal->chunk_size * deal->buckets;
    for (int64_t digit = 0; digit < deal->buckets; digit++)
        slots[digit] = sizes[0][digit] + sizes[1][digit] + sizes[2][digit] + sizes[3][digit];
}

static void scatter_task(const void *state, int64_t begin, int64_t end, int) {
    const deal_plan *deal = state;
    const uint64_t mask = (uint64_t)deal->buckets - 1;
    const int shift = deal->shift;
    const int64_t *slots = deal->source.sorter->chunk_slots + begin / deal->chunk_size * deal->buckets;
    uint64_t *next[MOST_DIGITS], keys[BLOCK], packed[BLOCK];
    for (int64_t digit = 0; digit < deal->buckets; digit++) next[digit] = deal->target + slots[digit];
    for (; begin < end; begin += BLOCK) {
        const int64_t first = deal->source.span.first + begin, count = hk_min(BLOCK, end - begin);
        const uint64_t *words = load_words(deal, 64, first, count, keys), *items = deal->source.items ? words : packed;
        if (!deal->source.items) pack_items(deal->source.sorter, keys, first, count, packed);
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) {
            uint64_t *slot = next[words[i] >> shift & mask]++;
            *slot = items[i];
            // There are too many streams for the hardware to follow.
            __builtin_prefetch(slot + 8, 1, 2);
        }
    }
}

static item_range bucket_of(const deal_plan *deal, int64_t digit) {
    item_range bucket = deal->source;
    if (!bucket.items) bucket.bucket = (uint64_t)digit;
    bucket.items = deal->target;
    bucket.span = (hk_span){deal->bucket_starts[digit], deal->bucket_starts[digit + 1]};
    return bucket;
}

static void leaves_task(const void *state, int64_t begin, int64_t end, int thread) {
    for (int64_t digit = begin; digit < end; digit++) {
        item_range bucket = bucket_of(state, digit);
        if (hk_length(bucket.span) <= bucket.sorter->leaf_size) finish_leaf(&bucket, thread);
    }
}

typedef struct {
    const item_range *range;
    uint64_t *differing;
} range_scan;

static void differing_task(const void *state, int64_t begin, int64_t end, int) {
    const range_scan *scan = state;
    const uint64_t *items = scan->range->items + scan->range->span.first;
    __atomic_fetch_or(scan->differing, bits_differing_from(items[0], items + begin, end - begin), __ATOMIC_RELAXED);
}

static void move_window_task(const void *state, int64_t begin, int64_t end, int) {
    const item_range *range = state;
    move_window(&range->sorter->format, range->items + range->span.first + begin, end - begin, range->skipped);
}

// Moves the window on until some deciding bit differs in it, and returns those that do.
static uint64_t find_differing_bits(item_range *range) {
    const sort_plan *sorter = range->sorter;
    while (true) {
        uint64_t differing = 0;
        hk_parallel_for(sorter->context, hk_length(range->span), HK_GRAIN, differing_task,
                        &(range_scan){range, &differing});
        differing &= deciding_bits(&sorter->format, range->skipped);
        if (differing || is_last_window(&sorter->format, range->skipped)) return differing;
        range->skipped += sorter->format.window_bits;
        hk_parallel_for(sorter->context, hk_length(range->span), HK_GRAIN, move_window_task, range);
    }
}

static int digit_bits_for(int64_t count) {
    return (int)hk_clamp(hk_bit_width((uint64_t)(count / USUAL_BUCKET)), 6, MOST_DIGIT_BITS);
}

// Each depth settles at least six of 128 bits.
static void deal_and_sort(sort_plan *sorter, item_range range, int shift, int digit_bits) { // NOLINT(misc-no-recursion)
    hk_context *context = sorter->context;
    const int64_t count = hk_length(range.span), chunks = hk_min(hk_ceil_div(count, HK_GRAIN), sorter->most_chunks);
    uint64_t **target = &sorter->buffers[range.items == sorter->buffers[0]];
    if (!*target) *target = hk_scratch(context, sorter->job->count, sizeof(uint64_t));
    deal_plan deal = {range, *target, shift, (int64_t)1 << digit_bits, hk_ceil_div(count, chunks), nullptr};
    deal.bucket_starts = hk_scratch(context, deal.buckets + 1, sizeof(int64_t));

    hk_parallel_for(context, count, deal.chunk_size, count_task, &deal);
    if (!hk_ok(context)) return;
    int64_t slot = range.span.first;
    for (int64_t digit = 0; digit < deal.buckets; digit++) {
        deal.bucket_starts[digit] = slot;
        for (int64_t chunk = 0; chunk * deal.chunk_size < count; chunk++) {
            int64_t *size = &sorter->chunk_slots[chunk * deal.buckets + digit];
            slot += *size;
            *size = slot - *size;
        }
    }
    deal.bucket_starts[deal.buckets] = slot;
    hk_parallel_for(context, count, deal.chunk_size, scatter_task, &deal);
    hk_parallel_for(context, deal.buckets, hk_ceil_div(deal.buckets, 256), leaves_task, &deal);

    for (int64_t digit = 0; digit < deal.buckets && hk_ok(context); digit++) {
        item_range bucket = bucket_of(&deal, digit);
        if (hk_length(bucket.span) <= sorter->leaf_size) continue;
        uint64_t differing = find_differing_bits(&bucket);
        if (!differing) {
            hk_parallel_for(context, hk_length(bucket.span), HK_GRAIN, emit_task, &bucket);
            continue;
        }
        int top = hk_bit_width(differing),
            bits = (int)hk_min(digit_bits_for(hk_length(bucket.span)), top - __builtin_ctzll(differing));
        deal_and_sort(sorter, bucket, top - bits, bits);
    }
}

static void sort_entries(sort_plan *sorter) {
    const hk_sort_job *job = sorter->job;
    hk_context *context = sorter->context;
    item_range input = {.sorter = sorter, .span = {0, job->count}};
    if (job->order == HK_SORTED || sorter->format.key_bits == 0) {
        hk_parallel_for(context, job->count, HK_GRAIN, emit_task, &input);
        return;
    }
    sorter->leaf_size = hk_min(hk_switch_or(hk_switches.sort_leaf, LARGEST_LEAF), job->count);
    const bool is_small = job->count <= hk_min(sorter->leaf_size, HK_GRAIN);
    const int threads = is_small ? 1 : hk_thread_count(context);
    input.skipped = sorter->bucket_bits =
        is_small ? 0 : (int)hk_min(digit_bits_for(job->count), sorter->format.key_bits);
    sorter->holds_keys =
        job->major.bits + job->minor.bits <= hk_min(sorter->bucket_bits + sorter->format.window_bits, 63);
    sorter->buffers[0] =
        job->permutation.wide ? job->permutation.data : hk_scratch(context, job->count, sizeof(uint64_t));
    sorter->leaf_spares = hk_scratch(context, threads * sorter->leaf_size, sizeof(uint64_t));
    if (!is_small) {
        // Chunks short enough for Ctrl-C, and for 32-bit counters.
        sorter->most_chunks = hk_max(4 * (int64_t)threads, hk_ceil_div(job->count, 1 << 23));
        sorter->chunk_slots = hk_scratch(context, sorter->most_chunks << digit_bits_for(job->count), sizeof(int64_t));
        if (hk_ok(context)) deal_and_sort(sorter, input, 64 - sorter->bucket_bits, sorter->bucket_bits);
    } else if (hk_ok(context)) {
        input.items = sorter->buffers[0];
        load_keys(&sorter->format, 64, 0, job->count, input.items);
        pack_items(sorter, input.items, 0, job->count, input.items);
        finish_leaf(&input, 0);
    }
}

// A row without entries ends where the one before it does.
static void fill_empty_rows(hk_context *context, hk_ints offsets, int64_t rows) {
    for (int64_t row = 0, end = 0; row <= rows && !hk_should_stop(context, 0);)
        for (int64_t stop = hk_min(row + 32 * HK_GRAIN, rows + 1); row < stop; row++)
            hk_put(offsets, row, end = hk_max(end, hk_at(offsets, row)));
}

void HK_CPU_KERNEL(sort)(hk_context *context, const hk_sort_job *job) {
    const int position_bits = (int)hk_max(hk_bit_width((uint64_t)job->count), 1);
    const int key_bits = job->major.bits + (job->order == HK_UNSORTED ? job->minor.bits : 0);
    sort_plan sorter = {
        .context = context,
        .job = job,
        .format = {job->major, job->minor, key_bits, 64 - position_bits, ~top_bits(64 - position_bits)}};
    if (job->offsets.data) HK_KERNEL(context, fill, &(hk_fill_args){.out = job->offsets}, job->rows + 1);
    if (job->count) sort_entries(&sorter);
    if (job->offsets.data) fill_empty_rows(context, job->offsets, job->rows);
}
