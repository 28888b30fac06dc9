/* Chooses among the catalog's overloads by the steps of "Type Conversion" in PostgreSQL's manual. */
#include "planner/sql/expr/call.h"

#include "planner/sql/expr/deferred.h"
#include "planner/sql/suggest.h"

#include <stdio.h>

typedef wn_function_list candidate_list;

static winnow_type_id parameter_at(const wn_function *function, uint32_t index) {
    return function->arguments[WN_MIN(index, function->argument_count - 1U)];
}

static bool takes_any_type(const wn_function *function, uint32_t index) {
    return function->any_type_from && index + 1 >= function->any_type_from;
}

static bool accepts(const wn_function *function, wn_expr_list arguments) {
    if (arguments.count < function->argument_count) return false;
    if (arguments.count > function->argument_count && !function->variadic) return false;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const wn_type parameter = WN_TYPE(parameter_at(function, i));
        if (!wn_can_coerce(arguments.items[i]->type, parameter, WN_COERCE_IMPLICIT) && !takes_any_type(function, i))
            return false;
    }
    return true;
}

static bool is_hidden(const wn_function *signature, const wn_function *builtin) {
    return builtin->name && builtin->argument_count == signature->argument_count &&
           memcmp(builtin->arguments, signature->arguments, signature->argument_count * sizeof *signature->arguments) ==
               0;
}

static winnow_status find_candidates(wn_binder *binder, wn_call_site site, candidate_list *candidates) {
    const wn_function *function;
    for (uint32_t i = 0; !site.skips_builtins && (function = wn_function_at(i)); i++) {
        if (function->name[0] == site.name[0] && wn_name_is(function->name, site.name) &&
            accepts(function, site.arguments))
            WN_PUSH(*candidates, binder->arena, binder->err, function);
    }
    WN_EACH(signature, site.user_signatures) {
        bool competes = accepts(*signature, site.arguments);
        WN_EACH(earlier, *candidates) competes &= !is_hidden(*signature, *earlier);
        if (competes) WN_PUSH(*candidates, binder->arena, binder->err, *signature);
    }
    return WINNOW_OK;
}

/* How well a parameter suits an argument. `known` is the one type of the call's typed arguments, if they have one. */
typedef bool suitability(winnow_type_id parameter, const wn_expr *argument, wn_type known);

static bool is_exact(winnow_type_id parameter, const wn_expr *argument, wn_type known) {
    (void)known;
    return !wn_is_untyped(argument) && parameter == argument->type.id;
}

static bool is_exact_or_preferred(winnow_type_id parameter, const wn_expr *argument, wn_type known) {
    return is_exact(parameter, argument, known) || (!wn_is_untyped(argument) && wn_type_is_preferred(parameter) &&
                                                    wn_category_of(parameter) == wn_category_of(argument->type.id));
}

static bool is_text_for_literal(winnow_type_id parameter, const wn_expr *argument, wn_type known) {
    (void)known;
    return wn_is_untyped(argument) && parameter == WINNOW_TEXT;
}

static bool is_known_for_literal(winnow_type_id parameter, const wn_expr *argument, wn_type known) {
    return wn_is_untyped(argument) && !wn_type_equal(known, WN_UNTYPED) &&
           wn_can_coerce(known, WN_TYPE(parameter), WN_COERCE_IMPLICIT);
}

static bool is_preferred_for_literal(winnow_type_id parameter, const wn_expr *argument, wn_type known) {
    (void)known;
    return wn_is_untyped(argument) && wn_type_is_preferred(parameter);
}

static wn_type known_type(wn_expr_list arguments) {
    wn_type known = WN_UNTYPED;
    WN_EACH(argument, arguments) {
        if (wn_is_untyped(*argument)) continue;
        if (!wn_type_equal(known, WN_UNTYPED) && known.id != (*argument)->type.id) return WN_UNTYPED;
        known = (*argument)->type;
    }
    return known;
}

/* Keeps the candidates that suit the most arguments. */
static void keep_best(candidate_list *candidates, wn_expr_list arguments, suitability *suits) {
    const wn_type known = known_type(arguments);
    uint32_t best = 0, kept = 0;
    WN_EACH(candidate, *candidates) {
        uint32_t score = 0;
        for (uint32_t i = 0; i < arguments.count; i++)
            score += suits(parameter_at(*candidate, i), arguments.items[i], known);
        if (score > best) kept = 0;
        best = WN_MAX(best, score);
        if (score == best) candidates->items[kept++] = *candidate;
    }
    candidates->count = kept;
}

/* An operator is first tried with its untyped operand taken to be of the other's type. */
static const wn_function *symmetric_operator(candidate_list candidates, wn_call_site site) {
    const wn_type known = known_type(site.arguments);
    if (!site.is_operator || site.arguments.count != 2 || wn_type_equal(known, WN_UNTYPED)) return NULL;
    WN_EACH(candidate, candidates) {
        if ((*candidate)->arguments[0] == known.id && (*candidate)->arguments[1] == known.id) return *candidate;
    }
    return NULL;
}

winnow_status wn_choose_overload(wn_binder *binder, wn_call_site site, const wn_function **function) {
    static suitability *const steps[] = {is_exact, is_exact_or_preferred, is_text_for_literal, is_preferred_for_literal,
                                         is_known_for_literal};
    static winnow_status (*const concessions[])(wn_binder *, const wn_expr **) = {wn_narrow_parameter,
                                                                                  wn_restore_decimal};
    candidate_list candidates = {0};
    WN_TRY(find_candidates(binder, site, &candidates));
    if (candidates.count == 0) wn_report_no_overload(binder, site); /* While the arguments have their own types. */
    for (size_t i = 0; candidates.count == 0; i++) {
        if (i == WN_COUNT_OF(concessions)) return WINNOW_ERROR;
        WN_EACH(argument, site.arguments) WN_TRY(concessions[i](binder, argument));
        WN_TRY(find_candidates(binder, site, &candidates));
    }
    if ((*function = symmetric_operator(candidates, site))) return WINNOW_OK;
    for (size_t i = 0; i < WN_COUNT_OF(steps) && candidates.count > 1; i++)
        keep_best(&candidates, site.arguments, steps[i]);
    *function = candidates.items[0];
    return candidates.count == 1 ? WINNOW_OK : wn_fail_ambiguous_overload(binder, site);
}

static winnow_status find_decimal_result(wn_binder *binder, const wn_function *function, wn_call_site site,
                                         wn_type *result) {
    static const wn_datum any_value = {0};
    wn_type types[WN_MAX_SIGNATURE];
    const wn_datum *constants[WN_MAX_SIGNATURE];
    for (uint32_t i = 0; i < function->argument_count; i++) {
        const wn_expr *argument = site.arguments.items[i];
        types[i] = argument->type;
        constants[i] = wn_expr_is_constant(argument) ? &argument->as.constant : NULL;
        while (argument->kind == WN_EXPR_CAST) argument = argument->arguments[0];
        if (!wn_deferred_of(argument)) continue;
        /* The type depends on the value, so this one only serves to describe the statement. */
        binder->query->is_transient = true;
        if (wn_type_is_integer(types[i])) constants[i] = &any_value;
    }
    if (function->decimal_result(types, constants, result, binder->err) == WINNOW_OK) return WINNOW_OK;
    return wn_fail_at(binder, site.position);
}

winnow_status wn_make_call(wn_binder *binder, wn_call_site site, const wn_expr **expr) {
    const wn_function *function;
    WN_TRY(wn_choose_overload(binder, site, &function));
    for (uint32_t i = 0; i < site.arguments.count; i++) {
        const wn_expr **argument = &site.arguments.items[i];
        WN_TRY(wn_coerce_to_id(binder, takes_any_type(function, i) ? (*argument)->type.id : parameter_at(function, i),
                               argument));
    }
    wn_expr call = {WN_EXPR_CALL,         WN_TYPE(function->result), site.position,
                    site.arguments.count, site.arguments.items,      .as.function = function};
    if (function->result == WINNOW_DECIMAL) WN_TRY(find_decimal_result(binder, function, site, &call.type));
    WN_TRY(wn_binder_note_call(binder, function));
    return wn_expr_create(binder->arena, call, expr, binder->err);
}

typedef struct {
    char text[sizeof(((winnow_error *)NULL)->message) / 2];
} signature;

static signature signature_of(wn_call_site site) {
    signature written;
    wn_expr_list arguments = site.arguments;
    if (site.is_operator) {
        const bool is_infix = arguments.count == 2;
        snprintf(written.text, sizeof written.text, "%s%s%s %s",
                 is_infix ? wn_type_label(arguments.items[0]->type) : "", is_infix ? " " : "", site.name,
                 wn_type_label(arguments.items[is_infix]->type));
        return written;
    }
    size_t size = (size_t)snprintf(written.text, sizeof written.text, "%s(", site.name);
    for (uint32_t i = 0; i <= arguments.count && size < sizeof written.text; i++) {
        const bool is_end = i == arguments.count;
        size += (size_t)snprintf(written.text + size, sizeof written.text - size, "%s%s", i && !is_end ? ", " : "",
                                 is_end ? ")" : wn_type_label(arguments.items[i]->type));
    }
    return written;
}

static const char *scalar_name(uint32_t index) { return wn_function_at(index) ? wn_function_at(index)->name : NULL; }

static const char *aggregate_name(uint32_t index) {
    return wn_aggregate_function_at(index) ? wn_aggregate_function_at(index)->name : NULL;
}

/* A name that exists was not misspelled. */
static wn_suggestion suggest_function(const char *written) {
    static const char *(*const catalogs[])(uint32_t) = {aggregate_name, wn_special_function_name,
                                                        wn_window_function_name, scalar_name};
    wn_suggestion suggestion = {written};
    for (size_t catalog = 0; catalog < WN_COUNT_OF(catalogs); catalog++) {
        const char *name;
        for (uint32_t i = 0; (name = catalogs[catalog](i)); i++) {
            if (wn_name_is(name, written)) return (wn_suggestion){written};
            wn_suggestion_consider(&suggestion, name);
        }
    }
    return suggestion;
}

void wn_report_no_overload(wn_binder *binder, wn_call_site site) {
    const signature written = signature_of(site);
    if (site.is_operator) {
        wn_error_set(binder->err, "42883", site.position, "operator does not exist: %s", written.text);
        return;
    }
    wn_suggestion suggestion = suggest_function(site.name);
    bool exists = false;
    for (uint32_t i = wn_catalog_function_count(binder->catalog); i-- > 0;) {
        const char *name = wn_catalog_function_at(binder->catalog, i)->name;
        exists |= wn_name_is(name, site.name);
        wn_suggestion_consider(&suggestion, name);
    }
    if (exists) suggestion.nearest = NULL;
    wn_error_set(binder->err, "42883", site.position, "function %s does not exist", written.text);
    wn_suggestion_append(&suggestion, binder->err);
}

void wn_report_ambiguous_overload(wn_binder *binder, wn_call_site site) {
    const signature written = signature_of(site);
    if (site.is_operator) wn_error_set(binder->err, "42725", site.position, "operator is not unique: %s", written.text);
    else wn_error_set(binder->err, "42725", site.position, "function %s is not unique", written.text);
}
