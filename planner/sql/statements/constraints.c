/* The definitions of columns and constraints, in CREATE TABLE and ALTER TABLE. */
#include "planner/sql/statements/statements.h"

#include "core/value_text.h"
#include "planner/sql/statements/stored.h"

#define CONSTRAINT(name) PG_QUERY__CONSTR_TYPE__CONSTR_##name

/* A serial is an identity column that takes values from the user too. */
static winnow_status bind_column_type(wn_binder *binder, const PgQuery__TypeName *name, wn_column_definition *column) {
    static const struct {
        const char *name;
        winnow_type_id id;
    } serials[] = {{"smallserial", WINNOW_SMALLINT}, {"serial2", WINNOW_SMALLINT}, {"serial", WINNOW_INTEGER},
                   {"serial4", WINNOW_INTEGER},      {"bigserial", WINNOW_BIGINT}, {"serial8", WINNOW_BIGINT}};
    const bool is_bare = name->n_names == 1 && name->n_typmods == 0 && name->n_array_bounds == 0 && !name->setof;
    for (size_t i = 0; is_bare && i < WN_COUNT_OF(serials); i++) {
        if (!wn_name_is(serials[i].name, wn_last_name(WN_NODES(name, names)))) continue;
        column->type = WN_TYPE(serials[i].id);
        column->identity = (wn_identity){WN_IDENTITY_BY_DEFAULT, 1, 1};
        return WINNOW_OK;
    }
    return wn_bind_type(binder, name, &column->type);
}

static winnow_status read_bigint(wn_binder *binder, const PgQuery__DefElem *option, int64_t *number) {
    const char *text;
    wn_value value;
    WN_TRY(wn_option_text(binder, option, &text));
    if (wn_value_parse(binder->arena, WN_TYPE(WINNOW_BIGINT), wn_text_of(text), &value, binder->err))
        return wn_fail_at(binder, option->location);
    *number = (int64_t)value.integer;
    return WINNOW_OK;
}

static winnow_status bind_identity(wn_binder *binder, const PgQuery__Constraint *node, wn_column_definition *column) {
    enum { START, INCREMENT, COUNT };
    static const char *const names[COUNT + 1] = {"start", "increment"};
    const PgQuery__DefElem *given[COUNT] = {0};
    if (!wn_type_is_integer(column->type))
        return wn_fail(binder->err, "22023", node->location,
                       "identity column type must be smallint, integer, or bigint");
    WN_TRY(wn_collect_options(binder, "identity", WN_NODES(node, options), names, given));
    wn_identity *identity = &column->identity;
    *identity =
        (wn_identity){*node->generated_when == 'a' ? WN_IDENTITY_ALWAYS : WN_IDENTITY_BY_DEFAULT, .increment = 1};
    if (given[INCREMENT]) WN_TRY(read_bigint(binder, given[INCREMENT], &identity->increment));
    if (identity->increment == 0) return wn_fail(binder->err, "22023", node->location, "INCREMENT must not be zero");
    identity->start = identity->increment > 0 ? 1 : -1;
    if (given[START]) WN_TRY(read_bigint(binder, given[START], &identity->start));
    if (identity->increment > 0 ? identity->start < 1 : identity->start > -1) {
        return wn_fail(binder->err, "22023", node->location, "START value cannot be %s",
                       identity->increment > 0 ? "less than MINVALUE (1)" : "greater than MAXVALUE (-1)");
    }
    if (wn_type_holds(column->type, identity->start)) return WINNOW_OK;
    return wn_fail(binder->err, "22023", node->location, "START value is out of range for type %s",
                   wn_type_label(column->type));
}

winnow_status wn_set_default(const wn_scope *scope, const wn_node *node, int32_t limit, wn_column_definition *column) {
    wn_steps unused = {0};
    const wn_scope trial = wn_scope_for_clause(scope, WN_CLAUSE_DEFAULT, &unused);
    const wn_expr *value;
    WN_TRY(wn_bind_written_default(&trial, column, node, &value));
    column->default_sql = NULL;
    return wn_expr_is_null(value) ? WINNOW_OK : wn_expression_text(scope->binder, node, limit, &column->default_sql);
}

/* Where the next part of the column's definition starts. */
static int32_t end_of_constraint(const PgQuery__ColumnDef *node, size_t index) {
    const int32_t next =
        index + 1 < node->n_constraints ? node->constraints[index + 1]->constraint->location : INT32_MAX;
    const bool collation_follows =
        node->coll_clause && node->coll_clause->location > node->constraints[index]->constraint->location;
    return collation_follows ? WN_MIN(next, node->coll_clause->location) : next;
}

winnow_status wn_bind_column_definition(const wn_scope *scope, const PgQuery__ColumnDef *node,
                                        wn_column_definition *column) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node, {*node->compression, "COMPRESSION on a column"}, {node->n_fdwoptions > 0, "OPTIONS"});

    *column = (wn_column_definition){node->colname};
    WN_TRY(bind_column_type(binder, node->type_name, column));
    if (node->coll_clause) WN_TRY(wn_check_collation(binder, node->coll_clause, column->type));
    bool is_declared_null = false;
    uint32_t default_count = column->identity.kind != WN_IDENTITY_NONE;
    for (size_t i = 0; i < node->n_constraints; i++) {
        const PgQuery__Constraint *constraint = node->constraints[i]->constraint;
        const PgQuery__ConstrType kind = constraint->contype;
        column->not_null |= kind == CONSTRAINT(NOTNULL);
        is_declared_null |= kind == PG_QUERY__CONSTR_TYPE__CONSTR_NULL;
        default_count += kind == CONSTRAINT(DEFAULT) || kind == CONSTRAINT(IDENTITY);
        if (default_count > 1) {
            return wn_fail(binder->err, "42601", constraint->location,
                           "multiple default values specified for column \"%s\"", column->name);
        }
        if (kind == CONSTRAINT(IDENTITY)) WN_TRY(bind_identity(binder, constraint, column));
        if (kind == CONSTRAINT(DEFAULT))
            WN_TRY(wn_set_default(scope, constraint->raw_expr, end_of_constraint(node, i), column));
    }
    column->not_null |= column->identity.kind != WN_IDENTITY_NONE;
    if (!column->not_null || !is_declared_null) return WINNOW_OK;
    return wn_fail(binder->err, "42601", node->location, "conflicting NULL/NOT NULL declarations for column \"%s\"",
                   column->name);
}

static bool has_constraint(wn_create_table *draft, const char *name) {
    if (wn_find_constraint(&draft->definition, name) < draft->definition.constraint_count) return true;
    WN_EACH(key, draft->keys) {
        if (key->definition.kind >= WN_INDEX_UNIQUE_CONSTRAINT && wn_name_is(key->definition.name, name)) return true;
    }
    return false;
}

/* An unnamed one is t_a_b_fkey, t_a_check or t_check, with the first number that makes it free. */
static winnow_status add_constraint(wn_binder *binder, const PgQuery__Constraint *node, wn_constraint constraint,
                                    wn_create_table *draft) {
    wn_table_definition *table = &draft->definition;
    constraint.name = node->conname;
    if (*node->conname && has_constraint(draft, node->conname)) return wn_fail_constraint_exists(binder, node, table);
    if (!*node->conname) {
        const bool is_check = constraint.kind == WN_CONSTRAINT_CHECK;
        const char *stem;
        WN_TRY(wn_choose_name(binder, table, constraint.columns,
                              is_check && constraint.column_count > 1 ? 0 : constraint.column_count,
                              is_check ? "check" : "fkey", &stem));
        constraint.name = stem;
        for (uint32_t number = 1; has_constraint(draft, constraint.name); number++)
            WN_TRY_ALLOC(constraint.name, wn_arena_printf(binder->arena, "%s%u", stem, number), binder->err);
    }
    wn_constraint *constraints;
    WN_NEW(constraints, table->constraint_count + 1, binder->arena, binder->err);
    for (uint32_t i = 0; i < table->constraint_count; i++) constraints[i] = table->constraints[i];
    constraints[table->constraint_count++] = constraint;
    table->constraints = constraints;
    return WINNOW_OK;
}

static winnow_status bind_check(const wn_scope *scope, const PgQuery__Constraint *node, wn_create_table *draft) {
    wn_binder *binder = scope->binder;
    const wn_table_definition *table = &draft->definition;
    WN_REFUSE_ANY(binder, node, {node->is_no_inherit, "NO INHERIT"});
    const wn_column_id first_column = binder->origins.count;
    const wn_expr **values;
    WN_TRY(wn_add_table_columns(scope, table, &values));
    const uint32_t first_read = binder->reads.count;
    const wn_expr *condition;
    WN_TRY(wn_bind_check(scope, table, node->raw_expr, values, &(wn_steps){0}, &condition));
    wn_column_list columns = {0};
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (wn_level_was_read(scope, first_read, binder->reads.count, first_column + i, first_column + i + 1))
            WN_PUSH(columns, binder->arena, binder->err, i);
    }
    wn_constraint check = {.kind = WN_CONSTRAINT_CHECK, columns.items, columns.count};
    WN_TRY(wn_expression_text(binder, node->raw_expr, INT32_MAX, &check.check_sql));
    return add_constraint(binder, node, check, draft);
}

static winnow_status list_columns(wn_binder *binder, const wn_table_definition *table, wn_nodes names, const char *only,
                                  int32_t position, wn_column_list *columns) {
    for (uint32_t i = 0; i < (only ? 1 : names.count); i++) {
        uint32_t column;
        WN_TRY(wn_find_table_column(binder, table, only ? only : wn_name_at(names, i), position, &column));
        WN_PUSH(*columns, binder->arena, binder->err, column);
    }
    return WINNOW_OK;
}

winnow_status wn_draft_of(wn_binder *binder, const wn_table *table, wn_create_table *draft) {
    *draft = (wn_create_table){table->definition};
    for (uint32_t i = 0; i < table->index_count; i++)
        WN_PUSH(draft->keys, binder->arena, binder->err, (wn_key){table->indexes[i], true});
    return WINNOW_OK;
}

static winnow_status find_referenced(const wn_scope *scope, const PgQuery__RangeVar *name, const wn_create_table *draft,
                                     wn_create_table *referenced) {
    const bool is_temporary = draft->definition.is_temporary;
    *referenced = *draft;
    if (wn_name_is(name->relname, draft->definition.name) && !*name->catalogname &&
        (!*name->schemaname || wn_name_is(name->schemaname, wn_schema_name(is_temporary))))
        return WINNOW_OK;
    const wn_table *table;
    WN_TRY(wn_find_table(scope, name, "refer to", &table));
    if (table->definition.is_temporary == is_temporary) return wn_draft_of(scope->binder, table, referenced);
    const char *kind = is_temporary ? "temporary" : "permanent";
    return wn_fail(scope->binder->err, "42P16", name->location, "constraints on %s tables may reference only %s tables",
                   kind, kind);
}

/* Without a list they are those of the primary key. */
static winnow_status find_referenced_columns(wn_binder *binder, const PgQuery__Constraint *node,
                                             wn_create_table *referenced, wn_column_list *columns) {
    WN_TRY(list_columns(binder, &referenced->definition, WN_NODES(node, pk_attrs), NULL, node->location, columns));
    WN_EACH(key, referenced->keys) {
        const wn_index_definition *index = &key->definition;
        for (uint32_t i = 0; node->n_pk_attrs == 0 && index->kind == WN_INDEX_PRIMARY_KEY && i < index->key_count; i++)
            WN_PUSH(*columns, binder->arena, binder->err, index->keys[i].column);
        if (wn_index_is_unique_on(index, columns->items, columns->count)) return WINNOW_OK;
    }
    if (node->n_pk_attrs == 0) {
        return wn_fail(binder->err, "42704", node->location, "there is no primary key for referenced table \"%s\"",
                       referenced->definition.name);
    }
    return wn_fail(binder->err, "42830", node->location,
                   "there is no unique constraint matching given keys for referenced table \"%s\"",
                   referenced->definition.name);
}

static bool is_plain_action(const char *action) { return *action == 'a' || *action == 'r'; } /* NO ACTION, RESTRICT */

static winnow_status bind_foreign_key(const wn_scope *scope, const PgQuery__Constraint *node, const char *column,
                                      wn_create_table *draft) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node,
                  {!is_plain_action(node->fk_upd_action) || !is_plain_action(node->fk_del_action),
                   "a foreign key that cascades, or sets NULL or a default,"},
                  {*node->fk_matchtype == 'f' && node->n_fk_attrs > 1, "MATCH FULL"});
    wn_create_table referenced;
    wn_column_list own = {0}, other = {0};
    WN_TRY(find_referenced(scope, node->pktable, draft, &referenced));
    WN_TRY(list_columns(binder, &draft->definition, WN_NODES(node, fk_attrs), column, node->location, &own));
    WN_TRY(find_referenced_columns(binder, node, &referenced, &other));
    if (own.count != other.count) {
        return wn_fail(binder->err, "42830", node->location,
                       "number of referencing and referenced columns for foreign key disagree");
    }
    for (uint32_t i = 0; i < own.count; i++) {
        const wn_column_definition *from = &draft->definition.columns[own.items[i]];
        const wn_column_definition *to = &referenced.definition.columns[other.items[i]];
        if (wn_can_coerce(from->type, to->type, WN_COERCE_IMPLICIT) ||
            (wn_type_is_integer(from->type) && wn_type_is_integer(to->type)))
            continue;
        return wn_fail(binder->err, "42804", node->location,
                       "key columns \"%s\" and \"%s\" are of incompatible types: %s and %s", from->name, to->name,
                       wn_type_label(from->type), wn_type_label(to->type));
    }
    const wn_constraint key = {.kind = WN_CONSTRAINT_FOREIGN_KEY,
                               own.items,
                               own.count,
                               .referenced_table = referenced.definition.name,
                               other.items};
    return add_constraint(binder, node, key, draft);
}

winnow_status wn_bind_constraint(const wn_scope *scope, const PgQuery__Constraint *node, const char *column,
                                 wn_create_table *draft) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node, {node->deferrable || node->initdeferred, "a deferrable constraint"},
                  {node->skip_validation, "NOT VALID"});
    switch ((int)node->contype) {
    case PG_QUERY__CONSTR_TYPE__CONSTR_NULL:
    case CONSTRAINT(NOTNULL):
    case CONSTRAINT(DEFAULT):
    case CONSTRAINT(IDENTITY): /* These are part of the column. */
    case CONSTRAINT(ATTR_NOT_DEFERRABLE):
    case CONSTRAINT(ATTR_IMMEDIATE): return WINNOW_OK;
    case CONSTRAINT(PRIMARY):
    case CONSTRAINT(UNIQUE): return wn_bind_key_constraint(binder, node, column, draft);
    case CONSTRAINT(CHECK): return bind_check(scope, node, draft);
    case CONSTRAINT(FOREIGN): return bind_foreign_key(scope, node, column, draft);
    case CONSTRAINT(GENERATED): return wn_refuse(binder, node->location, "a generated column");
    case CONSTRAINT(EXCLUSION): return wn_refuse(binder, node->location, "EXCLUDE");
    default: return wn_refuse(binder, node->location, "a deferrable constraint");
    }
}
