/* Runs the rules in order. */
#include "planner/optimize.h"

#include "core/interrupt.h"
#include "planner/rewrite/verify.h"
#include "planner/rules/rules.h"

enum { VERIFIES_PLANS = __has_feature(address_sanitizer) };

typedef enum {
    EACH_NODE, /* Inputs first. */
    EACH_ROOT, /* The plans of the CTEs, then the query's. */
    WHOLE_QUERY,
} rule_scope;

typedef struct {
    const char *name;
    wn_rule *rule;
    rule_scope scope;
    bool is_required; /* For execution, and so never switched off. */
} step;

/* In run order. A rule may run more than once, and its name switches off every run. */
static const step steps[] = {
    {"aggregate_sets", wn_rule_aggregate_sets, EACH_NODE},
    /* Predicates go down first, so that a subquery is decorrelated against a filtered input. */
    {"fold_constants", wn_rule_fold_constants, EACH_NODE},
    {"factor_or", wn_rule_factor_or, EACH_NODE},
    {"remove_renames", wn_rule_remove_renames, WHOLE_QUERY},
    {"push_filters", wn_rule_push_filters, EACH_ROOT},
    {"mark_to_semi", wn_rule_mark_to_semi, EACH_NODE},
    {"decorrelate", wn_rule_decorrelate, EACH_NODE},
    /* Joins become as free to move as they can, and predicates follow. */
    {"remove_renames", wn_rule_remove_renames, WHOLE_QUERY},
    {"remove_implied_joins", wn_rule_remove_implied_joins, EACH_ROOT},
    {"use_unique_keys", wn_rule_use_unique_keys, EACH_NODE},
    {"outer_to_inner", wn_rule_outer_to_inner, EACH_ROOT},
    {"push_filters", wn_rule_push_filters, EACH_ROOT},
    {"simplify_predicates", wn_rule_simplify_predicates, EACH_NODE},
    {"propagate_empty", wn_rule_propagate_empty, EACH_NODE},
    {"keep_extremes", wn_rule_keep_extremes, EACH_NODE},
    {"split_marks", wn_rule_split_marks, EACH_NODE},
    {"filter_shared", wn_rule_filter_shared, WHOLE_QUERY},
    {"split_or", wn_rule_split_or, EACH_NODE},
    {"isolate_lookups", wn_rule_isolate_lookups, EACH_NODE},
    {"fold_constants", wn_rule_fold_constants, EACH_NODE},
    {"push_filters", wn_rule_push_filters, EACH_ROOT},
    /* Aggregates and limits. */
    {"aggregate_early", wn_rule_aggregate_early, EACH_NODE},
    {"separate_distinct", wn_rule_separate_distinct, EACH_NODE},
    {"split_distinct", wn_rule_split_distinct, EACH_NODE},
    {"use_not_null", wn_rule_use_not_null, EACH_NODE},
    {"merge_aggregates", wn_rule_merge_aggregates, EACH_NODE},
    {"drop_group_keys", wn_rule_drop_group_keys, EACH_NODE},
    {"aggregate_branches", wn_rule_aggregate_branches, EACH_NODE},
    {"limit_branches", wn_rule_limit_branches, EACH_NODE},
    {"remove_renames", wn_rule_remove_renames, WHOLE_QUERY},
    /* What is left is handed to the cost model. */
    {"prune_columns", wn_rule_prune_columns, WHOLE_QUERY},
    {"remove_unread_joins", wn_rule_remove_unread_joins, WHOLE_QUERY},
    {"hoist_projections", wn_rule_hoist_projections, EACH_NODE},
    {"fill_scans", wn_rule_fill_scans, EACH_NODE},
    {"copy_predicates", wn_rule_copy_predicates, EACH_NODE},
    {"simplify_predicates", wn_rule_simplify_predicates, EACH_NODE},
    {"propagate_empty", wn_rule_propagate_empty, EACH_NODE},
    {"set_outputs", wn_rule_set_outputs, WHOLE_QUERY, .is_required = true},
    {"order_joins", wn_rule_order_joins, WHOLE_QUERY},
    {"plan_joins_as_written", wn_rule_plan_joins_as_written, WHOLE_QUERY, .is_required = true},
    {"set_outputs", wn_rule_set_outputs, WHOLE_QUERY, .is_required = true},
    {"choose_lookups", wn_rule_choose_lookups, EACH_NODE},
};

static bool is_first_run(uint32_t position) {
    if (steps[position].is_required) return false;
    for (uint32_t i = 0; i < position; i++) {
        if (steps[i].rule == steps[position].rule) return false;
    }
    return true;
}

static const step *named_step(uint32_t index) {
    for (uint32_t position = 0; position < WN_COUNT_OF(steps); position++) {
        if (is_first_run(position) && index-- == 0) return &steps[position];
    }
    return NULL;
}

const char *wn_rule_name(uint32_t index) {
    const step *named = named_step(index);
    return named ? named->name : NULL;
}

static bool is_disabled(const wn_settings *settings, wn_rule *rule) {
    for (uint64_t rest = settings->disabled_rules; rest; rest &= rest - 1) {
        const step *named = named_step((uint32_t)__builtin_ctzll(rest));
        if (!named) break;
        if (named->rule == rule) return true;
    }
    return false;
}

static winnow_status run_step(const wn_planning *planning, const step *next, wn_plan_list *plans) {
    wn_plan *root = planning->query->root;
    plans->count = 0;
    switch (next->scope) {
    case EACH_NODE: WN_TRY(wn_plan_nodes(planning, root, plans)); break;
    case EACH_ROOT: WN_TRY(wn_plan_roots(planning, root, plans)); break;
    case WHOLE_QUERY: return next->rule(planning, root);
    }
    WN_EACH(plan, *plans) WN_TRY(next->rule(planning, *plan));
    return WINNOW_OK;
}

winnow_status wn_optimize(const wn_optimizer *optimizer, winnow_error *err) {
    const wn_settings *settings = optimizer->settings;
    const wn_planning planning = {optimizer->query, optimizer->query->arena, settings, optimizer->evaluation, err};
    wn_plan_list plans = {0};
    for (uint32_t i = 0; i < WN_COUNT_OF(steps); i++) {
        if (is_disabled(settings, steps[i].rule)) continue;
        WN_TRY(wn_check_interrupt(err));
        WN_TRY(run_step(&planning, &steps[i], &plans));
        if (!VERIFIES_PLANS) continue;
        const bool is_finished = i + 2 >= WN_COUNT_OF(steps); /* The last step keeps the outputs as they are. */
        WN_TRY(wn_verify_plan(&planning, steps[i].name, is_finished));
    }
    return WINNOW_OK;
}
