/* Estimates every node, orders each tree of joins, picks the joins' keys, and plans the runtime filters.
 *
 *   Join a.y = c.y                  Join key b.x = a.x
 *     Join a.x = b.x        =>        b
 *       a, b                          Join key a.y = c.y
 *     c                                 a, c
 *
 * Runtime filters point to nodes, so no later step may move one. */
#include "planner/rules/rules.h"

#include "core/interrupt.h"
#include "planner/cost/join_search.h"
#include "planner/filters/candidates.h"
#include "planner/filters/reducers.h"

/* Brings an exact number to a larger scale. A value too large for it equals nothing there, and becomes NULL. */
static winnow_status rescale(const wn_planning *planning, uint8_t scale, const wn_expr **expr, bool *may_add_nulls) {
    const wn_expr *operand = *expr;
    if (operand->type.scale >= scale) return WINNOW_OK;
    uint32_t digits = 1;
    while (wn_power_of_ten(digits) <= wn_type_range(operand->type).max) digits++;
    digits += (uint32_t)(scale - operand->type.scale);
    const bool may_overflow = digits > WN_MAX_PRECISION;
    *may_add_nulls |= may_overflow;
    const wn_expr cast = {WN_EXPR_CAST, WN_DECIMAL_TYPE(WN_MIN(digits, WN_MAX_PRECISION), scale), operand->position, 1,
                          &operand,     .as.cast = may_overflow ? WN_CAST_TRY : WN_CAST_EXPLICIT};
    return wn_expr_create(planning->arena, cast, expr, planning->err);
}

/* A key that can fail takes in the earlier conditions on its own input, and is NULL where they are not true. */
static winnow_status guard_key(const wn_planning *planning, const wn_plan *join, uint32_t input, const wn_expr **key,
                               bool *may_add_nulls) {
    if (!wn_expr_can_fail(*key)) return WINNOW_OK;
    wn_expr_list guards = {0};
    WN_EACH(condition, join->as.join.conditions) {
        if (!wn_expr_reads(*condition, join->inputs.items[1 - input]) && !wn_expr_is_volatile(*condition))
            WN_APPEND(planning, guards, *condition);
    }
    if (guards.count == 0) return WINNOW_OK;
    const wn_expr *all;
    *may_add_nulls = true;
    WN_TRY(wn_expr_combine(planning, WN_EXPR_AND, guards, &all));
    return wn_expr_only_where(planning, all, key);
}

static winnow_status add_condition(const wn_planning *planning, wn_plan *join, const wn_expr *condition) {
    const wn_expr *sides[2];
    /* Keys are evaluated for every row, so one that needs a guard is a key only where there is no other. */
    const bool is_guarded = join->as.join.keys.count > 0 && wn_expr_needs_guard(condition);
    if (!is_guarded && wn_join_equates(join, condition, sides)) {
        const bool null_safe = condition->as.comparison == WN_NOT_DISTINCT;
        const uint8_t scale = WN_MAX(sides[0]->type.scale, sides[1]->type.scale);
        bool may_add_nulls = false;
        for (uint32_t i = 0; i < 2; i++) {
            WN_TRY(guard_key(planning, join, i, &sides[i], &may_add_nulls));
            WN_TRY(rescale(planning, scale, &sides[i], &may_add_nulls));
        }
        if (!null_safe || !may_add_nulls) {
            WN_APPEND(planning, join->as.join.keys, (wn_join_key){sides[0], sides[1], null_safe});
            return WINNOW_OK;
        }
    }
    WN_APPEND(planning, join->as.join.conditions, condition);
    return WINNOW_OK;
}

/* Prefers the side that probes, whose columns no join has had to store. */
static const wn_expr *member_of(const wn_equality_class *class, const wn_join_tree *tree, wn_relation_set inner) {
    const wn_relation_set wanted = class->relations & inner;
    if (!(tree->set & wanted)) return NULL;
    while (tree->left) tree = tree->left->set & wanted ? tree->left : tree->right;
    const wn_class_member *member = class->members.items;
    while (wn_only(member->relation) != tree->set) member++;
    return member->expr;
}

static winnow_status add_equalities(const wn_join_graph *graph, const wn_join_tree *tree, wn_plan *join) {
    const wn_planning *planning = graph->model->estimator.planning;
    WN_EACH(class, graph->classes) {
        const wn_expr *left = member_of(class, tree->left, ~graph->attached);
        const wn_expr *right = member_of(class, tree->right, ~graph->attached);
        if (!left || !right) continue;
        const wn_expr *equality;
        WN_TRY(wn_expr_compare(planning->arena, WN_EQUAL, left, right, &equality, planning->err));
        WN_TRY(add_condition(planning, join, equality));
    }
    return WINNOW_OK;
}

static winnow_status add_attachment(const wn_planning *planning, const wn_join *original, wn_plan *join) {
    join->as.join.mark = original->mark;
    join->as.join.mark_test = original->mark_test;
    wn_expr_list conjuncts = {0};
    WN_TRY(wn_expr_split_all(planning, original->conditions, &conjuncts));
    WN_EACH(conjunct, conjuncts) WN_TRY(add_condition(planning, join, *conjunct));
    return WINNOW_OK;
}

/* Above an inner join, both sides of a key have only the values that they share. */
static void narrow_key(const wn_estimator *estimator, const wn_plan *join, const wn_join_key *key) {
    if (key->left->kind != WN_EXPR_COLUMN || key->right->kind != WN_EXPR_COLUMN) return;
    wn_value_estimate *left = &estimator->columns[key->left->as.column];
    wn_value_estimate *right = &estimator->columns[key->right->as.column];
    const double rows = join->estimate->rows;
    left->distinct = right->distinct = fmin(rows, fmin(wn_distinct_among(left, rows), wn_distinct_among(right, rows)));
    left->rows = right->rows = rows;
}

/* Adds the join's candidate filters, and updates the estimates of its columns for the nodes above. */
static winnow_status finish_join(wn_cost_model *model, wn_plan *join) {
    const wn_estimator *estimator = &model->estimator;
    wn_column_list built = {0};
    WN_TRY(wn_add_candidates(model, join));
    WN_TRY(wn_plan_columns(estimator->planning, wn_right(join), &built));
    WN_EACH(column, built) estimator->columns[*column].is_sorted = false;
    if (join->as.join.kind == WN_JOIN_INNER)
        WN_EACH(key, join->as.join.keys) narrow_key(estimator, join, key);
    return WINNOW_OK;
}

/* Builds the tree's top join in `plan`. */
static winnow_status build_join(const wn_join_graph *graph, const wn_join_tree *tree, wn_plan *plan) {
    const wn_planning *planning = graph->model->estimator.planning;
    *plan = (wn_plan){WN_PLAN_JOIN, .as.join.kind = tree->shape.kind};
    const wn_join_tree *const inputs[] = {tree->left, tree->right};
    const wn_graph_relation *attached = NULL;
    for (uint32_t i = 0; i < 2; i++) {
        wn_plan *input = graph->relations.items[wn_first_of(inputs[i]->set)].plan;
        if (inputs[i]->left) {
            WN_NEW_RAW(input, 1, planning->arena, planning->err);
            WN_TRY(build_join(graph, inputs[i], input));
        }
        WN_APPEND(planning, plan->inputs, input);
        if (!attached) attached = wn_attached_alone(graph, inputs[i]->set);
    }
    WN_NEW(plan->estimate, 1, planning->arena, planning->err);
    *plan->estimate = (wn_estimate){wn_join_graph_rows(graph, tree->set), .as.join = tree->shape};
    WN_TRY(attached ? add_attachment(planning, &attached->join->as.join, plan) : add_equalities(graph, tree, plan));
    wn_expr_list after = {0};
    WN_EACH(predicate, graph->predicates) {
        if (!wn_predicate_joins(predicate, tree->left->set, tree->right->set)) continue;
        if (attached) WN_APPEND(planning, after, predicate->expr);
        else WN_TRY(add_condition(planning, plan, predicate->expr));
    }
    if (after.count == 0) return finish_join(graph->model, plan);
    WN_TRY(wn_plan_add_filter(planning, plan, after));
    plan->estimate = wn_left(plan)->estimate;
    return finish_join(graph->model, wn_left(plan));
}

static winnow_status plan_node(wn_cost_model *model, wn_plan *plan);

static winnow_status plan_graph(wn_cost_model *model, wn_plan *root) {
    wn_join_graph graph;
    const wn_join_tree *tree;
    const wn_column_list outputs = root->outputs;
    WN_TRY(wn_check_interrupt(model->estimator.planning->err));
    WN_TRY(wn_join_graph_extract(model, root, &graph));
    WN_EACH(relation, graph.relations) WN_TRY(plan_node(model, relation->plan));
    WN_TRY(wn_join_graph_estimate(&graph, outputs));
    WN_TRY(wn_join_search(&graph, &tree));
    const uint32_t first = model->filters.count;
    WN_TRY(build_join(&graph, tree, root));
    root->outputs = outputs;
    /* Joins further up cost this plan as a whole, so it needs a first choice of filters. */
    wn_plan_ns(model, root);
    for (uint32_t i = first; i < model->filters.count; i++) {
        wn_runtime_filter *filter = model->filters.items[i];
        filter->chosen = wn_filter_is_promising(model, filter->estimated_pass_rate);
    }
    return WINNOW_OK;
}

static winnow_status plan_node(wn_cost_model *model, wn_plan *plan) {
    if (wn_starts_join_graph(model, plan)) return plan_graph(model, plan);
    WN_EACH(input, plan->inputs) WN_TRY(plan_node(model, *input));
    WN_TRY(wn_estimate_node(&model->estimator, plan));
    if (plan->kind == WN_PLAN_SCAN || plan->kind == WN_PLAN_CTE_SCAN) wn_cost_model_note_scan(model, plan);
    return WINNOW_OK;
}

static winnow_status plan_query(const wn_planning *planning, wn_plan *root, bool reorders_joins) {
    wn_cost_model model;
    wn_plan_list roots = {0};
    WN_TRY(wn_cost_model_create(planning, &model));
    model.reorders_joins = reorders_joins;
    WN_TRY(wn_plan_roots(planning, root, &roots));
    WN_EACH(each, roots) WN_TRY(plan_node(&model, *each));
    wn_choose_filters(&model, roots);
    return wn_plan_reducers(&model, roots);
}

winnow_status wn_rule_order_joins(const wn_planning *planning, wn_plan *root) {
    return plan_query(planning, root, true);
}

winnow_status wn_rule_plan_joins_as_written(const wn_planning *planning, wn_plan *root) {
    return root->estimate ? WINNOW_OK : plan_query(planning, root, false);
}
