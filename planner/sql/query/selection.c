/* Turns a selection's outputs into columns. */
#include "planner/sql/query/select.h"

winnow_status wn_selection_add(wn_binder *binder, wn_selection *selection, const char *name, const wn_expr *expr) {
    WN_PUSH(selection->outputs, binder->arena, binder->err, (wn_output){name, expr});
    return WINNOW_OK;
}

winnow_status wn_output_compute(wn_binder *binder, wn_level *level, wn_output *output,
                                wn_assignment_list *assignments) {
    WN_TRY(wn_settle_type(binder, &output->expr));
    wn_assignment assignment = {.expr = output->expr};
    WN_TRY(wn_add_column(binder, level, output->name, assignment.expr->type, &assignment.column));
    WN_PUSH(*assignments, binder->arena, binder->err, assignment);
    return wn_read_column_at(binder, assignment.column, assignment.expr->position, &output->expr);
}

/* A column of an enclosing query would not become NULL where an outer join pads this one's rows. */
static bool is_own_column(const wn_binder *binder, const wn_selection *selection, uint32_t index) {
    const wn_expr *expr = selection->outputs.items[index].expr;
    if (expr->kind != WN_EXPR_COLUMN || binder->origins.items[expr->as.column].level->depth < selection->level->depth)
        return false;
    for (uint32_t i = 0; i < index; i++) {
        if (selection->outputs.items[i].expr->as.column == expr->as.column) return false;
    }
    return true;
}

winnow_status wn_selection_project(wn_binder *binder, wn_selection *selection) {
    wn_assignment_list assignments = {0};
    for (uint32_t i = 0; i < selection->outputs.count; i++) {
        if (!is_own_column(binder, selection, i))
            WN_TRY(wn_output_compute(binder, selection->level, &selection->outputs.items[i], &assignments));
    }
    return wn_plan_push_project(binder, assignments, &selection->plan);
}

winnow_status wn_selection_columns(wn_binder *binder, wn_selection *selection, wn_column_list *columns) {
    WN_TRY(wn_selection_project(binder, selection));
    *columns = (wn_column_list){0};
    WN_EACH(output, selection->outputs) WN_PUSH(*columns, binder->arena, binder->err, output->expr->as.column);
    return WINNOW_OK;
}

winnow_status wn_selection_named_columns(wn_binder *binder, wn_selection *selection, wn_named_columns *columns) {
    WN_TRY(wn_selection_project(binder, selection));
    *columns = (wn_named_columns){0};
    WN_EACH(output, selection->outputs)
        WN_PUSH(*columns, binder->arena, binder->err, (wn_named_column){output->name, output->expr->as.column});
    return WINNOW_OK;
}

winnow_status wn_selection_of(wn_binder *binder, wn_level *level, wn_plan *plan, wn_column_list columns,
                              wn_selection *selection) {
    *selection = (wn_selection){plan, .level = level};
    WN_EACH(column, columns) {
        wn_output output = {binder->query->columns.items[*column].name, .position = WN_NO_POSITION};
        WN_TRY(wn_read_column(binder, *column, &output.expr));
        WN_PUSH(selection->outputs, binder->arena, binder->err, output);
    }
    return WINNOW_OK;
}

winnow_status wn_selection_distinct(wn_binder *binder, wn_selection *selection) {
    if (selection->outputs.count == 0) { /* A grouping without keys would make a row out of none. */
        WN_TRY(wn_plan_push(binder, WN_PLAN_LIMIT, &selection->plan));
        return wn_make_integer(binder, WINNOW_BIGINT, 1, &selection->plan->as.limit.count);
    }
    WN_TRY(wn_plan_push(binder, WN_PLAN_AGGREGATE, &selection->plan));
    WN_EACH(output, selection->outputs)
        WN_TRY(wn_output_compute(binder, selection->level, output, &selection->plan->as.aggregate.keys));
    return WINNOW_OK;
}
