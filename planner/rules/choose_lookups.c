/* Looks the rows of one input up in the other, when that is a table with an index on the keys, or clustered by one,
 * and the cost model says that it beats the hash join.
 *
 *   Join key o.id = w.id                  Lookup Join key w.id = o.id in orders o where p
 *     Scan orders o where p       =>        wanted w
 *     wanted w
 *
 * The table's rows without a match must affect nothing. Runtime filters that lose their producer or their consumer are
 * dropped; no answer needs one. The hash join is kept aside, for an input that proves larger than its estimate. */
#include "planner/rules/rules.h"

#include "planner/cost/estimate.h"
#include "planner/cost/lookup_cost.h"

typedef WN_LIST(wn_join_key) key_list;

/* A join seen with one input as the table. Each key has the table's side on its right. */
typedef struct {
    const wn_planning *planning;
    const wn_plan *original;
    wn_plan *input, *scan;
    wn_join_kind kind;
    key_list keys;
} facing_join;

typedef struct {
    wn_plan *input;
    wn_lookup_join lookup;
    double row_ns, saving_ns;
} choice;

/* A string is the same bytes as text. */
static bool is_column(const wn_expr *expr, wn_column_id column) {
    const bool is_relabelled =
        expr->kind == WN_EXPR_CAST && expr->type.id == WINNOW_TEXT && expr->arguments[0]->type.id == WINNOW_VARCHAR;
    return wn_expr_is_column(is_relabelled ? expr->arguments[0] : expr, column);
}

/* From the join, or else from a predicate that fixes the column, which is then tested as well. */
static bool find_key(const facing_join *join, uint32_t index, wn_join_key *found, bool *is_joined) {
    const wn_column_id column = join->scan->as.scan.first_column + index;
    WN_EACH(key, join->keys) {
        if (key->null_safe || !is_column(key->right, column)) continue;
        *found = *key;
        *is_joined = true;
        return true;
    }
    WN_EACH(predicate, join->scan->as.scan.predicates) {
        if (!wn_expr_is_comparison(*predicate, WN_EQUAL) || wn_expr_can_fail(*predicate)) continue;
        *found = (wn_join_key){(*predicate)->arguments[1], (*predicate)->arguments[0]};
        if (is_column(found->right, column) && !wn_expr_reads(found->left, join->scan) &&
            found->left->type.scale == found->right->type.scale)
            return true;
    }
    return false;
}

static bool is_sought(const wn_lookup_join *lookup, const wn_join_key *key) {
    WN_EACH(sought, lookup->join.keys) {
        if (sought->left == key->left && sought->right == key->right && !key->null_safe) return true;
    }
    return false;
}

static winnow_status add_conditions(const facing_join *join, wn_lookup_join *lookup) {
    const wn_planning *planning = join->planning;
    WN_EACH(key, join->keys) {
        if (is_sought(lookup, key)) continue;
        const wn_expr *equality;
        WN_TRY(wn_expr_compare(planning->arena, key->null_safe ? WN_NOT_DISTINCT : WN_EQUAL, key->left, key->right,
                               &equality, planning->err));
        WN_APPEND(planning, lookup->join.conditions, equality);
    }
    WN_APPEND_ALL(planning, lookup->join.conditions, join->original->as.join.conditions);
    return WINNOW_OK;
}

static winnow_status count_columns_read(const facing_join *join, const wn_lookup_join *lookup, uint32_t *count) {
    const wn_planning *planning = join->planning;
    wn_column_list read = {0};
    WN_APPEND_ALL(planning, read, join->original->outputs);
    WN_EACH(test, lookup->join.conditions)
        WN_TRY(wn_expr_collect_columns(planning->arena, *test, &read, planning->err));
    WN_EACH(test, join->scan->as.scan.predicates)
        WN_TRY(wn_expr_collect_columns(planning->arena, *test, &read, planning->err));
    *count = 0;
    WN_EACH(column, read) *count += wn_plan_defines(join->scan, *column);
    return WINNOW_OK;
}

/* The left input's estimate counts on this join's own filters, which a lookup does not make. */
static double input_rows(const facing_join *join) {
    WN_EACH(filter, join->original->as.join.runtime_filters) {
        if ((*filter)->chosen && join->input == wn_left(join->original)) return join->input->estimate->rows;
    }
    return join->input->estimated_rows;
}

static winnow_status consider(const facing_join *join, const wn_index_definition *index, const wn_index_key *columns,
                              uint32_t column_count, choice *best) {
    choice next = {join->input, {{join->kind, .mark = join->original->as.join.mark}, join->scan, index}};
    bool is_joined = false;
    wn_join_key key;
    for (uint32_t i = 0; i < column_count && find_key(join, columns[i].column, &key, &is_joined); i++)
        WN_APPEND(join->planning, next.lookup.join.keys, key);
    if (!is_joined) return WINNOW_OK;
    uint32_t columns_read;
    WN_TRY(add_conditions(join, &next.lookup));
    WN_TRY(count_columns_read(join, &next.lookup, &columns_read));
    WN_TRY(wn_lookup_row_ns(join->planning, join->input, &next.lookup, columns_read, &next.row_ns));
    next.saving_ns = join->original->estimated_cost - join->input->estimated_cost - input_rows(join) * next.row_ns;
    if (next.saving_ns > best->saving_ns) *best = next;
    return WINNOW_OK;
}

static winnow_status consider_input(const wn_planning *planning, const wn_plan *plan, uint32_t side, choice *best) {
    const wn_join_kind kind = plan->as.join.kind;
    facing_join join = {planning, plan, plan->inputs.items[!side], plan->inputs.items[side],
                        side == 1 ? kind : wn_join_mirror(kind)};
    const bool is_possible =
        join.kind <= WN_JOIN_MARK && (side == 1 || (kind != WN_JOIN_SINGLE && kind != WN_JOIN_MARK));
    if (!is_possible || join.scan->kind != WN_PLAN_SCAN || !join.scan->as.scan.table->storage) return WINNOW_OK;
    const wn_scan *scan = &join.scan->as.scan;
    WN_EACH(key, plan->as.join.keys)
        WN_APPEND(planning, join.keys, side == 1 ? *key : (wn_join_key){key->right, key->left, key->null_safe});
    for (uint32_t i = 0; i < scan->table->index_count; i++) {
        const wn_index_definition *index = &scan->table->indexes[i];
        WN_TRY(consider(&join, index, index->keys, index->key_count, best));
    }
    WN_EACH(key, join.keys) {
        const wn_expr *column = wn_expr_only_column(key->right);
        if (column && wn_scan_can_test(join.scan, column))
            WN_TRY(consider(&join, NULL, &(wn_index_key){column->as.column - scan->first_column}, 1, best));
    }
    return WINNOW_OK;
}

static void drop_filter(wn_runtime_filter *filter) {
    filter->chosen = false;
    filter->build_rows_limit = 0;
    filter->watched = NULL;
}

/* The hash join that stands by keeps only its own filters on the table. */
static winnow_status convert(const wn_planning *planning, wn_plan *plan, choice *best) {
    wn_plan *scan = best->lookup.scan;
    wn_plan *hash_join;
    WN_NEW_RAW(hash_join, 1, planning->arena, planning->err);
    *hash_join = *plan;
    WN_EACH(filter, plan->as.join.runtime_filters) {
        if ((*filter)->consumer != scan || (*filter)->reducer) drop_filter(*filter);
    }
    WN_EACH(filter, scan->as.scan.runtime_filters) {
        if ((*filter)->producer != plan || (*filter)->reducer) drop_filter(*filter);
    }
    if (planning->settings->lookup_joins == WN_AUTO) {
        const double own_ns = plan->estimated_cost - best->input->estimated_cost;
        const double scan_ns = (double)scan->as.scan.table->row_count * WN_UNMATCHED_ROW_NS;
        best->lookup.hash_join = hash_join;
        best->lookup.most_input_rows = fmax(own_ns, scan_ns) / best->row_ns;
    }
    plan->kind = WN_PLAN_LOOKUP;
    plan->as.lookup = best->lookup;
    plan->inputs = (wn_plan_list){0};
    WN_APPEND(planning, plan->inputs, best->input);
    return WINNOW_OK;
}

winnow_status wn_rule_choose_lookups(const wn_planning *planning, wn_plan *plan) {
    const wn_choice setting = planning->settings->lookup_joins;
    if (plan->kind != WN_PLAN_JOIN || plan->as.join.mark_test || setting == WN_OFF) return WINNOW_OK;
    if (setting == WN_AUTO && planning->settings->runtime_filters == WN_ON) return WINNOW_OK;
    choice best = {.saving_ns = setting == WN_ON ? -INFINITY : 0};
    for (uint32_t side = 0; side < 2; side++) WN_TRY(consider_input(planning, plan, side, &best));
    return best.input ? convert(planning, plan, &best) : WINNOW_OK;
}
