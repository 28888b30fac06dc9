/* Estimates for a scan, from its table's statistics and from running its predicates on the table's sample.
 * The predicates are judged together, so that correlated columns do not mislead. */
#include "core/order.h"
#include "planner/cost/model.h"

enum {
    MOST_SAMPLED_PREDICATES = 256, /* Of one scan. Each takes a program and a vector of results. */
    SAMPLE_WORDS = WN_SAMPLE_ROWS / 64,
    SPREAD_BLOCKS = 16, /* How many blocks' bounds tell whether a column is clustered. */
    SPAN_HITS = 4,      /* How many sampled rows tell where in a key's range the others lie. */
};

typedef struct {
    uint64_t words[SAMPLE_WORDS];
} sample_rows;

/* What some predicates do to the table. */
typedef struct {
    sample_rows hits;
    double guess;     /* The pass rate that is expected of the predicates which were run on the sample. */
    double unsampled; /* The pass rate of the others. */
} verdict;

typedef struct {
    const wn_estimator *estimator;
    const wn_scan *scan;
    uint32_t sample_count;
    verdict *verdicts; /* By predicate. */
} sampler;

static double width_of(wn_range range) { return range.min > range.max ? 1 : (double)wn_range_span(range) + 1; }

double wn_column_spread(const wn_table *table, const wn_table_column *facts) {
    if (facts->is_sorted) return fmin(1, (double)WN_BATCH_ROWS / (double)table->row_count);
    const uint32_t count = WN_MIN(table->row_group_count, SPREAD_BLOCKS);
    double covered = 0;
    for (uint64_t i = 0; i < count; i++) {
        covered += width_of(facts->blocks[i * table->row_group_count / count].synopsis.range);
    }
    return count == 0 ? 1 : fmin(1, covered / count / width_of(facts->range));
}

static void set_bounds(wn_type type, wn_range range, wn_value_estimate *value) {
    if (range.min > range.max) return;
    const bool is_float = wn_type_is_float(type);
    value->low = is_float ? wn_float_of_key((int64_t)range.min) : wn_number_of(type, (wn_value){.integer = range.min});
    value->high = is_float ? wn_float_of_key((int64_t)range.max) : wn_number_of(type, (wn_value){.integer = range.max});
    if (!isfinite(value->high - value->low)) value->low = value->high = 0;
}

static winnow_status describe_column(const sampler *s, wn_column_id column) {
    const wn_planning *planning = s->estimator->planning;
    const wn_table_column *facts;
    WN_TRY(wn_scan_column(planning, s->scan, column, &facts));
    const wn_type type = planning->query->columns.items[column].type;
    const double rows = wn_clamp_rows((double)s->scan->table->row_count);
    const bool is_discrete = facts->dictionary || wn_layout_is_integer(wn_type_layout(type));
    const double range = is_discrete ? width_of(facts->range) : INFINITY;
    wn_value_estimate *value = &s->estimator->columns[column];
    *value = wn_unknown_value(type, rows, facts->is_strictly_sorted ? rows : fmin(facts->estimated_distinct, range));
    value->null_fraction = (double)facts->null_count / rows;
    value->range = range;
    value->is_sorted = facts->is_sorted;
    value->is_plain_text &= !facts->dictionary;
    if (is_discrete) value->spread = wn_column_spread(s->scan->table, facts);
    if (wn_type_layout(type) != WN_LAYOUT_TEXT) set_bounds(type, facts->range, value);
    return WINNOW_OK;
}

static verdict passes_all(const sampler *s) {
    verdict all = {.guess = 1, .unsampled = 1};
    for (uint32_t word = 0; word < s->sample_count / 64; word++) all.hits.words[word] = UINT64_MAX;
    if (s->sample_count % 64) all.hits.words[s->sample_count / 64] = (UINT64_C(1) << s->sample_count % 64) - 1;
    return all;
}

static uint32_t hit_count(const verdict *v) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < SAMPLE_WORDS; word++) count += (uint32_t)__builtin_popcountll(v->hits.words[word]);
    return count;
}

/* The guess counts as two hits, so it decides only when the sample has few. */
static double sampled_pass_rate(const sampler *s, const verdict *v) {
    const double hits = hit_count(v);
    const double count = s->sample_count;
    if (s->sample_count == s->scan->table->row_count) return fmax(hits, 1) / fmax(count, 1);
    const double guess = fmax(v->guess, hits / (4 * count));
    return hits == count ? 1 : (hits + 2) / (count + 2 / guess);
}

static double pass_rate(const sampler *s, const verdict *v) { return sampled_pass_rate(s, v) * v->unsampled; }

static void conjoin(const sampler *s, verdict *all, const verdict *one) {
    for (uint32_t word = 0; word < SAMPLE_WORDS; word++) all->hits.words[word] &= one->hits.words[word];
    all->guess *= sampled_pass_rate(s, one);
    all->unsampled *= one->unsampled;
}

winnow_status wn_run_on_sample(const wn_planning *planning, const wn_scan *scan, const wn_expr *expr,
                               wn_vector *results, uint32_t *count) {
    wn_column_list columns = {0};
    *count = (uint32_t)WN_MIN(scan->table->row_count, WN_SAMPLE_ROWS);
    if (*count == 0) return WINNOW_OK;
    WN_TRY(wn_expr_collect_columns(planning->arena, expr, &columns, planning->err));
    wn_relation input = {.vector_count = columns.count, .row_count = *count};
    WN_NEW(input.vectors, columns.count, planning->arena, planning->err);
    for (uint32_t i = 0; i < columns.count; i++) {
        const wn_vector *sample;
        const uint32_t index = columns.items[i] - scan->first_column;
        if (index >= scan->table->definition.column_count) {
            *count = 0;
            return WINNOW_OK;
        }
        WN_TRY(wn_table_get_sample(scan->table, index, &sample, planning->err));
        input.vectors[i] = *sample;
    }
    if (wn_expr_calls_user_function(expr) ||
        wn_evaluate(&planning->evaluation, expr, columns, &input, results, &(winnow_error){0}) != WINNOW_OK)
        *count = 0;
    return WINNOW_OK;
}

static winnow_status judge(const sampler *s, const wn_expr *predicate, verdict *v) {
    const double guess = wn_estimate_pass_rate(s->estimator, predicate);
    wn_vector results;
    uint32_t count = 0;
    if (v - s->verdicts < MOST_SAMPLED_PREDICATES)
        WN_TRY(wn_run_on_sample(s->estimator->planning, s->scan, predicate, &results, &count));
    if (count == 0) {
        *v = passes_all(s);
        v->unsampled = guess;
        return WINNOW_OK;
    }
    *v = (verdict){.guess = guess, .unsampled = 1};
    for (uint32_t row = 0; row < s->sample_count; row++) {
        const bool is_true = wn_array_get(results.layout, results.values, row).integer != 0;
        v->hits.words[row / 64] |= (uint64_t)is_true << row % 64;
    }
    for (uint32_t word = 0; results.validity && word * 64 < s->sample_count; word++) {
        v->hits.words[word] &= results.validity[word];
    }
    return WINNOW_OK;
}

/* The rows of a dimension that pass often have neighboring keys, as the days of one year do. */
static winnow_status measure_span(const sampler *s, const verdict *all, wn_column_id column) {
    wn_value_estimate *value = &s->estimator->columns[column];
    if (!value->is_sorted || !isfinite(value->range) || hit_count(all) < SPAN_HITS) return WINNOW_OK;
    if (wn_scan_is_row_id(s->scan, column)) return WINNOW_OK;
    const wn_vector *sample;
    WN_TRY(wn_table_get_sample(s->scan->table, column - s->scan->first_column, &sample, s->estimator->planning->err));
    wn_range seen = WN_EMPTY_RANGE;
    for (uint32_t row = 0; row < s->sample_count; row++) {
        if (!wn_bit_get(all->hits.words, row)) continue;
        const wn_int128 key = wn_array_get(sample->layout, sample->values, row).integer;
        seen = wn_range_hull(seen, (wn_range){key, key});
    }
    value->span = fmin(1, width_of(seen) / value->range);
    return WINNOW_OK;
}

/* Leaves a column with the values that pass, and lets the predicates on it alone skip blocks. */
static void narrow_column(const sampler *s, wn_column_id column, wn_estimate *estimate) {
    wn_value_estimate *value = &s->estimator->columns[column];
    verdict own = passes_all(s);
    uint32_t own_count = 0;
    for (uint32_t i = 0; i < s->scan->predicates.count; i++) {
        const wn_expr *predicate = s->scan->predicates.items[i];
        if (!wn_expr_depends_only_on(predicate, column)) continue;
        if (own_count++ == 0) own = s->verdicts[i];
        else conjoin(s, &own, &s->verdicts[i]);
    }
    if (own_count > 0) {
        const double rate = pass_rate(s, &own);
        estimate->as.scan.read_fraction *= fmin(1, rate + value->spread);
        value->domain = value->distinct = fmax(1, value->domain * rate);
        value->rows = fmax(value->distinct, value->rows * rate);
    }
    value->distinct = wn_clamp(wn_distinct_among(value, estimate->rows), 1, estimate->rows);
    value->rows = estimate->rows;
}

winnow_status wn_estimate_scan(const wn_estimator *estimator, wn_plan *plan) {
    const wn_planning *planning = estimator->planning;
    const wn_scan *scan = &plan->as.scan;
    wn_estimate *estimate = plan->estimate;
    sampler s = {estimator, scan, (uint32_t)WN_MIN(scan->table->row_count, WN_SAMPLE_ROWS)};
    WN_NEW_RAW(s.verdicts, scan->predicates.count, planning->arena, planning->err);
    wn_column_list read = {0};
    wn_column_list columns = {0};
    WN_APPEND_ALL(planning, read, plan->outputs);
    WN_EACH(predicate, scan->predicates) {
        WN_TRY(wn_expr_collect_columns(planning->arena, *predicate, &read, planning->err));
    }
    WN_EACH(column, read) {
        if (wn_plan_defines(plan, *column)) WN_APPEND(planning, columns, *column);
    }
    WN_EACH(column, columns) WN_TRY(describe_column(&s, *column));

    verdict all = passes_all(&s);
    for (uint32_t i = 0; i < scan->predicates.count; i++) {
        const wn_expr *predicate = scan->predicates.items[i];
        WN_TRY(judge(&s, predicate, &s.verdicts[i]));
        if (i == 0) all = s.verdicts[i];
        else conjoin(&s, &all, &s.verdicts[i]);
        const wn_scan_test test = {wn_expr_ns(estimator, predicate), pass_rate(&s, &s.verdicts[i])};
        WN_APPEND(planning, estimate->as.scan.tests, test);
    }
    estimate->rows = wn_clamp_rows((double)scan->table->row_count * pass_rate(&s, &all));
    estimate->as.scan.read_fraction = 1;
    if (scan->predicates.count > 0) {
        sample_rows *hits;
        WN_NEW_RAW(hits, 1, planning->arena, planning->err);
        *hits = all.hits;
        estimate->as.scan.sample_hits = hits->words;
    }
    WN_EACH(column, columns) {
        if (scan->predicates.count > 0) WN_TRY(measure_span(&s, &all, *column));
        narrow_column(&s, *column, estimate);
    }
    return WINNOW_OK;
}
