/* What a scan can test, and what is known of its columns. */
#include "planner/rewrite/plans.h"

bool wn_scan_may_hold(const wn_plan *scan, const wn_expr *expr) {
    const bool reads_row_id = scan->as.scan.has_row_id && wn_expr_reads_column(expr, scan->as.scan.row_id);
    return !reads_row_id && !wn_expr_is_unshippable(expr);
}

bool wn_scan_can_test(const wn_plan *scan, const wn_expr *expr) {
    return wn_expr_reads_only(expr, scan) && wn_scan_may_hold(scan, expr);
}

static winnow_status place_column(const wn_planning *planning, const void *scan, const wn_expr **expr) {
    if ((*expr)->kind != WN_EXPR_COLUMN) return WINNOW_OK;
    return wn_query_column_expr(planning->query, ((const wn_scan *)scan)->first_column + (*expr)->as.column, expr,
                                planning->err);
}

winnow_status wn_scan_is_partitioned_by(const wn_planning *planning, const wn_scan *scan, const wn_expr *expr,
                                        bool *result) {
    *result = false;
    for (uint32_t i = 0; scan->partition_keys && i < scan->table->definition.layout.partition_key_count; i++) {
        const wn_expr *key = scan->partition_keys[i];
        WN_TRY(wn_expr_map(planning, place_column, scan, &key));
        *result |= wn_expr_equal(key, expr);
    }
    return WINNOW_OK;
}

winnow_status wn_scan_column(const wn_planning *planning, const wn_scan *scan, wn_column_id column,
                             const wn_table_column **facts) {
    if (!wn_scan_is_row_id(scan, column))
        return wn_table_get_column(scan->table, column - scan->first_column, facts, planning->err);
    wn_table_column *row_ids;
    WN_NEW_RAW(row_ids, 1, planning->arena, planning->err);
    *row_ids = (wn_table_column){.range = {0, (wn_int128)scan->table->row_group_count * WN_MAX_ROW_GROUP_ROWS},
                                 .is_sorted = true,
                                 .is_strictly_sorted = true,
                                 .estimated_distinct = (double)scan->table->row_count};
    *facts = row_ids;
    return WINNOW_OK;
}
