/* The library checks each piece of SQL in a body by PostgreSQL's grammar, and its tree leaves some things out. So the
 * body is respelled first: our additions are disguised, aliases become variables, and each BEGIN gets its own line. */
#include "planner/sql/functions/plpgsql_tree.h"

#include "core/functions/quoting.h"
#include "planner/sql/respell.h"

#include <pthread.h>
#include <sanitizer/lsan_interface.h>

/* Of blocks, branches and loops. All that walk the tree recurse. */
enum { MOST_NESTING = 100 };

/* In the same archive as the parser. It must be given only names that the parser has accepted. */
int plpgsql_recognize_err_condition(const char *name, bool allows_sqlstate);

/* A disguise has the length of what is put back in its place. */
static const struct {
    const char *respelled, *disguised, *restored;
} disguises[] = {{"CAST", "CAST/*winnow*/", "TRY_CAST      "}, {"DEFAULT", "/*winnow*/DEFAULT", "ALL              "}};

typedef WN_LIST(char) text_buffer;

static winnow_status append(wn_binder *binder, text_buffer *out, const char *text, size_t size, bool is_quoted) {
    for (size_t i = 0; i < size; i++) {
        if (is_quoted && text[i] == '\'') WN_PUSH(*out, binder->arena, binder->err, '\'');
        WN_PUSH(*out, binder->arena, binder->err, text[i]);
    }
    return WINNOW_OK;
}

static winnow_status append_string(wn_binder *binder, text_buffer *out, const char *text) {
    return text ? append(binder, out, text, strlen(text), false) : wn_fail_memory(binder->err);
}

static winnow_status check_nesting(wn_binder *binder, const wn_tokens *tokens) {
    uint32_t depth = 0;
    for (uint32_t i = 0; i < tokens->count; i++) {
        const PgQuery__Token token = wn_token_at(tokens, i);
        const bool opens = token == WN_TOKEN(BEGIN_P) || token == WN_TOKEN(IF_P) || token == WN_TOKEN(CASE) ||
                           wn_token_is_word(tokens, i, "loop");
        if (token == WN_TOKEN(END_P) && depth > 0) depth--;
        if (opens && wn_token_at(tokens, i - 1) != WN_TOKEN(END_P) && ++depth > MOST_NESTING) {
            return wn_fail(binder->err, "54001", WN_NO_POSITION,
                           "function is too complex: it nests more than %d levels deep", MOST_NESTING);
        }
    }
    return WINNOW_OK;
}

/* Options come first, each as # and two words. */
static wn_name_conflict find_conflict_option(const wn_tokens *tokens) {
    wn_name_conflict conflict = WN_USE_NEITHER;
    for (uint32_t i = 0; wn_token_is_word(tokens, i, "#"); i += 3) {
        if (wn_token_is_word(tokens, i + 2, "use_column")) conflict = WN_USE_COLUMN;
        if (wn_token_is_word(tokens, i + 2, "use_variable")) conflict = WN_USE_VARIABLE;
    }
    return conflict;
}

static const char *disguise(const wn_edit *edit) {
    for (size_t i = 0; edit->marks_node && i < WN_COUNT_OF(disguises); i++) {
        if (wn_name_is(edit->text, disguises[i].respelled)) return disguises[i].disguised;
    }
    return NULL;
}

static winnow_status append_body(wn_body *body, text_buffer *out) {
    wn_binder *binder = body->binder;
    const char *source = body->declaration->source;
    wn_tokens tokens;
    wn_respelling respelling;
    WN_TRY(wn_admit_to_parser(binder->arena, &source, binder->err));
    WN_TRY(wn_tokens_scan(binder->arena, source, &tokens, binder->err));
    WN_TRY(check_nesting(binder, &tokens));
    body->conflict = find_conflict_option(&tokens);
    WN_TRY(wn_respell(binder->arena, &tokens, &respelling, binder->err));
    int32_t copied = 0;
    for (uint32_t i = 0, next_edit = 0; i < tokens.count; i++) {
        wn_edit edit = {tokens.items[i]->start, tokens.items[i]->end};
        if (wn_token_at(&tokens, i) == WN_TOKEN(BEGIN_P)) edit.text = "\nBEGIN\n";
        if (wn_token_is_word(&tokens, i, "alias") && wn_token_at(&tokens, i + 1) == WN_TOKEN(FOR) &&
            wn_token_at(&tokens, i + 2) != WN_TOKEN(UPDATE))
            edit = (wn_edit){edit.start, tokens.items[++i]->end, WN_ALIAS_TYPE " :="};
        for (; !edit.text && next_edit < respelling.edits.count; next_edit++) {
            const wn_edit *made = &respelling.edits.items[next_edit];
            if (made->start > edit.end || (made->start == edit.end && made->end > made->start)) break;
            if (disguise(made)) edit.text = disguise(made);
            else if (strstr(made->text, "unnamed_subquery")) edit = *made;
        }
        if (!edit.text || edit.start < copied) continue;
        WN_TRY(append(binder, out, source + copied, (size_t)(edit.start - copied), true));
        WN_TRY(append(binder, out, edit.text, strlen(edit.text), true));
        copied = edit.end;
    }
    return append(binder, out, source + copied, strlen(source + copied), true);
}

/* The parser looks only at the names in the signature. */
static winnow_status write_statement(wn_body *body, text_buffer *out) {
    wn_binder *binder = body->binder;
    const wn_declaration *declaration = body->declaration;
    WN_TRY(append_string(binder, out, "CREATE FUNCTION "));
    WN_TRY(append_string(binder, out, wn_quote_name(binder->arena, declaration->stored->name)));
    WN_TRY(append_string(binder, out, "("));
    for (uint32_t i = 0; i < declaration->parameters.count; i++) {
        const char *name = declaration->parameters.items[i].name;
        WN_TRY(append_string(binder, out,
                             *name ? wn_quote_name(binder->arena, name)
                                   : wn_arena_printf(binder->arena, "\"$%u\"", i + 1)));
        WN_TRY(append_string(binder, out, i + 1 < declaration->parameters.count ? " int, " : " int"));
    }
    WN_TRY(append_string(binder, out, ") RETURNS int LANGUAGE plpgsql AS '"));
    WN_TRY(append_body(body, out));
    return append(binder, out, "'", sizeof "'", false);
}

/* The library knows no types, so to it nothing is a cursor, has a collation or has fields. */
static void report_failure(wn_binder *binder, const char *message) {
    static const struct {
        const char *part, *sqlstate, *refused;
    } kinds[] = {
        {"unrecognized exception condition", "42704"},
        {"declared CONSTANT", "22005"},
        {"declared NOT NULL", "22004"},
        {"non-SETOF", "42804"},
        {"cursor or refcursor", .refused = "a cursor"},
        {"collations are not", .refused = "COLLATE in a declaration"},
        {"", "42601"},
    };
    size_t kind = 0;
    while (!strstr(message, kinds[kind].part)) kind++;
    const char *refused = kinds[kind].refused;
    if (strstr(message, "is not a known variable") && strchr(message, '.')) refused = "assigning to a record's field";
    if (refused) (void)wn_refuse(binder, WN_NO_POSITION, refused);
    else wn_error_set(binder->err, kinds[kind].sqlstate, WN_NO_POSITION, "%s", message);
}

/* The library loses a one-byte string of its own for each body that it rejects. */
static PgQueryPlpgsqlParseResult run_parser(const char *sql) {
#if __has_feature(address_sanitizer)
    __lsan_disable();
#endif
    const PgQueryPlpgsqlParseResult parsed = pg_query_parse_plpgsql(sql);
#if __has_feature(address_sanitizer)
    __lsan_enable();
#endif
    return parsed;
}

static void release_tree(void *tree) { cJSON_Delete(tree); }

static winnow_status parse_statement(wn_binder *binder, const char *sql, const cJSON **function) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* cJSON keeps its last error in a global. */
    const PgQueryPlpgsqlParseResult parsed = run_parser(sql);
    cJSON *tree = NULL;
    if (parsed.error) {
        report_failure(binder, parsed.error->message);
    } else {
        pthread_mutex_lock(&lock);
        tree = cJSON_Parse(parsed.plpgsql_funcs);
        pthread_mutex_unlock(&lock);
        if (!tree) (void)wn_refuse(binder, WN_NO_POSITION, "this PL/pgSQL body");
    }
    pg_query_free_plpgsql_parse_result(parsed);
    if (!tree) return WINNOW_ERROR;
    *function = wn_contents(tree->child);
    return wn_arena_adopt(binder->arena, tree, release_tree, binder->err);
}

winnow_status wn_parse_plpgsql(wn_body *body, const cJSON **function) {
    text_buffer sql = {0};
    WN_TRY(write_statement(body, &sql));
    return parse_statement(body->binder, sql.items, function);
}

char *wn_expression_sql(const cJSON *node) {
    char *sql = cJSON_GetStringValue(wn_member(wn_contents(node), "query"));
    for (size_t i = 0; sql && i < WN_COUNT_OF(disguises); i++) {
        for (char *found; (found = strstr(sql, disguises[i].disguised));)
            memcpy(found, disguises[i].restored, strlen(disguises[i].disguised));
    }
    return sql;
}

winnow_status wn_find_condition(wn_binder *binder, const char *name, wn_condition *condition) {
    enum { BITS_PER_CHARACTER = 6, LENGTH = 5 };
    *condition = (wn_condition){0};
    if (strlen(name) == LENGTH && strspn(name, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == LENGTH) {
        memcpy(condition->sqlstate, name, LENGTH);
        return WINNOW_OK;
    }
    const char *sql;
    const cJSON *function;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, "DO 'BEGIN RAISE \"%s\"; END'", name), binder->err);
    const bool is_plain = strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == strlen(name) && strlen(name) < 64;
    if (is_plain) WN_TRY(parse_statement(binder, sql, &function));
    else return wn_fail(binder->err, "42704", WN_NO_POSITION, "unrecognized exception condition \"%s\"", name);
    const unsigned code = (unsigned)plpgsql_recognize_err_condition(name, false);
    for (unsigned i = 0; i < LENGTH; i++)
        condition->sqlstate[i] = (char)('0' + (code >> i * BITS_PER_CHARACTER & ((1U << BITS_PER_CHARACTER) - 1)));
    return WINNOW_OK;
}
