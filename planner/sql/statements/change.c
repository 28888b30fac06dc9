/* What INSERT, UPDATE and DELETE share: defaults, SET lists, CHECK constraints and the columns of the result. */
#include "planner/sql/statements/change.h"

#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/layout.h"
#include "planner/sql/statements/stored.h"

winnow_status wn_change_start(const wn_scope *outer, wn_command command, const wn_table *table,
                              const PgQuery__RangeVar *relation, wn_change *change, wn_change_builder *builder) {
    *change = (wn_change){command, table, .adds_rows = command != WN_COMMAND_DELETE};
    *builder = (wn_change_builder){.change = change,
                                   relation ? relation->relname : table->definition.name,
                                   relation ? relation->location : WN_NO_POSITION};
    if (relation && relation->alias) builder->name = relation->alias->aliasname;
    return wn_scope_nest(outer->binder, outer, &builder->scope);
}

winnow_status wn_add_row_item(const wn_scope *scope, const wn_table_definition *table, const char *name,
                              const wn_expr *const *values) {
    wn_from_item item = {name, .relation_name = wn_name_is(name, table->name) ? name : table->name};
    for (uint32_t i = 0; i < table->column_count; i++) {
        WN_PUSH(item.columns, scope->binder->arena, scope->binder->err,
                (wn_named_column){table->columns[i].name, values[i]->as.column});
    }
    return wn_scope_add_item(scope, item, NULL);
}

winnow_status wn_scan_values(const wn_scope *scope, const wn_table *table, wn_plan **plan, const wn_expr ***values,
                             const wn_expr **row_id) {
    wn_binder *binder = scope->binder;
    wn_from_item item = {.table = table};
    WN_TRY(wn_scan_table(scope, table->definition.name, &item, plan));
    wn_scan *scan = &(*plan)->as.scan;
    WN_NEW(*values, item.columns.count, binder->arena, binder->err);
    for (uint32_t i = 0; i < item.columns.count; i++)
        WN_TRY(wn_read_column(binder, scan->first_column + i, &(*values)[i]));
    if (!row_id) return WINNOW_OK;
    scan->has_row_id = true;
    WN_TRY(wn_add_column(binder, scope->level, "row_id", WN_TYPE(WINNOW_BIGINT), &scan->row_id));
    return wn_read_column(binder, scan->row_id, row_id);
}

winnow_status wn_change_sequence(wn_change_builder *builder) {
    wn_binder *binder = builder->scope.binder;
    if (builder->sequence) return WINNOW_OK;
    wn_plan *source = builder->plan;
    while (source->kind == WN_PLAN_PROJECT || source->kind == WN_PLAN_FILTER || source->kind == WN_PLAN_LIMIT)
        source = source->inputs.items[0];
    builder->is_ordered = source->kind == WN_PLAN_SORT;
    const wn_sort_key_list order = builder->is_ordered ? source->as.sort : (wn_sort_key_list){0};
    return wn_plan_push_row_number(binder, builder->scope.level, (wn_expr_list){0}, order, &builder->plan,
                                   &builder->sequence);
}

static winnow_status find_identity_use(wn_change_builder *builder, uint32_t column, wn_identity_use **use) {
    wn_binder *binder = builder->scope.binder;
    wn_change *change = builder->change;
    uint32_t index = 0;
    while (index < change->identities.count && change->identities.items[index].column != column) index++;
    if (index == change->identities.count) {
        WN_PUSH(change->identities, binder->arena, binder->err,
                (wn_identity_use){column, change->table->definition.columns[column].identity});
        change->identities.items[index].identity.used_count += builder->earlier_rows;
    }
    *use = &change->identities.items[index];
    return WINNOW_OK;
}

/* Row n gets next + (n - 1) * increment. */
static winnow_status generate_identity(wn_change_builder *builder, uint32_t index, bool is_once,
                                       const wn_expr **value) {
    wn_binder *binder = builder->scope.binder;
    const wn_column_definition *column = &builder->change->table->definition.columns[index];
    wn_identity_use *use;
    WN_TRY(find_identity_use(builder, index, &use));
    const wn_identity identity = use->identity;
    const wn_int128 next = identity.start + (wn_int128)identity.increment * identity.used_count;
    if (!wn_type_holds(column->type, next)) {
        return wn_fail(binder->err, "2200H", builder->position, "identity column \"%s\" has run out of values",
                       column->name);
    }
    WN_TRY(wn_make_integer(binder, WINNOW_BIGINT, (int64_t)next, value));
    use->identity.used_count += is_once;
    use->follows_rows |= !is_once;
    if (is_once) return WINNOW_OK;
    const wn_expr *offset, *one, *increment;
    WN_TRY(wn_change_sequence(builder));
    WN_TRY(wn_make_integer(binder, WINNOW_BIGINT, 1, &one));
    WN_TRY(wn_make_integer(binder, WINNOW_BIGINT, identity.increment, &increment));
    WN_TRY(wn_make_operator(binder, "-", builder->sequence, one, builder->position, &offset));
    WN_TRY(wn_make_operator(binder, "*", offset, increment, builder->position, &offset));
    return wn_make_operator(binder, "+", *value, offset, builder->position, value);
}

uint64_t wn_identity_after(const wn_identity_use *use, const wn_relation *result) {
    wn_int128 rows = 0;
    for (uint32_t row = 0; use->follows_rows && row < result->row_count; row++) {
        const wn_int128 number = wn_vector_get(&result->vectors[use->sequence], row).value.integer;
        rows = WN_MAX(rows, number);
    }
    return use->identity.used_count + (uint64_t)rows;
}

winnow_status wn_change_default(wn_change_builder *builder, const wn_scope *scope, uint32_t column, bool is_once,
                                const wn_expr **value) {
    const wn_column_definition *definition = &builder->change->table->definition.columns[column];
    if (!definition->identity.kind) return wn_bind_default(scope, definition, builder->position, value);
    WN_TRY(generate_identity(builder, column, is_once, value));
    return wn_assign_to_column(scope->binder, definition, value);
}

/* For (a, b) = ...: gives the field's node; or else none, and all the fields of a subquery in `row`. */
static winnow_status unpack_row(const wn_scope *scope, const PgQuery__MultiAssignRef *field, wn_expr_list *row,
                                const wn_node **node) {
    const wn_node *source = field->source;
    const bool is_query =
        WN_IS(source, SUB_LINK) && source->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK;
    if (!is_query && !WN_IS(source, ROW_EXPR))
        return wn_refuse(scope->binder, wn_node_position(source),
                         "setting several columns to anything but a row or a subquery");
    if (is_query && field->colno == 1) {
        *row = (wn_expr_list){0};
        WN_TRY(wn_bind_row_subquery(scope, source->sub_link, row));
    }
    if ((is_query ? row->count : source->row_expr->n_args) != (size_t)field->ncolumns) {
        return wn_fail(scope->binder->err, "42601", wn_node_position(source),
                       "number of columns does not match number of values");
    }
    *node = is_query ? NULL : source->row_expr->args[field->colno - 1];
    return WINNOW_OK;
}

static winnow_status bind_assignment(wn_change_builder *builder, const wn_scope *scope,
                                     const PgQuery__ResTarget *target, uint32_t index, wn_expr_list *row,
                                     const wn_expr **value) {
    const wn_column_definition *column = &builder->change->table->definition.columns[index];
    const wn_node *node = target->val;
    if (WN_IS(node, MULTI_ASSIGN_REF)) WN_TRY(unpack_row(scope, node->multi_assign_ref, row, &node));
    if (node && WN_IS(node, SET_TO_DEFAULT)) return wn_change_default(builder, scope, index, false, value);
    if (column->identity.kind == WN_IDENTITY_ALWAYS) {
        return wn_fail(scope->binder->err, "428C9", target->location, "column \"%s\" can only be updated to DEFAULT",
                       column->name);
    }
    WN_ASSERT(node || row->items);
    if (node) WN_TRY(wn_bind_expr(scope, node, value));
    else *value = row->items[target->val->multi_assign_ref->colno - 1];
    return wn_assign_to_column(scope->binder, column, value);
}

winnow_status wn_change_assign(wn_change_builder *builder, const wn_scope *scope, wn_nodes assignments,
                               const wn_expr ***values) {
    wn_binder *binder = scope->binder;
    const wn_table_definition *table = &builder->change->table->definition;
    WN_NEW(*values, table->column_count, binder->arena, binder->err);
    bool *may_differ;
    WN_NEW(may_differ, table->column_count, binder->arena, binder->err);
    builder->change->may_differ = may_differ;
    wn_expr_list row = {0};
    WN_EACH(node, assignments) {
        const PgQuery__ResTarget *target = (*node)->res_target;
        uint32_t index;
        WN_TRY(wn_find_table_column(binder, table, target->name, target->location, &index));
        if (target->n_indirection > 0) return wn_refuse(binder, target->location, "a subscript or a field of a value");
        if ((*values)[index])
            return wn_fail(binder->err, "42601", target->location, "multiple assignments to same column \"%s\"",
                           target->name);
        may_differ[index] = true;
        WN_TRY(bind_assignment(builder, scope, target, index, &row, &(*values)[index]));
    }
    return WINNOW_OK;
}

winnow_status wn_change_settle(wn_change_builder *builder, wn_steps steps) {
    wn_binder *binder = builder->scope.binder;
    const wn_table_definition *table = &builder->change->table->definition;
    wn_selection row = {builder->plan, .level = builder->scope.level};
    WN_TRY(wn_plan_push_steps(binder, steps, &row.plan));
    for (uint32_t i = 0; i < table->column_count; i++)
        WN_PUSH(row.outputs, binder->arena, binder->err, (wn_output){table->columns[i].name, builder->new_values[i]});
    WN_TRY(wn_selection_project(binder, &row));
    for (uint32_t i = 0; i < row.outputs.count; i++) builder->new_values[i] = row.outputs.items[i].expr;
    builder->plan = row.plan;
    for (uint32_t i = 0; i < table->constraint_count; i++) {
        if (table->constraints[i].kind != WN_CONSTRAINT_CHECK) continue;
        WN_TRY(wn_enforce_check(&builder->scope, table, &table->constraints[i], builder->new_values, true,
                                &builder->plan));
    }
    if (builder->change->partition)
        WN_TRY(wn_enforce_partition(binder, table, builder->change->partition, builder->new_values, &builder->plan));
    return WINNOW_OK;
}

static winnow_status add_assigned_values(wn_change_builder *builder, wn_selection *result) {
    wn_binder *binder = builder->scope.binder;
    wn_change *change = builder->change;
    const wn_table_definition *table = &change->table->definition;
    WN_LIST(uint32_t) columns = {0};
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (change->may_differ[i]) WN_PUSH(columns, binder->arena, binder->err, i);
    }
    for (uint32_t i = 0; i < table->constraint_count; i++) {
        const wn_constraint *key = &table->constraints[i];
        if (key->kind != WN_CONSTRAINT_FOREIGN_KEY || !wn_change_touches(change, key->columns, key->column_count))
            continue;
        for (uint32_t k = 0; k < key->column_count; k++) {
            if (!change->may_differ[key->columns[k]]) WN_PUSH(columns, binder->arena, binder->err, key->columns[k]);
        }
    }
    uint32_t *places;
    WN_NEW(places, table->column_count, binder->arena, binder->err);
    change->new_values = places;
    WN_EACH(column, columns) {
        places[*column] = result->outputs.count;
        WN_TRY(wn_selection_add(binder, result, table->columns[*column].name, builder->new_values[*column]));
    }
    return WINNOW_OK;
}

static winnow_status add_old_values(wn_change_builder *builder, wn_selection *result) {
    wn_binder *binder = builder->scope.binder;
    wn_change *change = builder->change;
    const wn_table_definition *table = &change->table->definition;
    change->removes_rows = true;
    change->row_id = result->outputs.count;
    WN_TRY(wn_selection_add(binder, result, "row_id", builder->row_id));
    uint32_t *places;
    WN_NEW(places, table->column_count, binder->arena, binder->err);
    change->old_values = places;
    wn_references references = {0};
    WN_TRY(wn_find_references(binder, change->table, &references));
    WN_EACH(reference, references) {
        const wn_constraint *key = reference->constraint;
        for (uint32_t i = 0;
             i < key->column_count && wn_change_touches(change, key->referenced_columns, key->column_count); i++) {
            const uint32_t column = key->referenced_columns[i];
            change->has_old_values = true;
            if (places[column]) continue;
            places[column] = result->outputs.count;
            WN_TRY(wn_selection_add(binder, result, table->columns[column].name, builder->old_values[column]));
        }
    }
    return WINNOW_OK;
}

static winnow_status add_returning(wn_change_builder *builder, wn_nodes returning, uint32_t item_count,
                                   wn_selection *result) {
    wn_binder *binder = builder->scope.binder;
    wn_level *level = builder->scope.level;
    if (builder->new_values) {
        WN_TRY(
            wn_add_row_item(&builder->scope, &builder->change->table->definition, builder->name, builder->new_values));
        level->items.items[0] = level->items.items[level->items.count - 1];
    }
    wn_steps steps = {0};
    wn_scope scope = wn_scope_for_clause(&builder->scope, WN_CLAUSE_RETURNING, &steps);
    scope.end_item = item_count;
    wn_outputs outputs = {0};
    WN_TRY(wn_list_outputs(&scope, returning, &outputs));
    WN_EACH(output, outputs) {
        WN_TRY(wn_bind_output(&scope, output, &output->expr));
        WN_TRY(wn_selection_add(binder, result, output->name, output->expr));
    }
    builder->change->returning_count = outputs.count;
    return wn_plan_push_steps(binder, steps, &result->plan);
}

winnow_status wn_change_finish(wn_change_builder *builder, wn_nodes returning, uint32_t item_count) {
    wn_binder *binder = builder->scope.binder;
    wn_change *change = builder->change;
    const wn_table_definition *table = &change->table->definition;
    wn_selection result = {builder->plan, .level = builder->scope.level};
    if (change->is_in_place) WN_TRY(add_assigned_values(builder, &result));
    for (uint32_t i = 0; builder->new_values && !change->is_in_place && i < table->column_count; i++)
        WN_TRY(wn_selection_add(binder, &result, table->columns[i].name, builder->new_values[i]));
    if (builder->row_id) WN_TRY(add_old_values(builder, &result));
    WN_EACH(use, change->identities) {
        use->sequence = result.outputs.count;
        if (use->follows_rows) WN_TRY(wn_selection_add(binder, &result, "sequence", builder->sequence));
    }
    if (returning.count > 0) WN_TRY(add_returning(builder, returning, item_count, &result));
    if (builder->is_ordered) { /* Rows are stored in this order, which scans may profit from. */
        WN_TRY(wn_plan_push(binder, WN_PLAN_SORT, &result.plan));
        WN_PUSH(result.plan->as.sort, binder->arena, binder->err, (wn_sort_key){builder->sequence});
    }
    return wn_finish_query(binder, &result, &change->query);
}
