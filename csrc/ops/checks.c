#include "ops/checks.h"

#include <stdio.h>

static bool surveys(const hk_context *context) { return context->device == HK_CPU || hk_reports(context); }

static hk_column_facts worst_facts(hk_ints ints) {
    int64_t highest = ints.wide ? INT64_MAX : INT32_MAX;
    if (ints.mask == UINT32_MAX) return (hk_column_facts){0, UINT32_MAX, 1, 1};
    return (hk_column_facts){-highest - 1, highest, 1, 1};
}

void hk_survey(hk_context *context, const hk_survey_job *jobs, int count, hk_facts *facts) {
    hk_survey_batch batch = {.count = count, .facts = facts};
    for (int i = 0; i < count; i++) {
        batch.jobs[i] = jobs[i];
        facts[i] =
            surveys(context) ? hk_no_facts() : (hk_facts){worst_facts(jobs[i].first), worst_facts(jobs[i].second), 0};
    }
    if (surveys(context)) HK_KERNEL(context, survey, &batch);
}

hk_facts hk_survey_one(hk_context *context, hk_survey_job job) {
    hk_facts facts;
    hk_survey(context, &job, 1, &facts);
    return facts;
}

hk_survey_job hk_survey_of_pair(hk_context *context, hk_array first, hk_array second) {
    if (first.size != second.size)
        hk_fail(context, HK_VALUE_ERROR, "%s and %s must be equally long, but have %ld and %ld entries", first.name,
                second.name, first.size, second.size);
    return (hk_survey_job){.first = hk_ints_of(first), .second = hk_ints_of(second), .count = first.size};
}

static int64_t highest_allowed(hk_bound bound) { return bound.count < 0 ? INT64_MAX : bound.count - 1; }

bool hk_is_within(hk_column_facts facts, hk_bound bound) {
    return facts.lowest >= 0 && facts.highest <= highest_allowed(bound);
}

void hk_require_within(hk_context *context, hk_array ids, hk_column_facts facts, hk_bound bound) {
    if (!hk_reports(context) || hk_is_within(facts, bound)) return;
    int64_t *fault = hk_new_fault(context);
    HK_MAP(context, first_outside, ids.size, hk_ints_of(ids), highest_allowed(bound), fault);
    int64_t position = hk_fetch_fault(context, fault);
    if (position == HK_NO_FAULT) {
        hk_fail(context, HK_RUNTIME_ERROR, "%s changed while it was being read", ids.name);
        return;
    }
    int64_t value = hk_fetch_int(context, hk_ints_of(ids), position);
    bool is_negative = value < 0 && ids.dtype != HK_UINT64;
    hk_text id;
    (void)snprintf(id.text, sizeof id.text, is_negative ? "%s[%ld] is %ld" : "%s[%ld] is %lu", ids.name, position,
                   value);
    if (bound.count < 0) hk_fail(context, HK_INDEX_ERROR, "%s, but ids must be from 0 to 2^63 - 1.", id.text);
    else if (is_negative)
        hk_fail(context, HK_INDEX_ERROR, "%s, but %s %ld %s, numbered from 0.", id.text, bound.holder, bound.count,
                bound.unit);
    else
        hk_fail(context, HK_INDEX_ERROR, "%s, but %s %ld %s.%s", id.text, bound.holder, bound.count, bound.unit,
                bound.advice ? bound.advice : "");
}

void hk_check_ids(hk_context *context, hk_array ids, hk_bound bound) {
    if (hk_reports(context)) hk_require_within(context, ids, hk_survey_one(context, hk_survey_of(ids)).first, bound);
}

void hk_check_id_pair(hk_context *context, hk_array first, hk_bound first_bound, hk_array second,
                      hk_bound second_bound) {
    hk_survey_job job = hk_survey_of_pair(context, first, second);
    if (!hk_reports(context)) return;
    hk_facts facts = hk_survey_one(context, job);
    hk_require_within(context, first, facts.first, first_bound);
    hk_require_within(context, second, facts.second, second_bound);
}

void hk_require_indptr(hk_context *context, hk_array indptr, hk_column_facts facts, hk_array indices) {
    if (indptr.size == 0) hk_fail(context, HK_VALUE_ERROR, "%s must start at 0, but is empty", indptr.name);
    if (indptr.size == 1 && indices.size)
        hk_fail(context, HK_VALUE_ERROR, "%s has no rows, but %s has %ld entries", indptr.name, indices.name,
                indices.size);
    if (!surveys(context) || !hk_ok(context)) return;
    hk_ints offsets = hk_ints_of(indptr);
    if (facts.descents) {
        int64_t *fault = hk_new_fault(context);
        HK_MAP(context, first_descent, indptr.size - 1, offsets, fault);
        int64_t row = hk_min(hk_fetch_fault(context, fault), indptr.size - 2);
        int64_t before = hk_fetch_int(context, offsets, row), after = hk_fetch_int(context, offsets, row + 1);
        hk_fail(context, HK_VALUE_ERROR, "%s must never decrease, but %s[%ld] is %ld and the next is %ld", indptr.name,
                indptr.name, row, before, after);
    }
    if (facts.lowest != 0)
        hk_fail(context, HK_VALUE_ERROR, "%s must start at 0, but starts at %ld", indptr.name, facts.lowest);
    if (facts.highest != indices.size)
        hk_fail(context, HK_VALUE_ERROR, "%s must end at len(%s), which is %ld, but ends at %ld", indptr.name,
                indices.name, indices.size, facts.highest);
}

void hk_require_rows(hk_context *context, hk_array array, int64_t count, const char *unit) {
    if (array.shape.ndim == 0 || array.shape.sizes[0] != count)
        hk_fail(context, HK_VALUE_ERROR, "%s must have one row for each of the %ld %s, but has shape %s", array.name,
                count, unit, hk_shape_text(array.shape).text);
}
