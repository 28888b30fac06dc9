/*   Values x: (l.a), (l.b)     =>     Project x = CASE WHEN n = 0 THEN l.a ELSE l.b END
 *                                       Values n: (0), (1) */
#include "planner/rules/decorrelate/correlation.h"

static winnow_status pick_cell(const wn_planning *planning, const wn_values *values, const wn_values *numbers,
                               uint32_t column, const wn_expr **picked) {
    const wn_expr *number;
    wn_expr_list branches = {0};
    WN_TRY(wn_query_column_expr(planning->query, numbers->columns.items[0], &number, planning->err));
    for (uint32_t row = 0; row < values->row_count; row++) {
        const wn_expr *is_row;
        WN_TRY(wn_expr_compare(planning->arena, WN_EQUAL, number, numbers->cells[row], &is_row, planning->err));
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
    wn_values numbers = {.row_count = values.row_count};
    wn_column_id number;
    WN_TRY(wn_query_add_column(planning->query, "place", WN_TYPE(WINNOW_INTEGER), &number, planning->err));
    WN_APPEND(planning, numbers.columns, number);
    WN_NEW_RAW(numbers.cells, values.row_count, planning->arena, planning->err);
    for (uint32_t row = 0; row < values.row_count; row++)
        WN_TRY(wn_expr_integer(planning, WINNOW_INTEGER, row, &numbers.cells[row]));
    wn_assignment_list picked = {0};
    for (uint32_t i = 0; i < values.columns.count; i++) {
        wn_assignment assignment = {values.columns.items[i]};
        WN_TRY(pick_cell(planning, &values, &numbers, i, &assignment.expr));
        WN_APPEND(planning, picked, assignment);
    }
    plan->as.values = numbers;
    return wn_plan_add_project(planning, plan, picked);
}
