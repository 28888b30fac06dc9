/* The optimizer's rules, one to a file. The table in planner/optimize.c says which nodes each is given, and when. */
#pragma once

#include "planner/rewrite/plans.h"

/* Rewrites the plan in place. */
typedef winnow_status wn_rule(const wn_planning *planning, wn_plan *plan);

wn_rule wn_rule_aggregate_branches;
wn_rule wn_rule_aggregate_early;
wn_rule wn_rule_aggregate_sets;
wn_rule wn_rule_choose_lookups;
wn_rule wn_rule_copy_predicates;
wn_rule wn_rule_decorrelate;
wn_rule wn_rule_drop_group_keys;
wn_rule wn_rule_factor_or;
wn_rule wn_rule_fill_scans;
wn_rule wn_rule_filter_shared;
wn_rule wn_rule_fold_constants;
wn_rule wn_rule_hoist_projections;
wn_rule wn_rule_isolate_lookups;
wn_rule wn_rule_keep_extremes;
wn_rule wn_rule_limit_branches;
wn_rule wn_rule_mark_to_semi;
wn_rule wn_rule_merge_aggregates;
wn_rule wn_rule_order_joins;
wn_rule wn_rule_outer_to_inner;
wn_rule wn_rule_plan_joins_as_written;
wn_rule wn_rule_propagate_empty;
wn_rule wn_rule_prune_columns;
wn_rule wn_rule_push_filters;
wn_rule wn_rule_remove_implied_joins;
wn_rule wn_rule_remove_renames;
wn_rule wn_rule_remove_unread_joins;
wn_rule wn_rule_separate_distinct;
wn_rule wn_rule_set_outputs;
wn_rule wn_rule_simplify_predicates;
wn_rule wn_rule_split_distinct;
wn_rule wn_rule_split_marks;
wn_rule wn_rule_split_or;
wn_rule wn_rule_use_not_null;
wn_rule wn_rule_use_unique_keys;
