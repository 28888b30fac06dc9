/* What has to be learned from a statement's tokens before it is parsed. */
#pragma once

#include "planner/sql/tree.h"

#include <pg_query.h>

typedef struct wn_tokens {
    const char *sql;
    PgQuery__ScanToken **items; /* Without comments. */
    uint32_t count;
} wn_tokens;

#define WN_TOKEN(name) PG_QUERY__TOKEN__##name
#define WN_TOKEN_OPEN WN_TOKEN(ASCII_40)
#define WN_TOKEN_CLOSE WN_TOKEN(ASCII_41)
#define WN_TOKEN_COMMA WN_TOKEN(ASCII_44)
#define WN_TOKEN_DOT WN_TOKEN(ASCII_46)
#define WN_TOKEN_SEMICOLON WN_TOKEN(ASCII_59)

/* A keyword that is used as a name after a dot comes out as an identifier. */
winnow_status wn_tokens_scan(wn_arena *arena, const char *sql, wn_tokens *tokens, winnow_error *err);

/* NUL beyond either end. */
static inline PgQuery__Token wn_token_at(const wn_tokens *tokens, uint32_t index) {
    return index < tokens->count ? tokens->items[index]->token : WN_TOKEN(NUL);
}

/* The first token that starts at or after the position. */
uint32_t wn_token_from(const wn_tokens *tokens, int32_t position);

/* The position of the name in the first list of USING after `position` that has it; else `position` itself. */
int32_t wn_using_position(const wn_tokens *tokens, int32_t position, const char *name);

/* Whether the token is spelled so, in any letter case. False beyond either end. */
bool wn_token_is_word(const wn_tokens *tokens, uint32_t index, const char *word);
/* Whether the token can name a column or a table. */
bool wn_token_is_name(const wn_tokens *tokens, uint32_t index);
bool wn_token_is_set_operator(PgQuery__Token token);

/* libpg_query and protobuf-c recurse over a tree without looking at the stack. A token adds one level at most, so
 * text of up to this many bytes needs no check. */
enum { WN_MAX_TREE_DEPTH = 1000 };

/* Fails when an upper bound on the depth of the tokens' tree is over the limit. */
winnow_status wn_tokens_check_depth(wn_arena *arena, const wn_tokens *tokens, winnow_error *err);

winnow_status wn_fail_too_deep(int32_t position, winnow_error *err);

/* Fails unless the parser's library could have what it needs for the text, and gives the text to hand it. */
winnow_status wn_admit_to_parser(wn_arena *arena, const char **sql, winnow_error *err);

/* Reports an error that libpg_query gave for the text. */
winnow_status wn_fail_parse(const PgQueryError *error, const char *sql, winnow_error *err);
