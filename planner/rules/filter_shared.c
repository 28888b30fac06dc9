/* Gives a shared CTE the OR of its readers' predicates, so that it leaves out the rows that none of them keeps.
 *
 *   Filter a.x = 1, Filter b.x > 9            Filter a.x = 1, Filter b.x > 9
 *     CteScan a, CteScan b            =>        CteScan a, CteScan b
 *       plan                                      Filter x = 1 OR x > 9
 *                                                   plan
 *
 * Every reader must have a predicate on its own columns that is not volatile and cannot fail. The readers keep theirs.
 */
#include "planner/rules/rules.h"

#include "planner/rewrite/facts.h"

/* Appends what the filter demands of its reader, in the CTE's own columns, if that is anything. */
static winnow_status add_demand(const wn_planning *planning, const wn_plan *filter, wn_expr_list *demands) {
    const wn_cte_scan *reader = &wn_left(filter)->as.cte_scan;
    const wn_expr *all;
    const wn_expr *demand;
    WN_TRY(wn_expr_combine(planning, WN_EXPR_AND, filter->as.filter, &all));
    WN_TRY(wn_expr_weaken(planning, all, wn_left(filter), &demand));
    if (!demand) return WINNOW_OK;
    wn_assignment_list renames = {0};
    WN_TRY(wn_assign_columns(planning, reader->columns, reader->cte->columns, &renames));
    WN_TRY(wn_expr_substitute(planning, renames, &demand));
    WN_APPEND(planning, *demands, demand);
    return WINNOW_OK;
}

static winnow_status filter_cte(const wn_planning *planning, wn_plan_list nodes, const wn_cte *cte) {
    wn_expr_list demands = {0};
    uint32_t reader_count = 0;
    WN_EACH(node, nodes) {
        reader_count += wn_plan_scans_cte(*node, cte);
        if ((*node)->kind == WN_PLAN_FILTER && wn_plan_scans_cte(wn_left(*node), cte))
            WN_TRY(add_demand(planning, *node, &demands));
    }
    if (demands.count < reader_count) return WINNOW_OK;
    const wn_expr *any;
    wn_expr_list predicates = {0};
    WN_TRY(wn_expr_combine(planning, WN_EXPR_OR, demands, &any));
    WN_TRY(wn_expr_split(planning, WN_EXPR_AND, any, &predicates));
    return wn_plan_add_filter(planning, cte->plan, predicates);
}

winnow_status wn_rule_filter_shared(const wn_planning *planning, wn_plan *root) {
    wn_plan_list nodes = {0};
    WN_LIST(const wn_cte *) ctes = {0};
    WN_TRY(wn_plan_nodes(planning, root, &nodes));
    for (uint32_t i = 0; i < nodes.count; i++) {
        const wn_cte *cte = wn_cte_ending_at(nodes, i);
        if (cte) WN_APPEND(planning, ctes, cte);
    }
    /* Filtering a CTE moves its top node, which may read another. */
    WN_EACH(cte, ctes) {
        nodes.count = 0;
        WN_TRY(wn_plan_nodes(planning, root, &nodes));
        WN_TRY(filter_cte(planning, nodes, *cte));
    }
    return WINNOW_OK;
}
