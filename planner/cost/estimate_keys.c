/* How many values a computed key takes, from running it on its table's sample. Its arguments' counts say little: a year
 * has far fewer values than a date. */
#include "planner/cost/estimate.h"
#include "planner/cost/sample_counts.h"

/* Looks through projections, and gives the scan that has all of the expression's columns, or NULL. */
static winnow_status find_scan(const wn_planning *planning, const wn_plan *plan, const wn_expr **expr,
                               const wn_plan **scan) {
    *scan = NULL;
    while (plan && plan->kind != WN_PLAN_SCAN) {
        if (plan->kind == WN_PLAN_PROJECT) {
            if (!wn_expr_can_substitute(plan->as.project, *expr)) return WINNOW_OK;
            WN_TRY(wn_expr_substitute(planning, plan->as.project, expr));
        }
        const wn_plan *below = NULL;
        for (uint32_t i = 0; i < plan->inputs.count && !below; i++) {
            if (wn_expr_reads_only(*expr, plan->inputs.items[i])) below = plan->inputs.items[i];
        }
        plan = below;
    }
    if (plan && wn_scan_can_test(plan, *expr)) *scan = plan;
    return WINNOW_OK;
}

/* Chao's estimate: the values seen once and twice tell how many were not seen. Infinite if most were seen once. */
static double extrapolate(const wn_sample_counts *tally) {
    double seen = 0;
    double once = 0;
    double twice = 0;
    for (uint32_t i = 0; i < WN_SAMPLE_COUNT_PLACES; i++) {
        seen += tally->counts[i] > 0;
        once += tally->counts[i] == 1;
        twice += tally->counts[i] == 2;
    }
    return once > 0.9 * tally->row_count ? INFINITY : seen + once * (once - 1) / (2 * (twice + 1));
}

winnow_status wn_sample_distinct(const wn_planning *planning, const wn_plan *plan, const wn_expr *expr,
                                 double *distinct) {
    const wn_plan *scan;
    wn_vector results;
    uint32_t count;
    *distinct = INFINITY;
    WN_TRY(find_scan(planning, plan, &expr, &scan));
    if (!scan || expr->kind == WN_EXPR_COLUMN || wn_expr_is_volatile(expr) || wn_expr_calls_user_function(expr))
        return WINNOW_OK;
    WN_TRY(wn_run_on_sample(planning, &scan->as.scan, expr, &results, &count));
    if (count == 0) return WINNOW_OK;
    wn_sample_counts *tally;
    WN_TRY(wn_sample_counts_create(planning, expr->type, &results, count, NULL, &tally));
    *distinct = extrapolate(tally) + (tally->row_count < count);
    return WINNOW_OK;
}
