// The state of one call: its device and stream, its scratch memory, and its first error.
//
// An error is sticky. After one, allocations give null and kernels do not run, so an op is written
// as if nothing could fail, and tests `hk_ok` only before it reads memory or loops.
#pragma once

#include "shared/convert.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum : uint8_t {
    HK_OK,
    HK_VALUE_ERROR,
    HK_TYPE_ERROR,
    HK_INDEX_ERROR,
    HK_MEMORY_ERROR,
    HK_RUNTIME_ERROR,
    HK_HOST_ERROR, // The host holds the exception: a signal, or its allocator's own error.
} hk_status;

constexpr int HK_CPU = -1;

typedef struct {
    int ndim;
    int64_t sizes[HK_MAX_DIMS];
} hk_shape;

// A contiguous, aligned array on the call's device. An absent one has no dtype.
typedef struct {
    void *data;
    hk_dtype dtype;
    hk_shape shape;
    int64_t size;
    const char *name; // The argument's, for messages.
    void *owner;      // The host's object, if it has one.
} hk_array;

typedef struct hk_context hk_context;
typedef struct hk_backend hk_backend;
typedef struct hk_block hk_block;

// What a call needs from Python. Only the thread that made the call may use these.
typedef struct {
    // Sets `data` and `owner` from the caller's allocator. The call holds the array until it ends.
    void (*allocate)(hk_context *, hk_array *);
    int (*thread_count)(hk_context *);
    void (*check_signals)(hk_context *);
} hk_host;

struct hk_context {
    const hk_backend *backend;
    const hk_host *host;
    int device, previous_device;
    void *stream;
    bool capturing; // Into a CUDA graph, where nothing may wait.
    bool check;     // Whether to report bad ids instead of skipping them.
    int threads;    // 0 until a job is large enough to ask.
    int64_t next_signal_check;
    hk_block *blocks;
    hk_status status;
    char message[400];
};

static inline bool hk_ok(const hk_context *context) {
    return __atomic_load_n(&context->status, __ATOMIC_RELAXED) == HK_OK;
}

// Records an error unless there is one.
[[gnu::cold, gnu::format(printf, 3, 4)]] void hk_fail(hk_context *, hk_status, const char *format, ...);

// An array for the caller to keep.
[[nodiscard]] hk_array hk_new_shaped(hk_context *, hk_dtype, hk_shape);

// Memory on the call's device, or on the CPU, that lasts until the call ends.
[[nodiscard]] void *hk_scratch(hk_context *, int64_t count, int64_t item_size);
[[nodiscard]] void *hk_host_scratch(hk_context *, int64_t count, int64_t item_size);
void hk_free_scratch(hk_context *);

// For tests and tuning sweeps. All are 0 in normal use.
typedef struct {
    int64_t wide_edge_ids;      // Store edge ids as graphs above 2^32 edges do.
    int64_t failing_allocation; // Counts down at each allocation; the one that reaches 0 fails.
    int64_t sort_leaf;          // The most items that the CPU sorts without partitioning.
    int64_t reduce_piece;       // Edges plus rows in a piece of a reduction.
    int64_t reduce_lanes;       // GPU threads across a row.
    int64_t walk_block;         // GPU threads in a block of walks.
} hk_switch_set;

extern hk_switch_set hk_switches;

static inline int64_t hk_switch_or(int64_t chosen, int64_t usual) { return chosen ? chosen : usual; }

#ifdef __cplusplus
}
#endif
