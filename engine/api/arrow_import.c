/* Loads an Arrow stream through the appender. The stream is read outside the connection's lock, since it may well be a
 * result of the same connection. */
#include "core/admit.h"
#include "core/evaluate.h"
#include "core/functions/quoting.h"
#include "engine/api/appender.h"
#include "engine/api/arrow.h"
#include "engine/arrow/import.h"
#include "planner/sql/expr/types.h"

typedef struct {
    wn_arena *arena;
    winnow_conn *conn;
    unsigned cancels_before;
    wn_load_target target;
    wn_arrow_reader *reader;
    const wn_column_info *columns;
    const wn_expr **casts;
    uint64_t row_count;
} import;

static winnow_status quote_name(wn_arena *arena, const char *name, const char **quoted, winnow_error *err) {
    if (!*name || strlen(name) > WN_MAX_NAME_BYTES) {
        return wn_fail(err, *name ? "42622" : "42602", WN_NO_POSITION, "name \"%s\" does not have 1 to %d bytes", name,
                       WN_MAX_NAME_BYTES);
    }
    WN_TRY_ALLOC(*quoted, wn_quote_name(arena, name), err);
    return WINNOW_OK;
}

static winnow_status spell_columns(const import *self, const char **list, winnow_error *err) {
    const uint32_t count = self->target.column_count;
    const char **parts;
    size_t size = 1;
    WN_NEW(parts, count, self->arena, err);
    for (uint32_t i = 0; i < count; i++) {
        const char *name, *type;
        WN_TRY(quote_name(self->arena, self->columns[i].name, &name, err));
        WN_TRY_ALLOC(type, wn_type_spelling(self->arena, self->columns[i].type), err);
        WN_TRY_ALLOC(parts[i], wn_arena_printf(self->arena, "%s%s %s", i ? ", " : "", name, type), err);
        size += strlen(parts[i]);
    }
    char *out;
    WN_NEW(out, size, self->arena, err);
    *list = out;
    for (uint32_t i = 0; i < count; i++) out = stpcpy(out, parts[i]);
    return WINNOW_OK;
}

static winnow_status create_table(import *self, winnow_import_mode mode, winnow_error *err) {
    if (!*self->target.schema) self->target.schema = "public";
    const char *schema, *table, *columns, *sql;
    WN_TRY(quote_name(self->arena, self->target.schema, &schema, err));
    WN_TRY(quote_name(self->arena, self->target.table, &table, err));
    WN_TRY(spell_columns(self, &columns, err));
    WN_TRY_ALLOC(sql,
                 wn_arena_printf(self->arena, "CREATE %s TABLE %s %s.%s (%s)",
                                 mode == WINNOW_IMPORT_REPLACE ? "OR REPLACE" : "",
                                 mode == WINNOW_IMPORT_CREATE_APPEND ? "IF NOT EXISTS" : "", schema, table, columns),
                 err);
    if (winnow_run(self->conn, sql, err) == WINNOW_OK) return WINNOW_OK;
    err->position = WN_NO_POSITION;
    return WINNOW_ERROR;
}

/* As INSERT would, except that text is read as any type, as COPY would. NULL where the appender's checks suffice. */
static winnow_status plan_cast(const import *self, uint32_t column, wn_type type, const wn_expr **cast,
                               winnow_error *err) {
    const wn_type given = self->columns[column].type;
    const bool is_text = wn_type_is_string(given);
    if (wn_type_equal(given, type) || (is_text && wn_type_is_string(type))) return WINNOW_OK;
    if (!is_text && !wn_can_coerce(given, type, WN_COERCE_ASSIGNMENT)) {
        return wn_fail(err, "42804", WN_NO_POSITION, "column \"%s\" is of type %s but the Arrow data is of type %s",
                       self->columns[column].name, wn_type_label(type), wn_type_label(given));
    }
    const wn_expr *operand;
    WN_TRY(wn_expr_column(self->arena, given, 0, &operand, err));
    const wn_cast_mode mode = type.length ? WN_CAST_ASSIGNMENT : WN_CAST_EXPLICIT;
    return wn_expr_create(self->arena, (wn_expr){WN_EXPR_CAST, type, WN_NO_POSITION, 1, &operand, .as.cast = mode},
                          cast, err);
}

static winnow_status apply_cast(const import *self, wn_arena *arena, uint32_t column, wn_relation *rows,
                                winnow_error *err) {
    const wn_column_info info = self->columns[column];
    wn_vector given = rows->vectors[column];
    WN_TRY(wn_admit_values(info.name, info.type, &given, 0, rows->row_count, err));
    if (wn_evaluate(&(wn_evaluation){arena, wn_isa_best()}, self->casts[column],
                    (wn_column_list){&(wn_column_id){0}, 1}, &(wn_relation){&given, 1, rows->row_count},
                    &rows->vectors[column], err) == WINNOW_OK) {
        return WINNOW_OK;
    }
    return wn_fail_in_column(info.name, err);
}

static winnow_status read_rows(const void *context, wn_arena *arena, uint32_t first_row, uint32_t row_count,
                               wn_relation *rows, winnow_error *err) {
    const import *self = context;
    WN_TRY(wn_arrow_reader_read(self->reader, arena, first_row, row_count, rows, err));
    for (uint32_t i = 0; i < rows->vector_count; i++) {
        if (self->casts[i]) WN_TRY(apply_cast(self, arena, i, rows, err));
    }
    return WINNOW_OK;
}

/* Takes batches until each worker has a few row groups to read. The stream may be slow, so a cancellation ends that. */
static winnow_status gather_rows(const import *self, wn_bulk_source *source, winnow_error *err) {
    enum { GROUPS_PER_WORKER = 8, MOST_BYTES_PER_WORKER = 32 << 20 };
    const wn_settings *settings = &self->conn->session.settings;
    const int64_t wanted_rows = (int64_t)settings->threads * GROUPS_PER_WORKER * settings->row_group_rows;
    wn_arrow_holding held = wn_arrow_reader_holding(self->reader);
    while (!held.has_ended && held.row_count < wanted_rows &&
           held.size_bytes < settings->threads * (double)MOST_BYTES_PER_WORKER &&
           self->conn->activity.cancel_count == self->cancels_before) {
        WN_TRY(wn_arrow_reader_take(self->reader, err));
        held = wn_arrow_reader_holding(self->reader);
    }
    *source = (wn_bulk_source){read_rows, self, (uint32_t)WN_MIN(held.row_count, wanted_rows)};
    if (held.row_count) source->row_bytes = held.size_bytes / (double)held.row_count;
    return WINNOW_OK;
}

static winnow_status append_stream(import *self, winnow_appender *appender, winnow_error *err) {
    WN_NEW(self->casts, self->target.column_count, self->arena, err);
    for (uint32_t i = 0; i < self->target.column_count; i++)
        WN_TRY(plan_cast(self, i, winnow_appender_column_type(appender, i), &self->casts[i], err));
    for (;;) {
        wn_bulk_source source;
        WN_TRY(gather_rows(self, &source, err));
        /* After a cancellation, finishing fails. */
        if (!source.row_count) return winnow_appender_finish(appender, err);
        WN_TRY(wn_appender_add_source(appender, &source, err));
        wn_arrow_reader_drop(self->reader, source.row_count);
        self->row_count += source.row_count;
    }
}

static winnow_status load(import *self, winnow_import_mode mode, winnow_error *err) {
    if (mode != WINNOW_IMPORT_APPEND) WN_TRY(create_table(self, mode, err));
    winnow_appender *appender;
    WN_TRY(wn_appender_open_target(self->conn, &self->target, self->cancels_before, &appender, err));
    const winnow_status status = append_stream(self, appender, err);
    winnow_appender_close(appender);
    return status;
}

static winnow_status import_stream(import *self, winnow_import_mode mode, struct ArrowArrayStream *stream,
                                   winnow_error *err) {
    WN_TRY(wn_arrow_reader_open(self->arena, stream, &self->reader, err));
    self->columns = wn_arrow_reader_columns(self->reader, &self->target.column_count);
    const char **names;
    WN_NEW(names, self->target.column_count, self->arena, err);
    for (uint32_t i = 0; i < self->target.column_count; i++) names[i] = self->columns[i].name;
    self->target.columns = names;
    if (mode == WINNOW_IMPORT_APPEND || winnow_in_transaction(self->conn)) return load(self, mode, err);
    WN_TRY(winnow_run(self->conn, "BEGIN", err));
    return wn_conn_end_block(self->conn, load(self, mode, err), err);
}

winnow_status wn_import_arrow(winnow_conn *conn, const char *schema, const char *table, winnow_import_mode mode,
                              struct ArrowArrayStream *stream, uint64_t *row_count, winnow_error *err) {
import self = {.conn = conn, .cancels_before = conn->activity.cancel_count, .target = { schema, table } };
    winnow_status status = wn_arena_create(conn->session.memory, &self.arena, err);
    if (status == WINNOW_OK) status = import_stream(&self, mode, stream, err);
    wn_arena_destroy(self.arena);
    WN_ARROW_RELEASE(stream);
    *row_count = status == WINNOW_OK ? self.row_count : 0;
    return status;
}

winnow_status winnow_import_arrow(winnow_conn *conn, const char *table, winnow_import_mode mode,
                                  struct ArrowArrayStream *stream, uint64_t *row_count, winnow_error *err) {
    uint64_t unwanted;
    if (!row_count) row_count = &unwanted;
    *row_count = 0;
    WN_REQUIRE(stream, err);
    if (conn && table && mode <= WINNOW_IMPORT_REPLACE)
        return wn_import_arrow(conn, "", table, mode, stream, row_count, err);
    WN_ARROW_RELEASE(stream);
    WN_REQUIRE(conn, err);
    WN_REQUIRE(table, err);
    return wn_fail(err, "22023", WN_NO_POSITION, "%u is not an import mode", mode);
}
