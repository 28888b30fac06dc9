/* Sends a statement to its binder, and refuses those that have none. */
#include "planner/sql/statements/statements.h"

#include "core/values/scanner.h"
#include "planner/sql/statements/layout.h"

winnow_status wn_binder_open(wn_binder model, wn_scope *scope) {
    wn_binder *binder;
    WN_NEW(binder, 1, model.arena, model.err);
    *binder = (wn_binder){model.arena,
                          model.err,
                          model.catalog,
                          model.parsed,
                          .parameters = model.parameters,
                          .files = model.files,
                          .functions = model.functions};
    WN_NEW(binder->query, 1, model.arena, model.err);
    binder->query->arena = model.arena;
    return wn_scope_nest(binder, NULL, scope);
}

winnow_status wn_finish_query(wn_binder *binder, wn_selection *selection, wn_query **query) {
    wn_query *finished = binder->query;
    WN_TRY(wn_selection_columns(binder, selection, &finished->result));
    WN_NEW(finished->result_names, finished->result.count, binder->arena, binder->err);
    for (uint32_t i = 0; i < finished->result.count; i++) finished->result_names[i] = selection->outputs.items[i].name;
    finished->root = selection->plan;
    *query = finished;
    return wn_plan_check_height(binder, finished->root);
}

static winnow_status bind_query(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_statement *statement) {
    wn_selection selection;
    WN_TRY(wn_bind_select(scope, select, &selection));
    if (scope->binder->parsed->is_describe) WN_TRY(wn_describe(scope, &selection));
    statement->kind = WN_STATEMENT_QUERY;
    return wn_finish_query(scope->binder, &selection, &statement->as.query);
}

/* Names the statement after its kind of node: "CreateSchemaStmt" gives "CREATE SCHEMA". */
static winnow_status refuse_statement(wn_binder *binder, const wn_node *node) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(node->base.descriptor, node->node_case);
    const char *suffix = strstr(field->name, "_stmt");
    char *words;
    WN_TRY_ALLOC(
        words,
        wn_arena_copy_string(binder->arena, field->name, suffix ? (size_t)(suffix - field->name) : strlen(field->name)),
        binder->err);
    for (char *letter = words; *letter; letter++) *letter = (char)(*letter == '_' ? ' ' : wn_ascii_upper(*letter));
    return wn_refuse(binder, 0, words);
}

static bool is_function(PgQuery__ObjectType type) {
    return type == PG_QUERY__OBJECT_TYPE__OBJECT_FUNCTION || type == PG_QUERY__OBJECT_TYPE__OBJECT_ROUTINE;
}

winnow_status wn_bind_statement(const wn_scope *scope, const wn_node *node, wn_statement *statement) {
    statement->position = WN_NO_POSITION;
    switch (node->node_case) {
    case WN_NODE(SELECT_STMT): return bind_query(scope, node->select_stmt, statement);
    case WN_NODE(INSERT_STMT): return wn_bind_insert(scope, node->insert_stmt, statement);
    case WN_NODE(UPDATE_STMT): return wn_bind_update(scope, node->update_stmt, statement);
    case WN_NODE(DELETE_STMT): return wn_bind_delete(scope, node->delete_stmt, statement);
    case WN_NODE(TRUNCATE_STMT): return wn_bind_truncate(scope, node->truncate_stmt, statement);
    case WN_NODE(ALTER_TABLE_STMT): return wn_bind_alter_table(scope, node->alter_table_stmt, statement);
    case WN_NODE(CREATE_FUNCTION_STMT): return wn_bind_create_function(scope, node->create_function_stmt, statement);
    case WN_NODE(ALTER_FUNCTION_STMT):
        return wn_bind_alter_function(scope->binder, node->alter_function_stmt, statement);
    case WN_NODE(RENAME_STMT):
        if (is_function(node->rename_stmt->rename_type))
            return wn_bind_rename_function(scope->binder, node->rename_stmt, statement);
        return wn_bind_rename(scope, node->rename_stmt, statement);
    case WN_NODE(CLUSTER_STMT): return wn_bind_cluster(scope, node->cluster_stmt, statement);
    case WN_NODE(VACUUM_STMT): return wn_bind_vacuum(scope, node->vacuum_stmt, statement);
    case WN_NODE(TRANSACTION_STMT): return wn_bind_transaction(scope->binder, node->transaction_stmt, statement);
    case WN_NODE(COPY_STMT): return wn_bind_copy(scope, node->copy_stmt, statement);
    case WN_NODE(CREATE_STMT): return wn_bind_create_table(scope, node->create_stmt, statement);
    case WN_NODE(CREATE_TABLE_AS_STMT): return wn_bind_create_table_as(scope, node->create_table_as_stmt, statement);
    case WN_NODE(VIEW_STMT): return wn_bind_create_view(scope, node->view_stmt, statement);
    case WN_NODE(INDEX_STMT): return wn_bind_create_index(scope, node->index_stmt, statement);
    case WN_NODE(DROP_STMT):
        if (is_function(node->drop_stmt->remove_type))
            return wn_bind_drop_function(scope->binder, node->drop_stmt, statement);
        return wn_bind_drop(scope, node->drop_stmt, statement);
    case WN_NODE(EXPLAIN_STMT): return wn_bind_explain(scope, node->explain_stmt, statement);
    case WN_NODE(VARIABLE_SET_STMT): return wn_bind_set(scope->binder, node->variable_set_stmt, statement);
    case WN_NODE(VARIABLE_SHOW_STMT):
        statement->kind = WN_STATEMENT_SHOW;
        if (!wn_name_is(node->variable_show_stmt->name, "all")) statement->as.set.name = node->variable_show_stmt->name;
        return WINNOW_OK;
    default: return refuse_statement(scope->binder, node);
    }
}

winnow_status wn_bind(wn_arena *arena, const wn_parsed *parsed, const wn_catalog *catalog,
                      const wn_parameter *parameters, const struct wn_file_access *files,
                      struct wn_function_host *functions, const wn_statement **statement, winnow_error *err) {
    wn_statement *bound;
    WN_NEW(bound, 1, arena, err);
    *bound = (wn_statement){WN_STATEMENT_EMPTY, WN_NO_POSITION};
    *statement = bound;
    if (!parsed->tree) return WINNOW_OK;
    wn_scope scope;
    WN_TRY(wn_binder_open(
        (wn_binder){arena, err, catalog, parsed, .parameters = parameters, .files = files, .functions = functions},
        &scope));
    WN_TRY(wn_bind_statement(&scope, parsed->tree, bound));
    if (bound->kind == WN_STATEMENT_EXPLAIN) bound->as.explain.routines = scope.binder->routines;
    bound->reads_files = scope.binder->reads_files;
    return WINNOW_OK;
}
