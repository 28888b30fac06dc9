/* A table's options, and its PARTITION BY clause. */
#include "planner/sql/statements/layout.h"

#include "planner/sql/statements/stored.h"
#include "storage/partitions.h"

#include <strings.h>

enum { MAX_SORT_KEYS = 32 };

static winnow_status bind_key(wn_binder *binder, const wn_table_definition *table, const char *sql, int32_t position,
                              wn_partition_key *key) {
    const wn_expr *expr;

    WN_TRY(wn_bind_table_expr(binder, table, sql, position, &expr));

    if (wn_expr_is_volatile(expr) || wn_expr_has_stable_call(expr))
        return wn_fail(binder->err, "42P17", position,
                       "functions in partition key expression must be marked IMMUTABLE");
    if (!wn_expr_reads_any_column(expr))
        return wn_fail(binder->err, "42P17", position, "cannot use constant expression as partition key");
    *key = (wn_partition_key){sql, expr->type};
    return WINNOW_OK;
}

winnow_status wn_bind_partitioning(const wn_scope *scope, const PgQuery__PartitionSpec *node,
                                   wn_table_definition *definition) {
    wn_binder *binder = scope->binder;
    const bool is_list = strcasecmp(node->strategy, "list") == 0;
    WN_REFUSE_ANY(binder, node, {strcasecmp(node->strategy, "hash") == 0, "PARTITION BY HASH"},
                  {definition->layout.partition_method != WN_PARTITION_NONE, "PARTITION BY beside partition_by"});
    if (!is_list && strcasecmp(node->strategy, "range") != 0)
        return wn_fail(binder->err, "22023", node->location, "unrecognized partitioning strategy \"%s\"",
                       node->strategy);
    if (is_list && node->n_part_params > 1) {
        return wn_fail(binder->err, "42P17", node->location,
                       "cannot use \"list\" partition strategy with more than one column");
    }
    if (node->n_part_params > WN_MAX_PARTITION_KEYS) {
        return wn_fail(binder->err, "54011", node->location, "cannot partition using more than %d columns",
                       WN_MAX_PARTITION_KEYS);
    }
    wn_partition_key *keys;
    WN_NEW(keys, node->n_part_params, binder->arena, binder->err);
    for (size_t i = 0; i < node->n_part_params; i++) {
        const PgQuery__PartitionElem *element = node->part_params[i]->partition_elem;
        WN_REFUSE_ANY(binder, element, {element->n_collation > 0, "a collation in a partition key"},
                      {element->n_opclass > 0, "an operator class"});
        const char *sql;
        WN_TRY(wn_text_of_item(binder, element->location, INT32_MAX, &sql));
        WN_TRY(bind_key(binder, definition, sql, element->location, &keys[i]));
    }
    definition->layout.partition_method = is_list ? WN_PARTITION_BY_LIST : WN_PARTITION_BY_RANGE;
    definition->layout.partition_keys = keys;
    definition->layout.partition_key_count = (uint32_t)node->n_part_params;
    return WINNOW_OK;
}

/* The text is later read between parentheses, so it must not close them. */
static winnow_status check_one_expression(wn_binder *binder, const char *text, int32_t position) {
    wn_tokens tokens;
    if (wn_tokens_scan(binder->arena, text, &tokens, binder->err) != WINNOW_OK) return wn_fail_at(binder, position);
    bool is_one = tokens.count > 0;
    for (uint32_t i = 0, depth = 0; is_one && i < tokens.count; i++) {
        const PgQuery__Token token = wn_token_at(&tokens, i);
        is_one = depth > 0 || (token != WN_TOKEN_CLOSE && token != WN_TOKEN_COMMA);
        depth += token == WN_TOKEN_OPEN;
        depth -= token == WN_TOKEN_CLOSE;
    }
    if (is_one) return WINNOW_OK;
    return wn_fail(binder->err, "22023", position,
                   "option \"partition_by\" takes one expression, such as 'region' or 'extract(year FROM day)'");
}

static winnow_status read_partition_by(wn_binder *binder, const char *text, int32_t position,
                                       wn_table_definition *definition) {
    wn_partition_key *key;
    WN_NEW(key, 1, binder->arena, binder->err);
    WN_TRY(check_one_expression(binder, text, position));
    WN_TRY(bind_key(binder, definition, text, position, key));
    definition->layout.partition_method = WN_PARTITION_BY_VALUE;
    definition->layout.partition_keys = key;
    definition->layout.partition_key_count = 1;
    return WINNOW_OK;
}

static winnow_status fail_sort_key(wn_binder *binder, int32_t position) {
    return wn_fail(binder->err, "22023", position,
                   "option \"sort_key\" takes a list of up to %d columns, such as 'a, b DESC'", MAX_SORT_KEYS);
}

static winnow_status read_sort_column(wn_binder *binder, const PgQuery__SortBy *item, int32_t position,
                                      const wn_table_definition *table, wn_index_key *key) {
    key->descending = item->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
    const PgQuery__SortByNulls unusual_nulls =
        key->descending ? PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_LAST : PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    if (item->sortby_nulls == unusual_nulls) return wn_refuse(binder, position, "NULLS FIRST or LAST in a sort key");
    if (!WN_IS(item->node, COLUMN_REF) || item->n_use_op > 0) return fail_sort_key(binder, position);
    const wn_nodes names = WN_NODES(item->node->column_ref, fields);
    if (names.count > 1 || !WN_IS(names.items[0], STRING)) return fail_sort_key(binder, position);
    return wn_find_table_column(binder, table, wn_last_name(names), position, &key->column);
}

static winnow_status read_sort_key(wn_binder *binder, const char *text, int32_t position,
                                   wn_table_definition *definition) {
    const char *sql;
    const wn_parsed *parsed;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, "SELECT ORDER BY %s", text), binder->err);
    if (wn_parse_stored(binder->arena, sql, position, &parsed, binder->err) != WINNOW_OK)
        return wn_name_is(binder->err->sqlstate, "42601") ? fail_sort_key(binder, position) : WINNOW_ERROR;
    const PgQuery__SelectStmt *select = parsed->tree->select_stmt;
    if (select->limit_count || select->limit_offset || select->n_locking_clause ||
        select->n_sort_clause > MAX_SORT_KEYS)
        return fail_sort_key(binder, position);
    wn_index_key *keys;
    WN_NEW(keys, select->n_sort_clause, binder->arena, binder->err);
    for (size_t i = 0; i < select->n_sort_clause; i++) {
        WN_TRY(read_sort_column(binder, select->sort_clause[i]->sort_by, position, definition, &keys[i]));
        if (!wn_index_has_column(&(wn_index_definition){.keys = keys, (uint32_t)i}, keys[i].column)) continue;
        return wn_fail(binder->err, "42701", position, "column \"%s\" appears twice in the sort key",
                       definition->columns[keys[i].column].name);
    }
    definition->layout.sort_keys = keys;
    definition->layout.sort_key_count = (uint32_t)select->n_sort_clause;
    return WINNOW_OK;
}

static winnow_status read_compression(wn_binder *binder, const char *method, int32_t position,
                                      wn_table_definition *definition) {
    definition->zstd_blocks = strcasecmp(method, "zstd") == 0;
    if (definition->zstd_blocks || strcasecmp(method, "auto") == 0) return WINNOW_OK;
    return wn_fail(binder->err, "22023", position,
                   "invalid value \"%s\" for option \"compression\"; use 'zstd' or 'auto'", method);
}

enum { COMPRESSION, SORT_KEY, PARTITION_BY, OPTION_COUNT };

static winnow_status collect_options(wn_binder *binder, wn_nodes options, const PgQuery__DefElem **given) {
    static const char *const names[OPTION_COUNT + 1] = {"compression", "sort_key", "partition_by"};
    WN_EACH(node, options) {
        if (*(*node)->def_elem->defnamespace) return wn_refuse_option(binder, "table", (*node)->def_elem, names);
    }
    return wn_collect_options(binder, "table", options, names, given);
}

static winnow_status read_options(wn_binder *binder, const PgQuery__DefElem *const *given,
                                  wn_table_definition *definition) {
    static winnow_status (*const readers[OPTION_COUNT])(wn_binder *, const char *, int32_t, wn_table_definition *) = {
        read_compression, read_sort_key, read_partition_by};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!given[i]) continue;
        const char *text;
        WN_TRY(wn_option_text(binder, given[i], &text));
        WN_TRY(readers[i](binder, text, given[i]->location, definition));
    }
    return WINNOW_OK;
}

winnow_status wn_bind_table_options(const wn_scope *scope, wn_nodes options, wn_table_definition *definition) {
    const PgQuery__DefElem *given[OPTION_COUNT] = {0};
    WN_TRY(collect_options(scope->binder, options, given));
    return read_options(scope->binder, given, definition);
}

winnow_status wn_bind_altered_options(const wn_scope *scope, wn_nodes options, bool resets,
                                      wn_table_definition *definition) {
    wn_binder *binder = scope->binder;
    const PgQuery__DefElem *given[OPTION_COUNT] = {0};
    WN_TRY(collect_options(binder, options, given));
    if (given[PARTITION_BY]) {
        return wn_fail(binder->err, "0A000", given[PARTITION_BY]->location,
                       "changing partition_by is not supported; use CREATE OR REPLACE TABLE ... WITH (...) AS SELECT");
    }
    if (!resets) return read_options(binder, given, definition);
    WN_EACH(node, options) {
        if (!(*node)->def_elem->arg) continue;
        return wn_fail(binder->err, "42601", (*node)->def_elem->location,
                       "RESET must not include values for parameters");
    }
    if (given[COMPRESSION]) definition->zstd_blocks = false;
    if (given[SORT_KEY]) definition->layout.sort_key_count = 0;
    return WINNOW_OK;
}
