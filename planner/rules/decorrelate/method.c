/* Costs are in nanoseconds. */
#include "planner/rules/decorrelate/method.h"

#include "planner/cost/estimate.h"
#include "planner/rewrite/aggregates.h"

enum { MOST_GUESSED_NODES = 200 };

static const double sorted_pair_ns = 40, aggregated_pair_ns = 2, grouped_pair_ns = 20;
static const double scan_start_ns = 50000, scanned_row_ns = 0.5, swept_row_ns = 80;
static const double unsampled_pass_rate = 0.1, most_values_to_gamble = 10000;

/* What the correlated predicates of a subquery on one table leave of it. */
typedef struct {
    uint32_t equalities, inequalities, others;
    double rows;
} correlation;

static winnow_status add_correlation(const wn_planning *planning, const wn_plan *left, const wn_plan *scan,
                                     const wn_expr *predicate, correlation *found) {
    if (!wn_expr_reads(predicate, left)) return WINNOW_OK;
    if (predicate->kind != WN_EXPR_COMPARE) {
        found->others++;
    } else if (!wn_expr_is_equality(predicate)) {
        found->inequalities++;
    } else {
        const wn_expr *column =
            wn_expr_only_column(predicate->arguments[!wn_expr_reads(predicate->arguments[0], scan)]);
        const wn_table_column *facts = NULL;
        if (column && wn_scan_can_test(scan, column))
            WN_TRY(wn_scan_column(planning, &scan->as.scan, column->as.column, &facts));
        found->rows = facts ? found->rows / fmax(facts->estimated_distinct, 1) : 0;
        found->equalities++;
    }
    return WINNOW_OK;
}

/* Or whatever else ends the chain. */
static const wn_plan *scan_under(const wn_plan *top) {
    const wn_plan *scan = wn_left(top);
    while (scan->kind == WN_PLAN_PROJECT || scan->kind == WN_PLAN_FILTER || scan->kind == WN_PLAN_SORT)
        scan = wn_left(scan);
    return scan;
}

/* As in "the last row before this one": a join would pair each value with a great part of the table, and sort or
 * aggregate the pairs, where a scan for each value skips. Equalities alone make each row part of one pair at most.
 * Other conditions may leave a narrow band or a wide one; but a limit without a sort stops its scan early in a wide
 * one. */
static winnow_status is_cheaper_for_each_value(const wn_planning *planning, const wn_plan *left, const wn_plan *top,
                                               double value_count, bool *result) {
    const wn_plan *scan = scan_under(top);
    *result = false;
    const bool is_limit = top->kind == WN_PLAN_LIMIT;
    if (scan->kind != WN_PLAN_SCAN || (is_limit ? !top->as.limit.count : top->as.aggregate.keys.count > 0))
        return WINNOW_OK;
    const double rows = (double)scan->as.scan.table->row_count;
    correlation found = {.rows = rows};
    bool stops_early = is_limit && value_count <= most_values_to_gamble;
    for (const wn_plan *node = top; node != scan; node = wn_left(node)) {
        stops_early &= node->kind != WN_PLAN_SORT;
        if (node->kind != WN_PLAN_FILTER) continue;
        WN_EACH(predicate, node->as.filter) WN_TRY(add_correlation(planning, left, scan, *predicate, &found));
    }
    const bool is_wide = found.others == 0 && (found.inequalities == 1 || found.inequalities + found.equalities == 0);
    *result = (is_wide || (stops_early && found.equalities == 0)) &&
              found.rows * (is_limit ? sorted_pair_ns : aggregated_pair_ns) > scan_start_ns + rows * scanned_row_ns;
    return WINNOW_OK;
}

/* A plan's rows, as a share of its largest input's. */
typedef struct {
    double rows, share;
} size_guess;

static winnow_status guess_pass_rate(const wn_planning *planning, const wn_plan *input, const wn_expr *predicate,
                                     double *rate) {
    wn_vector results;
    uint32_t count = 0;
    if (input->kind == WN_PLAN_SCAN && !wn_expr_is_volatile(predicate))
        WN_TRY(wn_run_on_sample(planning, &input->as.scan, predicate, &results, &count));
    uint32_t passing = 0;
    for (uint32_t row = 0; row < count; row++) {
        const wn_datum result = wn_vector_get(&results, row);
        passing += !result.is_null && result.value.integer;
    }
    *rate = count ? (double)passing / count : unsampled_pass_rate;
    return WINNOW_OK;
}

/* `room` is how many more nodes may be visited, since shared ones are visited once for each path to them. */
static winnow_status guess_size(const wn_planning *planning, const wn_plan *plan, uint32_t *room, size_guess *size) {
    if (plan->kind == WN_PLAN_CTE_SCAN && plan->as.cte_scan.cte->plan) plan = plan->as.cte_scan.cte->plan;
    *size = (size_guess){plan->kind == WN_PLAN_SCAN ? (double)plan->as.scan.table->row_count : 1, 1};
    if (*room == 0) return WINNOW_OK;
    --*room;
    const bool keeps_left = wn_plan_is_join(plan) && wn_join_side_of(plan->as.join.kind, 0).keeps_unmatched;
    for (uint32_t i = 0; i < (keeps_left ? 1 : plan->inputs.count); i++) {
        size_guess part;
        WN_TRY(guess_size(planning, plan->inputs.items[i], room, &part));
        *size = (size_guess){fmax(size->rows, part.rows), size->share * part.share};
    }
    int64_t skipped;
    int64_t last;
    if (plan->kind == WN_PLAN_LIMIT && wn_limit_bounds(&plan->as.limit, &skipped, &last) && last >= 0)
        size->rows = fmin(size->rows, (double)last / fmax(size->share, 1e-9));
    for (uint32_t i = 0; plan->kind == WN_PLAN_FILTER && i < plan->as.filter.count; i++) {
        double rate;
        WN_TRY(guess_pass_rate(planning, wn_left(plan), plan->as.filter.items[i], &rate));
        size->share *= rate;
    }
    if (plan->kind != WN_PLAN_AGGREGATE) return WINNOW_OK;
    wn_expr_list keys = {0};
    wn_grouping_size groups = {0};
    WN_EACH(key, plan->as.aggregate.keys) WN_APPEND(planning, keys, key->expr);
    WN_TRY(wn_guess_grouping(planning, wn_left(plan), keys, &groups));
    *size = (size_guess){fmin(groups.groups, size->rows * size->share), 1};
    return WINNOW_OK;
}

/* How many rows the plan gives, and how many distinct keys among them. */
static winnow_status guess_rows(const wn_planning *planning, wn_plan *plan, wn_expr_list keys,
                                wn_grouping_size *guess) {
    size_guess size;
    *guess = (wn_grouping_size){0};
    WN_TRY(guess_size(planning, plan, &(uint32_t){MOST_GUESSED_NODES}, &size));
    WN_TRY(wn_guess_grouping(planning, plan, keys, guess));
    const double rows = size.rows * size.share;
    const bool is_traced = guess->groups > 1 || keys.count == 0;
    *guess = (wn_grouping_size){fmax(is_traced ? fmin(guess->groups, rows) : rows, 1), rows};
    return WINNOW_OK;
}

/* The share of its table that a scan for one value reads. The nearest row and the extreme of the bounded column are
 * found in the blocks that hold the bound. */
static winnow_status guess_read_share(const wn_planning *planning, const wn_sweep *sweep, double *share) {
    const wn_plan *scan = scan_under(sweep->top);
    const wn_expr *bounded = wn_expr_only_column(sweep->inequality->arguments[0]);
    *share = 1;
    if (!bounded || !wn_scan_can_test(scan, bounded) || wn_type_layout(bounded->type) == WN_LAYOUT_TEXT)
        return WINNOW_OK;
    for (uint32_t i = 0; sweep->top->kind == WN_PLAN_AGGREGATE && i < sweep->top->as.aggregate.aggregates.count; i++) {
        const wn_aggregate_kind kind = sweep->top->as.aggregate.aggregates.items[i].function->kind;
        if (kind == WN_AGGREGATE_SUM || kind == WN_AGGREGATE_OTHER) return WINNOW_OK;
    }
    const wn_table_column *facts;
    WN_TRY(wn_scan_column(planning, &scan->as.scan, bounded->as.column, &facts));
    *share = wn_column_spread(scan->as.scan.table, facts);
    return WINNOW_OK;
}

static winnow_status does_sweep_pay(const wn_planning *planning, const wn_sweep *sweep, double value_count,
                                    bool repeats, bool *pays) {
    wn_expr_list keys = {0};
    WN_EACH(equality, sweep->equalities) WN_APPEND(planning, keys, (*equality)->arguments[0]);
    wn_grouping_size inner;
    WN_TRY(guess_rows(planning, sweep->rows, keys, &inner));
    double read_share = 1;
    if (repeats) WN_TRY(guess_read_share(planning, sweep, &read_share));
    const double partners = inner.rows / inner.groups / 2;
    const double value_ns = repeats ? scan_start_ns + inner.rows * read_share * scanned_row_ns
                                    : partners * (sweep->top->kind == WN_PLAN_LIMIT ? sorted_pair_ns : grouped_pair_ns);
    *pays = value_count * value_ns > (inner.rows + value_count) * swept_row_ns;
    return WINNOW_OK;
}

winnow_status wn_choose_domain_method(const wn_planning *planning, wn_plan *top, wn_plan *left,
                                      wn_column_list correlated, wn_domain_method *method, wn_sweep *sweep) {
    wn_expr_list values = {0};
    WN_EACH(column, correlated) {
        const wn_expr *value;
        WN_TRY(wn_query_column_expr(planning->query, *column, &value, planning->err));
        WN_APPEND(planning, values, value);
    }
    wn_grouping_size outer;
    bool repeats;
    WN_TRY(guess_rows(planning, left, values, &outer));
    WN_TRY(is_cheaper_for_each_value(planning, left, top, outer.groups, &repeats));
    WN_TRY(wn_sweep_find(planning, top, left, sweep));
    bool sweeps = sweep->top != NULL;
    if (sweeps) WN_TRY(does_sweep_pay(planning, sweep, outer.groups, repeats, &sweeps));
    *method = repeats ? WN_DOMAIN_REPEAT : WN_DOMAIN_JOIN;
    if (sweeps) *method = WN_DOMAIN_SWEEP;
    return WINNOW_OK;
}
