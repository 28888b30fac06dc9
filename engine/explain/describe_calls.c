/* Finds each call in the plan once, with the node that shows it. */
#include "engine/explain/describe_calls.h"

#include "engine/explain/sql_text.h"
#include "planner/rewrite/plans.h"
#include "planner/sql/functions/routines.h"

typedef struct {
    const wn_expr *call;
    const wn_plan *node;
} placed_call;

typedef struct wn_placed_calls {
    WN_LIST(placed_call) list;
} placed_calls;

/* The scan whose pipeline the node's rows come through, or NULL. */
static const wn_plan *source_scan(const wn_plan *plan) {
    while (plan->kind == WN_PLAN_FILTER || plan->kind == WN_PLAN_PROJECT || plan->kind == WN_PLAN_JOIN)
        plan = plan->inputs.items[0];
    return plan->kind == WN_PLAN_SCAN ? plan : NULL;
}

static const wn_plan *shipped_to(const wn_plan *plan, const wn_expr *const *slot) {
    uint32_t input = 0;
    if (plan->kind == WN_PLAN_JOIN)
        WN_EACH(key, plan->as.join.keys) input |= slot == &key->right;
    const wn_plan *scan = plan->inputs.count ? source_scan(plan->inputs.items[input]) : NULL;
    return scan ? scan : plan;
}

static winnow_status place_calls(const wn_planning *planning, const wn_plan *plan, const wn_plan *scan,
                                 const wn_expr *expr, placed_calls *calls) {
    for (uint32_t i = 0; i < expr->argument_count; i++)
        WN_TRY(place_calls(planning, plan, scan, expr->arguments[i], calls));
    if (expr->kind != WN_EXPR_CALL || !expr->as.function->routine) return WINNOW_OK;
    const placed_call placed = {expr, expr->as.function->is_unshippable ? plan : scan};
    WN_EACH(known, calls->list) {
        if (known->node == placed.node && wn_expr_equal(known->call, expr)) return WINNOW_OK;
    }
    WN_APPEND(planning, calls->list, placed);
    return WINNOW_OK;
}

static winnow_status find_calls(wn_report *report, winnow_error *err) {
    if (report->calls) return WINNOW_OK;
    WN_NEW(report->calls, 1, report->arena, err);
    const wn_planning planning = {(wn_query *)report->query, report->arena, .err = err};
    wn_plan_list nodes = {0};
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_nodes(&planning, report->query->root, &nodes));
    WN_EACH(node, nodes) {
        WN_TRY(wn_plan_exprs(&planning, *node, &slots));
        WN_EACH(slot, slots) WN_TRY(place_calls(&planning, *node, shipped_to(*node, *slot), **slot, report->calls));
    }
    return WINNOW_OK;
}

static void write_reason(wn_report *report, const wn_routine *routine) {
    const wn_function_attributes declared = routine->stored->declared;
    if (!wn_attributes_allow_shipping(declared))
        fprintf(report->phrase, "it is %s and NOT SHIPPABLE%s", wn_volatility_name(declared.volatility),
                routine->shipping_cause ? ", and " : "");
    if (routine->shipping_cause) fprintf(report->phrase, "its body %s", routine->shipping_cause);
}

void wn_describe_calls(wn_report *report, cJSON *object, const wn_plan *plan) {
    report->failed |= find_calls(report, &(winnow_error){0}) != WINNOW_OK;
    if (report->failed) return;
    WN_EACH(placed, report->calls->list) {
        const wn_function *function = placed->call->as.function;
        if (placed->node != plan) continue;
        cJSON *call = wn_report_append_object(report, object, "Calls");
        wn_write_expr(report, placed->call);
        wn_report_add_phrase(report, call, "User Call");
        if (function->is_unshippable) {
            fputs("on one thread, not pushed down: ", report->phrase);
            write_reason(report, function->routine);
        } else {
            fputs(plan->kind == WN_PLAN_SCAN ? "in the scan" : "in this node, on any thread", report->phrase);
        }
        wn_report_add_phrase(report, call, "Runs");
    }
}

/* Folding would change how many notices a function raises, so only shipping is suggested for such a one. */
static void add_hint(wn_report *report, cJSON *object, const wn_routine *routine) {
    const wn_function_attributes allowed = routine->allowed;
    const bool may_be_stabler = allowed.volatility < routine->function.volatility && !routine->raises_notices;
    const bool may_ship = allowed.is_shippable && routine->function.is_unshippable;
    if (!may_be_stabler && !may_ship) return;
    const bool says_shippable = may_ship && !(may_be_stabler && allowed.volatility == WN_IMMUTABLE);
    char *statement = wn_arena_printf(
        report->arena, "ALTER FUNCTION %s%s%s%s", wn_function_signature(routine->stored), may_be_stabler ? " " : "",
        may_be_stabler ? wn_volatility_name(allowed.volatility) : "", says_shippable ? " SHIPPABLE" : "");
    wn_report_add_text(report, object, "Body Allows", wn_report_glue(report, statement));
}

static void describe_function(wn_report *report, cJSON *object, const wn_routine *routine,
                              const wn_routines *routines) {
    bool is_called = false, is_inlined = false;
    WN_EACH(placed, report->calls->list) is_called |= placed->call->as.function->routine->stored == routine->stored;
    WN_EACH(bound, routines->bound)
        is_inlined |= (*bound)->routine.stored == routine->stored && (*bound)->routine.is_inlined;
    wn_report_add_text(report, object, "User Function", wn_function_signature(routine->stored));
    fprintf(report->phrase, "%s %sSHIPPABLE", wn_volatility_name(routine->function.volatility),
            routine->function.is_unshippable ? "NOT " : "");
    if (routine->function.volatility > routine->stored->declared.volatility)
        fprintf(report->phrase, ", as its body %s", routine->volatility_cause);
    wn_report_add_phrase(report, object, "Treated As");
    if (is_inlined) wn_report_add_text(report, object, "Runs", "inlined");
    else if (!is_called) wn_report_add_text(report, object, "Runs", "at most once, before the query");
    add_hint(report, object, routine);
}

void wn_describe_functions(wn_report *report, cJSON *object) {
    const wn_routines *routines = report->options->routines;
    report->failed |= find_calls(report, &(winnow_error){0}) != WINNOW_OK;
    if (report->failed || !routines) return;
    for (uint32_t i = 0; i < routines->bound.count; i++) {
        const wn_routine *routine = &routines->bound.items[i]->routine;
        bool is_new = routine->is_named;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            const wn_routine *other = &routines->bound.items[earlier]->routine;
            is_new &= !other->is_named || other->stored != routine->stored;
        }
        if (is_new)
            describe_function(report, wn_report_append_object(report, object, "User Functions"), routine, routines);
    }
}
