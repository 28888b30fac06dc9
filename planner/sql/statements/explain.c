/* EXPLAIN and its options. */
#include "planner/sql/statements/statements.h"

#include <strings.h>

static winnow_status read_format(wn_binder *binder, const PgQuery__DefElem *option, wn_explain_format *format) {
    static const char *const names[] = {
        [WN_EXPLAIN_TEXT] = "text", [WN_EXPLAIN_JSON] = "json", [WN_EXPLAIN_HTML] = "html"};
    const char *name = "text";
    if (option) WN_TRY(wn_option_text(binder, option, &name));
    for (size_t i = 0; i < WN_COUNT_OF(names); i++) {
        *format = (wn_explain_format)i;
        if (strcasecmp(name, names[i]) == 0) return WINNOW_OK;
    }
    return wn_fail(binder->err, "0A000", option->location, "format \"%s\" is not supported; use text, json or html",
                   name);
}

winnow_status wn_bind_explain(const wn_scope *scope, const PgQuery__ExplainStmt *node, wn_statement *statement) {
    enum { ANALYZE, VERBOSE, LLVM, ASSEMBLY, COSTS, TIMING, SUMMARY, BUFFERS, FORMAT, COUNT };
    static const char *const names[COUNT + 1] = {"analyze", "verbose", "llvm",    "assembly", "costs",
                                                 "timing",  "summary", "buffers", "format"};
    wn_binder *binder = scope->binder;
    const PgQuery__DefElem *given[COUNT] = {0};
    WN_TRY(wn_collect_options(binder, "EXPLAIN", WN_NODES(node, options), names, given));
    *statement =
        (wn_statement){WN_STATEMENT_EXPLAIN, WN_NO_POSITION, .as.explain = {.sql = binder->parsed->sql, .costs = true}};
    wn_explain *explain = &statement->as.explain;
    bool *const flags[FORMAT] = {&explain->analyze, &explain->verbose, &explain->llvm,    &explain->assembly,
                                 &explain->costs,   &explain->timing,  &explain->summary, &explain->buffers};
    for (size_t i = 0; i < WN_COUNT_OF(flags); i++) {
        if (given[i]) WN_TRY(wn_option_boolean(binder, given[i], flags[i]));
    }
    if (explain->timing && !explain->analyze)
        return wn_fail(binder->err, "22023", given[TIMING]->location, "EXPLAIN option TIMING requires ANALYZE");
    if (explain->buffers && !explain->analyze)
        return wn_fail(binder->err, "22023", given[BUFFERS]->location, "EXPLAIN option BUFFERS requires ANALYZE");
    if (!given[TIMING]) explain->timing = explain->analyze;
    if (!given[SUMMARY]) explain->summary = explain->analyze;
    WN_TRY(read_format(binder, given[FORMAT], &explain->format));
    wn_statement *explained;
    WN_NEW(explained, 1, binder->arena, binder->err);
    WN_TRY(wn_bind_statement(scope, node->query, explained));
    explain->statement = explained;
    if (explained->kind != WN_STATEMENT_CREATE_TABLE || explained->as.create_table.query) return WINNOW_OK;
    return wn_refuse(binder, explained->position, "EXPLAIN of a table made WITH NO DATA");
}
