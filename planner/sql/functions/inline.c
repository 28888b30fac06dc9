/* Runs the instructions on expressions instead of values. A branch runs all that follows it twice, once for each side:
 *
 *   y := x + 1; IF y > 9 THEN y := 9; END IF; RETURN y;     =>     CASE WHEN x + 1 > 9 THEN 9 ELSE x + 1 END
 *
 * A value that is read several times stays one object, which a program evaluates once. */
#include "planner/sql/functions/inline.h"

#include "planner/sql/expr/expression.h"

enum { MOST_STEPS = 300, MOST_NODES = 2000 };

static bool is_small(const wn_expr *expr) { return wn_expr_fits(expr, &(uint32_t){MOST_NODES}); }

static winnow_status substitute(wn_binder *binder, const wn_expr *const *values, int32_t position,
                                const wn_expr **expr) {
    const wn_expr *node = *expr;
    if (node->kind == WN_EXPR_COLUMN) {
        *expr = values[node->as.column];
        return *expr ? WINNOW_OK : wn_make_null(binder, node->type, expr);
    }
    if (node->kind == WN_EXPR_CONSTANT) return WINNOW_OK;
    wn_expr copy = *node;
    const wn_expr **arguments;
    WN_NEW_RAW(arguments, node->argument_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < node->argument_count; i++) {
        arguments[i] = node->arguments[i];
        WN_TRY(substitute(binder, values, position, &arguments[i]));
    }
    copy.arguments = arguments;
    copy.position = position;
    return wn_expr_create(binder->arena, copy, expr, binder->err);
}

static bool is_lazy(wn_expr_kind kind) {
    return kind == WN_EXPR_AND || kind == WN_EXPR_OR || kind == WN_EXPR_CASE || kind == WN_EXPR_COALESCE;
}

static bool always_evaluates(const wn_expr *expr, const wn_expr *part) {
    if (expr == part) return true;
    for (uint32_t i = 0; i < (is_lazy(expr->kind) ? 1 : expr->argument_count); i++) {
        if (always_evaluates(expr->arguments[i], part)) return true;
    }
    return false;
}

static bool keeps_errors_of(const wn_expr *expr, const wn_expr *part) {
    return !wn_expr_can_fail(part) || always_evaluates(expr, part);
}

/* What is left to run: the rest of a list, and then what follows the instruction that holds it. */
typedef struct continuation {
    wn_instructions list;
    uint32_t next;
    const wn_instruction *owner;
    const struct continuation *outer;
} continuation;

typedef struct {
    wn_binder *binder;
    const wn_routine *routine;
    uint32_t steps;
} tracer;

static winnow_status trace(tracer *self, continuation rest, const wn_expr **values, const wn_expr **result);

/* ELSE CASE joins its CASE. */
static winnow_status make_case(wn_binder *binder, const wn_expr *condition, const wn_expr *then,
                               const wn_expr *otherwise, const wn_expr **result) {
    wn_expr_list arguments = {0};
    WN_PUSH(arguments, binder->arena, binder->err, condition);
    WN_PUSH(arguments, binder->arena, binder->err, then);
    const bool is_chain = otherwise->kind == WN_EXPR_CASE;
    for (uint32_t i = 0; i < (is_chain ? otherwise->argument_count : 1); i++)
        WN_PUSH(arguments, binder->arena, binder->err, is_chain ? otherwise->arguments[i] : otherwise);
    const wn_expr choice = {WN_EXPR_CASE, then->type, WN_NO_POSITION, arguments.count, arguments.items};
    return wn_expr_create(binder->arena, choice, result, binder->err);
}

static winnow_status trace_branch(tracer *self, const wn_instruction *branch, const continuation *rest,
                                  const wn_expr **values, const wn_expr **result) {
    wn_binder *binder = self->binder;
    const wn_expr *condition = branch->as.branch.condition, *then, *otherwise;
    const wn_expr **copy;
    WN_TRY(substitute(binder, values, WN_NO_POSITION, &condition));
    WN_NEW_RAW(copy, self->routine->variables.count, binder->arena, binder->err);
    for (uint32_t i = 0; i < self->routine->variables.count; i++) copy[i] = values[i];
    WN_TRY(trace(self, (continuation){branch->body, 0, branch, rest}, copy, &then));
    if (!then) return WINNOW_OK;
    WN_TRY(trace(self, (continuation){branch->as.branch.otherwise, 0, branch, rest}, values, &otherwise));
    return otherwise ? make_case(binder, condition, then, otherwise, result) : WINNOW_OK;
}

static winnow_status trace_assignment(tracer *self, const wn_instruction *assignment, continuation rest,
                                      const wn_expr **values, const wn_expr **result) {
    const wn_expr *value = assignment->as.assign.value;
    WN_TRY(substitute(self->binder, values, WN_NO_POSITION, &value));
    if (!is_small(value)) return WINNOW_OK;
    values[assignment->as.assign.target] = value;
    WN_TRY(trace(self, rest, values, result));
    if (*result && (!is_small(*result) || !keeps_errors_of(*result, value))) *result = NULL;
    return WINNOW_OK;
}

/* The result is NULL when there is no such expression. */
static winnow_status trace(tracer *self, continuation rest, const wn_expr **values, const wn_expr **result) {
    *result = NULL;
    while (rest.next == rest.list.count && rest.outer) rest = *rest.outer;
    if (rest.next == rest.list.count) {
        *result = values[self->routine->result];
        return WINNOW_OK;
    }
    if (++self->steps > MOST_STEPS) return WINNOW_OK;
    const wn_instruction *instruction = rest.list.items[rest.next++];
    switch (instruction->kind) {
    case WN_DO_ASSIGN: return trace_assignment(self, instruction, rest, values, result);
    case WN_DO_IF: return trace_branch(self, instruction, &rest, values, result);
    case WN_DO_BLOCK:
        if (instruction->as.block.handlers.count) return WINNOW_OK;
        return trace(self, (continuation){instruction->body, 0, instruction, &rest}, values, result);
    case WN_DO_LEAVE:
        for (const continuation *left = &rest; left->outer; left = left->outer) {
            if (left->owner->kind == WN_DO_BLOCK && left->owner->as.block.label == instruction->as.left)
                return trace(self, *left->outer, values, result);
        }
        WN_UNREACHABLE();
    case WN_DO_LOOP:
    case WN_DO_FETCH:
    case WN_DO_FOR_EACH:
    case WN_DO_RAISE: return WINNOW_OK;
    }
    WN_UNREACHABLE();
}

static bool is_null_with(const wn_expr *expr, wn_variable parameter) {
    if (expr->kind == WN_EXPR_COLUMN) return expr->as.column == parameter;
    uint32_t null_count = 0;
    for (uint32_t i = 0; i < expr->argument_count; i++) null_count += is_null_with(expr->arguments[i], parameter);
    if (is_lazy(expr->kind)) return null_count == expr->argument_count;
    return null_count > 0 && wn_expr_is_strict(expr);
}

/* A body that gives NULL for a NULL by itself is left bare, so that it prunes. One that can fail must not be reached
 * through another parameter, though. */
static winnow_status make_strict(wn_binder *binder, const wn_routine *routine, const wn_expr **expr) {
    const uint32_t count = routine->function.argument_count;
    const bool needs_guard = count > 1 && wn_expr_can_fail(*expr);
    wn_expr_list tests = {0};
    for (wn_variable parameter = 0; parameter < count; parameter++) {
        if (!needs_guard && is_null_with(*expr, parameter)) continue;
        const wn_expr *test;
        WN_TRY(wn_expr_column(binder->arena, routine->variables.items[parameter], parameter, &test, binder->err));
        WN_TRY(wn_wrap_not_null(binder, &test));
        WN_PUSH(tests, binder->arena, binder->err, test);
    }
    if (tests.count == 0) return WINNOW_OK;
    const wn_expr *condition;
    WN_TRY(wn_make_logic(binder, WN_EXPR_AND, tests, &condition));
    return wn_make_if(binder, condition, *expr, NULL, expr);
}

winnow_status wn_find_body_expression(wn_binder *binder, wn_routine *routine) {
    if (routine->function.volatility == WN_VOLATILE || routine->function.is_unshippable) return WINNOW_OK;
    const wn_expr **values;
    WN_NEW(values, routine->variables.count, binder->arena, binder->err);
    for (wn_variable i = 0; i < routine->function.argument_count; i++)
        WN_TRY(wn_expr_column(binder->arena, routine->variables.items[i], i, &values[i], binder->err));
    WN_TRY(trace(&(tracer){binder, routine}, (continuation){routine->body}, values, &routine->expression));
    if (routine->expression && !is_small(routine->expression)) routine->expression = NULL;
    if (!routine->expression || routine->function.accepts_null) return WINNOW_OK;
    return make_strict(binder, routine, &routine->expression);
}

winnow_status wn_inline_call(wn_binder *binder, bool may_skip_arguments, const wn_expr **call) {
    const wn_expr *const *arguments = (*call)->arguments;
    const wn_expr *inlined = (*call)->as.function->routine->expression;
    if (!inlined || !is_small(*call) || wn_expr_is_volatile(*call)) return WINNOW_OK;
    WN_TRY(substitute(binder, arguments, (*call)->position, &inlined));
    if (!is_small(inlined)) return WINNOW_OK;
    for (uint32_t i = 0; i < (*call)->argument_count && !may_skip_arguments; i++) {
        if (!keeps_errors_of(inlined, arguments[i])) return WINNOW_OK;
    }
    *call = inlined;
    return WINNOW_OK;
}
