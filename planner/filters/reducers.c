/* Joins are visited from the top down, so a reducer can use every filter that exists when it runs. For the joins
 * between its scan and the one that it serves, which are not built by then, it may have reducers of its own.
 *
 *   Join f.c = c.key                    Join f.c = c.key
 *     Join f.d = d.key          =>        Join f.d = d.key
 *       f, d                                f, d
 *     c                                   c, with key in (f.c from f, with f.d in (d.key from d))
 *
 * Each is kept if the plan is cheaper with it. One that is not may stand by, in case the estimates are far too low. */
#include "planner/filters/reducers.h"

#include "planner/filters/candidates.h"
#include "planner/filters/transfers.h"

#define LEAST_STAKE_NS 150e3     /* Less work than this is not worth a pipeline of its own. */
#define STAKE_NS_PER_DRAFT 100e3 /* Planning stays a small part of the work. */
#define SELECTIVE_PASS_RATE 0.5
#define FAR_MORE_ROWS 4.0

enum { LEAST_DRAFTS = 8, MOST_DRAFTS = 400, FORCED_DRAFTS = 64, MOST_CHAIN_LINKS = 4 };

/* Every wn_reducer is the first member of one of these. */
typedef struct {
    wn_reducer reducer;
    wn_key_set keys;
    double cost; /* With those of the reducers that only it uses. */
    bool is_chained;
} draft;

typedef struct {
    wn_cost_model *model;
    const wn_planning *planning;
    bool is_forced;
    wn_plan *root;
    wn_plan_list built; /* The joins whose right input is complete when the present node runs. */
    double stake;       /* The cost of what is to be reduced. */
    double added_cost;
    int32_t drafts_left;
} planner;

static draft *draft_of(const wn_runtime_filter *filter) { return (draft *)filter->reducer; }

static double pass_rate_in(const planner *p, const draft *source, const wn_reducer_branch *consumer) {
    const wn_value_estimate probe = wn_estimate_tuple(&p->model->scanned, consumer->keys, source->keys.domain);
    return wn_key_pass_rate(&source->keys, &probe);
}

static winnow_status add_filter(const planner *p, const draft *source, const wn_reducer_branch *consumer,
                                wn_runtime_filter **filter) {
    WN_TRY(wn_add_candidate(p->model, &p->model->scanned, consumer, source->keys.domain, filter));
    wn_candidate_of(*filter)->keys = source->keys;
    (*filter)->reducer = &source->reducer;
    (*filter)->estimated_pass_rate = pass_rate_in(p, source, consumer);
    (*filter)->chosen = true;
    return WINNOW_OK;
}

/* Without the predicates that can fail, which a reducer does not test. */
static winnow_status copy_scan(const planner *p, const wn_reducer_branch *source, bool shares_reducers,
                               wn_plan **copy) {
    const wn_planning *planning = p->planning;
    WN_NEW_RAW(*copy, 1, planning->arena, planning->err);
    wn_plan *scan = *copy;
    *scan = *source->scan;
    WN_NEW_RAW(scan->estimate, 1, planning->arena, planning->err);
    *scan->estimate = *source->scan->estimate;
    for (uint32_t i = 0; i < scan->as.scan.predicates.count; i++) {
        if (wn_expr_can_fail(scan->as.scan.predicates.items[i]))
            scan->estimate->rows /= scan->estimate->as.scan.tests.items[i].pass_rate;
    }
    scan->estimate->rows = fmin(scan->estimate->rows, wn_clamp_rows((double)scan->as.scan.table->row_count));
    scan->outputs = (wn_column_list){0};
    WN_EACH(key, source->keys) WN_TRY(wn_expr_collect_columns(planning->arena, *key, &scan->outputs, planning->err));
    scan->as.scan.runtime_filters = (wn_runtime_filter_list){0};
    WN_EACH(listed, source->scan->as.scan.runtime_filters) {
        const wn_runtime_filter *filter = *listed;
        if (!filter->chosen || !(filter->reducer ? shares_reducers : wn_plan_list_contains(p->built, filter->producer)))
            continue;
        wn_candidate *repeated;
        WN_NEW_RAW(repeated, 1, planning->arena, planning->err);
        *repeated = *wn_candidate_of(*listed);
        repeated->filter.consumer = scan;
        repeated->filter.original = filter->reducer ? NULL : filter;
        WN_APPEND(planning, scan->as.scan.runtime_filters, &repeated->filter);
        WN_TRY(wn_cost_model_admit(p->model));
    }
    return WINNOW_OK;
}

typedef struct {
    draft *source;
    wn_reducer_branch consumer;
} bound;
typedef WN_LIST(bound) bound_list;

static winnow_status find_bounds(planner *p, const wn_plan *top, const wn_plan *scan, uint32_t links,
                                 bound_list *bounds);

static winnow_status add_branch(planner *p, const wn_plan *top, const wn_reducer_branch *source, uint32_t links,
                                draft *made) {
    wn_reducer_branch branch = {.keys = source->keys};
    bound_list bounds = {0};
    WN_TRY(copy_scan(p, source, links > 0, &branch.scan));
    if (links > 0) WN_TRY(find_bounds(p, top, source->scan, links - 1, &bounds));
    made->is_chained |= branch.scan->as.scan.runtime_filters.count > 0 && links > 0;
    WN_EACH(each, bounds) {
        wn_runtime_filter *filter;
        WN_TRY(add_filter(p, each->source, &(wn_reducer_branch){branch.scan, each->consumer.keys}, &filter));
        made->cost += each->source->cost;
        made->is_chained = true;
    }
    wn_key_set keys;
    made->cost += wn_reducer_ns(p->model, &branch, &keys);
    made->keys = made->reducer.branches.count ? wn_key_set_union(made->keys, keys) : keys;
    WN_APPEND(p->planning, made->reducer.branches, branch);
    return WINNOW_OK;
}

/* The sources lie below `top`. With links to spare, the joins between reduce them in turn. */
static winnow_status make_draft(planner *p, const wn_plan *top, wn_keyed_scans sources, uint32_t links, draft **made) {
    WN_NEW(*made, 1, p->planning->arena, p->planning->err);
    p->drafts_left--;
    WN_EACH(source, sources) WN_TRY(add_branch(p, top, source, links, *made));
    return WINNOW_OK;
}

static winnow_status add_best_bound(planner *p, const wn_plan *top, const wn_transfer *transfer,
                                    const wn_reducer_branch *consumer, uint32_t links, bound_list *bounds) {
    bound best = {NULL, *consumer};
    double most_saved = p->is_forced ? -INFINITY : 0;
    WN_EACH(sources, transfer->sources) {
        if (p->drafts_left <= 0) break;
        draft *made;
        WN_TRY(make_draft(p, top, *sources, links, &made));
        const double pass_rate = pass_rate_in(p, made, consumer);
        const double saved = p->stake * (SELECTIVE_PASS_RATE - pass_rate) - made->cost;
        if (saved <= most_saved) continue;
        most_saved = saved;
        best.source = made;
    }
    if (best.source) WN_APPEND(p->planning, *bounds, best);
    return WINNOW_OK;
}

/* The reducers that the joins from `top` down offer to a scan, and that seem worth their cost. */
static winnow_status find_bounds(planner *p, const wn_plan *top, const wn_plan *scan, uint32_t links,
                                 bound_list *bounds) {
    while (top != scan && p->drafts_left > 0) {
        const uint32_t input = wn_input_holding(top, scan);
        wn_transfer_list transfers = {0};
        WN_TRY(wn_find_transfers(p->planning, top, input, scan->kind, &transfers));
        WN_EACH(transfer, transfers) {
            WN_EACH(consumer, transfer->consumers) {
                if (consumer->scan == scan)
                    WN_TRY(add_best_bound(p, top->inputs.items[1 - input], transfer, consumer, links, bounds));
            }
        }
        top = top->inputs.items[input];
    }
    return WINNOW_OK;
}

static winnow_status offer(const planner *p, const draft *source, wn_keyed_scans consumers,
                           wn_runtime_filter_list *filters) {
    WN_EACH(consumer, consumers) {
        wn_runtime_filter *filter;
        WN_TRY(add_filter(p, source, consumer, &filter));
        wn_cost_model_relate(p->model, wn_candidate_of(filter)->column,
                             wn_first_column(consumers.items[0].keys.items[0]));
        WN_APPEND(p->planning, *filters, filter);
    }
    return WINNOW_OK;
}

static double cost_with(const planner *p, wn_runtime_filter_list filters) {
    double cost = wn_plan_ns(p->model, p->root);
    WN_EACH(filter, filters) {
        if ((*filter)->chosen) return cost + draft_of(*filter)->cost;
    }
    return cost;
}

/* Numbers the filter, and those in its reducer. */
static winnow_status enlist(const planner *p, wn_runtime_filter *filter) {
    if (filter->number == 0) {
        WN_APPEND(p->planning, p->model->filters, filter);
        filter->number = p->model->filters.count;
    }
    if (!filter->reducer || (!filter->chosen && !filter->watched)) return WINNOW_OK;
    wn_reducer *reducer = &draft_of(filter)->reducer;
    const double useless_keys = fmax(draft_of(filter)->keys.domain, wn_candidate_of(filter)->probe.domain);
    reducer->most_keys = p->is_forced ? INFINITY : fmax(reducer->most_keys, useless_keys * WN_USELESS_PASS_RATE);
    if (reducer->consumer_count++ > 0) return WINNOW_OK;
    WN_EACH(branch, reducer->branches) {
        WN_EACH(inner, branch->scan->as.scan.runtime_filters) WN_TRY(enlist(p, *inner));
    }
    return WINNOW_OK;
}

/* Keeps each filter that lowers the cost, given those after it; and none, unless together they do. */
static bool choose(planner *p, const draft *source, wn_runtime_filter_list filters, double cost_before) {
    double cost = cost_with(p, filters);
    WN_EACH(listed, filters) {
        wn_runtime_filter *filter = *listed;
        filter->chosen = false;
        filter->cost_with = cost + p->added_cost;
        filter->cost_without = cost_with(p, filters) + p->added_cost;
        filter->chosen = p->is_forced || filter->cost_with < filter->cost_without;
        if (!filter->chosen) cost = filter->cost_without - p->added_cost;
    }
    if (p->is_forced || cost < cost_before) {
        p->added_cost += source->cost;
        return true;
    }
    WN_EACH(filter, filters) (*filter)->chosen = false;
    return false;
}

/* The last node that the scan's rows stream through, on their way to the top. */
static const wn_plan *end_of_pipeline(const wn_plan *top, const wn_plan *scan) {
    const wn_plan *end = top;
    while (top != scan) {
        const uint32_t input = wn_input_holding(top, scan);
        const bool streams = top->kind == WN_PLAN_FILTER || top->kind == WN_PLAN_PROJECT ||
                             (top->kind == WN_PLAN_JOIN && input == 0 && wn_join_passes_filters(top->as.join.kind, 0));
        top = top->inputs.items[input];
        if (!streams) end = top;
    }
    return end;
}

/* Only one filter does, since a worker starts its reducer. A scan alone gives no more rows than its table has. */
static void stand_by(const wn_plan *right, wn_runtime_filter_list filters) {
    WN_EACH(listed, filters) {
        wn_runtime_filter *filter = *listed;
        const wn_table *table = filter->consumer->as.scan.table;
        if (filter->estimated_pass_rate >= SELECTIVE_PASS_RATE || table->row_group_count < 2) continue;
        const wn_plan *end = end_of_pipeline(right, filter->consumer);
        const double limit = fmax(end->estimated_rows * FAR_MORE_ROWS,
                                  wn_rows_worth_saving(draft_of(filter)->cost) / (1 - filter->estimated_pass_rate));
        if (end == filter->consumer && limit >= (double)table->row_count) continue;
        filter->watched = end;
        filter->watched_rows_limit = limit;
        return;
    }
}

static winnow_status keep_tolerant(const planner *p, wn_plan *top, wn_late_risk above, wn_keyed_scans *consumers) {
    uint32_t kept = 0;
    WN_EACH(consumer, *consumers) {
        wn_late_risk risk = above;
        WN_TRY(wn_add_late_risk(p->planning, top, consumer->scan, &risk));
        if (!risk.fails_on_partial) consumers->items[kept++] = *consumer;
    }
    consumers->count = kept;
    return WINNOW_OK;
}

typedef struct {
    draft *source;
    double cost; /* Of the plan with it. */
} option;

static winnow_status try_draft(planner *p, const wn_plan *join, const wn_transfer *transfer, draft *made,
                               option *best) {
    if (!p->is_forced && pass_rate_in(p, made, &transfer->consumers.items[0]) >= WN_USELESS_PASS_RATE) return WINNOW_OK;
    wn_runtime_filter_list filters = {0};
    WN_TRY(offer(p, made, transfer->consumers, &filters));
    WN_EACH(filter, filters) (*filter)->producer = join;
    const double cost = cost_with(p, filters);
    wn_withdraw_filters(filters);
    if (!best->source || cost < best->cost) *best = (option){made, cost};
    return WINNOW_OK;
}

static winnow_status plan_transfer(planner *p, const wn_plan *join, const wn_transfer *transfer) {
    option plain = {0};
    option chained = {0};
    const double cost_before = wn_plan_ns(p->model, p->root);
    p->stake = wn_right(join)->estimated_cost + wn_build_ns(&join->estimate->as.join, wn_right(join)->estimated_rows);
    const bool may_pay = p->is_forced || p->stake >= LEAST_STAKE_NS;
    WN_EACH(sources, transfer->sources) {
        if (p->drafts_left <= 0) break;
        draft *made;
        WN_TRY(make_draft(p, wn_left(join), *sources, 0, &made));
        WN_TRY(try_draft(p, join, transfer, made, &plain));
        if (!may_pay) continue;
        WN_TRY(make_draft(p, wn_left(join), *sources, MOST_CHAIN_LINKS, &made));
        if (made->is_chained) WN_TRY(try_draft(p, join, transfer, made, &chained));
    }
    const bool chains =
        chained.source && (p->is_forced || !plain.source || chained.cost < fmin(plain.cost, cost_before));
    const draft *source = chains ? chained.source : plain.source;
    if (!source) return WINNOW_OK;
    wn_runtime_filter_list filters = {0};
    WN_TRY(offer(p, source, transfer->consumers, &filters));
    WN_EACH(filter, filters) (*filter)->producer = join;
    const bool is_chosen = choose(p, source, filters, cost_before);
    wn_plan_ns(p->model, p->root);
    if (!is_chosen && !chains) stand_by(wn_right(join), filters);
    WN_EACH(filter, filters) WN_TRY(enlist(p, *filter));
    return WINNOW_OK;
}

/* Whether the plan could be far larger than a batch, whatever its estimate. */
static bool has_large_table(const wn_plan *plan) {
    WN_EACH(input, plan->inputs) {
        if (has_large_table(*input)) return true;
    }
    return plan->kind == WN_PLAN_SCAN && plan->as.scan.table->row_count > WN_MAX_ROW_GROUP_ROWS;
}

static winnow_status reduce_right_input(planner *p, wn_plan *join) {
    wn_plan *right = wn_right(join);
    const double stake = right->estimated_cost + wn_build_ns(&join->estimate->as.join, right->estimated_rows);
    if (p->drafts_left <= 0 || (!p->is_forced && stake < LEAST_STAKE_NS && !has_large_table(right))) return WINNOW_OK;
    wn_transfer_list transfers = {0};
    WN_TRY(wn_find_transfers(p->planning, join, 1, WN_PLAN_SCAN, &transfers));
    WN_EACH(transfer, transfers) {
        WN_TRY(keep_tolerant(p, join, (wn_late_risk){0}, &transfer->consumers));
        if (transfer->consumers.count) WN_TRY(plan_transfer(p, join, transfer));
    }
    return WINNOW_OK;
}

/* What runs many times gets no reducer. */
static bool repeats_input(const wn_plan *plan, uint32_t input) {
    return (plan->kind == WN_PLAN_APPLY || plan->kind == WN_PLAN_RECURSIVE) && input == 1;
}

static winnow_status visit(planner *p, wn_plan *plan) {
    const bool is_join = plan->kind == WN_PLAN_JOIN;
    if (is_join) WN_TRY(reduce_right_input(p, plan));
    for (uint32_t i = plan->inputs.count; i-- > 0;) {
        if (is_join && i == 0) WN_APPEND(p->planning, p->built, plan);
        if (!repeats_input(plan, i)) WN_TRY(visit(p, plan->inputs.items[i]));
    }
    p->built.count -= is_join;
    return WINNOW_OK;
}

/* For each of a CTE's columns, the reducer of all its readers so far; or NULL when one of them has none. */
static winnow_status add_reader(planner *p, const wn_plan *top, const wn_plan *reader, draft **merged) {
    const wn_column_list columns = reader->as.cte_scan.columns;
    bound_list bounds = {0};
    WN_TRY(find_bounds(p, top, reader, MOST_CHAIN_LINKS, &bounds));
    for (uint32_t i = 0; i < columns.count; i++) {
        const draft *best = NULL;
        WN_EACH(each, bounds) {
            const wn_expr_list keys = each->consumer.keys;
            const bool is_on_column = keys.count == 1 && wn_expr_is_column(keys.items[0], columns.items[i]);
            if (is_on_column && (!best || each->source->keys.count < best->keys.count)) best = each->source;
        }
        if (!best) merged[i] = NULL;
        if (!merged[i]) continue;
        merged[i]->keys =
            merged[i]->reducer.branches.count ? wn_key_set_union(merged[i]->keys, best->keys) : best->keys;
        merged[i]->cost += best->cost;
        WN_APPEND_ALL(p->planning, merged[i]->reducer.branches, best->reducer.branches);
    }
    return WINNOW_OK;
}

static winnow_status reduce_shared_column(planner *p, const wn_cte *cte, uint32_t position, const draft *source,
                                          wn_late_risk readers) {
    const wn_expr *column;
    wn_keyed_scans consumers = {0};
    wn_runtime_filter_list filters = {0};
    WN_TRY(wn_query_column_expr(p->planning->query, cte->columns.items[position], &column, p->planning->err));
    WN_TRY(wn_trace_keys(p->planning, cte->plan, (wn_expr_list){&column, 1}, WN_PLAN_SCAN, &consumers));
    WN_TRY(keep_tolerant(p, cte->plan, readers, &consumers));
    if (consumers.count == 0) return WINNOW_OK;
    const double cost_before = wn_plan_ns(p->model, p->root);
    WN_TRY(offer(p, source, consumers, &filters));
    choose(p, source, filters, cost_before);
    WN_EACH(filter, filters) WN_TRY(enlist(p, *filter));
    return WINNOW_OK;
}

/* A shared CTE needs only the rows that some reader does, so its filter is the OR of one from each. */
static winnow_status reduce_shared(planner *p, wn_plan_list roots, wn_plan_list nodes, const wn_cte *cte) {
    p->root = cte->plan;
    p->stake = cte->plan->estimated_cost;
    if (!p->is_forced && p->stake < LEAST_STAKE_NS) return WINNOW_OK;
    draft **merged;
    wn_late_risk readers = {0};
    WN_NEW(merged, cte->columns.count, p->planning->arena, p->planning->err);
    for (uint32_t i = 0; i < cte->columns.count; i++) WN_NEW(merged[i], 1, p->planning->arena, p->planning->err);
    WN_EACH(node, nodes) {
        if (!wn_plan_scans_cte(*node, cte)) continue;
        wn_plan *const *top = roots.items;
        while (!wn_plan_holds(*top, *node)) top++;
        WN_TRY(add_reader(p, *top, *node, merged));
        WN_TRY(wn_add_late_risk(p->planning, *top, *node, &readers));
    }
    for (uint32_t i = 0; i < cte->columns.count; i++) {
        if (merged[i]) WN_TRY(reduce_shared_column(p, cte, i, merged[i], readers));
    }
    return WINNOW_OK;
}

/* Gives whether every CTE runs once, which only then is certain. */
static winnow_status reduce_ctes(planner *p, wn_plan_list roots, bool *run_once) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(p->planning, roots.items[roots.count - 1], &nodes));
    *run_once = true;
    WN_EACH(node, nodes) *run_once &= !repeats_input(*node, 1);
    for (uint32_t i = 0; *run_once && i < nodes.count; i++) {
        const wn_cte *cte = wn_cte_ending_at(nodes, i);
        if (cte) WN_TRY(reduce_shared(p, roots, nodes, cte));
    }
    return WINNOW_OK;
}

winnow_status wn_plan_reducers(wn_cost_model *model, wn_plan_list roots) {
    const wn_planning *planning = model->estimator.planning;
    const wn_choice choice = planning->settings->runtime_filters;
    wn_plan *query = roots.items[roots.count - 1];
    if (choice == WN_OFF) return WINNOW_OK;
    planner p = {model, planning, planning->settings->forces_reducers};
    p.drafts_left = p.is_forced
                        ? FORCED_DRAFTS
                        : (int32_t)wn_clamp(query->estimated_cost / STAKE_NS_PER_DRAFT, LEAST_DRAFTS, MOST_DRAFTS);
    const uint32_t earlier_filters = model->filters.count;
    bool ctes_run_once = false;
    if (roots.count > 1) WN_TRY(reduce_ctes(&p, roots, &ctes_run_once));
    WN_EACH(root, roots) {
        p.root = *root;
        if (ctes_run_once || *root == query) WN_TRY(visit(&p, *root));
    }
    if (model->filters.count > earlier_filters) query->estimated_cost = wn_roots_ns(model, roots) + p.added_cost;
    return WINNOW_OK;
}
