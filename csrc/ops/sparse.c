#include "ops/sparse.h"

#include "ops/message.h"

static hk_dtype kept_dtype(hk_array like) { return like.dtype == HK_INT32 ? HK_INT32 : HK_INT64; }

static hk_dtype dtype_holding(hk_array like, int64_t highest) {
    return highest > INT32_MAX ? HK_INT64 : kept_dtype(like);
}

static int64_t rows_of(hk_csr csr) { return hk_max(csr.indptr.size - 1, 0); }

static hk_bound shape_bound(int64_t count, const char *unit) { return (hk_bound){count, "shape gives", unit, nullptr}; }

static hk_bound row_bound(hk_csr csr) { return (hk_bound){rows_of(csr), "the matrix has", "rows", nullptr}; }

hk_order hk_order_of(hk_column_facts major, hk_column_facts minor) {
    if (!major.pair_descents) return HK_SORTED;
    return minor.descents ? HK_UNSORTED : HK_MINOR_SORTED;
}

hk_sort_key hk_sort_key_for(hk_ints values, int64_t lowest, int64_t highest) {
    return (hk_sort_key){.values = values,
                         .base = lowest,
                         .bits = highest > lowest ? hk_bit_width((uint64_t)highest - (uint64_t)lowest) : 0};
}

static hk_sort_job sort_job_for(hk_coo coo, hk_facts facts) {
    return (hk_sort_job){.major = hk_sort_key_for(hk_ints_of(coo.row), facts.first.lowest, facts.first.highest),
                         .minor = hk_sort_key_for(hk_ints_of(coo.col), facts.second.lowest, facts.second.highest),
                         .count = coo.row.size,
                         .order = hk_order_of(facts.first, facts.second)};
}

// Runs the sort into whichever of these outputs are present, and adds its permutation.
static hk_reordered sort_into(hk_context *context, hk_sort_job job, hk_array major, hk_array minor) {
    hk_reordered out = {major, minor, hk_new(context, HK_INT64, job.count)};
    job.major.sorted = hk_ints_of(major);
    job.minor.sorted = hk_ints_of(minor);
    job.permutation = hk_ints_of(out.permutation);
    HK_KERNEL(context, sort, &job);
    return out;
}

static hk_facts survey_coo(hk_context *context, hk_coo coo, hk_bound rows, hk_bound columns) {
    hk_facts facts = hk_survey_one(context, hk_survey_of_pair(context, coo.row, coo.col));
    hk_require_within(context, coo.row, facts.first, rows);
    hk_require_within(context, coo.col, facts.second, columns);
    return facts;
}

// Checks the indptr, and in the same wait does one or two more surveys.
static hk_facts survey_csr_with(hk_context *context, hk_csr csr, hk_survey_job indices, const hk_survey_job *more,
                                hk_facts *more_facts) {
    hk_survey_job jobs[] = {hk_survey_of(csr.indptr), indices, more ? *more : (hk_survey_job){}};
    hk_facts facts[3];
    hk_survey(context, jobs, more ? 3 : 2, facts);
    hk_require_indptr(context, csr.indptr, facts[0].first, csr.indices);
    if (more) *more_facts = facts[2];
    return facts[1];
}

// Also finds whether the rows are sorted.
static hk_facts survey_csr(hk_context *context, hk_csr csr, const hk_survey_job *more, hk_facts *more_facts) {
    hk_survey_job indices = hk_survey_of(csr.indices);
    indices.row_starts = hk_ints_of(csr.indptr);
    indices.rows = rows_of(csr);
    return survey_csr_with(context, csr, indices, more, more_facts);
}

// For a call that does not ask whether the rows are sorted.
static hk_column_facts survey_entries(hk_context *context, hk_csr csr, hk_bound columns) {
    hk_column_facts facts = survey_csr_with(context, csr, hk_survey_of(csr.indices), nullptr, nullptr).first;
    hk_require_within(context, csr.indices, facts, columns);
    return facts;
}

static bool has_sorted_rows(hk_facts indices) { return indices.first.descents == indices.descents_between_rows; }

hk_array hk_entry_rows(hk_context *context, hk_csr csr, hk_array out) {
    HK_EXPAND(context, row_of, ((hk_expansion){hk_ints_of(csr.indptr), rows_of(csr), csr.indices.size}),
              hk_ints_of(out));
    return out;
}

static hk_array scratch_rows(hk_context *context, hk_csr csr) {
    return hk_entry_rows(context, csr,
                         hk_temporary(context, rows_of(csr) > INT32_MAX ? HK_INT64 : HK_INT32, csr.indices.size));
}

hk_reordered hk_sort_keys(hk_context *context, hk_array keys) {
    hk_facts facts = {.first = hk_survey_one(context, hk_survey_of(keys)).first};
    if (keys.dtype == HK_UINT64) hk_require_within(context, keys, facts.first, HK_UNBOUNDED);
    return sort_into(context, sort_job_for((hk_coo){.row = keys}, facts), hk_new(context, kept_dtype(keys), keys.size),
                     (hk_array){});
}

hk_reordered hk_coo_sort(hk_context *context, hk_coo coo) {
    hk_sort_job job = sort_job_for(coo, survey_coo(context, coo, HK_UNBOUNDED, HK_UNBOUNDED));
    hk_array row = hk_new(context, kept_dtype(coo.row), job.count);
    return sort_into(context, job, row, hk_new(context, kept_dtype(coo.col), job.count));
}

// Entries that were not reported, and may be outside the shape, end up after the last row.
static hk_reordered compress(hk_context *context, hk_coo coo, hk_facts facts, hk_extent shape, hk_dtype indptr,
                             hk_dtype indices) {
    if (!hk_is_within(facts.first, (hk_bound){.count = shape.rows}) ||
        !hk_is_within(facts.second, (hk_bound){.count = shape.columns})) {
        hk_coo safe = {hk_temporary(context, HK_INT64, coo.row.size), hk_temporary(context, HK_INT64, coo.row.size)};
        HK_MAP(context, quarantine, coo.row.size, hk_ints_of(coo.row), hk_ints_of(coo.col), shape.rows, shape.columns,
               safe.row.data, safe.col.data);
        coo = safe;
        facts = (hk_facts){{0, shape.rows, 1, 1}, {0, shape.columns - 1, 1, 1}, 0};
    }
    hk_sort_job job = sort_job_for(coo, facts);
    hk_array offsets = hk_new(context, indptr, hk_min(shape.rows, INT64_MAX - 1) + 1);
    job.offsets = hk_ints_of(offsets);
    job.rows = shape.rows;
    hk_reordered out = sort_into(context, job, (hk_array){}, hk_new(context, indices, job.count));
    out.first = offsets;
    return out;
}

hk_reordered hk_coo_to_csr(hk_context *context, hk_coo coo, hk_extent shape) {
    hk_facts facts = survey_coo(context, coo, shape_bound(shape.rows, "rows"), shape_bound(shape.columns, "columns"));
    return compress(context, coo, facts, shape, dtype_holding(coo.row, coo.row.size), kept_dtype(coo.col));
}

hk_coo hk_csr_to_coo(hk_context *context, hk_csr csr) {
    survey_entries(context, csr, HK_UNBOUNDED);
    hk_array row =
        hk_entry_rows(context, csr, hk_new(context, dtype_holding(csr.indices, rows_of(csr) - 1), csr.indices.size));
    return (hk_coo){row, hk_copy_as(context, csr.indices, kept_dtype(csr.indices))};
}

static hk_sort_job row_sort_job(hk_context *context, hk_csr csr, hk_facts indices) {
    bool is_sorted = has_sorted_rows(indices);
    hk_coo coo = {is_sorted ? csr.indices : scratch_rows(context, csr), csr.indices};
    return sort_job_for(coo, (hk_facts){.first = {0, rows_of(csr) - 1, 0, !is_sorted}, .second = indices.first});
}

hk_reordered hk_csr_sort(hk_context *context, hk_csr csr) {
    hk_facts facts = survey_csr(context, csr, nullptr, nullptr);
    hk_require_within(context, csr.indices, facts.first, HK_UNBOUNDED);
    hk_sort_job job = row_sort_job(context, csr, facts);
    return sort_into(context, job, (hk_array){}, hk_new(context, kept_dtype(csr.indices), job.count));
}

hk_reordered hk_csr_transpose(hk_context *context, hk_csr csr, hk_extent shape) {
    if (csr.indptr.size && rows_of(csr) != shape.rows)
        hk_fail(context, HK_VALUE_ERROR, "shape gives %ld rows, but indptr has %ld", shape.rows, rows_of(csr));
    hk_facts facts = {.first = survey_entries(context, csr, shape_bound(shape.columns, "columns")),
                      .second = {0, shape.rows - 1, 0, 0}};
    hk_coo turned = {csr.indices, scratch_rows(context, csr)};
    return compress(context, turned, facts, (hk_extent){shape.columns, shape.rows}, kept_dtype(csr.indptr),
                    dtype_holding(csr.indices, shape.rows - 1));
}

hk_expansion hk_plan_slice(hk_context *context, hk_slice_args *slice, int64_t rows, int64_t entries,
                           int64_t *new_offsets) {
    HK_MAP(context, row_length, slice->count, slice->offsets, rows, entries, slice->listed, new_offsets);
    slice->new_offsets = new_offsets;
    return (hk_expansion){hk_int64s(new_offsets), slice->count,
                          hk_sizes_to_offsets(context, new_offsets, slice->count)};
}

hk_reordered hk_csr_slice_rows(hk_context *context, hk_csr csr, hk_array rows) {
    hk_require_waiting(context);
    hk_require_within(context, rows, survey_csr_with(context, csr, hk_survey_of(rows), nullptr, nullptr).first,
                      row_bound(csr));
    hk_array offsets = hk_temporary(context, HK_INT64, rows.size + 1);
    hk_slice_args slice = {.offsets = hk_ints_of(csr.indptr),
                           .columns = hk_ints_of(csr.indices),
                           .listed = hk_ints_of(rows),
                           .count = rows.size};
    hk_expansion entries = hk_plan_slice(context, &slice, rows_of(csr), csr.indices.size, offsets.data);
    hk_reordered out = {hk_copy_as(context, offsets, dtype_holding(csr.indptr, entries.count)),
                        hk_new(context, kept_dtype(csr.indices), entries.count),
                        hk_new(context, HK_INT64, entries.count)};
    slice.new_columns = hk_ints_of(out.second);
    slice.positions = out.permutation.data;
    HK_KERNEL(context, slice, &slice, entries);
    // Only the rows taken are read, so that a small slice of a large matrix is cheap.
    hk_column_facts taken = hk_survey_one(context, hk_survey_of(out.second)).first;
    hk_require_within(context, csr.indices, taken, HK_UNBOUNDED);
    return out;
}

hk_array hk_csr_find(hk_context *context, hk_csr csr, hk_coo queries) {
    hk_survey_job pairs = hk_survey_of_pair(context, queries.row, queries.col);
    hk_facts query_facts, facts = survey_csr(context, csr, &pairs, &query_facts);
    hk_require_within(context, csr.indices, facts.first, HK_UNBOUNDED);
    hk_require_within(context, queries.row, query_facts.first, row_bound(csr));
    hk_require_within(context, queries.col, query_facts.second, HK_UNBOUNDED);
    hk_array found = hk_new(context, HK_INT64, pairs.count);
    hk_find_job job = {hk_ints_of(csr.indptr),
                       hk_ints_of(csr.indices),
                       {},
                       rows_of(csr),
                       csr.indices.size,
                       pairs.first,
                       pairs.second,
                       pairs.count,
                       found.data};
    if (!has_sorted_rows(facts) && pairs.count) {
        // Scanning unsorted rows instead would take a hub's length for each query.
        hk_sort_job sort = row_sort_job(context, csr, facts);
        job.columns = sort.minor.sorted = hk_ints_of(hk_temporary(context, kept_dtype(csr.indices), sort.count));
        job.permutation = sort.permutation = hk_ints_of(hk_temporary(context, HK_INT64, sort.count));
        HK_KERNEL(context, sort, &sort);
    }
    HK_KERNEL(context, find, &job);
    return found;
}

static hk_ints scratch_for(hk_context *context, hk_ints like, int64_t count) {
    like.data = hk_scratch(context, count, like.wide ? 8 : 4);
    return like;
}

hk_unique_pair_args hk_sort_for_unique(hk_context *context, hk_sort_job job) {
    if (job.order == HK_SORTED) return (hk_unique_pair_args){.row = job.major.values, .column = job.minor.values};
    job.major.sorted = scratch_for(context, job.major.values, job.count);
    job.minor.sorted = scratch_for(context, job.minor.values, job.count);
    job.permutation = scratch_for(context, hk_int64s(nullptr), job.count);
    HK_KERNEL(context, sort, &job);
    return (hk_unique_pair_args){.row = job.major.sorted, .column = job.minor.sorted, .permutation = job.permutation};
}

hk_coo hk_coalesce(hk_context *context, hk_coo coo, hk_array *values, hk_reduction reduction) {
    hk_require_waiting(context);
    hk_facts facts = survey_coo(context, coo, HK_UNBOUNDED, HK_UNBOUNDED);
    if (hk_has(*values)) hk_require_rows(context, *values, coo.row.size, "entries");
    hk_unique_pair_args pairs = hk_sort_for_unique(context, sort_job_for(coo, facts));
    hk_selection selection = hk_new_selection(context, coo.row.size);
    int64_t count = HK_COUNT(context, unique_pair, &pairs, &selection);
    hk_coo out = {hk_new(context, kept_dtype(coo.row), count), hk_new(context, kept_dtype(coo.col), count)};
    pairs.unique_row = hk_ints_of(out.row);
    pairs.unique_column = hk_ints_of(out.col);
    if (hk_has(*values)) pairs.run_starts = hk_scratch(context, count + 1, sizeof(int64_t));
    HK_KERNEL(context, unique_pair, &pairs, selection);
    if (hk_has(*values)) {
        HK_MAP(context, fill, 1, .out = hk_int64s(pairs.run_starts + count), .first = coo.row.size);
        hk_layout runs = {
            .offsets = pairs.run_starts, .edge_ids = pairs.permutation, .rows = count, .edges = coo.row.size};
        *values = hk_aggregate(context, &runs, (hk_messages){.edge = *values}, reduction);
    }
    return out;
}

bool hk_coo_is_sorted(hk_context *context, hk_coo coo) {
    hk_require_waiting(context);
    return !survey_coo(context, coo, HK_UNBOUNDED, HK_UNBOUNDED).first.pair_descents;
}

bool hk_csr_is_sorted(hk_context *context, hk_csr csr) {
    hk_require_waiting(context);
    hk_facts facts = survey_csr(context, csr, nullptr, nullptr);
    hk_require_within(context, csr.indices, facts.first, HK_UNBOUNDED);
    return has_sorted_rows(facts);
}
