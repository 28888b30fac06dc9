/* A partition's bounds as a condition on its table's columns. Pruning then leaves just the partition's row groups. */
#include "planner/sql/statements/layout.h"

#include "planner/sql/statements/change.h"
#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/stored.h"
#include "storage/layout.h"
#include "storage/partitions.h"

const wn_partition *wn_find_partition(const wn_binder *binder, const PgQuery__RangeVar *name, const wn_table **table) {
    const char *schema = wn_schema_to_search(binder, name);
    const wn_catalog_entry entry = wn_lookup_relation(binder->catalog, schema, name->relname);
    const bool is_taken = entry.table || entry.view;
    if (*name->catalogname || (is_taken && wn_entry_is_temporary(entry))) return NULL;
    const wn_partition *partition = NULL;
    if (!*schema || wn_name_is(schema, "pg_temp"))
        partition = wn_catalog_find_partition(binder->catalog, true, name->relname, table);
    if (partition || is_taken || (*schema && !wn_name_is(schema, "public"))) return partition;
    return wn_catalog_find_partition(binder->catalog, false, name->relname, table);
}

winnow_status wn_find_table_or_partition(const wn_scope *scope, const PgQuery__RangeVar *name, const char *action,
                                         const wn_table **table, const wn_partition **partition) {
    *partition = wn_find_partition(scope->binder, name, table);
    return *partition ? WINNOW_OK : wn_find_table(scope, name, action, table);
}

winnow_status wn_refuse_only(wn_binder *binder, const PgQuery__RangeVar *name, const wn_table *table) {
    const wn_partition_method method = table->definition.layout.partition_method;
    if (name->inh || method == WN_PARTITION_NONE || method == WN_PARTITION_BY_VALUE) return WINNOW_OK;
    return wn_refuse(binder, name->location, "ONLY with a partitioned table");
}

winnow_status wn_bind_table_expr(const wn_binder *model, const wn_table_definition *table, const char *sql,
                                 int32_t position, const wn_expr **expr) {
    wn_scope scope;
    WN_TRY(wn_binder_open((wn_binder){model->arena, model->err, model->catalog, model->parsed}, &scope));
    wn_binder *binder = scope.binder;
    const wn_expr **values;
    WN_TRY(wn_add_table_columns(&scope, table, &values));
    wn_steps steps = {0};
    wn_scope row = wn_scope_for_clause(&scope, WN_CLAUSE_PARTITION_KEY, &steps);
    row.end_item = 1;
    const wn_node *node;
    WN_TRY(wn_add_row_item(&row, table, table->name, values));
    WN_TRY(wn_parse_expression(binder, sql, position, &node));
    WN_TRY(wn_bind_expr(&row, node, expr));
    if (steps.count > 0) return wn_refuse(binder, position, "this kind of expression as a partition key");
    return wn_settle_type(binder, expr);
}

winnow_status wn_bind_partition_keys(const wn_binder *model, const wn_table_definition *table,
                                     const wn_expr *const **keys) {
    const wn_table_layout *layout = &table->layout;
    if (layout->partition_key_count == 0) return WINNOW_OK;
    const wn_expr **bound;
    WN_NEW(bound, layout->partition_key_count, model->arena, model->err);
    for (uint32_t i = 0; i < layout->partition_key_count; i++)
        WN_TRY(wn_bind_table_expr(model, table, layout->partition_keys[i].sql, WN_NO_POSITION, &bound[i]));
    *keys = bound;
    return WINNOW_OK;
}

static winnow_status put_values(wn_binder *binder, const wn_expr *const *values, const wn_expr **expr) {
    wn_expr copy = **expr;
    if (copy.kind == WN_EXPR_COLUMN) *expr = values[copy.as.column];
    if (copy.argument_count == 0) return WINNOW_OK;
    wn_expr_list arguments = {0};
    for (uint32_t i = 0; i < copy.argument_count; i++) {
        WN_PUSH(arguments, binder->arena, binder->err, copy.arguments[i]);
        WN_TRY(put_values(binder, values, &arguments.items[i]));
    }
    copy.arguments = arguments.items;
    return wn_expr_create(binder->arena, copy, expr, binder->err);
}

/* Every condition here is true or false, and never NULL, once the keys are known not to be. */
typedef struct {
    wn_binder *binder;
    const wn_table_layout *layout;
    const wn_expr *keys[WN_MAX_PARTITION_KEYS];
} condition_builder;

static winnow_status compare_key(const condition_builder *self, uint32_t key, wn_comparison comparison, wn_datum value,
                                 const wn_expr **test) {
    wn_binder *binder = self->binder;
    WN_TRY(wn_expr_constant(binder->arena, self->keys[key]->type, value, test, binder->err));
    return wn_expr_compare(binder->arena, comparison, self->keys[key], *test, test, binder->err);
}

/* Whether the keys are at or above a lower bound, or below an upper one. */
static winnow_status test_bound(const condition_builder *self, const wn_partition_bound *bound, bool is_lower,
                                const wn_expr **test) {
    wn_binder *binder = self->binder;
    uint32_t count = 0;
    while (count < self->layout->partition_key_count && !bound[count].infinity) count++;
    const bool is_above_tie = count == self->layout->partition_key_count || bound[count].infinity == WN_MINVALUE;
    if (count == 0) return wn_make_integer(binder, WINNOW_BOOLEAN, is_above_tie == is_lower, test);
    const wn_comparison strict = is_lower ? WN_GREATER : WN_LESS;
    const wn_comparison loose = is_lower ? WN_GREATER_EQUAL : WN_LESS_EQUAL;
    WN_TRY(compare_key(self, count - 1, is_above_tie == is_lower ? loose : strict, bound[count - 1].datum, test));
    for (uint32_t key = count - 1; key-- > 0;) {
        const wn_expr *beyond, *within;
        WN_TRY(compare_key(self, key, strict, bound[key].datum, &beyond));
        WN_TRY(compare_key(self, key, loose, bound[key].datum, &within));
        WN_TRY(wn_make_pair(binder, WN_EXPR_OR, beyond, *test, test));
        WN_TRY(wn_make_pair(binder, WN_EXPR_AND, within, *test, test));
    }
    return WINNOW_OK;
}

/* Ranges that touch become one. */
static winnow_status test_ranges(const condition_builder *self, const wn_partition *ranges, uint32_t count,
                                 wn_expr_list *alternatives) {
    const uint32_t upper = self->layout->partition_key_count;
    for (uint32_t last = 0; last < count; last++) {
        const wn_expr *from, *to;
        WN_TRY(test_bound(self, ranges[last].bounds, true, &from));
        while (last + 1 < count &&
               wn_partition_compare(self->layout, ranges[last].bounds + upper, ranges[last + 1].bounds) == 0)
            last++;
        WN_TRY(test_bound(self, ranges[last].bounds + upper, false, &to));
        WN_TRY(wn_make_pair(self->binder, WN_EXPR_AND, from, to, &from));
        WN_PUSH(*alternatives, self->binder->arena, self->binder->err, from);
    }
    return WINNOW_OK;
}

static winnow_status test_lists(const condition_builder *self, const wn_partition *lists, uint32_t count,
                                wn_expr_list *alternatives, bool *has_null) {
    wn_binder *binder = self->binder;
    wn_expr_list arguments = {0};
    const wn_expr *expr;
    WN_PUSH(arguments, binder->arena, binder->err, self->keys[0]);
    for (const wn_partition *list = lists; list < lists + count; list++) {
        for (const wn_partition_bound *value = list->bounds; value < list->bounds + list->bound_count; value++) {
            *has_null |= value->datum.is_null;
            if (value->datum.is_null) continue;
            WN_TRY(wn_expr_constant(binder->arena, self->keys[0]->type, value->datum, &expr, binder->err));
            WN_PUSH(arguments, binder->arena, binder->err, expr);
        }
    }
    if (arguments.count == 1) return WINNOW_OK;
    const wn_expr test = {WN_EXPR_IN_LIST, WN_TYPE(WINNOW_BOOLEAN), WN_NO_POSITION, arguments.count, arguments.items};
    WN_TRY(wn_expr_create(binder->arena, test, &expr, binder->err));
    WN_PUSH(*alternatives, binder->arena, binder->err, expr);
    return WINNOW_OK;
}

/* Never NULL. The default partition is what the others leave. */
static winnow_status build_condition(wn_binder *binder, const wn_table_definition *table, const wn_partition *partition,
                                     const wn_expr *const *values, const wn_expr **condition) {
    const wn_table_layout *layout = &table->layout;
    WN_ASSERT(layout->partition_key_count > 0);
    condition_builder self = {binder, layout};
    const wn_expr *const *keys = NULL;
    wn_expr_list conjuncts = {0};
    WN_TRY(wn_bind_partition_keys(binder, table, &keys));
    for (uint32_t i = 0; i < layout->partition_key_count; i++) {
        const wn_expr *is_known = keys[i];
        WN_TRY(put_values(binder, values, &is_known));
        self.keys[i] = is_known;
        WN_TRY(wn_wrap_not_null(binder, &is_known));
        WN_PUSH(conjuncts, binder->arena, binder->err, is_known);
    }
    const bool is_default = wn_partition_is_default(partition);
    const wn_partition *tested = is_default ? layout->partitions : partition;
    const uint32_t count = is_default ? layout->partition_count - 1 : 1;
    wn_expr_list alternatives = {0};
    bool has_null = false;
    if (layout->partition_method == WN_PARTITION_BY_RANGE) WN_TRY(test_ranges(&self, tested, count, &alternatives));
    else WN_TRY(test_lists(&self, tested, count, &alternatives, &has_null));
    if (has_null) {
        const wn_expr *is_null = self.keys[0];
        WN_TRY(wn_wrap(binder, WN_EXPR_IS_NULL, &is_null));
        WN_PUSH(alternatives, binder->arena, binder->err, is_null);
        conjuncts.count = 0;
    }
    WN_TRY(wn_make_logic(binder, WN_EXPR_OR, alternatives, condition));
    WN_PUSH(conjuncts, binder->arena, binder->err, *condition);
    WN_TRY(wn_make_logic(binder, WN_EXPR_AND, conjuncts, condition));
    return is_default ? wn_wrap(binder, WN_EXPR_NOT, condition) : WINNOW_OK;
}

winnow_status wn_plan_push_partition(wn_binder *binder, const wn_partition *partition, wn_plan **plan) {
    const wn_scan *scan = &(*plan)->as.scan;
    const wn_table_definition *table = &scan->table->definition;
    const wn_expr **values;
    const wn_expr *condition;
    WN_NEW(values, table->column_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < table->column_count; i++)
        WN_TRY(wn_read_column(binder, scan->first_column + i, &values[i]));
    WN_TRY(build_condition(binder, table, partition, values, &condition));
    return wn_plan_push_condition(binder, condition, plan);
}

winnow_status wn_enforce_partition(wn_binder *binder, const wn_table_definition *table, const wn_partition *partition,
                                   const wn_expr *const *values, wn_plan **plan) {
    const wn_expr *is_outside;
    WN_TRY(build_condition(binder, table, partition, values, &is_outside));
    WN_TRY(wn_wrap(binder, WN_EXPR_NOT, &is_outside));
    const char *message =
        wn_arena_printf(binder->arena, "new row for relation \"%s\" violates partition constraint", partition->name);
    return wn_plan_push_failure(binder, is_outside, (wn_violation){"23514", message}, plan);
}

winnow_status wn_rename_in_partition_keys(wn_binder *binder, const char *old_name, const char *new_name,
                                          wn_table_definition *table) {
    wn_partition_key *keys;
    WN_NEW(keys, table->layout.partition_key_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < table->layout.partition_key_count; i++) {
        keys[i] = table->layout.partition_keys[i];
        WN_TRY(wn_rename_in_expression(binder, old_name, new_name, &keys[i].sql));
    }
    table->layout.partition_keys = keys;
    return WINNOW_OK;
}

winnow_status wn_find_partitioning_columns(wn_binder *binder, const wn_table_definition *table,
                                           wn_column_list *columns) {
    const wn_expr *const *keys = NULL;
    WN_TRY(wn_bind_partition_keys(binder, table, &keys));
    for (uint32_t i = 0; i < table->layout.partition_key_count; i++)
        WN_TRY(wn_expr_collect_columns(binder->arena, keys[i], columns, binder->err));
    return WINNOW_OK;
}

winnow_status wn_check_not_in_partition_key(wn_binder *binder, const wn_table_definition *table, uint32_t column,
                                            int32_t position) {
    wn_column_list read = {0};
    WN_TRY(wn_find_partitioning_columns(binder, table, &read));
    if (!wn_column_list_contains(read, column)) return WINNOW_OK;
    return wn_fail(binder->err, "42P16", position,
                   "cannot drop column \"%s\" because it is part of the partition key of relation \"%s\"",
                   table->columns[column].name, table->name);
}
