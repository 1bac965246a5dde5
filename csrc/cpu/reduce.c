// Reduces gathered rows, each optionally combined with its edge's factors, over every node's edges.
//
// The time goes to waiting for the gathered rows, so they are prefetched well ahead, across the
// boundaries between nodes. A tile of up to eight vectors of columns stays in registers for all of
// a node's edges. Where the width is no multiple of a vector, the last vector overlaps the one
// before it, and only rows narrower than one vector need partial loads.
#include "cpu/kernels.h"
#include "cpu/lanes.h"

constexpr int MOST_VECTORS = 8;

// Which factor each lane of one vector of columns takes.
typedef struct {
    lanes words;
    int64_t first, count;
} factor_map;

typedef struct {
    hk_context *context;
    hk_reduce_job job;
    int64_t piece_size, vectors;
    factor_map *factor_maps;
    char *parts;
    int64_t *cut_rows; // For each piece, the row whose tail it holds, or -1.
} reduce_plan;

typedef enum : uint8_t { ALONE, SCALED, COMBINED } message_form;

// Constant in each specialisation. No vectors means a row narrower than one.
typedef struct {
    hk_dtype dtype;
    hk_reduction reduction;
    message_form form;
    int vectors;
} tile_shape;

typedef struct {
    int64_t piece, first_vector;
    hk_boundary begin, end;
} tile_range;

HK_INLINE int64_t column_of(int64_t width, hk_dtype kind, int64_t vector) {
    return hk_max(hk_min(vector * lane_count(kind), width - lane_count(kind)), 0);
}

HK_INLINE const char *row_at(const hk_operand *operand, hk_dtype dtype, int64_t position) {
    return (const char *)operand->data + hk_permuted(operand->index, position) * (operand->width * hk_item_size(dtype));
}

HK_INLINE const char *end_of(const hk_operand *operand, hk_dtype dtype) {
    return (const char *)operand->data + operand->rows * operand->width * hk_item_size(dtype);
}

HK_INLINE lanes load_factors_as(hk_dtype kind, hk_dtype dtype, const hk_operand *factors, const factor_map *map,
                                int64_t position) {
    const char *address = row_at(factors, dtype, position) + map->first * hk_item_size(dtype);
    return permute_words(load_some_lanes(kind, dtype, address, map->count, end_of(factors, dtype)), map->words);
}

HK_INLINE lanes load_factors(hk_dtype dtype, const hk_operand *factors, const factor_map *map, int64_t position) {
    const hk_dtype kind = hk_accumulator_of(dtype);
    if (factors->dtype == dtype || kind == HK_INT64) return load_factors_as(kind, dtype, factors, map, position);
    if (factors->dtype == HK_FLOAT32) return load_factors_as(kind, HK_FLOAT32, factors, map, position);
    return load_factors_as(kind, HK_FLOAT64, factors, map, position);
}

HK_INLINE lanes load_scale(hk_dtype dtype, const hk_operand *factors, int64_t position) {
    int64_t edge = hk_permuted(factors->index, position);
    if (dtype == HK_FLOAT64) return splat(HK_FLOAT64, hk_read_double(factors->data, factors->dtype, edge));
    if (factors->dtype == dtype) return splat(HK_FLOAT32, hk_read_float(factors->data, dtype, edge));
    return splat(HK_FLOAT32, factors->dtype == HK_FLOAT32 ? ((const float *)factors->data)[edge]
                                                          : (float)((const double *)factors->data)[edge]);
}

// An unaligned run of bytes reaches into one more cache line.
HK_INLINE void prefetch_run(const char *first, int64_t bytes, int64_t most_bytes) {
    for (int64_t offset = 0; offset < most_bytes; offset += 64)
        hk_prefetch(first + (offset < most_bytes / 2 ? offset : hk_min(offset, bytes - 1)));
    hk_prefetch(first + bytes - 1);
}

HK_INLINE void store_vector(hk_dtype dtype, char *row, int64_t width, int64_t column, bool is_narrow, lanes values) {
    if (is_narrow) store_some_lanes(dtype, row, width, values);
    else store_lanes(dtype, row + column * hk_item_size(dtype), values);
}

HK_INLINE void reduce_tile(tile_shape shape, const reduce_plan *reducer, const tile_range *tile) {
    const hk_reduce_job job = reducer->job;
    const hk_dtype dtype = shape.dtype, kind = hk_accumulator_of(dtype);
    const int vectors = (int)hk_max(shape.vectors, 1);
    const int64_t width = job.values.width, item = hk_item_size(dtype), factor_item = hk_item_size(job.factors.dtype);
    int64_t columns[MOST_VECTORS];
    const factor_map *maps[MOST_VECTORS];
    for (int v = 0; v < vectors; v++) {
        // A tile is more than half full, so its first half needs no clamping.
        columns[v] = v > 0 && v < vectors / 2 && shape.form != COMBINED
                         ? columns[0] + v * lane_count(kind)
                         : column_of(width, kind, tile->first_vector + v);
        if (shape.form == COMBINED)
            maps[v] = &reducer->factor_maps[hk_min(tile->first_vector + v, reducer->vectors - 1)];
    }
    const int64_t tile_bytes = (hk_min(columns[vectors - 1] + lane_count(kind), width) - columns[0]) * item;
    // About 8 KiB in flight covers a miss to main memory.
    const int64_t most_tile_bytes = vectors * lane_count(kind) * item, ahead = hk_min(8192 / most_tile_bytes, 48);

    int64_t position = tile->begin.position;
    for (int64_t row = tile->begin.row; row <= tile->end.row; row++) {
        const bool is_last = row == tile->end.row, is_head = position > job.offsets[row];
        const int64_t first = position, stop = is_last ? tile->end.position : job.offsets[row + 1];
        if (is_last && first == stop) break;
        lanes sums[MOST_VECTORS];
        for (int v = 0; v < vectors; v++) sums[v] = identity_lanes(kind, shape.reduction);

        for (; position < stop; position++) {
            const int64_t later = hk_min(position + ahead, job.edges - 1);
            prefetch_run(row_at(&job.values, dtype, later) + columns[0] * item, tile_bytes, most_tile_bytes);
            if (shape.form == SCALED)
                hk_prefetch((const char *)job.factors.data + hk_permuted(job.factors.index, later) * factor_item);
            const char *source = row_at(&job.values, dtype, position);
            const lanes scale = shape.form == SCALED ? load_scale(dtype, &job.factors, position) : (lanes){};
#pragma GCC unroll 8
            for (int v = 0; v < vectors; v++) {
                lanes message = shape.vectors ? load_lanes(kind, dtype, source + columns[v] * item)
                                              : load_some_lanes(kind, dtype, source, width, end_of(&job.values, dtype));
                if (shape.form == SCALED) message = operate(kind, HK_MUL, message, scale);
                if (shape.form == COMBINED) {
                    int64_t last_factor =
                        hk_permuted(job.factors.index, later) * job.factors.width + maps[v]->first + maps[v]->count - 1;
                    if (v == 0)
                        hk_prefetch((const char *)job.factors.data + (last_factor - maps[v]->count + 1) * factor_item);
                    hk_prefetch((const char *)job.factors.data + last_factor * factor_item);
                    message = operate(kind, job.op, message, load_factors(dtype, &job.factors, maps[v], position));
                }
                sums[v] = reduce_lanes(kind, shape.reduction, sums[v], message);
            }
        }

        if (is_head || is_last) {
            char *part = reducer->parts +
                         (is_head ? hk_head_part(tile->piece) : hk_tail_part(tile->piece)) * width * hk_item_size(kind);
            for (int v = 0; v < vectors; v++) store_vector(kind, part, width, columns[v], !shape.vectors, sums[v]);
        } else {
            for (int v = 0; v < vectors; v++)
                store_vector(dtype, (char *)job.out + row * width * item, width, columns[v], !shape.vectors,
                             finish_lanes(kind, job.reduction == HK_MEAN, sums[v], stop - first));
        }
    }
}

HK_INLINE void reduce_tile_by_size(hk_dtype dtype, hk_reduction reduction, message_form form,
                                   const reduce_plan *reducer, const tile_range *tile) {
    const int64_t left = reducer->vectors - tile->first_vector;
    const bool fills_a_vector = reducer->job.values.width >= lane_count(hk_accumulator_of(dtype));
    if (!fills_a_vector || reducer->vectors == 1) reduce_tile((tile_shape){dtype, reduction, form, 0}, reducer, tile);
    else if (left <= 2) reduce_tile((tile_shape){dtype, reduction, form, 2}, reducer, tile);
    else if (left <= 4 || form == COMBINED) reduce_tile((tile_shape){dtype, reduction, form, 4}, reducer, tile);
    else reduce_tile((tile_shape){dtype, reduction, form, 8}, reducer, tile);
}

static message_form form_of(const hk_reduce_job *job) {
    if (!job->factors.dtype) return ALONE;
    bool scales =
        job->factors.width == 1 && job->op == HK_MUL && hk_adds(job->reduction) && hk_is_float(job->values.dtype);
    return scales ? SCALED : COMBINED;
}

HK_INLINE void reduce_tile_by_form(hk_dtype dtype, const reduce_plan *reducer, const tile_range *tile) {
    const hk_reduction reduction = reducer->job.reduction;
    const message_form form = form_of(&reducer->job);
    if (form == COMBINED) reduce_tile_by_size(dtype, reduction, COMBINED, reducer, tile);
    else if (form == SCALED && hk_is_float(dtype)) reduce_tile_by_size(dtype, HK_SUM, SCALED, reducer, tile);
    else if (reduction == HK_MAX) reduce_tile_by_size(dtype, HK_MAX, ALONE, reducer, tile);
    else if (reduction == HK_MIN) reduce_tile_by_size(dtype, HK_MIN, ALONE, reducer, tile);
    else reduce_tile_by_size(dtype, HK_SUM, ALONE, reducer, tile);
}

// One function for each dtype, because the compiler is slow on a larger one.
#define DEFINE_TILE_KERNEL(dtype) \
    static void reduce_##dtype(const reduce_plan *reducer, const tile_range *tile) { \
        reduce_tile_by_form(dtype, reducer, tile); \
    }
#define TILE_KERNEL_ENTRY(dtype) [dtype] = reduce_##dtype,

HK_FEATURE_DTYPES(DEFINE_TILE_KERNEL)

static void (*const tile_kernels[HK_DTYPE_COUNT])(const reduce_plan *,
                                                  const tile_range *) = {HK_FEATURE_DTYPES(TILE_KERNEL_ENTRY)};

static void pieces_task(const void *state, int64_t begin, int64_t end, int thread) {
    const reduce_plan *reducer = state;
    const hk_reduce_job *job = &reducer->job;
    const int64_t tile_vectors = form_of(job) == COMBINED ? 4 : MOST_VECTORS;
    tile_range tile = {.end = hk_piece_boundary(job->offsets, job->rows, reducer->piece_size, begin)};
    for (tile.piece = begin; tile.piece < end; tile.piece++) {
        tile.begin = tile.end;
        tile.end = hk_piece_boundary(job->offsets, job->rows, reducer->piece_size, tile.piece + 1);
        reducer->cut_rows[tile.piece] = hk_has_tail(job->offsets, tile.begin, tile.end) ? tile.end.row : -1;
        for (tile.first_vector = 0; tile.first_vector < reducer->vectors; tile.first_vector += tile_vectors) {
            if (tile.first_vector && hk_should_stop(reducer->context, thread)) return;
            tile_kernels[job->values.dtype](reducer, &tile);
        }
    }
}

static void cut_rows_task(const void *state, int64_t begin, int64_t end, int) {
    const reduce_plan *reducer = state;
    const hk_reduce_job *job = &reducer->job;
    const hk_dtype dtype = job->values.dtype, kind = hk_accumulator_of(dtype);
    const int64_t width = job->values.width, item = hk_item_size(kind);
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t row = reducer->cut_rows[piece];
        if (row < 0) continue;
        const hk_span heads = hk_heads_of(job->offsets, reducer->piece_size, row);
        for (int64_t vector = 0; vector < reducer->vectors; vector++) {
            const int64_t column = column_of(width, kind, vector);
            lanes sum = load_lanes(kind, kind, reducer->parts + (hk_tail_part(piece) * width + column) * item);
            for (int64_t head = heads.first; head < heads.end; head++)
                sum =
                    reduce_lanes(kind, job->reduction, sum,
                                 load_lanes(kind, kind, reducer->parts + (hk_head_part(head) * width + column) * item));
            sum = finish_lanes(kind, job->reduction == HK_MEAN, sum, job->offsets[row + 1] - job->offsets[row]);
            store_vector(dtype, (char *)job->out + row * width * hk_item_size(dtype), width, column,
                         width < lane_count(kind), sum);
        }
    }
}

static factor_map *map_factors(hk_context *context, const hk_reduce_job *job, int64_t vectors) {
    const hk_dtype kind = hk_accumulator_of(job->values.dtype);
    const int64_t width = job->values.width, share = width / job->factors.width, words = hk_item_size(kind) / 4;
    factor_map *maps = hk_scratch(context, vectors, sizeof(factor_map));
    for (int64_t vector = 0; maps && vector < vectors; vector++) {
        const int64_t column = column_of(width, kind, vector);
        factor_map *map = &maps[vector];
        map->first = column / share;
        for (int64_t word = 0; word < VECTOR_BYTES / 4; word++) {
            map->count = hk_min(column + word / words, width - 1) / share - map->first + 1;
            map->words[word] = (int32_t)((map->count - 1) * words + word % words);
        }
    }
    return maps;
}

void HK_CPU_KERNEL(reduce)(hk_context *context, const hk_reduce_job *job) {
    const hk_dtype kind = hk_accumulator_of(job->values.dtype);
    const int64_t width = job->values.width, work = job->edges + job->rows;
    reduce_plan reducer = {.context = context, .job = *job, .vectors = hk_ceil_div(width, lane_count(kind))};
    // Small enough to share out, and few enough for their parts to take little memory.
    const int64_t most_pieces = hk_clamp(hk_max(job->rows / 16, (1 << 19) / width), 8, 2048);
    reducer.piece_size =
        hk_switch_or(hk_switches.reduce_piece, hk_max(hk_clamp((1 << 18) / width, 256, 4096), work / most_pieces));
    const int64_t pieces = hk_ceil_div(work, reducer.piece_size);
    reducer.cut_rows = hk_scratch(context, pieces, sizeof(int64_t));
    // A whole vector can be read from the last part.
    reducer.parts = hk_scratch(context, hk_head_part(pieces) * width + lane_count(kind), hk_item_size(kind));
    if (form_of(job) == COMBINED) reducer.factor_maps = map_factors(context, job, reducer.vectors);
    hk_parallel_for(context, pieces, 1, pieces_task, &reducer);
    hk_parallel_for(context, pieces, hk_ceil_div(8 * HK_GRAIN, reducer.vectors), cut_rows_task, &reducer);
}
