// One pass over a column of integers, or a pair of them, that finds their ranges and their order.
// It is all that a call needs to know before it checks ids or plans a sort.
#pragma once

#include "shared/ints.h"

typedef struct {
    hk_ints first, second; // `second` may be absent.
    int64_t count;
    int32_t *first_copy, *second_copy; // If given, the pair is narrowed into these on the way.
    hk_ints row_starts;                // If given, an unchecked indptr over `first`.
    int64_t rows;
} hk_survey_job;

// A descent is an element below the one before it.
typedef struct {
    int64_t lowest, highest;
    int64_t descents;
    int64_t pair_descents; // Of the pair, with this column leading.
} hk_column_facts;

typedef struct {
    hk_column_facts first, second;
    int64_t descents_between_rows;
} hk_facts;

HK_INLINE hk_facts hk_no_facts() {
    hk_facts facts = {{INT64_MAX, INT64_MIN, 0, 0}, {INT64_MAX, INT64_MIN, 0, 0}, 0};
    return facts;
}

HK_INLINE void hk_note_value(hk_column_facts *facts, int64_t value, int64_t before, bool other_descends) {
    facts->lowest = hk_min(facts->lowest, value);
    facts->highest = hk_max(facts->highest, value);
    facts->descents += value < before;
    facts->pair_descents += (value < before) | ((value == before) & other_descends);
}

// `previous` is i - 1, or 0 for the first element.
HK_INLINE void hk_survey_element(const hk_survey_job *job, hk_facts *facts, int64_t i, int64_t previous) {
    int64_t a = hk_at(job->first, i), a_before = hk_at(job->first, previous);
    if (!job->second.data) {
        hk_note_value(&facts->first, a, a_before, false);
        return;
    }
    int64_t b = hk_at(job->second, i), b_before = hk_at(job->second, previous);
    hk_note_value(&facts->first, a, a_before, b < b_before);
    hk_note_value(&facts->second, b, b_before, a < a_before);
}

HK_INLINE void hk_survey_copy(const hk_survey_job *job, int64_t i) {
    job->first_copy[i] = (int32_t)hk_at(job->first, i);
    job->second_copy[i] = (int32_t)hk_at(job->second, i);
}

HK_INLINE void hk_survey_row(const hk_survey_job *job, hk_facts *facts, int64_t row) {
    int64_t start = hk_at(job->row_starts, row);
    if (start > 0 && start < job->count && start < hk_at(job->row_starts, row + 1))
        facts->descents_between_rows += hk_at(job->first, start) < hk_at(job->first, start - 1);
}

HK_INLINE void hk_merge_column_facts(hk_column_facts *total, const hk_column_facts *part) {
    hk_atomic_min(&total->lowest, part->lowest);
    hk_atomic_max(&total->highest, part->highest);
    if (part->descents) hk_atomic_add(&total->descents, part->descents);
    if (part->pair_descents) hk_atomic_add(&total->pair_descents, part->pair_descents);
}

HK_INLINE void hk_merge_facts(hk_facts *total, const hk_facts *part) {
    hk_merge_column_facts(&total->first, &part->first);
    hk_merge_column_facts(&total->second, &part->second);
    if (part->descents_between_rows) hk_atomic_add(&total->descents_between_rows, part->descents_between_rows);
}
