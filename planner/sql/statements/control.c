/* Statements that control transactions or maintain the database. */
#include "planner/sql/statements/statements.h"

#include "planner/sql/statements/layout.h"

#define KIND(name) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##name

winnow_status wn_bind_transaction(wn_binder *binder, const PgQuery__TransactionStmt *node, wn_statement *statement) {
    static const wn_transaction_command commands[] = {[KIND(BEGIN)] = WN_BEGIN,
                                                      [KIND(START)] = WN_START_TRANSACTION,
                                                      [KIND(COMMIT)] = WN_COMMIT,
                                                      [KIND(ROLLBACK)] = WN_ROLLBACK};
    WN_REFUSE_ANY(binder, node, {node->kind >= KIND(PREPARE), "a prepared transaction"},
                  {node->kind > KIND(ROLLBACK), "a savepoint"}, {node->chain, "AND CHAIN"});
    statement->kind = WN_STATEMENT_TRANSACTION;
    statement->as.transaction = (wn_transaction_control){commands[node->kind]};
    /* The other options ask for a level of isolation, or for a wait to get it. Every transaction has the highest. */
    for (size_t i = 0; i < node->n_options; i++) {
        const PgQuery__DefElem *option = node->options[i]->def_elem;
        if (wn_name_is(option->defname, "transaction_read_only"))
            statement->as.transaction.is_read_only = option->arg->a_const->ival->ival != 0;
    }
    return WINNOW_OK;
}

/* VACUUM does all that FULL does, to every table. Statistics are always current, which leaves ANALYZE nothing to do. */
winnow_status wn_bind_vacuum(const wn_scope *scope, const PgQuery__VacuumStmt *node, wn_statement *statement) {
    enum { OPTION_COUNT = 2 };
    static const char *const names[OPTION_COUNT + 1] = {"full", "analyze"};
    static const char *const none[] = {NULL};
    const PgQuery__DefElem *given[OPTION_COUNT] = {0};
    WN_TRY(wn_collect_options(scope->binder, node->is_vacuumcmd ? "VACUUM" : "ANALYZE", WN_NODES(node, options),
                              node->is_vacuumcmd ? names : none, given));
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (given[i]) WN_TRY(wn_option_boolean(scope->binder, given[i], &(bool){0}));
    }
    for (size_t i = 0; i < node->n_rels; i++) {
        const PgQuery__VacuumRelation *listed = node->rels[i]->vacuum_relation;
        const wn_table *table;
        WN_REFUSE_ANY(scope->binder, listed, {listed->n_va_cols > 0, "a list of columns to analyze"});
        const wn_partition *partition;
        WN_TRY(wn_find_table_or_partition(scope, listed->relation, "vacuum or analyze", &table, &partition));
    }
    statement->kind = node->is_vacuumcmd ? WN_STATEMENT_VACUUM : WN_STATEMENT_EMPTY;
    return WINNOW_OK;
}
