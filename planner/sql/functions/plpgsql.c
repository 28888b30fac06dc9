/* Sends each PL/pgSQL statement to its binder, and binds blocks, assignments, branches and queries. */
#include "planner/sql/functions/plpgsql.h"

#include "core/stack.h"

winnow_status wn_plpgsql_set_found(wn_plpgsql *self, bool is_found) {
    const wn_expr *value;
    WN_TRY(wn_make_integer(self->binder, WINNOW_BOOLEAN, is_found, &value));
    return self->keeps_found ? wn_body_assign(self->body, self->found, value) : WINNOW_OK;
}

/* Its variables get their values before its handlers apply. */
static winnow_status bind_block(wn_plpgsql *self, const cJSON *statement) {
    wn_body *body = self->body;
    wn_instruction *block;
    const uint32_t name_count = body->names.count;
    WN_TRY(wn_plpgsql_declare(self, statement));
    WN_TRY(wn_body_open_block(body, &block));
    const wn_enclosure enclosure = {self->enclosure, wn_member_text(statement, "label"), block->as.block.label};
    self->enclosure = &enclosure;
    const cJSON *handlers = wn_member(wn_contents(wn_member(statement, "exceptions")), "exc_list");
    winnow_status status = wn_plpgsql_statements(self, wn_member(statement, "body"));
    if (status == WINNOW_OK) status = wn_plpgsql_handlers(self, handlers, block);
    self->enclosure = enclosure.outer;
    body->names.count = name_count;
    return status;
}

static winnow_status bind_assignment(wn_plpgsql *self, const cJSON *statement) {
    wn_body_name target;
    const char *sql;
    const wn_expr *value;
    WN_TRY(wn_plpgsql_find_written(self, wn_expression_sql(wn_member(statement, "expr")), &target, &sql));
    WN_TRY(wn_plpgsql_value_of_text(self, sql, &value));
    return wn_plpgsql_assign(self, target, value);
}

/* Each arm leaves the block that holds them all, so a long chain does not nest. */
static winnow_status bind_arm(wn_plpgsql *self, const wn_instruction *block, const cJSON *test,
                              const cJSON *statements) {
    wn_body *body = self->body;
    wn_instructions *arms = body->out;
    const wn_expr *condition;
    WN_TRY(wn_plpgsql_value(self, test, &condition));
    WN_TRY(wn_body_open_if(body, condition, NULL));
    WN_TRY(wn_plpgsql_statements(self, statements));
    WN_TRY(wn_body_leave(body, block->as.block.label));
    body->out = arms;
    return WINNOW_OK;
}

static winnow_status bind_if(wn_plpgsql *self, const cJSON *statement) {
    wn_instruction *block;
    const cJSON *arm;
    WN_TRY(wn_body_open_block(self->body, &block));
    WN_TRY(bind_arm(self, block, wn_member(statement, "cond"), wn_member(statement, "then_body")));
    cJSON_ArrayForEach(arm, wn_member(statement, "elsif_list"))
        WN_TRY(bind_arm(self, block, wn_member(arm->child, "cond"), wn_member(arm->child, "stmts")));
    return wn_plpgsql_statements(self, wn_member(statement, "else_body"));
}

/* The parser has made each WHEN of a simple CASE a test of a variable. */
static winnow_status bind_case(wn_plpgsql *self, const cJSON *statement) {
    wn_body *body = self->body;
    if (wn_member(statement, "t_expr")) {
        const cJSON *datum = cJSON_GetArrayItem(self->datums, wn_member_number(statement, "t_varno"));
        const wn_expr *tested;
        WN_TRY(wn_plpgsql_value(self, wn_member(statement, "t_expr"), &tested));
        WN_TRY(wn_body_keep(body, &tested));
        WN_TRY(wn_body_add_name(
            body, (wn_body_name){wn_member_text(wn_contents(datum), "refname"), .variable = tested->as.column}));
    }
    wn_instruction *block;
    const cJSON *arm;
    WN_TRY(wn_body_open_block(body, &block));
    cJSON_ArrayForEach(arm, wn_member(statement, "case_when_list"))
        WN_TRY(bind_arm(self, block, wn_member(arm->child, "expr"), wn_member(arm->child, "stmts")));
    if (!wn_member_flag(statement, "have_else")) return wn_body_fail_if(body, NULL, "20000", "case not found");
    return wn_plpgsql_statements(self, wn_member(statement, "else_stmts"));
}

static winnow_status bind_return(wn_plpgsql *self, const cJSON *statement) {
    if (!wn_member(statement, "lineno")) return WINNOW_OK; /* The parser's own, at the end. */
    if (!wn_member(statement, "expr"))
        return wn_fail(self->binder->err, "42601", WN_NO_POSITION, "missing expression after RETURN");
    const wn_expr *value;
    WN_TRY(wn_plpgsql_value(self, wn_member(statement, "expr"), &value));
    return wn_body_return(self->body, value);
}

static winnow_status note_row_count(wn_plpgsql *self, const wn_expr *row_count) {
    const wn_expr *is_found;
    WN_TRY(wn_plpgsql_compare(self, WN_GREATER, row_count, 0, &is_found));
    if (self->keeps_row_count) WN_TRY(wn_body_assign(self->body, self->row_count, row_count));
    return self->keeps_found ? wn_body_assign(self->body, self->found, is_found) : WINNOW_OK;
}

static winnow_status bind_perform(wn_plpgsql *self, const cJSON *statement) {
    wn_fetched fetched;
    WN_TRY(wn_plpgsql_fetch(self, wn_expression_sql(wn_member(statement, "expr")),
                            self->keeps_row_count ? WN_FETCH_COUNT : WN_FETCH_EXISTENCE, &fetched));
    if (!fetched.row_count) return WINNOW_OK;
    WN_TRY(wn_body_keep_all(self->body, &fetched));
    return note_row_count(self, fetched.row_count);
}

static winnow_status bind_select_into(wn_plpgsql *self, const cJSON *statement) {
    const bool is_strict = wn_member_flag(statement, "strict");
    wn_fetched fetched;
    WN_TRY(wn_plpgsql_fetch(self, wn_expression_sql(wn_member(statement, "sqlstmt")),
                            is_strict ? WN_FETCH_ONLY : WN_FETCH_FIRST, &fetched));
    if (!wn_member_flag(statement, "into")) {
        return wn_fail(self->binder->err, "42601", WN_NO_POSITION,
                       "query has no destination for result data; PERFORM discards the result of a SELECT");
    }
    if (!fetched.row_count) return WINNOW_OK;
    WN_TRY(wn_body_keep_all(self->body, &fetched));
    WN_TRY(note_row_count(self, fetched.row_count));
    if (is_strict && !wn_expr_is_constant(fetched.row_count)) {
        const wn_expr *has_none, *has_many;
        WN_TRY(wn_plpgsql_compare(self, WN_EQUAL, fetched.row_count, 0, &has_none));
        WN_TRY(wn_plpgsql_compare(self, WN_GREATER, fetched.row_count, 1, &has_many));
        WN_TRY(wn_body_fail_if(self->body, has_none, "P0002", "query returned no rows"));
        WN_TRY(wn_body_fail_if(self->body, has_many, "P0003", "query returned more than one row"));
    }
    return wn_plpgsql_assign_row(self, wn_member(statement, "target"), &fetched, false);
}

static winnow_status bind_statement(wn_plpgsql *self, const cJSON *statement) {
    static const struct {
        const char *kind;
        wn_statement_binder *bind;
        const char *refused;
    } kinds[] = {
        {"block", bind_block},
        {"assign", bind_assignment},
        {"if", bind_if},
        {"case", bind_case},
        {"return", bind_return},
        {"perform", bind_perform},
        {"execsql", bind_select_into},
        {"loop", wn_plpgsql_loop},
        {"while", wn_plpgsql_loop},
        {"fori", wn_plpgsql_for_integers},
        {"fors", wn_plpgsql_for_query},
        {"exit", wn_plpgsql_exit},
        {"raise", wn_plpgsql_raise},
        {"assert", wn_plpgsql_assert},
        {"getdiag", wn_plpgsql_get_diagnostics},
        {"dynexecute", .refused = "EXECUTE"},
        {"dynfors", .refused = "EXECUTE"},
        {"foreach_a", .refused = "FOREACH"},
        {"return_next", .refused = "RETURN NEXT"},
        {"return_query", .refused = "RETURN QUERY"},
        {"call", .refused = "CALL or DO"},
        {"commit", .refused = "COMMIT in a function"},
        {"rollback", .refused = "ROLLBACK in a function"},
    };
    for (size_t i = 0; i < WN_COUNT_OF(kinds); i++) {
        if (!wn_name_is(statement->string + strlen("PLpgSQL_stmt_"), kinds[i].kind)) continue;
        return kinds[i].bind ? kinds[i].bind(self, statement)
                             : wn_refuse(self->binder, WN_NO_POSITION, kinds[i].refused);
    }
    return wn_refuse(self->binder, WN_NO_POSITION, "a cursor");
}

winnow_status wn_plpgsql_statements(wn_plpgsql *self, const cJSON *list) {
    wn_instructions *out = self->body->out;
    const cJSON *node;
    WN_TRY(wn_check_stack(self->binder->err));
    cJSON_ArrayForEach(node, list) {
        WN_TRY(bind_statement(self, node->child));
        self->body->out = out;
    }
    return WINNOW_OK;
}

winnow_status wn_bind_plpgsql_body(wn_body *body) {
    const char *source = body->declaration->source;
    const cJSON *function;
    WN_TRY(wn_parse_plpgsql(body, &function));
    const cJSON *datums = wn_member(function, "datums");
    wn_plpgsql self = {body,
                       body->binder,
                       datums,
                       wn_contents(datums),
                       .keeps_found = strcasestr(source, "found"),
                       .keeps_row_count = strcasestr(source, "row_count")};
    WN_TRY(wn_body_add_variable(body, WN_TYPE(WINNOW_BOOLEAN), &self.found));
    WN_TRY(wn_body_add_variable(body, WN_TYPE(WINNOW_BIGINT), &self.row_count));
    WN_TRY(wn_body_add_name(body, (wn_body_name){"found", body->routine->function.name, self.found}));
    WN_TRY(wn_plpgsql_set_found(&self, false));
    if (self.keeps_row_count) {
        const wn_expr *zero;
        WN_TRY(wn_make_integer(body->binder, WINNOW_BIGINT, 0, &zero));
        WN_TRY(wn_body_assign(body, self.row_count, zero));
    }
    wn_instructions *out = body->out;
    WN_TRY(bind_statement(&self, wn_contents(wn_member(function, "action"))));
    body->out = out;
    return wn_body_fail_if(body, NULL, "2F005", "control reached end of function without RETURN");
}
