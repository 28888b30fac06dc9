/* Finds where a statement ends, and how many tokens it has. libpg_query's scanner cannot serve: it wants a NUL, reads
 * the whole script on each call, and gives no tokens at all when a later statement is unfinished or has a lexical
 * error. */
#include "planner/sql/parse.h"

#include "core/values/scanner.h"
#include "planner/sql/tokens.h"

#include <string.h>

/* Measured on long lists, chains and strings, for the tree in its three forms. */
enum { PARSER_BYTES_PER_TOKEN = 400, PARSER_BYTES_PER_BYTE = 6 };

/* Each skip_ function takes the start of a token, and gives its end, or `end` when it is unfinished. */

static bool is_letter(char byte) { return (unsigned char)byte >= 0x80 || byte == '_' || wn_is_letter(byte); }

static bool starts_with(const char *at, const char *end, const char pair[static 2]) {
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

static const char *skip_quoted(const char *at, const char *end, bool has_escapes) {
    const char quote = *at++;
    while (at < end) {
        const bool is_pair = end - at >= 2 && (*at == quote ? at[1] == quote : has_escapes && *at == '\\');
        if (!is_pair && *at == quote) return at + 1;
        at += is_pair ? 2 : 1;
    }
    return end;
}

static const char *skip_word(const char *at, const char *end) {
    if (starts_with(at, end, "e'") || starts_with(at, end, "E'")) return skip_quoted(at + 1, end, true);
    while (at < end && (is_letter(*at) || wn_is_digit(*at) || *at == '$')) at++;
    return at;
}

static const char *skip_dollar_quoted(const char *at, const char *end) {
    const char *body = at + 1;
    while (body < end && (is_letter(*body) || (wn_is_digit(*body) && body > at + 1))) body++;
    if (body == end || *body != '$') return at + 1;
    body++;
    const size_t tag_bytes = (size_t)(body - at);
    const char *closing = memmem(body, (size_t)(end - body), at, tag_bytes);
    return closing ? closing + tag_bytes : end;
}

static const char *skip_block_comment(const char *at, const char *end) {
    size_t depth = 0;
    do {
        const bool opens = starts_with(at, end, "/*");
        const bool closes = starts_with(at, end, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (at < end && depth > 0);
    return at;
}

static const char *skip_token(const char *at, const char *end) {
    if (is_letter(*at)) return skip_word(at, end);
    if (*at == '\'' || *at == '"') return skip_quoted(at, end, false);
    if (*at == '$') return skip_dollar_quoted(at, end);
    if (starts_with(at, end, "/*")) return skip_block_comment(at, end);
    if (!starts_with(at, end, "--")) return at + 1;
    while (at < end && *at != '\n' && *at != '\r') at++;
    return at;
}

size_t wn_statement_size(const char *sql, size_t size) {
    size_t depth = 0;
    for (size_t offset = 0; offset < size; offset = (size_t)(skip_token(sql + offset, sql + size) - sql)) {
        if (sql[offset] == '(') depth++;
        else if (sql[offset] == ')' && depth > 0) depth--;
        else if (sql[offset] == ';' && depth == 0) return offset + 1;
    }
    return 0;
}

/* Comments that touch become one. `end` is after the NUL, so only an unfinished one reaches it. */
static const char *blank_comments(char *at, const char *end) {
    const char *after = at;
    while (starts_with(after, end, "/*")) after = skip_block_comment(after, end);
    const size_t size = (size_t)(after - at);
    size_t openings = 0;
    for (const char *next = at; (next = memmem(next, (size_t)(after - next), "/*", 2)); next += 2) openings++;
    if (openings < 2) return after;
    const bool is_finished = after < end;
    memset(at + 2, ' ', size - 2 - !is_finished);
    if (is_finished) at[size - 2] = '*', at[size - 1] = '/';
    return after;
}

winnow_status wn_prepare_for_lexer(wn_arena *arena, const char *sql, wn_lexer_input *input, winnow_error *err) {
    const size_t size = strlen(sql);
    char *copy = NULL;
    if (strstr(sql, "/*")) {
        WN_TRY_ALLOC(copy, wn_arena_copy_string(arena, sql, size), err);
        sql = copy;
    }
    size_t token_count = 0, operator_bytes = 0;
    for (const char *at = sql, *end = sql + size, *next; at < end; at = next) {
        next = copy && starts_with(at, end, "/*") ? blank_comments(copy + (at - sql), end + 1) : skip_token(at, end);
        token_count += (unsigned char)*at > ' ' && !(wn_is_digit(*at) && wn_is_digit(at[1]));
        operator_bytes = next == at + 1 && strchr("+-*/<>=~!@#%^&|`?", *at) ? operator_bytes + 1 : 0;
        if (operator_bytes > WN_MAX_TREE_DEPTH) return wn_fail_too_deep((int32_t)(at - sql), err);
    }
    *input = (wn_lexer_input){sql, token_count * PARSER_BYTES_PER_TOKEN + size * PARSER_BYTES_PER_BYTE};
    return WINNOW_OK;
}
