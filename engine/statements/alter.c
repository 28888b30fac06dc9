/* Each step is bound against what the earlier ones left, checked against the rows, and then applied. */
#include "engine/statements/alter.h"

#include "core/evaluate.h"
#include "engine/statements/change.h"
#include "engine/statements/create.h"
#include "planner/sql/alteration.h"

static winnow_status add_column(const wn_run *run, const wn_table *table, const wn_new_column *column,
                                winnow_error *err) {
    const wn_evaluation evaluation = wn_run_evaluation(run, run->plan_arena);
    wn_datum value;
    WN_TRY(wn_evaluate_constant(&evaluation, column->value, &value, err));
    return wn_transaction_add_column(run->transaction, table, &column->definition, value, err);
}

static winnow_status apply(wn_run *run, const wn_alteration *step, winnow_error *err) {
    wn_transaction *transaction = run->transaction;
    switch (step->kind) {
    case WN_ALTER_DONE: return WINNOW_OK;
    case WN_ALTER_SKIP: wn_run_notice(run, "%s", step->as.notice); return WINNOW_OK;
    case WN_ALTER_REDEFINE: return wn_transaction_redefine(transaction, step->table, &step->as.definition, err);
    case WN_ALTER_ADD_COLUMN: return add_column(run, step->table, &step->as.new_column, err);
    case WN_ALTER_DROP_COLUMN:
        return wn_transaction_drop_column(transaction, step->table, step->as.dropped_column, err);
    case WN_ALTER_CREATE_INDEX: return wn_create_key(run, step->table, &step->as.key, err);
    case WN_ALTER_DROP_INDEX: return wn_transaction_drop_index(transaction, step->table, step->as.dropped_index, err);
    case WN_ALTER_CHANGE_ROWS: return wn_run_change(run, &step->as.change, err);
    }
    WN_UNREACHABLE();
}

winnow_status wn_run_alter_table(wn_run *run, const wn_alter_table *alter, winnow_error *err) {
    if (!alter->table) wn_run_notice(run, "relation \"%s\" does not exist, skipping", alter->name);
    for (bool is_done = !alter->table; !is_done;) {
        wn_alteration step = {0};
        WN_TRY(wn_bind_alteration(run->plan_arena, wn_transaction_catalog(run->transaction), alter, &step, err));
        WN_TRY(wn_run_checks(run, step.checks, err));
        WN_TRY(apply(run, &step, err));
        is_done = step.kind == WN_ALTER_DONE;
    }
    wn_run_set_tag(run, "ALTER TABLE");
    return WINNOW_OK;
}
