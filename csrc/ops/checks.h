// Checks of ids, offsets and lengths, with their messages.
#pragma once

#include "ops/arrays.h"

// Ids must be below `count`. The message reads "but <holder> <count> <unit>. <advice>".
typedef struct {
    int64_t count;
    const char *holder, *unit, *advice;
} hk_bound;

// Any id that is not negative.
constexpr hk_bound HK_UNBOUNDED = {.count = -1};

// Whether bad ids are reported. If not, kernels skip them and the call does not wait.
static inline bool hk_reports(const hk_context *context) { return context->check && !context->capturing; }

// Where the call may not wait, the facts are the worst that the arrays' widths allow.
void hk_survey(hk_context *, const hk_survey_job *jobs, int count, hk_facts *facts);
hk_facts hk_survey_one(hk_context *, hk_survey_job);

static inline hk_survey_job hk_survey_of(hk_array ids) {
    return (hk_survey_job){.first = hk_ints_of(ids), .count = ids.size};
}

// Requires equal lengths.
hk_survey_job hk_survey_of_pair(hk_context *, hk_array first, hk_array second);

bool hk_is_within(hk_column_facts, hk_bound);
void hk_require_within(hk_context *, hk_array ids, hk_column_facts, hk_bound);

// Survey and require, if the call reports.
void hk_check_ids(hk_context *, hk_array ids, hk_bound);
void hk_check_id_pair(hk_context *, hk_array first, hk_bound, hk_array second, hk_bound);

void hk_require_indptr(hk_context *, hk_array indptr, hk_column_facts, hk_array indices);

// The array's first axis must have one entry for each of `count` things called `unit`.
void hk_require_rows(hk_context *, hk_array, int64_t count, const char *unit);
