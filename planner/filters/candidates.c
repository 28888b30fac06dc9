/* Finds the runtime filters that a plan could have, and chooses among them by cost. */
#include "planner/filters/candidates.h"

#include "planner/filters/transfers.h"

#define FAR_FEWER_ROWS 0.33
#define LEAST_PASS_RATE_LIMIT 0.6

enum {
    /* Each candidate is judged by costing the whole plan, so a plan with very many offers no more to tiny tables. */
    MANY_CANDIDATES = 64,
    MOST_FILTERS_COSTED_WHOLLY = 256,
    CHOICE_ROUNDS = 3,
};

/* A value of a table's only partition key is in one partition. */
static winnow_status credit_partitions(const wn_planning *planning, wn_candidate *candidate) {
    const wn_scan *scan = &candidate->filter.consumer->as.scan;
    const wn_table_layout *layout = &scan->table->definition.layout;
    bool is_key;
    WN_TRY(wn_scan_is_partitioned_by(planning, scan, candidate->filter.probe, &is_key));
    if (!is_key || layout->partition_key_count > 1 || layout->partition_count == 0 || candidate->filter.composite.count)
        return WINNOW_OK;
    candidate->probe.spread = fmin(candidate->probe.spread, 1.0 / layout->partition_count);
    return WINNOW_OK;
}

winnow_status wn_add_candidate(wn_cost_model *model, const wn_estimator *estimator, const wn_reducer_branch *consumer,
                               double most_tuples, wn_runtime_filter **filter) {
    const wn_planning *planning = estimator->planning;
    wn_candidate *candidate;
    WN_NEW(candidate, 1, planning->arena, planning->err);
    *filter = &candidate->filter;
    candidate->filter = (wn_runtime_filter){
        .consumer = consumer->scan, .probe = consumer->keys.items[0], .pass_rate_limit = WN_USELESS_PASS_RATE};
    if (consumer->keys.count > 1) candidate->filter.composite = consumer->keys;
    candidate->probe = wn_estimate_tuple(estimator, consumer->keys, most_tuples);
    WN_TRY(credit_partitions(planning, candidate));
    candidate->column = wn_first_column(candidate->filter.probe);
    WN_APPEND(planning, consumer->scan->as.scan.runtime_filters, *filter);
    return wn_cost_model_admit(model);
}

static winnow_status offer_on_keys(wn_cost_model *model, wn_plan *plan, wn_expr_list values, double most_tuples,
                                   wn_runtime_filter_list *filters) {
    const wn_planning *planning = model->estimator.planning;
    wn_keyed_scans consumers = {0};
    WN_TRY(wn_trace_keys(planning, plan, values, WN_PLAN_SCAN, &consumers));
    WN_EACH(consumer, consumers) {
        if (model->filters.count >= MANY_CANDIDATES && consumer->scan->as.scan.table->row_count <= WN_BATCH_ROWS)
            continue;
        wn_runtime_filter *filter;
        WN_TRY(wn_add_candidate(model, &model->estimator, consumer, most_tuples, &filter));
        wn_cost_model_relate(model, wn_candidate_of(filter)->column, wn_first_column(consumers.items[0].keys.items[0]));
        WN_APPEND(planning, *filters, filter);
    }
    return WINNOW_OK;
}

winnow_status wn_offer_filters(wn_cost_model *model, wn_plan *plan, const wn_expr *value,
                               wn_runtime_filter_list *filters) {
    return offer_on_keys(model, plan, (wn_expr_list){&value, 1}, INFINITY, filters);
}

void wn_withdraw_filters(wn_runtime_filter_list filters) {
    WN_EACH(filter, filters) ((wn_plan *)(*filter)->consumer)->as.scan.runtime_filters.count--;
}

/* On the keys from `first` on. */
static winnow_status add_on_keys(wn_cost_model *model, wn_plan *join, uint32_t first, wn_expr_list left,
                                 wn_expr_list right) {
    wn_runtime_filter_list *filters = &join->as.join.runtime_filters;
    const uint32_t earlier = filters->count;
    const wn_value_estimate key = wn_estimate_tuple(&model->estimator, right, INFINITY);
    WN_TRY(offer_on_keys(model, wn_left(join), left, key.domain, filters));
    for (uint32_t i = earlier; i < filters->count; i++) {
        wn_runtime_filter *filter = filters->items[i];
        WN_APPEND(model->estimator.planning, model->filters, filter);
        filter->number = model->filters.count;
        filter->producer = wn_candidate_of(filter)->join = join;
        filter->key = first;
        wn_candidate_of(filter)->key = key;
    }
    return WINNOW_OK;
}

winnow_status wn_add_candidates(wn_cost_model *model, wn_plan *join) {
    wn_join *producer = &join->as.join;
    if (wn_join_side_of(producer->kind, 0).keeps_unmatched) return WINNOW_OK;
    for (uint32_t i = 0; i < producer->keys.count; i++) {
        wn_join_key *key = &producer->keys.items[i];
        if (!key->null_safe)
            WN_TRY(add_on_keys(model, join, i, (wn_expr_list){&key->left, 1}, (wn_expr_list){&key->right, 1}));
    }
    if (producer->keys.count < 2) return WINNOW_OK;
    wn_expr_list left = {0};
    wn_expr_list right = {0};
    WN_EACH(key, producer->keys) {
        if (key->null_safe) return WINNOW_OK;
        WN_APPEND(model->estimator.planning, left, key->left);
        WN_APPEND(model->estimator.planning, right, key->right);
    }
    return add_on_keys(model, join, 0, left, right);
}

bool wn_filter_is_promising(const wn_cost_model *model, double pass_rate) {
    const wn_choice choice = model->estimator.planning->settings->runtime_filters;
    return choice != WN_OFF && pass_rate < WN_USELESS_PASS_RATE;
}

/* Costs the plan with each choice reversed in turn, and keeps a reversal that is cheaper if it may. Where that
 * would take too long, as in a long union of joins, it costs only the filter's own join. */
static bool reconsider(wn_cost_model *model, wn_plan_list roots, bool may_change) {
    const bool is_local = model->filters.count > MOST_FILTERS_COSTED_WHOLLY;
    bool changed = false;
    double cost = wn_roots_ns(model, roots);
    WN_EACH(listed, model->filters) {
        wn_runtime_filter *filter = *listed;
        const bool was_chosen = filter->chosen;
        wn_plan *join = wn_candidate_of(filter)->join;
        if (is_local) cost = wn_plan_ns(model, join);
        filter->chosen = !was_chosen;
        const double reversed = is_local ? wn_plan_ns(model, join) : wn_roots_ns(model, roots);
        filter->cost_with = was_chosen ? cost : reversed;
        filter->cost_without = was_chosen ? reversed : cost;
        filter->chosen = may_change ? filter->cost_with < filter->cost_without : was_chosen;
        if (filter->chosen == was_chosen) continue;
        cost = reversed;
        changed = true;
    }
    return changed;
}

/* A rejected filter is made after all from far fewer rows than estimated. A chosen one is not made from so many that
 * they cost more than it could save, nor from nearly all the rows of a table whose key it is. */
static double build_rows_limit(wn_runtime_filter *filter) {
    const wn_plan *right = wn_right(filter->producer);
    const wn_candidate *candidate = wn_candidate_of(filter);
    if (!filter->chosen)
        return filter->consumer->as.scan.table->row_group_count > 1 ? right->estimated_rows * FAR_FEWER_ROWS : 0;
    const double limit = fmax(wn_keys_worth_inserting(filter->cost_without), right->estimated_rows / FAR_FEWER_ROWS);
    const double domain = fmax(candidate->key.domain, candidate->probe.domain);
    const bool is_table_key =
        right->kind == WN_PLAN_SCAN && candidate->key.domain >= candidate->key.table_rows * WN_USELESS_PASS_RATE;
    return is_table_key ? fmin(limit, domain * WN_USELESS_PASS_RATE + (double)WN_BATCH_ROWS) : limit;
}

/* Where testing the rows costs as much as is saved on those that fail. */
static double pass_rate_limit(wn_runtime_filter *filter) {
    const double rate = filter->estimated_pass_rate;
    const double testing = filter->consumer->estimated_rows / rate * wn_filter_test_ns(wn_candidate_of(filter));
    const double saving = fmax(filter->cost_without - filter->cost_with, 0) + testing;
    return wn_clamp(1 - (1 - rate) * testing / saving, LEAST_PASS_RATE_LIMIT, WN_USELESS_PASS_RATE);
}

void wn_choose_filters(wn_cost_model *model, wn_plan_list roots) {
    const wn_choice choice = model->estimator.planning->settings->runtime_filters;
    if (choice == WN_ON)
        WN_EACH(filter, model->filters) (*filter)->chosen = true;
    for (uint32_t round = 0; round < CHOICE_ROUNDS && reconsider(model, roots, choice == WN_AUTO);) round++;
    const double cost = wn_roots_ns(model, roots);
    WN_EACH(filter, model->filters) {
        (*filter)->build_rows_limit = choice == WN_AUTO ? build_rows_limit(*filter) : choice == WN_ON ? INFINITY : 0;
        if ((*filter)->chosen) (*filter)->pass_rate_limit = pass_rate_limit(*filter);
    }
    roots.items[roots.count - 1]->estimated_cost = cost;
}
