/* LIKE and ILIKE. The % signs cut a pattern into segments. The first must match at the start of the text and the last
 * at its end; each one between takes its leftmost match, which leaves the most for the rest, so none is retried. */
#include "core/functions/catalog.h"
#include "core/functions/search.h"
#include "core/functions/text.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"

/* Literal bytes, then so many characters of any kind. */
typedef struct {
    wn_text literal;
    size_t wildcards;
} piece;

/* Since "%_" means the same as "_%", a segment that follows a % starts with a literal, unless it is last and empty. */
typedef struct {
    piece *pieces;
    size_t piece_count;
    size_t length; /* In characters. */
} segment;

typedef struct {
    segment *segments;
    size_t segment_count;
    size_t fewest_bytes;
    bool has_screen;
    wn_screen screen; /* For the longest literal that has to be searched for. */
} like_pattern;

static bool ends_in_escape(wn_text pattern) {
    size_t count = 0;
    while (count < pattern.size && pattern.data[pattern.size - 1 - count] == '\\') count++;
    return count % 2 == 1;
}

/* Segments, pieces and literals each fill one array in order, so the next of each follows the last. */
static void add_to_pattern(like_pattern *pattern, char c, bool is_escaped, char **literal_end) {
    segment *last = &pattern->segments[pattern->segment_count - 1];
    const bool follows_percent = pattern->segment_count > 1 && last->length == 0;
    if (c == '%' && !is_escaped) {
        if (follows_percent) return;
        last[1] = (segment){last->pieces + last->piece_count, 1};
        last[1].pieces[0] = (piece){{*literal_end, 0}};
        pattern->segment_count++;
        return;
    }
    pattern->fewest_bytes++;
    if (c == '_' && !is_escaped) {
        last -= follows_percent;
        last->pieces[last->piece_count - 1].wildcards++;
        last->length++;
        return;
    }
    if (last->pieces[last->piece_count - 1].wildcards) last->pieces[last->piece_count++] = (piece){{*literal_end, 0}};
    last->pieces[last->piece_count - 1].literal.size++;
    last->length += !wn_utf8_is_continuation(c);
    *(*literal_end)++ = c;
}

static void choose_screen(like_pattern *pattern) {
    wn_text longest = {0};
    for (size_t i = 1; i + 1 < pattern->segment_count; i++) {
        const wn_text literal = pattern->segments[i].pieces[0].literal;
        if (literal.size > longest.size) longest = literal;
    }
    pattern->has_screen = longest.size > 0;
    if (pattern->has_screen) pattern->screen = wn_screen_of(longest);
}

static winnow_status prepare_pattern(wn_call *call, wn_preparation *preparation) {
    const wn_text source = preparation->source;
    if (ends_in_escape(source)) return wn_call_fail(call, "22025", "LIKE pattern must not end with escape character");
    size_t most_parts = 1;
    for (size_t i = 0; i < source.size; i++) most_parts += source.data[i] == '%' || source.data[i] == '_';
    like_pattern *pattern;
    piece *pieces;
    char *literal_end;
    WN_NEW(pattern, 1, preparation->arena, call->err);
    WN_NEW_RAW(pattern->segments, most_parts, preparation->arena, call->err);
    WN_NEW_RAW(pieces, most_parts, preparation->arena, call->err);
    WN_NEW_RAW(literal_end, source.size, preparation->arena, call->err);
    pieces[0] = (piece){{literal_end, 0}};
    pattern->segments[pattern->segment_count++] = (segment){pieces, 1};
    for (wn_scanner scanner = wn_scanner_of(source); !wn_scan_done(&scanner); scanner.at++) {
        const bool is_escaped = wn_scan_accept(&scanner, '\\');
        add_to_pattern(pattern, *scanner.at, is_escaped, &literal_end);
    }
    choose_screen(pattern);
    preparation->prepared = pattern;
    return WINNOW_OK;
}

static winnow_status prepare_lower_pattern(wn_call *call, wn_preparation *preparation) {
    wn_preparation lower = *preparation;
    WN_TRY(wn_text_lower(call, preparation->source, &lower.source));
    WN_TRY(prepare_pattern(call, &lower));
    preparation->prepared = lower.prepared;
    return WINNOW_OK;
}

static inline bool is_literal(const segment *part) { return part->pieces[0].wildcards == 0; }

/* These three match a segment against what is left of the text, and on success take the match off it. */
static inline bool take_from_start(const segment *part, wn_text *text) {
    wn_text rest = *text;
    for (const piece *next = part->pieces; next < part->pieces + part->piece_count; next++) {
        if (!wn_text_starts_with(rest, next->literal)) return false;
        rest = wn_text_after(rest, next->literal.size);
        for (size_t i = 0; i < next->wildcards; i++) {
            if (rest.size == 0) return false;
            rest = wn_text_after(rest, wn_utf8_next(rest, 0));
        }
    }
    *text = rest;
    return true;
}

static inline bool take_from_end(const segment *part, wn_text *text) {
    size_t start = text->size - WN_MIN(text->size, part->pieces[0].literal.size);
    if (!is_literal(part)) {
        start = text->size;
        for (size_t i = 0; i < part->length && start > 0; i++) start = wn_utf8_previous(*text, start);
    }
    wn_text tail = wn_text_after(*text, start);
    text->size = start;
    return take_from_start(part, &tail);
}

static inline bool take_leftmost(const segment *part, wn_text *text) {
    const wn_text literal = part->pieces[0].literal;
    for (size_t offset; (offset = wn_text_find(*text, literal)) != WN_NOT_FOUND; *text = wn_text_after(*text, 1)) {
        *text = wn_text_after(*text, offset + (is_literal(part) ? literal.size : 0));
        if (is_literal(part) || take_from_start(part, text)) return true;
    }
    return false;
}

/* Out of line, so that the rows that the screen rejects do not pay for its registers. */
__attribute__((noinline)) static bool matches_segments(const like_pattern *pattern, wn_text text) {
    const segment *first = pattern->segments;
    const segment *last = first + pattern->segment_count - 1;
    if (text.size < pattern->fewest_bytes || (first->length > 0 && !take_from_start(first, &text))) return false;
    if (first == last) return text.size == 0;
    if (last->length > 0 && !take_from_end(last, &text)) return false;
    for (const segment *part = first + 1; part < last; part++) {
        if (!take_leftmost(part, &text)) return false;
    }
    return true;
}

static inline bool matches(const like_pattern *pattern, wn_text text) {
    return (!pattern->has_screen || wn_screen_passes(&pattern->screen, text)) && matches_segments(pattern, text);
}

static bool has_only_percents(wn_text pattern) {
    return wn_text_find(pattern, WN_TEXT("_")) == WN_NOT_FOUND && wn_text_find(pattern, WN_TEXT("\\")) == WN_NOT_FOUND;
}

/* A pattern that changes from row to row is not worth preparing, if its segments can be read off it as they stand. */
__attribute__((noinline)) static bool matches_unprepared(wn_text pattern, wn_text text) {
    piece only = {0};
    const segment part = {&only, 1};
    for (bool is_first = true;; is_first = false) {
        const size_t percent = wn_text_find(pattern, WN_TEXT("%"));
        only.literal = (wn_text){pattern.data, WN_MIN(percent, pattern.size)};
        if (percent == WN_NOT_FOUND) return take_from_end(&part, &text) && (!is_first || text.size == 0);
        if (percent > 0 && !(is_first ? take_from_start(&part, &text) : take_leftmost(&part, &text))) return false;
        pattern = wn_text_after(pattern, percent + 1);
    }
}

static inline bool differs_at_start(wn_text pattern, wn_text text) {
    for (size_t i = 0; i < WN_MIN(pattern.size, text.size); i++) {
        const char next = pattern.data[i];
        if (next == '%' || next == '_' || next == '\\') return false;
        if (next != text.data[i]) return true;
    }
    return false;
}

static inline winnow_status test(wn_call *call, const wn_datum *arguments, bool ignores_case, wn_datum *result) {
    wn_text text;
    WN_TRY(wn_padded_subject(call, arguments, &text));
    if (ignores_case) WN_TRY(wn_text_lower(call, text, &text));
    const bool varies = !(call->constant_arguments >> 1 & 1);
    if (varies && !ignores_case && differs_at_start(arguments[1].value.text, text))
        return wn_return_integer(result, false);
    if (varies && has_only_percents(arguments[1].value.text)) {
        wn_text source = arguments[1].value.text;
        if (ignores_case) WN_TRY(wn_text_lower(call, source, &source));
        return wn_return_integer(result, matches_unprepared(source, text));
    }
    const like_pattern *pattern =
        wn_call_prepare(call, arguments, 1, WN_NO_OPTIONS, ignores_case ? prepare_lower_pattern : prepare_pattern);
    return pattern ? wn_return_integer(result, matches(pattern, text)) : WINNOW_ERROR;
}

WN_ROW_FUNCTION(like) { return test(call, arguments, false, result); }
WN_ROW_FUNCTION(ilike) { return test(call, arguments, true, result); }

static bool has_valid_pattern(__attribute__((unused)) const wn_type *types, const wn_datum *const *constants) {
    return constants[1] && (constants[1]->is_null || !ends_in_escape(constants[1]->value.text));
}

winnow_status wn_check_escape(wn_call *call, wn_text escape) {
    if (wn_utf8_length(escape) <= 1) return WINNOW_OK;
    return wn_call_fail(call, "22025", "invalid escape string: it must be empty or one character");
}

/* Rewrites a pattern so that its escape character is the backslash. */
WN_ROW_FUNCTION(like_escape) {
    const wn_text escape = arguments[1].value.text;
    WN_TRY(wn_check_escape(call, escape));
    wn_writer out = {call};
    bool is_escaped = false;
    for (wn_text rest = arguments[0].value.text; rest.size > 0;) {
        const wn_text character = wn_utf8_prefix(rest, 1);
        const bool is_escape = !is_escaped && escape.size > 0 && wn_text_starts_with(rest, escape);
        if (is_escape || (!is_escaped && character.data[0] == '\\')) wn_writer_add_byte(&out, '\\');
        if (!is_escape) wn_writer_add(&out, character);
        is_escaped = is_escape;
        rest = wn_text_after(rest, character.size);
    }
    return wn_writer_finish(&out, &result->value.text);
}

static const wn_function functions[] = {
    {"~~", WN_TYPES(BOOLEAN, TEXT, TEXT), like, .never_fails_with = has_valid_pattern, .prefix_use = WN_PREFIX_LIKE},
    {"~~", WN_TYPES(BOOLEAN, CHAR, TEXT), like, .never_fails_with = has_valid_pattern, .prefix_use = WN_PREFIX_LIKE},
    {"~~*", WN_TYPES(BOOLEAN, TEXT, TEXT), ilike, .never_fails_with = has_valid_pattern},
    {"~~*", WN_TYPES(BOOLEAN, CHAR, TEXT), ilike, .never_fails_with = has_valid_pattern},
    {"like_escape", WN_TYPES(TEXT, TEXT, TEXT), like_escape},
};

const wn_function_table wn_like_functions = {functions, WN_COUNT_OF(functions)};
