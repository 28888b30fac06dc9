/* Builds logical expressions, among them the condition under which a row reaches an expression. */
#include "planner/sql/expr/expression.h"

#include "planner/sql/query/grouping.h"

enum { MAX_SHARED_NODES = 200 };

winnow_status wn_make_logic(wn_binder *binder, wn_expr_kind kind, wn_expr_list operands, const wn_expr **expr) {
    return wn_expr_logic(binder->arena, kind, operands.items, operands.count, expr, binder->err);
}

winnow_status wn_make_pair(wn_binder *binder, wn_expr_kind kind, const wn_expr *left, const wn_expr *right,
                           const wn_expr **expr) {
    const wn_expr *const operands[] = {left, right};
    return wn_expr_create(binder->arena, (wn_expr){kind, left->type, left->position, 2, .arguments = operands}, expr,
                          binder->err);
}

winnow_status wn_wrap(wn_binder *binder, wn_expr_kind kind, const wn_expr **expr) {
    return wn_expr_logic(binder->arena, kind, expr, 1, expr, binder->err);
}

winnow_status wn_wrap_not_null(wn_binder *binder, const wn_expr **expr) {
    WN_TRY(wn_wrap(binder, WN_EXPR_IS_NULL, expr));
    return wn_wrap(binder, WN_EXPR_NOT, expr);
}

winnow_status wn_wrap_is(wn_binder *binder, bool value, const wn_expr **expr) {
    const wn_expr *constant;
    WN_TRY(wn_make_integer(binder, WINNOW_BOOLEAN, value, &constant));
    return wn_expr_compare(binder->arena, WN_NOT_DISTINCT, *expr, constant, expr, binder->err);
}

winnow_status wn_make_if(wn_binder *binder, const wn_expr *condition, const wn_expr *then, const wn_expr *otherwise,
                         const wn_expr **expr) {
    if (!otherwise) WN_TRY(wn_make_null(binder, then->type, &otherwise));
    const wn_expr *const arguments[] = {condition, then, otherwise};
    const wn_expr choice = {WN_EXPR_CASE, then->type, then->position, 3, .arguments = arguments};
    return wn_expr_create(binder->arena, choice, expr, binder->err);
}

static winnow_status apply_test(wn_binder *binder, wn_guard_test test, const wn_expr **expr) {
    switch (test) {
    case WN_PASS_TRUE: return wn_wrap_is(binder, true, expr);
    case WN_PASS_NOT_TRUE:
    case WN_PASS_NOT_FALSE:
        WN_TRY(wn_wrap_is(binder, test == WN_PASS_NOT_TRUE, expr));
        return wn_wrap(binder, WN_EXPR_NOT, expr);
    case WN_PASS_NULL: WN_TRY(wn_settle_type(binder, expr)); return wn_wrap(binder, WN_EXPR_IS_NULL, expr);
    }
    WN_UNREACHABLE();
}

/* Outermost first: each test is itself safe only for the rows that pass those before it. */
static winnow_status list_tests(wn_binder *binder, const wn_guard *guard, wn_expr_list *tests) {
    if (!guard) return WINNOW_OK;
    WN_TRY(list_tests(binder, guard->outer, tests));
    for (uint32_t i = 0; i < guard->earlier->count; i++) {
        const wn_expr *test = guard->earlier->items[i];
        WN_TRY(apply_test(binder, guard->test, &test));
        WN_PUSH(*tests, binder->arena, binder->err, test);
    }
    return WINNOW_OK;
}

winnow_status wn_guard_condition(const wn_scope *scope, bool only_promised, const wn_expr **condition) {
    const wn_guard *guard = scope->guard;
    while (guard && (guard->earlier->count == 0 || (only_promised && !guard->is_promised))) guard = guard->outer;
    wn_expr_list tests = {0};
    WN_TRY(list_tests(scope->binder, guard, &tests));
    WN_EACH(test, tests) {
        if (wn_expr_is_volatile(*test)) tests.count = (uint32_t)(test - tests.items);
    }
    *condition = NULL;
    if (tests.count == 0) return WINNOW_OK;
    WN_TRY(wn_make_logic(scope->binder, WN_EXPR_AND, tests, condition));
    return wn_regroup(scope, condition);
}

winnow_status wn_share(const wn_scope *scope, const wn_expr **expr) {
    return wn_expr_fits(*expr, &(uint32_t){MAX_SHARED_NODES}) ? WINNOW_OK : wn_compute_in_step(scope, expr);
}

winnow_status wn_compute_in_step(const wn_scope *scope, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    wn_assignment assignment = {.expr = *expr};
    const wn_expr *guard;
    WN_TRY(wn_regroup(scope, &assignment.expr));
    WN_TRY(wn_guard_condition(scope, false, &guard));
    if (guard) WN_TRY(wn_make_if(binder, guard, assignment.expr, NULL, &assignment.expr));
    WN_TRY(wn_add_column(binder, scope->level, "operand", (*expr)->type, &assignment.column));
    wn_plan *project = NULL;
    WN_TRY(wn_plan_push(binder, WN_PLAN_PROJECT, &project));
    WN_PUSH(project->as.project, binder->arena, binder->err, assignment);
    WN_TRY(wn_scope_add_step(scope, project, scope->first_read));
    return wn_read_column(binder, assignment.column, expr);
}
