/* Reading a statement's list of options. */
#include "planner/sql/statements/statements.h"

#include "core/value_text.h"
#include "planner/sql/suggest.h"

winnow_status wn_option_text(wn_binder *binder, const PgQuery__DefElem *option, const char **text) {
    const wn_node *value = option->arg;
    switch (value ? value->node_case : WN_NODE(_NOT_SET)) {
    case WN_NODE(STRING): *text = value->string->sval; return WINNOW_OK;
    case WN_NODE(FLOAT): *text = value->float_->fval; return WINNOW_OK;
    case WN_NODE(BOOLEAN): *text = value->boolean->boolval ? "true" : "false"; return WINNOW_OK;
    case WN_NODE(TYPE_NAME):
        *text = wn_last_name(WN_NODES(value->type_name, names));
        return WINNOW_OK; /* A bare word. */
    case WN_NODE(INTEGER):
        WN_TRY_ALLOC(*text, wn_arena_printf(binder->arena, "%d", value->integer->ival), binder->err);
        return WINNOW_OK;
    default: return wn_fail(binder->err, "42601", option->location, "%s requires a parameter", option->defname);
    }
}

winnow_status wn_option_boolean(wn_binder *binder, const PgQuery__DefElem *option, bool *value) {
    const char *text = "true";
    if (option->arg) WN_TRY(wn_option_text(binder, option, &text));
    wn_value parsed;
    if (wn_value_parse(binder->arena, WN_TYPE(WINNOW_BOOLEAN), wn_text_of(text), &parsed, binder->err))
        return wn_fail(binder->err, "42601", option->location, "%s requires a Boolean value", option->defname);
    *value = parsed.integer != 0;
    return WINNOW_OK;
}

winnow_status wn_refuse_option(wn_binder *binder, const char *statement, const PgQuery__DefElem *option,
                               const char *const *names) {
    wn_suggestion suggestion = {option->defname};
    for (; *names; names++) wn_suggestion_consider(&suggestion, *names);
    return wn_fail_suggesting(&suggestion, binder->err, "0A000", option->location, "%s option \"%s\" is not supported",
                              statement, option->defname);
}

winnow_status wn_collect_options(wn_binder *binder, const char *statement, wn_nodes options, const char *const *names,
                                 const PgQuery__DefElem **given) {
    WN_EACH(node, options) {
        const PgQuery__DefElem *option = (*node)->def_elem;
        size_t index = 0;
        while (names[index] && !wn_name_is(names[index], option->defname)) index++;
        if (!names[index]) return wn_refuse_option(binder, statement, option, names);
        if (given[index]) return wn_fail(binder->err, "42601", option->location, "conflicting or redundant options");
        given[index] = option;
    }
    return WINNOW_OK;
}
