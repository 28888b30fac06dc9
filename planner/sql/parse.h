/* SQL text to parse trees. Positions in errors are byte offsets into the text that was passed in. */
#pragma once

#include "core/arena.h"

enum { WN_MAX_NAME_BYTES = 63 }; /* The parser cuts longer ones. */

/* Bytes up to and including the semicolon that ends the first statement, or 0. Reads nothing beyond it. */
size_t wn_statement_size(const char *sql, size_t size);

/* What is known of a text before the parser's library sees it. */
typedef struct {
    const char *sql; /* With spaces in its block comments, whose nesting takes the library's lexer quadratic time. */
    size_t
        parser_bytes; /* The most that the library is expected to allocate for it, which it does outside any arena. */
} wn_lexer_input;

/* Fails for more operator characters in a row than could parse, which would be as slow. */
winnow_status wn_prepare_for_lexer(wn_arena *arena, const char *sql, wn_lexer_input *input, winnow_error *err);

/* Immutable, so it may be bound any number of times. */
typedef struct {
    const char *sql; /* A copy of the text. */
    uint32_t parameter_count;
    bool writes;                      /* Whether running it may change a table or the catalog. */
    const struct PgQuery__Node *tree; /* NULL when the text holds only comments, spaces and semicolons. */
    bool is_describe;                 /* The tree is the query whose columns DESCRIBE lists. */
    bool replaces_table;              /* The tree is, or explains, a CREATE TABLE that had OR REPLACE. */
} wn_parsed;

/* The text holds at most one statement. It need not end in NUL, and is checked to be UTF-8. */
winnow_status wn_parse(wn_arena *arena, const char *sql, size_t size, const wn_parsed **parsed, winnow_error *err);

/* A statement within another. */
winnow_status wn_parsed_part(wn_arena *arena, const wn_parsed *whole, const struct PgQuery__Node *tree,
                             wn_parsed **part, winnow_error *err);

/* For text stored with a view: every place in the tree becomes `position`, where another statement names the view. */
winnow_status wn_parse_stored(wn_arena *arena, const char *sql, int32_t position, const wn_parsed **parsed,
                              winnow_error *err);
