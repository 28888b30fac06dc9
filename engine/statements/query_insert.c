/* A result of one piece is stored from where it lies. A longer one goes through a buffer, to make whole row groups. */
#include "engine/statements/query_insert.h"

#include "engine/statements/piece_adder.h"

static winnow_status take_piece(wn_result_stream *stream, wn_query_insert *insert, wn_relation *piece,
                                winnow_error *err) {
    WN_TRY(wn_result_stream_next(stream, piece, err));
    insert->row_count += piece->row_count;
    return insert->observe ? insert->observe(insert->context, piece, err) : WINNOW_OK;
}

winnow_status wn_insert_query(wn_run *run, const wn_table *table, wn_query *query, wn_query_insert *insert,
                              winnow_error *err) {
    wn_result_stream *stream;
    wn_relation *piece;
    WN_NEW(piece, 1, run->plan_arena, err);
    WN_TRY(wn_run_query_streamed(run, query, &stream, err));
    WN_TRY(take_piece(stream, insert, piece, err));
    if (!piece->row_count || wn_result_stream_has_ended(stream)) {
        insert->whole = piece;
        return wn_append_rows(run, table, piece, err);
    }
    wn_piece_adder adder;
    WN_TRY(wn_piece_adder_begin(&adder, run, table, UINT64_MAX, err));
    while (piece->row_count) {
        WN_TRY(wn_piece_adder_add(&adder, piece, err));
        WN_TRY(take_piece(stream, insert, piece, err));
    }
    return wn_piece_adder_finish(&adder, err);
}
