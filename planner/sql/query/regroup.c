/* Rewrites expressions over rows into expressions over groups. */
#include "planner/sql/query/grouping.h"

#include "planner/sql/expr/literal.h"

const wn_group_key *wn_find_written_key(wn_level *level, const wn_node *node) {
    WN_EACH(key, level->keys) {
        if (key->node == node || (key->is_opaque && wn_node_equal(key->node, node))) return key;
    }
    return NULL;
}

bool wn_has_key_of_kind(wn_level *level, wn_expr_kind kind) {
    WN_EACH(key, level->keys) {
        if (key->assignment.expr->kind == kind) return true;
    }
    return false;
}

static bool is_key_of_every_set(wn_level *level, wn_column_id column) {
    for (uint32_t i = 0; i < level->keys.count; i++) {
        const wn_expr *key = level->keys.items[i].assignment.expr;
        if (key->kind != WN_EXPR_COLUMN || key->as.column != column) continue;
        WN_EACH(set, level->grouping_sets) {
            if (!wn_group_set_contains(*set, i)) return false;
        }
        return true;
    }
    return false;
}

static bool is_grouped_by_primary_key(const wn_binder *binder, wn_level *level, const wn_from_item *item) {
    for (uint32_t i = 0; item->table && i < item->table->index_count; i++) {
        const wn_index_definition *index = &item->table->indexes[i];
        if (index->kind != WN_INDEX_PRIMARY_KEY || index == binder->dropped_key) continue;
        for (uint32_t k = 0; k < index->key_count; k++) {
            if (!is_key_of_every_set(level, item->columns.items[index->keys[k].column].id)) return false;
        }
        return true;
    }
    return false;
}

/* For a column that is not a key. One that a grouped primary key determines can be a key too, at no change. */
static winnow_status regroup_column(const wn_scope *scope, bool in_subquery, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    wn_level *level = scope->level;
    const wn_column_id column = (*expr)->as.column;
    const wn_column_origin origin = binder->origins.items[column];
    if (origin.level != level || !origin.item) return WINNOW_OK;
    if (!is_grouped_by_primary_key(binder, level, origin.item)) {
        if (!level->ungrouped.column) level->ungrouped = (wn_ungrouped_use){*expr, binder->reads.count, in_subquery};
        return WINNOW_OK;
    }
    uint32_t key;
    WN_TRY(wn_add_group_key(scope, (wn_group_key){{.expr = *expr}}, binder->query->columns.items[column].name, &key));
    WN_EACH(set, level->grouping_sets) WN_PUSH(*set, binder->arena, binder->err, key);
    return wn_read_column_at(binder, level->keys.items[key].assignment.column, (*expr)->position, expr);
}

winnow_status wn_note_written(const wn_scope *scope, const wn_expr *expr) {
    wn_level *level = scope->level;
    if (level->grouping_sets.count <= 1 || !wn_scope_sees_groups(scope)) return WINNOW_OK;
    WN_EACH(key, level->keys) {
        if (wn_is_same_as_written(scope->binder, key->assignment.expr, expr))
            WN_PUSH(level->written_keys, scope->binder->arena, scope->binder->err, expr);
    }
    return WINNOW_OK;
}

/* A set makes the keys that it lacks NULL, so the a = 1 that we put into NULLIF(a, 1) must not pass for such a key. */
static bool may_be_key(wn_level *level, const wn_expr *expr) {
    WN_EACH(written, level->written_keys) {
        if (*written == expr) return true;
    }
    return level->grouping_sets.count <= 1 || expr->kind == WN_EXPR_COLUMN || expr->kind == WN_EXPR_CAST;
}

static winnow_status regroup(const wn_scope *scope, bool in_subquery, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const wn_expr *original = *expr;
    if (wn_expr_is_constant(original)) return WINNOW_OK;
    WN_EACH(key, scope->level->keys) {
        if (wn_is_same_as_written(binder, key->assignment.expr, original) && may_be_key(scope->level, original))
            return wn_read_column_at(binder, key->assignment.column, original->position, expr);
    }
    if (original->kind == WN_EXPR_COLUMN) return regroup_column(scope, in_subquery, expr);
    const wn_expr **arguments = NULL; /* Of the copy, made at the first change. */
    for (uint32_t i = 0; i < original->argument_count; i++) {
        const wn_expr *argument = original->arguments[i];
        WN_TRY(regroup(scope, in_subquery, &argument));
        if (argument == original->arguments[i]) continue;
        if (!arguments) WN_TRY(wn_expr_create(binder->arena, *original, expr, binder->err));
        arguments = (const wn_expr **)(*expr)->arguments;
        arguments[i] = argument;
    }
    return WINNOW_OK;
}

winnow_status wn_regroup(const wn_scope *scope, const wn_expr **expr) {
    return wn_scope_sees_groups(scope) ? regroup(scope, false, expr) : WINNOW_OK;
}

winnow_status wn_regroup_outer_column(const wn_scope *owner, const wn_expr **expr) {
    return regroup(owner, true, expr);
}

winnow_status wn_find_grouping_owner(const wn_scope *scope, uint32_t first_read, int32_t position, wn_scope *owner) {
    *owner = *scope;
    const wn_scope *found = scope;
    while (found && !wn_level_was_read(found, first_read, scope->binder->reads.count, 0, UINT32_MAX))
        found = found->outer;
    if (!found || found->level == scope->level) return WINNOW_OK;
    *owner = *found;
    owner->with_queries = scope->with_queries;
    if (owner->level->ungrouped.read_count > first_read) owner->level->ungrouped = (wn_ungrouped_use){0};
    return wn_binder_expand(scope->binder, position);
}
