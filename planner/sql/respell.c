/* Our additions to the grammar, as one pass over the tokens:
 *
 *   DESCRIBE t, DESCRIBE query     TABLE t, query
 *   CREATE OR REPLACE TABLE        CREATE TABLE
 *   TRY_CAST(x AS t)               CAST(x AS t)
 *   GROUP BY ALL                   GROUP BY DEFAULT
 *   FROM (query)                   FROM (query) unnamed_subquery_1
 *   FROM 'file'                    FROM read_by_extension('file')
 *   FUNCTION ... [NOT] SHIPPABLE   FUNCTION ... [NOT] LEAKPROOF
 *
 * The same pass puts parentheses into long chains of one kind of UNION, which is associative, to keep the tree low. */
#include "planner/sql/respell.h"

#include "planner/sql/query/files.h"

#include <stdlib.h>

/* Runs of this many operands are put in parentheses, and then runs of those. */
enum { RUN_LENGTH = 32, RUN_TIERS = 3 };

/* What is between a pair of parentheses. */
typedef struct {
    uint32_t open; /* The index of its first parenthesis. */
    bool is_table; /* It stands where FROM wants a table. */
    bool is_query, in_from;
    bool is_change; /* UPDATE or DELETE, which have tables after FROM too. */
    bool union_is_all;
    uint32_t union_count; /* In the current chain. */
    int32_t run_starts[RUN_TIERS];
} group;

typedef struct {
    wn_arena *arena;
    const wn_tokens *tokens;
    wn_respelling *respelling;
    WN_LIST(group) groups;
    uint32_t unnamed_count;
    winnow_error *err;
} respeller;

static PgQuery__Token token_at(const respeller *pass, uint32_t index) { return wn_token_at(pass->tokens, index); }

static group *innermost(const respeller *pass) { return &pass->groups.items[pass->groups.count - 1]; }

static bool is_word(const respeller *pass, uint32_t index, const char *word) {
    return token_at(pass, index) == WN_TOKEN(IDENT) && wn_token_is_word(pass->tokens, index, word);
}

static bool starts_query(PgQuery__Token token) {
    return token == WN_TOKEN(SELECT) || token == WN_TOKEN(VALUES) || token == WN_TOKEN(WITH) ||
           token == WN_TOKEN(TABLE);
}

/* Whether it can follow a whole SELECT. */
static bool follows_query(PgQuery__Token token) {
    return token == WN_TOKEN(NUL) || token == WN_TOKEN_SEMICOLON || token == WN_TOKEN_CLOSE ||
           token == WN_TOKEN(ORDER) || token == WN_TOKEN(LIMIT) || token == WN_TOKEN(OFFSET) ||
           token == WN_TOKEN(FETCH) || token == WN_TOKEN(FOR) || wn_token_is_set_operator(token);
}

static bool follows_group_by(PgQuery__Token token) {
    return token == WN_TOKEN(HAVING) || token == WN_TOKEN(WINDOW) || follows_query(token);
}

static winnow_status add_edit(respeller *pass, wn_edit edit) {
    edit.sequence = pass->respelling->edits.count;
    WN_PUSH(pass->respelling->edits, pass->arena, pass->err, edit);
    return WINNOW_OK;
}

static winnow_status insert(respeller *pass, int32_t position, const char *text) {
    return add_edit(pass, (wn_edit){position, position, text});
}

static winnow_status replace(respeller *pass, uint32_t first, uint32_t last, const char *text, bool marks_node) {
    PgQuery__ScanToken *const *tokens = pass->tokens->items;
    return add_edit(pass, (wn_edit){tokens[first]->start, tokens[last]->end, text, .marks_node = marks_node});
}

static bool starts_table(const respeller *pass, uint32_t index) {
    const PgQuery__Token previous = token_at(pass, index - 1);
    const bool follows_separator = previous == WN_TOKEN(JOIN) || previous == WN_TOKEN(LATERAL_P) ||
                                   previous == WN_TOKEN_COMMA || previous == WN_TOKEN_OPEN;
    const bool follows_from = previous == WN_TOKEN(FROM) && token_at(pass, index - 2) != WN_TOKEN(DISTINCT) &&
                              token_at(pass, index - 2) != WN_TOKEN(ROWS);
    const bool follows_using = previous == WN_TOKEN(USING) && token_at(pass, index) == WN_TOKEN(SCONST);
    return innermost(pass)->in_from && (follows_using || follows_separator || follows_from);
}

static winnow_status open_group(respeller *pass, uint32_t index) {
    const bool is_table = starts_table(pass, index);
    const bool is_query = starts_query(token_at(pass, index + 1));
    WN_PUSH(pass->groups, pass->arena, pass->err, (group){index, is_table, is_query, is_table && !is_query});
    return WINNOW_OK;
}

static winnow_status close_group(respeller *pass, uint32_t index) {
    if (pass->groups.count == 1) return WINNOW_OK;
    const group closed = pass->groups.items[--pass->groups.count];
    if (!closed.is_table || !closed.is_query) return WINNOW_OK;
    const PgQuery__Token next = token_at(pass, index + 1);
    if (token_at(pass, closed.open - 1) == WN_TOKEN_OPEN && follows_query(next)) {
        innermost(pass)->is_query = true; /* As in ((SELECT 1) UNION (SELECT 2)). */
        innermost(pass)->in_from = false;
        return WINNOW_OK;
    }
    if (next == WN_TOKEN(AS) || wn_token_is_name(pass->tokens, index + 1)) return WINNOW_OK;
    const char *alias;
    WN_TRY_ALLOC(alias, wn_arena_printf(pass->arena, " unnamed_subquery_%u ", ++pass->unnamed_count), pass->err);
    return insert(pass, pass->tokens->items[index]->end, alias);
}

/* Parentheses go only between two operators of the chain, so what precedes and follows it is left alone. */
static winnow_status continue_union(respeller *pass, uint32_t index) {
    group *current = innermost(pass);
    const PgQuery__Token next = token_at(pass, index + 1);
    const bool is_all = next == WN_TOKEN(ALL);
    if (is_all != current->union_is_all) current->union_count = 0;
    current->union_is_all = is_all;
    const uint32_t number = current->union_count++;
    for (uint32_t tier = 0, length = RUN_LENGTH; tier < RUN_TIERS && number % length == 0;
         tier++, length *= RUN_LENGTH) {
        if (number > 0) {
            WN_TRY(insert(pass, current->run_starts[tier], "("));
            WN_TRY(insert(pass, pass->tokens->items[index]->start, ")"));
        }
        current->run_starts[tier] = pass->tokens->items[index + (is_all || next == WN_TOKEN(DISTINCT))]->end;
    }
    return WINNOW_OK;
}

static void track_clause(respeller *pass, uint32_t index) {
    group *current = innermost(pass);
    const PgQuery__Token token = token_at(pass, index);
    if (token == WN_TOKEN(FROM) && token_at(pass, index - 1) == WN_TOKEN(AS)) return; /* A column's label. */
    if (token == WN_TOKEN(RETURNING)) current->in_from = false;
    if (token == WN_TOKEN(SELECT)) current->is_query = true;
    if (token == WN_TOKEN(UPDATE) || token == WN_TOKEN(DELETE_P)) current->is_change = true;
    if (token == WN_TOKEN(FROM) && token_at(pass, index - 1) != WN_TOKEN(DISTINCT))
        current->in_from |= current->is_query || current->is_change;
    if (token == WN_TOKEN(WHERE) || token == WN_TOKEN(GROUP_P) || follows_group_by(token)) current->in_from = false;
    if (follows_query(token) && token != WN_TOKEN(UNION)) current->union_count = 0;
}

static bool is_create_or_replace_table(const respeller *pass, uint32_t index) {
    if (token_at(pass, index) != WN_TOKEN(CREATE) || token_at(pass, index + 1) != WN_TOKEN(OR)) return false;
    const PgQuery__Token kind = token_at(pass, index + 3);
    const bool is_temporary = kind == WN_TOKEN(TEMP) || kind == WN_TOKEN(TEMPORARY);
    return token_at(pass, index + 2) == WN_TOKEN(REPLACE) &&
           token_at(pass, index + 3 + is_temporary) == WN_TOKEN(TABLE);
}

static bool defines_function(const respeller *pass) {
    const uint32_t kind = token_at(pass, 1) == WN_TOKEN(OR) ? 3 : 1;
    return (token_at(pass, 0) == WN_TOKEN(CREATE) || token_at(pass, 0) == WN_TOKEN(ALTER)) &&
           token_at(pass, kind) == WN_TOKEN(FUNCTION);
}

static winnow_status replace_file(respeller *pass, uint32_t index) {
    WN_TRY(insert(pass, pass->tokens->items[index]->start, " " WN_FILE_FUNCTION "("));
    return insert(pass, pass->tokens->items[index]->end, ")");
}

static winnow_status replace_describe(respeller *pass) {
    const PgQuery__Token next = token_at(pass, 1);
    pass->respelling->is_describe = true;
    if (starts_query(next) || next == WN_TOKEN_OPEN) return replace(pass, 0, 0, "", false);
    const bool is_file = next == WN_TOKEN(SCONST);
    WN_TRY(replace(pass, 0, 0, is_file || token_at(pass, 2) == WN_TOKEN_OPEN ? "SELECT * FROM" : "TABLE", false));
    return is_file ? replace_file(pass, 1) : WINNOW_OK;
}

static winnow_status visit_token(respeller *pass, uint32_t index) {
    const PgQuery__Token token = token_at(pass, index);
    const PgQuery__Token previous = token_at(pass, index - 1);
    const PgQuery__Token next = token_at(pass, index + 1);
    if (token == WN_TOKEN_OPEN) return open_group(pass, index);
    if (token == WN_TOKEN_CLOSE) return close_group(pass, index);
    track_clause(pass, index);
    if (token == WN_TOKEN(UNION)) return continue_union(pass, index);
    if (token == WN_TOKEN(ALL) && previous == WN_TOKEN(BY) && token_at(pass, index - 2) == WN_TOKEN(GROUP_P) &&
        follows_group_by(next))
        return replace(pass, index, index, "DEFAULT", true);
    if (next == WN_TOKEN_OPEN && previous != WN_TOKEN_DOT && is_word(pass, index, "try_cast"))
        return replace(pass, index, index, "CAST", true);
    if (token == WN_TOKEN(SCONST) && starts_table(pass, index)) return replace_file(pass, index);
    if (is_word(pass, index, "shippable") && defines_function(pass) && pass->groups.count == 1 &&
        next != WN_TOKEN_OPEN && previous != WN_TOKEN(FUNCTION) && previous != WN_TOKEN(TO))
        return replace(pass, index, index, "LEAKPROOF", false);
    if (index == 0 && is_word(pass, index, "describe")) return replace_describe(pass);
    if (!is_create_or_replace_table(pass, index)) return WINNOW_OK;
    pass->respelling->replaces_table = true;
    return replace(pass, index + 1, index + 2, "", false);
}

static int compare_edits(const void *left, const void *right) {
    const wn_edit *a = left;
    const wn_edit *b = right;
    return a->start != b->start ? a->start - b->start : (int)a->sequence - (int)b->sequence;
}

static winnow_status apply_edits(wn_arena *arena, wn_respelling *respelling, winnow_error *err) {
    if (respelling->edits.count == 0) return WINNOW_OK;
    qsort(respelling->edits.items, respelling->edits.count, sizeof(wn_edit), compare_edits);
    size_t size = strlen(respelling->sql);
    WN_EACH(edit, respelling->edits) size += strlen(edit->text);
    char *text;
    WN_TRY_ALLOC(text, wn_arena_alloc_bytes(arena, size + 1), err);
    char *end = text;
    int32_t copied = 0;
    WN_EACH(edit, respelling->edits) {
        end = mempcpy(end, respelling->sql + copied, (size_t)(edit->start - copied));
        edit->new_start = (int32_t)(end - text);
        end = stpcpy(end, edit->text);
        edit->new_end = (int32_t)(end - text);
        copied = edit->end;
    }
    stpcpy(end, respelling->sql + copied);
    respelling->sql = text;
    return WINNOW_OK;
}

winnow_status wn_respell(wn_arena *arena, const wn_tokens *tokens, wn_respelling *respelling, winnow_error *err) {
    *respelling = (wn_respelling){tokens->sql};
    respeller pass = {arena, tokens, respelling, .err = err};
    WN_PUSH(pass.groups, arena, err, (group){0});
    for (uint32_t i = 0; i < tokens->count; i++) WN_TRY(visit_token(&pass, i));
    return apply_edits(arena, respelling, err);
}

/* The last edit that starts at or before the position in the new text, or NULL. */
static const wn_edit *edit_before(const wn_respelling *respelling, int32_t position) {
    uint32_t low = 0;
    for (uint32_t high = respelling->edits.count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (respelling->edits.items[middle].new_start <= position) low = middle + 1;
        else high = middle;
    }
    return low ? &respelling->edits.items[low - 1] : NULL;
}

int32_t wn_respelling_original(const wn_respelling *respelling, int32_t position) {
    const wn_edit *edit = edit_before(respelling, position);
    if (!edit) return position;
    return position < edit->new_end ? edit->start : edit->end + position - edit->new_end;
}

static bool restore_message(void *context, ProtobufCMessage *message) {
    const wn_respelling *respelling = context;
    int32_t *location = wn_tree_location(message);
    if (!location) return true;
    const wn_edit *edit = edit_before(respelling, *location);
    if (edit && edit->marks_node && edit->new_start == *location) {
        if (message->descriptor == &pg_query__type_cast__descriptor)
            ((PgQuery__TypeCast *)message)->type_name->type_oid = WN_ADDITION_MARK;
        if (message->descriptor == &pg_query__set_to_default__descriptor)
            ((PgQuery__SetToDefault *)message)->type_id = WN_ADDITION_MARK;
    }
    *location = wn_respelling_original(respelling, *location);
    return true;
}

void wn_respelling_restore(const wn_respelling *respelling, const wn_node *tree) {
    if (respelling->edits.count > 0) wn_tree_walk(&tree->base, restore_message, (void *)respelling);
}
