/* What can be proved of a plan's rows. */
#include "planner/rewrite/facts.h"

bool wn_plan_gives_one_row(const wn_plan *plan) {
    if (plan->kind == WN_PLAN_VALUES) return plan->as.values.row_count == 1;
    if (plan->kind == WN_PLAN_AGGREGATE) return plan->as.aggregate.keys.count == 0;
    if (plan->kind == WN_PLAN_PROJECT || plan->kind == WN_PLAN_SORT || plan->kind == WN_PLAN_WINDOW)
        return wn_plan_gives_one_row(wn_left(plan));
    if (!wn_plan_is_join(plan) || !wn_plan_gives_one_row(wn_left(plan))) return false;
    const wn_join *join = &plan->as.join;
    if (join->kind == WN_JOIN_SINGLE || join->kind == WN_JOIN_MARK) return true;
    return join->kind == WN_JOIN_INNER && join->conditions.count == 0 && wn_plan_gives_one_row(wn_right(plan));
}

bool wn_is_null_when_padded(const wn_expr *expr, const wn_plan *plan) {
    if (expr->kind == WN_EXPR_CONSTANT) return expr->as.constant.is_null;
    if (expr->kind == WN_EXPR_COLUMN) return wn_plan_gives(plan, expr->as.column);
    const bool is_strict = wn_expr_is_strict(expr);
    if (!is_strict && (expr->kind == WN_EXPR_IS_NULL || expr->kind == WN_EXPR_COMPARE || expr->kind == WN_EXPR_CALL))
        return false;
    /* A strict node needs one NULL argument. The others need every argument that can become their result. */
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        const bool is_condition = expr->kind == WN_EXPR_CASE && i % 2 == 0 && i + 1 < expr->argument_count;
        if (!is_condition && wn_is_null_when_padded(expr->arguments[i], plan) == is_strict) return is_strict;
    }
    return !is_strict;
}

winnow_status wn_expr_weaken(const wn_planning *planning, const wn_expr *expr, const wn_plan *relation,
                             const wn_expr **implied) {
    *implied = NULL;
    if (expr->kind != WN_EXPR_AND && expr->kind != WN_EXPR_OR) {
        if (wn_expr_reads_only(expr, relation) && !wn_expr_can_fail(expr) && !wn_expr_is_volatile(expr))
            *implied = expr;
        return WINNOW_OK;
    }
    wn_expr_list parts = {0};
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        const wn_expr *part;
        WN_TRY(wn_expr_weaken(planning, expr->arguments[i], relation, &part));
        if (part) WN_APPEND(planning, parts, part);
        else if (expr->kind == WN_EXPR_OR) return WINNOW_OK;
    }
    return parts.count == 0 ? WINNOW_OK : wn_expr_combine(planning, expr->kind, parts, implied);
}

static winnow_status prove_column_not_null(const wn_planning *planning, const wn_plan *plan, wn_column_id column,
                                           bool *is_proved);

static winnow_status prove_defined_not_null(const wn_planning *planning, const wn_plan *plan, wn_column_id column,
                                            bool *is_proved) {
    if (plan->kind == WN_PLAN_SCAN) {
        const wn_table_column *facts;
        WN_TRY(wn_scan_column(planning, &plan->as.scan, column, &facts));
        *is_proved = facts->null_count == 0;
        return WINNOW_OK;
    }
    *is_proved = plan->kind == WN_PLAN_SERIES;
    const wn_cte *cte = plan->kind == WN_PLAN_CTE_SCAN ? plan->as.cte_scan.cte : NULL;
    for (uint32_t i = 0; cte && cte->plan && i < cte->columns.count; i++) {
        if (plan->as.cte_scan.columns.items[i] == column)
            return prove_column_not_null(planning, cte->plan, cte->columns.items[i], is_proved);
    }
    const wn_expr *source = NULL;
    if (plan->kind == WN_PLAN_PROJECT) source = wn_assigned_expr(plan->as.project, column);
    if (plan->kind == WN_PLAN_AGGREGATE) source = wn_assigned_expr(plan->as.aggregate.keys, column);
    if (source && source->kind == WN_EXPR_COLUMN) return wn_prove_not_null(planning, wn_left(plan), source, is_proved);
    if (source) *is_proved = source->kind == WN_EXPR_CONSTANT && !source->as.constant.is_null;
    return WINNOW_OK;
}

static winnow_status prove_column_not_null(const wn_planning *planning, const wn_plan *plan, wn_column_id column,
                                           bool *is_proved) {
    if (wn_plan_defines(plan, column)) return prove_defined_not_null(planning, plan, column, is_proved);
    *is_proved = false;
    for (uint32_t i = 0; i < plan->inputs.count && !*is_proved; i++) {
        const bool is_intact =
            wn_plan_is_join(plan) ? wn_join_passes_filters(plan->as.join.kind, i) : wn_plan_passes_columns(plan, i);
        if (is_intact) WN_TRY(prove_column_not_null(planning, plan->inputs.items[i], column, is_proved));
    }
    return WINNOW_OK;
}

winnow_status wn_prove_not_null(const wn_planning *planning, const wn_plan *plan, const wn_expr *expr,
                                bool *is_proved) {
    if (expr->kind == WN_EXPR_COLUMN) return prove_column_not_null(planning, plan, expr->as.column, is_proved);
    *is_proved = expr->kind == WN_EXPR_CONSTANT ? !expr->as.constant.is_null
                                                : expr->kind == WN_EXPR_ARITHMETIC || expr->kind == WN_EXPR_COMPARE ||
                                                      (expr->kind == WN_EXPR_CAST && expr->as.cast != WN_CAST_TRY);
    for (uint32_t i = 0; i < expr->argument_count && *is_proved; i++) {
        WN_TRY(wn_prove_not_null(planning, plan, expr->arguments[i], is_proved));
    }
    return WINNOW_OK;
}

/* Supposes that two rows agree on some columns, and finds what else they agree on. */
typedef struct {
    const wn_planning *planning;
    bool *agrees;        /* By column. */
    wn_plan_list proved; /* The nodes of which the two hold the same row. */
    bool has_grown;
} closure;

static bool agrees_identically(const closure *c, const wn_expr *expr) {
    if (expr->kind == WN_EXPR_COLUMN) return c->agrees[expr->as.column] && wn_type_equals_identically(expr->type);
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!agrees_identically(c, expr->arguments[i])) return false;
    }
    return true;
}

static bool agrees(const closure *c, const wn_expr *expr) {
    if (expr->kind == WN_EXPR_COLUMN) return c->agrees[expr->as.column];
    return agrees_identically(c, expr) && !wn_expr_is_volatile(expr);
}

static void learn_column(closure *c, wn_column_id column) {
    c->has_grown |= !c->agrees[column];
    c->agrees[column] = true;
}

static void learn(closure *c, const wn_expr *expr) {
    if (expr->kind == WN_EXPR_COLUMN) learn_column(c, expr->as.column);
}

static void follow_equalities(closure *c, wn_expr_list predicates) {
    WN_EACH(predicate, predicates) {
        for (uint32_t i = 0; i < 2 && wn_expr_is_equality(*predicate); i++) {
            if (agrees(c, (*predicate)->arguments[i])) learn(c, (*predicate)->arguments[1 - i]);
        }
    }
}

/* Gives whether the rows agree on all of the assigned columns. */
static bool follow_assignments(closure *c, wn_assignment_list assignments) {
    bool all = true;
    WN_EACH(assignment, assignments) {
        if (c->agrees[assignment->column]) learn(c, assignment->expr);
        else if (agrees(c, assignment->expr)) learn_column(c, assignment->column);
        else all = false;
    }
    return all;
}

static winnow_status identifies_by_index(const closure *c, const wn_scan *scan, const wn_index_definition *index,
                                         bool *is_same) {
    *is_same = index->kind != WN_INDEX_PLAIN;
    for (uint32_t i = 0; i < index->key_count && *is_same; i++) {
        const wn_column_id column = scan->first_column + index->keys[i].column;
        const wn_table_column *facts = NULL;
        if (c->agrees[column]) WN_TRY(wn_scan_column(c->planning, scan, column, &facts));
        *is_same = facts && facts->null_count == 0;
    }
    return WINNOW_OK;
}

static winnow_status follow_scan(closure *c, const wn_scan *scan, bool *is_same) {
    const wn_table_definition *table = &scan->table->definition;
    follow_equalities(c, scan->predicates);
    *is_same = scan->has_row_id && c->agrees[scan->row_id];
    for (uint32_t i = 0; i < table->column_count && !*is_same; i++) {
        if (!c->agrees[scan->first_column + i]) continue;
        const wn_table_column *facts;
        WN_TRY(wn_scan_column(c->planning, scan, scan->first_column + i, &facts));
        *is_same = facts->is_strictly_sorted;
    }
    for (uint32_t i = 0; i < scan->table->index_count && !*is_same; i++) {
        WN_TRY(identifies_by_index(c, scan, &scan->table->indexes[i], is_same));
    }
    return WINNOW_OK;
}

static winnow_status follow(closure *c, const wn_plan *plan, bool *is_same);

/* What holds within a padded input does not hold beside its padding, so such an input is not followed. */
static winnow_status follow_join(closure *c, const wn_plan *plan, bool *is_same) {
    const wn_join *join = &plan->as.join;
    if (!wn_join_passes_filters(join->kind, 0)) return WINNOW_OK;
    const bool is_inner = join->kind == WN_JOIN_INNER && plan->kind == WN_PLAN_JOIN;
    if (is_inner) follow_equalities(c, join->conditions);
    WN_TRY(follow(c, wn_left(plan), is_same));
    bool has_one_match = join->kind != WN_JOIN_INNER && join->kind != WN_JOIN_LEFT;
    if (is_inner) WN_TRY(follow(c, wn_right(plan), &has_one_match));
    else if (*is_same && !has_one_match) WN_TRY(wn_prove_one_match(c->planning, plan, &has_one_match));
    *is_same &= has_one_match;
    return WINNOW_OK;
}

static bool keeps_one_row(const wn_limit *limit) {
    int64_t skipped;
    int64_t last;
    return wn_limit_bounds(limit, &skipped, &last) && last >= 0 && last - WN_MAX(skipped, 0) <= 1 && !limit->with_ties;
}

static winnow_status follow_node(closure *c, const wn_plan *plan, bool *is_same) {
    switch (plan->kind) {
    case WN_PLAN_SCAN: return follow_scan(c, &plan->as.scan, is_same);
    case WN_PLAN_VALUES: *is_same = plan->as.values.row_count <= 1; return WINNOW_OK;
    case WN_PLAN_SERIES: *is_same = c->agrees[plan->as.series.column]; return WINNOW_OK;
    case WN_PLAN_FILTER: follow_equalities(c, plan->as.filter); break;
    case WN_PLAN_PROJECT: follow_assignments(c, plan->as.project); break;
    case WN_PLAN_JOIN:
    case WN_PLAN_APPLY: return follow_join(c, plan, is_same);
    case WN_PLAN_AGGREGATE: *is_same = follow_assignments(c, plan->as.aggregate.keys); break;
    case WN_PLAN_LIMIT: *is_same = keeps_one_row(&plan->as.limit); break;
    case WN_PLAN_WINDOW:
    case WN_PLAN_SORT: break;
    case WN_PLAN_LOOKUP:
    case WN_PLAN_CTE_SCAN:
    case WN_PLAN_UNION_ALL:
    case WN_PLAN_RECURSIVE: return WINNOW_OK;
    }
    return *is_same ? WINNOW_OK : follow(c, wn_left(plan), is_same);
}

static winnow_status follow(closure *c, const wn_plan *plan, bool *is_same) {
    *is_same = wn_plan_list_contains(c->proved, plan);
    if (*is_same) return WINNOW_OK;
    WN_TRY(follow_node(c, plan, is_same));
    if (!*is_same) return WINNOW_OK;
    WN_APPEND(c->planning, c->proved, (wn_plan *)plan);
    wn_column_list columns = {0};
    WN_TRY(wn_plan_columns(c->planning, plan, &columns));
    WN_EACH(column, columns) learn_column(c, *column);
    return WINNOW_OK;
}

static winnow_status grow(closure *c, wn_arena *scratch, const wn_plan *plan, wn_expr_list known, const wn_expr *wanted,
                          bool *is_proved) {
    WN_NEW(c->agrees, c->planning->query->columns.count, scratch, c->planning->err);
    WN_EACH(expr, known) learn(c, *expr);
    do {
        c->has_grown = false;
        WN_TRY(follow(c, plan, is_proved));
    } while (c->has_grown && !*is_proved);
    if (wanted) *is_proved = agrees(c, wanted);
    return WINNOW_OK;
}

/* A long query has many columns and many proofs, so each proof's flags are freed at once. */
static winnow_status close_over(closure *c, const wn_plan *plan, wn_expr_list known, const wn_expr *wanted,
                                bool *is_proved) {
    wn_arena *scratch;
    WN_TRY(wn_arena_create(wn_arena_memory(c->planning->arena), &scratch, c->planning->err));
    const winnow_status status = grow(c, scratch, plan, known, wanted, is_proved);
    wn_arena_destroy(scratch);
    return status;
}

winnow_status wn_prove_determined(const wn_planning *planning, const wn_plan *plan, wn_expr_list known,
                                  const wn_expr *wanted, bool *is_proved) {
    return close_over(&(closure){planning}, plan, known, wanted, is_proved);
}

winnow_status wn_find_identified(const wn_planning *planning, const wn_plan *plan, wn_expr_list known,
                                 wn_plan_list *identified) {
    closure c = {planning};
    bool is_same;
    WN_TRY(close_over(&c, plan, known, NULL, &is_same));
    *identified = c.proved;
    return WINNOW_OK;
}

winnow_status wn_prove_one_match(const wn_planning *planning, const wn_plan *join, bool *is_proved) {
    wn_expr_list fixed = {0};
    WN_EACH(condition, join->as.join.conditions) {
        const wn_expr *sides[2];
        if (wn_join_equates(join, *condition, sides)) WN_APPEND(planning, fixed, sides[1]);
    }
    return wn_prove_determined(planning, wn_right(join), fixed, NULL, is_proved);
}

winnow_status wn_prove_mark_not_null(const wn_planning *planning, const wn_plan *join, bool *is_proved) {
    const wn_expr *test = join->as.join.mark_test;
    *is_proved = !test;
    if (!test) return WINNOW_OK;
    const wn_plan both = {WN_PLAN_JOIN, join->inputs, .as.join.kind = WN_JOIN_INNER};
    return wn_prove_not_null(planning, &both, test, is_proved);
}
