/* The frame clause of a window. */
#include "planner/sql/expr/call.h"

#include "core/evaluate.h"
#include "core/order.h"
#include "planner/sql/expr/deferred.h"

/* The bits of a WindowDef's frame_options. Each bit for the end is the one for the start, shifted left by one. */
enum {
    FRAME_IS_WRITTEN = 0x1,
    FRAME_ROWS = 0x4,
    FRAME_GROUPS = 0x8,
    FRAME_START_CURRENT_ROW = 0x200,
    FRAME_START_PRECEDING = 0x800,
    FRAME_START_FOLLOWING = 0x2000,
    FRAME_EXCLUDE_CURRENT_ROW = 0x8000,
    FRAME_EXCLUDE_GROUP = 0x10000,
    FRAME_EXCLUDE_TIES = 0x20000,
};

static winnow_status bind_offset(const wn_scope *scope, const wn_node *node, const char *unit, const wn_expr **offset) {
    wn_binder *binder = scope->binder;
    const uint32_t first_read = binder->reads.count;
    WN_TRY(wn_bind_expr(scope, node, offset));
    if (!wn_level_was_read(scope, first_read, binder->reads.count, 0, UINT32_MAX)) return WINNOW_OK;
    return wn_fail(binder->err, "42P10", wn_node_position(node), "argument of %s must not contain variables", unit);
}

/* Folds the offset, since the engine sees only the key plus or minus it. */
static winnow_status check_range_offset(wn_binder *binder, const wn_expr **offset) {
    const wn_expr *written = *offset;
    if (wn_expr_reads_any_column(written))
        return wn_refuse(binder, written->position, "a RANGE offset that is not a constant");
    if (wn_expr_has_deferred(written)) {
        binder->query->is_transient = true;
        return WINNOW_OK;
    }
    wn_datum value;
    WN_TRY(wn_evaluate_constant(&(wn_evaluation){binder->arena, WN_ISA_PORTABLE}, written, &value, binder->err));
    if (value.is_null) return wn_fail(binder->err, "22004", written->position, "frame offset must not be null");
    const bool is_nan = wn_type_is_float(written->type) && __builtin_isnan(value.value.real);
    if (is_nan || wn_order_key(wn_type_layout(written->type), value.value) < 0) {
        return wn_fail(binder->err, "22013", written->position,
                       "invalid preceding or following size in window function");
    }
    return wn_make_constant(binder, written->type, value, written->position, offset);
}

/* Brings the order key to a type in which adding the offset neither wraps nor rounds, and the offset to its own. */
static winnow_status type_range_offset(wn_binder *binder, const wn_expr **key, const wn_expr **offset) {
    const wn_type type = (*key)->type;
    winnow_type_id offset_id = WINNOW_INTERVAL;
    if (wn_type_is_numeric(type)) offset_id = wn_type_is_float(type) ? WINNOW_DOUBLE : WN_MAX(type.id, WINNOW_BIGINT);
    const bool has_offsets =
        wn_type_is_numeric(type) || wn_category_of(type.id) == WN_CATEGORY_DATETIME || type.id == WINNOW_INTERVAL;
    if (!has_offsets || !wn_can_coerce((*offset)->type, WN_TYPE(offset_id), WN_COERCE_IMPLICIT)) {
        return wn_fail(binder->err, "0A000", (*offset)->position,
                       "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s",
                       wn_type_label(type), wn_type_label((*offset)->type));
    }
    WN_TRY(wn_coerce_to_id(binder, offset_id, offset));
    WN_TRY(check_range_offset(binder, offset));
    if (type.id == WINNOW_DATE) return wn_coerce_to_id(binder, WINNOW_TIMESTAMP, key);
    if (type.id == WINNOW_TIME || type.id == WINNOW_REAL) return wn_coerce_to_id(binder, offset_id, key);
    return offset_id == WINNOW_BIGINT ? wn_coerce_to_id(binder, WINNOW_DECIMAL, offset) : WINNOW_OK;
}

static winnow_status bind_range_bound(const wn_scope *scope, const wn_node *node, wn_window *window,
                                      wn_frame_bound *bound) {
    wn_binder *binder = scope->binder;
    if (window->order.count != 1) {
        return wn_fail(binder->err, "42P20", wn_node_position(node),
                       "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    }
    wn_sort_key *key = &window->order.items[0];
    const wn_expr *offset;
    WN_TRY(bind_offset(scope, node, "RANGE", &offset));
    WN_TRY(type_range_offset(binder, &key->expr, &offset));
    const bool subtracts = (bound->kind == WN_BOUND_PRECEDING) != key->descending;
    return wn_make_operator(binder, subtracts ? "-" : "+", key->expr, offset, offset->position, &bound->expr);
}

static winnow_status bind_bound(const wn_scope *scope, uint32_t options, const wn_node *offset, wn_frame_unit unit,
                                wn_window *window, wn_frame_bound *bound) {
    if (options & FRAME_START_CURRENT_ROW) bound->kind = WN_BOUND_CURRENT_ROW;
    if (options & FRAME_START_PRECEDING) bound->kind = WN_BOUND_PRECEDING;
    if (options & FRAME_START_FOLLOWING) bound->kind = WN_BOUND_FOLLOWING;
    if (!offset) return WINNOW_OK;
    if (unit == WN_FRAME_RANGE) return bind_range_bound(scope, offset, window, bound);
    const char *name = unit == WN_FRAME_ROWS ? "ROWS" : "GROUPS";
    WN_TRY(bind_offset(scope, offset, name, &bound->expr));
    return wn_coerce_argument(scope->binder, WINNOW_BIGINT, name, &bound->expr);
}

winnow_status wn_bind_window_frame(const wn_scope *scope, const PgQuery__WindowDef *definition, wn_window *window,
                                   wn_window_call *call) {
    const uint32_t options = (uint32_t)definition->frame_options;
    call->unit = options & FRAME_ROWS ? WN_FRAME_ROWS : options & FRAME_GROUPS ? WN_FRAME_GROUPS : WN_FRAME_RANGE;
    if (call->unit == WN_FRAME_GROUPS && window->order.count == 0)
        return wn_fail(scope->binder->err, "42P20", definition->location, "GROUPS mode requires an ORDER BY clause");
    if (options & FRAME_EXCLUDE_CURRENT_ROW) call->exclusion = WN_EXCLUDE_CURRENT_ROW;
    if (options & FRAME_EXCLUDE_GROUP) call->exclusion = WN_EXCLUDE_GROUP;
    if (options & FRAME_EXCLUDE_TIES) call->exclusion = WN_EXCLUDE_TIES;
    WN_TRY(bind_bound(scope, options, definition->start_offset, call->unit, window, &call->start));
    return bind_bound(scope, options >> 1, definition->end_offset, call->unit, window, &call->end);
}

bool wn_window_has_frame(const PgQuery__WindowDef *definition) { return definition->frame_options & FRAME_IS_WRITTEN; }
