/* SET and RESET. */
#include "planner/sql/statements/statements.h"

static winnow_status read_setting(wn_binder *binder, const PgQuery__VariableSetStmt *node, const char **text) {
    const int32_t position = wn_tree_position(&node->base);
    if (node->n_args != 1 && wn_name_is(node->name, "search_path"))
        return wn_refuse(binder, position, "a search_path of several schemas");
    if (node->n_args != 1) return wn_fail(binder->err, "22023", position, "SET %s takes only one argument", node->name);
    if (!WN_IS(node->args[0], A_CONST)) return wn_refuse(binder, position, "a setting that is not a word or a number");
    const PgQuery__AConst *value = node->args[0]->a_const;
    if (value->val_case == PG_QUERY__A__CONST__VAL_SVAL) *text = value->sval->sval;
    else if (value->val_case == PG_QUERY__A__CONST__VAL_FVAL) *text = value->fval->fval;
    else WN_TRY_ALLOC(*text, wn_arena_printf(binder->arena, "%d", value->ival->ival), binder->err);
    return WINNOW_OK;
}

winnow_status wn_bind_set(wn_binder *binder, const PgQuery__VariableSetStmt *node, wn_statement *statement) {
    WN_REFUSE_ANY(binder, node, {node->is_local, "SET LOCAL"},
                  {node->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT, "SET FROM CURRENT"},
                  {node->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_MULTI, "SET TRANSACTION"});
    const bool resets_all = node->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL;
    statement->kind = WN_STATEMENT_SET;
    statement->as.set = (wn_set){resets_all ? NULL : node->name,
                                 .is_reset = resets_all || node->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET,
                                 .position = wn_tree_position(&node->base)};
    if (node->kind != PG_QUERY__VARIABLE_SET_KIND__VAR_SET_VALUE) return WINNOW_OK;
    return read_setting(binder, node, &statement->as.set.value);
}
