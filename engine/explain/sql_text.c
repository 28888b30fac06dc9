/* Parentheses appear only where precedence needs them. The text is for reading, and is not always valid SQL. */
#include "engine/explain/sql_text.h"

#include "core/value_text.h"
#include "core/values/utf8.h"
#include "planner/sql/expr/call.h"
#include "planner/sql/expr/types.h"

#include <ctype.h>

/* Without VERBOSE, longer lists and constants are cut short. */
enum { SHOWN_LIST_ITEMS = 12, SHOWN_CHARACTERS = 60 };

typedef enum {
    BINDS_ANY,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_TEST,
    BINDS_OPERATOR,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_ALONE
} binding;

static void write_within(wn_report *report, const wn_expr *expr, binding outside);

static void put(wn_report *report, const char *text) { fputs(text, report->phrase); }

static bool is_operator(const wn_expr *call) {
    return call->argument_count == 2 && ispunct((unsigned char)call->as.function->name[0]);
}

static binding binding_of(const wn_expr *expr) {
    switch (expr->kind) {
    case WN_EXPR_OR: return BINDS_OR;
    case WN_EXPR_AND: return BINDS_AND;
    case WN_EXPR_NOT: return BINDS_NOT;
    case WN_EXPR_COMPARE:
    case WN_EXPR_IS_NULL:
    case WN_EXPR_IN_LIST: return BINDS_TEST;
    case WN_EXPR_ARITHMETIC: return expr->as.arithmetic <= WN_SUBTRACT ? BINDS_SUM : BINDS_PRODUCT;
    case WN_EXPR_CALL: return is_operator(expr) ? BINDS_OPERATOR : BINDS_ALONE;
    case WN_EXPR_CONSTANT:
    case WN_EXPR_COLUMN:
    case WN_EXPR_CASE:
    case WN_EXPR_COALESCE:
    case WN_EXPR_CAST: return BINDS_ALONE;
    }
    WN_UNREACHABLE();
}

static void write_list(wn_report *report, const wn_expr *const *exprs, uint32_t count, const char *separator,
                       binding outside) {
    for (uint32_t i = 0; i < count; i++) {
        if (i) put(report, separator);
        write_within(report, exprs[i], outside);
    }
}

void wn_write_exprs(wn_report *report, const wn_expr *const *exprs, uint32_t count) {
    write_list(report, exprs, count, ", ", BINDS_ANY);
}

void wn_write_conjunction(wn_report *report, wn_expr_list conditions) {
    write_list(report, conditions.items, conditions.count, " AND ", conditions.count > 1 ? BINDS_AND : BINDS_ANY);
}

void wn_write_column(wn_report *report, wn_column_id column) { put(report, report->column_names[column]); }

static void write_quoted(wn_report *report, wn_text text) {
    const wn_text shown = report->options->verbose ? text : wn_utf8_prefix(text, SHOWN_CHARACTERS);
    put(report, "'");
    for (size_t i = 0; i < shown.size; i++) {
        const unsigned char byte = (unsigned char)shown.data[i];
        if (byte == '\'') put(report, "''");
        else fprintf(report->phrase, byte < ' ' ? "\\x%02x" : "%c", byte);
    }
    put(report, shown.size < text.size ? "'..." : "'");
}

static void write_constant(wn_report *report, wn_type type, wn_datum constant) {
    wn_text text;
    if (constant.is_null) {
        put(report, "NULL");
    } else if (type.id == WINNOW_BOOLEAN) {
        put(report, constant.value.integer ? "true" : "false");
    } else if (wn_value_format(report->arena, type, constant.value, &text, &(winnow_error){0}) != WINNOW_OK) {
        report->failed = true;
    } else if (wn_type_is_numeric(type)) {
        fwrite(text.data, 1, text.size, report->phrase);
    } else {
        write_quoted(report, text);
    }
}

static void write_infix(wn_report *report, const char *symbol, const wn_expr *left, const wn_expr *right,
                        binding left_outside, binding right_outside) {
    write_within(report, left, left_outside);
    fprintf(report->phrase, " %s ", symbol);
    write_within(report, right, right_outside);
}

void wn_write_comparison(wn_report *report, wn_comparison comparison, const wn_expr *left, const wn_expr *right) {
    static const char *const symbols[] = {[WN_EQUAL] = "=",
                                          [WN_NOT_EQUAL] = "<>",
                                          [WN_LESS] = "<",
                                          [WN_LESS_EQUAL] = "<=",
                                          [WN_GREATER] = ">",
                                          [WN_GREATER_EQUAL] = ">=",
                                          [WN_NOT_DISTINCT] = "IS NOT DISTINCT FROM"};
    write_infix(report, symbols[comparison], left, right, BINDS_OPERATOR, BINDS_OPERATOR);
}

static void write_arithmetic(wn_report *report, const wn_expr *expr) {
    static const char *const symbols[] = {
        [WN_ADD] = "+", [WN_SUBTRACT] = "-", [WN_MULTIPLY] = "*", [WN_DIVIDE] = "/", [WN_MODULO] = "%"};
    const binding own = binding_of(expr);
    write_infix(report, symbols[expr->as.arithmetic], expr->arguments[0], expr->arguments[1], own, own + 1);
}

static void write_in_list(wn_report *report, const wn_expr *expr) {
    const uint32_t count = expr->argument_count - 1;
    const uint32_t shown = report->options->verbose ? count : WN_MIN(count, SHOWN_LIST_ITEMS);
    write_within(report, expr->arguments[0], BINDS_OPERATOR);
    put(report, " IN (");
    wn_write_exprs(report, expr->arguments + 1, shown);
    if (shown < count) fprintf(report->phrase, ", and %u more", count - shown);
    put(report, ")");
}

static void write_case(wn_report *report, const wn_expr *expr) {
    put(report, "CASE");
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        put(report, i % 2 ? " THEN " : i + 1 < expr->argument_count ? " WHEN " : " ELSE ");
        wn_write_expr(report, expr->arguments[i]);
    }
    put(report, " END");
}

static void write_cast(wn_report *report, const wn_expr *expr) {
    put(report, expr->as.cast == WN_CAST_TRY ? "TRY_CAST(" : "CAST(");
    wn_write_expr(report, expr->arguments[0]);
    const char *type = wn_type_spelling(report->arena, expr->type);
    report->failed |= !type;
    if (type) fprintf(report->phrase, " AS %s)", type);
}

static void write_function(wn_report *report, const char *name, const wn_expr *const *arguments, uint32_t count) {
    fprintf(report->phrase, "%s(", name);
    wn_write_exprs(report, arguments, count);
    put(report, ")");
}

static void write_call(wn_report *report, const wn_expr *expr) {
    static const char *const spellings[][2] = {{"~~", "LIKE"}, {"~~*", "ILIKE"}};
    const char *name = expr->as.function->name;
    for (size_t i = 0; i < WN_COUNT_OF(spellings); i++) {
        if (strcmp(name, spellings[i][0]) == 0) name = spellings[i][1];
    }
    if (is_operator(expr)) write_infix(report, name, expr->arguments[0], expr->arguments[1], BINDS_ALONE, BINDS_ALONE);
    else write_function(report, name, expr->arguments, expr->argument_count);
}

void wn_write_expr(wn_report *report, const wn_expr *expr) {
    const wn_expr *const *arguments = expr->arguments;
    switch (expr->kind) {
    case WN_EXPR_CONSTANT: write_constant(report, expr->type, expr->as.constant); break;
    case WN_EXPR_COLUMN: wn_write_column(report, expr->as.column); break;
    case WN_EXPR_COMPARE: wn_write_comparison(report, expr->as.comparison, arguments[0], arguments[1]); break;
    case WN_EXPR_ARITHMETIC: write_arithmetic(report, expr); break;
    case WN_EXPR_AND: write_list(report, arguments, expr->argument_count, " AND ", BINDS_AND); break;
    case WN_EXPR_OR: write_list(report, arguments, expr->argument_count, " OR ", BINDS_NOT); break;
    case WN_EXPR_NOT:
        put(report, "NOT ");
        write_within(report, arguments[0], BINDS_ALONE);
        break;
    case WN_EXPR_IS_NULL:
        write_within(report, arguments[0], BINDS_OPERATOR);
        put(report, " IS NULL");
        break;
    case WN_EXPR_IN_LIST: write_in_list(report, expr); break;
    case WN_EXPR_CASE: write_case(report, expr); break;
    case WN_EXPR_COALESCE: write_function(report, "coalesce", arguments, expr->argument_count); break;
    case WN_EXPR_CAST: write_cast(report, expr); break;
    case WN_EXPR_CALL: write_call(report, expr); break;
    }
}

static void write_within(wn_report *report, const wn_expr *expr, binding outside) {
    const bool needs_parentheses = binding_of(expr) < outside;
    if (needs_parentheses) put(report, "(");
    wn_write_expr(report, expr);
    if (needs_parentheses) put(report, ")");
}

void wn_write_sort_key(wn_report *report, const wn_sort_key *key) {
    wn_write_expr(report, key->expr);
    if (key->descending) put(report, " DESC");
    if (key->nulls_first != key->descending) put(report, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

static void write_alias(wn_report *report, wn_column_id column) {
    put(report, " AS ");
    wn_write_column(report, column);
}

void wn_write_assignment(wn_report *report, const wn_assignment *assignment) {
    const wn_expr *expr = assignment->expr;
    wn_write_expr(report, expr);
    const char *const *names = report->column_names;
    if (expr->kind != WN_EXPR_COLUMN || strcmp(names[expr->as.column], names[assignment->column]) != 0) {
        write_alias(report, assignment->column);
    }
}

static void write_filter_clause(wn_report *report, const wn_expr *filter) {
    if (!filter) return;
    put(report, " FILTER (WHERE ");
    wn_write_expr(report, filter);
    put(report, ")");
}

void wn_write_aggregate(wn_report *report, const wn_aggregate *aggregate) {
    fprintf(report->phrase, "%s(%s", aggregate->function->name, aggregate->distinct ? "DISTINCT " : "");
    if (!aggregate->arguments.count) put(report, "*");
    wn_write_exprs(report, aggregate->arguments.items, aggregate->arguments.count);
    WN_EACH(key, aggregate->order) {
        put(report, key == aggregate->order.items ? " ORDER BY " : ", ");
        wn_write_sort_key(report, key);
    }
    put(report, ")");
    write_filter_clause(report, aggregate->filter);
    write_alias(report, aggregate->column);
}

/* A bound of a RANGE frame is the order key's value there, not an offset. */
static void write_bound(wn_report *report, wn_frame_unit unit, wn_frame_bound bound, const char *unbounded) {
    const bool has_expr = bound.kind == WN_BOUND_PRECEDING || bound.kind == WN_BOUND_FOLLOWING;
    if (!has_expr) put(report, bound.kind == WN_BOUND_UNBOUNDED ? unbounded : "CURRENT ROW");
    else wn_write_expr(report, bound.expr);
    if (has_expr && unit != WN_FRAME_RANGE) put(report, bound.kind == WN_BOUND_PRECEDING ? " PRECEDING" : " FOLLOWING");
}

static void write_frame(wn_report *report, const wn_window_call *call) {
    static const char *const units[] = {
        [WN_FRAME_ROWS] = "ROWS", [WN_FRAME_RANGE] = "RANGE", [WN_FRAME_GROUPS] = "GROUPS"};
    static const char *const exclusions[] = {[WN_EXCLUDE_NOTHING] = "",
                                             [WN_EXCLUDE_CURRENT_ROW] = " EXCLUDE CURRENT ROW",
                                             [WN_EXCLUDE_GROUP] = " EXCLUDE GROUP",
                                             [WN_EXCLUDE_TIES] = " EXCLUDE TIES"};
    if (call->unit == WN_FRAME_RANGE && call->start.kind == WN_BOUND_UNBOUNDED &&
        call->end.kind == WN_BOUND_CURRENT_ROW && call->exclusion == WN_EXCLUDE_NOTHING) {
        return;
    }
    fprintf(report->phrase, " OVER (%s BETWEEN ", units[call->unit]);
    write_bound(report, call->unit, call->start, "UNBOUNDED PRECEDING");
    put(report, " AND ");
    write_bound(report, call->unit, call->end, "UNBOUNDED FOLLOWING");
    fprintf(report->phrase, "%s)", exclusions[call->exclusion]);
}

void wn_write_window_call(wn_report *report, const wn_window_call *call) {

    const char *name = call->kind == WN_WINDOW_AGGREGATE ? call->aggregate->name : wn_window_kind_name(call->kind);
    write_function(report, name, call->arguments.items, call->arguments.count);
    write_filter_clause(report, call->filter);
    write_frame(report, call);
    write_alias(report, call->column);
}
