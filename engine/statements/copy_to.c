/* The query's rows stream into the export, through a buffer where its format wants them in larger groups. */
#include "engine/statements/copy_to.h"

#include "engine/statements/file_access.h"
#include "engine/statements/row_buffer.h"
#include "engine/statements/run.h"
#include "storage/files/export.h"

#include <inttypes.h>

static winnow_status export_rows(void *export, const wn_relation *rows, winnow_error *err) {
    return wn_export_add(export, rows, err);
}

static winnow_status stream_rows(wn_run *run, wn_query *query, const wn_type *types, wn_export *export,
                                 winnow_error *err) {
    const wn_export_appetite appetite = wn_export_get_appetite(export);
    wn_row_buffer *buffer = NULL;
    if (appetite.groups) {
        WN_TRY(wn_row_buffer_create_sized(run, types, query->result.count, appetite.group_rows, appetite.groups,
                                          export_rows, export, &buffer, err));
    }
    wn_result_stream *stream;
    WN_TRY(wn_run_query_streamed(run, query, &stream, err));
    uint64_t row_count = 0;
    for (wn_relation piece;; row_count += piece.row_count) {
        WN_TRY(wn_result_stream_next(stream, &piece, err));
        if (!piece.row_count) break;
        WN_TRY(buffer ? wn_row_buffer_add(buffer, &piece, 0, piece.row_count, err)
                      : wn_export_add(export, &piece, err));
    }
    wn_run_set_tag(run, "COPY %" PRIu64, row_count);
    return buffer ? wn_row_buffer_flush(buffer, err) : WINNOW_OK;
}

winnow_status wn_run_copy_to(wn_run *run, const wn_copy_to *copy, winnow_error *err) {
    const winnow_copy_streams *streams = &run->session->copy_streams;
    if (!copy->options->path && !streams->write)
        return wn_fail(err, "0A000", WN_NO_POSITION, "COPY TO STDOUT needs a stream: see winnow_set_copy_streams");
    wn_query *query = copy->query;
    wn_arena *arena;
    wn_type *types;
    wn_file_access *access;
    wn_export_columns columns = {0};
    WN_TRY(wn_run_create_data_arena(run, &arena, err));
    WN_NEW(types, query->result.count, arena, err);
    WN_NEW(access, 1, arena, err);
    *access = wn_session_file_access(run->session);
    for (uint32_t i = 0; i < query->result.count; i++) {
        types[i] = query->columns.items[query->result.items[i]].type;
        WN_PUSH(columns, arena, err, (wn_export_column){query->result_names[i], types[i], i});
    }
    wn_export *export;
    WN_TRY(wn_export_begin(arena, access, copy->options, columns, streams, &export, err));
    WN_TRY(stream_rows(run, query, types, export, err));
    return wn_export_finish(export, err);
}
