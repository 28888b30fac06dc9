/* Removes a join that only repeats what the other joins demand: a deep filter, written by hand.
 *
 *   SemiJoin c.key = f2.c
 *     InnerJoin f.c = c.key                  InnerJoin f.c = c.key
 *       Filter f.day < 31, c          =>       Filter f.day < 31, c
 *     Filter f2.day < 31
 *
 * Each scan of the removed input is mapped to another scan of the same table, in the same tree of joins. If each of its
 * predicates and conditions then follows from the remaining ones, the rows that make up any result row are a match
 * themselves, so the join drops nothing. (This is the homomorphism test of conjunctive queries.) An inner join must
 * also match at most once, and none of that input's columns may be read.
 *
 * Within the right input of a left, anti or mark join, the same holds of the pairs that match. A shared CTE counts as a
 * table. When it is left with one scan, it is planned there, as if the deep filter had never been written. */
#include "planner/rules/rules.h"

#include "planner/rewrite/conjunctive.h"
#include "planner/rewrite/facts.h"
#include "planner/rewrite/implication.h"

enum { MOST_MAPPINGS = 64, MOST_SCANS = 64 };

typedef struct {
    wn_column_id column, leader;
} class_member;

typedef struct {
    const wn_planning *planning;
    const wn_conjunctive_query *query;
    const wn_conjunctive_part *part;
    const wn_plan *images[MOST_SCANS]; /* By the query's scans; set for the part's. */
    uint32_t mappings_left;
    /* What the remaining predicates say. Columns of a class are equal, and so not NULL. */
    bool has_learned;
    WN_LIST(class_member) members;
    wn_expr_list known;
} prover;

static bool is_in(wn_list_part slice, uint32_t index) { return index >= slice.first && index < slice.end; }

static bool is_own_predicate(const prover *p, uint32_t index) {
    return is_in(p->part->predicates, index) || is_in(p->part->conditions, index);
}

static const class_member *find_member(const prover *p, wn_column_id column) {
    WN_EACH(member, p->members) {
        if (member->column == column) return member;
    }
    return NULL;
}

static wn_column_id leader_of(const prover *p, wn_column_id column) {
    const class_member *member = find_member(p, column);
    return member ? member->leader : column;
}

static winnow_status join_classes(prover *p, wn_column_id old_leader, wn_column_id leader) {
    WN_EACH(member, p->members) member->leader = member->leader == old_leader ? leader : member->leader;
    if (!find_member(p, old_leader)) WN_APPEND(p->planning, p->members, (class_member){old_leader, leader});
    if (!find_member(p, leader)) WN_APPEND(p->planning, p->members, (class_member){leader, leader});
    return WINNOW_OK;
}

static bool equates_columns(const wn_expr *expr) {
    return wn_expr_is_comparison(expr, WN_EQUAL) && expr->arguments[0]->kind == WN_EXPR_COLUMN &&
           expr->arguments[1]->kind == WN_EXPR_COLUMN;
}

/* The column itself, unless it is one of the relation's. */
static wn_column_id same_column_in(const wn_plan *image, const wn_plan *scan, wn_column_id column) {
    if (!wn_plan_defines(scan, column)) return column;
    if (scan->kind == WN_PLAN_SCAN) {
        if (wn_scan_is_row_id(&scan->as.scan, column)) return column;
        return image->as.scan.first_column + (column - scan->as.scan.first_column);
    }
    uint32_t position = 0;
    while (scan->as.cte_scan.columns.items[position] != column) position++;
    return image->as.cte_scan.columns.items[position];
}

static winnow_status to_image(const wn_planning *planning, const void *context, const wn_expr **expr) {
    const prover *p = context;
    for (uint32_t i = p->part->scans.first; (*expr)->kind == WN_EXPR_COLUMN && i < p->part->scans.end; i++) {
        const wn_column_id image = same_column_in(p->images[i], p->query->scans.items[i], (*expr)->as.column);
        if (image != (*expr)->as.column) return wn_query_column_expr(planning->query, image, expr, planning->err);
    }
    return WINNOW_OK;
}

static winnow_status to_leader(const wn_planning *planning, const void *context, const wn_expr **expr) {
    if ((*expr)->kind != WN_EXPR_COLUMN || !wn_type_equals_identically((*expr)->type)) return WINNOW_OK;
    const wn_column_id leader = leader_of(context, (*expr)->as.column);
    if (leader == (*expr)->as.column || !wn_type_equal(planning->query->columns.items[leader].type, (*expr)->type))
        return WINNOW_OK;
    return wn_query_column_expr(planning->query, leader, expr, planning->err);
}

static winnow_status learn_remaining(prover *p) {
    const wn_expr_list predicates = p->query->predicates;
    p->has_learned = true;
    for (uint32_t i = 0; i < predicates.count; i++) {
        if (is_own_predicate(p, i) || !equates_columns(predicates.items[i])) continue;
        const wn_expr *const *sides = predicates.items[i]->arguments;
        WN_TRY(join_classes(p, leader_of(p, sides[0]->as.column), leader_of(p, sides[1]->as.column)));
    }
    for (uint32_t i = 0; i < predicates.count; i++) {
        if (is_own_predicate(p, i)) continue;
        const wn_expr *known = predicates.items[i];
        WN_TRY(wn_expr_map(p->planning, to_leader, p, &known));
        WN_APPEND(p->planning, p->known, known);
    }
    return WINNOW_OK;
}

static bool is_mirrored(const wn_expr *a, const wn_expr *b) {
    return a->kind == WN_EXPR_COMPARE && wn_expr_is_comparison(b, wn_comparison_mirror(a->as.comparison)) &&
           wn_expr_equal(a->arguments[0], b->arguments[1]) && wn_expr_equal(a->arguments[1], b->arguments[0]);
}

static winnow_status follows(const prover *p, const wn_expr *predicate, bool *is_proved) {
    WN_TRY(wn_expr_map(p->planning, to_image, p, &predicate));
    if (equates_columns(predicate)) {
        const wn_column_id leader = leader_of(p, predicate->arguments[0]->as.column);
        *is_proved = leader == leader_of(p, predicate->arguments[1]->as.column);
        if (!*is_proved || find_member(p, leader)) return WINNOW_OK;
        /* A column equals itself unless it is NULL. */
        *is_proved = false;
        WN_EACH(scan, p->query->scans) {
            if (wn_plan_defines(*scan, leader))
                WN_TRY(wn_prove_not_null(p->planning, *scan, predicate->arguments[0], is_proved));
        }
        return WINNOW_OK;
    }
    WN_TRY(wn_expr_map(p->planning, to_leader, p, &predicate));
    *is_proved = false;
    WN_EACH(known, p->known) *is_proved |= wn_expr_equal(*known, predicate) || is_mirrored(*known, predicate);
    if (*is_proved) return WINNOW_OK;
    wn_expr_list open = {0};
    WN_APPEND(p->planning, open, predicate);
    WN_TRY(wn_simplify_conjunction(p->planning, p->known, &open));
    *is_proved = open.count == 0;
    return WINNOW_OK;
}

static winnow_status all_follow(prover *p, bool *is_proved) {
    p->mappings_left--;
    if (!p->has_learned) WN_TRY(learn_remaining(p));
    *is_proved = true;
    for (uint32_t i = p->query->predicates.count; *is_proved && i-- > 0;) {
        if (is_own_predicate(p, i)) WN_TRY(follows(p, p->query->predicates.items[i], is_proved));
    }
    return WINNOW_OK;
}

static const void *relation_of(const wn_plan *scan) {
    return scan->kind == WN_PLAN_SCAN ? (const void *)scan->as.scan.table : scan->as.cte_scan.cte;
}

static bool can_map(const prover *p, uint32_t from, uint32_t to) {
    const wn_plan_list scans = p->query->scans;
    return !is_in(p->part->scans, to) && relation_of(scans.items[from]) == relation_of(scans.items[to]);
}

/* Tries each image for the part's scans from this one on. */
static winnow_status find_mapping(prover *p, uint32_t scan, bool *is_found) {
    if (scan == p->part->scans.end) return all_follow(p, is_found);
    for (uint32_t image = 0; image < p->query->scans.count && !*is_found && p->mappings_left > 0; image++) {
        if (!can_map(p, scan, image)) continue;
        p->images[scan] = p->query->scans.items[image];
        WN_TRY(find_mapping(p, scan + 1, is_found));
    }
    return WINNOW_OK;
}

static bool has_images(const prover *p) {
    for (uint32_t scan = p->part->scans.first; scan < p->part->scans.end; scan++) {
        uint32_t image = 0;
        while (image < p->query->scans.count && !can_map(p, scan, image)) image++;
        if (image == p->query->scans.count) return false;
    }
    return true;
}

static winnow_status only_filters(const wn_planning *planning, const wn_conjunctive_part *part, bool *filters) {
    *filters = part->join->as.join.kind == WN_JOIN_SEMI;
    if (*filters) return WINNOW_OK;
    wn_plan *inputs[] = {part->join->inputs.items[1 - part->input], part->join->inputs.items[part->input]};
    wn_plan facing = *part->join;
    facing.inputs = (wn_plan_list){inputs, 2};
    WN_TRY(wn_prove_one_match(planning, &facing, filters));
    if (*filters) WN_TRY(wn_rule_set_outputs(planning, planning->query->root));
    WN_EACH(column, part->join->outputs) *filters &= !wn_plan_gives(inputs[1], *column);
    return WINNOW_OK;
}

static winnow_status remove_one(const wn_planning *planning, const wn_conjunctive_query *query, bool *is_removed) {
    for (uint32_t i = query->scans.count <= MOST_SCANS ? query->parts.count : 0; i-- > 0 && !*is_removed;) {
        const wn_conjunctive_part *part = &query->parts.items[i];
        prover p = {planning, query, part, .mappings_left = MOST_MAPPINGS};
        if (has_images(&p)) WN_TRY(find_mapping(&p, part->scans.first, is_removed));
        if (*is_removed) WN_TRY(only_filters(planning, part, is_removed));
        if (*is_removed) *part->join = *part->join->inputs.items[1 - part->input];
    }
    return WINNOW_OK;
}

typedef winnow_status reading(const wn_planning *planning, wn_plan *join, wn_conjunctive_query *query);

static winnow_status remove_all(const wn_planning *planning, reading *read, wn_plan *join, wn_conjunctive_query *query,
                                bool *has_changed) {
    for (bool is_removed = true; is_removed; *has_changed |= is_removed) {
        is_removed = false;
        WN_TRY(read(planning, join, query));
        WN_TRY(remove_one(planning, query, &is_removed));
    }
    return WINNOW_OK;
}

static winnow_status visit(const wn_planning *planning, wn_plan *plan, bool *has_changed) {
    if (plan->kind != WN_PLAN_JOIN) {
        WN_EACH(input, plan->inputs) WN_TRY(visit(planning, *input, has_changed));
        return WINNOW_OK;
    }
    wn_conjunctive_query query, matches;
    WN_TRY(remove_all(planning, wn_read_conjunctive, plan, &query, has_changed));
    WN_EACH(join, query.outer_joins) WN_TRY(remove_all(planning, wn_read_matches, *join, &matches, has_changed));
    WN_EACH(other, query.others) WN_TRY(visit(planning, *other, has_changed));
    return WINNOW_OK;
}

static winnow_status inline_cte(const wn_planning *planning, wn_plan *scan) {
    const wn_cte_scan reader = scan->as.cte_scan;
    wn_assignment_list renames = {0};
    WN_TRY(wn_assign_columns(planning, reader.columns, reader.cte->columns, &renames));
    *scan = *reader.cte->plan;
    return wn_plan_add_project(planning, scan, renames);
}

static winnow_status inline_one_cte(const wn_planning *planning, bool *is_inlined) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, planning->query->root, &nodes));
    for (uint32_t i = 0; i < nodes.count; i++) {
        const wn_cte *cte = wn_cte_ending_at(nodes, i);
        if (!cte || !cte->may_inline) continue;
        uint32_t scan_count = 0;
        WN_EACH(node, nodes) scan_count += wn_plan_scans_cte(*node, cte);
        *is_inlined = scan_count == 1;
        if (*is_inlined) return inline_cte(planning, nodes.items[i]);
    }
    return WINNOW_OK;
}

winnow_status wn_rule_remove_implied_joins(const wn_planning *planning, wn_plan *root) {
    bool has_changed = false;
    for (bool is_inlined = true; is_inlined;) {
        is_inlined = false;
        WN_TRY(visit(planning, root, &has_changed));
        if (has_changed) WN_TRY(inline_one_cte(planning, &is_inlined));
    }
    return WINNOW_OK;
}
