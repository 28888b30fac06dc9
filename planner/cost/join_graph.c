/* Takes a tree of joins apart into a graph. */
#include "planner/cost/join_graph.h"

typedef struct {
    const wn_planning *planning;
    wn_join_graph *graph;
    uint32_t promised;                 /* The relations that there will be if no further join is taken apart. */
    WN_LIST(wn_graph_predicate) found; /* In the order that they were tested, each with the relations below it. */
} extractor;

static bool is_movable(const wn_cost_model *model, const wn_plan *plan) {
    if (!model->reorders_joins) return false;
    if (plan->kind == WN_PLAN_FILTER)
        return !wn_expr_list_any(plan->as.filter, wn_expr_is_volatile) && is_movable(model, wn_left(plan));
    if (plan->kind != WN_PLAN_JOIN) return false;
    const wn_join *join = &plan->as.join;
    if (join->mark_test && wn_expr_is_volatile(join->mark_test)) return false;
    /* A single join fails by itself, so it must not see rows that were dropped before it. */
    return join->kind != WN_JOIN_FULL && join->kind != WN_JOIN_SINGLE &&
           !wn_expr_list_any(join->conditions, wn_expr_is_volatile);
}

bool wn_starts_join_graph(const wn_cost_model *model, const wn_plan *plan) {
    return plan->kind == WN_PLAN_JOIN || is_movable(model, plan);
}

static wn_relation_set relations_read(const wn_join_graph *graph, const wn_expr *expr, wn_relation_set among) {
    wn_relation_set read = 0;
    for (; among; among &= among - 1) {
        const wn_graph_relation *relation = &graph->relations.items[wn_first_of(among)];
        const wn_join *join = relation->join ? &relation->join->as.join : NULL;
        const bool reads_mark = join && join->kind == WN_JOIN_MARK && wn_expr_reads_column(expr, join->mark);
        if (reads_mark || wn_expr_reads(expr, relation->plan)) read |= wn_only(wn_first_of(among));
    }
    return read;
}

static void connect(const wn_join_graph *graph, wn_relation_set set) {
    for (wn_relation_set rest = set; rest; rest &= rest - 1) graph->relations.items[wn_first_of(rest)].neighbors |= set;
}

static winnow_status add_relation(extractor *e, wn_graph_relation relation, wn_relation_set *below) {
    *below |= wn_only(e->graph->relations.count);
    WN_APPEND(e->planning, e->graph->relations, relation);
    return WINNOW_OK;
}

static winnow_status attach_right(extractor *e, const wn_plan *plan, wn_relation_set *below) {
    wn_graph_relation relation = {wn_right(plan)};
    WN_NEW_RAW(relation.join, 1, e->planning->arena, e->planning->err);
    *relation.join = *plan;
    const wn_join *join = &plan->as.join;
    WN_EACH(condition, join->conditions) relation.required |= relations_read(e->graph, *condition, *below);
    if (join->mark_test) relation.required |= relations_read(e->graph, join->mark_test, *below);
    if (relation.required == 0) relation.required = wn_only(wn_first_of(*below));
    const wn_relation_set self = wn_only(e->graph->relations.count);
    const wn_relation_set connected = relation.required | self;
    const bool needs_guard = wn_expr_list_any(join->conditions, wn_expr_needs_guard) ||
                             (join->mark_test && wn_expr_needs_guard(join->mark_test));
    if (needs_guard) relation.required = *below;
    e->graph->attached |= self;
    WN_TRY(add_relation(e, relation, below));
    connect(e->graph, connected);
    return WINNOW_OK;
}

static winnow_status take_apart(extractor *e, wn_plan *plan, wn_relation_set *below) {
    *below = 0;
    if (e->promised == WN_MAX_GRAPH_RELATIONS || !is_movable(e->graph->model, plan))
        return add_relation(e, (wn_graph_relation){plan}, below);
    if (plan->kind == WN_PLAN_JOIN) {
        wn_join_face_left(plan);
        e->promised++;
    }
    WN_TRY(take_apart(e, wn_left(plan), below));
    if (plan->kind == WN_PLAN_JOIN) {
        if (plan->as.join.kind != WN_JOIN_INNER) return attach_right(e, plan, below);
        wn_relation_set right;
        WN_TRY(take_apart(e, wn_right(plan), &right));
        *below |= right;
    }
    wn_expr_list conjuncts = {0};
    WN_TRY(wn_expr_split_all(e->planning, *wn_plan_predicates(plan), &conjuncts));
    WN_EACH(conjunct, conjuncts) WN_APPEND(e->planning, e->found, (wn_graph_predicate){*conjunct, *below});
    return WINNOW_OK;
}

static winnow_status find_class(extractor *e, const wn_expr *expr, uint32_t relation, uint32_t *index) {
    wn_join_graph *graph = e->graph;
    for (*index = 0; *index < graph->classes.count; ++*index) {
        WN_EACH(member, graph->classes.items[*index].members) {
            if (member->relation == relation && wn_expr_equal(member->expr, expr)) return WINNOW_OK;
        }
    }
    wn_equality_class created = {.relations = wn_only(relation)};
    WN_APPEND(e->planning, created.members, (wn_class_member){expr, relation});
    WN_APPEND(e->planning, graph->classes, created);
    return WINNOW_OK;
}

static bool is_one_inner_relation(const wn_join_graph *graph, wn_relation_set set) {
    return wn_is_single(set) && !(set & graph->attached);
}

/* Records an equality by merging classes, unless a class would then have two members in one relation. */
static winnow_status absorb_equality(extractor *e, const wn_graph_predicate *equality, bool *is_absorbed) {
    wn_join_graph *graph = e->graph;
    uint32_t indexes[2];
    *is_absorbed = false;
    if (!wn_expr_is_comparison(equality->expr, WN_EQUAL) || equality->sides[0] == equality->sides[1]) return WINNOW_OK;
    if (!is_one_inner_relation(graph, equality->sides[0]) || !is_one_inner_relation(graph, equality->sides[1]))
        return WINNOW_OK;
    for (uint32_t i = 0; i < 2; i++) {
        WN_TRY(find_class(e, equality->expr->arguments[i], wn_first_of(equality->sides[i]), &indexes[i]));
    }
    wn_equality_class *kept = &graph->classes.items[indexes[0]];
    wn_equality_class *merged = &graph->classes.items[indexes[1]];
    *is_absorbed = kept == merged || !(kept->relations & merged->relations);
    if (kept == merged || !*is_absorbed) return WINNOW_OK;
    WN_APPEND_ALL(e->planning, kept->members, merged->members);
    kept->relations |= merged->relations;
    connect(graph, kept->relations);
    *merged = graph->classes.items[--graph->classes.count];
    return WINNOW_OK;
}

static winnow_status filter_relation(extractor *e, wn_plan *plan, const wn_expr *predicate) {
    if (plan->kind != WN_PLAN_FILTER) WN_TRY(wn_plan_wrap(e->planning, plan, WN_PLAN_FILTER));
    WN_APPEND(e->planning, plan->as.filter, predicate);
    return WINNOW_OK;
}

static winnow_status place_predicate(extractor *e, wn_graph_predicate predicate) {
    wn_join_graph *graph = e->graph;
    const wn_relation_set below = predicate.relations;
    predicate.relations = relations_read(graph, predicate.expr, below);
    for (uint32_t i = 0; i < 2 && wn_expr_is_equality(predicate.expr); i++) {
        predicate.sides[i] = relations_read(graph, predicate.expr->arguments[i], predicate.relations);
    }
    bool is_absorbed;
    WN_TRY(absorb_equality(e, &predicate, &is_absorbed));
    if (is_absorbed) return WINNOW_OK;
    connect(graph, predicate.relations);
    const bool could_be_key = predicate.sides[0] && predicate.sides[1] && !(predicate.sides[0] & predicate.sides[1]);
    if (predicate.relations == 0 || (!could_be_key && wn_expr_needs_guard(predicate.expr))) predicate.relations = below;
    const wn_graph_relation *attached = wn_attached_alone(graph, predicate.relations);
    if (attached) predicate.relations |= attached->required;
    if (wn_is_single(predicate.relations))
        return filter_relation(e, graph->relations.items[wn_first_of(predicate.relations)].plan, predicate.expr);
    WN_APPEND(e->planning, graph->predicates, predicate);
    return WINNOW_OK;
}

static winnow_status link_attached(extractor *e, uint32_t index) {
    wn_join_graph *graph = e->graph;
    const wn_graph_relation *relation = &graph->relations.items[index];
    WN_EACH(condition, relation->join->as.join.conditions) {
        const wn_expr *sides[2];
        if (!wn_expr_is_comparison(*condition, WN_EQUAL) || !wn_join_equates(relation->join, *condition, sides))
            continue;
        const wn_relation_set read = relations_read(graph, sides[0], relation->required);
        if (!is_one_inner_relation(graph, read)) continue;
        uint32_t found;
        WN_TRY(find_class(e, sides[0], wn_first_of(read), &found));
        wn_equality_class *class = &graph->classes.items[found];
        if (class->relations & wn_only(index)) continue;
        class->relations |= wn_only(index);
        WN_APPEND(e->planning, class->members, (wn_class_member){sides[1], index});
    }
    return WINNOW_OK;
}

static winnow_status find_composite_keys(extractor *e) {
    wn_join_graph *graph = e->graph;
    for (wn_relation_set rest = graph->all & ~graph->attached; rest; rest &= rest - 1) {
        const wn_relation_set later = wn_only(wn_first_of(rest));
        wn_relation_set once = 0;
        wn_relation_set twice = 0;
        WN_EACH(class, graph->classes) {
            if (!(class->relations & later)) continue;
            twice |= once & class->relations;
            once |= class->relations;
        }
        for (twice &= (later - 1) & ~graph->attached; twice; twice &= twice - 1) {
            WN_APPEND(e->planning, graph->composite_keys, (wn_composite_key){wn_only(wn_first_of(twice)), later});
        }
    }
    return WINNOW_OK;
}

winnow_status wn_join_graph_extract(wn_cost_model *model, wn_plan *root, wn_join_graph *graph) {
    *graph = (wn_join_graph){model};
    extractor e = {model->estimator.planning, graph, .promised = 1};
    if (is_movable(model, root)) {
        WN_TRY(take_apart(&e, root, &graph->all));
    } else {
        wn_join_face_left(root);
        WN_TRY(add_relation(&e, (wn_graph_relation){wn_left(root)}, &graph->all));
        WN_TRY(attach_right(&e, root, &graph->all));
    }
    WN_EACH(predicate, e.found) WN_TRY(place_predicate(&e, *predicate));
    for (wn_relation_set rest = graph->attached; rest; rest &= rest - 1) WN_TRY(link_attached(&e, wn_first_of(rest)));
    return find_composite_keys(&e);
}
