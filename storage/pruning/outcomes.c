/* What a test may give for some rows, in three-valued logic. */
#include "storage/pruning/node.h"

#include "core/order.h"

/* With more values than this in a block's range, one is likely to get through its probe by chance. */
enum { MOST_PROBED_VALUES = 256 };

static wn_outcomes negate(wn_outcomes outcomes) {
    return (outcomes & WN_MAY_BE_NULL) | (outcomes & WN_MAY_BE_TRUE ? WN_MAY_BE_FALSE : 0) |
           (outcomes & WN_MAY_BE_FALSE ? WN_MAY_BE_TRUE : 0);
}

static wn_outcomes conjoin(wn_outcomes a, wn_outcomes b) {
    const bool neither_must_be_false = a != WN_MAY_BE_FALSE && b != WN_MAY_BE_FALSE;
    return (a & b & WN_MAY_BE_TRUE) | ((a | b) & (WN_MAY_BE_FALSE | (neither_must_be_false ? WN_MAY_BE_NULL : 0)));
}

static wn_outcomes outcomes_of(bool may_be_true, bool may_be_false) {
    return (may_be_true ? WN_MAY_BE_TRUE : 0) | (may_be_false ? WN_MAY_BE_FALSE : 0);
}

static bool is_text(const wn_prune_node *term) { return wn_type_layout(term->expr->type) == WN_LAYOUT_TEXT; }

/* How many of the listed values have a key below this one, or with `or_equal` up to it. */
static uint32_t count_listed(const wn_prune_keys *keys, bool are_texts, wn_int128 key, bool or_equal) {
    uint32_t low = 0;
    for (uint32_t high = keys->listed_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const wn_value value = keys->listed[middle];
        const wn_int128 found = are_texts ? wn_text_prefix_key(value.text) : value.integer;
        if (found < key || (or_equal && found == key)) low = middle + 1;
        else high = middle;
    }
    return low;
}

static bool probes_rule_out(const wn_prune_node *test, const wn_prune_extent *extent, wn_range range) {
    const wn_prune_node *term = test->operands;
    const wn_value_probe *of_partition = NULL;
    if (term->kind == WN_PRUNE_PARTITION_KEY) {
        if (extent->partition && !extent->batch) of_partition = extent->partition[term->as.partition_key].probe;
        term = term->operands;
    }
    const wn_synopsis *block =
        extent->asks_blocks && term->kind == WN_PRUNE_COLUMN ? wn_prune_synopsis(term, extent) : NULL;
    const wn_value_probe *of_block = block ? block->probe : NULL;
    if (!of_partition && !of_block) return false;

    const wn_prune_keys *keys = test->as.keys;
    const uint32_t first = count_listed(keys, is_text(term), range.min, false);
    const uint32_t end = count_listed(keys, is_text(term), range.max, true);
    if (end - first > MOST_PROBED_VALUES) return false;
    for (uint32_t i = first; i < end; i++) {
        if ((!of_partition || of_partition->may_hold(of_partition, keys->listed[i])) &&
            (!of_block || of_block->may_hold(of_block, keys->listed[i])))
            return false;
    }
    return true;
}

static wn_outcomes test_keys(const wn_prune_node *test, const wn_prune_extent *extent) {
    const wn_prune_keys *keys = test->as.keys;
    const wn_bounds bounds = wn_node_bounds(test->operands, extent);
    const wn_outcomes of_nulls = bounds.may_be_null ? keys->when_null : 0;
    if (!wn_bounds_have_value(bounds)) return of_nulls;
    const wn_overlap overlap = wn_key_filter_overlap(&keys->filter, bounds.range);
    if (overlap == WN_HOLDS_NONE) return of_nulls | WN_MAY_BE_FALSE;
    if (overlap == WN_HOLDS_ALL && (keys->is_exact || wn_range_contains(keys->certain, bounds.range)))
        return of_nulls | WN_MAY_BE_TRUE;
    return of_nulls | outcomes_of(!keys->listed || !probes_rule_out(test, extent, bounds.range), true);
}

static wn_bounds comparable_bounds(const wn_prune_node *term, const wn_prune_node *other,
                                   const wn_prune_extent *extent) {
    wn_bounds bounds = wn_node_bounds(term, extent);
    const int places = other->expr->type.scale - term->expr->type.scale;
    if (places <= 0 || !wn_bounds_have_value(bounds)) return bounds;
    bounds.range = (wn_range){wn_scale_up_saturating(bounds.range.min, (uint32_t)places),
                              wn_scale_up_saturating(bounds.range.max, (uint32_t)places)};
    return bounds;
}

static wn_outcomes test_comparison(const wn_prune_node *test, const wn_prune_extent *extent) {
    const wn_bounds a = comparable_bounds(&test->operands[0], &test->operands[1], extent);
    const wn_bounds b = comparable_bounds(&test->operands[1], &test->operands[0], extent);
    const wn_comparison comparison = test->expr->as.comparison;
    wn_outcomes of_nulls = a.may_be_null || b.may_be_null ? WN_MAY_BE_NULL : 0;
    if (comparison == WN_NOT_DISTINCT) {
        of_nulls = outcomes_of(a.may_be_null && b.may_be_null, (a.may_be_null && wn_bounds_have_value(b)) ||
                                                                   (b.may_be_null && wn_bounds_have_value(a)));
    }
    if (!wn_bounds_have_value(a) || !wn_bounds_have_value(b)) return of_nulls;
    const bool equal = a.range.min <= b.range.max && b.range.min <= a.range.max;
    const bool ties_hide_order = equal && is_text(test->operands);
    const bool less = a.range.min < b.range.max || ties_hide_order;
    const bool greater = a.range.max > b.range.min || ties_hide_order;
    switch (comparison) {
    case WN_EQUAL:
    case WN_NOT_DISTINCT: return of_nulls | outcomes_of(equal, less || greater);
    case WN_NOT_EQUAL: return of_nulls | outcomes_of(less || greater, equal);
    case WN_LESS: return of_nulls | outcomes_of(less, equal || greater);
    case WN_LESS_EQUAL: return of_nulls | outcomes_of(less || equal, greater);
    case WN_GREATER: return of_nulls | outcomes_of(greater, equal || less);
    case WN_GREATER_EQUAL: return of_nulls | outcomes_of(greater || equal, less);
    }
    WN_UNREACHABLE();
}

static wn_outcomes test_codes(const wn_prune_node *test, const wn_prune_extent *extent) {
    const wn_prune_codes *codes = test->as.codes;
    const wn_synopsis *synopsis = wn_prune_synopsis(codes->column, extent);
    if (!synopsis || !synopsis->coded) return wn_node_outcomes(test->operands, extent);
    wn_outcomes outcomes = synopsis->null_count ? codes->when_null : 0;
    for (uint32_t outcome = 0; outcome < WN_OUTCOME_COUNT && synopsis->null_count < synopsis->row_count; outcome++) {
        const wn_code_set *set = &codes->sets[outcome];
        const wn_range shared = wn_range_intersect(set->range, synopsis->range);
        uint64_t present = !synopsis->codes;
        for (uint32_t word = 0; synopsis->codes && word < WN_CODE_WORDS; word++)
            present |= set->folded[word] & synopsis->codes[word];
        if (shared.min <= shared.max && present) outcomes |= 1U << outcome;
    }
    const bool asks_probe = outcomes & WN_MAY_BE_TRUE && extent->asks_blocks && synopsis->probe;
    return asks_probe ? outcomes & wn_node_outcomes(test->operands, extent) : outcomes;
}

/* An OR is the negation of the AND of its operands' negations. */
static wn_outcomes test_connective(const wn_prune_node *test, const wn_prune_extent *extent) {
    const bool is_or = test->kind == WN_PRUNE_OR;
    wn_outcomes outcomes = WN_MAY_BE_TRUE;
    for (uint32_t i = 0; i < test->operand_count && outcomes != WN_MAY_BE_FALSE; i++) {
        const wn_outcomes next = wn_node_outcomes(&test->operands[i], extent);
        outcomes = conjoin(outcomes, is_or ? negate(next) : next);
    }
    return is_or ? negate(outcomes) : outcomes;
}

wn_outcomes wn_node_outcomes(const wn_prune_node *node, const wn_prune_extent *extent) {
    switch (node->kind) {
    case WN_PRUNE_AND:
    case WN_PRUNE_OR: return test_connective(node, extent);
    case WN_PRUNE_NOT: return negate(wn_node_outcomes(node->operands, extent));
    case WN_PRUNE_KEYS: return test_keys(node, extent);
    case WN_PRUNE_COMPARE: return test_comparison(node, extent);
    case WN_PRUNE_CODES: return test_codes(node, extent);
    case WN_PRUNE_UNKNOWN: return WN_ANY_OUTCOME;
    case WN_PRUNE_IS_NULL: {
        const wn_bounds bounds = wn_node_bounds(node->operands, extent);
        return outcomes_of(bounds.may_be_null, wn_bounds_have_value(bounds));
    }
    case WN_PRUNE_CONSTANT:
    case WN_PRUNE_COLUMN:
    case WN_PRUNE_PARTITION_KEY:
    case WN_PRUNE_ARITHMETIC:
    case WN_PRUNE_NUMERIC_CAST:
    case WN_PRUNE_INTRINSIC:
    case WN_PRUNE_MONOTONIC:
    case WN_PRUNE_LEFT:
    case WN_PRUNE_COALESCE:
    case WN_PRUNE_CASE: break;
    }
    const wn_bounds bounds = wn_node_bounds(node, extent);
    return outcomes_of(bounds.range.max > 0, bounds.range.min < 1) | (bounds.may_be_null ? WN_MAY_BE_NULL : 0);
}

wn_outcomes wn_prune(const wn_pruner *pruner, const wn_prune_extent *extent) {
    return wn_node_outcomes(&pruner->root, extent);
}

wn_outcomes wn_prune_row_group(const wn_pruner *pruner, uint32_t row_group) {
    const wn_prune_extent extent = wn_row_group_extent(pruner->table, row_group);
    return wn_node_outcomes(&pruner->root, &extent);
}
