// Reduces gathered rows, each optionally combined with its edge's factors, over every node's edges.
//
// A team of threads spans a tile of columns and streams through one piece of the edges, with
// several 16-byte gathers in flight whatever the nodes' degrees. Threads never talk to each other.
// All pieces of one tile run before the next tile's, so that the cache holds more of its rows.
#include "packs.cuh"

#include <cmath>

namespace hk {
namespace {

constexpr int IN_FLIGHT = 4;

// Whether there are factors, and if so whether one serves a whole pack.
enum class Form : uint8_t { ALONE, SHARED, EACH };

struct Plan {
    hk_reduce_job job;
    int64_t piece_size, pieces;
    int64_t lanes, tiles;
    int64_t fold; // A hub's parts are first combined in groups of this many.
    hk_boundary *boundaries;
    void *parts;
};

__global__ void boundaries_kernel(const __grid_constant__ Plan plan) {
    HK_FOR_EACH (piece, plan.pieces + 1)
        plan.boundaries[piece] = hk_piece_boundary(plan.job.offsets, plan.job.rows, plan.piece_size, piece);
}

// One thread's running reduction of `size` columns through a piece.
template <hk_dtype dtype, int size> class Cursor {
  public:
    using T = Accumulator<dtype>;

    __device__ Cursor(const Plan &whole, hk_reduction how, int64_t piece, int64_t first_column)
        : plan(whole), reduction(how), column(first_column), row(whole.boundaries[piece].row),
          row_first(whole.boundaries[piece].position), row_end(end_of(row)), next_row_end(end_of(row + 1)),
          head(row_first > whole.job.offsets[row] ? hk_head_part(piece) : -1) {
        clear();
    }

    __device__ __forceinline__ void add(int i, T message) { sums[i] = reduce_with(reduction, sums[i], message); }

    // Finishes the rows that end by `position`, up to but not including `last_row`.
    __device__ __forceinline__ void reach(int64_t position, int64_t last_row) {
        for (; row_end == position && row < last_row; clear()) {
            if (head >= 0) store_part(head);
            else store_row();
            head = -1;
            row_first = row_end;
            row_end = next_row_end;
            next_row_end = end_of(++row + 1);
        }
    }

    __device__ __forceinline__ void leave(int64_t piece, hk_boundary end) {
        reach(end.position, end.row);
        if (end.position > row_first) store_part(head >= 0 ? head : hk_tail_part(piece));
    }

  private:
    [[nodiscard]] __device__ __forceinline__ int64_t end_of(int64_t of_row) const {
        return plan.job.offsets[hk_min(of_row + 1, plan.job.rows)];
    }

    __device__ __forceinline__ void clear() {
        for (T &sum : sums) sum = identity<T>(reduction);
    }

    __device__ __forceinline__ void store_part(int64_t part) const {
        for (int i = 0; i < size; i++)
            static_cast<T *>(plan.parts)[part * plan.job.values.width + column + i] = sums[i];
    }

    __device__ __forceinline__ void store_row() const {
        Pack<dtype, size> pack;
        for (int i = 0; i < size; i++)
            write_as(pack.elements, dtype, i, finish(plan.job.reduction == HK_MEAN, sums[i], row_end - row_first));
        store_pack(plan.job.out, row * plan.job.values.width + column, pack);
    }

    const Plan &plan;
    const hk_reduction reduction;
    const int64_t column;
    int64_t row, row_first, row_end, next_row_end;
    int64_t head; // The part that the current row goes to, if it began before this piece.
    T sums[size];
};

template <hk_dtype dtype, int size, Form form, bool adds>
__device__ __forceinline__ void reduce_piece(const Plan &plan, int64_t piece, int64_t column) {
    using T = Accumulator<dtype>;
    const hk_operand &values = plan.job.values, &factors = plan.job.factors;
    const hk_boundary end = plan.boundaries[piece + 1];
    const int64_t factor_column = form == Form::SHARED ? column / (values.width / factors.width) : column;
    Cursor<dtype, size> cursor(plan, adds ? HK_SUM : plan.job.reduction == HK_MAX ? HK_MAX : HK_MIN, piece, column);

    // The next round's indexes are loaded during this one's gathers.
    int64_t position = plan.boundaries[piece].position, sources[IN_FLIGHT], edges[IN_FLIGHT];
    const auto load_indexes = [&](int64_t first) {
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            sources[k] = hk_permuted(values.index, hk_min(first + k, end.position - 1));
            if (form != Form::ALONE) edges[k] = hk_permuted(factors.index, hk_min(first + k, end.position - 1));
        }
    };
    if (position < end.position) load_indexes(position);
    for (; position < end.position; position += IN_FLIGHT) {
        Pack<dtype, size> packs[IN_FLIGHT];
        [[maybe_unused]] Pack<dtype, size> factor_packs[IN_FLIGHT];
        [[maybe_unused]] T shared_factors[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            packs[k] = load_pack<dtype, size>(values.data, sources[k] * values.width + column);
            if constexpr (form == Form::SHARED)
                shared_factors[k] = read_as<T>(factors.data, factors.dtype, edges[k] * factors.width + factor_column);
            if constexpr (form == Form::EACH)
                factor_packs[k] = load_pack<dtype, size>(factors.data, edges[k] * factors.width + column);
        }
        load_indexes(position + IN_FLIGHT);
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            if (position + k >= end.position) break;
            cursor.reach(position + k, INT64_MAX);
#pragma unroll
            for (int i = 0; i < size; i++) {
                T message = read_as<T>(packs[k].elements, dtype, i);
                if constexpr (form == Form::SHARED) message = operate(plan.job.op, message, shared_factors[k]);
                if constexpr (form == Form::EACH)
                    message = operate(plan.job.op, message, read_as<T>(factor_packs[k].elements, dtype, i));
                cursor.add(i, message);
            }
        }
    }
    cursor.leave(piece, end);
}

template <hk_dtype dtype, int size, Form form, bool adds>
__global__ void __launch_bounds__(BLOCK) pieces_kernel(const __grid_constant__ Plan plan) {
    HK_FOR_EACH (member, plan.tiles * plan.pieces * plan.lanes) {
        const int64_t team = member / plan.lanes,
                      column = (team / plan.pieces * plan.lanes + member % plan.lanes) * size;
        if (column < plan.job.values.width) reduce_piece<dtype, size, form, adds>(plan, team % plan.pieces, column);
    }
}

template <class T> __device__ T add_heads(const Plan &plan, T sum, hk_span heads, int64_t stride, int64_t column) {
    const T *parts = static_cast<const T *>(plan.parts);
#pragma unroll 8
    for (int64_t head = heads.first; head < heads.end; head += stride)
        sum = reduce_with(plan.job.reduction, sum, parts[hk_head_part(head) * plan.job.values.width + column]);
    return sum;
}

template <class T> __global__ void fold_kernel(const __grid_constant__ Plan plan) {
    const int64_t width = plan.job.values.width, team = hk_min(width, WARP);
    HK_FOR_EACH (member, plan.pieces * team) {
        const int64_t piece = member / team;
        const hk_boundary begin = plan.boundaries[piece];
        if (begin.position == plan.job.offsets[begin.row]) continue;
        const hk_span heads = hk_heads_of(plan.job.offsets, plan.piece_size, begin.row);
        if (hk_length(heads) <= plan.fold || (piece - heads.first) % plan.fold) continue;
        for (int64_t column = member % team; column < width; column += team) {
            T &first = static_cast<T *>(plan.parts)[hk_head_part(piece) * width + column];
            first = add_heads(plan, first, hk_span_of(piece + 1, hk_min(piece + plan.fold, heads.end)), 1, column);
        }
    }
}

template <class T> __global__ void cut_rows_kernel(const __grid_constant__ Plan plan) {
    const int64_t width = plan.job.values.width, team = hk_min(width, WARP);
    HK_FOR_EACH (member, plan.pieces * team) {
        const int64_t piece = member / team, row = plan.boundaries[piece + 1].row;
        if (!hk_has_tail(plan.job.offsets, plan.boundaries[piece], plan.boundaries[piece + 1])) continue;
        const hk_span heads = hk_heads_of(plan.job.offsets, plan.piece_size, row);
        for (int64_t column = member % team; column < width; column += team) {
            T sum = static_cast<const T *>(plan.parts)[hk_tail_part(piece) * width + column];
            sum = add_heads(plan, sum, heads, hk_length(heads) > plan.fold ? plan.fold : 1, column);
            sum = finish(plan.job.reduction == HK_MEAN, sum, plan.job.offsets[row + 1] - plan.job.offsets[row]);
            write_as(plan.job.out, plan.job.values.dtype, row * width + column, sum);
        }
    }
}

template <hk_dtype dtype, int size, Form form> void run(hk_context *context, const hk_reduce_job &job) {
    using T = Accumulator<dtype>;
    const int64_t packs = job.values.width / size, work = job.edges + job.rows;
    Plan plan = {};
    plan.job = job;
    // A cache line of each row to a tile.
    plan.tiles = hk_ceil_div(packs, hk_switch_or(hk_switches.reduce_lanes, size == 1 ? WARP : 8));
    plan.lanes = hk_ceil_div(packs, plan.tiles);
    // Enough pieces to fill the GPU, and more only while their parts stay small beside the result.
    const int64_t wanted = hk_max(hk_ceil_div(1 << 19, packs), hk_min(job.rows / 16, work / 256));
    plan.piece_size = hk_switch_or(hk_switches.reduce_piece, hk_max(work / wanted, 16));
    plan.pieces = hk_ceil_div(work, plan.piece_size);
    plan.fold = hk_max(static_cast<int64_t>(std::sqrt(plan.pieces)), 128);
    // One allocation, since each costs a small call a microsecond or two.
    plan.boundaries =
        scratch<hk_boundary>(context, plan.pieces + 1 +
                                          hk_ceil_div(hk_head_part(plan.pieces) * job.values.width * int64_t{sizeof(T)},
                                                      sizeof(hk_boundary)));
    if (!hk_ok(context)) return;
    plan.parts = plan.boundaries + plan.pieces + 1;

    launch(context, boundaries_kernel, plan.pieces + 1, plan);
    auto *kernel =
        hk_adds(job.reduction) ? pieces_kernel<dtype, size, form, true> : pieces_kernel<dtype, size, form, false>;
    launch_blocks(context, kernel, plan.tiles * plan.pieces * plan.lanes, BLOCK / 2, plan);
    const int64_t members = plan.pieces * hk_min(job.values.width, WARP);
    if (job.edges > plan.fold * plan.piece_size - plan.piece_size) launch(context, fold_kernel<T>, members, plan);
    if (job.edges > plan.piece_size) launch(context, cut_rows_kernel<T>, members, plan);
}

bool is_aligned(const void *data) { return reinterpret_cast<uintptr_t>(data) % 16 == 0; }

template <hk_dtype dtype> void reduce_as(hk_context *context, const hk_reduce_job &job) {
    constexpr int full = FULL_PACK<dtype>;
    const hk_operand &factors = job.factors;
    const bool packs = job.values.width % full == 0 && is_aligned(job.values.data) && is_aligned(job.out);
    if (!factors.dtype && packs) run<dtype, full, Form::ALONE>(context, job);
    else if (!factors.dtype) run<dtype, 1, Form::ALONE>(context, job);
    else if (packs && job.values.width / factors.width % full == 0) run<dtype, full, Form::SHARED>(context, job);
    else if (packs && factors.width == job.values.width && factors.dtype == dtype && is_aligned(factors.data))
        run<dtype, full, Form::EACH>(context, job);
    else run<dtype, 1, Form::SHARED>(context, job);
}

} // namespace

void reduce(hk_context *context, const hk_reduce_job *job) {
#define HK_IF_DTYPE(candidate) \
    if (job->values.dtype == (candidate)) reduce_as<candidate>(context, *job);
    HK_FEATURE_DTYPES(HK_IF_DTYPE)
}

} // namespace hk
