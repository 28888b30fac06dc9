/*   Values x: (l.a), (l.b)     =>     Project x = CASE WHEN n = 0 THEN l.a ELSE l.b END
 *                                       Series n from 0 to 1 */
#include "planner/rules/decorrelate/correlation.h"

static winnow_status pick_cell(const wn_planning *planning, const wn_values *values, wn_column_id place,
                               uint32_t column, const wn_expr **picked) {
    const wn_expr *number;
    wn_expr_list branches = {0};
    WN_TRY(wn_query_column_expr(planning->query, place, &number, planning->err));
    for (uint32_t row = 0; row < values->row_count; row++) {
        const wn_expr *is_row;
        WN_TRY(wn_expr_integer(planning, WINNOW_INTEGER, row, &is_row));
        WN_TRY(wn_expr_compare(planning->arena, WN_EQUAL, number, is_row, &is_row, planning->err));
        if (row + 1 < values->row_count) WN_APPEND(planning, branches, is_row);
        *picked = values->cells[(size_t)row * values->columns.count + column];
        WN_APPEND(planning, branches, *picked);
    }
    if (values->row_count == 1) return WINNOW_OK;
    const wn_expr choice = {WN_EXPR_CASE, planning->query->columns.items[values->columns.items[column]].type,
                            .position = WN_NO_POSITION, .arguments = branches.items, .argument_count = branches.count};
    return wn_expr_create(planning->arena, choice, picked, planning->err);
}

winnow_status wn_number_values(const wn_planning *planning, wn_plan *plan) {
    const wn_values values = plan->as.values;
    wn_series numbers;
    WN_TRY(wn_query_add_column(planning->query, "place", WN_TYPE(WINNOW_INTEGER), &numbers.column, planning->err));
    WN_TRY(wn_expr_integer(planning, WINNOW_INTEGER, 0, &numbers.start));
    WN_TRY(wn_expr_integer(planning, WINNOW_INTEGER, values.row_count - 1, &numbers.stop));
    WN_TRY(wn_expr_integer(planning, WINNOW_INTEGER, 1, &numbers.step));
    wn_assignment_list picked = {0};
    for (uint32_t i = 0; i < values.columns.count; i++) {
        wn_assignment assignment = {values.columns.items[i]};
        WN_TRY(pick_cell(planning, &values, numbers.column, i, &assignment.expr));
        WN_APPEND(planning, picked, assignment);
    }
    *plan = (wn_plan){WN_PLAN_SERIES, .as.series = numbers};
    return wn_plan_add_project(planning, plan, picked);
}
