/* Scans a statement with PostgreSQL's lexer, and bounds the depth of its tree from the tokens. */
#include "planner/sql/tokens.h"

#include "core/memory_pressure.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"
#include "planner/sql/parse.h"

/* libpg_query drops the SQLSTATE, so the few that are not 42601 are told by their messages. */
static const char *sqlstate_of(const char *message) {
    static const struct {
        const char *part, *sqlstate;
    } states[] = {
        {" at or near ", "42601"},  {"implemented", "0A000"},    {"supported", "0A000"},
        {"frame ", "42P20"},        {"byte sequence", "22021"},  {"for type float", "22023"},
        {"out of memory", "53200"}, {"Unicode escape", "22025"},
    };
    for (size_t i = 0; i < WN_COUNT_OF(states); i++) {
        if (strstr(message, states[i].part)) return states[i].sqlstate;
    }
    return "42601";
}

winnow_status wn_fail_parse(const PgQueryError *error, const char *sql, winnow_error *err) {
    int32_t position = WN_NO_POSITION;
    if (error->cursorpos > 0) /* In characters, from 1. */
        position = (int32_t)wn_utf8_prefix(wn_text_of(sql), (size_t)error->cursorpos - 1).size;
    return wn_fail(err, sqlstate_of(error->message), position, "%s", error->message);
}

winnow_status wn_fail_too_deep(int32_t position, winnow_error *err) {
    return wn_fail(err, "54001", position, "statement is too complex: it nests more than %d levels deep",
                   WN_MAX_TREE_DEPTH);
}

winnow_status wn_admit_to_parser(wn_arena *arena, const char **sql, winnow_error *err) {
    wn_lexer_input input;
    if (strnlen(*sql, WN_MAX_TREE_DEPTH + 1) <= WN_MAX_TREE_DEPTH) return WINNOW_OK;
    WN_TRY(wn_prepare_for_lexer(arena, *sql, &input, err));
    *sql = input.sql;
    if (input.parser_bytes <= wn_memory_available(wn_arena_memory(arena))) return WINNOW_OK;
    return wn_fail(err, "53200", WN_NO_POSITION,
                   "out of memory: parsing the statement needs about %zu MB, more than memory_limit allows",
                   input.parser_bytes >> 20);
}

winnow_status wn_tokens_scan(wn_arena *arena, const char *sql, wn_tokens *tokens, winnow_error *err) {
    const char *admitted = sql;
    WN_TRY(wn_admit_to_parser(arena, &admitted, err));
    const PgQueryScanResult packed = pg_query_scan(admitted);
    ProtobufCAllocator allocator = wn_tree_allocator(arena);
    const PgQuery__ScanResult *scan = NULL;
    if (packed.error) (void)wn_fail_parse(packed.error, admitted, err);
    else if (!(scan = pg_query__scan_result__unpack(&allocator, packed.pbuf.len, (const uint8_t *)packed.pbuf.data)))
        (void)wn_fail_memory(err);
    pg_query_free_scan_result(packed);
    if (!scan) return WINNOW_ERROR;

    *tokens = (wn_tokens){sql, scan->tokens, 0};
    for (size_t i = 0; i < scan->n_tokens; i++) {
        PgQuery__ScanToken *token = scan->tokens[i];
        if (token->token == WN_TOKEN(SQL_COMMENT) || token->token == WN_TOKEN(C_COMMENT)) continue;
        if (token->keyword_kind && wn_token_at(tokens, tokens->count - 1) == WN_TOKEN_DOT)
            token->token = WN_TOKEN(IDENT);
        tokens->items[tokens->count++] = token;
    }
    return WINNOW_OK;
}

uint32_t wn_token_from(const wn_tokens *tokens, int32_t position) {
    uint32_t index = 0;
    while (index < tokens->count && tokens->items[index]->start < position) index++;
    return index;
}

bool wn_token_is_word(const wn_tokens *tokens, uint32_t index, const char *word) {
    if (index >= tokens->count) return false;
    const PgQuery__ScanToken *token = tokens->items[index];
    return wn_text_is_word(wn_text_between(tokens->sql + token->start, tokens->sql + token->end), word);
}

static bool spells(const wn_tokens *tokens, uint32_t index, const char *name) {
    const PgQuery__ScanToken *token = tokens->items[index];
    const char *text = tokens->sql + token->start;
    const size_t size = (size_t)(token->end - token->start);
    if (*text == '"') return size == strlen(name) + 2 && strncmp(text + 1, name, size - 2) == 0;
    return wn_token_is_word(tokens, index, name);
}

int32_t wn_using_position(const wn_tokens *tokens, int32_t position, const char *name) {
    bool in_list = false;
    for (uint32_t i = wn_token_from(tokens, position); i < tokens->count; i++) {
        if (in_list && spells(tokens, i, name)) return tokens->items[i]->start;
        if (wn_token_at(tokens, i) == WN_TOKEN_OPEN) in_list = wn_token_at(tokens, i - 1) == WN_TOKEN(USING);
        if (wn_token_at(tokens, i) == WN_TOKEN_CLOSE) in_list = false;
    }
    return position;
}

bool wn_token_is_name(const wn_tokens *tokens, uint32_t index) {
    if (index >= tokens->count) return false;
    const PgQuery__ScanToken *token = tokens->items[index];
    return token->token == WN_TOKEN(IDENT) || token->token == WN_TOKEN(UIDENT) ||
           token->keyword_kind == PG_QUERY__KEYWORD_KIND__UNRESERVED_KEYWORD ||
           token->keyword_kind == PG_QUERY__KEYWORD_KIND__COL_NAME_KEYWORD;
}

bool wn_token_is_set_operator(PgQuery__Token token) {
    return token == WN_TOKEN(UNION) || token == WN_TOKEN(INTERSECT) || token == WN_TOKEN(EXCEPT);
}

/* What is between brackets, or between CASE and END. Commas, AND, OR and WHEN cut it into pieces that are siblings in
 * the tree. Within a piece each operator may add a level; joins and set operators may add one to every piece. */
typedef struct {
    bool is_case;
    uint32_t open_betweens; /* Their AND cuts nothing. */
    uint32_t chain_length;
    uint32_t piece_operators, piece_inner_depth;
    uint32_t deepest_piece;
} group;

typedef WN_LIST(group) group_stack;

static uint32_t pieces_depth(const group *current) {
    return WN_MAX(current->deepest_piece, current->piece_operators + current->piece_inner_depth);
}

static uint32_t group_depth(const group *current) { return 1 + current->chain_length + pieces_depth(current); }

static void end_piece(group *current) {
    current->deepest_piece = pieces_depth(current);
    current->piece_operators = current->piece_inner_depth = 0;
}

static void close_group(group_stack *groups) {
    if (groups->count == 1) return;
    const group *closed = &groups->items[--groups->count];
    group *parent = &groups->items[groups->count - 1];
    parent->piece_inner_depth = WN_MAX(parent->piece_inner_depth, group_depth(closed));
}

static bool is_operand(PgQuery__Token token) {
    return token == WN_TOKEN(IDENT) || token == WN_TOKEN(ICONST) || token == WN_TOKEN(FCONST) ||
           token == WN_TOKEN(SCONST) || token == WN_TOKEN(PARAM) || token == WN_TOKEN_DOT;
}

static void count_token(group *current, PgQuery__Token token) {
    if (token == WN_TOKEN(BETWEEN)) current->open_betweens++;
    if (token == WN_TOKEN(AND) && current->open_betweens > 0) {
        current->open_betweens--;
    } else if (token == WN_TOKEN(JOIN) || wn_token_is_set_operator(token)) {
        current->chain_length++;
        end_piece(current);
    } else if (token == WN_TOKEN_COMMA || token == WN_TOKEN(AND) || token == WN_TOKEN(OR) || token == WN_TOKEN(WHEN)) {
        end_piece(current);
    } else {
        current->piece_operators += !is_operand(token);
    }
}

winnow_status wn_tokens_check_depth(wn_arena *arena, const wn_tokens *tokens, winnow_error *err) {
    group_stack groups = {0};
    WN_PUSH(groups, arena, err, (group){0});
    for (uint32_t i = 0; i < tokens->count; i++) {
        const PgQuery__Token token = wn_token_at(tokens, i);
        if (token == WN_TOKEN_OPEN || token == WN_TOKEN(ASCII_91) || token == WN_TOKEN(CASE)) {
            WN_PUSH(groups, arena, err, (group){.is_case = token == WN_TOKEN(CASE)});
        } else if (token == WN_TOKEN_CLOSE || token == WN_TOKEN(ASCII_93)) {
            while (groups.items[groups.count - 1].is_case) close_group(&groups); /* CASE can label a column too. */
            close_group(&groups);
        } else if (token == WN_TOKEN(END_P) && groups.items[groups.count - 1].is_case) {
            close_group(&groups);
        } else {
            count_token(&groups.items[groups.count - 1], token);
        }
        if (groups.count + group_depth(&groups.items[groups.count - 1]) > WN_MAX_TREE_DEPTH) {
            return wn_fail_too_deep(tokens->items[i]->start, err);
        }
    }
    return WINNOW_OK;
}
