/* ON CONFLICT, as a join of the new rows with the table. PostgreSQL takes rows one at a time, so they also conflict
 * with those before them; windows over each key find those. */
#include "planner/sql/statements/change.h"

#include "planner/sql/statements/enforce.h"

typedef WN_LIST(const wn_index_definition *) index_list;

static winnow_status find_named_arbiter(wn_binder *binder, const wn_table *table, const PgQuery__InferClause *infer,
                                        const wn_index_definition **index) {
    if ((*index = wn_find_key_constraint(table, infer->conname))) return WINNOW_OK;
    return wn_fail(binder->err, "42704", infer->location, "constraint \"%s\" for table \"%s\" does not exist",
                   infer->conname, table->definition.name);
}

static winnow_status infer_arbiter(wn_binder *binder, const wn_table *table, const PgQuery__InferClause *infer,
                                   const wn_index_definition **index) {
    WN_REFUSE_ANY(binder, infer, {infer->where_clause, "a partial index"});
    uint32_t *columns;
    WN_NEW(columns, infer->n_index_elems, binder->arena, binder->err);
    for (size_t i = 0; i < infer->n_index_elems; i++) {
        const PgQuery__IndexElem *element = infer->index_elems[i]->index_elem;
        const bool is_plain = !element->expr && element->n_collation == 0 && element->n_opclass == 0 &&
                              element->ordering == PG_QUERY__SORT_BY_DIR__SORTBY_DEFAULT &&
                              element->nulls_ordering == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT;
        WN_REFUSE_ANY(binder, infer, {!is_plain, "a conflict target that is not a list of columns"});
        WN_TRY(wn_find_table_column(binder, &table->definition, element->name, infer->location, &columns[i]));
    }
    for (uint32_t i = 0; i < table->index_count; i++) {
        *index = &table->indexes[i];
        if (wn_index_is_unique_on(*index, columns, (uint32_t)infer->n_index_elems)) return WINNOW_OK;
    }
    return wn_fail(binder->err, "42P10", infer->location,
                   "there is no unique or exclusion constraint matching the ON CONFLICT specification");
}

static winnow_status find_arbiters(wn_binder *binder, const wn_table *table, const PgQuery__InferClause *infer,
                                   index_list *arbiters) {
    for (uint32_t i = 0; !infer && i < table->index_count; i++) {
        if (table->indexes[i].kind != WN_INDEX_PLAIN)
            WN_PUSH(*arbiters, binder->arena, binder->err, &table->indexes[i]);
    }
    if (!infer) return WINNOW_OK;
    const wn_index_definition *index;
    WN_TRY((*infer->conname ? find_named_arbiter : infer_arbiter)(binder, table, infer, &index));
    WN_PUSH(*arbiters, binder->arena, binder->err, index);
    return WINNOW_OK;
}

static winnow_status list_keys(wn_binder *binder, const wn_index_definition *index, const wn_expr *const *values,
                               wn_expr_list *keys) {
    *keys = (wn_expr_list){0};
    for (uint32_t i = 0; i < index->key_count; i++)
        WN_PUSH(*keys, binder->arena, binder->err, values[index->keys[i].column]);
    return WINNOW_OK;
}

/* Only a left join keeps the table's columns. */
static winnow_status join_table(wn_change_builder *builder, const wn_index_definition *index, wn_join_kind kind) {
    wn_binder *binder = builder->scope.binder;
    wn_plan *scan;
    wn_expr_list new_keys, old_keys;
    WN_TRY(wn_scan_values(&builder->scope, builder->change->table, &scan, &builder->old_values,
                          kind == WN_JOIN_LEFT ? &builder->row_id : NULL));
    WN_TRY(list_keys(binder, index, builder->new_values, &new_keys));
    WN_TRY(list_keys(binder, index, builder->old_values, &old_keys));
    return wn_plan_push_key_join(binder, kind, new_keys, scan, old_keys, &builder->plan);
}

static winnow_status in_sequence(wn_change_builder *builder, wn_sort_key_list *order) {
    *order = (wn_sort_key_list){0};
    WN_PUSH(*order, builder->scope.binder->arena, builder->scope.binder->err, (wn_sort_key){builder->sequence});
    return WINNOW_OK;
}

/* Whether no row before this one has its key. A key with a NULL is like no other. */
static winnow_status is_first_with_key(wn_change_builder *builder, const wn_index_definition *index,
                                       const wn_expr **is_first) {
    wn_binder *binder = builder->scope.binder;
    wn_expr_list keys;
    wn_sort_key_list order;
    WN_TRY(list_keys(binder, index, builder->new_values, &keys));
    WN_TRY(in_sequence(builder, &order));
    WN_TRY(wn_plan_push_is_first(binder, builder->scope.level, keys, order, &builder->plan, is_first));
    WN_EACH(key, keys) WN_TRY(wn_wrap(binder, WN_EXPR_IS_NULL, key));
    WN_PUSH(keys, binder->arena, binder->err, *is_first);
    return wn_make_logic(binder, WN_EXPR_OR, keys, is_first);
}

/* Whether the row repeats the key of an earlier row that is kept. */
static winnow_status loses_to_kept_row(wn_change_builder *builder, const wn_index_definition *index,
                                       const wn_expr *is_kept, const wn_expr *is_first, const wn_expr **loses) {
    wn_binder *binder = builder->scope.binder;
    wn_window window = {0};
    wn_window_call call = {.kind = WN_WINDOW_FIRST_VALUE, .unit = WN_FRAME_ROWS, .end.kind = WN_BOUND_CURRENT_ROW};
    WN_TRY(list_keys(binder, index, builder->new_values, &window.partition));
    WN_TRY(in_sequence(builder, &window.order));
    WN_PUSH(call.arguments, binder->arena, binder->err, is_kept);
    WN_TRY(wn_add_column(binder, builder->scope.level, "first_is_kept", is_kept->type, &call.column));
    WN_PUSH(window.calls, binder->arena, binder->err, call);
    WN_TRY(wn_plan_push(binder, WN_PLAN_WINDOW, &builder->plan));
    builder->plan->as.window = window;
    WN_TRY(wn_read_column(binder, call.column, loses));
    WN_TRY(wn_wrap(binder, WN_EXPR_NOT, &is_first));
    return wn_make_pair(binder, WN_EXPR_AND, is_first, *loses, loses);
}

/* A row that is first with each of its keys is kept, and one that loses to such a row is not. With several keys there
 * can be others, whose fate depends on a chain of skipped rows. */
static winnow_status skip_repeats(wn_change_builder *builder, index_list arbiters) {
    wn_binder *binder = builder->scope.binder;
    wn_expr_list firsts = {0};
    const wn_expr *test;
    WN_EACH(index, arbiters) {
        WN_TRY(is_first_with_key(builder, *index, &test));
        WN_PUSH(firsts, binder->arena, binder->err, test);
    }
    const wn_expr *is_kept, *is_decided, *refusal;
    WN_TRY(wn_make_logic(binder, WN_EXPR_AND, firsts, &is_kept));
    if (arbiters.count == 1) return wn_plan_push_condition(binder, is_kept, &builder->plan);
    is_decided = is_kept;
    for (uint32_t i = 0; i < arbiters.count; i++) {
        WN_TRY(loses_to_kept_row(builder, arbiters.items[i], is_kept, firsts.items[i], &test));
        WN_TRY(wn_make_pair(binder, WN_EXPR_OR, is_decided, test, &is_decided));
    }
    const wn_violation failure = {"0A000",
                                  "ON CONFLICT without a target is not supported for rows that conflict with "
                                  "each other in a chain, on different keys; name one key, or insert them apart"};
    WN_TRY(wn_make_failure(binder, failure, &refusal));
    WN_TRY(wn_make_if(binder, is_decided, is_kept, refusal, &test));
    return wn_plan_push_condition(binder, test, &builder->plan);
}

static winnow_status apply_where(wn_change_builder *builder, const wn_scope *matched, const wn_node *where,
                                 const wn_expr *is_matched) {
    wn_binder *binder = matched->binder;
    const wn_expr *passes, *always;
    wn_steps steps = {0};
    wn_scope scope = *matched;
    scope.clause = WN_CLAUSE_WHERE;
    scope.steps = &steps;
    WN_TRY(wn_bind_condition(&scope, where, "WHERE", &passes));
    WN_TRY(wn_make_integer(binder, WINNOW_BOOLEAN, true, &always));
    WN_TRY(wn_make_if(binder, is_matched, passes, always, &passes));
    WN_TRY(wn_plan_push_steps(binder, steps, &builder->plan));
    return wn_plan_push_condition(binder, passes, &builder->plan);
}

static winnow_status forbid_repeats(wn_change_builder *builder, const wn_index_definition *index) {
    wn_binder *binder = builder->scope.binder;
    const wn_expr *is_repeat;
    WN_TRY(is_first_with_key(builder, index, &is_repeat));
    WN_TRY(wn_wrap(binder, WN_EXPR_NOT, &is_repeat));
    const wn_violation failure = {"21000", "ON CONFLICT DO UPDATE command cannot affect row a second time"};
    return wn_plan_push_failure(binder, is_repeat, failure, &builder->plan);
}

static winnow_status update_matches(wn_change_builder *builder, const PgQuery__OnConflictClause *clause,
                                    const wn_index_definition *index) {
    wn_binder *binder = builder->scope.binder;
    const wn_table_definition *table = &builder->change->table->definition;
    WN_TRY(join_table(builder, index, WN_JOIN_LEFT));
    const wn_expr *is_matched = builder->row_id;
    WN_TRY(wn_wrap_not_null(binder, &is_matched));

    wn_steps steps = {0};
    wn_scope scope = wn_scope_for_clause(&builder->scope, WN_CLAUSE_UPDATE, &steps);
    scope.guard = &(wn_guard){NULL, &(wn_expr_list){&is_matched, 1}, WN_PASS_TRUE, true};
    scope.first_item = scope.level->items.count;
    scope.end_item = scope.first_item + 2;
    WN_TRY(wn_add_row_item(&scope, table, builder->name, builder->old_values));
    WN_TRY(wn_add_row_item(&scope, table, "excluded", builder->new_values));
    if (clause->where_clause) WN_TRY(apply_where(builder, &scope, clause->where_clause, is_matched));
    if (!builder->has_one_row) WN_TRY(forbid_repeats(builder, index));

    const wn_expr **assigned;
    WN_TRY(wn_change_assign(builder, &scope, WN_NODES(clause, target_list), &assigned));
    for (uint32_t i = 0; i < table->column_count; i++) {
        const wn_expr *updated = assigned[i] ? assigned[i] : builder->old_values[i];
        WN_TRY(wn_make_if(binder, is_matched, updated, builder->new_values[i], &builder->new_values[i]));
    }
    return wn_change_settle(builder, steps);
}

winnow_status wn_bind_on_conflict(wn_change_builder *builder, const PgQuery__OnConflictClause *clause) {
    wn_binder *binder = builder->scope.binder;
    const bool updates = clause->action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE;
    if (updates && !clause->infer) {
        return wn_fail(binder->err, "42601", clause->location,
                       "ON CONFLICT DO UPDATE requires inference specification or constraint name");
    }
    index_list arbiters = {0};
    WN_TRY(find_arbiters(binder, builder->change->table, clause->infer, &arbiters));
    if (arbiters.count == 0) return WINNOW_OK;
    if (!builder->has_one_row) WN_TRY(wn_change_sequence(builder));
    if (updates) return update_matches(builder, clause, arbiters.items[0]);
    WN_EACH(index, arbiters) WN_TRY(join_table(builder, *index, WN_JOIN_ANTI));
    return builder->has_one_row ? WINNOW_OK : skip_repeats(builder, arbiters);
}
