/* Registering a connection's C functions. None is freed before the connection, since a running query may call it. */
#include "engine/api/handles.h"
#include "engine/functions/runtime.h"
#include "planner/sql/functions/definition.h"

static winnow_status declare(wn_session *session, wn_arena *arena, const char *declaration, wn_native_function native,
                             winnow_error *err) {
    static const char prefix[] = "CREATE FUNCTION ";
    const char *sql;
    const wn_parsed *parsed;
    wn_name_list notices = {0};
    WN_TRY_ALLOC(sql, wn_arena_printf(arena, "%s%s", prefix, declaration), err);
    if (wn_parse(arena, sql, strlen(sql), &parsed, err) != WINNOW_OK ||
        wn_bind_native_function(arena, parsed, &native.stored, &notices, err) != WINNOW_OK) {
        err->position = WN_MAX(err->position - (int32_t)strlen(prefix), WN_NO_POSITION);
        return WINNOW_ERROR;
    }
    wn_native_function *added;
    WN_NEW(added, 1, arena, err);
    *added = native;
    added->older = session->native_functions;
    session->native_functions = added;
    WN_EACH(notice, notices) wn_run_notice(&(wn_run){session}, "%s", *notice);
    return WINNOW_OK;
}

typedef struct {
    wn_session *session;
    const char *declaration;
    wn_native_function native;
} registration;

static winnow_status create_function(void *context, winnow_error *err) {
    const registration *asked = context;
    wn_session *session = asked->session;
    wn_arena *arena;
    if (!session->function_arena) WN_TRY(wn_arena_create(session->planning_memory, &session->function_arena, err));
    WN_TRY(wn_arena_create_child(session->function_arena, &arena, err));
    const winnow_status status = declare(session, arena, asked->declaration, asked->native, err);
    if (status != WINNOW_OK) wn_arena_reset(arena);
    return status;
}

winnow_status winnow_create_function(winnow_conn *conn, const char *declaration, winnow_function function,
                                     void *context, winnow_error *err) {
    WN_REQUIRE(conn, err);
    WN_REQUIRE(declaration, err);
    WN_REQUIRE(function, err);
    wn_watch watch = wn_watch_from_now(conn);
    WN_TRY(wn_conn_resume(conn, &watch, err));
    registration asked = {&conn->session, declaration, {.run = function, .context = context}};
    const winnow_status status = wn_with_stack(create_function, &asked, err);
    wn_conn_leave(conn, &watch);
    return status;
}

char *winnow_call_allocate(const winnow_call *call, size_t size) {
    return call ? wn_arena_alloc_bytes(((const wn_native_call *)call)->arena, size) : NULL;
}
