/* What a term may be for some rows: interval arithmetic. Where a term might fail, its bounds are unknown. */
#include "storage/pruning/node.h"

#include "core/order.h"
#include "core/program/integer.h"
#include "storage/synopsis_key.h"

#include <math.h>

/* A coded block's texts are bounded by looking at each code in its range, when that is narrower than this. */
enum { MOST_DECODED_CODES = 64 };

/* More than the error, in neighbouring floats, of turning a decimal into a float in two steps. */
enum { CONVERSION_SLACK = 4 };

static wn_range point(wn_int128 key) { return (wn_range){key, key}; }

static wn_range decoded_range(const wn_dictionary *dictionary, const wn_synopsis *synopsis) {
    if (!dictionary || wn_range_span(synopsis->range) >= MOST_DECODED_CODES) return WN_FULL_RANGE;
    wn_range range = WN_EMPTY_RANGE;
    for (uint32_t code = (uint32_t)synopsis->range.min; code <= synopsis->range.max; code++) {
        if (!synopsis->codes || wn_bit_get(synopsis->codes, code % (WN_CODE_WORDS * 64)))
            range = wn_range_hull(range, point(wn_text_prefix_key(dictionary->entries[code])));
    }
    return range;
}

static wn_bounds synopsis_bounds(const wn_synopsis *synopsis, const wn_dictionary *dictionary) {
    if (synopsis->null_count == synopsis->row_count) return (wn_bounds){WN_EMPTY_RANGE, true};
    return (wn_bounds){synopsis->coded ? decoded_range(dictionary, synopsis) : synopsis->range,
                       synopsis->null_count > 0};
}

static wn_bounds column_bounds(const wn_prune_node *column, const wn_prune_extent *extent) {
    const wn_table_column *data = column->as.column.data;
    const wn_synopsis *synopsis = wn_prune_synopsis(column, extent);
    if (synopsis) return synopsis_bounds(synopsis, data->dictionary);
    if (!data->is_sorted || extent->row_group_count < 2) return WN_ANY_BOUNDS;
    const wn_block *first = &data->blocks[extent->first_row_group];
    return (wn_bounds){{first->synopsis.range.min, first[extent->row_group_count - 1].synopsis.range.max}};
}

static wn_bounds partition_key_bounds(const wn_prune_node *key, const wn_prune_extent *extent) {
    const wn_bounds of_rows = wn_node_bounds(key->operands, extent);
    if (!extent->partition) return of_rows;
    const wn_bounds of_partition = synopsis_bounds(&extent->partition[key->as.partition_key], NULL);
    const wn_range shared = wn_range_intersect(of_rows.range, of_partition.range);
    return (wn_bounds){shared.min <= shared.max ? shared : WN_EMPTY_RANGE,
                       of_rows.may_be_null && of_partition.may_be_null};
}

static wn_bounds constant_bounds(const wn_prune_node *constant) {
    const wn_layout layout = wn_type_layout(constant->expr->type);
    const wn_value value = constant->as.constant->value;
    if (constant->as.constant->is_null) return (wn_bounds){WN_EMPTY_RANGE, true};
    return (wn_bounds){point(wn_synopsis_key(layout, value))};
}

/* The ends of a range as values of the type. False for floats that may not be finite. */
static bool ends_of(wn_type type, wn_range range, wn_value ends[2]) {
    if (!wn_type_is_float(type)) {
        range = wn_range_intersect(range, wn_type_range(type));
        ends[0].integer = range.min;
        ends[1].integer = range.max;
        return range.min <= range.max;
    }
    if (range.min <= wn_float_key(-INFINITY) || range.max >= wn_float_key(INFINITY)) return false;
    ends[0].real = wn_float_of_key((int64_t)range.min);
    ends[1].real = wn_float_of_key((int64_t)range.max);
    return true;
}

/* These give the range of a strict operation's results, or the full range when that is unknown. */

static wn_range float_range(wn_type type, double low, double high) {
    if (type.id == WINNOW_REAL) return (wn_range){wn_float_key((float)low), wn_float_key((float)high)};
    return (wn_range){wn_float_key(low), wn_float_key(high)};
}

static wn_range checked(wn_type type, wn_range range) {
    return wn_range_contains(wn_type_range(type), range) ? range : WN_FULL_RANGE;
}

static wn_int128 rounded(wn_int128 value, wn_int128 unit, wn_intrinsic rounding) {
    const wn_int128 rest = value % unit;
    if (rounding == WN_INTRINSIC_FLOOR) return value / unit - (rest < 0);
    if (rounding == WN_INTRINSIC_CEIL) return value / unit + (rest > 0);
    if (rounding == WN_INTRINSIC_TRUNC) return value / unit;
    return value / unit + (rest > (unit - 1) / 2) - (-rest > (unit - 1) / 2);
}

static wn_range rescaled(const wn_value ends[2], uint32_t from_scale, uint32_t to_scale, wn_intrinsic rounding) {
    const wn_range range = {ends[0].integer, ends[1].integer};
    if (to_scale == from_scale) return range;
    if (to_scale > from_scale)
        return wn_arithmetic_range(WN_MULTIPLY, range, point(wn_power_of_ten(to_scale - from_scale)));
    const wn_int128 unit = wn_power_of_ten(from_scale - to_scale);
    return (wn_range){rounded(range.min, unit, rounding), rounded(range.max, unit, rounding)};
}

static wn_range float_arithmetic_range(const wn_expr *expr, const wn_value a[2], const wn_value b[2]) {
    const wn_arithmetic operation = expr->as.arithmetic;
    if (operation == WN_DIVIDE && b[0].real <= 0 && b[1].real >= 0) return WN_FULL_RANGE;
    double low = INFINITY;
    double high = -INFINITY;
    for (uint32_t corner = 0; corner < 4; corner++) {
        const double x = a[corner / 2].real;
        const double y = b[corner % 2].real;
        const double sum = operation == WN_ADD ? x + y : x - y;
        const double product = operation == WN_MULTIPLY ? x * y : x / y;
        const double result = operation == WN_ADD || operation == WN_SUBTRACT ? sum : product;
        low = fmin(low, result);
        high = fmax(high, result);
    }
    return isfinite(low) && isfinite(high) ? float_range(expr->type, low, high) : WN_FULL_RANGE;
}

static wn_range numeric_cast_range(wn_type from, wn_type to, const wn_value ends[2]) {
    if (!wn_type_is_float(from) && !wn_type_is_float(to))
        return checked(to, rescaled(ends, from.scale, to.scale, WN_INTRINSIC_ROUND));
    if (wn_type_is_float(from) && wn_type_is_float(to))
        return to.id == WINNOW_REAL ? WN_FULL_RANGE : float_range(to, ends[0].real, ends[1].real);
    if (wn_type_is_float(from)) {
        if (ends[0].real < 2.0 * (double)INT64_MIN || ends[1].real > 2.0 * (double)INT64_MAX) return WN_FULL_RANGE;
        return checked(to, (wn_range){(wn_int128)nearbyint(ends[0].real), (wn_int128)nearbyint(ends[1].real)});
    }
    if (wn_type_is_integer(from))
        return float_range(to, (double)(int64_t)ends[0].integer, (double)(int64_t)ends[1].integer);
    const double unit = (double)wn_power_of_ten(from.scale);
    return float_range(to, wn_float_of_key(wn_float_key((double)ends[0].integer / unit) - CONVERSION_SLACK),
                       wn_float_of_key(wn_float_key((double)ends[1].integer / unit) + CONVERSION_SLACK));
}

static wn_range exact_quotient_range(const wn_expr *expr, const wn_value a[2], const wn_value b[2]) {
    wn_value terms[2][2];
    for (uint32_t i = 0; i < 2; i++) {
        const wn_range keys = numeric_cast_range(expr->arguments[i]->type, expr->type, i ? b : a);
        if (keys.min == WN_INT128_MIN) return WN_FULL_RANGE;
        terms[i][0].real = wn_float_of_key((int64_t)keys.min);
        terms[i][1].real = wn_float_of_key((int64_t)keys.max);
    }
    const wn_range keys = float_arithmetic_range(expr, terms[0], terms[1]);
    /* Rows round each term up to three times. */
    const wn_int128 slack = (wn_int128)4 * CONVERSION_SLACK;
    return keys.min == WN_INT128_MIN ? keys : (wn_range){keys.min - slack, keys.max + slack};
}

static wn_range arithmetic_range(const wn_expr *expr, const wn_value a[2], const wn_value b[2]) {
    if (wn_expr_is_exact_quotient(expr)) return exact_quotient_range(expr, a, b);
    if (wn_type_is_float(expr->type)) return float_arithmetic_range(expr, a, b);
    const wn_arithmetic operation = expr->as.arithmetic;
    wn_range operands[2];
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t scale = expr->arguments[i]->type.scale;
        operands[i] =
            rescaled(i ? b : a, scale, operation == WN_MULTIPLY ? scale : expr->type.scale, WN_INTRINSIC_ROUND);
        if (operands[i].min == WN_INT128_MIN) return WN_FULL_RANGE;
    }
    if ((operation == WN_DIVIDE || operation == WN_MODULO) && operands[1].min <= 0 && operands[1].max >= 0)
        return WN_FULL_RANGE;
    return checked(expr->type, wn_arithmetic_range(operation, operands[0], operands[1]));
}

static wn_range intrinsic_range(const wn_expr *call, const wn_value ends[2]) {
    const wn_intrinsic intrinsic = call->as.function->intrinsic;
    if (intrinsic != WN_INTRINSIC_ABS)
        return checked(call->type, rescaled(ends, call->arguments[0]->type.scale, call->type.scale, intrinsic));
    const wn_int128 low = ends[0].integer;
    const wn_int128 high = ends[1].integer;
    return checked(call->type, (wn_range){WN_MAX(WN_MAX(low, -high), 0), WN_MAX(-low, high)});
}

static wn_range monotonic_range(const wn_prune_node *node, const wn_value ends[2]) {
    const wn_prune_call *prepared = node->as.call;
    winnow_error ignored;
    wn_call call = prepared->call;
    call.err = &ignored;
    wn_datum arguments[2][WN_MAX_SIGNATURE];
    wn_int128 keys[2];
    for (uint32_t end = 0; end < 2; end++) {
        memcpy(arguments[end], prepared->arguments, call.argument_count * sizeof(wn_datum));
        arguments[end][prepared->varying].value = ends[end];
        wn_datum result = {0};
        if (prepared->run(&call, arguments[end], &result) != WINNOW_OK || result.is_null) return WN_FULL_RANGE;
        keys[end] = wn_order_key(wn_type_layout(call.result_type), result.value);
    }
    return prepared->is_monotonic(&call, arguments[0], arguments[1]) ? (wn_range){keys[0], keys[1]} : WN_FULL_RANGE;
}

static wn_bounds strict_bounds(const wn_prune_node *node, const wn_prune_extent *extent) {
    wn_value ends[2][2] = {0};
    bool may_be_null = false;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const wn_bounds operand = wn_node_bounds(&node->operands[i], extent);
        if (!wn_bounds_have_value(operand)) return (wn_bounds){WN_EMPTY_RANGE, true};
        if (!ends_of(node->operands[i].expr->type, operand.range, ends[i])) return WN_ANY_BOUNDS;
        may_be_null |= operand.may_be_null;
    }
    const wn_expr *expr = node->expr;
    wn_range range;
    if (node->kind == WN_PRUNE_ARITHMETIC) range = arithmetic_range(expr, ends[0], ends[1]);
    else if (node->kind == WN_PRUNE_INTRINSIC) range = intrinsic_range(expr, ends[0]);
    else if (node->kind == WN_PRUNE_MONOTONIC) range = monotonic_range(node, ends[0]);
    else range = numeric_cast_range(expr->arguments[0]->type, expr->type, ends[0]);
    return (wn_bounds){range, may_be_null || range.min == WN_INT128_MIN};
}

/* So many characters are at least so many bytes, and exactly that many while they are ASCII. */
static wn_bounds left_bounds(const wn_prune_node *node, const wn_prune_extent *extent) {
    wn_bounds bounds = wn_node_bounds(node->operands, extent);
    if (!wn_bounds_have_value(bounds)) return bounds;
    const wn_int128 kept = ~wn_prefix_key_tail(node->as.characters);
    const wn_int128 high_bits = wn_prefix_key_tail(0) / 0xFF * 0x80;
    bounds.range.min &= kept;
    if (!(bounds.range.max & kept & (high_bits | ~wn_prefix_key_tail(0)))) bounds.range.max &= kept;
    return bounds;
}

static wn_bounds either(wn_bounds a, wn_bounds b) {
    return (wn_bounds){wn_range_hull(a.range, b.range), a.may_be_null || b.may_be_null};
}

static wn_bounds coalesce_bounds(const wn_prune_node *node, const wn_prune_extent *extent) {
    wn_bounds bounds = {WN_EMPTY_RANGE, true};
    for (uint32_t i = 0; i < node->operand_count && bounds.may_be_null; i++)
        bounds = either((wn_bounds){bounds.range}, wn_node_bounds(&node->operands[i], extent));
    return bounds;
}

static wn_bounds case_bounds(const wn_prune_node *node, const wn_prune_extent *extent) {
    wn_bounds bounds = {WN_EMPTY_RANGE};
    for (uint32_t i = 0; i + 1 < node->operand_count; i += 2) {
        const wn_outcomes condition = wn_node_outcomes(&node->operands[i], extent);
        if (condition & WN_MAY_BE_TRUE) bounds = either(bounds, wn_node_bounds(&node->operands[i + 1], extent));
        if (condition == WN_MAY_BE_TRUE) return bounds;
    }
    return either(bounds, wn_node_bounds(&node->operands[node->operand_count - 1], extent));
}

static wn_bounds test_bounds(const wn_prune_node *test, const wn_prune_extent *extent) {
    const wn_outcomes outcomes = wn_node_outcomes(test, extent);
    const wn_range range = {!(outcomes & WN_MAY_BE_FALSE), (outcomes & WN_MAY_BE_TRUE) != 0};
    return (wn_bounds){range.min <= range.max ? range : WN_EMPTY_RANGE, outcomes & WN_MAY_BE_NULL};
}

wn_bounds wn_node_bounds(const wn_prune_node *node, const wn_prune_extent *extent) {
    switch (node->kind) {
    case WN_PRUNE_UNKNOWN: return WN_ANY_BOUNDS;
    case WN_PRUNE_CONSTANT: return constant_bounds(node);
    case WN_PRUNE_COLUMN: return column_bounds(node, extent);
    case WN_PRUNE_PARTITION_KEY: return partition_key_bounds(node, extent);
    case WN_PRUNE_ARITHMETIC:
    case WN_PRUNE_NUMERIC_CAST:
    case WN_PRUNE_INTRINSIC:
    case WN_PRUNE_MONOTONIC: return strict_bounds(node, extent);
    case WN_PRUNE_LEFT: return left_bounds(node, extent);
    case WN_PRUNE_COALESCE: return coalesce_bounds(node, extent);
    case WN_PRUNE_CASE: return case_bounds(node, extent);
    case WN_PRUNE_AND:
    case WN_PRUNE_OR:
    case WN_PRUNE_NOT:
    case WN_PRUNE_IS_NULL:
    case WN_PRUNE_KEYS:
    case WN_PRUNE_COMPARE:
    case WN_PRUNE_CODES: return test_bounds(node, extent);
    }
    WN_UNREACHABLE();
}

wn_bounds wn_prune_bounds(const wn_pruner *pruner, const wn_prune_extent *extent) {
    return wn_node_bounds(&pruner->root, extent);
}
