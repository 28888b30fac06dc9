/* Types by name. The grammar has turned SQL's spellings into PostgreSQL's internal ones. */
#include "planner/sql/expr/types.h"

#include "core/value_text.h"
#include "planner/sql/expr/call.h"
#include "planner/sql/suggest.h"

enum { MAX_STRING_LENGTH = 10485760, FULL_TIME_PRECISION = 6, ALL_INTERVAL_FIELDS = 0x7FFF };

static const char *const internal_names[] = {
    [WINNOW_BOOLEAN] = "bool",        [WINNOW_SMALLINT] = "int2",
    [WINNOW_INTEGER] = "int4",        [WINNOW_BIGINT] = "int8",
    [WINNOW_DECIMAL] = "numeric",     [WINNOW_REAL] = "float4",
    [WINNOW_DOUBLE] = "float8",       [WINNOW_TEXT] = "text",
    [WINNOW_VARCHAR] = "varchar",     [WINNOW_CHAR] = "bpchar",
    [WINNOW_BYTEA] = "bytea",         [WINNOW_UUID] = "uuid",
    [WINNOW_DATE] = "date",           [WINNOW_TIME] = "time",
    [WINNOW_TIMESTAMP] = "timestamp", [WINNOW_TIMESTAMPTZ] = "timestamptz",
    [WINNOW_INTERVAL] = "interval",
};

/* PostgreSQL has these, so they are refused instead of being called unknown. */
static const char *const missing_types[] = {
    "bit",    "box",      "char",    "cidr",   "circle",  "daterange", "inet",      "int4range", "int8range", "json",
    "jsonb",  "line",     "macaddr", "money",  "name",    "numrange",  "oid",       "path",      "point",     "polygon",
    "record", "regclass", "regtype", "timetz", "tsquery", "tsrange",   "tstzrange", "tsvector",  "varbit",    "xml",
};

bool wn_type_find(const char *name, wn_type *type) {
    for (uint32_t id = 0; id < WN_COUNT_OF(internal_names); id++) {
        if (!wn_name_is(internal_names[id], name)) continue;
        *type = id == WINNOW_DECIMAL ? WN_BARE_DECIMAL : WN_TYPE((winnow_type_id)id);
        return true;
    }
    return false;
}

const char *wn_type_internal_name(winnow_type_id id) { return internal_names[id]; }

static winnow_status fail_unknown_type(wn_binder *binder, const char *name, int32_t position) {
    for (size_t i = 0; i < WN_COUNT_OF(missing_types); i++) {
        if (wn_name_is(missing_types[i], name))
            return wn_fail(binder->err, "0A000", position, "type %s is not supported", name);
    }
    wn_suggestion suggestion = {name};
    for (uint32_t id = 0; id < WN_COUNT_OF(internal_names); id++) {
        wn_suggestion_consider(&suggestion, wn_type_name((winnow_type_id)id));
        wn_suggestion_consider(&suggestion, internal_names[id]);
    }
    if (wn_name_is(name, "double")) suggestion.nearest = wn_type_name(WINNOW_DOUBLE);
    return wn_fail_suggesting(&suggestion, binder->err, "42704", position, "type \"%s\" does not exist", name);
}

static winnow_status modify_decimal(wn_binder *binder, int32_t precision, int32_t scale, int32_t position,
                                    wn_type *type) {
    if (precision < 1) {
        return wn_fail(binder->err, "22023", position, "NUMERIC precision %d must be between 1 and %d", precision,
                       WN_MAX_PRECISION);
    }
    if (precision > WN_MAX_PRECISION) return wn_refuse(binder, position, "a decimal of more than 38 digits");
    if (scale < 0 || scale > precision) return wn_refuse(binder, position, "a scale outside 0 to the precision");
    *type = WN_DECIMAL_TYPE(precision, scale);
    return WINNOW_OK;
}

static winnow_status modify_string(wn_binder *binder, int32_t length, int32_t position, wn_type *type) {
    if (length < 1 || length > MAX_STRING_LENGTH) {
        return wn_fail(binder->err, "22023", position, "length for type %s must be between 1 and %d",
                       type->id == WINNOW_CHAR ? "char" : "varchar", MAX_STRING_LENGTH);
    }
    type->length = (uint32_t)length;
    return WINNOW_OK;
}

static winnow_status apply_modifiers(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type,
                                     int32_t *time_precision) {
    int32_t values[2] = {0};
    if (name->n_typmods > (type->id == WINNOW_DECIMAL || type->id == WINNOW_INTERVAL ? 2 : 1))
        return wn_fail(binder->err, "22023", name->location, "invalid type modifier");
    for (size_t i = 0; i < name->n_typmods; i++) {
        const wn_node *modifier = name->typmods[i];
        if (!WN_IS(modifier, A_CONST) || modifier->a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL)
            return wn_fail(binder->err, "42601", name->location, "type modifiers must be integer constants");
        values[i] = modifier->a_const->ival->ival;
    }
    if (type->id == WINNOW_DECIMAL) return modify_decimal(binder, values[0], values[1], name->location, type);
    if (type->id == WINNOW_VARCHAR || type->id == WINNOW_CHAR)
        return modify_string(binder, values[0], name->location, type);
    if (type->id == WINNOW_INTERVAL) {
        if (values[0] != ALL_INTERVAL_FIELDS)
            return wn_refuse(binder, name->location, "an interval type with fields, except in a literal,");
    } else if (wn_category_of(type->id) != WN_CATEGORY_DATETIME || type->id == WINNOW_DATE) {
        return wn_fail(binder->err, "42601", name->location, "type modifier is not allowed for type \"%s\"",
                       internal_names[type->id]);
    }
    *time_precision = values[name->n_typmods - 1];
    return *time_precision >= 0
               ? WINNOW_OK
               : wn_fail(binder->err, "22023", name->location, "a time precision must not be negative");
}

winnow_status wn_bind_cast_type(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type,
                                int32_t *time_precision) {
    *time_precision = FULL_TIME_PRECISION;
    WN_REFUSE_ANY(binder, name, {name->n_array_bounds > 0, "an array"}, {name->setof, "SETOF"},
                  {name->pct_type, "%TYPE"});
    const char *last;
    WN_TRY(wn_builtin_name(binder, WN_NODES(name, names), name->location, &last));
    if (!wn_type_find(last, type)) return fail_unknown_type(binder, last, name->location);
    return name->n_typmods ? apply_modifiers(binder, name, type, time_precision) : WINNOW_OK;
}

winnow_status wn_bind_type(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type) {
    int32_t time_precision;
    WN_TRY(wn_bind_cast_type(binder, name, type, &time_precision));
    if (time_precision >= FULL_TIME_PRECISION) return WINNOW_OK;
    return wn_refuse(binder, name->location, "a time precision below 6, except in a cast,");
}

winnow_status wn_apply_time_precision(wn_binder *binder, int32_t precision, int32_t position, const wn_expr **expr) {
    if (precision >= FULL_TIME_PRECISION) return WINNOW_OK;
    wn_call_site site = {internal_names[(*expr)->type.id], .position = position};
    const wn_expr *places;
    WN_TRY(wn_make_integer(binder, WINNOW_INTEGER, precision, &places));
    WN_PUSH(site.arguments, binder->arena, binder->err, *expr);
    WN_PUSH(site.arguments, binder->arena, binder->err, places);
    return wn_make_call(binder, site, expr);
}

winnow_status wn_check_collation(wn_binder *binder, const PgQuery__CollateClause *clause, wn_type type) {
    if (!wn_type_is_string(type))
        return wn_fail(binder->err, "42804", clause->location, "collations are not supported by type %s",
                       wn_type_label(type));
    const char *name;
    WN_TRY(wn_builtin_name(binder, WN_NODES(clause, collname), clause->location, &name));
    if (wn_name_is(name, "C") || wn_name_is(name, "POSIX") || wn_name_is(name, "default")) return WINNOW_OK;
    return wn_refuse(binder, clause->location, "a collation other than \"C\"");
}

const char *wn_type_label(wn_type type) { return wn_type_equal(type, WN_UNTYPED) ? "unknown" : wn_type_name(type.id); }

const char *wn_type_spelling(wn_arena *arena, wn_type type) {
    const char *name = wn_type_name(type.id);
    if (type.id == WINNOW_DECIMAL) return wn_arena_printf(arena, "%s(%u,%u)", name, type.precision, type.scale);
    return type.length ? wn_arena_printf(arena, "%s(%u)", name, type.length) : name;
}
