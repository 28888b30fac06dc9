/* Workers pack and write blocks side by side; the lists keep their order. */
#include "engine/exec/spill/spool.h"

#include "core/order.h"
#include "core/program/keys.h"
#include "engine/exec/collect.h"
#include "engine/exec/profiling.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/spill/packing.h"

enum { FEWEST_PARTS = 64, MOST_PARTS = 1024, PARTS_PER_FIRST_PIECE = 4 };

winnow_status wn_spool_create(wn_executor *executor, wn_arena *arena, wn_shape_list shapes, uint32_t part_count,
                              wn_spool **spool) {
    wn_spool *created;
    WN_NEW(created, 1, arena, executor->err);
    *created = (wn_spool){executor, arena, shapes, .part_count = part_count};
    WN_NEW(created->parts, part_count, arena, executor->err);
    *spool = created;
    return wn_temp_file_open_in(arena, &created->file, executor->err);
}

uint32_t wn_spool_choose_parts(const wn_pieces *pieces, double estimated_rows) {
    uint32_t parts = FEWEST_PARTS;
    while (parts < MOST_PARTS &&
           (double)parts * pieces->piece.row_count < estimated_rows * (double)PARTS_PER_FIRST_PIECE)
        parts *= 2;
    return parts;
}

typedef struct {
    uint32_t part, first; /* Into the list of rows. */
    wn_spooled block;
} planned_block;

typedef struct {
    wn_spool *spool;
    wn_arena *scratch;
    wn_relation relation;
    const uint32_t *rows;
    WN_LIST(planned_block) planned;
    wn_worker_arenas *arenas;
} writing;

static winnow_status plan_blocks(writing *work, uint32_t part, uint32_t first, uint32_t end, uint32_t block_rows) {
    for (; first < end; first += block_rows) {
        WN_PUSH(work->planned, work->scratch, work->spool->executor->err,
                (planned_block){part, first, {.row_count = WN_MIN(end - first, block_rows)}});
    }
    return WINNOW_OK;
}

static winnow_status write_block(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    const writing *work = context;
    planned_block *planned = &work->planned.items[task];
    wn_spooled *block = &planned->block;
    wn_arena *arena;
    uint32_t *rows;
    wn_packed_rows packed;
    WN_TRY(wn_worker_arena(work->arenas, worker, &arena, err));
    wn_arena_reset(arena);
    WN_NEW_RAW(rows, wn_padded_rows(block->row_count), arena, err);
    for (uint32_t i = 0; i < block->row_count; i++)
        rows[i] = work->rows ? work->rows[planned->first + i] : planned->first + i;
    wn_rows_pad(rows, block->row_count);
    WN_TRY(wn_pack_rows(arena, WN_FOR_ISA(wn_row_kernel_table, work->spool->executor->execution.settings->isa),
                        work->spool->shapes, work->relation, rows, block->row_count, &packed, err));
    *block = (wn_spooled){0, packed.size_bytes, packed.text_bytes, block->row_count, packed.has_null};
    return wn_temp_file_append(&work->spool->file, packed.data, packed.size_bytes, &block->offset, err);
}

static winnow_status write_blocks(writing *work) {
    wn_spool *spool = work->spool;
    const wn_executor *executor = spool->executor;
    WN_TRY(wn_worker_arenas_create(work->scratch, executor->execution.workers.count, &work->arenas, executor->err));
    WN_TRY(wn_parallel_for(executor->execution.workers, work->planned.count, write_block, work, executor->err));
    WN_EACH(planned, work->planned) {
        WN_PUSH(spool->parts[planned->part], spool->arena, executor->err, planned->block);
        spool->row_count += planned->block.row_count;
        wn_profile_spill(executor, planned->block.size_bytes);
    }
    return WINNOW_OK;
}

winnow_status wn_spool_append(wn_spool *spool, wn_relation relation, const uint32_t *rows, uint32_t count,
                              uint32_t block_rows) {
    writing work = {spool, .relation = relation, .rows = rows};
    WN_TRY(wn_arena_create(wn_arena_memory(spool->arena), &work.scratch, spool->executor->err));
    const winnow_status status =
        plan_blocks(&work, 0, 0, count, block_rows) == WINNOW_OK ? write_blocks(&work) : WINNOW_ERROR;
    wn_arena_destroy(work.scratch);
    return status;
}

/* Hashed once more, because indexes and group tables use the top bits of the first hash within each part. */
static winnow_status number_parts(const writing *work, const uint32_t *keys, uint32_t key_count, wn_relation *parts) {
    wn_pipeline *pipeline;
    WN_TRY(wn_open_relation(work->spool->executor, (wn_column_list){0}, work->relation, &pipeline));
    wn_builder *builder = pipeline->builder;
    wn_register hash = WN_NO_REGISTER;
    for (uint32_t i = 0; i < key_count; i++) {
        const wn_operand key = wn_emit_relation_vector(pipeline, &work->relation.vectors[keys[i]]);
        hash = wn_emit_hash(builder, hash, wn_emit_order_key(builder, key));
    }
    hash = wn_emit_kernel(builder, WN_KERNEL_hash, WN_LAYOUT_I64, (wn_kernel_inputs){.a = hash});
    wn_operand part = wn_emit_unpack(builder, hash, (wn_key_field){{0, work->spool->part_count - 1}, .shift = 32});
    return wn_collect(pipeline, (wn_operand_list){&part, .count = 1}, "partitioning", parts);
}

static winnow_status write_by_keys(writing *work, const uint32_t *keys, uint32_t key_count) {
    winnow_error *err = work->spool->executor->err;
    const uint32_t row_count = work->relation.row_count;
    wn_relation numbered;
    uint32_t *cursors;
    uint32_t *rows;
    WN_TRY(number_parts(work, keys, key_count, &numbered));
    WN_NEW(cursors, work->spool->part_count, work->scratch, err);
    WN_NEW_RAW(rows, row_count, work->scratch, err);
    const uint32_t *parts = numbered.vectors[0].values;
    for (uint32_t row = 0; row < row_count; row++) cursors[parts[row]]++;
    for (uint32_t part = 0, first = 0; part < work->spool->part_count; part++) {
        const uint32_t end = first + cursors[part];
        WN_TRY(plan_blocks(work, part, first, end, WN_BATCH_ROWS));
        cursors[part] = first;
        first = end;
    }
    for (uint32_t row = 0; row < row_count; row++) rows[cursors[parts[row]]++] = row;
    work->rows = rows;
    return write_blocks(work);
}

static winnow_status append_by_keys(wn_spool *spool, wn_relation relation, const uint32_t *keys, uint32_t key_count) {
    wn_executor *executor = spool->executor;
    wn_arena *const outer_arena = executor->arena;
    writing work = {spool, .relation = relation};
    WN_TRY(wn_arena_create(wn_arena_memory(spool->arena), &work.scratch, executor->err));
    executor->arena = work.scratch;
    const winnow_status status = write_by_keys(&work, keys, key_count);
    executor->arena = outer_arena;
    wn_arena_destroy(work.scratch);
    return status;
}

winnow_status wn_spool_pieces(wn_spool *spool, wn_pieces *pieces, const uint32_t *keys, uint32_t key_count) {
    pieces->most_bytes = wn_passing_piece_bytes(spool->executor);
    do {
        WN_TRY(wn_pieces_next(pieces));
        WN_TRY(key_count && spool->part_count > 1
                   ? append_by_keys(spool, pieces->piece, keys, key_count)
                   : wn_spool_append(spool, pieces->piece, NULL, pieces->piece.row_count, WN_BATCH_ROWS));
    } while (!pieces->is_last);
    wn_arena_reset(pieces->arena);
    return WINNOW_OK;
}
