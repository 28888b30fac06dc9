/* Corrects the assumption that a join's keys are equally common, where the samples plainly contradict it. */
#include "planner/cost/join_graph.h"
#include "planner/cost/sample_counts.h"

#define PLAIN_CONTRADICTION 1.5
#define PRIOR_MATCHES 4.0 /* The assumption counts as so many, so it decides when the samples have few. */

enum { FEWEST_ROWS = 50000 }; /* A smaller table is joined sooner than its sample is counted. */

/* NULL unless the member is a column of a scan that is a relation by itself. */
static const wn_plan *scan_of(const wn_join_graph *graph, const wn_class_member *member) {
    const wn_plan *plan = graph->relations.items[member->relation].plan;
    const bool is_stored = plan->kind == WN_PLAN_SCAN && member->expr->kind == WN_EXPR_COLUMN &&
                           wn_scan_can_test(plan, member->expr) && plan->as.scan.table->row_count > 0;
    return is_stored ? plan : NULL;
}

static wn_value_estimate *value_of(const wn_estimator *estimator, const wn_class_member *member) {
    return &estimator->columns[member->expr->as.column];
}

static winnow_status count_keys(const wn_join_graph *graph, const wn_class_member *member, bool only_passing,
                                wn_sample_counts **tally) {
    const wn_planning *planning = graph->model->estimator.planning;
    const wn_plan *plan = scan_of(graph, member);
    const wn_scan *scan = &plan->as.scan;
    const wn_vector *sample;
    WN_TRY(wn_table_get_sample(scan->table, member->expr->as.column - scan->first_column, &sample, planning->err));
    return wn_sample_counts_create(planning, member->expr->type, sample,
                                   (uint32_t)WN_MIN(scan->table->row_count, WN_SAMPLE_ROWS),
                                   only_passing ? plan->estimate->as.scan.sample_hits : NULL, tally);
}

/* A small table's sample is all of it. Joining its passing rows to the other's sample shows how common they are there,
 * and both keys get the domain that would give that many matches. */
static winnow_status weigh_small_table(const wn_join_graph *graph, const wn_class_member *small,
                                       const wn_class_member *large) {
    const wn_plan *small_scan = scan_of(graph, small);
    const wn_plan *large_scan = scan_of(graph, large);
    if (!small_scan || !large_scan || small_scan->as.scan.table->row_count > WN_SAMPLE_ROWS ||
        small_scan->as.scan.predicates.count == 0 || large_scan->as.scan.table->row_count < FEWEST_ROWS ||
        small->expr->type.scale != large->expr->type.scale)
        return WINNOW_OK;
    wn_cost_model *model = graph->model;
    wn_sample_counts *keys;
    wn_sample_counts *probes;
    WN_TRY(count_keys(graph, small, true, &keys));
    WN_TRY(count_keys(graph, large, true, &probes));
    const double assumed = fmax(value_of(&model->estimator, small)->domain, value_of(&model->estimator, large)->domain);
    const double pairs = (double)keys->row_count * probes->row_count;
    const double domain = (pairs + PRIOR_MATCHES * assumed) / (wn_sample_counts_matches(keys, probes) + PRIOR_MATCHES);
    if (domain < assumed * PLAIN_CONTRADICTION && assumed < domain * PLAIN_CONTRADICTION) return WINNOW_OK;
    value_of(&model->estimator, small)->domain = value_of(&model->estimator, large)->domain = domain;
    value_of(&model->scanned, small)->domain = value_of(&model->scanned, large)->domain = domain;
    return WINNOW_OK;
}

static bool repeats_keys(const wn_join_graph *graph, const wn_class_member *member) {
    if (!scan_of(graph, member)) return false;
    const wn_value_estimate *value = value_of(&graph->model->estimator, member);
    return value->table_rows >= (double)FEWEST_ROWS && value->table_rows > value->domain * PLAIN_CONTRADICTION;
}

/* How much more often two rows agree than they would if all keys were equally common. */
static winnow_status measure_skew(const wn_join_graph *graph, const wn_class_member *member) {
    wn_sample_counts *tally;
    WN_TRY(count_keys(graph, member, false, &tally));
    wn_value_estimate *value = value_of(&graph->model->estimator, member);
    const double count = tally->row_count;
    const double agreeing = (wn_sample_counts_matches(tally, tally) - count) / 2;
    const double skew = (agreeing + PRIOR_MATCHES) / (count * (count - 1) / 2 / value->domain + PRIOR_MATCHES);
    if (skew >= PLAIN_CONTRADICTION) value->log_skew = value_of(&graph->model->scanned, member)->log_skew = log(skew);
    return WINNOW_OK;
}

winnow_status wn_join_graph_sample_keys(const wn_join_graph *graph) {
    WN_EACH(class, graph->classes) {
        const wn_class_member *members = class->members.items;
        for (uint32_t i = 0; i < 2 && class->members.count == 2; i++)
            WN_TRY(weigh_small_table(graph, &members[i], &members[1 - i]));
        WN_EACH(member, class->members) class->repeating |= repeats_keys(graph, member) ? wn_only(member->relation) : 0;
        for (uint32_t i = 0; !wn_is_single(class->repeating) && i < class->members.count; i++) {
            if (class->repeating & wn_only(members[i].relation)) WN_TRY(measure_skew(graph, &members[i]));
        }
    }
    return WINNOW_OK;
}
