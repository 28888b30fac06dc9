/* Terms are grouped by the operand that they test. A group's terms together reject some values; a term is kept only if
 * it is needed to cover those, and so the rest are implied. What a group allows then settles tests inside ORs.
 *
 * The terms that are kept move up to the place of their group's first, so nothing that can fail loses its guard. */
#include "planner/rewrite/implication.h"

#include "core/interrupt.h"
#include "planner/rewrite/expr_index.h"
#include "planner/rewrite/value_sets.h"

#include <stdlib.h>

enum { FEWEST_EXCLUSIONS_TO_LIST = 8 };

typedef struct {
    const wn_expr *predicate;
    bool is_known, is_kept;
} member;

typedef struct {
    const wn_expr *operand;
    WN_LIST(member) members;
    bool is_solved, is_reduced, is_emitted;
    wn_value_set allowed; /* Once solved. */
} group;

typedef struct {
    const wn_planning *planning;
    wn_expr_index operands;
    group *groups; /* By operand. */
} group_table;

/* Gives no group for a volatile predicate. */
static winnow_status add_member(group_table *table, const wn_expr *predicate, bool is_known, group **joined) {
    *joined = NULL;
    if (wn_expr_is_volatile(predicate)) return WINNOW_OK;
    const wn_expr *operand = wn_tested_operand(predicate);
    uint32_t number;
    WN_TRY(wn_expr_index_add(table->planning, &table->operands, operand, &number));
    *joined = &table->groups[number];
    if (!(*joined)->operand) (*joined)->operand = operand;
    WN_APPEND(table->planning, (*joined)->members, (member){predicate, is_known, is_known});
    return WINNOW_OK;
}

typedef struct {
    wn_span span;
    member *by;
} rejection;
typedef WN_LIST(rejection) rejection_list;

static int compare_rejections(const void *left, const void *right) {
    const rejection *a = left;
    const rejection *b = right;
    const int order = wn_cut_compare(&a->span.from, &b->span.from);
    return order ? order : (a->by > b->by) - (a->by < b->by);
}

/* The greedy cover: of the spans that start within what is covered, the one that reaches farthest. Between equals it
 * prefers one that is kept already, and unless it `breaks_ties` it keeps no other. */
static void cover(rejection_list rejections, bool breaks_ties) {
    const wn_cut *covered = NULL;
    for (uint32_t next = 0; next < rejections.count;) {
        const rejection *best = &rejections.items[next++];
        const wn_cut *start = covered && wn_cut_compare(covered, &best->span.from) > 0 ? covered : &best->span.from;
        bool is_tied = false;
        for (; next < rejections.count && wn_cut_compare(&rejections.items[next].span.from, start) <= 0; next++) {
            const rejection *other = &rejections.items[next];
            const int order = wn_cut_compare(&other->span.to, &best->span.to);
            if (order >= 0) is_tied = order == 0;
            if (order > 0 || (order == 0 && other->by->is_kept && !best->by->is_kept)) best = other;
        }
        if (covered && wn_cut_compare(&best->span.to, covered) <= 0) continue;
        best->by->is_kept |= breaks_ties || !is_tied;
        covered = &best->span.to;
    }
}

static winnow_status solve(const wn_planning *planning, group *tests) {
    if (tests->is_solved) return WINNOW_OK;
    tests->is_solved = true;
    WN_TRY(wn_check_interrupt(planning->err));
    wn_value_set *sets;
    rejection_list rejections = {0};
    WN_NEW_RAW(sets, tests->members.count, planning->arena, planning->err);
    for (uint32_t i = 0; i < tests->members.count; i++) {
        wn_span_list rejected;
        WN_TRY(wn_value_set_of(planning, tests->members.items[i].predicate, &sets[i]));
        WN_TRY(wn_spans_complement(planning, sets[i].spans, &rejected));
        WN_EACH(span, rejected) WN_APPEND(planning, rejections, (rejection){*span, &tests->members.items[i]});
    }
    if (rejections.count) qsort(rejections.items, rejections.count, sizeof *rejections.items, compare_rejections);
    cover(rejections, false);
    cover(rejections, true);
    member *rejects_null = NULL;
    for (uint32_t i = 0; i < tests->members.count; i++) {
        member *each = &tests->members.items[i];
        if (sets[i].of_null != WN_IS_TRUE && (!rejects_null || each->is_kept)) rejects_null = each;
    }
    if (rejects_null) rejects_null->is_kept = true;
    WN_EACH(each, tests->members) tests->is_reduced |= !each->is_kept;
    return wn_value_sets_intersect(planning, sets, tests->members.count, &tests->allowed);
}

static bool is_empty(wn_value_set set) { return set.spans.count == 0 && set.of_null != WN_IS_TRUE; }

static winnow_status make_boolean(const wn_planning *planning, bool value, const wn_expr **expr) {
    return wn_expr_integer(planning, WINNOW_BOOLEAN, value, expr);
}

static winnow_status settle_test(const group_table *table, const wn_expr *operand, const wn_expr **test) {
    const wn_planning *planning = table->planning;
    wn_value_set set;
    WN_TRY(wn_value_set_of(planning, *test, &set));
    if (is_empty(set)) return make_boolean(planning, false, test);
    const uint32_t number = wn_expr_index_find(&table->operands, operand);
    if (number == WN_NOT_INDEXED) return WINNOW_OK;
    group *facts = &table->groups[number];
    WN_TRY(solve(planning, facts));
    const bool may_be_null = facts->allowed.of_null == WN_IS_TRUE;
    if (!wn_spans_overlap(set.spans, facts->allowed.spans) && !(may_be_null && set.of_null == WN_IS_TRUE))
        return make_boolean(planning, false, test);
    WN_TRY(wn_spans_complement(planning, set.spans, &set.spans));
    if (!wn_spans_overlap(set.spans, facts->allowed.spans) && !(may_be_null && set.of_null != WN_IS_TRUE))
        return make_boolean(planning, true, test);
    return WINNOW_OK;
}

static bool is_compound(const wn_expr *predicate, const wn_expr *operand) {
    return operand == predicate && (predicate->kind == WN_EXPR_AND || predicate->kind == WN_EXPR_OR);
}

/* Under nothing but ANDs and ORs, a test that is never true may as well be false. */
static winnow_status settle_parts(const group_table *table, const wn_expr **compound) {
    const wn_expr *original = *compound;
    wn_expr_list parts = {0};
    bool has_changed = false;
    for (uint32_t i = 0; i < original->argument_count; i++) {
        const wn_expr *part = original->arguments[i];
        const wn_expr *operand = wn_tested_operand(part);
        WN_TRY(is_compound(part, operand) ? settle_parts(table, &part) : settle_test(table, operand, &part));
        has_changed |= part != original->arguments[i];
        if (wn_expr_is_boolean(part, original->kind == WN_EXPR_OR)) {
            *compound = part;
            return WINNOW_OK;
        }
        WN_TRY(wn_expr_split(table->planning, original->kind, part, &parts));
    }
    return has_changed ? wn_expr_combine(table->planning, original->kind, parts, compound) : WINNOW_OK;
}

static winnow_status emit_term(const group_table *table, const wn_expr *term, wn_expr_list *terms) {
    if (is_compound(term, wn_tested_operand(term)) && !wn_expr_can_fail(term)) WN_TRY(settle_parts(table, &term));
    return wn_expr_split(table->planning, WN_EXPR_AND, term, terms);
}

static bool excludes_one_value(const member *each) {
    const wn_expr *test = each->predicate;
    return each->is_kept && !each->is_known && wn_expr_is_comparison(test, WN_NOT_EQUAL) &&
           test->arguments[1]->kind == WN_EXPR_CONSTANT && !test->arguments[1]->as.constant.is_null &&
           wn_type_equal(test->arguments[0]->type, test->arguments[1]->type);
}

/* Many of x <> 1, x <> 2 become one NOT IN, which costs the same however long it is. */
static winnow_status emit_group(const group_table *table, group *tests, wn_expr_list *terms) {
    const wn_planning *planning = table->planning;
    wn_expr_list list = {0};
    WN_APPEND(planning, list, tests->operand);
    WN_EACH(each, tests->members) {
        if (excludes_one_value(each)) WN_APPEND(planning, list, each->predicate->arguments[1]);
    }
    const bool has_list = list.count > FEWEST_EXCLUSIONS_TO_LIST;
    WN_EACH(each, tests->members) {
        if (each->is_kept && !each->is_known && !(has_list && excludes_one_value(each)))
            WN_TRY(emit_term(table, each->predicate, terms));
    }
    tests->is_emitted = true;
    if (!has_list) return WINNOW_OK;
    const wn_expr *excluded;
    const wn_expr listed = {WN_EXPR_IN_LIST, WN_TYPE(WINNOW_BOOLEAN), tests->operand->position, list.count, list.items};
    WN_TRY(wn_expr_create(planning->arena, listed, &excluded, planning->err));
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_NOT, &excluded, 1, &excluded, planning->err));
    WN_APPEND(planning, *terms, excluded);
    return WINNOW_OK;
}

/* A comparison or a list that is alone in its group stays as it is, and costs nothing. */
static bool is_worth_solving(const group *tests) {
    const wn_expr_kind kind = tests->members.items[0].predicate->kind;
    return tests->members.count > 1 || (kind != WN_EXPR_COMPARE && kind != WN_EXPR_IN_LIST);
}

winnow_status wn_simplify_conjunction(const wn_planning *planning, wn_expr_list known, wn_expr_list *terms) {
    wn_expr_list given = {0};
    WN_TRY(wn_expr_split_all(planning, *terms, &given));
    group_table table = {planning};
    group **groups;
    WN_NEW(table.groups, known.count + given.count, planning->arena, planning->err);
    WN_NEW(groups, given.count + 1, planning->arena, planning->err);
    WN_EACH(fact, known) WN_TRY(add_member(&table, *fact, true, groups));
    for (uint32_t i = 0; i < given.count; i++) WN_TRY(add_member(&table, given.items[i], false, &groups[i]));

    *terms = (wn_expr_list){0};
    bool is_contradiction = false;
    for (uint32_t i = 0; i < given.count && !is_contradiction; i++) {
        group *tests = groups[i];
        if (!tests) {
            WN_APPEND(planning, *terms, given.items[i]);
            continue;
        }
        if (is_worth_solving(tests)) WN_TRY(solve(planning, tests));
        is_contradiction = tests->is_solved && is_empty(tests->allowed);
        if (tests->is_emitted) continue;
        if (tests->is_reduced || tests->members.count > FEWEST_EXCLUSIONS_TO_LIST)
            WN_TRY(emit_group(&table, tests, terms));
        else WN_TRY(emit_term(&table, given.items[i], terms));
    }
    if (!is_contradiction && !wn_expr_list_any(*terms, wn_expr_is_never_true)) return WINNOW_OK;
    *terms = (wn_expr_list){0};
    WN_APPEND(planning, *terms, NULL);
    return make_boolean(planning, false, terms->items);
}
