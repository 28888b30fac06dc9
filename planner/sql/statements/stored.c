/* The text is cut from the statement by its tokens. Deparsing the tree would lose our additions to the grammar. */
#include "planner/sql/statements/stored.h"

#include "core/functions/quoting.h"
#include "planner/sql/statements/change.h"
#include "planner/sql/tokens.h"

#define PREFIX "SELECT ("

winnow_status wn_expression_text(wn_binder *binder, const wn_node *node, int32_t limit, const char **text) {
    const wn_tokens *tokens;
    WN_TRY(wn_statement_tokens(binder, &tokens));
    uint32_t first = wn_token_from(tokens, wn_node_position(node));
    while (first > 0 && wn_token_at(tokens, first - 1) != WN_TOKEN(DEFAULT) &&
           wn_token_at(tokens, first - 2) != WN_TOKEN(CHECK))
        first--;
    return wn_text_of_item(binder, tokens->items[first]->start, limit, text);
}

winnow_status wn_text_of_item(wn_binder *binder, int32_t position, int32_t limit, const char **text) {
    const wn_tokens *tokens;
    WN_TRY(wn_statement_tokens(binder, &tokens));
    const uint32_t first = wn_token_from(tokens, position);
    uint32_t end = first;
    for (uint32_t depth = 0; end < tokens->count && tokens->items[end]->start < limit; end++) {
        const PgQuery__Token token = wn_token_at(tokens, end);
        if (depth == 0 && (token == WN_TOKEN_CLOSE || token == WN_TOKEN_COMMA || token == WN_TOKEN_SEMICOLON)) break;
        depth += token == WN_TOKEN_OPEN;
        depth -= token == WN_TOKEN_CLOSE;
    }
    const int32_t start = tokens->items[first]->start;
    const size_t size = (size_t)(tokens->items[end - 1]->end - start);
    WN_TRY_ALLOC(*text, wn_arena_copy_string(binder->arena, tokens->sql + start, size), binder->err);
    return WINNOW_OK;
}

static winnow_status expression_of(wn_binder *binder, const wn_parsed *parsed, const wn_node **node) {
    if (!parsed->tree || !WN_IS(parsed->tree, SELECT_STMT) || parsed->tree->select_stmt->n_target_list != 1)
        return wn_fail(binder->err, "XX001", WN_NO_POSITION, "a stored DEFAULT or CHECK expression is damaged");
    *node = parsed->tree->select_stmt->target_list[0]->res_target->val;
    return WINNOW_OK;
}

winnow_status wn_parse_expression(wn_binder *binder, const char *text, int32_t position, const wn_node **node) {
    const char *sql;
    const wn_parsed *parsed;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, PREFIX "%s)", text), binder->err);
    WN_TRY(wn_parse_stored(binder->arena, sql, position, &parsed, binder->err));
    return expression_of(binder, parsed, node);
}

typedef struct {
    int32_t before;
    const PgQuery__ColumnRef *last;
} reference_search;

static bool find_last_reference(void *context, ProtobufCMessage *message) {
    reference_search *search = context;
    if (message->descriptor != &pg_query__column_ref__descriptor) return true;
    const PgQuery__ColumnRef *reference = (const PgQuery__ColumnRef *)message;
    if (reference->location < search->before && (!search->last || reference->location > search->last->location))
        search->last = reference;
    return false;
}

/* From the right, so that each edit leaves the positions of the next as they were. */
winnow_status wn_rename_in_expression(wn_binder *binder, const char *old_name, const char *new_name,
                                      const char **text) {
    const char *sql;
    const wn_parsed *parsed;
    const wn_node *node;
    wn_tokens tokens;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, PREFIX "%s)", *text), binder->err);
    WN_TRY(wn_parse(binder->arena, sql, strlen(sql), &parsed, binder->err));
    WN_TRY(expression_of(binder, parsed, &node));
    WN_TRY(wn_tokens_scan(binder->arena, sql, &tokens, binder->err));
    for (reference_search search = {INT32_MAX};; search = (reference_search){search.last->location}) {
        wn_tree_walk(&node->base, find_last_reference, &search);
        if (!search.last) return WINNOW_OK;
        const wn_nodes names = WN_NODES(search.last, fields);
        const char *name = wn_last_name(names);
        if (names.count == 1 && !wn_name_is(name, old_name)) continue;
        const int start = search.last->location - (int)strlen(PREFIX);
        const int end = tokens.items[wn_token_from(&tokens, search.last->location) + (names.count - 1) * 2]->end -
                        (int)strlen(PREFIX);
        WN_TRY_ALLOC(name, wn_quote_name(binder->arena, wn_name_is(name, old_name) ? new_name : name), binder->err);
        WN_TRY_ALLOC(*text, wn_arena_printf(binder->arena, "%.*s%s%s", start, *text, name, *text + end), binder->err);
    }
}

/* Sees nothing of the statement that it is used in. */
static wn_scope apart(const wn_scope *scope, wn_clause clause, wn_steps *steps) {
    return (wn_scope){scope->binder, .level = scope->level, .clause = clause, .steps = steps, .guard = scope->guard};
}

winnow_status wn_bind_written_default(const wn_scope *scope, const wn_column_definition *column, const wn_node *node,
                                      const wn_expr **value) {
    const wn_scope alone = apart(scope, WN_CLAUSE_DEFAULT, scope->steps);
    WN_TRY(wn_bind_expr(&alone, node, value));
    return wn_assign_to_column(scope->binder, column, value);
}

winnow_status wn_bind_default(const wn_scope *scope, const wn_column_definition *column, int32_t position,
                              const wn_expr **value) {
    if (!column->default_sql) return wn_make_null(scope->binder, column->type, value);
    const wn_node *node;
    WN_TRY(wn_parse_expression(scope->binder, column->default_sql, position, &node));
    return wn_bind_written_default(scope, column, node, value);
}

winnow_status wn_add_table_columns(const wn_scope *scope, const wn_table_definition *table, const wn_expr ***values) {
    wn_binder *binder = scope->binder;
    WN_NEW(*values, table->column_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < table->column_count; i++) {
        wn_column_id column;
        WN_TRY(wn_add_column(binder, scope->level, table->columns[i].name, table->columns[i].type, &column));
        WN_TRY(wn_read_column(binder, column, &(*values)[i]));
    }
    return WINNOW_OK;
}

winnow_status wn_bind_check(const wn_scope *scope, const wn_table_definition *table, const wn_node *node,
                            const wn_expr *const *values, wn_steps *steps, const wn_expr **condition) {
    wn_scope row = apart(scope, WN_CLAUSE_CHECK, steps);
    row.first_item = scope->level->items.count;
    row.end_item = row.first_item + 1;
    WN_TRY(wn_add_row_item(&row, table, table->name, values));
    WN_TRY(wn_bind_condition(&row, node, "CHECK", condition));
    scope->level->items.count--;
    return WINNOW_OK;
}
