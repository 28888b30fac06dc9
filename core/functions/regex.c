/* The operators and functions on regular expressions. The subject is always first, and the pattern second. */
#include "core/functions/catalog.h"
#include "core/functions/regex_engine.h"
#include "core/functions/text.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"

#include <inttypes.h>

/* Goes through a subject's matches from left to right. */
typedef struct {
    wn_call *call;
    wn_regex *regex;
    wn_text subject;
    size_t offset; /* Where the next search starts; past the end when there is none. */
    bool found;
    wn_text match;
} matcher;

static winnow_status read_at_least(wn_call *call, const wn_datum *arguments, uint32_t index, const char *name,
                                   int64_t least, int64_t *value) {
    *value = wn_optional_integer(call, arguments, index, least);
    if (*value >= least) return WINNOW_OK;
    return wn_call_fail(call, "22023", "invalid value for parameter \"%s\": %" PRId64, name, *value);
}

static winnow_status start(wn_call *call, const wn_datum *arguments, uint32_t flags, wn_preparer *prepare,
                           matcher *state) {
    *state = (matcher){call, wn_call_prepare(call, arguments, 1, flags, prepare)};
    if (!state->regex) return WINNOW_ERROR;
    return wn_padded_subject(call, arguments, &state->subject);
}

/* For every function but regexp_replace. */
static winnow_status start_single(wn_call *call, const wn_datum *arguments, uint32_t flags, wn_preparer *prepare,
                                  matcher *state) {
    WN_TRY(start(call, arguments, flags, prepare, state));
    if (!wn_regex_is_global(state->regex)) return WINNOW_OK;
    return wn_call_fail(call, "22023", "only regexp_replace() supports the \"global\" option");
}

/* Moves to the character that an optional argument gives. */
static winnow_status seek(matcher *state, const wn_datum *arguments, uint32_t index) {
    int64_t position;
    WN_TRY(read_at_least(state->call, arguments, index, "start", 1, &position));
    const size_t skipped = (size_t)position - 1;
    const wn_text before = wn_utf8_prefix(state->subject, skipped);
    state->offset = before.size + (wn_utf8_length(before) < skipped);
    return WINNOW_OK;
}

/* Moves on by a count of matches, of at least 1. */
static winnow_status advance(matcher *state, int64_t count) {
    for (state->found = true; state->found && count > 0; count--) {
        state->found = state->offset <= state->subject.size;
        if (state->found)
            WN_TRY(wn_regex_search(state->call, state->regex, state->subject, state->offset, &state->found));
        if (!state->found) break;
        wn_regex_group(state->regex, state->subject, 0, &state->match);
        state->offset = (size_t)(state->match.data - state->subject.data) + state->match.size;
        if (state->match.size == 0) state->offset = wn_utf8_next(state->subject, state->offset);
    }
    return WINNOW_OK;
}

static winnow_status test(wn_call *call, const wn_datum *arguments, wn_preparer *prepare, wn_datum *result) {
    matcher state;
    WN_TRY(start_single(call, arguments, 2, prepare, &state));
    WN_TRY(wn_regex_search(call, state.regex, state.subject, 0, &state.found));
    return wn_return_integer(result, state.found);
}

WN_ROW_FUNCTION(regexp_like) { return test(call, arguments, wn_regex_prepare, result); }
WN_ROW_FUNCTION(regexp_like_caseless) { return test(call, arguments, wn_regex_prepare_caseless, result); }

WN_ROW_FUNCTION(regexp_count) {
    matcher state;
    WN_TRY(start_single(call, arguments, 3, wn_regex_prepare, &state));
    WN_TRY(seek(&state, arguments, 2));
    int64_t count = -1;
    do {
        WN_TRY(advance(&state, 1));
        count++;
    } while (state.found);
    return wn_return_integer(result, count);
}

/* Makes the match its group of that number. A pattern without groups is its own first group. */
static void narrow_to_group(matcher *state, int64_t group) {
    if (!state->found || (group == 1 && wn_regex_group_count(state->regex) == 0)) return;
    state->found = wn_regex_group(state->regex, state->subject, (size_t)group, &state->match);
}

/* The start and the occurrence follow the pattern, and the group follows the flags. */
static winnow_status find_occurrence(wn_call *call, const wn_datum *arguments, uint32_t flags, matcher *state) {
    int64_t occurrence;
    int64_t group;
    WN_TRY(start_single(call, arguments, flags, wn_regex_prepare, state));
    WN_TRY(seek(state, arguments, 2));
    WN_TRY(read_at_least(call, arguments, 3, "n", 1, &occurrence));
    WN_TRY(read_at_least(call, arguments, flags + 1, "subexpr", 0, &group));
    WN_TRY(advance(state, occurrence));
    narrow_to_group(state, group);
    return WINNOW_OK;
}

WN_ROW_FUNCTION(regexp_substr) {
    matcher state;
    WN_TRY(find_occurrence(call, arguments, 4, &state));
    return state.found ? wn_return_text(result, state.match) : wn_return_null(result);
}

WN_ROW_FUNCTION(regexp_instr) {
    const int64_t wants_end = wn_optional_integer(call, arguments, 4, 0);
    if (wants_end != 0 && wants_end != 1) {
        return wn_call_fail(call, "22023", "invalid value for parameter \"endoption\": %" PRId64, wants_end);
    }
    matcher state;
    WN_TRY(find_occurrence(call, arguments, 5, &state));
    if (!state.found) return wn_return_integer(result, 0);
    const size_t before = wn_utf8_length(wn_text_between(state.subject.data, state.match.data));
    return wn_return_integer(result, before + (wants_end ? wn_utf8_length(state.match) : 0) + 1);
}

static winnow_status prepare_similar(wn_call *call, wn_preparation *preparation) {
    wn_preparation rewritten = {preparation->arena, .is_constant = preparation->is_constant};
    WN_TRY(wn_regex_of_similar(call, preparation->source, preparation->options, &rewritten.source));
    WN_TRY(wn_regex_prepare(call, &rewritten));
    preparation->prepared = rewritten.prepared;
    return WINNOW_OK;
}

/* With an escape character, the pattern is one of SIMILAR TO. */
WN_ROW_FUNCTION(substring) {
    matcher state;
    WN_TRY(start(call, arguments, 2, call->argument_count > 2 ? prepare_similar : wn_regex_prepare, &state));
    WN_TRY(advance(&state, 1));
    narrow_to_group(&state, 1);
    return state.found ? wn_return_text(result, state.match) : wn_return_null(result);
}

WN_ROW_FUNCTION(similar_to_escape) {
    return wn_regex_of_similar(call, arguments[0].value.text, wn_optional_text(call, arguments, 1, "\\"),
                               &result->value.text);
}

/* \1 to \9 stand for groups, and \& for the match. */
static void add_replacement(wn_writer *out, const matcher *state, wn_text replacement) {
    for (wn_scanner scanner = wn_scanner_of(replacement); !wn_scan_done(&scanner);) {
        const char c = *scanner.at++;
        const char next = wn_scan_peek(&scanner, 0);
        wn_text group;
        if (c == '\\' && (next == '&' || (next >= '1' && next <= '9'))) {
            if (wn_regex_group(state->regex, state->subject, next == '&' ? 0 : (size_t)(next - '0'), &group)) {
                wn_writer_add(out, group);
            }
            scanner.at++;
        } else {
            if (c == '\\') wn_scan_accept(&scanner, '\\');
            wn_writer_add_byte(out, c);
        }
    }
}

/* Occurrence 0 means all. */
static winnow_status replace_matches(matcher *state, wn_text replacement, int64_t occurrence, wn_datum *result) {
    WN_TRY(advance(state, WN_MAX(occurrence, 1)));
    if (!state->found) return wn_return_text(result, state->subject);
    wn_writer out = {state->call};
    wn_text rest = state->subject;
    while (state->found) {
        const wn_text before = wn_text_between(rest.data, state->match.data);
        wn_writer_add(&out, before);
        add_replacement(&out, state, replacement);
        rest = wn_text_after(rest, before.size + state->match.size);
        if (occurrence > 0) break;
        WN_TRY(advance(state, 1));
    }
    wn_writer_add(&out, rest);
    return wn_writer_finish(&out, &result->value.text);
}

WN_ROW_FUNCTION(regexp_replace) {
    matcher state;
    WN_TRY(start(call, arguments, 3, wn_regex_prepare, &state));
    return replace_matches(&state, arguments[2].value.text, wn_regex_is_global(state.regex) ? 0 : 1, result);
}

WN_ROW_FUNCTION(regexp_replace_from) {
    matcher state;
    int64_t occurrence = 1;
    WN_TRY(start(call, arguments, 5, wn_regex_prepare, &state));
    WN_TRY(seek(&state, arguments, 3));
    if (call->argument_count > 4) WN_TRY(read_at_least(call, arguments, 4, "n", 0, &occurrence));
    return replace_matches(&state, arguments[2].value.text, occurrence, result);
}

static const wn_function functions[] = {
    {"~", WN_TYPES(BOOLEAN, TEXT, TEXT), regexp_like},
    {"~", WN_TYPES(BOOLEAN, CHAR, TEXT), regexp_like},
    {"~*", WN_TYPES(BOOLEAN, TEXT, TEXT), regexp_like_caseless},
    {"~*", WN_TYPES(BOOLEAN, CHAR, TEXT), regexp_like_caseless},
    {"regexp_like", WN_TYPES(BOOLEAN, TEXT, TEXT), regexp_like},
    {"regexp_like", WN_TYPES(BOOLEAN, TEXT, TEXT, TEXT), regexp_like},
    {"regexp_count", WN_TYPES(INTEGER, TEXT, TEXT), regexp_count},
    {"regexp_count", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER), regexp_count},
    {"regexp_count", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER, TEXT), regexp_count},
    {"regexp_substr", WN_TYPES(TEXT, TEXT, TEXT), regexp_substr, .may_return_null = true},
    {"regexp_substr", WN_TYPES(TEXT, TEXT, TEXT, INTEGER), regexp_substr, .may_return_null = true},
    {"regexp_substr", WN_TYPES(TEXT, TEXT, TEXT, INTEGER, INTEGER), regexp_substr, .may_return_null = true},
    {"regexp_substr", WN_TYPES(TEXT, TEXT, TEXT, INTEGER, INTEGER, TEXT), regexp_substr, .may_return_null = true},
    {"regexp_substr", WN_TYPES(TEXT, TEXT, TEXT, INTEGER, INTEGER, TEXT, INTEGER), regexp_substr,
     .may_return_null = true},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT), regexp_instr},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER), regexp_instr},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER, INTEGER), regexp_instr},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER, INTEGER, INTEGER), regexp_instr},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER, INTEGER, INTEGER, TEXT), regexp_instr},
    {"regexp_instr", WN_TYPES(INTEGER, TEXT, TEXT, INTEGER, INTEGER, INTEGER, TEXT, INTEGER), regexp_instr},
    {"regexp_replace", WN_TYPES(TEXT, TEXT, TEXT, TEXT), regexp_replace},
    {"regexp_replace", WN_TYPES(TEXT, TEXT, TEXT, TEXT, TEXT), regexp_replace},
    {"regexp_replace", WN_TYPES(TEXT, TEXT, TEXT, TEXT, INTEGER), regexp_replace_from},
    {"regexp_replace", WN_TYPES(TEXT, TEXT, TEXT, TEXT, INTEGER, INTEGER), regexp_replace_from},
    {"regexp_replace", WN_TYPES(TEXT, TEXT, TEXT, TEXT, INTEGER, INTEGER, TEXT), regexp_replace_from},
    {"substring", WN_TYPES(TEXT, TEXT, TEXT), substring, .may_return_null = true},
    {"substring", WN_TYPES(TEXT, TEXT, TEXT, TEXT), substring, .may_return_null = true},
    {"similar_to_escape", WN_TYPES(TEXT, TEXT), similar_to_escape},
    {"similar_to_escape", WN_TYPES(TEXT, TEXT, TEXT), similar_to_escape},
};

const wn_function_table wn_regex_functions = {functions, WN_COUNT_OF(functions)};
