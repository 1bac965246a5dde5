// What decides a reduction over each row's edges: the operators, and where long rows are cut.
//
// Work is measured as edges plus rows and dealt out in equal pieces. A row longer than a piece is
// cut at the pieces' boundaries, and its parts are combined in order. The boundaries depend on the
// input's shape alone, so a sum never depends on the thread count.
#pragma once

#include "shared/dtype.h"
#include "shared/ints.h"

#include <math.h>

typedef enum : uint8_t { HK_ADD, HK_SUB, HK_MUL, HK_DIV } hk_operator;
typedef enum : uint8_t { HK_SUM, HK_MEAN, HK_MAX, HK_MIN } hk_reduction;

#define HK_FEATURE_DTYPES(X) X(HK_FLOAT16) X(HK_BFLOAT16) X(HK_FLOAT32) X(HK_FLOAT64) X(HK_INT32) X(HK_INT64)

// These macros take scalars and vectors alike.
#define HK_OPERATE_EXACTLY(op, a, b) ((op) == HK_MUL ? (a) * (b) : (op) == HK_ADD ? (a) + (b) : (a) - (b))
#define HK_OPERATE(op, a, b) ((op) == HK_DIV ? (a) / (b) : HK_OPERATE_EXACTLY(op, a, b))

// Whether `value` replaces the maximum or minimum so far. NaN always does.
#define HK_REPLACES(reduction, value, best) \
    (((reduction) == HK_MAX ? (value) > (best) : (value) < (best)) | ((value) != (value)))

HK_INLINE bool hk_adds(hk_reduction reduction) { return reduction == HK_SUM || reduction == HK_MEAN; }

// Where a reduction starts. One with nothing to reduce ends as 0 instead.
HK_INLINE double hk_float_identity(hk_reduction reduction) {
    if (hk_adds(reduction)) return 0;
    return reduction == HK_MAX ? -(double)INFINITY : (double)INFINITY;
}

HK_INLINE int64_t hk_integer_identity(hk_reduction reduction) {
    if (hk_adds(reduction)) return 0;
    return reduction == HK_MAX ? INT64_MIN : INT64_MAX;
}

HK_INLINE hk_dtype hk_accumulator_of(hk_dtype dtype) {
    if (hk_is_integer(dtype)) return HK_INT64;
    return dtype == HK_FLOAT64 ? HK_FLOAT64 : HK_FLOAT32;
}

// A matrix, and the row of it that each position of the layout reads.
typedef struct {
    const void *data;
    hk_dtype dtype;
    int64_t rows, width;
    hk_ints index;
} hk_operand;

// out[row] = the reduction of `values op factors` over the row's positions.
typedef struct {
    const int64_t *offsets;
    int64_t rows, edges;
    hk_operand values;  // Has the dtype and width of `out`.
    hk_operand factors; // Optional. Each column serves an equal share of the values' columns.
                        // Has the values' dtype, or beside floats float32 or float64.
    hk_operator op;
    hk_reduction reduction;
    void *out;
} hk_reduce_job;

typedef struct {
    int64_t row, position;
} hk_boundary;

HK_INLINE hk_boundary hk_piece_boundary(const int64_t *offsets, int64_t rows, int64_t piece_size, int64_t piece) {
    int64_t work = piece * piece_size, row = 0;
    for (int64_t high = rows; row < high;) {
        int64_t middle = high - (high - row) / 2;
        if (offsets[middle] + middle <= work) row = middle;
        else high = middle - 1;
    }
    bool is_long = row < rows && offsets[row + 1] - offsets[row] > piece_size;
    hk_boundary boundary = {row, is_long ? work - row : offsets[row]};
    return boundary;
}

// A piece leaves at most two parts: that of a row that began before it (its head), and that of a
// row that begins in it and goes on (its tail).
HK_INLINE int64_t hk_head_part(int64_t piece) { return 2 * piece; }
HK_INLINE int64_t hk_tail_part(int64_t piece) { return 2 * piece + 1; }

HK_INLINE bool hk_has_tail(const int64_t *offsets, hk_boundary begin, hk_boundary end) {
    return end.position > offsets[end.row] && begin.position <= offsets[end.row];
}

// The pieces that hold the heads of a cut row. Its tail is in the piece before them.
HK_INLINE hk_span hk_heads_of(const int64_t *offsets, int64_t piece_size, int64_t row) {
    return hk_span_of((offsets[row] + row) / piece_size + 1, (offsets[row + 1] + row) / piece_size + 1);
}
