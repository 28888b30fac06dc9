/* RAISE, ASSERT, exception handlers and diagnostics. */
#include "planner/sql/functions/plpgsql.h"

#include "planner/sql/expr/call.h"

/* PostgreSQL's numbers. A client is not shown the levels below INFO. */
enum { LEVEL_INFO = 17, LEVEL_ERROR = 21 };
enum { OPTION_ERRCODE, OPTION_MESSAGE, OPTION_DETAIL, OPTION_HINT, OPTION_COUNT };

static winnow_status concatenate(wn_plpgsql *self, wn_expr_list pieces, const wn_expr **text) {
    return wn_make_call(self->binder, (wn_call_site){"concat", pieces, WN_NO_POSITION}, text);
}

static winnow_status push_text(wn_plpgsql *self, const char *text, size_t size, wn_expr_list *pieces) {
    const wn_expr *piece;
    WN_TRY(wn_make_constant(self->binder, WN_TYPE(WINNOW_TEXT), (wn_datum){.value.text = {text, size}}, WN_NO_POSITION,
                            &piece));
    WN_PUSH(*pieces, self->binder->arena, self->binder->err, piece);
    return WINNOW_OK;
}

static winnow_status push_parameter(wn_plpgsql *self, const cJSON *node, wn_expr_list *pieces) {
    const wn_expr *value, *marker;
    WN_TRY(wn_plpgsql_value(self, node, &value));
    WN_TRY(wn_body_keep(self->body, &value));
    WN_PUSH(*pieces, self->binder->arena, self->binder->err, value);
    WN_TRY(wn_wrap(self->binder, WN_EXPR_IS_NULL, &value));
    WN_TRY(wn_make_text(self->binder, "<NULL>", &marker));
    WN_TRY(wn_make_if(self->binder, value, marker, NULL, &marker));
    WN_PUSH(*pieces, self->binder->arena, self->binder->err, marker);
    return WINNOW_OK;
}

/* The parser has counted the parameters. */
static winnow_status format_message(wn_plpgsql *self, const char *format, const cJSON *parameter,
                                    const wn_expr **message) {
    if (!strchr(format, '%')) return wn_make_text(self->binder, format, message);
    wn_expr_list pieces = {0};
    for (const char *percent; (percent = strchr(format, '%'));) {
        const bool is_escape = percent[1] == '%';
        WN_TRY(push_text(self, format, (size_t)(percent - format) + is_escape, &pieces));
        format = percent + 1 + is_escape;
        if (is_escape) continue;
        if (!parameter)
            return wn_fail(self->binder->err, "42601", WN_NO_POSITION, "too few parameters specified for RAISE");
        WN_TRY(push_parameter(self, parameter, &pieces));
        parameter = parameter->next;
    }
    WN_TRY(push_text(self, format, strlen(format), &pieces));
    return concatenate(self, pieces, message);
}

static winnow_status bind_options(wn_plpgsql *self, const cJSON *list, const wn_expr **options) {
    const cJSON *node;
    cJSON_ArrayForEach(node, list) {
        const int option = wn_member_number(node->child, "opt_type");
        if (option >= OPTION_COUNT) return wn_refuse(self->binder, WN_NO_POSITION, "naming a schema's object in RAISE");
        if (options[option])
            return wn_fail(self->binder->err, "42601", WN_NO_POSITION, "RAISE option already specified");
        WN_TRY(wn_plpgsql_value(self, wn_member(node->child, "expr"), &options[option]));
        WN_TRY(wn_body_convert(self->body, WN_TYPE(WINNOW_TEXT), &options[option]));
        if (wn_expr_is_constant(options[option]) && !wn_expr_is_null(options[option])) continue;
        WN_TRY(wn_body_keep(self->body, &options[option]));
        WN_TRY(wn_plpgsql_fail_if_null(self, options[option], "RAISE statement option cannot be null"));
    }
    return WINNOW_OK;
}

/* Only a constant may be a condition's name. */
static winnow_status resolve_condition(wn_plpgsql *self, const wn_expr **code) {
    wn_binder *binder = self->binder;
    if (!wn_expr_is_constant(*code)) return WINNOW_OK;
    const wn_text written = (*code)->as.constant.value.text;
    const char *name;
    wn_condition *condition;
    WN_TRY_ALLOC(name, wn_arena_copy_string(binder->arena, written.data, written.size), binder->err);
    WN_NEW(condition, 1, binder->arena, binder->err);
    WN_TRY(wn_find_condition(binder, name, condition));
    return wn_make_text(binder, condition->sqlstate, code);
}

static winnow_status bind_detail(wn_plpgsql *self, const wn_expr *const *options, const wn_expr **detail) {
    static const char *const headings[] = {[OPTION_DETAIL] = "; DETAIL: ", [OPTION_HINT] = "; HINT: "};
    wn_expr_list pieces = {0};
    for (size_t option = OPTION_DETAIL; option <= OPTION_HINT; option++) {
        if (!options[option]) continue;
        WN_TRY(push_text(self, headings[option], strlen(headings[option]), &pieces));
        WN_PUSH(pieces, self->binder->arena, self->binder->err, options[option]);
    }
    *detail = NULL;
    return pieces.count ? concatenate(self, pieces, detail) : WINNOW_OK;
}

static winnow_status raise_again(wn_plpgsql *self) {
    if (!self->handler)
        return wn_body_fail_if(self->body, NULL, "0Z002",
                               "RAISE without parameters cannot be used outside an exception handler");
    const wn_expr *sqlstate, *message;
    WN_TRY(wn_body_read(self->body, self->handler->sqlstate, &sqlstate));
    WN_TRY(wn_body_read(self->body, self->handler->message, &message));
    return wn_body_raise(self->body, sqlstate, message, NULL);
}

winnow_status wn_plpgsql_raise(wn_plpgsql *self, const cJSON *statement) {
    const int level = wn_member_number(statement, "elog_level");
    const char *condition = wn_member_text(statement, "condname");
    const char *format = wn_member_text(statement, "message");
    if (!condition && !format && !wn_member(statement, "options")) return raise_again(self);
    const wn_expr *options[OPTION_COUNT] = {0}, *detail;
    const wn_expr **code = &options[OPTION_ERRCODE], **message = &options[OPTION_MESSAGE];
    if (condition) WN_TRY(wn_make_text(self->binder, condition, code));
    if (format) WN_TRY(format_message(self, format, wn_contents(wn_member(statement, "params")), message));
    WN_TRY(bind_options(self, wn_member(statement, "options"), options));
    if (!*code) WN_TRY(wn_make_text(self->binder, level == LEVEL_ERROR ? "P0001" : "00000", code));
    if (!*message) *message = *code;
    WN_TRY(resolve_condition(self, code));
    WN_TRY(bind_detail(self, options, &detail));
    return level < LEVEL_INFO ? WINNOW_OK
                              : wn_body_raise(self->body, level == LEVEL_ERROR ? *code : NULL, *message, detail);
}

winnow_status wn_plpgsql_assert(wn_plpgsql *self, const cJSON *statement) {
    wn_body *body = self->body;
    const wn_expr *condition, *sqlstate, *message, *written;
    wn_instruction *test;
    WN_TRY(wn_plpgsql_value(self, wn_member(statement, "cond"), &condition));
    WN_TRY(wn_body_open_if(body, condition, &test));
    body->out = &test->as.branch.otherwise;
    WN_TRY(wn_make_text(self->binder, "P0004", &sqlstate));
    WN_TRY(wn_make_text(self->binder, "assertion failed", &message));
    if (wn_member(statement, "message")) {
        WN_TRY(wn_plpgsql_value(self, wn_member(statement, "message"), &written));
        WN_TRY(wn_body_convert(body, WN_TYPE(WINNOW_TEXT), &written));
        WN_TRY(wn_make_pair(self->binder, WN_EXPR_COALESCE, written, message, &message));
    }
    return wn_body_raise(body, sqlstate, message, NULL);
}

winnow_status wn_plpgsql_get_diagnostics(wn_plpgsql *self, const cJSON *statement) {
    if (wn_member_flag(statement, "is_stacked") && !self->handler)
        return wn_body_fail_if(self->body, NULL, "0Z002",
                               "GET STACKED DIAGNOSTICS cannot be used outside an exception handler");
    const cJSON *item;
    cJSON_ArrayForEach(item, wn_member(statement, "diag_items")) {
        const char *kind = wn_member_text(item->child, "kind");
        const cJSON *datum = wn_contents(cJSON_GetArrayItem(self->datums, wn_member_number(item->child, "target")));
        wn_variable source = self->row_count;
        if (self->handler && wn_name_is(kind, "MESSAGE_TEXT")) source = self->handler->message;
        else if (self->handler && wn_name_is(kind, "RETURNED_SQLSTATE")) source = self->handler->sqlstate;
        else if (!wn_name_is(kind, "ROW_COUNT")) return wn_refuse(self->binder, WN_NO_POSITION, kind);
        wn_body_name target;
        const wn_expr *value;
        WN_TRY(wn_plpgsql_find(self, wn_member_text(datum, "refname"), &target));
        WN_TRY(wn_body_read(self->body, source, &value));
        WN_TRY(wn_plpgsql_assign(self, target, value));
    }
    return WINNOW_OK;
}

static winnow_status bind_handler(wn_plpgsql *self, const cJSON *node, wn_handler *handler) {
    wn_body *body = self->body;
    const cJSON *listed;
    cJSON_ArrayForEach(listed, wn_member(node, "conditions")) {
        const char *name = wn_member_text(listed->child, "condname");
        wn_condition condition = {0};
        if (!wn_name_is(name, "others")) WN_TRY(wn_find_condition(self->binder, name, &condition));
        WN_PUSH(handler->conditions, self->binder->arena, self->binder->err, condition);
    }
    handler->label = body->routine->label_count++;
    WN_TRY(wn_body_add_variable(body, WN_TYPE(WINNOW_TEXT), &handler->sqlstate));
    WN_TRY(wn_body_add_variable(body, WN_TYPE(WINNOW_TEXT), &handler->message));
    WN_TRY(wn_body_add_name(body, (wn_body_name){"sqlstate", self->enclosure->label, handler->sqlstate}));
    WN_TRY(wn_body_add_name(body, (wn_body_name){"sqlerrm", self->enclosure->label, handler->message}));
    const wn_handler *outer = self->handler;
    self->handler = handler;
    body->out = &handler->body;
    const winnow_status status = wn_plpgsql_statements(self, wn_member(node, "action"));
    self->handler = outer;
    handler->reads_sqlstate = wn_column_list_contains(body->reads, handler->sqlstate);
    handler->reads_message = wn_column_list_contains(body->reads, handler->message);
    return status;
}

winnow_status wn_plpgsql_handlers(wn_plpgsql *self, const cJSON *list, wn_instruction *block) {
    wn_binder *binder = self->binder;
    wn_handlers *handlers = &block->as.block.handlers;
    const cJSON *node;
    WN_NEW(handlers->items, (size_t)cJSON_GetArraySize(list), binder->arena, binder->err);
    cJSON_ArrayForEach(node, list) {
        wn_handler *handler = &handlers->items[handlers->count++];
        WN_TRY(bind_handler(self, node->child, handler));
        WN_EACH(condition, handler->conditions)
            WN_PUSH(block->as.block.conditions, binder->arena, binder->err, *condition);
    }
    return WINNOW_OK;
}
