/* A row of an input that a join does not keep unmatched affects nothing unless the other input has its keys. Those
 * keys are among the values of any scan that they can be traced to, whatever else lies between. */
#include "planner/filters/transfers.h"

#include "planner/rewrite/facts.h"

static const wn_origin *origin_in(wn_origin_list origins, const wn_plan *scan) {
    WN_EACH(origin, origins) {
        if (origin->scan == scan) return origin;
    }
    return NULL;
}

static winnow_status trace_keys(const wn_planning *planning, wn_plan *plan, wn_expr_list values, wn_plan_kind kind,
                                bool only_whole, wn_keyed_scans *scans) {
    wn_origin_list *origins;
    WN_NEW(origins, values.count, planning->arena, planning->err);
    for (uint32_t i = 0; i < values.count; i++)
        WN_TRY(wn_trace_value(planning, plan, values.items[i], kind, &origins[i]));
    WN_EACH(first, origins[0]) {
        wn_reducer_branch found = {first->scan};
        for (uint32_t i = 0; i < values.count; i++) {
            const wn_origin *origin = origin_in(origins[i], first->scan);
            if (origin && !(only_whole && origin->is_partial)) WN_APPEND(planning, found.keys, origin->expr);
        }
        if (found.keys.count == values.count) WN_APPEND(planning, *scans, found);
    }
    return WINNOW_OK;
}

winnow_status wn_trace_keys(const wn_planning *planning, wn_plan *plan, wn_expr_list values, wn_plan_kind kind,
                            wn_keyed_scans *scans) {
    return trace_keys(planning, plan, values, kind, false, scans);
}

/* Appends scans that together hold every value of the plan's rows, following each branch of a union. */
static winnow_status cover(const wn_planning *planning, wn_plan *plan, const wn_expr *value, wn_keyed_scans *scans,
                           bool *is_covered) {
    if (plan->kind == WN_PLAN_SCAN) {
        const uint32_t before = scans->count;
        WN_TRY(wn_trace_keys(planning, plan, (wn_expr_list){&value, 1}, WN_PLAN_SCAN, scans));
        *is_covered = scans->count > before;
        return WINNOW_OK;
    }
    *is_covered = false;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        const wn_expr *crossed;
        WN_TRY(wn_cross_node(planning, plan, i, value, &crossed));
        *is_covered = false;
        if (crossed) WN_TRY(cover(planning, plan->inputs.items[i], crossed, scans, is_covered));
        if (plan->kind == WN_PLAN_UNION_ALL ? !*is_covered : crossed != NULL) break;
    }
    return WINNOW_OK;
}

static winnow_status add_transfer(const wn_planning *planning, const wn_plan *join, uint32_t input,
                                  const wn_expr_list sides[2], wn_plan_kind consumer_kind,
                                  wn_transfer_list *transfers) {
    wn_transfer transfer = {0};
    wn_plan *other = join->inputs.items[1 - input];
    wn_keyed_scans scans = {0};
    WN_TRY(wn_trace_keys(planning, join->inputs.items[input], sides[input], consumer_kind, &transfer.consumers));
    if (transfer.consumers.count == 0) return WINNOW_OK;
    WN_TRY(trace_keys(planning, other, sides[1 - input], WN_PLAN_SCAN, true, &scans));
    WN_EACH(scan, scans) WN_APPEND(planning, transfer.sources, (wn_keyed_scans){scan, 1, 1});
    bool is_covered = false;
    if (scans.count == 0 && sides[0].count == 1)
        WN_TRY(cover(planning, other, sides[1 - input].items[0], &scans, &is_covered));
    if (is_covered) WN_APPEND(planning, transfer.sources, scans);
    if (transfer.sources.count) WN_APPEND(planning, *transfers, transfer);
    return WINNOW_OK;
}

/* An IN test depends on whether there are NULLs and rows at all, unless neither side can be NULL. */
static winnow_status add_mark_key(const wn_planning *planning, const wn_plan *join, wn_expr_list sides[2]) {
    const wn_expr *test = join->as.join.mark_test;
    const wn_expr *equal[2];
    if (!test || !wn_join_equates(join, test, equal) || equal[0]->type.scale != equal[1]->type.scale) return WINNOW_OK;
    for (uint32_t i = 0; i < 2; i++) {
        bool is_never_null;
        WN_TRY(wn_prove_not_null(planning, join->inputs.items[i], equal[i], &is_never_null));
        if (!is_never_null) return WINNOW_OK;
    }
    for (uint32_t i = 0; i < 2; i++) WN_APPEND(planning, sides[i], equal[i]);
    return WINNOW_OK;
}

winnow_status wn_find_transfers(const wn_planning *planning, const wn_plan *join, uint32_t input,
                                wn_plan_kind consumer_kind, wn_transfer_list *transfers) {
    if (join->kind != WN_PLAN_JOIN || wn_join_side_of(join->as.join.kind, input).keeps_unmatched) return WINNOW_OK;
    wn_expr_list sides[2] = {0};
    WN_EACH(key, join->as.join.keys) {
        if (key->null_safe) continue;
        WN_APPEND(planning, sides[0], key->left);
        WN_APPEND(planning, sides[1], key->right);
    }
    WN_TRY(add_mark_key(planning, join, sides));
    for (uint32_t i = 0; i < sides[0].count; i++) {
        const wn_expr_list one[] = {{&sides[0].items[i], 1}, {&sides[1].items[i], 1}};
        WN_TRY(add_transfer(planning, join, input, one, consumer_kind, transfers));
    }
    return sides[0].count > 1 ? add_transfer(planning, join, input, sides, consumer_kind, transfers) : WINNOW_OK;
}

winnow_status wn_add_late_risk(const wn_planning *planning, wn_plan *plan, const wn_plan *consumer,
                               wn_late_risk *risk) {
    for (; plan != consumer; plan = plan->inputs.items[wn_input_holding(plan, consumer)]) {
        risk->fails_on_partial |= risk->may_fail && (plan->kind == WN_PLAN_AGGREGATE || plan->kind == WN_PLAN_WINDOW);
        WN_TRY(wn_node_any_expr(planning, plan, wn_expr_needs_guard, &risk->may_fail));
    }
    return WINNOW_OK;
}
