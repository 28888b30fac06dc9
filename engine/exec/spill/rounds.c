/* Rounds are the links of a chain, so they run only as their rows are wanted. */
#include "engine/exec/spill/rounds.h"

#include "engine/exec/collect.h"
#include "engine/exec/profiling.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/stream.h"

typedef struct {
    wn_rounds rounds;
    uint32_t next_part;
} progress;

static winnow_status next_round(void *context, wn_pipeline **pipeline, wn_operand_list *operands) {
    progress *state = context;
    const wn_rounds *rounds = &state->rounds;
    while (!*pipeline) {
        wn_arena_reset(rounds->spool->executor->arena);
        if (state->next_part == rounds->spool->part_count) return WINNOW_OK;
        const wn_part_range parts = wn_spool_fitting_parts(rounds->spool, state->next_part, rounds->row_overhead);
        state->next_part = parts.end;
        WN_TRY(rounds->open(rounds->context, parts, pipeline));
    }
    return wn_emit_columns(*pipeline, rounds->node->outputs, operands);
}

winnow_status wn_open_rounds(wn_rounds rounds, wn_pipeline **pipeline) {
    wn_executor *executor = rounds.spool->executor;
    wn_arena *arena = rounds.spool->arena;
    progress *state;
    wn_pieces *pieces;
    WN_NEW(state, 1, executor->arena, executor->err);
    state->rounds = rounds;
    WN_TRY(wn_stream_chain(executor, arena, rounds.shapes, next_round, state, (wn_stream_options){.sink = "parts"},
                           &pieces));
    pieces->most_rows = rounds.most_rows;
    pieces->most_bytes = wn_passing_piece_bytes(executor);
    WN_TRY(wn_open_pieces(pieces, rounds.node->outputs, pipeline));
    WN_TRY(wn_profile_spilled_node(executor, rounds.node));
    return wn_pipeline_hold(*pipeline, arena);
}
