/* Resolves column names, from the innermost query outward. */
#include "planner/sql/scope.h"

#include "planner/sql/functions/body.h"
#include "planner/sql/query/grouping.h"
#include "planner/sql/query/relation.h"
#include "planner/sql/suggest.h"
#include "storage/csv/names.h"

#include <strings.h>

winnow_status wn_scope_nest(wn_binder *binder, const wn_scope *outer, wn_scope *scope) {
    wn_level *level;
    WN_NEW(level, 1, binder->arena, binder->err);
    level->depth = outer ? outer->level->depth + 1 : 0;
    *scope = (wn_scope){binder, outer, level, .with_queries = outer ? outer->with_queries : NULL};
    return WINNOW_OK;
}

wn_scope wn_scope_for_clause(const wn_scope *scope, wn_clause clause, wn_steps *steps) {
    wn_scope entered = *scope;
    entered.clause = clause;
    entered.steps = steps;
    entered.guard = NULL;
    entered.first_read = scope->binder->reads.count;
    return entered;
}

const char *wn_clause_name(wn_clause clause) {
    static const char *const names[] = {
        [WN_CLAUSE_FROM] = "FROM clause of their own query level",
        [WN_CLAUSE_JOIN] = "JOIN conditions",
        [WN_CLAUSE_FUNCTION] = "functions in FROM",
        [WN_CLAUSE_VALUES] = "VALUES",
        [WN_CLAUSE_WHERE] = "WHERE",
        [WN_CLAUSE_GROUP_BY] = "GROUP BY",
        [WN_CLAUSE_AGGREGATE] = "the arguments of an aggregate function",
        [WN_CLAUSE_FILTER] = "FILTER",
        [WN_CLAUSE_LIMIT] = "LIMIT",
        [WN_CLAUSE_OFFSET] = "OFFSET",
        [WN_CLAUSE_UPDATE] = "UPDATE",
        [WN_CLAUSE_RETURNING] = "RETURNING",
        [WN_CLAUSE_DEFAULT] = "DEFAULT expressions",
        [WN_CLAUSE_CHECK] = "check constraints",
        [WN_CLAUSE_PARTITION_KEY] = "partition key expressions",
        [WN_CLAUSE_PARTITION_BOUND] = "partition bounds",
        [WN_CLAUSE_EXECUTE] = "EXECUTE parameters",
        [WN_CLAUSE_HAVING] = "HAVING",
        [WN_CLAUSE_WINDOW] = "window definitions and arguments",
        [WN_CLAUSE_SELECT] = "the select list",
    };
    return names[clause];
}

winnow_status wn_scope_add_item(const wn_scope *scope, wn_from_item item, const PgQuery__Alias *alias) {
    wn_binder *binder = scope->binder;
    if (alias) {
        wn_nodes names = WN_NODES(alias, colnames);
        if (names.count > item.columns.count) {
            return wn_fail(binder->err, "42P10", WN_NO_POSITION,
                           "table \"%s\" has %u columns available but %u columns specified", alias->aliasname,
                           item.columns.count, names.count);
        }
        item.name = alias->aliasname;
        for (uint32_t i = 0; i < names.count; i++) item.columns.items[i].name = wn_name_at(names, i);
    }
    wn_from_item *added;
    WN_NEW(added, 1, binder->arena, binder->err);
    *added = item;
    WN_EACH(column, item.columns) {
        wn_column_origin *origin = &binder->origins.items[column->id];
        if (origin->level != scope->level || !origin->item) *origin = (wn_column_origin){scope->level, added};
    }
    WN_PUSH(scope->level->items, binder->arena, binder->err, added);
    return WINNOW_OK;
}

/* Adds the number of matches to *count. Failing an exact one, a file's column matches in any letter case. */
static const wn_named_column *find_in_item(wn_from_item *item, const char *name, uint32_t *count) {
    const wn_named_column *found = NULL;
    WN_EACH(column, item->columns) {
        if (!wn_name_is(column->name, name)) continue;
        found = column;
        (*count)++;
    }
    if (found || !item->table || !item->table->backend) return found;
    WN_EACH(column, item->columns) {
        const bool is_as_in_header = strchr(name, ' ') && wn_csv_names_match(wn_text_of(name), column->name);
        if (strcasecmp(column->name, name) != 0 && !is_as_in_header) continue;
        found = column;
        (*count)++;
    }
    return found;
}

const wn_named_column *wn_level_find_column(const wn_level *level, uint32_t first_item, uint32_t end_item,
                                            const char *name, uint32_t *count) {
    const wn_named_column *found = NULL;
    *count = 0;
    for (uint32_t i = first_item; i < end_item; i++) {
        if (level->items.items[i]->needs_qualifier) continue;
        const wn_named_column *column = find_in_item(level->items.items[i], name, count);
        if (column) found = column;
    }
    return found;
}

static wn_from_item *find_item(const wn_scope *scope, const char *name, uint32_t *count) {
    wn_from_item *found = NULL;
    *count = 0;
    do {
        for (uint32_t i = scope->first_item; i < scope->end_item; i++) {
            wn_from_item *item = scope->level->items.items[i];
            if (!item->name || !wn_name_is(item->name, name)) continue;
            found = item;
            (*count)++;
        }
    } while (!found && (scope = scope->outer));
    return found;
}

static winnow_status fail_missing_item(const wn_scope *scope, const char *name, int32_t position) {
    winnow_error *err = scope->binder->err;
    wn_suggestion suggestion = {name};
    for (; scope; scope = scope->outer) {
        WN_EACH(item, scope->level->items) {
            if (!(*item)->name) continue;
            const bool has_alias = (*item)->relation_name && wn_name_is((*item)->relation_name, name);
            const bool is_hidden = wn_name_is((*item)->name, name);
            if (has_alias || is_hidden) {
                suggestion.nearest = is_hidden ? NULL : (*item)->name;
                return wn_fail_suggesting(&suggestion, err, "42P01", position,
                                          "invalid reference to FROM-clause entry for table \"%s\"", name);
            }
            wn_suggestion_consider(&suggestion, (*item)->name);
        }
    }
    return wn_fail_suggesting(&suggestion, err, "42P01", position, "missing FROM-clause entry for table \"%s\"", name);
}

/* The item that all but the last of the reference's names stand for. */
static winnow_status find_qualifier(const wn_scope *scope, const PgQuery__ColumnRef *reference, wn_from_item **item) {
    wn_nodes names = WN_NODES(reference, fields);
    wn_binder *binder = scope->binder;
    if (names.count > 3) return wn_refuse(binder, reference->location, "a reference to another database");
    const char *name = wn_name_at(names, names.count - 2);
    uint32_t count;
    *item = find_item(scope, name, &count);
    if (count > 1)
        return wn_fail(binder->err, "42P09", reference->location, "table reference \"%s\" is ambiguous", name);
    const bool fits_schema = names.count == 2 || (*item && (*item)->relation_name == (*item)->name &&
                                                  wn_is_schema_name(wn_name_at(names, 0)));
    return *item && fits_schema ? WINNOW_OK : fail_missing_item(scope, name, reference->location);
}

static void suggest_columns(wn_from_item *item, wn_suggestion *suggestion) {
    WN_EACH(column, item->columns) wn_suggestion_consider(suggestion, column->name);
}

static winnow_status fail_missing_column(const wn_scope *scope, wn_from_item *item, const char *name,
                                         int32_t position) {
    wn_binder *binder = scope->binder;
    wn_suggestion suggestion = {name};
    if (item) {
        suggest_columns(item, &suggestion);
        return wn_fail_suggesting(&suggestion, binder->err, "42703", position, "column %s.%s does not exist",
                                  item->name, name);
    }
    uint32_t count;
    if (find_item(scope, name, &count)) return wn_refuse(binder, position, "a whole row as a value");
    for (; scope; scope = scope->outer) {
        for (uint32_t i = scope->first_item; i < scope->end_item; i++)
            suggest_columns(scope->level->items.items[i], &suggestion);
    }
    return wn_fail_suggesting(&suggestion, binder->err, "42703", position, "column \"%s\" does not exist", name);
}

winnow_status wn_scope_use_column(const wn_scope *scope, wn_column_id column, int32_t position, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const wn_scope *owner = scope;
    while (owner->outer && owner->level != binder->origins.items[column].level) owner = owner->outer;
    WN_PUSH(binder->reads, binder->arena, binder->err, (wn_read){owner->level, column});
    WN_TRY(wn_read_column_at(binder, column, position, expr));
    /* A level regroups its own expressions when they are whole, but does not look into its subqueries. */
    return owner != scope && wn_scope_sees_groups(owner) ? wn_regroup_outer_column(owner, expr) : WINNOW_OK;
}

static bool is_visible_column(const wn_scope *scope, wn_nodes names) {
    uint32_t count = 0;
    wn_from_item *item = names.count > 1 ? find_item(scope, wn_name_at(names, names.count - 2), &count) : NULL;
    if (names.count > 1) return item && find_in_item(item, wn_last_name(names), &count);
    while (scope &&
           !wn_level_find_column(scope->level, scope->first_item, scope->end_item, wn_last_name(names), &count))
        scope = scope->outer;
    return scope;
}

winnow_status wn_bind_column(const wn_scope *scope, const PgQuery__ColumnRef *reference, const wn_expr **expr) {
    wn_nodes names = WN_NODES(reference, fields);
    if (WN_IS(names.items[names.count - 1], A_STAR))
        return wn_refuse(scope->binder, reference->location, "a whole row as a value");
    if (scope->clause == WN_CLAUSE_DEFAULT)
        return wn_fail(scope->binder->err, "0A000", reference->location,
                       "cannot use column reference in DEFAULT expression");
    if (scope->binder->body) {
        WN_TRY(wn_bind_variable(scope, reference, is_visible_column(scope, names), expr));
        if (*expr) return WINNOW_OK;
    }
    const char *name = wn_last_name(names);
    const wn_named_column *column = NULL;
    wn_from_item *item = NULL;
    uint32_t count = 0;
    if (names.count > 1) {
        WN_TRY(find_qualifier(scope, reference, &item));
        column = find_in_item(item, name, &count);
    }
    for (const wn_scope *at = scope; at && !item && !column; at = at->outer)
        column = wn_level_find_column(at->level, at->first_item, at->end_item, name, &count);
    if (!column) return fail_missing_column(scope, item, name, reference->location);
    if (count > 1)
        return wn_fail(scope->binder->err, "42702", reference->location, "column reference \"%s\" is ambiguous", name);
    return wn_scope_use_column(scope, column->id, reference->location, expr);
}

bool wn_node_is_star(const wn_node *node) {
    return WN_IS(node, COLUMN_REF) && WN_IS(node->column_ref->fields[node->column_ref->n_fields - 1], A_STAR);
}

const char *wn_bare_name(const wn_node *node) {
    if (!WN_IS(node, COLUMN_REF) || node->column_ref->n_fields > 1 || wn_node_is_star(node)) return NULL;
    return wn_last_name(WN_NODES(node->column_ref, fields));
}

static winnow_status append_columns(wn_binder *binder, wn_from_item *item, wn_named_columns *columns) {
    WN_EACH(column, item->columns) WN_PUSH(*columns, binder->arena, binder->err, *column);
    return WINNOW_OK;
}

winnow_status wn_scope_expand_star(const wn_scope *scope, const PgQuery__ColumnRef *star, wn_named_columns *columns) {
    if (star->n_fields > 1) {
        wn_from_item *item;
        WN_TRY(find_qualifier(scope, star, &item));
        return append_columns(scope->binder, item, columns);
    }
    if (scope->first_item == scope->end_item)
        return wn_fail(scope->binder->err, "42601", star->location, "SELECT * with no tables specified is not valid");
    for (uint32_t i = scope->first_item; i < scope->end_item; i++) {
        wn_from_item *item = scope->level->items.items[i];
        if (!item->needs_qualifier) WN_TRY(append_columns(scope->binder, item, columns));
    }
    return WINNOW_OK;
}

bool wn_level_was_read(const wn_scope *scope, uint32_t first_read, uint32_t end_read, wn_column_id first,
                       wn_column_id end) {
    for (uint32_t i = first_read; i < end_read; i++) {
        const wn_read read = scope->binder->reads.items[i];
        if (read.level == scope->level && read.column >= first && read.column < end) return true;
    }
    return false;
}

winnow_status wn_scope_add_step(const wn_scope *scope, wn_plan *node, uint32_t first_read) {
    wn_binder *binder = scope->binder;
    const wn_expr_step step = {node, scope->guard ? scope->first_read : first_read, binder->reads.count};
    WN_PUSH(*scope->steps, binder->arena, binder->err, step);
    return WINNOW_OK;
}

winnow_status wn_plan_push_steps(wn_binder *binder, wn_steps steps, wn_plan **plan) {
    WN_EACH(step, steps) {
        wn_plan *node = step->node;
        wn_plan *right = node->inputs.count ? node->inputs.items[0] : NULL;
        if (right && node->as.join.kind == WN_JOIN_INNER && wn_plan_is_empty_row(*plan)) {
            *plan = right;
            continue;
        }
        WN_TRY(wn_plan_create(binder->arena, node->kind, *plan, right, plan, binder->err));
        (*plan)->as = node->as;
    }
    return WINNOW_OK;
}

winnow_status wn_plan_enclose_in_steps(wn_binder *binder, wn_steps steps, wn_plan **plan) {
    if (steps.count == 0) return WINNOW_OK;
    wn_plan *enclosed = *plan;
    WN_TRY(wn_plan_one_row(binder, plan));
    WN_TRY(wn_plan_push_steps(binder, steps, plan));
    return wn_plan_push_join(binder, WN_PLAN_APPLY, WN_JOIN_INNER, enclosed, plan);
}
