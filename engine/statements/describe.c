/* Binds the statement against a snapshot of the moment, and copies out what it says. */
#include "engine/statements/describe.h"

#include "engine/statements/prepared.h"
#include "engine/statements/run.h"
#include "engine/statements/settings.h"

static winnow_status find_outcome(wn_run *run, const wn_statement *statement, winnow_error *err) {
    static const char *const plan_heading = "QUERY PLAN";
    if (statement->kind == WN_STATEMENT_SHOW) return wn_run_show(run, statement->as.set.name, err);
    if (statement->kind == WN_STATEMENT_EXPLAIN) return wn_run_return_text(run, &plan_heading, 1, NULL, 0, err);
    const bool is_query = statement->kind == WN_STATEMENT_QUERY;
    if (!is_query && (statement->kind != WN_STATEMENT_CHANGE || !statement->as.change.returning_count))
        return WINNOW_OK;
    const wn_query *query = is_query ? statement->as.query : statement->as.change.query;
    return wn_run_return_columns(run, query, is_query ? query->result.count : statement->as.change.returning_count,
                                 err);
}

/* The parameters of an EXECUTE itself are described as text. */
static winnow_status bind_executed(const wn_run *run, const wn_bind_context *context, wn_prepared_command command,
                                   const wn_statement **statement, winnow_error *err) {
    static const wn_statement explain = {WN_STATEMENT_EXPLAIN};
    const wn_parsed *body;
    const wn_type *types;
    wn_parameter *typed;
    wn_type *unused;
    WN_TRY(wn_session_find_prepared(run->session, command.name, &body, &types, err));
    *statement = &explain;
    WN_NEW(typed, body->parameter_count, context->arena, err);
    for (uint32_t i = 0; i < body->parameter_count; i++) typed[i].type = types[i];
    return command.is_explained ? WINNOW_OK : wn_bind_types(context, body, typed, &unused, statement, err);
}

static winnow_status describe(wn_run *run, wn_arena *arena, const wn_parsed *parsed, const wn_parameter *parameters,
                              wn_description *description, winnow_error *err) {
    static const wn_statement nothing = {WN_STATEMENT_EMPTY};
    wn_bind_context context;
    WN_TRY(wn_run_bind_context(run, parsed, &context, err));
    wn_type *kept_types;
    wn_type *types = NULL;
    const wn_statement *statement = &nothing;
    const wn_prepared_command command = wn_prepared_command_of(parsed);
    if (command.verb == WN_EXECUTE) WN_TRY(bind_executed(run, &context, command, &statement, err));
    if (command.verb == WN_NOT_PREPARED) WN_TRY(wn_bind_types(&context, parsed, parameters, &types, &statement, err));
    WN_NEW_RAW(kept_types, parsed->parameter_count, arena, err);
    for (uint32_t i = 0; i < parsed->parameter_count; i++) kept_types[i] = types ? types[i] : WN_TYPE(WINNOW_TEXT);
    description->parameter_types = kept_types;
    WN_TRY(find_outcome(run, statement, err));
    description->returns_rows = run->outcome.returns_rows;
    description->column_count = run->outcome.rows.vector_count;
    return wn_columns_copy(arena, run->outcome.columns, description->column_count, &description->columns, err);
}

winnow_status wn_describe_statement(wn_session *session, wn_arena *arena, const wn_parsed *parsed,
                                    const wn_parameter *parameters, wn_description *description, winnow_error *err) {
    wn_run *run;
    WN_TRY(wn_run_create(session, arena, &run, err));
    const winnow_status status = describe(run, arena, parsed, parameters, description, err);
    wn_arena_reset(run->plan_arena);
    return status;
}
