/* Making and comparing the parts of a plan. */
#include "planner/plan.h"

bool wn_sort_keys_equal(wn_sort_key_list a, wn_sort_key_list b) {
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++) {
        const wn_sort_key x = a.items[i], y = b.items[i];
        if (x.descending != y.descending || x.nulls_first != y.nulls_first || !wn_expr_equal(x.expr, y.expr))
            return false;
    }
    return a.count == b.count;
}

bool wn_aggregates_equal(const wn_aggregate *a, const wn_aggregate *b) {
    return a->function == b->function && a->distinct == b->distinct &&
           wn_expr_lists_equal(a->arguments, b->arguments) && wn_optional_exprs_equal(a->filter, b->filter) &&
           wn_sort_keys_equal(a->order, b->order);
}

winnow_status wn_query_add_column(wn_query *query, const char *name, wn_type type, wn_column_id *column,
                                  winnow_error *err) {
    *column = query->columns.count;
    WN_PUSH(query->columns, query->arena, err, (wn_column_info){name, type});
    return WINNOW_OK;
}

winnow_status wn_query_column_expr(const wn_query *query, wn_column_id column, const wn_expr **expr,
                                   winnow_error *err) {
    return wn_expr_column(query->arena, query->columns.items[column].type, column, expr, err);
}

winnow_status wn_plan_create(wn_arena *arena, wn_plan_kind kind, wn_plan *left, wn_plan *right, wn_plan **plan,
                             winnow_error *err) {
    wn_plan *created;
    WN_NEW(created, 1, arena, err);
    created->kind = kind;
    if (left) WN_PUSH(created->inputs, arena, err, left);
    if (right) WN_PUSH(created->inputs, arena, err, right);
    *plan = created;
    return WINNOW_OK;
}
