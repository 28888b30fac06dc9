/* Moves each predicate as far down as it can go, and makes right joins left joins on the way.
 *
 *   Filter l.x > 5, l.k = r.k              Join l.k = r.k
 *     Join                         =>        Filter l.x > 5
 *       l, r                                 r
 *
 * Predicates that meet keep their order, lowest first. A volatile one stays where it is. One that can fail never
 * overtakes one that stays, unless it is a join's key and can only overflow. One that needs a guard does not go below a
 * join that drops rows. */
#include "planner/rules/rules.h"

#include "planner/filters/crossing.h"

static winnow_status push(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates);

/* Left behind a volatile predicate, it would make the join a cross product. */
static bool is_join_key(const wn_plan *plan, const wn_expr *predicate) {
    if (plan->kind != WN_PLAN_JOIN || !wn_expr_is_equality(predicate)) return false;
    const wn_expr *sides[2];
    if (wn_join_equates(plan, predicate, sides))
        return !wn_expr_is_volatile(predicate) && !wn_expr_needs_guard(predicate);
    return is_join_key(wn_left(plan), predicate) || is_join_key(wn_right(plan), predicate);
}

static winnow_status push_into_filter(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates) {
    wn_expr_list all = {0};
    wn_expr_list moving = {0};
    wn_expr_list staying = {0};
    WN_TRY(wn_expr_split_all(planning, plan->as.filter, &all));
    WN_APPEND_ALL(planning, all, predicates);
    WN_EACH(predicate, all) {
        const bool moves = wn_predicate_may_overtake(*predicate, staying) || is_join_key(wn_left(plan), *predicate);
        wn_expr_list *list = moves ? &moving : &staying;
        WN_APPEND(planning, *list, *predicate);
    }
    *plan = *wn_left(plan);
    WN_TRY(push(planning, plan, moving));
    return wn_plan_add_filter(planning, plan, staying);
}

/* For any node but a filter or a join. A predicate crosses to all of its inputs, or to none. */
static winnow_status push_through(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates) {
    wn_expr_list staying = {0};
    wn_expr_list *moving;
    WN_NEW(moving, plan->inputs.count, planning->arena, planning->err);
    WN_EACH(predicate, predicates) {
        const wn_expr *crossed = NULL;
        for (uint32_t i = 0; i < plan->inputs.count && wn_predicate_may_overtake(*predicate, staying); i++) {
            WN_TRY(wn_cross_node(planning, plan, i, *predicate, &crossed));
            if (crossed) WN_TRY(wn_expr_split(planning, WN_EXPR_AND, crossed, &moving[i]));
        }
        if (!crossed) WN_APPEND(planning, staying, *predicate);
    }
    for (uint32_t i = 0; i < plan->inputs.count; i++) WN_TRY(push(planning, plan->inputs.items[i], moving[i]));
    return wn_plan_add_filter(planning, plan, staying);
}

typedef struct {
    wn_expr_list inputs[2], conditions, above;
} destinations;

static bool reads_one_side(const wn_plan *join, uint32_t input, const wn_expr *predicate) {
    const bool reads_mark = join->as.join.kind == WN_JOIN_MARK && wn_expr_reads_column(predicate, join->as.join.mark);
    return !reads_mark && !wn_expr_reads(predicate, join->inputs.items[1 - input]);
}

/* The right input of an Apply is left alone: decorrelation would only pull its predicates up again. */
static uint32_t open_inputs(const wn_plan *join) { return join->kind == WN_PLAN_APPLY ? 1 : 2; }

static wn_expr_list *place_condition(const wn_plan *join, const wn_expr *condition, destinations *to) {
    if (wn_expr_is_volatile(condition) || wn_expr_needs_guard(condition)) return &to->conditions;
    for (uint32_t i = 0; i < open_inputs(join); i++) {
        if (!wn_join_side_of(join->as.join.kind, i).keeps_unmatched && reads_one_side(join, i, condition))
            return &to->inputs[i];
    }
    return &to->conditions;
}

static wn_expr_list *place_predicate(const wn_plan *join, const wn_expr *predicate, destinations *to) {
    const wn_join_kind kind = join->as.join.kind;
    if (kind == WN_JOIN_INNER && join->kind == WN_PLAN_JOIN) return place_condition(join, predicate, to);
    const bool drops_rows = kind == WN_JOIN_INNER || kind == WN_JOIN_SEMI || kind == WN_JOIN_ANTI;
    if (wn_expr_needs_guard(predicate) && (drops_rows || to->above.count > 0)) return &to->above;
    return wn_join_passes_filters(kind, 0) && reads_one_side(join, 0, predicate) ? &to->inputs[0] : &to->above;
}

/* The join of an uncorrelated scalar subquery gives every row the same values, so it can go below another join, to the
 * input that a predicate compares them with. Gives that input's place, or NULL. */
static wn_plan **place_for_subquery(const wn_plan *plan, wn_expr_list predicates) {
    const wn_plan *below = wn_left(plan);
    if (plan->kind != WN_PLAN_JOIN || plan->as.join.kind != WN_JOIN_SINGLE || plan->as.join.conditions.count > 0 ||
        below->kind != WN_PLAN_JOIN)
        return NULL;
    WN_EACH(predicate, predicates) {
        if (!wn_expr_reads(*predicate, wn_right(plan)) || wn_expr_is_volatile(*predicate) ||
            wn_expr_needs_guard(*predicate))
            continue;
        for (uint32_t i = 0; i < 2; i++) {
            wn_plan **input = &below->inputs.items[i];
            const bool is_open =
                below->as.join.kind == WN_JOIN_INNER || (i == 0 && wn_join_passes_filters(below->as.join.kind, 0));
            if (is_open && wn_expr_reads(*predicate, *input) && reads_one_side(below, i, *predicate)) return input;
        }
    }
    return NULL;
}

static winnow_status push_into_join(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates) {
    wn_join *join = &plan->as.join;
    wn_plan **place = place_for_subquery(plan, predicates);
    if (place) {
        wn_plan *lower = wn_left(plan);
        const wn_plan subquery = *plan;
        *plan = *lower;
        *lower = subquery;
        lower->inputs.items[0] = *place;
        *place = lower;
    }
    wn_join_face_left(plan);
    destinations to = {0};
    wn_expr_list conditions = {0};
    WN_TRY(wn_expr_split_all(planning, join->conditions, &conditions));
    WN_EACH(condition, conditions) {
        wn_expr_list *list = place_condition(plan, *condition, &to);
        WN_APPEND(planning, *list, *condition);
    }
    WN_EACH(predicate, predicates) {
        wn_expr_list *list = place_predicate(plan, *predicate, &to);
        WN_APPEND(planning, *list, *predicate);
    }
    join->conditions = to.conditions;
    for (uint32_t i = 0; i < 2; i++) WN_TRY(push(planning, plan->inputs.items[i], to.inputs[i]));
    return wn_plan_add_filter(planning, plan, to.above);
}

static winnow_status push(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates) {
    if (plan->kind == WN_PLAN_FILTER) return push_into_filter(planning, plan, predicates);
    if (wn_plan_is_join(plan)) return push_into_join(planning, plan, predicates);
    return push_through(planning, plan, predicates);
}

winnow_status wn_rule_push_filters(const wn_planning *planning, wn_plan *root) {
    return push(planning, root, (wn_expr_list){0});
}
