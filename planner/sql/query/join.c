/* Joins. One whose right side reads its left is an Apply. */
#include "planner/sql/query/from.h"

#include "planner/sql/query/condition.h"
#include "planner/sql/query/with.h"
#include "planner/sql/suggest.h"

typedef struct {
    const wn_scope *scope;
    wn_join_kind kind;
    wn_from_side left, right;
    bool is_lateral;
    wn_conjuncts conjuncts;
    wn_named_columns columns;  /* Of the whole join, starting with those of USING. */
    wn_column_list replaced;   /* The sides' columns that USING stands for. */
    wn_assignment_list merges; /* For the columns of USING that neither side has as they are. */
} join_builder;

static winnow_status check_names(const wn_scope *scope, const wn_from_side *left, const wn_from_side *right) {
    wn_from_item *const *items = scope->level->items.items;
    for (uint32_t r = right->first_item; r < right->end_item; r++) {
        for (uint32_t l = left->first_item; items[r]->name && l < left->end_item; l++) {
            if (!items[l]->name || !wn_name_is(items[l]->name, items[r]->name)) continue;
            return wn_fail(scope->binder->err, "42712", WN_NO_POSITION, "table name \"%s\" specified more than once",
                           items[r]->name);
        }
    }
    return WINNOW_OK;
}

static bool reads_left(const wn_scope *scope, const wn_from_side *left, const wn_from_side *right) {
    return wn_level_was_read(scope, right->first_read, scope->binder->reads.count, left->first_column,
                             right->first_column);
}

winnow_status wn_cross_join(const wn_scope *scope, wn_from_side *left, const wn_from_side *right) {
    WN_TRY(check_names(scope, left, right));
    left->end_item = right->end_item;
    const wn_plan_kind kind = reads_left(scope, left, right) ? WN_PLAN_APPLY : WN_PLAN_JOIN;
    return wn_plan_push_join(scope->binder, kind, WN_JOIN_INNER, right->plan, &left->plan);
}

/* Appends the columns that a star shows of the side, but for those of USING. */
static winnow_status list_columns(const join_builder *join, const wn_from_side *side, wn_named_columns *columns) {
    wn_binder *binder = join->scope->binder;
    for (uint32_t i = side->first_item; i < side->end_item; i++) {
        wn_from_item *item = join->scope->level->items.items[i];
        WN_EACH(column, item->columns) {
            if (!item->needs_qualifier && !wn_column_list_contains(join->replaced, column->id))
                WN_PUSH(*columns, binder->arena, binder->err, *column);
        }
    }
    return WINNOW_OK;
}

static winnow_status read_using_column(join_builder *join, const wn_from_side *side, const char *name,
                                       const wn_expr **expr) {
    wn_binder *binder = join->scope->binder;
    const char *which = side == &join->left ? "left" : "right";
    uint32_t count;
    const wn_named_column *column =
        wn_level_find_column(join->scope->level, side->first_item, side->end_item, name, &count);
    if (!column) {
        wn_named_columns candidates = {0};
        WN_TRY(list_columns(join, side, &candidates));
        wn_suggestion suggestion = {name};
        WN_EACH(candidate, candidates) wn_suggestion_consider(&suggestion, candidate->name);
        return wn_fail_suggesting(&suggestion, binder->err, "42703", WN_NO_POSITION,
                                  "column \"%s\" specified in USING clause does not exist in %s table", name, which);
    }
    if (count > 1) {
        return wn_fail(binder->err, "42702", WN_NO_POSITION,
                       "common column name \"%s\" appears more than once in %s table", name, which);
    }
    if (wn_column_list_contains(join->replaced, column->id)) {
        return wn_fail(binder->err, "42701", WN_NO_POSITION,
                       "column name \"%s\" appears more than once in USING clause", name);
    }
    WN_PUSH(join->replaced, binder->arena, binder->err, column->id);
    return wn_read_column(binder, column->id, expr);
}

static winnow_status add_using_column(join_builder *join, const char *name) {
    wn_binder *binder = join->scope->binder;
    const wn_expr *sides[2];
    WN_TRY(read_using_column(join, &join->left, name, &sides[0]));
    WN_TRY(read_using_column(join, &join->right, name, &sides[1]));
    const wn_expr *unified[] = {sides[0], sides[1]};
    WN_TRY(wn_unify(binder, unified, 2, 1, "JOIN/USING"));
    wn_conjunct equality = {0};
    WN_TRY(wn_make_comparison(binder, WN_EQUAL, sides[0], sides[1], WN_NO_POSITION, &equality.expr));
    WN_PUSH(join->conjuncts, binder->arena, binder->err, equality);

    const bool takes_right = join->kind == WN_JOIN_RIGHT || (join->kind == WN_JOIN_INNER && unified[0] != sides[0]);
    wn_assignment merge = {.expr = unified[takes_right]};
    if (join->kind == WN_JOIN_FULL) WN_TRY(wn_make_pair(binder, WN_EXPR_COALESCE, unified[0], unified[1], &merge.expr));
    if (merge.expr->kind == WN_EXPR_COLUMN) {
        merge.column = merge.expr->as.column;
    } else {
        WN_TRY(wn_add_column(binder, join->scope->level, name, merge.expr->type, &merge.column));
        WN_PUSH(join->merges, binder->arena, binder->err, merge);
    }
    WN_PUSH(join->columns, binder->arena, binder->err, (wn_named_column){name, merge.column});
    return WINNOW_OK;
}

static winnow_status bind_conditions(join_builder *join, const PgQuery__JoinExpr *node) {
    wn_nodes names = WN_NODES(node, using_clause);
    for (uint32_t i = 0; i < names.count; i++) {
        if (add_using_column(join, wn_name_at(names, i)) == WINNOW_OK) continue;
        wn_binder *binder = join->scope->binder;
        const wn_tokens *tokens;
        WN_TRY(wn_statement_tokens(binder, &tokens));
        return wn_fail_at(binder, wn_using_position(tokens, wn_node_position(node->rarg), wn_name_at(names, i)));
    }
    wn_named_columns candidates = {0};
    if (node->is_natural) WN_TRY(list_columns(join, &join->left, &candidates));
    WN_EACH(column, candidates) {
        uint32_t count;
        if (wn_level_find_column(join->scope->level, join->right.first_item, join->right.end_item, column->name,
                                 &count))
            WN_TRY(add_using_column(join, column->name));
    }
    wn_scope sides = *join->scope;
    sides.first_item = join->left.first_item;
    sides.end_item = join->right.end_item;
    return wn_bind_conjuncts(&sides, WN_CLAUSE_JOIN, node->quals, &join->conjuncts);
}

static bool steps_read(const join_builder *join, wn_steps steps, wn_column_id first, wn_column_id end) {
    WN_EACH(step, steps) {
        if (wn_level_was_read(join->scope, step->first_read, step->end_read, first, end)) return true;
    }
    return false;
}

/* The side that has all the columns which the steps read; NULL when they need both. */
static wn_from_side *side_for(join_builder *join, wn_steps steps) {
    if (!steps_read(join, steps, join->left.first_column, join->right.first_column)) return &join->right;
    return steps_read(join, steps, join->right.first_column, UINT32_MAX) ? NULL : &join->left;
}

/* The last resort for an outer join: the padded side, under the whole condition, runs for each row of the other. */
static winnow_status plan_as_apply(join_builder *join, const PgQuery__JoinExpr *node, wn_plan **plan) {
    wn_binder *binder = join->scope->binder;
    if (join->kind == WN_JOIN_FULL) {
        return wn_refuse(binder, wn_node_position(node->quals),
                         "a subquery in the condition of a FULL JOIN that reads both sides");
    }
    const bool is_left = join->kind == WN_JOIN_LEFT;
    wn_plan *padded = is_left ? join->right.plan : join->left.plan;
    WN_TRY(wn_plan_push_conjuncts(binder, join->conjuncts, &padded));
    *plan = is_left ? join->left.plan : join->right.plan;
    return wn_plan_push_join(binder, WN_PLAN_APPLY, WN_JOIN_LEFT, padded, plan);
}

/* An inner join can leave conjuncts with subqueries to filters above it. An outer join has them below. */
static winnow_status plan_join(join_builder *join, const PgQuery__JoinExpr *node, wn_plan **plan) {
    wn_binder *binder = join->scope->binder;
    wn_conjuncts rest = join->conjuncts;
    WN_EACH(conjunct, rest) {
        if (join->kind != WN_JOIN_INNER && !side_for(join, conjunct->steps)) return plan_as_apply(join, node, plan);
    }
    wn_expr_list conditions = {0};
    for (; rest.count > 0 && (join->kind != WN_JOIN_INNER || rest.items->steps.count == 0);
         rest.count--, rest.items++) {
        wn_from_side *side = side_for(join, rest.items->steps);
        if (side) WN_TRY(wn_plan_push_steps(binder, rest.items->steps, &side->plan));
        WN_PUSH(conditions, binder->arena, binder->err, rest.items->expr);
    }
    *plan = join->left.plan;
    WN_TRY(
        wn_plan_push_join(binder, join->is_lateral ? WN_PLAN_APPLY : WN_PLAN_JOIN, join->kind, join->right.plan, plan));
    (*plan)->as.join.conditions = conditions;
    return wn_plan_push_conjuncts(binder, rest, plan);
}

/* Without USING or an alias, the sides' own items serve. */
static winnow_status add_items(join_builder *join, const PgQuery__JoinExpr *node) {
    wn_level *level = join->scope->level;
    const uint32_t using_count = join->columns.count;
    if (using_count == 0 && !node->alias) return WINNOW_OK;
    WN_TRY(list_columns(join, &join->left, &join->columns));
    WN_TRY(list_columns(join, &join->right, &join->columns));
    for (uint32_t i = join->left.first_item; i < level->items.count; i++) level->items.items[i]->needs_qualifier = true;
    if (node->alias) {
        level->items.count = join->left.first_item;
    } else if (node->join_using_alias) {
        const wn_from_item merged = {.columns = {join->columns.items, using_count}, .needs_qualifier = true};
        WN_TRY(wn_scope_add_item(join->scope, merged, node->join_using_alias));
    }
    return wn_scope_add_item(join->scope, (wn_from_item){.columns = join->columns}, node->alias);
}

static wn_join_kind kind_of(const PgQuery__JoinExpr *node) {
    if (node->jointype == PG_QUERY__JOIN_TYPE__JOIN_LEFT) return WN_JOIN_LEFT;
    if (node->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT) return WN_JOIN_RIGHT;
    return node->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL ? WN_JOIN_FULL : WN_JOIN_INNER;
}

winnow_status wn_bind_join(const wn_scope *scope, const PgQuery__JoinExpr *node, wn_plan **plan) {
    wn_binder *binder = scope->binder;
    join_builder join = {scope, kind_of(node)};
    const bool pads_left = join.kind == WN_JOIN_RIGHT || join.kind == WN_JOIN_FULL;
    const bool pads_right = join.kind == WN_JOIN_LEFT || join.kind == WN_JOIN_FULL;
    WN_TRY(wn_bind_from_side(scope, node->larg, &join.left));
    if (pads_left) WN_TRY(wn_forbid_recursion(binder, join.left.working_table_scans, "an outer join"));
    WN_TRY(wn_bind_from_side(scope, node->rarg, &join.right));
    if (pads_right) WN_TRY(wn_forbid_recursion(binder, join.right.working_table_scans, "an outer join"));
    WN_TRY(check_names(scope, &join.left, &join.right));
    join.is_lateral = reads_left(scope, &join.left, &join.right);
    if (join.is_lateral && pads_left) {
        return wn_fail(binder->err, "42P10", wn_node_position(node->rarg),
                       "the combining JOIN type must be INNER or LEFT for a LATERAL reference");
    }
    WN_TRY(bind_conditions(&join, node));
    WN_TRY(plan_join(&join, node, plan));
    WN_TRY(wn_plan_push_project(binder, join.merges, plan));
    return add_items(&join, node);
}
