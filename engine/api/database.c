/* Opening and closing databases and connections. */
#include "core/fork_gate.h"
#include "core/memory_pressure.h"
#include "engine/api/handles.h"
#include "engine/statements/block.h"
#include "engine/statements/settings.h"

#include <stdlib.h>

const char *winnow_version(void) { return WN_VERSION; }

static winnow_status open_shared_parts(const char *path, wn_store_mode mode, wn_session *shared, winnow_error *err) {
    WN_TRY(wn_memory_create(&shared->memory, err));
    shared->memory = wn_memory_with_overflow(shared->memory);
    WN_TRY(wn_memory_create(&shared->planning_memory, err));
    shared->default_memory_limit = wn_memory_limit(shared->memory);
    WN_TRY(wn_scheduler_create(&shared->scheduler, err));
    WN_TRY(wn_jit_create(shared->memory, &shared->jit, err));
    wn_store *store;
    WN_TRY(wn_store_open(shared->memory, path, mode, &store, err));
    shared->stores.main = store;
    return WINNOW_OK;
}

static winnow_status open_database(const char *path, wn_store_mode mode, winnow_db **db, winnow_error *err) {
    WN_TRY_ALLOC(*db, calloc(1, sizeof **db), err);
    (*db)->references = 1;
    (*db)->fork_depth = wn_fork_depth();
    if (open_shared_parts(path, mode, &(*db)->prototype, err) == WINNOW_OK) return WINNOW_OK;
    winnow_close(*db);
    *db = NULL;
    return WINNOW_ERROR;
}

winnow_status winnow_open(const char *path, winnow_db **db, winnow_error *err) {
    WN_REQUIRE(db, err);
    return open_database(path, WN_STORE_READ_WRITE, db, err);
}

winnow_status winnow_open_read_only(const char *path, winnow_db **db, winnow_error *err) {
    WN_REQUIRE(db, err);
    *db = NULL;
    WN_REQUIRE(path, err);
    return open_database(path, WN_STORE_READ_ONLY, db, err);
}

bool wn_db_is_inherited(const winnow_db *db) { return db->fork_depth != wn_fork_depth(); }

winnow_status wn_db_check_process(const winnow_db *db, winnow_error *err) {
    if (!wn_db_is_inherited(db)) return WINNOW_OK;
    return wn_fail(err, "08003", WN_NO_POSITION, "the database was opened before this process forked; open it again");
}

void winnow_close(winnow_db *db) {
    if (!db || wn_db_is_inherited(db) || --db->references) return;
    const wn_session *shared = &db->prototype;
    if (shared->jit) wn_jit_destroy(shared->jit);
    wn_scheduler_destroy(shared->scheduler);
    wn_store_close(shared->stores.main);
    wn_memory_destroy(shared->planning_memory);
    wn_memory_destroy(shared->memory);
    free(db);
}

winnow_status winnow_connect(winnow_db *db, winnow_conn **conn, winnow_error *err) {
    WN_REQUIRE(conn, err);
    *conn = NULL;
    WN_REQUIRE(db, err);
    WN_TRY(wn_db_check_process(db, err));
    WN_TRY_ALLOC(*conn, malloc(sizeof **conn), err);
    **conn = (winnow_conn){db, 1, .lock = PTHREAD_MUTEX_INITIALIZER, .session = db->prototype};
    db->references++;
    wn_session_init_settings(&(*conn)->session);
    return WINNOW_OK;
}

winnow_conn *wn_conn_retain(winnow_conn *conn) {
    conn->references++;
    return conn;
}

void wn_conn_release(winnow_conn *conn) {
    if (wn_db_is_inherited(conn->db) || --conn->references) return;
    wn_session_deallocate_all(&conn->session);
    wn_arena_destroy(conn->session.function_arena);
    wn_store_close(conn->session.stores.temporary);
    winnow_close(conn->db);
    free(conn);
}

void winnow_disconnect(winnow_conn *conn) {
    if (!conn || wn_db_is_inherited(conn->db)) return;
    pthread_mutex_lock(&conn->lock);
    conn->is_closed = true;
    if (conn->bulk_arena) wn_arena_reset(conn->bulk_arena);
    wn_conn_settle_cursor(conn);
    wn_block_abort(&conn->session.block);
    pthread_mutex_unlock(&conn->lock);
    wn_conn_release(conn);
}

bool winnow_in_transaction(const winnow_conn *conn) {
    if (!conn || wn_db_is_inherited(conn->db)) return false;
    pthread_mutex_t *lock = (pthread_mutex_t *)&conn->lock;
    pthread_mutex_lock(lock);
    const bool is_open = conn->session.block.is_open;
    pthread_mutex_unlock(lock);
    return is_open;
}

void winnow_set_notice_handler(winnow_conn *conn, winnow_notice_handler handler, void *context) {
    if (!conn || wn_db_is_inherited(conn->db)) return;
    pthread_mutex_lock(&conn->lock);
    conn->session.notice_handler = handler;
    conn->session.notice_context = context;
    pthread_mutex_unlock(&conn->lock);
}

void winnow_set_copy_streams(winnow_conn *conn, winnow_copy_streams streams) {
    if (!conn || wn_db_is_inherited(conn->db)) return;
    pthread_mutex_lock(&conn->lock);
    conn->session.copy_streams = streams;
    pthread_mutex_unlock(&conn->lock);
}
