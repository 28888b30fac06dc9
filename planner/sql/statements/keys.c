/* Indexes, and the constraints that they enforce. */
#include "planner/sql/statements/statements.h"

#include "core/values/utf8.h"

enum { MAX_KEY_COLUMNS = 32, ROOM_FOR_SUFFIX = 10 };

bool wn_index_is_unique_on(const wn_index_definition *index, const uint32_t *columns, uint32_t count) {
    bool matches = index->kind != WN_INDEX_PLAIN && index->key_count == count;
    for (uint32_t i = 0; matches && i < count; i++) {
        matches = wn_index_has_column(index, columns[i]);
        for (uint32_t earlier = 0; earlier < i; earlier++) matches &= columns[earlier] != columns[i];
    }
    return matches;
}

const wn_index_definition *wn_find_key_constraint(const wn_table *table, const char *name) {
    for (uint32_t i = 0; i < table->index_count; i++) {
        const wn_index_definition *index = &table->indexes[i];
        if (index->kind >= WN_INDEX_UNIQUE_CONSTRAINT && wn_name_is(index->name, name)) return index;
    }
    return NULL;
}

uint32_t wn_find_constraint(const wn_table_definition *table, const char *name) {
    uint32_t index = 0;
    while (index < table->constraint_count && !wn_name_is(table->constraints[index].name, name)) index++;
    return index;
}

winnow_status wn_fail_constraint_exists(wn_binder *binder, const PgQuery__Constraint *constraint,
                                        const wn_table_definition *table) {
    return wn_fail(binder->err, "42710", constraint->location, "constraint \"%s\" for relation \"%s\" already exists",
                   constraint->conname, table->name);
}

/* It is cut short enough for the parser to read it back. */
winnow_status wn_choose_name(wn_binder *binder, const wn_table_definition *table, const uint32_t *columns,
                             uint32_t count, const char *suffix, const char **name) {
    const char *stem = table->name;
    for (uint32_t i = 0; i < count; i++)
        WN_TRY_ALLOC(stem, wn_arena_printf(binder->arena, "%s_%s", stem, table->columns[columns[i]].name), binder->err);
    int size = (int)strnlen(stem, WN_MAX_NAME_BYTES - ROOM_FOR_SUFFIX);
    while (wn_utf8_is_continuation(stem[size])) size--;
    WN_TRY_ALLOC(*name, wn_arena_printf(binder->arena, "%.*s_%s", size, stem, suffix), binder->err);
    return WINNOW_OK;
}

static winnow_status choose_name(wn_binder *binder, const wn_table_definition *table, wn_index_definition *index) {
    const bool is_primary = index->kind == WN_INDEX_PRIMARY_KEY;
    const char *suffix = is_primary ? "pkey" : index->kind == WN_INDEX_UNIQUE_CONSTRAINT ? "key" : "idx";
    uint32_t columns[MAX_KEY_COLUMNS];
    for (uint32_t i = 0; i < index->key_count; i++) columns[i] = index->keys[i].column;
    return wn_choose_name(binder, table, columns, is_primary ? 0 : index->key_count, suffix, &index->name);
}

/* Leaves the columns to be filled in. */
static winnow_status start_key(wn_binder *binder, const char *name, wn_index_kind kind, size_t count, int32_t position,
                               wn_index_key **columns, wn_key *key) {
    if (count > MAX_KEY_COLUMNS)
        return wn_fail(binder->err, "54011", position, "cannot use more than %d columns in an index", MAX_KEY_COLUMNS);
    WN_NEW(*columns, count, binder->arena, binder->err);
    *key = (wn_key){{name, kind, *columns, (uint32_t)count}, *name != '\0'};
    return WINNOW_OK;
}

winnow_status wn_bind_key_constraint(wn_binder *binder, const PgQuery__Constraint *constraint, const char *column,
                                     wn_create_table *create) {
    WN_REFUSE_ANY(binder, constraint, {constraint->nulls_not_distinct, "NULLS NOT DISTINCT"},
                  {constraint->n_including > 0, "INCLUDE"}, {constraint->n_options > 0, "WITH on a constraint"},
                  {*constraint->indexname, "USING INDEX"}, {*constraint->indexspace, "a tablespace"});
    const bool is_primary = constraint->contype == PG_QUERY__CONSTR_TYPE__CONSTR_PRIMARY;
    WN_EACH(earlier, create->keys) {
        if (!is_primary || earlier->definition.kind != WN_INDEX_PRIMARY_KEY) continue;
        return wn_fail(binder->err, "42P16", constraint->location,
                       "multiple primary keys for table \"%s\" are not allowed", create->definition.name);
    }
    wn_index_key *columns;
    wn_key key;
    WN_TRY(start_key(binder, constraint->conname, is_primary ? WN_INDEX_PRIMARY_KEY : WN_INDEX_UNIQUE_CONSTRAINT,
                     column ? 1 : constraint->n_keys, constraint->location, &columns, &key));
    for (uint32_t i = 0; i < key.definition.key_count; i++) {
        const char *name = column ? column : wn_name_at(WN_NODES(constraint, keys), i);
        WN_TRY(wn_find_table_column(binder, &create->definition, name, constraint->location, &columns[i].column));
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (columns[earlier].column != columns[i].column) continue;
            return wn_fail(binder->err, "42701", constraint->location, "column \"%s\" appears twice in %s constraint",
                           name, is_primary ? "primary key" : "unique");
        }
    }
    if (!key.is_named) WN_TRY(choose_name(binder, &create->definition, &key.definition));
    const wn_table_definition *table = &create->definition;
    const char *stem = key.definition.name;
    for (uint32_t number = 1; wn_find_constraint(table, key.definition.name) < table->constraint_count; number++) {
        if (key.is_named) return wn_fail_constraint_exists(binder, constraint, table);
        WN_TRY_ALLOC(key.definition.name, wn_arena_printf(binder->arena, "%s%u", stem, number), binder->err);
    }
    WN_PUSH(create->keys, binder->arena, binder->err, key);
    return WINNOW_OK;
}

static winnow_status bind_index_column(wn_binder *binder, const PgQuery__IndexStmt *index,
                                       const PgQuery__IndexElem *element, const wn_table *table, wn_index_key *key) {
    key->descending = element->ordering == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
    const PgQuery__SortByNulls unusual_nulls =
        key->descending ? PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_LAST : PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    WN_REFUSE_ANY(binder, index, {element->expr, "an index on an expression"},
                  {element->n_collation > 0, "a collation in an index"}, {element->n_opclass > 0, "an operator class"},
                  {element->nulls_ordering == unusual_nulls, "NULLS FIRST or LAST in an index"});
    return wn_find_table_column(binder, &table->definition, element->name, index->relation->location, &key->column);
}

winnow_status wn_bind_create_index(const wn_scope *scope, const PgQuery__IndexStmt *node, wn_statement *statement) {
    wn_binder *binder = scope->binder;
    const bool is_bloom = wn_name_is(node->access_method, "bloom");
    WN_REFUSE_ANY(binder, node,
                  {!is_bloom && !wn_name_is(node->access_method, "btree"), "an index method other than btree or bloom"},
                  {is_bloom && node->unique, "a unique bloom index"}, {*node->table_space, "a tablespace"},
                  {node->n_index_including_params > 0, "INCLUDE"}, {node->n_options > 0, "WITH on an index"},
                  {node->where_clause, "a partial index"}, {node->nulls_not_distinct, "NULLS NOT DISTINCT"},
                  {node->concurrent, "CONCURRENTLY"});
    *statement = (wn_statement){WN_STATEMENT_CREATE_INDEX, node->relation->location, .as.create_index = {0}};
    wn_create_index *create = &statement->as.create_index;
    create->if_not_exists = node->if_not_exists;
    WN_TRY(wn_find_table(scope, node->relation, "create index on", &create->table));
    wn_index_key *columns;
    WN_TRY(start_key(binder, node->idxname, node->unique ? WN_INDEX_UNIQUE : WN_INDEX_PLAIN, node->n_index_params,
                     statement->position, &columns, &create->key));
    create->key.is_bloom = is_bloom;
    for (size_t i = 0; i < node->n_index_params; i++)
        WN_TRY(bind_index_column(binder, node, node->index_params[i]->index_elem, create->table, &columns[i]));
    return create->key.is_named ? WINNOW_OK : choose_name(binder, &create->table->definition, &create->key.definition);
}
