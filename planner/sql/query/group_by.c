/* Reads GROUP BY into keys and sets of them. A plain list is one set; ROLLUP, CUBE and GROUPING SETS give several. */
#include "planner/sql/query/grouping.h"

#include "planner/sql/expr/call.h"
#include "planner/sql/expr/literal.h"
#include "planner/sql/query/order.h"

enum { MAX_GROUPING_SETS = 4096, MAX_CUBE_ELEMENTS = 12, MAX_GROUPING_ARGUMENTS = 31 };

#define SET_KIND(name) PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_##name

typedef struct {
    const wn_scope *scope;
    wn_outputs outputs;
} group_by;

bool wn_group_set_contains(wn_group_set set, uint32_t key) {
    WN_EACH(member, set) {
        if (*member == key) return true;
    }
    return false;
}

static winnow_status add_members(wn_binder *binder, wn_group_set members, wn_group_set *set) {
    WN_EACH(member, members) {
        if (!wn_group_set_contains(*set, *member)) WN_PUSH(*set, binder->arena, binder->err, *member);
    }
    return WINNOW_OK;
}

static winnow_status add_set(wn_binder *binder, wn_group_set set, wn_group_sets *sets) {
    if (sets->count == MAX_GROUPING_SETS) {
        return wn_fail(binder->err, "54001", WN_NO_POSITION, "too many grouping sets present (maximum %d)",
                       MAX_GROUPING_SETS);
    }
    WN_PUSH(*sets, binder->arena, binder->err, set);
    return WINNOW_OK;
}

static uint32_t find_key(const wn_scope *scope, const wn_node *node, const wn_expr *expr) {
    wn_level *level = scope->level;
    const wn_group_key *written = node ? wn_find_written_key(level, node) : NULL;
    if (written) return (uint32_t)(written - level->keys.items);
    uint32_t index = 0;
    while (index < level->keys.count &&
           !wn_is_same_as_written(scope->binder, level->keys.items[index].assignment.expr, expr))
        index++;
    return index;
}

winnow_status wn_add_group_key(const wn_scope *scope, wn_group_key key, const char *name, uint32_t *index) {
    wn_binder *binder = scope->binder;
    wn_level *level = scope->level;
    *index = find_key(scope, key.node, key.assignment.expr);
    if (*index < level->keys.count) return WINNOW_OK;
    if (level->keys.count == WN_MAX_RESULT_COLUMNS) {
        return wn_fail(binder->err, "54011", key.assignment.expr->position, "GROUP BY can have at most %d entries",
                       WN_MAX_RESULT_COLUMNS);
    }
    WN_TRY(wn_add_column(binder, level, name, key.assignment.expr->type, &key.assignment.column));
    WN_PUSH(level->keys, binder->arena, binder->err, key);
    return WINNOW_OK;
}

static winnow_status bind_key(const wn_scope *scope, const wn_output *output, wn_group_set *set) {
    wn_binder *binder = scope->binder;
    const uint32_t step_count = scope->steps->count;
    const uint32_t volatile_calls = binder->volatile_calls;
    wn_group_key key = {.node = output->node};
    WN_TRY(wn_bind_output(scope, output, &key.assignment.expr));
    WN_TRY(wn_settle_type(binder, &key.assignment.expr));
    key.is_opaque = scope->steps->count != step_count || binder->volatile_calls != volatile_calls;
    uint32_t index;
    WN_TRY(wn_add_group_key(scope, key, output->name, &index));
    return add_members(binder, (wn_group_set){&index, 1}, set);
}

/* One expression, or a list of them in parentheses. Unlike in ORDER BY, a column of FROM hides a name of an output. */
static winnow_status bind_element(const group_by *clause, const wn_node *node, wn_group_set *set) {
    const wn_scope *scope = clause->scope;
    if (WN_IS(node, ROW_EXPR) && node->row_expr->row_format == PG_QUERY__COERCION_FORM__COERCE_IMPLICIT_CAST) {
        for (size_t i = 0; i < node->row_expr->n_args; i++) WN_TRY(bind_element(clause, node->row_expr->args[i], set));
        return WINNOW_OK;
    }
    const char *name = wn_bare_name(node);
    const wn_output *output = NULL;
    uint32_t count;
    if (!name || !wn_level_find_column(scope->level, scope->first_item, scope->end_item, name, &count))
        WN_TRY(wn_find_output(scope->binder, clause->outputs, node, "GROUP BY", &output));
    return bind_key(scope, output ? output : &(wn_output){wn_column_name_of(node), .node = node}, set);
}

/* ROLLUP takes each prefix of its elements, and CUBE each subset. */
static winnow_status bind_combinations(const group_by *clause, const PgQuery__GroupingSet *node, wn_group_sets *sets) {
    wn_binder *binder = clause->scope->binder;
    const uint32_t count = (uint32_t)node->n_content;
    const bool is_cube = node->kind == SET_KIND(CUBE);
    if (is_cube && count > MAX_CUBE_ELEMENTS)
        return wn_fail(binder->err, "54011", node->location, "CUBE is limited to %d elements", MAX_CUBE_ELEMENTS);
    wn_group_set *elements;
    WN_NEW(elements, count, binder->arena, binder->err);
    for (uint32_t i = 0; i < count; i++) WN_TRY(bind_element(clause, node->content[i], &elements[i]));
    for (uint32_t choice = is_cube ? 1U << count : count + 1; choice-- > 0;) {
        wn_group_set set = {0};
        for (uint32_t i = 0; i < count; i++) {
            if (is_cube ? choice >> i & 1 : i < choice) WN_TRY(add_members(binder, elements[i], &set));
        }
        WN_TRY(add_set(binder, set, sets));
    }
    return WINNOW_OK;
}

/* Appends the sets that one item stands for. */
static winnow_status bind_item(const group_by *clause, const wn_node *node, wn_group_sets *sets) {
    if (!WN_IS(node, GROUPING_SET)) {
        wn_group_set set = {0};
        WN_TRY(bind_element(clause, node, &set));
        return add_set(clause->scope->binder, set, sets);
    }
    const PgQuery__GroupingSet *group = node->grouping_set;
    if (group->kind != SET_KIND(SETS)) return bind_combinations(clause, group, sets); /* () is a ROLLUP of nothing. */
    for (size_t i = 0; i < group->n_content; i++) WN_TRY(bind_item(clause, group->content[i], sets));
    return WINNOW_OK;
}

/* Replaces the sets by the union of each with each factor. */
static winnow_status multiply(wn_binder *binder, wn_group_sets factors, wn_group_sets *sets) {
    wn_group_sets product = {0};
    WN_EACH(set, *sets) {
        for (uint32_t i = 0; i < factors.count; i++) {
            wn_group_set merged = {0};
            if (i + 1 == factors.count) merged = *set; /* Its last use, so it can grow in place. */
            else WN_TRY(add_members(binder, *set, &merged));
            WN_TRY(add_members(binder, factors.items[i], &merged));
            WN_TRY(add_set(binder, merged, &product));
        }
    }
    *sets = product;
    return WINNOW_OK;
}

static bool same_set(wn_group_set a, wn_group_set b) {
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++) {
        if (!wn_group_set_contains(b, a.items[i])) return false;
    }
    return a.count == b.count;
}

static void drop_repeated_sets(wn_group_sets *sets) {
    uint32_t kept = 0;
    WN_EACH(set, *sets) {
        uint32_t earlier = 0;
        while (earlier < kept && !same_set(sets->items[earlier], *set)) earlier++;
        if (earlier == kept) sets->items[kept++] = *set;
    }
    sets->count = kept;
}

static bool note_aggregate(void *found, ProtobufCMessage *message) {
    if (message->descriptor == &pg_query__func_call__descriptor) {
        const PgQuery__FuncCall *call = (const PgQuery__FuncCall *)message;
        *(bool *)found |= call->over || wn_is_aggregate_name(wn_last_name(WN_NODES(call, funcname)));
    }
    *(bool *)found |= message->descriptor == &pg_query__grouping_func__descriptor;
    return message->descriptor != &pg_query__select_stmt__descriptor;
}

/* GROUP BY ALL: each output that has no aggregate or window function. */
static winnow_status bind_all(const wn_scope *scope, wn_outputs outputs, wn_group_set *set) {
    WN_EACH(output, outputs) {
        bool has_aggregate = false;
        if (output->node) wn_tree_walk(&output->node->base, note_aggregate, &has_aggregate);
        if (!has_aggregate) WN_TRY(bind_key(scope, output, set));
    }
    return WINNOW_OK;
}

winnow_status wn_bind_group_by(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_outputs outputs) {
    wn_nodes items = WN_NODES(select, group_clause);
    if (items.count == 0) return WINNOW_OK;
    wn_group_sets *sets = &scope->level->grouping_sets;
    const wn_scope rows = wn_scope_for_clause(scope, WN_CLAUSE_GROUP_BY, &scope->level->input_steps);
    WN_TRY(add_set(scope->binder, (wn_group_set){0}, sets));
    if (WN_IS(items.items[0], SET_TO_DEFAULT) && items.items[0]->set_to_default->type_id == WN_ADDITION_MARK)
        return bind_all(&rows, outputs, &sets->items[0]);
    WN_EACH(item, items) {
        wn_group_sets factors = {0};
        WN_TRY(bind_item(&(group_by){&rows, outputs}, *item, &factors));
        WN_TRY(multiply(scope->binder, factors, sets));
    }
    if (select->group_distinct) drop_repeated_sets(sets);
    return WINNOW_OK;
}

static winnow_status add_grouping_call(const wn_scope *scope, wn_grouping_call call, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (scope->level->grouping_sets.count == 1) return wn_make_integer(binder, WINNOW_INTEGER, 0, expr);
    WN_EACH(known, scope->level->grouping_calls) {
        uint32_t same = 0;
        while (same < WN_MIN(known->keys.count, call.keys.count) && known->keys.items[same] == call.keys.items[same])
            same++;
        if (same == known->keys.count && same == call.keys.count) return wn_read_column(binder, known->column, expr);
    }
    WN_TRY(wn_add_column(binder, scope->level, "grouping", WN_TYPE(WINNOW_INTEGER), &call.column));
    WN_PUSH(scope->level->grouping_calls, binder->arena, binder->err, call);
    return wn_read_column(binder, call.column, expr);
}

winnow_status wn_bind_grouping_call(const wn_scope *scope, const PgQuery__GroupingFunc *call, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (call->n_args > MAX_GROUPING_ARGUMENTS)
        return wn_fail(binder->err, "54023", call->location, "GROUPING must have fewer than 32 arguments");
    wn_steps unused = {0};
    const wn_scope rows = wn_scope_for_clause(scope, WN_CLAUSE_AGGREGATE, &unused);
    wn_expr_list arguments = {0};
    WN_TRY(wn_bind_exprs(&rows, WN_NODES(call, args), &arguments));
    wn_scope owner;
    WN_TRY(wn_find_grouping_owner(scope, rows.first_read, call->location, &owner));
    if (owner.level != scope->level) return wn_bind_grouping_call(&owner, call, expr);
    if (!wn_scope_sees_groups(scope)) {
        return wn_fail(binder->err, "42803", call->location, "grouping operations are not allowed in %s",
                       wn_clause_name(scope->clause));
    }
    wn_grouping_call bound = {0};
    for (uint32_t i = 0; i < arguments.count; i++) {
        const uint32_t key = find_key(scope, call->args[i], arguments.items[i]);
        if (key == scope->level->keys.count) {
            return wn_fail(binder->err, "42803", wn_node_position(call->args[i]),
                           "arguments to GROUPING must be grouping expressions of the associated query level");
        }
        WN_PUSH(bound.keys, binder->arena, binder->err, key);
    }
    return add_grouping_call(scope, bound, expr);
}
